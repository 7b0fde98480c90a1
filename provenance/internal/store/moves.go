package store

// The index of moves finds one thing's history without reading every other's. Each
// commit adds a row of fresh moves, of any things. When there are many, they are dealt
// into buckets by a hash of the thing's name, with one row for each bucket. So a
// reader needs the fresh rows and one bucket.

import (
	"database/sql"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
)

const (
	buckets = 256
	// freshBucket has the moves that are yet to be dealt, and restartBucket the restarts.
	freshBucket   = -1
	restartBucket = -2
	// Fresh moves are dealt once there are maxFreshMoves, or maxFreshRows rows of them.
	maxFreshMoves = 1 << 17
	maxFreshRows  = 1 << 12
)

// Separator joins the values of a name or a place that has several columns.
const Separator = "\x00"

// A Thing is what a stream places.
type Thing struct {
	Stream, Partition, Name string
}

// IsNamed reports whether one of the values of its name is the given one.
func (t Thing) IsNamed(value string) bool {
	return slices.Contains(strings.Split(t.Name, Separator), value)
}

// A Move says that from a period on, a thing is likeliest to be at a place.
type Move struct {
	Thing
	Period int64
	Place  string
	// Percent is a lower bound of that probability, or is [Gone].
	Percent int8
}

// Gone is the Percent of a thing that is no longer anywhere.
const Gone = -1

// Moves are those of one bundle, in order of time.
type Moves struct {
	// Restart means that they take no thing's place as known, and so give them all.
	Restart bool
	List    []Move
}

// freshCounts counts what is in the fresh bucket.
type freshCounts struct {
	Moves int `json:"moves"`
	Rows  int `json:"rows"`
}

func bucketOf(value string) int64 { return int64(crc32.ChecksumIEEE([]byte(value)) % buckets) }

// saveMoves takes the first period of the bundle's span.
func (w *Writer) saveMoves(t *transaction, first int64, moves Moves) {
	if moves.Restart {
		insertMoves(t, restartBucket, []Move{{Period: first}})
	}
	if len(moves.List) == 0 {
		return
	}
	fresh := &w.status.Fresh
	fresh.Moves += len(moves.List)
	fresh.Rows++
	if fresh.Moves < maxFreshMoves && fresh.Rows < maxFreshRows {
		insertMoves(t, freshBucket, moves.List)
		return
	}
	var dealt [buckets][]Move
	for _, row := range takeMoves(t, `bucket = ?`, freshBucket) {
		deal(&dealt, row.moves)
	}
	deal(&dealt, moves.List)
	for bucket, list := range dealt {
		insertMoves(t, int64(bucket), list)
	}
	*fresh = freshCounts{}
}

// deal files each move under every value of its thing's name.
func deal(dealt *[buckets][]Move, moves []Move) {
	var filed []int64
	for _, move := range moves {
		filed = filed[:0]
		for value := range strings.SplitSeq(move.Name, Separator) {
			if bucket := bucketOf(value); !slices.Contains(filed, bucket) {
				filed = append(filed, bucket)
				dealt[bucket] = append(dealt[bucket], move)
			}
		}
	}
}

func insertMoves(t *transaction, bucket int64, moves []Move) {
	if len(moves) > 0 {
		last := moves[len(moves)-1].Period
		t.exec(`INSERT INTO moves VALUES(?, ?, ?)`, bucket, last, seal(encodeMoves(moves), bucket, last))
	}
}

// A movesRow is a row of the table.
type movesRow struct {
	bucket int64
	moves  []Move
}

func scanMoves(rows *sql.Rows) (row movesRow, err error) {
	var last int64
	var frame []byte
	if err := rows.Scan(&row.bucket, &last, &frame); err != nil {
		return row, err
	}
	err = block.Read(unseal(frame, row.bucket, last), nil, func(d *snapshot.Decoder) { row.moves = decodeMoves(d) })
	return row, err
}

// takeMoves removes the rows that meet a condition on one number, and returns them in order.
func takeMoves(t *transaction, condition string, number int64) (taken []movesRow) {
	if t.err != nil {
		return nil
	}
	t.err = eachRow(t.tx, func(rows *sql.Rows) error {
		row, err := scanMoves(rows)
		taken = append(taken, row)
		return err
	}, `SELECT bucket, last, data FROM moves WHERE `+condition+` ORDER BY last, rowid`, number)
	t.exec(`DELETE FROM moves WHERE `+condition, number)
	return taken
}

// cutMoves removes the moves from a period on.
func cutMoves(t *transaction, cut int64) {
	for _, row := range takeMoves(t, `last >= ?`, cut) {
		insertMoves(t, row.bucket, slices.DeleteFunc(row.moves, func(move Move) bool { return move.Period >= cut }))
	}
}

// Moves returns, in order of time, those of the things that a value names, from a period
// on. Restarts are the periods from which the moves give every thing's place anew.
func (r *Reader) Moves(value string, from int64) (moves []Move, restarts []int64, err error) {
	if r.version == 1 {
		return nil, nil, nil
	}
	err = r.each(func(rows *sql.Rows) error {
		row, err := scanMoves(rows)
		for _, move := range row.moves {
			switch {
			case move.Period < from:
			case row.bucket == restartBucket:
				restarts = append(restarts, move.Period)
			case strings.Contains(move.Name, value) && move.IsNamed(value):
				moves = append(moves, move)
			}
		}
		return err
	}, `SELECT bucket, last, data FROM moves WHERE bucket IN (?, ?, ?) AND last >= ? ORDER BY last, rowid`,
		bucketOf(value), freshBucket, restartBucket, from)
	return moves, restarts, r.Explain(err)
}
