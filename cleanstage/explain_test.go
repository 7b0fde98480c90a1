package cleanstage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/runtime"
)

// story lists the links that have the named tuple among their outputs, or for
// "" those that have no outputs.
func story(b *rig, p *runtime.Period, name string) []string {
	var lines []string
	for _, link := range p.Trace.Links {
		isNamed := func(ref runtime.Ref) bool {
			return b.graph.Relations[ref.Relation].Kind == runtime.Cleaned && label(p.Batches[ref.Relation], int(ref.Row)) == name
		}
		if name == "" && len(link.Outputs) > 0 || name != "" && !slices.ContainsFunc(link.Outputs, isNamed) {
			continue
		}
		from := ""
		if len(link.Inputs) > 0 {
			first := link.Inputs[0]
			from = fmt.Sprintf(", %d from %s", len(link.Inputs), b.name(first))
		}
		line := fmt.Sprintf("%s %s%s. %s", link.Rule, link.Role, from, link.Detail)
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func (b *rig) name(ref runtime.Ref) string {
	return fmt.Sprintf("%s:%d:%d", b.graph.Relations[ref.Relation].Name, ref.Period, ref.Row)
}

func wantStory(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestThePapersExample(t *testing.T) {
	b := newRig(t, "start 5\n"+libraryWith(onShelves, capacity, somewhere, isAbsent, onePlace))
	b.traces = true
	b.step(2, data{"books": series("b%d", 1, 34), "shelves": series("S%d,10", 1, 3), "lent": series("2,b%d", 4, 6)})
	p := b.step(5, data{"seen": series("5,S1,b%d", 1, 3) + series("5,S2,b%d", 4, 13) + series("5,S3,b%d", 14, 33)})

	const want = "S3,b33:0.4902 +S1,b34:0.4016 +S2,b34:0.4016 +S3,b34:0.1968"
	got := b.show(p, "seen")
	if !strings.HasSuffix(got, want) {
		t.Errorf("got %s, want it to end with %s", got, want)
	}
	wantStory(t, story(b, p, "+S3,b34"),
		"somewhere premise, 1 from books:5:33. never read: books(bid=b34) needs at least 1 in seen but "+
			"had no reading, so this was added with prior 0.3333, as one of 3 candidates",
		"somewhere support, 3 from seen:5:30. books(bid=b34) needs at least 1 in seen and had no reading "+
			"and 3 fix-ups, weighing 1 in all, so each was scaled by 1.205",
		"capacity rival, 21 from Raw(seen):5:13. shelves(sid=S3) allows at most 10 in seen and had 20 "+
			"readings and 1 fix-up, weighing 20.33 in all, so each was scaled by 0.4902",
		"capacity premise, 1 from shelves:5:2.")
	wantStory(t, story(b, p, "")[:2],
		"absent input, 1 from Raw(seen):5:7. dropped: lent(bid=b4) at 2 allows at most 0 in seen and had "+
			"1 reading, so each fell to 0",
		"absent premise, 1 from Raw(lent):2:0. dropped seen(sid=S2, bid=b4): lent(bid=b4) at 2 allows at "+
			"most 0 in seen and had 1 reading, so each fell to 0")
}

func TestAPremiseIsLinkedToItsSupport(t *testing.T) {
	b := newRig(t, libraryWith(`constraint was_lent: FORALL seen S
		CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.bid AND L.t < S.t) >= 1`))
	b.traces = true
	b.resumes = true
	b.step(1, data{"lent": "1,a 1,b,0.6"})
	p := b.step(2, data{"seen": "2,S1,a 2,S1,b 2,S1,c"})
	wantStory(t, story(b, p, "S1,a"),
		"input, 1 from Raw(seen):2:0.",
		"was_lent support. seen(sid=S1, bid=a) needs at least 1 in lent and had no reading now, and 1 earlier",
		"was_lent earlier, 1 from lent:1:0.")
	wantStory(t, story(b, p, "S1,b"),
		"input, 1 from Raw(seen):2:1.",
		"was_lent support. seen(sid=S1, bid=b) needs at least 1 in lent and had no reading now, and 0.6 "+
			"earlier, so it was scaled by 0.6",
		"was_lent earlier, 1 from lent:1:1.")
	wantStory(t, story(b, p, ""),
		"was_lent input, 1 from Raw(seen):2:2. dropped: seen(sid=S1, bid=c) needs at least 1 in lent and "+
			"had no reading now, and 0 earlier, so it fell to 0")
}

func TestReadingsAheadAndBehindAreNamed(t *testing.T) {
	b := newRig(t, "hindsight 2\n"+libraryWith(`constraint company: FORALL seen S
		CHECK COUNT(SELECT * FROM Raw(seen) T WHERE T.bid = S.bid AND abs(T.t - S.t) <= 2 AND T.t <> S.t) >= 1`))
	b.traces = true
	b.resumes = true
	b.step(1, data{"seen": "1,S1,a 2,S1,a 2,S1,b"})
	p := b.step(2, data{"seen": "4,S0,c 4,S2,a"})
	wantStory(t, story(b, p, "S1,a"),
		"input, 1 from Raw(seen):2:0.",
		"company support, 2 from Raw(seen):1:0. "+
			"seen(sid=S1, bid=a) needs at least 1 in Raw(seen) and had 2 readings (1 earlier, 1 later)")
	wantStory(t, inputsOf(b, p, runtime.Support), "Raw(seen):1:0", "Raw(seen):4:1")
	wantStory(t, story(b, p, ""), "company input, 1 from Raw(seen):2:1. "+
		"dropped: seen(sid=S1, bid=b) needs at least 1 in Raw(seen) and had no reading, so it fell to 0")
}

func TestRivalsAndSumsAreExplained(t *testing.T) {
	b := newRig(t, fridge(agree))
	b.traces = true
	wantStory(t, story(b, b.step(1, data{"seen": "1,A,4 1,B,10"}), "A,4"),
		"input, 1 from Raw(seen):1:0.",
		"agree rival, 2 from Raw(seen):1:0. "+
			"seen(probe=A) and seen(probe=B) rule each other out and share the doubt, so each was scaled by 0.5")

	b = newRig(t, fridge(`constraint load: CHECK SUM(SELECT S.c FROM seen S WHERE S.t = now()) <= 3`))
	b.traces = true
	wantStory(t, story(b, b.step(1, data{"seen": "1,A,1 1,B,2 1,C,3"}), "A,1")[1:],
		"load rival, 3 from Raw(seen):1:0. the period allows at most 3 of S.c in seen and had 3 readings, "+
			"adding up to 6, so the largest was scaled by 0.3958, and each smaller one less")
}

// inputsOf names the inputs of a period's links of one role.
func inputsOf(b *rig, p *runtime.Period, role runtime.Role) (names []string) {
	for _, link := range p.Trace.Links {
		for _, ref := range link.Inputs {
			if link.Role == role {
				names = append(names, b.name(ref))
			}
		}
	}
	return names
}

func TestAConflictNamesItsBinding(t *testing.T) {
	b := newRig(t, libraryWith(onShelves, somewhere, isAbsent))
	p := b.step(1, data{"books": "a b", "shelves": "S1", "seen": "1,S1,a", "lent": "1,b"})
	wantStory(t, []string{p.Notes[len(p.Notes)-1].Detail},
		"at 1, books(bid=b) needs at least 1 in seen, and falls short by 1")
}

func TestWitnessesAreLinkedAsPremises(t *testing.T) {
	b := newRig(t, libraryWith(`constraint out: FORALL books B
		WHERE EXISTS (SELECT * FROM lent L WHERE L.bid = B.bid AND EXISTS (SELECT * FROM shelves H))
		CHECK COUNT(SELECT * FROM seen S WHERE S.bid = B.bid AND S.t = now()) <= 0 CONFIDENCE 0.5`))
	b.traces = true
	b.resumes = true
	b.step(1, data{"books": "a b", "shelves": "S1 S2", "lent": "1,a"})
	p := b.step(2, data{"seen": "2,S1,a 2,S1,b", "lent": "2,b"})
	wantStory(t, inputsOf(b, p, runtime.Premise),
		"books:2:0", "lent:1:0", "shelves:2:0", "books:2:1", "Raw(lent):2:0", "shelves:2:0")
}

// A reading is named by its row among those of all partitions, whether it is past or to come.
func TestReadingsOfAPartitionAreNamedInTheWhole(t *testing.T) {
	b := newRig(t, `period 1 hindsight 2 partition by site
		stream seen(t time, site string key, tag string key) from "-"
		clean { constraint company: FORALL seen S CHECK COUNT(
			SELECT * FROM Raw(seen) T WHERE T.site = S.site AND T.tag = S.tag AND abs(T.t - S.t) <= 2) >= 1 }
		output seen`)
	b.traces = true
	b.step(1, data{"seen": "1,north,x 1,south,a 2,north,x 2,north,y 2,south,a 3,south,a"})
	b.step(2, data{"seen": "4,north,a 4,south,b"})
	p := b.step(3, data{"seen": "5,north,z 5,south,a"})
	wantStory(t, inputsOf(b, p, runtime.Support), "Raw(seen):1:1", "Raw(seen):2:2", "Raw(seen):3:0", "Raw(seen):5:1")
}
