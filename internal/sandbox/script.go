package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// maxScriptStatements stands in for BigQuery's limit of six hours, so that an infinite loop ends.
const maxScriptStatements = 10_000

// scriptState is shared by all statements of a job.
type scriptState struct {
	isMultiStatement   bool
	statementCount     int
	temporaryFunctions map[string]*routine // by folded name
}

// scriptScope is what one statement of a script can access.
type scriptScope struct {
	*scriptState
	variables map[string]*zetasql.Parameter // by folded name
	// handledError is the error of the enclosing exception handler.
	handledError error
	callDepth    int
}

// jump unwinds the statements up to the target of a BREAK, CONTINUE or RETURN.
type jump struct{ kind, label string }

func (j *jump) Error() string {
	return strings.ToUpper(strings.TrimSuffix(j.kind, "Statement")) + " is not inside a loop or a block with its label"
}

// runScript runs the statements of a job.
func (e *execution) runScript(list *zetasql.Node) error {
	e.scope = scriptScope{scriptState: &scriptState{temporaryFunctions: map[string]*routine{}}}
	// Temporary functions followed by one statement are not a script.
	statements := list.Children
	for len(statements) > 1 && statements[0].Kind == "CreateFunctionStatement" && isTemporary(statements[0]) {
		statements = statements[1:]
	}
	e.scope.isMultiStatement = len(statements) > 1 || findScriptHandler(statements[0].Kind) != nil && statements[0].Kind != "AssertStatement"
	err := e.runBody(list)
	if e.scope.isMultiStatement {
		e.StatementType = "SCRIPT"
	}
	return err
}

// runBody runs a whole script or procedure.
func (e *execution) runBody(list *zetasql.Node) error {
	err := e.runStatementList(list, true)
	if j, ok := errors.AsType[*jump](err); ok && j.kind == "ReturnStatement" {
		return nil
	} else if ok {
		return newInvalidQueryError("%v", j)
	}
	return err
}

// enterScope returns a copy of e whose declarations do not affect e.
func (e *execution) enterScope() *execution {
	inner := *e
	inner.scope.variables = map[string]*zetasql.Parameter{}
	maps.Copy(inner.scope.variables, e.scope.variables)
	return &inner
}

// enterText returns a copy of e for the statements of another text, which sees none of the variables.
func (e *execution) enterText(sql string) *execution {
	inner := *e
	inner.config, inner.parameters = new(*e.config), nil
	inner.config.SQL, inner.scope.variables = sql, map[string]*zetasql.Parameter{}
	return &inner
}

func (e *execution) runStatementList(list *zetasql.Node, allowsDeclarations bool) error {
	e = e.enterScope()
	for _, statement := range list.All("statement_list") {
		if statement.Kind != "VariableDeclaration" {
			allowsDeclarations = false
		} else if !allowsDeclarations {
			return e.errorAt(statement, "Variable declarations are allowed only at the start of a block or script")
		}
		err := e.runScriptStatement(statement)
		if sqlErr, ok := errors.AsType[*zetasql.Error](err); ok && sqlErr.Line == 0 && e.scope.isMultiStatement {
			return e.errorAt(statement, sqlErr.Message)
		}
		if err != nil {
			return err
		}
	}
	return e.countStatement() // the body of a loop may be empty
}

func (e *execution) countStatement() error {
	e.scope.statementCount++
	if e.scope.statementCount > maxScriptStatements {
		return newUnsupportedError("scripts that run more than %d statements", maxScriptStatements)
	}
	return nil
}

func (e *execution) errorAt(node *zetasql.Node, message string) error {
	return e.newSource().errorAt(node.Start, message)
}

func (e *execution) runScriptStatement(statement *zetasql.Node) error {
	if err := e.countStatement(); err != nil {
		return err
	}
	handler := findScriptHandler(statement.Kind)
	switch {
	case handler == nil:
		e.job.result = nil
		return e.runStatement(statement)
	case e.dryRun && statement.Kind != "VariableDeclaration" && statement.Kind != "BeginEndBlock":
		return nil // a dry run has no values with which to follow the control flow
	default:
		return handler(e, statement)
	}
}

