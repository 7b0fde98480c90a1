package endpoint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Kind is the type of a [Literal].
type Kind uint8

// The kinds of literal.
const (
	Text Kind = iota
	Number
	Bool
	Duration
	// Texts is a list of text. One text alone will do in its place.
	Texts
)

func (k Kind) String() string {
	return [...]string{
		"text in quotes", "a number", "true or false", "a duration such as 30s",
		"text in quotes, or a list of them",
	}[k]
}

// A Literal is an option's value. Kind says which other field holds it.
type Literal struct {
	Kind     Kind
	Text     string
	Number   float64
	Bool     bool
	Duration time.Duration
	Texts    []string
}

// Options is a `with (name: literal, ...)` list, by lower-case name.
type Options map[string]Literal

// Has reports whether an option is set.
func (o Options) Has(name string) bool {
	_, set := o[name]
	return set
}

// Text returns an option of kind Text, or fallback if it is not set.
func (o Options) Text(name, fallback string) string {
	return o.get(name, Literal{Text: fallback}).Text
}

// Texts returns an option of kind Texts, or nil if it is not set.
func (o Options) Texts(name string) []string {
	if value, set := o[name]; set && value.Kind == Text {
		return []string{value.Text}
	}
	return o[name].Texts
}

// Pattern returns an option that is a regular expression, or nil if it is not set.
func (o Options) Pattern(name string) *regexp.Regexp {
	if !o.Has(name) {
		return nil
	}
	pattern, _ := regexp.Compile(o.Text(name, "")) // it has been checked
	return pattern
}

// Number returns an option of kind Number, or fallback if it is not set.
func (o Options) Number(name string, fallback float64) float64 {
	return o.get(name, Literal{Number: fallback}).Number
}

// Bool returns an option of kind Bool, or fallback if it is not set.
func (o Options) Bool(name string, fallback bool) bool {
	return o.get(name, Literal{Bool: fallback}).Bool
}

// Duration returns an option of kind Duration, or fallback if it is not set.
func (o Options) Duration(name string, fallback time.Duration) time.Duration {
	return o.get(name, Literal{Duration: fallback}).Duration
}

func (o Options) get(name string, fallback Literal) Literal {
	if value, set := o[name]; set {
		return value
	}
	return fallback
}

// A Scope is a place in a diagram where options can stand.
type Scope uint8

// The scopes. They are bits, so that an option can belong to several.
const (
	OnSource Scope = 1 << iota
	OnField
	OnSink
)

// A rule says where an option can stand and what its value can be.
type rule struct {
	name  string
	scope Scope
	kind  Kind
	// check, if set, judges a value of the right kind. Its error completes a
	// sentence that begins with the option's name.
	check func(Literal) error
}

// rules lists every option. Each family of connectors keeps its own in a file.
func rules() []rule {
	return slices.Concat(fileRules(), liveRules())
}

// Names returns the options that can stand in the scope, sorted.
func (s Scope) Names() []string {
	var names []string
	for _, r := range rules() {
		if r.scope&s != 0 {
			names = append(names, r.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Check returns why an option, named in lower case, cannot stand in the scope
// with the given value, or nil if it can.
func (s Scope) Check(name string, value Literal) error {
	for _, r := range rules() {
		if r.name != name || r.scope&s == 0 {
			continue
		}
		if value.Kind != r.kind && (value.Kind != Text || r.kind != Texts) {
			return fmt.Errorf("%s must be %s", name, r.kind)
		}
		if r.check == nil {
			return nil
		}
		if err := r.check(value); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
		return nil
	}
	return fmt.Errorf("unknown option %s; the options here are %s", name, strings.Join(s.Names(), ", "))
}

// oneOf admits the given words, in any letter case.
func oneOf(words ...string) func(Literal) error {
	return func(value Literal) error {
		if slices.Contains(words, strings.ToLower(value.Text)) {
			return nil
		}
		return fmt.Errorf("must be one of %q, not %q", words, value.Text)
	}
}
