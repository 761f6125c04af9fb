package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// Scanner runs queries on one source of JSON documents. They share one limit on the bytes billed.
type Scanner struct {
	// Subquery returns the documents, as its only column.
	Subquery string
	// ScanCount and BytesBilled are the totals of the queries so far.
	ScanCount, BytesBilled int64

	executor executor
	// tableBytes is charged for a query whose bytes billed BigQuery hides.
	tableBytes int64
}

// NewTableScanner returns the Scanner for a request with DocumentColumn, and a Reader without rows that describes that column.
// The Subquery names the column alias. It runs no billed query.
func NewTableScanner(ctx context.Context, client BigQuery, request Request, alias string) (*Scanner, *Reader, error) {
	if request.getSamplePercent() < 100 {
		return nil, nil, &ArgumentError{argSample, errors.New("the bigquery engine checks every row: select rows with where or partitions")}
	}
	request, source, q, err := prepareQuery(ctx, client, request)
	if err != nil {
		return nil, nil, err
	}
	if q.limit != noLimit {
		return nil, nil, &ArgumentError{argWhere, errors.New("with LIMIT, each scan of the bigquery engine could read other rows: remove it")}
	}
	request.ColumnsOnly = true
	reader, err := Open(ctx, client, request)
	if err != nil {
		return nil, nil, err
	}
	e := newExecutor(client, q, request, source)
	if source.Type == "VIEW" {
		if e.job.KMSKey, err = e.findViewKMSKey(ctx); err != nil {
			return nil, nil, err
		}
	}
	var path []string
	for name := range strings.SplitSeq(reader.Columns[0].Name(), ".") {
		path = append(path, sqltext.QuoteName(name))
	}
	q.items, q.orderBy = []string{strings.Join(path, ".") + " AS " + alias}, ""
	return &Scanner{Subquery: q.buildUnshardedSQL(), executor: e, tableBytes: source.ByteCount}, reader, nil
}

// NewLineScanner returns the Scanner for the lines of objects in Cloud Storage. The Subquery names the column alias.
func NewLineScanner(client BigQuery, lines bq.LineTable, alias string) *Scanner {
	job := bq.Query{Project: client.Project(), MaximumBytesBilled: client.MaximumBytesBilled(), Lines: &lines}
	subquery := fmt.Sprintf("SELECT %s AS %s FROM %s", bq.LineColumn, alias, bq.LineTableName)
	return &Scanner{Subquery: subquery, executor: executor{client: client, job: job}}
}

// Scan runs sql, which returns the text of a document and its number of occurrences, and passes each row to consume
// as JSON Lines. It returns the number of rows.
func (s *Scanner) Scan(ctx context.Context, sql string, hasEnvelopes bool, consume func(lines string, count int)) (int64, error) {
	job := s.executor.job
	limit := job.MaximumBytesBilled
	// Zero would mean the client's limit.
	job.SQL, job.MaximumBytesBilled = sql, max(limit-s.BytesBilled, 1)
	result, err := s.executor.client.Select(ctx, job)
	switch {
	case errors.Is(err, bq.ErrBytesBilled):
		return 0, fmt.Errorf("scan %d is %w: all scans share the limit of %d bytes, and the earlier ones billed %d; "+
			"raise maximum_bytes_billed, or select fewer rows", s.ScanCount+1, bq.ErrBytesBilled, limit, s.BytesBilled)
	case err != nil && job.Lines != nil:
		return 0, fmt.Errorf("scanning the files, which must be JSON Lines in UTF-8 without a byte order mark: %w", err)
	case err != nil:
		return 0, err
	}
	s.ScanCount++
	s.BytesBilled += *cmp.Or(result.BytesBilled, &s.tableBytes)
	reader := &Reader{RowCount: result.RowCount, isRowCountExact: true}
	for _, field := range result.Schema {
		reader.Columns = append(reader.Columns, Column{field: field})
	}
	reader.streams = []stream{s.executor.newPageStream(rowRange{result: result, rowCount: result.RowCount})}
	return result.RowCount, reader.ForEachBatch(ctx, func(batch *Batch) error {
		for row := range batch.RowCount() {
			lines := string(documentEncoder{hasEnvelopes}.AppendRow(nil, batch, row))
			text, _ := batch.Value(row, 1)
			count, err := strconv.Atoi(string(text))
			if err != nil {
				return errors.New("BigQuery sent a row count that is not an integer")
			}
			consume(lines, count)
		}
		return nil
	})
}
