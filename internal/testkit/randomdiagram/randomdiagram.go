// Package randomdiagram makes small random diagrams, with input, for property tests.
//
// Every step of a diagram ends with the columns t, k, g and x, so that any step
// can read any earlier ones. Reading one step twice makes diamonds and
// self-joins. The input is small enough to enumerate its possible worlds.
package randomdiagram

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// Filename is the name of the diagram among a sample's files.
const Filename = "query.qd"

// Generate returns a diagram, in [Filename], and the CSV files that it reads. It
// has one output. The same seed gives the same files.
//
// A third of the diagrams track the stream b, or a node, and a third have only the
// operators of the first release.
func Generate(seed uint64) *txtar.Archive {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), steps: []string{"a", "b"}}
	g.late = seed%3 > 0
	g.tracks = seed%3 == 2
	key := g.pick("", " key")
	if g.tracks {
		key = " key"
	}
	g.line("period 1")
	g.line(`stream a(t time, k string key, g string key, x int, q prob) from "a.csv" exclusive [k]`)
	g.line(`stream b(t time, k string%s, g string%[1]s, x int, q prob) from "b.csv"`, key)
	g.line(`table known(k string key, w int) from "known.csv"`)
	cleaned := "b"
	if g.late && g.IntN(3) == 0 {
		cleaned = g.stepBeforeCleaning()
	}
	if g.tracks {
		g.line("clean {\n  track %s by k at g forget 2\n}", cleaned)
	} else if cleaned != "b" || key != "" && g.IntN(2) == 0 {
		g.line("clean {\n  constraint rule: %s\n}", fmt.Sprintf(g.pick(constraints...), cleaned))
	}
	for range 2 + g.IntN(4) {
		if g.late && g.IntN(2) == 0 {
			g.timedStep()
		} else {
			g.step()
		}
	}
	g.line("output %s", g.steps[len(g.steps)-1])
	return &txtar.Archive{Files: []txtar.File{
		{Name: Filename, Data: []byte(g.text.String())},
		{Name: "a.csv", Data: g.alternatives()},
		{Name: "b.csv", Data: g.independent()},
		{Name: "known.csv", Data: []byte("k,w\nk0,1\nk2,3\n")},
	}}
}

var constraints = []string{
	"FORALL %[1]s S WHERE S.t = now() CHECK COUNT(SELECT * FROM %[1]s T WHERE T.t = S.t AND T.k = S.k) <= 1",
	"FORALL %[1]s S WHERE S.t = now() - 1 " +
		"CHECK COUNT(SELECT * FROM %[1]s T WHERE T.t = now() AND T.k = S.k AND T.g = S.g) <= 0 CONFIDENCE 0.5",
}

