package diagrams

import (
	"github.com/surmise-spe/surmise/diagrams/internal/layout"
	"github.com/surmise-spe/surmise/diagrams/internal/picture"
)

type (
	// A Picture is a diagram as boxes and arrows.
	Picture = picture.Picture
	// A Box is one box of a [Picture].
	Box = picture.Node
	// An Arrow joins two boxes.
	Arrow = layout.Edge
	// A Size is the width and the height of a box.
	Size = layout.Size
	// A Drawing says where a picture's boxes and arrows go.
	Drawing = layout.Drawing
)

// Draw returns the picture of a diagram.
func Draw(d *Diagram) *Picture { return picture.Of(d) }
