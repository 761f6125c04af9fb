package provider

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// transientFaults must all end in a successful apply.
var transientFaults = map[string]sandbox.Fault{
	"rate limit":             {Status: http.StatusForbidden},
	"server error":           {Status: http.StatusServiceUnavailable},
	"error after the effect": {Status: http.StatusInternalServerError, AfterEffect: true},
	"dropped connection":     {Drop: true},
	"lost response":          {Drop: true, AfterEffect: true},
}

// allStepsUpdate is an update that needs a guard, three statements and two patches.
var allStepsUpdate = struct{ from, to tableConfig }{
	tableConfig{Schema: `[{"name": "n", "type": "INT64"}, {"name": "old", "type": "STRING"}, {"name": "gone", "type": "STRING"}]`},
	tableConfig{
		Schema: `[{"name": "n", "type": "FLOAT64"}, {"name": "new", "type": "STRING"},
			{"name": "more", "type": "INT64", "defaultValueExpression": "7"}]`,
		Drop: []string{"gone"}, Rename: map[string]string{"old": "new"}, Labels: map[string]string{"step": "last"},
	},
}

// forEachRequest runs the everyStep update once for each request that it makes.
// After runWithFault, which makes that request fail, the table must be as desired.
func forEachRequest(t *testing.T, runWithFault func(d *tableDriver, plan *tablePlan, request int)) {
	t.Helper()
	prepare := func(t *testing.T) (*tableDriver, *tablePlan) {
		d := newTableDriver(newSandbox(t))
		d.applyAndVerify(allStepsUpdate.from)
		d.b.loadJSONLines("t", `{"n": 1, "old": "kept", "gone": "lost"}`)
		plan, err := d.plan(t.Context(), allStepsUpdate.to)
		d.b.must(err)
		d.b.server.ClearRequests()
		return d, plan
	}
	d, plan := prepare(t)
	d.b.must(d.apply(t.Context(), plan))
	for i, request := range d.b.server.Requests() {
		t.Run(fmt.Sprint(i, "_", request.Method), func(t *testing.T) {
			t.Parallel()
			d, plan := prepare(t)
			runWithFault(d, plan, i)
			d.expectEmptyPlan(allStepsUpdate.to)
			table := d.b.getTable("t")
			expectEqual(t, "n FLOAT, new STRING, more INTEGER", describeFields(table.Schema.Fields))
			expectEqual(t, "7 last", table.Schema.Fields[2].DefaultValueExpression+" "+table.Labels["step"])
			expectEqual(t, []string{"kept"}, d.b.runQuery("SELECT `new` FROM d.t WHERE n = 1"))
		})
	}
}

func TestTable_UpdateRetriesFaultAtEveryRequest(t *testing.T) {
	t.Parallel()
	for name, fault := range transientFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forEachRequest(t, func(d *tableDriver, plan *tablePlan, request int) {
				fault := fault
				fault.Skip = request
				d.b.server.Inject(fault)
				d.b.must(d.apply(d.b.t.Context(), plan))
				expectEqual(d.b.t, 0, d.b.server.ClearFaults())
			})
		})
	}
}

// applyUntilKilled stops an apply once a request has had its effect, and loses
// whatever that apply would have written to state.
func (d *tableDriver) applyUntilKilled(plan *tablePlan, request int) {
	ctx, kill := context.WithCancel(d.b.t.Context())
	defer kill()
	d.b.server.Inject(sandbox.Fault{Skip: request + 1, Before: kill, Drop: true, Times: sandbox.Always})
	stored := d.stored
	_ = d.apply(ctx, plan)
	d.stored = stored
	d.b.server.ClearFaults()
}

func TestTable_UpdateResumesAfterKillAtEveryRequest(t *testing.T) {
	t.Parallel()
	forEachRequest(t, func(d *tableDriver, plan *tablePlan, request int) {
		d.applyUntilKilled(plan, request)
		d.applyAndVerify(allStepsUpdate.to)
	})
}

func TestTable_CreateAndDeleteRetryFaults(t *testing.T) {
	t.Parallel()
	for name, fault := range transientFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newSandbox(t)
			for _, fault.Method = range []string{"tables.insert", "tables.delete"} {
				b.server.Inject(fault)
			}
			runSteps(t, resource.TestStep{Config: declaredTableConfig(b, `{ name = "id", type = "INT64" }`, unprotected),
				Check: checkTableContents(b, "id INTEGER", 0)})
			expectEqual(t, 0, b.server.ClearFaults())
			if _, _, err := b.server.Rows(b.project, b.dataset, "t"); err == nil {
				t.Error("the table was not deleted")
			}
		})
	}
}

func TestTable_CreateTimeoutRecordsTable(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.server.Inject(sandbox.Fault{Method: "tables.insert", AfterEffect: true, Delay: time.Hour})
	runSteps(t, resource.TestStep{
		Config: declaredTableConfig(b, `{ name = "id", type = "INT64" }`, unprotected, `timeouts { create = "3s" }`),
		Check:  checkTableContents(b, "id INTEGER", 0),
	})
}

