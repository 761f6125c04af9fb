package sandbox

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

var errDryRun = errors.New("dry run: change not stored")

func (e *execution) alterTable(statement *zetasql.Node) error {
	e.StatementType = "ALTER_TABLE"
	ref, err := e.resolveTarget(statement.Child("path"))
	if err != nil {
		return err
	}
	if actions := statement.Child("action_list").Children; len(actions) == 1 && actions[0].Kind == "RenameToClause" {
		err = e.renameTable(statement, ref, actions[0].Child("new_name").Path())
	} else {
		err = e.alterColumns(statement, ref, actions)
	}
	if errors.Is(err, errDryRun) || hasReason(err, "notFound") && statement.Is("is_if_exists") {
		return nil
	}
	return err
}

func (e *execution) alterColumns(statement *zetasql.Node, ref tableRef, actions []*zetasql.Node) error {
	isRename := func(action *zetasql.Node) bool { return action.Kind == "RenameColumnAction" }
	if slices.ContainsFunc(actions, isRename) && len(slices.DeleteFunc(slices.Clone(actions), isRename)) > 0 {
		return newInvalidQueryError("ALTER TABLE RENAME COLUMN cannot be combined with other kinds of action")
	}
	_, err := e.changeTable(ref, func(t *table) error {
		if err := cmp.Or(t.checkIsBaseTable(), e.analyzeDDL(statement, statement.Child("path"), t)); err != nil {
			return err
		}
		t.Schema.Fields = slices.Clone(t.fields())
		for _, action := range actions {
			if err := e.applyAlterAction(t, action); err != nil {
				return err
			}
		}
		if err := e.validateTable(t); err != nil {
			return err
		}
		if e.dryRun {
			return errDryRun
		}
		return e.countTableUpdate(t, e.settings)
	})
	return err
}

func (e *execution) applyAlterAction(t *table, action *zetasql.Node) error {
	if action.Kind == "AddColumnAction" {
		return e.addColumn(t, action)
	}
	name := action.Child("column_name")
	if name == nil {
		return newUnsupportedError("this ALTER TABLE action: %s", action.Kind)
	}
	i := t.findColumn(name.Name())
	if i < 0 && action.Is("is_if_exists") {
		return nil
	} else if i < 0 {
		return e.newSource().errorAt(name.Start, "Column not found: "+name.Name())
	}
	f := &t.fields()[i]
	if len(t.rowPolicies) > 0 && (action.Kind == "DropColumnAction" || action.Kind == "RenameColumnAction") {
		return newInvalidQueryError("Cannot drop or rename column %s: table %s has row access policies", f.Name, t.Reference)
	}
	switch action.Kind {
	case "DropColumnAction":
		return t.dropColumn(i)
	case "RenameColumnAction":
		return t.renameColumn(f, action.Child("new_column_name").Name())
	case "AlterColumnTypeAction":
		return e.setDataType(t, i, action.Child("schema"))
	case "AlterColumnDropNotNullAction":
		if f.Mode != data.Required {
			return newInvalidQueryError("Column %s does not have a NOT NULL constraint", f.Name)
		}
		if t.findKeyRole(f.Name) != "" {
			return newKeyColumnError(f.Name)
		}
		f.Mode = data.Nullable
	case "AlterColumnSetDefaultAction", "AlterColumnDropDefaultAction":
		f.Default = action.Child("default_expression").Text(e.config.SQL)
	case "AlterColumnOptionsAction":
		return e.applyColumnOptions(f, action)
	default:
		return newUnsupportedError("this ALTER TABLE action: %s", action.Kind)
	}
	return nil
}

func (e *execution) addColumn(t *table, action *zetasql.Node) error {
	definition := action.Child("column_definition")
	f, err := e.parseColumnSchema(definition.Child("name").Name(), definition.Child("schema"))
	switch {
	case err != nil:
		return err
	case t.findColumn(f.Name) >= 0 && action.Is("is_if_not_exists"):
		return nil
	case t.findColumn(f.Name) >= 0:
		return newInvalidQueryError("Column already exists: %s", f.Name)
	case f.Mode == data.Required:
		return t.newSchemaMismatch("Cannot add required fields to an existing schema. (field: %s)", f.Name)
	case hasDefault(f):
		return newInvalidQueryError("Add field with default value to an existing table schema is not supported. Add column %s, "+
			"then set its default", f.Name)
	}
	t.Schema.Fields = append(t.fields(), f)
	t.inheritDefaults(t.fields()[len(t.fields())-1:])
	return nil
}

// findColumnRole returns the role that prevents dropping, renaming or retyping a column, or "".
func (t *table) findColumnRole(name string) string {
	switch {
	case data.Fold(name) == data.Fold(t.partitionColumn()):
		return "partitioning"
	case hasName(t.Clustering.Fields, name):
		return "clustering"
	default:
		return t.findKeyRole(name)
	}
}

func (t *table) dropColumn(i int) error {
	name := t.fields()[i].Name
	if role := t.findColumnRole(name); role != "" {
		return newInvalidQueryError("Cannot drop column %s, because it is a %s column", name, role)
	}
	if len(t.fields()) == 1 {
		return newInvalidQueryError("Cannot drop column %s, because a table must keep at least one", name)
	}
	t.Schema.Fields, t.hasDroppedColumn = slices.Delete(t.fields(), i, i+1), true
	t.rewriteRows(i, func(row data.Row) data.Row { return slices.Delete(row, i, i+1) })
	return nil
}

