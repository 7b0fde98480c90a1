package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// copyingUntilQuiet closes its last period after a silence, unless a backlog holds that open.
var copyingUntilQuiet = strings.Replace(copying, "1h", "500ms", 1)

// A cluster is a test's own way to a real broker.
type cluster struct {
	*testkit.Kafka
	t *testing.T
}

// with calls work with a new client, which knows nothing of earlier topics.
func (c cluster) with(work func(*kgo.Client), options ...kgo.Opt) {
	options = append(options, kgo.SeedBrokers(c.Plain), kgo.MetadataMinAge(100*time.Millisecond), kgo.ProducerLinger(0))
	client, err := kgo.NewClient(options...)
	testkit.Must(c.t, err)
	defer client.Close()
	work(client)
}

func (c cluster) url(topic string) string { return "kafka://" + c.Plain + "/" + topic }

func (c cluster) create(topic string, partitions int32, settings ...string) {
	configs := map[string]*string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		configs[name] = &value
	}
	c.with(func(client *kgo.Client) {
		testkit.Eventually(c.t, "the topic "+topic, func() bool {
			_, err := kadm.NewClient(client).CreateTopic(c.t.Context(), partitions, 1, configs, topic)
			return err == nil
		})
	})
}

func (c cluster) recreate(topic string, partitions int32) {
	c.with(func(client *kgo.Client) {
		_, err := kadm.NewClient(client).DeleteTopic(c.t.Context(), topic)
		testkit.Must(c.t, err)
	})
	c.create(topic, partitions)
}

func (c cluster) produce(records ...*kgo.Record) {
	c.with(func(client *kgo.Client) { testkit.Must(c.t, client.ProduceSync(c.t.Context(), records...).FirstErr()) },
		kgo.UnknownTopicRetries(100), kgo.RecordPartitioner(kgo.ManualPartitioner()))
}

func records(topic string, first, end int) (all []*kgo.Record) {
	for n := first; n < end; n++ {
		all = append(all, &kgo.Record{Topic: topic, Key: fmt.Append(nil, n), Value: []byte(reading(n))})
	}
	return all
}

// firstOffset returns the offset of the first record in a topic's one partition, or -1.
func (c cluster) firstOffset(topic string, from int64) (offset int64) {
	c.with(func(client *kgo.Client) {
		ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
		defer cancel()
		offset = -1
		if all := client.PollFetches(ctx).Records(); len(all) > 0 {
			offset = all[0].Offset
		}
	}, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().At(from)}}))
	return offset
}

// All share one broker, which is slow to start.
func TestApacheKafka(t *testing.T) {
	t.Parallel()
	broker := testkit.StartKafka(t)
	t.Run("while it stays up", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, cluster){
			"SASL": testKafkaSASL, "kills": testKafkaKills, "recreated topic": testRecreatedTopic, "deleted records": testDeletedRecords,
			"compaction": testCompaction, "transactions": testTransactions, "large results": testLargeKafkaResults,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, cluster{broker, t})
			})
		}
	})
	t.Run("restart", func(t *testing.T) { testKafkaRestart(t, cluster{broker, t}) })
}

func testKafkaSASL(t *testing.T, c cluster) {
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		c.create(mechanism, 1)
		location := fmt.Sprintf("kafkas://%s:%s@%s/%s?sasl=%[4]s&ca_file=%s", testkit.User, testkit.Password, c.Secure, mechanism, c.CAFile)
		send(t, location, 0, 5).wantSuccess()
		s := newSite(t, `period 1
			stream reads(t time, topic string as @topic, id string as @key) from %q with (idle: 1h)
			output reads to "out.csv"`, location)
		r := s.start()
		r.awaitTime(3)
		r.finish()
		s.wantTimes(0, 5)
		if want := "\n3," + mechanism + ",reads:3:0,1\n"; !strings.Contains(s.read("out.csv"), want) {
			t.Errorf("got\n%swant%s", s.read("out.csv"), want)
		}
		wrong := strings.Replace(location, testkit.Password, testkit.Password+"x", 1)
		s.start("--in", "reads="+wrong).wantFailure("SASL_AUTHENTICATION_FAILED")
		send(t, wrong, 0, 1).wantFailure("SASL_AUTHENTICATION_FAILED")
	}
}

