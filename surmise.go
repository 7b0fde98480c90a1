// Package surmise runs query diagrams inside a Go program.
//
// [Compile] a diagram and [Diagram.Start] a run. Give it rows with [SetTable]
// and [Push], and take its results with [Receive]; or make it a stage of a
// go-streams pipeline with [NewFlow]. The diagram's own "from" and "to" are not
// used: this package opens no file and no connection. To keep a run in a store,
// and ask why of its results, record it with package provenance.
//
// # Rows
//
// A row is any struct. A field stands for the column of its name, without regard
// to case or underscores, or for the one that its `surmise:"name"` tag gives.
// The tag "-" leaves a field out. A pointer field is nil for null.
//
//	string       string
//	int          any integer type
//	float, prob  float64 or float32
//	bool         bool
//	duration     time.Duration
//	time         time.Time; or a number, if the diagram's period is one
//
// # Extensions
//
// [NewFunction] and [NewOperator] add to the language. Package surmisetest
// checks a new operator against the enumeration of possible worlds.
package surmise

import (
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/embedded"
)

// A Diagram is a compiled query diagram. Any number of runs may share one.
type Diagram struct {
	diagramHandle
}

type diagramHandle = embedded.Handle[embedded.Diagram]

// An Extension is a function or an operator that a diagram may use.
type Extension struct {
	extensionHandle
}

type extensionHandle = embedded.Handle[embedded.Extension]

func newExtension(register embedded.Extension) Extension { return Extension{embedded.Hide(&register)} }

// Compile checks a diagram. The filename is only for messages. The error lists
// every fault that was found, each with its line and column.
func Compile(filename, text string, extensions ...Extension) (*Diagram, error) {
	all, err := embedded.Register(extensions)
	if err != nil {
		return nil, err
	}
	compiled, err := diagrams.Compile(filename, []byte(text), all)
	if err != nil {
		return nil, err
	}
	return &Diagram{embedded.Hide(&embedded.Diagram{Diagram: compiled, Extensions: all})}, nil
}

// Warnings describes what is allowed in the diagram but may not be meant.
func (d *Diagram) Warnings() []string {
	var warnings []string
	for _, w := range embedded.Inside(d).Warnings {
		warnings = append(warnings, w.Summary())
	}
	return warnings
}
