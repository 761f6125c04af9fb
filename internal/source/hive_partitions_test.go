package source

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestParseHivePath_SelectsDirectories(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"branch=main/plain/a.json", "branch=main/y=1/m=2/a.json", "branch=main/lake/y=1/batch/a.json"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	workingDirectory := filepath.Join(root, "branch=main")
	t.Chdir(workingDirectory)
	for entry, expected := range map[string][]string{
		"plain":                 nil,
		"plain/a.json":          nil,
		"y=1":                   {"y", "m"},
		"y=1/m=2/a.json":        {"y", "m"},
		"y=*/*/*.json":          {"y", "m"},
		"lake":                  {"y"},
		"lake/y=1":              {"y"},
		"lake/y=1/batch/a.json": nil,
	} {
		for _, entry := range []string{entry, filepath.Join(workingDirectory, entry)} {
			files, err := Finder{}.Find(t.Context(), []string{entry})
			if err != nil {
				t.Fatal(err)
			}
			var keys []string
			for _, partition := range files[0].ParseHivePath().Partitions {
				keys = append(keys, partition.Key)
			}
			if !slices.Equal(keys, expected) {
				t.Errorf("%s has the keys %v, expected %v", entry, keys, expected)
			}
		}
	}
}

func TestParseHivePath_DecodesValues(t *testing.T) {
	path := File{Name: "gs://lake/env=prod/t/at=10%3A30/a%20b=x+y=z/off=10%/n=__HIVE_DEFAULT_PARTITION__/e=/k=v.json"}.ParseHivePath()
	expected := []HivePartition{
		{Key: "at", Value: "10:30"}, {Key: "a b", Value: "x+y=z"}, {Key: "off", Value: "10%"}, {Key: "n", IsNull: true}, {Key: "e"},
	}
	if !slices.Equal(path.Partitions, expected) || path.Prefix != "gs://lake/env=prod/t/" || len(path.Ignored) != 1 {
		t.Errorf("got %+v", path)
	}
}
