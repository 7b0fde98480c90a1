package tuple

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/surmise-spe/surmise/internal/core/reuse"
)

const (
	pageBits = 10
	pageSize = 1 << pageBits
	// The texts share slabs that double up to this size.
	largestSlab = 64 << 10
)

// A Dictionary numbers strings from 0. It only grows; a run that never ends
// trims it by moving to a new one.
//
// It is safe for concurrent use, so the numbers depend on timing. They may
// index an array or feed a hash, but must never decide the order of anything.
type Dictionary struct {
	size atomic.Int64
	// Pages never move, so Text needs no lock.
	pages atomic.Pointer[[]*[pageSize]string]

	seed maphash.Seed
	// slots is a hash table with linear probing. Unlike a map it holds no pointers
	// for the collector to follow, and grows without reading the texts again. A slot
	// is written once, after its text, so finding a string needs no lock either.
	slots atomic.Pointer[[]uint64]

	// mu is held to add a string.
	mu   sync.Mutex
	slab strings.Builder
}

// NewDictionary returns an empty dictionary.
func NewDictionary() *Dictionary {
	d := &Dictionary{seed: maphash.MakeSeed()}
	d.slots.Store(new(make([]uint64, minSlots)))
	d.pages.Store(new([]*[pageSize]string))
	return d
}

// Len returns the number of strings. Every value given out so far is below it.
func (d *Dictionary) Len() int { return int(d.size.Load()) }

// Text returns the string that v stands for.
func (d *Dictionary) Text(v Value) string {
	return (*d.pages.Load())[v>>pageBits][v&(pageSize-1)]
}

// Intern returns the value that stands for text.
func (d *Dictionary) Intern(text string) Value { return intern(d, text, maphash.String(d.seed, text)) }

// InternBytes is Intern for text in a buffer.
func (d *Dictionary) InternBytes(text []byte) Value {
	return intern(d, text, maphash.Bytes(d.seed, text))
}

// An entry fills a slot: a string's hash, and then its number plus 1. A free slot has 0.
type entry uint64

func (e entry) hash() uint32 { return uint32(e >> 32) }
func (e entry) value() Value { return Value(uint32(e)) - 1 }

func intern[T string | []byte](d *Dictionary, text T, wideHash uint64) Value {
	hash := uint32(wideHash)
	if _, found := find(d, text, hash); found != 0 {
		return found.value()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	slot, found := find(d, text, hash)
	if found != 0 {
		return found.value()
	}
	v := d.add(string(text))
	atomic.StoreUint64(slot, uint64(hash)<<32|uint64(v+1))
	if 3*d.Len() > 2*len(*d.slots.Load()) {
		d.grow()
	}
	return v
}

// find returns the slot that has a text, or the free one where it belongs.
func find[T string | []byte](d *Dictionary, text T, hash uint32) (*uint64, entry) {
	slots := *d.slots.Load()
	mask := uint32(len(slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		e := entry(atomic.LoadUint64(&slots[i]))
		if e == 0 || e.hash() == hash && d.Text(e.value()) == string(text) {
			return &slots[i], e
		}
	}
}

func (d *Dictionary) add(text string) Value {
	if d.slab.Len()+len(text) > d.slab.Cap() {
		size := max(len(text), min(2*d.slab.Cap(), largestSlab))
		d.slab = strings.Builder{}
		d.slab.Grow(size)
	}
	d.slab.WriteString(text)
	v := Value(d.Len())
	pages := *d.pages.Load()
	if int(v>>pageBits) == len(pages) {
		pages = append(pages, new([pageSize]string))
		d.pages.Store(new(pages))
	}
	pages[v>>pageBits][v&(pageSize-1)] = d.slab.String()[d.slab.Len()-len(text):]
	d.size.Add(1)
	return v
}

func (d *Dictionary) grow() {
	old := *d.slots.Load()
	slots := reuse.Touched[uint64](2 * len(old))
	mask := uint32(len(slots) - 1)
	for _, e := range old {
		if e == 0 {
			continue
		}
		slot := entry(e).hash() & mask
		for slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		slots[slot] = e
	}
	d.slots.Store(&slots)
}
