package format

import (
	"errors"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

// errTooManyBadRecords ends a file. The Driver reports the cause of the first excess record in its place.
var errTooManyBadRecords = errors.New("too many bad records")

// Worker is the state of one goroutine. It gets chunks in reading order, so a format may use it as the key of a scanner.
type Worker struct {
	Chunk *chunk.Chunk
	// Profile is set during inference.
	Profile *profile.Node
	// Sink is set during conversion.
	Sink RecordSink

	badRecords    []*chunk.Error
	maxBadRecords int64
}

// SkipBadRecords counts records that were left out of the profile. It fails once this worker alone exceeds max_bad_records.
func (w *Worker) SkipBadRecords(records []*chunk.Error) error {
	for _, record := range records {
		if errors.Is(record, profile.ErrTooManyPaths) {
			// The line at which a profile overflows depends on the number of workers.
			record.Position.Line = -1
			return record
		}
		w.badRecords = append(w.badRecords, record)
		if int64(len(w.badRecords)) > w.maxBadRecords {
			return &chunk.Error{Position: record.Position, Cause: errTooManyBadRecords}
		}
	}
	return nil
}
