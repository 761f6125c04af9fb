package infer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/json"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Documents is the Profiler of JSON values whose order changes between reads, as that of a table's rows does. To make the
// result independent of that order, columns are sorted by name, after those of base_schema, and findings have no line.
type Documents struct {
	// Name identifies the source in findings and errors.
	Name string
	// Open returns the values in UTF-8, separated by line breaks.
	Open func(ctx context.Context) (io.ReadCloser, error)
}

// CheckForDocuments is Check for the Documents profiler.
func (o Options) CheckForDocuments() error {
	if o.Encoding != "" || o.Format != "" && !strings.EqualFold(o.Format, json.Name) {
		return errors.New("format and encoding are for files: a table's column is read as JSON in UTF-8")
	}
	return o.Check()
}

// Profile implements Profiler.
func (d Documents) Profile(ctx context.Context, request *Request) (*Samples, error) {
	index := slices.IndexFunc(request.formats, func(f format.Format) bool { return f.Traits().Name == json.Name })
	stream := format.Files{{File: source.File{Name: d.Name, Size: -1, Open: d.Open}}}
	samples, err := request.profileFiles(ctx, stream, func(*source.Stream, *format.File) (int, error) { return index, nil })
	if err == nil {
		samples.IsUnordered = true
	}
	return samples, err
}

// sortColumns sorts the columns that follow those of base by name, at all depths.
func sortColumns(columns []*format.Column, base schema.Schema) {
	baseByName, baseCount := base.Index(), 0
	for i, column := range columns {
		var baseFields schema.Schema
		if baseField := baseByName.Find(column.Name); baseField != nil {
			baseFields, baseCount = baseField.Fields, i+1
		}
		sortColumns(column.Columns, baseFields)
	}
	slices.SortFunc(columns[baseCount:], func(a, b *format.Column) int { return cmp.Compare(schema.Fold(a.Name), schema.Fold(b.Name)) })
}

// sortFindings also removes their lines.
func sortFindings(findings []diag.Finding) {
	for i := range findings {
		findings[i].Line = 0
	}
	slices.SortFunc(findings, func(a, b diag.Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Cause, b.Cause))
	})
}
