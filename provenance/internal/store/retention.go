package store

import (
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/runtime"
)

// A Retention says which periods a store must keep. The zero value keeps all.
type Retention struct {
	// periods counts back from the newest period. If the diagram's times are plain
	// numbers, a duration cannot, so age counts back in transaction time instead.
	periods int64
	age     time.Duration
	// reach is how many more periods the windows of a kept result can cover.
	reach int64
}

// maxSpan keeps sums of periods from overflowing.
const maxSpan = 1 << 61

// NewRetention reads a span such as "30d". Empty means for ever.
func NewRetention(text string, g *runtime.Graph) (Retention, error) {
	var r Retention
	if text == "" {
		return r, nil
	}
	for _, reach := range specs.Everything(g) {
		r.reach = max(r.reach, reach.Periods)
	}
	span, isDuration := parseSpan(text)
	ticks := g.Clock.Type == tuple.Tick
	switch {
	case !(span > 0) || !isDuration && !ticks:
		return r, fmt.Errorf("cannot retain for %q: give a positive duration such as 12h or 30d", text)
	case isDuration && ticks:
		r.age = time.Duration(min(math.Ceil(span), maxSpan))
	default:
		r.periods = int64(min(math.Ceil(span/float64(g.Clock.Length)), maxSpan))
	}
	return r, nil
}

// parseSpan reads a duration, in nanoseconds, or a plain number, in ticks. It
// gives 0 for anything else.
func parseSpan(text string) (span float64, isDuration bool) {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number * tuple.TicksPerUnit, false
	}
	for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
		if count, err := strconv.ParseFloat(strings.TrimSuffix(text, suffix), 64); err == nil {
			return count * float64(unit), true
		}
	}
	duration, _ := time.ParseDuration(text)
	return float64(duration), true
}

// apply removes what is no longer needed. It cuts only at a snapshot, so every
// period that is left can still be replayed.
func (r Retention) apply(t *transaction, status *Status) {
	if r.periods == 0 && r.age == 0 || t.err != nil {
		return
	}
	oldest := status.Next - r.periods
	if r.age > 0 {
		t.err = t.tx.QueryRow(`SELECT coalesce((SELECT first FROM parcels WHERE stored_at >= ? ORDER BY first LIMIT 1), ?)`,
			time.Now().Add(-r.age).UnixMicro(), status.Next-1).Scan(&oldest)
	}
	var cut sql.NullInt64
	if t.err == nil {
		t.err = t.tx.QueryRow(`SELECT max(next) FROM snapshots WHERE next <= ?`, min(oldest-r.reach, status.Checkpoint.Needed())).Scan(&cut)
	}
	if !cut.Valid || cut.Int64 <= status.First {
		return
	}
	status.First = cut.Int64
	status.Expired = true
	t.exec(`UPDATE epochs SET state = NULL WHERE first < ? AND state IS NOT NULL`, cut)
	t.exec(`DELETE FROM parcels WHERE first < ?`, cut)
	t.exec(`DELETE FROM blocks WHERE parcel < ?`, cut)
	t.exec(`DELETE FROM moves WHERE last < ?`, cut)
	t.exec(`DELETE FROM snapshots WHERE next < ?`, cut)
	t.exec(`DELETE FROM strings WHERE parcel < (SELECT lexicon FROM parcels ORDER BY first LIMIT 1)`)
	t.exec(`DELETE FROM versions AS old WHERE since < (SELECT max(since) FROM versions WHERE relation = old.relation AND since <= ?)`, cut)
}