// findScriptHandler returns nil for a kind of statement that is not procedural.
func findScriptHandler(kind string) func(*execution, *zetasql.Node) error {
	switch kind {
	case "VariableDeclaration":
		return (*execution).runDeclare
	case "SingleAssignment", "AssignmentFromStruct":
		return (*execution).runSet
	case "BeginEndBlock":
		return (*execution).runBlock
	case "IfStatement", "CaseStatement":
		return (*execution).runConditional
	case "WhileStatement", "RepeatStatement":
		return (*execution).runLoop
	case "ForInStatement":
		return (*execution).runForIn
	case "BreakStatement", "ContinueStatement", "ReturnStatement":
		return func(_ *execution, statement *zetasql.Node) error { return &jump{statement.Kind, getLabel(statement)} }
	case "RaiseStatement":
		return (*execution).runRaise
	case "AssertStatement":
		return (*execution).runAssert
	case "CallStatement":
		return (*execution).runCall
	case "ExecuteImmediateStatement":
		return (*execution).runExecuteImmediate
	default:
		return nil
	}
}

func getLabel(statement *zetasql.Node) string {
	return data.Fold(statement.Child("label", "name").Name())
}

func (e *execution) runBlock(block *zetasql.Node) error {
	err := e.runStatementList(block.Child("statement_list_node"), true)
	handler := block.Child("handler_list", "exception_handler_list")
	// Jumps and the sandbox's own limitations have this status. A handler must not hide them.
	if err != nil && handler != nil && asAPIError(err).status != http.StatusNotImplemented {
		inner := e.enterScope()
		inner.scope.handledError = err
		err = inner.runStatementList(handler.Child("statement_list"), false)
	}
	if j, ok := errors.AsType[*jump](err); ok && j.kind == "BreakStatement" && j.label != "" && j.label == getLabel(block) {
		return nil
	}
	return err
}

// runConditional runs an IF or CASE statement.
func (e *execution) runConditional(statement *zetasql.Node) error {
	branches := statement.Child("when_then_clauses").All("when_then_clauses")
	if statement.Kind == "IfStatement" {
		branches = append([]*zetasql.Node{statement}, statement.Child("elseif_clauses").All("elseif_clauses")...)
	}
	var searched *zetasql.Parameter
	if expression := statement.Child("expression"); expression != nil {
		value, err := e.evaluateExpression(expression, data.Type{})
		if err != nil {
			return err
		}
		searched = &value
	}
	for _, branch := range branches {
		isTrue, err := e.evaluateCondition(branch.Child("condition"), searched)
		if err != nil {
			return err
		}
		if isTrue {
			return e.runStatementList(cmp.Or(branch.Child("then_list"), branch.Child("body")), false)
		}
	}
	return e.runStatementList(statement.Child("else_list"), false)
}

// runLoop runs LOOP, WHILE or REPEAT.
func (e *execution) runLoop(loop *zetasql.Node) error {
	while, until := loop.Child("condition"), loop.Child("until_clause", "condition")
	for {
		if while != nil {
			if isTrue, err := e.evaluateCondition(while, nil); err != nil || !isTrue {
				return err
			}
		}
		if isLast, err := e.runIteration(loop); isLast {
			return err
		}
		if until != nil {
			if isTrue, err := e.evaluateCondition(until, nil); err != nil || isTrue {
				return err
			}
		}
	}
}

func (e *execution) runForIn(loop *zetasql.Node) error {
	result, err := e.evaluateQuery(e.newSource(), loop.Child("query"), 0)
	if err != nil {
		return err
	}
	for _, row := range result.Rows {
		inner := e.enterScope()
		record := zetasql.Parameter{Type: data.Type{Kind: data.Struct, Members: result.Columns}, Value: data.List(row...)}
		if err := inner.declareVariable(loop.Child("variable"), record); err != nil {
			return err
		}
		if isLast, err := inner.runIteration(loop); isLast {
			return err
		}
	}
	return nil
}

func (e *execution) runIteration(loop *zetasql.Node) (isLast bool, err error) {
	err = e.runStatementList(loop.Child("body"), false)
	if j, ok := errors.AsType[*jump](err); ok && j.kind != "ReturnStatement" && (j.label == "" || j.label == getLabel(loop)) {
		return j.kind == "BreakStatement", nil
	}
	return err != nil, err
}

func (e *execution) runRaise(statement *zetasql.Node) error {
	if statement.Child("message") == nil {
		return cmp.Or(e.scope.handledError, e.errorAt(statement, "Cannot re-raise an existing exception outside of an exception handler"))
	}
	message, err := e.evaluateExpression(statement.Child("message"), data.Type{Kind: data.String})
	return cmp.Or(err, e.errorAt(statement, message.Value.Text))
}

func (e *execution) runAssert(statement *zetasql.Node) error {
	e.StatementType = "ASSERT"
	isTrue, err := e.evaluateCondition(statement.Child("expr"), nil)
	if err != nil || isTrue {
		return err
	}
	return &zetasql.Error{Message: cmp.Or(statement.Child("description").Attr("string_value"), "Assertion failed")}
}
