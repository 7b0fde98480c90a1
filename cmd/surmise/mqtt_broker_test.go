package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/eclipse/paho.golang/paho"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// A device is Paho's own client, so that our side of MQTT is tested against another's.
type device struct {
	t      *testing.T
	client *paho.Client

	mu    sync.Mutex
	heard []*paho.Publish
}

func connectDevice(t *testing.T, broker *testkit.Mosquitto) *device {
	socket, err := net.Dial("tcp", broker.Plain)
	testkit.Must(t, err)
	d := &device{t: t}
	d.client = paho.NewClient(paho.ClientConfig{Conn: socket})
	d.client.AddOnPublishReceived(func(received paho.PublishReceived) (bool, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.heard = append(d.heard, received.Packet)
		return true, nil
	})
	_, err = d.client.Connect(t.Context(), &paho.Connect{CleanStart: true})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = d.client.Disconnect(new(paho.Disconnect)) })
	return d
}

func (d *device) send(m paho.Publish) {
	_, err := d.client.Publish(d.t.Context(), &m)
	testkit.Must(d.t, err)
}

func (d *device) publish(topic, payload string) {
	d.send(paho.Publish{Topic: topic, QoS: 1, Payload: []byte(payload)})
}

func (d *device) publishReadings(topic string, first, end int) {
	for n := first; n < end; n++ {
		d.publish(topic, reading(n))
	}
}

func (d *device) subscribe(filter string) *device {
	_, err := d.client.Subscribe(d.t.Context(), &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: filter, QoS: 1}}})
	testkit.Must(d.t, err)
	return d
}

// await returns what the device has heard, once that is at least so many messages.
func (d *device) await(count int) (heard []*paho.Publish) {
	d.t.Helper()
	testkit.Eventually(d.t, fmt.Sprint(count, " messages"), func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		heard = d.heard
		return len(heard) >= count
	})
	return heard
}

// A relay stands between a run and its broker.
type relay struct {
	address string
	// cut makes it swallow all traffic, as a cut cable does.
	cut atomic.Bool
}

// startRelay passes on the connections that admit accepts, having seen their first bytes.
func startRelay(t *testing.T, to string, admit func(client net.Conn, hello []byte) bool) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{address: listener.Addr().String()}
	serve := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		fromClient := bufio.NewReader(client)
		hello, err := fromClient.Peek(12)
		if err != nil || !admit(client, hello) {
			return
		}
		server, err := net.Dial("tcp", to)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(cuttable{server, &r.cut}, fromClient)
			_ = server.Close()
		}()
		_, _ = io.Copy(cuttable{client, &r.cut}, server)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return r
}

type cuttable struct {
	io.Writer
	cut *atomic.Bool
}

func (c cuttable) Write(data []byte) (int, error) {
	if c.cut.Load() {
		return len(data), nil
	}
	return c.Writer.Write(data)
}

// onlyVersion3 makes a broker seem to know no MQTT 5, to which it gives this answer.
func onlyVersion3(t *testing.T, broker *testkit.Mosquitto, answer string) string {
	return startRelay(t, broker.Plain, func(client net.Conn, hello []byte) bool {
		if !strings.Contains(string(hello), "MQTT\x05") {
			return true
		}
		_, _ = io.WriteString(client, answer)
		return false
	}).address
}

func TestEveryWayToReachABroker(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	account := testkit.User + ":" + testkit.Password + "@"
	for name, location := range map[string]string{
		"refusal":   "mqtt://" + onlyVersion3(t, broker, "\x20\x02\x00\x01") + "/%s",
		"hang-up":   "mqtt://" + onlyVersion3(t, broker, "") + "/%s",
		"tls-3.1.1": "mqtts://" + account + broker.Secure + "/%s?version=3.1.1&ca_file=" + broker.CAFile,
		"ws":        "ws://" + broker.WebSocket + "/%s",
		"ws-3.1.1":  "ws://" + broker.WebSocket + "/%s?version=3.1.1&ws_path=/",
		"wss":       "wss://" + account + broker.SecureWebSocket + "/%s?ca_file=" + broker.CAFile,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			location := fmt.Sprintf(location, name)
			s := newSite(t, copying, location, "out.csv")
			r := s.start("--store", "store").awaitHealth()
			send(t, location, 0, 300).wantSuccess()
			r.kill()
			connectDevice(t, broker).publishReadings(name, 300, 320)
			r = s.start("--store", "store")
			r.awaitTime(318)
			r.finish()
			s.wantTimes(0, 320)
			if wrong := strings.Replace(location, testkit.Password, testkit.Password+"x", 1); wrong != location {
				send(t, wrong, 0, 1).wantFailure("refused the username or password")
			}
		})
	}
}

