package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	"github.com/zclconf/go-cty/cty"
	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const routinesAddress = "bqschema_routines.this"

// sqlFiles maps labels to statements.
type sqlFiles map[string]string

// withChanges returns a copy in which an empty statement removes its label.
func (f sqlFiles) withChanges(changes sqlFiles) sqlFiles {
	merged := maps.Clone(f)
	maps.Copy(merged, changes)
	maps.DeleteFunc(merged, func(_, text string) bool { return text == "" })
	return merged
}

func (f sqlFiles) formatResource(name string, lines ...string) string {
	values := map[string]cty.Value{}
	for label, text := range f {
		values[label] = cty.StringVal(text)
	}
	return fmt.Sprintf("resource \"bqschema_routines\" %q {\ndataset_id = \"$DATASET\"\nsql = %s\n%s\n}\n",
		name, hclwrite.TokensForValue(cty.ObjectVal(values)).Bytes(), strings.Join(lines, "\n"))
}

func (f sqlFiles) formatConfig(b *backend, lines ...string) string {
	return b.formatConfig("%s", f.formatResource("this", lines...))
}

func listLiveRoutines(t *testing.T, b *backend) map[string]*bigquery.Routine {
	t.Helper()
	routines := map[string]*bigquery.Routine{}
	b.must(b.api.Routines.List(b.project, b.dataset).Pages(t.Context(), func(page *bigquery.ListRoutinesResponse) (err error) {
		for _, listed := range page.Routines {
			name := listed.RoutineReference.RoutineId
			if routines[name], err = b.api.Routines.Get(b.project, b.dataset, name).Do(); err != nil {
				break
			}
		}
		return err
	}))
	return routines
}

// routineWatcher reports the changes to a dataset's routines since its last check.
type routineWatcher struct {
	t      *testing.T
	b      *backend
	before map[string]*bigquery.Routine
}

func watchRoutines(t *testing.T, b *backend) *routineWatcher {
	return &routineWatcher{t, b, listLiveRoutines(t, b)}
}

// checkChanges expects +name for created, ~name for written again and -name for dropped, in name order.
func (w *routineWatcher) checkChanges(expected string) {
	w.t.Helper()
	now := listLiveRoutines(w.t, w.b)
	all := maps.Clone(now)
	maps.Copy(all, w.before)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch before, after := w.before[name], now[name]; {
		case before == nil:
			changes = append(changes, "+"+name)
		case after == nil:
			changes = append(changes, "-"+name)
		case before.LastModifiedTime != after.LastModifiedTime || before.Etag != after.Etag:
			changes = append(changes, "~"+name)
		}
	}
	if actual := strings.Join(changes, " "); actual != expected {
		w.t.Errorf("the routines changed by %q, expected %q", actual, expected)
	}
	w.before = now
}

func (w *routineWatcher) expectChanges(expected string) func(*terraform.State) error {
	return asCheckFunc(func() { w.checkChanges(expected) })
}

// runExternalDDL runs DDL as another client would, and excludes its effect from the next check.
func (w *routineWatcher) runExternalDDL(statements ...string) {
	for _, statement := range statements {
		w.b.runQuery(statement)
	}
	w.before = listLiveRoutines(w.t, w.b)
}

// plannedWrites checks which routines the plan shows as to be written.
type plannedWrites []string

func (expected plannedWrites) CheckPlan(_ context.Context, req plancheck.CheckPlanRequest, resp *plancheck.CheckPlanResponse) {
	unknown, _ := req.Plan.ResourceChanges[0].Change.AfterUnknown.(map[string]any)["revisions"].(map[string]any)
	if actual := slices.Sorted(maps.Keys(unknown)); !slices.Equal(actual, expected) {
		resp.Error = fmt.Errorf("the plan writes %v, expected %v", actual, expected)
	}
}

func newPreApplyChecks(checks ...plancheck.PlanCheck) resource.ConfigPlanChecks {
	return resource.ConfigPlanChecks{PreApply: checks}
}

func expectRows(t *testing.T, b *backend, sql string, expected ...string) {
	t.Helper()
	if actual := b.runQuery(sql); !slices.Equal(actual, expected) {
		t.Errorf("%s gives %q, expected %q", sql, actual, expected)
	}
}

var threeRoutines = sqlFiles{
	"a_top.sql":    "CREATE FUNCTION top(x INT64) AS (\n  middle(x) + 100\n);\n",
	"b_middle.sql": "create or replace function dev.middle(x INT64) as (\n  dev.base(x) + 10\n)",
	"c_base.sql":   "CREATE FUNCTION IF NOT EXISTS `dev.base`(x INT64) AS (\n  x + 1\n)",
}

