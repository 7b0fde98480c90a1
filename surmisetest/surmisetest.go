// Package surmisetest checks a diagram, and so any custom operator in it,
// against the definition of the right answer.
//
// A possible world is one way in which the uncertain readings can turn out. A
// tuple's probability must be the total probability of the worlds in which the
// diagram, run on certain data, gives that tuple.
package surmisetest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/lab/worlds"
)

// ErrTooLarge is what [CheckWorlds] wraps if there are too many worlds to enumerate.
var ErrTooLarge = worlds.ErrTooLarge

// CheckWorlds starts a run, has input give it a few rows, and closes it. The
// error lists every result that differs from possible worlds by more than 1e-9.
//
// A custom operator that reads probabilities has no meaning in a single world.
// Name its nodes in given, and their results are taken as they are.
func CheckWorlds(ctx context.Context, diagram *surmise.Diagram, input func(*surmise.Run) error, given ...string) error {
	run := diagram.Start(ctx)
	inside := embedded.Inside(run)
	periods := inside.Record()
	if err := input(run); err != nil {
		return err
	}
	if err := run.Close(); err != nil {
		return err
	}
	if len(*periods) == 0 {
		return errors.New("no readings were pushed, so there is nothing to check")
	}
	report, err := worlds.Check(ctx, inside.Diagram.Graph, *periods, worlds.Options{Given: given})
	if err == nil && len(report.Mismatches) > 0 {
		return fmt.Errorf("the results differ from possible worlds:\n%s", strings.Join(report.Mismatches, "\n"))
	}
	return err
}
