package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const (
	defaultPartitionUnit         = "DAY"
	defaultSnapshotRetentionDays = 30
	maxSnapshotRetentionDays     = 36_500
)

// Settings are Optional and Computed, so that one that was never configured
// shows its live value. ModifyPlan plans every computed value.
func (r *tableResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	notEmpty := []validator.String{stringvalidator.LengthAtLeast(1)}
	notNegative := []validator.Int64{int64validator.AtLeast(0)}
	resp.Schema = schema.Schema{
		MarkdownDescription: "A BigQuery table that follows its samples, or a declared schema, without losing data. A column is " +
			"dropped only if `drop_columns` names it, and the rows are rewritten only if `allow_rewrite` is set. A setting that was " +
			"never configured keeps its live value; one that is removed from the configuration is cleared. " +
			"See [how tables evolve](../guides/table-evolution.md).",
		Attributes: map[string]schema.Attribute{
			"dataset_id": schema.StringAttribute{
				Required: true, Validators: []validator.String{nameValidator(table.CheckDatasetID)},
				MarkdownDescription: "The table's dataset, which must exist. Changing it replaces the table.",
			},
			"table_id": schema.StringAttribute{
				Required: true, Validators: []validator.String{nameValidator(table.CheckTableID)},
				MarkdownDescription: "The table's name. Changing it replaces the table.",
			},
			"project": schema.StringAttribute{
				Optional: true, Computed: true, Validators: notEmpty,
				MarkdownDescription: "The table's project, by default the provider's. Changing it replaces the table.",
			},
			"shape": schema.StringAttribute{
				Optional: true, Computed: true, Sensitive: true,
				Validators: []validator.String{stringvalidator.ConflictsWith(path.MatchRoot("schema"))},
				MarkdownDescription: "The `shape` of a `bqschema_inferred`. The table is extended to accept those samples, and a column " +
					"keeps its type as long as it can represent them. Set this or `schema`. It contains no sample values, and is marked " +
					"sensitive only to keep plans short: read `columns` there.",
			},
			"schema": schema.StringAttribute{
				Optional: true, Computed: true, Sensitive: true,
				MarkdownDescription: "A BigQuery schema in JSON or YAML, whose columns get exactly the declared types. Columns and column " +
					"properties that it omits stay in the table. A new table needs this or `shape`; without either, an existing " +
					"table keeps its columns. It is marked sensitive only to keep plans short.",
			},
			"drop_columns": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Columns to drop, with their values. A dotted path requires `allow_rewrite`. Each entry applies once.",
			},
			"rename_columns": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Columns to rename, from the old path to the new name. A dotted path requires `allow_rewrite`. " +
					"Each entry applies once.",
			},
			"allow_rewrite": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Permits a rewrite of the table for changes that BigQuery cannot make in place. A rewrite takes " +
					"a snapshot, checks that every stored value converts without loss, and replaces the table with a converted " +
					"copy. Writers must pause meanwhile. Defaults to false.",
			},
			"rewrite_expressions": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "SQL for conversions that are not lossless, by the column's new path. In it, `old_value` is the " +
					"stored value, and top-level columns have their old names. An entry applies once, when its column is added or " +
					"changes its name, type or mode.",
			},
			"snapshot_dataset_id": schema.StringAttribute{
				Optional: true, Validators: []validator.String{nameValidator(table.CheckDatasetID)},
				MarkdownDescription: "The dataset for the snapshot that a rewrite takes, in the table's project and location. " +
					"Whoever can read that dataset can read the snapshot. Defaults to the table's dataset.",
			},
			"snapshot_retention_days": schema.Int64Attribute{
				Optional: true, Validators: []validator.Int64{int64validator.Between(1, maxSnapshotRetentionDays)},
				MarkdownDescription: "The number of days after which the snapshot of a rewrite expires. Defaults to 30.",
			},
			"deletion_protection": schema.BoolAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "While this is true in state, a plan fails if it would destroy or replace the table, or set " +
					"or shorten an expiration. Defaults to true.",
			},
			"description":   schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The table's description."},
			"friendly_name": schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "A display name for the table."},
			"labels": schema.MapAttribute{
				Optional: true, Computed: true, ElementType: types.StringType,
				MarkdownDescription: "Labels, in addition to the provider's `default_labels`. Labels set outside Terraform are kept.",
			},
			"resource_tags": schema.MapAttribute{
				Optional: true, Computed: true, ElementType: types.StringType,
				MarkdownDescription: "Tags, from a namespaced key such as `123456789012/environment` to a value's short name. " +
					"Tags set outside Terraform are kept.",
			},
			"time_partitioning": schema.SingleNestedAttribute{
				Optional: true, Computed: true,
				Validators:          []validator.Object{objectvalidator.ConflictsWith(path.MatchRoot("range_partitioning"))},
				MarkdownDescription: "Partitions the table by time. Changing `type` or `field` requires `allow_rewrite`.",
				Attributes: map[string]schema.Attribute{
					"type": schema.StringAttribute{
						Optional: true, Computed: true,
						Validators:          []validator.String{stringvalidator.OneOf("HOUR", defaultPartitionUnit, "MONTH", "YEAR")},
						MarkdownDescription: "`HOUR`, `DAY` (the default), `MONTH` or `YEAR`.",
					},
					"field": schema.StringAttribute{
						Optional: true, Validators: notEmpty,
						MarkdownDescription: "A top-level TIMESTAMP, DATETIME or DATE column. Without one, rows are partitioned by ingestion time.",
					},
					"expiration_ms": schema.Int64Attribute{
						Optional: true, Computed: true, Validators: notNegative,
						MarkdownDescription: "The age in milliseconds at which BigQuery deletes a partition, or 0 for never. " +
							"A new table inherits its dataset's default.",
					},
				},
			},
			"range_partitioning": newRangePartitioningAttribute(),
			"require_partition_filter": schema.BoolAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "Makes BigQuery reject queries that do not filter on the partitioning column.",
			},
			"clustering": schema.ListAttribute{
				Optional: true, Computed: true, ElementType: types.StringType,
				MarkdownDescription: "Up to four top-level columns to cluster by. A change applies to new rows.",
			},
			"expiration_time": schema.Int64Attribute{
				Optional: true, Computed: true, Validators: notNegative,
				MarkdownDescription: "When BigQuery deletes the table, in milliseconds since 1970, or 0 for never. " +
					"A new table inherits its dataset's default.",
			},
			"encryption_configuration": schema.SingleNestedAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "A customer-managed key. It can be replaced later, but not added or removed. " +
					"A new table inherits its dataset's default.",
				Attributes: map[string]schema.Attribute{
					"kms_key_name": schema.StringAttribute{
						Required: true, Validators: notEmpty,
						MarkdownDescription: "The key, as `projects/P/locations/L/keyRings/R/cryptoKeys/K`.",
					},
				},
			},
			"table_constraints": newTableConstraintsAttribute(),

			"id":       schema.StringAttribute{Computed: true, MarkdownDescription: "`projects/PROJECT/datasets/DATASET/tables/TABLE`."},
			"location": schema.StringAttribute{Computed: true, MarkdownDescription: "Where the table is stored, which its dataset determines."},
			"columns": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "Each column's dotted path with its mode and type, such as `REPEATED STRING`: the table as " +
					"last refreshed, plus the planned changes.",
			},
			"effective_schema": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "The same columns as BigQuery schema JSON, with all their properties. It is marked sensitive only " +
					"to keep plans short. Other resources accept it as it is; an output or `for_each` needs `nonsensitive()`.",
			},
			"snapshot_id": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "The snapshot that the last rewrite took, as `PROJECT.DATASET.TABLE`, or null. It may have expired.",
			},
			"effective_labels": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "All of the table's labels, wherever they were set.",
			},
		},
		Blocks: map[string]schema.Block{
			"timeouts": newTimeoutsBlock(ctx, timeouts.Opts{
				Create: true, CreateDescription: "How long to retry creating the table, such as `90s`. Defaults to `20m`.",
				Read: true, ReadDescription: "How long to retry refreshing it. Defaults to `5m`.",
				Update: true, UpdateDescription: "How long all steps of an update may take. Defaults to `20m`, or `12h` with a rewrite.",
				Delete: true, DeleteDescription: "How long to retry deleting it. Defaults to `20m`.",
			}),
		},
	}
}

