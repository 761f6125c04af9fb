package sandbox

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// The values of tableResource.Type.
const (
	baseTable        = "TABLE"
	view             = "VIEW"
	materializedView = "MATERIALIZED_VIEW"
	snapshotTable    = "SNAPSHOT"
	externalTable    = "EXTERNAL"
)

type tableResource struct {
	Kind string `json:"kind"`
	version
	ID                string              `json:"id"`
	SelfLink          string              `json:"selfLink"`
	Reference         tableRef            `json:"tableReference"`
	Type              string              `json:"type"`
	Location          string              `json:"location"`
	FriendlyName      string              `json:"friendlyName,omitzero"`
	Description       string              `json:"description,omitzero"`
	Labels            map[string]string   `json:"labels,omitempty"`
	ResourceTags      map[string]string   `json:"resourceTags,omitempty"`
	Schema            tableSchema         `json:"schema,omitzero"`
	TimePartitioning  *timePartitioning   `json:"timePartitioning,omitzero"`
	RangePartitioning *rangePartitioning  `json:"rangePartitioning,omitzero"`
	RequireFilter     bool                `json:"requirePartitionFilter,omitzero"`
	Clustering        clustering          `json:"clustering,omitzero"`
	Constraints       constraints         `json:"tableConstraints,omitzero"`
	Expiration        data.Int            `json:"expirationTime,omitzero"`
	Collation         *string             `json:"defaultCollation,omitempty"` // "" overrides the dataset's default
	RoundingMode      string              `json:"defaultRoundingMode,omitzero"`
	Encryption        encryptionConfig    `json:"encryptionConfiguration,omitzero"`
	View              *viewDefinition     `json:"view,omitzero"`
	MaterializedView  *viewDefinition     `json:"materializedView,omitzero"`
	External          jsontext.Value      `json:"externalDataConfiguration,omitempty"`
	Snapshot          *snapshotDefinition `json:"snapshotDefinition,omitzero"`
	Clone             *cloneDefinition    `json:"cloneDefinition,omitzero"`
	NumPartitions     int                 `json:"numPartitions,omitzero,string"`
	NumRows           data.Int            `json:"numRows"`
	NumBytes          data.Int            `json:"numBytes"`
	StreamingBuffer   *streamingBuffer    `json:"streamingBuffer,omitzero"`
	Unknown           data.Unknown        `json:",embed"`
}

type tableSchema struct {
	Fields []data.Field `json:"fields"`
}

type clustering struct {
	Fields []string `json:"fields,omitempty"`
}

// IsZero makes an empty list read back as absent, as do the IsZero methods below.
func (c clustering) IsZero() bool { return len(c.Fields) == 0 }

type primaryKey struct {
	Columns []string `json:"columns"`
}

func (k primaryKey) IsZero() bool { return len(k.Columns) == 0 }

func (c constraints) IsZero() bool { return c.PrimaryKey.IsZero() && len(c.ForeignKeys) == 0 }

type constraints struct {
	PrimaryKey  primaryKey   `json:"primaryKey,omitzero"`
	ForeignKeys []foreignKey `json:"foreignKeys,omitempty"`
}

type foreignKey struct {
	Name    string   `json:"name,omitzero"`
	Table   tableRef `json:"referencedTable"`
	Columns []struct {
		Referencing string `json:"referencingColumn"`
		Referenced  string `json:"referencedColumn"`
	} `json:"columnReferences"`
}

type viewDefinition struct {
	Query   string       `json:"query"`
	Legacy  *bool        `json:"useLegacySql,omitzero"`
	Unknown data.Unknown `json:",embed"`
}

type streamingBuffer struct {
	Rows data.Int `json:"estimatedRows"`
}

// table is one version of a table. Versions share the rows that they have in common.
type table struct {
	tableResource
	rows             []data.Row
	ingestions       []ingestion     // one for each row
	bufferedRowCount int             // number of rows in the streaming buffer
	insertIDs        map[string]bool // shared by all versions, and guarded by the table's lock
	writeTime        time.Time
	previous         *table

	rowPolicies      []rowAccessPolicy
	hadRowPolicies   bool
	iamPolicy        iamPolicy
	indexes          []tableIndex
	upsertWatermark  time.Time // set while change data capture is active
	namingTime       time.Time // when this table was created under, or renamed to, its name
	cloneDepth       int
	hasDroppedColumn bool
	// keepsVersion stores a change without a new etag or lastModifiedTime, where BigQuery does not promise them.
	keepsVersion bool
}

