package surmise_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/reugn/go-streams/extension"

	"github.com/surmise-spe/surmise"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Two antennas hear one book, so a constraint splits it between their shelves.
func Example() {
	diagram, err := surmise.Compile("library.qd", `
		period 1
		stream sightings(t time, shelf string key, book string key)
		table  books(book string key, home string)
		clean {
		  constraint one_place:
		    FORALL sightings S WHERE S.t = now()
		    CHECK COUNT(SELECT * FROM sightings T WHERE T.t = S.t AND T.book = S.book) <= 1
		}
		located    = Read(sightings, books, on: [book])
		misshelved = Filter(located, shelf != home)
		output misshelved`)
	check(err)

	type Book struct{ Book, Home string }
	type Sighting struct {
		T           int
		Shelf, Book string
	}
	run := diagram.Start(context.Background())
	check(surmise.SetTable(run, "books", []Book{{"Emma", "S1"}, {"Ulysses", "S2"}}))
	check(surmise.Receive(run, "misshelved", func(s surmise.Tuple[Sighting]) {
		fmt.Printf("%s is on %s with probability %.2f\n", s.Row.Book, s.Row.Shelf, s.P())
	}))
	check(surmise.Push(run, "sightings", []Sighting{{1, "S1", "Emma"}, {1, "S2", "Emma"}, {1, "S3", "Ulysses"}}...))
	check(run.Close())
	// Output:
	// Emma is on S2 with probability 0.50
	// Ulysses is on S3 with probability 1.00
}

func ExampleAdvance() {
	diagram, err := surmise.Compile("mean.qd", `
		period 1m
		stream levels(t time, metres float)
		hourly = Aggregate(levels, window: 1h, mean: avg(metres))
		output hourly`)
	check(err)

	type Level struct {
		T      time.Time
		Metres float64
	}
	type Hour struct {
		WindowStart time.Time
		Mean        *float64 // nil for an hour with no readings
	}
	run := diagram.Start(context.Background())
	check(surmise.Receive(run, "hourly", func(h surmise.Tuple[Hour]) {
		if h.Row.Mean == nil {
			fmt.Println(h.Row.WindowStart.Format(time.Kitchen), "silent")
		} else {
			fmt.Println(h.Row.WindowStart.Format(time.Kitchen), *h.Row.Mean)
		}
	}))
	noon := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	check(surmise.Push(run, "levels", Level{noon, 2}, Level{noon.Add(20 * time.Minute), 3}))
	check(surmise.Advance(run, noon.Add(2*time.Hour)))
	fmt.Println(surmise.Push(run, "levels", Level{noon, 9}))
	// Output:
	// 12:00PM 2.5
	// 1:00PM silent
	// levels, the reading at 2026-03-01T12:00:00Z: its period is already closed
}

func ExampleNewFlow() {
	diagram, err := surmise.Compile("crowd.qd", `
		period 10
		stream seen(t time, who string key, q prob)
		crowd = CountDistinct(seen, who)
		output crowd`)
	check(err)

	type Seen struct {
		T   int
		Who string
		Q   float64
	}
	type Crowd struct {
		T     int
		Count float64
	}
	flow, err := surmise.NewFlow(diagram.Start(context.Background()), surmise.Into[Seen]("seen"), surmise.OutOf[Crowd]("crowd"))
	check(err)

	in, out := make(chan any, 3), make(chan any, 2)
	in <- Seen{1, "ada", 0.5}
	in <- Seen{4, "bo", 0.75}
	in <- Seen{12, "ada", 1}
	close(in)
	extension.NewChanSource(in).Via(flow).To(extension.NewChanSink(out))
	for result := range out {
		fmt.Printf("%+v\n", result.(surmise.Tuple[Crowd]).Row)
	}
	check(flow.Err())
	// Output:
	// {T:0 Count:1.25}
	// {T:10 Count:1}
}

func ExampleNewFunction() {
	company := surmise.NewFunction("company", func(epc string) (string, error) {
		prefix, _, found := strings.Cut(epc, ".")
		if !found {
			return "", fmt.Errorf("%s has no company prefix", epc)
		}
		return prefix, nil
	})
	diagram, err := surmise.Compile("makers.qd", `
		period 1
		stream reads(t time, epc string)
		makers = Map(reads, maker: company(epc))
		output makers`, company)
	check(err)

	type Read struct {
		T   int
		EPC string
	}
	run := diagram.Start(context.Background())
	check(surmise.Receive(run, "makers", func(m surmise.Tuple[struct{ Maker string }]) { fmt.Println(m.Row.Maker) }))
	check(surmise.Push(run, "reads", Read{1, "0614141.812345"}))
	check(run.Close())
	// Output: 0614141
}

// Alone finds who is in a room that nobody else is in.
func ExampleNewOperator() {
	type Presence struct{ Who, Room string }
	alone := surmise.NewOperator("Alone", surmise.Spec{Window: 1, Ratio: surmise.ManyToMany},
		func(in []surmise.Tuple[Presence], _ struct{}) (out []surmise.Tuple[Presence], _ error) {
			for _, one := range in {
				var others []surmise.Event
				for _, other := range in {
					if other.Row.Room == one.Row.Room && other.Row.Who != one.Row.Who {
						others = append(others, other.Event)
					}
				}
				one.Event = surmise.And(one.Event, surmise.Not(surmise.Or(others...)))
				out = append(out, one)
			}
			return out, nil
		})
	diagram, err := surmise.Compile("alone.qd", `
		period 1
		stream seen(t time, who string key, room string key, q prob) exclusive [who]
		lonely = Alone(seen)
		output lonely`, alone)
	check(err)

	type Seen struct {
		T         int
		Who, Room string
		Q         float64
	}
	run := diagram.Start(context.Background())
	check(surmise.Receive(run, "lonely", func(p surmise.Tuple[Presence]) { fmt.Printf("%v %.2f\n", p.Row, p.P()) }))
	check(surmise.Push(run, "seen", []Seen{{1, "ada", "hall", 0.6}, {1, "ada", "lab", 0.4}, {1, "bo", "lab", 0.5}}...))
	check(run.Close())
	// Output:
	// {ada hall} 0.60
	// {ada lab} 0.20
	// {bo lab} 0.30
}
