package connectors

import (
	"testing"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

func TestTheTableHasCodeForEveryDeclaredRole(t *testing.T) {
	for _, declared := range endpoint.Connectors() {
		var roles endpoint.Role
		code := table[declared]
		if code.listen != nil {
			roles |= endpoint.AsStream
		}
		if code.read != nil {
			roles |= endpoint.AsTable
		}
		if code.dial != nil || declared == endpoint.File {
			roles |= endpoint.AsOutput
		}
		if roles != declared.Roles {
			t.Errorf("%s declares the roles %03b, and has code for %03b", declared.Name, declared.Roles, roles)
		}
	}
}
