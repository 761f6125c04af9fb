package routine

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

var (
	target        = Dataset{Project: "p", ID: "d"}
	targetOptions = Options{Project: target.Project, Dataset: target.ID}
)

func (set Set) getRoutine(name string) *Routine { return set.routines[ID{target, name}] }

func listNames[V any](byID map[ID]V) []string {
	var names []string
	for _, id := range sortIDs(byID) {
		names = append(names, id.Name)
	}
	return names
}

// withBackticks lets tests write ´ for the backtick.
func withBackticks(text string) string { return strings.ReplaceAll(text, "´", "`") }

func mustCompile(t testing.TB, statements ...string) Set {
	t.Helper()
	set, err := Compile(labelSources(statements), targetOptions)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// labelSources labels the statements a.sql, b.sql and so on.
func labelSources(statements []string) map[string]string {
	sources := map[string]string{}
	for i, text := range statements {
		sources[fmt.Sprintf("%c.sql", 'a'+i)] = withBackticks(text)
	}
	return sources
}

func TestCompile_EquivalentHeaders(t *testing.T) {
	const rest = "(x INT64) AS (\n  x\n)"
	for _, text := range []string{
		"CREATE FUNCTION f" + rest,
		"create or replace function f" + rest + ";",
		"CREATE FUNCTION IF NOT EXISTS f" + rest + " ;; -- done",
		"\uFEFF/* Licence: it's free; CREATE away */\n# more\n-- and more\nCREATE FUNCTION f" + rest + ";\n\n",
		strings.ReplaceAll("-- saved on Windows\nCREATE FUNCTION f"+rest+";\n", "\n", "\r\n"),
		"CREATE FUNCTION other.f" + rest,
		"CREATE FUNCTION my-project-1.other.f" + rest,
		"CREATE FUNCTION ´my-project.other.f´" + rest,
		"CREATE FUNCTION ´my-project´ . ´other´.´f´" + rest,
		"CREATE FUNCTION ´example.com:project.other´.f" + rest,
		"CREATE FUNCTION ´${project}.${dataset}.f´" + rest,
	} {
		if actual := mustCompile(t, text).getRoutine("f").formatDDL(true); actual != "CREATE OR REPLACE FUNCTION `p.d.f`"+rest {
			t.Errorf("%q compiles to %q", text, actual)
		}
	}
}

func TestChecksum_MatchesStoredValue(t *testing.T) {
	// printf 'CREATE FUNCTION `p.d.f`() AS (1)' | sha256sum | cut -c1-16
	if actual := mustCompile(t, "CREATE FUNCTION f() AS (1)").getRoutine("f").computeChecksum(); actual != "2f759a42e5315afb" {
		t.Errorf("the checksum is %s: an upgrade would rewrite every deployed routine", actual)
	}
}

func TestCompile_EveryRoutineKind(t *testing.T) {
	for _, text := range []string{
		"CREATE FUNCTION ´p.d.f´(s STRING) RETURNS STRING LANGUAGE js AS r'''return f(s); // CREATE'''",
		"CREATE FUNCTION ´p.d.f´(s STRUCT<´create´ INT64>) AS (s.create) OPTIONS (description = 'a; b')",
		"CREATE FUNCTION ´p.d.f´(s STRING) RETURNS STRING REMOTE WITH CONNECTION ´us.c´ OPTIONS (endpoint = 'x')",
		"CREATE TABLE FUNCTION ´p.d.f´(n INT64) AS WITH t AS (SELECT 1 AS a) SELECT a FROM t UNION ALL SELECT n",
		"CREATE AGGREGATE FUNCTION ´p.d.f´(x INT64, n INT64 NOT AGGREGATE) AS (SUM(x) / n)",
		"CREATE PROCEDURE ´p.d.f´() WITH CONNECTION ´us.c´ OPTIONS (engine = 'SPARK') LANGUAGE PYTHON AS r'print(1); x'",
		`CREATE PROCEDURE ´p.d.f´(begin INT64) BEGIN
		  BEGIN TRANSACTION; BEGIN;
		  CREATE TEMP TABLE t AS SELECT begin, s.end, CASE WHEN TRUE THEN begin ELSE CASE 1 WHEN 1 THEN begin END END AS c FROM s;
		  IF (SELECT CASE WHEN TRUE THEN TRUE END) THEN BEGIN END; ELSE BEGIN SELECT 1; EXCEPTION WHEN ERROR THEN BEGIN RAISE; END; END; END IF;
		  outer_block: BEGIN LOOP LEAVE outer_block; END LOOP; END outer_block;
		  WHILE CASE WHEN TRUE THEN FALSE END DO BEGIN SELECT 1; END; END WHILE;
		  REPEAT SELECT 1; UNTIL CASE WHEN TRUE THEN TRUE END END REPEAT;
		  FOR r IN (SELECT 1) DO CASE WHEN TRUE THEN BEGIN SELECT 1; END; ELSE SELECT 2; END CASE; END FOR;
		END`,
	} {
		if actual := mustCompile(t, text+";").getRoutine("f").formatDDL(false); actual != withBackticks(text) {
			t.Errorf("%s\ncompiles to\n%s", withBackticks(text), actual)
		}
	}
}

func TestCompile_QualifiesCalls(t *testing.T) {
	callees := []string{
		"CREATE FUNCTION dev.f(x INT64) AS (x)",
		"CREATE FUNCTION trim(x STRING) AS (trim(x))",
		"CREATE TABLE FUNCTION rows_of(n INT64) AS SELECT n",
		"CREATE PROCEDURE log(n INT64) BEGIN END",
	}
	for body, expected := range map[string]string{
		"SELECT f(f (1)), ´f´(1)":                              "SELECT ´p.d.f´(´p.d.f´ (1)), ´p.d.f´(1)",
		"SELECT d.f(1), p.d.f(1), ´p.d´.f(1), ´p´.d.´f´(1)":    "SELECT ´p.d.f´(1), ´p.d.f´(1), ´p.d.f´(1), ´p.d.f´(1)",
		"SELECT dev.f(1), ´p.dev.f´(1)":                        "SELECT ´p.d.f´(1), ´p.d.f´(1)",
		"SELECT SAFE.f(1), safe.dev.f(1), SAFE.trim('')":       "SELECT SAFE.´p.d.f´(1), safe.´p.d.f´(1), SAFE.trim('')",
		"SELECT x-d.f(1), x-p.d.f(1), 1-f(1)":                  "SELECT x-´p.d.f´(1), x-´p.d.f´(1), 1-´p.d.f´(1)",
		"SELECT (1).(dev.f)(), (1).f()":                        "SELECT (1).(´p.d.f´)(), (1).f()",
		"SELECT trim(d.trim('')), log(2)":                      "SELECT trim(´p.d.trim´('')), log(2)",
		"SELECT * FROM rows_of(1) JOIN ´d.rows_of´(2) ON f(1)": "SELECT * FROM ´p.d.rows_of´(1) JOIN ´p.d.rows_of´(2) ON ´p.d.f´(1)",
		"CALL log(1); CALL home.log(2)":                        "CALL ´p.d.log´(1); CALL ´p.d.log´(2)",
		"CALL my-home.home.log(2)":                             "CALL ´p.d.log´(2)",
		"SELECT dev\n.f(1)":                                    "SELECT \n´p.d.f´(1)",

		"SELECT 'f(1)', r'''\nf(1)''' /* f(1) */ -- f(1)\n":                    "",
		"SELECT f, f AS f, t.f, F(1), @f FROM d.f AS f":                        "",
		"SELECT other.f(1), ´elsewhere.other.f´(1)":                            "",
		"INSERT INTO d.f (a) VALUES (1); INSERT f (a) VALUES (1)":              "",
		"CREATE TABLE IF NOT EXISTS d.f (a INT64); CREATE TABLE p-1.d.f (a B)": "",
		"CREATE SEARCH INDEX i ON d.f (a)":                                     "",
		"CREATE TEMP FUNCTION f(x INT64) AS (x); SELECT f(1)":                  "",
	} {
		if expected == "" {
			expected = body
		}
		set := mustCompile(t, append(callees, "CREATE PROCEDURE ´my-home.home.caller´(f INT64) BEGIN "+body+"; END")...)
		actual := strings.TrimPrefix(set.getRoutine("caller").formatDDL(false), withBackticks("CREATE PROCEDURE ´p.d.caller´(f INT64) BEGIN "))
		actual = strings.TrimSuffix(actual, "; END")
		if actual != withBackticks(expected) {
			t.Errorf("%s\nbecomes %s\nexpected %s", withBackticks(body), actual, withBackticks(expected))
		}
		if hasDependency := len(set.getRoutine("caller").dependencies) > 0; hasDependency != (expected != body) {
			t.Errorf("%s: has a dependency: %t", withBackticks(body), hasDependency)
		}
	}
}

func TestCompile_ErrorsNameLabelAndLine(t *testing.T) {
	const one = "CREATE FUNCTION f() AS (1)"
	for _, test := range []struct {
		statements []string
		expected   string
	}{
		{[]string{"-- nothing yet\n"}, "a.sql, line 1: there is no statement"},
		{[]string{"\nSELECT 1"}, "a.sql, line 2: " + expectedDefinition + `, found "SELECT"`},
		{[]string{"CREATE OR REPLACE\nVIEW v AS SELECT 1"}, `a.sql, line 2: expected CREATE FUNCTION`},
		{[]string{"\r\ncreate temporary function f() AS (1)"}, "a.sql, line 2: a TEMP routine exists for one query"},
		{[]string{"CREATE OR REPLACE TEMP AGGREGATE FUNCTION f() AS (1)"}, "a.sql, line 1: a TEMP routine"},
		{[]string{one + "\n" + one}, "a.sql, line 2: f is defined again"},
		{[]string{one + ";\nDROP FUNCTION d.g"}, `a.sql, line 2: ` + expectedDefinition + ` at the top level, or a test`},
		{[]string{one + ";\nBEGIN\nCREATE TABLE d.t (a INT64); END"}, `line 3: expected CREATE FUNCTION`},
		{[]string{one + ";\nIF TRUE THEN DELETE FROM my-prod.d.t WHERE TRUE; END IF"}, "line 2: a test may modify only temporary tables"},
		{[]string{one + ";\nDROP TABLE IF EXISTS ${ref('d', 't')}"}, "line 2: a test may modify only temporary tables"},
		{[]string{one + ";\nEXECUTE IMMEDIATE 'DELETE prod.d.t WHERE TRUE'"}, "line 2: a test may not use EXECUTE IMMEDIATE"},
		{[]string{one + ";\nIF TRUE THEN EXECUTE IMMEDIATE 'SELECT 1'; END IF"}, "line 2: a test may not use EXECUTE IMMEDIATE"},
		{[]string{one + ";\nBEGIN RETURN; END"}, "line 2: RETURN is not supported"},
		{[]string{one + ";\nIF TRUE THEN SELECT 1;"}, "line 2: this IF has no END"},
		{[]string{"#xfail\n" + one}, "line 1: #xfail must be on the line before a statement of a test"},
		{[]string{one + ";\nSELECT\n#xfail\nf()"}, "line 3: #xfail must be"},
		{[]string{"config {\n"}, "line 1: the config block is never closed"},
		{[]string{"config {\n schema: vars.dataset }"}, "line 2: schema in the config block must be a string literal"},
		{[]string{"config {}\nCREATE FUNCTION ${self()}() AS (\n'${bucket}')"}, `a.sql, line 3: the template expression "${bucket}" is not`},
		{[]string{"CREATE FUNCTION f() AS (\n${ref('g')}())"}, "a.sql, line 2: the template expression matches 0 routines named g"},
		{[]string{"CREATE PROCEDURE f()\nBEGIN SELECT 1;"}, "a.sql, line 2: this BEGIN has no END"},
		{[]string{"CREATE FUNCTION f() AS\n((1);"}, "a.sql, line 2: this parenthesis is never closed"},
		{[]string{one + "\n)"}, "a.sql, line 2: this closing parenthesis has no opening one"},
		{[]string{"CREATE FUNCTION f() AS (\n'1)"}, "a.sql, line 2: the string that starts on line 2 is never closed"},
		{[]string{"CREATE FUNCTION f();"}, "a.sql, line 1: f has no body"},
		{[]string{"CREATE FUNCTION"}, "a.sql, line 1: expected the routine's name"},
		{[]string{"CREATE FUNCTION ${dataset}.f() AS (1)"}, "substitute its value with replace() or templatefile()"},
		{[]string{"CREATE FUNCTION ´my f´() AS (1)"}, `a.sql, line 1: "my f" is not a valid routine name`},
		{[]string{one, "\nCREATE PROCEDURE other.f() BEGIN END"}, "b.sql, line 2: f is defined again, after a.sql, line 1"},
		{[]string{"CREATE FUNCTION f() AS (\nf())"}, "a.sql, line 2: this call closes a cycle: f -> f; BigQuery has no recursive functions"},
		{
			[]string{"CREATE FUNCTION e() AS (f())", "CREATE FUNCTION f() AS (g())", "CREATE FUNCTION g() AS (\n\nd.f())"},
			"c.sql, line 3: this call closes a cycle: f -> g -> f",
		},
		{[]string{"CREATE PROCEDURE f() BEGIN CALL f(); END"}, "f -> f; BigQuery creates a recursive procedure only with OPTIONS"},
		{[]string{"SELECT 1", "SELECT 2"}, "\nb.sql, line 1: expected"},
	} {
		if _, err := Compile(labelSources(test.statements), targetOptions); err == nil || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%q: error %v, expected %q", test.statements, err, test.expected)
		}
	}
}

