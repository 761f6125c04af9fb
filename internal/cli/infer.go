package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
)

const defaultInferOutput = "schema"

// outputFormatters format a result, by the value of --output. The table is the name that ddl and hcl use.
var outputFormatters = map[string]func(result *app.Inference, table string) (string, error){
	defaultInferOutput: formatSchema,
	"json":             formatReport,
	"tree":             adaptOutput(formatTree),
	"hcl":              formatHCL,
	"ddl":              formatDDL,
	"sql":              func(result *app.Inference, _ string) (string, error) { return result.BuildSelectSQL() },
	"shape":            adaptOutput(formatShape),
}

// adaptOutput adapts a formatter that uses no table name and cannot fail.
func adaptOutput(write func(*app.Inference) string) func(*app.Inference, string) (string, error) {
	return func(result *app.Inference, _ string) (string, error) { return write(result), nil }
}

func newInferCommand() *cobra.Command {
	var f inferFlags
	var sourceTable sourceTableFlags
	var output, table string
	outputNames := slices.Sorted(maps.Keys(outputFormatters))
	cmd := &cobra.Command{
		Use:   "infer FILE...",
		Short: "Print a BigQuery schema that stores every record of the samples",
		Long: "Reads every record of the files, directories, globs and gs:// URIs (- is standard input), and prints a\n" +
			"BigQuery schema that stores them all unchanged. Findings and progress go to standard error.",
		Example: `  bqschema infer events.jsonl.gz > schema.json
  bqschema infer 'samples/**/*.json' --record-path data.items --output tree
  bqschema infer orders.csv --overrides 'total = { type = "NUMERIC(12, 2)" }' --output ddl --table shop.orders
  bqschema infer --source-table raw.events --column payload --sample-percent 1`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := decide.NormalizeChoice("--output", &output, outputNames); err != nil {
				return err
			}
			if parts := strings.Split(table, "."); output == "hcl" && (len(parts) < 2 || slices.Contains(parts, "")) {
				return fmt.Errorf("--table %q: write DATASET.TABLE or PROJECT.DATASET.TABLE", table)
			}
			if output == "sql" && sourceTable.table == "" {
				return errors.New("--output sql needs --source-table: the query reads a table's JSON column")
			}
			result, err := inferSamples(cmd, &f, sourceTable, args)
			if err != nil {
				return err
			}
			if scans := result.Scans; scans != nil {
				cmd.PrintErrf("note: scans: %d, bytes billed: %d, rows downloaded: %d\n", scans.ScanCount, scans.BytesBilled, scans.DownloadedRowCount)
			}
			text, err := outputFormatters[output](result, table)
			if err != nil {
				return err
			}
			if output != "tree" {
				printFindings(cmd, result.Findings)
			}
			return writeText(cmd, "", text)
		},
	}
	f.registerFlags(cmd)
	cmd.Flags().StringVar(&output, "output", defaultInferOutput, "the output `format`: "+strings.Join(outputNames, ", "))
	cmd.Flags().StringVar(&table, "table", "my_dataset.my_table", "the table's `name` in --output ddl and hcl")
	sourceTable.registerFlags(cmd)
	f.connection.registerFlags(cmd)
	return cmd
}
