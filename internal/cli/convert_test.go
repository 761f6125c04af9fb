package cli_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
)

func runConvert(ctx context.Context, stdin io.Reader, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = cli.Run(ctx, "test", append([]string{"convert"}, args...), cli.Streams{In: stdin, Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func encodeParquet[T any](t *testing.T, rows ...T) string {
	t.Helper()
	var out strings.Builder
	if err := parquet.Write(&out, rows); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func appendOverridesFlag(text string, flags ...string) []string {
	return append(flags, "--overrides", text)
}

type conversionCase struct {
	in       string
	flags    []string
	expected string
}

// checkConversions also loads each result into the schema that was written with it.
func checkConversions(t *testing.T, cases map[string]conversionCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			schemaFile := filepath.Join(t.TempDir(), "schema.json")
			status, stdout, stderr := runConvert(t.Context(), strings.NewReader(c.in), append(c.flags, "-", "--schema-out", schemaFile)...)
			if diff := cmp.Diff(c.expected+"\n", stdout); status != 0 || diff != "" {
				t.Fatalf("status %d, %s\n%s", status, stderr, diff)
			}
			columns, _ := os.ReadFile(schemaFile)
			if _, err := load.ReadFile(columns, load.Options{SourceFormat: load.JSON}, []byte(stdout)); err != nil {
				t.Errorf("%v\n%s", err, columns)
			}
		})
	}
}

func TestConvert_JSONAndParquet(t *testing.T) {
	type document struct {
		ID   uint64  `parquet:"id"`
		Body *string `parquet:"body,optional,json"`
	}
	checkConversions(t, map[string]conversionCase{
		"array":  {in: "\uFEFF[\r\n {\"a\": 1,\r\n \"b\": [ \"x y\" ]},\r\n {}\r\n]", expected: `{"a":1,"b":["x y"]}` + "\n{}"},
		"UTF-16": {in: "\xFF\xFE{\x00\"\x00\xE9\x00\"\x00:\x001\x00}\x00", expected: `{"é":1}`},
		"envelope": {`{"next": 2, "data": {"items": [{"a": 1}, {"a": 2}]}}`, []string{"--record-path", "data.items"}, `{"a":1}` + "\n" +
			`{"a":2}`},
		"bad record": {"{\"a\": 1}\n{\"a\": \n{\"a\": 3}", []string{"--max-bad-records", "1"}, `{"a":1}` + "\n" + `{"a":3}`},
		"names": {
			`{"@timestamp": 1, "userName": {"first name": "x"}, "drop": [{}], "old": 2} {"OLD": 3}`,
			appendOverridesFlag(`{drop = {exclude = true}, old = {name = "new"}}`, "--column-names", "snake_case"),
			`{"timestamp":1,"user_name":{"first_name":"x"},"new":2}` + "\n" + `{"new":3}`,
		},
		"every digit": {
			in: `{"id": 9007199254740993, "f": 0.1000000000000000055511151231257827, "n": 12345678901234567890.123456789, "e": 1e29,
			      "s": 1.10, "j": [1e400, null, 18446744073709551616, 18446744073709551615]} {"s": "x", "e": 9007199254740993}`,
			expected: `{"id":"9007199254740993","f":0.1000000000000000055511151231257827,"n":"12345678901234567890.123456789",` +
				`"e":"100000000000000000000000000000",` +
				`"s":"1.10","j":["1e400",null,"18446744073709551616",18446744073709551615]}` + "\n" + `{"s":"x","e":"9007199254740993"}`,
		},
		"declared types": {
			`{"i": 1.20e2, "d": "2024-01-31", "s": {"a": [1, 2], "a": 1.0}, "g": {"type": "Point", "coordinates": [1, 2]}}`,
			appendOverridesFlag(`{i = {type = "INT64"}, d = {type = "DATETIME"}, s = {type = "STRING"}, g = {type = "GEOGRAPHY"}}`),
			`{"i":120,"d":"2024-01-31 00:00:00","s":"{\"a\":[1,2],\"a\":1.0}","g":"{\"type\":\"Point\",\"coordinates\":[1,2]}"}`,
		},
		"formats": {
			`{"d": "31.01.2024", "t": "1:05 PM", "u": {"at": "Wed Oct 10 20:19:24 -0130 2018"}, "ms": -1500}`,
			appendOverridesFlag(`{d = {format = "DD.MM.YYYY"}, t = {format = "%I:%M %p"},
			            "**.at" = {format = "%a %b %d %T %z %Y"}, ms = {format = "epoch_millis"}}`),
			`{"d":"2024-01-31","t":"13:05:00","u":{"at":"2018-10-10T21:49:24Z"},"ms":"1969-12-31T23:59:58.5Z"}`,
		},
		"skipped and repeated hours": {
			`{"at": ["2024-07-01T12:00:00.000001", "2024-03-31 02:30:00", "2024-10-27 02:30:00", "2024-07-01T12:00:00+09:00"]}`,
			[]string{"--time-zone", "Europe/Paris"},
			`{"at":["2024-07-01T10:00:00.000001Z","2024-03-31T01:30:00Z","2024-10-27T00:30:00Z","2024-07-01T12:00:00+09:00"]}`,
		},
		"wrap":    {`{"m": [[1, 2], [], [3]]}`, []string{"--nested-arrays", "wrap"}, `{"m":[{"value":[1,2]},{"value":[]},{"value":[3]}]}`},
		"flatten": {`{"m": [[[1], []], [[2, 3]]]}`, []string{"--nested-arrays", "flatten"}, `{"m":[1,2,3]}`},
		"tuples": {
			`{"p": [1.5, null], "ring": [[[1, 2], [3, 4]]]}`,
			appendOverridesFlag(`{p = {tuple = ["x", "y"]}, ring = {tuple = ["x", "y"], nested_arrays = "wrap"}}`),
			`{"p":{"x":1.5,"y":null},"ring":[{"value":[{"x":1,"y":2},{"x":3,"y":4}]}]}`,
		},
		"Parquet": {
			in:       encodeParquet(t, document{1<<64 - 1, new(`{"a": 1}`)}, document{ID: 2}),
			expected: `{"id":"18446744073709551615","body":{"a":1}}` + "\n" + `{"id":"2"}`,
		},
	})
}

func TestConvert_CSV(t *testing.T) {
	checkConversions(t, map[string]conversionCase{
		"as a spreadsheet saves it": {
			in: "Orders of 2024\r\n\r\nZip;Price " +
				"(€);Day;Paid;Note\r\n00501;1.234,50;31.12.2024;TRUE;\"two\r\n\"\"lines\"\"\"\r\n\r\n10001;-0,5;1.2.2024;false;\r\n",
			expected: `{"Zip":"00501","Price ___":1234.50,"Day":"2024-12-31","Paid":true,"Note":"two\r\n\"lines\""}` + "\n" +
				`{"Zip":"10001","Price ___":-0.5,"Day":"2024-02-01","Paid":false,"Note":null}`,
		},
		"every digit": {
			in:       "id,amount\n9007199254740993,12345678901234567890.123456789\n1,\\N\n",
			expected: `{"id":"9007199254740993","amount":"12345678901234567890.123456789"}` + "\n" + `{"id":1,"amount":null}`,
		},
		"overrides": {
			"at,body,drop,day\n2024-07-01 12:00:00,\"{\"\"a\"\":\n [1e400]}\",x,20240131\n,,y,\n",
			appendOverridesFlag(`{body = {type = "JSON"}, drop = {exclude = true}, day = {format = "%Y%m%d"}, later = {type = "DATE"}}`,
				"--time-zone",
				"Asia/Tokyo"),
			`{"at":"2024-07-01T03:00:00Z","body":{"a":["1e400"]},"day":"2024-01-31"}` + "\n" + `{"at":null,"day":null}`,
		},
		"century_start applies to a format override": {
			"id,born\n1,550617\n", appendOverridesFlag(`{born = {format = "%y%m%d"}}`, "--csv-century-start", "1930"),
			`{"id":1,"born":"1955-06-17"}`,
		},
		"header_row_count and comment_prefix": {
			"a,b\nm,s\n% c\n1,2\n", []string{"--csv-header-row-count", "2", "--csv-comment-prefix", "%"}, `{"a":1,"b":2}`,
		},
		"windows-1252": {"name,n\nZo\xEB,1\n", []string{"--encoding", "windows-1252"}, `{"name":"Zoë","n":1}`},
	})
}

// writeNumberedRecords writes an array file of count records, and returns the equivalent JSON Lines.
func writeNumberedRecords(t *testing.T, path string, count int) string {
	t.Helper()
	records := make([]string, count)
	for i := range records {
		records[i] = fmt.Sprintf(`{"file":%q,"n":%d}`, filepath.Base(path), i)
	}
	if err := os.WriteFile(path, []byte("["+strings.Join(records, ", ")+"]"), 0o600); err != nil {
		t.Fatal(err)
	}
	return strings.Join(records, "\n") + "\n"
}

func TestConvert_KeepsRecordOrder(t *testing.T) {
	dir, out := t.TempDir(), filepath.Join(t.TempDir(), "rows.jsonl.gz")
	var expected strings.Builder
	for i, count := range []int{100_000, 1, 30_000} {
		expected.WriteString(writeNumberedRecords(t, filepath.Join(dir, fmt.Sprint(i, ".json")), count))
	}
	if status, stdout, stderr := runConvert(t.Context(), nil, dir, "--out", out); status != 0 || stdout+stderr != "" {
		t.Fatal(status, stdout, stderr)
	}
	compressed, _ := os.ReadFile(out)
	decompressor, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		t.Fatal(err)
	}
	if actual, err := io.ReadAll(decompressor); err != nil || string(actual) != expected.String() {
		t.Errorf("got %d bytes that differ from the %d of the records in order (%v)", len(actual), expected.Len(), err)
	}
}

