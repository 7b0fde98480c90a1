package watermark

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/internal/testkit/runs"
	"github.com/surmise-spe/surmise/runtime"
)

// A site is a gate and its driver, under a clock that the test moves.
type site struct {
	*testing.T
	diagram  *diagrams.Diagram
	driver   *runtime.Driver
	gate     *Gate
	streams  []*Stream
	sink     runs.Recorder
	pending  []runtime.Arrival
	now      time.Time
	refused  int
	warnings string
}

func newSite(t *testing.T, text string) *site {
	diagram, err := diagrams.Compile("site.qd", []byte(text), diagrams.Extensions{})
	testkit.Must(t, err)
	s := &site{T: t, diagram: diagram, now: today}
	s.start(nil)
	return s
}

func (s *site) start(resume *runtime.Resumption) {
	s.driver = runtime.NewDriver(runtime.DriverConfig{Graph: s.diagram.Graph, Sink: &s.sink, Resume: resume})
	s.gate = NewGate(s.driver, s.diagram.ByArrival, s)
	s.streams = nil
	for _, in := range s.diagram.Inputs {
		options := OptionsOf(in.Source, s.diagram.Lateness)
		options.Shared = true
		s.streams = append(s.streams, s.gate.Add(in.Name, "test", in.Relation, options))
	}
	if resume != nil {
		resume.Pending = s.pending
		testkit.Must(s, s.gate.Restore(resume, s.now))
	}
	for _, stream := range s.streams {
		stream.SetConnected(true, s.now)
	}
}

func (s *site) restartAfter(down time.Duration) {
	s.now = s.now.Add(down)
	s.start(s.driver.Snapshot())
}

func (s *site) Refused(_ string, _ runtime.NoteKind, rows []endpoint.Rejection) error {
	s.refused += len(rows)
	return nil
}

func (s *site) Warn(_, message string) { s.warnings += message + "\n" }

// post delivers readings with the given times to a stream.
func (s *site) post(stream int, times ...tuple.Value) {
	readings := tuple.NewBatch(s.diagram.Graph.Relations[s.streams[stream].readings].Schema, s.driver.Dictionary())
	for _, t := range times {
		readings.AppendRow(t)
	}
	arrival, err := s.streams[stream].Admit(endpoint.Delivery{Readings: readings}, s.now)
	testkit.Must(s, err)
	s.pending = append(s.pending, arrival)
	testkit.Must(s, s.gate.Advance(s.Context(), s.now))
}

// ago returns the time of a reading of the given age.
func (s *site) ago(age time.Duration) tuple.Value { return tuple.Value(s.now.Add(-age).UnixNano()) }

// backlog returns a reading for each tenth of a second of the given span, up to now.
func (s *site) backlog(span time.Duration) (times []tuple.Value) {
	for age := span; age >= 0; age -= time.Second / 10 {
		times = append(times, s.ago(age))
	}
	return times
}

func (s *site) listen(span time.Duration) {
	for end := s.now.Add(span); s.now.Before(end); {
		s.now = s.now.Add(Tick)
		testkit.Must(s, s.gate.Advance(s.Context(), s.now))
	}
}

// lag returns how far the closed periods are behind the clock.
func (s *site) lag() time.Duration {
	return s.now.Sub(time.Unix(0, int64(s.diagram.Graph.Clock.Start(s.driver.Progress().Closed))))
}

func (s *site) wantNothingLost(within time.Duration) {
	s.Helper()
	if s.refused > 0 || !s.driver.Progress().Started || s.lag() > within {
		s.Errorf("%d readings were refused, and the run is %v behind; want none, and at most %v", s.refused, s.lag(), within)
	}
}

func TestOneSendersBacklogMakesNoOtherLate(t *testing.T) {
	outages := map[string]func(*site){
		"a stall":   func(s *site) { s.now = s.now.Add(8 * time.Second) },
		"a restart": func(s *site) { s.restartAfter(8 * time.Second) },
		"a lost connection": func(s *site) {
			s.streams[0].SetConnected(false, s.now)
			s.listen(8 * time.Second)
			s.streams[0].SetConnected(true, s.now)
		},
	}
	for name, outage := range outages {
		for _, lateness := range []time.Duration{0, time.Second, 20 * time.Second} {
			t.Run(fmt.Sprint(name, " with lateness ", lateness), func(t *testing.T) {
				s := newSite(t, fmt.Sprintf("period 1s lateness %v stream s(t time)", lateness))
				for range 30 {
					s.listen(time.Second)
					s.post(0, s.ago(0))
				}
				outage(s)
				s.post(0, s.backlog(8*time.Second)...)
				slow := 2*time.Second + lateness
				s.listen(slow)
				s.post(0, s.backlog(8*time.Second+slow)...)
				for range 10 {
					s.listen(time.Second)
					s.post(0, s.ago(0))
				}
				s.wantNothingLost(lateness + time.Second)
			})
		}
	}
}

