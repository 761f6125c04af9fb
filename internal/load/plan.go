package load

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Plan maps the keys of some files to the columns of a table.
type Plan struct {
	// Problems are the reasons why the files do not load, as far as they are known before conversion.
	Problems []Problem
	Findings []diag.Finding
	// NeedsConversion is set if a load job cannot read the files as they are stored.
	NeedsConversion bool

	inferred *infer.Result
	options  infer.Options
	// columns are copies of inferred.Columns with the constraints of the table.
	columns []*format.Column
	// deferredColumns has, by path, those of columns with a constraint that only conversion checks.
	deferredColumns map[string]deferredColumn
	// hasUnreadValues is set for Parquet and Avro, of which inference reads only the types.
	hasUnreadValues bool
}

type deferredColumn struct{ constrained, inferred *format.Column }

// NewPlan reads files and compares them with tableColumns.
func NewPlan(ctx context.Context, files []source.File, options infer.Options, tableColumns schema.Schema) (*Plan, error) {
	options.BaseSchema = tableColumns
	inferred, err := infer.Run(ctx, files, options)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Findings: slices.Clone(inferred.Findings), NeedsConversion: !inferred.LoadsAsIs,
		inferred: inferred, options: options, deferredColumns: map[string]deferredColumn{},
	}
	p.hasUnreadValues = p.hasDataFiles() &&
		!slices.ContainsFunc(inferred.Files, func(file format.File) bool { return !file.Format.DeclaresSchema })
	for _, finding := range inferred.Findings {
		if finding.BlocksLoading {
			p.Problems = append(p.Problems, Problem{Kind: AmbiguousRecords, Finding: finding})
		}
	}
	p.columns = p.mapColumns(inferred.Columns, inferred.ExcludedKeys, tableColumns)
	if err := checkRangeColumns(p.listJobColumns()); err != nil {
		p.Problems = append(p.Problems, Problem{Kind: TypeMismatch, Finding: diag.Finding{Cause: err.Error()}})
	}
	if p.matchesByPosition() && (len(p.columns) != len(tableColumns) || slices.ContainsFunc(p.columns, usesDefault)) {
		p.NeedsConversion = true
	}
	return p, nil
}

// hasDataFiles is false if all files are contracts.
func (p *Plan) hasDataFiles() bool {
	return slices.ContainsFunc(p.inferred.Files, func(file format.File) bool { return file.Records != nil })
}

func (p *Plan) isCSV() bool { return p.inferred.LoadOptions.SourceFormat == "CSV" }

func (p *Plan) matchesByPosition() bool {
	match := p.inferred.LoadOptions.SourceColumnMatch
	return p.isCSV() && (match == nil || *match != "NAME")
}

func (p *Plan) mapColumns(inferred []*format.Column, excludedKeys []string, tableColumns schema.Schema) []*format.Column {
	index := tableColumns.Index()
	if slices.ContainsFunc(excludedKeys, func(key string) bool { return index.Find(key) != nil }) {
		// A load job would put the excluded values into the column of that name.
		p.NeedsConversion = true
	}
	columns := make([]*format.Column, len(inferred))
	for i, column := range inferred {
		columns[i] = p.mapColumn(column, index.Find(column.Name))
	}
	return columns
}

// mapColumn returns a copy of inferred with the constraints of field, which is nil if the table lacks the column.
func (p *Plan) mapColumn(inferred *format.Column, field *schema.Field) *format.Column {
	column, isInFiles := new(*inferred), len(inferred.Keys) > 0
	deferCheck := func() {
		p.deferredColumns[column.Path], p.NeedsConversion = deferredColumn{column, inferred}, true
	}
	if field == nil {
		// A column that only an override names has no values.
		if isInFiles || column.Statistics.Evidence != schema.NoValues {
			p.reportUnknownColumn(column)
		}
		return column
	}
	if p.hasUnreadValues && canCheckEachValue(column, field) {
		column.Type, column.Parameters = field.Type, field.Parameters
		p.Findings = slices.DeleteFunc(p.Findings, func(finding diag.Finding) bool { return finding.Path == column.Path })
		deferCheck()
	}
	if column.ConversionTo(*field) != schema.ConversionSame || field.IsRepeated() != column.IsRepeated() {
		p.reportTypeMismatch(column, field)
		return column
	}
	if field.Mode == schema.Required && column.Mode != schema.Required && !usesDefault(column) {
		column.Mode = schema.Required
		if !p.reportMissingValue(column) {
			deferCheck()
		}
	}
	if isInFiles {
		// BigQuery applies no default to a column that the job's schema has.
		column.Default = ""
	}
	if p.isCSV() && isInFiles && (field.Type == schema.Record || field.IsRepeated()) {
		// Empty cells are valid for such a column, but the schema of a CSV job cannot contain it.
		p.NeedsConversion = true
	}
	column.Columns = p.mapColumns(column.Columns, column.ExcludedKeys, field.Fields)
	return column
}