// createExistingOutput returns a file in a new directory, and a check that the directory is unchanged.
func createExistingOutput(t *testing.T) (path string, expectUnchanged func()) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "rows.jsonl")
	if err := os.WriteFile(path, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path, func() {
		t.Helper()
		entries, _ := os.ReadDir(filepath.Dir(path))
		if content, _ := os.ReadFile(path); string(content) != "earlier" || len(entries) != 1 {
			t.Errorf("the file has %d bytes, and its directory contains %v", len(content), entries)
		}
	}
}

func TestConvert_ErrorKeepsExistingOutput(t *testing.T) {
	type reading struct {
		At time.Time `parquet:"at,timestamp(nanosecond)"`
	}
	// In a file this large, only conversion looks at the values.
	readings := make([]reading, 300_000)
	for i := range readings {
		readings[i].At = time.UnixMicro(int64(i) * 1_000_003_331)
	}
	readings[len(readings)-1].At = time.Unix(0, 424242)
	for expected, input := range map[string]string{
		"standard input:2: invalid JSON":                          "{\"a\": 424242}\n{\"a\": }",
		`standard input: record 300000: column "at" is TIMESTAMP`: encodeParquet(t, readings...),
	} {
		out, expectUnchanged := createExistingOutput(t)
		status, _, stderr := runConvert(t.Context(), strings.NewReader(input), "-", "--out", out)
		if status != 1 || !strings.Contains(stderr, expected) || strings.Contains(stderr, "424242") {
			t.Errorf("status %d and %q, expected %q", status, stderr, expected)
		}
		expectUnchanged()
	}
}

