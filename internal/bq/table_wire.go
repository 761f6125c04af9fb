package bq

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// tableResponse is a table resource whose columns keep every property.
type tableResponse struct {
	tableResource
	Schema fieldList `json:"schema"`
}

// tableResource removes the JSON methods of bigquery.Table, so that it can be embedded.
type tableResource bigquery.Table

type fieldList struct {
	Fields schema.Schema `json:"fields"`
}

func (r *tableResponse) toLiveTable() *LiveTable {
	settings := table.Settings{
		Description:            r.Description,
		FriendlyName:           r.FriendlyName,
		Labels:                 r.Labels,
		ResourceTags:           r.ResourceTags,
		RequirePartitionFilter: r.RequirePartitionFilter,
		DefaultCollation:       r.DefaultCollation,
		DefaultRoundingMode:    r.DefaultRoundingMode,
		ExpirationTime:         r.ExpirationTime,
	}
	if p := r.TimePartitioning; p != nil {
		settings.TimePartitioning = table.TimePartitioning{Unit: p.Type, Field: p.Field}
		settings.PartitionExpirationMs = p.ExpirationMs
		settings.RequirePartitionFilter = r.RequirePartitionFilter || p.RequirePartitionFilter
	}
	if p := r.RangePartitioning; p != nil && p.Range != nil {
		settings.RangePartitioning = table.RangePartitioning{
			Field: p.Field, Start: p.Range.Start, End: p.Range.End, Interval: p.Range.Interval,
		}
	}
	if r.Clustering != nil {
		settings.Clustering = r.Clustering.Fields
	}
	if r.EncryptionConfiguration != nil {
		settings.KMSKey = r.EncryptionConfiguration.KmsKeyName
	}
	if r.TableConstraints != nil {
		settings.Constraints = constraintsFromWire(r.TableConstraints)
	}
	return &LiveTable{
		Definition: table.Definition{Columns: r.Schema.Fields, Settings: settings}, Type: r.Type, Location: r.Location,
		CreationTime: r.CreationTime, HasRows: r.NumRows > 0 || r.StreamingBuffer != nil, ETag: r.Etag,
		HasStreamingBuffer: r.StreamingBuffer != nil, OriginTime: table.ParseLineage(r.Labels, r.CreationTime),
		LastModifiedTime: int64(r.LastModifiedTime), RowCount: int64(r.NumRows), ByteCount: r.NumBytes,
		HasMaxStaleness: r.MaxStaleness != "", HasExternalStorage: r.BiglakeConfiguration != nil,
	}
}

func constraintsFromWire(wire *bigquery.TableConstraints) table.Constraints {
	var constraints table.Constraints
	if wire.PrimaryKey != nil {
		constraints.PrimaryKey = wire.PrimaryKey.Columns
	}
	for _, wireKey := range wire.ForeignKeys {
		key := table.ForeignKey{Name: wireKey.Name}
		if ref := wireKey.ReferencedTable; ref != nil {
			key.Table = table.ID{Project: ref.ProjectId, Dataset: ref.DatasetId, Table: ref.TableId}
		}
		for _, pair := range wireKey.ColumnReferences {
			key.Columns, key.Referenced = append(key.Columns, pair.ReferencingColumn), append(key.Referenced, pair.ReferencedColumn)
		}
		constraints.ForeignKeys = append(constraints.ForeignKeys, key)
	}
	return constraints
}

func constraintsToWire(constraints table.Constraints) *bigquery.TableConstraints {
	wire := &bigquery.TableConstraints{ForceSendFields: []string{"ForeignKeys"}}
	if len(constraints.PrimaryKey) > 0 {
		wire.PrimaryKey = &bigquery.TableConstraintsPrimaryKey{Columns: constraints.PrimaryKey}
	} else {
		wire.NullFields = []string{"PrimaryKey"}
	}
	for _, key := range constraints.ForeignKeys {
		wireKey := &bigquery.TableConstraintsForeignKeys{
			Name: key.Name,
			ReferencedTable: &bigquery.TableConstraintsForeignKeysReferencedTable{
				ProjectId: key.Table.Project, DatasetId: key.Table.Dataset, TableId: key.Table.Table,
			},
		}
		for i, column := range key.Columns {
			wireKey.ColumnReferences = append(wireKey.ColumnReferences,
				&bigquery.TableConstraintsForeignKeysColumnReferences{ReferencingColumn: column, ReferencedColumn: key.Referenced[i]})
		}
		wire.ForeignKeys = append(wire.ForeignKeys, wireKey)
	}
	return wire
}

