package output

// This file writes GS1's EPCIS 2.0, in JSON-LD: one document, with an event for
// each tuple. Columns with the names of EPCIS's fields fill those, and the others
// become extensions, so that nothing is left out.

import (
	"bufio"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/gs1"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// ownURIs begins the URIs that are made for what has none.
const ownURIs = "urn:surmise:"

const epcisOpening = `{"@context":["https://ref.gs1.org/standards/epcis/2.0.0/epcis-context.jsonld",` +
	`{"surmise":"` + ownURIs + `column:"}],"type":"EPCISDocument","schemaVersion":"2.0","epcisBody":{"eventList":[`

// The words of GS1's Core Business Vocabulary 2.0.
const (
	businessSteps = `accepting arriving assembling collecting commissioning consigning creating_class_instance
		cycle_counting decommissioning departing destroying disassembling dispensing encoding entering_exiting holding
		inspecting installing killing loading other packing picking receiving removing repackaging repairing replacing
		reserving retail_selling sampling sensor_reporting shipping staging_outbound stock_taking stocking storing
		transporting unloading unpacking void_shipping`
	dispositions = `active available completeness_inferred completeness_verified conformant container_closed
		container_open damaged destroyed dispensed disposed encoded expired in_progress in_transit inactive
		mismatch_class mismatch_instance mismatch_quantity needs_replacement no_pedigree_match non_conformant
		non_sellable_other partially_dispensed recalled reserved retail_sold returned sellable_accessible
		sellable_not_accessible stolen unavailable unknown`
	transactionTypes = "bol cert desadv inv pedigree po poc prodorder recadv rma testprd testres upevt"
)

type epcisEncoder struct {
	out *bufio.Writer
	// fields has each column's name as [endpoint.EPCISField] spells it.
	fields                            []string
	steps, dispositions, transactions []string
	uri                               *regexp.Regexp

	events int
	latest tuple.Value
	event  jsonObject
	taken  []bool // by column: whether the event has it yet
}

func newEPCIS(out *bufio.Writer, columns []column, schema tuple.Schema) (*epcisEncoder, error) {
	if err := endpoint.CheckEPCIS(schema); err != nil {
		return nil, err
	}
	const (
		uriStart     = `(?i:urn:[a-z0-9-]+:|https?://[a-z0-9.-]+(:\d+)?(/|$))`
		uriCharacter = `([\w.~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})`
	)
	e := &epcisEncoder{
		out: out, latest: tuple.Null, taken: make([]bool, len(columns)),
		steps: strings.Fields(businessSteps), dispositions: strings.Fields(dispositions),
		transactions: strings.Fields(transactionTypes),
		uri:          regexp.MustCompile("^" + uriStart + uriCharacter + "*$"),
	}
	for _, c := range columns {
		e.fields = append(e.fields, endpoint.EPCISField(c.Name))
	}
	_, err := out.WriteString(epcisOpening)
	return e, err
}

// take returns the text of the column that fills a field, or "" if it has none.
func (e *epcisEncoder) take(r *row, field string) string {
	c := slices.Index(e.fields, field)
	if c <= 0 {
		return ""
	}
	e.taken[c] = true
	return string(r.appendText(nil, c))
}

func (e *epcisEncoder) encode(r *row) error {
	if r.value(0) == tuple.Null { // as in a table
		return errors.New("an EPCIS event needs a time")
	}
	clear(e.taken)
	e.event.reset()
	if err := e.addSubject(r); err != nil {
		return err
	}
	e.addTime(r)
	e.addContext(r)
	for c := 1; c < len(r.columns); c++ {
		if !e.taken[c] && r.value(c) != tuple.Null {
			e.event.key("surmise:" + escape(r.columns[c].Name))
			e.event.text = appendJSONValue(e.event.text, r, c)
		}
	}
	// The same tuple gets the same ID whenever it is written, and no other does.
	identity := slices.Concat([]byte(r.idPrefix+strconv.Itoa(r.index)), e.event.text)
	e.event.add("eventID", uuid.NewSHA1(uuid.NameSpaceURL, identity).URN())

	separator := ",\n"
	if e.events == 0 {
		separator = "\n"
	}
	e.events++
	_, err := fmt.Fprintf(e.out, "%s%s}", separator, e.event.text)
	return err
}

// addSubject says what the event is about: a thing, or a thing in its container.
func (e *epcisEncoder) addSubject(r *row) error {
	action := strings.ToUpper(e.take(r, "action"))
	switch action {
	case "":
		action = "OBSERVE"
	case "ADD", "OBSERVE", "DELETE":
	default:
		return fmt.Errorf("the action of an EPCIS event is ADD, OBSERVE or DELETE, not %.40q", action)
	}
	list := "epcList"
	epc := e.take(r, "epc")
	var parent string
	if epc != "" {
		parent = e.take(r, "parentid")
	}
	if parent == "" {
		e.event.add("type", "ObjectEvent")
	} else {
		e.event.add("type", "AggregationEvent")
		e.event.add("parentID", e.tagURI(parent))
		list = "childEPCs"
	}
	e.event.add("action", action)
	e.event.addRaw(list, "["+quoteUnlessEmpty(e.tagURI(epc))+"]")
	return nil
}

func (e *epcisEncoder) addTime(r *row) {
	e.latest = max(e.latest, r.value(0))
	at := time.Unix(0, int64(r.value(0))).In(r.zone)
	e.event.add("eventTime", at.Format(time.RFC3339Nano))
	e.event.add("eventTimeZoneOffset", at.Format("-07:00"))
}

// addContext says why and where it happened.
func (e *epcisEncoder) addContext(r *row) {
	e.event.add("bizStep", e.word("bizStep", e.take(r, "bizstep"), e.steps))
	e.event.add("disposition", e.word("disposition", e.take(r, "disposition"), e.dispositions))
	for _, key := range []string{"readPoint", "bizLocation"} {
		place := e.take(r, strings.ToLower(key))
		if place != "" {
			e.event.addRaw(key, `{"id":`+quoteUnlessEmpty(e.asURI("place", place))+"}")
		}
	}
	var transactions []string
	for _, kind := range e.transactions {
		id := e.take(r, kind)
		if id != "" {
			entry := fmt.Sprintf(`{"type":%q,"bizTransaction":%s}`, kind, quoteUnlessEmpty(e.asURI(kind, id)))
			transactions = append(transactions, entry)
		}
	}
	if transactions != nil {
		e.event.addRaw("bizTransactionList", "["+strings.Join(transactions, ",")+"]")
	}
}

// word returns a word of the vocabulary bare, as EPCIS 2.0 requires, and any other as a URI.
func (e *epcisEncoder) word(kind, text string, vocabulary []string) string {
	bare := strings.ToLower(text)
	if strings.HasPrefix(bare, "urn:epcglobal:cbv") || strings.Contains(bare, ".gs1.org/cbv/") {
		text = bare[strings.LastIndexAny(bare, ":-")+1:]
		bare = text
	}
	if slices.Contains(vocabulary, bare) {
		return bare
	}
	return e.asURI(kind, text)
}

func (e *epcisEncoder) tagURI(text string) string {
	if epc, valid := gs1.Decode(text); valid {
		return epc.URI()
	}
	const leastBytes = 8 // so that a short name such as "B2" is not taken for bits
	raw := gs1.Bytes(text)
	if len(raw) >= leastBytes {
		return fmt.Sprintf("urn:epc:raw:%d.x%X", 8*len(raw), raw)
	}
	return e.asURI("thing", text)
}

// asURI keeps a URN or a web address, and makes a URI of any other text but "".
func (e *epcisEncoder) asURI(kind, text string) string {
	if text == "" || e.uri.MatchString(text) {
		return text
	}
	return ownURIs + kind + ":" + escape(text)
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// flush dates the document by its latest event, so that the same rows give the same bytes.
func (e *epcisEncoder) flush(last bool) error {
	if !last {
		return nil
	}
	created := time.Unix(0, int64(e.latest))
	if e.events == 0 {
		created = time.Now()
	}
	_, err := fmt.Fprintf(e.out, "\n]},\"creationDate\":%q}\n", created.UTC().Format(time.RFC3339Nano))
	return err
}

// A jsonObject is the text of an object, without its closing brace.
type jsonObject struct{ text []byte }

func (o *jsonObject) reset() { o.text = append(o.text[:0], '{') }

func (o *jsonObject) key(name string) {
	if len(o.text) > len("{") {
		o.text = append(o.text, ',')
	}
	o.text = appendJSONString(o.text, []byte(name))
	o.text = append(o.text, ':')
}

func (o *jsonObject) addRaw(name, value string) {
	o.key(name)
	o.text = append(o.text, value...)
}

// add adds a string, unless it is empty.
func (o *jsonObject) add(name, value string) {
	if value != "" {
		o.addRaw(name, quoteUnlessEmpty(value))
	}
}

func quoteUnlessEmpty(text string) string {
	if text == "" {
		return ""
	}
	return string(appendJSONString(nil, []byte(text)))
}
