package rows_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
)

type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

// countLines reads as the command line does.
func countLines(ctx context.Context, client *bq.Client, request rows.Request, afterPage func(int64)) (int, error) {
	reader, err := rows.Open(ctx, client, request)
	if err != nil {
		return 0, err
	}
	var lines lineCounter
	err = reader.WriteRows(ctx, &lines, new(rows.JSONLinesEncoder), afterPage)
	return int(lines), err
}

func TestRead_DownloadsAreConcurrent(t *testing.T) {
	partitions := newShardedRequest(8)
	partitions.Partitions = strings.Fields("a b c d e f g h")
	limited := newShardedRequest(8)
	limited.Where = "LIMIT 8003"
	for name, c := range map[string]struct {
		request  rows.Request
		rowCount int
	}{"shards": {newShardedRequest(8), 8000}, "partitions": {partitions, 8001}, "one query": {limited, 8003}} {
		ctx := t.Context()
		// Sequential downloads would block here until the test times out.
		var waiting atomic.Int32
		allWaiting := make(chan struct{})
		client := pageServer{rowCount: c.rowCount, pageRowCount: 300, beforePage: func(http.ResponseWriter) bool {
			if waiting.Add(1) == 8 {
				close(allWaiting)
			}
			select {
			case <-allWaiting:
			case <-ctx.Done():
			}
			return false
		}}.startServer(t)
		if got, err := countLines(ctx, client, c.request, func(int64) {}); got != c.rowCount || err != nil {
			t.Errorf("%s: got %d rows, %v", name, got, err)
		}
	}
}

func TestRead_SecondPageError(t *testing.T) {
	for name, c := range map[string]struct {
		respond       func(http.ResponseWriter)
		expectedError string
	}{
		"truncated": {respond: func(w http.ResponseWriter) {
			w.Header().Set("Content-Length", "100000")
			fmt.Fprint(w, `{"jobComplete": true, "rows": [`+pageRow+",")
		}},
		"unavailable": {respond: func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) }},
		"unfinished":  {respond: func(w http.ResponseWriter) { fmt.Fprint(w, `{"jobComplete": false}`) }},
		"empty":       {respond: func(w http.ResponseWriter) { fmt.Fprint(w, `{"jobComplete": true, "pageToken": "4"}`) }},
		"missing page token": {
			func(w http.ResponseWriter) { fmt.Fprint(w, `{"jobComplete": true, "rows": [`+pageRow+`]}`) },
			"sent 5 rows of job 10, expected 10",
		},
		"from a proxy": {func(w http.ResponseWriter) { fmt.Fprint(w, "<html>") }, "not in BigQuery's format"},
	} {
		var pages atomic.Int32
		client := pageServer{rowCount: 10, pageRowCount: 4, beforePage: func(w http.ResponseWriter) bool {
			second := pages.Add(1) == 2
			if second {
				c.respond(w)
			}
			return second
		}}.startServer(t)
		got, err := countLines(t.Context(), client, newShardedRequest(1), func(int64) {})
		if c.expectedError == "" && (got != 10 || err != nil) || c.expectedError != "" && !strings.Contains(fmt.Sprint(err), c.expectedError) {
			t.Errorf("%s: got %d rows, %v", name, got, err)
		}
	}
}

func TestForEachBatch_ConsumerErrorStopsAllShards(t *testing.T) {
	reader, err := rows.Open(t.Context(), pageServer{rowCount: 8000, pageRowCount: 10}.startServer(t), newShardedRequest(8))
	if err != nil {
		t.Fatal(err)
	}
	errDiskFull, calls := errors.New("disk full"), 0
	err = reader.ForEachBatch(t.Context(), func(*rows.Batch) error {
		calls++
		return errDiskFull
	})
	if !errors.Is(err, errDiskFull) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
	if _, err := reader.CollectRows(t.Context(), 10_000); !errors.Is(err, rows.ErrTooLarge) {
		t.Errorf("collecting beyond the limit: %v", err)
	}
}
