package rows_test

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/bigquery/storage/apiv1/storagepb"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/offline"
)

// arrowReplayServer serves the row of pageServer as prepared Arrow batches.
type arrowReplayServer struct {
	storagepb.UnimplementedBigQueryReadServer
	schema      []byte
	response    *storagepb.ReadRowsResponse
	streamCount int
	// batchCount is per stream.
	batchCount int
}

func (s *arrowReplayServer) CreateReadSession(context.Context, *storagepb.CreateReadSessionRequest) (*storagepb.ReadSession, error) {
	schema := &storagepb.ArrowSchema{SerializedSchema: s.schema}
	session := &storagepb.ReadSession{Schema: &storagepb.ReadSession_ArrowSchema{ArrowSchema: schema}}
	for range s.streamCount {
		session.Streams = append(session.Streams, &storagepb.ReadStream{Name: "stream"})
	}
	return session, nil
}

func (s *arrowReplayServer) ReadRows(_ *storagepb.ReadRowsRequest, out storagepb.BigQueryRead_ReadRowsServer) (err error) {
	for range s.batchCount {
		err = cmp.Or(err, out.Send(s.response))
	}
	return err
}

// serveArrow returns the endpoint.
func serveArrow(b *testing.B, rowCount int) string {
	const streamCount, batchRowCount = 8, 5000
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "at", Type: arrow.FixedWidthTypes.Timestamp_us},
		{Name: "name", Type: arrow.BinaryTypes.String}, {Name: "total", Type: &arrow.Decimal128Type{Precision: 38, Scale: 9}},
		{Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String)},
	}, nil)
	const row = `{"id": "9007199254740993", "at": "2023-11-07T00:00:00.123456Z", "name": "A customer's name", "total": "1234.5",
		"tags": ["new", "gift"]}`
	text := "[" + strings.Repeat(row+",", batchRowCount-1) + row + "]"
	record, _, recordErr := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(text))
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := cmp.Or(recordErr, listenErr); err != nil {
		b.Fatal(err)
	}
	var schemaMessage, batchMessage bytes.Buffer
	schemaPayload := ipc.GetSchemaPayload(schema, memory.DefaultAllocator)
	batchPayload, err := ipc.GetRecordBatchPayload(record)
	if err != nil {
		b.Fatal(err)
	}
	_, _ = schemaPayload.WritePayload(&schemaMessage)
	_, _ = batchPayload.WritePayload(&batchMessage)
	batch := &storagepb.ReadRowsResponse_ArrowRecordBatch{
		ArrowRecordBatch: &storagepb.ArrowRecordBatch{SerializedRecordBatch: batchMessage.Bytes()},
	}
	server := grpc.NewServer()
	storagepb.RegisterBigQueryReadServer(server, &arrowReplayServer{
		schema: schemaMessage.Bytes(), streamCount: streamCount, batchCount: rowCount / streamCount / batchRowCount,
		response: &storagepb.ReadRowsResponse{RowCount: batchRowCount, Rows: batch},
	})
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

// BenchmarkArrow reports the CPU time of `bqschema read` for five million rows through Arrow, as a fraction of that through REST.
// BQSCHEMA_REST_BINARY names another build for the REST side.
func BenchmarkArrow(b *testing.B) {
	const rowCount = 5_000_000
	binary := filepath.Join(b.TempDir(), "bqschema")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../..").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	guard := offline.Start()
	defer guard.Close()
	restEndpoint := pageServer{rowCount: rowCount, pageRowCount: 10_000}.serveREST(b)
	measureCPU := func(binary, readEndpoint string) time.Duration {
		var lineCount lineCounter
		command := exec.CommandContext(b.Context(), binary, "read", "p.d.t", "--big-query-custom-endpoint", restEndpoint)
		command.Stdout, command.Env = &lineCount, append(guard.Env(), "BQSCHEMA_BIG_QUERY_READ_CUSTOM_ENDPOINT="+readEndpoint)
		if err := command.Run(); err != nil || lineCount != rowCount {
			b.Fatalf("got %d rows, %v", lineCount, err)
		}
		return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	arrowEndpoint := serveArrow(b, rowCount)
	var arrowCPU, restCPU time.Duration
	for b.Loop() {
		arrowCPU += measureCPU(binary, arrowEndpoint)
		restCPU += measureCPU(cmp.Or(os.Getenv("BQSCHEMA_REST_BINARY"), binary), restEndpoint)
	}
	b.ReportMetric(arrowCPU.Seconds()/float64(b.N), "arrow-cpu-s")
	b.ReportMetric(arrowCPU.Seconds()/restCPU.Seconds(), "arrow/rest")
}
