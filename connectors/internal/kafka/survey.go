package kafka

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// An extent is what a topic holds now.
type extent struct {
	topic        kadm.TopicDetail
	starts, ends map[int32]kadm.ListedOffset
}

func (e extent) id() string {
	if e.topic.ID == (kadm.TopicID{}) {
		return ""
	}
	return e.topic.ID.String()
}

func measure(ctx context.Context, client *kgo.Client, topic string) (extent, error) {
	admin := kadm.NewClient(client)
	metadata, err := admin.Metadata(ctx, topic)
	if err := cmp.Or(err, metadata.Topics[topic].Err); err != nil {
		return extent{}, err
	}
	starts, err := admin.ListStartOffsets(ctx, topic)
	if err := cmp.Or(err, starts.Error()); err != nil {
		return extent{}, err
	}
	ends, err := admin.ListCommittedOffsets(ctx, topic)
	return extent{topic: metadata.Topics[topic], starts: starts[topic], ends: ends[topic]}, cmp.Or(err, ends.Error())
}

// survey connects if need be, finds the partitions and their ends, and starts to
// read any that are new.
func (s *source) survey(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if s.client == nil {
		s.client, err = kgo.NewClient(s.options...)
	}
	if err != nil {
		return err
	}
	now, err := measure(ctx, s.client, s.saved.Topic)
	if err != nil {
		return err
	}
	if s.isAnotherTopic(now) {
		s.receiver.Warn("the topic has been deleted and made again; reading the new one from its start")
		s.saved.Offsets = map[int32]int64{}
		s.saved.TopicID = now.id()
		s.disconnect()
		return s.survey(ctx)
	}
	s.saved.TopicID = now.id()
	if s.saved.Offsets == nil {
		s.saved.Offsets = s.firstOffsets(now)
	}
	added := map[int32]kgo.Offset{}
	for number, end := range now.ends {
		p := s.partitions[number]
		if p == nil {
			p = s.addPartition(number, now.starts[number].Offset)
			added[number] = kgo.NewOffset().At(s.saved.Offsets[number])
		}
		if p.stalled && p.isBehind() && s.isHollow(ctx, now.topic, number) {
			p.hollowUntil = p.end
		}
		p.end = end.Offset
		p.stalled = p.isBehind() && !p.paused
	}
	if len(added) > 0 {
		s.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{s.saved.Topic: added})
	}
	return nil
}

// isAnotherTopic reports whether the saved offsets belong to an earlier topic of
// the same name. Without an ID, that shows only if this one is shorter.
func (s *source) isAnotherTopic(now extent) bool {
	if s.saved.TopicID != "" && now.id() != "" {
		return s.saved.TopicID != now.id()
	}
	for number, next := range s.saved.Offsets {
		end, exists := now.ends[number]
		if len(s.partitions) == 0 && (!exists || next > end.Offset) {
			return true
		}
	}
	return false
}

func (s *source) firstOffsets(now extent) map[int32]int64 {
	from := now.starts
	if strings.EqualFold(s.address.Setting("offset"), "latest") {
		from = now.ends
	}
	offsets := map[int32]int64{}
	for number, listed := range from {
		offsets[number] = listed.Offset
	}
	return offsets
}

func (s *source) addPartition(number int32, start int64) *partition {
	next, known := s.saved.Offsets[number]
	switch {
	case known && next < start:
		s.receiver.Warn(fmt.Sprintf("Kafka deleted %d records of partition %d before they were read", start-next, number))
	case s.outOfRange[number]:
		s.receiver.Warn(fmt.Sprintf("partition %d no longer reaches offset %d; reading it again from its start", number, next))
		next = start
	}
	delete(s.outOfRange, number)
	s.saved.Offsets[number] = max(next, start)
	s.partitions[number] = &partition{next: s.saved.Offsets[number], time: tuple.Null}
	return s.partitions[number]
}

// isHollow reports whether compaction has left no record in the rest of a partition.
// The client passes over such a stretch without a word, so we fetch it ourselves.
func (s *source) isHollow(ctx context.Context, topic kadm.TopicDetail, number int32) bool {
	const readCommitted = 1
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition = number
	wanted.FetchOffset = s.partitions[number].next
	wanted.PartitionMaxBytes = 1 << 20
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.Topics = []kmsg.FetchRequestTopic{
		{Topic: topic.Topic, TopicID: topic.ID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}},
	}
	response, err := request.RequestWith(ctx, s.client.Broker(int(topic.Partitions[number].Leader)))
	if err != nil || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return false // the next survey asks again
	}
	answer := &response.Topics[0].Partitions[0]
	options := kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, Offset: wanted.FetchOffset}
	fetched, next := kgo.ProcessFetchPartition(options, answer, kgo.DefaultDecompressor(), nil)
	reachesEnd := len(answer.RecordBatches) == 0 || next >= s.partitions[number].end
	return kerr.ErrorForCode(answer.ErrorCode) == nil && fetched.Err == nil && len(fetched.Records) == 0 && reachesEnd
}
