package infer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// Whatever inference accepts must load once converted, with no option and no value changed.
func TestConvert_RecordsLoadUnchanged(t *testing.T) {
	neededIt := 0
	checkGeneratedFiles(t, func(t *rapid.T, g *generator, files []string, options infer.Options) {
		result, err := infer.Run(t.Context(), newJSONFiles(files[0]), options)
		if err != nil {
			t.Fatal(err)
		}
		if g.isOneIn(3) {
			options.BaseSchema, _ = schema.Parse(result.Schema.JSON())
		}
		c := pickOne(g, slices.Collect(format.AllColumns(result.Columns))...)
		if g.isOneIn(2) {
			override := g.generateOverride()
			override.Format = ""
			options.Overrides = decide.Overrides{c.Path: override}
		}
		options.ColumnNames, options.WorkerCount, options.ChunkSize = pickOne(g, decide.NamingStyles...), 1+g.IntN(4), 16<<g.IntN(10)
		if result, err = infer.Run(t.Context(), newJSONFiles(files...), options); err != nil || keepsFirstDuplicate(result) {
			return
		}
		if err := convertsUnchanged(t, result, options, strings.Join(files, "")); err != nil {
			t.Errorf("%v\n%+v\n%s", err, options.Overrides, formatColumns(result.Schema))
		}
		if !result.LoadsAsIs {
			neededIt++
		}
	})
	if !t.Failed() && neededIt < propertyCaseCount/5 {
		t.Errorf("only %d feeds needed converting", neededIt)
	}
}

// FuzzConvert checks the same property for the rewriter, which does not validate its input.
func FuzzConvert(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(newGenerator(15).generateRecords([]generatedField{{"id", seed}, {"n", seed}}, []uint64{seed})[0], uint8(seed))
	}
	f.Add(`{"@a":[[1,2],[3,4e0]],"b":{"\u0063":"\\\"\\"} ,"d":[1e400,null]}`+"\n"+`{"t":"2024-01-31T12:00:00","@a":[ [ ] ]}`, uint8(1))
	f.Add(`{"p":[[[1.5,2],[3,null]]],"n":12345678901234567890.10}`, uint8(14))
	f.Fuzz(func(t *testing.T, text string, choices uint8) {
		options := infer.Options{WorkerCount: 1, ChunkSize: 64}
		options.NestedArrays, options.TimeZone = decide.NestedArrayModes[choices%3], []string{"", "UTC"}[choices/3%2]
		if choices/6%2 == 0 && strings.Contains(text, `"p"`) {
			options.Overrides = decide.Overrides{"p": {Tuple: []string{"x", "y"}}}
		}
		result, err := infer.Run(t.Context(), newJSONFiles(text), options)
		if err != nil || result.Files[0].HasBOM || keepsFirstDuplicate(result) {
			return
		}
		if err := convertsUnchanged(t, result, options, text); err != nil {
			t.Errorf("%v\n%s", err, formatColumns(result.Schema))
		}
	})
}

func convertsUnchanged(t testingT, result *infer.Result, options infer.Options, samples string) error {
	var lines strings.Builder
	if err := convert.Write(t.Context(), &lines, result, result.Files, options); err != nil {
		return err
	}
	var fields []data.Field
	if err := json.Unmarshal([]byte(result.Schema.JSON()), &fields); err != nil {
		return err
	}
	loaded, err := load.ReadFiles(fields, load.Options{SourceFormat: load.JSON}, load.Source{Content: []byte(lines.String())})
	if err != nil {
		return err
	}
	var records []jsonNode
	for in := jsontext.NewDecoder(strings.NewReader(samples), jsontext.AllowDuplicateNames(true)); in.PeekKind() != 0; {
		record, err := readJSONNode(in)
		if err != nil {
			return err
		}
		records = append(records, record)
		if record.kind == '[' {
			records = append(records[:len(records)-1], record.items...)
		}
	}
	if len(loaded.Rows) != len(records) {
		return fmt.Errorf("%d of %d records were loaded", len(loaded.Rows), len(records))
	}
	root := &format.Column{Field: schema.Field{Type: schema.Record}, Columns: result.Columns, ExcludedKeys: result.ExcludedKeys}
	for i, record := range records {
		if err := (valueComparer{zone: result.Zone}).compareReshaped(root, record, data.List(loaded.Rows[i]...)); err != nil {
			return fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	return nil
}

// compareColumn is compare for a column that may have been renamed or reshaped.
func (s valueComparer) compareColumn(c *format.Column, w jsonNode, stored data.Value) error {
	switch {
	case w.kind == 'n' && len(stored.Items) == 0 && (!stored.Valid || c.IsRepeated()):
		return nil
	case !c.IsRepeated():
		return s.compareReshaped(c, w, stored)
	}
	elements := elementsIn(c, w)
	if len(elements) != len(stored.Items) {
		return fmt.Errorf("%s stores %v as %v", c.Path, w, stored)
	}
	for i, element := range elements {
		if err := s.compareReshaped(c, element, stored.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

func elementsIn(c *format.Column, array jsonNode) (elements []jsonNode) {
	for _, item := range array.items {
		isTuple := c.Reshape == format.Tuple && len(item.items) > 0 && item.items[0].kind != '['
		if c.Flatten && item.kind == '[' && !isTuple {
			elements = append(elements, elementsIn(c, item)...)
		} else {
			elements = append(elements, item)
		}
	}
	return elements
}

func (s valueComparer) compareReshaped(c *format.Column, w jsonNode, stored data.Value) error {
	switch {
	case c.Reshape == format.Wrapper:
		return s.compareColumn(c.Columns[0], w, stored.Items[0])
	case c.Type == schema.Record:
		for i, item := range w.items {
			if c.Reshape != format.Tuple {
				if slices.Contains(c.ExcludedKeys, w.keys[i]) {
					continue
				}
				key := w.keys[i]
				i = slices.IndexFunc(c.Columns, func(field *format.Column) bool { return slices.Contains(field.Keys, key) })
			}
			if err := s.compareColumn(c.Columns[i], item, stored.Items[i]); err != nil {
				return err
			}
		}
		return nil
	case c.Type == schema.JSON || w.kind == '{' || w.kind == '[':
		if kept, err := parseJSONNode(stored.Text); err == nil && isKept(w, kept, c.Type == schema.JSON) {
			return nil
		}
	case s.isSameScalar(c.Type, w, stored.Text):
		return nil
	case c.Type == schema.DateTime || c.Type == schema.Timestamp:
		w.text += "T00:00:00"
		if s.isSameScalar(c.Type, w, stored.Text) {
			return nil
		}
	}
	return fmt.Errorf("%s %s stores %v as %v", c.Path, c.Summary(), w, stored)
}

// isKept lets a JSON column sort keys and store a number as its text. Elsewhere all must be as written.
func isKept(w, kept jsonNode, inJSON bool) bool {
	switch {
	case len(w.items) != len(kept.items):
		return false
	case len(w.items) == 0:
		return w.text == kept.text && (w.kind == kept.kind || inJSON && w.kind == '0') || inJSON && isSameJSON(w, kept)
	}
	for i, item := range w.items {
		if inJSON && w.kind == '{' {
			i = slices.Index(kept.keys, w.keys[i])
		}
		if i < 0 || !isKept(item, kept.items[i], inJSON) {
			return false
		}
	}
	return inJSON || slices.Equal(w.keys, kept.keys)
}
