// Package cli is the bqschema command: a thin front over the packages that the
// provider uses.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
)

// Exit statuses that every subcommand shares.
const (
	exitFailure = 1
	// exitCheckFailed differs from exitFailure, so that CI can distinguish a negative result from an error.
	exitCheckFailed = 2
	exitInterrupted = 130
)

// Streams are the standard streams of one run.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// exitStatus ends a run that has already printed its result.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Run executes one command line and returns its exit status.
func Run(ctx context.Context, version string, args []string, streams Streams) int {
	root := &cobra.Command{
		Use:           "bqschema",
		Short:         "Infer BigQuery schemas from sample files, compare them, convert or read rows, and test SQL routines",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newInferCommand(), newConvertCommand(), newReadCommand(), newDiffCommand(), newCheckCommand(), newTestCommand())
	root.SetArgs(args)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)

	err := root.ExecuteContext(ctx)
	var status exitStatus
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case ctx.Err() != nil:
		_, _ = fmt.Fprintln(streams.Err, "bqschema: interrupted")
		return exitInterrupted
	}
	_, _ = fmt.Fprintln(streams.Err, "bqschema:", escapeControlCharacters(diag.FormatError(err, formatAsFlag)))
	return exitFailure
}
