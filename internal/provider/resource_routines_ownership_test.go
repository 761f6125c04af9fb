package provider

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const invalidMiddle = "-- Licence\nCREATE FUNCTION middle(x INT64) AS (\n  base(x)\n  + misspelt\n)"

func TestRoutines_ResumeAfterFailedCreate(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	invalid := threeRoutines.withChanges(sqlFiles{"b_middle.sql": invalidMiddle, "spare.sql": "CREATE FUNCTION spare() AS (1)"})
	deployError := matchError("b_middle.sql, line 4: deploying middle failed:", "Unrecognized name: misspelt")
	runCase(t, resource.TestCase{
		CheckDestroy: watcher.expectChanges("-base -middle -top"),
		Steps: []resource.TestStep{
			{Config: invalid.formatConfig(b), ExpectError: deployError},
			{PreConfig: func() { watcher.checkChanges("+base +spare") }, Config: invalid.formatConfig(b), ExpectError: deployError},
			{
				PreConfig:        func() { watcher.checkChanges("") },
				Config:           threeRoutines.formatConfig(b),
				ConfigPlanChecks: newPreApplyChecks(plancheck.ExpectResourceAction(routinesAddress, plancheck.ResourceActionReplace)),
				Check:            watcher.expectChanges("+middle -spare +top"),
			},
			// A replacement that the user requests is a real one.
			{Taint: []string{routinesAddress}, Config: threeRoutines.formatConfig(b), Check: watcher.expectChanges("~base ~middle ~top")},
		},
	})
}

func TestRoutines_DestroyAfterFailedCreate(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	runSteps(t,
		resource.TestStep{
			Config: threeRoutines.withChanges(sqlFiles{"b_middle.sql": invalidMiddle}).formatConfig(b), ExpectError: matchError("misspelt"),
		},
		resource.TestStep{PreConfig: func() { watcher.checkChanges("+base") }, Config: b.formatConfig(""), Check: watcher.expectChanges("-base")},
	)
}

func TestRoutines_ResumeAfterFailedUpdate(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	next := threeRoutines.withChanges(sqlFiles{
		"c_base.sql":   "CREATE FUNCTION base(x INT64) AS (x + 2)",
		"b_middle.sql": "CREATE FUNCTION middle(x INT64) AS (base(x) + 20)",
		"a_top.sql":    "CREATE FUNCTION summit() AS (1)",
	})
	runSteps(t,
		resource.TestStep{Config: threeRoutines.formatConfig(b), Check: watcher.expectChanges("+base +middle +top")},
		resource.TestStep{
			Config: next.withChanges(sqlFiles{"b_middle.sql": invalidMiddle}).formatConfig(b), ExpectError: matchError("b_middle.sql, line 4"),
		},
		resource.TestStep{
			PreConfig: func() { watcher.checkChanges("~base +summit") },
			Config:    next.formatConfig(b), ConfigPlanChecks: newPreApplyChecks(plannedWrites{"middle"}),
			Check: watcher.expectChanges("~middle -top"),
		},
	)
}

func TestRoutines_AdoptExisting(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	watcher.runExternalDDL("CREATE FUNCTION $DATASET.base(x INTEGER) AS (x+1)", "CREATE PROCEDURE $DATASET.top() BEGIN SELECT 1; END")
	adopt := "adopt_existing = true"
	runCase(t, resource.TestCase{
		CheckDestroy: watcher.expectChanges("-base -middle -top"),
		Steps: []resource.TestStep{
			{Config: threeRoutines.formatConfig(b), ExpectError: matchError("a_top.sql, line 1: top already exists", "adopt_existing")},
			{
				PreConfig: func() { watcher.checkChanges("") },
				Config:    threeRoutines.formatConfig(b, adopt), Check: watcher.expectChanges("+middle ~top"),
			},
			// The old block is destroyed in the same apply, before or after the new one is created.
			{Config: b.formatConfig("%s", threeRoutines.formatResource("renamed", adopt)), Check: asCheckFunc(func() {
				expectRows(t, b, "SELECT $DATASET.top(0)", "111")
			})},
		},
	})
}

func TestRoutines_ConcurrentCreateIsNotOverwritten(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.server.Inject(sandbox.Fault{Method: "jobs.insert", Before: func() {
		_, _ = b.server.Do(http.MethodPost, b.expand("projects/$PROJECT/queries"),
			`{"useLegacySql": false, "query": "CREATE FUNCTION d.f() AS ('theirs')"}`)
	}, Drop: true, AfterEffect: true})
	runSteps(t, resource.TestStep{
		Config:      sqlFiles{"f.sql": "CREATE OR REPLACE FUNCTION f() AS ('ours')"}.formatConfig(b),
		ExpectError: matchError("f.sql, line 1: f already exists"),
	})
	expectRows(t, b, "SELECT d.f()", "theirs")
}

func TestRoutines_RetryTransientErrors(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	watcher := watchRoutines(t, b)
	b.server.Configure(func(settings *sandbox.Settings) { settings.UnfinishedPolls = 1 })
	for _, fault := range []sandbox.Fault{
		{Method: "routines.list", Status: http.StatusServiceUnavailable},
		{Method: "jobs.insert", Drop: true, AfterEffect: true},
		{Method: "jobs.insert", Contains: "top", FailJob: true, Reason: "jobRateLimitExceeded"},
		{Method: "routines.get", Status: http.StatusForbidden},
		{Method: "routines.delete", Status: http.StatusBadGateway, AfterEffect: true},
	} {
		b.server.Inject(fault)
	}
	runCase(t, resource.TestCase{
		Steps:        []resource.TestStep{{Config: threeRoutines.formatConfig(b), Check: watcher.expectChanges("+base +middle +top")}},
		CheckDestroy: watcher.expectChanges("-base -middle -top"),
	})
	if remaining := b.server.ClearFaults(); remaining > 0 {
		t.Errorf("%d faults were not triggered", remaining)
	}
}

