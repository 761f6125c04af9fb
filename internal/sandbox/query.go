package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

const (
	maxQueryBytes  = 1 << 20
	minBilledBytes = 10 << 20
)

type queryConfig struct {
	SQL            string           `json:"query"`
	Legacy         *bool            `json:"useLegacySql,omitzero"`
	DefaultDataset datasetRef       `json:"defaultDataset,omitzero"`
	Destination    tableRef         `json:"destinationTable,omitzero"`
	MaxBytes       data.Int         `json:"maximumBytesBilled,omitzero"`
	Parameters     []queryParameter `json:"queryParameters,omitempty"`
	Encryption     encryptionConfig `json:"destinationEncryptionConfiguration,omitzero"`

	TableDefinitions map[string]tableDefinition `json:"tableDefinitions,omitempty"`

	Create            string             `json:"createDisposition,omitzero"`
	Write             string             `json:"writeDisposition,omitzero"`
	SchemaUpdates     []string           `json:"schemaUpdateOptions,omitempty"`
	TimePartitioning  *timePartitioning  `json:"timePartitioning,omitzero"`
	RangePartitioning *rangePartitioning `json:"rangePartitioning,omitzero"`
	Clustering        clustering         `json:"clustering,omitzero"`
}

type queryStatistics struct {
	StatementType    string       `json:"statementType,omitzero"`
	Processed        data.Int     `json:"totalBytesProcessed"`
	Billed           data.Int     `json:"totalBytesBilled"`
	Schema           *tableSchema `json:"schema,omitzero"`
	ReferencedTables []tableRef   `json:"referencedTables,omitempty"`
	AffectedRows     *data.Int    `json:"numDmlAffectedRows,omitzero"`
}

// execution is the state of a running query job.
type execution struct {
	*store
	*queryStatistics
	ctx        context.Context
	settings   Settings
	job        *jobOutcome
	config     *queryConfig
	dryRun     bool
	parameters []zetasql.Parameter

	fetchSources  func(uris []string) ([]load.Source, error)
	hasDriveScope bool
	scope         scriptScope
}

func (s *store) runQuery(c *call, job *jobOutcome) (err error) {
	config := new(*job.Configuration.Query)
	job.Configuration.Query, job.Statistics.Query = config, &queryStatistics{}
	switch {
	case config.Legacy == nil || *config.Legacy:
		return newInvalidQueryError("useLegacySql defaults to true, and the sandbox runs no legacy SQL. Set it to false")
	case len(config.SQL) > maxQueryBytes:
		return newInvalidError("The query is too large. The maximum standard SQL query length is 1024.00K characters, including " +
			"comments and white space characters.")
	}
	e := &execution{
		store: s, queryStatistics: job.Statistics.Query, ctx: c.context(), settings: c.settings,
		job: job, config: config, dryRun: job.Configuration.DryRun, hasDriveScope: c.hasDriveScope(), fetchSources: c.fetchSources,
	}
	if e.parameters, err = parseParameters(config.Parameters); err != nil {
		return err
	}
	script, err := zetasql.ParseScript(e.ctx, config.SQL)
	if err != nil {
		return err
	}
	if len(script.Children) == 0 {
		return newInvalidQueryError("Syntax error: Unexpected end of script at [1:1]")
	}
	if err := e.checkResultOptions(script.Children); err != nil {
		return err
	}
	if err := e.runScript(script); err != nil {
		return err
	}
	if job.Statistics.RowSecurity.Applied {
		e.Processed, e.Billed = 0, 0 // BigQuery hides them, since they reveal the size of the filtered rows
	}
	job.Statistics.Bytes = e.Processed
	return e.storeResult()
}

// checkResultOptions accepts destinationTable and destinationEncryptionConfiguration only for a single SELECT.
func (e *execution) checkResultOptions(statements []*zetasql.Node) error {
	isSelect, hasKey := len(statements) == 1 && statements[0].Kind == "QueryStatement", e.config.Encryption.KeyName != ""
	switch {
	case !isSelect && e.config.Destination != tableRef{}:
		return newInvalidError("Cannot set destination table in jobs with DDL statements, DML statements or scripts")
	case hasKey && !isSelect:
		return newInvalidError("Cannot set kms key name in jobs with DDL statements, DML statements or scripts")
	case !hasKey && isSelect && e.settings.RequireResultKey && !e.dryRun:
		return newInvalidError("Your administrator requires that you specify an encryption key for queries in project %s.",
			e.job.Reference.Project)
	}
	return nil
}

