// Package sandbox is a local BigQuery for tests and evaluation: a stateful REST
// server on loopback that rejects what BigQuery rejects. It shares no logic
// with the provider, and delegates SQL to ZetaSQL.
package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

const apiRoot = "/bigquery/v2/"

// Settings change how the server behaves. The zero value has no latency, rate limits or faults.
type Settings struct {
	// Latency delays every request.
	Latency time.Duration
	// PageLatency also delays each request that can return rows.
	PageLatency time.Duration
	// PageSize, if set, is the maximum number of rows or list entries in one response.
	PageSize int
	// UnfinishedPolls is the number of responses, including the first, that report a new job as RUNNING.
	UnfinishedPolls int
	// UpdateWindow enables the limit of 5 updates to a dataset, a routine or a
	// table (50 if it is partitioned) in that time, and a table's daily quota.
	// BigQuery's window is 10 seconds.
	UpdateWindow time.Duration
	// StreamingBuffer keeps rows from insertAll in the streaming buffer until FlushStreamingBuffer.
	// They have no _PARTITIONTIME, and the table's columns cannot be renamed or change type.
	StreamingBuffer bool
	// KeepNestedAttributes makes SET DATA TYPE keep the modes and descriptions of a STRUCT's fields.
	// BigQuery's behaviour is not documented; by default they are lost.
	KeepNestedAttributes bool
	// MaskedReader makes queries return NULL for columns with a policy tag or a data policy.
	// Listing the rows of a table with such a column is denied.
	MaskedReader bool
	// RequireResultKey fails a SELECT without destinationEncryptionConfiguration, as the
	// organization policy restrictNonCmekServices does.
	RequireResultKey bool
	// TokenScopes maps access tokens to their OAuth scopes. A query on Google Sheets requires a Drive scope.
	TokenScopes map[string][]string
	// HideMissingJobs reports an unused job id as 403 instead of 404, as BigQuery may for a caller with only jobUser.
	HideMissingJobs bool
	// CopyMetadata selects the table properties that a copy keeps.
	CopyMetadata CopyMetadata
	// RejectCopyAfterDropColumn makes copies and snapshots of a table fail after DROP COLUMN.
	// One part of Google's DDL reference states that they do; its list of restrictions does not.
	RejectCopyAfterDropColumn bool
	// MaxPartitionsPerJob, if set, replaces the limit of 4,000 partitions that one job can write.
	MaxPartitionsPerJob int
	// StorageEndpoint is the loopback server that serves gs:// objects, such as
	// http://127.0.0.1:4443/storage/v1/.
	StorageEndpoint string
	// TableCreationTime, if set, is the creationTime of new tables in Unix milliseconds, for replaying recorded requests.
	TableCreationTime int64
	// DenyReadSessions withholds the permission bigquery.readsessions.create.
	DenyReadSessions bool
	// NoLog disables the request log, for a long-running server.
	NoLog bool

	unrestricted bool // row access policies do not apply, as in Do and Query
}

// Server is a running sandbox. Its methods are safe for concurrent use.
type Server struct {
	store
	address string
	mux     *http.ServeMux
	rpc     *grpc.Server

	controlMu sync.Mutex // guards the fields below
	http      *http.Server
	settings  Settings
	faults    []*Fault
	requests  []*Request
}

// Start serves an empty sandbox on 127.0.0.1. Port 0 picks a free one.
func Start(port int) (*Server, error) {
	s := &Server{address: "127.0.0.1:" + strconv.Itoa(port)}
	s.init()
	s.registerRoutes()
	s.rpc = newReadServer(s)
	return s, s.AcceptConnections()
}

// TB is the part of testing.TB that ForTest needs.
type TB interface {
	Helper()
	Cleanup(func())
	Fatal(args ...any)
}

// ForTest serves a sandbox on a free port until the test ends, with the given
// datasets in project.
func ForTest(t TB, project string, datasets ...string) *Server {
	t.Helper()
	s, err := Start(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	for _, dataset := range datasets {
		if err := s.CreateDataset(project, dataset); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// Endpoint is the URL to give to clients: http://127.0.0.1:PORT/bigquery/v2/.
func (s *Server) Endpoint() string {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	return "http://" + s.address + apiRoot
}

// Close stops the server and closes its connections. Until AcceptConnections is
// called, new connections are refused. No state is lost.
func (s *Server) Close() {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	if s.http != nil {
		_ = s.http.Close()
		s.http = nil
	}
}

// AcceptConnections makes a closed server listen again, on the same port.
func (s *Server) AcceptConnections() error {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	if s.http != nil {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", s.address)
	if err != nil {
		return err
	}
	serving := make(chan struct{})
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context {
		close(serving) // Close releases the port only after Serve has started
		return context.Background()
	}}
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	<-serving
	s.address, s.http = listener.Addr().String(), server
	return nil
}

// ServeHTTP answers a request to the REST API or, over gRPC, to the Storage Read API.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
		s.rpc.ServeHTTP(w, r)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// Configure changes the settings for the requests that follow.
func (s *Server) Configure(change func(*Settings)) {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	change(&s.settings)
}

type directKey struct{}

// Do makes a request as a principal other than the client under test: it is not
// logged, delayed, rate-limited or subject to faults. The path is relative to Endpoint,
// such as projects/p/datasets/d/tables/t. A status of 400 or more is an error.
func (s *Server) Do(method, path, body string) ([]byte, error) {
	ctx := context.WithValue(context.Background(), directKey{}, true)
	request, err := http.NewRequestWithContext(ctx, method, s.Endpoint()+path, bytes.NewBufferString(body))
	if err != nil {
		return nil, err
	}
	response := httptest.NewRecorder()
	s.ServeHTTP(response, request)
	if response.Code >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s %s: %d %s", method, path, response.Code, response.Body)
	}
	return response.Body.Bytes(), nil
}

// CreateDataset creates a dataset in the US, without defaults. Use Do for others.
func (s *Server) CreateDataset(project, dataset string) error {
	_, err := s.createDataset(project, &datasetResource{Reference: datasetRef{project, dataset}})
	return err
}

// Rows returns the columns and the rows of a table. Do not change them.
func (s *Server) Rows(project, dataset, name string) ([]data.Field, []data.Row, error) {
	t, err := s.findTable(tableRef{project, dataset, name})
	if err != nil {
		return nil, nil, err
	}
	return t.fields(), t.rows, nil
}

// AppendRows adds rows to a table without validating or copying them, to populate large tables quickly.
func (s *Server) AppendRows(project, dataset, name string, rows []data.Row) error {
	_, err := s.changeTable(tableRef{project, dataset, name}, func(t *table) error {
		if t.Type != baseTable && !t.isGoogleSheet() {
			return t.checkIsBaseTable()
		}
		t.appendRows(rows, time.Now())
		return nil
	})
	return err
}

// FlushStreamingBuffer commits the buffered rows of a table, as BigQuery does some hours after the last write.
func (s *Server) FlushStreamingBuffer(project, dataset, name string) error {
	_, err := s.changeTable(tableRef{project, dataset, name}, func(t *table) error {
		t.ingestions, t.bufferedRowCount = slices.Clone(t.ingestions), 0
		for i := range t.ingestions {
			t.ingestions[i].buffered = false
		}
		return nil
	})
	return err
}
