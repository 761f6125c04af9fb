package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// valueChange is one value, as JSON for insertAll, before and after a schema change.
type valueChange struct{ before, after string }

// typeChange lists values and their expected results literally, so that the oracle shares no logic with the provider.
type typeChange struct {
	from, to string
	values   []valueChange
	// lossyValue, if set, is a value that must prevent the change.
	lossyValue string
}

const nullJSON = "null"

// pointFields are the fields of every RECORD in typeChanges.
var pointFields = []data.Field{{Name: "x", Type: "INTEGER", Mode: data.Nullable}, {Name: "tags", Type: "STRING", Mode: data.Repeated}}

var typeChanges = []typeChange{
	{"INTEGER", "INTEGER", []valueChange{{`1`, `1`}, {`-7`, `-7`}}, ""},
	{"STRING", "STRING", []valueChange{{`""`, `""`}, {`"é\n'"`, `"é\n'"`}}, ""},
	{"JSON", "JSON", []valueChange{{`"{\"a\":[1,null]}"`, `"{\"a\":[1,null]}"`}}, ""},
	{"INTEGER", "STRING", []valueChange{{`0`, `"0"`}, {`"-9223372036854775808"`, `"-9223372036854775808"`}}, ""},
	{"STRING", "INTEGER", []valueChange{{`"12"`, `12`}, {`"-3"`, `-3`}}, `"007"`},
	{"INTEGER", "NUMERIC", []valueChange{{`"9223372036854775807"`, `"9223372036854775807"`}}, ""},
	{"INTEGER", "FLOAT", []valueChange{{`3`, `3`}}, `"9007199254740993"`},
	{"NUMERIC", "NUMERIC", []valueChange{{`"-0.000000001"`, `"-0.000000001"`}}, ""},
	{"NUMERIC", "INTEGER", []valueChange{{`"4"`, `4`}}, `"4.5"`},
	{"BYTES", "STRING", []valueChange{{`"w6k="`, `"é"`}}, `"/w=="`},
	{"STRING", "BYTES", []valueChange{{`"é"`, `"w6k="`}}, ""},
	{"STRING", "TIMESTAMP", []valueChange{{`"2024-01-31T12:00:00.5Z"`, `"2024-01-31 12:00:00.5"`}}, `"yesterday"`},
	{"TIMESTAMP", "DATETIME", []valueChange{{`"2024-01-31 23:30:00-01:00"`, `"2024-02-01 00:30:00"`}}, ""},
	{"DATETIME", "DATE", []valueChange{{`"2024-02-29 00:00:00"`, `"2024-02-29"`}}, `"2024-02-29 00:00:01"`},
	{"BOOLEAN", "JSON", []valueChange{{`false`, `"false"`}}, ""},
	{"RECORD", "JSON", []valueChange{{`{"x":1,"tags":["b","a"]}`, `"{\"x\":1,\"tags\":[\"b\",\"a\"]}"`}}, ""},
	{"JSON", "RECORD", []valueChange{{`"{\"x\":1}"`, `{"x":1}`}, {`"{}"`, `{}`}}, `"{\"unknown\":1}"`},
	{"STRING", "RECORD", []valueChange{{`"{\"tags\":[\"b\",\"a\"]}"`, `{"tags":["b","a"]}`}}, `"text"`},
}

var modeChanges = [][2]string{
	{data.Nullable, data.Nullable}, {data.Repeated, data.Repeated}, {data.Required, data.Required}, {data.Required, data.Nullable},
	{data.Nullable, data.Required}, {data.Nullable, data.Repeated}, {data.Repeated, data.Nullable},
}

// columnChange is a column before and after a schema change. The name is empty on the side that lacks the column.
type columnChange struct {
	before, after data.Field
	types         typeChange
	children      []columnChange
}

// drawColumnChanges returns the columns of a table or of a record. The first is never added or dropped.
func drawColumnChanges(t *rapid.T, depth int) []columnChange {
	columns := make([]columnChange, rapid.IntRange(1, 3).Draw(t, "column count"))
	for i := range columns {
		c := drawColumnChange(t, fmt.Sprint("c", i), depth)
		switch action := rapid.IntRange(0, 7).Draw(t, "action"); {
		case action == 5:
			c.after.Name += "_renamed"
		case action == 6 && i > 0:
			c.after.Name = ""
		case action == 7 && i > 0 && c.after.Mode != data.Required:
			c.before.Name = ""
			c.after = removeUnmanagedProperties([]data.Field{c.after})[0]
		}
		columns[i] = c
	}
	return columns
}

