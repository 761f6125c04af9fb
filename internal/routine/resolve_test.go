package routine

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"
)

// compileBody compiles a procedure with the given body next to lib.f, and returns the body as deployed.
func compileBody(body string, options Options) (string, error) {
	set, err := Compile(labelSources([]string{
		"CREATE FUNCTION lib.f() AS (1)", "CREATE PROCEDURE app.caller() BEGIN " + body + "; END",
	}), options)
	if err != nil {
		return "", err
	}
	_, deployed, _ := strings.Cut(set.ordered[1].definition, " BEGIN ")
	return strings.TrimSuffix(deployed, "; END"), nil
}

func TestCompile_MapsReferences(t *testing.T) {
	options := Options{
		Project: "dev", ProjectMap: map[string]string{"my-prod": "dev", "shared": "shared"},
		DatasetMap: map[string]string{"lib": "lib2", "raw": "raw2", "shared.lib": "shared.lib", "logs": "audit.logs"},
	}
	// In a body, «written|deployed» is a name that changes.
	for _, body := range []string{
		"SELECT «lib.f|dev.lib2.f»(), «´my-prod´.lib.f|dev.lib2.f»(), «lib2.f|dev.lib2.f»(), «raw.g|dev.raw2.g»(), shared.lib.f(), f()",
		"SELECT raw.a, raw.b.c, EXTRACT(DAY FROM raw.d), 1 IS DISTINCT FROM raw.e, 'FROM raw.t' FROM «raw.t|dev.raw2.t» ORDER BY 1, raw.x",
		"SELECT 1 FROM «my-prod.other.t|dev.other.t» a JOIN «´raw´.u|dev.raw2.u» ON f(1, raw.x), «logs.v|audit.logs.v», other.t, ´p.other.t´",
		"SELECT 1 FROM («raw.a|dev.raw2.a» JOIN «raw.b|dev.raw2.b» USING (id)), «raw.tvf|dev.raw2.tvf»(TABLE «raw.c|dev.raw2.c», raw.x)",
		"SELECT (SELECT 1 FROM raw.items) FROM «raw.t|dev.raw2.t» AS raw, raw.items WHERE EXISTS (SELECT 1 FROM raw.items)",
		"SELECT 1 FROM (SELECT 1 FROM «raw.t|dev.raw2.t») raw, raw.items UNION ALL SELECT 1 AS raw FROM «raw.t|dev.raw2.t»",
		"SELECT 1 FROM «raw.raw|dev.raw2.raw» AS r JOIN «raw.t|dev.raw2.t»; SELECT 1 FROM «raw.raw|dev.raw2.raw», raw.items",
		"WITH raw AS (SELECT 1 FROM «raw.t|dev.raw2.t») SELECT [1, raw.x] FROM raw, raw.items",
		"SELECT 1 FROM «raw.INFORMATION_SCHEMA.TABLES|dev.raw2.INFORMATION_SCHEMA.TABLES», «´raw.events_*´|dev.raw2.events_*»",
		"INSERT «raw.t|dev.raw2.t» (a) VALUES (1); UPDATE «raw.t|dev.raw2.t» raw SET raw.a = 1, raw.b = 2 WHERE TRUE",
		"DELETE «raw.t|dev.raw2.t» WHERE a LIKE raw.p; DELETE FROM «raw.t|dev.raw2.t» WHERE TRUE; TRUNCATE TABLE «raw.t|dev.raw2.t»",
		"MERGE «raw.t|dev.raw2.t» USING «raw.u|dev.raw2.u» ON TRUE WHEN MATCHED THEN DELETE; EXECUTE IMMEDIATE q USING raw.x",
		"CREATE TABLE IF NOT EXISTS «raw.t|dev.raw2.t» LIKE «raw.u|dev.raw2.u»; CALL «my-prod.raw.p|dev.raw2.p»()",
	} {
		names := compileLazily(`«(.*?)\|(.*?)»`)()
		actual, err := compileBody(names.ReplaceAllString(body, "$1"), options)
		if expected := withBackticks(names.ReplaceAllString(body, "`$2`")); actual != expected {
			t.Errorf("actual   %s\nexpected %s\nerror %v", actual, expected, err)
		}
	}
}

