package runtime

import (
	"sync"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// trimSlack is how many strings a dictionary may gain, beyond doubling, before it
// is replaced by one that holds only those still in use.
const trimSlack = 1 << 19

// dictionaries keeps the strings of a run that never ends from piling up.
type dictionaries struct {
	mu   sync.Mutex
	dict *tuple.Dictionary
	// limit is 0 until a period has been all the way through the engine, which by
	// then has put the strings of its state in dict.
	limit int
}

func (d *dictionaries) current() *tuple.Dictionary {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.dict
}

// trimmed returns the dictionary for the next period.
func (d *dictionaries) trimmed() *tuple.Dictionary {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.limit > 0 && d.dict.Len() > d.limit {
		d.dict = tuple.NewDictionary()
		d.limit = 0
	}
	return d.dict
}

// settle notes that the engine has finished a period in the given dictionary.
func (d *dictionaries) settle(dict *tuple.Dictionary) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if dict == d.dict && d.limit == 0 {
		d.limit = 2*dict.Len() + trimSlack
	}
}
