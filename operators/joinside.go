package operators

import (
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A joinSide holds the tuples of one input that can still be paired, oldest
// first, in a bucket for each key. Tuples that have expired
// stay at the front until they are the majority, so a period costs in proportion
// to its own tuples and pairs, however long the span.
type joinSide struct {
	*builder
	side     int
	relation runtime.ID
	within   int64
	searched bool // the other side looks tuples up here, so they are hashed

	refs        []runtime.Ref // only if within > 0
	live, fresh int32         // the first row that has not expired, and the first of this period
	table       *tuple.Batch  // the version that is held, if the side is a table

	keyValues []expression
	freshKeys [][]tuple.Value
	keys      *tuple.Keys
	buckets   []bucket // by key
	group     []int32  // by row: its key, or -1 if that has a null
	next      []int32  // by row: the next with its key, or -1
	found     []int32
	all       rowNumbers
}

// A bucket is the live rows with one key.
type bucket struct {
	first, last int32
	size, fresh int32 // how many there are, and how many are of this period
}

func newJoinSide(env runtime.Env, side int, keys []*scalar.Expr, searched bool, within int64) *joinSide {
	in := env.Inputs[side]
	s := &joinSide{
		builder: newBuilder(in.Schema, env.Dict), side: side, relation: in.ID, within: within, searched: searched,
		freshKeys: make([][]tuple.Value, len(keys)), keys: tuple.NewKeys(len(keys)),
	}
	for _, key := range keys {
		s.keyValues = append(s.keyValues, newExpression(key))
	}
	return s
}

// advance moves on to a period's tuples.
func (s *joinSide) advance(in input) error {
	if in.table && in.Batch == s.table {
		return nil
	}
	if s.within == 0 {
		s.clear()
		s.Batch = in.Batch
		s.table = in.Batch
		return s.link(in.Batch)
	}
	if err := s.expire(in.period - s.within); err != nil {
		return err
	}
	return s.hold(in.Batch, in.refs(s.all.upTo(in.Len)...))
}

func (s *joinSide) clear() {
	s.keys.Reset()
	s.refs = nil
	s.buckets = s.buckets[:0]
	s.group = s.group[:0]
	s.next = s.next[:0]
	s.live = 0
	s.fresh = 0
}

func (s *joinSide) expire(before int64) error {
	for ; int(s.live) < s.Len && s.refs[s.live].Period < before; s.live++ {
		group := s.group[s.live]
		if group >= 0 {
			s.buckets[group].first = s.next[s.live]
			s.buckets[group].size--
		}
	}
	if int(s.live) <= s.Len/2 {
		return nil
	}
	held, refs := s.held()
	s.clear()
	s.builder = newBuilder(s.Schema, s.Dict)
	return s.hold(held, refs)
}

func (s *joinSide) held() (*tuple.Batch, []runtime.Ref) {
	return s.Gather(s.all.upTo(s.Len)[s.live:]), s.refs[s.live:]
}

// hold adds tuples, which become the fresh ones.
func (s *joinSide) hold(b *tuple.Batch, refs []runtime.Ref) error {
	for _, group := range s.group[s.fresh:] {
		if group >= 0 {
			s.buckets[group].fresh = 0
		}
	}
	s.fresh = int32(s.Len)
	s.refs = append(s.refs, refs...)
	s.addRows(b, s.all.upTo(b.Len))
	return s.link(b)
}

// link computes the keys of the fresh tuples, which are b's, and puts them in their buckets.
func (s *joinSide) link(b *tuple.Batch) (err error) {
	for i, key := range s.keyValues {
		s.freshKeys[i], err = key.Eval(key.over(b, s.side, 0))
		if err != nil {
			return err
		}
	}
	if !s.searched {
		return nil
	}
	s.found = addMatchable(s.keys, s.found, s.freshKeys, b.Len)
	for len(s.buckets) < s.keys.Len() {
		s.buckets = append(s.buckets, bucket{first: -1})
	}
	for _, group := range s.found {
		row := int32(len(s.next))
		s.group = append(s.group, group)
		s.next = append(s.next, -1)
		if group < 0 {
			continue
		}
		c := &s.buckets[group]
		if c.size == 0 {
			c.first = row
		} else {
			s.next[c.last] = row
		}
		c.last = row
		c.size++
		c.fresh++
	}
	return nil
}

// find returns the group here, or -1, of each fresh tuple of the other side.
func (s *joinSide) find(other *joinSide) []int32 {
	s.found = s.keys.Find(s.found, other.freshKeys, other.Len-int(other.fresh))
	return s.found
}

// count adds up the sizes of groups that find gave.
func (s *joinSide) count(groups []int32, onlyOld bool) (n int) {
	for _, group := range groups {
		if group < 0 {
			continue
		}
		n += int(s.buckets[group].size)
		if onlyOld {
			n -= int(s.buckets[group].fresh)
		}
	}
	return n
}

// first returns the first row of a group that find gave, or -1.
func (s *joinSide) first(group int32) int32 {
	if group < 0 {
		return -1
	}
	return s.buckets[group].first
}

func (s *joinSide) ref(in input, row int32) runtime.Ref {
	if s.within == 0 {
		return in.ref(row)
	}
	return s.refs[row]
}

func (s *joinSide) snapshot(e *snapshot.Encoder) {
	held, refs := s.held()
	e.Batch(held)
	for _, ref := range refs {
		encodeRef(e, ref)
	}
}

func (s *joinSide) restore(d *snapshot.Decoder) {
	held := d.Batch(s.Schema)
	refs := make([]runtime.Ref, held.Len)
	for i := range refs {
		refs[i] = decodeRef(d, s.relation)
	}
	if d.Err() != nil {
		return
	}
	if err := s.hold(held, refs); err != nil {
		d.Fail(err)
	}
}
