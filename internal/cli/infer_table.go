package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
)

// sourceTableFlags are the source_table and engine arguments of bqschema_inferred.
type sourceTableFlags struct {
	table   string
	engine  string
	request rows.Request
}

func (f *sourceTableFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.table, "source-table", "", "instead of files, read raw JSON from this `table`: [PROJECT.]DATASET.TABLE")
	cmd.Flags().StringVar(&f.request.DocumentColumn, "column", "", "the `name` of the JSON or STRING column in --source-table")
	cmd.Flags().StringVar(&f.engine, "engine", app.LocalEngine,
		"the `engine` that checks the records: local, or bigquery for billed scans of --source-table or JSON Lines in gs://")
	registerRowFilters(cmd, &f.request)
	cmd.MarkFlagsRequiredTogether("source-table", "column")
}

// inferSamples infers from the table if one is named, and else from the files.
func inferSamples(cmd *cobra.Command, f *inferFlags, sourceTable sourceTableFlags, args []string) (*app.Inference, error) {
	options, err := f.buildOptions()
	if err != nil {
		return nil, err
	}
	if err := decide.NormalizeChoice("--engine", &sourceTable.engine, app.Engines); err != nil {
		return nil, err
	}
	if sourceTable.table != "" {
		if len(args) > 0 {
			return nil, errors.New("give files or --source-table, not both")
		}
		return sourceTable.inferSchema(cmd, &f.connection, options)
	}
	for _, flag := range []string{"where", "partitions", "sample-percent", "split-by", "shards"} {
		if cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s needs --source-table: files are always read completely", flag)
		}
	}
	files, err := f.findFiles(cmd, args)
	if err != nil {
		return nil, err
	}
	if sourceTable.engine == app.BigQueryEngine {
		client, err := f.connection.newQueryClient(cmd, new(string))
		if err != nil {
			return nil, err
		}
		return app.ScanEngine{Client: client}.InferFromFiles(cmd.Context(), files, options)
	}
	return runInference(cmd, files, options)
}

func (f *sourceTableFlags) inferSchema(cmd *cobra.Command, connection *connectionFlags, options infer.Options) (*app.Inference, error) {
	if err := errors.Join(f.request.SetTable(f.table), options.CheckForDocuments()); err != nil {
		return nil, err
	}
	if f.request.DocumentColumn == "" {
		return nil, errors.New("--column is empty: name the column that contains the JSON")
	}
	if f.engine == app.BigQueryEngine {
		client, err := connection.newQueryClient(cmd, &f.request.Project)
		if err != nil {
			return nil, err
		}
		result, err := app.ScanEngine{Client: client}.InferFromTable(cmd.Context(), f.request, options)
		return result, wrapFlagError(err)
	}
	reader, err := connection.openRows(cmd, f.request)
	if err != nil {
		return nil, wrapFlagError(err)
	}
	bar := newProgress(cmd.ErrOrStderr(), "reading", true)
	defer bar.close()
	options.Progress = bar.setProgress
	return app.InferFromTable(cmd.Context(), reader, options)
}
