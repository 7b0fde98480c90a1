package probops

import "errors"

// A NumberWriter is where an [Encoder] puts events.
type NumberWriter interface {
	Uint(uint64)
	Float(float64)
}

// A NumberReader is where a [Decoder] gets events. It returns zeros once its
// input has ended.
type NumberReader interface {
	Uint() uint64
	Float() float64
}

// An event is written as a tag, and a formula that was written before as
// tagShared plus its number, so that sharing survives.
const (
	tagCertain = iota
	tagAtom
	tagFormula
	tagShared
)

// An Encoder writes events. The zero value is ready.
type Encoder struct {
	written map[*formula]uint64
}

// Encode writes one event.
func (enc *Encoder) Encode(w NumberWriter, e Event) {
	if e.isCertain() {
		w.Uint(tagCertain)
		return
	}
	if number, ok := enc.written[e.formula]; ok {
		w.Uint(tagShared + number)
		return
	}
	if e.formula == nil {
		w.Uint(tagAtom)
		w.Float(e.p)
		w.Uint(uint64(e.atom))
		return
	}
	w.Uint(tagFormula)
	w.Float(e.p)
	w.Float(e.formula.margin)
	w.Uint(uint64(e.formula.op))
	w.Uint(uint64(len(e.formula.args)))
	for _, arg := range e.formula.args {
		enc.Encode(w, arg)
	}
	if enc.written == nil {
		enc.written = make(map[*formula]uint64)
	}
	enc.written[e.formula] = uint64(len(enc.written))
}

// A Decoder reads what one [Encoder] wrote. The zero value is ready.
type Decoder struct {
	// Rename, if set, gives each block of source events another number, so that
	// the events of several mints can meet.
	Rename func(block uint64) uint64

	read []Event
}

// maxArguments keeps a damaged count from exhausting memory.
const maxArguments = 1 << 26

var errDamaged = errors.New("an event is damaged")

// Decode reads one event.
func (dec *Decoder) Decode(r NumberReader) (Event, error) {
	tag := r.Uint()
	switch {
	case tag == tagCertain:
		return Certain(), nil
	case tag == tagAtom:
		return Event{p: r.Float(), atom: dec.renamed(atom(r.Uint()))}, nil
	case tag == tagFormula:
		return dec.formula(r)
	case tag-tagShared < uint64(len(dec.read)):
		return dec.read[tag-tagShared], nil
	}
	return Event{}, errDamaged
}

func (dec *Decoder) renamed(a atom) atom {
	if dec.Rename == nil {
		return a
	}
	return atom(dec.Rename(a.block())<<alternativeBits) | a%maxEvents
}

func (dec *Decoder) formula(r NumberReader) (Event, error) {
	p := r.Float()
	margin := r.Float()
	op := r.Uint()
	n := r.Uint()
	isPair := op == uint64(opAnd) || op == uint64(opAll)
	if op > uint64(opAll) || n == 0 || n > maxArguments || isPair && n != 2 {
		return Event{}, errDamaged
	}
	f := &formula{op: connective(op), margin: margin}
	for range n {
		arg, err := dec.Decode(r)
		if err != nil {
			return Event{}, err
		}
		f.args = append(f.args, arg)
	}
	e := Event{p: p, formula: f}
	dec.read = append(dec.read, e)
	return e, nil
}
