package rows

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

// query is a Request, checked against its table and ready to be written as SQL.
type query struct {
	selection
	filter
	from string
	// conditions are joined with AND.
	conditions     []string
	partitionCount int
	// splitKey is the quoted column to shard on, if the read is to be sharded.
	splitKey string
	// streamCount is the number of shards, or else of ranges to download one result in.
	streamCount int
	// unshardedReason explains why the read is one query although split_by is set.
	unshardedReason string
	// sessionErr is the reason why the rows are not read through a read session.
	sessionErr error
	// samplePercent is 100 for all rows. A sample selects storage blocks if samplesBlocks is set, else rows.
	samplePercent                        float64
	samplesBlocks, isTableSampleRejected bool
}

func newQuery(r Request, source *bq.LiveTable) (*query, error) {
	table := catalog{columns: source.Columns, index: source.Columns.Index(), mayBeStale: source.Type == "VIEW"}
	if len(table.columns) == 0 && !table.mayBeStale {
		return nil, &ArgumentError{argTable, errors.New("the table has no columns")}
	}
	q := &query{streamCount: 1}
	err := q.setColumns(r, table)
	if err != nil {
		return nil, err
	}
	if q.filter, err = parseFilter(r.Where); err != nil {
		return nil, &ArgumentError{argWhere, err}
	}
	if q.condition != "" {
		q.conditions = append(q.conditions, "("+q.condition+")")
	}
	if err := q.addPartitions(r.Partitions, source); err != nil {
		return nil, &ArgumentError{argPartitions, err}
	}
	if source.RequirePartitionFilter && len(q.conditions) == 0 {
		return nil, &ArgumentError{argPartitions, errors.New(
			"the table requires a partition filter: set partitions, or compare its partitioning column in where")}
	}
	q.setSource(r, source)
	if err := q.planStreams(r, source, table); err != nil {
		return nil, &ArgumentError{argSplitBy, err}
	}
	if r.ColumnsOnly {
		q.limit = 0
	}
	return q, nil
}

// limitToMaxRows selects one extra row, which proves that the result exceeds maxRows.
func (q *query) limitToMaxRows(maxRows int64) {
	if 0 < maxRows && maxRows < math.MaxInt64 && (q.limit == noLimit || q.limit > maxRows) {
		q.limit = maxRows + 1
	}
}

func (q *query) setColumns(r Request, table catalog) (err error) {
	columns, argument := r.Columns, argColumns
	if r.DocumentColumn != "" {
		columns, argument = []string{r.DocumentColumn}, argColumn
	}
	if strings.Contains(r.DocumentColumn, "*") {
		return &ArgumentError{argument, errors.New("expected the name of one column that contains JSON, not a wildcard")}
	}
	if q.selection, err = newSelection(columns, table); err != nil {
		return &ArgumentError{argument, err}
	}
	// Open checks the result too; this check avoids a billed query if the schema is known.
	return checkDocumentColumn(table.index.Find(r.DocumentColumn))
}

// addPartitions joins them with OR, so that a row in two of them is returned once.
func (q *query) addPartitions(texts []string, source *bq.LiveTable) error {
	partitions, err := parsePartitions(texts)
	if err != nil {
		return err
	}
	q.partitionCount = len(partitions)
	var predicates []string
	for _, p := range partitions {
		predicate, err := p.buildPredicate(source)
		if err != nil {
			return err
		}
		predicates = append(predicates, "("+predicate+")")
	}
	if len(predicates) > 0 {
		q.conditions = append(q.conditions, "("+strings.Join(predicates, " OR ")+")")
	}
	return nil
}

// isBaseTable reports whether source supports time travel and TABLESAMPLE, unlike a view or an external table.
func isBaseTable(source *bq.LiveTable) bool { return source.Type == "TABLE" }

