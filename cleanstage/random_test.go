package cleanstage_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

const firstPeriod = 20

var (
	columnNames = [3]string{"x", "y", "n"}
	universe    = [3][]string{{"a", "b", "c"}, {"a", "b", "c"}, {"0", "1", "2"}}
	// shifts lists what a condition may add to a time.
	shifts = []int{0, periodLength, -periodLength, -4, -14}
)

// A generator makes a random clean block, both as text and for the oracle.
type generator struct {
	*rand.Rand
	world
	tables  []*naiveRelation
	text    strings.Builder
	aliases int
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func generate(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	fmt.Fprintf(&g.text, "period %d\n", periodLength)
	if g.oneIn(4) {
		g.start = firstPeriod + 3
		fmt.Fprintf(&g.text, "start %d\n", g.start*periodLength)
	}
	for keys, key := range []string{"x string, y string", "x string key, y string", "x string key, y string key"} {
		s := &naiveRelation{name: fmt.Sprint("s", keys), isStream: true, keys: keys, keep: pick(g, 0, 0, 1, 4), isSeen: [3]bool{true, true}}
		fmt.Fprintf(&g.text, "stream %s(t time, %s, n int, q prob) from \"-\"", s.name, key)
		switch g.IntN(8) {
		case 0:
			s.exclusiveBy = func(*fact) string { return "" }
			g.text.WriteString(" exclusive []")
		case 1:
			s.exclusiveBy = func(f *fact) string { return f.cells[0] }
			g.text.WriteString(" exclusive [x]")
		}
		if s.keep > 0 {
			fmt.Fprintf(&g.text, " keep %d", s.keep*periodLength)
		}
		g.text.WriteString("\n")
		g.streams = append(g.streams, s)
	}
	for _, name := range []string{"k0", "k1"} {
		g.tables = append(g.tables, &naiveRelation{name: name})
		fmt.Fprintf(&g.text, "table %s(x string, y string, n int) from \"-\"\n", name)
	}
	g.text.WriteString("clean {\n")
	if g.streams[2].isSeen[1] = g.oneIn(2); !g.streams[2].isSeen[1] {
		g.text.WriteString("domain s2.y in k0.y\n")
	}
	for i := range 1 + g.IntN(3) {
		g.constraint(i)
	}
	g.text.WriteString("}\noutput s0\n")
	return g
}

func (g *generator) alias(relations ...*naiveRelation) alias {
	g.aliases++
	return alias{fmt.Sprint("A", g.aliases), pick(g, relations...)}
}

func (g *generator) constraint(number int) {
	c := &naiveConstraint{op: pick(g, "<", "<=", "<=", ">", ">=", ">=", "="), confidence: pick(g, 1, 1, 1, 0.8, 0.3)}
	for range pick(g, 0, 1, 1, 1, 1, 1, 2, 2) {
		a := g.alias(slices.Concat(g.streams, g.tables)...)
		c.where = append(c.where, g.conditions(a, c.forAll, 1)...)
		c.forAll = append(c.forAll, a)
	}
	if len(c.forAll) > 0 && g.oneIn(3) {
		c.where = append(c.where, g.exists(c.forAll, 1))
	}
	c.from = []alias{g.alias(g.streams...)}
	c.count = g.conditions(c.from[0], c.forAll, 2)
	if g.oneIn(5) {
		table := g.alias(g.tables...)
		c.from, c.count = append(c.from, table), append(c.count, equal(c.from[0], table, 0, g.IntN(2)))
		if len(c.forAll) > 0 {
			c.count = append(c.count, equal(table, pick(g, c.forAll...), 1, g.IntN(2)))
			c.count[len(c.count)-1].equates = 0
		}
	}
	constant := pick(g, 0, 1, 1, 1, 2)
	k := strconv.Itoa(constant)
	c.k = func(env) (float64, bool) { return float64(constant), true }
	if len(c.forAll) > 0 && g.oneIn(5) {
		a := pick(g, c.forAll...)
		k, c.k = a.name+".n", func(e env) (float64, bool) {
			n, err := strconv.ParseFloat(e[a.name].cells[2], 64)
			return n, err == nil
		}
	}
	fmt.Fprintf(&g.text, "constraint c%d:\n", number)
	if len(c.forAll) > 0 {
		fmt.Fprintf(&g.text, "  FORALL %s\n", clause(c.forAll, c.where))
	}
	fmt.Fprintf(&g.text, "  CHECK COUNT(SELECT * FROM %s) %s %s CONFIDENCE %g\n", clause(c.from, c.count), c.op, k, c.confidence)
	if c.elseInsert = c.op[0] != '<' && g.oneIn(3); c.elseInsert {
		g.text.WriteString("  ELSE INSERT\n")
	}
	g.constraints = append(g.constraints, c)
}

func clause(aliases []alias, conditions []condition) string {
	var from, where []string
	for _, a := range aliases {
		from = append(from, a.naiveRelation.name+" "+a.name)
	}
	for _, c := range conditions {
		where = append(where, c.text)
	}
	if len(where) == 0 {
		return strings.Join(from, ", ")
	}
	return strings.Join(from, ", ") + " WHERE " + strings.Join(where, " AND ")
}

// conditions ties an alias to others, by time and by about the given number of columns.
func (g *generator) conditions(a alias, others []alias, columns int) (conditions []condition) {
	if a.isStream {
		for range pick(g, 0, 1, 1, 1, 1, 1, 1, 2) {
			conditions = append(conditions, g.timeCondition(a, others))
		}
	}
	for range g.IntN(columns + 1) {
		conditions = append(conditions, g.valueCondition(a, others))
	}
	if len(others) > 0 && !g.oneIn(3) {
		conditions = append(conditions, equal(a, pick(g, others...), 0, 0))
	}
	return conditions
}

func compare(op string, x, y int) bool {
	return map[string]bool{"=": x == y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y}[op]
}

func (g *generator) timeCondition(a alias, others []alias) condition {
	op := pick(g, "=", "=", "=", "<", "<=", ">", ">=")
	others = slices.DeleteFunc(slices.Clone(others), func(o alias) bool { return !o.isStream })
	if len(others) == 0 || g.oneIn(2) {
		back := pick(g, 0, 0, 0, 1, 2)
		return condition{text: fmt.Sprintf("%s.t %s now() - %d", a.name, op, back), isTime: true, byPeriod: true,
			holds: func(w *world, e env) bool { return compare(op, e[a.name].period, w.now-back) }}
	}
	b, shift := pick(g, others...), pick(g, 0, pick(g, shifts[:3]...), pick(g, shifts[:3]...))
	if op != "=" && g.oneIn(4) {
		shift = pick(g, shifts[3:]...)
	}
	text := fmt.Sprintf("%s.t %s %s.t + %d", a.name, op, b.name, shift)
	if op != "=" && g.oneIn(4) {
		text = fmt.Sprintf("%s.t - %s.t %s %d", a.name, b.name, op, shift)
	}
	return condition{text: text, isTime: true, byPeriod: op == "=", isDeadline: op[0] == '<', looksBack: op[0] != '>' && shift <= 0, holds: func(_ *world, e env) bool {
		if op == "=" {
			return e[a.name].period == e[b.name].period+shift/periodLength
		}
		return compare(op, e[a.name].time, e[b.name].time+shift*ticks)
	}}
}

func equal(a, b alias, col, otherCol int) condition {
	return condition{text: fmt.Sprintf("%s.%s = %s.%s", b.name, columnNames[otherCol], a.name, columnNames[col]), equates: col + 1,
		holds: func(_ *world, e env) bool {
			return e[a.name].cells[col] != "" && e[a.name].cells[col] == e[b.name].cells[otherCol]
		}}
}

func (g *generator) valueCondition(a alias, others []alias) condition {
	col := g.IntN(2)
	if len(others) == 0 || g.oneIn(4) {
		value := pick(g, universe[col]...)
		return condition{text: fmt.Sprintf("%s.%s = '%s'", a.name, columnNames[col], value), equates: col + 1,
			holds: func(_ *world, e env) bool { return e[a.name].cells[col] == value }}
	}
	b := pick(g, others...)
	switch g.IntN(6) {
	case 0:
		return either(g.valueCondition(a, others), g.valueCondition(a, others))
	case 1, 2:
		col, op := g.IntN(3), pick(g, "<", "<>")
		return condition{text: fmt.Sprintf("%s.%s %s %s.%[2]s", a.name, columnNames[col], op, b.name), holds: func(_ *world, e env) bool {
			x, y := e[a.name].cells[col], e[b.name].cells[col]
			return x != "" && y != "" && (x < y || op == "<>" && x > y)
		}}
	}
	return equal(a, b, col, g.IntN(2))
}

func either(x, y condition) condition {
	return condition{text: "(" + x.text + " OR " + y.text + ")", holds: func(w *world, e env) bool { return x.holds(w, e) || y.holds(w, e) }}
}

func (g *generator) exists(outer []alias, depth int) condition {
	a, isNegated := g.alias(slices.Concat(g.streams, g.streams, g.tables)...), !g.oneIn(3)
	where := g.conditions(a, outer, 1)
	if depth > 0 && g.oneIn(6) {
		where = append(where, g.exists(append(slices.Clone(outer), a), depth-1))
	}
	c := condition{text: "EXISTS (SELECT * FROM " + clause([]alias{a}, where) + ")", holds: func(w *world, e env) bool {
		return isNegated != slices.ContainsFunc(w.extend(e, []alias{a}, where), func(e env) bool { return e[a.name].p > 0.5-1e-8 })
	}}
	if isNegated {
		c.text = "NOT " + c.text
	}
	if g.oneIn(5) {
		return either(c, g.valueCondition(outer[0], nil))
	}
	return c
}

func (g *generator) cells() (cells [3]string) {
	for col := range cells {
		if col == 0 || !g.oneIn(8) {
			cells[col] = pick(g, universe[col]...)
		}
	}
	return cells
}

// nextPeriod makes a period's input, and gives it to the oracle.
func (g *generator) nextPeriod() data {
	inputs, isFirst := data{}, g.now == 0
	if g.now += pick(g, 1, 1, 1, 1, 2); isFirst {
		g.now += firstPeriod
	}
	for _, table := range g.tables {
		if isFirst || g.oneIn(8) {
			table.facts, inputs[table.name] = nil, ""
			for range g.IntN(4) {
				f := &fact{cells: g.cells(), p: 1, isFixed: true}
				table.facts, inputs[table.name] = append(table.facts, f), inputs[table.name]+" "+f.label()
			}
		}
	}
	for _, s := range g.streams {
		var readings []*fact
		for range g.IntN(4) {
			f := &fact{cells: g.cells(), period: g.now, time: (g.now*periodLength + 2*g.IntN(4)) * ticks, p: pick(g, 1, 1, 1, 0.7, 0.4)}
			if s.exclusiveBy != nil { // three of them must not sum to over 1
				f.p = []float64{0.6, 0.2, 0.15}[len(readings)]
			}
			if s.twin(f, readings) == nil {
				readings = append(readings, f)
				inputs[s.name] += fmt.Sprintf(" %d,%s,%g", f.time/ticks, f.label(), f.p)
			}
		}
		slices.SortFunc(readings, func(a, b *fact) int {
			if s.keys == 0 && a.time != b.time {
				return a.time - b.time
			}
			return slices.Compare(a.cells[:], b.cells[:])
		})
		s.facts = append(s.facts, readings...)
		for col := range s.keys {
			if s.isSeen[col] {
				s.extendDomain(col, readings)
			} else {
				s.domains[col] = nil
				s.extendDomain(col, g.tables[0].facts)
			}
		}
	}
	return inputs
}

func (r *naiveRelation) extendDomain(col int, facts []*fact) {
	for _, f := range facts {
		if f.cells[col] != "" && !slices.Contains(r.domains[col], f.cells[col]) {
			r.domains[col] = append(r.domains[col], f.cells[col])
		}
	}
}
