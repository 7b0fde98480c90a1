package track

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// The columns of the rig's streams.
const (
	tagColumn = 1 + iota
	atColumn
	signalColumn
)

// The rig's relations.
const (
	rawID runtime.ID = 1 + iota
	knownID
	cleanedID
	antennasID
	linksID
)

var (
	rigSchema = tuple.Schema{
		{Name: "t", Type: tuple.Tick},
		{Name: "tag", Type: tuple.String},
		{Name: "at", Type: tuple.String},
		{Name: "rssi", Type: tuple.Float},
	}
	rigClock = runtime.Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit, Zone: time.UTC}
)

// A setup is what a diagram would say. Each table is its values, row by row, with spaces between.
type setup struct {
	Options
	paths, covers, references string
	hindsight                 int
	linked, watched           bool
}

// A rig stands in for the engine and the clean stage.
//
// A period is written as words. A read is tag@antenna or tag@antenna:signal, a label is
// tag=place, and either may end in ?probability. An empty name is null.
type rig struct {
	testing.TB
	*Tracker
	setup
	dict       *tuple.Dictionary
	tables     Tables
	references *tuple.Batch
	merge      runtime.Operator
	period     int64
	trace      *runtime.Trace
	// solve, if set, stands in for the constraints.
	solve func(prior.Result) []float64
}

func newRig(tb testing.TB, s setup) *rig {
	r := &rig{TB: tb, setup: s}
	r.start()
	return r
}

// start makes a new tracker, with a new dictionary.
func (r *rig) start() {
	r.dict = tuple.NewDictionary()
	r.By = []int{tagColumn}
	r.At = atColumn
	r.tables = Tables{Paths: r.table(r.paths), Covers: r.table(r.covers)}
	r.references = r.table(r.setup.references)
	config := Config{
		Options: r.Options, Clock: rigClock, Dict: r.dict,
		Raw:      runtime.Relation{ID: rawID, Schema: rigSchema, Key: []int{tagColumn, atColumn}},
		Cleaned:  runtime.Relation{ID: cleanedID, Name: "seen", Schema: rigSchema},
		Known:    &Labels{Relation: runtime.Relation{ID: knownID, Kind: runtime.Raw}, Tag: []int{tagColumn}, Place: atColumn},
		Tables:   func(prior.Inputs) Tables { return r.tables },
		Antennas: antennasID, Watched: r.watched,
	}
	if r.references != nil {
		config.Known = &Labels{Relation: runtime.Relation{ID: knownID, Kind: runtime.Table}, Tag: []int{0}, Place: 1}
	}
	if r.linked {
		config.Cleaned.Chain = &runtime.Chain{By: r.By, State: r.At, Links: linksID}
	}
	r.Tracker = New(config)
	relations := []runtime.Relation{config.Raw}
	r.merge = runtime.Merge{}.Start(runtime.Env{Clock: rigClock, Dict: r.dict, Inputs: relations, Outputs: relations})
}

func (r *rig) saved() []byte {
	e := snapshot.NewEncoder(r.dict)
	r.Snapshot(e)
	return e.Data()
}

// restart goes through a snapshot to a new tracker, under the setup as it is by now.
func (r *rig) restart() {
	saved := r.saved()
	r.start()
	d := snapshot.NewDecoder(saved, r.dict)
	r.Restore(d)
	if d.Err() != nil {
		r.Fatal(d.Err())
	}
}

func (r *rig) name(text string) tuple.Value {
	if text == "" || text == "-" {
		return tuple.Null
	}
	return r.dict.Intern(text)
}

func (r *rig) table(text string) *tuple.Batch {
	if text == "" {
		return nil
	}
	b := tuple.NewBatch(tuple.Schema{{Name: "first", Type: tuple.String}, {Name: "second", Type: tuple.String}}, r.dict)
	values := strings.Fields(text)
	for i := 0; i < len(values); i += 2 {
		b.AppendRow(r.name(values[i]), r.name(values[i+1]))
	}
	return b
}

// parse returns a period's inputs. Its readings are a millionth of a period apart.
func (r *rig) parse(period int64, text string) []*tuple.Batch {
	readings := tuple.NewBatch(rigSchema, r.dict)
	labels := tuple.NewBatch(rigSchema[:signalColumn], r.dict)
	var labelWeights []float64
	readWeights := make(map[[2]tuple.Value]float64)
	for i, word := range strings.Fields(text) {
		at := rigClock.Start(period) + tuple.Value(i)
		word, chance, isUncertain := strings.Cut(word, "?")
		weight := 1.0
		if isUncertain {
			weight, _ = strconv.ParseFloat(chance, 64)
		}
		if tag, place, ok := strings.Cut(word, "="); ok {
			labels.AppendRow(at, r.name(tag), r.name(place))
			labelWeights = append(labelWeights, weight)
			continue
		}
		tag, where, _ := strings.Cut(word, "@")
		antenna, strength, _ := strings.Cut(where, ":")
		signal := tuple.Null
		if f, err := strconv.ParseFloat(strength, 64); err == nil {
			signal = tuple.FloatValue(f)
		}
		readings.AppendRow(at, r.name(tag), r.name(antenna), signal)
		readWeights[[2]tuple.Value{r.name(tag), r.name(antenna)}] = weight
	}
	raw := r.merged(period, readings)
	if strings.Contains(text, "?") {
		weights := make([]float64, raw.Len)
		for row := range weights {
			weights[row] = readWeights[[2]tuple.Value{raw.Cols[tagColumn][row], raw.Cols[atColumn][row]}]
		}
		raw.Events = new(probops.Mint).Events(weights, nil)
		labels.Events = new(probops.Mint).Events(labelWeights, nil)
	}
	if r.references != nil {
		labels = r.references
	}
	return []*tuple.Batch{raw, labels}
}