func (q *query) setSource(r Request, source *bq.LiveTable) {
	q.from = r.SQL()
	if source.Columns.Index().Find(r.Table) != nil {
		q.from += " AS bqschema_table" // otherwise that column's name would refer to the row
	}
	q.samplePercent = r.getSamplePercent()
	q.samplesBlocks = q.samplePercent < 100 && isBaseTable(source)
}

// planStreams shards the read only if the shards return exactly the rows of one query.
func (q *query) planStreams(r Request, source *bq.LiveTable, table catalog) error {
	shardCount := cmp.Or(r.ShardCount, DefaultShardCount)
	switch {
	case r.ColumnsOnly:
	case q.partitionCount > 0:
		q.streamCount = min(shardCount, q.partitionCount)
	case r.SplitBy != "":
		key, err := table.buildColumnSQL(table.normalizeName(r.SplitBy))
		if err != nil {
			return err
		}
		q.streamCount = shardCount
		switch {
		case shardCount == 1:
		case q.orderBy != "" || q.limit != noLimit:
			q.unshardedReason = "ORDER BY and LIMIT apply to the entire read"
		case r.getSamplePercent() < 100:
			q.unshardedReason = "each query would select a different sample"
		case q.isVolatile:
			q.unshardedReason = "the filter contains a subquery, the current time or a random value"
		case !isBaseTable(source):
			q.unshardedReason = "only base tables support the time travel that shards need for one snapshot"
		default:
			q.splitKey = key
		}
	}
	if q.orderBy != "" {
		q.streamCount = 1
	}
	return nil
}

// buildUnshardedSQL returns the SQL of the read as one query.
func (q *query) buildUnshardedSQL() string {
	percent := strconv.FormatFloat(q.samplePercent, 'f', -1, 64)
	switch {
	case q.samplesBlocks:
		return q.buildSQL(q.from+" TABLESAMPLE SYSTEM ("+percent+" PERCENT)", q.conditions)
	case q.samplePercent < 100:
		return q.buildSQL(q.from, append(slices.Clip(q.conditions), "RAND() * 100 < "+percent))
	}
	return q.buildSQL(q.from, q.conditions)
}

// formatNote returns Reader.Note.
func (q *query) formatNote() string {
	var notes []string
	if q.sessionErr != nil {
		notes = append(notes, "the rows are downloaded through the REST API, because no read session could be opened "+
			"(it requires roles/bigquery.readSessionUser): "+q.sessionErr.Error())
	}
	if q.unshardedReason != "" {
		notes = append(notes, "the read is one query instead of shards: "+q.unshardedReason)
	}
	if q.isTableSampleRejected {
		notes = append(notes, "BigQuery rejected TABLESAMPLE, as it does under row access policies, "+
			"so the table was sampled by row and billed in full")
	}
	return strings.Join(notes, "; ")
}

// buildShardSQL returns the SQL of one shard. TO_JSON_STRING accepts every type, and NULL.
// MOD precedes ABS, which overflows on the minimum INT64.
func (q *query) buildShardSQL(shardIndex int, snapshot time.Time) string {
	from := q.from + snapshot.Format(" FOR SYSTEM_TIME AS OF TIMESTAMP '2006-01-02 15:04:05.000000+00'")
	condition := fmt.Sprintf("ABS(MOD(FARM_FINGERPRINT(TO_JSON_STRING(%s)), %d)) = %d", q.splitKey, q.streamCount, shardIndex)
	return q.buildSQL(from, append(slices.Clip(q.conditions), condition))
}

func (q *query) buildSQL(from string, conditions []string) string {
	sql := "SELECT " + strings.Join(q.items, ", ") + " FROM " + from
	if len(conditions) > 0 {
		sql += " WHERE " + strings.Join(conditions, " AND ")
	}
	if q.orderBy != "" {
		sql += " ORDER BY " + q.orderBy
	}
	if q.limit != noLimit {
		sql += fmt.Sprintf(" LIMIT %d", q.limit)
	}
	if q.offset > 0 {
		sql += fmt.Sprintf(" OFFSET %d", q.offset)
	}
	return sql
}