func newRangePartitioningAttribute() schema.SingleNestedAttribute {
	return schema.SingleNestedAttribute{
		Optional: true, Computed: true,
		MarkdownDescription: "Partitions the table by ranges of an integer. A change requires `allow_rewrite`.",
		Attributes: map[string]schema.Attribute{
			"field": schema.StringAttribute{
				Required: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
				MarkdownDescription: "A top-level INTEGER column.",
			},
			"range": schema.SingleNestedAttribute{
				Required: true, MarkdownDescription: "The ranges, at most 10,000 of them.",
				Attributes: map[string]schema.Attribute{
					"start":    schema.Int64Attribute{Required: true, MarkdownDescription: "The first value of the first range."},
					"end":      schema.Int64Attribute{Required: true, MarkdownDescription: "The first value after the last range."},
					"interval": schema.Int64Attribute{Required: true, MarkdownDescription: "The width of each range."},
				},
			},
		},
	}
}

func newTableConstraintsAttribute() schema.SingleNestedAttribute {
	requiredString := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Required: true, MarkdownDescription: description}
	}
	notEmpty := []validator.List{listvalidator.SizeAtLeast(1)}
	return schema.SingleNestedAttribute{
		Optional: true, Computed: true,
		MarkdownDescription: "Primary and foreign keys. BigQuery uses them to plan joins, and does not enforce them.",
		Attributes: map[string]schema.Attribute{
			"primary_key": schema.SingleNestedAttribute{
				Optional: true, MarkdownDescription: "The primary key.",
				Attributes: map[string]schema.Attribute{
					"columns": schema.ListAttribute{
						Required: true, ElementType: types.StringType, Validators: notEmpty,
						MarkdownDescription: "Up to 16 top-level columns.",
					},
				},
			},
			"foreign_keys": schema.ListNestedAttribute{
				Optional: true, MarkdownDescription: "The foreign keys.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"name": schema.StringAttribute{Optional: true, MarkdownDescription: "The constraint's name."},
					"referenced_table": schema.SingleNestedAttribute{
						Required: true, MarkdownDescription: "The table whose primary key this key refers to.",
						Attributes: map[string]schema.Attribute{
							"project_id": requiredString("Its project."),
							"dataset_id": requiredString("Its dataset."),
							"table_id":   requiredString("Its name."),
						},
					},
					"column_references": schema.ListNestedAttribute{
						Required: true, Validators: notEmpty, MarkdownDescription: "One pair for each column of the key.",
						NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
							"referencing_column": requiredString("A column of this table."),
							"referenced_column":  requiredString("The column of the other table that it refers to."),
						}},
					},
				}},
			},
		},
	}
}

func (r *tableResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"project":    identityschema.StringAttribute{OptionalForImport: true, Description: "The table's project, by default the provider's."},
		"dataset_id": identityschema.StringAttribute{RequiredForImport: true, Description: "The table's dataset."},
		"table_id":   identityschema.StringAttribute{RequiredForImport: true, Description: "The table's name."},
	}}
}
