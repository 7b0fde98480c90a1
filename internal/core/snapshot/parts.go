package snapshot

import (
	"slices"
	"strings"
)

// A State can be written, and read back into one that has just been made.
type State interface {
	Snapshot(*Encoder)
	Restore(*Decoder)
}

// A Part is a piece of state that has a name, so that it can outlive an edit of
// the diagram. Names ignore letter case.
type Part struct {
	Name string
	// Version is that of the arithmetic behind the state.
	Version int
	State   State
}

// A Transfer says how to read what a Portable encoder wrote for another diagram.
type Transfer struct {
	// Takes says which parts to restore, by their names in lower case.
	Takes func(part string) bool
	// Relations gives the number that each of that diagram's relations has now.
	Relations []int
}

// Parts writes a list of parts: the name, definition, version and bytes of each.
// A part may refer to strings and events of earlier ones, unless the encoder is Portable.
func (e *Encoder) Parts(parts []Part) {
	e.Len(len(parts))
	for _, part := range parts {
		name := strings.ToLower(part.Name)
		e.Bytes([]byte(name))
		e.Bytes([]byte(e.Definitions[name]))
		e.Uint(uint64(part.Version))
		if e.Portable {
			alone := NewEncoder(e.dict)
			alone.Portable = true
			part.State.Snapshot(alone)
			e.Bytes(alone.data)
			continue
		}
		start := len(e.data)
		part.State.Snapshot(e)
		var length Encoder
		length.Len(len(e.data) - start)
		e.data = slices.Insert(e.data, start, length.data...)
	}
}

// Parts restores the parts that were written, which must be these. Under a
// Transfer it restores just those that are taken, and leaves the others as they are.
func (d *Decoder) Parts(parts []Part) {
	if d.Positional {
		for _, part := range parts {
			d.Version = 1
			part.State.Restore(d)
		}
		return
	}
	parts = slices.Clone(parts)
	for count := d.Len(); count > 0 && d.err == nil; count-- {
		name := string(d.Bytes())
		d.Bytes() // the definition, which the epoch's diagram gives too
		version := int(d.Uint())
		data := d.Bytes()
		i := slices.IndexFunc(parts, func(p Part) bool { return strings.ToLower(p.Name) == name })
		switch {
		case d.Transfer == nil && i < 0:
			d.Fail(ErrDamaged)
			continue
		case d.Transfer == nil:
			d.restoreInPlace(parts[i].State, version, data)
		case i >= 0 && d.Transfer.Takes(name):
			d.restoreAlone(parts[i].State, version, data)
		default:
			continue
		}
		parts = slices.Delete(parts, i, i+1) // two parts of one name go in order
	}
	if d.Transfer == nil && len(parts) > 0 {
		d.Fail(ErrDamaged)
	}
}

func (d *Decoder) restoreInPlace(state State, version int, data []byte) {
	rest := d.data
	d.data = data
	d.Version = version
	state.Restore(d)
	if d.More() {
		d.Fail(ErrDamaged)
	}
	if d.err == nil {
		d.data = rest
	}
}

func (d *Decoder) restoreAlone(state State, version int, data []byte) {
	alone := NewDecoder(data, d.dict)
	alone.Transfer = d.Transfer
	alone.Version = version
	state.Restore(alone)
	if alone.err != nil {
		d.Fail(alone.err)
	}
}

// Relation reads the number of a relation, which [Encoder.Uint] wrote.
func (d *Decoder) Relation() int {
	number := d.Uint()
	if d.Transfer != nil && number < uint64(len(d.Transfer.Relations)) {
		return d.Transfer.Relations[number]
	}
	return int(number)
}
