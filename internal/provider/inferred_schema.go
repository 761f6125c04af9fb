package provider

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
)

func newInferredSchema() schema.Schema {
	attributes := inferenceAttributes()
	attributes["files"] = schema.ListAttribute{
		Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.SizeAtLeast(1), listvalidator.NoNullValues()},
		MarkdownDescription: "Files, directories, globs with `*` and `**`, and `gs://` URIs. An entry that matches nothing is an error " +
			"unless `allow_no_files` is set. gzip and zstd are decompressed. Start local paths with `${path.module}`.",
	}
	attributes["allow_no_files"] = schema.BoolAttribute{
		Optional: true,
		MarkdownDescription: "Lets entries of `files` match nothing, as when loaded files have been removed. Without any file, `shape` " +
			"changes no existing table, and `schema` is `base_schema`, or null if that is not set.",
	}
	attributes["source_table"] = newSourceTableAttribute()
	attributes["engine"] = optionalEnumAttribute("Where the records are checked. `local`, the default, downloads all of them. With "+
		"`bigquery`, [billed queries](../guides/bigquery-engine.md) on every plan check a `source_table`, or JSON Lines in `gs://`, "+
		"and few records are downloaded.", app.Engines)
	maps.Copy(attributes, newInferredOutputs())
	return schema.Schema{
		MarkdownDescription: "Reads every record of sample files and infers a BigQuery schema that stores all values unchanged. " +
			"Local files need no credentials and no network. No sample value reaches the plan, the state, a log or an error.",
		Attributes: attributes,
	}
}

// inferenceAttributes are the attributes of inferenceArguments.
func inferenceAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"format": optionalEnumAttribute("The format of all files. By default it follows from each file's name and content.",
			infer.ListFormatNames()),
		"record_path": optionalStringAttribute("Where the records are in a JSON envelope: keys joined by dots, such as `data.items`. " +
			"`*` stands for every value of an object."),
		"root_type": optionalStringAttribute("The message, record or schema of a [contract](../guides/contracts.md) that describes " +
			"one row. It is needed if the contract has several."),
		"import_paths": schema.ListAttribute{
			Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues()},
			MarkdownDescription: "Local directories with files that a contract refers to, besides its own directory and the ancestors of that.",
		},
		"sheet": optionalStringAttribute("The worksheet to read in each Excel workbook. It is required if several contain data."),
		"csv":   csvAttribute(),
		"encoding": optionalStringAttribute("The IANA name of the files' encoding, such as `windows-1252`. The default is UTF-8. A " +
			"byte order mark takes precedence."),
		"time_zone": optionalStringAttribute("Makes times without a zone `TIMESTAMP`, in this zone (`UTC`, `Europe/Paris`). Without " +
			"it they are `DATETIME`."),
		"decimal_type": optionalEnumAttribute("The type for numbers with a point or exponent, wherever it represents them exactly. The "+
			"default is `FLOAT`.", decide.DecimalTypes),
		"column_names": optionalEnumAttribute("How keys become column names. The default, `flexible`, keeps every name that BigQuery allows; "+
			"`classic` keeps ASCII letters, digits and underscores.", decide.NamingStyles),
		"nested_arrays": optionalEnumAttribute("How arrays of arrays are stored: a `JSON` column (the default), a `RECORD` around each "+
			"inner array, or one flat array.", decide.NestedArrayModes),
		"on_conflict": optionalEnumAttribute("What to do when a column has values of different types, or when the samples do not match "+
			"`base_schema`: "+
			"choose a type that stores both (the default), or fail with both types and positions.", decide.ConflictModes),
		"hive_partitioning": schema.BoolAttribute{
			Optional: true,
			MarkdownDescription: "Whether `key=value` directories become typed columns. The default is true. " +
				"See [Hive partitions](../guides/parquet-avro-cloud-storage.md#hive-partitions).",
		},
		"as_is_only": schema.BoolAttribute{Optional: true,
			MarkdownDescription: "Never infer a column type that needs the files converted. Overrides still apply."},
		"max_bad_records": schema.Int64Attribute{
			Optional: true, Validators: []validator.Int64{int64validator.AtLeast(0)},
			MarkdownDescription: "How many invalid records may be skipped. They are counted and located in `findings`. The default is 0.",
		},
		"base_schema": optionalStringAttribute("A schema to extend, in JSON or YAML. Its columns, order and properties stay, and its " +
			"types stay wherever they can represent the samples."),
		// From a typed object, Terraform would drop a misspelt setting silently.
		"overrides": schema.DynamicAttribute{Optional: true, MarkdownDescription: overridesDescription},
	}
}

