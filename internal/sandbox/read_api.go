package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"cloud.google.com/go/bigquery/storage/apiv1/storagepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

const (
	maxReadStreams   = 1000
	readBatchRowSize = 1024
)

// readService is the Storage Read API. Its methods are storage.createReadSession and storage.readRows
// in the request log and in faults. With AfterEffect, a fault interrupts a stream after its first response.
type readService struct {
	storagepb.UnimplementedBigQueryReadServer
	server  *Server
	streams sync.Map // name to *readStream
}

type readStream struct {
	fields []data.Field
	rows   []data.Row
	// err is the failure of the row restriction, which BigQuery evaluates only while it reads.
	err error
}

func newReadServer(s *Server) *grpc.Server {
	server := grpc.NewServer()
	storagepb.RegisterBigQueryReadServer(server, &readService{server: s})
	return server
}

func (r *readService) admitCall(ctx context.Context, method, path, body string) (Settings, Fault) {
	header := http.Header{}
	incoming, _ := metadata.FromIncomingContext(ctx)
	for name, values := range incoming {
		header[http.CanonicalHeaderKey(name)] = values
	}
	settings, fault := r.server.admitRequest(&Request{Method: method, Path: path, Body: body, Header: header}, false)
	if fault.Before != nil {
		fault.Before()
	}
	select {
	case <-time.After(settings.Latency + fault.Delay):
	case <-ctx.Done():
	}
	return settings, fault
}

func (f Fault) buildRPCError() error {
	if f.Status == 0 && !f.Drop {
		return nil
	}
	code, isPermanent := map[int]codes.Code{
		http.StatusBadRequest: codes.InvalidArgument, http.StatusForbidden: codes.PermissionDenied, http.StatusNotFound: codes.NotFound,
	}[f.Status]
	if !isPermanent {
		code = codes.Unavailable
	}
	return status.Error(code, f.buildError().Message)
}

func (r *readService) CreateReadSession(ctx context.Context, request *storagepb.CreateReadSessionRequest) (*storagepb.ReadSession, error) {
	session := request.GetReadSession()
	settings, fault := r.admitCall(ctx, "storage.createReadSession", session.GetTable(), protojson.Format(request))
	parts := strings.Split(session.GetTable(), "/")
	switch {
	case fault.buildRPCError() != nil:
		return nil, fault.buildRPCError()
	case settings.DenyReadSessions:
		return nil, status.Errorf(codes.PermissionDenied,
			"request failed: the user does not have 'bigquery.readsessions.create' permission for '%s'", request.GetParent())
	case len(parts) != 6 || session.GetDataFormat() != storagepb.DataFormat_ARROW:
		return nil, status.Error(codes.InvalidArgument, "the sandbox requires projects/P/datasets/D/tables/T and the format ARROW")
	}
	t, err := r.server.findTable(tableRef{parts[1], parts[3], parts[5]})
	switch {
	case err != nil:
		return nil, status.Error(codes.NotFound, err.Error())
	case t.View != nil || t.Type == materializedView || t.Type == externalTable:
		return nil, status.Error(codes.InvalidArgument, "request failed: there was an error operating on a view or an external table")
	case len(t.rowPolicies) > 0:
		return nil, status.Error(codes.PermissionDenied, "request failed: the table has row access policies")
	}
	contents, scannedBytes, err := r.selectRows(ctx, t, session.GetReadOptions(), settings)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, "request failed: Query error: "+err.Error())
	}
	schema, _, err := encodeArrow(contents.fields, nil)
	if err != nil {
		return nil, status.Error(codes.Unimplemented, err.Error())
	}
	session.Schema = &storagepb.ReadSession_ArrowSchema{ArrowSchema: &storagepb.ArrowSchema{SerializedSchema: schema}}
	session.EstimatedRowCount, session.EstimatedTotalBytesScanned = int64(len(t.rows)), scannedBytes
	streamCount := min(cmp.Or(int(request.GetMaxStreamCount()), maxReadStreams), len(t.rows))
	for i := range streamCount {
		name, rowCount := request.GetParent()+"/streams/"+rand.Text(), len(contents.rows)
		r.streams.Store(name, &readStream{contents.fields, contents.rows[rowCount*i/streamCount : rowCount*(i+1)/streamCount], contents.err})
		session.Streams = append(session.Streams, &storagepb.ReadStream{Name: name})
	}
	return session, nil
}

