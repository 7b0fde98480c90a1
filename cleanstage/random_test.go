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
	shifts = []int{0, periodLength, -periodLength, -4, -14, 24}
)

// A generator makes a random clean block, both as text and for the oracle.
type generator struct {
	*rand.Rand
	world
	tables  []*naiveRelation
	text    strings.Builder
	aliases int

	// gaps lists how far apart two periods with input may be.
	gaps []int
	// coming has the periods that are made but have not begun, to beyond the hindsight.
	coming []*arrival
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func generate(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), gaps: []int{1, 1, 1, 1, 2}}
	fmt.Fprintf(&g.text, "period %d\n", periodLength)
	if g.oneIn(4) {
		g.start = firstPeriod + 3
		fmt.Fprintf(&g.text, "start %d\n", g.start*periodLength)
	}
	g.hindsight = pick(g, 0, 0, 1, 3)
	if g.hindsight > 0 {
		fmt.Fprintf(&g.text, "hindsight %d\n", g.hindsight*periodLength)
	}
	for keys, key := range []string{"x string, y string", "x string key, y string", "x string key, y string key"} {
		g.stream(keys, key)
	}
	for _, name := range []string{"k0", "k1"} {
		g.tables = append(g.tables, &naiveRelation{name: name})
		fmt.Fprintf(&g.text, "table %s(x string, y string, n int) from \"-\"\n", name)
	}
	g.text.WriteString("clean {\n")
	if g.oneIn(2) {
		g.streams[2].isSeen[1] = false
		g.text.WriteString("domain s2.y in k0.y\n")
	}
	for i := range 1 + g.IntN(3) {
		g.constraint(i)
	}
	g.text.WriteString("}\noutput s0\n")
	return g
}

func (g *generator) stream(keys int, columns string) {
	s := &naiveRelation{name: fmt.Sprint("s", keys), isStream: true, keys: keys, isSeen: [3]bool{true, true}}
	fmt.Fprintf(&g.text, "stream %s(t time, %s, n int, q prob) from \"-\"", s.name, columns)
	switch g.IntN(8) {
	case 0:
		s.exclusiveBy = func(*fact) string { return "" }
		g.text.WriteString(" exclusive []")
	case 1:
		s.exclusiveBy = func(f *fact) string { return f.cells[0] }
		g.text.WriteString(" exclusive [x]")
	}
	s.keep = pick(g, 0, 0, 1, 4)
	if s.keep > 0 {
		fmt.Fprintf(&g.text, " keep %d", s.keep*periodLength)
	}
	g.text.WriteString("\n")
	s.raw = &naiveRelation{name: "Raw(" + s.name + ")", isStream: true, isRaw: true, keep: s.keep}
	g.streams = append(g.streams, s)
}

func (g *generator) alias(relations ...*naiveRelation) alias {
	g.aliases++
	return alias{fmt.Sprint("A", g.aliases), pick(g, relations...)}
}

func (g *generator) anyRaw() []*naiveRelation { return []*naiveRelation{pick(g, g.streams...).raw} }

func (g *generator) constraint(number int) {
	c := &naiveConstraint{op: pick(g, "<", "<=", "<=", ">", ">=", ">=", "="), confidence: pick(g, 1, 1, 1, 0.8, 0.3)}
	isBan := g.oneIn(6)
	if isBan {
		g.mutualBan(c)
	} else {
		g.premise(c)
		g.selection(c)
	}
	aggregate := "COUNT(SELECT *"
	if g.oneIn(4) {
		aggregate = "SUM(SELECT " + g.amount(c)
	}
	k := g.bound(c, isBan)

	fmt.Fprintf(&g.text, "constraint c%d:\n", number)
	if len(c.forAll) > 0 {
		fmt.Fprintf(&g.text, "  FORALL %s\n", clause(c.forAll, c.where))
	}
	fmt.Fprintf(&g.text, "  CHECK %s FROM %s) %s %s CONFIDENCE %g\n",
		aggregate, clause(c.from, c.count), c.op, k, c.confidence)
	c.elseInsert = c.op[0] != '<' && c.amount == nil && !c.from[0].isRaw && g.oneIn(3)
	if c.elseInsert {
		g.text.WriteString("  ELSE INSERT\n")
	}
	g.constraints = append(g.constraints, c)
}

// mutualBan makes a constraint through which tuples are likely to rule each other out.
func (g *generator) mutualBan(c *naiveConstraint) {
	a := g.alias(g.streams[1:]...)
	b := g.alias(a.naiveRelation, a.naiveRelation, g.streams[1], g.streams[2])
	c.op = "<="
	c.forAll = []alias{a}
	c.from = []alias{b}
	c.count = []condition{g.againstNow(b, "=", 0), differ(b, a, g.IntN(3), pick(g, "<>", "<>", "<"))}
	if g.oneIn(3) {
		other := g.alias(a.naiveRelation, g.tables[0])
		c.forAll = append(c.forAll, other)
		c.where = append(c.where, equal(other, a, 1, 1))
	}
	if !g.oneIn(4) {
		c.where = append(c.where, g.againstNow(a, "=", 0))
	}
}

func (g *generator) premise(c *naiveConstraint) {
	for range pick(g, 0, 1, 1, 1, 1, 1, 2, 2) {
		a := g.alias(slices.Concat(g.streams, g.streams, g.tables, g.tables, g.anyRaw())...)
		c.where = append(c.where, g.conditions(a, c.forAll, 1)...)
		c.forAll = append(c.forAll, a)
	}
	if len(c.forAll) > 0 && g.oneIn(3) {
		c.where = append(c.where, g.exists(c.forAll, 1))
	}
}

func (g *generator) selection(c *naiveConstraint) {
	counted := g.alias(g.streams...)
	if len(c.cleanedPremises()) > 0 && g.oneIn(3) {
		counted.naiveRelation = counted.raw
	}
	c.from = []alias{counted}
	c.count = g.conditions(counted, c.forAll, 2)
	if !g.oneIn(4) {
		return
	}
	table := g.alias(g.tables...)
	c.from = append(c.from, table)
	c.count = append(c.count, equal(counted, table, 0, g.IntN(2)))
	if len(c.forAll) > 0 {
		toPremise := equal(table, pick(g, c.forAll...), 1, g.IntN(2))
		toPremise.equates = 0
		c.count = append(c.count, toPremise)
	}
}

// amount makes the constraint a SUM, and returns what it adds up.
func (g *generator) amount(c *naiveConstraint) string {
	a := pick(g, slices.Concat(c.from, c.from, c.forAll)...)
	factor := pick(g, 1, 0.75, 2.5)
	c.addsEachRow = len(c.from) > 1 && a == c.from[1]
	c.amount = func(e env) float64 {
		n, _ := strconv.ParseFloat(e[a.name].cells[2], 64)
		return n * factor
	}
	return fmt.Sprintf("%s.n * %g", a.name, factor)
}

// bound gives the constraint its k, and returns the text of that.
func (g *generator) bound(c *naiveConstraint, isBan bool) string {
	if len(c.forAll) > 0 && g.oneIn(5) {
		a := pick(g, c.forAll...)
		c.k = func(e env) (float64, bool) {
			n, err := strconv.ParseFloat(e[a.name].cells[2], 64)
			return n, err == nil
		}
		return a.name + ".n"
	}
	constant := pick(g, 0, 1, 1, 1, 2)
	if isBan {
		constant = 0
	}
	c.k = func(env) (float64, bool) { return float64(constant), true }
	return strconv.Itoa(constant)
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
