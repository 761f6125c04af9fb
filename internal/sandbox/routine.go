package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// The values of routineResource.Type.
const (
	scalarFunction    = "SCALAR_FUNCTION"
	aggregateFunction = "AGGREGATE_FUNCTION"
	tableFunction     = "TABLE_VALUED_FUNCTION"
	procedure         = "PROCEDURE"
)

// The values of routineResource.Language that the sandbox accepts.
const (
	languageSQL        = "SQL"
	languageJavaScript = "JAVASCRIPT"
)

// The values of argument.Kind. An absent one means a fixed type.
const (
	anyType    = "ANY_TYPE"
	anyTable   = "ANY_TABLE"
	fixedTable = "FIXED_TABLE"
)

type routineRef struct {
	Project string `json:"projectId"`
	Dataset string `json:"datasetId"`
	Table   string `json:"routineId"` // the field name allows conversion to a tableRef
}

type routineResource struct {
	version
	Reference    routineRef   `json:"routineReference"`
	Type         string       `json:"routineType"`
	Language     string       `json:"language"`
	Arguments    []argument   `json:"arguments,omitempty"`
	Returns      *sqlType     `json:"returnType,omitzero"`
	ReturnsTable *tableType   `json:"returnTableType,omitzero"`
	Body         string       `json:"definitionBody,omitzero"`
	Description  string       `json:"description,omitzero"`
	Determinism  string       `json:"determinismLevel,omitzero"`
	Libraries    []string     `json:"importedLibraries,omitempty"`
	Strict       *bool        `json:"strictMode,omitzero"`
	Unknown      data.Unknown `json:",embed"`
}

type argument struct {
	Name      string     `json:"name"`
	Kind      string     `json:"argumentKind,omitzero"`
	Mode      string     `json:"mode,omitzero"`
	Type      *sqlType   `json:"dataType,omitzero"`
	Table     *tableType `json:"tableType,omitzero"`
	Aggregate *bool      `json:"isAggregate,omitzero"`
}

// sqlType is a StandardSqlDataType.
type sqlType struct {
	Kind   data.Kind `json:"typeKind"`
	Array  *sqlType  `json:"arrayElementType,omitzero"`
	Range  *sqlType  `json:"rangeElementType,omitzero"`
	Struct struct {
		Fields []sqlField `json:"fields"`
	} `json:"structType,omitzero"`
}

type sqlField struct {
	Name string   `json:"name,omitzero"`
	Type *sqlType `json:"type"`
}

type tableType struct {
	Columns []sqlField `json:"columns"`
}

// routine is a stored routine. body is the parsed body of a SQL function.
type routine struct {
	routineResource
	bodySQL string
	body    *zetasql.Node
}

func (r *routine) ref() tableRef { return tableRef(r.Reference) }

func (r *routine) listArgumentNames() []string {
	var names []string
	for _, a := range r.Arguments {
		names = append(names, a.Name)
	}
	return names
}

// buildFunction describes r to ZetaSQL, without its name and body.
func (r *routine) buildFunction() zetasql.Function {
	kinds := map[string]zetasql.FunctionKind{aggregateFunction: zetasql.AggregateFunction, tableFunction: zetasql.TableFunction}
	f := zetasql.Function{Kind: kinds[r.Type], Returns: r.Returns.toDataType()}
	for _, a := range r.Arguments {
		f.Arguments = append(f.Arguments, zetasql.Argument{
			Name: a.Name, Type: a.Type.toDataType(), Table: a.Kind == anyTable || a.Kind == fixedTable, NotAggregate: a.isNotAggregate(),
		})
	}
	return f
}

func (a *argument) isNotAggregate() bool { return a.Aggregate != nil && !*a.Aggregate }

func (t *sqlType) toDataType() data.Type {
	if t == nil {
		return data.Type{}
	}
	converted := data.Type{Kind: t.Kind}
	if t.Kind == data.Array || t.Kind == data.Range {
		converted.Elem = new(cmp.Or(t.Array, t.Range).toDataType())
	}
	for _, f := range t.Struct.Fields {
		converted.Members = append(converted.Members, data.Member{Name: f.Name, Type: f.Type.toDataType()})
	}
	return converted
}

