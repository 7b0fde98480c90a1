package track

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A story is what a trace needs to know of how one tag was followed.
type story struct {
	tag int32
	observation
	// before holds its hypotheses of the period before, and looked the later sightings that were used.
	before []hypothesis
	looked []cursor
	// tuples and links are its rows within the shard.
	tuples, links span
}

type explainer struct {
	*Tracker
	trace *runtime.Trace
	rows  []int32 // as given to Settle
	// rawRows has the rows of each tag, for the frames that have been needed.
	rawRows map[*frame]*tuple.Groups
}

// explain adds the links of the period's tuples to the trace.
func (t *Tracker) explain(step *runtime.Step, rows []int32) {
	e := explainer{Tracker: t, trace: step.Trace, rows: rows, rawRows: make(map[*frame]*tuple.Groups)}
	var tuples, links int32
	for i := range t.shards {
		s := &t.shards[i]
		for j := range s.stories {
			e.explainTag(&s.stories[j], tuples, links)
		}
		tuples += int32(len(s.priors))
		links += int32(len(s.links))
	}
	for ; t.out.links != nil && int(links) < t.out.links.Len; links++ {
		refs := runtime.Refs(t.config.Cleaned.Chain.Links, t.period, links)
		e.link(refs, runtime.Input, nil, "a constraint has put the tag there")
	}
	e.explainHealth()
}

func (e explainer) link(outputs []runtime.Ref, role runtime.Role, inputs []runtime.Ref, detail string) {
	e.trace.Add(runtime.Link{Outputs: outputs, Inputs: inputs, Role: role, Rule: "track", Detail: detail})
}

// explainTag takes the rows at which the shard's tuples and links begin.
func (e explainer) explainTag(s *story, firstTuple, firstLink int32) {
	var outputs []runtime.Ref
	for row := firstTuple + s.tuples.first; row < firstTuple+s.tuples.end; row++ {
		if finalRow(row, e.rows) != none {
			refs := runtime.Refs(e.config.Cleaned.ID, e.period, finalRow(row, e.rows))
			e.link(refs, runtime.Input, nil, e.describeTuple(s, row))
			outputs = append(outputs, refs...)
		}
	}
	for row := firstLink + s.links.first; row < firstLink+s.links.end; row++ {
		outputs = append(outputs, runtime.Refs(e.config.Cleaned.Chain.Links, e.period, row)...)
	}
	if len(outputs) == 0 {
		return
	}
	e.explainSighting(outputs, s.tag, e.frame, s.reads, s.labels)
	for _, later := range s.looked {
		frame, seen := e.queue.at(later)
		e.explainSighting(outputs, s.tag, frame, frame.readsOf(seen), frame.labelsOf(seen))
	}
	e.explainPast(outputs, s)
}

// explainSighting links some tuples to a tag's reads and labels of one period.
func (e explainer) explainSighting(outputs []runtime.Ref, tag int32, f *frame, reads []read, labels []label) {
	when := ""
	if f != e.frame {
		when = "with hindsight: at " + e.config.Clock.Text(f.period) + " "
	}
	if len(reads) > 0 {
		inputs := runtime.Refs(e.config.Raw.ID, f.period, e.rowsOf(f).Of(tag)...)
		e.link(outputs, runtime.Input, inputs, when+e.describeReads(tag, reads))
	}
	for _, l := range labels {
		role := runtime.Input
		if e.config.Known.Kind == runtime.Table {
			role = runtime.Lookup
		}
		detail := fmt.Sprintf("%s%s was known to be at %s", when, e.tagText(tag), e.placeText(l.place))
		if l.weight < 1 {
			detail += fmt.Sprintf(", with probability %.4g", l.weight)
		}
		e.link(outputs, role, runtime.Refs(e.config.Known.ID, f.period, l.row), detail)
	}
}

// rowsOf returns the raw rows of each tag in a frame.
func (e explainer) rowsOf(f *frame) *tuple.Groups {
	if e.rawRows[f] == nil {
		e.rawRows[f] = new(tuple.Groups)
		e.rawRows[f].Fill(e.names.Find(nil, f.raw.Select(e.config.By), f.raw.Len), len(e.tags))
	}
	return e.rawRows[f]
}

// explainPast links some tuples to the tag's tuples of the period before.
func (e explainer) explainPast(outputs []runtime.Ref, s *story) {
	var inputs []runtime.Ref
	var places []string
	for _, h := range s.before {
		if h.row != none {
			inputs = append(inputs, runtime.Ref{Relation: e.config.Cleaned.ID, Period: e.earlier, Row: h.row})
			places = append(places, fmt.Sprintf("%s (%.4g)", e.placeText(h.place), h.p))
		}
	}
	if len(inputs) == 0 {
		return
	}
	detail := fmt.Sprintf("a period earlier %s was at %s", e.tagText(s.tag), strings.Join(places, " or "))
	if !e.now.portal {
		detail += fmt.Sprintf(", and %.2g%% of tags move in a period", 100*e.now.move)
	}
	e.link(outputs, runtime.Earlier, inputs, detail)
}

