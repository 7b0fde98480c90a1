package provenance_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/surmise-spe/surmise/internal/app/cli"
	"github.com/surmise-spe/surmise/provenance"
)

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
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = store.Close() }()

	why, err := store.Why(context.Background(), "located:5:0", 0)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(why.IDs(), why.Warnings())

	impact, err := store.Impact(context.Background(), "wrong:5:0", 0)
	if err != nil {
		log.Panic(err)
	}
	if err := impact.Write(os.Stdout, "text"); err != nil {
		log.Panic(err)
	}
	// Output:
	// [located:5:0 sightings:5:0 books:2:0 Raw(sightings):5:0 Readings(sightings):5:0] []
	// wrong:5:0  t=5 count=5.5
	// It touched 1 tuple of counts and 1 tuple of result.
	//
	// In result:
	//   result:5:0  fraction=0.2643829
}
