package provenance_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/app/cli"
	"github.com/surmise-spe/surmise/provenance"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// storedRun does what `surmise run misshelved.qd --store DIR` does.
func storedRun() (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "store")
	if err != nil || cli.Main([]string{"run", "../examples/library/misshelved.qd", "--store", dir}, nil, io.Discard, io.Discard) != 0 {
		log.Fatal("the run failed: ", err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }
}

func Example() {
	dir, remove := storedRun()
	defer remove()

	store, err := provenance.Open(dir)
	check(err)
	defer func() { check(store.Close()) }()

	why, err := store.Why(context.Background(), "located:5:0", 0)
	check(err)
	fmt.Println(why.IDs(), why.Warnings())

	impact, err := store.Impact(context.Background(), "wrong:5:0", 0)
	check(err)
	check(impact.Write(os.Stdout, "text"))
	// Output:
	// [located:5:0 sightings:5:0 books:2:0 Raw(sightings):5:0 Readings(sightings):5:0] []
	// wrong:5:0  t=5 count=5.5
	// It touched 1 tuple of counts and 1 tuple of result.
	//
	// In result:
	//   result:5:0  fraction=0.2643829
}

func ExampleRecord() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "store")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	diagram, err := surmise.Compile("crowd.qd", `
		period 1
		stream seen(t time, who string)
		crowd = CountDistinct(seen, who)
		output crowd`)
	check(err)
	type Seen struct {
		T   int
		Who string
	}

	recorder, err := provenance.Record(diagram, dir, provenance.Options{Retain: "30d"})
	check(err)
	run := recorder.Start(ctx)
	var id string
	check(surmise.Receive(run, "crowd", func(c surmise.Tuple[struct{ Count float64 }]) { id = c.ID() }))
	check(surmise.Push(run, "seen", Seen{1, "ada"}, Seen{1, "bo"}))
	check(surmise.Advance(run, 2))
	check(run.Pause())

	store, err := provenance.Open(dir)
	check(err)
	why, err := store.Why(ctx, id, 0)
	check(err)
	fmt.Println(why.IDs())
	check(store.Close())
	// Output: [crowd:1:0 seen:1:0 seen:1:1 Readings(seen):1:0 Readings(seen):1:1]
}
