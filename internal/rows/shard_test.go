package rows_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func TestShards_ReturnEachRowOnceForEveryKeyType(t *testing.T) {
	f := newFixture(t, idField+`, {"name": "s", "type": "STRING"}, {"name": "f", "type": "FLOAT"}, {"name": "b", "type": "BOOLEAN"},
	  {"name": "y", "type": "BYTES"}, {"name": "n", "type": "BIGNUMERIC"}, {"name": "at", "type": "TIMESTAMP"}, {"name": "j", "type": "JSON"},
	  {"name": "list", "type": "DATE", "mode": "REPEATED"}, {"name": "r", "type": "RECORD", "fields": [{"name": "k", "type": "INTEGER"}]}`)
	f.insertRows("t", `{"id": 1}`, `{"id": 2}`, `{"id": 3, "f": "NaN", "s": "", "r": {"k": "-9223372036854775808"}}`,
		`{"id": 4, "f": "NaN", "s": "null"}`)
	for id := 5; id <= 40; id++ {
		f.insertRows("t", fmt.Sprintf(`{"id": %d, "s": "s%[1]d", "f": -%[1]d.5, "b": %t, "y": "AA%02[1]d", "n": "%[1]d.1",
		  "at": "2024-01-01 00:00:%02[1]d", "j": "[%[1]d]", "list": ["20%02[1]d-01-01"], "r": {"k": -%[1]d}}`, id, id%2 == 0))
	}
	for key := range strings.FieldsSeq("id s f b y n at j list r r.k") {
		f.checkRows(rows.Request{Columns: []string{"id"}, SplitBy: key, ShardCount: 3}, generateIDs(40)...)
		downloads := f.Count("jobs.getQueryResults") - 1 - 3 // without the requests for the time and the row counts
		if len(f.listQueries()) != 3 || downloads < 2 && key != "b" {
			t.Errorf("split by %s: %d queries, %d of them with rows", key, len(f.listQueries()), downloads)
		}
	}
	f.checkError(rows.Request{SplitBy: "idd"}, `split_by: the table has no column "idd"; the nearest is "id"`)
}

func TestShards_ReadOneSnapshot(t *testing.T) {
	f := newNumberedFixture(t, 30)
	f.Inject(sandbox.Fault{Method: "jobs.insert", Contains: "FARM_FINGERPRINT", Times: 8, Before: func() {
		f.insertRows("t", `{"id": 101}`, `{"id": 102}`, `{"id": 103}`, `{"id": 104}`, `{"id": 105}`, `{"id": 106}`, `{"id": 107}`,
			`{"id": 108}`)
	}})
	f.checkRows(rows.Request{SplitBy: "id"}, generateIDs(30)...)
	if _, stored, err := f.Rows("p", "d", "t"); err != nil || len(stored) != 30+64 {
		t.Errorf("the table grew to %d rows, %v", len(stored), err)
	}
}

func TestShards_FallBackToOneQuery(t *testing.T) {
	const count = 3001
	f := newNumberedFixture(t, count)
	f.Configure(func(s *sandbox.Settings) { s.PageSize = 700 })
	for note, request := range map[string]rows.Request{
		"time travel":  {ID: viewID},
		"current time": {Where: "CURRENT_DATE() > '2000-01-01'"},
		"LIMIT":        {Where: "LIMIT 5000"},
	} {
		request.SplitBy = "id"
		if got := f.checkRows(request, generateIDs(count)...).Note; !strings.Contains(got, note) || len(f.listQueries()) != 1 {
			t.Errorf("got the note %q and %d queries, expected %q and one", got, len(f.listQueries()), note)
		}
	}
	f.Inject(sandbox.Fault{Contains: "SYSTEM_TIME", Times: sandbox.Always, Status: http.StatusForbidden, Reason: "accessDenied"})
	if note := f.checkRows(rows.Request{SplitBy: "id"}, generateIDs(count)...).Note; !strings.Contains(note, "denied") {
		t.Errorf("got the note %q", note)
	}
}
