package store

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/runtime"
)

const childStore = "SURMISE_TEST_STORE"

func TestKilledWriterLeavesAWholeStore(t *testing.T) {
	if dir := os.Getenv(childStore); dir != "" {
		w := create(t, dir, "")
		testkit.Must(t, extend(t, w, w.status.Next+15, 1))
		fmt.Println(w.status.Next)
		testkit.Must(t, extend(t, w, math.MaxInt64, 2))
	}
	dir := t.TempDir()
	for range 3 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), childStore+"="+dir)
		out, err := child.StdoutPipe()
		testkit.Must(t, err)
		testkit.Must(t, child.Start())
		var committed int64
		_, err = fmt.Fscanln(bufio.NewReader(out), &committed)
		testkit.Must(t, err)
		if _, err := Create(dir, firstEpoch(), compile); !errors.Is(err, ErrBusy) {
			t.Errorf("a second writer got %v, want ErrBusy", err)
		}
		testkit.Must(t, child.Process.Kill())
		if child.Wait() == nil {
			t.Fatal("the writer ended by itself")
		}
		r, err := open(dir)
		testkit.Must(t, err)
		status, err := r.Status()
		testkit.Must(t, err)
		if status.Next < committed {
			t.Errorf("the store ends before period %d, but %d had been committed", status.Next, committed)
		}
		checkContents(t, r, 0, status.Progress.Next)
		testkit.Must(t, r.Close())
	}
}

func TestFullDisk(t *testing.T) {
	dir := t.TempDir()
	w := create(t, dir, "")
	_, err := w.db.Exec(`PRAGMA max_page_count = 1`) // SQLite raises this to the present size
	testkit.Must(t, err)
	if err := extend(t, w, 1000, 1); !errors.Is(err, ErrFull) {
		t.Fatalf("got %v, want ErrFull", err)
	}
	if err := w.Receive(); !errors.Is(err, ErrFull) {
		t.Errorf("after a failure the writer gives %v, want ErrFull", err)
	}
	testkit.Must(t, w.Close())
	w = create(t, dir, "")
	end := w.status.Next + 20
	testkit.Must(t, extend(t, w, end, 2))
	checkContents(t, w.Reader, 0, end)
}

func TestStoresThatCannotBeRead(t *testing.T) {
	for change, want := range map[string]string{
		`PRAGMA user_version = 3`:                   "a newer version of Surmise wrote it: its format is version 3",
		`PRAGMA application_id = 7`:                 "another program's database",
		`UPDATE epochs SET record = '{}'`:           "it is damaged",
		`UPDATE run SET status = '{'`:               "it is damaged",
		`UPDATE parcels SET periods = x'00'`:        "it is damaged",
		`UPDATE snapshots SET data = zeroblob(9)`:   "it is damaged",
		`DELETE FROM blocks`:                        "it is damaged",
		`DELETE FROM strings`:                       "it is damaged",
		`DELETE FROM versions`:                      "it is damaged",
		`DELETE FROM parcels WHERE first > 35`:      "it is damaged",
		`DELETE FROM parcels WHERE first / 10 == 1`: "it is damaged",
	} {
		dir := t.TempDir()
		w := create(t, dir, "")
		testkit.Must(t, extend(t, w, 50, 1))
		_, err := w.db.Exec(change)
		testkit.Must(t, errors.Join(err, w.Close()))
		if _, err := readAll(t, dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("after %s: got %v, want %q", change, err, want)
		}
	}
	if _, err := open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "no store here") {
		t.Errorf("an empty directory gives %v", err)
	}
}

func readAll(t *testing.T, dir string) (string, error) {
	r, err := open(dir)
	if err != nil {
		return "", err
	}
	_, lastErr := eachReplayed(t, r, 39, func(*runtime.Period) {})
	got, err := contents(t, r, raw, totals)
	return got, errors.Join(lastErr, err, r.Close())
}

func TestDamageIsNeverSilent(t *testing.T) {
	whole, err := os.ReadFile(filepath.Join(finished(t, 40), databaseName))
	testkit.Must(t, err)
	dir := t.TempDir()
	want := expected(t, 0, 40, raw, totals)
	refused := 0
	try := func(what string, data []byte) {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, databaseName), data, 0o666))
		if got, err := readAll(t, dir); err != nil {
			refused++
		} else if got != want {
			t.Errorf("%s went unnoticed, and changed the results", what)
		}
	}
	for i := 0; i < len(whole); i += 61 {
		if whole[i] != 0 { // zeros are mostly free space
			damaged := slices.Clone(whole)
			damaged[i] ^= 1 << (i % 8)
			try(fmt.Sprint("a flipped bit in byte ", i), damaged)
		}
	}
	try("cutting the file short", whole[:len(whole)/2])
	if refused < 20 {
		t.Errorf("only %d kinds of damage were refused", refused)
	}
}
