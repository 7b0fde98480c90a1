package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// mostRuns bounds the mending. A column changes at most a few times, and all change together.
const mostRuns = 10

// A trial is what came of running a draft.
type trial struct {
	rows, bad, short int
	// samples has the first few bad rows of each column, and under "" those of none.
	samples  map[string][]endpoint.Rejection
	first    endpoint.Rejection
	warnings []string
	// ambiguous is the row that stopped the run, if one did.
	ambiguous        *endpoint.Rejection
	earliest, latest tuple.Value
}

// run compiles the draft, and reads all of its file.
func (d *draft) run(ctx context.Context) (*trial, error) {
	text := d.text()
	if d.period == "" {
		text += "period 1\nstream " + d.name + "_(t time)" // a table is no diagram by itself
	}
	diagram, err := diagrams.Compile("draft.qd", []byte(text), diagrams.Extensions{})
	if err != nil {
		return nil, fmt.Errorf("no diagram can be drafted for %s: %w", d.location, err)
	}
	source := diagram.Inputs[0].Source
	source.Location = d.readable
	t := &trial{samples: map[string][]endpoint.Rejection{}, earliest: math.MaxInt64, latest: math.MinInt64}
	options := connectors.ReadOptions{
		Borrow: true,
		Reject: t.reject,
		Warn:   func(message string) { t.warnings = append(t.warnings, message) },
	}
	err = connectors.Read(ctx, source, options, t.take)
	if stopper, ok := errors.AsType[endpoint.Rejection](err); ok {
		t.ambiguous = &stopper
		return t, nil
	}
	return t, err
}

func (t *trial) take(batch *tuple.Batch) error {
	t.rows += batch.Len
	t.earliest = min(t.earliest, slices.Min(batch.Cols[0]))
	t.latest = max(t.latest, slices.Max(batch.Cols[0]))
	return nil
}

func (t *trial) reject(r endpoint.Rejection) error {
	const kept = 20
	if t.bad == 0 {
		t.first = r
	}
	t.bad++
	if strings.Contains(r.Reason, "fewer cells") {
		t.short++
	}
	samples := t.samples[r.Column]
	isKnown := slices.ContainsFunc(samples, func(other endpoint.Rejection) bool { return other.Value == r.Value })
	if len(samples) < kept && !isKnown {
		t.samples[r.Column] = append(samples, r)
	}
	return nil
}

// mend runs the draft until nothing more can be put right, and says what is left.
func (d *draft) mend(ctx context.Context) error {
	if err := d.chooseDateOrder(ctx); err != nil {
		return err
	}
	for runs := 1; ; runs++ {
		t, err := d.run(ctx)
		if err != nil {
			return err
		}
		if runs == mostRuns || !d.mendFor(t) {
			d.report(t)
			return nil
		}
	}
}

// mendFor changes the draft to suit a trial, and reports whether it could.
func (d *draft) mendFor(t *trial) (changed bool) {
	if t.ambiguous != nil {
		return d.chooseDecimal(t.ambiguous)
	}
	for _, c := range d.columns {
		samples := t.samples[c.name]
		if samples != nil && c.typeName != "time" && c.typeName != "string" {
			c.loosen(samples)
			changed = true
		}
	}
	// One short row is damage, but many are how the device writes.
	if t.short > 1 && 100*t.short > t.rows && !d.options.Has("ragged") {
		d.options["ragged"] = endpoint.Literal{Kind: endpoint.Bool, Bool: true}
		d.doubt("Some rows stop short, and the columns that they lack are read as null.")
		changed = true
	}
	return changed
}

// loosen makes a column take the values that it refused.
func (c *column) loosen(refused []endpoint.Rejection) {
	nulls := c.options.Texts("null")
	for _, r := range refused {
		switch {
		case connectors.IsNullWord(r.Value):
			nulls = append(nulls, r.Value)
			c.options["null"] = endpoint.Literal{Kind: endpoint.Texts, Texts: nulls}
		case r.Reason == "is not a whole number", strings.HasPrefix(r.Reason, "is not a probability"):
			c.typeName = tuple.Float.String()
		default:
			c.typeName = tuple.String.String()
			c.options = endpoint.Options{}
			return
		}
	}
}

