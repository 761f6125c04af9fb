package sandbox

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// tableDefinition is a temporary external table, which a query names without a dataset.
type tableDefinition struct {
	URIs         []string    `json:"sourceUris"`
	SourceFormat string      `json:"sourceFormat"`
	Compression  string      `json:"compression,omitzero"`
	Schema       tableSchema `json:"schema"`
	CSV          struct {
		FieldDelimiter string  `json:"fieldDelimiter,omitzero"`
		Quote          *string `json:"quote,omitzero"`
	} `json:"csvOptions,omitzero"`
}

// readTableDefinition reads the objects of definition, and counts their bytes as processed.
func (b *binder) readTableDefinition(definition tableDefinition) (zetasql.Table, error) {
	fields := definition.Schema.Fields
	if definition.SourceFormat != "CSV" || len(fields) == 0 {
		return zetasql.Table{}, newUnsupportedError("table definitions other than CSV with a schema")
	}
	contents := zetasql.Table{Columns: data.Members(fields)}
	if b.dryRun {
		return contents, nil
	}
	sources, err := b.fetchSources(definition.URIs)
	if err != nil {
		return contents, err
	}
	options := load.Options{SourceFormat: "CSV", FieldDelimiter: definition.CSV.FieldDelimiter, Quote: definition.CSV.Quote}
	result, err := load.ReadFiles(fields, options, sources...)
	if err != nil {
		return contents, newInvalidError("Error while reading table: %v", err)
	}
	for _, object := range sources {
		b.Processed += data.Int(len(object.Content))
	}
	contents.Rows = result.Rows
	return contents, nil
}
