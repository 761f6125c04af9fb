package rows_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
)

const (
	pageSchema = `{"fields": [{"name": "id", "type": "INTEGER"}, {"name": "at", "type": "TIMESTAMP"}, {"name": "name", "type": "STRING"},
	  {"name": "total", "type": "NUMERIC"}, {"name": "tags", "type": "STRING", "mode": "REPEATED"}]}`
	pageRow = `{"f":[{"v":"9007199254740993"},{"v":"1699315200123456"},{"v":"A customer's name"},` +
		`{"v":"1234.5"},{"v":[{"v":"new"},{"v":"gift"}]}]}`
)

// pageServer serves one row repeatedly. Unlike the sandbox it evaluates no
// SQL, so a million rows are cheap and a benchmark measures the reader.
type pageServer struct {
	rowCount, pageRowCount int
	// beforePage runs for each page that contains rows. If it returns true it has written the response.
	beforePage func(w http.ResponseWriter) bool
}

func (s pageServer) startServer(t testing.TB) *bq.Client {
	t.Helper()
	client, err := bq.New(t.Context(), gcp.Settings{BigQueryEndpoint: s.serveREST(t)}, &http.Client{Transport: new(http.Transport)}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// serveREST returns the endpoint.
func (s pageServer) serveREST(t testing.TB) string {
	fullPage := bytes.Repeat([]byte(pageRow+","), s.pageRowCount)
	shards := regexp.MustCompile(`, (\d+)\)\) = \d+$`)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /projects/p/datasets/d/tables/t", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"tableReference": {}, "type": "TABLE", "location": "EU", "schema": %s}`, pageSchema)
	})
	writeJob := func(w http.ResponseWriter, id string) {
		fmt.Fprintf(w, `{"jobReference": {"projectId": "p", "jobId": %q}, "status": {"state": "DONE"}}`, id)
	}
	// A job's id is the number of rows in its result, or "clock".
	mux.HandleFunc("POST /projects/p/jobs", func(w http.ResponseWriter, r *http.Request) {
		var job bigquery.Job
		if err := json.NewDecoder(r.Body).Decode(&job); err != nil {
			t.Error(err)
		}
		sql, id := job.Configuration.Query.Query, strconv.Itoa(s.rowCount)
		if match := shards.FindStringSubmatch(sql); match != nil {
			id = strconv.Itoa(s.rowCount / parseInt(match[1]))
		} else if strings.Contains(sql, "CURRENT_TIMESTAMP") {
			id = "clock"
		}
		writeJob(w, id)
	})
	mux.HandleFunc("GET /projects/p/jobs/{id}", func(w http.ResponseWriter, r *http.Request) { writeJob(w, r.PathValue("id")) })
	mux.HandleFunc("GET /projects/p/queries/clock", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"jobComplete": true, "rows": [{"f": [{"v": "1699315200000000"}]}]}`)
	})
	mux.HandleFunc("GET /projects/p/queries/{rows}", func(w http.ResponseWriter, r *http.Request) {
		total, first := parseInt(r.PathValue("rows")), parseInt(cmp.Or(r.FormValue("pageToken"), r.FormValue("startIndex")))
		count := min(total-first, parseInt(r.FormValue("maxResults")), s.pageRowCount)
		if count > 0 && s.beforePage != nil && s.beforePage(w) {
			return
		}
		fmt.Fprintf(w, `{"jobComplete": true, "schema": %s, "totalRows": "%d", "rows": [`, pageSchema, total)
		_, _ = w.Write(fullPage[:max(count*(len(pageRow)+1)-1, 0)])
		fmt.Fprint(w, "]")
		if first+count < total {
			fmt.Fprintf(w, `, "pageToken": "%d"`, first+count)
		}
		fmt.Fprint(w, "}")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func parseInt(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func newShardedRequest(shards int) rows.Request {
	return rows.Request{ID: tableID, SplitBy: "id", ShardCount: shards}
}
