// Package chaintest gives tests a made-up chain of libraries, partitioned
// diagrams over it, and their results from the local engine.
package chaintest

import (
	"embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit/runs"
	"github.com/surmise-spe/surmise/runtime"
)

//go:embed *.qd
var texts embed.FS

// Diagram returns the diagram named cleaned, tracked or windows.
func Diagram(t *testing.T, name string) *diagrams.Diagram {
	t.Helper()
	text, err := texts.ReadFile(name + ".qd")
	if err != nil {
		t.Fatal(err)
	}
	return Compile(t, string(text))
}

// Compile compiles a diagram that must be sound.
func Compile(t *testing.T, text string) *diagrams.Diagram {
	t.Helper()
	d, err := diagrams.Compile("chain.qd", []byte(text), diagrams.Extensions{})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// Files returns the lines of each input by its name, the header first. All sites
// use the same tags. West reads in periods 1 to 18, east begins late and north
// ends early; nothing at all is read in periods 11 and 12.
func Files() map[string][]string {
	files := map[string][]string{
		"sightings": {"t,site,sid,bid"}, "checkouts": {"t,site,bid"}, "returns": {"t,site,bid"}, "doubts": {"t,site,bid,q"},
		"books": {"site,bid,home"}, "shelves": {"sid,capacity", "S0,4", "S1,6", "S2,9"},
	}
	add := func(name, format string, values ...any) {
		files[name] = append(files[name], fmt.Sprintf(format, values...))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, site := range []struct {
		name        string
		first, last int
	}{{"west", 1, 18}, {"east", 6, 18}, {"north", 2, 9}} {
		for book := range 5 {
			add("books", "%s,b%d,S%d", site.name, book, book%3)
			for t := site.first; t <= site.last; t++ {
				if t == 11 || t == 12 {
					continue
				}
				for shelf, chance := range []float64{0.8, 0.2, 0.1} {
					if random.Float64() < chance {
						add("sightings", "%d.%d,%s,S%d,b%d", t, random.IntN(2), site.name, (book+shelf)%3, book)
					}
				}
				switch draw := random.Float64(); {
				case draw < 0.1:
					add("checkouts", "%d.%d,%s,b%d", t, random.IntN(10), site.name, book)
				case draw < 0.2:
					add("returns", "%d,%s,b%d", t, site.name, book)
				case draw < 0.5:
					add("doubts", "%d.%d,%s,b%d,0.%d", t, random.IntN(10), site.name, book, 1+random.IntN(4))
				}
			}
		}
	}
	return files
}

// Text returns some lines as a file.
func Text(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }

// Run returns the periods of a local run.
func Run(t *testing.T, d *diagrams.Diagram, files map[string][]string) []*runtime.Period {
	t.Helper()
	inputs := map[runtime.ID]*tuple.Batch{}
	for _, in := range d.Inputs {
		fs := fstest.MapFS{in.Source.Location: {Data: Text(files[in.Name])}}
		rows, err := connectors.ReadAll(t.Context(), in.Source, connectors.ReadOptions{FS: fs})
		if err != nil {
			t.Fatal(err)
		}
		inputs[in.Relation] = rows
	}
	return runs.Periods(t, d.Graph, inputs)
}
