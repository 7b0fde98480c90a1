package tuple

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