// isValid reports whether t is complete and uses GoogleSQL's names.
func (t *sqlType) isValid() bool {
	switch {
	case t == nil:
		return false
	case t.Kind == data.Array || t.Kind == data.Range:
		return cmp.Or(t.Array, t.Range).isValid()
	default:
		return t.Kind != "" && data.ParseKind(string(t.Kind)) == t.Kind &&
			!slices.ContainsFunc(t.Struct.Fields, func(f sqlField) bool { return !f.Type.isValid() })
	}
}

func (t *sqlType) formatDDL() string {
	switch {
	case t == nil:
		return ""
	case t.Kind == data.Array || t.Kind == data.Range:
		return string(t.Kind) + "<" + cmp.Or(t.Array, t.Range).formatDDL() + ">"
	case t.Kind == data.Struct:
		return "STRUCT" + formatFieldsDDL(t.Struct.Fields)
	default:
		return string(t.Kind)
	}
}

func formatFieldsDDL(fields []sqlField) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = f.Type.formatDDL()
		if f.Name != "" {
			parts[i] = quoteIdentifier(f.Name) + " " + parts[i]
		}
	}
	return "< " + strings.Join(parts, ", ") + " >"
}

// formatDDL returns a CREATE statement for r, for ZetaSQL to analyze.
func (r *routine) formatDDL() string {
	arguments := make([]string, len(r.Arguments))
	for i, a := range r.Arguments {
		declared := cmp.Or(a.Type.formatDDL(), strings.ReplaceAll(a.Kind, "_", " "))
		if a.Table != nil {
			declared = "TABLE" + formatFieldsDDL(a.Table.Columns)
		}
		arguments[i] = a.Mode + " " + quoteIdentifier(a.Name) + " " + declared
		if a.isNotAggregate() {
			arguments[i] += " NOT AGGREGATE"
		}
	}
	header := "CREATE " + r.getDDLKind() + " routine(" + strings.Join(arguments, ", ") + ") "
	if r.Returns != nil {
		header += "RETURNS " + r.Returns.formatDDL()
	} else if r.ReturnsTable != nil {
		header += "RETURNS TABLE" + formatFieldsDDL(r.ReturnsTable.Columns)
	}
	switch {
	case r.Language == languageJavaScript:
		return header + " LANGUAGE js AS ''"
	case r.Type == procedure:
		return header + "BEGIN\n" + strings.TrimRight(r.Body, "; \t\r\n") + "\n; END"
	default:
		return header + " AS (\n" + r.Body + "\n)"
	}
}

// getDDLKind returns the kind of r as written in DDL.
func (r *routine) getDDLKind() string {
	return map[string]string{
		scalarFunction: "FUNCTION", aggregateFunction: "AGGREGATE FUNCTION", tableFunction: "TABLE FUNCTION", procedure: "PROCEDURE",
	}[r.Type]
}

func (r *routine) validate() error {
	const maxNameLength, maxArguments, maxArgumentName, maxCodeBytes = 256, 256, 128, 32 << 10
	id := r.Reference.Table
	switch {
	case id == "" || len(id) > maxNameLength || !data.AllRunes(id, data.IsClassicRune) || '0' <= id[0] && id[0] <= '9':
		return newInvalidError("Invalid routine ID \"%s\". Routine IDs must contain only letters, numbers and underscores, "+
			"must not start with a number, and must be at most %d characters long.", id, maxNameLength)
	case r.getDDLKind() == "":
		return newInvalidError("Invalid value for routineType: \"%s\"", r.Type)
	case r.Language != languageSQL && r.Language != languageJavaScript || r.Body == "":
		return newUnsupportedError("routines without a body in SQL or JavaScript")
	case r.Language == languageJavaScript && len(r.Body) > maxCodeBytes:
		return newInvalidError("The inline code is larger than %d bytes", maxCodeBytes)
	case r.Language == languageSQL && r.Determinism != "":
		return newInvalidError("Only JavaScript functions accept a determinism level")
	case len(r.Arguments) > maxArguments:
		return newInvalidError("Too many arguments: the limit is %d", maxArguments)
	case r.Returns != nil && !r.Returns.isValid():
		return newInvalidError("Invalid value for returnType")
	}
	for _, a := range r.Arguments {
		typed := a.Kind != anyType && a.Kind != anyTable && a.Kind != fixedTable
		if a.Name == "" || len(a.Name) > maxArgumentName || typed != a.Type.isValid() || a.Mode != "" && r.Type != procedure {
			return newInvalidError("Invalid name, type or mode of argument \"%s\"", a.Name)
		}
	}
	return nil
}
