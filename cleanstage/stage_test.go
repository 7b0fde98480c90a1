package cleanstage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/runtime"
)

const library = `
stream seen(t time, sid string key, bid string key, q prob) from "-"
stream lent(t time, bid string key, q prob) from "-"
table books(bid string key, home string) from "-"
table shelves(sid string key, capacity int) from "-"
output seen
`

const (
	somewhere = `constraint somewhere: FORALL books B
		CHECK COUNT(SELECT * FROM seen S WHERE S.bid = B.bid AND S.t = now()) >= 1 `
	onePlace = `constraint one_place: FORALL seen S WHERE S.t = now()
		CHECK COUNT(SELECT * FROM seen T WHERE T.t = S.t AND T.bid = S.bid) <= 1 `
	capacity = `constraint capacity: FORALL shelves S
		CHECK COUNT(SELECT * FROM seen T WHERE T.sid = S.sid AND T.t = now()) <= S.capacity `
	isAbsent = `constraint absent: FORALL lent L
		CHECK COUNT(SELECT * FROM seen S WHERE S.bid = L.bid AND S.t = now()) <= 0 `
	onShelves = `domain seen.sid in shelves.sid `
	passed    = `constraint passed: FORALL seen U, parents P WHERE U.t = now() AND U.site = P.child
		CHECK COUNT(SELECT * FROM seen L WHERE L.tag = U.tag AND L.site = P.parent AND L.t < U.t) >= 1 `
)

func libraryWith(constraints ...string) string {
	return "period 1" + library + "clean {\n" + strings.Join(constraints, "\n") + "\n}"
}

func river(key, constraint string) string {
	return fmt.Sprintf(`period 10
		stream seen(t time, tag string %[1]s, site string %[1]s) from "-"
		table parents(child string key, parent string) from "-"
		clean { %s }
		output seen`, key, constraint)
}

const agree = `constraint agree: FORALL seen A WHERE A.t = now()
	CHECK COUNT(SELECT * FROM seen B WHERE B.t = now() AND abs(A.c - B.c) > 1) <= 0 `

func fridge(constraints string) string {
	return `period 1
		stream seen(t time, probe string key, c float, q prob) from "-"
		table probes(probe string key, kg float) from "-"
		clean { ` + constraints + ` }
		output seen`
}

// A period is one period's input, and what the stream seen should then hold.
type period struct {
	in                        data
	want, notes, alternatives string
}

