package endpoint

import (
	"errors"
	"time"
)

// runOptions are those that the run itself obeys, whatever the connector.
func runOptions() []option {
	return []option{
		{"idle", AsStream, Duration, atLeast(100 * time.Millisecond)},
		{"lateness", AsStream, Duration, atLeast(0)},
		{"ahead", AsStream, Duration, atLeast(0)},
		{"refresh", AsTable, Duration, atLeast(100 * time.Millisecond)},
	}
}

// accountOptions say who we are to a server.
func accountOptions(roles Role) []option {
	return []option{{"username", roles, Text, nil}, {"password", roles, Text, nil}}
}

// certificateOptions are for the secure schemes.
func certificateOptions(roles Role) []option {
	return []option{{"ca_file", roles, Text, nil}, {"cert_file", roles, Text, nil}, {"key_file", roles, Text, nil}}
}

// liveRules lets the options of the run and of every connector stand in a diagram.
// Whether one suits its location is for [Review], as a run may be given another.
func liveRules() []rule {
	options := runOptions()
	for _, c := range declared {
		options = append(options, c.options...)
	}
	var all []rule
	for _, o := range options {
		var scope Scope
		if o.roles&(AsStream|AsTable) != 0 {
			scope |= OnSource
		}
		if o.roles&AsOutput != 0 {
			scope |= OnSink
		}
		all = append(all, rule{name: o.name, scope: scope, kind: o.kind, check: o.check})
	}
	return all
}

func atLeast(least time.Duration) func(Literal) error {
	return func(value Literal) error {
		if value.Duration < least {
			return errors.New("must be at least " + least.String())
		}
		return nil
	}
}
