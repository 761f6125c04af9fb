package evolve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

var testTableID = table.ID{Project: "p", Dataset: "d", Table: "events"}

const alterTablePrefix = "ALTER TABLE `p`.`d`.`events` "

// parseStructFields reads declared columns written as in a STRUCT type: "a INT64, b STRING".
func parseStructFields(t *testing.T, text string) schema.Schema {
	t.Helper()
	record, err := schema.ParseType("STRUCT<" + text + ">")
	if err != nil {
		t.Fatal(err)
	}
	return record.Fields
}

func parseSchema(t *testing.T, text string) schema.Schema {
	t.Helper()
	fields, err := schema.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func newSampledField(name string, columnType schema.Type, compatible ...schema.Type) schema.Field {
	statistics := &schema.ColumnStatistics{Evidence: schema.HasValues, CompatibleTypes: compatible}
	return schema.Field{Name: name, Type: columnType, Mode: schema.Nullable, Statistics: statistics}
}

func formatSteps(id table.ID, plan Plan) []string {
	var texts []string
	for _, step := range plan.Steps {
		switch step := step.(type) {
		case Patch:
			texts = append(texts, "PATCH "+schema.Field{Type: schema.Record, Fields: step.Columns}.SQLDefinition())
		case interface{ SQL(table.ID) string }:
			texts = append(texts, step.SQL(id))
		}
	}
	return texts
}

func expectSteps(t *testing.T, plan Plan, expected ...string) {
	t.Helper()
	if len(plan.Errors) > 0 {
		t.Fatalf("errors: %v", plan.Errors)
	}
	if diff := cmp.Diff(expected, formatSteps(testTableID, plan)); diff != "" {
		t.Errorf("steps (-expected +actual):\n%s", diff)
	}
}

func expectError(t *testing.T, plan Plan, phrases ...string) {
	t.Helper()
	if len(plan.Errors) != 1 {
		t.Fatalf("expected one error, got %v", plan.Errors)
	}
	for _, phrase := range phrases {
		if detail := plan.Errors[0].Detail; !strings.Contains(detail, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, detail)
		}
	}
}

func TestPlanUpdate_StepOrder(t *testing.T) {
	live := table.Definition{Columns: parseStructFields(t, "id INT64, old INT64, gone STRING")}
	plan := PlanUpdate(live, Desired{
		ID:         testTableID,
		Definition: table.Definition{Columns: parseStructFields(t, "fresh BOOL, new NUMERIC, ID INT64")},
		Edits:      Edits{Drop: []string{"GONE"}, Rename: map[string]string{"Old": "new"}},
	})
	expectSteps(t, plan,
		alterTablePrefix+"ALTER COLUMN `old` SET DATA TYPE NUMERIC",
		alterTablePrefix+"RENAME COLUMN `old` TO `new`",
		"PATCH STRUCT<`id` INT64, `new` NUMERIC, `gone` STRING, `fresh` BOOL>",
		alterTablePrefix+"DROP COLUMN `gone`")
	if diff := cmp.Diff(parseStructFields(t, "id INT64, new NUMERIC, fresh BOOL"), plan.Target.Columns); diff != "" {
		t.Error(diff)
	}
}

func TestStep_QuotesIdentifiers(t *testing.T) {
	id := table.ID{Project: "example.com:pro`j", Dataset: "d", Table: "my table"}
	plan := PlanUpdate(table.Definition{Columns: parseSchema(t,
		`[{"name": "it's a`+"`"+`; --", "type": "STRING"}, {"name": "b", "type": "STRING"}]`)},
		Desired{ID: id, Edits: Edits{Drop: []string{"it's a`; --"}}})
	expected := []string{"ALTER TABLE `example.com:pro\\`j`.`d`.`my table` DROP COLUMN `it's a\\`; --`"}
	if diff := cmp.Diff(expected, formatSteps(id, plan)); diff != "" {
		t.Error(diff)
	}
}

func TestPlanUpdate_DefaultInSecondPatch(t *testing.T) {
	plan := PlanUpdate(table.Definition{Columns: parseStructFields(t, "a INT64")}, Desired{ID: testTableID, Definition: table.Definition{
		Columns: parseSchema(t, `[{"name": "b", "type": "INT64", "defaultValueExpression": "7"}]`),
	}})
	expectSteps(t, plan, "PATCH STRUCT<`a` INT64, `b` INT64>", "PATCH STRUCT<`a` INT64, `b` INT64 DEFAULT 7>")
}

