// Package format defines what a file format implements, and the Driver that reads files of
// any format concurrently. Each format is a package below this one, listed in infer/registry.go.
package format

import (
	"context"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// Format is a kind of file, configured with its own reading options.
type Format interface {
	Traits() Traits
	// Detect rates a file by its name and first bytes. The head is decompressed and, for a text format, decoded to UTF-8.
	Detect(name string, head []byte) Confidence
	// NewRun is called once per inference, and only if some file has the format.
	NewRun(settings Settings) Run
}

// Traits are the properties of a format that code outside its package may depend on.
type Traits struct {
	// Name is the value of the format option.
	Name string
	// SourceFormat is the format's name in a load job. It is empty if no load job reads the format.
	SourceFormat string
	// IsText is set if the content is decoded to UTF-8 before it is read.
	IsText bool
	// IsConcatenable is set if uncompressed UTF-8 files, joined by line breaks, form a valid file.
	IsConcatenable bool
	// NeedsRandomAccess is set if the records are not read in the order of the stored bytes.
	NeedsRandomAccess bool
	// DeclaresSchema is set if inference reads a schema instead of the records. The profile then
	// counts each file as one record, only conversion checks the values, and null means SQL NULL.
	DeclaresSchema bool
	// IsContract is set if the files describe records and contain none.
	IsContract bool
	// SupportsRecordPath is set if the record_path option applies.
	SupportsRecordPath bool
}

// Settings are the options of one inference that all formats share.
type Settings struct {
	// Files are all files of the inference, of any format. Their fields are complete once Run.Finish is called.
	Files         Files
	ChunkSize     int
	MaxBadRecords int64
	// TimeZone is the zone of times that name none. It is UTC unless HasTimeZone is set.
	TimeZone       *time.Location
	HasTimeZone    bool
	AsIsOnly       bool
	FailOnConflict bool
	// HintKey returns what the overrides and base_schema specify for a top-level key.
	HintKey func(key string) KeyHint
}

// KeyHint is the user's specification of one column. Its zero value specifies nothing.
type KeyHint struct {
	Type       schema.Type
	Format     *temporal.Format
	IsExcluded bool
}

// Run is the state of one format during one inference. Its methods are called in the order listed.
type Run interface {
	// OpenFile is called concurrently, once per file. By the time Reader.Finish returns, the
	// Reader must have set file.RecordCount and, unless the file has only a schema, file.Records.
	OpenFile(ctx context.Context, stream *source.Stream, file *File) (Reader, error)
	// Finish completes the profiles of the workers. It returns any profile that the format has kept apart from those, or nil.
	Finish() (*profile.Node, error)
	// Review adds findings and descriptions to the inferred columns.
	Review(root *Column) error
	// ConfigureLoad adds the format's options and obstacles to job.
	ConfigureLoad(job *LoadJob)
}

// Reader splits one open file into chunks for the workers that share it.
type Reader interface {
	// ReadChunk reads the next chunk for w, or returns io.EOF. Calls never overlap. The
	// returned function then processes the chunk, concurrently with those of other workers.
	ReadChunk(w *Worker) (process func() error, err error)
	// Finish is called once, if all chunks have been processed without an error.
	Finish() error
}
