package infer

import (
	"errors"
	"slices"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// Result is the outcome of inference. Nothing modifies it, or its columns, once it is returned.
type Result struct {
	// Schema includes the Statistics of its columns, so it is also the shape.
	Schema schema.Schema
	// Columns is parallel to Schema.
	Columns []*format.Column
	// ExcludedKeys are the top-level keys that map to no column.
	ExcludedKeys []string
	Findings     []diag.Finding

	LoadOptions loadconfig.Options
	// LoadsAsIs is false if the files require conversion.
	LoadsAsIs        bool
	HivePartitioning decide.HivePartitioning

	Files format.Files
	// RecordCount omits the files whose records were not counted.
	RecordCount int64
	// Zone is the time zone of times that name none.
	Zone *time.Location
}

func newResult(request *Request, samples *Samples, decision *decide.Decision) (*Result, error) {
	root := decision.Root
	job := configureLoadJob(samples, root)
	findings := buildLoadFindings(job, samples.Files)
	for column := range format.AllColumns([]*format.Column{root}) {
		findings = append(findings, column.Findings...)
	}
	if samples.IsUnordered {
		sortColumns(root.Columns, request.BaseSchema)
		sortFindings(findings)
	}
	result := &Result{
		Schema: buildSchema(root.Columns), Columns: root.Columns, ExcludedKeys: root.ExcludedKeys, Findings: findings,
		LoadOptions: job.Options, HivePartitioning: decision.HivePartitioning,
		LoadsAsIs: !slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.RequiresConversion }),
		Files:     samples.Files, Zone: request.policy.FormatSettings().TimeZone,
	}
	for _, file := range samples.Files {
		result.RecordCount += max(file.RecordCount, 0)
	}
	if err := result.Schema.Validate(); err != nil {
		return nil, err
	}
	return result, nil
}

func buildSchema(columns []*format.Column) schema.Schema {
	if len(columns) == 0 {
		return nil
	}
	fields := make(schema.Schema, len(columns))
	for i, column := range columns {
		fields[i] = column.Field
		fields[i].Fields = buildSchema(column.Columns)
	}
	return fields
}

// ExactRecordCount is nil if the records of some file were not counted.
func (r *Result) ExactRecordCount() *int64 {
	if slices.ContainsFunc(r.Files, func(f format.File) bool { return f.RecordCount < 0 }) {
		return nil
	}
	return new(r.RecordCount)
}

// CheckLoadable returns an error for each finding that makes the records ambiguous.
func (r *Result) CheckLoadable() error {
	var errs []error
	for _, finding := range r.Findings {
		if finding.BlocksLoading {
			errs = append(errs, finding.Err())
		}
	}
	return errors.Join(errs...)
}