func newTableReference(id table.ID) *bigquery.TableReference {
	return &bigquery.TableReference{ProjectId: id.Project, DatasetId: id.Dataset, TableId: id.Table}
}

// newTableResource returns the changed settings with their values in target, and null for those that target clears.
func newTableResource(live, target table.Settings, changed []table.Setting) *bigquery.Table {
	resource := &bigquery.Table{}
	setNullIf := func(isCleared bool, field string) {
		if isCleared {
			resource.NullFields = append(resource.NullFields, field)
		}
	}
	patchKeys := func(field string, from, to map[string]string) map[string]string {
		resource.ForceSendFields = append(resource.ForceSendFields, field)
		for key := range from {
			_, kept := to[key]
			setNullIf(!kept, field+"."+key)
		}
		return to
	}
	for _, setting := range changed {
		switch setting {
		case table.Description:
			resource.Description = target.Description
			setNullIf(target.Description == "", "Description")
		case table.FriendlyName:
			resource.FriendlyName = target.FriendlyName
			setNullIf(target.FriendlyName == "", "FriendlyName")
		case table.Labels:
			resource.Labels = patchKeys("Labels", live.Labels, target.Labels)
		case table.ResourceTags:
			resource.ResourceTags = patchKeys("ResourceTags", live.ResourceTags, target.ResourceTags)
		case table.PartitionByTime, table.PartitionExpiration:
			resource.TimePartitioning = &bigquery.TimePartitioning{
				Type: target.TimePartitioning.Unit, Field: target.TimePartitioning.Field,
				ExpirationMs: target.PartitionExpirationMs, RequirePartitionFilter: target.RequirePartitionFilter,
			}
			if target.PartitionExpirationMs == 0 && live.PartitionExpirationMs != 0 {
				resource.TimePartitioning.NullFields = []string{"ExpirationMs"}
			}
		case table.PartitionByRange:
			p := target.RangePartitioning
			resource.RangePartitioning = &bigquery.RangePartitioning{Field: p.Field, Range: &bigquery.RangePartitioningRange{
				Start: p.Start, End: p.End, Interval: p.Interval, ForceSendFields: []string{"Start", "End"},
			}}
		case table.RequirePartitionFilter:
			resource.RequirePartitionFilter = target.RequirePartitionFilter
			resource.ForceSendFields = append(resource.ForceSendFields, "RequirePartitionFilter")
		case table.Clustering:
			setNullIf(len(target.Clustering) == 0, "Clustering")
			if len(target.Clustering) > 0 {
				resource.Clustering = &bigquery.Clustering{Fields: target.Clustering}
			}
		case table.ExpirationTime:
			resource.ExpirationTime = target.ExpirationTime
			setNullIf(target.ExpirationTime == 0, "ExpirationTime")
		case table.DefaultCollation:
			resource.DefaultCollation = target.DefaultCollation
			resource.ForceSendFields = append(resource.ForceSendFields, "DefaultCollation")
		case table.DefaultRoundingMode:
			resource.DefaultRoundingMode = target.DefaultRoundingMode
			setNullIf(target.DefaultRoundingMode == "", "DefaultRoundingMode")
		case table.KMSKey:
			resource.EncryptionConfiguration = &bigquery.EncryptionConfiguration{KmsKeyName: target.KMSKey}
		case table.TableConstraints:
			resource.TableConstraints = constraintsToWire(target.Constraints)
		}
	}
	return resource
}

// encodeTable encodes a table resource, with columns if there are any.
func encodeTable(resource *bigquery.Table, columns schema.Schema) ([]byte, error) {
	text, err := resource.MarshalJSON()
	if err != nil || len(columns) == 0 {
		return text, err
	}
	var members map[string]jsontext.Value
	if err := json.Unmarshal(text, &members); err != nil {
		return nil, err
	}
	members["schema"], err = json.Marshal(fieldList{Fields: columns})
	if err != nil {
		return nil, err
	}
	return json.Marshal(members, json.Deterministic(true))
}
