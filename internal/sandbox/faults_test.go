package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"cloud.google.com/go/bigquery"
	"golang.org/x/sync/errgroup"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func TestFault_DroppedResponseKeepsEffect(t *testing.T) {
	f := newFixture(t)
	f.Inject(sandbox.Fault{Method: "tables.insert", AfterEffect: true, Drop: true})
	checkError(t, f.getTable("t").Create(t.Context(), nil), "EOF")
	checkStatus(t, f.getTable("t").Create(t.Context(), nil), 409, "duplicate")
	if log := f.Requests("tables.insert"); len(log) != 2 || log[0].Status != 0 || log[1].Status != 409 {
		t.Errorf("log: %+v", log)
	}
}

func TestFault_MatchesRequests(t *testing.T) {
	f := newFixture(t)
	f.createTable("a", idField)
	f.createTable("b", idField)
	f.Inject(sandbox.Fault{Contains: "tables/b", Skip: 1, Times: 2, Status: 403, Reason: "accessDenied"})
	for i, name := range []string{"b", "a", "b", "b", "b"} {
		_, err := f.getTable(name).Metadata(t.Context())
		if i == 2 || i == 3 {
			checkStatus(t, err, 403, "accessDenied")
		} else {
			checkError(t, err, "")
		}
	}
	if remaining := f.ClearFaults(); remaining != 0 {
		t.Errorf("%d faults remain", remaining)
	}
}

func TestClose_RefusesConnectionsUntilReopened(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	f.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, f.Endpoint(), nil)
	if response, err := http.DefaultClient.Do(request); err == nil {
		t.Errorf("got %s, %v", response.Status, response.Body.Close())
	} else if !errors.Is(err, syscall.ECONNREFUSED) {
		t.Error(err)
	}
	checkError(t, f.AcceptConnections(), "")
	_, err := f.getTable("t").Metadata(t.Context())
	checkError(t, err, "")
}

func TestFault_DelayDoesNotBlockOtherRequests(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	arrived, done := make(chan struct{}), make(chan error)
	f.Inject(sandbox.Fault{Method: "tables.delete", Before: func() { close(arrived) }, Delay: time.Hour})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { done <- f.getTable("t").Delete(ctx) }()
	<-arrived
	_, err := f.getTable("t").Update(t.Context(), bigquery.TableMetadataToUpdate{Description: "x"}, "")
	checkError(t, err, "")
	cancel()
	checkError(t, <-done, "canceled")
}

func TestConcurrentWrites_AllApplied(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	var writers errgroup.Group
	for i := range 16 {
		writers.Go(func() error {
			_, insertErr := f.Do("POST", tables+"/t/insertAll", `{"rows":[{"json":{"id":1}}]}`)
			_, alterErr := f.Query(t.Context(), "p", fmt.Sprintf("ALTER TABLE d.t ADD COLUMN c%d DATE; SELECT * FROM d.t", i))
			return errors.Join(insertErr, alterErr)
		})
	}
	checkError(t, writers.Wait(), "")
	if fields, rows, _ := f.Rows("p", "d", "t"); len(fields) != 17 || len(rows) != 16 {
		t.Errorf("%d columns, %d rows", len(fields), len(rows))
	}
}
