package sandbox

import (
	"cmp"
	"errors"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

var errRoutineExists = errors.New("IF NOT EXISTS found a routine")

func (e *execution) createRoutine(statement *zetasql.Node) error {
	text := &source{sql: e.config.SQL}
	if statement.Is("is_or_replace") && statement.Is("is_if_not_exists") {
		return text.errorAt(statement.Start, "CREATE cannot have both OR REPLACE and IF NOT EXISTS")
	}
	declaration := cmp.Or(statement.Child("function_declaration"), statement)
	if isTemporary(statement) {
		return e.createTemporaryFunction(statement, declaration)
	}
	ref, err := e.resolveTarget(declaration.Child("name"))
	if err != nil {
		return err
	}
	if ref.Project == e.job.Reference.Project {
		text.project = ref.Project
	}
	r, err := text.parseRoutine(statement, declaration)
	if err != nil {
		return err
	}
	r.Reference = routineRef(ref)
	e.StatementType = "CREATE_" + strings.ReplaceAll(strings.TrimPrefix(r.getDDLKind(), "AGGREGATE "), " ", "_")
	if err := e.analyzeRoutine(r, text, statement); err != nil {
		return err
	}
	err = e.putRoutine(r, func(old *routine) error {
		switch {
		case old == nil || statement.Is("is_or_replace"):
			return nil
		case statement.Is("is_if_not_exists"):
			return errRoutineExists
		default:
			return newDuplicateError("Routine %s", ref)
		}
	})
	if errors.Is(err, errRoutineExists) {
		return nil
	}
	return err
}

func isTemporary(statement *zetasql.Node) bool { return statement.Attr("scope") == "TEMPORARY" }

func (e *execution) createTemporaryFunction(statement, declaration *zetasql.Node) error {
	text, name := e.newSource(), strings.Join(declaration.Child("name").Path(), ".")
	r, err := text.parseRoutine(statement, declaration)
	switch {
	case err != nil:
		return err
	case r.Type == procedure || r.Type == tableFunction:
		return text.errorAt(statement.Start, "A "+r.getDDLKind()+" cannot be temporary")
	case r.Description != "":
		return text.errorAt(statement.Start, "The description option is not supported for a temporary function")
	case e.scope.temporaryFunctions[data.Fold(name)] != nil && !statement.Is("is_or_replace"):
		return text.errorAt(statement.Start, "Function "+name+" is already defined")
	}
	r.Reference = routineRef{Project: text.project, Table: name}
	if err := e.analyzeRoutine(r, text, statement); err != nil {
		return err
	}
	e.scope.temporaryFunctions[data.Fold(name)] = r
	return nil
}

func (s *source) parseRoutine(statement, declaration *zetasql.Node) (_ *routine, err error) {
	r := &routine{routineResource: routineResource{Type: scalarFunction, Language: languageSQL}}
	switch {
	case statement.Kind == "CreateProcedureStatement":
		r.Type, r.Body = procedure, statement.Child("body").Text(s.sql)
	case statement.Kind == "CreateTableFunctionStatement":
		r.Type, r.Body = tableFunction, statement.Child("query").Text(s.sql)
	case statement.Is("is_aggregate"):
		r.Type = aggregateFunction
	}
	if body := statement.Child("sql_function_body"); body != nil {
		r.Body = strings.TrimSpace(s.sql[body.Start+1 : body.End-1])
	}
	if language := strings.ToUpper(statement.Child("language").Name()); language != "" && language != languageSQL {
		r.Language, r.Body = strings.Replace(language, "JS", languageJavaScript, 1), statement.Child("code").Attr("string_value")
	}
	if level := statement.Attr("determinism_level"); level != "DETERMINISM_UNSPECIFIED" {
		r.Determinism = level
	}
	for _, parameter := range declaration.Child("parameters").All("parameter_entries") {
		a, err := s.parseArgument(parameter)
		if err != nil {
			return nil, err
		}
		r.Arguments = append(r.Arguments, a)
	}
	if r.Returns, err = s.parseType(statement.Child("return_type")); err != nil {
		return nil, err
	}
	if r.ReturnsTable, err = s.parseTableType(statement.Child("return_tvf_schema")); err != nil {
		return nil, err
	}
	return r, s.parseRoutineOptions(r, statement)
}

func (s *source) parseArgument(parameter *zetasql.Node) (a argument, err error) {
	a.Name, a.Kind = parameter.Child("name").Name(), parameter.Child("templated_parameter_type").Attr("kind")
	if mode := parameter.Attr("procedure_parameter_mode"); mode != "NOT_SET" {
		a.Mode = mode
	}
	if parameter.Is("is_not_aggregate") {
		a.Aggregate = new(false)
	}
	if a.Type, err = s.parseType(parameter.Child("type")); err != nil {
		return a, err
	}
	a.Table, err = s.parseTableType(parameter.Child("tvf_schema"))
	if a.Table != nil {
		a.Kind = fixedTable
	}
	return a, err
}

func (s *source) parseType(n *zetasql.Node) (t *sqlType, err error) {
	if n == nil {
		return nil, nil
	}
	t = &sqlType{Kind: data.Kind(strings.ToUpper(strings.TrimSuffix(n.Kind, "Type")))}
	switch t.Kind {
	case data.Array:
		t.Array, err = s.parseType(n.Child("element_type"))
	case data.Range:
		t.Range, err = s.parseType(n.Child("element_type"))
	case data.Struct:
		t.Struct.Fields, err = s.parseFields(n.All("struct_fields"))
	default:
		t.Kind, err = s.parseScalarKind(n.Child("type_name"))
	}
	return t, err
}

func (s *source) parseTableType(n *zetasql.Node) (*tableType, error) {
	if n == nil {
		return nil, nil
	}
	columns, err := s.parseFields(n.All("columns"))
	return &tableType{columns}, err
}

func (s *source) parseFields(nodes []*zetasql.Node) ([]sqlField, error) {
	fields := make([]sqlField, len(nodes))
	for i, n := range nodes {
		t, err := s.parseType(n.Child("type"))
		if err != nil {
			return nil, err
		}
		fields[i] = sqlField{n.Child("name").Name(), t}
	}
	return fields, nil
}

func (s *source) parseRoutineOptions(r *routine, statement *zetasql.Node) error {
	for _, option := range statement.Child("options_list").All("options_entries") {
		switch name, value := strings.ToLower(option.Child("name").Name()), option.Child("value"); {
		case name == "description":
			r.Description = value.Attr("string_value")
		case name == "strict_mode" && r.Type == procedure:
			r.Strict = new(value.Is("value"))
		case name == "library" && r.Language == languageJavaScript:
			for library := range value.Find("StringLiteral") {
				r.Libraries = append(r.Libraries, library.Attr("string_value"))
			}
		case name != "data_governance_type":
			return s.errorAt(option.Start, "Unknown option: "+name)
		}
	}
	return nil
}

func (e *execution) runDropRoutine(statement *zetasql.Node) error {
	kind := map[string]string{
		"DropFunctionStatement": "FUNCTION", "DropTableFunctionStatement": "TABLE FUNCTION", "kProcedure": "PROCEDURE",
	}[cmp.Or(statement.Attr("schema_object_kind"), statement.Kind)]
	if kind == "" {
		return newUnsupportedError("dropping anything but tables and routines")
	}
	e.StatementType = "DROP_" + strings.ReplaceAll(kind, " ", "_")
	ref, err := e.resolveTarget(statement.Child("name"))
	if err != nil || e.dryRun {
		return err
	}
	if r, _ := e.findRoutine(ref); r != nil && strings.TrimPrefix(r.getDDLKind(), "AGGREGATE ") != kind {
		err = newInvalidQueryError("Cannot use DROP %s on routine %s, which is of type %s", kind, ref, r.Type)
	} else {
		err = e.dropRoutine(ref)
	}
	if hasReason(err, "notFound") && statement.Is("is_if_exists") {
		return nil
	}
	return err
}