func TestPlanUpdate_KeepsExternalProperties(t *testing.T) {
	live := parseSchema(t, `[{"name": "a", "type": "STRING", "description": "external", "policyTags": {"names": ["pii"]}, "future": {"x": 1}},
		{"name": "b", "type": "STRING", "policyTags": {"names": ["pii"]}}]`)
	desired := parseSchema(t, `[{"name": "a", "type": "STRING"}, {"name": "b", "type": "STRING", "policyTags": {"names": []}}]`)
	plan := PlanUpdate(table.Definition{Columns: live}, Desired{ID: testTableID, Definition: table.Definition{Columns: desired}})
	expected := `[{"name":"a","type":"STRING","mode":"NULLABLE","description":"external","future":{"x":1}},` +
		`{"name":"b","type":"STRING","mode":"NULLABLE","policyTags":{"names":[]}}]`
	if got := plan.Steps[0].(Patch).Columns.JSON(); got != expected {
		t.Errorf("actual   %s\nexpected %s", got, expected)
	}
	if tags := plan.Target.Columns[0].PolicyTags; len(tags) != 1 {
		t.Errorf("the target's tags are %v", tags)
	}
}

func TestPlanUpdate_NestedWideningRestatesColumn(t *testing.T) {
	live := parseSchema(t, `[{"name": "s", "type": "RECORD", "description": "top", "fields": [
		{"name": "n", "type": "INT64", "mode": "REQUIRED", "description": "count"}, {"name": "tags", "type": "STRING", "mode": "REPEATED"}]}]`)
	desired := Desired{ID: testTableID, Definition: table.Definition{Columns: parseSchema(t, `[{"name": "s", "type": "RECORD", "fields": [
		{"name": "n", "type": "NUMERIC", "mode": "REQUIRED"}]}]`)}}
	expectError(t, PlanUpdate(table.Definition{Columns: live}, desired), `cannot state that "s.n" is REQUIRED`)

	desired.Columns[0].Fields[0].Mode = schema.Nullable
	expectSteps(t, PlanUpdate(table.Definition{Columns: live}, desired),
		alterTablePrefix+"ALTER COLUMN `s` SET DATA TYPE STRUCT<`n` NUMERIC, `tags` ARRAY<STRING>>",
		"PATCH STRUCT<`s` STRUCT<`n` NUMERIC OPTIONS (description = \"count\"), `tags` ARRAY<STRING>> OPTIONS (description = \"top\")>")

	live[0].Fields[1].PolicyTags = []string{"pii"}
	expectError(t, PlanUpdate(table.Definition{Columns: live}, desired), `policy tags or data policies of "s.tags"`)
}

func TestPlanUpdate_FloatGuard(t *testing.T) {
	live := table.Definition{
		Columns:  parseStructFields(t, "n INT64, s STRUCT<price NUMERIC>, day DATE"),
		Settings: table.Settings{TimePartitioning: table.TimePartitioning{Unit: "DAY", Field: "day"}, RequirePartitionFilter: true},
	}
	desired := append(parseStructFields(t, "s STRUCT<price FLOAT64>"), newSampledField("n", schema.Float, schema.Numeric))
	guard := PlanUpdate(live, Desired{ID: testTableID, Definition: table.Definition{Columns: desired}}).Steps[0].(AlterType).Guard
	expected := "SELECT COUNTIF(CAST(CAST(t.`n` AS FLOAT64) AS BIGNUMERIC) != t.`n`), " +
		"COUNTIF(CAST(CAST(CAST(t.`s`.`price` AS FLOAT64) AS STRING) AS BIGNUMERIC) != t.`s`.`price`) " +
		"FROM `p`.`d`.`events` AS t WHERE t.`day` IS NULL OR t.`day` >= \"0001-01-01\""
	if diff := cmp.Diff(expected, guard.SQL(testTableID, live.Settings)); diff != "" {
		t.Fatal(diff)
	}
	expectError(t, Plan{Errors: guard.CheckCounts([]int64{0, 3})}, `"s.price"`, "3 of its stored values")
}

