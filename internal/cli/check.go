package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

type checkFlags struct {
	inferFlags
	table, schemaFile, allowance, output string
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check FILE... (--table TABLE | --schema FILE)",
		Short: "Check whether files, or a contract, load into a table",
		Long: `Reads the files as bqschema_load does, and lists each column that would stop the
load, with its file and line. It loads nothing and runs no query.

The exit status is 2 if the files do not load, 1 on an error, and else 0.`,
		Example: `  bqschema check 'exports/*.csv' --table shop.orders
  bqschema check batch/ --schema schema.json --allow additive --output markdown`,
		RunE: f.runCheck,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.table, "table", "", "the live `table`: [PROJECT.]DATASET.TABLE")
	flags.StringVar(&f.schemaFile, "schema", "", "a `file` with the table's schema, instead of --table")
	flags.StringVar(&f.allowance, "allow", string(load.AllowNone), "the `changes` to the table to accept: none, additive or in-place")
	flags.StringVarP(&f.output, "output", "o", "text", "text, json or markdown")
	cmd.MarkFlagsOneRequired("table", "schema")
	cmd.MarkFlagsMutuallyExclusive("table", "schema")

	inferCommand := new(cobra.Command)
	f.registerFlags(inferCommand)
	f.stdin = cmd.InOrStdin
	inferCommand.Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(load.TypeSelectionOptions, strings.ReplaceAll(flag.Name, "-", "_")) {
			flags.AddFlag(flag)
		}
	})
	f.connection.registerFlags(cmd)
	return cmd
}

func (f *checkFlags) runCheck(cmd *cobra.Command, args []string) error {
	formatReport, isValid := checkFormatters[f.output]
	if !isValid {
		return fmt.Errorf("--output is text, json or markdown, not %q", f.output)
	}
	allowance := load.Allowance(f.allowance)
	if !slices.Contains([]load.Allowance{load.AllowNone, load.AllowAdditive, load.AllowInPlace}, allowance) {
		return fmt.Errorf("--allow is none, additive or in-place, not %q", f.allowance)
	}
	if f.schemaFile == "-" && slices.Contains(args, "-") {
		return errors.New("only one of the schema and the files can come from standard input")
	}
	options, err := f.buildOptions()
	if err != nil {
		return err
	}
	files, err := f.findFiles(cmd, args)
	if err != nil {
		return err
	}
	live, err := f.readDefinition(cmd)
	if err != nil {
		return err
	}
	release, err := convert.Spool(cmd.Context(), files)
	if err != nil {
		return err
	}
	defer release()
	bar := newProgress(cmd.ErrOrStderr(), "reading", true)
	options.Progress = bar.setProgress
	report, err := load.Check(cmd.Context(), files, options, live, allowance)
	bar.close()
	if err != nil {
		return err
	}
	err = writeText(cmd, "", formatReport(checkResult{report, cmp.Or(f.table, f.schemaFile), len(files)}))
	if err == nil && len(report.Problems) > 0 {
		return exitStatus(exitCheckFailed)
	}
	return err
}

func (f *checkFlags) readDefinition(cmd *cobra.Command) (definition table.Definition, err error) {
	if cmd.Flags().Changed("schema") {
		definition.Columns, err = readSchemaFile(f.schemaFile, cmd.InOrStdin())
	} else {
		definition, err = f.readLiveDefinition(cmd)
	}
	if err == nil && len(definition.Columns) == 0 {
		err = fmt.Errorf("%s has no columns", cmp.Or(f.table, f.schemaFile))
	}
	return definition, err
}

func (f *checkFlags) readLiveDefinition(cmd *cobra.Command) (table.Definition, error) {
	id, err := table.ParseID(f.table)
	if err != nil {
		return table.Definition{}, fmt.Errorf("--table: %w", err)
	}
	clients, err := f.connection.newClients(cmd)
	if err != nil {
		return table.Definition{}, err
	}
	id.Project = cmp.Or(id.Project, clients.BigQuery.Project())
	if id.Project == "" {
		return table.Definition{}, errors.New("no project: name it in --table, pass --project, or set GOOGLE_PROJECT")
	}
	live, err := clients.BigQuery.ReadTable(cmd.Context(), id)
	if err == nil {
		err = load.CheckDestination(live)
	}
	if err != nil {
		return table.Definition{}, fmt.Errorf("cannot check against %s: %w", id, err)
	}
	return live.Definition, nil
}
