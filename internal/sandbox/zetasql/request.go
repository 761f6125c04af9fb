package zetasql

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// features are the optional parts of GoogleSQL that BigQuery has.
const features = `ANALYTIC_FUNCTIONS TABLESAMPLE TABLE_VALUED_FUNCTIONS CREATE_AGGREGATE_FUNCTION
CREATE_TABLE_FUNCTION GROUP_BY_ROLLUP TEMPLATE_FUNCTIONS CREATE_TABLE_PARTITION_BY CREATE_TABLE_CLUSTER_BY
NUMERIC_TYPE CREATE_TABLE_NOT_NULL CREATE_TABLE_FIELD_ANNOTATIONS CREATE_TABLE_AS_SELECT_COLUMN_LIST ENCRYPTION
GEOGRAPHY FOREIGN_KEYS NAMED_ARGUMENTS UNENFORCED_PRIMARY_KEYS BIGNUMERIC_TYPE JSON_TYPE JSON_ARRAY_FUNCTIONS
JSON_VALUE_EXTRACTION_FUNCTIONS JSON_LAX_VALUE_EXTRACTION_FUNCTIONS JSON_CONSTRUCTOR_FUNCTIONS
JSON_MUTATOR_FUNCTIONS INTERVAL_TYPE PARAMETERIZED_TYPES CREATE_TABLE_LIKE ALTER_COLUMN_SET_DATA_TYPE
ALTER_TABLE_RENAME_COLUMN INVERSE_TRIG_FUNCTIONS RANGE_TYPE ROUND_WITH_ROUNDING_MODE CBRT_FUNCTIONS
CREATE_TABLE_CLONE CREATE_SNAPSHOT_TABLE V_1_3_OMIT_INSERT_COLUMN_LIST
V_1_1_WITH_ON_SUBQUERY V_1_1_SELECT_STAR_EXCEPT_REPLACE V_1_1_ORDER_BY_IN_AGGREGATE V_1_1_LIMIT_IN_AGGREGATE
V_1_1_HAVING_IN_AGGREGATE V_1_1_NULL_HANDLING_MODIFIER_IN_ANALYTIC V_1_1_NULL_HANDLING_MODIFIER_IN_AGGREGATE
V_1_1_FOR_SYSTEM_TIME_AS_OF V_1_2_CIVIL_TIME V_1_2_SAFE_FUNCTION_CALL V_1_2_GROUP_BY_STRUCT V_1_2_GROUP_BY_ARRAY
V_1_2_WEEK_WITH_WEEKDAY V_1_3_NULLS_FIRST_LAST_IN_ORDER_BY V_1_3_ALLOW_DASHES_IN_TABLE_NAME
V_1_3_CONCAT_MIXED_TYPES V_1_3_WITH_RECURSIVE V_1_3_DECIMAL_ALIAS V_1_3_ALLOW_CONSECUTIVE_ON
V_1_3_ALLOW_REGEXP_EXTRACT_OPTIONALS V_1_3_DATE_TIME_CONSTRUCTORS V_1_3_DATE_ARITHMETICS
V_1_3_ADDITIONAL_STRING_FUNCTIONS V_1_3_EXTENDED_DATE_TIME_SIGNATURES V_1_3_EXTENDED_GEOGRAPHY_PARSERS
V_1_3_PIVOT V_1_3_UNPIVOT V_1_3_IS_DISTINCT V_1_3_FORMAT_IN_CAST V_1_3_QUALIFY V_1_3_REPEAT
V_1_3_COLUMN_DEFAULT_VALUE V_1_3_FOR_IN V_1_3_LIKE_ANY_SOME_ALL V_1_3_CASE_STMT V_1_3_TYPEOF_FUNCTION
V_1_3_SCRIPT_LABEL V_1_3_REMOTE_FUNCTION V_1_4_BARE_ARRAY_ACCESS V_1_4_STRUCT_POSITIONAL_ACCESSOR
V_1_4_GROUPING_BUILTIN V_1_4_GROUPING_SETS V_1_4_WITH_EXPRESSION`

// analysisFeatures are enabled for analysis only, because stored columns reach the evaluator without their collation.
const analysisFeatures = "V_1_3_ANNOTATION_FRAMEWORK V_1_3_COLLATION_SUPPORT"

// rewrites reduce a query to what the evaluator implements.
const rewrites = `UNPIVOT PIVOT TYPEOF_FUNCTION WITH_EXPR INLINE_SQL_FUNCTIONS INLINE_SQL_TVFS INLINE_SQL_UDAS
NULLIFERROR_FUNCTION LIKE_ANY_ALL BUILTIN_FUNCTION_INLINER GROUPING_SET`

