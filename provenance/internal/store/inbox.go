package store

import (
	"database/sql"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
	"github.com/surmise-spe/surmise/runtime"
)

// Receive makes arrivals and refusals durable, all or none, so that their source may be
// acknowledged.
func (w *Writer) Receive(arrivals ...runtime.Arrival) error {
	w.mu.Lock()
	needless := len(arrivals) == 0 && len(w.refusals) == 0 && w.failure == nil
	w.mu.Unlock()
	if needless {
		return nil
	}
	return w.write(func(t *transaction) {
		saveArrivals(t, arrivals)
		for _, a := range arrivals {
			if a.Position != nil {
				w.status.Received[a.Stream] = a.Position
			}
		}
	})
}

func saveArrivals(t *transaction, arrivals []runtime.Arrival) {
	for _, a := range arrivals {
		if a.Readings != nil && a.Readings.Len > 0 {
			t.exec(
				`INSERT INTO inbox(relation, last, data) VALUES(?, ?, ?)`, a.Stream, a.Last,
				seal(block.Pack(a.Readings), int64(a.Stream), a.Last),
			)
		}
	}
}

// Pending returns the arrivals that no commit has used up, oldest first and
// without their positions. They may also hold readings of committed periods.
func (w *Writer) Pending(dict *tuple.Dictionary) ([]runtime.Arrival, error) {
	var pending []runtime.Arrival
	err := w.each(func(rows *sql.Rows) error {
		var a runtime.Arrival
		var frame []byte
		err := rows.Scan(&a.Stream, &a.Last, &frame)
		if err != nil {
			return err
		}
		if a.Stream < 0 || int(a.Stream) >= len(w.Latest().Graph.Relations) {
			return block.ErrDamaged
		}
		a.Readings, err = block.Unpack(unseal(frame, int64(a.Stream), a.Last), w.Latest().Graph.Relations[a.Stream].Schema, dict)
		pending = append(pending, a)
		return err
	}, `SELECT relation, last, data FROM inbox ORDER BY id`)
	return pending, explain(w.dir, err)
}
