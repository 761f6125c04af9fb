// Command terraform-provider-bqschema is the provider when Terraform starts it,
// and the bqschema command line otherwise.
package main

import (
	"context"
	"flag"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
	"github.com/bqschema/terraform-provider-bqschema/internal/provider"
)

// version is set at link time.
var version = "dev"

func main() {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	debug := flags.Bool("debug", false, "serve the provider for a debugger such as delve")
	noSubcommand := flags.Parse(os.Args[1:]) == nil && flags.NArg() == 0
	startedByTerraform := os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != ""

	if !noSubcommand || !startedByTerraform && !*debug {
		os.Exit(runCommandLine())
	}
	if err := provider.Serve(version, *debug); err != nil {
		log.Fatal(err)
	}
}

func runCommandLine() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second Ctrl-C ends a run that is blocked, for example on standard input.
	context.AfterFunc(ctx, stop)
	return cli.Run(ctx, version, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
}
