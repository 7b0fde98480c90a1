package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// homeSite returns a diagram of examples/home at a broker, with its times shortened.
func homeSite(t *testing.T, diagram string, broker *testkit.Mosquitto, shorter ...string) site {
	s := site{t, t.TempDir()}
	testkit.Must(t, os.CopyFS(s.dir, os.DirFS("../../examples/home")))
	s.write("d.qd", strings.NewReplacer(append(shorter, "${BROKER}", broker.Plain)...).Replace(s.read(diagram)))
	return s
}

func TestESPresenseInAndHomeAssistantOut(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	s := homeSite(t, "home.qd", broker, "period 5s", "period 200ms", "forget 2m", "forget 3s")
	r := s.start("--store", "store").awaitHealth()
	nodes := connectDevice(t, broker)
	assistant := connectDevice(t, broker).subscribe("surmise/#")
	roomOf := func(listener *device, person string) string {
		var state struct{ Room string }
		for _, m := range listener.await(0) {
			if m.Topic == "surmise/"+person+"/room" {
				testkit.Must(t, json.Unmarshal(m.Payload, &state))
			}
		}
		return state.Room
	}
	turn := 0
	hear := func(device, in string) {
		for i, room := range []string{"kitchen", "study", "bedroom"} {
			rssi := -80.25 - float64((turn+i)%5)
			if room == in {
				rssi += 22
			}
			payload := fmt.Appendf(nil, `{"mac":"5d2f","id":%q,"rssi@1m":-59,"rssi":%.2f,"distance":1.20,"int":310}`, device, rssi)
			nodes.send(paho.Publish{Topic: "espresense/devices/" + device + "/" + room, Payload: payload})
		}
	}
	for _, where := range [][2]string{{"kitchen", "bedroom"}, {"study", "bedroom"}, {"study", "not_home"}} {
		r.await(fmt.Sprint("Ada and Bo at ", where), func() bool {
			turn++
			time.Sleep(80 * time.Millisecond)
			hear("phone:ada", where[0])
			hear("apple:1005:9-26", "kitchen")
			if where[1] != "not_home" {
				hear("watch:bo", where[1])
			}
			return roomOf(assistant, "ada") == where[0] && roomOf(assistant, "bo") == where[1]
		})
	}
	r.pause()

	restarted := connectDevice(t, broker).subscribe("surmise/#")
	if retained := restarted.await(2); len(retained) != 2 || roomOf(restarted, "bo") != "not_home" {
		t.Errorf("the broker retained %v", retained)
	}
	if !strings.Contains(s.read("configuration.yaml"), `state_topic: "surmise/ada/room"`) {
		t.Error("Home Assistant would listen elsewhere")
	}
}

func TestZigbee2MQTTsMessages(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	r := homeSite(t, "climate.qd", broker, "period 1m", "period 100ms").start("--out", "measured=out.csv").awaitHealth()
	bridge := connectDevice(t, broker)
	bridge.publish("zigbee2mqtt/bridge/state", `{"state":"online"}`)
	bridge.publish("zigbee2mqtt/lamp", `{"state":"ON","brightness":215,"color":{"x":0.4,"y":0.4}}`)
	bridge.publish("zigbee2mqtt/kitchen/availability", "online")
	bridge.publish("zigbee2mqtt/removed", "")
	bridge.publish("zigbee2mqtt/Küche oben", `{"battery":97,"humidity":44.72,"linkquality":87,"temperature":21.125}`)
	r.await("a temperature", func() bool { return r.column("out.csv", 1) != "" })
	r.finish()
	wantText(t, r.column("out.csv", 1)+" "+r.column("out.csv", 2), "Küche oben 21.125")
	if strings.Contains(r.said.String(), "rejected") {
		t.Error("it rejected a message")
	}
}