// interruptingReader cancels the run on its first read, and then blocks like an idle pipe.
type interruptingReader struct {
	interrupt context.CancelFunc
	released  <-chan struct{}
}

func (r interruptingReader) Read([]byte) (int, error) {
	r.interrupt()
	<-r.released
	return 0, io.EOF
}

func TestConvert_InterruptKeepsExistingOutput(t *testing.T) {
	out, expectUnchanged := createExistingOutput(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if status, _, stderr := runConvert(ctx, interruptingReader{interrupt, t.Context().Done()}, "-", "--out", out); status != 130 {
		t.Errorf("status %d, %s", status, stderr)
	}
	expectUnchanged()
}

// interruptingWriter cancels the run on its first write.
type interruptingWriter struct {
	interrupt context.CancelFunc
	size      int
}

func (w *interruptingWriter) Write(data []byte) (int, error) {
	w.interrupt()
	w.size += len(data)
	return len(data), nil
}

func TestConvert_InterruptStopsWriting(t *testing.T) {
	input := filepath.Join(t.TempDir(), "in.json")
	lines := writeNumberedRecords(t, input, 300_000)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out := &interruptingWriter{interrupt: interrupt}
	status := cli.Run(ctx, "test", []string{"convert", input}, cli.Streams{Out: out, Err: io.Discard})
	if status != 130 || out.size > len(lines)/2 {
		t.Errorf("status %d after %d of %d bytes", status, out.size, len(lines))
	}
}

func TestConvert_RejectsInputAsOutput(t *testing.T) {
	input := filepath.Join(t.TempDir(), "in.json")
	writeNumberedRecords(t, input, 2)
	before, _ := os.ReadFile(input)
	for _, flag := range []string{"--out", "--schema-out"} {
		status, _, stderr := runConvert(t.Context(), nil, filepath.Dir(input), flag, input)
		if after, _ := os.ReadFile(input); status != 1 || !strings.Contains(stderr, "is one of the files to read") ||
			!bytes.Equal(before, after) {
			t.Errorf("%s: status %d, %s", flag, status, stderr)
		}
	}
}
