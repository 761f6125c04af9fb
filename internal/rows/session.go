package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// minSessionRowCount is the smallest query result for which a session is faster than a single REST page.
const minSessionRowCount = 1000

var errUnexpectedColumns = errors.New("the session has other columns than the table")

// openTableSession reads the table without a query. It returns nil if the read requires one.
func (e executor) openTableSession(ctx context.Context, request Request, source *bq.LiveTable) (*Reader, error) {
	fields := findFields(source.Columns, e.names)
	needsQuery := len(fields) < len(e.names) || e.needsQuery(source)
	if needsQuery && e.splitKey == "" || !isArrowExact(fields) {
		return nil, nil
	}
	sessionRequest := bq.SessionRequest{Table: request.ID}
	if len(fields) < len(source.Columns) {
		sessionRequest.Columns = listNames(fields)
	}
	if !needsQuery {
		sessionRequest.Condition = strings.Join(e.conditions, " AND ")
	}
	session := e.createSession(ctx, request, sessionRequest)
	if session == nil {
		return nil, nil
	}
	// A query's result can be read in parallel too, so shards would only multiply the cost.
	e.splitKey, e.unshardedReason = "", ""
	switch {
	case needsQuery, request.MaxRows > 0 && session.EstimatedRowCount > request.MaxRows:
		return nil, nil
	case session.EstimatedBytes > e.job.MaximumBytesBilled:
		return nil, fmt.Errorf("the read would scan %d bytes, which is %w; to allow it, raise maximum_bytes_billed above %d",
			session.EstimatedBytes, bq.ErrBytesBilled, e.job.MaximumBytesBilled)
	}
	streams := e.newSessionStreams(session, fields)
	if streams == nil {
		return nil, nil
	}
	return &Reader{Columns: e.describeColumns(fields), RowCount: session.EstimatedRowCount, streams: streams}, nil
}

// needsQuery reports whether a session on the table could return other rows than the query.
// Google does not document whether a session includes the streaming buffer, or accepts pseudocolumns.
func (q *query) needsQuery(source *bq.LiveTable) bool {
	condition := strings.ToUpper(strings.Join(q.conditions, " "))
	return !isBaseTable(source) || source.HasStreamingBuffer || q.orderBy != "" || q.limit != noLimit || q.samplePercent < 100 ||
		q.isVolatile || slices.ContainsFunc(pseudocolumns, func(name string) bool { return strings.Contains(condition, name) })
}

// findFields returns the top-level columns among names. As in a query's result, they have no length, precision or scale.
func findFields(columns schema.Schema, names []string) (fields schema.Schema) {
	index := columns.Clone().Index()
	for _, name := range names {
		if field := index.Find(name); field != nil {
			field.Name = name
			fields = append(fields, *field)
		}
	}
	for _, field := range fields.All() {
		field.Parameters = schema.Parameters{RangeElement: field.RangeElement}
	}
	return fields
}

// openResultSession returns nil if the result is to be downloaded through REST.
func (e executor) openResultSession(ctx context.Context, request Request, result *bq.Result) []stream {
	if result.RowCount < minSessionRowCount || !isArrowExact(result.Schema) {
		return nil
	}
	if e.orderBy != "" {
		request.ShardCount = 1
	}
	session := e.createSession(ctx, request, bq.SessionRequest{Table: result.Table})
	if session == nil {
		return nil
	}
	e.unshardedReason = ""
	return e.newSessionStreams(session, result.Schema)
}

// createSession returns nil, and sets sessionErr, if that fails. A query then reports an error in the request itself.
func (e executor) createSession(ctx context.Context, request Request, sessionRequest bq.SessionRequest) (session *bq.ReadSession) {
	sessionRequest.Project, sessionRequest.MaxStreamCount = e.job.Project, cmp.Or(request.ShardCount, DefaultShardCount)
	session, e.sessionErr = e.client.CreateReadSession(ctx, sessionRequest)
	return session
}

// newSessionStreams returns nil, and sets sessionErr, unless the session has exactly the fields, in any order.
func (e executor) newSessionStreams(session *bq.ReadSession, fields schema.Schema) []stream {
	indexesByName := make(map[string]int, len(fields))
	for i, name := range session.ColumnNames {
		indexesByName[schema.Fold(name)] = i
	}
	arrowIndexes := make([]int, len(fields))
	for i, field := range fields {
		index, found := indexesByName[schema.Fold(field.Name)]
		if !found || len(fields) != len(session.ColumnNames) {
			e.sessionErr = errUnexpectedColumns
			return nil
		}
		arrowIndexes[i] = index
	}
	streams := make([]stream, session.StreamCount)
	for i := range streams {
		streams[i] = func(ctx context.Context, columns []Column, consume func(*Batch) error) error {
			batch := &Batch{columns: columns}
			return e.client.ReadStream(ctx, session, i, func(record arrow.RecordBatch) error {
				if err := batch.decodeArrow(record, arrowIndexes); err != nil {
					return err
				}
				return consume(batch)
			})
		}
	}
	return streams
}

// isArrowExact is false if a column has picoseconds, which Arrow truncates, or an INTERVAL, whose encoding is undocumented.
func isArrowExact(columns schema.Schema) bool {
	for _, field := range columns.All() {
		if field.Type == schema.Interval {
			return false
		}
	}
	return !bq.HasPicoseconds(columns)
}

func listNames(fields schema.Schema) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}
