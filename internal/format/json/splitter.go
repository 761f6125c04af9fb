package json

import (
	"bytes"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
)

// lookahead is more than the longest token that cannot be validated from a prefix.
// A scan that ends or fails this close to the end of a chunk may need more data.
const lookahead = 16

// Splitter splits one file into batches. It is not safe for concurrent use.
type Splitter struct {
	reader *chunk.Reader
	// skipsBadRecords is set when scanning continues after a bad record.
	skipsBadRecords bool
	validator       *Scanner
	// document is nil while the file is a plain sequence of records.
	document *document
	started  bool
	// err ends the file once the records before it have been returned.
	err error
}

// NewSplitter splits what reader reads. The records are at recordPath, which is
// empty for the top level.
func NewSplitter(reader *chunk.Reader, recordPath string, tolerant bool) *Splitter {
	s := &Splitter{reader: reader, skipsBadRecords: tolerant}
	if recordPath != "" {
		s.document = &document{path: recordPath}
	}
	return s
}

// HasWrapperDocument reports whether the records lie inside an array or envelope.
func (s *Splitter) HasWrapperDocument() bool { return s.document != nil }

// Next reads the next batch into c, or returns io.EOF.
func (s *Splitter) Next(c *chunk.Chunk) (Batch, error) {
	if s.err != nil {
		return Batch{}, s.err
	}
	if s.err = s.reader.Fill(c); s.err != nil {
		return Batch{}, s.err
	}
	for {
		if content := bytes.TrimLeft(c.Data, " \t\r\n"); !s.started && len(content) > 0 {
			s.started = true
			if content[0] == '[' && s.document == nil {
				s.document = new(document)
			}
		}
		batch := Batch{Chunk: c}
		var cut, pending int
		if s.document != nil {
			batch.starts, cut, pending, s.err = s.document.findRecords(s.prepareValidator(c))
		} else {
			cut, pending = s.cutSequence(c)
		}
		if cut > 0 || c.IsLast || s.err != nil {
			s.reader.Cut(c, cut)
			return batch, nil //nolint:nilerr // The next call returns s.err, after these records.
		}
		if s.err = s.reader.Grow(c, pending); s.err != nil {
			return Batch{}, s.err
		}
	}
}

func (s *Splitter) prepareValidator(c *chunk.Chunk) *Scanner {
	if s.validator == nil {
		s.validator = NewValidator()
	}
	s.validator.setChunk(c)
	return s.validator
}

// needsMoreData reports whether a scan that returned end may have run out of data.
func (s *Scanner) needsMoreData(end int) bool {
	if end == failed {
		end = s.errorIndex
	}
	return !s.chunk.IsLast && end+lookahead > len(s.chunk.Data)
}

// cutSequence finds the start of the last record that begins in the chunk. The
// cut is 0 if that is the first one, which starts at pending.
func (s *Splitter) cutSequence(c *chunk.Chunk) (cut, pending int) {
	if c.IsLast {
		return len(c.Data), 0
	}
	if cut = findLastRecordLine(c.Data); cut > 0 {
		return cut, 0
	}
	v := s.prepareValidator(c)
	pending = v.skipSpace(0)
	for start := pending; ; cut = start {
		end := v.scanRecord(start)
		if v.needsMoreData(end) {
			return cut, pending
		}
		if end == failed {
			if !s.skipsBadRecords {
				s.err = io.EOF // The scan of this chunk reports the record.
				return len(c.Data), 0
			}
			end = findResumeIndex(c.Data, start)
		}
		if start = v.skipSpace(end); start == len(c.Data) {
			return cut, pending
		}
	}
}

// findLastRecordLine finds, near the end of data, an opening brace that starts a
// line and follows a closing one. Valid JSON has that between records alone: a
// string cannot contain the line break, and an array would have a comma.
func findLastRecordLine(data []byte) int {
	for reach, end := 256, len(data)-1; end > 0; reach *= 2 {
		from := max(end-reach, 0)
		for i := from; ; {
			distance := bytes.IndexByte(data[i:end], '\n')
			if distance < 0 {
				break
			}
			i += distance + 1
			if data[i] == '{' && bytes.HasSuffix(bytes.TrimRight(data[:i], " \t\r\n"), []byte("}")) {
				return i
			}
		}
		end = from
	}
	return 0
}
