package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// reference profiles JSON with a general tokenizer and no fast paths.
type reference struct{ *jsontext.Decoder }

// profileByReference reads a sequence of records or, if it starts with one, of
// arrays of records.
func profileByReference(data []byte) (*profile.Node, error) {
	r := reference{jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))}
	root, acceptsArrays := profile.New(nil), r.PeekKind() == '['
	for {
		switch kind := r.PeekKind(); {
		case kind == '{':
			if err := r.profileValue(root); err != nil {
				return nil, err
			}
		case kind == 0, kind == ']', kind == '[' && acceptsArrays && r.StackDepth() == 0:
			if _, err := r.ReadToken(); err == io.EOF { //nolint:errorlint // A wrapped EOF is a truncated value.
				return root, nil
			} else if err != nil {
				return nil, err
			}
		default:
			return nil, errors.New("no object")
		}
	}
}

// readScalar reads a scalar or key, and returns its position.
func (r reference) readScalar() (jsontext.Value, profile.LazyPosition, error) {
	value, err := r.ReadValue()
	return value, profile.LazyPosition{Locator: profile.Position{Line: 1}, Index: int(r.InputOffset()) - len(value)}, err
}

func (r reference) profileValue(node *profile.Node) error {
	if kind := r.PeekKind(); kind == '{' || kind == '[' {
		return r.profileContainer(node, kind)
	}
	raw, at, err := r.readScalar()
	if err != nil {
		return err
	}
	switch raw.Kind() {
	case 'n':
		node.Add(value.NullClass, 1, at)
	case 't', 'f':
		node.Add(value.BoolClass, 1, at)
	case '"':
		content, _ := jsontext.AppendUnquote(nil, raw)
		at.Index++
		node.AddString(content, utf8.RuneCount(content), at)
	default:
		var number value.Number
		number.Parse(raw)
		node.AddNumber(&number, raw, at)
	}
	return nil
}

func (r reference) profileContainer(node *profile.Node, kind jsontext.Kind) error {
	if _, err := r.ReadToken(); err != nil {
		return err
	}
	at, class := profile.LazyPosition{Locator: profile.Position{Line: 1}, Index: int(r.InputOffset()) - 1}, value.ObjectClass
	if kind == '[' {
		class = value.ArrayClass
	}
	node.Add(class, 1, at)
	for seen := map[*profile.Node]bool{}; r.PeekKind() != '}' && r.PeekKind() != ']'; {
		var below *profile.Node
		if kind == '[' {
			below = node.EnsureElement(0)
		} else {
			key, at, err := r.readScalar()
			if err != nil {
				return err
			}
			name, _ := jsontext.AppendUnquote(nil, key)
			if below = node.EnsureChild(string(name), at); seen[below] {
				below.MarkDuplicateKey(at)
			}
			seen[below] = true
		}
		if err := r.profileValue(below); err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}

// describeProfile lists the properties that a profile guarantees to be exact, one path per line.
func describeProfile(node *profile.Node, path string) []string {
	var line strings.Builder
	fmt.Fprint(&line, path, " duplicate:", node.FirstDuplicateKey.Offset, " rounded:", node.FirstRoundedNumber.Offset,
		" length:", node.Length.Value, "@", node.Length.Position.Offset,
		" numbers:", node.NumberSize, " date formats:", node.DateFormats.Formats())
	// Among much plain text, strings are no longer classified.
	isPlain := node.Count(func(c value.Class) bool { return c == value.TextClass }) > profile.MaxClassifiedTexts
	for kind := range value.Array + 1 {
		matches := func(c value.Class) bool {
			return c.Kind == kind || isPlain && kind == value.Text && c.Kind.IsTemporal()
		}
		if count := node.Count(matches); count > 0 && (!isPlain || !kind.IsTemporal()) {
			fmt.Fprintf(&line, " kind%d:%d@%d", kind, count, node.FindFirst(matches).First.Offset)
		}
	}
	for _, t := range value.AllTypes.List() {
		mismatch := node.FindFirst(func(c value.Class) bool { return !c.LoadableTypes.Has(t) }).First
		inconvertible := node.FindFirst(func(c value.Class) bool { return !(c.LoadableTypes | c.ConvertibleTypes).Has(t) }).First
		fmt.Fprint(&line, " ", t, ":", mismatch.Offset, "/", inconvertible.Offset)
		if t == "BIGNUMERIC" && !mismatch.IsSet() {
			fmt.Fprint(&line, "(", node.Digits.Value, "@", node.Digits.Position.Offset, ",",
				node.Scale.Value, "@", node.Scale.Position.Offset, ")")
		}
	}
	lines := []string{line.String()}
	for _, child := range node.Children {
		lines = append(lines, describeProfile(child, fmt.Sprintf("%s.%q", path, child.Name))...)
	}
	for _, element := range node.Elements {
		lines = append(lines, describeProfile(element, path+"[]")...)
	}
	slices.Sort(lines)
	return lines
}