func (d *draft) chooseDecimal(ambiguous *endpoint.Rejection) bool {
	if d.options.Has("decimal") || !strings.Contains(ambiguous.Reason, "decimal") {
		return false
	}
	d.options["decimal"] = endpoint.Literal{Text: ","}
	d.doubt(`Nothing shows whether the comma in %s marks decimals, as assumed, or thousands: decimal "."`, ambiguous.Value)
	return true
}

// openDate matches a date whose order its spelling leaves open.
var openDate = regexp.MustCompile(`(?:^|\s)\d{1,2}[-/.]\d{1,2}[-/.](\d{4}|\d{2})\b`)

// chooseDateOrder states the order of dates, so that the draft also suits a file
// that does not show it. If several orders read every date, it takes the one that
// keeps them closest together, as a logger's are.
func (d *draft) chooseDateOrder(ctx context.Context) error {
	c := d.time()
	if c == nil || c.Type != tuple.Timestamp || c.options.Has("time_format") {
		return nil
	}
	date := openDate.FindStringSubmatch(c.Samples[0])
	if date == nil {
		return nil
	}
	orders := []string{"dmy", "mdy"}
	if strings.Contains(date[0], "/") {
		slices.Reverse(orders)
	}
	if len(date[1]) == len("26") {
		orders = append(orders, "ymd")
	}
	trials := map[string]*trial{}
	asText := d.withStrings()
	for _, order := range orders {
		c.options["date_order"] = endpoint.Literal{Text: order}
		t, err := asText.run(ctx)
		if err != nil {
			return err
		}
		trials[order] = t
	}
	slices.SortStableFunc(orders, func(a, b string) int {
		return cmp.Or(trials[a].bad-trials[b].bad, cmp.Compare(trials[a].span(), trials[b].span()))
	})
	c.options["date_order"] = endpoint.Literal{Text: orders[0]}
	rivals := slices.DeleteFunc(orders[1:], func(order string) bool { return trials[order].bad > trials[orders[0]].bad })
	if len(rivals) > 0 {
		d.doubt("The dates do not show their order. %s was read as %s, but may be %s.",
			strings.TrimSpace(date[0]), orders[0], wording.List(rivals, "or"))
	}
	return nil
}

// withStrings returns a draft that shares this one's time, and can fail on no other column.
func (d *draft) withStrings() *draft {
	loose := *d
	loose.columns = slices.Clone(d.columns)
	for i, c := range d.columns {
		if c != d.time() {
			loose.columns[i] = &column{SniffedColumn: c.SniffedColumn, name: c.name, typeName: tuple.String.String()}
		}
	}
	return &loose
}

func (t *trial) span() time.Duration {
	return time.Unix(0, int64(t.latest)).Sub(time.Unix(0, int64(t.earliest)))
}

// report says what the last trial left wrong.
func (d *draft) report(t *trial) {
	if t.ambiguous != nil {
		d.doubt("The run stops at %v", t.ambiguous)
		return
	}
	if t.bad > 0 {
		d.doubt("%s of %s cannot be read, so run this with --rejects FILE. The first is %v",
			humanize.Comma(int64(t.bad)), wording.Count(t.rows+t.bad, "row"), t.first)
	}
	for _, warning := range t.warnings {
		// The columns' comments say which are empty, and titles are nothing to check.
		if !strings.HasSuffix(warning, "empty in every row") && !strings.HasSuffix(warning, "the table passed over") {
			d.doubt("A run warns: %s", warning)
		}
	}
	for _, c := range d.columns {
		for _, null := range c.options.Texts("null") {
			if strings.ContainsFunc(null, unicode.IsDigit) {
				d.doubt("%s in %s was taken to mark a missing value.", null, c.name)
			}
		}
	}
	const years = 365 * 24 * time.Hour
	c := d.time()
	if t.rows > 0 && c != nil && d.period != "1" && t.span() > 10*years {
		year := func(v tuple.Value) int { return time.Unix(0, int64(v)).UTC().Year() }
		d.doubt("The times run from %d to %d, so a clock may be wrong. A live source can go by arrival: period 1m by arrival",
			year(t.earliest), year(t.latest))
	}
}
