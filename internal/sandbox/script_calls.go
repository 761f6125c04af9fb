package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

const maxCallDepth = 50

func (e *execution) runCall(statement *zetasql.Node) error {
	r, err := newBinder(e, 0).findCallee(e.newSource(), statement.Child("procedure_name"), "Procedure")
	if err != nil {
		return err
	}
	arguments := statement.All("arguments")
	switch {
	case r == nil:
		return e.errorAt(statement, "Procedure not found: "+statement.Child("procedure_name").Text(e.config.SQL))
	case len(arguments) != len(r.Arguments):
		return e.errorAt(statement, fmt.Sprintf("Procedure %s expects %d arguments, and %d were provided",
			r.ref(), len(r.Arguments), len(arguments)))
	case e.scope.callDepth == maxCallDepth:
		return e.errorAt(statement, "Out of stack space due to deeply-nested procedure call to "+r.ref().String())
	}
	callee := e.enterText(r.Body)
	callee.config.DefaultDataset.Project, callee.scope.handledError = r.Reference.Project, nil
	callee.scope.callDepth++
	outputs := map[*zetasql.Parameter]*zetasql.Parameter{} // the caller's variable to the callee's
	for i, declared := range r.Arguments {
		value, output, err := e.evaluateArgument(declared, arguments[i].Child("expr"))
		if err != nil {
			return err
		}
		value.Name = declared.Name
		callee.scope.variables[data.Fold(value.Name)] = &value
		if outputs[output] != nil {
			return e.errorAt(arguments[i], "The same variable cannot be passed as more than one OUT or INOUT argument")
		}
		if output != nil {
			outputs[output] = &value
		}
	}
	body, err := zetasql.ParseScript(e.ctx, r.Body)
	if err == nil {
		err = callee.runBody(body)
	}
	if sqlErr, ok := errors.AsType[*zetasql.Error](err); ok {
		ref := r.ref()
		return newInvalidQueryError("%s at [%s.%s.%s:%d:%d]", sqlErr.Message, ref.Project, ref.Dataset, ref.Table, sqlErr.Line, sqlErr.Column)
	}
	if err == nil {
		for variable, result := range outputs {
			variable.Value = result.Value
		}
	}
	return err
}

// evaluateArgument returns the initial value of a procedure's argument and, for OUT and INOUT, the variable that receives it.
func (e *execution) evaluateArgument(declared argument, expression *zetasql.Node) (
	value zetasql.Parameter, output *zetasql.Parameter, err error,
) {
	declaredType := declared.Type.toDataType()
	if declared.Mode != "OUT" && declared.Mode != "INOUT" {
		value, err = e.evaluateExpression(expression, declaredType)
		return value, nil, err
	}
	if expression.Kind != "PathExpression" || len(expression.Path()) != 1 {
		return value, nil, e.errorAt(expression, fmt.Sprintf("Argument %s is %s, and must be a variable", declared.Name, declared.Mode))
	}
	if output, err = e.findVariable(expression, expression.Path()[0]); err != nil {
		return value, nil, err
	}
	value.Type = output.Type
	if declaredType.Kind != "" {
		value.Type = declaredType
	}
	if !hasSameStructure(value.Type, output.Type) {
		return value, nil, e.errorAt(expression, fmt.Sprintf("Argument %s has type %s, and the variable has type %s",
			declared.Name, value.Type, output.Type))
	}
	if declared.Mode == "INOUT" {
		value.Value = output.Value
	}
	return value, output, nil
}

func (e *execution) runExecuteImmediate(statement *zetasql.Node) error {
	sql, err := e.evaluateExpression(statement.Child("sql"), data.Type{Kind: data.String})
	if err != nil {
		return err
	}
	variables, tuple, err := e.findVariables(statement.Child("into_clause", "identifiers").All("identifier_list"))
	if err != nil {
		return err
	}
	dynamic := e.enterText(sql.Value.Text)
	for i, argument := range statement.Child("using_clause").All("arguments") {
		value, err := e.evaluateExpression(argument.Child("expression"), data.Type{})
		if err != nil {
			return err
		}
		value.Name = cmp.Or(argument.Child("alias", "identifier").Name(), formatPositionalName(i))
		dynamic.parameters = append(dynamic.parameters, value)
	}
	result, err := dynamic.runDynamicStatement(len(variables) > 0)
	if _, ok := errors.AsType[*zetasql.Error](err); ok {
		return &zetasql.Error{Message: err.Error()} // the position is within the string
	}
	if err != nil || len(variables) == 0 {
		return err
	}
	if len(result.Rows) > 1 {
		return e.errorAt(statement, "EXECUTE IMMEDIATE with an INTO clause returned more than one row")
	}
	if actual := (data.Type{Kind: data.Struct, Members: result.Columns}); !hasSameStructure(actual, tuple) {
		return e.errorAt(statement, fmt.Sprintf("The result has type %s, and the INTO clause has type %s", actual, tuple))
	}
	assignVariables(variables, slices.Concat(result.Rows...))
	return nil
}

func formatPositionalName(index int) string { return fmt.Sprint("_positional_", index) }

// runDynamicStatement runs the text of an EXECUTE IMMEDIATE. It returns the rows if needsResult is set.
func (e *execution) runDynamicStatement(needsResult bool) (*zetasql.Result, error) {
	statement, err := zetasql.Parse(e.ctx, e.config.SQL)
	if err != nil {
		return nil, err
	}
	text := e.newSource()
	for parameter := range statement.Find("ParameterExpr") {
		if parameter.Child("name") == nil {
			text.replaceNode(parameter, "@"+formatPositionalName(len(text.edits)))
		}
	}
	switch {
	case len(text.edits) > 0:
		e.config.SQL = text.applyEdits(statement)
		return e.runDynamicStatement(needsResult)
	case statement.Kind == "AssertStatement":
		return &zetasql.Result{}, e.runAssert(statement)
	case findScriptHandler(statement.Kind) != nil:
		return nil, e.errorAt(statement, "SQL created by EXECUTE IMMEDIATE contains unsupported statement type: "+statement.Kind)
	case needsResult && statement.Kind == "QueryStatement":
		return e.evaluateQuery(text, statement, 0)
	default:
		return &zetasql.Result{}, e.runScriptStatement(statement)
	}
}
