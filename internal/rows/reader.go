package rows

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Reader downloads the rows of a Request.
type Reader struct {
	Columns []Column
	// RowCount is the number of rows that ForEachBatch delivers, or an estimate if they are read from the table without a query.
	RowCount int64
	// IsOrdered is set if the request has an ORDER BY, which ForEachBatch preserves.
	IsOrdered bool
	// Note is empty unless the read deviates from the request, for example if it uses REST instead of a read session.
	Note string

	// TableID and Table describe the table or view that is read.
	TableID table.ID
	Table   table.Definition

	maxRows int64
	streams []stream
	// isRowCountExact is set for the result of a query.
	isRowCountExact bool
}

// stream downloads a part of the rows that is disjoint from those of the other streams.
type stream func(ctx context.Context, columns []Column, consume func(*Batch) error) error

// Open creates the read session of request, or runs its queries to completion. No error contains a row value.
func Open(ctx context.Context, client BigQuery, request Request) (*Reader, error) {
	request, source, q, err := prepareQuery(ctx, client, request)
	if err != nil {
		return nil, err
	}
	reader, err := newExecutor(client, q, request, source).openReader(ctx, request, source)
	if err != nil {
		return nil, err
	}
	reader.IsOrdered, reader.Note, reader.maxRows = q.orderBy != "", q.formatNote(), request.MaxRows
	reader.TableID, reader.Table = request.ID, source.Definition
	switch {
	case len(reader.Columns) == 0:
		return nil, errors.New("BigQuery sent a result without a schema")
	case request.MaxRows > 0 && reader.RowCount > request.MaxRows:
		return nil, ErrTooManyRows
	case request.DocumentColumn != "":
		if err := checkDocumentColumn(&reader.Columns[0].field); err != nil {
			return nil, err
		}
	}
	return reader, nil
}

// prepareQuery checks request against its table. The returned Request has no partition decorator.
func prepareQuery(ctx context.Context, client BigQuery, request Request) (Request, *bq.LiveTable, *query, error) {
	if tableName, partitionID, hasDecorator := strings.Cut(request.Table, "$"); hasDecorator {
		if len(request.Partitions) > 0 || !partitionIDPattern().MatchString(partitionID) {
			err := fmt.Errorf("%q: a $ must be followed by a partition id, and conflicts with partitions", request.Table)
			return request, nil, nil, &ArgumentError{argTable, err}
		}
		request.Table, request.Partitions = tableName, []string{partitionID}
	}
	if err := request.Check(); err != nil {
		return request, nil, nil, err
	}
	source, err := client.ReadTable(ctx, request.ID)
	if err != nil {
		return request, nil, nil, err
	}
	q, err := newQuery(request, source)
	return request, source, q, err
}

// openReader prefers a session on the table, then a session on the result of a query, then REST pages of that result.
func (e executor) openReader(ctx context.Context, request Request, source *bq.LiveTable) (*Reader, error) {
	if reader, err := e.openTableSession(ctx, request, source); reader != nil || err != nil {
		return reader, err
	}
	e.limitToMaxRows(request.MaxRows)
	ranges, err := e.runQuery(ctx, source)
	if err != nil {
		return nil, err
	}
	reader := &Reader{Columns: e.describeColumns(ranges[0].result.Schema), isRowCountExact: true}
	for _, current := range ranges {
		reader.RowCount += current.rowCount
		reader.streams = append(reader.streams, e.newPageStream(current))
	}
	if result := ranges[0].result; result == ranges[len(ranges)-1].result {
		if streams := e.openResultSession(ctx, request, result); streams != nil {
			reader.streams = streams
		}
	}
	return reader, nil
}

func (e executor) newPageStream(rows rowRange) stream {
	return func(ctx context.Context, columns []Column, consume func(*Batch) error) error {
		decoder := &pageDecoder{batch: Batch{columns: columns}}
		return e.client.ReadRows(ctx, rows.result, rows.startIndex, rows.rowCount, func(page []byte) (int, error) {
			batch, err := decoder.decodePage(page)
			if err != nil {
				return 0, err
			}
			return batch.RowCount(), consume(batch)
		})
	}
}

// ForEachBatch downloads the rows and passes them to consume, one call at a time, until consume fails.
// A Batch is valid only during its call. One batch per stream is in memory.
func (r *Reader) ForEachBatch(ctx context.Context, consume func(*Batch) error) error {
	var mutex sync.Mutex
	var rowCount int64
	var consumeErr error
	consumeExclusively := func(batch *Batch) error {
		mutex.Lock()
		defer mutex.Unlock()
		rowCount += int64(batch.RowCount())
		switch {
		case consumeErr != nil:
		case r.maxRows > 0 && rowCount > r.maxRows:
			consumeErr = ErrTooManyRows
		default:
			consumeErr = consume(batch)
		}
		return consumeErr
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, download := range r.streams {
		group.Go(func() error { return download(ctx, r.Columns, consumeExclusively) })
	}
	if err := group.Wait(); err != nil || !r.isRowCountExact || rowCount == r.RowCount {
		return err
	}
	return fmt.Errorf("BigQuery sent %d rows, expected %d", rowCount, r.RowCount)
}
