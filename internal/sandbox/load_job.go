package sandbox

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
)

// The values of loadConfig.Write.
const (
	writeAppend       = "WRITE_APPEND"
	writeEmpty        = "WRITE_EMPTY"
	writeTruncate     = "WRITE_TRUNCATE"
	writeTruncateData = "WRITE_TRUNCATE_DATA"
)

type loadConfig struct {
	load.Options
	Destination       tableRef           `json:"destinationTable"`
	Schema            tableSchema        `json:"schema"`
	Autodetect        bool               `json:"autodetect"`
	URIs              []string           `json:"sourceUris"`
	Create            string             `json:"createDisposition"`
	Write             string             `json:"writeDisposition"`
	SchemaUpdates     []string           `json:"schemaUpdateOptions"`
	TimePartitioning  *timePartitioning  `json:"timePartitioning"`
	RangePartitioning *rangePartitioning `json:"rangePartitioning"`
	Clustering        clustering         `json:"clustering"`
}

type loadStatistics struct {
	Files      data.Int `json:"inputFiles"`
	FileBytes  data.Int `json:"inputFileBytes"`
	Rows       data.Int `json:"outputRows"`
	BadRecords data.Int `json:"badRecords"`
}

// loadJob is one running load job.
type loadJob struct {
	*store
	*loadConfig
	outcome   *jobOutcome
	sources   []load.Source
	ref       tableRef
	partition string
}

func (s *store) runLoad(c *call, outcome *jobOutcome) error {
	config, err := decodeRequest[loadConfig](outcome.Configuration.Load)
	if err != nil {
		return err
	}
	config.Write, config.Evaluate = cmp.Or(config.Write, writeAppend), c.evaluateDefault
	if !slices.Contains([]string{writeAppend, writeEmpty, writeTruncate, writeTruncateData}, config.Write) {
		return newInvalidError("Invalid value for writeDisposition: %s", config.Write)
	}
	j := &loadJob{store: s, loadConfig: config, outcome: outcome, sources: []load.Source{{Content: c.media}}}
	j.ref, j.partition = config.Destination.splitDecorator()
	if err := s.resolveLocation(&outcome.Reference, j.ref.dataset()); err != nil {
		return err
	}
	if c.media == nil {
		if j.sources, err = c.fetchSources(config.URIs); err != nil {
			return err
		}
	}
	defer s.lockResource(j.ref.String())()
	t, fields, err := j.prepareDestination()
	if err != nil {
		return err
	}
	if err := cmp.Or(s.validateTable(t), s.countTableUpdate(t, c.settings)); err != nil {
		return err
	}
	if err := j.loadRows(t, fields, c.settings); err != nil {
		return err
	}
	return s.putTable(t)
}

// prepareDestination returns the next version of the table, with the schema that the
// job gives it, and the columns that the files contain.
func (j *loadJob) prepareDestination() (*table, []data.Field, error) {
	current, missing := j.findTable(j.ref)
	replace := current == nil || len(current.fields()) == 0 || j.Write == writeTruncate && j.partition == ""
	switch {
	case current == nil && j.Create == "CREATE_NEVER":
		return nil, nil, missing
	case current == nil:
	case current.Type != baseTable:
		return nil, nil, newInvalidError("%s is not allowed for this operation because it currently has type %s.", j.ref, current.Type)
	case j.Write == writeEmpty && j.hasRows(current):
		return nil, nil, newDuplicateError("Table %s", j.Destination)
	}
	requested, err := j.resolveSchema(current, replace)
	if err != nil {
		return nil, nil, err
	}
	if current == nil {
		t, err := j.newTable(&tableResource{
			Reference: j.ref, Schema: tableSchema{requested}, Clustering: j.Clustering,
			TimePartitioning: j.TimePartitioning, RangePartitioning: j.RangePartitioning,
		})
		return t, requested, err
	}
	t := current.newVersion()
	if j.Write == writeTruncate || j.Write == writeTruncateData {
		t.truncate(j.partition)
		// The audit log reference documents that WRITE_TRUNCATE_DATA preserves the policies and other metadata.
		if j.Write == writeTruncate && j.partition == "" {
			t.removeAccessControls()
		}
	}
	if replace {
		t.inheritDefaults(requested)
		t.Schema.Fields, t.Constraints = requested, constraints{}
		return t, requested, nil
	}
	t.Schema.Fields, err = j.mergeSchemas(t, t.fields(), requested, "")
	return t, requested, err
}

func (j *loadJob) hasRows(t *table) bool {
	rest := t.newVersion()
	rest.truncate(j.partition)
	return len(rest.rows) < len(t.rows)
}

