package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// A scope holds the relations whose columns an expression can name. A SELECT's
// scope lies inside its FORALL's, and is searched first.
type scope struct {
	outer    *scope
	bindings []binding
	// rule is the constraint that the scope is part of, if any.
	rule *rule
}

// A binding is a relation under an alias, and its number as a source of expressions.
type binding struct {
	*relation
	alias  string
	source int
}

// A reference is a column of a binding, or its probability.
type reference struct {
	binding
	col int
}

const probability = -1

func scopeOf(r *relation) *scope {
	return &scope{bindings: []binding{{relation: r, alias: r.qualifier}}}
}

// all returns the bindings from the innermost scope outwards.
func (s *scope) all() []binding {
	if s == nil {
		return nil
	}
	return slices.Concat(s.bindings, s.outer.all())
}

// find returns the columns that a dotted name could mean. A column that is
// spelt just so wins over one that only came that way.
func (s *scope) find(path []string) []reference {
	for ; s != nil; s = s.outer {
		for _, matches := range []func(binding, int, []string) bool{binding.spells, binding.leadsTo} {
			var found []reference
			for _, b := range s.bindings {
				for col := probability; col < len(b.Schema); col++ {
					if matches(b, col, path) {
						found = append(found, reference{b, col})
					}
				}
			}
			if found != nil {
				return found
			}
		}
	}
	return nil
}

func (b binding) name(col int) string {
	if col == probability {
		return "p"
	}
	return b.Schema[col].Name
}

// spells reports whether a path is a column's name, alone or after the alias.
func (b binding) spells(col int, path []string) bool {
	if col == probability && b.isTable() {
		return false
	}
	name := b.name(col)
	return same(name, strings.Join(path, ".")) || len(path) > 1 && same(path[0], b.alias) && same(name, strings.Join(path[1:], "."))
}

// leadsTo reports whether a path is a column's bare name, after inputs that it came through.
func (b binding) leadsTo(col int, path []string) bool {
	last := len(path) - 1
	if col == probability || !same(b.origins[col].bare, path[last]) {
		return false
	}
	for _, step := range path[:last] {
		if !same(step, b.alias) && !slices.Contains(b.origins[col].through, source.Fold(step)) {
			return false
		}
	}
	return true
}

// spelling returns a reference as it is written in a scope.
func (s *scope) spelling(r reference) string {
	if len(s.bindings) == 1 && s.rule == nil {
		return r.name(r.col)
	}
	return r.alias + "." + r.name(r.col)
}

func pathOf(e *syntax.Expr) []string {
	path := make([]string, len(e.Names))
	for i, name := range e.Names {
		path[i] = name.String()
	}
	return path
}

// longestPath is the most parts that a dotted name may have.
const longestPath = 32

// resolve finds the one column that a Path means.
func (c *checker) resolve(s *scope, e *syntax.Expr) (reference, bool) {
	if len(e.Names) > longestPath {
		c.Errorf(e.Span, "a name may have at most %d parts", longestPath)
	}
	if len(e.Names) > longestPath || c.Full() {
		return reference{}, false
	}
	path := pathOf(e)
	found := s.find(path)
	if len(found) == 1 {
		return found[0], true
	}
	if len(found) == 0 {
		c.Errorf(e.Span, "%s", s.unknown(path))
		return reference{}, false
	}
	var choices []string
	for _, r := range found {
		choices = append(choices, s.spelling(r))
	}
	c.Errorf(e.Span, "%s is ambiguous; write %s", strings.Join(path, "."), wording.List(choices, "or"))
	return reference{}, false
}

// unknown explains why a dotted name means nothing in a scope.
func (s *scope) unknown(path []string) string {
	bindings := s.all()
	written := strings.Join(path, ".")
	bare := path[len(path)-1]
	if i := slices.IndexFunc(bindings, func(b binding) bool { return len(path) > 1 && same(b.alias, path[0]) }); i >= 0 {
		bindings = bindings[i : i+1]
		written = strings.Join(path[1:], ".")
	} else if found := s.find([]string{bare}); len(found) > 0 {
		var choices []string
		for _, r := range found {
			choices = append(choices, s.spelling(r))
		}
		return fmt.Sprintf("there is no %s here; did you mean %s?", written, wording.List(choices, "or"))
	} else if s.rule != nil && (len(path) > 1 || len(bindings) == 0) {
		return fmt.Sprintf("there is no %s here: an alias is known in its own WHERE, and one of the FORALL in the CHECK too", written)
	}
	var owners, names []string
	for _, b := range bindings {
		if same(b.prob, bare) {
			return fmt.Sprintf("the prob column %s became the tuple's probability; write p", b.prob)
		}
		owners = append(owners, b.Name)
		names = append(names, b.names()...)
	}
	slices.Sort(owners)
	return fmt.Sprintf(
		"there is no column %s in %s%s", written, wording.List(slices.Compact(owners), "or"),
		hint(written, distinct(names), "the columns are"),
	)
}

// distinct drops repeats, and keeps the order.
func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
