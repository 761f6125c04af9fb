package convert_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
)

func TestWrite_QuotesNonFiniteLiterals(t *testing.T) {
	deep := func(object string) string { return strings.Repeat(`{"a":`, 17) + object + strings.Repeat("}", 17) }
	runCases(t, map[string]testCase{
		"in numbers": {
			files:   map[string]string{"a.json": `{"v": NaN, "list": [1, Infinity,-Infinity]} {"v": 1}`},
			columns: "v FLOAT, list REPEATED FLOAT",
			rows:    []string{`{"v":"NaN","list":[1,"Infinity","-Infinity"]}`, `{"v":1}`},
		},
		"in text, in JSON and in an excluded key": {
			files:     map[string]string{"a.json": `[{"s": "x", "j": [[NaN, -Infinity, -1]], "x": [NaN]}, {"s": NaN}]`},
			arguments: `overrides = { x = { exclude = true } }`,
			columns:   "s STRING, j JSON",
			rows:      []string{`{"s":"x","j":[["NaN","-Infinity",-1]]}`, `{"s":"NaN"}`},
		},
		"beside a duplicate key below the tracked depth": {
			files: map[string]string{"a.json": deep(`{"k":[NaN],"k":2}`)},
			rows:  []string{strings.Repeat(`{"a":`, 15) + `"{\"a\":{\"a\":{\"k\":[NaN],\"k\":2}}}"` + strings.Repeat("}", 15)},
		},
		"in an INTEGER column": {
			files: map[string]string{"a.json": `{"v": NaN}`}, arguments: `overrides = { v = { type = "INT64" } }`,
			errorPhrases: []string{`a.json:1: column "v"`},
		},
		"with more letters": {files: map[string]string{"a.json": `{"v": NaNs}`}, errorPhrases: []string{"a.json:1"}},
	})
}

func TestWrite_DetectsChangedFile(t *testing.T) {
	for name, contents := range map[string][2]string{
		"new key.json":       {`{"a": 1}`, `{"b": 1}`},
		"new record.json":    {`{"a": 1}`, `{"a": 1} {"a": 2}`},
		"missing record.csv": {"a\n1\n2\n", "a\n1\n"},
	} {
		files := writeFiles(t, map[string]string{name: contents[0]})
		result, err := infer.Run(t.Context(), files, infer.Options{})
		requireNoError(t, err)
		requireNoError(t, os.WriteFile(files[0].Name, []byte(contents[1]), 0o600))
		err = convert.Write(t.Context(), io.Discard, result, result.Files, infer.Options{})
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWrite_ReturnsOutputError(t *testing.T) {
	type row struct {
		ID int64 `parquet:"id"`
	}
	// The file is larger than a chunk, so that its decoder is still running at the error.
	files := writeFiles(t, map[string]string{"a.parquet": encodeParquet(t, make([]row, 200_000)...), "b.json": `{"id": 1}`})
	result, err := infer.Run(t.Context(), files, infer.Options{})
	requireNoError(t, err)
	reader, writer := io.Pipe()
	requireNoError(t, reader.Close())
	if err := convert.Write(t.Context(), writer, result, result.Files, infer.Options{}); fmt.Sprint(err) != io.ErrClosedPipe.Error() {
		t.Errorf("got %v", err)
	}
}

func TestWrite_OmitsAbsentColumns(t *testing.T) {
	runCases(t, map[string]testCase{"CSV and JSON": {
		files: map[string]string{"a.csv": "id,name\n1,\n2,x\n", "b.json": `{"id": 3, "tags": ["y"]}`},
		rows:  []string{`{"id":1,"name":null}`, `{"id":2,"name":"x"}`, `{"id":3,"tags":["y"]}`},
	}})
}
