package routine

import (
	"fmt"
	"slices"
	"strings"
)

// testScript is the SQL that runs one test against staged copies of the routines that it calls.
//
// The copies are temporary functions if possible. BigQuery has no temporary procedures or table functions, so
// a test that calls one creates all its copies under unique names and drops them again. The drops are part
// of the script, which BigQuery runs to completion even if the client is killed.
type testScript struct {
	sql strings.Builder
	// lineOrigins has the source of each line of sql. It is zero for a generated line.
	lineOrigins []lineOrigin
	stagedIDs   map[*Routine]ID
	// persistentIDs are the copies that the script creates in a dataset.
	persistentIDs []ID
}

type lineOrigin struct {
	statement *statement
	line      int
}

// newTestScript builds the script of test. runID makes the names of persistent copies unique.
func newTestScript(test *testCase, runID string) *testScript {
	script := &testScript{stagedIDs: map[*Routine]ID{}}
	callees := sortByDependency(test.callees)
	isPersistent := slices.ContainsFunc(callees, func(r *Routine) bool { return !r.canBeTemporary() })
	for i, r := range callees {
		staged := ID{Name: fmt.Sprintf("bqschema_test_%s_%d_%.200s", runID, i, r.id.Name)}
		if isPersistent {
			staged.Dataset = r.id.Dataset
			script.persistentIDs = append(script.persistentIDs, staged)
		}
		script.stagedIDs[r] = staged
	}
	if !isPersistent {
		for _, r := range callees {
			definition := r.formatDefinition(script.formatName, r.removeDescription())
			script.appendStatement(r.statement, fmt.Sprintf("CREATE TEMP %s %s;", r.kind, definition))
		}
		script.writeTest(test)
		return script
	}

	var drops []string
	script.appendStatement(nil, "BEGIN")
	for _, r := range callees {
		script.appendStatement(r.statement, fmt.Sprintf("CREATE OR REPLACE %s %s;", r.kind, r.formatDefinition(script.formatName, nil)))
		drops = append(drops, fmt.Sprintf("DROP %s IF EXISTS %s;", strings.TrimPrefix(string(r.kind), "AGGREGATE "), script.formatName(r)))
	}
	script.writeTest(test)
	cleanup := strings.Join(drops, "\n")
	script.appendStatement(nil, "EXCEPTION WHEN ERROR THEN\n"+cleanup+"\nRAISE;\nEND;\n"+cleanup)
	return script
}

// sortByDependency returns routines with each one after its dependencies.
func sortByDependency(routines map[ID]*Routine) []*Routine {
	var sorted []*Routine
	isVisited := map[*Routine]bool{}
	var visit func(r *Routine)
	visit = func(r *Routine) {
		if isVisited[r] {
			return
		}
		isVisited[r] = true
		for _, call := range r.dependencies {
			visit(call.callee)
		}
		sorted = append(sorted, r)
	}
	for _, id := range sortIDs(routines) {
		visit(routines[id])
	}
	return sorted
}

func (script *testScript) formatName(r *Routine) string { return script.stagedIDs[r].quote() }

// appendStatement appends lines that correspond to those of origin, which is nil for generated lines.
func (script *testScript) appendStatement(origin *statement, text string) {
	script.sql.WriteString(text + "\n")
	for i := range 1 + strings.Count(text, "\n") {
		var source lineOrigin
		if origin != nil {
			source = lineOrigin{origin, origin.getLine() + i}
		}
		script.lineOrigins = append(script.lineOrigins, source)
	}
}

func (script *testScript) writeTest(test *testCase) {
	for _, helper := range test.helpers {
		script.appendStatement(helper, helper.formatSQL(script.formatName)+";")
	}
	// DECLARE is valid only at the start of a block.
	needsBlock := test.statements[0].tokens[0].Is("DECLARE")
	if needsBlock {
		script.appendStatement(nil, "BEGIN")
	}
	for _, s := range test.statements {
		script.appendStatement(s, s.formatSQL(script.formatName, s.invertExpectedFailures()...)+";")
	}
	if needsBlock {
		script.appendStatement(nil, "END;")
	}
}

// invertExpectedFailures returns the edits that make each #xfail statement raise an error if and only if it succeeds.
// Doing so inside the script keeps an invalid definition or a denied job from counting as the expected failure.
func (s *statement) invertExpectedFailures() []edit {
	var edits []edit
	for i, marked := range s.expectedFailures {
		label := fmt.Sprint("bqschema_xfail_", i)
		edits = append(edits,
			edit{span{marked.start, marked.start}, label + ": BEGIN BEGIN "},
			edit{span{marked.end, marked.end}, "; EXCEPTION WHEN ERROR THEN LEAVE " + label + "; END; " +
				"RAISE USING MESSAGE = 'the statement is marked #xfail, and it succeeded'; END"})
	}
	return edits
}

// newFailure converts BigQuery's message to an error in the terms of the source files.
func (script *testScript) newFailure(test *testCase, message string) *SourceError {
	message, scriptLine := cutPosition(message)
	for r, staged := range script.stagedIDs {
		message = strings.ReplaceAll(message, staged.Name, r.id.Name)
	}
	failure := test.statements[0].errorAt(0, "test failed: %s", message)
	if scriptLine < 1 || scriptLine > len(script.lineOrigins) {
		return failure
	}
	switch origin := script.lineOrigins[scriptLine-1]; {
	case origin.statement == nil:
	case origin.statement.kind == "":
		failure.Line = origin.line
	default:
		failure.Err = fmt.Errorf("%w (in %s, line %d)", failure.Err, origin.statement.file.label, origin.line)
	}
	return failure
}

// computeChecksum changes when the test or a definition that it calls does.
func (test *testCase) computeChecksum() string {
	return computeDigest([]byte(newTestScript(test, "").sql.String()))
}