const overridesDescription = "Settings by dotted column path, such as `{ \"user.id\" = { type = \"STRING\" } }`. " +
	"A path may be in any letter case; `*` is any one part and `**` any number of parts. Inside a part, as in `**.*email*`, " +
	"`*` is any text. The more specific path takes precedence. " +
	"An override that matches no column, or that a sample contradicts, is an error. Any override turns its column's warnings into " +
	"notes. The settings:\n" +
	"  - `type` (String) The type by its API or SQL name, with any parameters: `INT64`, `NUMERIC(12, 2)`, `RANGE<DATE>`. " +
	"For an array it is the elements' type. It declares the column even if the samples lack it.\n" +
	"  - `name` (String) The column's name, if it should differ from the key.\n" +
	"  - `aliases` (List of String) Other keys of the same column, in the same parent object. " +
	"A record that has more than one of the column's keys is an error.\n" +
	"  - `mode` (String) `NULLABLE`, `REQUIRED` or `REPEATED`. `REQUIRED` is never inferred.\n" +
	"  - `description` (String) The column's description.\n" +
	"  - `policy_tags` (List of String) The resource names of the column's policy tags. On a `RECORD` they go to each field.\n" +
	"  - `format` (String) The format of dates or times: `%d.%m.%Y %H:%M` as in `PARSE_TIMESTAMP`, `DD.MM.YYYY` as in `CAST`, " +
	"or `epoch_seconds`, `epoch_millis`, `epoch_micros`, `epoch_nanos`.\n" +
	"  - `nested_arrays` (String) `nested_arrays` for this column.\n" +
	"  - `tuple` (List of String) Names for the members of the innermost array, which must have that length and becomes a `RECORD`. " +
	"`nested_arrays` handles the levels around it.\n" +
	"  - `exclude` (Boolean) Omit the key from the schema.\n" +
	"  - `optional` (Boolean) The override may match no column, and declares none. For overrides that several tables share."

func newInferredOutputs() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"schema": computedStringAttribute("The schema as JSON with the API's type names, for `bq` and `google_bigquery_table`."),
		"shape": computedStringAttribute("The value for `bqschema_table`: the schema plus, for each column, which other types would " +
			"store the samples and whether anything but null was seen."),
		"columns": schema.MapAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "Each column's mode and type by dotted path, such as `INTEGER`, `REPEATED STRING` or `REQUIRED DATE`.",
		},
		"findings": schema.ListNestedAttribute{
			Computed: true, MarkdownDescription: "The decisions of inference that you may want to review.",
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"code":         computedStringAttribute("The kind of finding, such as `mixed_types`. The guide to inference lists them."),
				"path":         computedStringAttribute("The column's path. It is empty for a finding about a file."),
				"message":      computedStringAttribute("What was decided and why, and how to change it."),
				"file":         computedStringAttribute("The file that shows the cause, if one does."),
				"line":         computedInt64Attribute("The line in that file, if it has lines."),
				"needs_action": computedBoolAttribute("Whether the finding is part of the plan's warning."),
			}},
		},
		"load_options": schema.SingleNestedAttribute{
			Computed: true, Attributes: withCSVLoadOptions(newLoadOptionAttributes()),
			MarkdownDescription: "What a load job needs for these files, named as in `google_bigquery_job`. An option that keeps " +
				"BigQuery's default is null.",
		},
		"select_sql": computedStringAttribute("For `source_table`, the SELECT that returns its JSON as the inferred columns, followed by " +
			"the table's other columns and `_rescued`. Null for `files`. See [typed views](../guides/typed-views.md)."),
		"hive_partitioning_options": schema.SingleNestedAttribute{
			Computed: true,
			MarkdownDescription: "The block of that name for an external `google_bigquery_table`. Null unless all files have the same " +
				"prefix and the same partition keys, at most 10, and no key is also a column of the files.",
			Attributes: map[string]schema.Attribute{
				"mode":              computedStringAttribute("`CUSTOM`, so that the keys have the inferred types."),
				"source_uri_prefix": computedStringAttribute("The common prefix and the typed keys, such as `gs://lake/events/{dt:DATE}`."),
				"fields": schema.ListAttribute{
					Computed: true, ElementType: types.StringType,
					MarkdownDescription: "The columns of `schema` that come from directories. An external table's schema must omit them.",
				},
			},
		},
		"scan_count":      computedInt64Attribute("The number of queries that the `bigquery` engine ran. Null for the `local` engine."),
		"bytes_billed":    computedInt64Attribute("The bytes that those queries billed together. Null for the `local` engine."),
		"reading_options": computedStringAttribute("The value for `bqschema_load`: the arguments that control how the files are read, as JSON."),
		"loads_as_is":     computedBoolAttribute("False when the files need `bqschema_load` or `bqschema convert`. `findings` has the reason."),
		"record_count": computedInt64Attribute("The number of records read, without those skipped. Null if there is an Avro file, whose " +
			"header has no count, and for the `bigquery` engine."),
		"file_count": computedInt64Attribute("The number of files read."),
	}
}

func newLoadOptionAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"source_format":         computedStringAttribute("`NEWLINE_DELIMITED_JSON`, `CSV`, `PARQUET` or `AVRO`."),
		"encoding":              computedStringAttribute("The files' encoding, unless it is UTF-8."),
		"ignore_unknown_values": computedBoolAttribute("True when the files have values that map to no column, such as excluded keys."),
		"max_bad_records":       computedInt64Attribute("The number of records that were skipped."),
		"time_zone":             computedStringAttribute("The zone of timestamps that name none."),

		"parquet_options": schema.SingleNestedAttribute{
			Computed: true, MarkdownDescription: "Set for Parquet.",
			Attributes: map[string]schema.Attribute{
				"enable_list_inference": computedBoolAttribute("True, so that a list is a REPEATED column."),
				"enum_as_string":        computedBoolAttribute("True, so that an enum is a STRING."),
				"map_target_type":       computedStringAttribute("`ARRAY_OF_STRUCT` when the files have a map."),
			},
		},
		"use_avro_logical_types": computedBoolAttribute("True for Avro, so that dates and times are not read as integers."),
		"decimal_target_types": schema.ListAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "The types that the decimals of Parquet or Avro files need, narrowest first.",
		},
	}
}
