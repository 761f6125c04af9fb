package infer_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// checkLoadsUnchanged loads JSON Lines with the sandbox's load job, which shares no
// code with inference, and compares the stored values with the input.
func checkLoadsUnchanged(columns schema.Schema, reported loadconfig.Options, files ...string) error {
	var fields []data.Field
	if err := json.Unmarshal([]byte(columns.JSON()), &fields); err != nil {
		return err
	}
	options := load.Options{
		SourceFormat: reported.SourceFormat, Encoding: *cmp.Or(reported.Encoding, new("")), TimeZone: *cmp.Or(reported.TimeZone, new("")),
		IgnoreUnknownValues: reported.IgnoreUnknownValues != nil, MaxBadRecords: int(*cmp.Or(reported.MaxBadRecords, new(int64))),
	}
	var sources []load.Source
	var records []jsonNode
	for _, file := range files {
		sources = append(sources, load.Source{Content: []byte(file)})
		for line := range strings.Lines(file) {
			if record, err := parseJSONNode(line); err == nil && record.kind == '{' {
				records = append(records, record)
			}
		}
	}
	loaded, err := load.ReadFiles(fields, options, sources...)
	if err != nil {
		return err
	}
	if len(loaded.Rows) != len(records) {
		return fmt.Errorf("%d of %d records were loaded", len(loaded.Rows), len(records))
	}
	zone, err := time.LoadLocation(options.TimeZone)
	for i := 0; i < len(records) && err == nil; i++ {
		err = valueComparer{zone, options.IgnoreUnknownValues}.compareValue(schema.Field{Type: schema.Record, Fields: columns},
			records[i], data.List(loaded.Rows[i]...))
	}
	return err
}

// jsonNode is a JSON value with its digits and its duplicate keys.
type jsonNode struct {
	kind  jsontext.Kind
	text  string
	keys  []string
	items []jsonNode
}

func parseJSONNode(text string) (jsonNode, error) {
	return readJSONNode(jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true)))
}

func readJSONNode(in *jsontext.Decoder) (jsonNode, error) {
	token, err := in.ReadToken()
	if err != nil {
		return jsonNode{}, err
	}
	input := jsonNode{kind: token.Kind(), text: token.String()}
	if input.kind != '{' && input.kind != '[' {
		return input, nil
	}
	for in.PeekKind() != '}' && in.PeekKind() != ']' {
		item, err := readJSONNode(in)
		switch {
		case err != nil:
			return input, err
		case input.kind == '{' && len(input.keys) == len(input.items):
			input.keys = append(input.keys, item.text)
		default:
			input.items = append(input.items, item)
		}
	}
	_, err = in.ReadToken()
	return input, err
}

// valueComparer compares input with stored values under the options of a load job.
type valueComparer struct {
	zone               *time.Location
	ignoresUnknownKeys bool
}

func (s valueComparer) compareValue(f schema.Field, input jsonNode, stored data.Value) error {
	var errs []error
	switch {
	case input.kind == 'n' && !stored.Valid && len(stored.Items) == 0:
	case f.IsRepeated() && len(input.items) == len(stored.Items):
		f.Mode = schema.Nullable
		for i, item := range input.items {
			errs = append(errs, s.compareValue(f, item, stored.Items[i]))
		}
	case f.Type == schema.Record && !f.IsRepeated():
		for i, key := range input.keys {
			index := slices.IndexFunc(f.Fields, func(field schema.Field) bool { return strings.EqualFold(field.Name, key) })
			if index >= 0 {
				errs = append(errs, s.compareValue(f.Fields[index], input.items[i], stored.Items[index]))
			} else if !s.ignoresUnknownKeys {
				return fmt.Errorf("the key %q has no column", key)
			}
		}
	case f.IsRepeated() || !s.isSameScalar(f.Type, input, stored.Text):
		return fmt.Errorf("%s %s stores %v as %v", f.Name, f.Summary(), input, stored)
	}
	return errors.Join(errs...)
}

func (s valueComparer) isSameScalar(t schema.Type, input jsonNode, stored string) bool {
	switch t {
	case schema.JSON:
		storedNode, err := parseJSONNode(stored)
		return err == nil && isSameJSON(input, storedNode)
	case schema.Integer, schema.Numeric, schema.BigNumeric:
		return isSameNumber(input.text, stored)
	case schema.Float:
		return input.text == stored || isSameDouble(input.text, stored)
	case schema.Time, schema.DateTime:
		return isSameTime(input.text, stored, time.UTC)
	case schema.Timestamp:
		return isSameTime(input.text, stored, s.zone)
	default:
		return input.text == stored
	}
}

func isSameJSON(input, storedNode jsonNode) bool {
	if input.kind != storedNode.kind || len(input.items) != len(storedNode.items) {
		return false
	}
	for i, item := range input.items {
		if input.kind == '{' {
			i = slices.Index(storedNode.keys, input.keys[i])
		}
		if i < 0 || !isSameJSON(item, storedNode.items[i]) {
			return false
		}
	}
	return input.text == storedNode.text || input.kind == '0' &&
		(isSameNumber(input.text, storedNode.text) || isSameDouble(input.text, storedNode.text))
}

func isSameNumber(a, b string) bool {
	x, _ := new(big.Rat).SetString(a)
	y, _ := new(big.Rat).SetString(b)
	return x != nil && y != nil && x.Cmp(y) == 0
}

// isSameDouble prints the stored double to as many digits as were written.
func isSameDouble(text, stored string) bool {
	double, err := strconv.ParseFloat(stored, 64)
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	digits := len(strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0"))
	return err == nil && (isSameNumber(text, stored) || isSameNumber(text, strconv.FormatFloat(double, 'e', digits-1, 64)))
}

func isSameTime(text, stored string, zone *time.Location) bool {
	parse := func(text string) (time.Time, bool) {
		text = strings.NewReplacer("/", "-", " UTC", "Z", " +", "+", " -", "-", " ", "T").Replace(text)
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", time.TimeOnly} {
			if t, err := time.ParseInLocation(layout, text, zone); err == nil {
				return t, true
			}
		}
		return time.Time{}, false
	}
	before, ok := parse(text)
	after, _ := parse(stored)
	return ok && before.Equal(after)
}