// IntegerAliases are BigQuery's other names for INT64.
const IntegerAliases = "INT INTEGER SMALLINT BIGINT TINYINT BYTEINT"

// geographyMember marks the struct that carries a GEOGRAPHY through the
// evaluator, which has no values of that type.
const geographyMember = "geography$text"

// The types below are the JSON forms of ZetaSQL's messages.
type (
	request struct {
		SQL       string `json:"sql,omitzero"`
		Statement string `json:"sqlStatement,omitzero"`
		Options   struct {
			Language   languageOptions `json:"languageOptions"`
			Parameters []column        `json:"queryParameters"`
			ErrorMode  string          `json:"errorMessageMode"`
			TimeZone   string          `json:"defaultTimezone"`
			Rewrites   []string        `json:"enabledRewrites"`
			Prune      bool            `json:"pruneUnusedColumns"`
		} `json:"options"`
		Pools struct {
			Definitions [1]struct {
				Builtin struct{} `json:"builtin"`
			} `json:"definitions"`
		} `json:"descriptorPoolList"`
		Catalog struct {
			Builtins struct {
				Language languageOptions `json:"languageOptions"`
			} `json:"builtinFunctionOptions"`
			Aliases        []column         `json:"namedType"`
			Tables         []table          `json:"table"`
			Functions      []scalarFunction `json:"customFunction"`
			TableFunctions []tableFunction  `json:"customTvf"`
			Constants      []constant       `json:"constant"`
		} `json:"simpleCatalog"`
		evaluated bool
	}
	languageOptions struct {
		ProductMode string   `json:"productMode"`
		Features    []string `json:"enabledLanguageFeatures"`
		Reserved    []string `json:"reservedKeywords"`
	}
	table struct {
		Name    string   `json:"name"`
		Columns []column `json:"column"`
	}
	column struct {
		Name   string     `json:"name"`
		Type   *typeProto `json:"type"`
		Pseudo bool       `json:"isPseudoColumn,omitzero"`
	}
	typeProto struct {
		Kind   string      `json:"typeKind"`
		Array  elementType `json:"arrayType,omitzero"`
		Range  elementType `json:"rangeType,omitzero"`
		Struct *structType `json:"structType,omitzero"`
	}
	elementType struct {
		Element *typeProto `json:"elementType"`
	}
	structType struct {
		Fields []structField `json:"field"`
	}
	structField struct {
		Name string     `json:"fieldName"`
		Type *typeProto `json:"fieldType"`
	}
	function struct {
		Name []string `json:"namePath"`
		Body struct {
			Input    string `json:"input"`
			Position int    `json:"bytePosition"`
			Resume   bool   `json:"allowResume"`
		} `json:"parseResumeLocation,omitzero"`
	}
	scalarFunction struct {
		function
		Group         string      `json:"group"`
		Mode          string      `json:"mode"`
		Signatures    []signature `json:"signature"`
		ArgumentNames []string    `json:"templatedSqlFunctionArgumentName"`
	}
	tableFunction struct {
		function
		Type          string    `json:"type"`
		Signature     signature `json:"signature"`
		ArgumentNames []string  `json:"argumentName"`
	}
	signature struct {
		Arguments []argumentType `json:"argument"`
		Returns   argumentType   `json:"returnType"`
	}
	argumentType struct {
		Kind    string     `json:"kind"`
		Type    *typeProto `json:"type,omitzero"`
		Count   int        `json:"numOccurrences"`
		Options struct {
			NotAggregate bool   `json:"isNotAggregate,omitzero"`
			Name         string `json:"argumentName,omitzero"`
			NameKind     string `json:"namedArgumentKind,omitzero"`
		} `json:"options"`
	}
)

func addPrefix(prefix, words string) []string {
	names := strings.Fields(words)
	for i := range names {
		names[i] = prefix + names[i]
	}
	return names
}

func bigQueryLanguage() languageOptions {
	return languageOptions{"PRODUCT_EXTERNAL", addPrefix("FEATURE_", features), []string{"QUALIFY"}}
}

func newRequest(q Query, evaluated bool) *request {
	r := &request{evaluated: evaluated}
	r.Options.Language = bigQueryLanguage()
	r.Options.ErrorMode = "ERROR_MESSAGE_ONE_LINE"
	r.Options.TimeZone = "UTC"
	r.Options.Prune = true
	if evaluated {
		r.Options.Rewrites = addPrefix("REWRITE_", rewrites)
	} else {
		r.Options.Language.Features = append(r.Options.Language.Features, addPrefix("FEATURE_", analysisFeatures)...)
	}
	r.Catalog.Builtins.Language = r.Options.Language
	for alias := range strings.FieldsSeq(IntegerAliases) {
		r.Catalog.Aliases = append(r.Catalog.Aliases, column{Name: alias, Type: r.typeProto(data.Type{Kind: data.Int64})})
	}
	for _, p := range q.Parameters {
		r.Options.Parameters = append(r.Options.Parameters, column{Name: p.Name, Type: r.typeProto(p.Type)})
	}
	for _, t := range q.Tables {
		var columns []column
		for i, c := range t.allColumns() {
			columns = append(columns, column{c.Name, r.typeProto(c.Type), i >= len(t.Columns)})
		}
		r.Catalog.Tables = append(r.Catalog.Tables, table{t.Name, columns})
	}
	for _, f := range q.Functions {
		r.addFunction(f)
	}
	return r
}

