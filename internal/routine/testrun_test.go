package routine_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// fixture deploys sources to a sandbox with the datasets d0, d1 and so on.
type fixture struct {
	t        testing.TB
	server   *sandbox.Server
	client   *bq.Client
	deployer routine.Deployer
	state    routine.State
}

func newFixture(t testing.TB, datasetCount int) *fixture {
	f := &fixture{t: t, server: sandbox.ForTest(t, "p", "d0")}
	for i := 1; i < datasetCount; i++ {
		f.must(f.server.CreateDataset("p", fmt.Sprint("d", i)))
	}
	var err error
	f.client, err = bq.New(t.Context(), gcp.Settings{BigQueryEndpoint: f.server.Endpoint()}, &http.Client{}, 0)
	f.must(err)
	f.deployer = routine.Deployer{Service: f.client, Ownership: &routine.OwnershipRegistry{}, RunTests: true}
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// apply refreshes, plans and deploys, with an empty request log.
func (f *fixture) apply(ctx context.Context, sources map[string]string) error {
	f.t.Helper()
	f.server.ClearRequests()
	desired, err := routine.Compile(sources, routine.Options{Project: "p"})
	f.must(err)
	f.state, err = f.deployer.Refresh(ctx, f.state)
	f.must(err)
	_, err = routine.NewPlan(f.state, desired)
	f.must(err)
	f.state, err = f.deployer.Deploy(ctx, f.state, desired)
	return err
}

func (f *fixture) checkJobCounts(expectedTests, expectedWrites int) {
	f.t.Helper()
	testCount := 0
	for _, request := range f.server.Requests("jobs.insert") {
		if strings.Contains(request.SQL, "bqschema_test_") {
			testCount++
		}
	}
	if writeCount := f.server.Count("jobs.insert") - testCount; testCount != expectedTests || writeCount != expectedWrites {
		f.t.Errorf("%d tests and %d writes, expected %d and %d", testCount, writeCount, expectedTests, expectedWrites)
	}
}

func (f *fixture) checkRoutineNames(expected ...string) {
	f.t.Helper()
	routines, err := f.client.ListRoutines(f.t.Context(), "p", "d0")
	if actual := slices.Sorted(maps.Keys(routines)); err != nil || !slices.Equal(actual, expected) {
		f.t.Errorf("the dataset contains %v, error %v; expected %v", actual, err, expected)
	}
}

// newRepository returns one routine with one test per file. Each calls the first routine of its dataset.
func newRepository(routineCount, datasetCount int) map[string]string {
	sources := map[string]string{}
	for i := range routineCount {
		name, body := fmt.Sprintf("d%d.f%d", i%datasetCount, i), "x"
		if i >= datasetCount {
			body = fmt.Sprintf("d%d.f%[1]d(x)", i%datasetCount)
		}
		sources[fmt.Sprint(i, ".sql")] = fmt.Sprintf("CREATE FUNCTION %s(x INT64) AS (%s);\nASSERT %[1]s(1) = 1;", name, body)
	}
	return sources
}

func replaceInSource(sources map[string]string, label, old, replacement string) {
	sources[label] = strings.Replace(sources[label], old, replacement, 1)
}

func TestDeploy_RunsOnlyAffectedTests(t *testing.T) {
	t.Parallel()
	f, sources := newFixture(t, 3), newRepository(12, 3)
	checkApply := func(expectedTests, expectedWrites int) {
		t.Helper()
		f.must(f.apply(t.Context(), sources))
		f.checkJobCounts(expectedTests, expectedWrites)
	}
	checkApply(12, 12)
	checkApply(0, 0)
	if f.server.Count() != 3 {
		t.Errorf("an unchanged apply made %d requests, expected one listing per dataset", f.server.Count())
	}
	replaceInSource(sources, "11.sql", "(x))", "(x) + 0)")
	checkApply(1, 1) // a leaf
	replaceInSource(sources, "0.sql", "AS (x)", "AS (x + 0)")
	checkApply(4, 1) // a callee of three
	replaceInSource(sources, "1.sql", "(1) = 1", "(2) = 2")
	checkApply(1, 0) // only a test
	sources["1.sql"] = "-- License\n" + sources["1.sql"]
	checkApply(0, 0)
	sources["tests.sql"] = "ASSERT d0.f3(1) = d1.f4(1)"
	checkApply(1, 0)
	f.must(f.client.DeleteRoutine(t.Context(), "p", "d1", "f4"))
	checkApply(2, 1)

	f.deployer.RunTests = false
	replaceInSource(sources, "11.sql", "+ 0", "- 0")
	checkApply(0, 1)
	f.deployer.RunTests = true
	checkApply(13, 0)
}

func TestDeploy_FailedTestWritesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	const valid = "CREATE FUNCTION d0.base(x INT64) AS (x) OPTIONS (description = 'Base.');"
	sources := map[string]string{
		"base.sql":   valid,
		"caller.sql": "CREATE FUNCTION d0.caller(x INT64) AS (base(x));\n\nASSERT d0.caller(1) = 1 AS 'not one';",
		"proc.sql":   "CREATE PROCEDURE d0.proc(OUT n INT64) BEGIN SET n = d0.base(2); END;\nDECLARE n INT64;\nCALL d0.proc(n);\nASSERT n = 2",
		"xfail.sql":  "#xfail\nSELECT 1 / d0.base(0)",
	}
	f.must(f.apply(t.Context(), sources))
	deployed := f.state
	for base, expectedErrors := range map[string][]string{
		"CREATE FUNCTION d0.base(x INT64) AS (x + 1);": {
			"caller.sql, line 3: test failed: not one",
			"proc.sql, line 4: test failed: Assertion failed",
			"xfail.sql, line 2: test failed: the statement is marked #xfail, and it succeeded",
		},
		// An invalid definition is not the failure that #xfail expects.
		"\nCREATE FUNCTION d0.base(x INT64) AS (\ny)": {
			"caller.sql, line 3: test failed: Unrecognized name: y (in base.sql, line 3)",
			"proc.sql, line 2: test failed: Unrecognized name: y (in base.sql, line 3)",
			"xfail.sql, line 2: test failed: Unrecognized name: y (in base.sql, line 3)",
		},
	} {
		changed := maps.Clone(sources)
		changed["base.sql"], changed["new.sql"] = base, "CREATE FUNCTION d0.untested() AS (1)"
		if err := f.apply(t.Context(), changed); fmt.Sprint(err) != strings.Join(expectedErrors, "\n") {
			t.Errorf("error:\n%v\nexpected:\n%s", err, strings.Join(expectedErrors, "\n"))
		}
		f.checkJobCounts(3, 0)
		f.checkRoutineNames("base", "caller", "proc")
		if fmt.Sprint(f.state) != fmt.Sprint(deployed) {
			t.Errorf("the state changed to %v", f.state)
		}
	}
}

