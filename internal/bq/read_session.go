package bq

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	storage "cloud.google.com/go/bigquery/storage/apiv1"
	"cloud.google.com/go/bigquery/storage/apiv1/storagepb"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/api/option"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// createSessionTimeout limits the delay before the fallback to REST, where a firewall drops gRPC.
const createSessionTimeout = 30 * time.Second

var errInvalidArrow = errors.New("the response of the Storage Read API is not valid Arrow data")

// SessionRequest selects the rows of a read session.
type SessionRequest struct {
	// Project pays for the read.
	Project string
	Table   table.ID
	// Columns are top-level names. Without any, the session has all columns.
	Columns        []string
	Condition      string
	MaxStreamCount int
}

// ReadSession is one snapshot of a table, divided into disjoint streams.
type ReadSession struct {
	// ColumnNames are in the order of the table.
	ColumnNames                       []string
	StreamCount                       int
	EstimatedRowCount, EstimatedBytes int64

	session *storagepb.ReadSession
}

func newReadClient(settings gcp.Settings) (*storage.BigQueryReadClient, error) {
	connection, err := settings.NewReadConnection()
	if err != nil {
		return nil, err
	}
	client, err := storage.NewBigQueryReadClient(context.Background(), option.WithGRPCConn(connection))
	if err == nil {
		// The default options retry without a limit.
		*client.CallOptions = storage.BigQueryReadCallOptions{}
	}
	return client, err
}

// CreateReadSession is free of charge. It does not retry, because the caller can use a query instead.
func (c *Client) CreateReadSession(ctx context.Context, request SessionRequest) (*ReadSession, error) {
	client, err := c.getReadClient()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, createSessionTimeout)
	defer cancel()
	session, err := client.CreateReadSession(ctx, &storagepb.CreateReadSessionRequest{
		Parent:         "projects/" + request.Project,
		MaxStreamCount: int32(request.MaxStreamCount),
		ReadSession: &storagepb.ReadSession{
			Table:       request.Table.Path(),
			DataFormat:  storagepb.DataFormat_ARROW,
			ReadOptions: &storagepb.ReadSession_TableReadOptions{SelectedFields: request.Columns, RowRestriction: request.Condition},
		},
	})
	if err != nil {
		return nil, convertAPIError(err)
	}
	reader, err := ipc.NewReader(bytes.NewReader(session.GetArrowSchema().GetSerializedSchema()))
	if err != nil {
		return nil, errInvalidArrow
	}
	result := &ReadSession{
		StreamCount: len(session.GetStreams()), session: session,
		EstimatedRowCount: session.GetEstimatedRowCount(), EstimatedBytes: session.GetEstimatedTotalBytesScanned(),
	}
	for _, field := range reader.Schema().Fields() {
		result.ColumnNames = append(result.ColumnNames, field.Name)
	}
	return result, nil
}

// ReadStream passes each record batch of one stream to consume. After an interruption it
// resumes at the first row that consume has not received. Its errors never contain a row value.
func (c *Client) ReadStream(ctx context.Context, session *ReadSession, streamIndex int, consume func(arrow.RecordBatch) error) error {
	client, err := c.getReadClient()
	if err != nil {
		return err
	}
	reader := streamReader{client: client, session: session.session, consume: consume}
	reader.request = &storagepb.ReadRowsRequest{ReadStream: session.session.GetStreams()[streamIndex].GetName()}
	for !reader.isDone && reader.consumeErr == nil {
		// Each pass of this loop has made progress, and starts a new series of retries.
		_, err := retryRequest(ctx, func() (struct{}, error) { return struct{}{}, reader.readFromOffset(ctx) })
		switch apiErr, isAPIError := errors.AsType[*Error](err); {
		case ctx.Err() != nil:
			return cmp.Or(reader.consumeErr, context.Cause(ctx))
		case isAPIError && apiErr.Status == http.StatusBadRequest:
			return errors.New("the filter failed on the data in a row; SAFE_CAST and the SAFE. prefix return NULL instead of failing. " +
				"BigQuery's message may quote that data and is omitted: run the filter in a query to see it")
		case err != nil:
			return fmt.Errorf("reading rows through the Storage Read API: %w", err)
		}
	}
	return reader.consumeErr
}

type streamReader struct {
	client     *storage.BigQueryReadClient
	session    *storagepb.ReadSession
	request    *storagepb.ReadRowsRequest
	consume    func(arrow.RecordBatch) error
	consumeErr error
	isDone     bool
}

// readFromOffset advances request.Offset. It returns an error only if that prevented all progress.
func (r *streamReader) readFromOffset(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := r.client.ReadRows(ctx, r.request)
	if err != nil {
		return err
	}
	for startOffset := r.request.GetOffset(); r.consumeErr == nil; {
		response, err := stream.Recv()
		r.isDone = errors.Is(err, io.EOF)
		switch {
		case r.isDone, err != nil && r.request.GetOffset() > startOffset:
			return nil
		case err != nil:
			return err
		case response.GetRowCount() > 0:
			r.consumeErr = r.consumeResponse(response)
			r.request.Offset += response.GetRowCount()
		}
	}
	return nil
}

func (r *streamReader) consumeResponse(response *storagepb.ReadRowsResponse) error {
	reader, err := ipc.NewReader(io.MultiReader(
		bytes.NewReader(r.session.GetArrowSchema().GetSerializedSchema()),
		bytes.NewReader(response.GetArrowRecordBatch().GetSerializedRecordBatch())))
	if err != nil {
		return errInvalidArrow
	}
	defer reader.Release()
	if !reader.Next() || reader.RecordBatch().NumRows() != response.GetRowCount() {
		return errInvalidArrow
	}
	return r.consume(reader.RecordBatch())
}

// convertRPCStatus gives a gRPC error the HTTP status under which isRetryable treats it correctly.
func convertRPCStatus(rpcErr *status.Status) *Error {
	converted := &Error{Reason: rpcErr.Code().String(), Message: rpcErr.Message()}
	switch rpcErr.Code() {
	case codes.Aborted, codes.Canceled, codes.DeadlineExceeded, codes.Internal, codes.Unavailable, codes.ResourceExhausted:
		converted.Status = http.StatusServiceUnavailable
	case codes.InvalidArgument, codes.OutOfRange, codes.Unknown:
		converted.Status = http.StatusBadRequest
	default:
	}
	return converted
}
