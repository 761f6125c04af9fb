package load

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// batch is the files of one job.
type batch struct {
	plan   *Plan
	method loadMethod
	files  format.Files
	// offsets has the start of each file in the upload of uploadUnchanged.
	offsets []int64
}

func (b *batch) buildLoad() bq.Load {
	columns := b.plan.listJobColumns()
	load := bq.Load{Options: b.plan.inferred.LoadOptions, Upload: b.writeUnchanged}
	switch {
	case b.method == uploadConverted && findRangeColumn(columns) != "":
		return newRangeCSVLoad(columns, b.writeConverted)
	case b.method == uploadConverted:
		load = bq.Load{Options: loadconfig.Options{SourceFormat: "NEWLINE_DELIMITED_JSON"}, Upload: b.writeConverted}
	case b.method == loadByURI:
		load.URIs, load.Upload = b.listNames(), nil
	}
	// Without a schema, Parquet and Avro would use their own, and CSV would fail on the table's nested columns.
	formatNeedsSchema := b.method != uploadConverted && !b.files[0].Format.IsConcatenable && !b.plan.matchesByPosition()
	if formatNeedsSchema || slices.ContainsFunc(b.plan.columns, usesDefault) {
		load.Columns = columns
	}
	return load
}

// listObjects returns the files that BigQuery reads itself.
func (b *batch) listObjects() (objects []source.File) {
	if b.method == loadByURI {
		for _, file := range b.files {
			objects = append(objects, file.File)
		}
	}
	return objects
}

func (b *batch) listNames() []string {
	names := make([]string, len(b.files))
	for i, file := range b.files {
		names[i] = file.Name
	}
	return names
}

func (b *batch) writeConverted(ctx context.Context, out io.Writer) error {
	files := slices.Clone(b.files)
	for i, file := range files {
		// Parquet is not read sequentially. Conversion checks its record count instead.
		if !file.Format.NeedsRandomAccess {
			files[i].File = withMD5Check(file.File)
		}
	}
	return b.plan.convertFiles(ctx, out, files)
}

// writeUnchanged concatenates the files, each from the start of a line.
func (b *batch) writeUnchanged(ctx context.Context, out io.Writer) error {
	upload := &countingWriter{Writer: out, lastByte: '\n'}
	b.offsets = nil
	for _, file := range b.files {
		if upload.lastByte != '\n' {
			if _, err := io.WriteString(upload, "\n"); err != nil {
				return err
			}
		}
		b.offsets = append(b.offsets, upload.size)
		content, err := openHashingReader(ctx, file.File)
		if err != nil {
			return err
		}
		_, err = io.Copy(upload, content)
		_ = content.Close()
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}

type countingWriter struct {
	io.Writer
	size     int64
	lastByte byte
}

func (w *countingWriter) Write(data []byte) (int, error) {
	count, err := w.Writer.Write(data)
	if count > 0 {
		w.size, w.lastByte = w.size+int64(count), data[count-1]
	}
	return count, err
}

// describeRejection returns an error with the cause, the position and the column of a failed job.
func (b *batch) describeRejection(rejected *bq.RejectedError, columns schema.Schema) error {
	details := rejected.ParseDetails(columns, b.listNames())
	position := joinNames(b.listNames())
	switch {
	case b.method == uploadConverted:
		position = "the rows that `bqschema convert` writes for " + position
	case details.URI != "":
		position = details.URI
	case b.method == uploadUnchanged && details.Offset >= 0:
		next, _ := slices.BinarySearch(b.offsets, details.Offset+1)
		position, details.Offset = b.files[next-1].Name, details.Offset-b.offsets[next-1]
	}
	if details.Line >= 0 {
		position += fmt.Sprintf(", line %d", details.Line)
	} else if details.Offset >= 0 {
		position += fmt.Sprintf(", in the row at byte %d", details.Offset)
	}
	if details.Column != "" {
		position += fmt.Sprintf(", column %q", details.Column)
	}
	return fmt.Errorf("%w: %s (%s). That job loaded nothing. BigQuery's own message quotes values, so it is not shown here; "+
		"to see it, run: bq show -j %s", rejected, details.Cause, position, rejected.Job)
}
