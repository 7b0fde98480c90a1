package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	oneSite   = `period 1 stream s(t time, sid string key, bid string key) from "sightings.csv" `
	manySites = `period 1 partition by site stream s(t time, site string key, sid string key, bid string key) from "sightings.csv" `
	tracking  = `clean { track s by bid at sid } `
	onePlace  = `constraint one_place: FORALL s S WHERE S.t = now() CHECK COUNT(SELECT * FROM s T WHERE T.t = S.t AND T.bid = S.bid) <= 1 `
	oneEach   = `constraint one_each: FORALL s S WHERE S.t = now() CHECK COUNT(SELECT * FROM s T WHERE T.t = S.t AND T.sid = S.sid) <= 1 `
	counted   = `r = Aggregate(s, n: count())`
	paired    = `o = Map(s, there: sid, other: bid) pairs = Join(s, o, on: sid = there and bid < other) `
)

// A dimension is a diagram and its readings, one of which has a size, $n, that can grow.
type dimension struct {
	name    string
	size    int
	diagram string
	// The readings are simulated with these flags, or else rows gives those for each number below $n.
	flags string
	rows  func(i int) string
}

var dimensions = []dimension{
	{
		name: "parking spots in a row", size: 20_000, diagram: oneSite + "clean {" + onePlace + oneEach + "}" + counted,
		rows: func(i int) string { return fmt.Sprintf("1,S%d,b%[1]d\n1,S%d,b%[1]d\n", i, i+1) },
	},
	{
		name: "tracked partitions", size: 1_000, diagram: manySites + tracking + `r = CountDistinct(s, bid, by: [site])`,
		flags: "--sites $n --books 4 --shelves 4 --periods 20",
	},
	{
		name: "periods in a window of Distinct", size: 30,
		diagram: oneSite + tracking + `d = Distinct(s, by: [sid, bid], window: $n, every: 1) r = CountDistinct(d, bid)`,
		flags:   "--books 20 --shelves 10 --periods 2000",
	},
	{
		name: "rows in a window of variance", size: 1_000,
		diagram: oneSite + "clean {" + onePlace + "} r = Aggregate(s, window: $n rows, every: 1 rows, v: variance(count()))",
		flags:   "--books 20000 --shelves 200 --periods 5",
	},
	{
		name: "books in a self-join under chance", size: 2_000,
		diagram: oneSite + tracking + paired + `r = Aggregate(pairs, by: [sid], crowded: chance(count() >= 1200))`,
		flags:   "--books $n --shelves $shelves --periods 3",
	},
	{
		name: "places that keep appearing", size: 10_000, diagram: oneSite + tracking + counted,
		rows: func(i int) string { return fmt.Sprintf("%d,S%[1]d,b%d\n", i, i%10) },
	},
	{
		name: "copies of a reading in one period", size: 1_000_000, diagram: oneSite + counted,
		rows: func(int) string { return "1,a,b\n" },
	},
}

// scale makes each dimension ten times as large, and then the periods and the books of the race.
func (b *bench) scale() {
	for _, d := range dimensions {
		b.compare(fmt.Sprint(d.size, " ", d.name), b.grown(d, d.size), b.grown(d, 10*d.size))
	}
	for _, diagram := range []string{"plain", "cleaned", "tracked"} {
		run := func(books, periods int) measure { return b.runner(diagram, b.library(books, periods, "csv"), "csv")() }
		usual := run(books, periods)
		b.compare(fmt.Sprint(periods, " periods of ", diagram), usual, run(books, 10*periods))
		b.compare(fmt.Sprint(books, " books of ", diagram), usual, run(10*books, periods))
	}
}

func (b *bench) compare(name string, small, large measure) {
	if b.err == nil {
		fmt.Printf("  %s: %.2f s of CPU, %d MB; ten times as many take %.1f times the CPU and %.1f times the memory\n",
			name, small.cpu, small.megabytes, large.cpu/small.cpu, float64(large.megabytes)/float64(small.megabytes))
	}
}

func (b *bench) grown(d dimension, n int) measure {
	dir, err := os.MkdirTemp(b.dir, "grown-")
	b.fail(err)
	sized := strings.NewReplacer("$n", strconv.Itoa(n), "$shelves", strconv.Itoa(n/50))
	b.fail(os.WriteFile(filepath.Join(dir, "d.qd"), []byte(sized.Replace(d.diagram)+` output r to "r.csv"`), 0o666))
	if d.rows == nil {
		b.time(dir, append([]string{b.surmise, "simulate", ".", "--no-truth"}, strings.Fields(sized.Replace(d.flags))...)...)
	} else {
		b.fail(writeRows(filepath.Join(dir, "sightings.csv"), n, d.rows))
	}
	return b.time(dir, b.surmise, "run", "d.qd")
}

// writeRows holds no more than a buffer, since a child's peak memory starts from this process's.
func writeRows(path string, n int, rows func(int) string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file) // which keeps its first error for Flush
	_, _ = w.WriteString("t,sid,bid\n")
	for i := range n {
		_, _ = w.WriteString(rows(i))
	}
	return errors.Join(w.Flush(), file.Close())
}
