package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

func newConvertCommand() *cobra.Command {
	var f inferFlags
	var outFile, schemaFile string
	cmd := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Write the records of the samples as JSON Lines that load into the inferred schema",
		Long: "Infers a schema as `bqschema infer` does with the same flags, then reads the files again and writes their\n" +
			"records, in order and with every digit, as JSON Lines that load into it with no load option.\n" +
			"Standard input (-) and other pipes are first copied to a temporary file.",
		Example: `  bqschema convert export.json --record-path data.items --out rows.jsonl --schema-out schema.json
  bqschema convert 'orders/*.csv' --time-zone Europe/Paris --out orders.jsonl.gz
  bqschema convert places.json --overrides 'point = { tuple = ["lng", "lat"] }'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := f.buildOptions()
			if err != nil {
				return err
			}
			files, err := f.findFiles(cmd, args)
			if err != nil {
				return err
			}
			if err := errors.Join(checkNotInput("--out", outFile, files), checkNotInput("--schema-out", schemaFile, files)); err != nil {
				return err
			}
			// The output is opened first, so that an invalid name fails before the files are read.
			return writeOutput(cmd, outFile, func(out io.Writer) error {
				release, err := convert.Spool(cmd.Context(), files)
				if err != nil {
					return err
				}
				defer release()
				result, err := runInference(cmd, files, options)
				if err != nil {
					return err
				}
				printWarnings(cmd, result.Findings)
				bar := newProgress(cmd.ErrOrStderr(), "converting", true)
				defer bar.close()
				if _, isTerminalOutput := out.(terminalWriter); !isTerminalOutput {
					options.Progress = bar.setProgress
				}
				if err := convert.Write(cmd.Context(), out, result.Result, result.Files, options); err != nil || schemaFile == "" {
					return err
				}
				return writeSchema(cmd, schemaFile, result)
			})
		},
	}
	cmd.Flags().StringVarP(&outFile, "out", "o", "", "the `file` to write, compressed if it ends in .gz or .zst (default standard output)")
	cmd.Flags().StringVar(&schemaFile, "schema-out", "", "also write the schema to this `file`")
	f.registerFlags(cmd)
	f.connection.registerFlags(cmd)
	return cmd
}

// checkNotInput keeps an output from replacing a sample. It also catches the result of
// an earlier run in an input directory, whose records would otherwise be duplicated.
func checkNotInput(flag, path string, files []source.File) error {
	output, _ := os.Stat(path)
	for i := 0; i < len(files) && output != nil && output.Mode().IsRegular(); i++ {
		if input, err := os.Stat(files[i].Name); err == nil && os.SameFile(input, output) {
			return fmt.Errorf("%s %s is one of the files to read: write to another name or directory", flag, path)
		}
	}
	return nil
}

func writeSchema(cmd *cobra.Command, path string, result *app.Inference) error {
	text, err := marshalIndented(result.Schema)
	if err != nil {
		return err
	}
	return writeText(cmd, path, text)
}
