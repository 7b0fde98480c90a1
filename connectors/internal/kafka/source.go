package kafka

// The source reads every partition itself, with no consumer group: its offsets are
// stored with the readings, so that the two can never disagree.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// surveyInterval is how often, at least, the partitions and their ends are asked for,
	// which also tells silence from an outage.
	surveyInterval = time.Second
	maxRecords     = 1 << 15
)

type source struct {
	address  *endpoint.Address
	options  []kgo.Opt
	receiver endpoint.Receiver
	schema   tuple.Schema
	rows     *live.Gatherer
	saved    position
	// outOfRange holds the partitions that did not have the offset that we asked for.
	outOfRange map[int32]bool

	// heard is when the last record came.
	heard time.Time

	// partitions are those that the client is reading.
	client     *kgo.Client
	partitions map[int32]*partition

	// These are as of the last delivery.
	position   []byte
	hadBacklog bool
}

// Listen delivers a topic's records until ctx ends.
func Listen(ctx context.Context, address *endpoint.Address, declared endpoint.Source, receiver endpoint.Receiver) error {
	options, err := clientOptions(address)
	if err != nil {
		return err
	}
	s := &source{
		address: address, options: options, receiver: receiver, saved: readPosition(receiver.Position, address.Path),
		schema: declared.Schema(), outOfRange: map[int32]bool{}, partitions: map[int32]*partition{},
	}
	s.options = append(s.options,
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(surveyInterval),
		kgo.KeepControlRecords(),                    // they too move a partition towards its end
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), // the client would skip or repeat records in silence
	)
	s.rows, err = live.NewGatherer(declared, receiver)
	if err != nil {
		return err
	}
	defer s.disconnect()
	link := live.SourceLink(address, receiver)
	for err == nil {
		err = s.read(ctx, link)
	}
	return err
}

// read makes one survey, and reads until the next is due.
func (s *source) read(ctx context.Context, link *live.Link) error {
	var asked time.Time
	err := link.Try(ctx, func() error {
		asked = time.Now()
		err := s.survey(ctx)
		if err != nil {
			s.disconnect()
		}
		return classify(err)
	})
	if err != nil {
		return err
	}
	// A backlog must be known before silence counts.
	if err := s.deliver(); err != nil {
		return err
	}
	s.receiver.Connected(true)
	s.receiver.Answered(asked)
	untilSurvey, cancel := context.WithTimeout(ctx, surveyInterval)
	defer cancel()
	for untilSurvey.Err() == nil {
		fetches, isSilent := s.poll(untilSurvey)
		if isSilent {
			break
		}
		trouble := s.gather(fetches)
		if err := s.deliver(); err != nil {
			return err
		}
		if trouble == nil {
			continue
		}
		s.disconnect()
		s.receiver.Connected(false)
		if !isForSurvey(trouble) {
			link.Fail(trouble)
		}
		<-untilSurvey.Done()
	}
	return ctx.Err()
}

// poll returns the next records, unless there is a silence, which a survey must explain.
func (s *source) poll(ctx context.Context) (fetches kgo.Fetches, isSilent bool) {
	ctx, cancel := context.WithTimeout(ctx, live.ProbeInterval(s.heard))
	defer cancel()
	fetches = s.client.PollRecords(ctx, maxRecords)
	return fetches, ctx.Err() != nil && errors.Is(fetches.Err0(), ctx.Err()) && fetches.Empty()
}

// isForSurvey reports whether a fetch's error is one that the next survey explains.
func isForSurvey(err error) bool {
	return errors.Is(err, kerr.OffsetOutOfRange) || errors.Is(err, kerr.UnknownTopicID)
}

// gather takes the records of a poll, and returns anything that calls for a new client.
func (s *source) gather(fetches kgo.Fetches) (trouble error) {
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			// The topic may have been made again since the survey.
			id := kadm.TopicID(topic.TopicID)
			if id != (kadm.TopicID{}) && s.saved.TopicID != "" && id.String() != s.saved.TopicID {
				return kerr.UnknownTopicID
			}
			for _, fetched := range topic.Partitions {
				s.gatherPartition(fetched)
				trouble = errors.Join(trouble, s.judge(fetched))
			}
		}
	}
	return trouble
}

func (s *source) gatherPartition(fetched kgo.FetchPartition) {
	if len(fetched.Records) == 0 {
		return
	}
	p := s.partitions[fetched.Partition]
	p.end = max(p.end, fetched.LastStableOffset)
	p.stalled = false
	s.heard = time.Now()
	p.add(fetched.Records, s.rows)
}

func (s *source) judge(fetched kgo.FetchPartition) (trouble error) {
	_, isLoss := errors.AsType[*kgo.ErrDataLoss](fetched.Err)
	switch {
	case errors.Is(fetched.Err, context.DeadlineExceeded), errors.Is(fetched.Err, context.Canceled):
		return nil
	case isLoss:
		s.receiver.Warn(fetched.Err.Error()) // the client has found where to go on
		return nil
	case errors.Is(fetched.Err, kerr.OffsetOutOfRange):
		s.outOfRange[fetched.Partition] = true
	}
	return fetched.Err
}

// deliver hands over whatever is new: readings, offsets, or that a backlog has ended.
func (s *source) deliver() error {
	delivery := s.merge()
	position, err := json.Marshal(s.saved)
	if err != nil {
		return err
	}
	if bytes.Equal(position, s.position) && s.hadBacklog == (delivery.Backlog != nil) {
		return nil
	}
	s.position = position
	s.hadBacklog = delivery.Backlog != nil
	delivery.Position = position
	return s.receiver.Deliver(delivery)
}

func (s *source) disconnect() {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
	clear(s.partitions)
}
