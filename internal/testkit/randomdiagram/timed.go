package randomdiagram

import (
	"fmt"
	"strings"
)

// timedStep adds one of the operators that follow groups through time.
func (g *generator) timedStep() {
	in := g.source()
	by, columns := g.grouping()
	if g.tracks && g.IntN(4) > 0 { // so that the links can be used
		by = "[k]"
		columns = `k: k, g: "g0"`
	}
	span := g.pick("1", "2", "1.5")
	var last string
	switch g.IntN(9) {
	case 0:
		last = g.node("Map(%s, %s, x: 1)", g.node("Sustained(%s, by: %s, for: %s)", g.some(in), by, span), columns)
	case 1:
		last = g.node("Hold(%s, by: %s, for: %s)", g.some(in), by, span)
	case 2:
		reach := g.pick("before: %s", "after: %s", "before: 1, after: %s")
		found := g.node("Except(%s, %s, by: %s, "+reach+")", in, g.some(g.source()), by, span)
		last = g.node("Map(%s, k, g, x)", found)
	case 3, 4:
		last = g.sequence(by, span)
	case 5:
		last = g.stays(in)
	case 6:
		sessions := g.node("Aggregate(%s, by: %s, gap: %s, n: count(), %s)", g.some(in), by, span, lateMeasures)
		last = g.node("Map(%s, %s, x: final)", sessions, columns)
	case 7:
		over := fmt.Sprintf("by: [k], over: known%s", g.pick("", ", window: 2", ", window: 2, every: 1"))
		counted := g.node("Aggregate(%s, %s, n: count(), few: chance(count() < w), %s)", in, over, lateMeasures)
		last = g.node(`Map(%s, k, g: coalesce(place, "g0"), x: middle)`, counted)
	default:
		last = g.windows(in)
	}
	g.steps = append(g.steps, last)
}

const lateMeasures = "start: first(t), final: last(x), place: argmax(g, x), lowest: argmin(k, x), " +
	"middle: median(x), spread: stddev(x), route: list(g)"

// source returns a step to read, which is often the tracked stream if there is one.
func (g *generator) source() string {
	if g.tracks && g.IntN(3) > 0 {
		return "b"
	}
	return g.pick(g.steps[len(g.steps)-1], g.pick(g.steps...))
}

// some returns a node with some or all of a step's tuples.
func (g *generator) some(in string) string {
	return g.node("Filter(%s, %s)", in, g.pick("true", `g != "g0"`, `g != "g1"`, `g = "g2"`, "x != 2"))
}

func (g *generator) sequence(by, span string) string {
	steps := []string{g.some(g.source()), g.some(g.source())}
	if g.IntN(3) == 0 {
		steps = append(steps, g.some(g.source()))
		span = "2"
	}
	options := ""
	if g.IntN(2) == 0 {
		options = ", unless: " + g.some(g.source())
	}
	if g.IntN(2) == 0 {
		options += fmt.Sprintf(", where: %s.g != %s.g", steps[0], steps[1])
	}
	return g.node("Sequence(%s, by: %s, within: %s%s)", strings.Join(steps, ", "), by, span, options)
}

func (g *generator) stays(in string) string {
	options := "by: [k], threshold: 0.333" + g.pick("", ", absence: 2", ", shortest: 2")
	switch g.IntN(3) {
	case 0:
		return g.node("Map(%s, k, g, x: int(duration))", g.node("Visits(%s, of: g, %s)", in, options))
	case 1:
		return g.node("Map(%s, k, g, x: len(change))", g.node("Changes(%s, of: g, %s)", in, options))
	}
	return g.node(`Map(%s, k, g: "g1", x: len(change))`, g.node("Changes(%s, %s)", g.some(in), options))
}

// windows asks whether values occur in a window of time, or merges the answers.
func (g *generator) windows(in string) string {
	window := "window: " + g.pick("2", "3", "2, every: 1", "3, every: 1", "3, every: 2", "2, every: 3")
	by, columns := g.grouping()
	switch g.IntN(3) {
	case 0:
		return g.node("Map(%s, %s, x: 1)", g.node("Distinct(%s, by: %s, %s)", g.some(in), by, window), columns)
	case 1:
		in = g.node("CountDistinct(%s, %s, by: %s, %s)", g.some(in), g.pick("k", "g", "x"), by, window)
	default:
		in = g.node("CountDistinct(%s, k, by: %s)", g.node("Distinct(%s, %s)", in, window), by)
	}
	return g.node("Map(%s, %s, x: int(count + 0.0001))", in, columns)
}
