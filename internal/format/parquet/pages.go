package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The library decodes the values of a page, but this package reads and decompresses the pages. The library
// lacks the deprecated LZ4 codec, applies the first row group's codec to all, fails on an empty compressed
// page, and rejects valid footers, such as one with a metadata key that has no value.

// decoderBufferSize is small, so that the library does not read ahead into the next page.
const decoderBufferSize = 64

// newLeafDecoders returns the library's decoder for each leaf column. They belong to a synthetic file
// with the given schema, whose column chunks are uncompressed, start at offset 0 and have no size limit.
func newLeafDecoders(elements []format.SchemaElement, leafCount int) ([]*parquet.Column, error) {
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{
		Encoding: []format.Encoding{}, PathInSchema: []string{}, TotalCompressedSize: math.MaxInt64,
	}}
	metadata := format.FileMetaData{
		Schema: elements, RowGroups: []format.RowGroup{{Columns: slices.Repeat([]format.ColumnChunk{chunk}, leafCount)}},
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &metadata)
	if err != nil {
		return nil, err
	}
	content := slices.Concat([]byte(Magic), encoded, binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), []byte(Magic))
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(decoderBufferSize))
	if err != nil {
		return nil, err
	}
	return appendLeaves(nil, file.Root()), nil
}

func appendLeaves(leaves []*parquet.Column, column *parquet.Column) []*parquet.Column {
	if column.Leaf() {
		return append(leaves, column)
	}
	for _, child := range column.Columns() {
		leaves = appendLeaves(leaves, child)
	}
	return leaves
}

// pageBuffers are shared by all columns, each of which needs one only until its decoder has copied the page.
var pageBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// pageStream is a column chunk with every page decompressed.
type pageStream struct {
	codec  format.CompressionCodec
	input  *bufio.Reader
	offset int64
	// page is the unread part of the current page and its header, or nil.
	page *bytes.Buffer
}

func newPageStream(file *io.SectionReader, chunk *chunkMetadata, bufferSize int) *pageStream {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 && (start == 0 || chunk.DictionaryPageOffset < start) {
		start = chunk.DictionaryPageOffset
	}
	size := max(chunk.CompressedSize, 0)
	input := bufio.NewReaderSize(io.NewSectionReader(file, start, size), int(min(int64(bufferSize), size)))
	return &pageStream{codec: chunk.Codec, input: input}
}

// ReadAt supports only sequential reads. The library seeks back only for a dictionary page that is missing.
func (s *pageStream) ReadAt(buffer []byte, offset int64) (count int, err error) {
	if offset != s.offset {
		return 0, errCorruptData
	}
	for count < len(buffer) {
		if s.page == nil {
			if s.page, err = s.readPage(); err != nil {
				break
			}
		}
		count += copy(buffer[count:], s.page.Next(len(buffer)-count))
		if s.page.Len() == 0 {
			pageBuffers.Put(s.page)
			s.page = nil
		}
	}
	s.offset += int64(count)
	return count, err
}

// readPage returns the next page with its header, or io.EOF at the end of the chunk.
func (s *pageStream) readPage() (*bytes.Buffer, error) {
	if _, err := s.input.Peek(1); err != nil {
		return nil, err
	}
	protocol := new(thrift.CompactProtocol)
	var header format.PageHeader
	if err := thrift.NewDecoder(protocol.NewReader(s.input)).Decode(&header); err != nil {
		return nil, wrapPageError(err)
	}
	stored := getPageBuffer()
	defer pageBuffers.Put(stored)
	if _, err := io.CopyN(stored, s.input, int64(header.CompressedPageSize)); err != nil {
		return nil, wrapPageError(err)
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(stored.Bytes()) {
		return nil, errCorruptData
	}

	// A version 2 data page never compresses its levels, and may leave its values uncompressed too.
	codec, levelsSize := s.codec, 0
	if v2, ok := header.DataPageHeaderV2.Get(); ok {
		levelsSize = int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength)
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
	}
	if levelsSize < 0 || levelsSize > stored.Len() || levelsSize > int(header.UncompressedPageSize) {
		return nil, errCorruptData
	}
	levels := stored.Next(levelsSize)
	scratch := getPageBuffer()
	defer pageBuffers.Put(scratch)
	values, err := decompressPage(codec, stored.Bytes(), int(header.UncompressedPageSize)-levelsSize, scratch)
	if err != nil {
		return nil, err
	}

	size := int32(len(levels) + len(values))
	header.CompressedPageSize, header.UncompressedPageSize, header.CRC = size, size, 0
	page := getPageBuffer()
	if err := thrift.NewEncoder(protocol.NewWriter(page)).Encode(&header); err != nil {
		return nil, err
	}
	page.Write(levels)
	page.Write(values)
	return page, nil
}

func getPageBuffer() *bytes.Buffer {
	buffer, _ := pageBuffers.Get().(*bytes.Buffer)
	buffer.Reset()
	return buffer
}

// wrapPageError keeps the end of a chunk inside a page from being mistaken for its regular end.
func wrapPageError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCorruptData
	}
	return err
}
