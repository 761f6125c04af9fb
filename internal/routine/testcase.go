package routine

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// testCase is one query, ASSERT or block of a source file, or one script of statements that share state.
type testCase struct {
	// helpers are the temporary functions that precede it in its file.
	helpers, statements []*statement
	// subjects are the routines that its file defines.
	subjects []*Routine
	// callees are the routines that it calls, at any depth.
	callees map[ID]*Routine
	// dataset determines the project and location of its job.
	dataset Dataset
}

var (
	// independentKeywords start a statement that leaves no state for later ones.
	independentKeywords = []string{"SELECT", "WITH", "FROM", "(", "ASSERT", "BEGIN"}
	// scriptKeywords start the other statements that a test may contain, or continue a compound statement.
	scriptKeywords = strings.Fields(`DECLARE SET CALL EXECUTE RAISE IF CASE LOOP WHILE REPEAT FOR BREAK LEAVE CONTINUE ITERATE
		COMMIT ROLLBACK END ELSE ELSEIF WHEN UNTIL EXCEPTION`)

	blockCommentOrMarkerPattern = compileLazily(`/\*(?s:.*?)\*/|--.*|#(?:[ \t]*(xfail)\b)?.*`)
)

// parseTestAnnotations validates the statements of a test and finds those marked #xfail.
// previousEnd is the offset at which the comments before the statement start.
func (s *statement) parseTestAnnotations(previousEnd int) error {
	for i, token := range s.tokens {
		if marker := s.file.findXFailMarker(span{previousEnd, token.Offset}); marker >= 0 {
			if s.kind != "" || !slices.Contains(s.startIndexes, i) || token.Is("DECLARE") {
				return s.file.errorAt(marker, "#xfail must be on the line before a statement of a test, other than DECLARE")
			}
			marked, err := parseStatement(s.file, s.tokens[i:])
			if err != nil {
				return err
			}
			s.expectedFailures = append(s.expectedFailures, marked.getSpan())
		}
		if s.kind != "" {
			return nil // inside a routine, the marker is an ordinary comment
		}
		previousEnd = token.End()
	}
	for _, i := range s.startIndexes {
		if err := s.checkTestStatement(i); err != nil {
			return err
		}
	}
	return nil
}

// findXFailMarker returns the offset of an #xfail that starts a line in a span without tokens, or -1.
func (f *sourceFile) findXFailMarker(gap span) int {
	text := f.text[gap.start:gap.end]
	if !strings.Contains(text, "xfail") {
		return -1
	}
	for _, match := range blockCommentOrMarkerPattern().FindAllStringSubmatchIndex(text, -1) {
		offset := gap.start + match[0]
		before := strings.TrimRight(f.text[:offset], " \t")
		if match[2] >= 0 && (before == "" || strings.HasSuffix(before, "\n")) {
			return offset
		}
	}
	return -1
}

// checkTestStatement rejects the statement at index i if it modifies a permanent object.
// Without this check, a DROP or DELETE in a deployment script would run as a test.
func (s *statement) checkTestStatement(i int) error {
	t := s.tokens
	switch {
	case t[i].Is("EXECUTE"):
		return s.errorAt(i, "a test may not use EXECUTE IMMEDIATE, whose SQL is neither remapped nor checked for writes; "+
			"write the statement directly")
	case t.isOneOf(i, independentKeywords...), t.isOneOf(i, scriptKeywords...), t.hasSequence(i+1, ":"),
		t[i].Is("CREATE") && t.isOneOf(t.skipSequence(i+1, "OR", "REPLACE"), "TEMP", "TEMPORARY"):
		return nil
	case t[i].Is("RETURN"):
		return s.errorAt(i, "RETURN is not supported in a test; use LEAVE with a labeled block")
	case t.isOneOf(i, "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE"), t.hasSequence(i, "DROP", "TABLE"):
		target := i + 1
		for t.isOneOf(target, "INTO", "FROM", "TABLE", "IF", "EXISTS") {
			target++
		}
		// A test has no default dataset, so an unqualified table is temporary.
		parts, _ := t.parseDashedPath(target)
		if len(parts) == 1 || len(parts) == 2 && strings.EqualFold(parts[0], "_SESSION") || len(parts) == 0 && t.hasSequence(i-1, "THEN") {
			return nil
		}
		return s.errorAt(i, "a test may modify only temporary tables; remove this %s statement", strings.ToUpper(t[i].Text))
	case t[i].Is("CREATE"):
		i = t.skipSequence(i+1, "OR", "REPLACE")
	}
	return s.errorAt(i, "%s at the top level, or a test that modifies no permanent object, found %.40q",
		expectedDefinition, t.getToken(i).Text)
}

// compileTests groups and resolves the test statements of a file that defines subjects.
func compileTests(file *sourceFile, subjects []*Routine, resolver *resolver) ([]*testCase, error) {
	caller := callContext{deployed: Dataset{resolver.Project, resolver.Dataset}}
	if len(subjects) > 0 {
		caller = subjects[0].getContext()
	}
	var errs []error
	for _, s := range file.testStatements {
		errs = append(errs, resolver.resolveReferences(s, caller)...)
	}
	tests := groupTests(file.testStatements)
	dataset, hasRoutines := caller.deployed, len(subjects) > 0
	for _, test := range tests {
		test.subjects, test.callees = subjects, map[ID]*Routine{}
		for _, s := range slices.Concat(test.helpers, test.statements) {
			for _, ref := range s.references {
				ref.callee.collectCallees(test.callees)
			}
		}
		if !hasRoutines && len(test.callees) > 0 {
			dataset, hasRoutines = sortIDs(test.callees)[0].Dataset, true
		}
	}
	for _, test := range tests {
		test.dataset = dataset
	}
	if err := errors.Join(errs...); err != nil || hasRoutines || resolver.HasUnknownValues {
		return tests, err
	}
	first := file.testStatements[0]
	if first.kind != "" {
		return nil, first.errorAt(0, "a TEMP routine exists for one query and cannot be deployed; remove the keyword TEMP")
	}
	return nil, first.errorAt(0, "%s, found %.40q; a file without a definition must test a routine of another file",
		expectedDefinition, first.tokens[0].Text)
}

// groupTests makes each independent statement a test. Any other statement starts a script,
// which extends to the end of the file or to the next group of DECLARE statements.
func groupTests(statements []*statement) []*testCase {
	var tests []*testCase
	var helpers []*statement
	isInScript, isInDeclarations := false, false
	for _, s := range statements {
		if s.kind != "" {
			helpers = append(helpers, s)
			continue
		}
		isDeclaration := s.tokens[0].Is("DECLARE")
		if !isInScript || isDeclaration && !isInDeclarations {
			tests = append(tests, &testCase{})
		}
		test := tests[len(tests)-1]
		test.helpers, test.statements = helpers, append(test.statements, s)
		isTransaction := s.tokens[0].Is("BEGIN") && len(s.startIndexes) == 1
		isInScript = isInScript || isTransaction || !s.tokens.isOneOf(0, independentKeywords...)
		isInDeclarations = isDeclaration
	}
	return tests
}

// dependsOn reports whether the test, or a routine of its file, calls one of routines.
func (test *testCase) dependsOn(routines map[ID]*Routine) bool {
	found := maps.Clone(test.callees)
	for _, subject := range test.subjects {
		subject.collectCallees(found)
	}
	for id := range found {
		if routines[id] != nil {
			return true
		}
	}
	return false
}
