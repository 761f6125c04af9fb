// Package zetasql runs Google's reference implementation of GoogleSQL on
// loopback, for tests and the sandbox. The first call installs it if necessary
// and starts it; it stops when this process ends.
package zetasql

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// Query is a statement with everything that it refers to.
type Query struct {
	SQL        string
	Tables     []Table
	Functions  []Function
	Parameters []Parameter
	// Constants are values that SQL names with a single identifier.
	Constants []Parameter
}

// Table is a table that SQL names with the single identifier Name.
type Table struct {
	Name    string
	Columns []data.Member
	// Pseudo columns come after Columns in each row. SELECT * omits them.
	Pseudo []data.Member
	Rows   []data.Row
}

// FunctionKind determines where in a query a function may be called.
type FunctionKind int

// The kinds of function.
const (
	ScalarFunction FunctionKind = iota
	AggregateFunction
	TableFunction
)

// Function is a function that SQL names with the single identifier Name.
type Function struct {
	Name      string
	Kind      FunctionKind
	Arguments []Argument
	Returns   data.Type // inferred from Body if zero
	// Body is SQL. Without one, calls can be analyzed but not evaluated.
	Body string
}

// Argument is an argument of a Function.
type Argument struct {
	Name         string
	Type         data.Type // ANY TYPE if zero
	Table        bool
	NotAggregate bool
}

// Parameter is the value of @Name.
type Parameter struct {
	Name  string
	Type  data.Type
	Value data.Value
}

// Result is the outcome of a query.
type Result struct {
	Columns []data.Member
	Rows    []data.Row
}

// Error is a ZetaSQL analysis or evaluation error.
type Error struct {
	Message      string
	Line, Column int // from 1, or 0 if unknown
}

// Error formats the position as BigQuery does.
func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("%s at [%d:%d]", e.Message, e.Line, e.Column)
}

func newError(message string) *Error {
	e := &Error{Message: message}
	if before, after, found := strings.Cut(message, " [at "); found {
		position, rest, _ := strings.Cut(after, "]")
		if _, err := fmt.Sscanf(position, "%d:%d", &e.Line, &e.Column); err == nil {
			e.Message = before + rest
		}
	}
	return e
}

// Analyze checks the names and types in any statement. For a query, it returns
// the columns of the result.
func Analyze(ctx context.Context, q Query) ([]data.Member, error) {
	statement, err := analyzeQuery(ctx, q)
	if err != nil {
		return nil, err
	}
	var columns []data.Member
	outputs := getField(statement, "output_column_list").List()
	for i := range outputs.Len() {
		output := outputs.Get(i).Message()
		columns = append(columns, data.Member{
			Name: getField(output, "name").String(),
			Type: decodeType(getField(output, "column", "type").Message()),
		})
	}
	return columns, nil
}

// analyzeQuery returns the ResolvedQueryStmt, which is empty for other statements.
func analyzeQuery(ctx context.Context, q Query) (protoreflect.Message, error) {
	request := newRequest(q, false)
	request.Statement = q.SQL
	if err := request.addConstants(q.Constants); err != nil {
		return nil, err
	}
	serviceResponse, err := callService(ctx, "Analyze", request, nil)
	if err != nil {
		return nil, err
	}
	message, err := serviceResponse.decode()
	if err != nil {
		return nil, err
	}
	return getField(message, "resolved_statement", "resolved_query_stmt_node").Message(), nil
}

// Evaluate runs a query.
func Evaluate(ctx context.Context, q Query) (*Result, error) {
	inputs, err := encodeInputs(q)
	if err != nil {
		return nil, err
	}
	if len(inputs) > maxInputBytes && len(q.Tables) > 0 {
		return evaluateLarge(ctx, q)
	}
	return evaluateQuery(ctx, q, inputs)
}

func evaluateQuery(ctx context.Context, q Query, inputs []byte) (*Result, error) {
	request := newRequest(q, true)
	request.SQL = q.SQL
	if err := request.addConstants(q.Constants); err != nil {
		return nil, err
	}
	serviceResponse, err := callService(ctx, "EvaluateQuery", request, inputs)
	if err != nil {
		return nil, err
	}
	return decodeResult(serviceResponse)
}

// getField follows a path of field names from m.
func getField(m protoreflect.Message, path ...protoreflect.Name) protoreflect.Value {
	value := protoreflect.ValueOfMessage(m)
	for _, name := range path {
		m = value.Message()
		value = m.Get(m.Descriptor().Fields().ByName(name))
	}
	return value
}
