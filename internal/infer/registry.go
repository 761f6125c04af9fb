package infer

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/avro"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/avroschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/csv"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/json"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/jsonschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/parquet"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/protobuf"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/xlsx"
)

// newFormats is the registry of file formats, each configured with its own options.
func (r *Request) newFormats() []format.Format {
	return []format.Format{
		json.Format{RecordPath: r.RecordPath},
		csv.Format{Options: &r.CSV},
		parquet.Format{},
		avro.Format{},
		avroschema.Format{Options: r.ContractOptions},
		protobuf.Format{Options: r.ContractOptions},
		jsonschema.Format{Options: r.ContractOptions},
		xlsx.Format{Sheet: r.Sheet, Options: &r.CSV},
	}
}

// ListFormats returns the traits of all formats.
func ListFormats() (traits []format.Traits) {
	for _, f := range new(Request).newFormats() {
		traits = append(traits, f.Traits())
	}
	return traits
}

// ListFormatNames returns the values of Options.Format.
func ListFormatNames() (names []string) {
	for _, traits := range ListFormats() {
		names = append(names, traits.Name)
	}
	return names
}
