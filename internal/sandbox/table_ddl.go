package sandbox

import (
	"cmp"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// analyzeDDL runs ZetaSQL's analyzer, which rejects more than its parser. path is the name of t in statement.
func (e *execution) analyzeDDL(statement, path *zetasql.Node, t *table) error {
	text, operand := e.newSource(), zetasql.Table{Name: t.Reference.Table, Columns: data.Members(t.fields())}
	text.replaceNode(path, quoteIdentifier(operand.Name))
	_, err := zetasql.Analyze(e.ctx, zetasql.Query{SQL: text.applyEdits(statement), Tables: []zetasql.Table{operand}})
	return text.mapErrorPosition(err)
}

// resolveTable returns the table that path names in the job's SQL.
func (e *execution) resolveTable(path *zetasql.Node) (*table, error) {
	ref, err := e.resolveTarget(path)
	if err != nil {
		return nil, err
	}
	return e.findTable(ref)
}

// cloneTable runs CREATE SNAPSHOT TABLE and CREATE TABLE ... CLONE.
func (e *execution) cloneTable(statement *zetasql.Node) (err error) {
	origin := statement.Child("clone_data_source")
	if origin == nil {
		return newUnsupportedError("CREATE TABLE without CLONE")
	}
	j := &tableCopy{store: e.store, settings: e.settings, copyConfig: copyConfig{Operation: cloneOperation, Write: writeEmpty}}
	e.StatementType = "CREATE_TABLE"
	if statement.Kind == "CreateSnapshotTableStatement" {
		e.StatementType, j.Operation = "CREATE_SNAPSHOT_TABLE", snapshotOperation
	}
	if statement.Is("is_or_replace") {
		if j.Operation == snapshotOperation {
			return newInvalidQueryError("CREATE SNAPSHOT TABLE does not support OR REPLACE")
		}
		j.Write, j.replacesTable = writeTruncate, true
	}
	if j.Destination, err = e.resolveTarget(statement.Child("name")); err != nil {
		return err
	}
	current, err := e.resolveTable(origin.Child("path_expr"))
	if err != nil {
		return err
	}
	if j.source, j.sourceTime, err = e.resolveSystemTime(current, e.newSource(), origin.Child("for_system_time")); err != nil {
		return err
	}
	err = cmp.Or(e.analyzeDDL(statement, origin.Child("path_expr"), current), e.applyCopyOptions(j, statement))
	if err != nil || e.dryRun {
		return err
	}
	err = j.copyTable()
	if hasReason(err, "duplicate") && statement.Is("is_if_not_exists") {
		return nil
	}
	return err
}

func (e *execution) applyCopyOptions(j *tableCopy, statement *zetasql.Node) (err error) {
	for _, option := range statement.Child("options_list").All("options_entries") {
		switch name, value := option.Child("name").Name(), option.Child("value"); strings.ToLower(name) {
		case "expiration_timestamp":
			j.Expiration, err = e.evaluateTimestamp(value.Text(e.config.SQL))
		case "kms_key_name":
			j.Encryption.KeyName = value.Attr("string_value")
		default:
			err = newUnsupportedError("the option %s of a snapshot or clone", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runDropTable runs DROP TABLE and DROP SNAPSHOT TABLE.
func (e *execution) runDropTable(statement *zetasql.Node) error {
	isSnapshot := statement.Kind == "DropSnapshotTableStatement"
	e.StatementType = "DROP_TABLE"
	if isSnapshot {
		e.StatementType = "DROP_SNAPSHOT_TABLE"
	}
	t, err := e.resolveTable(statement.Child("name"))
	switch {
	case hasReason(err, "notFound") && statement.Is("is_if_exists"):
		return nil
	case err != nil:
		return err
	case isSnapshot != (t.Type == snapshotTable):
		return t.newTypeError()
	}
	if err := e.analyzeDDL(statement, statement.Child("name"), t); err != nil || e.dryRun {
		return err
	}
	return e.dropTable(t.Reference)
}

// renameTable runs ALTER TABLE ... RENAME TO.
func (e *execution) renameTable(statement *zetasql.Node, from tableRef, newName []string) error {
	to := tableRef{from.Project, from.Dataset, strings.Join(newName, ".")}
	if strings.Contains(to.Table, ".") {
		return newInvalidQueryError("The new name in ALTER TABLE RENAME TO must not be qualified: %s", to.Table)
	}
	defer e.lockResource(from.String(), to.String())()
	current, err := e.findTable(from)
	if err != nil {
		return err
	}
	occupant, _ := e.findTable(to)
	switch {
	case current.Type != baseTable:
		return current.newTypeError()
	case occupant != nil:
		return newDuplicateError("Table %s", to)
	case !current.Constraints.PrimaryKey.IsZero():
		return newInvalidQueryError("Cannot rename table %s, because it has a primary key", from)
	case current.bufferedRowCount > 0:
		return newInvalidQueryError("Cannot rename table %s, because it has rows in the streaming buffer", from)
	}
	// Whether time travel reaches back past a rename is not documented, so here it does not.
	t := current.newVersion()
	t.setReference(to)
	t.previous, t.indexes, t.namingTime = nil, nil, time.Now()
	if err := cmp.Or(e.analyzeDDL(statement, statement.Child("path"), current), checkTableID(to.Table)); err != nil || e.dryRun {
		return err
	}
	if err := e.countTableUpdate(current, e.settings); err != nil {
		return err
	}
	waitForNextMillisecond()
	return e.withDataset(from.dataset(), func(d *dataset) error {
		if t.Expiration == 0 && d.resource.TableExpiration != 0 {
			t.Expiration = t.Created + d.resource.TableExpiration
		}
		delete(d.tables, d.tableKey(from.Table))
		d.storeTable(t)
		return nil
	})
}
