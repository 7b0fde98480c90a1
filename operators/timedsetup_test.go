package operators_test

import (
	"fmt"
	"math/rand/v2"
)

// timedDiagram has each operator that follows groups through time, over spans that slide a
// long way. Its tuples have times inside their periods, so that alternatives can fall at
// different moments.
const timedDiagram = `period 1
stream a(t time, k string, g string, x int, q prob) exclusive [k]
stream b(t time, k string, g string, x int, q prob)
table known(k string, w int)
here    = Filter(a, g = "g0")
there   = Filter(a, g != "g0")
lately  = Hold(b, by: [k], for: %[2]d)
kept    = Hold(a, by: [k], for: %[1]d)
twice   = Hold(lately, by: [g], for: 1)
steady  = Sustained(Union(a, b), by: [k], for: %[2]d)
still   = Sustained(lately, by: [k], for: %[2]d)
unpaid  = Except(there, here, by: [k], before: %[3]s)
overdue = Except(here, Union(there, b), by: [k], after: %[3]s)
lonely  = Except(b, lately, by: [g], before: 0.5, after: %[3]s)
pair    = Sequence(here, there, by: [k], within: %[3]s, unless: b)
triple  = Sequence(here, b, a, by: [k], within: %[3]s, unless: there)
echo    = Sequence(lately, a, b, by: [], within: %[2]d)
rising  = Sequence(a, b, by: [k], within: %[3]s, where: a.x < b.x and b.g != "g1")
rapid   = Sequence(a, a, b, by: [], within: %[3]s, unless: here, where: step3.t - step2.t < 1 and step1.g = step3.g)
zigzag  = Sequence(a, b, there, by: [], within: %[3]s, unless: here, where: a.x > b.x and b.x < there.x)
passes  = Aggregate(a, by: [k], gap: %[3]s, %[4]s)
bursts  = Aggregate(Union(lately, a), by: [k, g], gap: 0.5, %[4]s)
slid    = Aggregate(b, by: [g], window: %[1]d, every: %[2]d, %[4]s)
rowed   = Aggregate(a, window: %[1]d rows, every: 1 rows, %[4]s)
summed  = Aggregate(a, by: [k], window: %[1]d rows, every: %[2]d rows, n: count(), middle: median(x))
stock   = Aggregate(b, over: known, by: [k], window: %[2]d, every: 1, few: chance(count() < w), %[4]s)
stays   = Visits(a, by: [k], of: g, absence: %[2]d, shortest: 2, threshold: 0.3)
spells  = Visits(lately, by: [k], threshold: 0.1)
late    = Visits(Distinct(b, by: [k], window: %[1]d), by: [k], absence: %[1]d)
`

const lateMeasures = `f: first(x), l: last(g), early: argmin(t, x), best: argmax(k, x / 2), middle: median(x), ` +
	`q: quantile(t, 0.9), least: quantile(x / 2, 0), sd: stddev(x), route: list(g, ">")`

type dice struct{ *rand.Rand }

func (d dice) pick(options ...string) string { return options[d.IntN(len(options))] }

func (d dice) row(t float64, k, q string) string {
	return fmt.Sprintf("%g,%s,%s,%s,%s\n", t, k, d.pick("g0", "g0", "g1", ""), d.pick("", "1", "2", "-3", "7"), q)
}

// mostlyCertain returns n rows in the first twelve periods.
func (d dice) mostlyCertain(n, uncertain int) (csv string) {
	for i := range n {
		q := "1"
		if i < uncertain {
			q = d.pick("0.13", "0.37", "0.61")
		}
		csv += d.row(float64(d.IntN(48))/4, d.pick("k0", "k0", "k1", ""), q)
	}
	return csv
}

func timedSetup(seed uint64) setup {
	d := dice{rand.New(rand.NewPCG(seed, 2))}
	alternatives := ""
	for i, block := range d.Perm(24)[:16] {
		chances := []string{"1"}
		if i < 3 {
			chances = []string{"0.17", "0.59", "0.11"}[:2+d.IntN(2)]
		}
		for _, q := range chances {
			alternatives += d.row(float64(block/2)+float64(d.IntN(4))/4, fmt.Sprint("k", block%2), q)
		}
	}
	measures := allMeasures + ", " + lateMeasures
	diagram := fmt.Sprintf(timedDiagram, 2+d.IntN(5), 1+d.IntN(3), d.pick("0.5", "1", "2.25", "4"), measures)
	return setup{diagram, map[string]string{"a": alternatives, "b": d.mostlyCertain(16, 3), "known": "k0,1 k0,2 k2,3 ,4"}}
}

// linkedDiagram has each operator that can use the links between periods.
const linkedDiagram = `period 1
stream a(t time, k string key, g string key, x int, q prob)
stream b(t time, k string, g string, x int, q prob)
table known(k string, w int)
clean {
  track a by k at g forget 3
  constraint away:
    FORALL known K WHERE K.w = 1
    CHECK COUNT(SELECT * FROM a A WHERE A.k = K.k AND A.t = now() AND A.x = 7) <= 0
}
here    = Filter(a, g = "g0")
there   = Map(Filter(Join(known, a, on: [k]), g != "g0"), k, g, x: w)
ever    = Distinct(a, by: [k, g], window: %[1]d, every: %[2]d)
used    = Distinct(a, by: [g], window: %[1]d, every: %[2]d)
tags    = CountDistinct(here, k, window: %[1]d, every: %[2]d)
places  = CountDistinct(a, g, by: [k], window: %[1]d, every: 1)
levels  = CountDistinct(a, x, window: 2, every: %[2]d)
merged  = CountDistinct(ever, k)
steady  = Sustained(there, by: [k], for: %[1]d)
kept    = Hold(there, by: [k], for: %[2]d)
unpaid  = Except(there, here, by: [k], before: %[2]d)
overdue = Except(here, there, by: [k], before: 1, after: 1.5)
missed  = Except(b, here, by: [k], after: %[2]d)
pair    = Sequence(here, there, by: [k], within: %[2]d, unless: b)
triple  = Sequence(here, b, there, by: [k], within: 3)
moved   = Sequence(a, a, by: [k], within: %[2]d, unless: b, where: step1.g != step2.g)
passes  = Aggregate(here, by: [k], gap: %[2]d, n: count())
moves   = Changes(a, by: [k], of: g, absence: %[2]d)
stays   = Visits(a, by: [k], of: g, absence: 2, shortest: %[2]d)
`

func linkedSetup(seed uint64) setup {
	d := dice{rand.New(rand.NewPCG(seed, 3))}
	readings := ""
	for range 14 {
		readings += d.row(float64(d.IntN(6)+8*d.IntN(2)), d.pick("k0", "k0", "k2"), d.pick("1", "1", "0.6"))
	}
	diagram := fmt.Sprintf(linkedDiagram, 2+d.IntN(3), 1+d.IntN(3))
	return setup{diagram, map[string]string{"a": readings, "b": d.mostlyCertain(10, 5), "known": "k0,1 k0,2 k2,3"}}
}
