package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Compression is the compression format of a file.
type Compression string

// The compressions that are read transparently.
const (
	Uncompressed Compression = ""
	Gzip         Compression = "gzip"
	Zstd         Compression = "zstd"
)

const (
	// HeadSize is the number of bytes that Head returns.
	HeadSize = 512
	// compressedBufferSize is how much a decompressor reads at a time.
	compressedBufferSize = 64 << 10
)

// Stream is the content of an open file, decompressed.
type Stream struct {
	File        File
	Compression Compression
	// Encoding and HasBOM are set by Decode.
	Encoding Encoding
	HasBOM   bool

	stored      io.ReadCloser
	content     *bufio.Reader
	release     func()
	beforeClose func()
}

// Stream opens the file and decompresses it if it has the signature of gzip or zstd.
// If progress is not nil, the number of stored bytes read is added to it.
func (f File) Stream(ctx context.Context, progress *atomic.Int64) (*Stream, error) {
	stored, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	s := &Stream{File: f, stored: stored, release: func() {}, beforeClose: func() {}}
	s.setContent(countingReader{stored, progress})
	if err := s.detectCompression(); err != nil {
		_ = stored.Close()
		return nil, s.wrapReadError(err)
	}
	return s, nil
}

func (s *Stream) setContent(content io.Reader) {
	s.content = bufio.NewReaderSize(&stickyErrorReader{Reader: content}, HeadSize)
}

func (s *Stream) detectCompression() error {
	switch head := s.Head(); {
	case bytes.HasPrefix(head, []byte("\x1F\x8B")):
		s.Compression = Gzip
		decompressed, err := gzip.NewReader(bufio.NewReaderSize(s.content, compressedBufferSize))
		if err != nil {
			return err
		}
		s.setContent(decompressed)
	case bytes.HasPrefix(head, []byte("\x28\xB5\x2F\xFD")), bytes.HasPrefix(head, []byte("\x50\x2A\x4D\x18")):
		s.Compression = Zstd
		decompressed, err := zstd.NewReader(s.content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
		if err != nil {
			return err
		}
		s.release = decompressed.Close
		s.setContent(decompressed)
	}
	return nil
}

// Head returns the next few hundred bytes without consuming them.
func (s *Stream) Head() []byte { return s.Peek(HeadSize) }

// Peek is Head for up to size bytes.
func (s *Stream) Peek(size int) []byte {
	s.content = bufio.NewReaderSize(s.content, size) // It keeps a reader whose buffer is large enough.
	head, _ := s.content.Peek(size)                  // Read reports the error when it gets there.
	return head
}

// Decode makes the stream yield UTF-8. A byte order mark takes precedence over declared and
// is dropped. Text that is UTF-8 already is not validated.
func (s *Stream) Decode(declared Encoding) {
	s.Encoding = declared
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(s.Head(), []byte(bom.mark)) {
			s.Encoding, s.HasBOM = bom.encoding, true
			_, _ = s.content.Discard(len(bom.mark)) // Head has buffered these bytes.
			break
		}
	}
	if s.Encoding.charset != nil {
		s.setContent(s.Encoding.charset.NewDecoder().Reader(s.content))
	}
}

// ReaderAt gives random access to the content, if the file allows it.
func (s *Stream) ReaderAt() (io.ReaderAt, bool) {
	stored, ok := s.stored.(io.ReaderAt)
	return stored, ok && s.Compression == Uncompressed && s.File.Size >= 0
}

// OpenRandomAccess gives random access to a stream that has not been read from. Compressed
// or piped content is first copied to a temporary file, which Close removes.
func (s *Stream) OpenRandomAccess(ctx context.Context) (*io.SectionReader, error) {
	if stored, ok := s.ReaderAt(); ok {
		return io.NewSectionReader(stored, 0, s.File.Size), nil
	}
	spool, err := os.CreateTemp("", "bqschema-*")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, no copy outlives a process that is killed.
	_ = os.Remove(spool.Name())
	release := s.release
	s.release = func() {
		release()
		_ = spool.Close()
		_ = os.Remove(spool.Name())
	}
	for size := int64(0); ctx.Err() == nil; {
		n, err := io.CopyN(spool, s, 1<<20)
		size += n
		if errors.Is(err, io.EOF) {
			return io.NewSectionReader(spool, 0, size), nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

func (s *Stream) Read(p []byte) (int, error) {
	n, err := s.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.wrapReadError(err)
	}
	return n, err
}

func (s *Stream) wrapReadError(err error) error {
	switch {
	case s.Compression == Uncompressed:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data is truncated: copy or export the file again", s.Compression)
	}
	return fmt.Errorf("the %s data cannot be decompressed (%w): copy or export the file again", s.Compression, err)
}

// BeforeClose sets a function that stops a goroutine which reads the stream.
func (s *Stream) BeforeClose(stop func()) { s.beforeClose = stop }

// Close releases the file.
func (s *Stream) Close() error {
	s.beforeClose()
	s.release()
	return s.stored.Close()
}

// stickyErrorReader repeats a reader's first error, which bufio returns only once.
type stickyErrorReader struct {
	io.Reader
	err error
}

func (r *stickyErrorReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.Reader.Read(p)
	}
	return n, r.err
}

type countingReader struct {
	io.Reader
	total *atomic.Int64
}

func (m countingReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.total != nil {
		m.total.Add(int64(n))
	}
	return n, err
}
