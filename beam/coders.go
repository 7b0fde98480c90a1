package beam

// The SDK's own coder writes a nil slice as a null, in a field that it has declared to
// have none. A Java runner such as Flink then misreads the fields after it. So each type
// with a slice has a coder here, whose bytes a runner passes on unread.

import (
	"bytes"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/surmise-spe/surmise/beam/internal/stages"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[Chunk](), encodeChunk, decodeChunk)
	beam.RegisterCoder(reflect.TypeFor[stages.Message](), encodeMessage, decodeMessage)
	beam.RegisterCoder(reflect.TypeFor[Result](), encodeResult, decodeResult)
}

func encodeChunk(c Chunk) []byte {
	e := snapshot.NewEncoder(nil)
	e.Bytes([]byte(c.Input))
	e.Bytes([]byte(c.File))
	e.Bytes(c.Data)
	e.Bytes([]byte(c.Folder))
	return e.Data()
}

func decodeChunk(data []byte) (Chunk, error) {
	d := snapshot.NewDecoder(data, nil)
	c := Chunk{Input: string(d.Bytes()), File: string(d.Bytes()), Data: bytes.Clone(d.Bytes()), Folder: string(d.Bytes())}
	return c, d.Err()
}

func encodeMessage(m stages.Message) []byte {
	e := snapshot.NewEncoder(nil)
	e.Int(m.Due)
	e.Bytes([]byte(m.Partition))
	e.Int(m.Period)
	e.Int(m.Round)
	e.Bool(m.First)
	e.Int(m.Partitions)
	e.Bytes(m.Data)
	return e.Data()
}

func decodeMessage(data []byte) (stages.Message, error) {
	d := snapshot.NewDecoder(data, nil)
	m := stages.Message{
		Due: d.Int(), Partition: string(d.Bytes()), Period: d.Int(), Round: d.Int(), First: d.Bool(), Partitions: d.Int(),
		Data: bytes.Clone(d.Bytes()),
	}
	return m, d.Err()
}

func encodeResult(r Result) []byte {
	e := snapshot.NewEncoder(nil)
	e.Bytes([]byte(r.Output))
	e.Bytes([]byte(r.Partition))
	e.Int(r.Period)
	e.Bytes(r.Rows)
	return e.Data()
}

func decodeResult(data []byte) (Result, error) {
	d := snapshot.NewDecoder(data, nil)
	r := Result{Output: string(d.Bytes()), Partition: string(d.Bytes()), Period: d.Int(), Rows: bytes.Clone(d.Bytes())}
	return r, d.Err()
}
