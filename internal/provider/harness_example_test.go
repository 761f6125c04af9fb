package provider

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// readExampleBlocks returns the .tf files of a directory under examples/ as one text,
// with path.module pointing at that directory. It omits terraform and provider
// blocks, which the test supplies, and the import-*.tf files. Unless dataset is
// empty, it replaces every dataset_id that is written as a string.
func readExampleBlocks(t testing.TB, directory, dataset string) string {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join(repositoryRoot, "examples", directory))
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.tf"))
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "import-") })
	if len(paths) == 0 {
		t.Fatalf("no .tf files in %s", dir)
	}
	var text strings.Builder
	for _, path := range paths {
		text.WriteString(adaptExample(t, path, dataset))
	}
	dir = filepath.ToSlash(dir)
	return strings.NewReplacer("${path.module}", dir, "path.module", strconv.Quote(dir)).Replace(text.String())
}

func adaptExample(t testing.TB, path, dataset string) string {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	file, diags := hclwrite.ParseConfig(source, path, hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	for _, block := range file.Body().Blocks() {
		if block.Type() == "terraform" || block.Type() == "provider" {
			file.Body().RemoveBlock(block)
		}
		id := block.Body().GetAttribute("dataset_id")
		if dataset != "" && id != nil && id.Expr().BuildTokens(nil)[0].Type == hclsyntax.TokenOQuote {
			block.Body().SetAttributeValue("dataset_id", cty.StringVal(dataset))
		}
	}
	return string(file.Bytes()) + "\n"
}

func readExampleFile(b *backend, name string) string {
	text, err := os.ReadFile(filepath.Join(repositoryRoot, "examples", name))
	b.must(err)
	return string(text)
}

// withoutProtection lets a test destroy the tables of an example.
func withoutProtection(config string) string {
	lines := strings.Split(config, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, `resource "bqschema_table"`) {
			lines[i] += "\n" + unprotected
		}
	}
	return strings.Join(lines, "\n")
}