// abandonedService submits each script, and then fails like a client that was killed.
type abandonedService struct {
	routine.Service
	cancel context.CancelFunc
}

func (s abandonedService) RunScript(ctx context.Context, project, dataset, sql string) error {
	_ = s.Service.RunScript(ctx, project, dataset, sql)
	s.cancel()
	return context.Canceled
}

func TestDeploy_ScriptDropsStagedRoutinesWithoutClient(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	for _, assertion := range []string{"= 1", "= 2", "= missing"} {
		ctx, cancel := context.WithCancel(t.Context())
		f.deployer.Service = abandonedService{f.client, cancel}
		err := f.apply(ctx, map[string]string{"a.sql": `CREATE AGGREGATE FUNCTION d0.total(x INT64) AS (SUM(x));
			CREATE TABLE FUNCTION d0.totals() AS SELECT d0.total(x) AS n FROM UNNEST([1]) AS x;
			ASSERT (SELECT n FROM d0.totals()) ` + assertion})
		if !strings.HasPrefix(fmt.Sprint(err), "stopped before") || f.server.Count("routines.delete", "jobs.cancel") > 0 {
			t.Errorf("error %v, after %d cleanup requests", err, f.server.Count("routines.delete", "jobs.cancel"))
		}
		f.checkJobCounts(1, 0)
		f.checkRoutineNames()
	}
}

func TestRefresh_ReplacesOnlyEditedDefinition(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	sources := map[string]string{
		"d0/f.sqlx": "config {}\nCREATE FUNCTION ${self()}() AS (1);\nCREATE FUNCTION d0.g() AS (2);\nASSERT ${self()}() = 1",
	}
	f.must(f.apply(t.Context(), sources))
	f.must(f.client.RunScript(t.Context(), "p", "d0", "CREATE OR REPLACE FUNCTION d0.f() AS (3)"))
	refreshed, err := f.deployer.Refresh(t.Context(), f.state)
	expected := strings.Replace(sources["d0/f.sqlx"], "${self()}() AS (1)", "`d0.f`()\nAS (\n3\n)", 1)
	if err != nil || refreshed.Sources["d0/f.sqlx"] != expected {
		t.Errorf("sources %q, error %v", refreshed.Sources, err)
	}
	f.must(f.apply(t.Context(), sources))
	f.checkJobCounts(1, 1)
}

func TestDeploy_FailedMoveKeepsOldRoutines(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	sources := map[string]string{"a.sql": "CREATE FUNCTION f() AS (1); CREATE FUNCTION g() AS (f())"}
	deployTo := func(dataset string) error {
		desired, err := routine.Compile(sources, routine.Options{Project: "p", Dataset: dataset})
		f.must(err)
		f.state, err = f.deployer.Deploy(t.Context(), f.state, desired)
		return err
	}
	f.must(deployTo("d0"))
	f.server.Inject(sandbox.Fault{Method: "jobs.insert", Contains: "d1.g", FailJob: true, Reason: "invalid"})
	if err := deployTo("d1"); err == nil || len(f.state.Routines) != 3 {
		t.Errorf("error %v, routines %v", err, f.state.Routines)
	}
	f.checkRoutineNames("f", "g")
	f.server.ClearRequests()
	f.must(deployTo("d1"))
	f.checkJobCounts(0, 1)
	f.checkRoutineNames()
}
