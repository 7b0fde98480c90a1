//go:build unix

package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// Most outages outlast the lateness, which therefore does not hide them.
const (
	longestOutage = 6 * time.Second
	chaosDiagram  = `period 250ms
lateness 2s
stream reads(t time, sender int %s, n int %[1]s) from %q
totals = Aggregate(reads, by: [sender], window: 2s, every: 1s, total: sum(n))
output reads to "reads.csv"
output reads to "%s?table=%s"
output totals to %q
`
)

func numberFromEnvironment(t *testing.T, name, otherwise string) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
	testkit.Must(t, err)
	return n
}

// The faults are shared among the routes. The seed fixes their kinds, order and lengths.
func TestChaosLeavesTheOutputOfABatchRun(t *testing.T) {
	t.Parallel()
	faults := numberFromEnvironment(t, "SURMISE_CHAOS_FAULTS", "24")
	seed := numberFromEnvironment(t, "SURMISE_CHAOS_SEED", "1")
	// They only wait, so they need not take turns as parallel tests do.
	var all sync.WaitGroup
	for i, way := range routes {
		random := rand.New(rand.NewPCG(uint64(seed), uint64(i)))
		share := (faults + i) / len(routes)
		all.Go(func() { t.Run(way.name, func(t *testing.T) { testChaos(t, way.open, share, random) }) })
	}
	all.Wait()
}

func testChaos(t *testing.T, open func(*testing.T) route, faults int, random *rand.Rand) {
	c := &chaos{database: testkit.StartPostgres(t), route: open(t), random: random, counts: map[string]int{}}
	key := ""
	if c.repeats {
		key = "key"
	}
	c.site = newSite(t, chaosDiagram, key, c.in, c.database.URL, "live", c.out)
	c.startRun()
	c.run.awaitHealth()
	stopSending := startSenders(t, c.send)
	c.inflict(faults)
	sent := stopSending()
	c.awaitPeriod(time.Now().Add(3 * time.Second)) // when the last window has closed
	c.run.finish()

	hook := startCollector(t)
	batch := newSite(t, chaosDiagram, key, "sent.jsonl", c.database.URL, "batch", hook.url)
	batch.write("sent.jsonl", sent)
	batch.start("--store", "store").wantSuccess()

	count := strings.Count(sent, "\n")
	t.Logf("%d readings, through the faults %v", count, c.counts)
	if got := c.read("reads.csv"); got != batch.read("reads.csv") || strings.Count(got, "\n") != 1+count {
		difference := diff.Diff("batch", []byte(batch.read("reads.csv")), "live", []byte(got))
		t.Errorf("the file has %d rows:\n%.1500s\n%.1500s", strings.Count(got, "\n")-1, difference, c.read("rejects.csv"))
	}
	db := openDatabase(t, "pgx", c.database.URL)
	if same := db.count("(TABLE live INTERSECT TABLE batch) AS same"); same != count || db.count("live") != count {
		t.Errorf("the table has %d rows, and %d are the batch run's", db.count("live"), same)
	}
	want := hook.results()
	if got := c.results(); len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("the server has %d totals, which differ from the batch run's %d", len(got), len(want))
	}
}

// A chaos is a live run, and all that can fail around it.
type chaos struct {
	site
	route
	database *testkit.Postgres
	run      *running
	random   *rand.Rand
	counts   map[string]int
}

type fault struct {
	victim, kind string
	begin, end   func()
}

func (c *chaos) startRun() {
	c.run = c.start(append(c.flags, "--store", "store", "--rejects", "rejects.csv")...)
}

func (c *chaos) faults() []fault {
	signal := func(s os.Signal) func() { return func() { c.run.signal(s) } }
	terminate := func() {
		c.run.signal(syscall.SIGTERM)
		c.run.status() // which depends on whether it had started
	}
	all := []fault{
		{"run", "kill", func() { c.run.kill() }, c.startRun},
		{"run", "restart", terminate, c.startRun},
		{"run", "pause", signal(syscall.SIGSTOP), signal(syscall.SIGCONT)},
		{"database", "restart", c.database.Stop, c.database.Start},
	}
	if c.broker != nil {
		all = append(all, fault{"broker", "restart", c.stopBroker, c.broker.Start}, fault{"broker", "pause", c.broker.Pause, c.broker.Resume})
	}
	return all
}

// inflict deals faults from shuffled decks, so that even a short test has every kind.
// Some overlap, and many come while the run is still catching up from the last.
func (c *chaos) inflict(count int) {
	var deck []fault
	for len(deck) < count {
		more := c.faults()
		c.random.Shuffle(len(more), func(i, j int) { more[i], more[j] = more[j], more[i] })
		deck = append(deck, more...)
	}
	for deck = deck[:count]; len(deck) > 0; {
		together := 1
		if len(deck) > 1 && deck[0].victim != deck[1].victim && c.random.IntN(2) == 0 {
			together = 2
		}
		c.overlap(deck[:together])
		deck = deck[together:]
		time.Sleep(time.Duration(min(c.random.ExpFloat64(), 4) * float64(2*time.Second)))
	}
}

// overlap begins each fault within the one before, and mends them even if the test fails.
func (c *chaos) overlap(faults []fault) {
	if len(faults) == 0 {
		return
	}
	f := faults[0]
	c.t.Logf("%s: %s of the %s", time.Now().UTC().Format("15:04:05.000"), f.kind, f.victim)
	c.counts[f.victim+" "+f.kind]++
	f.begin()
	defer f.end()
	time.Sleep(time.Duration(c.random.Int64N(int64(longestOutage))))
	c.overlap(faults[1:])
}

// awaitPeriod waits until the run has got to a time, and its servers have every result.
func (c *chaos) awaitPeriod(at time.Time) {
	c.run.await("the last results", func() bool {
		_, metrics := c.run.get("/metrics")
		reached := false
		for line := range strings.Lines(metrics) {
			fields := strings.Fields(line)
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64) // a comment has none
			reached = reached || fields[0] == "surmise_period_start" && value > float64(at.Unix())
			if strings.HasPrefix(line, "surmise_output_waiting") && value > 0 {
				return false
			}
		}
		return reached
	})
}

// startSenders starts two readers, which keep what they cannot send. One tries again
// sooner, so its backlog comes first. Stop returns all their readings, once those are sent.
func startSenders(t *testing.T, send func(sender int, message string) error) (stop func() string) {
	const interval = 100 * time.Millisecond
	began := time.Now()
	stopping := make(chan struct{})
	var ended time.Time
	isOver := func(at time.Time) bool {
		select {
		case <-stopping:
			return at.After(ended)
		default:
			return t.Context().Err() != nil
		}
	}
	var sent transcript
	var senders sync.WaitGroup
	t.Cleanup(senders.Wait)
	for sender, retry := range []time.Duration{interval, 1500 * time.Millisecond} {
		senders.Go(func() {
			timeOf := func(n int) time.Time { return began.Add(time.Duration(n) * interval) }
			for n := 0; !isOver(timeOf(n)); {
				time.Sleep(time.Until(timeOf(n)))
				message := ""
				for most := n + 10; n < most && !timeOf(n).After(time.Now()); n++ {
					message += fmt.Sprintf(`{"t": %q, "sender": %d, "n": %d}`+"\n", timeOf(n).UTC().Format(time.RFC3339Nano), sender, n)
				}
				for send(sender, message) != nil && t.Context().Err() == nil {
					time.Sleep(retry)
				}
				_, _ = sent.Write([]byte(message)) // it cannot fail
			}
		})
	}
	return func() string {
		ended = time.Now()
		close(stopping)
		senders.Wait()
		return sent.String()
	}
}
