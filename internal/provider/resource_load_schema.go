package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

func (r *loadResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"dataset_id": schema.StringAttribute{
			Required: true, Validators: []validator.String{nameValidator(table.CheckDatasetID)},
			MarkdownDescription: "The table's dataset.",
		},
		"table_id": schema.StringAttribute{
			Required: true, Validators: []validator.String{nameValidator(table.CheckTableID)},
			MarkdownDescription: "The table, which must exist by the time of the load. Naming another table loads the files there too.",
		},
		"files": schema.ListAttribute{
			Required: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.SizeAtLeast(1), listvalidator.NoNullValues()},
			MarkdownDescription: "Files, directories, globs and `gs://` URIs, as in `bqschema_inferred`. Each plan looks for new and changed files.",
		},
		"project": schema.StringAttribute{
			Optional: true, Computed: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
			MarkdownDescription: "The table's project, which also runs the jobs. By default it is the provider's.",
		},
		"write_disposition": schema.StringAttribute{
			Optional: true, Computed: true, Default: stringdefault.StaticString(string(bq.WriteEmpty)),
			Validators: []validator.String{stringvalidator.OneOf(slices.Sorted(maps.Keys(load.Dispositions))...)},
			MarkdownDescription: "`WRITE_EMPTY`, the default, loads only into a table without rows. `WRITE_APPEND` adds the files whose " +
				"content has not been loaded yet. Under both, a loaded file that changes is an error. `WRITE_TRUNCATE` (or `WRITE_TRUNCATE_DATA`) " +
				"replaces all of the table's rows whenever the files change, and keeps its columns, policy tags and keys.",
		},
		"on_duplicate_content": optionalEnumAttribute("What to do with a new file that has the same content as another present file: "+
			"`error`, the default, fails the plan, `skip` loads the content once, and `load` loads both. One file under two paths loads once.",
			load.DuplicatePolicies),
		"recreated_table": schema.SingleNestedAttribute{
			Optional: true,
			MarkdownDescription: "Answers the error about a table that was created again elsewhere and has rows. " +
				"It applies to that one table, and can be removed after the apply.",
			Attributes: map[string]schema.Attribute{
				"creation_time": schema.Int64Attribute{Required: true, MarkdownDescription: "The table's creation time, as the error gives it."},
				"contains_loaded_rows": schema.BoolAttribute{
					Required: true, MarkdownDescription: "Whether the table has the rows of the loaded files. If not, they are loaded again.",
				},
			},
		},

		"file_count": schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of file names recorded as loaded or skipped."},
		"row_count":  schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of rows that BigQuery loaded from them."},
	}
	var singleOptions []path.Expression
	for name, attribute := range listReadingAttributes() {
		attributes[name], singleOptions = attribute, append(singleOptions, path.MatchRoot(name))
	}
	attributes["reading_options"] = schema.StringAttribute{
		Optional: true, Validators: []validator.String{stringvalidator.ConflictsWith(singleOptions...)},
		MarkdownDescription: "The `reading_options` output of the `bqschema_inferred` that the table follows, so that the files are read " +
			"as they were for inference. It replaces `format`, `csv`, `time_zone`, `overrides` and the other reading options.",
	}
	attributes["overrides"] = schema.DynamicAttribute{
		Optional: true,
		MarkdownDescription: "The `overrides` of the `bqschema_inferred` that the table follows. They map keys and values to " +
			"its columns, and never change a column.",
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Loads files into a table, each of them once. Columns are matched by name, and every value is checked against " +
			"the table before a row is sent. Files that BigQuery can read are sent unchanged; the others are converted. " +
			"Destroying this resource deletes no rows. See [loading files](../guides/loading.md).",
		Attributes: attributes,
		Blocks: map[string]schema.Block{
			"timeouts": newTimeoutsBlock(ctx, timeouts.Opts{
				Create: true, CreateDescription: "How long the first load may take, such as `3h`. Defaults to `60m`.",
				Read: true, ReadDescription: "How long to keep trying to refresh. Defaults to `5m`.",
				Update: true, UpdateDescription: "How long a later load may take. Defaults to `60m`.",
			}),
		},
	}
}
