package watermark

import (
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A scene drives the watermark of a stream with periods of one second.
type scene struct {
	*testing.T
	mark *watermark
	now  time.Time
}

var (
	today   = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	oldLog  = today.AddDate(0, -1, 0)
	stopped = time.Date(1972, 1, 1, 0, 0, 0, 0, time.UTC)
	wild    = today.AddDate(70, 0, 0)
)

func newScene(t *testing.T, lateness time.Duration) *scene {
	clock := runtime.Clock{Type: tuple.Timestamp, Length: int64(time.Second), Zone: time.UTC}
	s := &scene{T: t, mark: newWatermark(clock, Options{Lateness: lateness, Idle: defaultIdle}, func(string) {}), now: today}
	s.mark.setConnected(true, s.now)
	return s
}

func (s *scene) read(base time.Time, seconds int) {
	s.mark.observe(base.Add(time.Duration(seconds)*time.Second).UnixNano(), s.now)
}

func (s *scene) wait(seconds int) { s.now = s.now.Add(time.Duration(seconds) * time.Second) }

func (s *scene) wantOpenFrom(base time.Time, seconds int64) {
	s.Helper()
	reached, _ := s.mark.time(0, s.now)
	if got := s.mark.period(reached - int64(s.mark.Lateness)); got != base.Unix()+seconds {
		s.Fatalf("periods are open from %v, want %v + %ds", time.Unix(got, 0).UTC(), base, seconds)
	}
	s.mark.committed = true
}

func TestAnOldLogClosesItsPeriodsAsItReplays(t *testing.T) {
	s := newScene(t, 2*time.Second)
	for i := range 100 {
		s.read(oldLog, i)
	}
	s.wantOpenFrom(oldLog, 97)
}

func TestAQuietSourceLetsTimeRunOn(t *testing.T) {
	// A stream on our clock need not be idle first.
	for base, want := range map[time.Time]int64{today: 62, stopped: 60} {
		s := newScene(t, 0)
		s.read(base, 0)
		s.wantOpenFrom(base, 0)
		s.wait(63)
		s.wantOpenFrom(base, want)
	}
}

func TestADisconnectedSourceIsNotQuiet(t *testing.T) {
	s := newScene(t, 0)
	s.read(today, 0)
	s.wantOpenFrom(today, 0)
	s.mark.setConnected(false, s.now)
	s.wait(600)
	s.wantOpenFrom(today, 0)
	s.mark.setConnected(true, s.now)
	s.wait(2)
	s.wantOpenFrom(today, 3) // at twice our pace, to make up the outage
}

// A run may have been stopped with one file's backlog in its store, and another's unread.
func TestReadingsCloseNothingUntilTheSourceIsConnected(t *testing.T) {
	mark := newWatermark(runtime.Clock{Type: tuple.Timestamp, Length: int64(time.Second)}, Options{Idle: defaultIdle}, nil)
	mark.observe(today.UnixNano(), today)
	if reached, _ := mark.time(0, today); reached != never {
		t.Errorf("the stream has got to %s", mark.text(reached))
	}
}

func TestOneFutureReadingMovesNothing(t *testing.T) {
	for _, leap := range []time.Time{wild, today.AddDate(0, 0, -1)} {
		s := newScene(t, 0)
		s.read(oldLog, 0)
		s.read(leap, 0)
		s.wait(1)
		s.read(oldLog, 1)
		s.wait(3)
		s.wantOpenFrom(oldLog, 1)
	}
}

func TestAWildFirstReadingIsForgiven(t *testing.T) {
	for _, first := range []time.Time{wild, stopped, today.AddDate(0, 0, -1)} {
		s := newScene(t, 0)
		s.read(first, 0)
		for i := range 5 {
			s.read(oldLog, i)
			s.wait(1)
		}
		s.wantOpenFrom(oldLog, 4)
	}
}

func TestAReaderThatRunsAheadMakesNoOtherLate(t *testing.T) {
	s := newScene(t, 0)
	for i := range 30 {
		s.read(today, i+14)
		s.read(stopped, i)
		s.wantOpenFrom(today, int64(i))
		s.wait(1)
	}
}

func TestALeapIsBelievedOnceTheStreamCarriesOnFromIt(t *testing.T) {
	s := newScene(t, 0)
	s.read(oldLog, 0)
	s.read(oldLog, 3600)
	s.read(oldLog, 3601)
	s.wantOpenFrom(oldLog, 0)
	s.wait(3)
	s.wantOpenFrom(oldLog, 3601)
}