func TestCompile_NonStrictProceduresMayRecurse(t *testing.T) {
	set := mustCompile(t,
		"CREATE PROCEDURE ping() options(description='x', Strict_Mode=false) BEGIN CALL ping(); CALL pong(); SELECT f(); END",
		"CREATE PROCEDURE pong() BEGIN CALL ping(); END",
		"CREATE FUNCTION f() AS (1)")
	var order []string
	for _, r := range sortByDependency(set.routines) {
		order = append(order, r.key)
	}
	if dependencies := set.getRoutine("ping").dependencies; len(dependencies) != 1 || !slices.Equal(order, []string{"f", "ping", "pong"}) {
		t.Errorf("ping has %d dependencies, and the order is %v", len(dependencies), order)
	}
	if ddl := set.getRoutine("ping").formatDDL(false); !strings.Contains(ddl, withBackticks("CALL ´p.d.ping´(); CALL ´p.d.pong´();")) {
		t.Errorf("recursive calls are not qualified: %s", ddl)
	}
}

func TestNewPlan_RejectsDropOfCalledRoutine(t *testing.T) {
	for call, isRejected := range map[string]bool{"f()": true, "dev.f()": true, "´p.d.f´()": true, "other.f()": false, "'f()'": false} {
		for _, status := range []status{statusDeployed, statusImported} {
			prior := State{
				Sources:  map[string]string{"f.sql": "CREATE FUNCTION dev.f() AS (1)"},
				Routines: map[string]string{"f": "`p.d.f`"}, Revisions: map[string]string{"f": string(status)},
			}
			_, err := NewPlan(prior, mustCompile(t, "CREATE FUNCTION g() AS (\n"+call+")"))
			const expected = "a.sql, line 2: g still calls f, which would be dropped because f.sql no longer defines it"
			if (err != nil) != (isRejected && status == statusDeployed) || err != nil && !strings.HasPrefix(err.Error(), expected) {
				t.Errorf("%s with f %s: error %v", call, status, err)
			}
		}
	}
}

