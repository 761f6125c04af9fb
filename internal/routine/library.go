package routine

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

//go:embed library/*.sql
var libraryFiles embed.FS

// testsHeader separates the definition in a library file from its tests.
const testsHeader = "\n-- Tests\n"

// Library maps the name of each routine to its source file.
type Library map[string]string

// LoadUtilityLibrary returns the library that bqschema_utils deploys.
func LoadUtilityLibrary() Library {
	library := Library{}
	// Reading embedded files cannot fail.
	files, _ := fs.ReadDir(libraryFiles, "library")
	for _, file := range files {
		text, _ := libraryFiles.ReadFile("library/" + file.Name())
		library[strings.TrimSuffix(file.Name(), ".sql")] = Normalize(string(text))
	}
	return library
}

// Names returns the names of the routines, sorted.
func (l Library) Names() []string { return slices.Sorted(maps.Keys(l)) }

// SelectSources returns the sources of the named routines and of all that they call.
func (l Library) SelectSources(names []string, includeTests bool) (map[string]string, error) {
	dataset := Dataset{ID: "library"}
	all, err := Compile(l, Options{Dataset: dataset.ID})
	if err != nil {
		return nil, err
	}
	selected := map[ID]*Routine{}
	for _, name := range names {
		if l[name] == "" {
			return nil, fmt.Errorf("the library has no routine %q; it has %s", name, strings.Join(l.Names(), ", "))
		}
		all.routines[ID{dataset, name}].collectCallees(selected)
	}
	sources := map[string]string{}
	for id := range selected {
		sources[id.Name] = l[id.Name]
		if !includeTests {
			sources[id.Name], _, _ = strings.Cut(l[id.Name], testsHeader)
		}
	}
	return sources, nil
}