func (e *execution) runStatement(statement *zetasql.Node) error {
	switch statement.Kind {
	case "QueryStatement":
		return e.selectRows(statement)
	case "AlterTableStatement":
		return e.alterTable(statement)
	case "CreateFunctionStatement", "CreateTableFunctionStatement", "CreateProcedureStatement":
		return e.createRoutine(statement)
	case "InsertStatement":
		return e.runInsert(statement)
	case "CreateTableStatement", "CreateSnapshotTableStatement":
		return e.cloneTable(statement)
	case "DropSnapshotTableStatement":
		return e.runDropTable(statement)
	case "DropStatement", "DropFunctionStatement", "DropTableFunctionStatement":
		if statement.Attr("schema_object_kind") == "kTable" {
			return e.runDropTable(statement)
		}
		if _, err := zetasql.Analyze(e.ctx, zetasql.Query{SQL: statement.Text(e.config.SQL)}); err != nil {
			return err
		}
		return e.runDropRoutine(statement)
	default:
		return newUnsupportedError("this kind of statement: %s", statement.Kind)
	}
}

// newSource returns the job's SQL with its default project and dataset.
func (e *execution) newSource() *source {
	project := e.job.Reference.Project
	if e.config.DefaultDataset.Project != "" {
		project = e.config.DefaultDataset.Project
	}
	return &source{sql: e.config.SQL, project: project, dataset: e.config.DefaultDataset.Dataset}
}

// resolveTarget resolves the name of the table or routine that DDL acts on.
func (e *execution) resolveTarget(path *zetasql.Node) (tableRef, error) {
	ref := e.newSource().resolveName(path.Path())
	if ref.Dataset == "" {
		return ref, newInvalidError("Name \"%s\" must be qualified with a dataset (e.g. dataset.name).", ref.Table)
	}
	return ref, e.resolveLocation(&e.job.Reference, ref.dataset())
}

func (e *execution) selectRows(statement *zetasql.Node) error {
	e.StatementType = "SELECT"
	result, err := e.evaluateQuery(e.newSource(), statement, 0)
	if err != nil {
		return err
	}
	t := &table{}
	if t.Schema.Fields, err = buildResultFields(result.Columns); err != nil {
		return err
	}
	for _, row := range result.Rows {
		if err := conformRow(t.fields(), row); err != nil {
			return err
		}
	}
	t.appendRows(result.Rows, time.Now())
	e.job.result, e.Schema = t, &t.Schema
	return nil
}

// evaluateQuery runs a query, or in a dry run only finds its columns.
func (e *execution) evaluateQuery(text *source, query *zetasql.Node, depth int) (result *zetasql.Result, err error) {
	b := newBinder(e, depth)
	if b.query.SQL, err = b.bindStatement(text, query); err != nil {
		return nil, err
	}
	result, err = b.runBoundQuery()
	return result, text.mapErrorPosition(err)
}

func (b *binder) runBoundQuery() (*zetasql.Result, error) {
	if b.dryRun {
		columns, err := zetasql.Analyze(b.ctx, b.query)
		return &zetasql.Result{Columns: columns}, err
	}
	if b.Processed > 0 {
		b.Billed = max(minBilledBytes*data.Int(max(len(b.ReferencedTables), 1)), (b.Processed+1<<20-1)>>20<<20)
	}
	if limit := b.config.MaxBytes; limit > 0 && b.Billed > limit {
		required := b.Billed
		b.Billed = 0
		return nil, newAPIError(http.StatusBadRequest, "bytesBilledLimitExceeded",
			"Query exceeded limit for bytes billed: %d. %d or higher required.", limit, required)
	}
	result, err := zetasql.Evaluate(b.ctx, b.query)
	if err != nil && strings.Contains(err.Error(), "has no evaluator") {
		return nil, newUnsupportedError("running JavaScript functions")
	}
	if errors.Is(err, zetasql.ErrTooLarge) {
		return nil, newAPIError(http.StatusBadRequest, "resourcesExceeded", "Resources exceeded during query execution: %v", err)
	}
	return result, err
}

func buildResultFields(columns []data.Member) ([]data.Field, error) {
	fields, unnamed := make([]data.Field, len(columns)), 0
	for i, column := range columns {
		if column.Name == "" || strings.HasPrefix(column.Name, "$") {
			column.Name = fmt.Sprintf("f%d_", unnamed)
			unnamed++
		}
		fields[i] = data.NewField(column)
	}
	if len(data.IndexByName(fields)) < len(fields) {
		return nil, newInvalidQueryError("Duplicate column names in the result are not supported.")
	}
	if _, err := data.CheckSchema(fields); err != nil {
		return nil, newInvalidQueryError("%v", err)
	}
	return fields, nil
}
