package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestStreamsShareAPortByPath(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	s := newSite(t, `period 1
		stream till(t time, tag string) from "http://%[1]s/doors/till" with (idle: 1h, token: "secret")
		stream doors(t time, door string as @path[2]) from "http://%[2]s/doors/*" with (idle: 1h)
		output till to "till.csv"
		output doors to "out.csv"`, address, strings.Replace(address, "127.0.0.1", "localhost", 1))
	r := s.start()
	r.await("both streams", func() bool { return strings.Count(r.said.String(), "listening for posts") == 2 })
	var statuses []int
	for _, url := range []string{"%s/doors/till", "a:secret@%s/doors/till", "%s/doors/north", "%s/doors/s%%C3%%BCd/", "%s/doors/a/b"} {
		statuses = append(statuses, post(t, "http://"+fmt.Sprintf(url, address), reading(1)))
	}
	r.finish()
	wantText(t, fmt.Sprint(statuses), "[401 200 200 200 404]")
	wantText(t, s.read("till.csv")+s.read("out.csv"), "t,tag,p\n1,tag1,1\nt,door,p\n1,north,1\n1,süd,1\n")
	s.start("--in", "doors=http://"+address+"/doors/till/").wantFailure("till and doors listen at the same port and path")
}

func TestAReadersFullBatchIsTaken(t *testing.T) {
	t.Parallel()
	url := "http://" + testkit.FreeAddress(t)
	s := newSite(t, `period 1 stream reads(t time, tag string) from %q n = Aggregate(reads, n: count()) output n to "out.csv"`, url)
	r := s.start().awaitHealth()
	event := fmt.Sprintf(`{"t": 1, "tag": "a", "more": %q}`, strings.Repeat("x", 1000))
	if status := post(t, url, "["+strings.Repeat(event+",", 9999)+event+"]"); status != http.StatusOK {
		t.Errorf("the status is %d", status)
	}
	r.finish()
	wantText(t, s.read("out.csv"), "t,n,p\n1,10000,1\n")
}

// A hook is a server that takes results, when it is well.
type hook struct {
	t       *testing.T
	address string
	server  *httptest.Server

	mu sync.Mutex
	// trouble, if set, may answer a post in its place.
	trouble func(w http.ResponseWriter, r *http.Request, attempt int) bool
	posts   int
	keys    []string
	bodies  []string
	headers http.Header
}

func newHook(t *testing.T) *hook {
	h := &hook{t: t, address: testkit.FreeAddress(t)}
	h.start()
	t.Cleanup(h.stop)
	return h
}

func (h *hook) start() {
	listener, err := net.Listen("tcp", h.address)
	testkit.Must(h.t, err)
	h.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: h}}
	h.server.Start()
}

func (h *hook) stop() {
	h.server.CloseClientConnections()
	h.server.Close()
}

func (h *hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	h.mu.Lock()
	h.posts++
	attempt := h.posts
	trouble := h.trouble
	h.mu.Unlock()
	if err != nil || trouble != nil && trouble(w, r, attempt) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.keys = append(h.keys, r.Header.Get("Idempotency-Key"))
	h.bodies = append(h.bodies, string(body))
	h.headers = r.Header
}

func (h *hook) setTrouble(trouble func(http.ResponseWriter, *http.Request, int) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.trouble = trouble
}

func hang(_ http.ResponseWriter, r *http.Request, _ int) bool {
	<-r.Context().Done()
	return true
}

// taken returns the keys of the results, without those that came again.
func (h *hook) taken() (keys []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, key := range h.keys {
		if first := slices.Index(h.keys, key); first == i {
			keys = append(keys, key)
		} else if h.bodies[first] != h.bodies[i] {
			h.t.Errorf("%s came as %s and as %s", key, h.bodies[first], h.bodies[i])
		}
	}
	return keys
}

func keysUpTo(end int) string {
	var keys []string
	for n := range end {
		keys = append(keys, fmt.Sprintf("reads:%d:0", n))
	}
	return fmt.Sprint(keys)
}