// scatter spreads records unevenly over three partitions, so that each has leaps in time.
func scatter(all []*kgo.Record, random *rand.Rand) {
	for _, record := range all {
		record.Partition = []int32{0, 0, 0, 0, 1, 1, 2}[random.IntN(7)]
	}
}

func startFakeKafka(t *testing.T) (*kfake.Cluster, cluster) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(3))
	testkit.Must(t, err)
	t.Cleanup(fake.Close)
	return fake, cluster{&testkit.Kafka{Plain: fake.ListenAddrs()[0]}, t}
}

// Three brokers answer at different times, and there is more than one poll takes.
func TestUnevenKafkaPartitionsAreReadInOrderOfTime(t *testing.T) {
	t.Parallel()
	const count = 100_000
	_, c := startFakeKafka(t)
	c.create("uneven", 3)
	all := records("uneven", 0, count)
	scatter(all[:count/10], rand.New(rand.NewPCG(6, 6)))
	scatter(all[count-100:], rand.New(rand.NewPCG(7, 7)))
	// A wild time holds up nothing behind it.
	c.produce(slices.Insert(all, 50, &kgo.Record{Topic: "uneven", Partition: 1, Value: []byte(reading(1e9))})...)
	s := newSite(t, copying, c.url("uneven"), "out.csv")
	r := s.start("--store", "store")
	r.awaitTime(count - 2)
	r.finish()
	s.wantTimes(0, count)
}

// The partitions are far apart in time whenever a run starts.
func testKafkaKills(t *testing.T, c cluster) {
	const rounds, each = 15, 200
	c.create("kills", 3)
	s := newSite(t, copying, c.url("kills"), "out.csv")
	random := rand.New(rand.NewPCG(4, 4))
	for round := range rounds {
		all := records("kills", round*each, (round+1)*each)
		scatter(all, random)
		c.produce(all...)
		r := s.start("--store", "store")
		time.Sleep(time.Duration(random.ExpFloat64() * float64(100*time.Millisecond)))
		r.kill()
	}
	r := s.start("--store", "store")
	r.awaitTime(rounds*each - 2)
	r.finish()
	s.wantTimes(0, rounds*each)
}

func testRecreatedTopic(t *testing.T, c cluster) {
	c.create("again", 1)
	c.produce(records("again", 0, 10)...)
	s := newSite(t, copying, c.url("again"), "out.csv")
	r := s.start("--store", "store")
	r.awaitTime(8)
	// Each new topic is longer than the last, so only its ID tells.
	c.recreate("again", 1)
	c.produce(records("again", 10, 30)...)
	r.awaitTime(28)
	r.awaitSaying("deleted and made again")
	r.pause()
	c.recreate("again", 2)
	c.produce(records("again", 30, 100)...)
	r = s.start("--store", "store")
	r.awaitTime(98)
	r.finish()
	s.wantTimes(0, 100)
}

func testDeletedRecords(t *testing.T, c cluster) {
	c.create("expiring", 1)
	s := newSite(t, copying, c.url("expiring"), "out.csv")
	s.start("--store", "store").awaitHealth().pause()
	c.produce(records("expiring", 0, 20)...)
	c.with(func(client *kgo.Client) {
		deleted, err := kadm.NewClient(client).DeleteRecords(t.Context(), kadm.Offsets{"expiring": {0: {At: 7}}})
		testkit.Must(t, cmp.Or(err, deleted.Error()))
	})
	r := s.start("--store", "store")
	r.awaitTime(18)
	r.awaitSaying("Kafka deleted 7 records")
	r.finish()
	s.wantTimes(7, 20)
}

