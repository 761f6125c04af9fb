// Package convert rewrites the records of sample files as JSON Lines that a load job
// reads, with default options, into the schema that was inferred from them.
package convert

import (
	"context"
	"errors"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

var errFileChanged = errors.New("the file has changed since its columns were inferred: run again once it is complete")

// conversion is one call of Write.
type conversion struct {
	result           *infer.Result
	options          infer.Options
	root             *column
	partitionColumns []*column

	// out and writtenCount are used by one worker at a time, in the order of the chunks.
	out io.Writer
	// writtenCount is the number of records written from the current file.
	writtenCount int64
}

// Write converts files, which are all or some of result.Files, in their order. The options
// are those that gave the result. Each write to out consists of complete lines.
func Write(ctx context.Context, out io.Writer, result *infer.Result, files format.Files, options infer.Options) error {
	if err := result.CheckLoadable(); err != nil {
		return err
	}
	root := &format.Column{Field: schema.Field{Type: schema.Record}, Columns: result.Columns, ExcludedKeys: result.ExcludedKeys}
	c := &conversion{result: result, options: options, root: newColumn(root), out: out}
	c.partitionColumns = c.findPartitionColumns()
	driver := format.Driver{OpenFile: c.openFile, WorkerCount: options.WorkerCount, Progress: options.Progress}
	for _, file := range files {
		if file.Records != nil {
			driver.Files = append(driver.Files, file)
		}
	}
	return driver.WriteRecords(ctx, func() format.RecordSink { return &rewriter{conversion: c} })
}

func (c *conversion) openFile(ctx context.Context, stream *source.Stream, file *format.File) (format.Reader, error) {
	if file.Format.IsText {
		stream.Decode(file.Encoding)
	}
	reader, err := file.Records.OpenRecords(ctx, stream, c.root.Column)
	return countCheckingReader{reader, c, file.RecordCount}, err
}

// countCheckingReader fails at the end of a file whose number of records has changed since inference.
type countCheckingReader struct {
	format.Reader
	conversion *conversion
	// expectedCount is -1 if inference did not count the records.
	expectedCount int64
}

func (r countCheckingReader) Finish() error {
	writtenCount := r.conversion.writtenCount
	r.conversion.writtenCount = 0
	if r.expectedCount >= 0 && writtenCount != r.expectedCount {
		return errFileChanged
	}
	return r.Reader.Finish()
}