var scenarios = []struct {
	name, diagram string
	periods       []period
}{
	{"a missing book is shared among the shelves", libraryWith(onShelves, somewhere, onePlace), []period{
		{data{"books": "a b", "shelves": "S1 S2", "seen": "1,S1,a"},
			"S1,a:1 +S1,b:0.5 +S2,b:0.5", "somewhere violations 1, somewhere fix-ups 2", "+S1,b|+S2,b"},
		{data{"shelves": "S3", "books": "a"}, "+S3,a:1", "somewhere violations 1, somewhere fix-ups 1", ""},
	}},
	{"an exclusion wins a conflict", libraryWith(onShelves, somewhere, isAbsent), []period{
		{data{"books": "a", "shelves": "S1 S2", "seen": "1,S1,a", "lent": "1,a"}, "", "absent violations 1", ""},
		{data{}, "", "somewhere violations 1, somewhere fix-ups 2, somewhere conflicts 1", ""},
	}},
	{"the bound declared first makes the alternatives, broken or not", libraryWith(capacity, onePlace), []period{
		{data{"shelves": "S1,1 S2,5", "seen": "1,S1,a,0.2 1,S1,b,0.3 1,S2,a,0.4 1,S3,a,0.1"},
			"S1,a:0.2 S1,b:0.3 S2,a:0.4 S3,a:0.1", "", "S1,a|S1,b S2,a|S3,a"},
	}},
	{"history before the start is kept at its priors", "start 3\n" + libraryWith(isAbsent, `constraint none:
		CHECK COUNT(SELECT * FROM lent L WHERE L.t = now()) = 0`), []period{
		{data{"lent": "1,a,0.75"}, "", "", ""},
		{data{"seen": "2,S1,a"}, "", "", ""},
		{data{"seen": "3,S1,a"}, "S1,a:0.25", "absent violations 1", ""},
	}},
	{"keep ends what a premise can do",
		strings.Replace(libraryWith(isAbsent), "\ntable", " keep 1\ntable", 1), []period{
			{data{"lent": "1,a"}, "", "", ""},
			{data{"seen": "2,S1,a"}, "", "absent violations 1", ""},
			{data{"seen": "3,S1,a"}, "S1,a:1", "", ""},
		}},
	{"exclusive tuples still share 1 when an inclusion raises one", strings.Replace(libraryWith(
		`constraint home: FORALL books B
			CHECK COUNT(SELECT * FROM seen S WHERE S.bid = B.bid AND S.sid = B.home AND S.t = now()) >= 1 CONFIDENCE 0.8`,
	), `from "-"`, `from "-" exclusive [bid]`, 1), []period{
		{data{"books": "a,S1 b,S1", "seen": "1,S1,a,0.5 1,S2,a,0.5 1,S2,b,0.9"}, "S1,a:0.8 S2,a:0.2 S2,b:0.2 +S1,b:0.8",
			"home violations 2, home fix-ups 1", "+S1,b|S2,b S1,a|S2,a"},
	}},
	{"a tracked stream gets fix-ups only for a tag that it does not know",
		libraryWith(onShelves, "track seen by bid at sid", somewhere, isAbsent), []period{
			{data{"books": "b", "shelves": "S1 S2", "seen": "1,S1,a", "lent": "1,a"}, "+S1,b:0.5 +S2,b:0.5",
				"somewhere violations 1, somewhere fix-ups 2, absent violations 1", "+S1,b|+S2,b"},
		}},
	{"without ELSE INSERT the premise gives way", river("", passed), []period{
		{data{"parents": "up,low", "seen": "10,f,low 12,f,up 11,g,up 13,g,low"},
			"f,low:1 f,up:1 g,low:1", "passed violations 1", ""},
	}},
	{"one inserted tuple serves later premises", river("", passed+"ELSE INSERT"), []period{
		{data{"parents": "up,low", "seen": "10,f,up 12,f,up 13,f,low"},
			"f,up:1 f,up:1 f,low:1 +f,low:1", "passed violations 1, passed fix-ups 1", ""},
		{data{"seen": "20,f,up"}, "f,up:1", "", ""},
	}},
	{"a later reading with the same key stands for the missed one", river("key", passed+"ELSE INSERT"), []period{
		{data{"parents": "up,low", "seen": "10,f,up 13,f,low 14,g,up"},
			"f,low:1 f,up:1 g,up:1 +g,low:1", "passed violations 2, passed fix-ups 1", ""},
		{data{"seen": "20,f,up 20,g,up"}, "f,up:1 g,up:1", "", ""},
	}},
	{"inserted tuples are premises too", river("", passed+"ELSE INSERT"), []period{
		{data{"parents": "c,b b,a", "seen": "10,f,c 11,g,a 15,g,c"},
			"f,c:1 g,a:1 g,c:1 +f,b:1 +g,b:1 +f,a:1", "passed violations 3, passed fix-ups 3", ""},
		{data{"seen": "20,f,b 21,g,c"}, "f,b:1 g,c:1", "", ""},
	}},
	{"an inserted tuple meets a condition on earlier periods",
		river("key", strings.Replace(passed, "< U.t", "< now()", 1)+"CONFIDENCE 0.8 ELSE INSERT"), []period{
			{data{"parents": "up,low", "seen": "15,f,up"}, "f,up:1 +f,low:0.8", "passed violations 1, passed fix-ups 1", ""},
			{data{"seen": "20,f,up"}, "f,up:1", "", ""},
		}},
	{"an inserted tuple is as early as the condition needs",
		river("", strings.Replace(passed, "< U.t", "< U.t - 25", 1)+"ELSE INSERT"), []period{
			{data{"parents": "up,low", "seen": "15,f,low"}, "f,low:1", "", ""},
			{data{"seen": "21,f,up"}, "f,up:1 +f,low:1", "passed violations 1, passed fix-ups 1", ""},
			{data{"seen": "30,f,up"}, "f,up:1", "", ""},
		}},
	{"rivals share the doubt", fridge(agree), []period{
		{data{"seen": "1,A,4 1,B,10"}, "A,4:0.5 B,10:0.5", "agree violations 1", "A,4|B,10"},
		{data{"seen": "2,A,4 2,B,4 2,C,10"}, "A,4:0.618 B,4:0.618 C,10:0.382", "agree violations 2", "A,4|C,10"},
		{data{"seen": "3,A,4,0.3 3,B,10,0.6"}, "A,4:0.3 B,10:0.6", "", "A,4|B,10"},
	}},
	{"soft rivals may both be true", fridge(agree + "CONFIDENCE 0.8"), []period{
		{data{"seen": "1,A,4 1,B,10"}, "A,4:0.6 B,10:0.6", "agree violations 1", ""},
	}},
	{"a rival that cannot be true leaves the other whole", fridge(agree +
		`constraint cold: CHECK COUNT(SELECT * FROM seen S WHERE S.t = now() AND S.c > 50) = 0`), []period{
		{data{"seen": "1,A,4 1,B,85"}, "A,4:1", "agree violations 1, cold violations 1", ""},
	}},
	{"a ban that goes one way is not shared", fridge(strings.Replace(agree, "abs(A.c - B.c)", "B.c - A.c", 1)), []period{
		{data{"seen": "1,A,4 1,B,10"}, "A,4:1", "agree violations 1", ""},
	}},
	{"a sum takes its amounts from a table, and adds fix-ups", fridge(`constraint scale:
		CHECK SUM(SELECT P.kg FROM seen S, probes P WHERE S.t = now() AND S.probe = P.probe) = 7`), []period{
		{data{"probes": "A,4 B,2 C,4 D,", "seen": "1,A,0"},
			"A,0:1 +B,:0.5 +C,:0.5", "scale violations 1, scale fix-ups 2", ""},
	}},
	{"certain history that breaks a sum rules the premise out", fridge(`constraint dose: FORALL seen S WHERE S.t = now()
		CHECK SUM(SELECT T.c FROM Raw(seen) T WHERE T.probe = S.probe AND T.t < now()) <= 5`), []period{
		{data{"seen": "1,A,3 1,B,10,0.6"}, "A,3:1 B,10:0.6", "", ""},
		{data{"seen": "2,A,3 2,B,0"}, "A,3:1 B,0:0.8", "dose violations 1", ""},
		{data{"seen": "3,A,1"}, "", "dose violations 1", ""},
	}},
}

