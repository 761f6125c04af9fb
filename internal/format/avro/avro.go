// Package avro reads the columns of an Avro container file from its header, and
// writes its records as JSON Lines.
package avro

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
)

// Magic starts every container file.
const Magic = "Obj\x01"

// maxBlockBytes allows one record of the largest size that BigQuery accepts.
const maxBlockBytes = 128 << 20

// Describe reads a file's columns. Counting its records would require reading the whole file.
func Describe(file io.Reader) (fileschema.File, error) {
	reader, root, err := openReader(file, nil)
	if err != nil {
		return fileschema.File{}, err
	}
	return fileschema.File{Columns: root.Fields, RecordCount: -1}, reader.Close()
}

// headerSchema is the specification's description of how a file starts.
const headerSchema = `{"type": "record", "name": "Header", "fields": [
  {"name": "magic", "type": {"type": "fixed", "name": "Magic", "size": 4}},
  {"name": "meta", "type": {"type": "map", "values": "bytes"}},
  {"name": "sync", "type": {"type": "fixed", "name": "Sync", "size": 16}}]}`

// CheckEnd detects a truncated file by the sync marker that ends its header
// and every block. Start is the bytes that Describe has read.
func CheckEnd(start []byte, file *io.SectionReader) error {
	var header struct {
		Magic [4]byte           `avro:"magic"`
		Meta  map[string][]byte `avro:"meta"`
		Sync  [16]byte          `avro:"sync"`
	}
	if _, err := avro.MustParse(headerSchema).Decode(start, &header); err != nil {
		return fmt.Errorf("its Avro header cannot be read: %w", err)
	}
	var end [len(header.Sync)]byte
	if n, err := file.ReadAt(end[:], file.Size()-int64(len(end))); n < len(end) {
		return err
	}
	if end != header.Sync {
		return errors.New("it lacks the final Avro sync marker, so it is truncated or still being written: copy or export it again")
	}
	return nil
}

// WriteJSON writes each record as one line, with the columns that Describe returns.
// Bytes are base64 unless isTextColumn, which may be nil, returns true.
func WriteJSON(ctx context.Context, file io.Reader, isTextColumn fileschema.IsTextColumn, out io.Writer) error {
	input := &errorTrackingReader{Reader: file}
	reader, root, err := openReader(input, isTextColumn)
	if err != nil {
		return err
	}
	defer reader.Close()
	writer := fileschema.NewWriter(out)
	for {
		var record datum
		switch err := reader.Decode(&record); {
		case err == nil:
			root.write(writer, record)
		case input.err != nil:
			return input.err
		case errors.Is(err, io.EOF):
			return writer.Flush()
		case errors.Is(err, io.ErrUnexpectedEOF):
			writer.Fail(errors.New("the Avro data is truncated: copy or export the file again"))
		default:
			// The library's message may quote a value.
			writer.Fail(fmt.Errorf("the Avro data is corrupt, or has a block of more than %d MiB: export the file again", maxBlockBytes>>20))
		}
		if err := errors.Join(writer.EndRecord(), ctx.Err()); err != nil {
			return err
		}
	}
}

// AllowAnyName is needed because writers such as Spark's put any name in a schema.
func AllowAnyName() avro.SchemaOpt { return avro.WithLaxNames(func(string) error { return nil }) }

// DescribeRecord returns the type of the rows of a file whose header has the schema root.
func DescribeRecord(root *avro.SchemaNode) (fileschema.Type, error) {
	record, err := buildRootColumn(root, nil)
	return record.Type, err
}

func openReader(file io.Reader, isTextColumn fileschema.IsTextColumn) (*ocf.Reader, column, error) {
	options := []avro.SchemaOpt{AllowAnyName()}
	// Values are needed without their logical types applied.
	for _, name := range []string{"int", "long", "bytes", "fixed"} {
		options = append(options, avro.WithCustomType(avro.CustomType{AvroType: name}))
	}
	input := &errorTrackingReader{Reader: file}
	reader, err := ocf.NewReader(input, ocf.WithSchemaOpts(options...), ocf.WithDecodeOpts(avro.TaggedUnions()),
		ocf.WithMaxBlockBytes(maxBlockBytes), ocf.WithMaxDecompressedBlockBytes(maxBlockBytes))
	switch {
	case err == nil:
	case input.err != nil:
		return nil, column{}, input.err
	case strings.Contains(err.Error(), "invalid magic"):
		return nil, column{}, errors.New("it is not an Avro container file: a single message cannot be read, and .avsc is avro_schema")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, column{}, errors.New("its Avro header is truncated: copy or export the file again")
	case strings.Contains(err.Error(), "unknown codec"):
		return nil, column{}, fmt.Errorf("BigQuery cannot read its compression (%w): write it with snappy, deflate or zstandard", err)
	default:
		return nil, column{}, fmt.Errorf("its Avro header cannot be read: %w", err)
	}
	root, err := buildRootColumn(reader.Schema().Root(), isTextColumn)
	if err != nil {
		_ = reader.Close() // Nothing was written.
	}
	return reader, root, err
}

// errorTrackingReader distinguishes an I/O error from invalid content.
type errorTrackingReader struct {
	io.Reader
	err error
}

func (r *errorTrackingReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
