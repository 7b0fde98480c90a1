package mqtt

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"
)

// The cases are those of section 4.7 of the standard, and of its shared subscriptions.
func TestMatches(t *testing.T) {
	for filter, topics := range map[string]string{
		"sport/tennis/player1/#": "sport/tennis/player1 sport/tennis/player1/score/wimbledon !sport/tennis/player2 !sport",
		"sport/tennis/+":         "sport/tennis/player1 !sport/tennis/player1/ranking",
		"sport/+":                "sport/ !sport",
		"+/+":                    "/finance",
		"+":                      "finance !/finance",
		"#":                      "a/b !$SYS/a",
		"$SYS/monitor/+":         "$SYS/monitor/Clients",
		"$share/group/a/+":       "a/b !group/a/b",
	} {
		for topic := range strings.FieldsSeq(topics) {
			topic, excluded := strings.CutPrefix(topic, "!")
			if matches(filter, topic) == excluded {
				t.Errorf("matches(%q, %q) = %v", filter, topic, excluded)
			}
		}
	}
}

func TestTheFirstReleasesPositionStillKnowsItsMessages(t *testing.T) {
	stored, err := hex.DecodeString("110a4ea7b140e4e3") // as that release stored it
	if err != nil {
		t.Fatal(err)
	}
	l := newLedger(readPosition(stored).Marks)
	m := &packets.Publish{PacketID: 1, Topic: "dock", Payload: []byte(`{"t":1,"tag":"a"}`)}
	if !l.add(m) || l.add(m) {
		t.Error("a stored message must be known again once, and only once")
	}
}

func TestALedgerKeepsAMarkUntilAPingConfirmsIt(t *testing.T) {
	l := newLedger(nil)
	for ping := range int64(3) {
		l.add(&packets.Publish{PacketID: uint16(ping + 1)})
		l.acknowledged(ping + 1)
	}
	l.add(&packets.Publish{PacketID: 4})
	l.confirm(2)
	next := newLedger(l.marks())
	if len(l.marks()) != 2*markSize || !next.add(&packets.Publish{PacketID: 3}) || !next.add(&packets.Publish{PacketID: 4}) {
		t.Errorf("it kept %v", l.unconfirmed)
	}
}

func TestOnlyAGapAfterALongRunCountsAsALoss(t *testing.T) {
	for _, c := range []struct{ first, last, next, want int }{
		{1, 1000, 1235, 234},
		{65000, 65535, 1, 0}, // the numbers wrap
		{65000, 65535, 4, 3},
		{1, 1000, 1, 0}, // the broker uses its numbers again
		{1, 20, 50, 0},
	} {
		var s sequence
		for number := c.first; number <= c.last; number++ {
			s.dropped(uint16(number))
		}
		if got := s.dropped(uint16(c.next)); got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
}
