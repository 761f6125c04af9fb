package provider

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

type tableIdentity struct {
	Project   types.String `tfsdk:"project"`
	DatasetID types.String `tfsdk:"dataset_id"`
	TableID   types.String `tfsdk:"table_id"`
}

func (i tableIdentity) tableID() table.ID {
	return table.ID{Project: i.Project.ValueString(), Dataset: i.DatasetID.ValueString(), Table: i.TableID.ValueString()}
}

func newTableIdentity(id table.ID) tableIdentity {
	return tableIdentity{types.StringValue(id.Project), types.StringValue(id.Dataset), types.StringValue(id.Table)}
}

type tableModel struct {
	tableIdentity

	Shape              types.String `tfsdk:"shape"`
	Schema             types.String `tfsdk:"schema"`
	DropColumns        types.Set    `tfsdk:"drop_columns"`
	RenameColumns      types.Map    `tfsdk:"rename_columns"`
	DeletionProtection types.Bool   `tfsdk:"deletion_protection"`

	AllowRewrite          types.Bool   `tfsdk:"allow_rewrite"`
	RewriteExpressions    types.Map    `tfsdk:"rewrite_expressions"`
	SnapshotDatasetID     types.String `tfsdk:"snapshot_dataset_id"`
	SnapshotRetentionDays types.Int64  `tfsdk:"snapshot_retention_days"`

	Description            types.String `tfsdk:"description"`
	FriendlyName           types.String `tfsdk:"friendly_name"`
	Labels                 types.Map    `tfsdk:"labels"`
	ResourceTags           types.Map    `tfsdk:"resource_tags"`
	TimePartitioning       types.Object `tfsdk:"time_partitioning"`
	RangePartitioning      types.Object `tfsdk:"range_partitioning"`
	RequirePartitionFilter types.Bool   `tfsdk:"require_partition_filter"`
	Clustering             types.List   `tfsdk:"clustering"`
	ExpirationTime         types.Int64  `tfsdk:"expiration_time"`
	Encryption             types.Object `tfsdk:"encryption_configuration"`
	Constraints            types.Object `tfsdk:"table_constraints"`

	ID              types.String `tfsdk:"id"`
	Location        types.String `tfsdk:"location"`
	Columns         types.Map    `tfsdk:"columns"` // always null here: see server
	EffectiveSchema types.String `tfsdk:"effective_schema"`
	EffectiveLabels types.Map    `tfsdk:"effective_labels"`
	SnapshotID      types.String `tfsdk:"snapshot_id"`

	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

type timePartitioningModel struct {
	Type         types.String `tfsdk:"type"`
	Field        types.String `tfsdk:"field"`
	ExpirationMs types.Int64  `tfsdk:"expiration_ms"`
}

type rangePartitioningModel struct {
	Field string     `tfsdk:"field"`
	Range rangeModel `tfsdk:"range"`
}

type rangeModel struct {
	Start    int64 `tfsdk:"start"`
	End      int64 `tfsdk:"end"`
	Interval int64 `tfsdk:"interval"`
}

type encryptionModel struct {
	KMSKeyName string `tfsdk:"kms_key_name"`
}

type constraintsModel struct {
	PrimaryKey  *primaryKeyModel  `tfsdk:"primary_key"`
	ForeignKeys []foreignKeyModel `tfsdk:"foreign_keys"`
}

type primaryKeyModel struct {
	Columns []string `tfsdk:"columns"`
}

type foreignKeyModel struct {
	Name    types.String         `tfsdk:"name"`
	Table   referencedTableModel `tfsdk:"referenced_table"`
	Columns []columnPairModel    `tfsdk:"column_references"`
}

type referencedTableModel struct {
	Project string `tfsdk:"project_id"`
	Dataset string `tfsdk:"dataset_id"`
	Table   string `tfsdk:"table_id"`
}

type columnPairModel struct {
	Referencing string `tfsdk:"referencing_column"`
	Referenced  string `tfsdk:"referenced_column"`
}

// isProtected is also true if deletion_protection is null.
func (m *tableModel) isProtected() bool { return !m.DeletionProtection.Equal(types.BoolValue(false)) }

func (m *tableModel) decodeEdits() evolve.Edits {
	return evolve.Edits{
		Drop: getKnownStrings(m.DropColumns), Rename: getKnownStringMap(m.RenameColumns), Expressions: getKnownStringMap(m.RewriteExpressions),
	}
}

// getColumnsArgument returns whichever of shape and schema is set.
func (m *tableModel) getColumnsArgument() (name string, value types.String, parse func(string) (schema.Schema, error)) {
	if m.Shape.IsNull() {
		return "schema", m.Schema, schema.Parse
	}
	return "shape", m.Shape, schema.ParseShape
}

// listSettingValues returns the value of each setting.
func (m *tableModel) listSettingValues(ctx context.Context, diags *diag.Diagnostics) map[table.Setting]attr.Value {
	return map[table.Setting]attr.Value{
		table.Description:            m.Description,
		table.FriendlyName:           m.FriendlyName,
		table.Labels:                 m.Labels,
		table.ResourceTags:           m.ResourceTags,
		table.PartitionByTime:        m.TimePartitioning,
		table.PartitionExpiration:    decodeObject[timePartitioningModel](ctx, m.TimePartitioning, diags).ExpirationMs,
		table.PartitionByRange:       m.RangePartitioning,
		table.RequirePartitionFilter: m.RequirePartitionFilter,
		table.Clustering:             m.Clustering,
		table.ExpirationTime:         m.ExpirationTime,
		table.KMSKey:                 m.Encryption,
		table.TableConstraints:       m.Constraints,
	}
}

// decodeSettings returns the model's settings, with the zero value for a null or unknown one.
func (m *tableModel) decodeSettings(ctx context.Context, diags *diag.Diagnostics) table.Settings {
	ranges := decodeObject[rangePartitioningModel](ctx, m.RangePartitioning, diags)
	settings := table.Settings{
		Description:  m.Description.ValueString(),
		FriendlyName: m.FriendlyName.ValueString(),
		Labels:       getKnownStringMap(m.Labels),
		ResourceTags: getKnownStringMap(m.ResourceTags),
		RangePartitioning: table.RangePartitioning{
			Field: ranges.Field, Start: ranges.Range.Start, End: ranges.Range.End, Interval: ranges.Range.Interval,
		},
		RequirePartitionFilter: m.RequirePartitionFilter.ValueBool(),
		Clustering:             getKnownStrings(m.Clustering),
		ExpirationTime:         m.ExpirationTime.ValueInt64(),
		KMSKey:                 decodeObject[encryptionModel](ctx, m.Encryption, diags).KMSKeyName,
		Constraints:            decodeObject[constraintsModel](ctx, m.Constraints, diags).toConstraints(),
	}
	if !m.TimePartitioning.IsNull() {
		time := decodeObject[timePartitioningModel](ctx, m.TimePartitioning, diags)
		settings.TimePartitioning = table.TimePartitioning{Unit: time.getUnit().ValueString(), Field: time.Field.ValueString()}
		settings.PartitionExpirationMs = time.ExpirationMs.ValueInt64()
	}
	return settings
}

func (m timePartitioningModel) getUnit() types.String {
	if m.Type.IsNull() {
		return types.StringValue(defaultPartitionUnit)
	}
	return m.Type
}

// setSetting writes one live setting into the model. Of labels and tags it writes
// only the keys that the model has, unless the map is null.
func (m *tableModel) setSetting(ctx context.Context, setting table.Setting, live table.Settings, diags *diag.Diagnostics) {
	switch setting {
	case table.Description:
		m.Description = types.StringValue(live.Description)
	case table.FriendlyName:
		m.FriendlyName = types.StringValue(live.FriendlyName)
	case table.Labels:
		m.Labels = selectRecordedKeys(m.Labels, live.Labels)
	case table.ResourceTags:
		m.ResourceTags = selectRecordedKeys(m.ResourceTags, live.ResourceTags)
	case table.PartitionByTime, table.PartitionExpiration:
		time := live.TimePartitioning
		m.TimePartitioning = encodeObject(ctx, m.TimePartitioning, time.Unit != "", timePartitioningModel{
			Type: types.StringValue(time.Unit), Field: nullIfEmpty(time.Field), ExpirationMs: types.Int64Value(live.PartitionExpirationMs),
		}, diags)
	case table.PartitionByRange:
		ranges := live.RangePartitioning
		m.RangePartitioning = encodeObject(ctx, m.RangePartitioning, ranges.Field != "",
			rangePartitioningModel{ranges.Field, rangeModel{ranges.Start, ranges.End, ranges.Interval}}, diags)
	case table.RequirePartitionFilter:
		m.RequirePartitionFilter = types.BoolValue(live.RequirePartitionFilter)
	case table.Clustering:
		clustering, listDiags := types.ListValueFrom(ctx, types.StringType, append([]string{}, live.Clustering...))
		m.Clustering = clustering
		diags.Append(listDiags...)
	case table.ExpirationTime:
		m.ExpirationTime = types.Int64Value(live.ExpirationTime)
	case table.KMSKey:
		m.Encryption = encodeObject(ctx, m.Encryption, live.KMSKey != "", encryptionModel{live.KMSKey}, diags)
	case table.TableConstraints:
		keys := newConstraintsModel(live.Constraints)
		m.Constraints = encodeObject(ctx, m.Constraints, keys.PrimaryKey != nil || keys.ForeignKeys != nil, keys, diags)
	}
}

// maxDiffedColumns is the maximum number of columns at one level that a plan compares individually.
const maxDiffedColumns = 1000

// newSchemaValue returns the JSON of a table's columns for state. Terraform's diff of two JSON
// arrays takes quadratic time and memory, and a leading space makes it treat one as text.
func newSchemaValue(text string, columns schema.Schema) types.String {
	if countWidestLevel(columns) > maxDiffedColumns && !strings.HasPrefix(text, " ") {
		text = " " + text
	}
	return types.StringValue(text)
}

func countWidestLevel(columns schema.Schema) int {
	widest := len(columns)
	for i := range columns {
		widest = max(widest, countWidestLevel(columns[i].Fields))
	}
	return widest
}

func selectRecordedKeys(recorded types.Map, live map[string]string) types.Map {
	if !recorded.IsNull() {
		own := recorded.Elements()
		live = maps.Clone(live)
		maps.DeleteFunc(live, func(key, _ string) bool { return own[key] == nil })
	}
	return newStringMapValue(live)
}

func (m constraintsModel) toConstraints() table.Constraints {
	var constraints table.Constraints
	if m.PrimaryKey != nil {
		constraints.PrimaryKey = m.PrimaryKey.Columns
	}
	for _, model := range m.ForeignKeys {
		key := table.ForeignKey{Name: model.Name.ValueString(), Table: table.ID(model.Table)}
		for _, pair := range model.Columns {
			key.Columns, key.Referenced = append(key.Columns, pair.Referencing), append(key.Referenced, pair.Referenced)
		}
		constraints.ForeignKeys = append(constraints.ForeignKeys, key)
	}
	return constraints
}

func newConstraintsModel(constraints table.Constraints) constraintsModel {
	var m constraintsModel
	if len(constraints.PrimaryKey) > 0 {
		m.PrimaryKey = &primaryKeyModel{Columns: slices.Clone(constraints.PrimaryKey)}
	}
	for _, key := range constraints.ForeignKeys {
		model := foreignKeyModel{Name: nullIfEmpty(key.Name), Table: referencedTableModel(key.Table)}
		for i, column := range key.Columns {
			model.Columns = append(model.Columns, columnPairModel{column, key.Referenced[i]})
		}
		m.ForeignKeys = append(m.ForeignKeys, model)
	}
	return m
}