type generator struct {
	*rand.Rand
	text  strings.Builder
	nodes int
	steps []string
	// late allows what came after the first release.
	late, tracks bool
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

// node adds an operator to the diagram and returns its name.
func (g *generator) node(format string, args ...any) string {
	g.nodes++
	name := fmt.Sprintf("n%d", g.nodes)
	g.line("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

// stepBeforeCleaning adds a node for the clean block to name. Later steps can read it
// both before and after.
func (g *generator) stepBeforeCleaning() string {
	in := g.pick("Raw(a)", "b")
	if g.tracks && g.IntN(2) == 0 {
		in = g.node("Union(Filter(Raw(a), x > 1), b)")
	}
	if g.IntN(2) == 0 {
		in = g.node(`Map(Read(%s, known), k: k, g: %s, x: x + w)`, in, g.pick("g", `if(g = "g2", "g0", g)`))
	}
	name := g.node("Filter(%s, %s)", in, g.pick("x is null or x < 4", "p > 0.222"))
	g.steps = append(g.steps, g.node("Raw(%s)", name), name)
	return name
}

// step builds mostly on the latest step, so that diagrams are deep.
func (g *generator) step() {
	in := g.pick(g.steps[len(g.steps)-1], g.steps[len(g.steps)-1], g.pick(g.steps...))
	other := g.pick(g.steps...)
	if g.IntN(2) == 0 {
		in, other = other, in
	}
	var last string
	switch g.IntN(16) {
	case 0:
		last = g.node("Filter(%s, %s)", in, g.pick("x > 1", `g = "g0" or x is null`, `not (k in ("k0", "k2"))`, "p > 0.333"))
	case 1:
		last = g.node("Map(%s, k: k, g: g, x: x + w)", g.node("Read(%s, known, on: [k])", in))
	case 2, 3:
		last = g.node("Union(%s, %s)", in, other)
	case 4, 5, 6:
		last = g.join(in, other)
	case 7, 8:
		last = g.node("Except(%s, %s, by: %s)", in, g.node("Filter(%s, x != 2)", other), g.pick("[k]", "[g]", "[k, g]"))
	case 9:
		last = g.node(`Map(%s, k: k, g: "g1", x: w)`, g.node("Except(known, %s, by: [k])", in))
	case 10, 11:
		by, columns := g.grouping()
		last = g.node("Map(%s, %s, x: 1)", g.node("Distinct(%s, by: %s%s)", in, by, g.window()), columns)
	case 12:
		by, columns := g.grouping()
		counted := g.node("CountDistinct(%s, x, by: %s%s)", in, by, g.window())
		last = g.node("Map(%s, %s, x: int(count + 0.0001))", counted, columns)
	case 13, 14:
		by, columns := g.grouping()
		last = g.node("Map(%s, %s, x: int(total + 0.0001))", g.aggregate(in, by), columns)
	default:
		last = g.node("Likeliest(%s, by: [k])", in)
		if g.IntN(2) == 0 {
			last = g.node("Map(%s, k: k, g: g, x: len(change))", g.node("Changes(%s, by: [k], of: g, threshold: 0.333)", in))
		}
	}
	g.steps = append(g.steps, last)
}

func (g *generator) join(left, right string) string {
	right = g.node("Map(%s, k: k, g2: g, x2: x)", right)
	on := g.pick(", on: [k]", ", on: g = g2", ", on: x < x2", fmt.Sprintf(", on: %s.k = %s.k and g != g2", left, right))
	joined := g.node("Join(%s, %s%s%s)", left, right, on, g.pick("", "", ", within: 1"))
	return g.node("Map(%s, k: %s.k, g: g2, x: x + x2)", joined, left)
}

func (g *generator) aggregate(in, by string) string {
	return g.node("Aggregate(%s, by: %s%s, n: count(), total: sum(x), mean: avg(x), low: min(x), high: max(x), "+
		"spread: variance(count()), swing: variance(sum(x)), odds: chance(count() %s %d))",
		in, by, g.window(), g.pick(">=", ">", "=", "!=", "<", "<="), g.IntN(3))
}

// grouping returns a list of columns to group by, and the part of a Map that
// restores k and g afterwards.
func (g *generator) grouping() (by, columns string) {
	i := g.IntN(4)
	return []string{"[]", "[k]", "[g]", "[k, g]"}[i],
		[]string{`k: "k0", g: "g0"`, `k: k, g: "g0"`, `k: "k1", g: g`, "k: k, g: g"}[i]
}

func (g *generator) window() string {
	return g.pick("", "", "", ", window: 2", ", window: 2, every: 1", ", window: 3, every: 2",
		", window: 3 rows, every: 2 rows")
}

const header = "t,k,g,x,q\n"

// alternatives returns three blocks, each of up to three rows that exclude each other.
func (g *generator) alternatives() []byte {
	rows := []byte(header)
	for _, block := range g.Perm(6)[:3] {
		left := 100
		for _, place := range g.Perm(3)[:1+g.IntN(3)] {
			percent := min(left, 10+g.IntN(60))
			left -= percent
			rows = g.appendRow(rows, 1+block/2, block%2, place, percent)
		}
	}
	return rows
}

// independent returns five rows, of which some may be certain.
func (g *generator) independent() []byte {
	rows := []byte(header)
	for range 5 {
		rows = g.appendRow(rows, 1+g.IntN(3), g.IntN(2), g.IntN(3), min(100, 10+g.IntN(110)))
	}
	return rows
}

func (g *generator) appendRow(rows []byte, period, key, place, percent int) []byte {
	x := g.pick("1", "2", "3", "-1", "2", "")
	return fmt.Appendf(rows, "%d,k%d,g%d,%s,%g\n", period, key, place, x, float64(percent)/100)
}