func testCompaction(t *testing.T, c cluster) {
	c.create("compact", 1, "cleanup.policy=compact", "min.cleanable.dirty.ratio=0", "segment.ms=100")
	all := records("compact", 0, 20)
	c.produce(all[0])
	s := newSite(t, copyingUntilQuiet, c.url("compact"), "out.csv")
	r := s.start("--store", "store")
	r.awaitTime(0)
	r.pause()
	// The offset at which the run stopped is compacted away, and so are others among those that stay.
	for i, record := range all[1:] {
		c.produce(&kgo.Record{Topic: "compact", Key: record.Key, Value: []byte(reading(100 + i))}, record)
	}
	testkit.Eventually(t, "compaction", func() bool {
		c.produce(&kgo.Record{Topic: "compact", Key: []byte("a tombstone, to start a new segment")})
		return c.firstOffset("compact", 37) == 38
	})
	r = s.start("--store", "store")
	r.awaitTime(19)
	r.finish()
	s.wantTimes(0, 20)
}

// Apache Kafka never compacts its last segment, but other servers may leave nothing in a partition's last offsets.
func TestAKafkaPartitionWithAHollowEndHoldsNothingBack(t *testing.T) {
	t.Parallel()
	fake, c := startFakeKafka(t)
	c.create("hollow", 1)
	c.produce(records("hollow", 0, 10)...)
	fake.ControlKey(int16(kmsg.ListOffsets), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		const latest = -1
		response := request.ResponseKind().(*kmsg.ListOffsetsResponse)
		response.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: "hollow", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Offset: 15}}}}
		return response, nil, request.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp == latest
	})
	r := newSite(t, copyingUntilQuiet, c.url("hollow"), "out.csv").start()
	r.awaitTime(9)
	r.finish()
}

func testTransactions(t *testing.T, c cluster) {
	c.create("transactions", 1)
	c.with(func(client *kgo.Client) {
		for i, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
			testkit.Must(t, client.BeginTransaction())
			first := 5 * ((i + 1) / 2)
			err := client.ProduceSync(t.Context(), records("transactions", first, first+5)...).FirstErr()
			testkit.Must(t, errors.Join(err, client.EndTransaction(t.Context(), end)))
		}
	}, kgo.TransactionalID("test"), kgo.UnknownTopicRetries(100))
	s := newSite(t, copyingUntilQuiet, c.url("transactions"), "out.csv")
	r := s.start()
	r.awaitTime(9)
	r.finish()
	s.wantTimes(0, 10)
}

func testLargeKafkaResults(t *testing.T, c cluster) {
	c.create("small", 1, "max.message.bytes=1000")
	send(t, c.url("small"), 0, 2000).wantSuccess() // though no large batch of them fits
	s := newSite(t, copying, "in.csv", c.url("small"))
	random := rand.New(rand.NewPCG(5, 5))
	large := ""
	for range 300 {
		large += fmt.Sprint(random.Uint64())
	}
	s.write("in.csv", strings.Replace(readings(0, 10), "tag4", large, 1))
	s.start().wantFailure("reads:4:0 was refused: " + kerr.MessageTooLarge.Message)
}

func testKafkaRestart(t *testing.T, c cluster) {
	c.create("in", 1)
	c.create("out", 1)
	c.produce(records("in", 0, 10)...)
	relay := newSite(t, copying, c.url("in"), c.url("out")).start("--store", "store")
	// The key merges a result that is sent twice.
	s := newSite(t, strings.Replace(copying, "tag string", "tag string key", 1), c.url("out"), "out.csv")
	r := s.start()
	r.awaitTime(7)
	for i, stop := range []func(){c.Stop, c.Kill} {
		stop()
		r.awaitIllness("reads")
		r.awaitSaying("is down")
		c.Start()
		c.produce(records("in", 10+10*i, 20+10*i)...)
		r.awaitTime(17 + 10*i)
	}
	relay.finish()
	r.awaitTime(28)
	r.finish()
	s.wantTimes(0, 30)
	c.Kill() // which is quicker
}
