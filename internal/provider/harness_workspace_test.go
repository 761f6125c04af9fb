package provider

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

// workspace runs whole Terraform processes against a built provider and a sandbox.
type workspace struct {
	b              *backend
	dir, cliConfig string
	// env has further environment variables, as NAME=value.
	env []string
}

// terraformRun is a finished command. Its CPU time includes the providers'.
type terraformRun struct {
	output    string
	wall, cpu time.Duration
}

// buildProvider builds the provider once per test run, and returns a CLI configuration that uses it.
func buildProvider(t testing.TB) string {
	t.Helper()
	if err := buildProviderOnce(); err != nil {
		t.Fatal(err)
	}
	return writeDevOverrides(t, buildDirectory)
}

// buildDirectory is created and removed by TestMain.
var buildDirectory string

var buildProviderOnce = sync.OnceValue(func() error {
	if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", buildDirectory, repositoryRoot).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

// writeDevOverrides returns a CLI configuration under which the provider in dir and
// hashicorp/google run without `init`, so that no time is spent on checksums.
func writeDevOverrides(t testing.TB, dir string) string {
	t.Helper()
	overrides := fmt.Sprintf("%q = %q\n", "bqschema/bqschema", dir)
	if google := findGoogleProvider(); google != "" {
		overrides += fmt.Sprintf("%q = %q\n", googleSource, filepath.Dir(google))
	}
	cliConfig := filepath.Join(t.TempDir(), "overrides.tfrc")
	if err := os.WriteFile(cliConfig, []byte("provider_installation {\n dev_overrides {\n"+overrides+"}\n}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return cliConfig
}

func newWorkspace(t testing.TB, cliConfig string) workspace {
	t.Helper()
	return workspace{b: newSandbox(t), dir: t.TempDir(), cliConfig: cliConfig}
}

func (w workspace) writeFile(name, content string) {
	w.b.must(os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
}

func (w workspace) newCommand(args ...string) *exec.Cmd {
	command := exec.CommandContext(w.b.t.Context(), os.Getenv("TF_ACC_TERRAFORM_PATH"), args...)
	command.Dir = w.dir
	command.Env = slices.Concat(os.Environ(), w.env, []string{"TF_CLI_CONFIG_FILE=" + w.cliConfig, "TF_CLI_ARGS=-no-color"})
	return command
}

// runTerraform runs a command that must succeed.
func (w workspace) runTerraform(args ...string) terraformRun {
	w.b.t.Helper()
	command, started := w.newCommand(args...), time.Now()
	output, err := command.CombinedOutput()
	if err != nil {
		w.b.t.Fatalf("%v\n%s", err, output)
	}
	return terraformRun{string(output), time.Since(started), command.ProcessState.UserTime() + command.ProcessState.SystemTime()}
}
