package infer_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

func compressGzip(text string) string {
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, _ = io.WriteString(compressor, text)
	_ = compressor.Close()
	return compressed.String()
}

func compressZstd(text string) string {
	compressor, _ := zstd.NewWriter(nil)
	return string(compressor.EncodeAll([]byte(text), nil))
}

func TestRun_EquivalentFileLayouts(t *testing.T) {
	const first, second = `{"id": 1, "é": ["x"]}`, `{"id": 2.5, "u": {"on": true}}`
	const lines = first + "\n" + second + "\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	for name, saved := range map[string]struct {
		files     []string
		arguments string
		// cause is why a load job cannot read the files.
		cause string
	}{
		"lines":                   {files: []string{lines}},
		"Windows line ends":       {files: []string{first + "\r\n" + second}},
		"blank lines and spaces":  {files: []string{"\n\n  " + first + " \n\t\n" + second + "\n\n"}},
		"an empty file among all": {files: []string{"", first, "\n", second}},
		"gzip":                    {files: []string{compressGzip(first), compressGzip(second)}},
		"gzip members":            {files: []string{compressGzip(first+"\n") + compressGzip(second)}},
		"ISO-8859-1":              {files: []string{strings.ReplaceAll(lines, "é", "\xe9")}, arguments: `encoding = "latin1"`},

		"windows-1252":      {[]string{strings.ReplaceAll(lines, "é", "\xe9")}, `encoding = "windows-1252"`, "does not read windows-1252"},
		"a byte order mark": {[]string{"\uFEFF" + lines}, "", "byte order mark"},
		"UTF-16":            {[]string{utf16}, "", "byte order mark"},
		"zstd":              {[]string{compressZstd(lines)}, "", "zstd"},
		"gzip beside plain": {[]string{compressGzip(first), second}, "", "compressed and uncompressed"},
		"concatenated":      {[]string{first + second}, "", "occupy exactly one line"},
		"old Mac line ends": {[]string{first + "\r" + second}, "", "occupy exactly one line"},
		"pretty-printed":    {[]string{strings.NewReplacer("{", "{\n  ", "}", "\n}").Replace(lines)}, "", "occupy exactly one line"},
		"one array":         {[]string{"[\n" + first + ",\n" + second + "\n]\n"}, "", "inside an array"},
		"an array per line": {[]string{"[" + first + "]\n[]\n[" + second + "]"}, "", "inside an array"},
		"an envelope": {[]string{`{"n": [[1]], "data": {"items": [` + first + "," + second + `], "next": "s3cret"}}`},
			`record_path = "data.items"`, "envelope"},
		"pages": {[]string{`{"items": [` + first + "]}\n" + `{"items": null}`, `{"items": []}`, `{"items": [` + second + "]}"},
			`record_path = "items"`, "envelope"},
		"an envelope each": {[]string{`{"body": ` + first + "}\n" + `{"body": ` + second + "}"}, `record_path = "body"`, "envelope"},
		"values of a map": {[]string{`{"by_id": {"s3cret1": ` + first + `, "s3cret2": [` + second + "]}}"}, `record_path = "by_id.*"`,
			"envelope"},
		"through an array": {[]string{`{"hits": [{"_source": ` + first + `}, {"_source": ` + second + "}]}"},
			`record_path = "hits._source"`, "envelope"},
		"a key with its dot": {[]string{`{"odata.value": [` + first + "," + second + "]}"}, `record_path = "odata.value"`, "envelope"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := inferWithAllWorkerCounts(t, newJSONFiles(saved.files...), parseArguments(t, saved.arguments))
			if err != nil {
				t.Fatal(err)
			}
			if actual := formatColumns(result.Schema); actual != "id FLOAT, é REPEATED STRING, u RECORD, u.on BOOLEAN" ||
				result.RecordCount != 2 {
				t.Errorf("got %d records of %s", result.RecordCount, actual)
			}
			if actual := formatOutcome(result, nil); result.LoadsAsIs != (saved.cause == "") || !strings.Contains(actual, saved.cause) {
				t.Errorf("expected the cause %q in:\n%s", saved.cause, actual)
			}
		})
	}
}

