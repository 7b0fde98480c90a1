// Bench times whole runs of surmise, beside DuckDB where it has the same query,
// on data from "surmise simulate". From the repository's root:
//
//	go run ./bench [race] [store] [scale] [live] [churn]
//
// With no arguments it runs the race. It needs duckdb on PATH, and Linux or macOS.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(names []string) error {
	dir, err := os.MkdirTemp("", "surmise-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // only scratch is lost
	b := &bench{dir: dir, surmise: filepath.Join(dir, "surmise")}
	suites := map[string]func(){"race": b.race, "store": b.store, "scale": b.scale, "live": b.live, "churn": b.churn}
	if len(names) == 0 {
		names = []string{"race"}
	}
	b.time(".", "go", "build", "-o", b.surmise, "./cmd/surmise")
	for _, name := range names {
		suite, ok := suites[name]
		if !ok {
			return fmt.Errorf("there is no suite %s; there are race, store, scale, live and churn", name)
		}
		fmt.Printf("\n%s\n", name)
		suite()
		if b.err != nil {
			break
		}
	}
	return b.err
}
