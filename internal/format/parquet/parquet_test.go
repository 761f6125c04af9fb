package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/parquet"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
)

type item struct {
	Name *string  `parquet:"name"`
	Tags []string `parquet:"tags,list"`
}

type order struct {
	ID       int64     `parquet:"id"`
	Placed   time.Time `parquet:"placed,timestamp(nanosecond)"`
	Items    []item    `parquet:"items,list"`
	Gift     *item     `parquet:"gift"`
	Readings []*int64  `parquet:"readings,list"`
	Old      []int32   `parquet:"old"`
}

var (
	words = rapid.StringOfN(rapid.RuneFrom([]rune("aé")), 0, 3, -1)
	items = rapid.Custom(func(t *rapid.T) item {
		return item{rapid.Ptr(words, true).Draw(t, "name"), rapid.SliceOfN(words, 0, 2).Draw(t, "tags")}
	})
	orders = rapid.Custom(func(t *rapid.T) order {
		return order{
			ID:       rapid.Int64().Draw(t, "id"),
			Placed:   time.Unix(0, rapid.Int64Min(0).Draw(t, "placed")).UTC(),
			Items:    rapid.SliceOfN(items, 0, 2).Draw(t, "items"),
			Gift:     rapid.Ptr(items, true).Draw(t, "gift"),
			Readings: rapid.SliceOfN(rapid.Ptr(rapid.Int64(), true), 0, 2).Draw(t, "readings"),
			Old:      rapid.SliceOfN(rapid.Int32(), 0, 2).Draw(t, "old"),
		}
	})
)

// generateOrders returns the same records on every call.
func generateOrders(count int) []order { return rapid.SliceOfN(orders, count, count).Example(1) }

func writeOrderFile(t rapid.TB, records []order, options ...library.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := library.Write(&file, records, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func newSection(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

func checkRoundTrip(t rapid.TB, expected []order, options ...library.WriterOption) {
	t.Helper()
	file := writeOrderFile(t, expected, append(options, library.Compression(&library.Snappy))...)
	var lines bytes.Buffer
	if err := parquet.WriteJSON(context.Background(), newSection(file), nil, &lines); err != nil {
		t.Fatal(err)
	}
	var actual []order
	for line := range bytes.Lines(lines.Bytes()) {
		var record order
		if err := json.Unmarshal(line, &record, json.MatchCaseInsensitiveNames(true)); err != nil {
			t.Fatal(err)
		}
		actual = append(actual, record)
	}
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("records (-expected +actual):\n%.2000s", diff)
	}
}

func TestWriteJSON_RoundTrip(t *testing.T) {
	proptest.Check(t, 200, func(t *rapid.T) {
		checkRoundTrip(t, rapid.SliceOf(orders).Draw(t, "orders"),
			library.MaxRowsPerRowGroup(rapid.Int64Range(1, 20).Draw(t, "rows per row group")),
			library.DataPageVersion(rapid.IntRange(1, 2).Draw(t, "page version")))
	})
}

func TestWriteJSON_AcrossPagesAndRowGroups(t *testing.T) {
	expected := generateOrders(3000)
	for _, version := range []int{1, 2} {
		t.Run(fmt.Sprint("page version ", version), func(t *testing.T) {
			checkRoundTrip(t, expected, library.PageBufferSize(700), library.MaxRowsPerRowGroup(1100), library.DataPageVersion(version))
		})
	}
}

// countRecords returns the number of records, if the file can be read.
func countRecords(t *testing.T, content []byte) (int, error) {
	t.Helper()
	described, err := parquet.Describe(newSection(content))
	if err != nil {
		return 0, err
	}
	var lines limitedBuffer
	if err := parquet.WriteJSON(t.Context(), newSection(content), nil, &lines); err != nil {
		return 0, err
	}
	records := strings.Count(lines.text.String(), "\n")
	if int64(records) != described.RecordCount {
		t.Errorf("wrote %d records of %d", records, described.RecordCount)
	}
	writeLines := func(out io.Writer) error {
		_, err := io.WriteString(out, lines.text.String())
		return err
	}
	if err := described.ResolveFromRecords(writeLines); err != nil {
		t.Errorf("the records do not match their columns: %v", err)
	}
	return records, nil
}

func TestDescribe_CorruptFileReturnsError(t *testing.T) {
	file := writeOrderFile(t, generateOrders(5))
	for i := range file {
		if _, err := countRecords(t, file[:i]); err == nil {
			t.Errorf("the first %d bytes were accepted as a file", i)
		}
		corrupt := bytes.Clone(file)
		corrupt[i] ^= 1 << (i % 8)
		_, _ = countRecords(t, corrupt) // Some bytes do not matter.
	}
}

// setLogicalType gives the file's first column another logical type, and leaves its data alone.
func setLogicalType(t *testing.T, file []byte, logical format.LogicalTypeValue) []byte {
	t.Helper()
	return editFooter(t, file, func(metadata *format.FileMetaData) { metadata.Schema[1].LogicalType.Value = logical })
}

func TestWriteJSON_ContradictoryAnnotationReturnsError(t *testing.T) {
	type row struct {
		ID int64 `parquet:"id,dict"`
	}
	var file bytes.Buffer
	if err := library.Write(&file, []row{{1 << 40}, {7}}); err != nil {
		t.Fatal(err)
	}
	var lines bytes.Buffer
	matching := setLogicalType(t, file.Bytes(), &format.IntType{BitWidth: 64, IsSigned: true})
	err := parquet.WriteJSON(t.Context(), newSection(matching), nil, &lines)
	if err != nil || lines.String() != "{\"id\":1099511627776}\n{\"id\":7}\n" {
		t.Fatalf("64 bits give %q, %v", lines.String(), err)
	}
	lines.Reset()
	tooNarrow := setLogicalType(t, file.Bytes(), &format.IntType{BitWidth: 32, IsSigned: true})
	err = parquet.WriteJSON(t.Context(), newSection(tooNarrow), nil, &lines)
	if err == nil || !strings.Contains(err.Error(), `column "id"`) {
		t.Errorf("32 bits give %q, %v; expected an error that names the column", lines.String(), err)
	}
}

func FuzzFile(f *testing.F) {
	f.Add(writeOrderFile(f, generateOrders(3)))
	f.Add(writeOrderFile(f, nil))
	f.Fuzz(func(t *testing.T, content []byte) { _, _ = countRecords(t, content) })
}

// limitedBuffer fails past 1 MB, since a corrupt file may declare any number of records that occupy no bytes.
type limitedBuffer struct{ text strings.Builder }

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.text.Len() > 1<<20 {
		return 0, io.ErrShortWrite
	}
	return b.text.Write(data)
}
