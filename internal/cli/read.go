package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
)

// maxJobMiB is far above BigQuery's limit of 1 MB per query.
const maxJobMiB = 16

// jobParametersByFlag maps each flag that a job file replaces to its parameter in the job.
var jobParametersByFlag = map[string]string{
	"dataset-id": "dataSet", "table-id": "table", "columns": "column", "where": "where", "partitions": "partition", "split-by": "splitPk",
}

type readFlags struct {
	connection         connectionFlags
	request            rows.Request
	jobPath            string
	variables          []string
	format, outputPath string
	csvEncoder         rows.CSVEncoder
}

func newReadCommand() *cobra.Command {
	var f readFlags
	cmd := &cobra.Command{
		Use:   "read [[PROJECT.]DATASET.TABLE]",
		Short: "Stream the rows of a table or view as JSON Lines or CSV",
		Example: `  bqschema read shop.orders --columns id,total --where "total > 100 LIMIT 10"
  bqschema read shop.orders --partitions 20231107,20231108 -o orders.csv
  bqschema read shop.orders --split-by id -o orders.jsonl.gz
  bqschema read --job reader.json --var bizdate=20231107`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.wrapReadError(f.runRead(cmd, args)) },
	}
	flags, r := cmd.Flags(), &f.request
	flags.SortFlags = false
	flags.StringVar(&r.Dataset, "dataset-id", "", "the `dataset`, instead of the argument")
	flags.StringVar(&r.Table, "table-id", "", "the `table` or view, instead of the argument")
	flags.StringSliceVar(&r.Columns, "columns", nil, "`names` or dotted paths, separated by commas (default all)")
	registerRowFilters(cmd, r)
	flags.Int64Var(&r.MaxRows, "max-rows", 0, "fail if there are more `rows` than this (default unlimited)")
	flags.StringVar(&f.jobPath, "job", "", "run the BigQuery Reader step of this DataWorks job `file`")
	flags.StringArrayVar(&f.variables, "var", nil, "`NAME=VALUE` for $NAME and ${NAME} in the filter, partitions and table; repeatable")
	flags.BoolVar(&r.ColumnsOnly, "describe", false, "print each result column's name, type and class instead of the rows")
	flags.StringVar(&f.format, "output", "", "the `format`, jsonl or csv (default by the name of --out, else jsonl)")
	flags.BoolVar(&f.csvEncoder.IsExact, "csv-exact", false, "do not prefix an apostrophe to CSV cells that a spreadsheet would evaluate")
	flags.StringVarP(&f.outputPath, "out", "o", "", "the `file` to write, compressed if it ends in .gz or .zst (default standard output)")
	f.connection.registerFlags(cmd)
	return cmd
}

// registerRowFilters adds the flags that select a table's rows.
func registerRowFilters(cmd *cobra.Command, r *rows.Request) {
	flags := cmd.Flags()
	flags.StringVar(&r.Where, "where", "", "a GoogleSQL `condition` on the table's rows, which may end in ORDER BY and LIMIT")
	flags.StringArrayVar(&r.Partitions, "partitions", nil, "partition `ids`, separated by commas, or one predicate; repeatable")
	r.SamplePercent = flags.Float64("sample-percent", 100, "read a random sample of about this `percentage` of the table")
	flags.StringVar(&r.SplitBy, "split-by", "", "the `column` that splits a read without a read session into shards, each billed in full")
	flags.IntVar(&r.ShardCount, "shards", 0, fmt.Sprintf("the `number` of concurrent streams (default %d)",
		rows.DefaultShardCount))
}

func (f *readFlags) runRead(cmd *cobra.Command, args []string) error {
	template, err := f.buildRequest(cmd, args)
	if err != nil {
		return err
	}
	request, variables, err := f.expandVariables(template)
	if err != nil {
		return err
	}
	encoder, err := f.selectEncoder()
	if err != nil {
		return err
	}
	// Create the file first, so that a wrong directory does not cost a query.
	err = writeOutput(cmd, f.outputPath, func(out io.Writer) error {
		reader, err := f.connection.openRows(cmd, request)
		if err != nil {
			return variables.AddDateHint(template, err)
		}
		if request.ColumnsOnly {
			return describeColumns(out, reader.Columns)
		}
		return writeRows(cmd, out, reader, encoder)
	})
	if err == nil && f.csvEncoder.EscapedCount > 0 {
		cmd.PrintErrf("note: prefixed an apostrophe to %d cell(s) that a spreadsheet would evaluate as a formula; "+
			"--csv-exact writes them unchanged\n", f.csvEncoder.EscapedCount)
	}
	return err
}