func TestPlanUpdate_ColumnErrors(t *testing.T) {
	live := table.Definition{
		Columns:  parseStructFields(t, "id INT64, n INT64, name STRING, day DATE, items ARRAY<STRUCT<qty INT64>>"),
		Settings: table.Settings{Clustering: []string{"id"}, TimePartitioning: table.TimePartitioning{Unit: "DAY", Field: "day"}},
	}
	for name, test := range map[string]struct {
		columns schema.Schema
		edits   Edits
		phrases []string
	}{
		"text in a number": {columns: schema.Schema{newSampledField("n", schema.String)}, phrases: []string{
			`"n" is INTEGER in the table, and the samples need STRING`, "allow_rewrite = true", `name = "n_string"`,
		}},
		"scalar to array": {
			columns: parseStructFields(t, "name ARRAY<STRING>"),
			phrases: []string{"is STRING in the table, and the schema specifies REPEATED STRING"},
		},
		"inside an array": {
			columns: parseStructFields(t, "items ARRAY<STRUCT<qty NUMERIC>>"),
			phrases: []string{`"items.qty" is INTEGER`},
		},
		"new and required": {
			columns: parseSchema(t, `[{"name": "x", "type": "STRING", "mode": "REQUIRED"}]`),
			phrases: []string{"Make it NULLABLE"},
		},
		"made required": {
			columns: parseSchema(t, `[{"name": "name", "type": "STRING", "mode": "REQUIRED"}]`),
			phrases: []string{"Leave it NULLABLE"},
		},
		"clustering retyped": {columns: parseStructFields(t, "id NUMERIC"), phrases: []string{"while clustering uses it"}},
		"illegal name":       {columns: parseSchema(t, `[{"name": "$ref", "type": "STRING"}]`), phrases: []string{"$ref"}},
		"drop still configured": {
			columns: parseStructFields(t, "NAME STRING"), edits: Edits{Drop: []string{"name"}},
			phrases: []string{"still contain", "exclude = true"},
		},
		"drop nested":       {edits: Edits{Drop: []string{"items.qty"}}, phrases: []string{"nested field"}},
		"drop partitioning": {edits: Edits{Drop: []string{"day"}}, phrases: []string{"while time_partitioning uses it"}},
		"rename still configured": {
			columns: parseStructFields(t, "n INT64"), edits: Edits{Rename: map[string]string{"n": "m"}},
			phrases: []string{`name = "m"`},
		},
		"rename onto another": {edits: Edits{Rename: map[string]string{"n": "name"}}, phrases: []string{"has both"}},
		"rename clustering": {
			edits:   Edits{Rename: map[string]string{"id": "key"}},
			phrases: []string{"while clustering uses it"},
		},
		"rename case only": {edits: Edits{Rename: map[string]string{"n": "N"}}, phrases: []string{"appears twice"}},
		"rename onto dropped": {
			edits:   Edits{Drop: []string{"name"}, Rename: map[string]string{"n": "name"}},
			phrases: []string{"appears twice"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			expectError(t, PlanUpdate(live, Desired{ID: testTableID, Definition: table.Definition{Columns: test.columns}, Edits: test.edits}),
				test.phrases...)
		})
	}
}

func TestPlanUpdate_EditsApplyOnce(t *testing.T) {
	edits := Edits{Drop: []string{"a"}, Rename: map[string]string{"b": "c"}}
	otherCase := Edits{Drop: []string{"A"}, Rename: map[string]string{"B": "C"}}
	expectSteps(t, PlanUpdate(table.Definition{Columns: parseStructFields(t, "a INT64, b INT64, c INT64")},
		Desired{ID: testTableID, Edits: otherCase, AppliedEdits: edits}))
	// The same is true if they were applied but never recorded.
	expectSteps(t, PlanUpdate(table.Definition{Columns: parseStructFields(t, "c INT64")}, Desired{ID: testTableID, Edits: edits}))
}

func TestPlanUpdate_ColumnLimit(t *testing.T) {
	var live schema.Schema
	for i := range schema.MaxColumns {
		live = append(live, schema.Field{Name: fmt.Sprint("c", i), Type: schema.String, Mode: schema.Nullable})
	}
	expectError(t, PlanUpdate(table.Definition{Columns: live},
		Desired{ID: testTableID, Definition: table.Definition{Columns: parseStructFields(t, "more INT64")}}), "would have 10001")
}

func TestPlanUpdate_DefaultTypeWarning(t *testing.T) {
	newUntypedField := func(name string) schema.Field {
		return schema.Field{Name: name, Type: schema.String, Mode: schema.Nullable,
			Statistics: &schema.ColumnStatistics{Evidence: schema.NoValues}}
	}
	record := newSampledField("user", schema.Record)
	record.Fields = schema.Schema{newUntypedField("bio")}
	plan := PlanUpdate(table.Definition{Columns: parseStructFields(t, "known INT64")}, Desired{ID: testTableID,
		Definition: table.Definition{Columns: schema.Schema{newUntypedField("known"), newUntypedField("note"), record}}})
	expected := "  overrides = {\n    \"note\" = { type = \"STRING\" }\n    \"user.bio\" = { type = \"STRING\" }\n  }"
	if len(plan.Warnings) != 1 || !strings.HasSuffix(plan.Warnings[0].Detail, expected) {
		t.Errorf("got %v", plan.Warnings)
	}
}

