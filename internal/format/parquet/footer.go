// Package parquet reads the columns of a Parquet file from its footer, and
// writes its records as JSON Lines.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
)

// A file starts and ends with one of these.
const (
	Magic          = "PAR1"
	EncryptedMagic = "PARE"
)

const (
	// trailerSize covers the footer's length and the closing Magic.
	trailerSize = 8
	// footerPrefetchSize is read at once, which usually saves a second request to a bucket.
	footerPrefetchSize = 64 << 10
	maxFooterSize      = 256 << 20
)

var (
	errTruncated = errors.New("it lacks the Parquet trailer, so it is truncated, still being written, or in another format: " +
		"copy or export it again")
	errCorruptFooter = errors.New("its Parquet footer is corrupt: copy or export the file again")
	errEncrypted     = errors.New("it is an encrypted Parquet file, which cannot be read: export it without encryption")
)

// footer is the part of format.FileMetaData that is needed here. Unlike that,
// it distinguishes a null count of zero from a missing one.
type footer struct {
	Schema    thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	RowGroups thrift.Slice[rowGroup]             `thrift:"4,required"`
	Metadata  thrift.Slice[keyValue]             `thrift:"5,optional"`
	// Encryption is set when the footer is plain and columns are not.
	Encryption *struct{} `thrift:"8,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns     thrift.Slice[columnChunk] `thrift:"1,required"`
	RecordCount int64                     `thrift:"3,required"`
}

type columnChunk struct {
	Metadata chunkMetadata `thrift:"3,optional"`
}

type chunkMetadata struct {
	Codec                format.CompressionCodec `thrift:"4,required"`
	ValueCount           int64                   `thrift:"5,required"`
	CompressedSize       int64                   `thrift:"7,optional"`
	DataPageOffset       int64                   `thrift:"9,optional"`
	DictionaryPageOffset int64                   `thrift:"11,optional"`
	Statistics           struct {
		Nulls thrift.Null[int64] `thrift:"3,optional"`
		Max   []byte             `thrift:"5,optional"`
		Min   []byte             `thrift:"6,optional"`
	} `thrift:"12,optional"`
	Sizes struct {
		// DefinitionLevels counts the values at each level.
		DefinitionLevels thrift.Slice[int64] `thrift:"3,optional"`
	} `thrift:"16,optional"`
}

// Describe reads a file's columns and record count, and none of its data.
func Describe(file *io.SectionReader) (fileschema.File, error) {
	metadata, root, err := parseFooter(file, nil)
	if err != nil {
		return fileschema.File{}, err
	}
	return fileschema.File{
		Columns: root.Fields, RecordCount: metadata.countRecords(), UnloadableCodec: metadata.findUnloadableCodec(), LoadsDateTimeAsUTC: true,
	}, nil
}

func parseFooter(file *io.SectionReader, isTextColumn fileschema.IsTextColumn) (*footer, column, error) {
	encoded, err := readFooter(file)
	if err != nil {
		return nil, column{}, err
	}
	reader := &footerReader{BytesReader: new(thrift.CompactProtocol).NewReaderFromBytes(encoded), data: encoded}
	var metadata footer
	if thrift.NewDecoder(reader).Decode(&metadata) != nil || metadata.countRecords() < 0 {
		return nil, column{}, errCorruptFooter
	}
	if metadata.Encryption != nil {
		return nil, column{}, errEncrypted
	}
	root, err := buildRootColumn(&metadata, isTextColumn)
	return &metadata, root, err
}

func readFooter(file *io.SectionReader) ([]byte, error) {
	readTail := func(size int64) ([]byte, error) {
		data := make([]byte, size)
		_, err := io.ReadFull(io.NewSectionReader(file, file.Size()-size, size), data)
		return data, err
	}
	maxSize := file.Size() - int64(len(Magic)) - trailerSize
	if maxSize <= 0 {
		return nil, errTruncated
	}
	tail, err := readTail(min(file.Size(), footerPrefetchSize))
	if err != nil {
		return nil, err
	}
	trailer := tail[len(tail)-trailerSize:]
	size := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) == EncryptedMagic:
		return nil, errEncrypted
	case string(trailer[4:]) != Magic:
		return nil, errTruncated
	case size > maxSize:
		return nil, errCorruptFooter
	case size > maxFooterSize:
		return nil, fmt.Errorf("its Parquet footer is larger than %d MiB: write the file with fewer row groups", maxFooterSize>>20)
	case size+trailerSize > int64(len(tail)):
		if tail, err = readTail(size + trailerSize); err != nil {
			return nil, err
		}
	}
	return tail[len(tail)-trailerSize-int(size) : len(tail)-trailerSize], nil
}

// footerReader rejects a list that is longer than the remaining bytes. The decoder allocates
// a list before reading it, so one corrupt byte could request gigabytes.
type footerReader struct {
	thrift.BytesReader
	// data is what BytesReader was last reset to.
	data []byte
}

func (r *footerReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if err == nil && int(list.Size) > len(r.data)-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

// Discard lets the decoder skip the fields that footer omits.
func (r *footerReader) Discard(count int) (int, error) {
	unread := r.data[r.BytesRead():]
	if count > len(unread) {
		return 0, io.ErrUnexpectedEOF
	}
	r.data = unread[count:]
	r.ResetBytes(r.data)
	return count, nil
}

// isFromSpark reports whether Spark wrote the file. Its timestamps have microsecond precision.
func (f *footer) isFromSpark() bool {
	return slices.ContainsFunc(f.Metadata, func(entry keyValue) bool { return strings.HasPrefix(entry.Key, "org.apache.spark.") })
}

// countRecords adds up the row groups, since some writers leave the file's own count at zero.
func (f *footer) countRecords() (total int64) {
	for _, group := range f.RowGroups {
		total += group.RecordCount
		if group.RecordCount < 0 || total < 0 {
			return -1
		}
	}
	return total
}

func (f *footer) findUnloadableCodec() string {
	for _, group := range f.RowGroups {
		for _, chunk := range group.Columns {
			if codec := chunk.Metadata.Codec; codec == format.Brotli || codec == format.Lz4 {
				return codec.String()
			}
		}
	}
	return ""
}
