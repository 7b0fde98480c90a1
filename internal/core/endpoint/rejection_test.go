package endpoint

import "testing"

func TestARejectionNamesALineOnlyIfItHasOne(t *testing.T) {
	for want, r := range map[string]Rejection{
		"a.csv:2: too short":         {File: "a.csv", Line: 2, Reason: "too short"},
		"a.csv: too short":           {File: "a.csv", Reason: "too short"},
		`a.csv: column n: "x" is no`: {File: "a.csv", Column: "n", Value: "x", Reason: "is no"},
	} {
		if got := r.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
