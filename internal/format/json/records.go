package json

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// validatorPool avoids the allocation of a Scanner for each of many small files.
var validatorPool sync.Pool

// recordSource finds records with the scanner that inference used, so it skips the same bad ones.
type recordSource struct {
	recordPath    string
	chunkSize     int
	maxBadRecords int64
}

func (s *recordSource) OpenRecords(_ context.Context, stream *source.Stream, _ *format.Column) (format.Reader, error) {
	splitter := NewSplitter(chunk.NewReader(stream, 0, s.chunkSize), s.recordPath, s.maxBadRecords > 0)
	return &recordReader{splitter: splitter, maxBadRecords: s.maxBadRecords}, nil
}

type recordReader struct {
	splitter      *Splitter
	maxBadRecords int64
}

func (r *recordReader) ReadChunk(w *format.Worker) (func() error, error) {
	batch, err := r.splitter.Next(w.Chunk)
	return func() error { return r.writeBatch(w, batch) }, err
}

func (r *recordReader) writeBatch(w *format.Worker, batch Batch) (err error) {
	validator, isReused := validatorPool.Get().(*Scanner)
	if !isReused {
		validator = NewValidator()
	}
	defer validatorPool.Put(validator)
	report := validator.Scan(batch, r.maxBadRecords, func(start, end int) {
		if err != nil {
			return
		}
		if errorIndex, cause := w.Sink.WriteJSON(batch.Data[start:end]); cause != nil {
			err = batch.ErrorAt(start+errorIndex, cause)
		}
	})
	if err == nil && int64(len(report.BadRecords)) > r.maxBadRecords {
		return report.BadRecords[r.maxBadRecords]
	}
	return err
}

func (*recordReader) Finish() error { return nil }

// NewDecodingReader returns the record reader of a binary format, whose decode function writes the records of stream
// as JSON Lines. Decode runs on its own goroutine, which ends when stream is closed.
func NewDecodingReader(stream *source.Stream, chunkSize int, decode func(out io.Writer) error) format.Reader {
	lines, out := io.Pipe()
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		_ = out.CloseWithError(decode(out))
	}()
	stream.BeforeClose(func() {
		_ = lines.Close()
		<-finished
	})
	return &decodingReader{recordReader{splitter: NewSplitter(chunk.NewReader(lines, 0, chunkSize), "", false)}}
}

// decodingReader locates errors by record number, since the file has no lines.
type decodingReader struct{ recordReader }

func (r *decodingReader) ReadChunk(w *format.Worker) (func() error, error) {
	process, err := r.recordReader.ReadChunk(w)
	if located, ok := errors.AsType[*chunk.Error](err); ok {
		// An error of decode names its own position.
		located.Position.Line = -1
	}
	return func() error {
		err := process()
		if located, ok := errors.AsType[*chunk.Error](err); ok {
			located.Cause = fmt.Errorf("record %d: %w", located.Position.Line, located.Cause)
			located.Position.Line = -1
		}
		return err
	}, err
}
