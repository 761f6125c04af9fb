package routine

import (
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

const (
	maxNameLength      = 256
	expectedDefinition = "expected CREATE FUNCTION, CREATE TABLE FUNCTION, CREATE AGGREGATE FUNCTION or CREATE PROCEDURE"
)

// statement is a top-level statement of a source file.
type statement struct {
	file       *sourceFile
	tokens     tokens // without the closing semicolon
	references []reference
	// startIndexes are the tokens at which this statement and those nested in it start.
	startIndexes []int
	// expectedFailures are the statements in it that are marked #xfail.
	expectedFailures []span

	// The remaining fields are set if the statement creates a routine.
	kind           Kind
	isTemporary    bool
	written        ID
	argumentsIndex int // of the parenthesis after the name
}

func (s *statement) isDefinition() bool { return s.kind != "" && !s.isTemporary }

func (s *statement) getLine() int { return s.tokens[0].Line }

func (s *statement) getSpan() span { return s.tokens.getSpan(0, len(s.tokens)) }

func (s *statement) getText() string { return s.file.applyEdits(s.getSpan(), nil) }

// errorAt returns an error at the line of the token at index i, or of the last token.
func (s *statement) errorAt(i int, format string, args ...any) *SourceError {
	return &SourceError{Label: s.file.label, Line: s.tokens[min(i, len(s.tokens)-1)].Line, Err: fmt.Errorf(format, args...)}
}

// parseStatement parses the statement that starts at the first of the remaining tokens.
func parseStatement(file *sourceFile, remaining tokens) (*statement, error) {
	s := &statement{file: file, tokens: remaining}
	if err := s.parseHeader(); err != nil {
		return nil, err
	}
	end, err := s.findEnd()
	if err != nil {
		return nil, err
	}
	s.tokens = s.tokens[:end]
	if s.kind != "" && s.tokens.skipParentheses(s.argumentsIndex) == end || s.kind == Procedure && s.tokens[end-1].Is("BEGIN") {
		return nil, s.errorAt(end, "%s has no body", s.written.Name)
	}
	return s, nil
}

// parseHeader parses from CREATE to the routine's name. It leaves kind empty for any other statement.
func (s *statement) parseHeader() error {
	t := s.tokens
	if !t.hasSequence(0, "CREATE") {
		return nil
	}
	i := t.skipSequence(1, "OR", "REPLACE")
	if t.isOneOf(i, "TEMP", "TEMPORARY") {
		s.isTemporary = true
		i++
	}
	for _, kind := range []Kind{Function, TableFunction, AggregateFunction, Procedure} {
		if next := t.skipSequence(i, strings.Fields(string(kind))...); next > i {
			s.kind = kind
			return s.parseName(t.skipSequence(next, "IF", "NOT", "EXISTS"))
		}
	}
	return nil
}

func (s *statement) parseName(i int) error {
	path, next := s.tokens.parseDashedPath(i)
	if isSelfTemplate(s.tokens.getToken(i)) {
		s.written, next = s.file.sqlx.self, i+1
	} else if len(path) > 0 {
		s.written = newID(path)
	}
	if next == i || !s.tokens.hasSequence(next, "(") {
		return s.errorAt(next, "expected the routine's name and its arguments in parentheses")
	}
	s.argumentsIndex = next
	if !isRoutineName(s.written.Name) {
		return s.errorAt(next-1, "%.300q is not a valid routine name: use up to %d letters, digits and underscores, without a leading digit",
			s.written.Name, maxNameLength)
	}
	return nil
}

func isRoutineName(name string) bool {
	words, _ := sqltext.Tokenize(name)
	return len(name) <= maxNameLength && len(words) == 1 && words[0].Kind == sqltext.Word && words[0].Text == name
}

// getWrittenDataset returns the dataset id that a definition's name gives.
func (s *statement) getWrittenDataset() string {
	if s.written.Dataset.ID == "" && isSelfTemplate(s.tokens[s.argumentsIndex-1]) {
		return s.file.getDirectory()
	}
	return s.written.Dataset.ID
}

// findEnd returns the index of the first token after the statement, and sets startIndexes.
func (s *statement) findEnd() (int, error) {
	var openParentheses []int
	var blocks blockTracker
	t, end := s.tokens, s.argumentsIndex
	for ; end < len(t); end++ {
		isNested := len(openParentheses) > 0
		if end > 0 && !blocks.isInBlock() && (t[end].Is(";") || t.isKeyword(end, "CREATE") || !isNested && s.isTestAfterFunction(end)) {
			break
		}
		if !isNested && (s.kind == "" || s.kind == Procedure) {
			isStart := end == 0 || blocks.isStatementStart(t, end) || s.kind == Procedure && !blocks.isInBlock() && t[end].Is("BEGIN")
			if isStart {
				s.startIndexes = append(s.startIndexes, end)
			}
			if isLastEnd := blocks.consumeToken(t, end, isStart); isLastEnd && s.kind == Procedure {
				return end + 1, nil
			}
		}
		switch {
		case t[end].Is("("):
			openParentheses = append(openParentheses, end)
		case t[end].Is(")") && !isNested:
			return 0, s.errorAt(end, "this closing parenthesis has no opening one")
		case t[end].Is(")"):
			openParentheses = openParentheses[:len(openParentheses)-1]
		}
	}
	if len(openParentheses) > 0 {
		return 0, s.errorAt(openParentheses[len(openParentheses)-1], "this parenthesis is never closed")
	}
	if blocks.isInBlock() {
		opener := blocks.getInnermostOpener()
		return 0, s.errorAt(opener, "this %s has no END", strings.ToUpper(t[opener].Text))
	}
	return end, nil
}

// isTestAfterFunction detects a test that follows a function without a semicolon.
func (s *statement) isTestAfterFunction(i int) bool {
	return (s.kind == Function || s.kind == AggregateFunction) && s.tokens.isKeyword(i, "SELECT", "ASSERT") && !s.tokens.hasSequence(i-1, "AS")
}

// blockTracker tracks the compound statements of a script: BEGIN, IF, CASE and loops.
// Most of their keywords are not reserved, so they count only at the start of a statement.
type blockTracker struct {
	openers             []int // token indexes
	caseExpressionDepth int
}

func (b *blockTracker) isInBlock() bool { return len(b.openers) > 0 }

func (b *blockTracker) getInnermostOpener() int {
	if !b.isInBlock() {
		return -1
	}
	return b.openers[len(b.openers)-1]
}

func (b *blockTracker) isStatementStart(t tokens, i int) bool {
	opener := b.getInnermostOpener()
	return b.caseExpressionDepth == 0 && (t.isKeyword(i-1, ";", ":", "THEN", "ELSE") ||
		opener == i-1 && t.isOneOf(opener, "BEGIN", "LOOP", "REPEAT") ||
		t.isKeyword(i-1, "DO") && t.isOneOf(opener, "WHILE", "FOR"))
}

// consumeToken processes the token at i, and reports whether it is the END of the outermost block.
func (b *blockTracker) consumeToken(t tokens, i int, isStatementStart bool) bool {
	isBlock := t.isOneOf(i, "IF", "CASE", "LOOP", "WHILE", "REPEAT", "FOR") || t[i].Is("BEGIN") && !t.isOneOf(i+1, "TRANSACTION", ";")
	switch {
	case t[i].Is(";"):
		b.caseExpressionDepth = 0
	case isStatementStart && isBlock:
		b.openers = append(b.openers, i)
	case t.isKeyword(i, "CASE") && !t.hasSequence(i-1, "END"):
		b.caseExpressionDepth++
	case t.isKeyword(i, "END") && b.caseExpressionDepth > 0:
		b.caseExpressionDepth--
	case t.isKeyword(i, "END") && b.isInBlock():
		b.openers = b.openers[:len(b.openers)-1]
		return !b.isInBlock()
	}
	return false
}