func TestIsEquivalent_IgnoresOnlyFormatting(t *testing.T) {
	const live = "CREATE FUNCTION f(´date´ STRUCT<´a´ INT64>)\nRETURNS BOOL\nOPTIONS (description = \"it's\")\nAS (\nd.g(date.a) = 'x'\n)"
	const file = "create function dev.f(date struct<a integer>) returns boolean as (g(date.a) = \"x\" -- why\n) options(Description='it\\'s');"
	isEquivalent := func(text string) bool {
		return mustCompile(t, text, "CREATE FUNCTION g(x INT64) AS (x)").getRoutine("f").isEquivalent(withBackticks(live))
	}
	if !isEquivalent(file) {
		t.Error("the same routine in another format is not equivalent")
	}
	for _, change := range [][2]string{
		{"<a ", "<A "}, {"integer", "numeric"}, {"returns boolean", ""}, {`"x"`, `"X"`}, {`"x"`, `b"x"`},
		{"it", "It"}, {"(g(", "(other.g("}, {"create function", "create aggregate function"}, {"date.a", "date.a + 0"},
	} {
		if isEquivalent(strings.Replace(file, change[0], change[1], 1)) {
			t.Errorf("changing %q to %q makes no difference", change[0], change[1])
		}
	}
}

func TestSelectSources_IncludesCallees(t *testing.T) {
	sources, err := LoadUtilityLibrary().SelectSources([]string{"extract_params_from_url", "get_key"}, false)
	expected := []string{"extract_params_from_url", "get_key", "url_decode"}
	if err != nil || !slices.Equal(Library(sources).Names(), expected) {
		t.Errorf("got %v, %v; expected %v", Library(sources).Names(), err, expected)
	}
	if _, err := LoadUtilityLibrary().SelectSources([]string{"url_encode"}, false); err == nil {
		t.Error("an unknown name is accepted")
	}
}