// rewriteRows applies change to a copy of each row that has column i.
func (t *table) rewriteRows(i int, change func(data.Row) data.Row) {
	t.rows = slices.Clone(t.rows)
	for n, row := range t.rows {
		if i < len(row) {
			t.rows[n] = change(slices.Clone(row))
		}
	}
	t.NumBytes = countRowBytes(t.fields(), t.rows...)
}

func (t *table) renameColumn(f *data.Field, name string) error {
	if role := t.findColumnRole(f.Name); role != "" {
		return newInvalidQueryError("Cannot rename column %s, because it is a %s column", f.Name, role)
	}
	if t.findColumn(name) >= 0 {
		return newInvalidQueryError("Column already exists: %s", name)
	}
	if t.bufferedRowCount > 0 {
		return newInvalidQueryError("Cannot rename column %s: table %s has rows in the streaming buffer", f.Name, t.Reference)
	}
	f.Name = name
	return nil
}

func (e *execution) setDataType(t *table, i int, schema *zetasql.Node) error {
	old := t.fields()[i]
	declared, err := e.parseColumnSchema(old.Name, schema)
	if err != nil {
		return err
	}
	if role := t.findColumnRole(old.Name); role != "" {
		return newInvalidQueryError("Cannot change the type of column %s, because it is a %s column", old.Name, role)
	}
	if t.bufferedRowCount > 0 {
		return newInvalidQueryError("Cannot change the type of column %s: table %s has rows in the streaming buffer", old.Name, t.Reference)
	}
	f, ok := widenField(old, declared)
	if !ok {
		return e.newSource().errorAt(schema.Start, "ALTER TABLE ALTER COLUMN SET DATA TYPE requires that the existing column type ("+
			old.SQLType().String()+") is assignable to the new type ("+schema.Text(e.config.SQL)+")")
	}
	if !e.settings.KeepNestedAttributes {
		clearNestedAttributes(f.Fields)
	}
	t.fields()[i] = f
	t.rewriteRows(i, func(row data.Row) data.Row {
		row[i] = convertValue(&f, row[i])
		return row
	})
	return nil
}

// widenField returns old with the type of declared, if BigQuery allows that change.
func widenField(old, declared data.Field) (data.Field, bool) {
	f := old
	f.Type, f.MaxLength, f.Precision, f.Scale = declared.Type, declared.MaxLength, declared.Precision, declared.Scale
	if f.Kind() == data.Float64 {
		f.RoundingMode = ""
	}
	switch {
	case old.Name != declared.Name, len(old.Fields) != len(declared.Fields), old.RangeElement != declared.RangeElement,
		(old.Mode == data.Repeated) != (declared.Mode == data.Repeated),
		old.Mode == data.Repeated && !isSameType(old, declared), !isAssignable(&old, &f):
		return f, false
	}
	f.Fields = slices.Clone(old.Fields)
	for i := range f.Fields {
		var ok bool
		if f.Fields[i], ok = widenField(old.Fields[i], declared.Fields[i]); !ok {
			return f, false
		}
	}
	return f, true
}

// clearNestedAttributes removes what SET DATA TYPE cannot state: NOT NULL and descriptions.
func clearNestedAttributes(fields []data.Field) {
	for i := range fields {
		f := &fields[i]
		f.Description = ""
		if f.Mode == data.Required {
			f.Mode = data.Nullable
		}
		clearNestedAttributes(f.Fields)
	}
}

func isSameType(a, b data.Field) bool {
	return a.Type == b.Type && a.MaxLength == b.MaxLength && a.Precision == b.Precision && a.Scale == b.Scale &&
		slices.EqualFunc(a.Fields, b.Fields, isSameType)
}

func isAssignable(from, to *data.Field) bool {
	fromDigits, fromScale := from.Digits()
	toDigits, toScale := to.Digits()
	switch a, b := from.Kind(), to.Kind(); b {
	case data.Float64:
		return a == b || a == data.Int64 || a == data.Numeric
	case data.Numeric, data.BigNumeric:
		const int64Digits = 19
		return a == data.Int64 && toDigits >= int64Digits || (a == b || a == data.Numeric) && toDigits >= fromDigits && toScale >= fromScale
	default:
		return a == b && (to.MaxLength == 0 || from.MaxLength != 0 && to.MaxLength >= from.MaxLength)
	}
}

// convertValue converts v to the widened type of f. Only FLOAT64 changes the stored text.
func convertValue(f *data.Field, v data.Value) data.Value {
	switch {
	case !v.Valid || f.Mode == data.Repeated:
	case f.Kind() == data.Float64:
		number, _ := strconv.ParseFloat(v.Text, 64)
		return data.FloatValue(number)
	case f.Kind() == data.Struct:
		v.Items = slices.Clone(v.Items)
		for i, member := range v.Items {
			v.Items[i] = convertValue(&f.Fields[i], member)
		}
	}
	return v
}