func TestRoutines_UnknownJobStatus(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	watcher := watchRoutines(t, b)
	b.server.Inject(sandbox.Fault{Method: "jobs.insert", Contains: "arrived", Delay: time.Hour, AfterEffect: true})
	b.server.Inject(sandbox.Fault{Method: "jobs.insert", Contains: "lost", Delay: time.Hour, Drop: true})
	files := sqlFiles{"a.sql": "CREATE FUNCTION arrived() AS (1)", "b.sql": "CREATE FUNCTION lost() AS (1)"}
	runSteps(t, resource.TestStep{
		Config: files.formatConfig(b, `timeouts { create = "3s" }`), ExpectError: matchError("a.sql, line 1: deploying arrived failed"),
	}, resource.TestStep{
		PreConfig: func() {
			watcher.checkChanges("+arrived")
			watcher.runExternalDDL("CREATE FUNCTION d.lost() AS ('theirs')")
		},
		Config: files.formatConfig(b), ExpectError: matchError("b.sql, line 1: lost already exists"),
	})
	watcher.checkChanges("-arrived")
}

// allRoutineKinds uses varied formatting, which the import must treat as equivalent.
var allRoutineKinds = sqlFiles{
	"scalar.sql": "create function $DATASET.scalar(s struct<a integer, b array<string>>, t any type) returns string as (\n" +
		"  s.b[offset(0)] -- first\n) options (description='It\\'s first.')",
	"caller.sql": "CREATE FUNCTION $DATASET.caller() AS ($DATASET.scalar(STRUCT(1 AS a, ['x'] AS b), 1))",
	"script.sql": "CREATE FUNCTION $DATASET.script(x FLOAT64) RETURNS FLOAT64 DETERMINISTIC LANGUAGE js AS '''\n  return x; // \"\\\\d\"\n'''",
	"rows.sql":   "CREATE TABLE FUNCTION $DATASET.some_rows(n INT64) RETURNS TABLE<y INT64> AS SELECT n AS y",
	"total.sql":  "CREATE AGGREGATE FUNCTION $DATASET.total(x INT64, n INT64 NOT AGGREGATE) AS (SUM(x) * n)",
	"again.sql": "CREATE PROCEDURE $DATASET.again(IN a INT64, INOUT n INT64) OPTIONS (strict_mode = FALSE) BEGIN\n" +
		"  IF n > 0 THEN SET n = n - a; CALL $DATASET.again(a, n); END IF;\nEND",
}

func TestRoutinesImport(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	for _, label := range []string{"scalar.sql", "caller.sql", "script.sql", "rows.sql", "total.sql", "again.sql"} {
		watcher.runExternalDDL(allRoutineKinds[label])
	}
	watcher.runExternalDDL("CREATE FUNCTION $DATASET.outdated() AS (1)", "CREATE FUNCTION $DATASET.unlisted() AS (1)")
	files := allRoutineKinds.withChanges(sqlFiles{"outdated.sql": "CREATE FUNCTION outdated() AS (2)"})
	importAs := func(id string) resource.TestStep {
		return resource.TestStep{Config: files.formatConfig(b), ResourceName: routinesAddress, ImportState: true, ImportStateId: b.expand(id)}
	}
	malformed, missing := importAs("$PROJECT/$DATASET/outdated"), importAs("no_such_dataset")
	persisted := importAs("projects/$PROJECT/datasets/$DATASET")
	malformed.ExpectError, missing.ExpectError = matchError("Invalid import id"), matchError("the dataset does not exist")
	persisted.ImportStatePersist = true
	runCase(t, resource.TestCase{
		CheckDestroy: watcher.expectChanges("-again -caller -outdated -scalar -script -some_rows -total"),
		Steps: []resource.TestStep{
			malformed, missing, persisted,
			// Until a statement has claimed them, imported routines outlive their resource.
			{Config: b.formatConfig(""), Check: watcher.expectChanges("")},
			{
				Config:           files.formatConfig(b) + b.expand("import {\nto = "+routinesAddress+"\nid = \"$PROJECT/$DATASET\"\n}"),
				ConfigPlanChecks: newPreApplyChecks(plannedWrites{"outdated"}),
				Check:            watcher.expectChanges("~outdated"),
			},
		},
	})
}

func TestRoutineImportExamples(t *testing.T) {
	t.Parallel()
	for directory, existing := range map[string]struct{ id, name, writes string }{
		"resources/bqschema_routines": {"my-project/analytics", "vat", "+gross ~vat"},
		"resources/bqschema_utils":    {"my-project/utils", "get_key", "+extract_params_from_url ~get_key +url_decode"},
	} {
		t.Run(directory, func(t *testing.T) {
			t.Parallel()
			b := newBackend(t)
			watcher := watchRoutines(t, b)
			watcher.runExternalDDL("CREATE FUNCTION $DATASET." + existing.name + "() AS (1)")
			imported := strings.Replace(readExampleFile(b, directory+"/import-by-string-id.tf"), existing.id, b.project+"/"+b.dataset, 1)
			runSteps(t, resource.TestStep{Config: b.exampleConfig(directory) + imported, Check: watcher.expectChanges(existing.writes)})
		})
	}
}
