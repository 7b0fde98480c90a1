package cleanstage_test

import (
	"fmt"
	"slices"
)

// conditions ties an alias to others, by time and by about the given number of columns.
func (g *generator) conditions(a alias, others []alias, columns int) (conditions []condition) {
	if a.isStream {
		for range pick(g, 0, 1, 1, 1, 1, 1, 1, 2) {
			conditions = append(conditions, g.timeCondition(a, others))
		}
	}
	if a.isRaw && g.oneIn(2) {
		conditions = append(conditions, g.rawCondition(a, others))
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
	return map[string]bool{"=": x == y, "<>": x != y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y}[op]
}

func streamsAmong(aliases []alias) []alias {
	return slices.DeleteFunc(slices.Clone(aliases), func(a alias) bool { return !a.isStream })
}

func (g *generator) againstNow(a alias, op string, back int) condition {
	return condition{
		text:     fmt.Sprintf("%s.t %s now() - %d", a.name, op, back),
		holds:    func(w *world, e env) bool { return compare(op, e[a.name].period, w.now-back) },
		isTime:   true,
		byPeriod: true,
	}
}

func (g *generator) timeCondition(a alias, others []alias) condition {
	op := pick(g, "=", "=", "=", "<", "<=", ">", ">=")
	others = streamsAmong(others)
	if len(others) == 0 || g.oneIn(2) {
		back := pick(g, 0, 0, 0, 1, 2, 3)
		if a.isRaw {
			back -= g.IntN(3)
		}
		return g.againstNow(a, op, back)
	}
	b := pick(g, others...)
	shift := pick(g, 0, pick(g, shifts[:3]...), pick(g, shifts[:3]...))
	if op != "=" && g.oneIn(4) {
		shift = pick(g, shifts[3:]...)
	}
	c := condition{isTime: true, byPeriod: op == "=", isDeadline: op[0] == '<'}
	c.text = fmt.Sprintf("%s.t %s %s.t + %d", a.name, op, b.name, shift)
	if op != "=" && g.oneIn(4) {
		c.text = fmt.Sprintf("%s.t - %s.t %s %d", a.name, b.name, op, shift)
	}
	if op[0] != '>' && shift <= 0 {
		c.noLaterThan = b.name
	}
	c.holds = func(_ *world, e env) bool {
		if op == "=" {
			return e[a.name].period == e[b.name].period+shift/periodLength
		}
		return compare(op, e[a.name].time, e[b.name].time+shift*ticks)
	}
	return c
}

// rawCondition is one of those that only a stream as read has a plan for.
func (g *generator) rawCondition(a alias, others []alias) condition {
	others = streamsAmong(others)
	if len(others) == 0 {
		return g.againstNow(a, "<>", g.IntN(2))
	}
	b := pick(g, others...)
	limit := pick(g, 2, 10, 24)
	return pick(g,
		condition{
			text:  fmt.Sprintf("%s.t <> %s.t", a.name, b.name),
			holds: func(_ *world, e env) bool { return e[a.name].period != e[b.name].period },
		},
		condition{
			text:  fmt.Sprintf("(%[1]s.t < %[2]s.t OR %[2]s.t < %[1]s.t)", a.name, b.name),
			holds: func(_ *world, e env) bool { return e[a.name].time != e[b.name].time },
		},
		condition{
			text: fmt.Sprintf("abs(%s.t - %s.t) <= %d", a.name, b.name, limit),
			holds: func(_ *world, e env) bool {
				gap := e[a.name].time - e[b.name].time
				return max(gap, -gap) <= limit*ticks
			},
		})
}

func equal(a, b alias, col, otherCol int) condition {
	return condition{
		text:    fmt.Sprintf("%s.%s = %s.%s", b.name, columnNames[otherCol], a.name, columnNames[col]),
		equates: col + 1,
		holds: func(_ *world, e env) bool {
			return e[a.name].cells[col] != "" && e[a.name].cells[col] == e[b.name].cells[otherCol]
		},
	}
}

// differ compares a column of two aliases with < or <>.
func differ(a, b alias, col int, op string) condition {
	return condition{
		text: fmt.Sprintf("%s.%s %s %s.%[2]s", a.name, columnNames[col], op, b.name),
		holds: func(_ *world, e env) bool {
			x := e[a.name].cells[col]
			y := e[b.name].cells[col]
			return x != "" && y != "" && (x < y || op == "<>" && x > y)
		},
	}
}

func (g *generator) valueCondition(a alias, others []alias) condition {
	col := g.IntN(2)
	if len(others) == 0 || g.oneIn(4) {
		value := pick(g, universe[col]...)
		return condition{
			text:    fmt.Sprintf("%s.%s = '%s'", a.name, columnNames[col], value),
			equates: col + 1,
			holds:   func(_ *world, e env) bool { return e[a.name].cells[col] == value },
		}
	}
	b := pick(g, others...)
	switch g.IntN(6) {
	case 0:
		return either(g.valueCondition(a, others), g.valueCondition(a, others))
	case 1, 2:
		return differ(a, b, g.IntN(3), pick(g, "<", "<>"))
	}
	return equal(a, b, col, g.IntN(2))
}

func either(x, y condition) condition {
	return condition{
		text:  "(" + x.text + " OR " + y.text + ")",
		holds: func(w *world, e env) bool { return x.holds(w, e) || y.holds(w, e) },
	}
}

func (g *generator) exists(outer []alias, depth int) condition {
	a := g.alias(slices.Concat(g.streams, g.streams, g.tables, g.anyRaw())...)
	isNegated := !g.oneIn(3)
	where := g.conditions(a, outer, 1)
	if depth > 0 && g.oneIn(6) {
		where = append(where, g.exists(append(slices.Clone(outer), a), depth-1))
	}
	isLikely := func(e env) bool { return e[a.name].p > 0.5-1e-8 }
	c := condition{
		text: "EXISTS (SELECT * FROM " + clause([]alias{a}, where) + ")",
		holds: func(w *world, e env) bool {
			return isNegated != slices.ContainsFunc(w.extend(e, []alias{a}, where), isLikely)
		},
	}
	if isNegated {
		c.text = "NOT " + c.text
	}
	if g.oneIn(5) {
		return either(c, g.valueCondition(outer[0], nil))
	}
	return c
}
