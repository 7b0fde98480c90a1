package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// A bench runs commands in a scratch folder. After a failure it runs no more.
type bench struct {
	dir, surmise string
	err          error
}

// A measure is the outcome of one process.
type measure struct {
	seconds, cpu float64
	megabytes    int64
	output       string
}

func (m measure) String() string { return fmt.Sprintf("%.2f s, %d MB", m.seconds, m.megabytes) }

func (b *bench) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *bench) time(dir string, command ...string) measure {
	process := exec.Command(command[0], command[1:]...)
	process.Dir = dir
	return b.finish(process)
}

func (b *bench) finish(process *exec.Cmd) measure {
	if b.err != nil {
		return measure{}
	}
	var stdout, stderr bytes.Buffer
	process.Stdout = &stdout
	process.Stderr = &stderr
	began := time.Now()
	if err := process.Run(); err != nil {
		b.fail(fmt.Errorf("%v: %w\n%s", process.Args, err, &stderr))
		return measure{}
	}
	cpu := process.ProcessState.UserTime() + process.ProcessState.SystemTime()
	return measure{time.Since(began).Seconds(), cpu.Seconds(), peakBytes(process.ProcessState) >> 20, stdout.String()}
}

// inTurn runs two things turn by turn, so that a busy machine slows both. It
// returns the median run of each, and the median ratio of their times.
func inTurn(turns int, first, second func() measure) (a, b measure, ratio float64) {
	var firsts, seconds []measure
	var ratios []float64
	for range turns {
		a = first()
		b = second()
		firsts = append(firsts, a)
		seconds = append(seconds, b)
		ratios = append(ratios, a.seconds/b.seconds)
	}
	for _, runs := range [][]measure{firsts, seconds} {
		slices.SortFunc(runs, func(x, y measure) int { return cmp.Compare(x.seconds, y.seconds) })
	}
	slices.Sort(ratios)
	return firsts[turns/2], seconds[turns/2], ratios[turns/2]
}

// library simulates a library with a shelf for every hundred books, once.
func (b *bench) library(books, periods int, format string) string {
	dir := filepath.Join(b.dir, fmt.Sprintf("%d-%d-%s", books, periods, format))
	if _, err := os.Stat(dir); err != nil {
		b.time(".", b.surmise, "simulate", dir, "--no-truth", "--format", format,
			"--books", strconv.Itoa(books), "--shelves", strconv.Itoa(books/100), "--periods", strconv.Itoa(periods))
	}
	return dir
}

// command returns the command that runs a diagram of bench/diagrams on a library.
func (b *bench) command(diagram, library, format string) []string {
	command := []string{b.surmise, "run", filepath.Join("bench", "diagrams", diagram+".qd"), "--format", "csv"}
	for _, name := range []string{"sightings", "books", "shelves"} {
		command = append(command, "--in", name+"="+filepath.Join(library, name+"."+format))
	}
	return command
}

func (b *bench) runner(diagram, library, format string) func() measure {
	return func() measure { return b.time(".", b.command(diagram, library, format)...) }
}