func TestRoutines_Lifecycle(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	watcher.runExternalDDL("CREATE FUNCTION $DATASET.foreign_one() AS (1)")

	onWindows := sqlFiles{}
	for label, text := range threeRoutines {
		onWindows[label] = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	edited := threeRoutines.withChanges(sqlFiles{
		"c_base.sql": "CREATE FUNCTION dev.base(x INT64) AS (x + 2)",
		"a_top.sql":  "", "renamed.sql": "-- Licence\n" + threeRoutines["a_top.sql"],
	})
	otherKind := edited.withChanges(sqlFiles{"renamed.sql": "CREATE TABLE FUNCTION top(x INT64) AS SELECT base(x) AS y", "b_middle.sql": ""})
	runCase(t, resource.TestCase{
		CheckDestroy: watcher.expectChanges("-base -top"),
		Steps: []resource.TestStep{{
			Config: threeRoutines.formatConfig(b),
			ConfigPlanChecks: newPreApplyChecks(plancheck.ExpectKnownValue(routinesAddress, tfjsonpath.New("routines").AtMapKey("top"),
				knownvalue.StringExact(b.expand("`$PROJECT.$DATASET.top`")))),
			Check: asCheckFunc(func() {
				watcher.checkChanges("+base +middle +top")
				expectRows(t, b, "SELECT $DATASET.top(0)", "111")
			}),
		}, {
			Config: onWindows.formatConfig(b), PlanOnly: true,
		}, {
			Config: edited.formatConfig(b), ConfigPlanChecks: newPreApplyChecks(plannedWrites{"base"}), Check: watcher.expectChanges("~base"),
		}, {
			Config:      edited.withChanges(sqlFiles{"b_middle.sql": ""}).formatConfig(b),
			PlanOnly:    true,
			ExpectError: matchError("renamed.sql, line 3: top still calls middle, which would be dropped"),
		}, {
			Config: otherKind.formatConfig(b),
			Check: asCheckFunc(func() {
				watcher.checkChanges("-middle ~top")
				expectRows(t, b, "SELECT y FROM $DATASET.top(0)", "2")
			}),
		}},
	})
}

func TestRoutines_RepairDrift(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	runSteps(t, resource.TestStep{
		Config: threeRoutines.formatConfig(b),
	}, resource.TestStep{
		PreConfig: func() {
			watcher.runExternalDDL("CREATE OR REPLACE FUNCTION $DATASET.middle(x INT64) AS (0)", "DROP FUNCTION $DATASET.base")
		},
		Config: threeRoutines.formatConfig(b), ConfigPlanChecks: newPreApplyChecks(plannedWrites{"base", "middle"}),
		Check: asCheckFunc(func() {
			watcher.checkChanges("+base ~middle")
			expectRows(t, b, "SELECT $DATASET.top(0)", "111")
		}),
	}, resource.TestStep{
		PreConfig: func() {
			top := watcher.before["top"]
			top.Description = "Edited in the console."
			_, err := b.api.Routines.Update(b.project, b.dataset, "top", top).Do()
			b.must(err)
			watcher.runExternalDDL()
		},
		Config: threeRoutines.formatConfig(b), Check: watcher.expectChanges("~top"),
	})
}

func TestRoutines_PlanErrors(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	expectPlanError := func(files sqlFiles, phrases ...string) resource.TestStep {
		return resource.TestStep{Config: threeRoutines.withChanges(files).formatConfig(b), PlanOnly: true, ExpectError: matchError(phrases...)}
	}
	runSteps(t,
		expectPlanError(sqlFiles{"x.sql": "\nCREATE TEMP FUNCTION x() AS (1)"}, "x.sql, line 2: a TEMP routine"),
		expectPlanError(sqlFiles{"x.sql": "CREATE FUNCTION x() AS (\nprod.dev.base(1))"}, "x.sql, line 2: prod.dev.base is ambiguous"),
		expectPlanError(sqlFiles{"x.sql": "CREATE FUNCTION top() AS (1)"}, "x.sql, line 1: top is defined again, after a_top.sql, line 1"),
		expectPlanError(sqlFiles{"c_base.sql": "CREATE FUNCTION base(x INT64) AS (top(x))"},
			"b_middle.sql, line 2:", "cycle: base -> top -> middle -> base"),
		resource.TestStep{Config: threeRoutines.formatConfig(b), PlanOnly: true, ExpectNonEmptyPlan: true},
	)
	if requests := b.server.Requests(); len(requests) > 0 {
		t.Errorf("planning new routines called %s", requests[0].Method)
	}
}

func TestRoutines_UnknownArguments(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	config := func(number int) string {
		return b.formatConfig(`
			resource "terraform_data" "dataset" { input = "$DATASET" }
			resource "terraform_data" "number" { input = %d }
			resource "bqschema_routines" "this" {
			  dataset_id = terraform_data.dataset.output
			  sql = {
			    f = "CREATE FUNCTION f() AS (g())"
			    g = "CREATE FUNCTION g() AS (${terraform_data.number.output})"
			  }
			}`, number)
	}
	runSteps(t,
		resource.TestStep{Config: config(1), Check: watcher.expectChanges("+f +g")},
		resource.TestStep{Config: config(2), Check: watcher.expectChanges("~g")},
	)
}

func TestRoutines_UnknownDatasetWritesOnlyIfItChanged(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	other := b.createDataset(b.project, "other")
	first, second := watchRoutines(t, b), watchRoutines(t, other)
	newStep := func(dataset string, trigger int, firstChanges, secondChanges string) resource.TestStep {
		return resource.TestStep{
			Config: b.formatConfig(`
				resource "terraform_data" "target" {
				  input            = { project = "$PROJECT", dataset = %q }
				  triggers_replace = %d
				}
				resource "bqschema_routines" "this" {
				  project    = terraform_data.target.output.project
				  dataset_id = terraform_data.target.output.dataset
				  sql        = { f = "CREATE FUNCTION f() AS (1)" }
				}`, dataset, trigger),
			Check: resource.ComposeTestCheckFunc(first.expectChanges(firstChanges), second.expectChanges(secondChanges)),
		}
	}
	runSteps(t, newStep("d", 1, "+f", ""), newStep("d", 2, "", ""), newStep("other", 3, "-f", "+f"))
}

func TestRoutines_JobsRunInDatasetLocation(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.settings = `location = "EU"`
	runSteps(t, resource.TestStep{Config: threeRoutines.formatConfig(b), Check: watchRoutines(t, b).expectChanges("+base +middle +top")})
}

func TestRoutines_MoveToAnotherDataset(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	other := b.createDataset("example.com:other", b.dataset)
	source, destination := watchRoutines(t, b), watchRoutines(t, other)
	runSteps(t, resource.TestStep{
		Config: threeRoutines.formatConfig(b), Check: source.expectChanges("+base +middle +top"),
	}, resource.TestStep{
		Config: threeRoutines.formatConfig(b, `project = "example.com:other"`),
		Check:  resource.ComposeTestCheckFunc(source.expectChanges("-base -middle -top"), destination.expectChanges("+base +middle +top")),
	}, resource.TestStep{
		Config:      strings.Replace(threeRoutines.formatConfig(b), `dataset_id = "d"`, `dataset_id = "missing"`, 1),
		ExpectError: matchError("the dataset does not exist: create test-project.missing first"),
	})
}

func TestRoutines_RequestCounts(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.server.Configure(func(settings *sandbox.Settings) { settings.PageSize = 60 })
	files := sqlFiles{}
	for i := range 100 {
		files[fmt.Sprint(i, ".sql")] = fmt.Sprintf("CREATE FUNCTION f%d() AS (%[1]d)", i)
	}
	runSteps(t, resource.TestStep{
		Config: files.formatConfig(b),
		Check: asCheckFunc(func() {
			if writes := b.server.Count("jobs.insert"); writes != 100 {
				t.Errorf("%d writes, expected 100", writes)
			}
			b.server.ClearRequests()
		}),
	}, resource.TestStep{
		Config: files.formatConfig(b), ConfigPlanChecks: newPreApplyChecks(plancheck.ExpectEmptyPlan()),
		Check: asCheckFunc(func() {
			if all, listings := b.server.Count(), b.server.Count("routines.list"); all != listings || all == 0 {
				t.Errorf("unchanged routines took %d requests, of which %d are listings", all, listings)
			}
		}),
	})
}

func TestRoutinesExamples(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	runSteps(t, resource.TestStep{
		Config: b.exampleConfig("routines") + readExampleBlocks(t, "resources/bqschema_routines", b.dataset),
		Check: asCheckFunc(func() {
			if routines := listLiveRoutines(t, b); len(routines) != 8 {
				t.Errorf("deployed %v", slices.Sorted(maps.Keys(routines)))
			}
			expectRows(t, b, "SELECT $DATASET.gross(100)", "119")
			expectRows(t, b, "SELECT * FROM $DATASET.domain_counts(['a@x.test', ' B@X.test'])", "x.test,2")
			expectRows(t, b, "SELECT $DATASET.weighted_average(n, n) = 2.5 FROM UNNEST([1.0, 3.0]) AS n", "true")
		}),
	})
}
