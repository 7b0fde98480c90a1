package cleanstage_test

import (
	"slices"
	"strings"
	"testing"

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
		{`constraint c: FORALL lent L WHERE L.t >= now() - 9
			AND NOT EXISTS (SELECT * FROM seen D WHERE D.bid = L.bid AND D.t > L.t)
			CHECK COUNT(SELECT * FROM seen S WHERE S.bid < L.bid AND S.t = now()) = 2`, []string{
			"inclusion and exclusion, stateful, hard",
			"Bind lent L within a span of time, where not (exists(…)).",
			"For EXISTS, look for this period's seen D through a hash index on D.bid = L.bid within a span of time.",
			"Count this period's seen S, where S.bid < L.bid.",
			"Where too few match, add fix-ups, with S.sid from the values seen so far, with S.bid from the values seen so far.",
			"Keep the history of lent L for 9 periods, until seen rules a tuple out.",
			"cross product: no equality ties seen S to the rest, so every pair of tuples is tried",
		}},
		{`constraint c: FORALL shelves H
			CHECK SUM(SELECT len(S.bid) FROM seen S WHERE S.sid = H.sid AND S.t = now()) <= 1`, []string{
			"exclusion, stateless, hard",
			"Start from this period's seen, and bind shelves H through a hash index on S.sid = H.sid.",
			"Sum len(S.bid) over this period's seen S through a hash index on S.sid = H.sid, where len(S.bid) != 0.",
		}},
	} {
		d := newRig(t, libraryWith(c.constraint)).plan().Describe()[0]
		wantStory(t, slices.Concat([]string{d.Class}, d.Steps, d.Warnings), c.want...)
	}
}

func TestLookingAhead(t *testing.T) {
	for _, c := range []struct{ hindsight, from, times, want string }{
		{"hindsight 5", "Raw(seen)", "T.t <= S.t + 5", "Let T see 5 periods ahead in Raw(seen)."},
		{"hindsight 5", "Raw(seen)", "abs(T.t - S.t) <= 2.5", "Let T see 3 periods ahead in Raw(seen)."},
		{"hindsight 5", "Raw(seen)", "T.t > S.t", "Let T see 5 periods ahead in Raw(seen)."},
		{"hindsight 5",
			"Raw(seen)", "T.t <= S.t + 6", "T looks 6 periods ahead in Raw(seen), but the hindsight is 5 periods"},
		{"hindsight 5",
			"Raw(seen)", "T.t < now() + 7", "T looks 6 periods ahead in Raw(seen), but the hindsight is 5 periods"},
		{"", "Raw(seen)", "T.t > S.t", "with no hindsight it finds no later reading"},
		{"", "Raw(seen)", "T.t <= S.t", ""},
		{"hindsight 5", "seen", "T.t <= S.t + 2", "select from Raw(seen)"},
		{"", "seen", "T.t <= S.t + 0.5", ""},
	} {
		constraint := `constraint c: FORALL seen S WHERE S.t = now()
			CHECK COUNT(SELECT * FROM ` + c.from + ` T WHERE T.bid = S.bid AND T.t >= now() - 3 AND ` + c.times + `) >= 1`
		d := newRig(t, c.hindsight+"\n"+libraryWith(constraint)).plan().Describe()[0]
		lines := slices.Concat(d.Steps, d.Warnings)
		lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, " ahead ") })
		got := strings.Join(lines, "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%v: got %q", c, got)
		}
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
		`CHECK SUM(SELECT S.bid FROM seen S) <= 1`:                                   "adds up numbers",
		`CHECK SUM(SELECT 2 FROM seen S) >= 1 ELSE INSERT`:                           "ELSE INSERT needs COUNT",
		`FORALL books B CHECK COUNT(SELECT * FROM Raw(seen) S) <= 1`:                 "FORALL needs a stream",
		`FORALL seen S CHECK COUNT(SELECT * FROM Raw(seen) T) >= 1 ELSE INSERT`:      "cannot add to Raw",
		`FORALL seen S CHECK COUNT(SELECT * FROM Raw(books) B) >= 1`:                 "books is a table",
		`FORALL seen S CHECK COUNT(SELECT * FROM Antennas(seen) A) >= 1`:             "a table, a stream or Raw(stream)",
	} {
		_, err := diagrams.Compile("test.qd", []byte(libraryWith("constraint c: "+constraint)), diagrams.Extensions{})
		wantError(t, err, "test.qd:", want)
	}
}
