package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

// A page is the text about one graph.
type page struct {
	w     io.Writer
	g     *lineage.Graph
	limit int
	// told holds the links whose sentences have been written, and shown the tuples
	// whose causes are in the tree.
	told  map[*lineage.Link]bool
	shown map[*lineage.Tuple]bool
	ranks ranking
}

func writeText(w io.Writer, g *lineage.Graph, limit int) {
	if limit <= 0 {
		limit = math.MaxInt
	}
	p := &page{w: w, g: g, limit: limit, told: map[*lineage.Link]bool{}, shown: map[*lineage.Tuple]bool{}, ranks: ranking{}}
	p.line("%s", p.describe(g.Tuples[0]))
	if g.Forward {
		p.impact()
		return
	}
	p.sources()
	p.caveats()
	p.doubts()
	p.tree()
	p.earlier()
}

func (p *page) line(format string, args ...any) {
	fmt.Fprintln(p.w, wording.Printable(fmt.Sprintf(format, args...)))
}

func (p *page) heading(text string) { fmt.Fprintf(p.w, "\n%s\n", text) }

// describe leaves out a time that the first line has given.
func (p *page) describe(t *lineage.Tuple) string {
	graph := p.g.Archive.Graph
	root := p.g.Tuples[0]
	cells := lineage.Cells(graph, t)
	if t != root && len(cells) > 1 && graph.Relations[t.Relation].Kind != runtime.Table && cells[0] == lineage.Cells(graph, root)[0] {
		cells = cells[1:]
	}
	text := graph.TupleID(t.Ref) + "  " + strings.Join(cells, " ")
	if t.IsFixUp() {
		text += "  (never read)"
	}
	return text
}

// list writes tuples up to the limit, calling more after each if it is not nil.
func (p *page) list(tuples []*lineage.Tuple, more func(*lineage.Tuple)) {
	shown := min(len(tuples), p.limit)
	for _, t := range tuples[:shown] {
		p.line("  %s", p.describe(t))
		if more != nil {
			more(t)
		}
	}
	if shown < len(tuples) {
		p.line("  %s", remainder(tuples[shown:]))
	}
}

// remainder sums up the tuples that a list leaves out.
func remainder(tuples []*lineage.Tuple) string {
	least := 1.0
	most := 0.0
	for _, t := range tuples {
		least = min(least, t.P())
		most = max(most, t.P())
	}
	text := "and " + wording.Count(len(tuples), "other")
	switch from, to := fmt.Sprintf("%.3g", least), fmt.Sprintf("%.3g", most); {
	case least == 1:
		return text
	case from == to:
		return text + ", with p=" + from
	default:
		return text + ", with p from " + from + " to " + to
	}
}

func (p *page) sources() {
	sources := filter(p.g.Tuples, func(t *lineage.Tuple) bool { return p.g.Archive.Maker(t.Ref) == nil })
	switch {
	case p.g.Archive.Maker(p.g.Tuples[0].Ref) == nil:
		p.line("It is input to the diagram, as it was read.")
	case len(sources) == 0:
		p.line("No reading of its own lies behind it.")
	default:
		p.line("It rests on %s.", census(p.g, sources))
	}
}

// caveats repeats the run's notes on what went wrong in the tuple's period.
func (p *page) caveats() {
	for _, note := range p.g.Notes {
		if note.Kind == runtime.Conflicts || note.Kind == runtime.Late || note.Kind == runtime.Rejected || note.Kind == runtime.Warning {
			p.line(
				"%s",
				strings.TrimSuffix(
					fmt.Sprintf("Noted in that period: %s, %s (%d): %s", note.Subject, note.Kind, note.Count, note.Detail), ": ",
				),
			)
		}
	}
}

func (p *page) doubts() {
	doubtful := Doubtful(p.g)
	if len(doubtful) == 0 || doubtful[0] == p.g.Tuples[0] && len(doubtful) == 1 {
		return
	}
	// The tuple in question leads, however slight its doubt.
	if i := slices.Index(doubtful, p.g.Tuples[0]); i > 0 {
		doubtful = slices.Insert(slices.Delete(doubtful, i, i+1), 0, p.g.Tuples[0])
	}
	p.heading("Uncertain or repaired:")
	p.list(doubtful, func(t *lineage.Tuple) {
		var repeated, fresh []string
		for _, link := range t.Causes {
			switch {
			case link.Detail == "":
			case !p.told[link]:
				p.told[link] = true
				fresh = append(fresh, Sentence(p.g, link))
			case link.Rule != "" && !slices.Contains(repeated, link.Rule):
				repeated = append(repeated, link.Rule)
			}
		}
		if len(repeated) > 0 {
			p.line("      %s: as above", strings.Join(repeated, ", "))
		}
		for _, sentence := range fresh {
			p.line("      %s", sentence)
		}
	})
}

func (p *page) earlier() {
	earlier := filter(p.g.Tuples, func(t *lineage.Tuple) bool { return t.Earlier })
	if len(earlier) > 0 {
		p.heading("Carried over from earlier periods (ask why of one, or add --follow 1):")
		p.list(mostDoubtfulFirst(earlier, Doubt), nil)
	}
}

func (p *page) impact() {
	a := p.g.Archive
	touched := p.g.Tuples[1:]
	p.line("It touched %s.", census(p.g, touched))
	p.drops()
	isResult := make([]bool, len(a.Graph.Relations))
	for _, output := range a.Diagram.Outputs {
		isResult[output.Relation] = true
	}
	for _, external := range a.Diagram.Externals {
		isResult[external.Output] = true
	}
	results := filter(touched, func(t *lineage.Tuple) bool { return isResult[t.Relation] })
	if len(results) == 0 {
		p.line("It reached no output.")
	}
	for _, r := range a.Graph.Relations {
		if tuples := filter(results, func(t *lineage.Tuple) bool { return t.Relation == r.ID }); len(tuples) > 0 {
			p.heading("In " + r.Name + ":")
			p.list(tuples, p.inferences)
		}
	}
}

// drops says why cleaning made nothing of some readings.
func (p *page) drops() {
	var dropped []*lineage.Link
	for _, link := range p.g.Links {
		if len(link.Outputs) == 0 && len(link.Inputs) > 0 {
			dropped = append(dropped, link)
		}
	}
	for _, link := range dropped[:min(len(dropped), p.limit)] {
		p.line("%s", Sentence(p.g, link))
	}
}

// inferences says how sure it is that a tuple from another program was touched.
func (p *page) inferences(t *lineage.Tuple) {
	if p.g.Archive.Kind(t.Ref) != runtime.Raw {
		return
	}
	for _, link := range t.Causes {
		if link.Detail != "" {
			p.line("      %s", Sentence(p.g, link))
		}
	}
}
