package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/surmise-spe/surmise/internal/lab/simulate"
)

// recordedPeriods is the length of a simulation that is not paced.
const recordedPeriods = 300

type simulateCommand struct {
	Folder string `arg:"" optional:"" help:"Where to write the files. With none, only the sightings are written, to standard output."`

	Scene      string        `default:"library" enum:"library,rooms,fridges" help:"What to simulate: library, rooms or fridges."`
	Seed       uint64        `default:"1" help:"The same seed and settings give the same rows."`
	Periods    *int          `placeholder:"N" help:"How many periods (default: 300, or no end with --pace)."`
	Format     string        `default:"csv" enum:"csv,jsonl" help:"csv or jsonl."`
	Pace       time.Duration `placeholder:"1s" help:"Play a period this often, and write the sightings to standard output."`
	Timestamps bool          `help:"With --pace, write the time of day in place of the period's number."`
	NoTruth    bool          `help:"Leave out the truth file."`

	// A setting is nil unless it is given, so that it can be refused for the other scene.
	Books   *int     `placeholder:"2000" help:"Books at each site."`
	Shelves *int     `placeholder:"40" help:"Shelves at each site."`
	Sites   *int     `placeholder:"1" help:"Separate libraries. With more than one, every file has a site column."`
	Detect  *float64 `placeholder:"0.8" help:"Mean chance that an antenna reads a book on its own shelf."`
	Stray   *float64 `placeholder:"0.3" help:"Chance that it reads a book at the very end of the next shelf."`
	Move    *float64 `placeholder:"0.005" help:"Chance each period that a book is moved."`
	Lend    *float64 `placeholder:"0.0005" help:"Chance each period that a book is checked out."`
	Churn   *float64 `placeholder:"0" help:"Chance each period that a book is replaced by one with a new tag."`
	Outage  *float64 `placeholder:"0.002" help:"Chance each period that an antenna goes dark."`
	People  *int     `placeholder:"1" help:"People in the rooms."`
	Fridges *int     `placeholder:"10" help:"Fridges, each with two probes."`
}

func (*simulateCommand) Help() string {
	return `The library has books, shelves, sightings, checkouts, returns and truth. The rooms have doors,
sightings with signal strength, and truth. The fridges have probes, temps and truth, a minute apart.
Files of those names in the folder are replaced.

Examples:

  surmise simulate library --books 500 --shelves 10
  surmise simulate --scene rooms --pace 1s --timestamps --format jsonl`
}

func (s *simulateCommand) Run(c *console) error {
	recording, err := s.recording(c)
	if err != nil {
		return err
	}
	scene, err := s.scene()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := simulate.Record(ctx, scene, recording); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return statusInterrupted
	}
	if recording.Sightings == nil {
		fmt.Fprintf(c.err, "Wrote %d simulated periods to %s\n", recording.Periods, s.Folder)
	}
	return nil
}

func (s *simulateCommand) recording(c *console) (simulate.Recording, error) {
	r := simulate.Recording{Pace: s.Pace, Timestamps: s.Timestamps, JSON: s.Format == "jsonl", Folder: s.Folder, NoTruth: s.NoTruth}
	switch {
	case s.Pace < 0:
		return r, fmt.Errorf("--pace must be more than 0, not %v", s.Pace)
	case s.Timestamps && s.Pace == 0:
		return r, errors.New("--timestamps needs --pace, such as --pace 1s")
	case s.Periods != nil && *s.Periods < 1:
		return r, fmt.Errorf("--periods must be at least 1, not %d", *s.Periods)
	case s.Pace == 0:
		r.Periods = recordedPeriods
	}
	override(&r.Periods, s.Periods)
	if s.Folder == "-" {
		r.Folder = ""
	}
	if r.Folder == "" || s.Pace > 0 {
		r.Sightings = c.out
	}
	return r, nil
}

func (s *simulateCommand) scene() (simulate.Scene, error) {
	hasLibrarySettings := cmp.Or(s.Books, s.Shelves, s.Sites) != nil ||
		cmp.Or(s.Detect, s.Stray, s.Move, s.Lend, s.Churn, s.Outage) != nil
	switch {
	case s.People != nil && s.Scene != "rooms":
		return nil, errors.New("--people is for --scene rooms")
	case s.Fridges != nil && s.Scene != "fridges":
		return nil, errors.New("--fridges is for --scene fridges")
	case hasLibrarySettings && s.Scene == "rooms":
		return nil, errors.New("the rooms take --people; the other settings are for --scene library")
	case hasLibrarySettings && s.Scene == "fridges":
		return nil, errors.New("the fridges take --fridges; the other settings are for --scene library")
	case s.Scene == "rooms":
		people := 1
		override(&people, s.People)
		return simulate.NewRooms(s.Seed, people)
	case s.Scene == "fridges":
		fridges := 10
		override(&fridges, s.Fridges)
		return simulate.NewFridges(s.Seed, fridges)
	}
	l := simulate.DefaultLibrary()
	l.Seed = s.Seed
	override(&l.Books, s.Books)
	override(&l.Shelves, s.Shelves)
	override(&l.Sites, s.Sites)
	override(&l.Detect, s.Detect)
	override(&l.Stray, s.Stray)
	override(&l.Move, s.Move)
	override(&l.Lend, s.Lend)
	override(&l.Churn, s.Churn)
	override(&l.Outage, s.Outage)
	return simulate.NewLibrary(l)
}

// override replaces a default with a flag's value, if the flag was given.
func override[T any](setting, flag *T) {
	if flag != nil {
		*setting = *flag
	}
}