// selectRows returns the selected columns in the order of the table.
func (r *readService) selectRows(
	ctx context.Context, t *table, options *storagepb.ReadSession_TableReadOptions, settings Settings,
) (contents readStream, scannedBytes int64, err error) {
	if strings.HasPrefix(t.Reference.Dataset, "_") && options.GetRowRestriction() == "" && len(options.GetSelectedFields()) == 0 {
		return readStream{fields: t.fields(), rows: t.rows}, 0, nil
	}
	var columns []string
	for _, field := range t.fields() {
		isField := func(name string) bool { return strings.EqualFold(name, field.Name) }
		if len(options.GetSelectedFields()) == 0 || slices.ContainsFunc(options.GetSelectedFields(), isField) {
			columns = append(columns, "`"+field.Name+"`")
		}
	}
	if len(columns) < len(options.GetSelectedFields()) {
		return contents, 0, newInvalidError("selected_fields has a name that is not a top-level column")
	}
	ref := t.Reference
	sql := fmt.Sprintf("SELECT %s FROM `%s`.`%s`.`%s` AS _storage_row", strings.Join(columns, ", "), ref.Project, ref.Dataset, ref.Table)
	if options.GetRowRestriction() != "" {
		sql += " WHERE " + options.GetRowRestriction()
	}
	reader := &call{Request: new(http.Request).WithContext(ctx), settings: Settings{MaskedReader: settings.MaskedReader}}
	for _, isDryRun := range []bool{true, false} {
		job := &jobOutcome{}
		job.Reference.Project = ref.Project
		job.Configuration = jobConfig{DryRun: isDryRun, Query: &queryConfig{SQL: sql, Legacy: new(false)}}
		contents.err = r.server.runQuery(reader, job)
		switch {
		case contents.err != nil && isDryRun:
			return contents, 0, contents.err
		case contents.err == nil:
			contents.fields, contents.rows, scannedBytes = job.result.fields(), job.result.rows, int64(job.Statistics.Bytes)
		}
	}
	return contents, scannedBytes, nil
}

func (r *readService) ReadRows(request *storagepb.ReadRowsRequest, out storagepb.BigQueryRead_ReadRowsServer) error {
	settings, fault := r.admitCall(out.Context(), "storage.readRows", request.GetReadStream(), protojson.Format(request))
	stored, _ := r.streams.Load(request.GetReadStream())
	stream, found := stored.(*readStream)
	switch {
	case fault.buildRPCError() != nil && !fault.AfterEffect:
		return fault.buildRPCError()
	case !found:
		return status.Error(codes.NotFound, "the stream does not exist")
	case stream.err != nil:
		return status.Error(codes.InvalidArgument, stream.err.Error())
	case request.GetOffset() > int64(len(stream.rows)):
		return status.Error(codes.FailedPrecondition, "the offset has not been allocated yet")
	}
	for rows := range slices.Chunk(stream.rows[request.GetOffset():], cmp.Or(settings.PageSize, readBatchRowSize)) {
		_, batch, err := encodeArrow(stream.fields, rows)
		if err == nil {
			encoded := &storagepb.ReadRowsResponse_ArrowRecordBatch{ArrowRecordBatch: &storagepb.ArrowRecordBatch{SerializedRecordBatch: batch}}
			err = out.Send(&storagepb.ReadRowsResponse{RowCount: int64(len(rows)), Rows: encoded})
		}
		if err := cmp.Or(err, fault.buildRPCError()); err != nil {
			return err
		}
	}
	return nil
}