func TestAnOutageDuringACatchUpMakesNothingLate(t *testing.T) {
	for name, second := range map[string]func(*site){
		"a restart": func(s *site) {
			s.restartAfter(8 * time.Second)
			s.post(0, s.backlog(8*time.Second)...)
			s.restartAfter(0)
		},
		"a backlog before the connection is announced": func(s *site) {
			s.streams[0].SetConnected(false, s.now)
			s.listen(8 * time.Second)
			s.post(0, s.backlog(8*time.Second)...)
			s.streams[0].SetConnected(true, s.now)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "period 1s stream s(t time)")
			s.post(0, s.backlog(2*time.Second)...)
			second(s)
			s.listen(2 * time.Second)
			s.post(0, s.backlog(10*time.Second)...)
			s.listen(10 * time.Second)
			s.wantNothingLost(5 * time.Second)
		})
	}
}

func TestSendersThatWaitedForANewRunMakeEachOtherNothingLate(t *testing.T) {
	s := newSite(t, "period 1s stream s(t time)")
	s.post(0, s.backlog(8*time.Second)...)
	s.listen(2 * time.Second)
	s.post(0, s.backlog(10*time.Second)...)
	s.listen(10 * time.Second)
	s.wantNothingLost(5 * time.Second)
}

func TestAServerThatHangsIsNotSilent(t *testing.T) {
	s := newSite(t, "period 1s stream s(t time)")
	s.listen(700 * time.Millisecond)
	s.streams[0].Answered(s.now, s.now)
	s.post(0, s.ago(0))
	s.listen(2 * time.Second)
	s.post(0, s.backlog(2*time.Second)...)
	for range 20 {
		s.listen(time.Second)
		s.streams[0].Answered(s.now, s.now)
	}
	s.wantNothingLost(5 * time.Second)
}

func TestASilentStreamMakesUpAnOutage(t *testing.T) {
	const outage = 5 * time.Minute
	for _, slow := range []time.Duration{0, time.Hour} {
		s := newSite(t, "period 1s stream s(t time)")
		s.post(0, s.ago(slow))
		s.listen(10 * time.Second)
		s.now = s.now.Add(outage)
		s.listen(outage + 10*time.Second)
		if lag := s.lag() - slow; lag < 0 || lag > 5*time.Second {
			t.Errorf("with a clock that is %v slow, the run lags by %v", slow, lag)
		}
	}
}

func TestSparsePlainNumbersAreNoWildLeap(t *testing.T) {
	s := newSite(t, "period 1 stream s(t time)")
	for n := range 1000 {
		s.post(0, tuple.Value(10*n)*tuple.TicksPerUnit)
	}
	s.listen(10 * time.Second)
	if closed := s.driver.Progress().Closed; closed != 9991 || s.warnings != "" {
		t.Errorf("periods are open from %d, and the warnings are %q", closed, s.warnings)
	}
}

func TestAStopClosesNoPeriodThatHasABacklog(t *testing.T) {
	s := newSite(t, "period 1s lateness 1m stream s(t time)")
	s.post(0, s.backlog(10*time.Second)...)
	_, err := s.streams[0].Admit(endpoint.Delivery{Backlog: new(s.ago(5 * time.Second))}, s.now)
	testkit.Must(t, err)
	testkit.Must(t, s.gate.Drain(t.Context(), s.now))
	if s.lag() != 5*time.Second {
		t.Errorf("the last %v are open", s.lag())
	}
}

func TestASenderThatAlwaysLagsDoesNotFreezeACatchUp(t *testing.T) {
	s := newSite(t, "period 1s stream s(t time)")
	s.post(0, s.ago(0))
	s.now = s.now.Add(20 * time.Second)
	for range 100 {
		s.post(0, s.ago(0), s.ago(10*time.Second))
		s.listen(time.Second)
	}
	s.wantNothingLost(20 * time.Second)
}

