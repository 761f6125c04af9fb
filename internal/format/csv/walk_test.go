package csv

import (
	"bytes"
	standard "encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
)

// readRecords reads text as a table of the given width, in chunks of about size bytes.
func readRecords(text string, width, size int) (records [][]string, irregular irregularities, err error) {
	options := &Options{FooterRows: new(int64(0))}
	layout := &fileLayout{
		Dialect: Dialect{Delimiter: ',', Quote: '"'}, Options: options, Header: tabular.Header{Names: make([]string, width)},
		lineEnd: '\n', terminator: []byte("\n"), footerDetector: new(tabular.Sample).NewFooterDetector(new(tabular.Header), options.toTabular()),
	}
	splitter, walker, current := newSplitter(strings.NewReader(text), layout, 0, size), newWalker(layout, nil), new(chunk.Chunk)
	for err == nil {
		err = splitter.readChunk(current)
		if err != nil {
			break
		}
		var bad []*chunk.Error
		bad, err = walker.walkChunk(current, 0, func(b *batch) error {
			// encoding/csv skips the empty lines of a single column, whose batch has no cells.
			for row := range b.rowCount * min(b.width, 1) {
				var record []string
				for position := range b.width {
					cell, _ := layout.unquote(b.rawCell(row*b.width+position), new([]byte))
					record = append(record, string(cell))
				}
				records = append(records, record)
			}
			return nil
		})
		if len(bad) > 0 {
			err = bad[0]
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, walker.irregularities, err
}

var endsInBlankRow = regexp.MustCompile(`(^|\n)[ \t\x1a]+[\r\n]*$`)

// checkCells checks that the records are independent of the chunk size and, if text follows
// RFC 4180, equal to those of encoding/csv. It reports whether that comparison was made.
func checkCells(t rapid.TB, text string) bool {
	t.Helper()
	expected, standardErr := standard.NewReader(strings.NewReader(text)).ReadAll()
	width := 3
	if len(expected) > 0 {
		width = len(expected[0])
	}
	records, irregular, err := readRecords(text, width, len(text)+1)
	for _, size := range []int{1, 7, 100, 700} {
		chunked, chunkedIrregularities, chunkedErr := readRecords(text, width, size)
		if !slices.EqualFunc(records, chunked, slices.Equal) || irregular != chunkedIrregularities && err == nil ||
			fmt.Sprint(err) != fmt.Sprint(chunkedErr) {
			t.Fatalf("%q\nwhole: %q, %+v, %v\nin chunks of %d: %q, %+v, %v", text, records, irregular, err, size, chunked, chunkedIrregularities,
				chunkedErr)
		}
	}
	// encoding/csv reads a bare carriage return as text, and keeps blank rows.
	hasBlankRow := irregular.SkippedRow.IsSet() || width == 1 && endsInBlankRow.MatchString(text)
	if standardErr != nil || !utf8.ValidString(text) || hasBlankRow || strings.Count(text, "\r") > strings.Count(text, "\r\n") {
		return false
	}
	if irregular.HasControlCharacter != (Dialect{Delimiter: ','}).hasControlCharacter([]byte(text)) {
		t.Fatalf("%q: HasControlCharacter is %t", text, irregular.HasControlCharacter)
	}
	sameCell := func(actual, expected string) bool { return strings.ReplaceAll(actual, "\r\n", "\n") == expected }
	if err != nil || !slices.EqualFunc(records, expected, func(a, b []string) bool { return slices.EqualFunc(a, b, sameCell) }) {
		t.Fatalf("%q\n got %q, %v\nwant %q", text, records, err, expected)
	}
	return true
}

func TestWalker_MatchesEncodingCSV(t *testing.T) {
	fragments := rapid.SampledFrom([]string{"a", "kiln", "é", " ", "\t", "\x1b", ",", `"`, `""`, "\n", "\r\n", strings.Repeat("x", 61)})
	cells := rapid.Map(rapid.SliceOfN(fragments, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	const caseCount = 600
	comparedCount := 0
	proptest.Check(t, caseCount, func(t *rapid.T) {
		var text bytes.Buffer
		writer, width := standard.NewWriter(&text), rapid.IntRange(1, 5).Draw(t, "width")
		writer.UseCRLF = rapid.Bool().Draw(t, "CR LF")
		for range rapid.IntRange(0, 40).Draw(t, "row count") {
			record := rapid.SliceOfN(cells, width, width).Draw(t, "record")
			record[rapid.IntRange(0, width-1).Draw(t, "non-blank cell")] += "z"
			_ = writer.Write(record)
		}
		writer.Flush()
		if checkCells(t, text.String()) {
			comparedCount++
		}
		// Corruption makes unbalanced quotes, ragged rows and bare carriage returns.
		for i := 0; i < 3 && text.Len() > 0; i++ {
			text.Bytes()[rapid.IntRange(0, text.Len()-1).Draw(t, "offset")] = rapid.SampledFrom([]byte("\"a, \r\n")).Draw(t, "byte")
			checkCells(t, text.String())
		}
	})
	if comparedCount < caseCount*5/6 {
		t.Errorf("only %d texts were compared", comparedCount)
	}
}

func FuzzCells(f *testing.F) {
	for _, text := range []string{"a,b\n1,\"x\"\"\ny\"\r\n,\"\"\n", "5\" a, \"b\" ,c\r1,2,3", strings.Repeat("\"a\nb\",\"\"\",\",c\n", 40)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkCells(t, text) })
}

func TestBlock_FindBytes(t *testing.T) {
	proptest.Check(t, 500, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.SampledFrom([]byte(";\xff\n\r \x1f\x7f\xbb\x8a\x00a")), blockSize, blockSize).Draw(t, "data")
		var expected [256]uint64
		var controls uint64
		for i, c := range data {
			expected[c] |= 1 << i
			controls |= uint64(boolToInt(c < ' ')) << i
		}
		for needle := range expected {
			if actual := (*block)(data).findByte(byte(needle)); actual != expected[needle] {
				t.Fatalf("%#x: got %x, expected %x", needle, actual, expected[needle])
			}
		}
		if actual := (*block)(data).findControlBytes(); actual != controls {
			t.Fatalf("control bytes: got %x, expected %x", actual, controls)
		}
	})
}
