package cleanstage_test

import (
	"fmt"
	"strings"
	"testing"
)

const library = `
stream seen(t time, sid string key, bid string key, q prob) from "-"
stream lent(t time, bid string key, q prob) from "-"
table books(bid string key, home string) from "-"
table shelves(sid string key, capacity int) from "-"
output seen
`

const (
	somewhere = `constraint somewhere: FORALL books B CHECK COUNT(SELECT * FROM seen S WHERE S.bid = B.bid AND S.t = now()) >= 1 `
	onePlace  = `constraint one_place: FORALL seen S WHERE S.t = now() CHECK COUNT(SELECT * FROM seen T WHERE T.t = S.t AND T.bid = S.bid) <= 1 `
	capacity  = `constraint capacity: FORALL shelves S CHECK COUNT(SELECT * FROM seen T WHERE T.sid = S.sid AND T.t = now()) <= S.capacity `
	isAbsent  = `constraint absent: FORALL lent L CHECK COUNT(SELECT * FROM seen S WHERE S.bid = L.bid AND S.t = now()) <= 0 `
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

// A turn is one period's input, and what the stream seen should then hold.
type turn struct {
	in                        data
	want, notes, alternatives string
}

var scenarios = []struct {
	name, diagram string
	turns         []turn
}{
	{"a missing book is shared among the shelves", libraryWith(onShelves, somewhere, onePlace), []turn{
		{data{"books": "a b", "shelves": "S1 S2", "seen": "1,S1,a"}, "S1,a:1 +S1,b:0.5 +S2,b:0.5", "somewhere violations 1, somewhere fix-ups 2", "+S1,b|+S2,b"},
		{data{"shelves": "S3", "books": "a"}, "+S3,a:1", "somewhere violations 1, somewhere fix-ups 1", ""},
	}},
	{"an exclusion wins a conflict", libraryWith(onShelves, somewhere, isAbsent), []turn{
		{data{"books": "a", "shelves": "S1 S2", "seen": "1,S1,a", "lent": "1,a"}, "", "absent violations 1", ""},
		{data{}, "", "somewhere violations 1, somewhere fix-ups 2, somewhere conflicts 1", ""},
	}},
	{"the bound declared first makes the alternatives, broken or not", libraryWith(capacity, onePlace), []turn{
		{data{"shelves": "S1,1 S2,5", "seen": "1,S1,a,0.2 1,S1,b,0.3 1,S2,a,0.4 1,S3,a,0.1"}, "S1,a:0.2 S1,b:0.3 S2,a:0.4 S3,a:0.1", "", "S1,a|S1,b S2,a|S3,a"},
	}},
	{"history before the start is kept at its priors", "start 3\n" + libraryWith(isAbsent, `constraint none: CHECK COUNT(SELECT * FROM lent L WHERE L.t = now()) = 0`), []turn{
		{data{"lent": "1,a,0.75"}, "", "", ""},
		{data{"seen": "2,S1,a"}, "", "", ""},
		{data{"seen": "3,S1,a"}, "S1,a:0.25", "absent violations 1", ""},
	}},
	{"keep ends what a premise can do", strings.Replace(libraryWith(isAbsent), `bid string key, q prob) from "-"`+"\ntable", `bid string key, q prob) from "-" keep 1`+"\ntable", 1), []turn{
		{data{"lent": "1,a"}, "", "", ""},
		{data{"seen": "2,S1,a"}, "", "absent violations 1", ""},
		{data{"seen": "3,S1,a"}, "S1,a:1", "", ""},
	}},
	{"exclusive tuples still share 1 when an inclusion raises one", strings.Replace(libraryWith(
		`constraint home: FORALL books B CHECK COUNT(SELECT * FROM seen S WHERE S.bid = B.bid AND S.sid = B.home AND S.t = now()) >= 1 CONFIDENCE 0.8`,
	), `from "-"`, `from "-" exclusive [bid]`, 1), []turn{
		{data{"books": "a,S1 b,S1", "seen": "1,S1,a,0.5 1,S2,a,0.5 1,S2,b,0.9"}, "S1,a:0.8 S2,a:0.2 S2,b:0.2 +S1,b:0.8",
			"home violations 2, home fix-ups 1", "+S1,b|S2,b S1,a|S2,a"},
	}},
	{"a tracked stream gets fix-ups only for a tag that it does not know", libraryWith(onShelves, "track seen by bid at sid", somewhere, isAbsent), []turn{
		{data{"books": "b", "shelves": "S1 S2", "seen": "1,S1,a", "lent": "1,a"}, "+S1,b:0.5 +S2,b:0.5",
			"somewhere violations 1, somewhere fix-ups 2, absent violations 1", "+S1,b|+S2,b"},
	}},
	{"without ELSE INSERT the premise gives way", river("", passed), []turn{
		{data{"parents": "up,low", "seen": "10,f,low 12,f,up 11,g,up 13,g,low"}, "f,low:1 f,up:1 g,low:1", "passed violations 1", ""},
	}},
	{"one inserted tuple serves later premises", river("", passed+"ELSE INSERT"), []turn{
		{data{"parents": "up,low", "seen": "10,f,up 12,f,up 13,f,low"}, "f,up:1 f,up:1 f,low:1 +f,low:1", "passed violations 1, passed fix-ups 1", ""},
		{data{"seen": "20,f,up"}, "f,up:1", "", ""},
	}},
	{"a later reading with the same key stands for the missed one", river("key", passed+"ELSE INSERT"), []turn{
		{data{"parents": "up,low", "seen": "10,f,up 13,f,low 14,g,up"}, "f,low:1 f,up:1 g,up:1 +g,low:1", "passed violations 2, passed fix-ups 1", ""},
		{data{"seen": "20,f,up 20,g,up"}, "f,up:1 g,up:1", "", ""},
	}},
	{"inserted tuples are premises too", river("", passed+"ELSE INSERT"), []turn{
		{data{"parents": "c,b b,a", "seen": "10,f,c 11,g,a 15,g,c"}, "f,c:1 g,a:1 g,c:1 +f,b:1 +g,b:1 +f,a:1", "passed violations 3, passed fix-ups 3", ""},
		{data{"seen": "20,f,b 21,g,c"}, "f,b:1 g,c:1", "", ""},
	}},
	{"an inserted tuple meets a condition on earlier periods", river("key", strings.Replace(passed, "< U.t", "< now()", 1)+"CONFIDENCE 0.8 ELSE INSERT"), []turn{
		{data{"parents": "up,low", "seen": "15,f,up"}, "f,up:1 +f,low:0.8", "passed violations 1, passed fix-ups 1", ""},
		{data{"seen": "20,f,up"}, "f,up:1", "", ""},
	}},
	{"an inserted tuple is as early as the condition needs", river("", strings.Replace(passed, "< U.t", "< U.t - 25", 1)+"ELSE INSERT"), []turn{
		{data{"parents": "up,low", "seen": "15,f,low"}, "f,low:1", "", ""},
		{data{"seen": "21,f,up"}, "f,up:1 +f,low:1", "passed violations 1, passed fix-ups 1", ""},
		{data{"seen": "30,f,up"}, "f,up:1", "", ""},
	}},
}

func TestScenarios(t *testing.T) {
	for _, scenario := range scenarios {
		for _, resumes := range []bool{false, true} {
			t.Run(fmt.Sprint(scenario.name, "/resumes=", resumes), func(t *testing.T) {
				b := newBench(t, scenario.diagram)
				b.resumes, b.traces = resumes, resumes
				for i, turn := range scenario.turns {
					p := b.step(int64(i+1), turn.in)
					got := [...]string{b.show(p, "seen"), notes(p), b.alternatives(p, "seen")}
					if want := [...]string{turn.want, turn.notes, turn.alternatives}; got != want {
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
	_, err := newBench(t, libraryWith(onShelves, somewhere)).try(1, data{"books": series("b%d", 1, 50_000), "shelves": series("S%d", 1, 1000)})
	wantError(t, err, "constraint somewhere", "limit of 1000000", "track")

	_, err = newBench(t, `period 1
		stream s(t time, n int key) from "-"
		clean { constraint next: FORALL s A WHERE A.t = now() CHECK COUNT(SELECT * FROM s B WHERE B.n = A.n + 1 AND B.t = now()) >= 1 }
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
		"a window":                     `FORALL seen S WHERE S.t = now() CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.bid AND L.t > S.t - 3) >= 1`,
		"a settled past":               `FORALL seen S CHECK COUNT(SELECT * FROM seen T WHERE T.bid = S.bid AND T.t = S.t) <= 1`,
		"repeated premise":             `FORALL seen S WHERE S.t < now() CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.sid AND L.t = now()) <= 0`,
		"repeated premise in a window": `FORALL seen S WHERE S.t > now() - 400 CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.sid AND L.t = now()) <= 0`,
		"retired premise": `FORALL lent L WHERE NOT EXISTS (SELECT * FROM seen S WHERE S.bid = L.bid AND S.t >= L.t)
			CHECK COUNT(SELECT * FROM seen T WHERE T.sid = L.bid AND T.t = now()) <= 0`,
	} {
		b := newBench(t, libraryWith("constraint c: "+constraint))
		for i := 1; i <= 500; i++ {
			b.step(int64(i), data{"lent": fmt.Sprintf("%d,b%[1]d", i), "seen": fmt.Sprintf("%d,S1,b%d", i, i-1)})
		}
		if size := len(b.engine.Snapshot().Clean); size > 200 {
			t.Errorf("%s: the state has %d bytes", name, size)
		}
	}
}

func TestEqualEquationsWithAPremiseCountOnce(t *testing.T) {
	b := newBench(t, libraryWith(`constraint was_lent: FORALL seen S, shelves H WHERE S.t = now()
		CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.bid AND L.t < S.t) >= 1`))
	if got, want := notes(b.step(1, data{"shelves": "S1 S2 S3", "seen": "1,S1,a"})), "was_lent violations 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
