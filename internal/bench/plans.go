package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
)

// plan is a Terraform configuration in which local.path is the input.
type plan struct{ name, blocks string }

// newPlanSuite times inference as Terraform runs it. Resident is that of the largest process.
func newPlanSuite() suite {
	const sources = "data \"bqschema_inferred\" \"x\" {\ncount = %d\nfiles = [local.path]\n}"
	dataSource := &plan{"data source", fmt.Sprintf(sources, 1)}
	tenSources := &plan{"ten data sources", fmt.Sprintf(sources, 10)}
	function := &plan{"function", `output "x" { value = provider::bqschema::infer(file(local.path)) }`}
	newLogInput := func(megabytes float64) input {
		return input{name: "container-logs.jsonl", megabytes: megabytes, writeRecord: writeContainerLog}
	}
	return suite{"terraform", []benchCase{
		{plan: dataSource, input: newLogInput(0.02)},
		{plan: dataSource, input: newLogInput(600)},
		{plan: tenSources, input: newLogInput(600)},
		{plan: dataSource, input: newUntunedCSVSuite().cases[0].input},
		{plan: function, input: newLogInput(0.02)},
		{plan: function, input: newLogInput(20)},
	}}
}

// prepareCommand returns the command to time. For a plan, it first creates the workspace.
func (c *config) prepareCommand(bc benchCase, path string) (program string, args []string, err error) {
	if bc.plan == nil {
		return c.binary, bc.args(path), nil
	}
	dir, dirErr := filepath.Abs(filepath.Join(c.inputDirectory, "workspace"))
	binary, binaryErr := filepath.Abs(c.binary)
	path, pathErr := filepath.Abs(path)
	if err := errors.Join(dirErr, binaryErr, pathErr); err != nil {
		return "", nil, err
	}
	settings := fmt.Sprintf("provider_installation {\ndev_overrides { \"bqschema/bqschema\" = %q }\n}\n", dir)
	configuration := fmt.Sprintf("terraform {\nrequired_providers { bqschema = { source = \"bqschema/bqschema\" } }\n}\n"+
		"locals { path = %s }\n%s\n", hcltext.Quote(path), bc.plan.blocks)
	return c.terraform, []string{"-chdir=" + dir, "plan"}, errors.Join(
		os.RemoveAll(dir),
		os.Mkdir(dir, 0o750),
		os.Symlink(binary, filepath.Join(dir, "terraform-provider-bqschema")),
		os.WriteFile(filepath.Join(dir, "main.tf"), []byte(configuration), 0o600),
		os.WriteFile(filepath.Join(dir, "settings.tfrc"), []byte(settings), 0o600),
		os.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(dir, "settings.tfrc")),
	)
}