func (f *readFlags) buildRequest(cmd *cobra.Command, args []string) (rows.Request, error) {
	request := f.request
	var err error
	switch hasTableFlag := request.Dataset != "" || request.Table != ""; {
	case f.jobPath != "" && len(args) == 0:
		request, err = f.readJobRequest(cmd)
	case f.jobPath == "" && len(args) == 1 && !hasTableFlag:
		err = request.SetTable(args[0])
	case len(args) == 1 || request.Dataset == "" || request.Table == "":
		err = errors.New("specify the table once: as DATASET.TABLE, with --dataset-id and --table-id, or with --job")
	}
	return request, err
}

// expandVariables substitutes the variables in request. Without --job and --var, a $ is ordinary text.
func (f *readFlags) expandVariables(request rows.Request) (rows.Request, rows.Variables, error) {
	if f.jobPath == "" && len(f.variables) == 0 {
		return request, nil, nil
	}
	variables := rows.Variables{}
	for _, assignment := range f.variables {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok || name == "" {
			return request, nil, fmt.Errorf("--var %q: expected NAME=VALUE", assignment)
		}
		variables[name] = value
	}
	request, err := variables.ExpandRequest(request)
	return request, variables, err
}

func (f *readFlags) readJobRequest(cmd *cobra.Command) (rows.Request, error) {
	for flag, parameter := range jobParametersByFlag {
		if cmd.Flags().Changed(flag) {
			return rows.Request{}, fmt.Errorf("--%s conflicts with --job: set %q in the job", flag, parameter)
		}
	}
	text, err := readText(f.jobPath, cmd.InOrStdin(), maxJobMiB)
	if err != nil {
		return rows.Request{}, err
	}
	request, unused, err := rows.ParseJob(text, f.request)
	if err != nil {
		return request, fmt.Errorf("%s: %w", f.jobPath, err)
	}
	if len(unused) > 0 {
		cmd.PrintErrf("note: these parameters of the job have no effect: %q\n", unused)
	}
	return request, nil
}

func (f *readFlags) selectEncoder() (rows.Encoder, error) {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(f.outputPath), ".gz"), ".zst")
	switch format := strings.ToLower(f.format); {
	case format == "csv", format == "" && strings.HasSuffix(name, ".csv"):
		return &f.csvEncoder, nil
	case format == "" && slices.Contains([]string{".tsv", ".parquet", ".avro", ".xlsx"}, filepath.Ext(name)):
		return nil, fmt.Errorf("rows cannot be written as %s: end --out in .jsonl or .csv, or set --output", filepath.Ext(name))
	case format == "", format == "jsonl", format == "json":
		return new(rows.JSONLinesEncoder), nil
	}
	return nil, fmt.Errorf("--output must be jsonl or csv, got %q; to name a file, use --out", f.format)
}

// wrapReadError adds the flag or the job parameter that caused err.
func (f *readFlags) wrapReadError(err error) error {
	if errors.Is(err, rows.ErrTooManyRows) {
		return fmt.Errorf("the result has more than %d rows: raise --max-rows, or end --where with a LIMIT", f.request.MaxRows)
	}
	if argumentErr, ok := errors.AsType[*rows.ArgumentError](err); ok && f.jobPath != "" {
		if parameter := jobParametersByFlag[getFlagName(argumentErr)]; parameter != "" {
			return fmt.Errorf("%s: %s: %w", f.jobPath, parameter, argumentErr.Err)
		}
	}
	return wrapFlagError(err)
}

func wrapFlagError(err error) error {
	if argumentErr, ok := errors.AsType[*rows.ArgumentError](err); ok {
		return fmt.Errorf("--%s: %w", getFlagName(argumentErr), argumentErr.Err)
	}
	return err
}

func getFlagName(argumentErr *rows.ArgumentError) string {
	return strings.ReplaceAll(argumentErr.Argument, "_", "-")
}

func describeColumns(out io.Writer, columns []rows.Column) error {
	type description struct {
		Name  string     `json:"name"`
		Type  string     `json:"type"`
		Class rows.Class `json:"class"`
	}
	for _, column := range columns {
		line, err := json.Marshal(description{column.Name(), column.Type(), column.Class()})
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeRows(cmd *cobra.Command, out io.Writer, reader *rows.Reader, encoder rows.Encoder) error {
	bar := newProgress(cmd.ErrOrStderr(), "reading rows", false)
	defer bar.close()
	var writtenCount int64
	return reader.WriteRows(cmd.Context(), out, encoder, func(rowCount int64) {
		// Rows on the terminal show progress by themselves, and a bar would be interleaved with them.
		if _, onTerminal := out.(terminalWriter); !onTerminal {
			writtenCount += rowCount
			bar.setProgress(writtenCount, reader.RowCount)
		}
	})
}