func TestCompile_RejectsAmbiguousReferences(t *testing.T) {
	manyDatasets, oneDataset := Options{Project: "dev"}, Options{Project: "dev", Dataset: "d"}
	mapped := Options{Project: "dev", DatasetMap: map[string]string{"raw": "raw2"}}
	for _, test := range []struct {
		body    string
		options Options
		// Each of the suggested entries must resolve the error.
		projectEntry, datasetEntry [2]string
	}{
		{"SELECT prod.lib.f()", manyDatasets, [2]string{"prod", "dev"}, [2]string{"prod.lib", "prod.lib"}},
		{"SELECT prod.lib.f()", oneDataset, [2]string{"prod", "dev"}, [2]string{"prod.lib", "prod.lib"}},
		{"SELECT prod.d.f()", oneDataset, [2]string{"prod", "dev"}, [2]string{"prod.d", "prod.d"}},
		{"SELECT * FROM my-prod.lib.t", manyDatasets, [2]string{"my-prod", "dev"}, [2]string{"my-prod.lib", "my-prod.lib"}},
		{"DELETE prod.raw.t WHERE TRUE", mapped, [2]string{"prod", "dev"}, [2]string{"prod.raw", "prod.raw"}},
		{"SELECT * FROM lib.t", oneDataset, [2]string{}, [2]string{"lib", "d"}},
		{"SELECT dev.lib.other()", oneDataset, [2]string{}, [2]string{"lib", "lib"}},
	} {
		_, err := compileBody(test.body, test.options)
		withProject, withDataset := test.options, test.options
		withProject.ProjectMap = map[string]string{test.projectEntry[0]: test.projectEntry[1]}
		withDataset.DatasetMap = map[string]string{test.datasetEntry[0]: test.datasetEntry[1]}
		for entry, options := range map[[2]string]Options{test.projectEntry: withProject, test.datasetEntry: withDataset} {
			if entry[0] == "" {
				continue
			}
			text := fmt.Sprint(err)
			if !strings.HasPrefix(text, "b.sql, line 1:") || !strings.Contains(text, fmt.Sprintf("%q = %q", entry[0], entry[1])) {
				t.Errorf("%s: error %v, expected it to suggest %q", test.body, err, entry)
			}
			if _, err := compileBody(test.body, options); err != nil {
				t.Errorf("%s with %q: %v", test.body, entry, err)
			}
		}
	}
}

func TestCompile_DeployedNames(t *testing.T) {
	options := Options{Project: "dev", ProjectMap: map[string]string{"prod": "dev"}, DatasetMap: map[string]string{"my-udfs": "fn"}}
	const self = "CREATE FUNCTION ${self()}() AS (1)"
	sources := map[string]string{
		"a.sql":            "CREATE FUNCTION prod.a.f() AS (g()); CREATE FUNCTION a.g() AS (b.f())\nCREATE FUNCTION b.f() AS (1)",
		"x/my-udfs/h.sqlx": "config { hasOutput: true }\n-- ${comment}\n" + self,
		"other/h.sql.sqlx": self,
		"other/ignored.sqlx": "/* { */ config { // it's\n description: `a } \n name: b`, " +
			"columns: {name: 1}, 'schema': \"s\",\n name: 'n'}\n" + self,
		"other/caller.sqlx": `CREATE FUNCTION ${ self() }() AS (${ref("h")}() + ${ref('my-udfs', 'h')}() + ${ref("n")}() + f("${self()}"))`,
		"script.sql":        "CREATE FUNCTION a.js() RETURNS STRING LANGUAGE js AS 'return `${1}`'",
	}
	set, err := Compile(sources, options)
	if expected := "[dev.a.f dev.a.g dev.a.js dev.b.f dev.fn.h dev.other.caller dev.other.h dev.s.n]"; fmt.Sprint(set.IDs()) != expected {
		t.Fatalf("deployed %v, error %v", set.IDs(), err)
	}
	expected := withBackticks(`´dev.other.caller´() AS (´dev.other.h´() + ´dev.fn.h´() + ´dev.s.n´() + f("´dev.other.caller´"))`)
	if actual := set.routines[ID{Dataset{"dev", "other"}, "caller"}].definition; actual != expected {
		t.Errorf("the templates expand to %s", actual)
	}
	for source, expected := range map[string]string{
		"CREATE FUNCTION f() AS (1)":                 "the name f has no dataset",
		"CREATE FUNCTION live.a.x() AS (1)":          "live.a.x names the project live, and the deployment's project is dev",
		"CREATE FUNCTION fn.h() AS (1)":              "fn.h is defined again",
		"CREATE FUNCTION ´a-b.f´() AS (1)":           `"a-b" is not a valid dataset id`,
		"CREATE FUNCTION a.x() AS (${ref('h')}(  ))": "matches 2 routines named h",
	} {
		withError := maps.Clone(sources)
		withError["z.sql"] = withBackticks(source)
		if _, err := Compile(withError, options); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: error %v, expected %q", source, err, expected)
		}
	}
}

