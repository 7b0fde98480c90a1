package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/surmise-spe/surmise/runtime"
)

// A Reader reads a store, which a run may be adding to. It is safe for
// concurrent use.
type Reader struct {
	database
	Graph *runtime.Graph
}

// Open opens the store in dir for reading. It has compile make the graph of the
// stored diagram.
func Open(dir string, compile func(Diagram) (*runtime.Graph, error)) (*Reader, error) {
	errNoStore := errors.New("there is no store here; `surmise run --store` makes one")
	if _, err := os.Stat(filepath.Join(dir, databaseName)); errors.Is(err, fs.ErrNotExist) {
		return nil, explain(dir, errNoStore)
	} else if err != nil {
		return nil, explain(dir, err)
	}
	d, err := openDatabase(dir, "mode=ro")
	if err != nil {
		return nil, explain(dir, err)
	}
	r := &Reader{database: d}
	blank, err := r.isBlank()
	if blank {
		err = errNoStore
	}
	if err == nil {
		r.Graph, err = r.loadGraph(compile)
	}
	if err != nil {
		return nil, explain(dir, errors.Join(err, d.db.Close()))
	}
	return r, nil
}

// Close releases the store.
func (r *Reader) Close() error { return explain(r.dir, r.db.Close()) }

// walk calls visit for each stored period in [from, to), with its parcel and its
// position there, until visit returns false or an error.
func (r *Reader) walk(from, to int64, visit func(p *parcel, i int) (bool, error)) error {
	for from < to {
		p, err := r.parcelFrom(from)
		if p == nil || err != nil {
			return explain(r.dir, err)
		}
		for i := p.search(from); i < len(p.periods) && p.periods[i].Number < to; i++ {
			if more, err := visit(p, i); !more || err != nil {
				return explain(r.dir, err)
			}
		}
		from = p.next()
	}
	return nil
}

// Summaries lists the stored periods in [from, to), without reading any tuples.
func (r *Reader) Summaries(from, to int64) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		if err := r.walk(from, to, func(p *parcel, i int) (bool, error) { return yield(p.periods[i], nil), nil }); err != nil {
			yield(Summary{}, err)
		}
	}
}

// Periods gives the stored periods in [from, to), with their notes and the
// batches of the given relations. It replays only for those that were not stored.
func (r *Reader) Periods(ctx context.Context, from, to int64, relations ...runtime.ID) iter.Seq2[*runtime.Period, error] {
	return func(yield func(*runtime.Period, error) bool) {
		cursor := r.NewCursor()
		err := r.walk(from, to, func(p *parcel, i int) (bool, error) {
			cursor.hold(p)
			period, err := cursor.Read(ctx, p.periods[i].Number, relations...)
			return err == nil && yield(period, nil), err
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// missing returns the error for a period that is not in the store.
func (r *Reader) missing(number int64) error {
	status, err := r.Status()
	if err != nil {
		return err
	}
	reason, clock := ErrNoPeriod, r.Graph.Clock
	if status.Expired && number < status.First {
		reason = ErrExpired
	}
	if status.First == status.Next {
		return fmt.Errorf("no period at %s: %w; the store has no periods yet", clock.Text(number), reason)
	}
	return fmt.Errorf("no period at %s: %w; the store goes from %s to %s", clock.Text(number), reason, clock.Text(status.First), clock.Text(status.Next-1))
}
