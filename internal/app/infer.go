package app

import (
	"context"
	"errors"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/selectsql"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Inference is an infer.Result with the outputs that depend on the source of the samples.
type Inference struct {
	*infer.Result
	Shape string
	// Scans is nil unless the BigQueryEngine ran.
	Scans *ScanStatistics

	// selectSource is nil unless the samples are in a table.
	selectSource *selectsql.Source
	options      infer.Options
}

// BuildSelectSQL returns the query that reads the source table's JSON as the inferred columns.
func (i *Inference) BuildSelectSQL() (string, error) {
	if i.selectSource == nil {
		return "", errors.New("SQL is generated only for a source table, not for files")
	}
	return selectsql.BuildSelect(*i.selectSource, i.Result, i.options)
}

// InferFromFiles infers from the files that a source.Finder has listed.
//
// Without any file, the Shape has no columns, which changes no bqschema_table, and
// the Schema is base_schema, which changes no google_bigquery_table.
func InferFromFiles(ctx context.Context, files []source.File, options infer.Options) (*Inference, error) {
	if len(files) == 0 {
		return &Inference{Result: &infer.Result{Schema: options.BaseSchema, LoadsAsIs: true}, Shape: schema.Schema{}.Shape()}, nil
	}
	result, err := infer.Run(ctx, files, options)
	if err != nil {
		return nil, err
	}
	return &Inference{Result: result, Shape: result.Schema.Shape()}, nil
}

// InferFromTable infers from the JSON values that reader returns for a rows.Request with DocumentColumn.
// The caller checks the options with CheckForDocuments before it opens reader, since that runs a billed query.
func InferFromTable(ctx context.Context, reader *rows.Reader, options infer.Options) (*Inference, error) {
	open := func(ctx context.Context) (io.ReadCloser, error) {
		return reader.OpenDocuments(ctx, options.RecordPath != ""), nil
	}
	result, err := infer.RunProfiler(ctx, infer.Documents{Name: reader.DocumentsName(), Open: open}, options)
	if err != nil {
		return nil, err
	}
	return &Inference{Result: result, Shape: result.Schema.Shape(), selectSource: newSelectSource(reader), options: options}, nil
}

func newSelectSource(reader *rows.Reader) *selectsql.Source {
	column := reader.Columns[0]
	return &selectsql.Source{
		ID: reader.TableID, Definition: reader.Table, Column: column.Name(), IsString: column.Type() == schema.String.SQL(),
	}
}
