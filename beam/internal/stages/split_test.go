package stages

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func TestAFileIsSplitAPieceAtATime(t *testing.T) {
	const each = 3 * splitRows / 2
	folder := t.TempDir()
	text := "t,site\n" + strings.Repeat("1,north\n2,south\n", each)
	if err := os.WriteFile(filepath.Join(folder, "s.csv"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := NewProgram(t.Context(), Config{Diagram: "period 1; partition by site; stream s(t time, site string); output s", Format: "csv", Stride: 1})
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	err = p.Split(t.Context(), Chunk{Input: "s", Folder: folder, File: "s.csv"}, Outbox{Send: func(m Message) {
		readings, err := p.openReadings([]Message{m}, tuple.NewDictionary())
		if err != nil {
			t.Error(err)
		}
		for _, parts := range readings {
			rows[m.Partition] += parts[0].Len
			if parts[0].Len > splitRows {
				t.Errorf("%d readings were held at once", parts[0].Len)
			}
		}
	}})
	if err != nil || len(rows) != 2 || rows[`site="north"`] != each || rows[`site="south"`] != each {
		t.Errorf("got %v and %v, want %d readings of each site", rows, err, each)
	}
}