// resolveSchema returns a copy of the job's schema, else the files', else the table's.
func (j *loadJob) resolveSchema(current *table, replace bool) (fields []data.Field, err error) {
	fields = j.Schema.Fields
	switch {
	case len(fields) > 0:
	case (j.SourceFormat == load.Parquet || j.SourceFormat == load.Avro) && (replace || len(j.SchemaUpdates) > 0):
		fields, err = load.ReadSchema(j.Options, j.sources...)
	case j.Autodetect && replace:
		return nil, newUnsupportedError("schema detection")
	case current == nil || len(current.fields()) == 0:
		return nil, newInvalidError("No schema specified on job or table.")
	case j.SourceFormat == load.Parquet || j.SourceFormat == load.Avro:
		// A column that the file's schema omits gets its default.
		fields, err = load.ReadSchema(j.Options, j.sources...)
		fileColumns := data.IndexByName(fields)
		fields = slices.DeleteFunc(removePolicyTags(current.fields()), func(f data.Field) bool {
			_, isInFile := fileColumns[data.Fold(f.Name)]
			return !isInFile && f.Default != ""
		})
	default:
		fields = removePolicyTags(current.fields())
	}
	if err == nil {
		fields, err = data.CheckSchema(fields)
	}
	if err != nil {
		return nil, newInvalidError("%v", err)
	}
	return fields, nil
}

func removePolicyTags(fields []data.Field) []data.Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].PolicyTags, fields[i].Fields = nil, removePolicyTags(fields[i].Fields)
	}
	return fields
}

// mergeSchemas returns the table's fields after appending rows that have the requested
// fields, and gives those the limits and defaults of their columns.
func (j *loadJob) mergeSchemas(t *table, current, requested []data.Field, prefix string) (_ []data.Field, err error) {
	merged, positions, requestedIndexes := slices.Clone(current), data.IndexByName(current), data.IndexByName(requested)
	for _, f := range current {
		if _, found := requestedIndexes[data.Fold(f.Name)]; !found && f.Mode == data.Required && f.Default == "" {
			return nil, t.newSchemaMismatch("Field %s is missing in new schema", prefix+f.Name)
		}
	}
	for n := range requested {
		f, path := &requested[n], prefix+requested[n].Name
		i, exists := positions[data.Fold(f.Name)]
		if !exists {
			if f.Mode == data.Required || !slices.Contains(j.SchemaUpdates, "ALLOW_FIELD_ADDITION") {
				return nil, t.newSchemaMismatch("Cannot add fields (field: %s)", path)
			}
			merged = append(merged, *f)
			continue
		}
		column := &merged[i]
		from, to := cmp.Or(column.Mode, data.Nullable), cmp.Or(f.Mode, data.Nullable)
		switch {
		case f.Type != column.Type || f.RangeElement != column.RangeElement:
			return nil, t.newSchemaMismatch("Field %s has changed type from %s to %s", path, column.Type, f.Type)
		case from == data.Required && to == data.Nullable && slices.Contains(j.SchemaUpdates, "ALLOW_FIELD_RELAXATION"):
			column.Mode = to
		case from != to:
			return nil, t.newSchemaMismatch("Field %s has changed mode from %s to %s", path, from, to)
		}
		if column.Fields, err = j.mergeSchemas(t, column.Fields, f.Fields, path+"."); err != nil {
			return nil, err
		}
		members := f.Fields
		*f = *column
		f.Fields = members
	}
	return merged, nil
}

func (j *loadJob) loadRows(t *table, fields []data.Field, settings Settings) error {
	result, err := load.ReadFiles(fields, j.Options, j.sources...)
	if apiErr, ok := errors.AsType[*load.Error](err); ok {
		return &apiError{
			http.StatusBadRequest, convertProblems(apiErr.Problems), "invalid", apiErr.Problems[len(apiErr.Problems)-1].URI, apiErr.Summary,
		}
	} else if err != nil {
		return newInvalidError("%v", err)
	}
	rows, err := load.RearrangeRows(result.Rows, fields, t.fields(), j.Options)
	if err != nil {
		return newInvalidError("%v", err)
	}
	if err := t.writeJobRows(j.partition, rows, settings); err != nil {
		return err
	}
	statistics := &loadStatistics{Files: data.Int(len(j.sources)), Rows: data.Int(len(rows)), BadRecords: data.Int(len(result.Bad))}
	for _, source := range j.sources {
		statistics.FileBytes += data.Int(len(source.Content))
	}
	j.outcome.Statistics.Load, j.outcome.Status.Errors = statistics, convertProblems(result.Bad)
	return nil
}

func convertProblems(problems []load.Problem) []*apiError {
	var list []*apiError
	for _, p := range problems {
		list = append(list, &apiError{Reason: "invalid", Location: p.URI, Message: p.Message})
	}
	return list
}
