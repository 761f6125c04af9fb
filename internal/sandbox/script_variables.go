package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// listConstants returns the variables and system variables. ZetaSQL resolves a name
// as a constant if no column has it, which is the precedence of script variables.
func (e *execution) listConstants() []zetasql.Parameter {
	var constants []zetasql.Parameter
	for _, variable := range e.scope.variables {
		constants = append(constants, *variable)
	}
	if e.scope.scriptState == nil || !strings.Contains(e.config.SQL, "@@") {
		return constants
	}
	var message data.Value
	if sqlErr, ok := errors.AsType[*zetasql.Error](e.scope.handledError); ok {
		message = data.Scalar(sqlErr.Message)
	} else if e.scope.handledError != nil {
		message = data.Scalar(e.scope.handledError.Error())
	}
	return append(constants,
		zetasql.Parameter{Name: "$error.message", Type: data.Type{Kind: data.String}, Value: message},
		zetasql.Parameter{Name: "$project_id", Type: data.Type{Kind: data.String}, Value: data.Scalar(e.job.Reference.Project)})
}

// bindSystemVariables replaces each @@name with the identifier of its constant.
func bindSystemVariables(text *source, root *zetasql.Node) {
	for variable := range root.Find("SystemVariableExpr") {
		text.replaceNode(variable, quoteIdentifier("$"+strings.Join(variable.Child("path").Path(), ".")))
	}
}

// evaluateSelect evaluates SELECT prefix expression suffix, in which operand is a further constant.
func (e *execution) evaluateSelect(prefix string, expression *zetasql.Node, suffix string, operand zetasql.Parameter) (
	value zetasql.Parameter, err error,
) {
	text, b := e.newSource(), newBinder(e, 0)
	text.surroundNode(expression, "SELECT "+prefix, suffix)
	if operand.Type.Kind != "" {
		operand.Name = "$operand"
		b.query.Constants = append(b.query.Constants, operand)
	}
	if b.query.SQL, err = b.bindStatement(text, expression); err != nil {
		return value, err
	}
	result, err := b.runBoundQuery()
	if err != nil {
		return value, text.mapErrorPosition(err)
	}
	value.Type = result.Columns[0].Type
	if len(result.Rows) > 0 {
		value.Value = result.Rows[0][0]
	}
	return value, nil
}

// evaluateExpression evaluates expression, and coerces the result to expected unless that is zero.
func (e *execution) evaluateExpression(expression *zetasql.Node, expected data.Type) (zetasql.Parameter, error) {
	if expected.Kind == "" {
		return e.evaluateSelect("", expression, "", zetasql.Parameter{})
	}
	// The result has the supertype of both operands, which is the expected type if and only if the expression coerces to it.
	value, err := e.evaluateSelect("COALESCE(`$operand`, ", expression, ")", zetasql.Parameter{Type: expected})
	if err == nil && !hasSameStructure(value.Type, expected) {
		err = e.errorAt(expression, fmt.Sprintf("Cannot coerce expression %s to type %s", expression.Text(e.config.SQL), expected))
	}
	value.Type = expected
	return value, err
}

// evaluateCondition evaluates a BOOL expression or, if searched is not nil, compares it with the expression.
func (e *execution) evaluateCondition(expression *zetasql.Node, searched *zetasql.Parameter) (bool, error) {
	if searched != nil {
		isEqual, err := e.evaluateSelect("`$operand` = (", expression, ")", *searched)
		return isEqual.Value.Text == "true", err
	}
	condition, err := e.evaluateExpression(expression, data.Type{Kind: data.Bool})
	return condition.Value.Text == "true", err
}

// hasSameStructure compares two types without their field names.
func hasSameStructure(a, b data.Type) bool {
	return a.Kind == b.Kind && (a.Elem == nil || hasSameStructure(*a.Elem, *b.Elem)) &&
		slices.EqualFunc(a.Members, b.Members, func(a, b data.Member) bool { return hasSameStructure(a.Type, b.Type) })
}

func (e *execution) declareVariable(identifier *zetasql.Node, value zetasql.Parameter) error {
	value.Name = identifier.Name()
	if e.scope.variables[data.Fold(value.Name)] != nil {
		return e.errorAt(identifier, fmt.Sprintf("Variable '%s' redeclaration", value.Name))
	}
	e.scope.variables[data.Fold(value.Name)] = &value
	return nil
}

func (e *execution) findVariable(node *zetasql.Node, name string) (*zetasql.Parameter, error) {
	if variable := e.scope.variables[data.Fold(name)]; variable != nil {
		return variable, nil
	}
	return nil, e.errorAt(node, "Undeclared variable: "+name)
}

func (e *execution) runDeclare(statement *zetasql.Node) error {
	declared, err := e.newSource().parseType(statement.Child("type"))
	value := zetasql.Parameter{Type: declared.toDataType()}
	if expression := statement.Child("default_value"); err == nil && expression != nil {
		value, err = e.evaluateExpression(expression, value.Type)
	}
	if err != nil {
		return err
	}
	for _, identifier := range statement.Child("variable_list").All("identifier_list") {
		if err := e.declareVariable(identifier, value); err != nil {
			return err
		}
	}
	return nil
}

// findVariables returns the variables that identifiers name, and a STRUCT of their types.
func (e *execution) findVariables(identifiers []*zetasql.Node) ([]*zetasql.Parameter, data.Type, error) {
	var variables []*zetasql.Parameter
	tuple := data.Type{Kind: data.Struct}
	for _, identifier := range identifiers {
		variable, err := e.findVariable(identifier, identifier.Name())
		if err != nil {
			return nil, tuple, err
		}
		variables, tuple.Members = append(variables, variable), append(tuple.Members, data.Member{Type: variable.Type})
	}
	return variables, tuple, nil
}

func (e *execution) runSet(statement *zetasql.Node) error {
	variables, tuple, err := e.findVariables(append(statement.All("variable"), statement.Child("variables").All("identifier_list")...))
	if err != nil {
		return err
	}
	var result zetasql.Parameter
	var values data.Row
	if statement.Kind == "SingleAssignment" {
		result, err = e.evaluateExpression(statement.Child("expression"), variables[0].Type)
		values = data.Row{result.Value}
	} else {
		result, err = e.evaluateExpression(statement.Child("struct_expression"), tuple)
		values = result.Value.Items
	}
	if err == nil {
		assignVariables(variables, values)
	}
	return err
}

func assignVariables(variables []*zetasql.Parameter, values data.Row) {
	for i, variable := range variables {
		variable.Value = values.At(i)
	}
}
