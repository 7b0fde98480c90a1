package cleanstage

// A constraint that is wrong, or a sensor that is, can empty a stream with no other sign.
// So each stream counts the readings that constraints drop, and warns when one constraint
// has dropped most of the recent ones, or all those of one key for many periods.

import (
	"fmt"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// recentReadings is how many are counted before all counts are scaled back by half.
	recentReadings = 2000
	// fewestDropped is the least that is worth a warning.
	fewestDropped = 10
	// longStreak is in how many periods running a key must lose its reading.
	longStreak = 20
	// streakPatience is after how many periods without a reading a streak is forgotten.
	streakPatience = 1000
)

// losses is a stream's record of the readings that constraints have dropped.
type losses struct {
	keySchema tuple.Schema
	// lastPeriod is the last that had readings.
	lastPeriod int64
	readings   float64
	shares     []share
	// keys numbers those that have a streak, or had one. It is nil until there is one.
	keys    *tuple.Keys
	streaks []streak
	// compactAt is the number of keys at which those without a streak are cleared out.
	compactAt int

	// droppedBy holds, for each of the period's tuples, the rule that dropped it, or
	// nil. It is empty if none was dropped.
	droppedBy []*rule
	// dropped lists the rows that have one, rule by rule, and droppedKey has their key.
	dropped    []int32
	droppedKey [][]tuple.Value
	numbers    []int32
}

// A share is what one constraint has dropped of the recent readings.
type share struct {
	constraint string
	dropped    float64
	hasWarned  bool
}

// A streak is a key's run of dropped readings.
type streak struct{ length, lastPeriod int64 }

func (s streak) isOver(now int64) bool { return s.length == 0 || now-s.lastPeriod > streakPatience }

func newLosses(stream runtime.Relation) losses {
	var l losses
	for _, column := range stream.Key {
		l.keySchema = append(l.keySchema, stream.Schema[column])
	}
	return l
}

func (st *stage) watchesLosses() bool { return len(st.rules) > 0 && !st.config.isFirstArithmetic() }

// watchLosses counts the period's readings, once they are solved.
func (st *stage) watchLosses(solution solver.Solution) {
	if !st.watchesLosses() {
		return
	}
	st.findDroppers(solution)
	for _, s := range st.streams {
		if s.readings > 0 {
			s.losses.lastPeriod = st.env.Step.Period
			s.watchShares()
			s.watchKeys()
		}
	}
}

// findDroppers blames each dropped reading on the first equation that could have done it alone.
func (st *stage) findDroppers(solution solver.Solution) {
	const drastic = 1e-3
	hasDropped := false
	for _, s := range st.streams {
		s.losses.droppedBy = reuse.Filled(s.losses.droppedBy, len(s.outRows), nil)
		s.losses.dropped = s.losses.dropped[:0]
		hasDropped = hasDropped || s.outRows != nil
	}
	if !hasDropped {
		return
	}
	for i, scale := range solution.Scales {
		if scale == 1 {
			continue
		}
		o := st.equations.origins[i]
		switch {
		case o.form == givingWay:
			st.blame(o.rule, o.rule.yielding(o.binding))
		case o.rule != nil && scale < drastic:
			st.blame(o.rule, st.equations.Variables(i))
		}
	}
}

func (st *stage) blame(r *rule, variables []int32) {
	for _, v := range variables {
		s, row := st.locate(v)
		if s.outRow(row) < 0 && s.rawRow(row) >= 0 && s.losses.droppedBy[row] == nil {
			s.losses.droppedBy[row] = r
			s.losses.dropped = append(s.losses.dropped, row)
		}
	}
}

func (s *stream) watchShares() {
	l := &s.losses
	l.readings += float64(s.raw.Len)
	var last *rule
	var lastShare *share
	for _, row := range l.dropped {
		if l.droppedBy[row] != last {
			last = l.droppedBy[row]
			lastShare = l.shareOf(last.Name)
		}
		lastShare.dropped++
	}
	kept := 1.0
	if l.readings > recentReadings {
		kept = recentReadings / 2 / l.readings
	}
	for i := range l.shares {
		share := &l.shares[i]
		fraction := min(1, share.dropped/l.readings)
		switch {
		case fraction < 0.25:
			share.hasWarned = false
		case fraction > 0.5 && share.dropped >= fewestDropped && !share.hasWarned:
			share.hasWarned = true
			s.warn(share.constraint, 1, fmt.Sprintf("has dropped %.0f%% of the recent readings of %s",
				math.Floor(100*fraction), s.Name))
		}
		share.dropped *= kept
	}
	l.readings *= kept
}

func (l *losses) shareOf(constraint string) *share {
	i := slices.IndexFunc(l.shares, func(s share) bool { return s.constraint == constraint })
	if i < 0 {
		i = len(l.shares)
		l.shares = append(l.shares, share{constraint: constraint})
	}
	return &l.shares[i]
}

