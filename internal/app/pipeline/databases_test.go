package pipeline

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestSQLite(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "library.db")
	testDatabase(t, "sqlite://"+filepath.ToSlash(path), "sqlite", path+"?_pragma=busy_timeout(60000)")
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	url := testkit.StartPostgres(t).URL
	testDatabase(t, url, "pgx", url)
	wrong := strings.Replace(url, testkit.Password, testkit.Password+"x", 1)
	publish(t, wrong, "", "1,a\n").wantFailure("password authentication failed")
}

func testDatabase(t *testing.T, location, driver, source string) {
	db, err := sql.Open(driver, source)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, db.Close()) }()
	execute := func(statement string) {
		_, err := db.Exec(statement)
		testkit.Must(t, err)
	}
	count := func(where string) (n int) {
		testkit.Must(t, db.QueryRow(`SELECT count(*) FROM "odd ""name" WHERE `+where).Scan(&n))
		return n
	}
	execute(`CREATE TABLE books ("Tag" TEXT, home TEXT, pages INTEGER); INSERT INTO books VALUES ('a''); --', 'S1', 12), ('NA', NULL, NULL)`)
	diagram := func(from, columns string) string {
		return fmt.Sprintf(`period 1
			stream reads(t time, tag string) from %q
			table books(%s) from %q with (refresh: 100ms)
			located = Read(reads, books, on: [tag])
			output located
			output located to %[3]q with (table: 'odd "name')`, from, columns, location)
	}
	const columns = "tag string key, home string, pages int"

	dir := t.TempDir()
	appendTo(t, dir, "r.csv", "t,tag\n1,a'); --\n2,b\n")
	for range 2 {
		wantText(t, start(t, dir, diagram("r.csv", columns)).output(), "t,tag,home,pages,p\n1,a'); --,S1,12,1\n2,b,,,1\n")
	}
	if all, placed := count("p = 1"), count(`t = 1 AND tag = 'a''); --' AND pages = 12 AND _id = 'located:1:0'`); all != 2 || placed != 1 {
		t.Errorf("two runs left %d rows, %d of them placed", all, placed)
	}
	start(t, dir, diagram("r.csv", "tag string key, hme string")).wantFailure("home")
	start(t, dir, diagram("r.csv", "tag string key, home int")).wantFailure(`"S1"`)

	url := "http://" + testkit.FreeAddress(t)
	r := start(t, dir, diagram(url, columns))
	r.awaitConnection()
	execute(`INSERT INTO books VALUES ('b', 'S7', 1)`)
	period := 10
	r.await("the refreshed table", func() bool {
		period++
		post(t, url, fmt.Sprintf(`{"t": %d, "tag": "b"}`, period))
		return count(`home = 'S7'`) > 0
	})
	r.end(intake.Drain)
}
