package provider

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/offline"
)

// requiredProviders starts every configuration under test.
const requiredProviders = `
terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}
`

const (
	repositoryRoot = "../.."
	googleSource   = "registry.terraform.io/hashicorp/google"
)

var providerFactories = map[string]func() (tfprotov6.ProviderServer, error){
	"bqschema": func() (tfprotov6.ProviderServer, error) { return NewServer("test"), nil },
}

// realProject names the Google Cloud project of `make testacc`. Without one the
// tests use the sandbox and stay on loopback.
func realProject() string { return os.Getenv("BQSCHEMA_TEST_PROJECT") }

func TestMain(m *testing.M) {
	binary, err := findTerraform()
	if err != nil {
		log.Fatal(err)
	}
	cliConfig, err := writeCLIConfig()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.Remove(cliConfig) }()
	buildDirectory, err = os.MkdirTemp("", "bqschema-build-")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(buildDirectory) }()
	// With a path given, terraform-plugin-testing never downloads a binary.
	env := []string{
		"TF_ACC_TERRAFORM_PATH=" + binary, "TF_ACC_PROVIDER_NAMESPACE=bqschema", "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + cliConfig,
	}
	if target, err := filepath.EvalSymlinks(binary); err == nil && strings.HasPrefix(filepath.Base(target), "tofu") {
		env = append(env, "TF_ACC_PROVIDER_HOST=registry.opentofu.org")
	}
	if realProject() == "" {
		guard := offline.Start()
		defer guard.Close()
		if err := guard.Enclose(); err != nil {
			log.Panic(err)
		}
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			log.Panic(err)
		}
	}
	m.Run()
}

func findTerraform() (string, error) {
	tools := filepath.Join(repositoryRoot, ".tools", "bin")
	candidates := []string{"terraform", "tofu", filepath.Join(tools, "terraform"), filepath.Join(tools, "tofu")}
	if configured := os.Getenv("TF_ACC_TERRAFORM_PATH"); configured != "" {
		candidates = []string{configured}
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(found)
		}
	}
	return "", errors.New("no terraform or tofu found: run `make test`, which installs one, or set TF_ACC_TERRAFORM_PATH")
}

// findGoogleProvider is the binary of hashicorp/google that `make test` installs, or empty.
func findGoogleProvider() string {
	link, _ := filepath.Abs(filepath.Join(repositoryRoot, ".tools", "bin", "terraform-provider-google"))
	binary, _ := filepath.EvalSymlinks(link)
	return binary
}

// writeCLIConfig makes `terraform init` find hashicorp/google on disk, without a registry request.
func writeCLIConfig() (string, error) {
	var settings string
	if mirror, _, found := strings.Cut(findGoogleProvider(), "registry.terraform.io"); found {
		settings = fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
	}
	file, err := os.CreateTemp("", "bqschema-*.tfrc")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(settings)
	return file.Name(), errors.Join(err, file.Close())
}

// runSteps runs steps through the real Terraform binary, under plain `go test`.
// Each step's Config starts with requiredProviders, as backend.config's does.
func runSteps(t *testing.T, steps ...resource.TestStep) {
	t.Helper()
	runCase(t, resource.TestCase{Steps: steps})
}

// runCase is runSteps for a test that needs more of resource.TestCase.
func runCase(t *testing.T, test resource.TestCase) {
	t.Helper()
	test.ProtoV6ProviderFactories = providerFactories
	if slices.ContainsFunc(test.Steps, func(step resource.TestStep) bool { return strings.Contains(step.Config, googleSource) }) {
		test.ExternalProviders = map[string]resource.ExternalProvider{"google": {Source: googleSource}}
	}
	resource.UnitTest(t, test)
}

// matchError matches an error that contains the phrases in order, however
// Terraform wrapped its lines.
func matchError(phrases ...string) *regexp.Regexp {
	patterns := make([]string, len(phrases))
	for i, phrase := range phrases {
		patterns[i] = strings.Join(strings.Fields(regexp.QuoteMeta(phrase)), `\s+`)
	}
	return regexp.MustCompile("(?s)" + strings.Join(patterns, ".*"))
}

// writeSample writes a file to a new directory, and returns its path as an HCL string.
func writeSample(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%q", filepath.ToSlash(path))
}

func expectEqual[T any](t testing.TB, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}
