package model1

import (
	"testing"
	"time"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/score"
	"github.com/surmise-spe/surmise/internal/lab/simulate"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// The columns of the rig's stream.
const (
	atColumn = 1 + iota
	tagColumn
	signalColumn
)

// The rig's relations.
const (
	rawID runtime.ID = 1 + iota
	cleanedID
	antennasID
)

// A rig stands in for the clean stage, with no constraints.
type rig struct {
	testing.TB
	*Tracker
	tables Tables
	period int64
	trace  *runtime.Trace
	// solve, if set, stands in for the constraints.
	solve func(prior.Result) []float64

	merge    runtime.Operator
	arranger runtime.Arranger
}

func newRig(tb testing.TB, config Config) *rig {
	config.By, config.At = []int{tagColumn}, atColumn
	r := &rig{TB: tb}
	r.start(config, tuple.NewDictionary())
	return r
}

func (r *rig) start(config Config, dict *tuple.Dictionary) {
	schema := tuple.Schema{{Name: "t", Type: tuple.Tick}, {Name: "at", Type: tuple.String}, {Name: "tag", Type: tuple.String}, {Name: "rssi", Type: tuple.Float}}
	clock := runtime.Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit, Zone: time.UTC}
	raw := runtime.Relation{ID: rawID, Schema: schema, Key: []int{atColumn, tagColumn}}
	r.Tracker = New(config, Env{Clock: clock, Dict: dict, Raw: raw, Cleaned: runtime.Relation{ID: cleanedID, Schema: schema}, Antennas: antennasID})
	r.merge = runtime.Merge{}.Start(runtime.Env{Clock: clock, Dict: dict, Inputs: []runtime.Relation{raw}, Outputs: []runtime.Relation{raw}})
}

func (r *rig) saved() []byte {
	e := snapshot.NewEncoder(r.env.Dict)
	r.Snapshot(e)
	return e.Data()
}

// restart goes through a snapshot to a new tracker and a new dictionary.
func (r *rig) restart() {
	dict := tuple.NewDictionary()
	d := snapshot.NewDecoder(r.saved(), dict)
	r.start(r.config, dict)
	if r.Restore(d); d.Err() != nil {
		r.Fatal(d.Err())
	}
	for _, table := range []**tuple.Batch{&r.tables.Domain, &r.tables.Paths, &r.tables.Covers} {
		if *table != nil {
			*table = (*table).In(dict)
		}
	}
}

// table returns a table of two columns from its values, row by row.
func (r *rig) table(values ...string) *tuple.Batch {
	b := tuple.NewBatch(tuple.Schema{{Name: "first", Type: tuple.String}, {Name: "second", Type: tuple.String}}, r.env.Dict)
	for i := 0; i < len(values); i += 2 {
		b.AppendRow(r.env.Dict.Intern(values[i]), r.env.Dict.Intern(values[i+1]))
	}
	return b
}

func (r *rig) nextStep() *runtime.Step {
	r.period++
	return &runtime.Step{Period: r.period, Start: r.env.Clock.Start(r.period), Mint: &probops.Mint{}, Trace: r.trace}
}

func (r *rig) merged(step *runtime.Step, readings *tuple.Batch) *tuple.Batch {
	raw, err := r.merge.Step(step, []*tuple.Batch{r.arranger.Arrange(readings, r.env.Raw.Key)})
	if err != nil {
		r.Fatal(err)
	}
	return raw[0]
}

func (r *rig) track(step *runtime.Step, raw *tuple.Batch) prior.Result {
	result, err := r.Step(step, raw, r.tables)
	if err != nil {
		r.Fatal(err)
	}
	solved := result.Priors
	if r.solve != nil {
		solved = r.solve(result)
	}
	r.Settle(step, solved, nil)
	return result
}

func (r *rig) feed(readings *tuple.Batch) prior.Result {
	step := r.nextStep()
	return r.track(step, r.merged(step, readings))
}

// adapt gives a scene's stream the rig's columns and dictionary.
func (r *rig) adapt(stream simulate.Relation) *tuple.Batch {
	in := stream.In(r.env.Dict)
	out := tuple.NewBatch(r.env.Raw.Schema, r.env.Dict)
	out.Len = in.Len
	copy(out.Cols, in.Cols[:signalColumn])
	out.Cols[signalColumn] = tuple.Repeat(tuple.Null, in.Len)
	if c := in.Schema.Index("rssi"); c >= 0 {
		for row, v := range in.Cols[c] {
			out.Cols[signalColumn][row] = tuple.FloatValue(float64(v))
		}
	}
	return out
}

// An outcome is a run laid out for scoring.
type outcome struct {
	readings, truth, cleaned []score.Sighting
}

func (r *rig) sightings(to []score.Sighting, b *tuple.Batch, weights []float64) []score.Sighting {
	for row := range b.Len {
		s := score.Sighting{Period: r.period, Tag: b.Cols[tagColumn][row], Place: b.Cols[atColumn][row], Weight: b.Cols[signalColumn][row].Float()}
		if weights != nil {
			s.Weight = weights[row]
		}
		to = append(to, s)
	}
	return to
}

func (r *rig) play(scene simulate.Scene, periods int) outcome {
	var o outcome
	for n := range periods {
		streams := scene.Next(simulate.Number(n + 1))
		readings := r.adapt(streams[0])
		result := r.feed(readings)
		o.readings = r.sightings(o.readings, readings, nil)
		o.truth = r.sightings(o.truth, r.adapt(streams[1]), nil)
		o.cleaned = r.sightings(o.cleaned, result.Batch, result.Priors)
	}
	return o
}
