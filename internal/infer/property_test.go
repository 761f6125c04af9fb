package infer_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

const propertyCaseCount = 400

// listSortedTypes returns the parts of a result that must not depend on reading order.
func listSortedTypes(result *infer.Result) []string {
	types := []string{fmt.Sprint("loads_as_is ", result.LoadsAsIs)}
	for path, field := range result.Schema.All() {
		types = append(types, fmt.Sprintf("%s %s %+v", strings.ToLower(path), field.Summary(), *field.Statistics))
	}
	slices.Sort(types)
	return types
}

func TestProperty_RecordsLoadUnchanged(t *testing.T) {
	loaded, types := 0, map[schema.Type]bool{}
	checkGeneratedFiles(t, func(t *rapid.T, _ *generator, files []string, options infer.Options) {
		result, err := infer.Run(t.Context(), newJSONFiles(files...), options)
		if err != nil {
			t.Fatal(err)
		}
		if !result.LoadsAsIs {
			return
		}
		if err := checkLoadsUnchanged(result.Schema, result.LoadOptions, files...); err != nil {
			t.Errorf("%v\n%s", err, formatColumns(result.Schema))
		}
		loaded++
		for _, field := range result.Schema.All() {
			types[field.Type] = true
		}
	})
	const inferableTypeCount = 12
	if !t.Failed() && (loaded < propertyCaseCount/2 || len(types) < inferableTypeCount) {
		t.Errorf("only %d cases were loaded, with the types %v", loaded, types)
	}
}

func TestProperty_TypesAreIndependentOfOrder(t *testing.T) {
	checkGeneratedFiles(t, func(t *rapid.T, g *generator, files []string, options infer.Options) {
		result, err := inferWithAllWorkerCounts(t, newJSONFiles(files...), options)
		if err != nil {
			t.Fatal(err)
		}
		records := slices.Collect(strings.Lines(strings.Join(files, "")))
		g.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		options.WorkerCount, options.ChunkSize = 1+g.IntN(6), 16<<g.IntN(10)
		shuffled, err := infer.Run(t.Context(), newJSONFiles(g.splitIntoFiles(records)...), options)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(listSortedTypes(result), listSortedTypes(shuffled)); diff != "" {
			t.Error(diff)
		}
	})
}

// A table keeps a live type wherever the shape lists it as compatible.
func TestProperty_CompatibleTypesRepresentSamples(t *testing.T) {
	checkGeneratedFiles(t, func(t *rapid.T, g *generator, files []string, options infer.Options) {
		result, err := infer.Run(t.Context(), newJSONFiles(files...), options)
		if err != nil {
			t.Fatal(err)
		}
		if !result.LoadsAsIs {
			return
		}
		live := result.Schema.Clone()
		for _, field := range live.All() {
			other := schema.Field{Name: field.Name, Mode: field.Mode, Type: pickOne(g, schema.Types...)}
			if len(field.Statistics.CompatibleTypes) > 0 {
				other.Type = pickOne(g, field.Statistics.CompatibleTypes...)
			}
			if other.Type == schema.Numeric && g.isOneIn(2) {
				other.Precision, other.Scale = 9+g.Int64N(20), g.Int64N(10)
			}
			// A number that JSON would round requires conversion.
			if other.Type != schema.JSON && other.CheckDefinition() == nil && other.CanRepresent(*field) {
				*field = other
			}
		}
		if err := checkLoadsUnchanged(live, result.LoadOptions, files...); err != nil {
			t.Errorf("%v\n%s", err, formatColumns(live))
		}
	})
}

var expectedBaseSchemaError = regexp.MustCompile("RECORD|this name|twice|duplicate key")

func TestProperty_BaseSchemaIsOnlyExtended(t *testing.T) {
	checkGeneratedFiles(t, func(t *rapid.T, _ *generator, files []string, options infer.Options) {
		first, err := infer.Run(t.Context(), newJSONFiles(files[0]), options)
		if err != nil {
			t.Fatal(err)
		}
		if options.BaseSchema, err = schema.Parse(first.Schema.JSON()); err != nil {
			t.Fatal(err)
		}
		repeated, err := infer.Run(t.Context(), newJSONFiles(files[0]), options)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(formatColumns(first.Schema), formatColumns(repeated.Schema)); diff != "" || first.LoadsAsIs != repeated.LoadsAsIs {
			t.Fatalf("its own samples change a schema, or loads_as_is: %s", diff)
		}

		extended, err := infer.Run(t.Context(), newJSONFiles(files...), options)
		if err != nil {
			if !expectedBaseSchemaError.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		columns, warnings := extended.Schema.Columns(), formatFindings(extended.Findings)
		for path, field := range options.BaseSchema.All() {
			if columns[path] != field.Summary() && (columns[path] == "" || !strings.Contains(warnings, "base_type_changed! "+path)) {
				t.Errorf("%s went from %s to %q without a warning", path, field.Summary(), columns[path])
			}
		}
		if extended.LoadsAsIs && !keepsFirstDuplicate(extended) {
			if err := checkLoadsUnchanged(extended.Schema, extended.LoadOptions, files...); err != nil {
				t.Errorf("%v\n%s", err, formatColumns(extended.Schema))
			}
		}
	})
}

// An override that a sample contradicts is an error, so every accepted override must load.
func TestProperty_AcceptedOverridesRepresentSamples(t *testing.T) {
	loaded := 0
	checkGeneratedFiles(t, func(t *rapid.T, g *generator, files []string, options infer.Options) {
		plain, err := infer.Run(t.Context(), newJSONFiles(files...), options)
		if err != nil {
			t.Fatal(err)
		}
		if g.isOneIn(3) {
			options.BaseSchema, _ = schema.Parse(plain.Schema.JSON())
		}
		options.Overrides = decide.Overrides{}
		for range 1 + g.IntN(2) {
			c := pickOne(g, slices.Collect(format.AllColumns(plain.Columns))...)
			options.Overrides[pickOne(g, c.Path, c.Path, c.Path, "**."+c.Name, c.Path+".new")] = g.generateOverride()
		}
		result, err := inferWithAllWorkerCounts(t, newJSONFiles(files...), options)
		if err != nil || !result.LoadsAsIs || keepsFirstDuplicate(result) {
			return
		}
		if err := checkLoadsUnchanged(result.Schema, result.LoadOptions, files...); err != nil {
			t.Errorf("%v\n%+v\n%s", err, options.Overrides, formatColumns(result.Schema))
		}
		loaded++
	})
	if !t.Failed() && loaded < propertyCaseCount/10 {
		t.Errorf("only %d cases were loaded", loaded)
	}
}
