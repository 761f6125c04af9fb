package contract_test

import (
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// fuzzFormat checks that no text crashes detection or the reader of a format, and that a contract adds no record.
func fuzzFormat(f *testing.F, formatName string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, "")
		f.Add(seed, "Pet")
	}
	f.Fuzz(func(t *testing.T, text, rootType string) {
		file := newMemoryFile("text", text)
		infer.IsContract(t.Context(), file, infer.Options{})
		options := infer.Options{Format: formatName, ContractOptions: infer.ContractOptions{RootType: rootType, DisableImports: true}}
		if result, err := infer.Run(t.Context(), []source.File{file}, options); err == nil && result.RecordCount != 0 {
			t.Errorf("%d records", result.RecordCount)
		}
	})
}

func FuzzJSONSchema(f *testing.F) {
	fuzzFormat(f, "json_schema", openAPI, orderContract["c.json"],
		`{"$id": "a:b", "if": {}, "then": {"properties": {"a": {"$ref": "#"}, "b": {"enum": [1], "multipleOf": 0.1, "maximum": 1e400}}}}`)
}

func FuzzAvroSchema(f *testing.F) {
	fuzzFormat(f, "avro_schema", `[{"type": "record", "name": "Pet", "fields": [{"name": "a", "type": ["null", "Pet", "long"]}]}]`)
}

func FuzzProtobuf(f *testing.F) {
	fuzzFormat(f, "protobuf", proto3+`import "google/protobuf/any.proto"; message Pet { map<int32, Pet> a = 1; google.protobuf.Any b = 2; }`)
}
