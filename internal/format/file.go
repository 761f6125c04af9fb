package format

import (
	"context"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// File is one sample with the properties that inference has determined.
type File struct {
	source.File
	// Index is the file's index in the inference, which positions refer to.
	Index  int
	Format Traits
	// IsFormatFromContent is set if neither an option, a signature nor the extension gave the format.
	IsFormatFromContent bool
	Compression         source.Compression
	Encoding            source.Encoding
	HasBOM              bool
	// RecordCount is -1 if the records were not counted.
	RecordCount int64
	// Obstacle is set if no load job reads the file unchanged, whatever the columns.
	Obstacle Obstacle
	// Records is nil for a file that has a schema and no records.
	Records RecordSource
}

// Files are the samples in the order of their Index.
type Files []File

// Locate returns the file name and line of a position.
func (f Files) Locate(position profile.Position) diag.Position {
	if !position.IsSet() {
		return diag.Position{}
	}
	return diag.Position{File: f[position.File].Name, Line: max(position.Line, 0)}
}

// Position returns the position of the file as a whole.
func (f *File) Position() profile.Position { return profile.Position{File: f.Index, Line: -1} }

// RecordSource reads the records of one file again, with the interpretation that inference chose.
type RecordSource interface {
	// OpenRecords returns a Reader that writes each record to Worker.Sink. A text stream has been decoded.
	OpenRecords(ctx context.Context, stream *source.Stream, root *Column) (Reader, error)
}

// RecordSink receives the records of one worker. A format calls one of the Write methods for each record.
type RecordSink interface {
	// WriteJSON receives a valid JSON object. With an error, it returns the index of the value that caused it.
	WriteJSON(record []byte) (errorIndex int, err error)
	// WriteRow receives a cell for each of the root's Columns. A column for which inFile is false keeps its default value.
	WriteRow(cells []Cell, inFile []bool) error

	// BeginChunk is called by the Driver before the records of each chunk.
	BeginChunk(file *File)
	// CommitChunk is called by the Driver after them, in the order of the chunks. Calls never overlap, even between sinks.
	CommitChunk() error
}

// Cell is one value of a row.
type Cell struct {
	// Kind is Null, Bool, Integer, Decimal, Text, or Object for any JSON value.
	Kind value.Kind
	// Text is the content of a string, and JSON for the other kinds except Null. Dates and times are ISO 8601 text.
	Text []byte
}