func TestRun_DetectsJSONByContent(t *testing.T) {
	for _, content := range []string{`{"a": 1}`, " \n[\n  {\"a\": 1}]", compressGzip(`{"a": 1}`)} {
		files := newJSONFiles(content)
		files[0].Name = "part-00000"
		if result, err := inferWithAllWorkerCounts(t, files, infer.Options{}); err != nil || formatColumns(result.Schema) != "a INTEGER" {
			t.Errorf("%q: %s", content, formatOutcome(result, err))
		}
	}
}

func TestRun_ReportsEnvelope(t *testing.T) {
	checkRules(t, map[string]ruleCase{
		"one list": {records: `{"next": "x", "items": [{"n": 1}, {"n": 2}]}`, columns: "next STRING, items REPEATED RECORD, items.n INTEGER",
			findings: "envelope items:1", messagePhrases: []string{`record_path = "items"`}},
		"further down": {records: `{"data": {"items": [{"n": 1}, {"n": 2}]}}`,
			columns:  "data RECORD, data.items REPEATED RECORD, data.items.n INTEGER",
			findings: "envelope data.items:1", messagePhrases: []string{`record_path = "data.items"`}},
		"a map": {records: `{"users": {"s3cret@example.com": {"n": 1}, "s3cret@example.org": {"n": 2}}}`, columns: "users JSON",
			findings: "envelope users:1, keys_are_data users:1", messagePhrases: []string{`record_path = "users.*"`}},
		"several records are not an envelope": {records: recordsWithValues(`[{"n": 1}, {"n": 2}]`, `[{"n": 3}]`),
			columns: "a REPEATED RECORD, a.n INTEGER"},
	})
}

func TestRun_InvalidInputErrorHasPositionAndCause(t *testing.T) {
	validLines := strings.Repeat(`{"a": "s3cret", "b": [1, {"c": null}]}`+"\n", 40)
	rules := map[string]ruleCase{
		"no records":            {files: []string{"", " \n"}, errorPhrases: []string{"a.json and 1 more", "no records"}},
		"only empty records":    {records: "{} | {}", errorPhrases: []string{"a.json", "nothing to infer from"}},
		"an empty array":        {records: "[]", errorPhrases: []string{"a.json", "no records"}},
		"a truncated last line": {files: []string{validLines + `{"a": "s3cret`}, errorPhrases: []string{"a.json:41: ", "truncated"}},
		"a truncated array": {files: []string{"[" + strings.ReplaceAll(validLines, "\n", ",\n")},
			errorPhrases: []string{"a.json:41: ", "truncated"}},
		"a scalar in an array": {records: `[{"a": 1}, | "s3cret"]`, errorPhrases: []string{"a.json:2: ", "not a JSON object"}},
		"inside a record":      {records: `{ | "a": 1, | "b": s3cret | }`, errorPhrases: []string{"a.json:3: ", "invalid JSON"}},
		"after the records": {records: `{"items": [{"a": 1}], | "next": s3cret}`, arguments: `record_path = "items"`,
			errorPhrases: []string{"a.json:2: ", "invalid JSON"}},
		"a wrong record_path": {records: `{"items": [{"a": 1}]}`, arguments: `record_path = "item"`,
			errorPhrases: []string{"a.json:", `nothing at record_path "item"`}},
		"a truncated gzip": {files: []string{compressGzip(validLines)[:len(compressGzip(validLines))-6]},
			errorPhrases: []string{"a.json:41: ", "gzip data is truncated"}},
		"a corrupt gzip":   {files: []string{compressGzip(validLines)[:10] + validLines}, errorPhrases: []string{"a.json", "gzip data"}},
		"a truncated zstd": {files: []string{compressZstd(validLines)[:20]}, errorPhrases: []string{"a.json", "zstd data is truncated"}},
		"a binary file":    {files: []string{"\x7fELF\x00\x00s3cret"}, errorPhrases: []string{"a.json: ", "binary"}},
		"a zip archive":    {files: []string{"PK\x03\x04s3cret"}, errorPhrases: []string{"a.json: ", "zip"}},
		"the first of many": {files: []string{validLines, validLines + validLines + "?\n" + validLines + "?", "?", "?"},
			errorPhrases: []string{"b.json:81: "}},
	}
	for line, cause := range map[string]string{
		`{"a": s3cret}`:           "expected a value",
		`{"a": nan}`:              "expected a value",
		`// s3cret`:               "comments",
		`{'a': "s3cret"}`:         "double quotes",
		`{"a": "s3cret",}`:        "double quotes",
		`{"s3cret" 1}`:            "no colon",
		`{"a": "s3cret" "b": 1}`:  "a comma",
		`{"a": [1 2]}`:            "closing bracket",
		`{"a": 012}`:              "number",
		`{"a": "s3cret\q"}`:       "escape",
		`{"a": "s3cret\ud800"}`:   "surrogate",
		"{\"a\": \"s3cret\t\"}":   "control character",
		`{"a": "s3cret"`:          "never closed",
		"{\"a\": \"s3cret\xe9\"}": "not UTF-8: set encoding",
		// In Shift JIS, the second byte of this letter is a backslash.
		"{\"a\": \"s3cret\x83\\z\"}": "not UTF-8: set encoding",
		`"s3cret"`:                   "not a JSON object",
		`[{"a": "s3cret"}]`:          "not a JSON object",
		`null`:                       "not a JSON object",
		`{"a": ` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "}": "more than 500 deep",
	} {
		rules[line[:min(len(line), 30)]] = ruleCase{
			files: []string{validLines + line + "\n" + validLines}, errorPhrases: []string{"a.json:41: ", cause},
		}
	}
	checkRules(t, rules)
}