func TestCompile_SetsAndRemovesDescription(t *testing.T) {
	options := targetOptions
	options.Descriptions = map[string]string{"a.sql": "it's \"new\"\n"}
	for _, test := range []struct{ source, deployed, temporary string }{
		{"FUNCTION f() AS (1)", "() AS (1) OPTIONS (%s)", "() AS (1)"},
		{"FUNCTION f() AS (1) OPTIONS ()", "() AS (1) OPTIONS (%s)", "() AS (1) OPTIONS ()"},
		{"FUNCTION f() AS (1) OPTIONS (Description = 'a,\\n' 'b')", "() AS (1) OPTIONS (%s)", "() AS (1) "},
		{"FUNCTION f() LANGUAGE js AS ''", "() LANGUAGE js OPTIONS (%s) AS ''", "() LANGUAGE js AS ''"},
		{"FUNCTION f() OPTIONS (library=[a, b]) AS ''", "() OPTIONS (%s, library=[a, b]) AS ''", "() OPTIONS (library=[a, b]) AS ''"},
		{"FUNCTION f() OPTIONS (description='', library=[]) AS ''", "() OPTIONS (%s, library=[]) AS ''", "() OPTIONS ( library=[]) AS ''"},
		{"FUNCTION f() OPTIONS (library=[], description='') AS ''", "() OPTIONS (library=[], %s) AS ''", "() OPTIONS (library=[]) AS ''"},
		{"FUNCTION f() REMOTE OPTIONS (endpoint='')", "() REMOTE OPTIONS (%s, endpoint='')", ""},
		{"TABLE FUNCTION f() AS (SELECT 1)", "() OPTIONS (%s) AS (SELECT 1)", ""},
		{"PROCEDURE f() BEGIN END", "() OPTIONS (%s) BEGIN END", ""},
	} {
		set, err := Compile(map[string]string{"a.sql": "CREATE " + test.source}, options)
		if err != nil {
			t.Fatal(err)
		}
		r := set.getRoutine("f")
		if r.definition != "`p.d.f`"+fmt.Sprintf(test.deployed, `description = "it's \"new\"\n"`) {
			t.Errorf("%s is deployed as %s", test.source, r.definition)
		}
		temporary := r.formatDefinition(func(*Routine) string { return "" }, r.removeDescription())
		if r.canBeTemporary() != (test.temporary != "") || temporary != cmp.Or(test.temporary, temporary) {
			t.Errorf("%s: can be temporary: %t, as %q", test.source, r.canBeTemporary(), temporary)
		}
	}
	if _, err := Compile(nil, options); !strings.Contains(fmt.Sprint(err), `"a.sql", which is not a label`) {
		t.Errorf("a description without a file gives the error %v", err)
	}
}

func TestCompile_GroupsTestStatements(t *testing.T) {
	set := mustCompile(t, `CREATE FUNCTION f() AS (1)
		SELECT f(); CREATE TEMP FUNCTION helper() AS (f()); WITH t AS (SELECT 1) SELECT helper() FROM t;
		/*
		#xfail
		*/ BEGIN DECLARE x INT64; SELECT x; END; -- #xfail
		DECLARE a INT64; DECLARE b INT64; CREATE TEMP TABLE t (n INT64); INSERT t VALUES (1);
		IF a = 1 THEN
		  # xfail: a comment
		  SELECT 1;
		END IF;
		DECLARE a STRING; ASSERT a IS NULL`)
	var actual []string
	for _, test := range set.tests {
		last := test.statements[len(test.statements)-1]
		actual = append(actual, fmt.Sprint(test.statements[0].getLine(), len(test.helpers), len(test.statements), len(last.expectedFailures)))
	}
	if expected := "2 0 1 0|2 1 1 0|5 1 1 0|6 1 5 1|11 1 2 0"; strings.Join(actual, "|") != expected {
		t.Errorf("line, helper count, statement count and #xfail count are %q, expected %s", actual, expected)
	}
}

func TestCompile_FileWithoutDefinitionsUsesDatasetOfCallee(t *testing.T) {
	set, err := Compile(labelSources([]string{"CREATE FUNCTION lib.f() AS (1)", "ASSERT TRUE; ASSERT lib.f() = 1"}), Options{Project: "p"})
	if err != nil || set.tests[0].dataset != (Dataset{"p", "lib"}) {
		t.Errorf("tests %+v, error %v", set.tests, err)
	}
}

func TestCompile_RejectsRemappedNamesInDynamicSQL(t *testing.T) {
	for body, isRejected := range map[string]bool{
		"EXECUTE IMMEDIATE 'DELETE lib.t WHERE TRUE'": true, "EXECUTE IMMEDIATE 'DELETE other.t WHERE TRUE'": false, "SELECT 'lib.t'": false,
	} {
		_, err := Compile(labelSources([]string{"CREATE PROCEDURE lib.p() BEGIN " + body + "; END"}), targetOptions)
		if (err != nil) != isRejected || isRejected && !strings.Contains(err.Error(), "a string names lib") {
			t.Errorf("%s: error %v", body, err)
		}
	}
}

func TestCompile_SQLXSeparatorEndsStatement(t *testing.T) {
	set := mustCompile(t, "config {}\nCREATE TABLE FUNCTION ${self()}() AS SELECT '''\n---\n'''\n---\nSELECT 1\n---\nSELECT 2")
	if definition := set.getRoutine("a").definition; definition != "`p.d.a`() AS SELECT '''\n---\n'''" || len(set.tests) != 2 {
		t.Errorf("definition %q, and %d tests", definition, len(set.tests))
	}
}
