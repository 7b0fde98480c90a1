package follow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
)

// Eight years of daily logs.
func BenchmarkManyFiles(b *testing.B) {
	const files, each = 3000, 100
	dir := b.TempDir()
	for day := range files {
		text := header + rows(day*each, (day+1)*each)
		testkit.Must(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(day, ".csv")), []byte(text), 0o666))
	}
	source := endpoint.Source{Location: "*.csv", Base: dir, Fields: fields}
	address, err := source.Use().Address()
	testkit.Must(b, err)
	for b.Loop() {
		ctx, stop := context.WithCancel(b.Context())
		left := files * each
		count := func(d endpoint.Delivery) error {
			if d.Readings != nil {
				left -= d.Readings.Len
			}
			if left == 0 {
				stop()
			}
			return nil
		}
		receiver := endpoint.Receiver{Session: "stored", Dictionary: tuple.NewDictionary, Deliver: count, Connected: func(bool) {}}
		if err := Listen(ctx, address, source, receiver); left != 0 {
			b.Fatal(err)
		}
	}
}
