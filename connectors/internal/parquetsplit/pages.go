package parquetsplit

// The library takes a page's header at its word, and asks for as much memory as
// that says. So each header is read and judged here just before the library comes
// to it.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The limits of a page. Writers aim at about 1 MiB, and DuckDB at up to 100.
const (
	maxPageBytes  = 256 << 20
	maxPageValues = 1 << 25
	maxHeader     = 16 << 20
)

// headers walks the headers of one column of a row group.
type headers struct {
	chunk  *io.SectionReader
	codec  format.CompressionCodec
	offset int64
	// values is how many the column has still to give.
	values int64
}

func newHeaders(content io.ReaderAt, size int64, meta *format.ColumnMetaData) *headers {
	start := meta.DataPageOffset
	if meta.DictionaryPageOffset != 0 {
		start = meta.DictionaryPageOffset
	}
	length := max(0, min(meta.TotalCompressedSize, size-start))
	return &headers{chunk: io.NewSectionReader(content, start, length), codec: meta.Codec, values: meta.NumValues}
}

// next returns the header of the next page of data, having judged it and any
// dictionary before it.
func (h *headers) next() (*format.PageHeader, error) {
	for h.offset < h.chunk.Size() {
		header, err := h.read()
		if err != nil {
			return nil, err
		}
		if err := errors.Join(h.checkSizes(header), h.checkCount(header)); err != nil {
			return nil, err
		}
		h.offset += int64(header.CompressedPageSize)
		if header.Type != format.DictionaryPage {
			return header, nil
		}
	}
	return nil, errors.New("a column ends before its last row")
}

// read tries ever longer stretches, since a header does not say how long it is.
func (h *headers) read() (*format.PageHeader, error) {
	left := h.chunk.Size() - h.offset
	for size := int64(256); ; size *= 16 {
		stretch := make([]byte, min(size, left))
		if _, err := h.chunk.ReadAt(stretch, h.offset); err != nil {
			return nil, err
		}
		var header format.PageHeader
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(stretch)
		err := thrift.NewDecoder(reader).Decode(&header)
		if err == nil {
			h.offset += int64(reader.BytesRead())
			return &header, nil
		}
		if size >= min(left, maxHeader) {
			return nil, fmt.Errorf("a page's header: %w", err)
		}
	}
}

func (h *headers) checkSizes(header *format.PageHeader) error {
	packed := int64(header.CompressedPageSize)
	if packed < 0 || packed > h.chunk.Size()-h.offset {
		return fmt.Errorf("a page claims %d bytes, which its column does not have", packed)
	}
	unpacked := max(uint64(header.UncompressedPageSize), h.ownClaim(header))
	if max(unpacked, uint64(packed)) > maxPageBytes {
		return fmt.Errorf("a page is over the limit of %d MiB", maxPageBytes>>20)
	}
	return nil
}

// ownClaim returns the size that a page's compressed bytes say they unpack to, in
// the codecs that begin with one.
func (h *headers) ownClaim(header *format.PageHeader) uint64 {
	var levels int64
	v2 := header.DataPageHeaderV2
	if header.Type == format.DataPageV2 {
		if v2.V.IsCompressed.Valid && !v2.V.IsCompressed.V {
			return 0
		}
		levels = int64(v2.V.RepetitionLevelsByteLength) + int64(v2.V.DefinitionLevelsByteLength)
	}
	start := make([]byte, max(0, min(zstd.HeaderMaxSize, int64(header.CompressedPageSize)-levels)))
	_, _ = h.chunk.ReadAt(start, h.offset+levels) // what cannot be read claims nothing
	var frame zstd.Header
	switch {
	case h.codec == format.Snappy:
		size, _ := binary.Uvarint(start)
		return size
	case h.codec == format.Zstd && frame.Decode(start) == nil:
		return frame.FrameContentSize
	}
	return 0
}

func (h *headers) checkCount(header *format.PageHeader) error {
	count := int64(valuesIn(header))
	most := h.values
	if header.Type == format.DictionaryPage {
		count = int64(header.DictionaryPageHeader.V.NumValues)
		most = int64(header.UncompressedPageSize)
	} else {
		h.values -= count
	}
	switch {
	case count < 0 || count > most:
		return fmt.Errorf("a page claims %d values, which its column does not have", count)
	case count > maxPageValues:
		return fmt.Errorf("a page is over the limit of %d values", maxPageValues)
	}
	return nil
}

func valuesIn(header *format.PageHeader) int32 {
	if header.Type == format.DataPageV2 {
		return header.DataPageHeaderV2.V.NumValues
	}
	return header.DataPageHeader.V.NumValues
}

// holdsOnlyNulls reports whether a page of version 2 has no values. Its writer
// may then have left out what the library insists on unpacking.
func holdsOnlyNulls(header *format.PageHeader) bool {
	v2 := header.DataPageHeaderV2
	return header.Type == format.DataPageV2 && v2.Valid && v2.V.NumNulls == v2.V.NumValues
}
