package fileschema

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/json"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// Decoder is the part of a binary format with a schema that differs between such formats.
type Decoder interface {
	// ReadSchema reads the header or footer, and the records of a small file if its schema has unresolved properties.
	ReadSchema(ctx context.Context, stream *source.Stream) (File, error)
	// WriteRecords writes the records as JSON Lines.
	WriteRecords(ctx context.Context, stream *source.Stream, isText IsTextColumn, out io.Writer) error
	// SetLoadOptions sets what makes a load job read the files as ReadSchema does.
	SetLoadOptions(options *loadconfig.Options, hasMap bool)
}

// NewRun returns the format.Run of such a format.
func NewRun(settings format.Settings, decoder Decoder) format.Run {
	return &run{Settings: settings, decoder: decoder, schemas: make([]*File, len(settings.Files)), columnLists: map[string][]Field{}}
}

type run struct {
	format.Settings
	decoder Decoder
	// schemas is parallel to Files, and nil for those of other formats.
	schemas []*File

	mutex sync.Mutex
	// columnLists keeps one copy of the columns that many files have, by fingerprint.
	columnLists map[string][]Field
}

func (r *run) OpenFile(ctx context.Context, stream *source.Stream, file *format.File) (format.Reader, error) {
	declared, err := r.decoder.ReadSchema(ctx, stream)
	if err != nil {
		return nil, err
	}
	retained := declared
	retained.Columns = r.internColumns(declared.Columns)
	r.schemas[file.Index], file.RecordCount, file.Records = &retained, declared.RecordCount, r
	return &schemaReader{unread: &declared, position: file.Position()}, nil
}

func (r *run) internColumns(columns []Field) []Field {
	fingerprint := computeFingerprint(columns)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, isKnown := r.columnLists[fingerprint]; !isKnown {
		r.columnLists[fingerprint] = columns
	}
	return r.columnLists[fingerprint]
}

func (*run) Finish() (*profile.Node, error) { return nil, nil }

func (r *run) ConfigureLoad(job *format.LoadJob) {
	first := r.schemas[job.FirstFile.Index]
	if first == nil {
		return
	}
	var decimalTypes value.TypeSet
	var hasMap bool
	var visitType func(t *Type)
	visitType = func(t *Type) {
		hasMap = hasMap || t.Annotation == Map
		if t.Annotation == Decimal {
			decimalTypes |= value.NewTypeSet(t.BigQueryType)
		}
		if t.Element != nil {
			visitType(t.Element)
		}
		for i := range t.Fields {
			visitType(&t.Fields[i].Type)
		}
	}
	visitType(&Type{Fields: first.Columns})
	job.Options.IgnoreUnknownValues, job.Options.DecimalTargetTypes = nil, decimalTypes.List()
	r.decoder.SetLoadOptions(&job.Options, hasMap)
}

// OpenRecords implements format.RecordSource. Bytes are base64, or text where their column is STRING.
func (r *run) OpenRecords(ctx context.Context, stream *source.Stream, root *format.Column) (format.Reader, error) {
	isText := func(keys []string) bool { return IsStringColumn(root.Columns, keys) }
	decode := func(out io.Writer) error { return r.decoder.WriteRecords(ctx, stream, isText, out) }
	return json.NewDecodingReader(stream, r.ChunkSize, decode), nil
}

// IsStringColumn reports whether the values at a path of keys map to a STRING column of their own.
func IsStringColumn(columns []*format.Column, keys []string) bool {
	for _, column := range columns {
		if !slices.Contains(column.Keys, keys[0]) {
			continue
		}
		for column.Reshape == format.Wrapper {
			column = column.Columns[0]
		}
		if len(keys) > 1 {
			return IsStringColumn(column.Columns, keys[1:])
		}
		return column.Type == schema.String
	}
	return false
}

// schemaReader has the schema of a file as its only chunk.
type schemaReader struct {
	unread   *File
	position profile.Position
}

func (r *schemaReader) ReadChunk(w *format.Worker) (func() error, error) {
	declared := r.unread
	if declared == nil {
		return nil, io.EOF
	}
	r.unread = nil
	return func() error {
		declared.AddTo(w.Profile, r.position)
		if w.Profile.ExceedsPathLimit() {
			return ErrTooLarge
		}
		return nil
	}, nil
}

func (*schemaReader) Finish() error { return nil }
