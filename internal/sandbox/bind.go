package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// maxNestingDepth limits the depth of references between views and routines.
const maxNestingDepth = 16

// binder collects the tables and the routines that a statement refers to.
type binder struct {
	*execution
	query        zetasql.Query
	depth        int
	routineNames map[tableRef]string
	usedNames    map[string]bool
	systemTimes  map[tableRef]string // the FOR SYSTEM_TIME expression of each table
}

func newBinder(e *execution, depth int) *binder {
	query := zetasql.Query{Parameters: e.parameters}
	if depth == 0 { // views and function bodies cannot access script variables
		query.Constants = e.listConstants()
	}
	return &binder{e, query, depth, map[tableRef]string{}, map[string]bool{}, map[tableRef]string{}}
}

// bindStatement returns the text of root, with table and routine names replaced by their identifiers in b.query.
func (b *binder) bindStatement(text *source, root *zetasql.Node) (string, error) {
	if b.depth > maxNestingDepth {
		return "", newInvalidQueryError("Too many nested views or routines: the limit is %d", maxNestingDepth)
	}
	for scan := range root.Find("TablePathExpression") {
		if err := b.bindTable(text, root, scan); err != nil {
			return "", err
		}
	}
	if err := b.bindCalls(text, root); err != nil {
		return "", err
	}
	bindSystemVariables(text, root)
	return text.applyEdits(root), nil
}

// allocateIdentifier returns a unique name for ref in ZetaSQL's catalog, which is case-insensitive.
func (b *binder) allocateIdentifier(ref tableRef) string {
	name := ref.Project + "." + ref.Dataset + "." + ref.Table
	for b.usedNames[strings.ToLower(name)] {
		name += " "
	}
	b.usedNames[strings.ToLower(name)] = true
	return name
}

// checkReference checks the project and location of ref. A routine body has no default project.
func (b *binder) checkReference(text *source, path *zetasql.Node, ref tableRef) error {
	if ref.Project == "" {
		return text.errorAt(path.Start,
			"Within a standard SQL function, references to tables and routines require explicit project IDs: "+path.Text(text.sql))
	}
	return b.resolveLocation(&b.job.Reference, ref.dataset())
}

func (b *binder) bindTable(text *source, root, scan *zetasql.Node) error {
	path := scan.Child("path_expr")
	if path == nil || isLocal(text, root, scan) {
		return nil
	}
	ref := text.resolveName(path.Path())
	var contents zetasql.Table
	var err error
	switch definition, isDefined := b.config.TableDefinitions[strings.Join(path.Path(), ".")]; {
	case isDefined && b.depth == 0:
		contents, err = b.readTableDefinition(definition)
	case ref.Dataset == "":
		return newInvalidError("Table \"%s\" must be qualified with a dataset (e.g. dataset.table).", ref.Table)
	case ref.Dataset == "INFORMATION_SCHEMA":
		contents, err = b.readMetadataView(text, ref)
	default:
		contents, err = b.readScannedTable(text, root, scan, ref)
	}
	if err != nil {
		return err
	}
	contents.Name = b.allocateIdentifier(ref)
	b.query.Tables = append(b.query.Tables, contents)
	name := quoteIdentifier(contents.Name)
	if scan.Child("alias") == nil {
		name += " AS " + quoteIdentifier(ref.Table)
	}
	text.replaceNode(path, name)
	return nil
}

// readScannedTable checks the clauses of scan, and returns the contents of the table that it reads.
func (b *binder) readScannedTable(text *source, root, scan *zetasql.Node, ref tableRef) (none zetasql.Table, err error) {
	path, systemTime, isSampled := scan.Child("path_expr"), scan.Child("for_system_time"), scan.Child("sample_clause") != nil
	if err := b.checkReference(text, path, ref); err != nil {
		return none, err
	}
	t, err := b.findTable(ref)
	if err != nil {
		return none, newNotFoundError("Table %s was not found in location %s", ref, b.job.Reference.Location)
	}
	timeExpression := systemTime.Child("expression").Text(text.sql)
	otherExpression, isRepeated := b.systemTimes[t.Reference]
	switch {
	case !t.storesRows() && (systemTime != nil || isSampled):
		return none, text.errorAt(path.Start,
			fmt.Sprintf("FOR SYSTEM_TIME AS OF and TABLESAMPLE require a table, and %s is of type %s", ref, t.Type))
	case isRepeated && otherExpression != timeExpression:
		return none, newInvalidQueryError("Table %s is referenced at more than one point in time", ref)
	case len(t.rowPolicies) > 0 && isSampled:
		return none, newInvalidQueryError("Sampling of table %s is not supported, because it has row-level security", ref)
	case t.RequireFilter && !hasPartitionFilter(root, t):
		return none, newInvalidQueryError(
			"Cannot query over table '%s' without a filter over column(s) '%s' that can be used for partition elimination",
			ref, strings.Join(t.filterColumns(), "', '"))
	}
	b.systemTimes[t.Reference] = timeExpression
	if t, _, err = b.resolveSystemTime(t, text, systemTime); err != nil {
		return none, err
	}
	if systemTime != nil {
		text.replaceNode(systemTime, "")
	}
	return b.readTable(t, root)
}

