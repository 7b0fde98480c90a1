package input

import (
	"context"
	"sync"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/parquetsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// surveyor returns a function that gives the ways in which a field can be read,
// judging by all of the source. Each field is surveyed once, when first asked for.
func (r *reader) surveyor(ctx context.Context) func(field int) cell.Ways {
	answers := make([]func() cell.Ways, len(r.source.Fields))
	for field := range answers {
		answers[field] = sync.OnceValue(func() cell.Ways {
			ways := r.survey(ctx, []int{field})
			if others := r.otherNumbers(field); !ways.Settled() && len(others) > 0 {
				return r.survey(ctx, others) // a file seldom mixes decimal marks
			}
			return ways
		})
	}
	return func(field int) cell.Ways { return answers[field]() }
}

// otherNumbers lists the fields that, like the given one, have a decimal mark.
func (r *reader) otherNumbers(field int) []int {
	hasMark := func(f endpoint.Field) bool { return f.Type.IsNumber() || f.Type == tuple.Tick }
	var others []int
	for i, f := range r.source.Fields {
		if i != field && hasMark(f) && hasMark(r.source.Fields[field]) {
			others = append(others, i)
		}
	}
	return others
}

// survey reads on until one of the fields is settled. It passes over what it
// cannot read, which is for the main pass to report.
func (r *reader) survey(ctx context.Context, fields []int) (ways cell.Ways) {
	converter, err := cell.NewConverter(r.source, r.Zone, nil)
	for _, f := range r.files {
		if err != nil || ways.Settled() || ctx.Err() != nil {
			break
		}
		_ = scan(f, r.selection.inText, r.source.Options, func(s *sheet.Sheet) bool {
			r.selection.widen(s, r.originOf(f))
			ways = converter.Survey(s, fields)
			return !ways.Settled() && ctx.Err() == nil
		})
	}
	return ways
}

// scan splits a file sheet by sheet, for as long as visit returns true.
func scan(f file, selectors []endpoint.Selector, options endpoint.Options, visit func(*sheet.Sheet) bool) error {
	content, done, err := f.open()
	if err != nil {
		return err
	}
	defer done()
	var s sheet.Sheet
	if isParquet(f.name, content, options) {
		table, err := parquetsplit.Open(content)
		if err != nil {
			return err
		}
		return table.Scan(selectors, &s, func() bool { return visit(&s) })
	}
	t, err := openText(f.name, content, selectors, options)
	if err != nil || t.splitter == nil {
		return err
	}
	var chunk []byte
	for final := false; !final; {
		if chunk, final, err = t.next(chunk, defaultChunk); err != nil {
			return err
		}
		if err := t.advance(t.split(&s, t.leftover, chunk, final)); err != nil || !visit(&s) {
			return err
		}
	}
	return nil
}
