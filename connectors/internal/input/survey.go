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
			others := r.otherNumbers(field)
			if !ways.Settled() && len(others) > 0 {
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
		origin := r.originOf(f)
		_ = f.scan(r.selection.inText, r.source.Options, func(s *sheet.Sheet) bool {
			r.selection.widen(s, origin)
			ways = converter.Survey(s, fields)
			return !ways.Settled() && ctx.Err() == nil
		})
	}
	return ways
}

// scan splits a file sheet by sheet, for as long as visit returns true.
func (f *file) scan(selectors []endpoint.Selector, options endpoint.Options, visit func(*sheet.Sheet) bool) error {
	content, err := f.open(selectors, options)
	if err != nil {
		return err
	}
	defer content.close()
	if content.format == endpoint.Parquet {
		table, err := parquetsplit.Open(content.SectionReader)
		if err != nil {
			return err
		}
		var s sheet.Sheet
		return table.Scan(selectors, &s, func() bool { return visit(&s) })
	}
	t, err := openText(f.name, content, selectors, content.options)
	if err != nil {
		return err
	}
	return t.scan(visit)
}

func (t *text) scan(visit func(*sheet.Sheet) bool) (err error) {
	var s sheet.Sheet
	var chunk []byte
	for final := t.splitter == nil; !final; {
		chunk, final, err = t.next(chunk, defaultChunk)
		if err != nil {
			return err
		}
		after, lines := t.split(&s, t.leftover, chunk, final)
		if err := t.advance(after, lines); err != nil {
			return err
		}
		if !visit(&s) {
			break
		}
	}
	return nil
}
