// Package loadconfig is the plain data that configures a BigQuery load job.
package loadconfig

import "github.com/bqschema/terraform-provider-bqschema/internal/schema"

// JSONLines is the source format of newline-delimited JSON.
const JSONLines = "NEWLINE_DELIMITED_JSON"

// Options is what a load job needs for the files, named as in
// google_bigquery_job. A nil field keeps BigQuery's default.
type Options struct {
	SourceFormat        string  `json:"source_format"`
	Encoding            *string `json:"encoding,omitzero"`
	IgnoreUnknownValues *bool   `json:"ignore_unknown_values,omitzero"`
	MaxBadRecords       *int64  `json:"max_bad_records,omitzero"`
	TimeZone            *string `json:"time_zone,omitzero"`

	FieldDelimiter                 *string  `json:"field_delimiter,omitzero"`
	Quote                          *string  `json:"quote,omitzero"`
	SkipLeadingRows                *int64   `json:"skip_leading_rows,omitzero"`
	SourceColumnMatch              *string  `json:"source_column_match,omitzero"`
	AllowQuotedNewlines            *bool    `json:"allow_quoted_newlines,omitzero"`
	AllowJaggedRows                *bool    `json:"allow_jagged_rows,omitzero"`
	PreserveASCIIControlCharacters *bool    `json:"preserve_ascii_control_characters,omitzero"`
	NullMarkers                    []string `json:"null_markers,omitzero"`
	DateFormat                     *string  `json:"date_format,omitzero"`
	TimeFormat                     *string  `json:"time_format,omitzero"`
	DatetimeFormat                 *string  `json:"datetime_format,omitzero"`
	TimestampFormat                *string  `json:"timestamp_format,omitzero"`

	ParquetOptions      *ParquetOptions `json:"parquet_options,omitzero"`
	UseAvroLogicalTypes *bool           `json:"use_avro_logical_types,omitzero"`
	DecimalTargetTypes  []schema.Type   `json:"decimal_target_types,omitzero"`
}

// ParquetOptions are the parquet_options of a load job. As an alias, it converts
// to the same struct with other tags.
type ParquetOptions = struct {
	EnableListInference bool `json:"enable_list_inference"`
	EnumAsString        bool `json:"enum_as_string"`
	// MapTargetType is set if there is a map.
	MapTargetType *string `json:"map_target_type,omitzero"`
}