func (t Table) allColumns() []data.Member {
	return append(t.Columns[:len(t.Columns):len(t.Columns)], t.Pseudo...)
}

// addFunction declares f as a template, the one kind of function whose body
// the service accepts.
func (r *request) addFunction(f Function) {
	var names []string
	declared := signature{Returns: r.argumentType(Argument{Type: f.Returns, Table: f.Kind == TableFunction})}
	for _, argument := range f.Arguments {
		names = append(names, argument.Name)
		declared.Arguments = append(declared.Arguments, r.argumentType(argument))
	}
	out := function{Name: []string{f.Name}}
	out.Body.Input, out.Body.Resume = f.Body, f.Body != ""
	if f.Kind == TableFunction {
		r.Catalog.TableFunctions = append(r.Catalog.TableFunctions, tableFunction{out, "TEMPLATED_SQL_TVF", declared, names})
		return
	}
	scalar := scalarFunction{function: out, Group: "External", Mode: "SCALAR", Signatures: []signature{declared}}
	if f.Body != "" {
		scalar.Group, scalar.ArgumentNames = "Templated_SQL_Function", names
	}
	if f.Kind == AggregateFunction {
		scalar.Mode = "AGGREGATE"
	}
	r.Catalog.Functions = append(r.Catalog.Functions, scalar)
}

func (r *request) argumentType(a Argument) argumentType {
	out := argumentType{Kind: "ARG_TYPE_ARBITRARY", Count: -1}
	out.Options.NotAggregate = a.NotAggregate
	if a.Name != "" {
		out.Options.Name, out.Options.NameKind = a.Name, "POSITIONAL_OR_NAMED"
	}
	if a.Table {
		out.Kind = "ARG_TYPE_RELATION"
	} else if a.Type.Kind != "" {
		out.Kind, out.Type = "ARG_TYPE_FIXED", r.typeProto(a.Type)
	}
	return out
}

func (r *request) typeProto(t data.Type) *typeProto {
	out := &typeProto{Kind: "TYPE_" + string(t.Kind)}
	switch t.Kind {
	case data.Float64:
		out.Kind = "TYPE_DOUBLE"
	case data.Geography:
		if r.evaluated {
			text := data.Member{Name: geographyMember, Type: data.Type{Kind: data.String}}
			return r.typeProto(data.Type{Kind: data.Struct, Members: []data.Member{text}})
		}
	case data.Array:
		out.Array.Element = r.typeProto(*t.Elem)
	case data.Range:
		out.Range.Element = r.typeProto(*t.Elem)
	case data.Struct:
		out.Struct = &structType{}
		for _, m := range t.Members {
			out.Struct.Fields = append(out.Struct.Fields, structField{m.Name, r.typeProto(m.Type)})
		}
	}
	return out
}

// decodeType reads a TypeProto.
func decodeType(m protoreflect.Message) data.Type {
	kinds := m.Descriptor().Fields().ByName("type_kind").Enum().Values()
	name := kinds.ByNumber(getField(m, "type_kind").Enum()).Name()
	t := data.Type{Kind: data.Kind(strings.TrimPrefix(string(name), "TYPE_"))}
	switch t.Kind {
	case "DOUBLE":
		t.Kind = data.Float64
	case data.Array:
		t.Elem = new(decodeType(getField(m, "array_type", "element_type").Message()))
	case data.Range:
		t.Elem = new(decodeType(getField(m, "range_type", "element_type").Message()))
	case data.Struct:
		t.Members = decodeMemberTypes(getField(m, "struct_type", "field").List(), "field_name", "field_type")
		if len(t.Members) == 1 && t.Members[0].Name == geographyMember {
			return data.Type{Kind: data.Geography}
		}
	}
	return t
}

func decodeMemberTypes(list protoreflect.List, nameField, typeField protoreflect.Name) []data.Member {
	members := make([]data.Member, list.Len())
	for i := range members {
		m := list.Get(i).Message()
		members[i] = data.Member{Name: getField(m, nameField).String(), Type: decodeType(getField(m, typeField).Message())}
	}
	return members
}
