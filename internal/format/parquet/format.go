package parquet

import (
	"bytes"
	"context"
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
	return format.Traits{Name: "parquet", SourceFormat: "PARQUET", NeedsRandomAccess: true, DeclaresSchema: true}
}

// Detect implements format.Format. The magic number alone could also start a CSV header.
func (Format) Detect(name string, head []byte) format.Confidence {
	const thriftInt32Field = 0x15
	hasMagic := bytes.HasPrefix(head, []byte(Magic)) || bytes.HasPrefix(head, []byte(EncryptedMagic))
	switch {
	case hasMagic && bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' || r == thriftInt32Field }):
		return format.BySignature
	case format.HasExtension(name, ".parquet", ".pq"):
		return format.ByExtension
	}
	return format.NoMatch
}

// NewRun implements format.Format.
func (f Format) NewRun(settings format.Settings) format.Run { return fileschema.NewRun(settings, f) }

// ReadSchema implements fileschema.Decoder.
func (Format) ReadSchema(ctx context.Context, stream *source.Stream) (fileschema.File, error) {
	stored, err := stream.OpenRandomAccess(ctx)
	if err != nil {
		return fileschema.File{}, err
	}
	file, err := Describe(stored)
	if err != nil || stored.Size() > fileschema.SmallFileBytes {
		return file, err
	}
	return file, file.ResolveFromRecords(func(out io.Writer) error {
		// A single read, because each column would otherwise send its own request to a bucket.
		content := make([]byte, stored.Size())
		if _, err := io.ReadFull(stored, content); err != nil {
			return err
		}
		return WriteJSON(ctx, io.NewSectionReader(bytes.NewReader(content), 0, stored.Size()), nil, out)
	})
}

// WriteRecords implements fileschema.Decoder.
func (Format) WriteRecords(ctx context.Context, stream *source.Stream, isText fileschema.IsTextColumn, out io.Writer) error {
	stored, err := stream.OpenRandomAccess(ctx)
	if err != nil {
		return err
	}
	return WriteJSON(ctx, stored, isText, out)
}

// SetLoadOptions implements fileschema.Decoder.
func (Format) SetLoadOptions(options *loadconfig.Options, hasMap bool) {
	options.ParquetOptions = &loadconfig.ParquetOptions{EnableListInference: true, EnumAsString: true}
	if hasMap {
		options.ParquetOptions.MapTargetType = new("ARRAY_OF_STRUCT")
	}
}
