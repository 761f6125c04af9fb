package provider

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

type inferredModel struct {
	inferenceArguments
	Files        []string          `tfsdk:"files"`
	AllowNoFiles types.Bool        `tfsdk:"allow_no_files"`
	SourceTable  *sourceTableModel `tfsdk:"source_table"`
	Engine       types.String      `tfsdk:"engine"`

	Schema      types.String      `tfsdk:"schema"`
	Shape       types.String      `tfsdk:"shape"`
	Columns     types.Map         `tfsdk:"columns"` // always null here: see server
	Findings    []findingModel    `tfsdk:"findings"`
	LoadOptions *loadOptionsModel `tfsdk:"load_options"`
	SelectSQL   types.String      `tfsdk:"select_sql"`
	LoadsAsIs   types.Bool        `tfsdk:"loads_as_is"`
	RecordCount types.Int64       `tfsdk:"record_count"`
	FileCount   types.Int64       `tfsdk:"file_count"`
	ScanCount   types.Int64       `tfsdk:"scan_count"`
	BytesBilled types.Int64       `tfsdk:"bytes_billed"`

	ReadingOptions          types.String                  `tfsdk:"reading_options"`
	HivePartitioningOptions *hivePartitioningOptionsModel `tfsdk:"hive_partitioning_options"`
}

// hivePartitioningOptionsModel has the fields of loadconfig.HivePartitioningOptions, in the same order.
type hivePartitioningOptionsModel struct {
	Mode            string   `tfsdk:"mode"`
	SourceURIPrefix string   `tfsdk:"source_uri_prefix"`
	Fields          []string `tfsdk:"fields"`
}

type findingModel struct {
	Code        string  `tfsdk:"code"`
	Path        string  `tfsdk:"path"`
	Message     string  `tfsdk:"message"`
	File        *string `tfsdk:"file"`
	Line        *int64  `tfsdk:"line"`
	NeedsAction bool    `tfsdk:"needs_action"`
}

// loadOptionsModel has the fields of loadconfig.Options, in the same order.
type loadOptionsModel struct {
	SourceFormat        string  `tfsdk:"source_format"`
	Encoding            *string `tfsdk:"encoding"`
	IgnoreUnknownValues *bool   `tfsdk:"ignore_unknown_values"`
	MaxBadRecords       *int64  `tfsdk:"max_bad_records"`
	TimeZone            *string `tfsdk:"time_zone"`

	FieldDelimiter                 *string  `tfsdk:"field_delimiter"`
	Quote                          *string  `tfsdk:"quote"`
	SkipLeadingRows                *int64   `tfsdk:"skip_leading_rows"`
	SourceColumnMatch              *string  `tfsdk:"source_column_match"`
	AllowQuotedNewlines            *bool    `tfsdk:"allow_quoted_newlines"`
	AllowJaggedRows                *bool    `tfsdk:"allow_jagged_rows"`
	PreserveASCIIControlCharacters *bool    `tfsdk:"preserve_ascii_control_characters"`
	NullMarkers                    []string `tfsdk:"null_markers"`
	DateFormat                     *string  `tfsdk:"date_format"`
	TimeFormat                     *string  `tfsdk:"time_format"`
	DatetimeFormat                 *string  `tfsdk:"datetime_format"`
	TimestampFormat                *string  `tfsdk:"timestamp_format"`

	ParquetOptions *struct {
		EnableListInference bool    `tfsdk:"enable_list_inference"`
		EnumAsString        bool    `tfsdk:"enum_as_string"`
		MapTargetType       *string `tfsdk:"map_target_type"`
	} `tfsdk:"parquet_options"`
	UseAvroLogicalTypes *bool         `tfsdk:"use_avro_logical_types"`
	DecimalTargetTypes  []schema.Type `tfsdk:"decimal_target_types"`
}

func (m *inferredModel) setResult(result *app.Inference) {
	m.Shape = types.StringValue(result.Shape)
	// An empty schema would make google_bigquery_table drop its columns, and null leaves them.
	if len(result.Schema) > 0 {
		m.Schema = types.StringValue(result.Schema.JSON())
	}
	if slices.ContainsFunc(result.Files, func(file format.File) bool { return !file.Format.IsContract }) {
		m.LoadOptions = new(loadOptionsModel(result.LoadOptions))
	}
	m.Findings = make([]findingModel, len(result.Findings))
	for i, f := range result.Findings {
		m.Findings[i] = findingModel{Code: string(f.Code), Path: f.Path, Message: f.Message(), NeedsAction: f.NeedsAction}
		if f.File != "" {
			m.Findings[i].File = &f.File
		}
		if f.Line > 0 {
			m.Findings[i].Line = &f.Line
		}
	}
	if sql, err := result.BuildSelectSQL(); err == nil {
		m.SelectSQL = types.StringValue(sql)
	}
	m.HivePartitioningOptions = (*hivePartitioningOptionsModel)(result.HivePartitioning.Options)
	if scans := result.Scans; scans != nil {
		m.ScanCount, m.BytesBilled = types.Int64Value(scans.ScanCount), types.Int64Value(scans.BytesBilled)
	}
	m.LoadsAsIs = types.BoolValue(result.LoadsAsIs)
	m.RecordCount, m.FileCount = types.Int64PointerValue(result.ExactRecordCount()), types.Int64Value(int64(len(result.Files)))
}
