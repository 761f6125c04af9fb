package bq

import cloudbigquery "cloud.google.com/go/bigquery"

// The names under which a query reads its LineTable.
const (
	LineTableName = "bqschema_lines"
	LineColumn    = "line"
)

// LineTable is a temporary table definition with one row for each line of objects in Cloud Storage.
type LineTable struct {
	URIs   []string
	IsGzip bool
}

// buildDefinitions describes the objects as CSV without quoting, with a delimiter that valid JSON cannot contain.
func (t *LineTable) buildDefinitions() map[string]cloudbigquery.ExternalData {
	config := &cloudbigquery.ExternalDataConfig{
		SourceFormat: cloudbigquery.CSV, SourceURIs: t.URIs,
		Schema:  cloudbigquery.Schema{{Name: LineColumn, Type: cloudbigquery.StringFieldType}},
		Options: &cloudbigquery.CSVOptions{FieldDelimiter: "\x01", ForceZeroQuote: true},
	}
	if t.IsGzip {
		config.Compression = cloudbigquery.Gzip
	}
	return map[string]cloudbigquery.ExternalData{LineTableName: config}
}
