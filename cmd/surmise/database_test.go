package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
)

type database struct {
	*sql.DB
	t *testing.T
}

func openDatabase(t *testing.T, driver, source string) database {
	db, err := sql.Open(driver, source)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	return database{db, t}
}

func (d database) execute(statements string) {
	d.t.Helper()
	_, err := d.Exec(statements)
	testkit.Must(d.t, err)
}

// count returns the number of rows in a table, or -1 if it cannot be read.
func (d database) count(from string) int {
	n := -1
	_ = d.QueryRow("SELECT count(*) FROM " + from).Scan(&n)
	return n
}

// showTable returns a table as a diagram in Warsaw reads it.
func showTable(t *testing.T, columns, location string) string {
	s := newSite(t, `period 1s timezone "Europe/Warsaw"
		stream reads(t time) from "in.csv"
		table things(%s) from %q
		output reads to "reads.csv"
		output things to "out.csv"`, columns, location)
	s.write("in.csv", "t\n2026-01-01 00:00:00\n")
	s.start().wantSuccess()
	return s.read("out.csv")
}

func TestPostgreSQLAsItIsFound(t *testing.T) {
	t.Parallel()
	server := testkit.StartPostgres(t)
	db := openDatabase(t, "pgx", server.URL)
	t.Run("types", func(t *testing.T) {
		db.execute(`CREATE SCHEMA stock; CREATE TABLE stock.things (epc bytea, code char(6), weight real, naive timestamp,
			zoned timestamptz, day date, extra jsonb, cost numeric(8, 3));
			INSERT INTO stock.things VALUES ('\x30ff', 'ab', 0.1, '2026-07-01 12:00', '2026-07-01 12:00Z', '2026-07-01', '[1]', 1.234),
				('\x30fe', NULL, NULL, NULL, NULL, NULL, NULL, NULL)`)
		for _, space := range []string{"%20", " "} {
			got := showTable(t, "epc string key, code string, weight float, naive time, zoned time, day time, extra string, cost float",
				server.URL+"?options=-c"+space+"search_path=stock")
			wantText(t, got, "epc,code,weight,naive,zoned,day,extra,cost,p\n30FE,,,,,,,,1\n"+
				"30FF,ab,0.1,2026-07-01T12:00:00+02:00,2026-07-01T14:00:00+02:00,2026-07-01T00:00:00+02:00,[1],1.234,1\n")
		}
	})
	t.Run("an account that may not create", func(t *testing.T) {
		for account, rights := range map[string]string{"inserter": "INSERT", "writer": "SELECT, INSERT, UPDATE"} {
			db.execute(fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD '%[3]s';
				CREATE TABLE for_%[1]s (t numeric, tag text, p float8, _id text PRIMARY KEY, stored timestamptz DEFAULT now());
				GRANT %[2]s ON for_%[1]s TO %[1]s`, account, rights, testkit.Password))
			location := strings.Replace(server.URL, testkit.User, account, 1) + "?table=for_" + account
			send(t, location, 0, 3).wantSuccess()
			send(t, location, 0, 5).wantSuccess()
			if n := db.count("for_" + account); n != 5 {
				t.Errorf("%s wrote %d rows", account, n)
			}
		}
	})
	t.Run("a table that does not fit", func(t *testing.T) {
		db.execute(`CREATE TABLE unkeyed (t numeric, tag text, p float8, _id text); CREATE TABLE narrow (_id text PRIMARY KEY);
			CREATE TABLE choosy (t numeric CHECK (t <> 700), tag text, p float8, _id text PRIMARY KEY)`)
		send(t, server.URL+"?table=unkeyed", 0, 1).wantFailure("needs _id as its primary key")
		send(t, server.URL+"?table=narrow", 0, 1).wantFailure(`column "t"`)
		send(t, server.URL+"?table=choosy", 0, 1000).wantFailure("reads:700:0 was refused")
		send(t, server.URL+"?table=choosy", 0, 1000, "--rejects", "rejects.csv").wantSuccess()
		if n := db.count("choosy"); n != 999 {
			t.Errorf("it has %d rows", n)
		}
	})
	t.Run("PgBouncer", func(t *testing.T) {
		location := testkit.StartPgBouncer(t, server) + "?table=pooled"
		for range 2 {
			send(t, location, 0, 2).wantSuccess()
			wantText(t, showTable(t, "tag string key", location), "tag,p\ntag0,1\ntag1,1\n")
		}
	})
	t.Run("a restart", func(t *testing.T) {
		in := "http://" + testkit.FreeAddress(t)
		r := newSite(t, copying, in, server.URL).start().awaitHealth()
		post(t, in, readings(0, 10))
		server.Stop()
		post(t, in, readings(10, 20))
		r.awaitIllness("the output reads to postgres")
		r.awaitSaying("is down")
		server.Start()
		r.awaitSaying("is back")
		r.awaitHealth().finish()
		if n := openDatabase(t, "pgx", server.URL).count("reads"); n != 20 {
			t.Errorf("it has %d rows", n)
		}
	})
}

func TestSQLiteTypes(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "stock.db")
	openDatabase(t, "sqlite", path).execute(`CREATE TABLE things (epc BLOB, name TEXT, seen DATETIME);
		INSERT INTO things VALUES (x'30ff', CAST(x'4de46c' AS TEXT), '2026-07-01 12:00:00'), (x'30fe', 'a\"b', '2026-07-01T12:00:00Z'),
			(x'3034', NULL, '2026-07-01 12:00:00.5 +0100 BST m=+0.01')`)
	wantText(t, showTable(t, "epc string key, name string, seen time", "sqlite://"+filepath.ToSlash(path)), `epc,name,seen,p
3034,,2026-07-01T13:00:00.5+02:00,1
30FE,"a\""b",2026-07-01T14:00:00+02:00,1
30FF,Mäl,2026-07-01T12:00:00+02:00,1
`)
}

func TestAReaderOfASQLiteOutputDoesNotEndTheRun(t *testing.T) {
	t.Parallel()
	for _, madeByUs := range []bool{true, false} {
		in := "http://" + testkit.FreeAddress(t)
		s := newSite(t, copying, in, "sqlite://results.db")
		db := openDatabase(t, "sqlite", filepath.Join(s.dir, "results.db"))
		if !madeByUs {
			db.execute("CREATE TABLE other (x)")
		}
		r := s.start().awaitHealth()
		reader, err := db.Begin()
		testkit.Must(t, err)
		testkit.Must(t, reader.QueryRow("SELECT count(*) FROM reads").Scan(new(int)))
		post(t, in, readings(0, 10))
		if !madeByUs {
			r.awaitSaying("database is locked")
			testkit.Must(t, reader.Rollback())
		}
		r.await("the results", func() bool { return db.count("reads") == 9 })
		_ = reader.Rollback() // if it has not been
		r.finish()
	}
}

func TestARefreshThatFindsTheFileEmptyKeepsTheLastVersion(t *testing.T) {
	t.Parallel()
	in := "http://" + testkit.FreeAddress(t)
	s := newSite(t, `period 1
		stream reads(t time, tag string) from %q with (idle: 1h)
		table homes(tag string key, home string) from "homes.csv" with (refresh: 100ms)
		located = Read(reads, homes, on: [tag])
		output located to "out.csv"`, in)
	s.write("homes.csv", "tag,home\ntag1,S1\n")
	r := s.start().awaitHealth()
	s.write("homes.csv", "")
	r.awaitSaying("keeping the last version: homes.csv is empty")
	post(t, in, reading(1))
	r.finish()
	wantText(t, s.read("out.csv"), "t,tag,home,p\n1,tag1,S1,1\n")
}