func drawColumnChange(t *rapid.T, name string, depth int) columnChange {
	const maxDepth = 2
	c := columnChange{types: typeChange{from: "RECORD", to: "RECORD"}}
	if depth < maxDepth && rapid.IntRange(0, 2).Draw(t, "is record") == 2 {
		c.children = drawColumnChanges(t, depth+1)
	} else {
		c.types = rapid.SampledFrom(typeChanges).Draw(t, "types")
	}
	modes := rapid.SampledFrom(modeChanges).Draw(t, "modes")
	c.before = data.Field{Name: name, Type: c.types.from, Mode: modes[0]}
	c.after = data.Field{Name: name, Type: c.types.to, Mode: modes[1]}
	c.before.Fields, c.after.Fields = listFields(c.children)
	for _, f := range []*data.Field{&c.before, &c.after} {
		if f.Type == "RECORD" && c.children == nil {
			f.Fields = pointFields
		}
	}
	// An array converts to one JSON value, and a JSON or STRING value can contain an array: the element-wise oracle does not apply.
	if (modes[0] == data.Repeated) != (modes[1] == data.Repeated) && (c.types.from == "JSON" || c.types.to == "JSON") {
		c.after.Mode = c.before.Mode
	}
	if rapid.Bool().Draw(t, "has description") {
		c.before.Description, c.after.Description = "about "+name, "about "+name
	}
	if len(c.before.Fields)+len(c.after.Fields) == 0 && rapid.Bool().Draw(t, "has policy tag") {
		c.before.PolicyTags = &data.PolicyTags{Names: []string{"projects/p/locations/us/taxonomies/1/policyTags/" + name}}
		c.after.PolicyTags = c.before.PolicyTags
	}
	return c
}

func listFields(columns []columnChange) (before, after []data.Field) {
	for _, c := range columns {
		if c.before.Name != "" {
			before = append(before, c.before)
		}
		if c.after.Name != "" {
			after = append(after, c.after)
		}
	}
	return before, after
}

// removeUnmanagedProperties returns fields without the properties that the model sets outside Terraform.
func removeUnmanagedProperties(fields []data.Field) []data.Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i] = data.Field{Name: f.Name, Type: f.Type, Mode: f.Mode, Fields: removeUnmanagedProperties(f.Fields)}
	}
	return fields
}

// collectEdits adds the drop_columns and rename_columns entries for columns to config.
func collectEdits(config *tableConfig, columns []columnChange, prefix string) {
	for _, c := range columns {
		switch {
		case c.before.Name == "":
		case c.after.Name == "":
			config.Drop = append(config.Drop, prefix+c.before.Name)
		default:
			if c.after.Name != c.before.Name {
				config.Rename[prefix+c.before.Name] = prefix + c.after.Name
			}
			collectEdits(config, c.children, prefix+c.before.Name+".")
		}
	}
}

// rowGenerator draws rows, and records whether any of them must prevent the change.
type rowGenerator struct {
	t                   *rapid.T
	allowsLoss, isLossy bool
}

// drawLoss decides whether to generate a value that the change cannot preserve.
func (g *rowGenerator) drawLoss() bool {
	isLossy := g.allowsLoss && rapid.IntRange(0, 3).Draw(g.t, "loss") == 3
	g.isLossy = g.isLossy || isLossy
	return isLossy
}

func (g *rowGenerator) drawRecord(columns []columnChange) valueChange {
	var before, after []string
	for _, c := range columns {
		switch {
		case c.before.Name == "":
		case c.after.Name == "":
			before = append(before, fmt.Sprintf("%q:%s", c.before.Name, (&rowGenerator{t: g.t}).drawColumnValue(c).before))
		default:
			value := g.drawColumnValue(c)
			before = append(before, fmt.Sprintf("%q:%s", c.before.Name, value.before))
			after = append(after, fmt.Sprintf("%q:%s", c.after.Name, value.after))
		}
	}
	return valueChange{"{" + strings.Join(before, ",") + "}", "{" + strings.Join(after, ",") + "}"}
}

func (g *rowGenerator) drawColumnValue(c columnChange) valueChange {
	minCount, maxCount := 0, 1
	switch from, to := c.before.Mode, c.after.Mode; {
	case from == data.Required, to == data.Required && !g.drawLoss():
		minCount = 1
	case to == data.Required:
		maxCount = 0
	case from == data.Repeated && to == data.Repeated:
		maxCount = 3
	case from == data.Repeated && g.drawLoss():
		minCount, maxCount = 2, 2
	}
	var before, after []string
	for range rapid.IntRange(minCount, maxCount).Draw(g.t, "value count") {
		value := g.drawElement(c)
		before, after = append(before, value.before), append(after, value.after)
	}
	return valueChange{joinValues(c.before.Mode, before), joinValues(c.after.Mode, after)}
}

func (g *rowGenerator) drawElement(c columnChange) valueChange {
	switch {
	case c.children != nil:
		return g.drawRecord(c.children)
	case c.types.lossyValue != "" && g.drawLoss():
		return valueChange{c.types.lossyValue, nullJSON}
	default:
		return rapid.SampledFrom(c.types.values).Draw(g.t, "value")
	}
}

func joinValues(mode string, values []string) string {
	if mode == data.Repeated {
		return "[" + strings.Join(values, ",") + "]"
	}
	return cmp.Or(strings.Join(values, ","), nullJSON)
}
