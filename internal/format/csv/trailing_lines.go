package csv

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
)

// trailingLineTrimmer drops a long run of empty lines at the end of a stream, in constant memory.
// The splitter can then retain the last rows and what follows them in one chunk.
type trailingLineTrimmer struct {
	source *bufio.Reader
	// emptyLines is a buffer's worth of line terminators.
	emptyLines []byte
	// pending counts the bytes of empty lines that were read and are yet to be returned.
	pending       int64
	isAtLineStart bool
	// err is returned after the buffered bytes, because bufio reports an error only once.
	err error
}

func newTrailingLineTrimmer(source io.Reader, terminator []byte) *trailingLineTrimmer {
	buffered := bufio.NewReader(source)
	return &trailingLineTrimmer{source: buffered, emptyLines: bytes.Repeat(terminator, buffered.Size()/len(terminator))}
}

func (t *trailingLineTrimmer) Read(buffer []byte) (int, error) {
	size := int64(len(t.emptyLines))
	for t.isAtLineStart {
		next, err := t.source.Peek(len(t.emptyLines))
		if errors.Is(err, io.EOF) && bytes.HasPrefix(t.emptyLines, next) {
			return 0, io.EOF
		}
		t.err = cmp.Or(t.err, err)
		t.isAtLineStart = bytes.Equal(next, t.emptyLines)
		if t.isAtLineStart {
			_, _ = t.source.Discard(len(next)) // The bytes are buffered.
			t.pending += size
		}
	}
	if t.pending > 0 {
		n := copy(buffer, t.emptyLines[(size-t.pending%size)%size:])
		t.pending -= int64(n)
		return n, nil
	}
	if t.err != nil && t.source.Buffered() == 0 {
		return 0, t.err
	}
	n, err := t.source.Read(buffer[:min(len(buffer), maxFooterSize/4)])
	t.isAtLineStart = n > 0 && buffer[n-1] == t.emptyLines[size-1] && t.err == nil
	return n, err
}
