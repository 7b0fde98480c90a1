package web

// How the page keeps up with a run, and with the address.

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
)

func adding(n tuple.Value) diagrams.Extensions {
	apply := func(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) { return args[0] + n, nil }
	return diagrams.Extensions{Functions: []*scalar.Function{{Name: "bump", Params: []tuple.Type{tuple.Int}, Result: tuple.Int, Apply: apply}}}
}

// tampered serves a store whose node "bumped" now gives other values than it did.
func tampered(t *testing.T) *site {
	const diagram = `period 1
		stream s(t time, tag string key, place string key, v int) from "in.csv"
		bumped = Map(s, tag, place, w: bump(v))
		names = Map(bumped, tag)
		output names`
	job := Job{Path: scratch(t, diagram, "t,tag,place,v\n1,a,hall,1\n2,a,hall,2\n"), Store: t.TempDir(), Extensions: adding(1)}
	testkit.Must(t, RunJob(t.Context(), job))
	return serve(t, Config{Dir: job.Store, Extensions: adding(2)})
}

func warnOfADifferentReplay(b tab) {
	b.open(tampered(b.T).url + "#node=bumped&period=1")
	b.sees("#notices", "The replay does not reproduce the store, so this answer may be wrong: bumped had other tuples")
	b.click(`.node[data-relation="names"]`, "")
	b.lacks("#notices", "replay")
}

const beforeEdit = "period 1\nstream s(t time, a int, b int) from \"in.csv\"\nm = Map(s, first: a, second: b)\noutput m"

// edit swaps the columns of beforeEdit's output, renames one, and runs a later reading.
func edit(t *testing.T, path, store string) {
	edited := strings.Replace(beforeEdit, "first: a, second: b", "other: b, first: a", 1)
	testkit.Must(t, os.WriteFile(path, []byte(edited), 0o666))
	testkit.Must(t, os.WriteFile(filepath.Join(filepath.Dir(path), "in.csv"), []byte("t,a,b\n1,11,12\n2,21,22\n"), 0o666))
	testkit.Must(t, RunJob(t.Context(), Job{Path: path, Store: store}))
}

func followAnEdit(b tab) {
	path := scratch(b.T, beforeEdit, "t,a,b\n1,11,12\n")
	s := serve(b.T, Config{Dir: stored(b.T, path)})
	b.open(s.url + "#node=m")
	b.sees("#tuples table", "firstsecondp1112")
	edit(b.T, path, s.config.Dir)
	b.sees("#tuples table", "otherfirstp2221")
}

func outliveColumns(b tab) {
	path := scratch(b.T, beforeEdit, "t,a,b\n1,11,12\n")
	s := serve(b.T, Config{Dir: stored(b.T, path)})
	b.open(s.url + "#node=m&all=1&sort=-second")
	b.sees("#tuples table", "1112")
	edit(b.T, path, s.config.Dir)
	b.sees("#tuples tbody tr:last-child", "1not recorded11")
	same(b.T, "nulls", get[tuplesAnswer](s, "tuples?relation=m&all=1&search=null").Matches, 0)
	b.click("#tuples tr:last-child .why", "")
	b.sees("#lineage .subject", "other not recorded first 11")

	b.open(finished(b.T, figure2, "").url + "#view=places&thing=gone&place=sid")
	b.sees("#places", "b34")
}

func surviveARestart(b tab) {
	s := finished(b.T, figure2, "")
	b.open(s.url)
	b.sees("#tuples", "0.2644")
	testkit.Must(b, s.Close())
	b.eventually(element("#state", "Not answering"))
	next, input := running(b.T, liveDiagram, "")
	s.restart(next.config)
	b.sees("main", "Waiting for the first period")
	fmt.Fprint(input, "t,tag,place\n1,anew,hall\n2,anew,hall\n")
	b.sees("#tuples", "anew")
}

func tellOfTrouble(b tab) {
	var quiet atomic.Int64
	var down atomic.Pointer[[]string]
	down.Store(new([]string))
	b.open(serve(b.T, Config{
		Dir: stored(b.T, figure2), Running: always(true), Down: func() []string { return *down.Load() },
		since: func(time.Time) time.Duration { return time.Duration(quiet.Load()) },
	}).url)
	b.sees("#state", "Live")
	quiet.Store(int64(5 * time.Minute))
	b.sees("#state", "No new period for 5 minutes")
	down.Store(&[]string{"sightings", "the output result to mqtt"})
	b.sees("#state", "Disconnected")
	b.sees("#notices", "sightings, the output result to mqtt")
}

// retryARequest goes through a proxy that fails each route once, and then hangs.
func retryARequest(b tab) {
	target, err := url.Parse(finished(b.T, figure2, "").url)
	testkit.Must(b, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	failed := map[string]*atomic.Bool{"/api/diagram": {}, "/api/tuples": {}, "/api/why": {}}
	var hung atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch once := failed[r.URL.Path]; {
		case hung.Load():
			<-r.Context().Done()
		case once != nil && !once.Swap(true):
			http.Error(w, "bad gateway", http.StatusBadGateway)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	b.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	b.open(front.URL)
	b.click("#tuples td", "0.2644")
	b.sees("#lineage", "It rests on 30 readings")
	b.sees("#state", "Finished")
	hung.Store(true)
	b.eventually(element("#state", "Not answering"))
}

func chooseTimes(b tab) {
	const diagram = "period 1m\ntimezone \"Europe/Oslo\"\nstream s(t time, v int) from \"in.csv\"\noutput s"
	s := finished(b.T, scratch(b.T, diagram, "t,v\n2024-03-01T09:05:00,111\n2024-03-01T09:06:00,222\n2024-03-01T09:07:00,333\n"), "")
	showsTime := func(text string) { b.until(fmt.Sprintf(`document.querySelector("#time").value === %q`, text)) }
	b.open(s.url + "#node=s")
	b.sees("#clock", "Europe/Oslo")
	b.until(fmt.Sprintf(`location.hash.includes("period=%d")`, get[runAnswer](s, "run").Latest.Period))

	b.fill("#time", "9:05"+kb.Enter)
	b.sees("#tuples", "111")
	b.fill("#time", "2030-01-01"+kb.Enter)
	b.sees("#notices", "There is no period at 2030-01-01 00:00:00: the store goes from 2024-03-01 09:05:00 to")
	showsTime("2024-03-01 09:07:00")
	b.fill("#time", "noon"+kb.Enter)
	b.sees("#notices", "is not a time")
	showsTime("2024-03-01 09:07:00")
	b.fill("#time", "09:06"+kb.Escape)
	showsTime("2024-03-01 09:07:00")
	b.press("[")
	b.sees("#tuples", "222")
	b.lacks("#notices", "no period")
}

func tellRepeatedHoursApart(b tab) {
	const diagram = "period 30m\ntimezone \"Europe/Oslo\"\nstream s(t time, v int) from \"in.csv\"\noutput s"
	s := finished(b.T, scratch(b.T, diagram, "t,v\n2024-10-27T00:30:00Z,111\n2024-10-27T01:30:00Z,222\n2024-10-27T02:00:00Z,333\n"), "")
	b.open(s.url + "#node=s&all=1")
	b.sees("#tuples tbody", "03:00:00333100%Why?02:30:00+01:00222100%Why?02:30:00+02:00111")
	b.fill("#time", "2:30:00+02:00"+kb.Enter)
	b.until(`document.querySelector("#time").value === "2024-10-27 02:30:00+02:00"`)
	b.lacks("#tuples", "222")
}
