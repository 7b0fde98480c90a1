package cleanstage

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/runtime"
)

// check returns the reasons to refuse a constraint.
func (config *Config) check(c *Constraint) (messages []string) {
	require := func(holds bool, format string, args ...any) {
		if !holds {
			messages = append(messages, fmt.Sprintf(format, args...))
		}
	}
	keyword := "COUNT"
	noun := "count"
	if c.isSum() {
		keyword = "SUM"
		noun = "sum"
	}
	raw := config.countAliases(c, c.Check, runtime.Raw)
	streams := raw + config.countAliases(c, c.Check, runtime.Cleaned)
	aliases := slices.Concat(c.ForAll.From, c.Check.From)
	hasNoExists := func(e *scalar.Expr) bool { return e == nil || match.IsSubset(e.Sources(), aliases) }

	require(streams == 1,
		"%s must select from one stream, with any tables, but it has %s", keyword, plural(streams, "stream"))
	require(hasNoExists(c.Check.Where) && hasNoExists(c.Amount), "EXISTS may stand only in the WHERE of FORALL")
	require(c.Op.IsComparison() && c.Op != scalar.Ne, "a %s is compared with <, <=, >, >= or =", noun)
	require(c.K.Type.IsNumber(), "a %s is compared with a number, not with a value of type %s", noun, c.K.Type)
	require(match.IsSubset(c.K.Sources(), c.ForAll.From), "the bound of a %s may use only the columns of FORALL", noun)
	require(c.Confidence > 0 && c.Confidence <= 1, "CONFIDENCE must be above 0 and at most 1")
	require(!c.ElseInsert || c.Op != scalar.Lt && c.Op != scalar.Le, "ELSE INSERT needs a lower bound: >, >= or =")
	if c.isSum() {
		require(c.Amount.Type.IsNumber(), "SUM adds up numbers, not values of type %s", c.Amount.Type)
		require(!c.ElseInsert, "ELSE INSERT needs COUNT, since a sum does not say how many tuples were missed")
	}
	if raw > 0 {
		require(config.countAliases(c, c.ForAll, runtime.Cleaned) > 0,
			"readings in Raw(…) never change, so its FORALL needs a stream whose tuples can give way")
		require(!c.ElseInsert, "ELSE INSERT cannot add to Raw(…), which has the readings as they came")
	}
	return append(messages, config.checkPartition(c)...)
}

// countAliases returns how many of a query's aliases are of one kind of relation.
func (config *Config) countAliases(c *Constraint, query Select, kind runtime.Kind) int {
	n := 0
	for _, alias := range query.From {
		if config.relation(c.Sources[alias].Relation).Kind == kind {
			n++
		}
	}
	return n
}