func (s *stream) warn(constraint string, count int, what string) {
	env := &s.stage.env
	detail := fmt.Sprintf("by %s, this constraint %s; if that is not meant, `surmise check` shows what it does",
		env.Clock.Text(env.Step.Period), what)
	env.Step.Note(runtime.Note{Kind: runtime.Warning, Subject: constraint, Count: count, Detail: detail})
}

// watchKeys ends the streak of each key whose reading stayed, and lengthens the others.
func (s *stream) watchKeys() {
	l := &s.losses
	if len(s.Key) == 0 {
		return
	}
	if l.keys != nil && len(l.dropped) < int(s.readings) {
		s.endStreaks()
	}
	if len(l.dropped) > 0 {
		s.lengthenStreaks(l.dropped)
	}
	if len(l.streaks) >= l.compactAt {
		l.setStreaks(l.running())
	}
}

func (s *stream) endStreaks() {
	l := &s.losses
	l.numbers = l.keys.Find(l.numbers, s.Batch.Select(s.Key), int(s.readings))
	for row, number := range l.numbers {
		if number >= 0 && s.outRow(int32(row)) >= 0 {
			l.streaks[number].length = 0
		}
	}
}

func (s *stream) lengthenStreaks(rows []int32) {
	l := &s.losses
	now := l.lastPeriod
	l.droppedKey = reuse.Resized(l.droppedKey, len(s.Key))
	for i, column := range s.Key {
		l.droppedKey[i] = reuse.Gathered(l.droppedKey[i], s.Cols[column], rows)
	}
	l.add(l.droppedKey, len(rows))

	var long []int32
	for i, number := range l.numbers {
		streak := &l.streaks[number]
		if streak.isOver(now) {
			streak.length = 0
		} else if streak.lastPeriod == now {
			continue
		}
		streak.length++
		streak.lastPeriod = now
		if streak.length == longStreak {
			long = append(long, rows[i])
		}
	}
	for len(long) > 0 {
		first := long[0]
		r := l.droppedBy[first]
		before := len(long)
		long = slices.DeleteFunc(long, func(row int32) bool { return l.droppedBy[row] == r })
		s.warn(r.Name, before-len(long), fmt.Sprintf("has dropped each of the last %d readings of %s",
			longStreak, s.stage.text(s.Base+first)))
	}
}

// add sets numbers to those of n keys, and gives each that is new an empty streak.
func (l *losses) add(key [][]tuple.Value, n int) {
	if l.keys == nil {
		l.keys = tuple.NewKeys(len(key))
	}
	l.numbers = l.keys.Add(l.numbers, key, n)
	l.streaks = append(l.streaks, make([]streak, l.keys.Len()-len(l.streaks))...)
}

// running returns the streaks that are not over, and their keys.
func (l *losses) running() (key [][]tuple.Value, streaks []streak) {
	var numbers []int32
	for number, streak := range l.streaks {
		if !streak.isOver(l.lastPeriod) {
			numbers = append(numbers, int32(number))
		}
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	for _, column := range l.keys.Columns() {
		key = append(key, tuple.Gather(column, numbers))
	}
	return key, tuple.Gather(l.streaks, numbers)
}

func (l *losses) setStreaks(key [][]tuple.Value, streaks []streak) {
	const fewKeys = 64
	l.keys = nil
	l.streaks = streaks
	l.compactAt = fewKeys + 2*len(streaks)
	if len(streaks) > 0 {
		l.add(key, len(streaks))
	}
}

// Snapshot implements [snapshot.State].
func (l *losses) Snapshot(e *snapshot.Encoder) {
	e.Float(l.readings)
	e.Len(len(l.shares))
	for _, share := range l.shares {
		e.Bytes([]byte(share.constraint))
		e.Float(share.dropped)
		e.Bool(share.hasWarned)
	}
	e.Int(l.lastPeriod)
	key, streaks := l.running()
	e.Len(len(streaks))
	for i, streak := range streaks {
		e.Int(streak.length)
		e.Int(streak.lastPeriod)
		for k, column := range l.keySchema {
			e.Value(column.Type, key[k][i])
		}
	}
}

// Restore implements [snapshot.State].
func (l *losses) Restore(d *snapshot.Decoder) {
	if d.Version == 1 {
		return // it kept no such record
	}
	l.readings = d.Float()
	for range d.Len() {
		l.shares = append(l.shares, share{constraint: string(d.Bytes()), dropped: d.Float(), hasWarned: d.Bool()})
	}
	l.lastPeriod = d.Int()
	key := make([][]tuple.Value, len(l.keySchema))
	var streaks []streak
	for range d.Len() {
		streaks = append(streaks, streak{length: d.Int(), lastPeriod: d.Int()})
		for k, column := range l.keySchema {
			key[k] = append(key[k], d.Value(column.Type))
		}
	}
	l.setStreaks(key, streaks)
}