func TestTable_KeepsConcurrentEdit(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	d.applyAndVerify(tableConfig{Schema: `[{"name": "a", "type": "STRING"}]`})
	d.b.server.Inject(sandbox.Fault{Method: "tables.patch", Before: func() {
		d.b.editTable("t", func(table *bigquery.Table) { table.Schema.Fields[0].Description = "theirs" })
	}})
	d.applyAndVerify(tableConfig{Schema: `[{"name": "b", "type": "STRING"}]`})
	fields := d.b.getTable("t").Schema.Fields
	expectEqual(t, "a STRING, b STRING; theirs", describeFields(fields)+"; "+fields[0].Description)
	expectEqual(t, http.StatusPreconditionFailed, d.b.server.Requests("tables.patch")[0].Status)
}

func TestTable_RepeatsChecksAtApply(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	d.applyAndVerify(tableConfig{Schema: `[{"name": "a", "type": "STRING"}]`})
	plan, err := d.plan(t.Context(), tableConfig{Schema: `[{"name": "b", "type": "STRING"}, {"name": "c", "type": "STRING"}]`})
	d.b.must(err)
	d.b.editTable("t", func(table *bigquery.Table) {
		table.Schema.Fields = append(table.Schema.Fields, &bigquery.TableFieldSchema{Name: "b", Type: "DATE"})
	})
	if err := d.apply(t.Context(), plan); err == nil || !strings.Contains(err.Error(), `"b" is DATE in the table`) {
		t.Errorf("got %v", err)
	}
	expectEqual(t, "a STRING, b DATE", describeFields(d.b.getTable("t").Schema.Fields))
}

func TestTable_FailedUpdateResumes(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	first := declaredTableConfig(b, `{ name = "n", type = "INT64" }`, unprotected, `timeouts { read = "3s" }`)
	next := func(timeout string) string {
		return declaredTableConfig(b, `{ name = "n", type = "NUMERIC" }, { name = "s", type = "STRING" }`, unprotected,
			`description = "Next"`, `timeouts { update = "`+timeout+`" }`)
	}
	injectOnly := func(fault sandbox.Fault) func() {
		return func() {
			b.server.ClearFaults()
			b.server.Inject(fault)
		}
	}
	runSteps(t,
		createWithRowsStep(b, first, `{"n": 1}`),
		resource.TestStep{PreConfig: b.server.Close, Config: first, ExpectError: matchError("read timeout of 3s expired", "refused")},
		resource.TestStep{
			PreConfig: func() {
				b.must(b.server.AcceptConnections())
				b.server.Inject(sandbox.Fault{Method: "jobs.insert", FailJob: true, Reason: "invalidQuery",
					Message: "Rows are in the streaming buffer"})
			},
			Config:      next("5m"),
			ExpectError: matchError("could not widen columns", "streaming buffer", "SET DATA TYPE NUMERIC", "next apply"),
		},
		resource.TestStep{
			PreConfig: injectOnly(sandbox.Fault{Method: "jobs.insert", Delay: time.Hour}),
			Config:    next("2s"), ExpectError: matchError("update timeout of 2s expired"),
		},
		resource.TestStep{
			PreConfig: injectOnly(sandbox.Fault{Method: "tables.patch", Status: http.StatusForbidden, Reason: "quotaExceeded",
				Message: "Quota exceeded"}),
			Config: next("5m"), ExpectError: matchError("could not update the definition", "Quota exceeded"),
		},
		resource.TestStep{Config: next("5m"), Check: checkTableContents(b, "n NUMERIC, s STRING", 1)},
	)
}

func TestTable_ResubmitsRateLimitedStatement(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	d.applyAndVerify(allStepsUpdate.from)
	d.b.server.Configure(func(s *sandbox.Settings) { s.UnfinishedPolls = 2 })
	d.b.server.Inject(sandbox.Fault{Contains: "RENAME", FailJob: true, Reason: "jobRateLimitExceeded", Times: 2})
	d.applyAndVerify(allStepsUpdate.to)
	expectEqual(t, 0, d.b.server.ClearFaults())
	for _, request := range d.b.server.Requests("jobs.insert") {
		if !strings.Contains(request.Body, `"maximumBytesBilled":"107374182400"`) {
			t.Errorf("no byte limit on %s", request.SQL)
		}
	}
}

func TestTable_IncorrectEndpointKeepsState(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	d.applyAndVerify(allStepsUpdate.from)
	wrongEndpoint := *d.b
	wrongEndpoint.endpoint = strings.TrimSuffix(d.b.endpoint, "bigquery/v2/")
	misconfigured := newTableDriver(&wrongEndpoint)
	misconfigured.stored = d.stored
	if err := misconfigured.refresh(t.Context()); err == nil {
		t.Error("a 404 that is not about the table was treated as its deletion")
	}
}

