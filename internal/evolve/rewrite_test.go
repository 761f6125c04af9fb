package evolve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

func planRewriteTo(live, columns schema.Schema, edits Edits) Plan {
	return PlanUpdate(table.Definition{Columns: live},
		Desired{ID: testTableID, Definition: table.Definition{Columns: columns}, Edits: edits, AllowRewrite: true})
}

func expectRewrite(t *testing.T, plan Plan, changes ...string) {
	t.Helper()
	step, found := plan.FindRewrite()
	if !found || len(plan.Errors) > 0 || len(plan.Steps) != 1 {
		t.Fatalf("expected one rewrite, got steps %v and errors %v", plan.Steps, plan.Errors)
	}
	if diff := cmp.Diff(changes, step.Changes); diff != "" {
		t.Error(diff)
	}
}

func TestRewrite_InPlaceStepsComeFirst(t *testing.T) {
	plan := planRewriteTo(parseStructFields(t, "n INT64"), parseStructFields(t, "n NUMERIC"), Edits{})
	expectSteps(t, plan, alterTablePrefix+"ALTER COLUMN `n` SET DATA TYPE NUMERIC")
}

func TestRewrite_IncludesAllChanges(t *testing.T) {
	plan := planRewriteTo(
		parseStructFields(t, "n INT64, s INT64, gone BOOL, u STRUCT<a INT64, b INT64>"),
		parseStructFields(t, "n NUMERIC, s STRING, more DATE, v STRUCT<c INT64>"),
		Edits{Drop: []string{"gone", "U.b"}, Rename: map[string]string{"u": "v", "u.A": "c"}})
	expectRewrite(t, plan, "n: INTEGER -> NUMERIC", "s: INTEGER -> STRING", "u: renamed to v", "u.a: renamed to c",
		"gone: dropped, with its values", "u.b: dropped, with its values")
	step, _ := plan.FindRewrite()
	if diff := cmp.Diff(map[string]string{"v": "u", "v.c": "a"}, step.Mapping.SourceNames); diff != "" {
		t.Error(diff)
	}
}

func TestRewrite_StatesHowValuesAreInterpreted(t *testing.T) {
	live, columns := parseStructFields(t, "t DATETIME, s STRING"), parseStructFields(t, "t TIMESTAMP, s JSON")
	const inUTC = `t: DATETIME -> TIMESTAMP (in UTC; for another time zone, use the expression TIMESTAMP(old_value, "ZONE"))`
	expectRewrite(t, planRewriteTo(live, columns, Edits{}), inUTC,
		"s: STRING -> JSON (each value becomes a JSON string; to parse it instead, use the expression PARSE_JSON(old_value))")
	expectRewrite(t, planRewriteTo(live, columns, Edits{Expressions: map[string]string{"s": "PARSE_JSON(old_value)"}}), inUTC,
		"s: STRING -> JSON", "s: computed by rewrite_expressions, without a check for lost values")
	expectRewrite(t, planRewriteTo(parseStructFields(t, "j JSON"), parseStructFields(t, "j STRING"), Edits{}),
		"j: JSON -> STRING (JSON null becomes NULL)")
}

func TestRewrite_InvalidEdits(t *testing.T) {
	live := parseStructFields(t, "n INT64, u STRUCT<a INT64>")
	for phrase, test := range map[string]struct {
		columns string
		edits   Edits
	}{
		"still contain":     {"v STRUCT<a INT64>", Edits{Drop: []string{"u.a"}, Rename: map[string]string{"u": "v"}}},
		"cannot move":       {"n INT64", Edits{Rename: map[string]string{"u.a": "v.a"}}},
		"After the rewrite": {"n INT64", Edits{Drop: []string{"u.a"}}},
		"no column":         {"n INT64", Edits{Expressions: map[string]string{"m": "1"}}},
		"is within":         {"u STRUCT<a STRING>", Edits{Expressions: map[string]string{"u": "STRUCT('x' AS a)", "U.a": "'y'"}}},
		"one expression":    {"n STRING", Edits{Expressions: map[string]string{"n": "1); DROP TABLE t"}}},
	} {
		t.Run(phrase, func(t *testing.T) {
			expectError(t, planRewriteTo(live, parseStructFields(t, test.columns), test.edits), phrase)
		})
	}
}

