package fileschema_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	avroformat "github.com/bqschema/terraform-provider-bqschema/internal/format/avro"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	parquetformat "github.com/bqschema/terraform-provider-bqschema/internal/format/parquet"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// memoryFile is a file in memory that counts the bytes read from it.
type memoryFile struct {
	content   *bytes.Reader
	bytesRead *atomic.Int64
}

func (f memoryFile) Read(buffer []byte) (int, error) { return f.countBytes(f.content.Read(buffer)) }

func (f memoryFile) ReadAt(buffer []byte, offset int64) (int, error) {
	return f.countBytes(f.content.ReadAt(buffer, offset))
}

func (f memoryFile) countBytes(n int, err error) (int, error) {
	f.bytesRead.Add(int64(n))
	return n, err
}

func (memoryFile) Close() error { return nil }

func newSourceFile(name string, content []byte, bytesRead *atomic.Int64) source.File {
	return source.File{Name: name, Size: int64(len(content)), Open: func(context.Context) (io.ReadCloser, error) {
		return memoryFile{bytes.NewReader(content), bytesRead}, nil
	}}
}

// newSampleFiles returns files named a, b and so on, so their format is detected from their content.
func newSampleFiles(contents ...[]byte) (files []source.File) {
	for i, content := range contents {
		files = append(files, newSourceFile(string(rune('a'+i)), content, new(atomic.Int64)))
	}
	return files
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newOverrideOptions(override decide.Override) decide.Options {
	return decide.Options{Overrides: map[string]decide.Override{"v": override}}
}

// summary is what a user sees of some files.
type summary struct {
	// columns are like "v RECORD, v.a INTEGER".
	columns string
	// findings are the distinct codes, sorted, with "!" after one that needs action.
	findings           string
	requiresConversion bool
	// rows are the loaded values, with ";" between rows. They are not checked if empty.
	rows string
}

// checkFiles infers from the files. Their records must load as JSON Lines, and if
// the files are reported to load unchanged, they must give the same rows that way.
func checkFiles(t *testing.T, expected summary, options decide.Options, contents ...[]byte) *infer.Result {
	t.Helper()
	result, err := infer.Run(t.Context(), newSampleFiles(contents...), infer.Options{Options: options})
	if err != nil {
		t.Fatal(err)
	}
	actual := summary{columns: formatColumns(result), findings: formatCodes(result), requiresConversion: !result.LoadsAsIs}
	if expected.rows != "" {
		actual.rows = loadRows(t, result, load.Options{SourceFormat: load.JSON}, decodeRecords(t, result))
	}
	if actual != expected {
		t.Errorf("\n got %+v\nwant %+v\n%v", actual, expected, result.Findings)
	}
	if result.LoadsAsIs {
		if direct := loadRows(t, result, newJobOptions(result.LoadOptions), contents...); direct != expected.rows {
			t.Errorf("as they are, the files load as %s, expected %s", direct, expected.rows)
		}
	}
	return result
}

func formatColumns(result *infer.Result) string {
	var columns []string
	for path, field := range result.Schema.All() {
		columns = append(columns, path+" "+field.Summary())
	}
	return strings.Join(columns, ", ")
}

func formatCodes(result *infer.Result) string {
	var codes []string
	for _, finding := range result.Findings {
		code := string(finding.Code)
		if finding.NeedsAction {
			code += "!"
		}
		codes = append(codes, code)
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

func decodeRecords(t *testing.T, result *infer.Result) []byte {
	t.Helper()
	var lines bytes.Buffer
	for _, file := range result.Files {
		stream := must(file.Stream(t.Context(), nil))
		var decoder fileschema.Decoder = avroformat.Format{}
		if file.Format.Name == "parquet" {
			decoder = parquetformat.Format{}
		}
		isText := func(keys []string) bool { return fileschema.IsStringColumn(result.Columns, keys) }
		if err := decoder.WriteRecords(t.Context(), stream, isText, &lines); err != nil {
			t.Fatal(err)
		}
		_ = stream.Close()
	}
	return lines.Bytes()
}

func newJobOptions(reported loadconfig.Options) load.Options {
	options := load.Options{SourceFormat: reported.SourceFormat, UseAvroLogicalTypes: reported.UseAvroLogicalTypes != nil &&
		*reported.UseAvroLogicalTypes}
	for _, target := range reported.DecimalTargetTypes {
		options.DecimalTargetTypes = append(options.DecimalTargetTypes, string(target))
	}
	if parquet := reported.ParquetOptions; parquet != nil {
		options.ParquetOptions = load.ParquetOptions{EnableListInference: parquet.EnableListInference, EnumAsString: parquet.EnumAsString}
		if parquet.MapTargetType != nil {
			options.ParquetOptions.MapTargetType = *parquet.MapTargetType
		}
	}
	return options
}

// loadRows runs one load job of the sandbox into the inferred schema.
func loadRows(t *testing.T, result *infer.Result, options load.Options, contents ...[]byte) string {
	t.Helper()
	var fields []data.Field
	if err := json.Unmarshal([]byte(result.Schema.JSON()), &fields); err != nil {
		t.Fatal(err)
	}
	var sources []load.Source
	for _, content := range contents {
		sources = append(sources, load.Source{Content: content})
	}
	job, err := load.ReadFiles(fields, options, sources...)
	if err != nil {
		return fmt.Sprintf("%s fails: %v", options.SourceFormat, err)
	}
	var rows []string
	for _, row := range job.Rows {
		rows = append(rows, formatRow(fields, row))
	}
	return strings.Join(rows, "; ")
}

func formatRow(fields []data.Field, row []data.Value) string {
	var values []string
	for i, field := range fields {
		values = append(values, formatValue(field, row[i]))
	}
	return strings.Join(values, " ")
}

func formatValue(field data.Field, value data.Value) string {
	switch {
	case field.Mode == data.Repeated:
		field.Mode = ""
		var elements []string
		for _, element := range value.Items {
			elements = append(elements, formatValue(field, element))
		}
		return "[" + strings.Join(elements, " ") + "]"
	case !value.Valid:
		return "NULL"
	case field.Kind() == data.Struct:
		return "{" + formatRow(field.Fields, value.Items) + "}"
	}
	return value.Text
}
