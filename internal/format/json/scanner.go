// Package json is the format of JSON Lines and JSON documents. It validates and profiles in one pass.
//
// A Splitter splits a file sequentially into chunks of complete records. The Scanners
// of the workers then read the chunks concurrently.
package json

import (
	"bytes"
	"errors"
	"iter"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

// Batch is a chunk of complete records.
type Batch struct {
	*chunk.Chunk
	// starts lists the records of a document, which have been validated already.
	// It is nil when the chunk contains only records.
	starts []int
}

// Report is the result of scanning one Batch, apart from the profile.
type Report struct {
	RecordCount int64
	// BadRecords lists the records that were skipped, in order.
	BadRecords []*chunk.Error
	// FirstNonNDJSONRecord is the first record that does not occupy exactly one line.
	FirstNonNDJSONRecord profile.Position
	// FirstNonFinite is the first bare NaN or Infinity.
	FirstNonFinite profile.Position
}

// Scanner adds records to one profile.
type Scanner struct {
	profile *profile.Node
	root    *member
	// validator checks each record first if bad records are skipped, so that they do not alter the profile.
	validator *Scanner

	chunk *chunk.Chunk
	text  text
	// stack contains the owners of the open arrays and objects, from outermost.
	stack        [MaxDepth]*member
	depth        int
	outermost    *member
	hasLineBreak bool
	unescaped    []byte
	untracked    untrackedKeys
	// nonFinite lists the non-finite literals of the current record.
	nonFinite []span

	errorIndex int
	cause      error
}

// NewScanner makes a Scanner that adds to root.
func NewScanner(root *profile.Node) *Scanner {
	return &Scanner{profile: root, root: newMember(root, nil), outermost: new(member)}
}

// NewValidator makes a Scanner that keeps no profile.
func NewValidator() *Scanner {
	s := NewScanner(profile.NewSink())
	s.root.untrackKeys()
	s.root = s.root.children[0]
	return s
}

// Flush completes the profile. The Scanner cannot be used afterwards.
func (s *Scanner) Flush() { s.root.flushCounts() }

func (s *Scanner) setChunk(c *chunk.Chunk) { s.chunk, s.text = c, newText(c.Data) }

// Scan profiles a batch. It skips up to maxBadRecords bad records and stops at
// the next, after which the profile is invalid. If visit is not nil, it is called
// with each valid record as indexes into the batch's data.
func (s *Scanner) Scan(batch Batch, maxBadRecords int64, visit func(start, end int)) Report {
	var report Report
	s.setChunk(batch.Chunk)
	if maxBadRecords > 0 {
		if s.validator == nil {
			s.validator = NewValidator()
		}
		s.validator.setChunk(batch.Chunk)
	}
	end := 0
	for start := range s.iterateRecordStarts(batch, &end, &report) {
		first := s
		if maxBadRecords > 0 {
			first = s.validator
		}
		if end = first.scanRecord(start); end != failed && first != s {
			first, end = s, s.scanRecord(start)
		}
		if end == failed {
			end = findResumeIndex(batch.Data, start)
			if first == s.validator && batch.starts == nil && first.errorIndex >= end && end < len(batch.Data) {
				// What follows is read as other records, and may lie in another chunk.
				first.failAt(start, errUnclosed)
			}
			report.BadRecords = append(report.BadRecords, first.buildRecordError(start))
			if int64(len(report.BadRecords)) > maxBadRecords || errors.Is(first.cause, profile.ErrTooManyPaths) {
				break
			}
			continue
		}
		report.RecordCount++
		if s.hasLineBreak {
			report.FirstNonNDJSONRecord.SetOnce(batch.LocateLazily(start))
		}
		if len(s.nonFinite) > 0 {
			report.FirstNonFinite.SetOnce(batch.LocateLazily(s.nonFinite[0].start))
		}
		if visit != nil {
			visit(start, end)
		}
	}
	return report
}

// iterateRecordStarts yields the index of each record, given where the one before it ended.
func (s *Scanner) iterateRecordStarts(batch Batch, end *int, report *Report) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, start := range batch.starts {
			if !yield(start) {
				return
			}
		}
		for batch.starts == nil {
			s.hasLineBreak = *end == 0 || s.text.byteAt(*end-1) == '\n'
			start := s.skipSpace(*end)
			if !s.hasLineBreak && (start < len(batch.Data) || !batch.IsLast) {
				report.FirstNonNDJSONRecord.SetOnce(batch.LocateLazily(start))
			}
			if start == len(batch.Data) || !yield(start) {
				return
			}
		}
	}
}

// scanRecord reads one record and returns the index after it, or failed.
func (s *Scanner) scanRecord(start int) int {
	s.hasLineBreak = false
	switch end := s.scanValue(s.root, start); {
	case end == failed:
		return failed
	case s.text.byteAt(start) != '{':
		return s.failAt(end, errNotObject)
	case end-start > chunk.MaxRecordSize:
		return s.failAt(start, chunk.ErrRecordTooLarge)
	default:
		if len(s.untracked.hashes) > 0 || s.untracked.isIncomplete {
			s.checkUntrackedKeys(start, end)
		}
		return end
	}
}

// buildRecordError locates the last failure, in the record at start. A chunk may end where a
// line starts with a brace, so a failure there must give the same error as the end of the chunk.
func (s *Scanner) buildRecordError(start int) *chunk.Error {
	at, cause := s.errorIndex, s.cause
	switch {
	case errors.Is(cause, errNotObject):
		at = start
	case at == len(s.chunk.Data), at > start && s.text.byteAt(at) == '{' && s.text.byteAt(at-1) == '\n':
		at, cause = start, errUnclosed
	}
	return s.chunk.ErrorAt(at, cause)
}

// findResumeIndex returns where scanning continues after the bad record at start: on the next
// line or, if the record is pretty-printed, the next that starts an object.
func findResumeIndex(data []byte, start int) int {
	line, _, found := bytes.Cut(data[start:], []byte("\n"))
	if found && string(bytes.TrimSpace(line)) == "{" {
		line, _, _ = bytes.Cut(data[start:], []byte("\n{"))
	}
	return min(start+len(line)+1, len(data))
}