func TestAResultThatTheBrokerRefusesIsNotLostInSilence(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, parameters, want string }{
		{"message_size_limit 200", "", "reads:4:0 was refused"},
		{"max_packet_size 200", "", "the broker's limit is 200"},
		{"max_packet_size 200", "?version=3.1.1", "reads:4:0 was refused: the broker hangs up on it"},
	} {
		broker := testkit.StartMosquitto(t, c.setting)
		s := newSite(t, copying, "in.csv", "mqtt://"+broker.Plain+"/results"+c.parameters)
		s.write("in.csv", strings.Replace(readings(0, 10), "tag4", strings.Repeat("x", 500), 1))
		s.start("--store", "store").wantFailure(c.want)
		listener := connectDevice(t, broker).subscribe("results")
		s.start("--store", "store", "--rejects", "rejects.csv").wantSuccess()
		if rejects := s.read("rejects.csv"); strings.Count(rejects, "\n") != 2 || !strings.Contains(rejects, c.want) {
			t.Errorf("the rejects are\n%s", rejects)
		}
		var got []string
		for _, m := range listener.await(5) {
			got = append(got, string(m.Payload[len(`{"t":`)]))
		}
		wantText(t, fmt.Sprint(got), "[5 6 7 8 9]")
	}
}

func TestAnEarlierSubscriptionFeedsNothingToANewStream(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	readers := connectDevice(t, broker)
	for _, c := range []struct{ name, parameters, flag string }{
		{"unstored", "", "--quiet"}, {"unstored-3.1.1", "&version=3.1.1", "--quiet"}, {"stored", "", "--store=store"},
	} {
		location := func(filter string) string {
			return fmt.Sprintf("mqtt://%s/%s/%s?client_id=%[2]s%[4]s", broker.Plain, c.name, filter, c.parameters)
		}
		s := newSite(t, copying, location("#"), "out.csv")
		s.start(c.flag).awaitHealth().pause()
		readers.publish(c.name+"/other", reading(1))
		r := s.start(c.flag, "--in", "reads="+location("dock")).awaitHealth()
		readers.publishReadings(c.name+"/dock", 0, 5)
		readers.publish(c.name+"/other", reading(4))
		readers.publishReadings(c.name+"/dock", 5, 10)
		r.awaitTime(8)
		r.awaitSaying("topics that an earlier run asked for")
		r.finish()
		s.wantTimes(0, 10)
	}
}

func TestTwoStreamsWithOneClientID(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	s := newSite(t, `period 1
		stream a(t time, tag string) from "mqtt://%[1]s/a" with (client_id: "site", idle: 1h)
		stream b(t time, tag string) from "mqtt://%[1]s/b" with (client_id: "site", idle: 1h)
		output a to "out.csv"
		output b to "b.csv"`, broker.Plain)
	r := s.start().awaitHealth()
	r.await("both streams", func() bool {
		_, metrics := r.get("/metrics")
		return strings.Count(metrics, `_connected{stream="a"} 1`)+strings.Count(metrics, `_connected{stream="b"} 1`) == 2
	})
	readers := connectDevice(t, broker)
	readers.publishReadings("a", 0, 3)
	readers.publishReadings("b", 2, 5)
	r.awaitTime(1)
	readers.publishReadings("a", 3, 5)
	r.awaitTime(3)
	r.finish()
	s.wantTimes(0, 5)
	wantText(t, s.column("b.csv", 0), "2 3 4")
}