// ingestion records how a row was written.
type ingestion struct {
	time     time.Time
	buffered bool
}

type encryptionConfig struct {
	KeyName string `json:"kmsKeyName"`
}

func (t *table) checkIsBaseTable() error {
	if t.Type != baseTable {
		return t.newTypeError()
	}
	return nil
}

func (t *table) newTypeError() error {
	return newInvalidError("%s is not allowed for this operation because it currently has type %s.", t.Reference, t.Type)
}

func (t *table) storesRows() bool { return t.Type == baseTable || t.Type == snapshotTable }

func (t *table) fields() []data.Field { return t.Schema.Fields }

func (t *table) isExpired() bool {
	return t.Expiration != 0 && int64(t.Expiration) <= time.Now().UnixMilli()
}

func (t *table) newVersion() *table {
	next := *t
	next.previous, next.keepsVersion = t, false
	return &next
}

// findColumn returns the index of a top-level column, or -1.
func (t *table) findColumn(name string) int {
	name = data.Fold(name)
	return slices.IndexFunc(t.fields(), func(f data.Field) bool { return data.Fold(f.Name) == name })
}

func (t *table) appendRows(rows []data.Row, ingestionTime time.Time) {
	t.ingestRows(rows, ingestion{time: ingestionTime})
}

func (t *table) ingestRows(rows []data.Row, in ingestion) {
	if in.buffered {
		t.bufferedRowCount += len(rows)
	}
	t.rows = append(t.rows, rows...)
	t.ingestions = append(t.ingestions, slices.Repeat([]ingestion{in}, len(rows))...)
	t.NumRows += data.Int(len(rows))
	t.NumBytes += countRowBytes(t.fields(), rows...)
}

// retainRows removes the rows for whose index shouldKeep is false.
func (t *table) retainRows(shouldKeep func(i int) bool) {
	var rows []data.Row
	var ingestions []ingestion
	t.bufferedRowCount = 0
	for i, row := range t.rows {
		if !shouldKeep(i) {
			continue
		}
		rows, ingestions = append(rows, row), append(ingestions, t.ingestions[i])
		if t.ingestions[i].buffered {
			t.bufferedRowCount++
		}
	}
	t.rows, t.ingestions = rows, ingestions
	t.NumRows, t.NumBytes = data.Int(len(rows)), countRowBytes(t.fields(), rows...)
}

// countRowBytes is the logical size by which queries are billed.
func countRowBytes(fields []data.Field, rows ...data.Row) (total data.Int) {
	for i := range fields {
		total += countColumnBytes(fields, i, rows)
	}
	return total
}

func countColumnBytes(fields []data.Field, i int, rows []data.Row) (total data.Int) {
	f, kind := &fields[i], fields[i].Kind()
	for _, row := range rows {
		if f.Mode != data.Repeated {
			total += countValueBytes(f, kind, row.At(i))
			continue
		}
		for _, item := range row.At(i).Items {
			total += countValueBytes(f, kind, item)
		}
	}
	return total
}

func countValueBytes(f *data.Field, kind data.Kind, v data.Value) data.Int {
	if !v.Valid {
		return 0
	}
	switch kind {
	case data.Struct:
		return countRowBytes(f.Fields, v.Items)
	case data.String, data.Bytes, data.JSON, data.Geography:
		return data.Int(2 + len(v.Text))
	case data.Bool:
		return 1
	case data.Numeric, data.Interval, data.Range:
		return 16
	case data.BigNumeric:
		return 32
	default:
		return 8
	}
}

// resource returns the tables.get response for t.
func (t *table) resource() *tableResource {
	r := t.tableResource
	r.NumPartitions = len(t.countRowsByPartition(0))
	if t.bufferedRowCount > 0 {
		r.StreamingBuffer = &streamingBuffer{data.Int(t.bufferedRowCount)}
		r.NumRows -= data.Int(t.bufferedRowCount)
	}
	return &r
}
