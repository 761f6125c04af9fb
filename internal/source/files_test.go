package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// createWorkingDirectory makes a new directory of empty files the working directory.
func createWorkingDirectory(t *testing.T, names ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range names {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func findNames(t *testing.T, entries ...string) string {
	t.Helper()
	files, err := Finder{}.Find(t.Context(), entries)
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, file := range files {
		names = append(names, filepath.ToSlash(file.Name))
	}
	return strings.Join(names, " ")
}

func TestFind_LocalEntries(t *testing.T) {
	createWorkingDirectory(t, "b.json", "a.json", "a[1].json", "a1.json", "run[2]/x.json", "empty/.keep",
		"logs/z.jsonl.gz", "logs/2024/y.jsonl.gz", "logs/2024/x.csv", "logs/2024/_SUCCESS",
		"logs/_delta_log/0.json", "logs/z.md5", "logs/README.md", "logs/.DS_Store", "logs/.cache/w.jsonl.gz")
	absolute, _ := filepath.Abs("a.json")
	for entries, expected := range map[string]string{
		"b.json a.json ./b.json": "a.json b.json",
		"a.json " + absolute:     filepath.ToSlash(absolute),
		"?.json":                 "a.json b.json",
		"{a,b}.json":             "a.json b.json",
		"a[0-9].json":            "a1.json",
		"a[1].json":              "a[1].json",
		"run[2]/*.json":          "run[2]/x.json",
		"logs":                   "logs/2024/x.csv logs/2024/y.jsonl.gz logs/z.jsonl.gz",
		"logs/*":                 "logs/z.jsonl.gz",
		"./logs/**/*.jsonl.gz":   "logs/2024/y.jsonl.gz logs/z.jsonl.gz",
		"logs/../l*/2024/*.csv":  "logs/2024/x.csv",
		"l*/_delta_log/*":        "logs/_delta_log/0.json",
		"logs/.c*/*":             "logs/.cache/w.jsonl.gz",
		"logs/README.md":         "logs/README.md",
	} {
		if actual := findNames(t, strings.SplitN(entries, " ", 3)...); actual != expected {
			t.Errorf("%s: got %s, expected %s", entries, actual, expected)
		}
	}
	for entry, expected := range map[string]string{
		"c.json":                     "c.json matches no file",
		"*.avro":                     "*.avro matches no file",
		"missing/**":                 "missing/** matches no file",
		"empty":                      "empty matches no file",
		"a[.json":                    "a[.json",
		"":                           "a file name is empty",
		"https://example.com/a.json": "use a local path or a gs:// URI",
	} {
		if actual := findNames(t, "a.json", entry); !strings.Contains(actual, expected) {
			t.Errorf("%s: got %s, expected %s", entry, actual, expected)
		}
	}
	if actual := findNames(t); !strings.Contains(actual, "no files were given") {
		t.Errorf("without entries: %s", actual)
	}
}

func TestFind_FollowsFileSymlinksOnly(t *testing.T) {
	createWorkingDirectory(t, "kept/a.json", "samples/b.json")
	for link, target := range map[string]string{"samples/a.json": "../kept/a.json", "samples/loop": ".", "current": "samples"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	for _, directory := range []string{"samples", "current"} {
		if actual := findNames(t, directory); actual != directory+"/a.json "+directory+"/b.json" {
			t.Errorf("got %s", actual)
		}
	}
}