func TestRewrite_ExpressionAppliesOnce(t *testing.T) {
	edits := Edits{Expressions: map[string]string{"n": "old_value * 100"}}
	converted := parseStructFields(t, "n INT64")
	expectRewrite(t, planRewriteTo(parseStructFields(t, "n FLOAT64"), converted, edits),
		"n: FLOAT -> INTEGER", "n: computed by rewrite_expressions, without a check for lost values")
	// State does not record the entry after a kill.
	expectSteps(t, planRewriteTo(converted, converted, edits))
	expectRewrite(t, PlanUpdate(table.Definition{Columns: converted}, Desired{
		Definition: table.Definition{Columns: parseStructFields(t, "n STRING")}, Edits: edits, AppliedEdits: edits, AllowRewrite: true,
	}), "n: INTEGER -> STRING")
}

func TestRewrite_ExpressionCannotExpireProtectedRows(t *testing.T) {
	live := table.Definition{Columns: parseStructFields(t, "day TIMESTAMP")}
	live.TimePartitioning.Field, live.TimePartitioning.Unit, live.PartitionExpirationMs = "day", "DAY", 86_400_000
	desired := Desired{ID: testTableID, AllowRewrite: true, DeletionProtection: true}
	desired.Columns = parseStructFields(t, "day DATE")
	desired.Edits.Expressions = map[string]string{"DAY": "DATE_SUB(DATE(old_value), INTERVAL 1 YEAR)"}
	expectError(t, PlanUpdate(live, desired), "deletion_protection = false")

	changes := []string{
		"day: TIMESTAMP -> DATE", "day: computed by rewrite_expressions, without a check for lost values",
	}
	desired.Edits.Expressions = map[string]string{"day": "DATE(old_value)"}
	desired.DeletionProtection = false
	expectRewrite(t, PlanUpdate(live, desired), changes...)
	desired.DeletionProtection, live.PartitionExpirationMs = true, 0
	expectRewrite(t, PlanUpdate(live, desired), changes...)
}

func TestRewrite_PolicyTagsFollowValues(t *testing.T) {
	const tagged = `{"name": "%s", "type": "STRING", "policyTags": {"names": ["%s"]}}`
	live := parseSchema(t, fmt.Sprintf(`[%s, {"name": "one", "type": "RECORD", "fields": [%s, {"name": "open", "type": "STRING"}]},
		{"name": "two", "type": "RECORD", "fields": [%s, %s]}]`,
		fmt.Sprintf(tagged, "text", "A"), fmt.Sprintf(tagged, "b", "B"), fmt.Sprintf(tagged, "c", "C"), fmt.Sprintf(tagged, "d", "D")))
	for _, test := range []struct{ columns, expression, path, expected string }{
		{"text STRUCT<x INT64>", "", "text.x", "A"},
		{"text STRUCT<x INT64>", "", "text", ""},
		{"one JSON", "", "one", "B"},
		{"two JSON", "", "two", "error"},
		{"fresh STRING", "UPPER(`TEXT`)", "fresh", "A"},
		{"fresh STRING", "one.b", "fresh", "B"},
		{"fresh STRING", "one.open", "fresh", ""},
		{"fresh STRING", "TO_JSON_STRING(one)", "fresh", "B"},
		{"fresh STRING", "TO_JSON_STRING(_row)", "fresh", "error"},
		{"text BYTES", "CAST(one.b AS BYTES)", "text", "error"},
		{"one STRUCT<b INT64>", "STRUCT(1, old_value.b)", "one.open", "B"},
	} {
		edits := Edits{}
		top, _, _ := strings.Cut(test.path, ".")
		if test.expression != "" {
			edits.Expressions = map[string]string{top: test.expression}
		}
		plan := planRewriteTo(live, parseStructFields(t, test.columns), edits)
		column, _ := findColumn(plan.Target.Columns, test.path)
		actual := strings.Join(column.PolicyTags, ",")
		if len(plan.Errors) > 0 {
			actual = "error"
		}
		if actual != test.expected {
			t.Errorf("%+v: got %q, errors %v", test, actual, plan.Errors)
		}
	}
}

