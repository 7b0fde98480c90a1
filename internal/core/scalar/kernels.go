package scalar

// This file has the built-in functions that are written in Go.

import (
	"encoding/base64"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/surmise-spe/surmise/internal/core/gs1"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

type application = func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error)

func maths(f func(float64) float64) application {
	return func(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) {
		return tuple.FloatValue(f(args[0].Float())), nil
	}
}

func ofText(f func(string) tuple.Value) application {
	return func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		return f(dict.Text(args[0])), nil
	}
}

func ofTime[N ~int | ~int64](f func(time.Time) N, zone *time.Location) application {
	return func(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) {
		return tuple.Value(f(timeOf(args[0], zone))), nil
	}
}

func ofTag(part func(gs1.EPC) string) application {
	return func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		epc, valid := gs1.Decode(dict.Text(args[0]))
		if !valid || part(epc) == "" {
			return tuple.Null, nil
		}
		return dict.Intern(part(epc)), nil
	}
}

// orNull returns null in place of a value that could not be parsed.
func orNull(v tuple.Value, err error) tuple.Value {
	if err != nil {
		return tuple.Null
	}
	return v
}

func parseInt(s string) tuple.Value {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 10, 64)
	return orNull(tuple.Value(n), err)
}

func parseFloat(s string) tuple.Value {
	f, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	return orNull(tuple.FloatValue(f), err)
}

// parseUnits is duration() in version 1 of the arithmetic, which knew only 1m30s.
func parseUnits(s string) tuple.Value {
	d, err := time.ParseDuration(s)
	return orNull(tuple.Value(d), err)
}

func textOf(t tuple.Type, zone *time.Location) application {
	return func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		return dict.InternBytes(tuple.AppendText(nil, t, args[0], dict, zone)), nil
	}
}

func boundedText(s []byte, dict *tuple.Dictionary) (tuple.Value, error) {
	if len(s) > maxText {
		return tuple.Null, errTooLong
	}
	return dict.InternBytes(s), nil
}

func fromBase64(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
	if decoded, err := base64.StdEncoding.DecodeString(dict.Text(args[0])); err == nil {
		return boundedText(decoded, dict)
	}
	return tuple.Null, nil
}

// substring counts characters from 1, as SQL does.
func substring(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
	letters := []rune(dict.Text(args[0]))
	index := func(position float64) int { return int(min(max(position-1, 0), float64(len(letters)))) }
	first := index(float64(args[1]))
	end := len(letters)
	if len(args) == 3 {
		end = max(first, index(float64(args[1])+float64(args[2])))
	}
	return dict.Intern(string(letters[first:end])), nil
}

// extractor returns extract(), which keeps the pattern that it compiled last.
func extractor() application {
	var latest atomic.Pointer[regexp.Regexp]
	return func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		pattern := latest.Load()
		source := dict.Text(args[1])
		if pattern == nil || pattern.String() != source {
			compiled, err := regexp.Compile(source)
			if err != nil {
				return tuple.Null, err
			}
			pattern = compiled
			latest.Store(pattern)
		}
		subject := dict.Text(args[0])
		bounds := pattern.FindStringSubmatchIndex(subject)
		group := min(1, pattern.NumSubexp())
		if bounds == nil || bounds[2*group] < 0 {
			return tuple.Null, nil
		}
		return dict.Intern(subject[bounds[2*group]:bounds[2*group+1]]), nil
	}
}

func fromHex(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(dict.Text(args[0]))), "0x")
	n, err := strconv.ParseUint(digits, 16, 63)
	return orNull(tuple.Value(n), err), nil
}

func toHex(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
	if args[0] < 0 {
		return tuple.Null, nil
	}
	digits := strings.ToUpper(strconv.FormatInt(int64(args[0]), 16))
	if len(args) == 1 || int(args[1]) <= len(digits) {
		return dict.Intern(digits), nil
	}
	if args[1] > maxText {
		return tuple.Null, errTooLong
	}
	return dict.Intern(strings.Repeat("0", int(args[1])-len(digits)) + digits), nil
}

// earthRadius is the mean radius of the WGS 84 ellipsoid, in metres.
const earthRadius = 6_371_008.8

// distance measures along a great circle by the haversine formula, which stays
// accurate between points that are close together.
func distance(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) {
	if math.Abs(args[0].Float()) > 90 || math.Abs(args[2].Float()) > 90 {
		return tuple.Null, nil
	}
	radians := func(i int) float64 { return args[i].Float() * math.Pi / 180 }
	haversine := func(angle float64) float64 { return math.Pow(math.Sin(angle/2), 2) }
	northward := haversine(radians(2) - radians(0))
	eastward := haversine(radians(3)-radians(1)) * math.Cos(radians(0)) * math.Cos(radians(2))
	angle := 2 * math.Asin(math.Sqrt(min(northward+eastward, 1)))
	return tuple.FloatValue(earthRadius * angle), nil
}

func timeOf(v tuple.Value, zone *time.Location) time.Time { return time.Unix(0, int64(v)).In(zone) }

// isoWeekday counts from 1 on Monday.
func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func formatter(zone *time.Location) application {
	return func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		return boundedText(timeOf(args[0], zone).AppendFormat(nil, dict.Text(args[1])), dict)
	}
}

func timestampOf(zone *time.Location) application {
	return ofText(func(s string) tuple.Value { return orNull(ParseTimestamp(s, zone)) })
}

func timestampByLayout(zone *time.Location) application {
	return func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		t, err := time.ParseInLocation(dict.Text(args[1]), dict.Text(args[0]), zone)
		return orNull(TimeValue(t), err), nil
	}
}

func seconds(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) {
	return tuple.FloatValue(time.Duration(args[0]).Seconds()), nil
}

func absolute(args []tuple.Value, _ *tuple.Dictionary) (tuple.Value, error) {
	return max(args[0], -args[0]), nil
}