func TestPlanUpdate_ManagedSettings(t *testing.T) {
	live := table.Settings{
		Description: "external", FriendlyName: "ours", Clustering: []string{"id"}, KMSKey: "k/cryptoKeyVersions/3",
		Labels: map[string]string{"external": "1", "removed": "1"},
	}
	plan := PlanUpdate(table.Definition{Settings: live}, Desired{
		KeepColumns: true,
		Definition:  table.Definition{Settings: table.Settings{Clustering: []string{"ID"}, KMSKey: "k", Labels: map[string]string{"added": "1"}}},
		Managed:     Managed{Settings: []table.Setting{table.FriendlyName, table.Clustering, table.KMSKey}, Labels: []string{"removed", "added"}},
	})
	expected := live
	expected.FriendlyName, expected.Labels, expected.ResourceTags = "", map[string]string{"external": "1", "added": "1"}, map[string]string{}
	if diff := cmp.Diff(expected, plan.Target.Settings) + cmp.Diff([]table.Setting{table.FriendlyName, table.Labels},
		plan.ChangedSettings); diff != "" {
		t.Error(diff)
	}
}

func TestPlanUpdate_DeletionProtection(t *testing.T) {
	const soon, later = 4_000_000_000_000, 5_000_000_000_000
	for _, test := range []struct {
		from, to              int64
		protected, isRejected bool
	}{
		{0, soon, true, true},
		{later, soon, true, true},
		{soon, later, true, false},
		{soon, 0, true, false},
		{0, soon, false, false},
	} {
		plan := PlanUpdate(table.Definition{Settings: table.Settings{ExpirationTime: test.from, PartitionExpirationMs: test.from}}, Desired{
			KeepColumns: true, DeletionProtection: test.protected, Managed: Managed{Settings: table.AllSettings},
			Definition: table.Definition{Settings: table.Settings{ExpirationTime: test.to, PartitionExpirationMs: test.to}},
		})
		if errorCount := len(plan.Errors); errorCount != map[bool]int{true: 2}[test.isRejected] {
			t.Errorf("%+v: %v", test, plan.Errors)
		}
	}
}

func TestPlanCreate_Limits(t *testing.T) {
	newRanges := func(start, end, interval int64) table.RangePartitioning {
		return table.RangePartitioning{Field: "a", Start: start, End: end, Interval: interval}
	}
	for phrases, settings := range map[string]table.Settings{
		`no top-level column "nope"`:         {Clustering: []string{"nope"}},
		`"f" is FLOAT`:                       {Clustering: []string{"f"}},
		`"tags" is REPEATED STRING`:          {Clustering: []string{"tags"}},
		"listed twice":                       {Clustering: []string{"a", "A"}},
		"at most 4 clustering":               {Clustering: []string{"a", "b", "c", "d", "day"}},
		"accepts only TIMESTAMP, DATETIME":   {TimePartitioning: table.TimePartitioning{Unit: "HOUR", Field: "day"}},
		"at most 10000 partitions":           {RangePartitioning: newRanges(-1<<63, 1<<63-1, 1<<40)},
		"start below its end":                {RangePartitioning: newRanges(5, 5, 1)},
		"Only a partitioned table":           {RequirePartitionFilter: true},
		`Label "Team"`:                       {Labels: map[string]string{"Team": "x"}},
		`Label "team"`:                       {Labels: map[string]string{"team": "a b"}},
		"in milliseconds":                    {ExpirationTime: 1_900_000_000},
		"at most 16384 characters":           {Description: strings.Repeat("é", 16_385)},
		"DATETIME, INTEGER, NUMERIC, STRING": {Constraints: table.Constraints{PrimaryKey: []string{"f"}}},
		`no top-level column "key"`:          {Constraints: table.Constraints{PrimaryKey: []string{"key"}}},
	} {
		t.Run(phrases, func(t *testing.T) {
			definition := table.Definition{Columns: parseStructFields(t,
				"a INT64, b INT64, c INT64, d INT64, day DATE, f FLOAT64, tags ARRAY<STRING>"), Settings: settings}
			expectError(t, PlanCreate(Desired{ID: testTableID, Definition: definition, Managed: Managed{Settings: table.AllSettings}}), phrases)
		})
	}
}
