package check

import (
	"math"
	"time"
	_ "time/tzdata" // so that zones are known on machines with no database of them

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// setting returns the one statement that begins with a keyword, or nil.
func (c *checker) setting(keyword string) *syntax.Statement {
	var found *syntax.Statement
	for _, s := range c.tree.Statements {
		switch {
		case s.Node != nil || s.Keyword() != keyword:
		case found != nil:
			c.Errorf(s.Head(), "%s is already set, on line %d", keyword, c.Line(found.Span()))
		default:
			found = s
		}
	}
	return found
}

func (c *checker) settings() {
	c.graph.Clock = runtime.Clock{Type: tuple.Timestamp, Length: 1, Zone: time.UTC}
	if s := c.setting("period"); s != nil {
		c.period(s.Period)
	} else if !c.Failed() {
		c.Errorf(source.Span{}, `a diagram needs a period: "period 5s" if times are timestamps, or "period 1" if they are plain numbers`)
	}
	if s := c.setting("timezone"); s != nil {
		c.timezone(s.Timezone.Expr())
	}
	if s := c.setting("start"); s != nil && c.clockKnown {
		c.start(s.Start.Expr())
	}
	if s := c.setting("lateness"); s != nil {
		c.lateness(s.Lateness.Expr())
	}
	if s := c.setting("hindsight"); s != nil && c.clockKnown {
		c.hindsight(s.Hindsight.Expr())
	}
}

// maxHindsight is the most periods that a run may hold back.
const maxHindsight = 1_000_000

func (c *checker) hindsight(e *syntax.Expr) {
	c.graph.Hindsight = c.periodsCovering(e, "hindsight")
	if c.graph.Hindsight > maxHindsight {
		c.Errorf(e.Span, "hindsight may be at most %d periods", maxHindsight)
	}
}

func (c *checker) period(p *syntax.Period) {
	e := p.Length.Expr()
	if e.Kind != syntax.Number && e.Kind != syntax.Duration {
		c.Errorf(e.Span, "a period is a duration such as 5s, or a plain number")
		return
	}
	if e.Kind == syntax.Number {
		c.graph.Clock.Type = tuple.Tick
	}
	length, ok := c.amount(e)
	if ok && length <= 0 {
		c.Errorf(e.Span, "a period must be more than 0")
	} else if ok {
		c.graph.Clock.Length = length
		c.clockKnown = true
	}
	c.diagram.ByArrival = p.ByArrival
}

func (c *checker) timezone(e *syntax.Expr) {
	zone, err := endpoint.LoadZone(e.Text)
	// "Local" would make results depend on the machine.
	if e.Kind != syntax.Text || err != nil || e.Text == "" || zone == time.Local {
		c.Errorf(e.Span, `%s is not a time zone; write one such as "Europe/Warsaw" or "UTC"`, c.Shown(e.Span))
		return
	}
	if c.graph.Clock.Type == tuple.Tick {
		c.Warnf(
			e.Span,
			"the time zone has no effect, since times are plain numbers; for timestamps give the period a unit, as in: period 5s",
		)
		return
	}
	c.graph.Clock.Zone = zone
}

func (c *checker) start(e *syntax.Expr) {
	moment, ok := c.moment(e)
	if !ok {
		return
	}
	clock := c.graph.Clock
	c.graph.Start = clock.Period(moment)
	if clock.Start(c.graph.Start) != moment {
		c.Errorf(e.Span, "start must be the first moment of a period, such as %s", clock.Text(c.graph.Start))
	}
}

func (c *checker) moment(e *syntax.Expr) (tuple.Value, bool) {
	if c.graph.Clock.Type == tuple.Tick {
		if e.Kind != syntax.Number {
			c.Errorf(e.Span, "start must be a plain number, as the period is")
			return 0, false
		}
		ticks, ok := c.amount(e)
		return tuple.Value(ticks), ok
	}
	if t, err := scalar.ParseTimestamp(e.Text, c.graph.Clock.Zone); err == nil {
		return t, true
	}
	c.Errorf(e.Span, `start must be a timestamp in quotes, such as "2026-03-01" or "2026-03-01 09:00"`)
	return 0, false
}

func (c *checker) lateness(e *syntax.Expr) {
	if e.Kind != syntax.Duration && (e.Kind != syntax.Number || c.clockKnown && c.graph.Clock.Type != tuple.Tick) {
		c.Errorf(e.Span, "lateness must be a duration, such as 2s")
		return
	}
	const tick = int64(time.Second / tuple.TicksPerUnit)
	amount, _ := c.amount(e)
	if amount < 0 {
		c.Errorf(e.Span, "lateness cannot be negative")
	}
	if e.Kind == syntax.Number {
		amount = min(amount, math.MaxInt64/tick) * tick
	}
	c.diagram.Lateness = time.Duration(amount)
}
