package tuple

import (
	"sync"
	"sync/atomic"
)

const (
	pageBits = 10
	pageSize = 1 << pageBits
)

// A Dictionary numbers strings from 0. It only grows; a run that never ends
// trims it by moving to a new one.
//
// It is safe for concurrent use, so the numbers depend on timing. They may
// index an array or feed a hash, but must never decide the order of anything.
type Dictionary struct {
	mu      sync.Mutex
	numbers map[string]Value
	size    atomic.Int64
	// Pages never move, so Text needs no lock.
	pages atomic.Pointer[[]*[pageSize]string]
}

// NewDictionary returns an empty dictionary.
func NewDictionary() *Dictionary {
	d := &Dictionary{numbers: make(map[string]Value)}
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
func (d *Dictionary) Intern(text string) Value {
	d.mu.Lock()
	defer d.mu.Unlock()
	if v, ok := d.numbers[text]; ok {
		return v
	}
	return d.add(text)
}

// InternBytes is Intern for text in a buffer that the caller will reuse.
func (d *Dictionary) InternBytes(text []byte) Value {
	d.mu.Lock()
	defer d.mu.Unlock()
	if v, ok := d.numbers[string(text)]; ok {
		return v
	}
	return d.add(string(text))
}

func (d *Dictionary) add(text string) Value {
	v := Value(len(d.numbers))
	pages := *d.pages.Load()
	if int(v>>pageBits) == len(pages) {
		grown := pages
		grown = append(grown, new([pageSize]string))
		d.pages.Store(&grown)
		pages = grown
	}
	pages[v>>pageBits][v&(pageSize-1)] = text
	d.numbers[text] = v
	d.size.Add(1)
	return v
}

// A Translator carries strings from one dictionary to another, and hashes each
// string only once.
type Translator struct {
	from, to *Dictionary
	known    []int32 // the value in to, plus 1; 0 until first needed
}

// NewTranslator returns a translator between two dictionaries.
func NewTranslator(from, to *Dictionary) *Translator {
	return &Translator{from: from, to: to}
}

// Translate rewrites a column of strings in place.
func (t *Translator) Translate(column []Value) {
	if t.from == t.to {
		return
	}
	t.known = append(t.known, make([]int32, t.from.Len()-len(t.known))...)
	for i, v := range column {
		if v == Null {
			continue
		}
		if t.known[v] == 0 {
			t.known[v] = int32(t.to.Intern(t.from.Text(v))) + 1
		}
		column[i] = Value(t.known[v] - 1)
	}
}
