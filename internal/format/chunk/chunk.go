// Package chunk reads a stream in chunks that workers can scan concurrently.
// A format decides where a chunk ends.
package chunk

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

const (
	// DefaultSize keeps a chunk in the cache of the core that read it.
	DefaultSize = 192 << 10
	// MaxRecordSize is the largest record, in bytes. It is BigQuery's limit too.
	MaxRecordSize = 100 << 20
	// Padding is the number of zero bytes that follow a chunk's data, so that a
	// scanner can read whole words without looking for the end.
	Padding = 64
	// maxSize allows for the bytes around the largest record.
	maxSize = MaxRecordSize + 1<<20
)

// ErrRecordTooLarge is the cause for a record larger than MaxRecord.
var ErrRecordTooLarge = errors.New("the record is larger than 100 MB, which BigQuery cannot load")

// ErrEncoding is the cause for bytes that are not UTF-8.
var ErrEncoding = errors.New("the text is not UTF-8: set encoding to the file's encoding, such as windows-1252")

// Error is an error at a position in the samples. Its cause never quotes a value.
type Error struct {
	Position profile.Position
	Cause    error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Position.Line, e.Cause) }
func (e *Error) Unwrap() error { return e.Cause }

// Chunk is a part of a file. A worker reuses one for all of its reads.
type Chunk struct {
	// Data is followed, within its capacity, by Padding zero bytes.
	Data []byte
	// IsLast is set when Data reaches the end of the file.
	IsLast bool

	start profile.Position
	// countedIndex is the index up to which lines have been counted, and line its line.
	countedIndex int
	line         int64
	lineEnd      byte
}

// Locate returns the position of Data[index].
func (c *Chunk) Locate(index int) profile.Position {
	if index >= c.countedIndex {
		c.line += c.countLines(c.Data[c.countedIndex:index])
	} else {
		c.line -= c.countLines(c.Data[index:c.countedIndex])
	}
	c.countedIndex = index
	return profile.Position{File: c.start.File, Line: c.line, Offset: c.start.Offset + int64(index)}
}

func (c *Chunk) countLines(data []byte) int64 { return int64(bytes.Count(data, []byte{c.lineEnd})) }

// LocateLazily defers Locate, which counts lines.
func (c *Chunk) LocateLazily(index int) profile.LazyPosition {
	return profile.LazyPosition{Locator: c, Index: index}
}

// ErrorAt returns an Error at Data[index].
func (c *Chunk) ErrorAt(index int, cause error) *Error { return &Error{c.Locate(index), cause} }

// Trim releases the buffer if a large record has grown it, and returns c.
func (c *Chunk) Trim() *Chunk {
	if cap(c.Data) > 8*DefaultSize {
		c.Data = nil
	}
	return c
}

func (c *Chunk) setLength(n int) {
	c.Data = c.Data[:n]
	clear(c.Data[n : n+Padding])
}

// Reader fills chunks from one file. It is not safe for concurrent use.
type Reader struct {
	source  io.Reader
	size    int
	lineEnd byte
	// rest is what was read past the last cut, and nextPosition its position.
	rest         []byte
	nextPosition profile.Position
	// err ended the source. It is returned only after the data before it.
	err error
}

// NewReader reads the file with the given index in chunks of about size bytes.
func NewReader(source io.Reader, file, size int) *Reader {
	return &Reader{source: source, size: size, lineEnd: '\n', nextPosition: profile.Position{File: file, Line: 1}}
}

// SetLineTerminator makes positions count lines by another byte than the line feed.
func (r *Reader) SetLineTerminator(lineEnd byte) { r.lineEnd = lineEnd }

// Fill starts the next chunk. The caller then calls Grow until the chunk contains a
// record boundary, and Cut. Fill returns io.EOF when nothing is left.
func (r *Reader) Fill(c *Chunk) error {
	if len(r.rest) == 0 && errors.Is(r.err, io.EOF) {
		return io.EOF
	}
	size := len(r.rest) + r.size
	if cap(c.Data) < size+Padding || cap(c.Data) > 8*max(size, DefaultSize) {
		c.Data = make([]byte, 0, size+r.size/4+Padding)
	}
	c.Data = append(c.Data[:0], r.rest...)
	c.start, c.countedIndex, c.line, c.lineEnd = r.nextPosition, 0, r.nextPosition.Line, r.lineEnd
	r.readUpTo(c, size)
	return nil
}

// Grow doubles a chunk that is not the last. The incomplete record starts at
// Data[record].
func (r *Reader) Grow(c *Chunk, record int) error {
	switch {
	case r.err != nil:
		return c.ErrorAt(len(c.Data), r.err)
	case len(c.Data) >= maxSize:
		return c.ErrorAt(record, ErrRecordTooLarge)
	}
	size := min(2*len(c.Data), maxSize)
	if cap(c.Data) < size+Padding {
		c.Data = append(make([]byte, 0, size+Padding), c.Data...)
	}
	r.readUpTo(c, size)
	return nil
}

func (r *Reader) readUpTo(c *Chunk, size int) {
	n := len(c.Data)
	for n < size && r.err == nil {
		var more int
		more, r.err = r.source.Read(c.Data[n:size])
		n += more
	}
	c.setLength(n)
	c.IsLast = errors.Is(r.err, io.EOF)
}

// Cut ends the chunk after n bytes and keeps the rest for the next one.
func (r *Reader) Cut(c *Chunk, n int) {
	r.rest = append(r.rest[:0], c.Data[n:]...)
	r.nextPosition = c.Locate(n)
	c.countedIndex, c.line = 0, c.start.Line
	c.IsLast = c.IsLast && n == len(c.Data)
	c.setLength(n)
}