// canCheckEachValue reports whether field may accept the values of column although it does not accept its declared type.
func canCheckEachValue(column *format.Column, field *schema.Field) bool {
	switch {
	case column.Statistics.Origin == schema.FromOverride || field.IsRepeated() != column.IsRepeated():
		return false
	case field.Type == column.Type:
		return field.Parameters != column.Parameters && (field.Type == schema.String || field.Type.IsNumber())
	}
	return field.Type.IsNumber() && (column.Type.IsNumber() || slices.ContainsFunc(column.Statistics.CompatibleTypes, schema.Type.IsNumber))
}

// usesDefault reports whether the files lack a column that has a default. BigQuery applies it only if the job's schema omits the column.
func usesDefault(column *format.Column) bool { return len(column.Keys) == 0 && column.Default != "" }

// listJobColumns returns the table's columns that the files contain, and the REQUIRED ones without a default.
func (p *Plan) listJobColumns() (fields schema.Schema) {
	index := p.options.BaseSchema.Index()
	for _, column := range p.columns {
		field := index.Find(column.Name)
		if field != nil && (len(column.Keys) > 0 || column.Mode == schema.Required && !usesDefault(column)) {
			fields = append(fields, *field)
		}
	}
	return fields
}

// listFilesWithRecords includes the files whose records were not counted.
func (p *Plan) listFilesWithRecords() format.Files {
	return slices.DeleteFunc(slices.Clone(p.inferred.Files), func(file format.File) bool { return file.RecordCount == 0 })
}

// convertFiles writes files, which are some of those of the plan, as JSON Lines.
func (p *Plan) convertFiles(ctx context.Context, out io.Writer, files format.Files) error {
	result := *p.inferred
	result.Columns = p.columns
	return convert.Write(ctx, out, &result, files, p.options)
}

// splitByDefaults returns a plan for each set of files that lack the same columns with defaults,
// because a job applies a default to all rows or to none.
func (p *Plan) splitByDefaults(ctx context.Context) (plans []*Plan, err error) {
	mayBeAbsent := func(column *format.Column) bool {
		return column.Default != "" && len(column.Keys) > 0 && (p.hasUnreadValues || column.NonNullCount < column.ParentCount)
	}
	files := p.listFilesWithRecords()
	if len(files) <= 1 || !slices.ContainsFunc(p.inferred.Columns, mayBeAbsent) {
		return []*Plan{p}, nil
	}
	var keys []string
	groups := map[string][]source.File{}
	for _, file := range files {
		plan, err := p.planSubset(ctx, file.File)
		if err != nil {
			return nil, err
		}
		key := plan.formatDefaultedColumns()
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], file.File)
	}
	if len(keys) == 1 {
		return []*Plan{p}, nil
	}
	for _, key := range keys {
		plan, err := p.planSubset(ctx, groups[key]...)
		if err != nil {
			return nil, err
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

func (p *Plan) planSubset(ctx context.Context, files ...source.File) (*Plan, error) {
	options := p.options
	options.AllowUnmatchedOverrides = true
	return NewPlan(ctx, files, options, options.BaseSchema)
}

func (p *Plan) formatDefaultedColumns() string {
	var names []string
	for _, column := range p.columns {
		if usesDefault(column) {
			names = append(names, column.Name)
		}
	}
	return fmt.Sprintf("%q", names)
}