func TestTheFirstArithmeticDeletesRivals(t *testing.T) {
	b := newRigWith(t, fridge(agree), runtime.FirstArithmetic())
	for period := range int64(30) {
		p := b.step(period, data{"seen": fmt.Sprintf("%d,A,4 %[1]d,B,10", period)})
		wantStory(t, []string{b.show(p, "seen"), notes(p)}, "", "agree violations 2")
	}
}

func TestASumDoesNotDependOnItsUnit(t *testing.T) {
	for _, unit := range []string{"1e-9", "1", "1e9"} {
		b := newRig(t, fridge(fmt.Sprintf(`constraint load:
			CHECK SUM(SELECT S.c * %[1]s FROM seen S WHERE S.t >= now() - 1) <= 4 * %[1]s`, unit)))
		b.step(1, data{"seen": "1,A,1"})
		p := b.step(2, data{"seen": "2,A,1 2,B,2 2,C,3 2,D,"})
		wantStory(t, []string{b.show(p, "seen"), notes(p)}, "A,1:0.7342 B,2:0.5391 C,3:0.3958 D,:1", "load violations 1")
	}
}

func TestAnAmountOutOfRangeIsRefused(t *testing.T) {
	diagram := fridge(`constraint load: CHECK SUM(SELECT S.c FROM seen S WHERE S.t = now()) <= 3`)
	_, err := newRig(t, diagram).try(1, data{"seen": "1,A,-2"})
	wantError(t, err, "constraint load", "S.c is -2", "S.c >= 0")
	_, err = newRig(t, diagram).try(1, data{"seen": "1,A,1e13"})
	wantError(t, err, "constraint load", "limit of 1e+12")
}

