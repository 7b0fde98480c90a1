package connectors_test

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/runtime"
)

func shipments(t *testing.T, rows string) *tuple.Batch {
	source, options := declare(t, `stream s(t time, EPC string, parent_id string, action string, biz_step string,
		readPoint string, po string, `+"`net kg`"+` float) from "-"`)
	options.Stdin = strings.NewReader("t,epc,parent_id,action,biz_step,readPoint,po,net kg\n" + rows)
	batch, err := connectors.ReadAll(t.Context(), source, options)
	testkit.Must(t, err)
	return batch
}

func TestEPCISEvents(t *testing.T) {
	batch := shipments(t, `2026-03-14 09:00,3074257BF7194E4000001A85,3174257bf4499602d2000000,add,Packing,dock 2,A/17,1.5
2026-03-14 09:02,E28011606000020800001C2A,,,urn:epcglobal:cbv:bizstep:shipping,https://id.gs1.org/414/9521,,
2026-03-14 09:01,"b""1",,,weighing,,,
2026-03-14 09:01,"b""1",,,weighing,,,
2026-03-14 09:01,,crate,,,,,
`)
	written := write(t, batch, connectors.WriteOptions{Format: endpoint.EPCIS, Zone: time.FixedZone("", -4*3600)})
	var document struct {
		Type, CreationDate string
		EPCISBody          struct{ EventList []json.RawMessage }
	}
	testkit.Must(t, json.Unmarshal([]byte(written), &document))
	if document.Type != "EPCISDocument" || document.CreationDate != "2026-03-14T09:02:00Z" {
		t.Errorf("got %s", written)
	}
	id := regexp.MustCompile(`,"eventID":"urn:uuid:[0-9a-f-]{36}"`)
	ids := map[string]bool{}
	var got []string
	for _, event := range document.EPCISBody.EventList {
		ids[string(id.Find(event))] = true
		got = append(got, string(id.ReplaceAll(event, nil)))
	}
	at := func(minute string) string {
		return `"eventTime":"2026-03-14T05:` + minute + `:00-04:00","eventTimeZoneOffset":"-04:00",`
	}
	const observed = `{"type":"ObjectEvent","action":"OBSERVE",`
	weighed := observed + `"epcList":["urn:surmise:thing:b%221"],` + at("01") + `"bizStep":"urn:surmise:bizStep:weighing","surmise:p":1}`
	want := []string{
		`{"type":"AggregationEvent","parentID":"urn:epc:id:sscc:0614141.1234567890","action":"ADD",` +
			`"childEPCs":["urn:epc:id:sgtin:0614141.812345.6789"],` + at("00") +
			`"bizStep":"packing","readPoint":{"id":"urn:surmise:place:dock%202"},` +
			`"bizTransactionList":[{"type":"po","bizTransaction":"urn:surmise:po:A%2F17"}],"surmise:net%20kg":1.5,"surmise:p":1}`,
		observed + `"epcList":["urn:epc:raw:96.xE28011606000020800001C2A"],` + at("02") +
			`"bizStep":"shipping","readPoint":{"id":"https://id.gs1.org/414/9521"},"surmise:p":1}`,
		weighed,
		weighed,
		observed + `"epcList":[],` + at("01") + `"surmise:parent_id":"crate","surmise:p":1}`,
	}
	if diff := cmp.Diff(want, got); diff != "" || len(ids) != len(want) {
		t.Errorf("%d IDs (-want +got):\n%s", len(ids), diff)
	}
}

func TestWhatCannotBeEPCIS(t *testing.T) {
	options := connectors.WriteOptions{Format: endpoint.EPCIS}
	batch := shipments(t, "2026-03-14 09:00,a,,remove,,,,\n")
	for want, schema := range map[string]tuple.Schema{
		"needs a timestamp":        sample().Schema,
		"needs a column named epc": batch.Schema[:1],
		`not "REMOVE"`:             batch.Schema,
	} {
		w, err := connectors.NewWriter(io.Discard, runtime.Relation{Schema: schema}, options)
		if err == nil {
			err = w.Write(batch, "")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