func FuzzCompile(f *testing.F) {
	for _, text := range LoadUtilityLibrary() {
		f.Add(text)
	}
	f.Add("create procedure a-1.b.c() options(strict_mode=false) begin call c(); select safe.b.g(1), (1).(b.g)(); end;")
	f.Add("config { schema: 'b', x: {} }\nCREATE FUNCTION ${self()}() AS (${ref('g')}((SELECT 1 FROM c.t, t.a)));\n#xfail\nSELECT ${self()}()")
	f.Fuzz(func(t *testing.T, text string) { checkCompiledSource(t, text) })
}

func TestCompile_RandomTokens(t *testing.T) {
	headers := []string{
		"", "CREATE FUNCTION f()", "CREATE TABLE FUNCTION b.f()", "CREATE PROCEDURE f() BEGIN", "config {}\nCREATE FUNCTION ${self()}()",
	}
	fragments := strings.Split("(|)|()|(1)|,|.|;|-|=|:|AS|AS (g(1))|OPTIONS|description|'s'|g|d.g(1)|a.b|SAFE|FROM|JOIN|SELECT|"+
		"BEGIN|END|IF|THEN|CASE|CALL|DECLARE|INSERT|CREATE|TEMP|FUNCTION|\n#xfail\n|${ref('g')}|\n", "|")
	proptest.Check(t, 5000, func(t *rapid.T) {
		body := rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 12).Draw(t, "body")
		checkCompiledSource(t, rapid.SampledFrom(headers).Draw(t, "header")+" "+strings.Join(body, " "))
	})
}

// checkCompiledSource checks that each routine in text preserves its line count and compiles to itself.
func checkCompiledSource(t rapid.TB, text string) {
	const callee = "CREATE FUNCTION g(x INT64) AS (x)"
	set, err := Compile(map[string]string{"fuzzed": text, "g": callee}, targetOptions)
	if err != nil {
		return
	}
	for _, test := range set.tests {
		if _, err := sqltext.Tokenize(newTestScript(test, "run").sql.String()); err != nil {
			t.Fatalf("the script of a test is invalid: %v", err)
		}
	}
	for id, r := range set.routines {
		ddl := r.formatDDL(false)
		if strings.Count(ddl, "\n") != strings.Count(r.getText(), "\n") {
			t.Fatalf("%q has a different line count than its source", ddl)
		}
		again, err := Compile(map[string]string{"again": ddl}, targetOptions)
		if err != nil || again.routines[id] == nil || again.routines[id].formatDDL(false) != ddl || !r.isEquivalent(ddl) {
			t.Fatalf("%q does not compile to itself: %v", ddl, err)
		}
		r.formatDefinition(func(*Routine) string { return "f" }, append(r.setDescription("text"), r.removeDescription()...))
	}
}
