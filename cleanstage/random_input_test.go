package cleanstage_test

import (
	"fmt"
	"maps"
	"slices"
)

// An arrival is one period's readings.
type arrival struct {
	period int
	// readings has a list for each stream, in the stage's order.
	readings [][]*fact
	// rows is nil once the stage has been shown them.
	rows data
}

func (g *generator) cells() (cells [3]string) {
	for col := range cells {
		if col == 0 || !g.oneIn(8) {
			cells[col] = pick(g, universe[col]...)
		}
	}
	return cells
}

// nextPeriod gives the oracle its next period, and returns the stage's input for that.
func (g *generator) nextPeriod() data {
	isFirst := g.coming == nil
	if isFirst {
		g.arrive(firstPeriod)
	}
	next := g.coming[0]
	g.now = next.period
	for last := g.coming[len(g.coming)-1]; last.period <= g.now+slices.Max(g.gaps)+g.hindsight; {
		last = g.arrive(last.period + pick(g, g.gaps...))
	}
	inputs := data{}
	maps.Copy(inputs, g.inSightAt(g.now))
	g.coming = g.coming[1:]

	for _, table := range g.tables {
		if isFirst || g.oneIn(8) {
			inputs[table.name] = g.refill(table)
		}
	}
	for i, s := range g.streams {
		s.facts = append(s.facts, next.readings[i]...)
		for col := range s.keys {
			if s.isSeen[col] {
				s.extendDomain(col, next.readings[i])
			} else {
				s.domains[col] = nil
				s.extendDomain(col, g.tables[0].facts)
			}
		}
	}
	return inputs
}

// inSightAt returns the readings that the stage is first shown in a period, or nil.
func (g *generator) inSightAt(period int) (inputs data) {
	for _, a := range g.coming {
		if a.period > period+g.hindsight || a.rows == nil {
			continue
		}
		if inputs == nil {
			inputs = data{}
		}
		for name, rows := range a.rows {
			inputs[name] += rows
		}
		a.rows = nil
	}
	return inputs
}

func (g *generator) refill(table *naiveRelation) (rows string) {
	table.facts = nil
	for range g.IntN(4) {
		f := &fact{cells: g.cells(), p: 1, isFixed: true}
		table.facts = append(table.facts, f)
		rows += " " + f.label()
	}
	return rows
}

// arrive makes the readings of a period still to come.
func (g *generator) arrive(period int) *arrival {
	a := &arrival{period: period, rows: data{}}
	for _, s := range g.streams {
		readings := g.readings(s, period)
		a.readings = append(a.readings, readings)
		for _, f := range readings {
			a.rows[s.name] += fmt.Sprintf(" %d,%s,%g", f.time/ticks, f.label(), f.p)
			asRead := f // before the start, history is the very tuple that was read
			if period >= g.start {
				asRead = new(*f)
			}
			asRead.isFixed = true
			s.raw.facts = append(s.raw.facts, asRead)
		}
	}
	g.coming = append(g.coming, a)
	return a
}

func (g *generator) readings(s *naiveRelation, period int) (readings []*fact) {
	for range g.IntN(4) {
		f := &fact{cells: g.cells(), period: period, p: pick(g, 1, 1, 1, 0.7, 0.4)}
		f.time = (period*periodLength + 2*g.IntN(4)) * ticks
		if s.exclusiveBy != nil { // three of them must not sum to over 1
			f.p = []float64{0.6, 0.2, 0.15}[len(readings)]
		}
		if s.duplicateOf(f, readings) == nil {
			readings = append(readings, f)
		}
	}
	slices.SortFunc(readings, func(a, b *fact) int {
		if s.keys == 0 && a.time != b.time {
			return a.time - b.time
		}
		return slices.Compare(a.cells[:], b.cells[:])
	})
	return readings
}

func (r *naiveRelation) extendDomain(col int, facts []*fact) {
	for _, f := range facts {
		if f.cells[col] != "" && !slices.Contains(r.domains[col], f.cells[col]) {
			r.domains[col] = append(r.domains[col], f.cells[col])
		}
	}
}