func TestRetainedMessagesAreReadOnlyOnRequestAndOnce(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	readers := connectDevice(t, broker)
	for i, parameters := range []string{"", "?version=3.1.1", "?retained=true", "?retained=true&version=3.1.1"} {
		topic := fmt.Sprint("dock", i)
		readers.send(paho.Publish{Topic: topic, QoS: 1, Retain: true, Payload: []byte(reading(0))})
		s := newSite(t, copying, "mqtt://"+broker.Plain+"/"+topic+parameters, "out.csv")
		first := 0
		r := s.start("--store", "store").awaitHealth()
		if !strings.Contains(parameters, "retained") {
			r.awaitSaying("passing over retained messages")
			first = 1
		}
		readers.send(paho.Publish{Topic: topic, QoS: 1, Retain: true, Payload: []byte(reading(1))})
		readers.send(paho.Publish{Topic: topic, QoS: 1, Retain: true, Payload: []byte(reading(2))})
		r.awaitTime(1)
		r.pause()
		r = s.start("--store", "store").awaitHealth()
		readers.publishReadings(topic, 3, 5)
		r.awaitTime(3)
		r.finish()
		s.wantTimes(first, 5)
	}
}

func TestWhatABrokerDropsIsWarnedOf(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t, "max_queued_messages 1000")
	readers := connectDevice(t, broker)
	s := newSite(t, copying, "mqtt://"+broker.Plain+"/dock", "out.csv")
	s.start("--store", "store").awaitHealth().pause()
	readers.publishReadings("dock", 0, 1234)
	r := s.start("--store", "store").awaitHealth()
	r.awaitTime(998)
	readers.publishReadings("dock", 1234, 1235)
	r.awaitSaying("the broker seems to have dropped 234 messages")
	readers.send(paho.Publish{Topic: "dock", Payload: []byte(reading(1235))})
	r.awaitSaying("QoS 0")
}

func TestACutCableIsNotTheReadersSilence(t *testing.T) {
	t.Parallel()
	cable := startRelay(t, testkit.StartMosquitto(t).Plain, func(net.Conn, []byte) bool { return true })
	r := newSite(t, `period 1s stream reads(t time, tag string) from "mqtt://%s/dock" output reads`, cable.address).start().awaitHealth()
	cable.cut.Store(true)
	r.awaitIllness("reads")
	if strings.Contains(r.said.String(), "is down") {
		t.Error("the run noticed only when the connection timed out")
	}
	r.pause()
}

func TestTopicsThatHoldColumns(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	s := newSite(t, `period 1
		stream reads(t time, tag string) from "in.csv"
		output reads to "mqtt://%s/things/{TAG}/{state}" with (retain: true)`, broker.Plain)
	s.write("in.csv", "t,tag\n1,käse\n2,a/b\n3,#\n4,$SYS+\n5,\n6,50%\x01\uffff\n7,käse\n")
	s.start().wantSuccess()
	got := map[string]string{}
	for _, m := range connectDevice(t, broker).subscribe("things/+/{state}").await(6) {
		got[strings.Split(m.Topic, "/")[1]] = string(m.Payload[:len(`{"t":1`)])
	}
	wantText(t, fmt.Sprint(got), `map[:{"t":5 %23:{"t":3 %24SYS%2B:{"t":4 50%25%01%EF%BF%BF:{"t":6 a%2Fb:{"t":2 käse:{"t":7]`)
}

func TestABrokerThatIsDownHoldsUpNoOtherOutput(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	in := "http://" + testkit.FreeAddress(t)
	s := newSite(t, copying+`output reads to "mqtt://%s/results/{tag}" with (retain: true)`, in, "out.csv", broker.Plain)
	r := s.start("--store", "store").awaitHealth()
	broker.Stop()
	r.awaitIllness("the output reads to mqtt") // before there is anything to send
	r.awaitSaying("/results/{tag} is down")
	post(t, in, readings(0, 10))
	r.awaitTime(8)
	r.pause()
	r = s.start("--store", "store")
	r.awaitSaying("is down")
	broker.Start()
	r.awaitHealth().finish()
	connectDevice(t, broker).subscribe("results/+").await(10)
	s.wantTimes(0, 10)
}
