package model1

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// explain adds the links of the period's tuples, while they have their priors.
func (t *Tracker) explain(step *runtime.Step, rows []int32) {
	e := explainer{Tracker: t, rows: rows, trace: step.Trace, antennasAt: make([][]int32, len(t.site.places))}
	for i, a := range t.site.antennas {
		e.antennasAt[a.place] = append(e.antennasAt[a.place], int32(i))
	}
	for number := range t.tags {
		e.tag(int32(number))
	}
	e.health()
}

type explainer struct {
	*Tracker
	trace      *runtime.Trace
	rows       []int32 // as given to Settle
	antennasAt [][]int32
}

func (e explainer) link(outputs []runtime.Ref, role runtime.Role, inputs []runtime.Ref, detail string) {
	e.trace.Add(runtime.Link{Outputs: outputs, Inputs: inputs, Role: role, Rule: "track", Detail: detail})
}

func (e explainer) tag(number int32) {
	g := &e.tags[number]
	before := &e.earlier.tags[number]
	at := slices.Clone(e.hypotheses[g.first : g.first+g.count])
	reads := e.reads.of(number)
	for i := range at {
		at[i].row = finalRow(at[i].row, e.rows)
	}
	tuples := e.refs(at, e.period)
	if len(tuples) == 0 {
		return
	}
	for _, h := range at {
		if h.row != none {
			e.link(runtime.Refs(e.env.Cleaned.ID, e.period, h.row), runtime.Input, nil, e.verdict(number, h, reads))
		}
	}
	if len(reads) > 0 {
		rows := runtime.Refs(e.env.Raw.ID, e.period, e.reads.rows.Of(number)...)
		e.link(tuples, runtime.Input, rows, e.describeReads(number, reads))
	}
	// A tag that had departed starts afresh.
	if before.present && e.period-before.heardAt <= e.forget {
		was := e.earlier.hypotheses[before.first : before.first+before.count]
		if refs := e.refs(was, e.earlier.period); len(refs) > 0 {
			e.link(tuples, runtime.Earlier, refs, e.describeBelief(number, was))
		}
	}
}

func (e explainer) refs(at []hypothesis, period int64) []runtime.Ref {
	var refs []runtime.Ref
	for _, h := range at {
		if h.row != none {
			refs = append(refs, runtime.Ref{Relation: e.env.Cleaned.ID, Period: period, Row: h.row})
		}
	}
	return refs
}

// verdict says what the antennas of one place made of a tag.
func (e explainer) verdict(number int32, h hypothesis, reads []read) string {
	claim := fmt.Sprintf("tracking puts %s at %s with probability %.4g", e.tagName(number), e.placeName(h.place), h.p)
	if e.source(reads, h.place) != none {
		if h.p < 0.5 && !e.portal {
			return claim + ": it was read there, but antennas also read tags at other places"
		}
		return claim + ": it was read there"
	}
	var reasons []string
	if len(reads) == 0 {
		reasons = append(reasons, "no antenna has read it since "+e.env.Clock.Text(e.tags[number].heardAt))
	}
	switch {
	case e.portal && h.place == e.tags[number].settled:
		reasons = append(reasons, "between portals, silence means that it stayed")
	case e.portal:
		reasons = append(reasons, "a portal may have missed it or misread it")
	case len(e.antennasAt[h.place]) == 0:
		reasons = append(reasons, "no antenna covers that place")
	default:
		reasons = append(reasons, e.describeMisses(number, h.place)...)
	}
	return claim + ": " + strings.Join(reasons, "; ")
}

func (e explainer) describeMisses(number, place int32) []string {
	var reasons []string
	for _, i := range e.antennasAt[place] {
		if a := &e.site.antennas[i]; a.isDark() {
			reasons = append(reasons, fmt.Sprintf("antenna %s is dark, so its silence says nothing", e.antennaName(i)))
		} else {
			reasons = append(reasons, fmt.Sprintf("antenna %s misses %.0f%% of its tags in a period", e.antennaName(i), 100*(1-a.rate)))
		}
	}
	if e.silence.open[e.tags[number].level()] < 0.5 {
		reasons = append(reasons, "a tag that is silent for so long is probably shadowed")
	}
	return reasons
}

func (e explainer) describeReads(number int32, reads []read) string {
	parts := make([]string, len(reads))
	for i, r := range reads {
		parts[i] = e.antennaName(r.antenna)
		if r.readings > 1 {
			parts[i] += fmt.Sprintf(" %d times", r.readings)
		}
		if r.signals > 0 {
			parts[i] += fmt.Sprintf(" at strength %.4g", r.mean)
		}
	}
	return fmt.Sprintf("%s was read by %s", e.tagName(number), strings.Join(parts, ", "))
}

func (e explainer) describeBelief(number int32, was []hypothesis) string {
	var parts []string
	for _, h := range was {
		if h.row != none {
			parts = append(parts, fmt.Sprintf("%s (%.4g)", e.placeName(h.place), h.p))
		}
	}
	detail := fmt.Sprintf("a period earlier %s was at %s", e.tagName(number), strings.Join(parts, " or "))
	if e.portal {
		return detail
	}
	return fmt.Sprintf("%s, and %.2g%% of tags move in a period", detail, 100*e.motion.rate)
}

// health links each antenna's row to its reads.
func (e explainer) health() {
	var rows tuple.Groups
	rows.Fill(e.reads.antennas, len(e.site.antennas))
	for i, a := range e.site.antennas {
		antenna := int32(i)
		detail := fmt.Sprintf("antenna %s read %d of about %.0f tags at %s; its rate is learned from earlier periods too",
			e.antennaName(antenna), a.reads, e.site.places[a.place].tags, e.placeName(a.place))
		if a.isDark() {
			detail = fmt.Sprintf(
				"antenna %s has read nothing where reads were due, so it is dark with probability %.3g", e.antennaName(antenna),
				a.dark,
			)
		}
		e.link(
			runtime.Refs(e.env.Antennas, e.period, antenna), runtime.Input,
			runtime.Refs(e.env.Raw.ID, e.period, rows.Of(antenna)...), detail,
		)
	}
}

func (t *Tracker) text(column int, v tuple.Value) string {
	return string(tuple.AppendText(nil, t.env.Cleaned.Schema[column].Type, v, t.env.Dict, t.env.Clock.Zone))
}

func (t *Tracker) placeName(place int32) string {
	return t.text(t.config.At, t.site.placeNames.Columns()[0][place])
}

func (t *Tracker) antennaName(antenna int32) string {
	return t.text(t.config.At, t.site.antennaNames.Columns()[0][antenna])
}

func (t *Tracker) tagName(number int32) string {
	parts := make([]string, len(t.config.By))
	for i, c := range t.config.By {
		parts[i] = t.text(c, t.names.Columns()[i][number])
	}
	return strings.Join(parts, "/")
}
