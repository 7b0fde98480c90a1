package check

import (
	"time"

	"github.com/surmise-spe/surmise/diagrams/internal/placement"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/runtime"
)

// A Diagram is a checked and compiled query diagram. It is immutable.
type Diagram struct {
	// Filename is the name given to Compile. Locations are relative to its folder.
	Filename string
	// Text is the diagram as UTF-8 with plain line feeds and with its passwords
	// hidden, so that it is fit to show and to store. It compiles to the same Graph.
	Text  string
	Graph *runtime.Graph
	// Inputs has the streams and tables, and Outputs the output statements, as written.
	Inputs  []Input
	Outputs []Output
	// Lateness is how long a live source's period waits for stragglers. Where
	// times are plain numbers, one unit counts as a second.
	Lateness time.Duration
	// ByArrival means that periods follow the moment a tuple was stored.
	ByArrival bool
	// Partition is the column named by "partition by", or is empty.
	Partition string
	// Placement says which operators can run partition by partition.
	Placement placement.Placement
	Externals []External
	// Settings has the start, hindsight and external statements, in one spelling.
	Settings []string
	Warnings source.Faults
}

// An Input is a declared stream or table.
type Input struct {
	Name string
	// Relation is the one that the caller fills in: a Table or a stream's Readings.
	Relation runtime.ID
	// Source has an empty Location if the declaration has no "from".
	Source endpoint.Source
}

// An Output is one output statement.
type Output struct {
	Relation runtime.ID
	Sink     endpoint.Sink
}

// An External is a step that another program ran between declared streams.
type External struct {
	// Output and Inputs are Raw relations.
	Output runtime.ID
	Inputs []runtime.ID
	Spec   *external.Spec
}
