package cli

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/simulate"
)

//go:embed demo.qd
var demoDiagram []byte

type demoCommand struct {
	addressFlag
}

func (*demoCommand) Help() string {
	return `It tracks the books, applies two constraints, and prints an alert for each book that is put on the
wrong shelf. It runs until Ctrl-C and leaves no files.

Example:

    surmise demo`
}

func (d *demoCommand) Run(c *console) (err error) {
	settings := simulate.DefaultLibrary()
	settings.Books = 72
	settings.Shelves = 6
	settings.Move = 0.003
	settings.Lend = 0.001
	settings.Outage = 0.004 // so that something happens every few seconds
	library, err := simulate.NewLibrary(settings)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "surmise-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	run := runCommand{Diagram: filepath.Join(folder, "library.qd"), Follow: true, Show: "alerts", Format: "auto", UI: &d.UI}
	if err := os.WriteFile(run.Diagram, demoDiagram, 0o600); err != nil {
		return err
	}
	sightings, stop := play(&headStart{Scene: library, periods: 120}, folder)
	defer stop()
	// The first sighting comes once the other files exist.
	if _, err := sightings.Peek(1); err != nil {
		return err
	}
	fmt.Fprintf(c.err, "Simulating %d books on %d shelves. Alerts appear below; Ctrl-C ends it.\n", settings.Books, settings.Shelves)
	return run.Run(&console{in: sightings, out: c.out, err: c.err})
}

// play records a scene in a folder, a period a second, and returns its sightings.
func play(scene simulate.Scene, folder string) (sightings *bufio.Reader, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		recording := simulate.Recording{Pace: time.Second, Timestamps: true, Folder: folder, Sightings: writer, NoTruth: true}
		writer.CloseWithError(simulate.Record(ctx, scene, recording))
	}()
	return bufio.NewReader(reader), func() {
		cancel()
		reader.CloseWithError(context.Canceled)
		<-done
	}
}

// A headStart is a scene that began some seconds ago, so that the tracker has
// learnt the antennas and the charts have a past when the page opens.
type headStart struct {
	simulate.Scene
	periods int
}

func (h *headStart) Next(at simulate.Moment) (relations []simulate.Relation) {
	for ; h.periods >= 0; h.periods-- {
		then := simulate.Moment{Type: at.Type, Value: at.Value - tuple.Value(h.periods)*tuple.Value(time.Second)}
		for _, r := range h.Scene.Next(then) {
			kept := *r.Batch
			kept.Cols = nil
			for _, column := range r.Cols {
				kept.Cols = append(kept.Cols, slices.Clone(column))
			}
			relations = append(relations, simulate.Relation{Name: r.Name, Batch: &kept})
		}
	}
	h.periods = 0
	// Sightings go last, so that no period closes before its loans are written.
	slices.SortStableFunc(relations, func(a, b simulate.Relation) int { return cmp.Compare(a.Name, b.Name) })
	return relations
}