func TestAWebhookThatRefusesFailsHangsAndRestarts(t *testing.T) {
	t.Parallel()
	h := newHook(t)
	troubles := []int{0, 500, 0, 401, 0, 0, 429, 302, 0, -1, 0, 0, -2, 0, 404, 503, 0, 0}
	h.setTrouble(func(w http.ResponseWriter, r *http.Request, attempt int) bool {
		switch status := troubles[min(attempt, len(troubles)-1)]; status {
		case 0:
			return false
		case -1:
			return hang(w, r, attempt)
		case -2:
			panic(http.ErrAbortHandler)
		default:
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "no: "+r.Header.Get("Authorization"), status)
			return true
		}
	})
	in := "http://" + testkit.FreeAddress(t)
	s := newSite(t, strings.TrimSpace(copying)+` with (token: %q, timeout: 1s)`, in, "http://"+h.address+"/hook?site=1", testkit.Password)
	awaitTaken := func(r *running, n int) {
		r.await(fmt.Sprint(n, " results"), func() bool { return len(h.taken()) >= n })
	}

	r := s.start("--store", "store").awaitHealth()
	post(t, in, readings(0, 21))
	awaitTaken(r, 20)
	h.stop()
	post(t, in, readings(21, 41))
	r.awaitIllness("the output reads to http")
	r.kill()

	r = s.start("--store", "store")
	r.awaitSaying("/hook?site=1 is down")
	r.awaitSaying("listening for posts")
	post(t, in, readings(41, 61))
	h.start()
	awaitTaken(r, 45)
	r.kill()

	h.setTrouble(hang)
	r = s.start("--store", "store")
	r.awaitSaying("listening for posts")
	post(t, in, readings(61, 81))
	r.awaitIllness("the output reads to http")
	r.pause()
	r.awaitSaying("the next run with this store sends them")

	h.setTrouble(nil)
	r = s.start("--store", "store").awaitHealth()
	awaitTaken(r, 80)
	r.finish()
	wantText(t, fmt.Sprint(h.taken()), keysUpTo(81))
	wantText(t, h.bodies[0], `{"t":0,"tag":"tag0","p":1,"_id":"reads:0:0"}`)
	wantText(t, h.headers.Get("Authorization")+" "+h.headers.Get("Content-Type"), "Bearer "+testkit.Password+" application/json")
}

func TestAResultThatAWebhookRefuses(t *testing.T) {
	t.Parallel()
	h := newHook(t)
	h.setTrouble(func(w http.ResponseWriter, r *http.Request, _ int) bool {
		refused := r.Header.Get("Idempotency-Key") == "reads:3:0"
		if refused {
			http.Error(w, "no such\ntag", http.StatusUnprocessableEntity)
		}
		return refused
	})
	s := newSite(t, copying, "in.csv", "http://"+h.address)
	s.write("in.csv", readings(0, 6))
	s.start("--store", "store").wantFailure(`reads:3:0 was refused: the server answered 422 Unprocessable Entity: "no such tag"`)
	s.start("--store", "store", "--rejects", "rejects.jsonl").wantSuccess()
	s.start("--store", "store").wantSuccess()
	wantText(t, fmt.Sprint(h.keys), strings.Replace(keysUpTo(6), "reads:3:0 ", "", 1))
	if !strings.Contains(s.read("rejects.jsonl"), "tag3") {
		t.Errorf("the rejects are %s", s.read("rejects.jsonl"))
	}
}

