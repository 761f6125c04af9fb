package sandbox_test

import "testing"

func TestScripts_Results(t *testing.T) {
	f := newFixture(t)
	f.checkStatement(`CREATE PROCEDURE d.split(total FLOAT64, OUT half FLOAT64, INOUT calls INT64) BEGIN
		SET calls = calls + 1;
		IF total IS NULL THEN RETURN; END IF;
		SET half = total / 2;
	END;
	CREATE PROCEDURE d.factorial(n INT64, OUT result INT64) OPTIONS (strict_mode = FALSE) BEGIN
		IF n = 0 THEN SET result = 1; ELSE CALL d.factorial(n - 1, result); SET result = result * n; END IF;
	END`, "")
	for sql, expected := range map[string]string{
		"DECLARE a, b INT64 DEFAULT 1; DECLARE s DEFAULT 'x'; SET (a, s) = (a + b, NULL); SELECT A, b, s":      "[2 1 <nil>]",
		"DECLARE n NUMERIC DEFAULT 1; DECLARE d DATE DEFAULT '2030-01-31'; SELECT TYPEOF(n), TYPEOF(d)":        "[NUMERIC DATE]",
		"DECLARE x INT64 DEFAULT 1; SELECT x FROM (SELECT 2 AS x)":                                             "[2]",
		"DECLARE r ARRAY<STRUCT<k STRING>> DEFAULT [STRUCT('a')]; SELECT k FROM UNNEST(r)":                     "[a]",
		"IF NULL THEN SELECT 1; ELSEIF TRUE THEN SELECT 2; ELSE SELECT 3; END IF":                              "[2]",
		"CASE 1 + 1 WHEN 1 THEN SELECT 'a'; WHEN 2 THEN SELECT 'b'; END CASE":                                  "[b]",
		"DECLARE i DEFAULT 0; WHILE i < 3 DO SET i = i + 1; END WHILE; SELECT i":                               "[3]",
		"DECLARE i DEFAULT 5; REPEAT SET i = i + 1; UNTIL TRUE END REPEAT; SELECT i":                           "[6]",
		"DECLARE s DEFAULT 0; FOR r IN (SELECT * FROM UNNEST([1, 2]) n) DO SET s = s + r.n; END FOR; SELECT s": "[3]",
		"BEGIN SELECT 1 / 0; EXCEPTION WHEN ERROR THEN SELECT @@error.message; END":                            "[division by zero: 1 / 0]",
		"SELECT 1; RETURN; SELECT 2": "[1]",
		"DECLARE y INT64; EXECUTE IMMEDIATE 'SELECT ? * (? + 2)' INTO y USING 2, 3; SELECT y":                                      "[10]",
		"DECLARE y DEFAULT 1; EXECUTE IMMEDIATE 'SELECT @a LIMIT 0' INTO y USING y AS a; SELECT y":                                 "[<nil>]",
		"CREATE TEMP FUNCTION f(x INT64) AS (x + 1); CREATE TEMP FUNCTION g(x INT64) AS (F(x)); SELECT g(1)":                       "[2]",
		"DECLARE h FLOAT64; DECLARE n DEFAULT 0; CALL d.split(3, h, n); SELECT h, n":                                               "[1.5 1]",
		"DECLARE h FLOAT64 DEFAULT 1; DECLARE n DEFAULT 0; CALL d.split(NULL, h, n); SELECT h, n":                                  "[<nil> 1]",
		"DECLARE r INT64; CALL d.factorial(3, r); SELECT r":                                                                        "[6]",
		"DECLARE i DEFAULT 0; a: LOOP SET i = i + 1; LOOP IF i < 2 THEN CONTINUE a; END IF; LEAVE a; END LOOP; END LOOP; SELECT i": "[2]",
	} {
		f.checkQuery(sql, expected)
	}
}

func TestScripts_Errors(t *testing.T) {
	f := newFixture(t)
	f.checkStatement("CREATE PROCEDURE d.fail(OUT n INT64) BEGIN\n  SELECT hidden; END", "")
	for sql, expected := range map[string]string{
		"ASSERT 1 = 2 AS 'differs'":                                       "differs",
		"ASSERT TRUE;\nASSERT NULL":                                       "Assertion failed at [2:1]",
		"SELECT 1; DECLARE x INT64":                                       "only at the start",
		"DECLARE x INT64; BEGIN DECLARE X INT64; END":                     "redeclaration",
		"BEGIN DECLARE x INT64; END;\nSET x = 1":                          "Undeclared variable: x at [2:5]",
		"DECLARE x INT64;\nSET x = 1 + y":                                 "Unrecognized name: y at [2:13]",
		"DECLARE x INT64 DEFAULT 1.5":                                     "Cannot coerce",
		"BEGIN\nSELECT 1 / 0;\nEXCEPTION WHEN ERROR THEN RAISE; END":      "division by zero: 1 / 0 at [2:1]",
		"BEGIN DELETE d.t WHERE TRUE; EXCEPTION WHEN ERROR THEN END":      "does not support",
		"LOOP END LOOP":                                                   "more than 10000 statements",
		"BREAK":                                                           "not inside a loop",
		"DECLARE x INT64; EXECUTE IMMEDIATE 'SELECT x'":                   "Unrecognized name: x",
		"DECLARE x STRING; EXECUTE IMMEDIATE 'SELECT 1' INTO x":           "INTO clause has type",
		"EXECUTE IMMEDIATE 'CALL d.fail(1)'":                              "unsupported statement type",
		"DECLARE hidden INT64; CALL d.fail(hidden)":                       "Unrecognized name: hidden at [p.d.fail:2:10]",
		"CALL d.fail(1)":                                                  "must be a variable",
		"DECLARE s STRING; CALL d.fail(s)":                                "the variable has type STRING",
		"CREATE TEMP FUNCTION f() AS (1) OPTIONS (description = 'x')":     "description",
		"CREATE TEMP PROCEDURE p() BEGIN END":                             "cannot be temporary",
		"CREATE TEMP FUNCTION f() AS (1); CREATE FUNCTION d.g() AS (f())": "Function not found: f",
	} {
		f.checkStatement(sql, expected)
	}
}

func TestCalls_UseDeclaredTypesAndNames(t *testing.T) {
	f := newFixture(t)
	f.checkStatement(`CREATE FUNCTION d.label(s STRING, n FLOAT64) AS (IFNULL(UPPER(s), TYPEOF(n)));
		CREATE FUNCTION d.first(pairs ARRAY<STRUCT<k STRING, v INT64>>) AS (pairs[SAFE_OFFSET(0)].k);
		CREATE TABLE FUNCTION d.years(day DATE) AS SELECT EXTRACT(YEAR FROM day) AS y`, "")
	f.checkQuery("SELECT d.label(NULL, 1), d.label(n => 1, s => 'a'), d.first([('b', 1)]), d.first([])", "[FLOAT64 A b <nil>]")
	f.checkQuery("SELECT y FROM d.years(day => '2030-01-01')", "[2030]")
	f.checkStatement("CREATE TEMP FUNCTION js() RETURNS BOOL LANGUAGE js AS 'return 1'; BEGIN SELECT js(); EXCEPTION WHEN ERROR THEN END",
		"does not support running JavaScript")
	f.checkStatement("SELECT d.label(1, 1)", "No matching signature")
	f.checkStatement("SELECT d.label('a', other => 1)", "other")
}
