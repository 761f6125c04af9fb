package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// impacts is ordered least intrusive first.
var impacts = []schema.Impact{schema.InPlace, schema.NeedsDDL, schema.Breaking}

var impactLabels = map[schema.Impact]string{schema.InPlace: "in place", schema.NeedsDDL: "needs DDL", schema.Breaking: "breaking"}

func newDiffCommand() *cobra.Command {
	var output, failOn string
	cmd := &cobra.Command{
		Use:   "diff FROM TO",
		Short: "List the changes between two schemas, with the impact of each",
		Long: `List the changes from the schema FROM to the schema TO, by column path. Each is
marked as one that BigQuery makes in place, one that needs DDL, or a breaking
one that loses data or requires a rewrite of the table. A breaking change lists
the arguments with which bqschema_table carries it out.

A file contains a schema in JSON or YAML, or the output of "bq show --format=json" or of
"bqschema infer --output json". One of the two may be -, for standard input.

The exit status is 2 if a change reaches --fail-on, 1 on an error, and else 0.`,
		Example: `  bqschema diff old.json new.json
  bqschema infer --base-schema live.json samples/ | bqschema diff --fail-on any live.json -`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			write, isValid := map[string]func(io.Writer, []schema.Change) error{"text": writeChanges, "json": writeChangesJSON}[output]
			if !isValid {
				return fmt.Errorf("--output is text or json, not %q", output)
			}
			failing, isValid := map[string][]schema.Impact{"any": impacts, "ddl": impacts[1:], "breaking": impacts[2:], "never": nil}[failOn]
			if !isValid {
				return fmt.Errorf("--fail-on is any, ddl, breaking or never, not %q", failOn)
			}
			if args[0] == "-" && args[1] == "-" {
				return errors.New("only one of the two schemas can come from standard input")
			}
			from, fromErr := readSchemaFile(args[0], cmd.InOrStdin())
			to, toErr := readSchemaFile(args[1], cmd.InOrStdin())
			if err := errors.Join(fromErr, toErr); err != nil {
				return err
			}
			changes := schema.Diff(from, to)
			if err := write(cmd.OutOrStdout(), changes); err != nil {
				return err
			}
			if slices.ContainsFunc(changes, func(change schema.Change) bool { return slices.Contains(failing, change.Impact) }) {
				return exitStatus(exitCheckFailed)
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "text or json")
	cmd.Flags().StringVar(&failOn, "fail-on", "breaking", "the lowest impact that gives exit status 2: any, ddl, breaking or never")
	return cmd
}

func writeChanges(out io.Writer, changes []schema.Change) error {
	if len(changes) == 0 {
		_, err := fmt.Fprintln(out, "No changes.")
		return err
	}
	var text strings.Builder
	counts := map[schema.Impact]int{}
	for _, change := range changes {
		counts[change.Impact]++
		fmt.Fprintf(&text, "%-9s  %s", impactLabels[change.Impact], escapeControlCharacters(change.String()))
		if arguments := change.ListRequiredArguments(); len(arguments) > 0 {
			fmt.Fprintf(&text, " (requires %s)", strings.Join(arguments, " and "))
		}
		text.WriteByte('\n')
	}
	_, err := fmt.Fprintf(out, "%s\n%d in place, %d needing DDL, %d breaking.\n",
		text.String(), counts[schema.InPlace], counts[schema.NeedsDDL], counts[schema.Breaking])
	return err
}

func writeChangesJSON(out io.Writer, changes []schema.Change) error {
	reports := make([]schema.ChangeReport, len(changes))
	for i, change := range changes {
		reports[i] = change.Report()
	}
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), reports)
}
