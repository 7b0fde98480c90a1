package surmisetest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/surmisetest"
)

type Person struct{ Who string }

type Seen struct {
	T   int
	Who string
	Q   float64
}

// first is meant to keep the first person of each period. It forgets that a
// later one is first in the worlds where the earlier ones are absent.
func first(in []surmise.Tuple[Person], _ struct{}) ([]surmise.Tuple[Person], error) {
	return in[:min(1, len(in))], nil
}

func firstOfThosePresent(in []surmise.Tuple[Person], _ struct{}) ([]surmise.Tuple[Person], error) {
	var nobodyYet surmise.Event // the zero Event is certain
	for i, person := range in {
		in[i].Event = surmise.And(nobodyYet, person.Event)
		nobodyYet = surmise.And(nobodyYet, surmise.Not(person.Event))
	}
	return in, nil
}

func ExampleCheckWorlds() {
	spec := surmise.Spec{Window: 1, Ratio: surmise.ManyToOne}
	for _, operator := range []surmise.Extension{
		surmise.NewOperator("First", spec, first),
		surmise.NewOperator("First", spec, firstOfThosePresent),
	} {
		diagram, err := surmise.Compile("first.qd", `
			period 1
			stream seen(t time, who string key, q prob)
			winner = First(seen)
			output winner`, operator)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(surmisetest.CheckWorlds(context.Background(), diagram, func(run *surmise.Run) error {
			return surmise.Push(run, "seen", Seen{1, "ada", 0.5}, Seen{1, "bo", 0.5})
		}))
	}
	// Output:
	// the results differ from possible worlds:
	// winner, in the period at 1: (t=1, who=bo) has probability 0, but the worlds give 0.25
	// <nil>
}
