package intake

// Under "by arrival" a file or a pipe is read as if its rows were arriving now.
// When such a run resumes, the input may be the same again, or a new one. So the
// position holds a digest of the rows delivered, and one of the first 1, 2, 4, …
// rows. The rows are held back for as long as they match, and delivered if they differ.

import (
	"context"
	"encoding/json"
	"fmt"
	"math/bits"
	"strconv"
	"time"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// maxHeldBack is the most rows that are kept while it is not known whether they are new.
	maxHeldBack = 1 << 20
	// slowPipe is how long standard input may stay open before it seems to be a sensor's.
	slowPipe = 3 * time.Second
)

// A prefix describes the first rows of an input. Its JSON is part of the store's format.
type prefix struct {
	Rows   int    `json:"rows"`
	Digest uint64 `json:"digest"`
	// Doublings holds the digest of the first 1, 2, 4, … rows.
	Doublings []uint64 `json:"doublings"`
}

func (p *prefix) add(rowHash uint64) {
	p.Rows++
	p.Digest = mix(p.Digest, rowHash)
	if bits.OnesCount(uint(p.Rows)) == 1 {
		p.Doublings = append(p.Doublings, p.Digest)
	}
}

// mayBegin reports whether the rows so far can be the first of a longer prefix.
func (p *prefix) mayBegin(whole prefix) bool {
	if whole.Doublings == nil {
		return true // format 1 kept only a count
	}
	last := len(p.Doublings) - 1
	return p.Doublings[last] == whole.Doublings[last] && (p.Rows < whole.Rows || p.Digest == whole.Digest)
}

// A rereader passes on the rows of an input that an earlier run did not have.
type rereader struct {
	receiver endpoint.Receiver
	hashes   digest
	// stored is what the earlier run read, until the rows have passed it or left it.
	stored, read prefix
	heldBack     []*tuple.Batch
	// slow warns of a pipe that gives nothing. It is nil for a file.
	slow *time.Timer
}

func (in *Intake) readAsLive(ctx context.Context, source endpoint.Source, receiver endpoint.Receiver) error {
	r := &rereader{receiver: receiver}
	if rows, err := strconv.Atoi(string(receiver.Position)); err == nil && source.Location != endpoint.Standard {
		r.stored.Rows = rows
	} else {
		_ = json.Unmarshal(receiver.Position, &r.stored) // any other position is another kind of source's
	}
	receiver.Connected(true)
	if source.Location == endpoint.Standard {
		r.slow = time.AfterFunc(slowPipe, func() {
			receiver.Warn("standard input is read only when it ends, so its rows will all arrive together; add --follow")
		})
		defer r.slow.Stop()
	}
	if err := connectors.Read(ctx, source, in.readOptions(diagrams.Input{Name: source.Name}), r.take); err != nil {
		return err
	}
	if r.stored.Rows == 0 || r.read.Rows == 0 {
		return nil
	}
	return r.release() // it is shorter than what was stored, so it is another input
}

func (r *rereader) take(chunk *tuple.Batch) error {
	if r.slow != nil {
		r.slow.Stop()
	}
	var fresh []int32
	differs := false
	for row, hash := range r.hashes.ofRows(chunk, 1) {
		r.read.add(hash)
		if r.read.Rows > r.stored.Rows {
			fresh = append(fresh, int32(row))
		} else if !r.read.mayBegin(r.stored) {
			differs = true
		}
	}
	if r.stored.Rows == 0 {
		return r.deliver(chunk)
	}
	r.heldBack = append(r.heldBack, chunk)
	switch {
	case differs:
		return r.release()
	case r.read.Rows >= r.stored.Rows:
		r.receiver.Say(fmt.Sprintf("passing over the first %d rows, which the store already has", r.stored.Rows))
		r.stored = prefix{}
		r.heldBack = nil
		return r.deliver(chunk.Gather(fresh))
	case r.read.Rows > maxHeldBack:
		r.heldBack = nil
	}
	return nil
}

// release delivers the rows that were held back, which have turned out to be new.
func (r *rereader) release() error {
	if len(r.heldBack) == 0 {
		return fmt.Errorf("it begins with rows that the store has, but differs within the first %d; give just the new rows", r.read.Rows)
	}
	rows := tuple.NewBatch(r.heldBack[0].Schema, r.heldBack[0].Dict)
	for _, chunk := range r.heldBack {
		rows.Append(chunk.In(rows.Dict))
	}
	r.stored = prefix{}
	r.heldBack = nil
	if rows.Len < r.read.Rows {
		return r.release()
	}
	return r.deliver(rows)
}

func (r *rereader) deliver(rows *tuple.Batch) error {
	position, err := json.Marshal(r.read)
	if err != nil || rows.Len == 0 {
		return err
	}
	return r.receiver.Deliver(endpoint.Delivery{Readings: rows, Position: position})
}