func TestAWebhookTakesEPCIS(t *testing.T) {
	t.Parallel()
	h := newHook(t)
	s := newSite(t, `period 1s
		stream reads(t time, epc string, bizStep string) from "in.csv"
		output reads to "http://%s/capture" with (format: "epcis")
		output reads to "events.json" with (format: "epcis")`, h.address)
	s.write("in.csv", "t,epc,bizStep\n2026-03-14 09:00:00,3074257BF7194E4000001A85,shipping\n2026-03-14 09:00:00,B2,shipping\n")
	s.start("--store", "store").wantSuccess()
	events := func(documents ...string) (all []string) {
		for _, text := range documents {
			var document struct {
				Body struct{ EventList []json.RawMessage } `json:"epcisBody"`
			}
			testkit.Must(t, json.Unmarshal([]byte(text), &document))
			for _, event := range document.Body.EventList {
				all = append(all, string(event))
			}
		}
		return all
	}
	if posted := events(h.bodies...); len(h.bodies) != 2 || !slices.Equal(posted, events(s.read("events.json"))) {
		t.Errorf("it posted %s", h.bodies)
	}
	wantText(t, h.headers.Get("Content-Type"), "application/ld+json")
}

func TestAFullOutboxHoldsUpTheRunButNoSignal(t *testing.T) {
	t.Parallel()
	h := newHook(t)
	h.setTrouble(hang)
	s := newSite(t, copying, "in.csv", "http://"+h.address)
	var rows strings.Builder
	for n := range 300_000 {
		fmt.Fprintf(&rows, "%d,a\n", n/1000)
	}
	s.write("in.csv", "t,tag\n"+rows.String())
	stop := syscall.SIGHUP
	if signal.Ignored(stop) { // as under nohup
		stop = syscall.SIGTERM
	}
	for _, c := range []struct {
		flags  []string
		status int
		saying string
	}{
		{nil, 130, "results did not reach http://"},
		{[]string{"--follow"}, 1, "results did not reach http://"},
		{[]string{"--follow", "--store", "store"}, 0, "the next run with this store sends them"},
	} {
		r := s.start(c.flags...)
		r.await("a full outbox", func() bool {
			_, metrics := r.get("/metrics")
			return strings.Contains(metrics, `surmise_output_waiting{node="reads",scheme="http"} 101000`)
		})
		r.signal(stop)
		if status := r.status(); status != c.status || !strings.Contains(r.said.String(), c.saying) {
			t.Errorf("with %v the status is %d", c.flags, status)
		}
	}
}

func TestRetentionSparesWhatAnOutputIsOwed(t *testing.T) {
	t.Parallel()
	h := newHook(t)
	h.stop()
	const end = 3000
	s := newSite(t, copying, "in.csv", "http://"+h.address)
	for last := 500; last <= end; last += 500 {
		s.write("in.csv", readings(0, last))
		r := s.start("--follow", "--store", "store", "--retain", "10")
		r.await("the readings", func() bool {
			_, metrics := r.get("/metrics")
			return strings.Contains(metrics, fmt.Sprintf(`scheme="http"} %d`, last-1))
		})
		r.kill()
	}
	h.start()
	r := s.start("--follow", "--store", "store", "--retain", "10")
	r.await("the results", func() bool { return len(h.taken()) >= end-1 })
	r.pause()
	wantText(t, fmt.Sprint(h.taken()), keysUpTo(end-1))
}

func TestTheDockPostsWrongLoadsAndWritesShippingEvents(t *testing.T) {
	t.Parallel()
	h := newHook(t)
	s := site{t, t.TempDir()}
	testkit.Must(t, os.CopyFS(s.dir, os.DirFS("../../examples/dock")))
	s.write("d.qd", strings.ReplaceAll(s.read("notify.qd"), "${HOOK_URL}", "http://"+h.address))
	s.start("--store", "store").wantSuccess()
	var faults []string
	for _, body := range h.bodies {
		var posted struct{ Pallet, Fault string }
		testkit.Must(t, json.Unmarshal([]byte(body), &posted))
		faults = append(faults, posted.Pallet+" "+posted.Fault)
	}
	wantText(t, strings.Join(faults, ", "), "P4 wrong door, P8 extra, P3 missing, P4 missing")
	var document struct {
		Body struct{ EventList []struct{ BizStep string } } `json:"epcisBody"`
	}
	testkit.Must(t, json.Unmarshal([]byte(s.read("events.jsonld")), &document))
	wantText(t, fmt.Sprint(document.Body.EventList), "[{shipping} {shipping} {shipping} {shipping} {shipping}]")
}