func TestRewrite_ConvertsDefaults(t *testing.T) {
	for _, test := range []struct{ from, expression, to, expected string }{
		{"INT64", "-7", "STRING", `"-7"`},
		{"STRING", "'7'", "INT64", "7"},
		{"STRING", "'2024-01-31'", "DATE", `"2024-01-31"`},
		{"STRING", "'a'", "JSON", `JSON "\"a\""`},
		{"BOOL", "TRUE", "JSON", `JSON "true"`},
		{"STRING", "'a'", "ARRAY<STRING>", "['a']"},
		{"TIMESTAMP", "current_timestamp()", "DATETIME", "CURRENT_DATETIME()"},
		{"STRING", "'none'", "INT64", ""},
		{"FLOAT64", "0.5", "INT64", ""},
		{"STRING", "GENERATE_UUID()", "BYTES", ""},
	} {
		live := parseStructFields(t, "c "+test.from)
		live[0].Default = test.expression
		plan := planRewriteTo(live, parseStructFields(t, "c "+test.to), Edits{})
		if test.expected == "" {
			expectError(t, plan, "DROP DEFAULT")
		} else if actual := plan.Target.Columns[0].Default; actual != test.expected || len(plan.Errors) > 0 {
			t.Errorf("%+v: got %s, errors %v", test, actual, plan.Errors)
		}
	}
}

func TestRewrite_PartitionExpirationIsProtected(t *testing.T) {
	live := table.Definition{Columns: parseStructFields(t, "a DATE, b DATE, n INT64"), Settings: table.Settings{
		TimePartitioning: table.TimePartitioning{Unit: "DAY", Field: "a"}, PartitionExpirationMs: 1000,
	}}
	desired := Desired{KeepColumns: true, AllowRewrite: true, DeletionProtection: true}
	desired.Managed.Settings, desired.TimePartitioning = []table.Setting{table.PartitionByTime}, table.TimePartitioning{Unit: "DAY",
		Field: "b"}
	expectError(t, PlanUpdate(live, desired), "under another partitioning")

	// An imported table's time partitioning is not managed, and range partitioning replaces it.
	desired.Managed.Settings = []table.Setting{table.PartitionByRange}
	desired.RangePartitioning = table.RangePartitioning{Field: "n", End: 10, Interval: 1}
	plan := PlanUpdate(live, desired)
	expectRewrite(t, plan, `partitioned by DAY of "a" -> partitioned by ranges of "n" from 0 to 10 in steps of 1`)
	if plan.Target.TimePartitioning.Unit != "" || plan.Target.PartitionExpirationMs != 0 {
		t.Errorf("the target keeps its time partitioning: %+v", plan.Target.Settings)
	}
}

func TestRewrite_ChecksColumnsOfUnchangedSettings(t *testing.T) {
	live := table.Definition{Columns: parseStructFields(t, "day DATE")}
	live.TimePartitioning = table.TimePartitioning{Unit: "DAY", Field: "day"}
	desired := Desired{Definition: table.Definition{Columns: parseStructFields(t, "day STRING")}, AllowRewrite: true}
	expectError(t, PlanUpdate(live, desired), `"day" is STRING`)
}

func TestPlanUpdate_WarnsOfRemovedPolicyTag(t *testing.T) {
	const column = `[{"name": "a", "type": "STRING", "policyTags": {"names": [%s]}}]`
	plan := planRewriteTo(parseSchema(t, fmt.Sprintf(column, `"pii"`)), parseSchema(t, fmt.Sprintf(column, "")), Edits{})
	if len(plan.Warnings) != 1 || plan.Warnings[0].Detail != `  a: policy tags ["pii"] -> []` {
		t.Errorf("got %v", plan.Warnings)
	}
}
