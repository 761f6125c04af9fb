package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

// splitRecords lists the valid records, the lines of the bad ones, and any final error.
func splitRecords(data []byte, recordPath string, chunkSize int) (found []string) {
	reader := chunk.NewReader(iotest.HalfReader(bytes.NewReader(data)), 0, chunkSize)
	splitter, scanner, c := NewSplitter(reader, recordPath, true), NewScanner(profile.New(nil)), new(chunk.Chunk)
	var bad []string
	for {
		batch, err := splitter.Next(c)
		if errors.Is(err, io.EOF) {
			return append(found, bad...)
		} else if chunkErr, ok := errors.AsType[*chunk.Error](err); ok {
			return append(append(found, bad...), fmt.Sprint("error at ", chunkErr.Position.Line))
		}
		report := scanner.Scan(batch, int64(len(data)), func(start, end int) { found = append(found, string(batch.Data[start:end])) })
		for _, record := range report.BadRecords {
			bad = append(bad, fmt.Sprint("bad at ", record.Position.Line))
		}
	}
}

var splitCases = []struct {
	data, recordPath string
	expected         []string
}{
	{"{\"a\":1}\r\n\n{\"a\":2}{}", "", []string{`{"a":1}`, `{"a":2}`, `{}`}},
	{"{\"a\":\n{\"a\":2}\n{\"a\":3}\n7\n", "", []string{`{"a":2}`, `{"a":3}`, "bad at 1", "bad at 4"}},
	{"{\n \"a\": x\n}\n{\n \"a\": 2\n}", "", []string{"{\n \"a\": 2\n}", "bad at 2"}},
	{"{\"a\":\n{\"a\":2}\n7\n", "", []string{`{"a":2}`, "bad at 1", "bad at 3"}},
	{`[{"a":"]"}, {}]`, "", []string{`{"a":"]"}`, `{}`}},
	{"[{},\n{}", "", []string{`{}`, `{}`, "error at 2"}},
	{`{"items":[{"x":0}],"data":{"items":[{"a":1}]}}`, "data.items", []string{`{"a":1}`}},
	{`{"u1":{"a":1},"u2":[{"a":2}]}`, "*", []string{`{"a":1}`, `{"a":2}`}},
	{" \n", "items", nil},
	{`{"other":[{}]}`, "items", []string{"error at 1"}},
}

func TestSplitter_IndependentOfChunkSize(t *testing.T) {
	for _, test := range splitCases {
		for size := 1; size <= len(test.data)+1; size++ {
			if actual := splitRecords([]byte(test.data), test.recordPath, size); !slices.Equal(actual, test.expected) {
				t.Fatalf("%q in chunks of %d: got %q, expected %q", test.data, size, actual, test.expected)
			}
		}
	}
}

func FuzzSplitter(f *testing.F) {
	for _, test := range splitCases {
		f.Add([]byte(test.data), test.recordPath, uint8(5))
	}
	f.Fuzz(func(t *testing.T, data []byte, recordPath string, size uint8) {
		actual, expected := splitRecords(data, recordPath, 1+int(size)), splitRecords(data, recordPath, len(data)+1)
		if !slices.Equal(actual, expected) {
			t.Fatalf("in chunks of %d: %q\nin one chunk: %q", 1+int(size), actual, expected)
		}
	})
}

func TestScanner_TooManyPathsReturnsError(t *testing.T) {
	var data []byte
	for top := range 1100 {
		data = fmt.Appendf(data, `{"r%d":{"c":1`, top)
		for key := range 300 {
			data = fmt.Appendf(data, `,"c%d":1`, key)
		}
		data = append(data, "}}\n"...)
	}
	if _, err := profileByScanner(data, chunk.DefaultSize); !errors.Is(err, profile.ErrTooManyPaths) {
		t.Errorf("got %v", err)
	}
}
