package snapshot

import "slices"

// A State can be written, and read back into one that has just been made.
type State interface {
	Snapshot(*Encoder)
	Restore(*Decoder)
}

// A Part is a piece of state that has a name, so that it can outlive an edit of
// the diagram.
type Part struct {
	Name string
	// Definition is a hash of all that the state's meaning depends on.
	Definition string
	// Version is that of the arithmetic behind the state.
	Version int
	State   State
}

// Parts writes a list of parts, each as its name, definition, version and bytes.
// A part may refer to strings and events of earlier ones, unless the encoder is Portable.
func (e *Encoder) Parts(parts []Part) {
	e.Len(len(parts))
	for _, part := range parts {
		e.Bytes([]byte(part.Name))
		e.Bytes([]byte(part.Definition))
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
		length := lengthOf(e.data[start:])
		e.data = slices.Insert(e.data, start, length...)
	}
}

func lengthOf(data []byte) []byte {
	var e Encoder
	e.Len(len(data))
	return e.data
}

// Parts restores each of the parts. If the decoder is Portable, it restores those
// that were written under the same name and definition, and leaves the others as
// they are. Otherwise the parts must be the ones that were written.
func (d *Decoder) Parts(parts []Part) {
	if d.Positional {
		for _, part := range parts {
			d.Version = 1
			part.State.Restore(d)
		}
		return
	}
	count := d.Len()
	if count != len(parts) && !d.Portable {
		d.Fail(ErrDamaged)
	}
	for i := 0; i < count && d.err == nil; i++ {
		written := Part{Name: string(d.Bytes()), Definition: string(d.Bytes()), Version: int(d.Uint())}
		data := d.Bytes()
		if !d.Portable {
			d.restoreInPlace(parts[i], written, data)
		} else if match := slices.IndexFunc(parts, written.Matches); match >= 0 {
			d.restoreAlone(parts[match], written, data)
		}
	}
}

// Matches reports whether one part can take over the state of another.
func (p Part) Matches(other Part) bool {
	return p.Name == other.Name && p.Definition == other.Definition
}

func (d *Decoder) restoreInPlace(part, written Part, data []byte) {
	rest := d.data
	d.data = data
	d.Version = written.Version
	part.State.Restore(d)
	if len(d.data) > 0 {
		d.Fail(ErrDamaged)
	}
	if d.err == nil {
		d.data = rest
	}
}

func (d *Decoder) restoreAlone(part, written Part, data []byte) {
	alone := NewDecoder(data, d.dict)
	alone.Portable = true
	alone.Version = written.Version
	part.State.Restore(alone)
	if alone.err != nil {
		d.Fail(alone.err)
	}
}
