package operators

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A session begins with a group's first tuple, and ends once it is likelier than not
// that the gap has passed with none. That can first be so a gap after one of its moments,
// so those are the times at which it is asked. With certain tuples only the last
// moment can be the one.
//
// The result exists if any of the session's tuples does, and its figures are given that.

// maxSessionRefs is the most tuples of a session that lineage names. A session may never end.
const maxSessionRefs = 10_000

type session struct {
	history history[partials] // nil between sessions
	// start is the position of the moment by which it had probably begun. Until it is
	// likely, that is the first.
	start  int64
	likely bool
	// whole and recent ask whether there was no tuple: at all, and in the last gap.
	whole, recent moments
	// lasts holds the positions of the moments that may be its last.
	lasts []int64
	refs  []runtime.Ref
	// unnamed counts the tuples that refs has no room for.
	unnamed int64
}

type sessions struct {
	*keyed[session]
	aggregator *aggregator
	gap        int64

	operands *tuple.Batch // of the period in hand
	rows     []int32      // those of the session in hand that are not yet in its history
}

func newSessions(a *aggregator, env runtime.Env) *sessions {
	w := &sessions{aggregator: a, gap: a.plan.Window.Gap.Length}
	how := a.plan.keying
	how.keys = [][]int{a.plan.By}
	how.drains = true
	w.keyed = newKeyed(w, how, env)
	return w
}

func (w *sessions) work(f *firing) (*tuple.Batch, error) {
	cols, err := w.aggregator.Evaluate(f)
	if err != nil {
		return nil, err
	}
	w.operands = withColumns(f.inputs[0].Batch, w.aggregator.operands, cols)
	return w.keyed.work(f)
}

func (w *sessions) Visit(f *firing, g *group[session], tuples arrivals) error {
	s := &g.state
	cluster := tuples.cluster(f, w.dependence)
	for position, moment := range tuples.eachMoment() {
		w.endBefore(f, g, position)
		w.add(f, g, moment, cluster)
	}
	w.endBefore(f, g, w.end(f.Period))
	w.flush(f, s)
	g.until = f.Period
	if s.history != nil {
		g.until = runtime.Never
		w.wakeBy(g, w.periodAt(s.lasts[0]+w.gap))
	}
	return nil
}

func (w *sessions) newHistory() history[partials] {
	return w.aggregator.NewHistory(w.aggregator.plan.Grouping, w.aggregator.env.Dict)
}

func (w *sessions) add(f *firing, g *group[session], moment arrivals, cluster int64) {
	s := &g.state
	position := moment[0].position
	if s.history == nil {
		*s = session{history: w.newHistory(), start: position}
	}
	none := moment.none(f.solver, w.hypotheses(g))
	if allAre(none, weight{}) {
		s.lasts = s.lasts[:0]
	}
	s.lasts = append(s.lasts, position)
	s.recent.require(f, position, none, cluster, 0)
	s.whole.require(f, 0, none, cluster, 0)
	if !s.likely && w.chance(g, s.whole.since(f, 0).holds()) <= 0.5 {
		s.start = position
		s.likely = true
	}
	for _, a := range moment {
		w.rows = append(w.rows, a.row)
		if len(s.refs) < maxSessionRefs {
			s.refs = append(s.refs, a.ref(f))
		} else {
			s.unnamed++
		}
	}
}

func (w *sessions) flush(f *firing, s *session) {
	if len(w.rows) > 0 {
		slices.Sort(w.rows)
		s.history.Add(f.solver, 0, w.operands, w.rows)
		w.rows = w.rows[:0]
	}
}

// endBefore ends the session, if its gap has passed before a position.
func (w *sessions) endBefore(f *firing, g *group[session], position int64) {
	s := &g.state
	for len(s.lasts) > 0 && s.lasts[0]+w.gap < position {
		last := s.lasts[0]
		s.lasts = s.lasts[1:]
		if len(s.lasts) == 0 || w.chance(g, s.recent.since(f, last+1).holds()) > 0.5 {
			w.flush(f, s)
			w.close(f, g, last+w.gap)
			*s = session{}
		}
	}
}

func (w *sessions) close(f *firing, g *group[session], end int64) {
	s := &g.state
	whole := s.whole.since(f, 0)
	event := w.event(f, g, negate(whole.holds()))
	if !event.Possible() {
		return
	}
	summary := slices.Clone(s.history.Total(f.solver))
	for i, p := range summary {
		summary[i] = p.given(event.P())
	}
	values := append([]tuple.Value{w.timeNow(f, end), w.time(s.start), w.time(end)}, g.key...)
	values, _, margin := w.aggregator.Result(values, summary)
	row, _ := w.emit(g, values, event, max(margin, whole.margin))
	if f.Trace == nil {
		return
	}
	link := runtime.Link{Outputs: f.results(row), Inputs: s.refs, Role: runtime.Input}
	if s.unnamed > 0 {
		link.Detail = fmt.Sprintf("%d later tuples of this session are not named", s.unnamed)
	}
	f.Trace.Add(link)
	w.linkThing(f, g, row)
}

func (w *sessions) Follow(f *firing, g *group[session], k kernel) {
	g.state.whole.follow(f, 0, k, 1)
	g.state.recent.follow(f, w.begin(f.Period), k, 1)
}

func (w *sessions) Encode(e *snapshot.Encoder, s *session) {
	s.history.Snapshot(e)
	e.Int(s.start)
	e.Bool(s.likely)
	s.whole.encode(e)
	s.recent.encode(e)
	e.Len(len(s.lasts))
	for _, position := range s.lasts {
		e.Int(position - s.start)
	}
	e.Len(len(s.refs))
	for _, ref := range s.refs {
		ref.Period -= w.periodAt(s.start)
		encodeRef(e, ref)
	}
	e.Int(s.unnamed)
}

func (w *sessions) Decode(d *snapshot.Decoder, s *session) {
	s.history = w.newHistory()
	s.history.Restore(d)
	s.start = d.Int()
	s.likely = d.Bool()
	s.whole.decode(d)
	s.recent.decode(d)
	for range d.Len() {
		s.lasts = append(s.lasts, s.start+d.Int())
	}
	for range d.Len() {
		ref := decodeRef(d, w.aggregator.env.Inputs[0].ID)
		ref.Period += w.periodAt(s.start)
		s.refs = append(s.refs, ref)
	}
	s.unnamed = d.Int()
}