func TestRun_MaxBadRecords(t *testing.T) {
	const records = `{"a": 1} | {"a": "s3cret", "ghost": 1, | {"a": 2} | 7 | {"b": true}`
	checkRules(t, map[string]ruleCase{
		"skipped records leave no trace": {records: records, arguments: "max_bad_records = 5", columns: "a INTEGER, b BOOLEAN",
			findings: "bad_record! :2, bad_record! :4", messagePhrases: []string{`"max_bad_records":2} true 3`, "2 of 2"}},
		"one too many": {records: records, arguments: "max_bad_records = 1", errorPhrases: []string{"a.json:4: ", "max_bad_records (1)"}},
		"counted over files": {files: []string{"{\"a\": 1}\n?", "?\n?"}, arguments: "max_bad_records = 2",
			errorPhrases: []string{"b.json:2: "}},
		"in an array": {records: `[{"a": 1}, | null, | {"a": 2}]`, arguments: "max_bad_records = 1", columns: "a INTEGER",
			findings: "needs_conversion, bad_record! :2", needsConversion: true},
		"a truncated gzip is not a bad record": {files: []string{compressGzip(records)[:30]}, arguments: "max_bad_records = 5",
			errorPhrases: []string{"truncated"}},
	})
}

// repeatingReader returns its text indefinitely.
type repeatingReader struct {
	text   string
	offset int
}

func (e *repeatingReader) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.offset:])
	e.offset = (e.offset + n) % len(e.text)
	return n, nil
}

func newPipeFile(content io.Reader) []source.File {
	return []source.File{{Name: "pipe.json", Size: -1,
		Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(content), nil }}}
}

func TestRun_LimitsStopInfiniteRecord(t *testing.T) {
	for unit, expected := range map[string]string{
		`{"a":`: "pipe.json:2: arrays and objects nest more than 500 deep",
		`[`:     "pipe.json:2: arrays and objects nest more than 500 deep",
		` `:     "pipe.json:2: the record is larger than 100 MB",
	} {
		content := io.MultiReader(strings.NewReader("{}\n"+`{"a":`), &repeatingReader{text: strings.Repeat(unit, 1<<16)})
		if _, err := infer.Run(t.Context(), newPipeFile(content), infer.Options{}); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%q: got %v", unit, err)
		}
	}
}

func TestRun_ReportsProgressUntilCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := infer.Options{Progress: func(done, total int64) {
		if done > 0 && total == -1 {
			cancel()
		}
	}}
	if _, err := infer.Run(ctx, newPipeFile(&repeatingReader{text: strings.Repeat("{\"a\": 1}\n", 1000)}), options); !errors.Is(err,
		context.Canceled) {
		t.Errorf("got %v", err)
	}
}
