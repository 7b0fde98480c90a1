package endpoint

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// MQTT is a topic at an MQTT broker.
var MQTT = declare(Connector{
	Name:    "MQTT",
	Roles:   AsStream | AsOutput,
	Reads:   []Format{JSON, CSV},
	Writes:  []Format{JSON},
	schemes: []scheme{{"mqtt", "1883", false}, {"mqtts", "8883", true}, {"ws", "80", false}, {"wss", "443", true}},
	options: slices.Concat(accountOptions(AsStream|AsOutput), certificateOptions(AsStream|AsOutput), []option{
		{"version", AsStream | AsOutput, Text, oneOf("5", "3.1.1")},
		{"ws_path", AsStream | AsOutput, Text, nil},
		{"client_id", AsStream, Text, nil},
		{"retained", AsStream, Bool, nil},
		{"retain", AsOutput, Bool, nil},
	}),
	origin: []Part{FromTopic, FromArrival},
	check:  checkMQTT,
	doubt:  doubtMQTT,
	clash:  clashOfClientIDs,
})

func checkMQTT(a *Address) error {
	if a.Path == "" || len(a.Hosts) > 1 {
		return fmt.Errorf("write it as %s://HOST:PORT/TOPIC", a.Scheme)
	}
	if a.Role == AsOutput && strings.ContainsAny(a.Path, "#+") {
		return errors.New("the topic of an output cannot have a wildcard")
	}
	levels := strings.Split(a.Path, "/")
	for i, level := range levels {
		isWildcard := level == "+" || level == "#" && i == len(levels)-1
		if !isWildcard && strings.ContainsAny(level, "#+") {
			return errors.New("a wildcard must be a whole level of the topic, and # the last")
		}
	}
	return nil
}

func doubtMQTT(a *Address) error {
	overWebSocket := strings.HasPrefix(a.Scheme, "ws")
	switch {
	case a.Options.Has("ws_path") && !overWebSocket:
		return errors.New("ws_path is for ws:// and wss://")
	case a.Path == "mqtt" && overWebSocket && !a.Options.Has("ws_path"):
		return errors.New("what follows the port is the topic; the WebSocket's own path is the option ws_path")
	case a.Role != AsOutput:
		return nil
	}
	for _, match := range columnInTopic.FindAllStringSubmatch(a.Path, -1) {
		if a.Columns.Index(match[1]) < 0 {
			return fmt.Errorf("%s has no column %s, so %s stays in the topic as it is", a.Name, match[1], match[0])
		}
	}
	return nil
}

// ShareClientID reports whether two streams have one name at one broker.
func ShareClientID(a, b *Address) bool {
	id := a.Setting("client_id")
	// One broker may listen on several ports.
	hostA, _ := a.hostAndPort()
	hostB, _ := b.hostAndPort()
	return id != "" && id == b.Setting("client_id") && hostA == hostB
}

func clashOfClientIDs(earlier, later *Address) error {
	if later.Role == AsStream && ShareClientID(earlier, later) {
		return fmt.Errorf("%s has the same client_id, so this stream will add -%s to it", earlier.Name, later.Name)
	}
	return nil
}

var columnInTopic = regexp.MustCompile(`\{([^{}]+)\}`)

// A Topic is that of an output, in which {NAME} stands for a column's value.
type Topic struct {
	// texts stand before, between and after the columns.
	texts   []string
	columns []int
}

// ParseTopic reads a topic. Braces around anything but a column's name are text.
func ParseTopic(text string, columns tuple.Schema) Topic {
	var t Topic
	done := 0
	for _, match := range columnInTopic.FindAllStringIndex(text, -1) {
		start := match[0]
		end := match[1]
		if column := columns.Index(text[start+1 : end-1]); column >= 0 {
			t.texts = append(t.texts, text[done:start])
			t.columns = append(t.columns, column)
			done = end
		}
	}
	t.texts = append(t.texts, text[done:])
	return t
}

// Fill returns the topic of one tuple. Whatever in a value could add a level or a
// wildcard, or is barred from a topic, is percent-encoded.
func (t Topic) Fill(value func(column int) string) string {
	if len(t.columns) == 0 {
		return t.texts[0]
	}
	topic := []byte(t.texts[0])
	for i, column := range t.columns {
		for text := value(column); text != ""; {
			r, size := utf8.DecodeRuneInString(text)
			topic = appendToLevel(topic, r, text[:size])
			text = text[size:]
		}
		topic = append(topic, t.texts[i+1]...)
	}
	return string(topic)
}

func appendToLevel(topic []byte, r rune, spelling string) []byte {
	isBarred := r == utf8.RuneError || unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r)
	if !isBarred && !strings.ContainsRune("/+#$%", r) {
		return append(topic, spelling...)
	}
	for _, b := range []byte(spelling) {
		topic = fmt.Appendf(topic, "%%%02X", b)
	}
	return topic
}
