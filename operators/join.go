package operators

import (
	"cmp"
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Join pairs the tuples of two inputs, side 0 and side 1, of which one may be a
// table. A pair exists when both its tuples do. It appears in the later tuple's
// period, with the later time.
type Join struct {
	// On lists, for each side, columns that must be equal and not null, in pairs
	// of the same type.
	On [2][]int
	// Condition may be nil. Equalities between the sides are hashed, as On is.
	Condition *scalar.Expr
	// Within is the most, in periods, by which a pair's times may differ. If it
	// is 0, tuples pair within their period. It must be 0 if a side is a table.
	Within int64
	// Excess is how much shorter than those periods the span is, in the clock's
	// units. It is less than one period.
	Excess int64
	// Table says which side is a table, if one is.
	Table [2]bool
	// Columns lists the result's columns after the time. A side's own time may
	// be among them.
	Columns   []Joined
	Arguments []runtime.Parameter
}

// A Joined is one column of a [Join], and where it comes from.
type Joined struct {
	Name      string
	Side, Col int
}

// Schema returns the time, named as in the first stream, and then Columns.
func (j Join) Schema(left, right tuple.Schema) tuple.Schema {
	sides := [2]tuple.Schema{left, right}
	schema := tuple.Schema{left[0]}
	if j.Table[0] {
		schema[0] = right[0]
	}
	for _, c := range j.Columns {
		schema = append(schema, tuple.Column{Name: c.Name, Type: sides[c.Side][c.Col].Type})
	}
	return schema
}

// Spec implements [runtime.Plan].
func (j Join) Spec() runtime.Spec {
	windows := make([]runtime.Extent, len(j.Table))
	for side, table := range j.Table {
		windows[side] = runtime.Extent{Unit: runtime.Periods, Size: j.Within + 1}
		if table {
			windows[side] = wholeTable()
		}
	}
	return eachPeriod("Join", runtime.ManyToMany, j.Arguments, windows...)
}

// Sources implements [Plan].
func (j Join) Sources([]runtime.Relation) []Source {
	sources := []Source{{Kind: Chosen}}
	for side, table := range j.Table {
		if !table {
			sources[0].From = append(sources[0].From, InputColumn{side, 0})
		}
	}
	for _, c := range j.Columns {
		sources = append(sources, copied(c.Side, c.Col)...)
	}
	return sources
}

// Partitioning implements [Plan].
func (j Join) Partitioning() Partitioning {
	return Partitioning{Scope: ByKey, Keys: j.On[:], Condition: j.Condition, Option: "on"}
}

// Analyse implements [Plan].
func (j Join) Analyse(inputs []Dependence) (Plan, Dependence) {
	result := together(inputs).repeated() // beside a certain tuple, the other keeps its event
	if inputs[0].uncertain && inputs[1].uncertain {
		result = result.combined()
	}
	if j.Within > 0 {
		result = result.held()
	}
	return j, result
}

// Linking implements [Plan].
func (j Join) Linking() Linking {
	if j.Within > 0 {
		return Linking{Joint: AcrossPeriods, Singly: []int{0, 1}}
	}
	return Linking{Joint: WithinPeriod, Singly: []int{0, 1}}
}

// EventMemory implements [Plan].
func (j Join) EventMemory() int64 { return j.Within }

// ReadsP implements [Plan].
func (j Join) ReadsP() bool { return readsP(j.Condition) }

// Worlds implements [Plan].
func (j Join) Worlds() Worlds { return Worlds{Additive: j.Table[0] || j.Table[1]} }

// Start implements [runtime.Plan].
func (j Join) Start(env runtime.Env) runtime.Operator {
	w := &joiner{plan: j, clock: env.Clock}
	keys, rest := j.split(env.Inputs)
	for side := range w.sides {
		// Without a span, one side is searched: the table, or else the second.
		searched := j.Within > 0 || j.Table[0] == (side == 0)
		w.sides[side] = newJoinSide(env, side, keys[side], searched, j.Within)
	}
	if rest != nil {
		w.rest = newExpression(rest)
	}
	return start(env, w)
}

// split returns the values that must be equal between the sides, and what else
// a pair must satisfy.
func (j Join) split(inputs []runtime.Relation) (keys [2][]*scalar.Expr, rest *scalar.Expr) {
	for side, cols := range j.On {
		for _, c := range cols {
			column := inputs[side].Schema[c]
			keys[side] = append(keys[side], scalar.NewColumn(side, c, column.Name, column.Type))
		}
	}
	var others []*scalar.Expr
	for _, conjunct := range j.Condition.Conjuncts() {
		values, ok := acrossSides(conjunct)
		if !ok {
			others = append(others, conjunct)
			continue
		}
		for side, value := range values {
			keys[side] = append(keys[side], value)
		}
	}
	return keys, scalar.Conjoin(others...)
}

// acrossSides returns, by side, the two values of an equality that can be hashed.
func acrossSides(e *scalar.Expr) (values [2]*scalar.Expr, ok bool) {
	x, y, ok := e.Equality()
	// A key outlives its period, so it cannot depend on now().
	if !ok || e.Uses(scalar.Now) || len(x.Sources()) != 1 || len(y.Sources()) != 1 {
		return values, false
	}
	values[x.Sources()[0]] = x
	values[y.Sources()[0]] = y
	return values, values[0] != nil && values[1] != nil
}

const (
	// maxCandidates is the most pairs that a condition is tried on in one period.
	maxCandidates = 100 * runtime.MaxTuples
	// candidateChunk is how many it is tried on at a time.
	candidateChunk = 1 << 14

	joinAdvice = "join on more columns, or over a shorter time"
)

// pairs holds, for each side, the row of each pair's tuple.
type pairs [2][]int32

func (p *pairs) len() int { return len(p[0]) }

func (p *pairs) add(rows [2]int32) {
	p[0] = append(p[0], rows[0])
	p[1] = append(p[1], rows[1])
}

func (p *pairs) at(i int) [2]int32 { return [2]int32{p[0][i], p[1][i]} }

func (p *pairs) clear() { *p = pairs{p[0][:0], p[1][:0]} }

// A joiner is a symmetric hash join. Each side's new tuples look up their key among
// the tuples that the other side holds. The pairs found are candidates, on which
// the rest of the condition is tried a chunk at a time, so that a selective
// condition needs little memory.
type joiner struct {
	runtime.Reactive
	plan  Join
	clock runtime.Clock
	sides [2]*joinSide
	rest  expression // has no Evaluator if the keys are the whole condition

	candidates, found pairs
	selected          []int32
}

func (j *joiner) work(f *firing) (*tuple.Batch, error) {
	for side, s := range j.sides {
		if err := s.advance(f.inputs[side]); err != nil {
			return nil, err
		}
	}
	if err := j.search(f); err != nil {
		return nil, err
	}
	return j.result(f), nil
}

// search finds the pairs that have a tuple of this period.
func (j *joiner) search(f *firing) error {
	var groups [2][]int32 // for each side's new tuples, where to look in the other
	candidates := 0
	for side, s := range j.sides {
		other := j.sides[1-side]
		if other.searched {
			groups[side] = other.find(s)
			candidates += other.count(groups[side], j.onlyOld(side))
		}
	}
	if j.rest.Evaluator == nil {
		if err := checkSize(candidates, joinAdvice); err != nil {
			return err
		}
	} else if candidates > maxCandidates {
		return fmt.Errorf("the condition would be tried on %d pairs, over the limit of %d in one period; "+
			"add an equality to it", candidates, maxCandidates)
	}
	j.found.clear()
	for side := range j.sides {
		if err := j.probe(f, side, groups[side]); err != nil {
			return err
		}
	}
	return j.sift(f)
}

// onlyOld reports whether a side's new tuples are to meet only the other's old
// ones, because the other's search pairs the new with the new.
func (j *joiner) onlyOld(side int) bool { return side == 1 && j.plan.Within > 0 }

// probe pairs one side's new tuples with those of the other side's groups.
func (j *joiner) probe(f *firing, side int, groups []int32) error {
	own := j.sides[side]
	other := j.sides[1-side]
	end := int32(other.Len)
	if j.onlyOld(side) {
		end = other.fresh
	}
	var rows [2]int32
	for i, group := range groups {
		rows[side] = own.fresh + int32(i)
		for row := other.first(group); row >= 0 && row < end; row = other.next[row] {
			rows[1-side] = row
			if j.plan.Within > 0 && !j.inSpan(own, rows[side], other, row) {
				continue
			}
			j.candidates.add(rows)
			if j.candidates.len() < candidateChunk {
				continue
			}
			if err := j.sift(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// inSpan reports whether a new tuple is near enough to one that is still held.
// It counts periods, and then places in them, so that a day is a day in any zone.
func (j *joiner) inSpan(later *joinSide, row int32, earlier *joinSide, earlierRow int32) bool {
	from := earlier.refs[earlierRow].Period
	to := later.refs[row].Period
	spare := j.plan.Within - (to - from)
	if spare > 1 || spare == 1 && j.plan.Excess == 0 {
		return true
	}
	gap := (later.Cols[0][row] - j.clock.Start(to)) - (earlier.Cols[0][earlierRow] - j.clock.Start(from))
	if to == from {
		gap = max(gap, -gap)
	}
	return int64(gap) <= spare*j.clock.Length-j.plan.Excess
}

// sift moves the candidates that satisfy the condition to the found pairs.
func (j *joiner) sift(f *firing) (err error) {
	defer j.candidates.clear()
	if j.rest.Evaluator == nil || j.candidates.len() == 0 {
		j.found = pairs{append(j.found[0], j.candidates[0]...), append(j.found[1], j.candidates[1]...)}
		return nil
	}
	in := scalar.Input{Len: j.candidates.len(), Now: f.Period, Dict: f.env.Dict}
	for side, s := range j.sides {
		in.Sources = append(in.Sources, j.rest.source(s.Batch, j.candidates[side]))
	}
	j.selected, err = j.rest.Select(j.selected, in)
	if err != nil {
		return err
	}
	for _, i := range j.selected {
		j.found.add(j.candidates.at(int(i)))
	}
	return cmp.Or(checkSize(j.found.len(), joinAdvice), f.Context.Err())
}

func (j *joiner) result(f *firing) *tuple.Batch {
	left := j.sides[0]
	right := j.sides[1]
	order := timeOrder(j.times(j.found))
	if order != nil {
		j.found = pairs{tuple.Gather(j.found[0], order), tuple.Gather(j.found[1], order)}
	}
	out := f.newResult()
	kept := pairs{j.found[0][:0], j.found[1][:0]}
	for i := range j.found.len() {
		rows := j.found.at(i)
		both := f.solver.And(left.Events.At(int(rows[0])), right.Events.At(int(rows[1])))
		if !both.Possible() {
			continue
		}
		if f.Trace != nil {
			for side, s := range j.sides {
				f.link(f.inputs[side].role(), []runtime.Ref{s.ref(f.inputs[side], rows[side])}, int32(out.Len))
			}
		}
		kept.add(rows)
		out.addEvent(both, max(widestMargin(left.Batch, rows[0]), widestMargin(right.Batch, rows[1])))
	}
	out.Cols[0] = j.times(kept)
	for i, c := range j.plan.Columns {
		out.Cols[1+i] = tuple.Gather(j.sides[c.Side].Cols[c.Col], kept[c.Side])
	}
	return out.Batch
}

// times returns the later time of each pair.
func (j *joiner) times(p pairs) []tuple.Value {
	times := tuple.Repeat(tuple.Null, p.len())
	for side, s := range j.sides {
		if !j.plan.Table[side] {
			for i, row := range p[side] {
				times[i] = max(times[i], s.Cols[0][row])
			}
		}
	}
	return times
}

func (j *joiner) Snapshot(e *snapshot.Encoder) {
	if j.plan.Within > 0 {
		j.sides[0].snapshot(e)
		j.sides[1].snapshot(e)
	}
}

func (j *joiner) Restore(d *snapshot.Decoder) {
	if j.plan.Within > 0 {
		j.sides[0].restore(d)
		j.sides[1].restore(d)
	}
}
