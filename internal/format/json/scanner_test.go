package json

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
)

func profileByScanner(data []byte, chunkSize int) (*profile.Node, error) {
	root, c := profile.New(nil), new(chunk.Chunk)
	splitter, scanner := NewSplitter(chunk.NewReader(bytes.NewReader(data), 0, chunkSize), "", false), NewScanner(root)
	for {
		batch, err := splitter.Next(c)
		if errors.Is(err, io.EOF) {
			scanner.Flush()
			return root, nil
		} else if err != nil {
			return nil, err
		}
		if report := scanner.Scan(batch, 0, nil); len(report.BadRecords) > 0 {
			return nil, report.BadRecords[0]
		}
	}
}

// checkAgainstReference expects the validity and the profile that jsontext gives, and the
// same error for any chunk size.
func checkAgainstReference(t rapid.TB, data []byte, chunkSize int) {
	t.Helper()
	expected, expectedErr := profileByReference(data)
	actual, err := profileByScanner(data, chunkSize)
	if errors.Is(err, errTooDeep) || bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity")) {
		return
	}
	if (err == nil) != (expectedErr == nil) {
		t.Fatalf("the scanner returns %v and jsontext %v", err, expectedErr)
	}
	if err != nil {
		if _, singleChunkErr := profileByScanner(data, len(data)+1); singleChunkErr == nil || singleChunkErr.Error() != err.Error() {
			t.Fatalf("in chunks of %d bytes: %v\nin one chunk: %v", chunkSize, err, singleChunkErr)
		}
		return
	}
	expectedLines, actualLines := describeProfile(expected, ""), describeProfile(actual, "")
	// Below BigQuery's deepest level the scanner keeps less than the reference.
	if hasCollapsed(expected) {
		return
	}
	if diff := cmp.Diff(expectedLines, actualLines); diff != "" {
		t.Fatalf("the profile differs (-reference +scanner):\n%s", diff)
	}
}

func hasCollapsed(node *profile.Node) bool {
	return node.Collapsed || slices.ContainsFunc(slices.Concat(node.Children, node.Elements), hasCollapsed)
}

func TestScanner_FastPathsMatchReference(t *testing.T) {
	proptest.Check(t, 120, func(t *rapid.T) {
		lines := generateLines(rapid.Uint64().Draw(t, "column seed"), recordRuns.Draw(t, "runs")...)
		checkAgainstReference(t, lines, 1<<rapid.IntRange(6, 17).Draw(t, "log2 of the chunk size"))
	})
}

func TestScanner_CorruptBytesMatchReference(t *testing.T) {
	// The first record trains the fast paths, which then scan the second.
	const record = `{"id":-120,"a_key_of_more_than_16_bytes":[10.25,0.5e-3,true,null,false],` +
		`"t":"2024-02-28T23:59:59.5+02:00","s":"é窯🏺\u00e9\n","q":"12"}` + "\n"
	for at := range len(record) {
		for _, c := range []byte("\x00\n\t \"\\,:{}[]-+./019eEu\x7f\x80\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf5\xff") {
			checkAgainstReference(t, []byte(record+record[:at]+string([]byte{c})+record[at+1:]), 64)
		}
		checkAgainstReference(t, []byte(record+record[:at]+record[at+1:]), 64)
		checkAgainstReference(t, []byte(record+record[:at]), 64)
	}
}

func TestScanner_ValidatesUTF8AtEveryAlignment(t *testing.T) {
	edges := []byte("a\x80\x8f\x90\x9f\xa0\xbf\xc2")
	for lead := 0x80; lead <= 0xFF; lead++ {
		for sequence := range len(edges) * len(edges) * len(edges) {
			// Long strings are validated by other code than short ones.
			for _, rest := range []string{"", strings.Repeat("é", 16)} {
				content := "é" + strings.Repeat("a", (sequence+lead)%19) +
					string([]byte{byte(lead), edges[sequence%8], edges[sequence/8%8], edges[sequence/64]}) + rest
				data := append([]byte(content+`"`), make([]byte, chunk.Padding)...)
				s := Scanner{text: newText(data), chunk: &chunk.Chunk{Data: data[:len(content)+1]}}
				end, length, _ := s.findStringEnd(0, 0)
				valid := utf8.ValidString(content)
				if valid != (end != failed) || valid && length-s.text.countContinuations(0, end, end) != utf8.RuneCountInString(content) {
					t.Fatalf("%q: got end %d and length %d", content, end, length)
				}
			}
		}
	}
}

func FuzzScanner(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(generateLines(seed, recordRun{count: 3}), uint8(seed*12))
	}
	f.Add([]byte("[{\"a\":1},\n{\"a\":[{}]}] [] {}"), uint8(0))
	f.Add([]byte("{\n  \"a\": {\n    \"b\": 1e5\n  }\n}{\"a\":1,\"A\":2,\"a\":3}\r\n"), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, chunkSize uint8) {
		checkAgainstReference(t, data, 1+int(chunkSize))
	})
}
