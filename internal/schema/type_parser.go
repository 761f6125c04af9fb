package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

var typeAliases = map[string]Type{
	"BOOL": Boolean, "FLOAT64": Float, "STRUCT": Record, "DECIMAL": Numeric, "BIGDECIMAL": BigNumeric,
	"INT64": Integer, "INT": Integer, "SMALLINT": Integer, "BIGINT": Integer, "TINYINT": Integer, "BYTEINT": Integer,
}

func lookupType(name string) (Type, bool) {
	name = strings.ToUpper(name)
	if alias, ok := typeAliases[name]; ok {
		return alias, true
	}
	return Type(name), slices.Contains(Types, Type(name))
}

// ParseType reads a type under its API or GoogleSQL name, in any case: INT64, NUMERIC(10, 2),
// RANGE<DATE>, ARRAY<STRUCT<a STRING(5)>>. The result has no name.
func ParseType(text string) (Field, error) {
	if plain, ok := lookupType(text); ok {
		return Field{Type: plain, Mode: Nullable}, nil
	}
	tokens, err := sqltext.Tokenize(text)
	if err != nil {
		return Field{}, fmt.Errorf("type %q: %w", text, err)
	}
	parser := typeParser{rest: tokens}
	field, err := parser.parseType(0)
	if err == nil && len(parser.rest) > 0 {
		err = errors.New("unexpected text after the type")
	}
	if err != nil {
		return Field{}, fmt.Errorf("type %q: %w", text, err)
	}
	return field, nil
}

type typeParser struct {
	rest []sqltext.Token
}

func (p *typeParser) nextToken() (token sqltext.Token) {
	if len(p.rest) > 0 {
		token, p.rest = p.rest[0], p.rest[1:]
	}
	return token
}

func (p *typeParser) accept(text string) bool {
	found := len(p.rest) > 0 && p.rest[0].Is(text)
	if found {
		p.nextToken()
	}
	return found
}

func (p *typeParser) expect(symbol string) error {
	if !p.accept(symbol) {
		return fmt.Errorf("%q is missing", symbol)
	}
	return nil
}

func (p *typeParser) parseType(depth int) (Field, error) {
	if depth > 2*MaxDepth {
		return Field{}, errors.New("it exceeds the maximum nesting depth")
	}
	if p.accept("ARRAY") {
		return p.parseArray(depth)
	}
	named, ok := lookupType(p.nextToken().Text)
	if !ok {
		return Field{}, fmt.Errorf("unknown type; the types are %v", Types)
	}
	field := Field{Type: named, Mode: Nullable}
	var err error
	switch {
	case named == Record && p.accept("<"):
		field.Fields, err = p.parseFields(depth)
	case named == Range && p.accept("<"):
		field.RangeElement, _ = lookupType(p.nextToken().Text)
		err = p.expect(">")
	case p.accept("("):
		field.Parameters, err = p.parseParameters(named)
	}
	return field, err
}

func (p *typeParser) parseArray(depth int) (Field, error) {
	if !p.accept("<") {
		return Field{}, errors.New("an array is written ARRAY<type>, or as its element type with the mode REPEATED")
	}
	element, err := p.parseType(depth + 1)
	if err != nil {
		return Field{}, err
	}
	if element.IsRepeated() {
		return Field{}, errors.New("BigQuery has no arrays of arrays")
	}
	element.Mode = Repeated
	return element, p.expect(">")
}

func (p *typeParser) parseFields(depth int) (Schema, error) {
	var members Schema
	for more := true; more; more = p.accept(",") {
		name := p.nextToken()
		if !name.IsName() {
			return nil, errors.New("each field of a STRUCT needs a name")
		}
		member, err := p.parseType(depth + 1)
		if err != nil {
			return nil, err
		}
		member.Name = name.Name()
		if p.accept("NOT") && p.accept("NULL") && !member.IsRepeated() {
			member.Mode = Required
		}
		members = append(members, member)
	}
	return members, p.expect(">")
}

func (p *typeParser) parseParameters(columnType Type) (parameters Parameters, err error) {
	first := &parameters.MaxLength
	if columnType.IsDecimal() {
		first = &parameters.Precision
	}
	*first, err = strconv.ParseInt(p.nextToken().Text, 10, 64)
	if err == nil && p.accept(",") {
		parameters.Scale, err = strconv.ParseInt(p.nextToken().Text, 10, 64)
	}
	if err != nil || *first == 0 {
		return parameters, errors.New("a length or precision is a positive integer")
	}
	return parameters, p.expect(")")
}
