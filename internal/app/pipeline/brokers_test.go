package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/testkit"
)

// publish sends rows of t and tag to a broker, through a run of its own.
func publish(t *testing.T, location, options, rows string) *running {
	dir := t.TempDir()
	appendTo(t, dir, "r.csv", "t,tag\n"+rows)
	return start(t, dir, fmt.Sprintf(`period 1 stream reads(t time, tag string) from "r.csv" output reads to %q %s`, location, options))
}

func TestMQTTOverTLSWithAPassword(t *testing.T) {
	t.Parallel()
	broker := testkit.StartMosquitto(t)
	url := fmt.Sprintf("mqtts://%s:%s@%s/dock/", testkit.User, testkit.Password, broker.Secure)
	trust := fmt.Sprintf("ca_file: %q", broker.CAFile)
	r := start(t, t.TempDir(), counting(url+"#", ", "+trust))
	r.awaitConnection()
	publish(t, url+"1", "with ("+trust+")", "1,a\n1,b\n2,a\n").output()
	r.awaitOutput("1,2,1\n")
	broker.Restart()
	publish(t, url+"2", "with ("+trust+")", "2,b\n3,a\n").output()
	r.awaitOutput("2,2,1\n")
	wantText(t, r.end(intake.Drain), "t,n,p\n1,2,1\n2,2,1\n3,1,1\n")

	// On a busy machine, loading the system's certificates can outlast a handshake.
	stranger, _ := testkit.Certificate(t, t.TempDir())
	start(t, t.TempDir(), counting(url+"#", fmt.Sprintf(", ca_file: %q", stranger))).wantFailure("certificate")
	wrong := strings.Replace(url, testkit.Password, testkit.Password+"x", 1)
	start(t, t.TempDir(), counting(wrong+"#", ", "+trust)).wantFailure("refused the username or password")
}

func startKafka(t *testing.T, options ...kfake.Opt) string {
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(3, "reads"))...)
	testkit.Must(t, err)
	t.Cleanup(cluster.Close)
	return cluster.ListenAddrs()[0]
}

func TestKafkaResumesFromTheStoredOffsets(t *testing.T) {
	t.Parallel()
	address := startKafka(t, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", testkit.User, testkit.Password))
	dir := t.TempDir()
	url := fmt.Sprintf("kafka://%s:%s@%s/reads?sasl=scram-sha-256", testkit.User, testkit.Password, address)
	publish(t, url, "", "1,a\n1,b\n1,c\n2,a\n2,b\n").output()
	r := start(t, dir, counting(url, ""), stored(dir))
	r.awaitOutput("1,3,1\n")
	r.end(intake.Pause)
	publish(t, url, "", "2,c\n2,d\n3,a\n").output()
	r = start(t, dir, counting(url, ""), stored(dir))
	r.awaitOutput("2,4,1\n")
	wantText(t, r.end(intake.Drain), "t,n,p\n2,4,1\n3,1,1\n")
}

func TestAKafkaPartitionWithABacklogMakesNothingLate(t *testing.T) {
	t.Parallel()
	const periods, heavy = 100, 1000
	address := startKafka(t)
	producer, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	testkit.Must(t, err)
	defer producer.Close()
	var records []*kgo.Record
	for period := range periods {
		for i := range 1 + heavy {
			value := fmt.Appendf(nil, `{"t": %d, "tag": "a"}`, period)
			records = append(records, &kgo.Record{Topic: "reads", Partition: int32(min(i, 1)), Value: value})
		}
	}
	testkit.Must(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	r := start(t, t.TempDir(), counting("kafka://"+address+"/reads", ""))
	r.awaitOutput(fmt.Sprintf("\n%d,", periods-2))
	if whole := strings.Count(r.stdout.String(), fmt.Sprintf(",%d,1\n", 1+heavy)); whole != periods-1 {
		t.Errorf("%d periods are whole:\n%s", whole, &r.stdout)
	}
	r.end(intake.Drain)
}
