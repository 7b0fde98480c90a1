package cleanstage_test

import (
	"slices"
	"testing"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams"
)

func TestDescribe(t *testing.T) {
	for _, c := range []struct {
		constraint string
		want       []string
	}{
		{onePlace, []string{
			"exclusion, stateless, hard",
			"Bind this period's seen S.",
			"Count this period's seen T through a hash index on T.bid = S.bid.",
			"The tuples that one binding counts are alternatives.",
		}},
		{onShelves + somewhere + "CONFIDENCE 0.9", []string{
			"inclusion, stateless, soft",
			"Bind books B.",
			"Count this period's seen S through a hash index on S.bid = B.bid.",
			"Where too few match, add fix-ups, with S.sid from shelves.sid.",
		}},
		{isAbsent, []string{
			"exclusion, stateful, hard",
			"Start from this period's seen, and bind lent L through a hash index on S.bid = L.bid.",
			"Count this period's seen S through a hash index on S.bid = L.bid.",
			"Keep the history of lent L without limit, but of equal tuples only the likeliest.",
			"unbounded history: nothing limits how far back L looks in lent; give the stream a keep, or compare L.t with now()",
		}},
		{`constraint c: FORALL lent L WHERE L.t >= now() - 9 AND NOT EXISTS (SELECT * FROM seen D WHERE D.bid = L.bid AND D.t > L.t)
			CHECK COUNT(SELECT * FROM seen S WHERE S.bid < L.bid AND S.t = now()) = 2`, []string{
			"inclusion and exclusion, stateful, hard",
			"Bind lent L within a span of time, where not (exists(…)).",
			"For EXISTS, look for this period's seen D through a hash index on D.bid = L.bid within a span of time.",
			"Count this period's seen S, where S.bid < L.bid.",
			"Where too few match, add fix-ups, with S.sid from the values seen so far, with S.bid from the values seen so far.",
			"Keep the history of lent L for 9 periods, until seen rules a tuple out.",
			"cross product: no equality ties seen S to the rest, so every pair of tuples is tried",
		}},
	} {
		nodes := newBench(t, libraryWith(c.constraint)).graph.Clean
		d := nodes[len(nodes)-1].Plan.(*cleanstage.Plan).Describe()[0]
		wantStory(t, slices.Concat([]string{d.Class}, d.Steps, d.Warnings), c.want...)
	}
}

func TestFaults(t *testing.T) {
	for constraint, want := range map[string]string{
		`CHECK COUNT(SELECT * FROM seen S, lent L) <= 1`:                             "one stream",
		`CHECK COUNT(SELECT * FROM books B) <= 1`:                                    "one stream",
		`CHECK COUNT(SELECT * FROM seen S) <= "one"`:                                 "number",
		`CHECK COUNT(SELECT * FROM seen S) <= 1 CONFIDENCE 0`:                        "CONFIDENCE",
		`CHECK COUNT(SELECT * FROM seen S) <= 1 ELSE INSERT`:                         "ELSE INSERT",
		`CHECK COUNT(SELECT * FROM seen S WHERE EXISTS (SELECT * FROM lent L)) <= 1`: "EXISTS",
	} {
		_, err := diagrams.Compile("test.qd", []byte(libraryWith("constraint c: "+constraint)), diagrams.Extensions{})
		wantError(t, err, "test.qd:", want)
	}
}
