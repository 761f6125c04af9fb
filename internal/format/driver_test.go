package format_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

var errInvalidByte = errors.New("invalid byte")

// byteReader is a format whose chunks are single bytes. The byte ! is invalid.
type byteReader struct {
	stream *source.Stream
	offset int64
	out    *strings.Builder
}

func (r *byteReader) ReadChunk(w *format.Worker) (func() error, error) {
	data := make([]byte, 1)
	if _, err := io.ReadFull(r.stream, data); err != nil {
		return nil, err
	}
	r.offset++
	position := profile.Position{Line: r.offset, Offset: r.offset}
	return func() (err error) {
		if data[0] == '!' {
			return &chunk.Error{Position: position, Cause: errInvalidByte}
		}
		if w.Sink != nil {
			_, err = w.Sink.WriteJSON(data)
		}
		return err
	}, nil
}

func (r *byteReader) Finish() error {
	if r.out != nil {
		r.out.WriteString(".")
	}
	return nil
}

type bufferSink struct {
	format.RecordSink
	buffer []byte
	out    *strings.Builder
}

func (s *bufferSink) BeginChunk(*format.File) { s.buffer = nil }

func (s *bufferSink) WriteJSON(record []byte) (int, error) {
	s.buffer = append(s.buffer, record...)
	return 0, nil
}

func (s *bufferSink) CommitChunk() error {
	_, err := s.out.Write(s.buffer)
	return err
}

func TestDriver_OutputAndErrorAreThoseOfSequentialReading(t *testing.T) {
	proptest.Check(t, 300, func(t *rapid.T) {
		contents := rapid.SliceOfN(rapid.StringMatching(`[a-z]{0,30}|[a-z]{0,30}|[a-z]{0,30}|[a-c!]{0,9}`), 1, 6).Draw(t, "contents")
		driver := format.Driver{WorkerCount: rapid.IntRange(0, 6).Draw(t, "workers")}
		var expectedOutput, expectedError string
		for i, content := range contents {
			open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
			driver.Files = append(driver.Files, format.File{File: source.File{Name: fmt.Sprint(i), Open: open}, Index: i})
			switch valid, _, isInvalid := strings.Cut(content, "!"); {
			case expectedError != "":
			case isInvalid:
				expectedOutput, expectedError = expectedOutput+valid, fmt.Sprintf("%d:%d: invalid byte", i, len(valid)+1)
			default:
				expectedOutput += valid + "."
			}
		}
		var out *strings.Builder
		driver.OpenFile = func(_ context.Context, stream *source.Stream, _ *format.File) (format.Reader, error) {
			return &byteReader{stream: stream, out: out}, nil
		}
		_, _, profileErr := driver.Profile(t.Context(), nil, 0)
		out = new(strings.Builder)
		writeErr := driver.WriteRecords(t.Context(), func() format.RecordSink { return &bufferSink{out: out} })
		if out.String() != expectedOutput {
			t.Errorf("the output is %q, expected %q", out, expectedOutput)
		}
		for _, err := range []error{profileErr, writeErr} {
			if (err == nil) != (expectedError == "") || err != nil && err.Error() != expectedError {
				t.Errorf("the error is %v, expected %q", err, expectedError)
			}
		}
	})
}
