package tuple

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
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

	mu   sync.Mutex
	seed maphash.Seed
	// slots is a hash table with linear probing. Unlike a map it holds no pointers
	// for the collector to follow, and grows without reading the texts again.
	slots []entry
	slab  strings.Builder
}

type entry struct {
	hash   uint32
	number uint32 // the string's plus 1, or 0 in a free slot
}

// NewDictionary returns an empty dictionary.
func NewDictionary() *Dictionary {
	d := &Dictionary{seed: maphash.MakeSeed(), slots: make([]entry, minSlots)}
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

func intern[T string | []byte](d *Dictionary, text T, wideHash uint64) Value {
	d.mu.Lock()
	defer d.mu.Unlock()
	hash := uint32(wideHash)
	mask := uint32(len(d.slots) - 1)
	slot := hash & mask
	for ; d.slots[slot].number != 0; slot = (slot + 1) & mask {
		e := d.slots[slot]
		if e.hash == hash && d.Text(Value(e.number-1)) == string(text) {
			return Value(e.number - 1)
		}
	}
	v := d.add(string(text))
	d.slots[slot] = entry{hash, uint32(v) + 1}
	if 3*d.Len() > 2*len(d.slots) {
		d.grow()
	}
	return v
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
	old := d.slots
	d.slots = make([]entry, 2*len(old))
	mask := uint32(len(d.slots) - 1)
	for _, e := range old {
		if e.number == 0 {
			continue
		}
		slot := e.hash & mask
		for d.slots[slot].number != 0 {
			slot = (slot + 1) & mask
		}
		d.slots[slot] = e
	}
}
