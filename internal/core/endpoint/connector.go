package endpoint

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/wording"
)

// A Role is what a diagram uses a location for.
type Role uint8

// The roles. They are bits, so that a connector or an option can have several.
const (
	AsStream Role = 1 << iota
	AsTable
	AsOutput
)

// String names one role, with its article.
func (r Role) String() string {
	return map[Role]string{AsStream: "a stream", AsTable: "a table", AsOutput: "an output"}[r]
}

// A Connector declares one kind of location: how it is written, and what it can
// do. It has no code that connects, so that a diagram can be checked by a program
// that links none. Package connectors has the table that gives each its code.
type Connector struct {
	// Name goes into messages, as in "a stream from MQTT".
	Name  string
	Roles Role
	// Reads and Writes are the formats of its files or messages. The first of
	// Writes is the default.
	Reads, Writes []Format

	schemes []scheme
	options []option
	// origin lists the parts that its messages have.
	origin []Part
	// verbatim holds the roles in which the URL is handed to a server or a driver
	// as it is. In the others its parameters are options.
	verbatim Role
	// check, if set, returns why a run must refuse an address.
	check func(*Address) error
	// doubt, if set, returns what is suspect in an address that a run accepts.
	doubt func(*Address) error
	// clash, if set, returns why two uses cannot both be as they are.
	clash func(earlier, later *Address) error
}

type scheme struct {
	name string
	// port is the default.
	port   string
	secure bool
}

// An option is one that only some connectors have. Options of one name must agree
// in their kind and their check.
type option struct {
	name  string
	roles Role
	kind  Kind
	check func(Literal) error
}

// declared is filled as the package starts, by the file of each connector.
var declared []*Connector

func declare(c Connector) *Connector {
	declared = append(declared, &c)
	return &c
}

// Connectors returns every connector.
func Connectors() []*Connector { return slices.Clone(declared) }

// find returns the connector that serves a scheme in a role.
func find(name string, role Role) (*Connector, scheme, error) {
	choices := []string{"a file"}
	for _, c := range declared {
		if c.Roles&role == 0 {
			continue
		}
		for _, s := range c.schemes {
			if s.name == name {
				return c, s, nil
			}
			if s.name != "" {
				choices = append(choices, s.name+"://")
			}
		}
	}
	return nil, scheme{}, fmt.Errorf("%s cannot be %s://; it can be %s", role, name, wording.List(choices, "or"))
}

// has reports whether an option is among the connector's own in a role.
func (c *Connector) has(name string, role Role) bool {
	return slices.ContainsFunc(c.options, func(o option) bool { return o.name == name && o.roles&role != 0 })
}

// formats returns the formats of a role.
func (c *Connector) formats(role Role) []Format {
	if role == AsOutput {
		return c.Writes
	}
	return c.Reads
}

// describe names a use of the connector, as in "a stream from MQTT".
func (c *Connector) describe(role Role) string {
	if role == AsOutput {
		return fmt.Sprintf("%s to %s", role, c.Name)
	}
	return fmt.Sprintf("%s from %s", role, c.Name)
}
