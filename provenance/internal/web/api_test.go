package web

import (
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func names(a placesAnswer) []string {
	return each(a.Things, func(t thingAnswer) string { return t.Name })
}

func TestFigure2(t *testing.T) {
	s := finished(t, figure2, "")
	places := get[placesAnswer](s, "places?relation=sightings&limit=2")
	same(t, "axes", [][]string{places.Thing, places.Place, places.Places}, [][]string{{"bid"}, {"sid"}, {"S1", "S2", "S3"}})
	same(t, "counts", places.Counts, thingCounts{Things: 34, Places: 3, Uncertain: 21, Unread: 1, Removed: 3})
	same(t, "most doubtful", names(places), []string{"b34", "b14"})
	same(t, "b34", each(places.Things[0].At, func(s spotAnswer) string { return fmt.Sprintf("%s %.2f %v", s.Place, s.P, s.FixUp) }),
		[]string{"S1 0.40 true", "S2 0.40 true", "S3 0.20 true"})
	same(t, "searched", names(get[placesAnswer](s, "places?relation=sightings&search=B3&limit=2")), []string{"b3", "b34"})
	same(t, "swapped", names(get[placesAnswer](s, "places?relation=sightings&thing=sid&place=bid&sort=name")), []string{"S1", "S2", "S3"})
	same(t, "followed", get[placesAnswer](s, "places?relation=located").Thing, []string{"bid"})

	tuples := get[tuplesAnswer](s, "tuples?relation=sightings&search=sid%3Ds3+B3&sort=p&limit=1")
	same(t, "tuples", fmt.Sprint(tuples.Total, tuples.Matches, tuples.Tuples[0].ID), fmt.Sprint(33, 5, "sightings:5:32"))

	why := get[whyAnswer](s, "why?id=result:5:0")
	same(t, "summary", why.Summary, []string{"It rests on 30 readings of sightings, 31 rows of books and 1 row of shelves."})
	if last := why.Steps[len(why.Steps)-1]; !last.FixUp || *last.Values[2] != "b34" {
		t.Errorf("the steps end at %s", last.ID)
	}
	lent := get[placesAnswer](s, "places?relation=sightings&search=b4").Things[0]
	if fate := get[whyAnswer](s, "why?id="+lent.Raw[0].ID).Summary; !strings.Contains(fate[len(fate)-1], "lent_is_absent") {
		t.Errorf("of a book on loan it says %q", fate)
	}
}

func TestTrackedThings(t *testing.T) {
	s := finished(t, tracked, "")
	places := get[placesAnswer](s, "places?relation=sightings&period=30")
	missed := slices.DeleteFunc(places.Things, func(t thingAnswer) bool { return len(t.At) == 0 || !t.At[0].Inferred })
	if len(missed) == 0 || len(missed) != places.Counts.Unread {
		t.Errorf("%d things are marked as inferred, of %d unread", len(missed), places.Counts.Unread)
	}
	alerts := get[[]tupleAnswer](s, "results?relation=alerts")
	same(t, "alerts", int64(len(alerts)), get[runAnswer](s, "run").Relations["alerts"].Tuples)
	same(t, "the latest", *alerts[0].Values[0], get[tuplesAnswer](s, "tuples?relation=alerts&period=60").Earlier.Time)
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	s := finished(t, figure2, "")
	for route, want := range map[string]string{
		"tuples?relation=nope":                      `400 the diagram has no \"nope\"`,
		"tuples?relation=result&limit=1001":         "400 limit must be a whole number from 1 to 1000",
		"tuples?relation=result&offset=-1":          "400 offset must",
		"tuples?relation=result&sort=x":             "400 result has no column",
		"tuples?relation=result&period=99":          "404 no period at 99",
		"places?relation=books":                     "400 books is not a stream",
		"places?relation=sightings&thing=bid":       "400 give both",
		"places?relation=sightings&thing=x&place=y": "400 sightings has no column",
		"series?relation=located":                   "400 located is not an output",
		"period?time=noon":                          "400 \\\"noon\\\" is not a time",
		"why?id=result:5:1":                         "400 there is no result:5:1",
		"why?id=result":                             "400 \\\"result\\\" is not an _id",
		"tuples?relation=result&least=2":            "400 least must be a probability",
		"tuples.csv?relation=located&all=1":         "400 located is not an output",
		"antennas?relation=result":                  "400 result is not Antennas",
		"measurements?relation=sightings":           "400 sightings is not a smoothed stream",
		"where":                                     "400 give the value",
		"drawing?epoch=1":                           "400 epoch must",
		"everything":                                "404 there is no such route",
	} {
		status, body := s.request("/api/"+route, nil)
		if got := fmt.Sprint(status, " ", strings.TrimPrefix(string(body), `{"error":"`)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", route, got, want)
		}
	}
}

func TestALongRunWithGaps(t *testing.T) {
	input := []byte("t,v\n")
	for i := range 3000 {
		value := i % 7
		if i == 1234 {
			value = 1000
		}
		input = fmt.Appendf(input, "%d,%d\n", i+i/500*10_000_000, value)
	}
	s := finished(t, scratch(t, "period 1\nstream s(t time, v int) from \"in.csv\"\noutput s", string(input)), "")
	var stored []int64
	for summary, err := range s.scene.archive.Summaries(math.MinInt64, math.MaxInt64) {
		testkit.Must(t, err)
		stored = append(stored, summary.Number)
	}
	run := get[runAnswer](s, "run")
	same(t, "totals", []int64{run.Periods, run.Relations["s"].Tuples}, []int64{int64(len(stored)), 3000})
	for index := 0; index < len(stored); index += 1 + len(stored)/100 {
		same(t, "period", get[periodAnswer](s, fmt.Sprint("period?index=", index)).Period, stored[index])
		same(t, "index", get[periodAnswer](s, fmt.Sprint("period?period=", stored[index])).Index, int64(index))
	}
	next, _ := slices.BinarySearch(stored, 9_999_999)
	same(t, "in a gap", get[periodAnswer](s, "period?time=9999998").Period, stored[next-1])

	var series seriesAnswer
	for !series.Complete {
		series = get[seriesAnswer](s, "series?relation=s")
	}
	points := series.Lines[0].Points
	same(t, "the spike", slices.Max(each(points, func(p point) float64 { return p.Max })), 1000)
	if len(points) > mostPoints || len(run.Activity) > mostStretches {
		t.Errorf("%d points and %d stretches", len(points), len(run.Activity))
	}
}

const liveDiagram = `period 1
lateness 0s
stream s(t time, tag string key, place string key) from "-" with (format: "csv", idle: 1h)
output s`

func awaitPeriod(s *site, period int64) {
	testkit.Eventually(s.t, fmt.Sprint("period ", period), func() bool {
		last := get[runAnswer](s, "run").Last
		return last != nil && last.Period >= period
	})
}

func TestALiveRunWithRetentionAndAStalledBrowser(t *testing.T) {
	s, input := running(t, liveDiagram, "20")
	same(t, "at first", get[runAnswer](s, "run").Periods, 0)
	stalled, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	testkit.Must(t, err)
	defer func() { testkit.Must(t, stalled.Close()) }()

	fmt.Fprintln(input, "t,tag,place")
	for period := range int64(600) {
		fmt.Fprintf(input, "%d,%s,here\n", period, strings.Repeat("a", 20_000))
		if period%50 == 49 {
			awaitPeriod(s, period-1)
			// It asks for 400 kB each time, and reads none of it.
			fmt.Fprint(stalled, "GET /api/results?relation=s&limit=20 HTTP/1.1\r\nHost: localhost\r\n\r\n")
		}
	}
	fmt.Fprint(input, "3,b,late\nsoon,b,bad\n600,b,here\n601,b,here\n")
	awaitPeriod(s, 600)
	run := get[runAnswer](s, "run")
	if kept := 601 - run.First.Period; !run.Expired || run.Periods != kept || run.Relations["s"].Tuples != kept {
		t.Errorf("from period %d on it has %+v", run.First.Period, run)
	}
	same(t, "the latest", get[tuplesAnswer](s, "tuples?relation=s").Total, 1)
	same(t, "notes", each(get[[]topicAnswer](s, "notes"), func(a topicAnswer) runtime.NoteKind { return a.Kind }),
		[]runtime.NoteKind{runtime.Late, runtime.Rejected})
}

func TestWhyNot(t *testing.T) {
	s := finished(t, figure2, "")
	reasons := get[whyNotAnswer](s, "why-not?relation=misshelved&where=bid%3Db1&period=5").Reasons
	same(t, "kinds", each(reasons, func(r reasonAnswer) string { return string(r.Kind) }), []string{"filtered"})
	same(t, "tuple", reasons[0].Tuples[0].ID, "located:5:0")
	for query, want := range map[string]int{"where=nothing%3D1": 400, "period=99": 404} {
		status, _ := s.request("/api/why-not?relation=misshelved&"+query, nil)
		same(t, query, status, want)
	}
}

func TestRoutesThatReplayWarnOfADifference(t *testing.T) {
	s := tampered(t)
	for route, want := range map[string]int{
		"tuples?relation=bumped&period=1": 1, "places?relation=bumped": 1, "why?id=names:1:0": 1, "why-not?relation=bumped&where=w%3D9": 1,
		"tuples?relation=names": 0,
	} {
		same(t, route, len(get[warned](s, route).Warnings), want)
	}
	same(t, "readings", len(get[warned](s, "readings?relation=bumped&value=a").Warnings), 1)
	file := httptest.NewRecorder()
	s.scene.routes.ServeHTTP(file, httptest.NewRequest(http.MethodGet, "/api/tuples.csv?relation=bumped", nil))
	same(t, "a file", len(file.Header().Values(warningHeader)), 1)
}

func TestAStoreThatIsRewoundOrMadeAnew(t *testing.T) {
	path := scratch(t, beforeEdit, "t,a,b\n1,11,12\n")
	s := serve(t, Config{Dir: stored(t, path)})
	same(t, "at first", get[runAnswer](s, "run").Relations["m"].Tuples, 1)
	_, _, err := replay.Rewind(s.config.Dir, diagrams.Extensions{}, func(runtime.Clock) (tuple.Value, error) { return 0, nil })
	testkit.Must(t, err)
	same(t, "rewound", get[runAnswer](s, "run").Periods, 0)

	if os.RemoveAll(s.config.Dir) != nil {
		t.Skip("this system cannot remove a file that is open")
	}
	testkit.Must(t, RunJob(t.Context(), Job{Path: figure2, Store: s.config.Dir}))
	same(t, "made anew", get[diagramAnswer](s, "diagram").Name, "misshelved.qd")
}

func TestAxesFollowTheDiagram(t *testing.T) {
	const diagram = `period 1
		stream s(t time, sid string key, bid string key, home string) from "in.csv"
		clean { track s by bid at sid }
		moves   = Changes(s, by: [bid], of: sid)
		renamed = Map(moves, was: previous, here: sid, book: bid)
		lost    = Map(moves, bid, previous, change)
		visits  = Visits(s, by: [bid], of: sid)
		stock   = Aggregate(s, by: [sid, home], n: count())
		output renamed`
	got := map[string]string{}
	for _, r := range get[diagramAnswer](finished(t, scratch(t, diagram, "t,sid,bid,home\n1,a,b,c\n"), ""), "diagram").Relations {
		if r.Kind == "derived" {
			got[r.Name] = fmt.Sprint(r.Thing, r.Place)
		}
	}
	same(t, "axes", got, map[string]string{
		"moves": "[bid] [sid]", "renamed": "[book] [here]", "lost": "[bid] []", "visits": "[bid] [sid]", "stock": "[] []",
	})
}

func TestRefusalsAreGroupedByCause(t *testing.T) {
	causes := new(scene{graph: new(runtime.Graph)}).causes([]store.Refusal{
		{Input: "books", Kind: runtime.Warning, Rejection: endpoint.Rejection{Reason: "it changed"}},
		{Input: "s", Kind: runtime.Late, Rejection: endpoint.Rejection{Reason: "the periods before 7 had closed"}},
		{Input: "s", Kind: runtime.Late, Rejection: endpoint.Rejection{Reason: "the periods before 5 had closed"}},
	})
	same(t, "causes", each(causes, func(c *refusalCause) string { return fmt.Sprint(c.Count, " ", c.Reason) }),
		[]string{"2 the periods before 7 had closed", "1 it changed"})
}

// The band's mean must be what Aggregate makes of the same alternatives, and the readings those of the file.
func TestMeasurementsAgreeWithTheDiagram(t *testing.T) {
	const diagram = `period 1
		partition by site
		stream s(t time, site string key, c float) from "in.csv"
		clean { smooth s.c rate 2 per 1 }
		means = Aggregate(s, by: [site], c: avg(c))
		output means`
	s := finished(t, scratch(t, diagram, "t,site,c\n1,a,4\n1,b,9\n2,a,85\n3,a,4.5\n4,a,5\n"), "")
	got := get[measurementsAnswer](s, "measurements?relation=s&thing=a")
	same(t, "readings", each(got.Readings, func(r readingAnswer) string { return fmt.Sprint(r.Value, r.Fault) }), []string{"4", "4.5", "5", "85rate"})
	means := get[tuplesAnswer](s, "tuples?relation=means&all=1&search=site%3Da&sort=t").Tuples
	same(t, "periods", len(got.Band), len(means))
	for i, e := range got.Band {
		want, err := strconv.ParseFloat(*means[i].Values[2], 64)
		if err != nil || math.Abs(e.Mean-want) > 1e-6 || e.Min > e.Mean || e.Max < e.Mean {
			t.Errorf("got %+v, want a mean of %v", e, want)
		}
	}
	same(t, "things", get[sensorsAnswer](s, "sensors?relation=s").Things, []string{"a", "b"})
}

func TestAThingThatOnlyAConstraintPlaces(t *testing.T) {
	s := finished(t, figure2, "")
	places := get[whereAnswer](s, "where?value=b34").Things[0].Places
	same(t, "places", each(places, func(s spotAnswer) string { return fmt.Sprintf("%s %.1f", s.Place, s.P) }), []string{"S1 0.4", "S2 0.4", "S3 0.2"})
	same(t, "stays", get[historyAnswer](s, "history?value=b1").Histories[0].Stays[0].Place, "S1")
	same(t, "nothing", len(get[whereAnswer](s, "where?value=none").Things), 0)
}

// Whatever the span of a point, the means must add up to the tuples that there were.
func TestEmptyPeriodsCountAsNoTuples(t *testing.T) {
	const diagram = "period 1\nstream s(t time, v int) from \"in.csv\"\nrare = Filter(s, v = 0)\noutput rare"
	for _, periods := range []int{40, 4096} {
		input := rows("t,v", periods, func(i int) string { return fmt.Sprint(i, ",", (i+4)%8) })
		s := finished(t, scratch(t, diagram, input), "")
		var series seriesAnswer
		for !series.Complete {
			series = get[seriesAnswer](s, "series?relation=rare")
		}
		total := 0.0
		for _, p := range series.Tuples {
			total += p.Mean * float64(series.Span)
			if (p.Min == 0) != (p.MinID == "") || (p.Max == 0) != (p.MaxID == "") {
				t.Errorf("got the point %+v", p)
			}
		}
		same(t, "tuples", math.Round(total), float64(periods/8))
		if periods < mostPoints {
			same(t, "points", len(series.Tuples), periods)
		}
		same(t, "at first", []float64{float64(series.Tuples[0].Period), series.Tuples[0].Min}, []float64{0, 0})
	}
}

func TestASearchFindsWhatThePageShows(t *testing.T) {
	const diagram = "period 1s\nstream s(t time, name string key, price float) from \"in.csv\"\noutput s"
	s := finished(t, scratch(t, diagram, "t,name,price\n2024-03-01T02:59:00Z,a,1019.88\n2024-03-01T03:02:59Z,\"1,019\",7\n"), "")
	for search, want := range map[string]int{
		"02:59": 1, "t=03:02:59": 1, "2024-03-01 02:59:00": 1, `t="2024-03-01 02:59:00"`: 1, "t=2024-03-01": 2, "t=2024-03-01T02:59:00Z": 1, "2024": 0,
		"price=1,019.88": 1, "price=1019.88": 1, "1,019": 2, "price=1,019": 0, "name=1019": 0,
	} {
		same(t, search, get[tuplesAnswer](s, "tuples?relation=s&all=1&search="+url.QueryEscape(search)).Matches, want)
	}
}

func TestTheLatestReadingsComeFirst(t *testing.T) {
	const diagram = "period 1\nstream s(t time, tag string key, at string key) from \"in.csv\"\noutput s"
	s := finished(t, scratch(t, diagram, "t,tag,at\n1.25,a,x\n1.5,a,x\n1,a,y\n"), "")
	got := get[readingsAnswer](s, "readings?relation=Readings(s)&value=a").Tuples
	same(t, "times", each(got, func(a tupleAnswer) string { return *a.Values[0] }), []string{"1.5", "1.25", "1"})
}
