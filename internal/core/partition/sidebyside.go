package partition

// A period has four phases. Each input is dealt out to the partitions; they
// solve, in parallel; their results are collected into one batch for each output;
// and they remember, in parallel again. Remembering comes last because state
// names tuples for lineage, and a tuple's row is known only once all are collected.

import (
	"fmt"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A Stage is the operator of one partition, with its step in two halves.
type Stage interface {
	// Solve returns batches whose events, if any, each came from one call of the
	// mint. An output that lacks the partition column gets it after the time.
	Solve(step *runtime.Step, in []*tuple.Batch) ([]*tuple.Batch, error)
	// Remember updates the state. Rename gives the lasting name of a tuple that
	// Solve took or returned.
	Remember(rename func(runtime.Ref) runtime.Ref) error
	Due(from int64, phase runtime.Phase) int64
	Snapshot(*snapshot.Encoder)
	Restore(*snapshot.Decoder)
}

// SideBySide returns an operator that runs a stage for each value of a column.
// The first input has the column; a table that lacks it is shared whole.
//
// A partition begins in the first period in which any input has its value, and
// runs in every period from then on.
func SideBySide(env runtime.Env, column string, start func() Stage) runtime.Operator {
	s := &sideBySide{env: env, start: start, tables: make([]*tuple.Batch, len(env.Inputs)), byValue: make(map[tuple.Value]*member)}
	s.splitters = make([]Splitter, len(env.Inputs))
	for _, in := range env.Inputs {
		s.cols = append(s.cols, in.Schema.Index(column))
		s.empty = append(s.empty, tuple.NewBatch(in.Schema, env.Dict))
	}
	s.column = env.Inputs[0].Schema[s.cols[0]]
	return s
}

type sideBySide struct {
	env    runtime.Env
	column tuple.Column
	start  func() Stage
	// members are in the order of their values.
	members []*member
	byValue map[tuple.Value]*member
	ahead   previews

	// The rest have an entry for each input.
	cols      []int // where it has the column, or -1
	splitters []Splitter
	empty     []*tuple.Batch
	tables    []*tuple.Batch // as last dealt, so that a stage keeps its indexes
}

// A member is one partition, and its share of the period in hand.
type member struct {
	Stage
	value tuple.Value

	step    *runtime.Step
	notes   []runtime.Note
	err     error
	in, out []*tuple.Batch
	rows    [][]int32 // by input, each tuple's row in the whole
	places  []place   // by output
}

// A place says where a member's tuples are in a whole batch.
type place struct {
	first int32
	moved []int32 // as from inTimeOrder
}

// Step implements [runtime.Operator].
func (s *sideBySide) Step(step *runtime.Step, in []*tuple.Batch) ([]*tuple.Batch, error) {
	for i, batch := range in {
		if err := s.deal(i, batch); err != nil {
			return nil, err
		}
	}
	s.dealAhead(step.Ahead)
	err := s.each(func(m *member) (err error) {
		m.notes = m.notes[:0]
		m.step = step.Fork(&m.notes)
		m.step.Ahead = s.ahead.shares[m.value].after(step.Period)
		for i, batch := range in {
			if s.cols[i] < 0 {
				m.in[i] = batch
			} else if m.in[i] == nil {
				m.in[i] = gather(batch, m.rows[i])
			}
		}
		m.out, err = m.Solve(m.step, m.in)
		return err
	})
	if err != nil {
		return nil, err
	}
	out := make([]*tuple.Batch, len(s.env.Outputs))
	for i := range out {
		if out[i], err = s.collect(step.Mint, i); err != nil {
			return nil, err
		}
	}
	s.passOnNotes(step)
	s.passOnLinks(step)
	return out, s.each(func(m *member) error { return m.Remember(s.renamer(m)) })
}

// deal gives each member its rows of one input, and leaves it to gather them.
func (s *sideBySide) deal(input int, batch *tuple.Batch) error {
	if s.cols[input] < 0 || batch == s.tables[input] {
		return nil
	}
	if s.env.Inputs[input].Kind == runtime.Table {
		s.tables[input] = batch
	}
	for _, m := range s.members {
		m.in[input] = s.empty[input]
		m.rows[input] = nil
	}
	splitter := &s.splitters[input]
	for group, value := range splitter.Split(batch, s.cols[input]) {
		m := s.byValue[value]
		if m == nil && len(s.members) == Max {
			return TooMany(s.column.Name)
		} else if m == nil {
			m = s.add(value)
		}
		m.in[input] = nil
		m.rows[input] = splitter.Of(int32(group))
	}
	return nil
}

// TooMany returns the error for more than [Max] partitions.
func TooMany(column string) error {
	return fmt.Errorf("%s has more values than the limit of %d partitions; partition by a coarser column", column, Max)
}

func (s *sideBySide) add(value tuple.Value) *member {
	m := &member{
		Stage: s.start(), value: value,
		in: slices.Clone(s.empty), rows: make([][]int32, len(s.empty)), places: make([]place, len(s.env.Outputs)),
	}
	at, _ := slices.BinarySearchFunc(s.members, value, func(m *member, v tuple.Value) int {
		return tuple.Compare(s.column.Type, s.env.Dict, m.value, v)
	})
	s.members = slices.Insert(s.members, at, m)
	s.byValue[value] = m
	return m
}

// each works on the members in parallel, and returns the error of the first that fails.
func (s *sideBySide) each(work func(*member) error) error {
	var taken atomic.Int32
	take := func() {
		for i := int(taken.Add(1)); i <= len(s.members); i = int(taken.Add(1)) {
			s.members[i-1].attempt(work)
		}
	}
	var helpers sync.WaitGroup
	for range min(goruntime.GOMAXPROCS(0), len(s.members)) - 1 {
		helpers.Go(take)
	}
	take()
	helpers.Wait()
	for _, m := range s.members {
		if m.err != nil {
			return fmt.Errorf("%s: %w", s.label(m), m.err)
		}
	}
	return nil
}

// attempt stops a panic, which the engine cannot do on another goroutine.
func (m *member) attempt(work func(*member) error) {
	defer func() {
		if fault := recover(); fault != nil {
			m.err = fmt.Errorf("internal fault: %v", fault)
		}
	}()
	m.err = work(m)
}

func (s *sideBySide) label(m *member) string {
	return Label(s.column, m.value, s.env.Dict, s.env.Clock)
}

// collect joins the members' batches of one output.
func (s *sideBySide) collect(mint *probops.Mint, output int) (*tuple.Batch, error) {
	relation := s.env.Outputs[output]
	if len(s.members) == 0 {
		return tuple.NewBatch(relation.Schema, s.env.Dict), nil
	}
	n := len(s.members)
	parts := make([]*tuple.Batch, n)
	events := make([]probops.Events, n)
	sizes := make([]int, n)
	total := 0
	for i, m := range s.members {
		part := *m.out[output]
		if len(part.Schema) < len(relation.Schema) {
			part.Schema = relation.Schema
			part.Cols = slices.Insert(slices.Clone(part.Cols), 1, tuple.Repeat(m.value, part.Len))
		}
		parts[i] = &part
		events[i] = part.Events
		sizes[i] = part.Len
		m.places[output].first = int32(total)
		total += part.Len
	}
	if total > runtime.MaxTuples {
		return nil, fmt.Errorf(
			"the partitions give %d tuples of %s, over the limit of %d in one period", total, relation.Name, runtime.MaxTuples,
		)
	}
	whole := Concat(parts)
	whole.Events = mint.Adopt(events, sizes)
	whole, moved := inTimeOrder(whole)
	for _, m := range s.members {
		m.places[output].moved = moved
	}
	return whole, nil
}

// Due implements [runtime.Operator].
func (s *sideBySide) Due(from int64, phase runtime.Phase) int64 {
	due := runtime.Never
	for _, m := range s.members {
		due = min(due, m.Due(from, phase))
	}
	return due
}

// Snapshot implements [runtime.Operator].
func (s *sideBySide) Snapshot(e *snapshot.Encoder) {
	e.Len(len(s.members))
	for _, m := range s.members {
		e.Value(s.column.Type, m.value)
		m.Snapshot(e)
	}
}

// Restore implements [runtime.Operator].
func (s *sideBySide) Restore(d *snapshot.Decoder) {
	for n := d.Len(); n > 0 && d.Err() == nil; n-- {
		value := d.Value(s.column.Type)
		if s.byValue[value] == nil { // after an edit, its parts may come from two engines
			s.add(value)
		}
		s.byValue[value].Restore(d)
	}
}