func TestScenarios(t *testing.T) {
	for _, scenario := range scenarios {
		for _, resumes := range []bool{false, true} {
			t.Run(fmt.Sprint(scenario.name, "/resumes=", resumes), func(t *testing.T) {
				b := newRig(t, scenario.diagram)
				b.resumes = resumes
				b.traces = resumes
				for i, period := range scenario.periods {
					p := b.step(int64(i+1), period.in)
					got := [...]string{b.show(p, "seen"), notes(p), b.alternatives(p, "seen")}
					want := [...]string{period.want, period.notes, period.alternatives}
					if got != want {
						t.Errorf("period %d:\n got %q\nwant %q", i+1, got, want)
					}
				}
			})
		}
	}
}

// series returns a row for each number from first to last.
func series(format string, first, last int) string {
	var rows strings.Builder
	for i := first; i <= last; i++ {
		fmt.Fprintf(&rows, format+" ", i)
	}
	return rows.String()
}

func TestLimits(t *testing.T) {
	b := newRig(t, libraryWith(onShelves, somewhere))
	_, err := b.try(1, data{"books": series("b%d", 1, 50_000), "shelves": series("S%d", 1, 1000)})
	wantError(t, err, "constraint somewhere", "limit of 1000000", "track")

	_, err = newRig(t, `period 1
		stream s(t time, n int key) from "-"
		clean { constraint next: FORALL s A WHERE A.t = now()
			CHECK COUNT(SELECT * FROM s B WHERE B.n = A.n + 1 AND B.t = now()) >= 1 }
		output s`).try(1, data{"s": "1,1"})
	wantError(t, err, "constraint next", "1000 rounds")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// The state of a constraint that cannot reach far must not grow with the run.
func TestHistoryIsDropped(t *testing.T) {
	for name, constraint := range map[string]string{
		"a window": `FORALL seen S WHERE S.t = now()
			CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.bid AND L.t > S.t - 3) >= 1`,
		"readings as read": `FORALL seen S
			CHECK COUNT(SELECT * FROM Raw(lent) L WHERE L.bid = S.bid AND abs(L.t - S.t) < 3) >= 1`,
		"a settled past": `FORALL seen S
			CHECK COUNT(SELECT * FROM seen T WHERE T.bid = S.bid AND T.t = S.t) <= 1`,
		"repeated premise": `FORALL seen S WHERE S.t < now()
			CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.sid AND L.t = now()) <= 0`,
		"repeated premise in a window": `FORALL seen S WHERE S.t > now() - 400
			CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.sid AND L.t = now()) <= 0`,
		"retired premise": `FORALL lent L WHERE NOT EXISTS (SELECT * FROM seen S WHERE S.bid = L.bid AND S.t >= L.t)
			CHECK COUNT(SELECT * FROM seen T WHERE T.sid = L.bid AND T.t = now()) <= 0`,
	} {
		b := newRig(t, libraryWith("constraint c: "+constraint))
		for i := 1; i <= 500; i++ {
			b.step(int64(i), data{"lent": fmt.Sprintf("%d,b%[1]d", i), "seen": fmt.Sprintf("%d,S1,b%d", i, i-1)})
		}
		size := len(b.engine.Snapshot().Clean)
		if size > 400 {
			t.Errorf("%s: the state has %d bytes", name, size)
		}
	}
}

func TestEqualEquationsWithAPremiseCountOnce(t *testing.T) {
	b := newRig(t, libraryWith(`constraint was_lent: FORALL seen S, shelves H WHERE S.t = now()
		CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.bid AND L.t < S.t) >= 1`))
	wantStory(t, []string{notes(b.step(1, data{"shelves": "S1 S2 S3", "seen": "1,S1,a"}))}, "was_lent violations 1")
}
