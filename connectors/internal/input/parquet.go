package input

import (
	"context"
	"fmt"
	"io"

	"github.com/surmise-spe/surmise/connectors/internal/parquetsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func (r *reader) readParquet(ctx context.Context, f *file, content *io.SectionReader) error {
	table, err := parquetsplit.Open(content)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	w := <-r.workers
	defer func() { r.workers <- w }()
	w.converter.Head(nil)
	origin := r.originOf(f)
	var batch *tuple.Batch
	var stopped error
	rows := 0
	err = table.Scan(r.selection.inText, &w.sheet, func() bool {
		stopped = ctx.Err()
		if stopped != nil {
			return false
		}
		batch = r.nextBatch(batch)
		r.selection.widen(&w.sheet, origin)
		res := w.convert(f.name, batch, nil)
		numberByRow(res.rejections, &w.sheet)
		stopped = r.deliver(res, func(row int) int { return rows + row + 1 })
		rows += len(w.sheet.Records)
		r.report(float64(rows) / float64(max(table.Rows(), int64(rows))))
		return stopped == nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return stopped
}

// numberByRow gives a sheet's rejections the numbers of their rows, from 0, in
// place of lines.
func numberByRow(rejections []endpoint.Rejection, s *sheet.Sheet) {
	row := 0
	for i, fault := range s.Faults {
		for s.Records[row] != fault.Record {
			row++
		}
		rejections[i].Line = row
	}
}
