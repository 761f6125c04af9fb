package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// maxOverridesMiB allows a description for every column of the largest table.
const maxOverridesMiB = 64

// inferFlags are the arguments of bqschema_inferred.
type inferFlags struct {
	connection connectionFlags
	parsed     infer.Options
	baseSchema string
	overrides  []string
	stdin      func() io.Reader
}

func (f *inferFlags) registerFlags(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.parsed
	flags.SortFlags, f.stdin = false, cmd.InOrStdin
	registerChoice := func(value *string, name, usage string, choices []string) {
		flags.StringVar(value, name, choices[0], usage+": "+strings.Join(choices, ", "))
	}
	flags.StringVar(&o.Format, "format", "", strings.Join(infer.ListFormatNames(), ", ")+" (default by name and content)")
	flags.StringVar(&o.RecordPath, "record-path", "",
		"the `path` of the records in an envelope, such as data.items, or * for an object's values")
	flags.StringVar(&o.RootType, "root-type", "", "the `name` of the message, record or schema of a contract that describes the records")
	flags.StringSliceVar(&o.ImportPaths, "import-paths", nil, "`directories` with the files that a contract refers to; repeatable")
	flags.StringVar(&o.Sheet, "sheet", "", "the `name` of the worksheet to read in each workbook (default the only one with data)")
	registerCSVFlags(flags, &o.CSV)
	flags.StringVar(&o.Encoding, "encoding", "", "the `name` of the files' encoding (default UTF-8, or by byte order mark)")
	flags.StringVar(&o.TimeZone, "time-zone", "", "make times without a zone TIMESTAMP, in this `zone`")
	registerChoice(&o.DecimalType, "decimal-type", "the `type` for numbers with a point", decide.DecimalTypes)
	registerChoice(&o.ColumnNames, "column-names", "the `style` of column names", decide.NamingStyles)
	registerChoice(&o.NestedArrays, "nested-arrays", "the `mode` for arrays of arrays", decide.NestedArrayModes)
	registerChoice(&o.OnConflict, "on-conflict", "the `action` for values of different types", decide.ConflictModes)
	o.HivePartitioning = flags.Bool("hive-partitioning", true, "make typed columns of key=value directories")
	flags.BoolVar(&o.AsIsOnly, "as-is-only", false, "never choose a type that needs conversion")
	flags.Int64Var(&o.MaxBadRecords, "max-bad-records", 0, "skip up to this `number` of bad records")
	flags.StringVar(&f.baseSchema, "base-schema", "", "a schema to extend: a `file`, or the text itself")
	flags.StringArrayVar(&f.overrides, "overrides", nil, "overrides by column path, as HCL or JSON: a `file`, or the text itself; repeatable")
}

// buildOptions completes the options from the files that flags name.
func (f *inferFlags) buildOptions() (options infer.Options, err error) {
	options = f.parsed
	if isInlineText(f.baseSchema) {
		options.BaseSchema, err = schema.Parse(f.baseSchema)
	} else if f.baseSchema != "" {
		options.BaseSchema, err = readSchemaFile(f.baseSchema, f.stdin())
	}
	if err != nil {
		return options, fmt.Errorf("--base-schema: %w", err)
	}
	for _, flag := range f.overrides {
		if err := f.addOverrides(&options.Overrides, flag); err != nil {
			return options, fmt.Errorf("--overrides: %w", err)
		}
	}
	return options, options.Check()
}

// isInlineText distinguishes inline text from a file name: it has a bracket or an equals
// sign, and names no file.
func isInlineText(value string) bool {
	_, err := os.Stat(value)
	return err != nil && strings.ContainsAny(value, "[{=")
}

func (f *inferFlags) addOverrides(overrides *decide.Overrides, flag string) (err error) {
	text := []byte(flag)
	if !isInlineText(flag) {
		if text, err = readText(flag, f.stdin(), maxOverridesMiB); err != nil {
			return err
		}
	}
	if text, err = hcltext.ObjectAsJSON(text); err != nil {
		return err
	}
	return overrides.Add(text)
}

// findFiles lists the files that the arguments name.
func (f *inferFlags) findFiles(cmd *cobra.Command, args []string) ([]source.File, error) {
	finder := source.Finder{Stdin: cmd.InOrStdin()}
	for _, arg := range args {
		if finder.Buckets != nil || !strings.HasPrefix(arg, source.BucketScheme) {
			continue
		}
		clients, err := f.connection.newClients(cmd)
		if err != nil {
			return nil, err
		}
		finder.Buckets = clients.Buckets
	}
	return finder.Find(cmd.Context(), args)
}

// runInference reads the files, with a progress bar.
func runInference(cmd *cobra.Command, files []source.File, options infer.Options) (*app.Inference, error) {
	bar := newProgress(cmd.ErrOrStderr(), "reading", true)
	defer bar.close()
	options.Progress = bar.setProgress
	return app.InferFromFiles(cmd.Context(), files, options)
}
