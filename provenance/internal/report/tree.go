package report

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

// A branch is a line of the tree with those below it.
type branch struct {
	text     string
	children []branch
}

func (p *page) tree() {
	if root := p.g.Tuples[0]; len(root.Causes) > 0 {
		p.heading("How it was made:")
		p.draw(p.tupleBranch(root, p.limit), "  ", "  ")
	}
}

func (p *page) draw(b branch, first, rest string) {
	p.line("%s%s", first, b.text)
	for i, child := range b.children {
		if i < len(b.children)-1 {
			p.draw(child, rest+"├ ", rest+"│ ")
		} else {
			p.draw(child, rest+"└ ", rest+"  ")
		}
	}
}

// tupleBranch explains a tuple, showing at most limit tuples of any group.
func (p *page) tupleBranch(t *lineage.Tuple, limit int) branch {
	b := branch{text: p.describe(t)}
	switch {
	case t.Earlier:
		b.text += "  (earlier)"
		return b
	case p.shown[t] && len(t.Causes) > 0:
		b.text += "  (see above)"
		return b
	case p.g.Archive.Kind(t.Ref) == runtime.Derived:
		b.text += "  by " + operation(p.g, t)
	}
	p.shown[t] = true
	for i, link := range t.Causes {
		if !slices.ContainsFunc(t.Causes[:i], func(l *lineage.Link) bool { return repeats(link, l) }) && !p.isAside(link, t) {
			b.children = append(b.children, p.linkBranches(link, t, limit)...)
		}
	}
	return b
}

// repeats reports whether a link adds nothing to another.
func repeats(link, other *lineage.Link) bool {
	return link.Detail == "" && link.Role == other.Role && link.Rule == other.Rule && slices.Equal(link.Inputs, other.Inputs)
}

// isAside reports whether a link only lists the tuples behind a constraint's
// sentence. Those are spelt out for the tuple in question, and with no limit.
func (p *page) isAside(link *lineage.Link, t *lineage.Tuple) bool {
	return link.Rule != "" && link.Role != runtime.Input && (link.Detail == "" || p.told[link]) && t != p.g.Tuples[0] &&
		p.limit < math.MaxInt
}

// linkBranches explains one cause of a tuple. A plain link to one or two inputs
// needs no line of its own.
func (p *page) linkBranches(link *lineage.Link, output *lineage.Tuple, limit int) []branch {
	told := p.told[link]
	p.told[link] = true
	inputs := slices.DeleteFunc(slices.Clone(link.Inputs), func(t *lineage.Tuple) bool { return t == output })
	plain := link.Role == runtime.Input || link.Role == runtime.Lookup
	if plain && (link.Detail == "" || told) && len(inputs) <= 2 {
		if len(link.Inputs) == 0 && link.Detail == "" {
			return []branch{{text: Sentence(p.g, link)}}
		}
		return p.group(inputs, link.Role, max(limit, len(inputs)))
	}
	if !told || link.Detail == "" {
		return []branch{{text: Sentence(p.g, link), children: p.group(inputs, link.Role, limit)}}
	}
	if len(inputs) == 0 {
		return nil
	}
	brief := &lineage.Link{Role: link.Role, Rule: link.Rule, Inputs: inputs}
	return []branch{{text: Sentence(p.g, brief), children: p.group(inputs, link.Role, limit)}}
}

// group shows the most doubtful of a link's inputs. Groups within a group get half
// the limit, so the tree stays small however deep it is. Rivals are only named,
// since explaining them would lead back to the start.
func (p *page) group(inputs []*lineage.Tuple, role runtime.Role, limit int) []branch {
	inputs = mostDoubtfulFirst(inputs, p.ranks.score)
	shown := min(len(inputs), limit)
	if shown > 2 && limit < math.MaxInt {
		limit = max(1, limit/2)
	}
	var branches []branch
	for _, t := range inputs[:shown] {
		if role == runtime.Rival || role == runtime.Support {
			branches = append(branches, branch{text: p.describe(t)})
		} else {
			branches = append(branches, p.tupleBranch(t, limit))
		}
	}
	if shown < len(inputs) {
		branches = append(branches, branch{text: remainder(inputs[shown:])})
	}
	return branches
}
