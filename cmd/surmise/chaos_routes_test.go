//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/paho"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// A route takes readings to a run, and results from it.
type route struct {
	in, out string
	flags   []string
	send    func(sender int, message string) error
	// repeats means that a sender cannot tell whether a failed message arrived.
	repeats bool
	// results returns the distinct messages that have reached out.
	results    func() map[string]bool
	broker     *testkit.Server
	stopBroker func()
}

var routes = []struct {
	name string
	open func(*testing.T) route
}{{"MQTT", mqttRoute}, {"Kafka", kafkaRoute}, {"HTTP", httpRoute}, {"files", fileRoute}}

// lastMessage is sent after the run's, to show that there are no more.
const lastMessage = "end"

// A collector keeps the distinct messages that it is given.
type collector struct {
	url  string
	mu   sync.Mutex
	seen map[string]bool
}

func (c *collector) add(message []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen[strings.TrimSpace(string(message))] = true
}

func (c *collector) results() map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.seen)
}

// startCollector serves a webhook.
func startCollector(t *testing.T) *collector {
	c := &collector{seen: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err == nil {
			c.add(body)
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func mqttRoute(t *testing.T) route {
	broker := testkit.StartMosquitto(t)
	connect := func(id string, handlers ...func(paho.PublishReceived) (bool, error)) (*paho.Client, error) {
		socket, err := net.Dial("tcp", broker.Plain)
		if err != nil {
			return nil, err
		}
		client := paho.NewClient(paho.ClientConfig{Conn: socket, OnPublishReceived: handlers})
		lasting := &paho.ConnectProperties{SessionExpiryInterval: new(uint32(24 * 3600))}
		_, err = client.Connect(t.Context(), &paho.Connect{ClientID: id, Properties: lasting})
		return client, err
	}
	// The broker keeps the results for this session until the end.
	keeper, err := connect("keeper")
	testkit.Must(t, err)
	_, err = keeper.Subscribe(t.Context(), &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: "totals", QoS: 1}}})
	testkit.Must(t, errors.Join(err, keeper.Disconnect(new(paho.Disconnect))))

	var clients [2]*paho.Client
	send := func(sender int, message string) (err error) {
		if clients[sender] == nil {
			clients[sender], err = connect(fmt.Sprint("sender", sender))
		}
		if err == nil {
			err = publish(t.Context(), clients[sender], fmt.Sprint("reads/", sender), message)
		}
		if err != nil {
			clients[sender] = nil
		}
		return err
	}
	results := func() map[string]bool {
		c := &collector{seen: map[string]bool{}}
		keeper, err := connect("keeper", func(received paho.PublishReceived) (bool, error) {
			c.add(received.Packet.Payload)
			return true, nil
		})
		testkit.Must(t, err)
		testkit.Must(t, publish(t.Context(), keeper, "totals", lastMessage))
		testkit.Eventually(t, "the totals", func() bool { return c.results()[lastMessage] })
		all := c.results()
		delete(all, lastMessage)
		return all
	}
	// A Mosquitto that is killed loses what it has acknowledged.
	url := "mqtt://" + broker.Plain
	return route{
		in: url + "/reads/+", out: url + "/totals", send: send, repeats: true, results: results,
		broker: broker.Server, stopBroker: broker.Stop,
	}
}

// publish gives up when the connection is lost, where Paho would wait for another.
func publish(ctx context.Context, client *paho.Client, topic, message string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-client.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	_, err := client.Publish(ctx, &paho.Publish{Topic: topic, QoS: 1, Payload: []byte(message)})
	return err
}

func kafkaRoute(t *testing.T) route {
	c := cluster{testkit.StartKafka(t), t}
	t.Cleanup(c.Kill) // which is quicker
	c.create("reads", 3)
	c.create("totals", 1)
	// One sender has a partition to itself, and the other uses two, unevenly.
	partitions := [2][]int32{{0}, {1, 1, 1, 2}}
	var turns [2]int
	var clients [2]*kgo.Client
	for sender := range clients {
		client, err := kgo.NewClient(kgo.SeedBrokers(c.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
			kgo.UnknownTopicRetries(-1), kgo.MetadataMinAge(100*time.Millisecond),
			kgo.RetryBackoffFn(func(int) time.Duration { return time.Duration(1+2*sender) * 200 * time.Millisecond }))
		testkit.Must(t, err)
		context.AfterFunc(t.Context(), client.Close)
		clients[sender] = client
		// A new broker is slow to take a producer's first record. This one is a tombstone.
		testkit.Must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "reads"}).FirstErr())
	}
	send := func(sender int, message string) error {
		turns[sender]++
		partition := partitions[sender][turns[sender]%len(partitions[sender])]
		return clients[sender].ProduceSync(t.Context(), &kgo.Record{Topic: "reads", Partition: partition, Value: []byte(message)}).FirstErr()
	}
	results := func() map[string]bool {
		c.produce(&kgo.Record{Topic: "totals", Value: []byte(lastMessage)})
		all := &collector{seen: map[string]bool{}}
		c.with(func(client *kgo.Client) {
			for !all.seen[lastMessage] {
				client.PollFetches(t.Context()).EachRecord(func(record *kgo.Record) { all.add(record.Value) })
			}
		}, kgo.ConsumeTopics("totals"))
		delete(all.seen, lastMessage)
		return all.seen
	}
	return route{in: c.url("reads"), out: c.url("totals"), send: send, results: results, broker: c.Server, stopBroker: c.Kill}
}

func httpRoute(t *testing.T) route {
	in := "http://" + testkit.FreeAddress(t)
	client := &http.Client{Timeout: 3 * time.Second}
	send := func(_ int, message string) error {
		response, err := client.Post(in, "application/json", strings.NewReader(message))
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			err = errors.New(response.Status)
		}
		return errors.Join(err, response.Body.Close())
	}
	hook := startCollector(t)
	return route{in: in, out: hook.url, send: send, repeats: true, results: hook.results}
}

// Each sender has a log, which it rotates every few seconds.
func fileRoute(t *testing.T) route {
	const messagesInALog = 70
	dir := t.TempDir()
	var turns [2]int
	send := func(sender int, message string) error {
		path := filepath.Join(dir, fmt.Sprint(sender, ".jsonl"))
		turns[sender]++
		if turns[sender]%messagesInALog == 0 {
			err := os.Rename(path, fmt.Sprint(path, ".", turns[sender]/messagesInALog))
			if err != nil {
				return err
			}
		}
		log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return err
		}
		_, err = log.WriteString(message)
		return errors.Join(err, log.Close())
	}
	testkit.Must(t, send(0, "")) // a new run needs a file
	hook := startCollector(t)
	return route{in: filepath.Join(dir, "*.jsonl"), out: hook.url, flags: []string{"--follow"}, send: send, results: hook.results}
}
