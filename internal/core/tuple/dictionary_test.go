package tuple

import (
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestConcurrentInterningGivesEachTextOneNumber(t *testing.T) {
	const distinct = 5000
	dict := NewDictionary()
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for i := range distinct {
				n := (i + worker*777) % distinct
				text := strings.Repeat("long", n%3*n%7*n/20) + strconv.Itoa(n)
				v := dict.Intern(text)
				if dict.Text(v) != text || dict.InternBytes([]byte(text)) != v {
					t.Errorf("the number of text %d does not lead back to it", n)
					return
				}
			}
		})
	}
	workers.Wait()
	if dict.Len() != distinct {
		t.Errorf("there are %d strings, want %d", dict.Len(), distinct)
	}
}
