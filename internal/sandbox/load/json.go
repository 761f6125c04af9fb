package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

const maxJSONDepth = 500

func (l *Loader) readJSON(content []byte) error {
	position := 0
	for line := range bytes.Lines(content) {
		if len(bytes.Trim(line, " \t\r\n")) > 0 {
			row, err := l.ParseRecord(line)
			if err != nil {
				err = fmt.Errorf("JSON parsing error in row starting at position %d: %w", position, err)
			}
			if err := l.addRow(row, err); err != nil {
				return err
			}
		}
		position += len(line)
	}
	return nil
}

// ParseRecord reads one JSON object.
func (l *Loader) ParseRecord(text []byte) (data.Row, error) {
	if len(text) > maxRowBytes {
		return nil, errRowTooLarge
	}
	l.decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	switch l.decoder.PeekKind() {
	case '{':
	case '[':
		return nil, errors.New("Start of array encountered without start of object")
	default:
		return nil, errors.New("Value encountered without start of object")
	}
	row, err := l.readObject(&l.root)
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax {
		return nil, fmt.Errorf("Parser terminated before end of string: %w", err)
	} else if err != nil {
		return nil, err
	}
	if _, err := l.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("Expected end of line after the object")
	}
	return row, nil
}

func (l *Loader) readObject(parent *column) (data.Row, error) {
	if _, err := l.decoder.ReadToken(); err != nil {
		return nil, err
	}
	row, present := make(data.Row, len(parent.children)), make([]bool, len(parent.children))
	for l.decoder.PeekKind() != '}' {
		key, err := l.decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		switch i, known := parent.childIndexes[data.Fold(key.String())]; {
		case !known && l.options.IgnoreUnknownValues:
			err = l.decoder.SkipValue()
		case !known:
			err = &FieldError{parent.getChildPath(key.String()), "No such field: " + parent.getChildPath(key.String()) + "."}
		case present[i]:
			err = parent.children[i].newError("Multiple definition of field")
		default:
			present[i] = true
			row[i], err = l.readMember(&parent.children[i])
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := l.decoder.ReadToken(); err != nil {
		return nil, err
	}
	return row, l.completeRow(parent, row, present)
}

func (l *Loader) readMember(c *column) (data.Value, error) {
	next := l.decoder.PeekKind()
	rawJSON := c.kind == data.JSON && c.Mode != data.Repeated && l.parser.dialect == jsonFile
	switch {
	case next == 'n' && !rawJSON, next == 0:
		return data.Value{}, l.decoder.SkipValue()
	case c.Mode != data.Repeated:
		return l.readElement(c)
	case next != '[':
		return data.Value{}, c.newError("Repeated field must be imported as a JSON array")
	}
	if _, err := l.decoder.ReadToken(); err != nil {
		return data.Value{}, err
	}
	var items []data.Value
	for l.decoder.PeekKind() != ']' {
		if l.decoder.PeekKind() == 'n' {
			return data.Value{}, c.newNullError()
		}
		item, err := l.readElement(c)
		if err != nil {
			return data.Value{}, err
		}
		items = append(items, item)
	}
	_, err := l.decoder.ReadToken()
	return data.List(items...), err
}

func (l *Loader) readElement(c *column) (data.Value, error) {
	switch next := l.decoder.PeekKind(); {
	case c.kind == data.JSON && l.parser.dialect == jsonFile:
		stored, err := appendStoredJSON(nil, &l.decoder, 0)
		return data.Scalar(string(stored)), err
	case next == '{' && c.kind == data.Struct:
		row, err := l.readObject(c)
		return data.List(row...), err
	case next == '{' && c.kind == data.Range && l.parser.dialect == streamed:
		return l.readStreamedRange(c)
	case next == '{':
		return data.Value{}, c.newError("JSON object specified for non-record field")
	case next == '[' && c.Mode == data.Repeated:
		return data.Value{}, c.newError("Nested arrays not allowed")
	case next == '[':
		return data.Value{}, c.newError("Array specified for non-repeated field")
	}
	token, err := l.decoder.ReadToken()
	if err != nil {
		return data.Value{}, err
	}
	text := token.String()
	if c.kind == data.Struct {
		return data.Value{}, c.newValueError(errors.New("Flat value specified for record field"), text)
	}
	if c.kind == data.Bytes && token.Kind() != '"' {
		return data.Value{}, c.newValueError(errors.New(formatParseError(c.kind, text)), text)
	}
	value, err := l.parser.parseScalar(c.Field, text)
	if err != nil {
		return data.Value{}, c.newValueError(err, text)
	}
	return value, nil
}

func (l *Loader) readStreamedRange(c *column) (data.Value, error) {
	var ends struct {
		Start *string `json:"start"`
		End   *string `json:"end"`
	}
	if err := json.UnmarshalDecode(&l.decoder, &ends); err != nil {
		return data.Value{}, err
	}
	formatBound := func(end *string) string {
		if end == nil {
			return "UNBOUNDED"
		}
		return *end
	}
	value, ok := l.parser.parseRangeBounds(c.Field, formatBound(ends.Start), formatBound(ends.End))
	if !ok {
		return data.Value{}, c.newError("Invalid RANGE value")
	}
	return value, nil
}

// normalizeJSON returns text as a JSON column stores it.
func normalizeJSON(text []byte) (string, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	stored, err := appendStoredJSON(nil, decoder, 0)
	if _, end := decoder.ReadToken(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("text after the JSON value")
	}
	return string(stored), err
}

// appendStoredJSON sorts keys, keeps the first of duplicates, and reduces a
// number to a 64-bit integer or a double.
func appendStoredJSON(out []byte, decoder *jsontext.Decoder, depth int) ([]byte, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return jsontext.AppendQuote(out, token.String())
	case '0':
		return appendStoredNumber(out, token.String())
	case '[', '{':
		if depth == maxJSONDepth {
			return nil, fmt.Errorf("JSON value is nested more than %d levels deep", maxJSONDepth)
		}
		if token.Kind() == '{' {
			return appendStoredObject(out, decoder, depth+1)
		}
		return appendStoredArray(out, decoder, depth+1)
	default:
		return append(out, token.String()...), nil
	}
}

func appendStoredNumber(out []byte, text string) ([]byte, error) {
	_, signedErr := strconv.ParseInt(text, 10, 64)
	if _, err := strconv.ParseUint(text, 10, 64); err == nil || signedErr == nil {
		return append(out, text...), nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errors.New("number overflow parsing '" + text + "'")
	}
	return strconv.AppendFloat(out, f, 'g', -1, 64), nil
}

func appendStoredArray(out []byte, decoder *jsontext.Decoder, depth int) (_ []byte, err error) {
	out = append(out, '[')
	for decoder.PeekKind() != ']' {
		if out, err = appendStoredJSON(out, decoder, depth); err != nil {
			return nil, err
		}
		out = append(out, ',')
	}
	_, err = decoder.ReadToken()
	return append(bytes.TrimSuffix(out, []byte(",")), ']'), err
}

func appendStoredObject(out []byte, decoder *jsontext.Decoder, depth int) (_ []byte, err error) {
	members := map[string][]byte{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		key := token.String()
		value, err := appendStoredJSON(nil, decoder, depth)
		if err != nil {
			return nil, err
		}
		if members[key] == nil {
			members[key] = value
		}
	}
	out = append(out, '{')
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if out, err = jsontext.AppendQuote(out, key); err != nil {
			return nil, err
		}
		out = append(append(append(out, ':'), members[key]...), ',')
	}
	_, err = decoder.ReadToken()
	return append(bytes.TrimSuffix(out, []byte(",")), '}'), err
}
