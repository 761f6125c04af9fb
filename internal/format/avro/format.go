package avro

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Format implements format.Format and fileschema.Decoder.
type Format struct{}

// Traits implements format.Format.
func (Format) Traits() format.Traits {
	return format.Traits{Name: "avro", SourceFormat: "AVRO", DeclaresSchema: true}
}

// Detect implements format.Format.
func (Format) Detect(name string, head []byte) format.Confidence {
	switch {
	case bytes.HasPrefix(head, []byte(Magic)):
		return format.BySignature
	case format.HasExtension(name, ".avro"):
		return format.ByExtension
	}
	return format.NoMatch
}

// NewRun implements format.Format.
func (f Format) NewRun(settings format.Settings) format.Run { return fileschema.NewRun(settings, f) }

// ReadSchema implements fileschema.Decoder.
func (Format) ReadSchema(ctx context.Context, stream *source.Stream) (fileschema.File, error) {
	var start bytes.Buffer
	header := io.TeeReader(stream, &start)
	file, err := Describe(header)
	if stored, ok := stream.ReaderAt(); ok && err == nil {
		err = CheckEnd(start.Bytes(), io.NewSectionReader(stored, 0, stream.File.Size))
	}
	if err != nil || stream.File.Size > fileschema.SmallFileBytes || !file.HasUnresolvedProperties() {
		return file, err
	}
	if _, err := io.CopyN(io.Discard, header, fileschema.SmallFileBytes+1-int64(start.Len())); !errors.Is(err, io.EOF) {
		return file, err
	}
	return file, file.ResolveFromRecords(func(out io.Writer) error { return WriteJSON(ctx, &start, nil, out) })
}

// WriteRecords implements fileschema.Decoder.
func (Format) WriteRecords(ctx context.Context, stream *source.Stream, isText fileschema.IsTextColumn, out io.Writer) error {
	return WriteJSON(ctx, stream, isText, out)
}

// SetLoadOptions implements fileschema.Decoder.
func (Format) SetLoadOptions(options *loadconfig.Options, _ bool) {
	options.UseAvroLogicalTypes = new(true)
}
