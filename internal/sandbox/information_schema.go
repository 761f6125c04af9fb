package sandbox

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// IndexKind is the INFORMATION_SCHEMA view that lists an index.
type IndexKind string

// The kinds of index.
const (
	SearchIndex IndexKind = "SEARCH_INDEXES"
	VectorIndex IndexKind = "VECTOR_INDEXES"
)

type tableIndex struct {
	kind IndexKind
	name string
}

// AddIndex records an index on a table. Renaming or overwriting the table drops it.
func (s *Server) AddIndex(project, dataset, name string, kind IndexKind, indexName string) error {
	_, err := s.changeTable(tableRef{project, dataset, name}, func(t *table) error {
		t.indexes, t.keepsVersion = append(slices.Clip(t.indexes), tableIndex{kind, indexName}), true
		return t.checkIsBaseTable()
	})
	return err
}

// StartChangeDataCapture marks a table as having upserts that are not yet merged. It then has an
// upsert_stream_apply_watermark in INFORMATION_SCHEMA.TABLES, and cannot be copied.
func (s *Server) StartChangeDataCapture(project, dataset, name string) error {
	_, err := s.changeTable(tableRef{project, dataset, name}, func(t *table) error {
		if t.Constraints.PrimaryKey.IsZero() {
			return newInvalidError("Change data capture requires a primary key")
		}
		t.upsertWatermark, t.keepsVersion = time.Now(), true
		return nil
	})
	return err
}

// metadataView is a view of a dataset's INFORMATION_SCHEMA. Its rows start with the table's three name parts.
type metadataView struct {
	namePrefix string // of the catalog and schema columns
	columns    []data.Field
	buildRows  func(t *table) []data.Row
}

func findMetadataView(name string) (metadataView, bool) {
	switch name {
	case "TABLES":
		columns := []data.Field{{Name: "table_type", Type: "STRING"}, {Name: "upsert_stream_apply_watermark", Type: "TIMESTAMP"}}
		return metadataView{"table", columns, (*table).buildTableRows}, true
	case "PARTITIONS":
		columns := []data.Field{{Name: "partition_id", Type: "STRING"}, {Name: "total_rows", Type: "INT64"}}
		return metadataView{"table", columns, (*table).buildPartitionRows}, true
	case string(SearchIndex), string(VectorIndex):
		columns := []data.Field{{Name: "index_name", Type: "STRING"}, {Name: "index_status", Type: "STRING"}}
		return metadataView{"index", columns, func(t *table) []data.Row { return t.buildIndexRows(IndexKind(name)) }}, true
	default:
		return metadataView{}, false
	}
}

// readMetadataView returns the contents of [PROJECT.]DATASET.INFORMATION_SCHEMA.VIEW.
// That name has one more part than a table's, so ref.Project contains [PROJECT.]DATASET.
func (b *binder) readMetadataView(text *source, ref tableRef) (zetasql.Table, error) {
	view, found := findMetadataView(ref.Table)
	if !found || strings.Contains(ref.Project, "region-") {
		return zetasql.Table{}, newUnsupportedError("%s.INFORMATION_SCHEMA.%s", ref.Project, ref.Table)
	}
	dataset := text.resolveName([]string{ref.Project, ref.Table}).dataset()
	if err := b.resolveLocation(&b.job.Reference, dataset); err != nil {
		return zetasql.Table{}, err
	}
	tables, err := b.listDatasetTables(dataset)
	var columns []data.Field
	for _, name := range []string{view.namePrefix + "_catalog", view.namePrefix + "_schema", "table_name"} {
		columns = append(columns, data.Field{Name: name, Type: "STRING"})
	}
	contents := zetasql.Table{Columns: data.Members(append(columns, view.columns...))}
	for _, t := range tables {
		names := data.Row{data.Scalar(dataset.Project), data.Scalar(dataset.Dataset), data.Scalar(t.Reference.Table)}
		for _, row := range view.buildRows(t) {
			contents.Rows = append(contents.Rows, slices.Concat(names, row))
		}
	}
	b.Processed += minBilledBytes
	return contents, err
}

func (t *table) buildTableRows() []data.Row {
	row := data.Row{data.Scalar(strings.ReplaceAll(t.Type, "_", " ")), {}}
	switch {
	case t.Clone != nil:
		row[0].Text = "CLONE"
	case t.Type == baseTable:
		row[0].Text = "BASE TABLE"
	}
	if !t.upsertWatermark.IsZero() {
		row[1] = data.TimeValue(data.Timestamp, t.upsertWatermark)
	}
	return []data.Row{row}
}

func (t *table) buildPartitionRows() []data.Row {
	if !t.isPartitioned() {
		return []data.Row{{{}, data.Scalar(strconv.Itoa(len(t.rows)))}}
	}
	var rows []data.Row
	counts := t.countRowsByPartition(0)
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		rows = append(rows, data.Row{data.Scalar(id), data.Scalar(strconv.Itoa(counts[id]))})
	}
	return rows
}

func (t *table) buildIndexRows(kind IndexKind) []data.Row {
	var rows []data.Row
	for _, index := range t.indexes {
		if index.kind == kind {
			rows = append(rows, data.Row{data.Scalar(index.name), data.Scalar("ACTIVE")})
		}
	}
	return rows
}
