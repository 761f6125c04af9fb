package routine

import "slices"

type referenceKind int

const (
	functionCall referenceKind = iota
	procedureCall
	tableName
	templateCall     // ${self()} or ${ref()} in SQL
	templateInString // the same inside a string, which does not order the deployment
)

// reference is an occurrence of the name of a routine or table.
type reference struct {
	span
	kind    referenceKind
	written ID
	// Compile sets callee if the name is that of a routine of the set, and mapped if a map changes any other name.
	callee *Routine
	mapped ID
}

// findReferences returns the references after the statement's own name.
func (s *statement) findReferences(isKnownProject func(string) bool) []reference {
	references := slices.Concat(s.findCalls(isKnownProject), s.tokens.findTables(s.argumentsIndex))
	body := s.tokens.getSpan(s.argumentsIndex, len(s.tokens))
	for _, template := range s.file.sqlx.templates {
		if body.contains(template.span) {
			references = append(references, template)
		}
	}
	return references
}

// findCalls returns the calls in source order, except those of built-in and temporary functions.
func (s *statement) findCalls(isKnownProject func(string) bool) []reference {
	t := s.tokens
	var calls []reference
	isTemporary := map[string]bool{}
	for _, helper := range s.file.testStatements {
		if helper.kind != "" && !s.isDefinition() {
			isTemporary[helper.written.Name] = true
		}
	}
	for i := s.argumentsIndex; i < len(t); i++ {
		if !t[i].IsName() || t.isOneOf(i-1, ".", "@") {
			continue
		}
		first := t.skipSequence(i, "SAFE", ".")
		parts, end := t.parseDashedPath(first)
		// In an expression, a-b.c.f() is a subtraction unless a-b is known to be a project.
		if t.hasSequence(first+1, "-") && len(parts) > 0 && !isKnownProject(parts[0]) &&
			!t.isOneOf(first-1, "CALL", "FROM", "JOIN") && !t.isNameDefinition(first) {
			parts, end = t.parsePath(first)
		}
		i = max(i, end-1)
		isChained := t.hasSequence(first-2, ".", "(") && t.hasSequence(end, ")", "(") // (x).(dataset.f)()
		if len(parts) == 0 || !t.hasSequence(end, "(") && !isChained {
			continue
		}
		call := reference{span: t.getSpan(first, end), written: newID(parts)}
		name, isUnqualified := call.written.Name, len(parts) == 1
		switch {
		case t.isNameDefinition(first):
			isTemporary[name] = isTemporary[name] || isUnqualified && t.isOneOf(first-1, "FUNCTION", "EXISTS")
		case t.hasSequence(first-1, "CALL"):
			call.kind = procedureCall
			calls = append(calls, call)
		case !isUnqualified || !isTemporary[name] && !isBuiltIn(name):
			calls = append(calls, call)
		}
	}
	return calls
}

// isNameDefinition reports whether the name at i is the object of a DDL or DML statement,
// so that a parenthesis after it is not a call, as in INSERT INTO t (a).
func (t tokens) isNameDefinition(i int) bool {
	return t.isOneOf(i-1, "INSERT", "INTO", "OVERWRITE", "TABLE", "VIEW", "EXISTS", "REFERENCES", "FUNCTION", "PROCEDURE") ||
		t.hasSequence(i-1, "ON") && t.isOneOf(i-3, "INDEX", "EXISTS")
}

// formatSQL returns the statement with edits applied and its references resolved. formatName names the routines of the set.
func (s *statement) formatSQL(formatName func(*Routine) string, edits ...edit) string {
	for _, ref := range s.references {
		if ref.callee != nil {
			edits = append(edits, s.file.newLineEdit(ref.span, formatName(ref.callee)))
		} else if ref.mapped != (ID{}) {
			edits = append(edits, s.file.newLineEdit(ref.span, ref.mapped.quote()))
		}
	}
	return s.file.applyEdits(s.getSpan(), edits)
}