// isLocal reports whether scan reads a WITH query, an argument, or an array of another table.
func isLocal(text *source, root, scan *zetasql.Node) bool {
	path := scan.Child("path_expr").Path()
	names := slices.Clone(text.locals)
	if len(path) == 1 {
		for clause := range root.Find("WithClause") {
			for _, entry := range clause.Children {
				names = append(names, entry.Child("alias").Name())
			}
		}
		return hasName(names, path[0])
	}
	for _, kind := range []string{"TablePathExpression", "TableSubquery", "TVF"} {
		for other := range root.Find(kind) {
			alias := other.Child("alias", "identifier").Name()
			if alias == "" {
				alias = text.resolveName(other.Child("path_expr").Path()).Table
			}
			if other != scan {
				names = append(names, alias)
			}
		}
	}
	return hasName(names, path[0])
}

func (b *binder) readTable(t *table, root *zetasql.Node) (zetasql.Table, error) {
	if definition := cmp.Or(t.View, t.MaterializedView); definition != nil {
		return b.evaluateView(t, definition)
	}
	if t.isGoogleSheet() && !b.hasDriveScope {
		return zetasql.Table{}, newAccessDeniedError("BigQuery BigQuery: Permission denied while getting Drive credentials.")
	}
	if !t.storesRows() && !t.isGoogleSheet() {
		return zetasql.Table{}, newUnsupportedError("queries over a table of type %s", t.Type)
	}
	if len(t.fields()) == 0 {
		return zetasql.Table{}, newInvalidError("Table %s does not have a schema.", t.Reference)
	}
	named := collectIdentifiers(root)
	b.Processed += t.countScannedBytes(named)
	contents := zetasql.Table{Columns: data.Members(t.fields()), Rows: t.rows}
	if t.isIngestionTimePartitioned() && (named["_partitiontime"] || named["_partitiondate"]) {
		t.addPseudoColumns(&contents)
	}
	if !slices.Contains(b.ReferencedTables, t.Reference) {
		b.ReferencedTables = append(b.ReferencedTables, t.Reference)
	}
	return b.applyPolicies(t, contents, named)
}

// applyPolicies filters and masks the rows of t, and sets the job's statistics. Whether a dry run
// sets them is not documented, so here it does not.
func (b *binder) applyPolicies(t *table, contents zetasql.Table, named map[string]bool) (_ zetasql.Table, err error) {
	if b.dryRun || b.settings.unrestricted {
		return contents, nil
	}
	if len(t.rowPolicies) > 0 {
		b.job.Statistics.RowSecurity.Applied = true
		contents.Rows, err = filterRows(b.ctx, contents, t.listGrantedPredicates())
	}
	isMasked := func(f data.Field) bool { return isProtected(f) && (named["*"] || named[data.Fold(f.Name)]) }
	if b.settings.MaskedReader && slices.ContainsFunc(t.fields(), isMasked) {
		b.job.Statistics.Masking.Applied = true
		contents.Rows = slices.Clone(contents.Rows)
		for i, row := range contents.Rows {
			contents.Rows[i] = maskRow(t.fields(), row)
		}
	}
	return contents, err
}

func (b *binder) evaluateView(t *table, definition *viewDefinition) (zetasql.Table, error) {
	if definition.Legacy != nil && *definition.Legacy {
		return zetasql.Table{}, newInvalidQueryError("Cannot reference a legacy SQL view in a standard SQL query.")
	}
	query, err := zetasql.Parse(b.ctx, definition.Query)
	if err != nil {
		return zetasql.Table{}, err
	}
	result, err := b.evaluateQuery(&source{sql: definition.Query, project: t.Reference.Project}, query, b.depth+1)
	if err != nil {
		return zetasql.Table{}, err
	}
	for scan := range query.Find("TablePathExpression") {
		base, _ := b.findTable((&source{project: t.Reference.Project}).resolveName(scan.Child("path_expr").Path()))
		if t.Type == materializedView && base != nil && base.namingTime.After(t.namingTime) {
			return zetasql.Table{}, newInvalidError("Materialized view %s references table %s, which was deleted and recreated",
				t.Reference, base.Reference)
		}
	}
	return zetasql.Table{Columns: result.Columns, Rows: result.Rows}, nil
}

// collectIdentifiers returns the folded identifiers of a statement, and * if it selects all columns.
func collectIdentifiers(root *zetasql.Node) map[string]bool {
	names := map[string]bool{}
	for identifier := range root.Find("Identifier") {
		names[data.Fold(identifier.Name())] = true
	}
	for column := range root.Find("SelectColumn") {
		names["*"] = names["*"] || strings.Contains(column.Child("expression").Kind, "Star")
	}
	for scan := range root.Find("TablePathExpression") {
		alias := []string{scan.Child("alias", "identifier").Name()}
		for path := range root.Find("PathExpression") {
			names["*"] = names["*"] || slices.Equal(path.Path(), alias) // a reference to the whole row
		}
	}
	return names
}

// countScannedBytes counts the named columns in full, as if no partition were pruned.
func (t *table) countScannedBytes(named map[string]bool) data.Int {
	if named["*"] {
		return t.NumBytes
	}
	var total data.Int
	for i, f := range t.fields() {
		if named[data.Fold(f.Name)] {
			total += countColumnBytes(t.fields(), i, t.rows)
		}
	}
	return total
}