func (r *rig) merged(period int64, readings *tuple.Batch) *tuple.Batch {
	step := &runtime.Step{Period: period, Start: rigClock.Start(period), Mint: new(probops.Mint)}
	arranged := new(runtime.Arranger).Arrange(readings, r.config.Raw.Key)
	raw, err := r.merge.Step(step, []*tuple.Batch{arranged})
	if err != nil {
		r.Fatal(err)
	}
	return raw[0]
}

// try runs the next period. It is given the inputs of that and of all that follow.
func (r *rig) try(inputs [][]*tuple.Batch) (prior.Result, error) {
	r.period++
	step := &runtime.Step{Period: r.period, Start: rigClock.Start(r.period), Horizon: r.period, Trace: r.trace}
	for _, batches := range inputs[1:min(len(inputs), 1+r.hindsight)] {
		step.Horizon++
		step.Ahead = append(step.Ahead, runtime.Preview{Period: step.Horizon, Batches: batches})
	}
	result, err := r.Step(step, prior.Inputs{Relations: []runtime.ID{rawID, knownID}, Batches: inputs[0]})
	if err != nil {
		return result, err
	}
	solved := result.Priors
	if r.solve != nil {
		solved = r.solve(result)
	}
	r.Settle(step, solved, nil)
	return result, nil
}

func (r *rig) run(inputs [][]*tuple.Batch) prior.Result {
	r.Helper()
	result, err := r.try(inputs)
	if err != nil {
		r.Fatal(err)
	}
	return result
}

// step runs the first of some periods, with as many of the others in sight as hindsight allows.
func (r *rig) step(periods ...string) prior.Result {
	r.Helper()
	var inputs [][]*tuple.Batch
	for i, text := range periods[:min(len(periods), 1+r.hindsight)] {
		inputs = append(inputs, r.parse(r.period+1+int64(i), text))
	}
	return r.run(inputs)
}

// hear runs the same period several times, and returns the last result.
func (r *rig) hear(periods int, text string) (result prior.Result) {
	r.Helper()
	for range periods {
		result = r.step(text)
	}
	return result
}

// play runs some periods, and returns all the results.
func (r *rig) play(periods []string) (results []prior.Result) {
	r.Helper()
	for i := range periods {
		results = append(results, r.step(periods[i:]...))
	}
	return results
}

// shelf returns reads of twenty tags that stay at each of some antennas.
func shelf(antennas ...string) string {
	var text strings.Builder
	for _, antenna := range antennas {
		for i := range 20 {
			fmt.Fprintf(&text, " %s%d@%s ", antenna, i, antenna)
		}
	}
	return text.String()
}

func rowOf(result prior.Result, tag, place string) int {
	for row := range result.Batch.Len {
		if result.Batch.Text(row, tagColumn, nil) == tag && result.Batch.Text(row, atColumn, nil) == place {
			return row
		}
	}
	return none
}

func chanceOf(result prior.Result, tag, place string) float64 {
	if row := rowOf(result, tag, place); row != none {
		return result.Priors[row]
	}
	return 0
}

// placeOf returns a tag's likeliest place, whose tuple comes first.
func placeOf(result prior.Result, tag string) string {
	for row := range result.Batch.Len {
		if result.Batch.Text(row, tagColumn, nil) == tag {
			return result.Batch.Text(row, atColumn, nil)
		}
	}
	return ""
}

func expect(t *testing.T, result prior.Result, tag, place string, low, high float64) {
	t.Helper()
	if p := chanceOf(result, tag, place); !(p >= low && p <= high) {
		t.Errorf("%s is at %s with probability %.4f, want %v to %v", tag, place, p, low, high)
	}
}

func healthOf(result prior.Result, antenna, column string) string {
	h := result.Health
	for row := range h.Len {
		if h.Text(row, h.Schema.Index("antenna"), nil) == antenna {
			return h.Text(row, h.Schema.Index(column), time.UTC)
		}
	}
	return "no such antenna"
}

// show writes out all of a result.
func show(result prior.Result) string {
	var text strings.Builder
	for _, b := range []*tuple.Batch{result.Batch, result.Health, result.Links} {
		for row := 0; b != nil && row < b.Len; row++ {
			for c := range b.Cols {
				text.WriteString(b.Text(row, c, time.UTC) + ",")
			}
			if b == result.Batch {
				fmt.Fprint(&text, result.Priors[row])
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}
