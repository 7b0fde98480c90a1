package kafka

import (
	"fmt"
	"testing"
)

func TestReadPosition(t *testing.T) {
	for stored, want := range map[string]string{
		`{"0":12,"1":7}`: "{reads  map[0:12 1:7]}", // of the first release
		`{"topic":"reads","topic_id":"x","offsets":{"0":3}}`: "{reads x map[0:3]}",
		`{"topic":"other","topic_id":"x","offsets":{"0":3}}`: "{reads  map[]}",
		`{"path":"in.csv","offset":3,"sum":4}`:               "{reads  map[]}",
	} {
		if got := fmt.Sprint(readPosition([]byte(stored), "reads")); got != want {
			t.Errorf("%s gave %s, want %s", stored, got, want)
		}
	}
}