// describeTuple says what the antennas of one place made of a tag.
func (e explainer) describeTuple(s *story, row int32) string {
	place := e.out.places[row]
	p := e.out.priors[row]
	claim := fmt.Sprintf("tracking puts %s at %s with probability %.4g: ", e.tagText(s.tag), e.placeText(place), p)
	switch {
	case slices.ContainsFunc(s.labels, func(l label) bool { return l.place == place }):
		return claim + "it was known to be there"
	case e.out.sources[row] == none:
		return claim + strings.Join(e.describeAbsence(s, place), "; ")
	case p < 0.5 && !e.now.portal:
		return claim + "it was read there, but antennas also read tags at other places"
	}
	return claim + "it was read there"
}

// describeAbsence says why a tag may be at a place where it was not read.
func (e explainer) describeAbsence(s *story, place int32) (reasons []string) {
	g := &e.tags[s.tag]
	p := &e.site.places[place]
	if len(s.reads) == 0 && g.seenAt < e.period {
		reasons = append(reasons, "no antenna has read it since "+e.config.Clock.Text(g.seenAt))
	}
	switch {
	case e.now.portal && place == g.settled:
		return append(reasons, "between portals, silence means that it stayed")
	case e.now.portal:
		return append(reasons, "a portal may have missed it or misread it")
	case len(p.antennas) == 0 && p.taught > 0:
		return append(reasons, "no antenna covers that place, which is judged by what labels have taught of it")
	case len(p.antennas) == 0:
		return append(reasons, "no antenna covers that place")
	}
	for _, antenna := range p.antennas {
		reasons = append(reasons, e.describeMiss(p, antenna))
	}
	if len(s.reads) == 0 && e.silence.open[silenceLevel(s.silent)] < 0.5 {
		reasons = append(reasons, "a tag that is silent for so long is probably shadowed")
	}
	return reasons
}

func (e explainer) describeMiss(p *place, antenna int32) string {
	a := &e.site.antennas[antenna]
	name := "antenna " + e.antennaText(antenna)
	switch {
	case a.isDark():
		return name + " is dark, so its silence says nothing"
	case !a.hasRead:
		return name + " has never read anything, so its silence says nothing"
	}
	return fmt.Sprintf("%s misses %.0f%% of its tags in a period", name, 100*(1-e.now.rateOf(p.cell(antenna))))
}

func (e explainer) describeReads(tag int32, reads []read) string {
	parts := make([]string, len(reads))
	for i, r := range reads {
		parts[i] = e.antennaText(r.antenna)
		switch {
		case e.config.Signal == 0 && r.signal > 1:
			parts[i] += fmt.Sprintf(" %.0f times", r.signal*r.signal)
		case e.config.Signal > 0 && r.hasSignal():
			parts[i] += fmt.Sprintf(" at strength %.4g", r.signal)
		}
	}
	return fmt.Sprintf("%s was read by %s", e.tagText(tag), strings.Join(parts, ", "))
}

// explainHealth links each antenna's row to its reads.
func (e explainer) explainHealth() {
	raw := e.frame.raw
	var rows tuple.Groups
	rows.Fill(e.site.antennaNames.Find(nil, raw.Select([]int{e.config.At}), raw.Len), len(e.site.antennas))
	for row, antenna := range e.out.antennas {
		a := &e.site.antennas[antenna]
		detail := fmt.Sprintf("antenna %s read %d of about %.0f tags at %s; its rate is learned from earlier periods too",
			e.antennaText(antenna), a.readsIn(e.period), e.tagsAt(a), e.placeText(a.places[0]))
		if a.isDark() {
			detail = fmt.Sprintf("antenna %s has read nothing since %s, although reads were due, so it is dark",
				e.antennaText(antenna), e.config.Clock.Text(a.readAt+1))
		}
		inputs := runtime.Refs(e.config.Raw.ID, e.period, rows.Of(antenna)...)
		e.link(runtime.Refs(e.config.Antennas, e.period, int32(row)), runtime.Input, inputs, detail)
	}
}

func (t *Tracker) text(column int, v tuple.Value) string {
	return string(tuple.AppendText(nil, t.config.Cleaned.Schema[column].Type, v, t.config.Dict, t.config.Clock.Zone))
}

func (t *Tracker) placeText(place int32) string { return t.text(t.config.At, t.site.placeName(place)) }

func (t *Tracker) antennaText(antenna int32) string {
	return t.text(t.config.At, t.site.antennaName(antenna))
}

func (t *Tracker) tagText(number int32) string {
	parts := make([]string, len(t.config.By))
	for i, c := range t.config.By {
		parts[i] = t.text(c, t.names.Columns()[i][number])
	}
	return strings.Join(parts, "/")
}
