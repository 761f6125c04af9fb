package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// minRangeRowCount is the smallest number of rows that gets its own download.
const minRangeRowCount = 1000

// BigQuery is the part of *bq.Client that a read uses.
type BigQuery interface {
	Project() string
	MaximumBytesBilled() int64
	ReadTable(ctx context.Context, id table.ID) (*bq.LiveTable, error)
	ListReferencedTables(ctx context.Context, query bq.Query) ([]table.ID, error)
	GetCurrentTime(ctx context.Context, query bq.Query) (time.Time, error)
	Select(ctx context.Context, query bq.Query) (*bq.Result, error)
	ReadRows(ctx context.Context, result *bq.Result, startIndex, rowCount int64, decodePage func([]byte) (int, error)) error
	CreateReadSession(ctx context.Context, request bq.SessionRequest) (*bq.ReadSession, error)
	ReadStream(ctx context.Context, session *bq.ReadSession, streamIndex int, consume func(arrow.RecordBatch) error) error
}

// rowRange is a range of the rows of one result.
type rowRange struct {
	result               *bq.Result
	startIndex, rowCount int64
}

// executor runs the jobs of one query.
type executor struct {
	*query
	client BigQuery
	// job has the settings that all jobs share.
	job bq.Query
}

func newExecutor(client BigQuery, q *query, request Request, source *bq.LiveTable) executor {
	e := executor{q, client, bq.NewSelectQuery(cmp.Or(client.Project(), request.Project), source, q.buildUnshardedSQL())}
	e.job.MaximumBytesBilled = cmp.Or(request.MaximumBytesBilled, client.MaximumBytesBilled())
	return e
}

// runQuery runs the query on source, and returns the ranges to download.
func (e executor) runQuery(ctx context.Context, source *bq.LiveTable) (_ []rowRange, err error) {
	if source.Type == "VIEW" {
		if e.job.KMSKey, err = e.findViewKMSKey(ctx); err != nil {
			return nil, err
		}
	}
	if e.splitKey != "" {
		// Shards that BigQuery rejects are not billed, so one query can replace them.
		switch ranges, err := e.runShards(ctx); {
		case errors.Is(err, bq.ErrBytesBilled):
			e.unshardedReason = "together the shards would bill more than maximum_bytes_billed"
		case errors.Is(err, bq.ErrDenied):
			e.unshardedReason = "time travel on this table was denied"
		default:
			return ranges, err
		}
	}
	return e.runUnsharded(ctx)
}

// findViewKMSKey returns the first customer-managed key among the tables under a view, which has none of its own.
// It skips tables that tables.get does not return, such as wildcard tables and those behind an authorized view.
func (e executor) findViewKMSKey(ctx context.Context) (string, error) {
	ids, err := e.client.ListReferencedTables(ctx, e.job)
	if err != nil {
		return "", wrapQueryError(err, e.job.SQL)
	}
	for _, id := range ids {
		source, err := e.client.ReadTable(ctx, id)
		if errors.Is(err, bq.ErrDenied) || errors.Is(err, bq.ErrNotFound) {
			continue
		}
		if err != nil {
			return "", err
		}
		if key := bq.NewSelectQuery(e.job.Project, source, e.job.SQL).KMSKey; key != "" {
			return key, nil
		}
	}
	return "", nil
}

func (e executor) runUnsharded(ctx context.Context) ([]rowRange, error) {
	result, err := e.runSelect(ctx, e.buildUnshardedSQL())
	// Row access policies rule out TABLESAMPLE, and listing them requires a permission that readers lack.
	// A query that is rejected before it runs is not billed.
	if apiErr, ok := errors.AsType[*bq.Error](err); ok && apiErr.Status == http.StatusBadRequest && e.samplesBlocks {
		e.samplesBlocks, e.isTableSampleRejected = false, true
		result, err = e.runSelect(ctx, e.buildUnshardedSQL())
	}
	if err != nil {
		return nil, err
	}
	return splitResult(result, e.streamCount), nil
}

func (e executor) runShards(ctx context.Context) ([]rowRange, error) {
	snapshot, err := e.client.GetCurrentTime(ctx, e.job)
	if err != nil {
		return nil, err
	}
	// e is a copy, so an unsharded query keeps the full limit.
	e.job.MaximumBytesBilled = max(e.job.MaximumBytesBilled/int64(e.streamCount), 1)
	ranges := make([]rowRange, e.streamCount)
	group, ctx := errgroup.WithContext(ctx)
	for i := range ranges {
		group.Go(func() error {
			result, err := e.runSelect(ctx, e.buildShardSQL(i, snapshot))
			if err == nil {
				ranges[i] = rowRange{result: result, rowCount: result.RowCount}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return ranges, nil
}

func (e executor) runSelect(ctx context.Context, sql string) (*bq.Result, error) {
	e.job.SQL = sql
	result, err := e.client.Select(ctx, e.job)
	return result, wrapQueryError(err, sql)
}

// wrapQueryError adds sql to an error whose line and column refer to it, and the remedy to a missing Drive scope.
func wrapQueryError(err error, sql string) error {
	switch apiErr, ok := errors.AsType[*bq.Error](err); {
	case !ok:
	case apiErr.Reason == "invalidQuery":
		return fmt.Errorf("%w\nThe query was: %s", err, sql)
	case strings.Contains(apiErr.Message, "Drive credentials"):
		return fmt.Errorf("%w; add https://www.googleapis.com/auth/drive.readonly to scopes (--scopes), "+
			"beside https://www.googleapis.com/auth/cloud-platform, and share the file with the caller", err)
	}
	return err
}

// splitResult splits one result into 1 to streamCount ranges.
func splitResult(result *bq.Result, streamCount int) []rowRange {
	rangeCount := max(min(int64(streamCount), result.RowCount/minRangeRowCount), 1)
	ranges := make([]rowRange, rangeCount)
	for i := range rangeCount {
		startIndex := result.RowCount * i / rangeCount
		ranges[i] = rowRange{result: result, startIndex: startIndex, rowCount: result.RowCount*(i+1)/rangeCount - startIndex}
	}
	return ranges
}
