package endpoint

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the zones, on a machine that has none

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"reads@dock.csv":                             "reads@dock.csv",
		"mqtt://broker:1883/reads/#":                 "mqtt://broker:1883/reads/#",
		"postgres://app:s3:c/r@t?@db/stock":          "postgres://app:xxxxx@db/stock",
		"postgres://app:${PASSWORD}@db/stock":        "postgres://app:${PASSWORD}@db/stock",
		"postgres://app:${A}b${C}@db/stock":          "postgres://app:xxxxx@db/stock",
		"postgres://db:5432/stock?password=a@b&x=1":  "postgres://db:5432/stock?password=xxxxx&x=1",
		"http://127.0.0.1:8080/reads?Token=a&size=2": "http://127.0.0.1:8080/reads?Token=xxxxx&size=2",
	} {
		if got := Redact(location); got != want {
			t.Errorf("Redact(%q) = %q, want %q", location, got, want)
		}
	}
}

func TestResolve(t *testing.T) {
	t.Setenv("SURMISE_TEST_VALUE", "${kept}")
	for location, want := range map[string]string{
		"$5 ${SURMISE_TEST_VALUE}.csv": filepath.Join("base", "$5 ${kept}.csv"),
		"mqtt://${SURMISE_TEST_VALUE}": "mqtt://${kept}",
		Standard:                       Standard,
		"${SURMISE_TEST_UNSET}":        "the environment variable SURMISE_TEST_UNSET is not set",
		"${SURMISE_TEST_VALUE":         "a ${ in a location has no closing }",
	} {
		got, err := Resolve("base", location)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("Resolve(%q) = %q, want %q", location, got, want)
		}
	}
}

func TestFixedZones(t *testing.T) {
	for name, want := range map[string]string{
		"GMT-04:00": "-04:00", "UTC+2": "+02:00", "+0530": "+05:30", "-930": "-09:30", "utc +12": "+12:00",
		"Etc/GMT-1": "+01:00", "GMT+15": "", "+05:60": "", "5": "",
	} {
		got := ""
		if zone, err := LoadZone(name); err == nil {
			got = time.Unix(0, 0).In(zone).Format("-07:00")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		got  error
		want string
	}{
		{OnSource.Check("separator", Literal{Text: "tab"}), "<nil>"},
		{OnSource.Check("separator", Literal{Text: `"`}), "separator must be one ASCII character"},
		{OnSource.Check("header", Literal{Text: "no"}), "header must be true or false"},
		{OnSource.Check("skip", Literal{Kind: Number, Number: 1.5}), "skip must be a whole number"},
		{OnSource.Check("format", Literal{Text: "table"}), "format must be one of"},
		{OnSink.Check("format", Literal{Text: "Table"}), "<nil>"},
		{OnSink.Check("scale", Literal{Kind: Number, Number: 2}), "unknown option scale"},
		{OnField.Check("time_format", Literal{Text: "%d.%m.%Y %T"}), "<nil>"},
		{OnField.Check("time_format", Literal{Text: "%Y %Q"}), `time_format has an unknown directive at "%Q"`},
		{OnField.Check("time_format", Literal{Text: "dd/MM/yyyy"}), `time_format must be "unix"`},
		{OnField.Check("timezone", Literal{Text: "Mars"}), "timezone must be a zone"},
		{Field{Type: tuple.Int}.CheckOption("scale", Literal{Kind: Number, Number: 2}), "scale does not apply to a column of type int"},
	} {
		if !strings.HasPrefix(fmt.Sprint(c.got), c.want) {
			t.Errorf("got %v, want %s", c.got, c.want)
		}
	}
}

func TestAnAddressTakesOptionsFromItsURLAndItsVariables(t *testing.T) {
	t.Setenv("SURMISE_TEST_VALUE", "s3/cret")
	source := Source{
		Location: "kafkas://me@one,[::1]:9093/reads?offset=latest",
		Options:  Options{"password": {Text: "${SURMISE_TEST_VALUE}"}, "offset": {Text: "earliest"}},
	}
	a, err := source.Use().Address()
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(a.Secure, a.Hosts, a.Path, a.Setting("username"), a.Setting("password"), a.Setting("offset"))
	if want := "true [one:9092 [::1]:9093] reads me s3/cret latest\n"; got != want || a.Connector != Kafka {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestAFileInPlaceOfABrokerNeedsNoPassword(t *testing.T) {
	source := Source{Location: "reads.csv", Options: Options{"password": {Text: "${SURMISE_TEST_UNSET}"}}}
	if _, err := source.Use().Address(); err != nil {
		t.Error(err)
	}
}

func TestABadURLDoesNotRepeatItsPassword(t *testing.T) {
	for _, location := range []string{"mqtt://me:hun/ter2@broker/a", "mqtt://me:hun%ter2@broker/a", "mqtt://me:hun?ter2@broker/a"} {
		if _, err := (Source{Location: location}).Use().Address(); !errors.Is(err, ErrNotURL) {
			t.Errorf("%s gave %v", location, err)
		}
	}
}