func TestAnIsolatedReadingsPeriodClosesPromptly(t *testing.T) {
	for lateness, wait := range map[string]time.Duration{"0s": 1300 * time.Millisecond, "2s": 3040 * time.Millisecond} {
		s := newSite(t, "period 1s lateness "+lateness+" stream s(t time)")
		s.listen(time.Minute)
		s.post(0, s.ago(0))
		s.listen(wait)
		if len(s.sink.Periods) != 1 {
			t.Errorf("with lateness %s, %d periods had run after %v, want 1", lateness, len(s.sink.Periods), wait)
		}
	}
}

func TestASenderOfBatchesIsWaitedFor(t *testing.T) {
	s := newSite(t, "period 1s stream s(t time)")
	for range 20 {
		s.listen(2500 * time.Millisecond)
		s.post(0, s.backlog(2400*time.Millisecond)...)
	}
	s.wantNothingLost(time.Second)
}

func TestALateRowDoesNotFreezeAQuietRun(t *testing.T) {
	for _, behind := range []time.Duration{0, 24 * time.Hour} {
		s := newSite(t, "period 1s stream s(t time)")
		s.post(0, s.ago(behind))
		s.listen(45 * time.Second)
		s.post(0, s.ago(behind+44*time.Second))
		s.listen(10 * time.Second)
		if lag := s.lag() - behind; s.refused != 1 || lag > 8*time.Second {
			t.Errorf("%v behind: %d rows were late, and the run lags by %v", behind, s.refused, lag)
		}
	}
}

func TestEachStreamHasItsOwnLateness(t *testing.T) {
	s := newSite(t, `period 1s stream fast(t time) stream slow(t time) with (lateness: 30s)`)
	for range 60 {
		s.post(0, s.ago(0))
		s.listen(time.Second)
	}
	s.post(1, s.ago(29*time.Second))
	s.wantNothingLost(32 * time.Second)
}

func TestAClockThatIsAheadAndThenMendedLosesNothing(t *testing.T) {
	for _, ahead := range []time.Duration{5 * time.Minute, 2 * time.Hour, 24 * time.Hour} {
		s := newSite(t, "period 1s stream s(t time)")
		for i := range 20 {
			if i == 10 {
				ahead = 0
			}
			s.post(0, s.ago(-ahead))
			s.listen(time.Second)
		}
		s.wantNothingLost(2 * time.Second)
		if !strings.Contains(s.warnings, "in the future") {
			t.Errorf("the warnings are %q", s.warnings)
		}
	}
}

func TestAStreamMayBeAllowedToRunAhead(t *testing.T) {
	s := newSite(t, "period 1s stream s(t time) with (ahead: 3h)")
	for range 10 {
		s.post(0, s.ago(-2*time.Hour))
		s.listen(time.Second)
	}
	s.wantNothingLost(2*time.Second - 2*time.Hour)
}

func TestAFewWildReadingsLockNothingOut(t *testing.T) {
	const unit = tuple.TicksPerUnit
	s := newSite(t, "period 1 stream s(t time)")
	s.post(0, 1*unit, 2*unit)
	s.post(0, 1773478801*unit, 1773478802*unit)
	s.listen(time.Minute)
	testkit.Must(t, s.gate.Drain(t.Context(), s.now))
	s.restartAfter(time.Second)
	s.listen(time.Minute)
	s.post(0, 4*unit, 5*unit)
	s.listen(10 * time.Second)
	if closed := s.driver.Progress().Closed; s.refused > 0 || closed != 6 || !strings.Contains(s.warnings, "too far ahead") {
		t.Errorf("%d were refused, periods are open from %d, and the warnings are %q", s.refused, closed, s.warnings)
	}
}

func TestAStreamThatStaysFarAheadIsFollowedLoudly(t *testing.T) {
	s := newSite(t, "period 1s stream s(t time)")
	const century = 100 * 365 * 24 * time.Hour
	for range 10 {
		s.post(0, s.ago(-century))
		s.listen(time.Second)
	}
	s.wantNothingLost(3*time.Second - century)
	if !strings.Contains(s.warnings, "surmise rewind") {
		t.Errorf("the warnings are %q", s.warnings)
	}
}

func TestByArrivalAReadingsTimeIsItsArrival(t *testing.T) {
	s := newSite(t, "period 1s by arrival stream s(t time)")
	s.post(0, tuple.Null, 5)
	s.listen(time.Second)
	readings := s.sink.Periods[0].Batches[s.streams[0].readings]
	if want := tuple.Value(today.UnixNano()); readings.Len != 2 || readings.Cols[0][0] != want || readings.Cols[0][1] != want {
		t.Errorf("the times are %v, want %v", readings.Cols[0], want)
	}
}
