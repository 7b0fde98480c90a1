package probops

import "slices"

// Events is a column of events, one for each tuple of a batch. The zero value
// stands for any number of certain tuples, and single source events take no
// pointers, so the common cases cost the collector nothing.
type Events struct {
	p        []float64
	atoms    []atom
	formulas []*formula
	// zeros means that some event may be impossible.
	zeros bool
}

// AllCertain reports whether the column is known to hold only certain events.
func (es Events) AllCertain() bool { return es.p == nil }

// P returns the probability of event i.
func (es Events) P(i int) float64 {
	if es.p == nil {
		return 1
	}
	return es.p[i]
}

// Probabilities returns every probability, or nil if all are certain. The
// caller must not change them.
func (es Events) Probabilities() []float64 { return es.p }

// At returns event i.
func (es Events) At(i int) Event {
	if es.p == nil {
		return Certain()
	}
	e := Event{p: es.p[i], atom: es.atoms[i]}
	if es.formulas != nil {
		e.formula = es.formulas[i]
	}
	return e
}

// AllPossible reports whether every event can hold.
func (es Events) AllPossible() bool {
	for i := 0; es.zeros && i < len(es.p); i++ {
		if es.p[i] == 0 && !es.At(i).Possible() {
			return false
		}
	}
	return true
}

// Margins returns the margin of each event, or nil if all are exact.
func (es Events) Margins() (margins []float64) {
	for i, f := range es.formulas {
		if f == nil || f.margin == 0 {
			continue
		}
		if margins == nil {
			margins = make([]float64, len(es.formulas))
		}
		margins[i] = f.margin
	}
	return margins
}

// Gather returns the events at the given rows.
func (es Events) Gather(rows []int32) Events {
	p := gather(es.p, rows)
	return Events{p, gather(es.atoms, rows), gather(es.formulas, rows), es.zeros && slices.Contains(p, 0)}
}

func gather[T any](column []T, rows []int32) []T {
	if column == nil {
		return nil
	}
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = column[row]
	}
	return out
}

// A Builder collects a column of events. The zero value is empty and ready.
type Builder struct {
	events Events
	n      int
}

// Append adds an event.
func (b *Builder) Append(e Event) {
	es := &b.events
	if es.p == nil && e != Certain() {
		es.p = make([]float64, b.n, b.n+1)
		es.atoms = make([]atom, b.n, b.n+1)
		for i := range es.p {
			es.p[i] = 1
		}
	}
	if es.formulas == nil && e.formula != nil {
		es.formulas = make([]*formula, b.n, b.n+1)
	}
	if es.p != nil {
		es.p = append(es.p, e.p)
		es.atoms = append(es.atoms, e.atom)
		es.zeros = es.zeros || e.p == 0
	}
	if es.formulas != nil {
		es.formulas = append(es.formulas, e.formula)
	}
	b.n++
}

// Events returns the events appended so far.
func (b *Builder) Events() Events { return b.events }

// A Mint makes source events. Events from different calls are independent.
type Mint struct {
	// Next is the first unused block, and the whole of the mint's state.
	Next uint64
}

// Events makes a source event for each probability, and keeps the slice.
// Events with the same group are alternatives, whose probabilities must sum to
// at most 1. An event whose group is negative is independent of all others, as
// all are when groups is nil.
func (m *Mint) Events(p []float64, groups []int32) Events {
	if len(p) == 0 {
		return Events{}
	}
	atoms := make([]atom, len(p))
	shared := m.Next + uint64(len(p))
	end := shared
	for i := range atoms {
		block := m.Next + uint64(i)
		if groups != nil && groups[i] >= 0 {
			block = shared + uint64(groups[i])
			end = max(end, block+1)
		}
		atoms[i] = atom(block<<alternativeBits | uint64(i))
	}
	m.Next = end
	return Events{p: p, atoms: atoms, zeros: slices.Contains(p, 0)}
}

// Adopt joins columns of the given sizes, each certain or made by one call of any
// mint's [Mint.Events], as though this mint had made them all.
func (m *Mint) Adopt(columns []Events, sizes []int) Events {
	if !slices.ContainsFunc(columns, func(es Events) bool { return !es.AllCertain() }) {
		return Events{}
	}
	total := 0
	for _, size := range sizes {
		total += size
	}
	all := Events{p: make([]float64, 0, total), atoms: make([]atom, 0, total)}
	for i, es := range columns {
		if sizes[i] == 0 {
			continue
		}
		if es.AllCertain() {
			es = new(Mint).Events(slices.Repeat([]float64{1}, sizes[i]), nil)
		}
		shift := m.Next - slices.Min(es.atoms).block()
		for _, a := range es.atoms {
			all.atoms = append(all.atoms, a+atom(shift<<alternativeBits))
		}
		all.p = append(all.p, es.p...)
		all.zeros = all.zeros || es.zeros
		m.Next = slices.Max(es.atoms).block() + shift + 1
	}
	return all
}

// Alternatives undoes [Mint.Events] for a column of source events: it returns
// groups numbered in order of first appearance, with -1 for an event that has no
// alternative, or nil if none has.
func (es Events) Alternatives() []int32 {
	sizes := make(map[uint64]int32, len(es.atoms))
	for _, a := range es.atoms {
		sizes[a.block()]++
	}
	if len(sizes) == len(es.atoms) {
		return nil
	}
	numbers := make(map[uint64]int32)
	groups := make([]int32, len(es.atoms))
	for i, a := range es.atoms {
		if sizes[a.block()] == 1 {
			groups[i] = -1
			continue
		}
		number, ok := numbers[a.block()]
		if !ok {
			number = int32(len(numbers))
			numbers[a.block()] = number
		}
		groups[i] = number
	}
	return groups
}