func TestTable_RegionalDatasetInDomainScopedProject(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.project = "example.com:project"
	_, err := b.api.Datasets.Insert(b.project,
		&bigquery.Dataset{Location: "europe-north1", DatasetReference: &bigquery.DatasetReference{DatasetId: b.dataset}}).Do()
	b.must(err)
	b.server.Inject(sandbox.Fault{Method: "jobs.insert", Drop: true, AfterEffect: true})
	named := strings.NewReplacer(`table_id   = "t"`, `table_id = "año 2024-1"`).Replace
	runSteps(t,
		resource.TestStep{Config: named(declaredTableConfig(b, `{ name = "n", type = "INT64" }`, unprotected))},
		resource.TestStep{
			Config: named(declaredTableConfig(b, `{ name = "n", type = "FLOAT64" }`, unprotected)),
			Check:  asCheckFunc(func() { expectEqual(t, "n FLOAT", describeFields(b.getTable("año 2024-1").Schema.Fields)) }),
		},
	)
}

func TestTable_RequestCount(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	methods := func() (methods []string) {
		for _, request := range d.b.server.Requests() {
			methods = append(methods, request.Method)
		}
		d.b.server.ClearRequests()
		return methods
	}
	plan, err := d.plan(t.Context(), tableConfig{Shape: d.inferShape(`{"a": 1, "s": {"x": 1}}`)})
	d.b.must(err)
	expectEqual(t, nil, methods())
	d.b.must(d.apply(t.Context(), plan))
	expectEqual(t, []string{"tables.get", "tables.get", "tables.insert"}, methods())

	plan, err = d.plan(t.Context(), tableConfig{Shape: d.inferShape(`{"b": null, "c": [], "s": {"y": 1}}`), Description: "More"})
	d.b.must(err)
	expectEqual(t, []string{"tables.get"}, methods())
	d.b.must(d.apply(t.Context(), plan))
	expectEqual(t, []string{"tables.get", "tables.patch"}, methods())

	if len(plan.warnings) != 1 || !matchError("without evidence",
		`"b" = { type = "STRING" } "c" = { type = "STRING" } }`).MatchString(plan.warnings[0]) {
		t.Errorf("warnings: %q", plan.warnings)
	}
}

func TestTable_FilteredFloatGuardFails(t *testing.T) {
	t.Parallel()
	for name, statistics := range map[string]string{
		"row access policy": `"rowLevelSecurityStatistics":{"rowLevelSecurityApplied":true},`,
		"data masking":      `"dataMaskingStatistics":{"dataMaskingApplied":true},`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newSandbox(t)
			filtering := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				response := httptest.NewRecorder()
				b.server.ServeHTTP(response, r)
				w.WriteHeader(response.Code)
				_, _ = io.WriteString(w, strings.Replace(response.Body.String(), `"statistics":{`, `"statistics":{`+statistics, 1))
			}))
			defer filtering.Close()
			b.endpoint = filtering.URL + "/bigquery/v2/"
			table := func(number string) string {
				return declaredTableConfig(b, `{ name = "n", type = "`+number+`" }`, unprotected)
			}
			runSteps(t,
				createWithRowsStep(b, table("INT64"), `{"n": 1}`),
				resource.TestStep{Config: table("FLOAT64"), ExpectError: matchError("cannot be checked", "SELECT COUNTIF", "SET DATA TYPE FLOAT64")},
				resource.TestStep{Config: table("NUMERIC"), Check: checkTableContents(b, "n NUMERIC", 1)},
			)
		})
	}
}

func TestTable_UpdateRetriesConsecutiveFaults(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	runSteps(t,
		createWithRowsStep(b, declaredTableConfig(b, `{ name = "n", type = "INT64" }, { name = "old", type = "STRING" }`, unprotected),
			`{"n": 1}`),
		resource.TestStep{
			PreConfig: func() {
				b.server.Inject(sandbox.Fault{Contains: "RENAME", FailJob: true, Reason: "jobRateLimitExceeded"})
				for _, status := range []int{http.StatusForbidden, http.StatusBadGateway, http.StatusPreconditionFailed} {
					b.server.Inject(sandbox.Fault{Method: "tables.patch", Status: status})
				}
				b.server.Inject(sandbox.Fault{Method: "tables.patch", Drop: true, AfterEffect: true})
			},
			Config: declaredTableConfig(b, `{ name = "n", type = "NUMERIC" }, { name = "more", type = "DATE" }`, unprotected,
				`rename_columns = { old = "new" }`),
			Check: resource.ComposeTestCheckFunc(checkTableContents(b, "n NUMERIC, new STRING, more DATE", 1),
				asCheckFunc(func() { expectEqual(t, 0, b.server.ClearFaults()) })),
		},
	)
}
