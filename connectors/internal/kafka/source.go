package kafka

// The source reads every partition itself, with no consumer group: its offsets are
// stored with the readings, so that the two can never disagree.
//
// Partitions are fetched at different speeds. While one still has a backlog, each
// delivery says how far that partition has got, so that no period closes on it.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// surveyInterval is how often the partitions and their ends are asked for,
	// which also tells silence from an outage.
	surveyInterval = time.Second
	surveyTimeout  = 2 * time.Second
	maxRecords     = 1 << 15
)

type partition struct {
	next, end int64
	// time is that of its last reading, or null.
	time tuple.Value
}

type source struct {
	address    *endpoint.Address
	client     *kgo.Client
	receiver   endpoint.Receiver
	rows       *live.Gatherer
	stored     map[int32]int64
	partitions map[int32]*partition
	surveyed   time.Time
}

// Listen delivers a topic's records until ctx ends.
func Listen(ctx context.Context, address *endpoint.Address, declared endpoint.Source, receiver endpoint.Receiver) (err error) {
	s := &source{address: address, receiver: receiver, partitions: map[int32]*partition{}}
	patience := live.FirstContact
	if receiver.Position != nil {
		patience = live.Forever
		if err := json.Unmarshal(receiver.Position, &s.stored); err != nil {
			return errors.New("the store's position is not that of a Kafka source; resume it with the source that it had")
		}
	}
	if s.rows, err = live.NewGatherer(declared, receiver); err != nil {
		return err
	}
	// Control records are kept because they too move a partition towards its end.
	s.client, err = newClient(address,
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(surveyInterval))
	if err != nil {
		return err
	}
	defer s.client.Close()
	for ; err == nil; patience = live.Forever {
		if time.Since(s.surveyed) > surveyInterval {
			err = live.Retry(ctx, patience, func() error { return s.survey(ctx, patience == live.Forever) })
		}
		if err == nil {
			err = s.poll(ctx)
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// survey finds the partitions and their ends, and starts to read any new ones.
func (s *source) survey(ctx context.Context, warn bool) error {
	limited, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	admin, topic := kadm.NewClient(s.client), s.address.Path
	starts, err := admin.ListStartOffsets(limited, topic)
	var ends kadm.ListedOffsets
	if err = cmp.Or(err, starts.Error()); err == nil {
		ends, err = admin.ListCommittedOffsets(limited, topic)
	}
	if err = cmp.Or(err, ends.Error()); err != nil {
		if s.receiver.Connected(false); warn && ctx.Err() == nil {
			s.receiver.Warn(fmt.Sprintf("cannot reach %s; still trying", s.address.Shown()))
		}
		return classify(err)
	}
	fromEnd := s.stored == nil && s.surveyed.IsZero() && strings.EqualFold(s.address.Setting("offset"), "latest")
	for number, end := range ends[topic] {
		p, start := s.partitions[number], starts[topic][number].Offset
		if p == nil {
			if p = (&partition{next: start, time: tuple.Null}); fromEnd {
				p.next = end.Offset
			} else if next, ok := s.stored[number]; ok {
				p.next = next
			}
			s.partitions[number] = p
			s.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: {number: kgo.NewOffset().At(max(p.next, start))}})
		}
		if p.end = end.Offset; p.next < start {
			s.receiver.Warn(fmt.Sprintf("Kafka deleted %d records of partition %d before they were read", start-p.next, number))
			p.next = start
		}
	}
	if s.surveyed.IsZero() {
		// The starting offsets are worth storing even if no record ever comes.
		if err := s.deliver(); err != nil {
			return live.Refuse(err)
		}
	}
	s.surveyed = time.Now()
	s.receiver.Connected(true)
	return nil
}

func (s *source) poll(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, surveyInterval)
	defer cancel()
	fetches := s.client.PollRecords(limited, maxRecords)
	for _, fault := range fetches.Errors() {
		if _, refused := errors.AsType[live.Refusal](classify(fault.Err)); refused || ctx.Err() != nil {
			return fault.Err
		} else if !errors.Is(fault.Err, context.DeadlineExceeded) {
			s.receiver.Warn(fault.Err.Error())
		}
	}
	if fetches.NumRecords() == 0 {
		return nil
	}
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		p, before := s.partitions[fetched.Partition], s.rows.Len()
		for _, record := range fetched.Records {
			if p.next, p.end = record.Offset+1, max(p.end, fetched.LastStableOffset); !record.Attrs.IsControl() {
				s.rows.Add(record.Value)
			}
		}
		if s.rows.Len() > before {
			p.time = s.rows.LastTime()
		}
	})
	return s.deliver()
}

func (s *source) deliver() error {
	offsets := map[int32]int64{}
	var backlog *tuple.Value
	for number, p := range s.partitions {
		if offsets[number] = p.next; p.next < p.end && (backlog == nil || p.time < *backlog) {
			backlog = new(p.time)
		}
	}
	position, err := json.Marshal(offsets)
	if err != nil {
		return err
	}
	delivery := s.rows.Take(position)
	delivery.Backlog = backlog
	return s.receiver.Deliver(delivery)
}
