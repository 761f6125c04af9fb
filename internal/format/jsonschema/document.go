package jsonschema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/yamljson"
)

// maxURILength limits the identifiers that are indexed, since each relative $id extends those around it.
const maxURILength = 2048

// document is a parsed file.
type document struct {
	source *contract.Source
	root   *node
	// identified has the schemas with an $id by resolved URI, and those with an anchor by URI#anchor.
	identified map[string]*node
}

// node is a JSON value. A reference may point to any value, so the tree is generic. Its methods accept a nil node.
type node struct {
	kind jsontext.Kind
	// text is the content of a string, or the literal of another scalar.
	text string
	// key is the member name or array index under which parent has the node.
	key      string
	parent   *node
	children []*node
	byKey    map[string]*node
	scope    *scope
}

// scope is a schema resource: the root of a document, or a schema with its own $id.
type scope struct {
	*document
	uri      *url.URL
	resource *node
}

func parseDocument(source *contract.Source) (*document, error) {
	text, err := yamljson.EnsureJSON(source.Text)
	if err != nil {
		return nil, err
	}
	d := &document{source: source, root: new(node), identified: map[string]*node{}}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	if err := d.root.readValue(decoder); errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty")
	} else if err != nil {
		offset := decoder.InputOffset()
		if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			offset = syntaxErr.ByteOffset
		}
		return nil, fmt.Errorf("invalid JSON or a duplicate key at line %d", 1+bytes.Count(text[:min(int(offset), len(text))], []byte("\n")))
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("it has more than one JSON value, so it is not a JSON Schema")
	}
	d.root.assignScope(&scope{d, &url.URL{Path: "/"}, d.root})
	return d, nil
}

func (n *node) readValue(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	n.kind, n.text = token.Kind(), token.String()
	if n.kind != '{' && n.kind != '[' {
		return nil
	}
	n.byKey = map[string]*node{}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		child := &node{key: strconv.Itoa(len(n.children)), parent: n}
		if n.kind == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			child.key = name.String()
		}
		if err := child.readValue(decoder); err != nil {
			return err
		}
		n.children, n.byKey[child.key] = append(n.children, child), child
	}
	_, err = decoder.ReadToken()
	return err
}

// assignScope sets the scope of n and the nodes below it, and indexes their identifiers.
func (n *node) assignScope(s *scope) {
	register := func(uri string) {
		if s.identified[uri] == nil {
			s.identified[uri] = n
		}
	}
	id, err := url.Parse(n.getID())
	if err == nil && *id != (url.URL{}) && len(s.uri.String())+len(n.getID()) <= maxURILength {
		anchor := id.Fragment
		id.Fragment, id.RawFragment = "", ""
		if *id != (url.URL{}) {
			s = &scope{s.document, s.uri.ResolveReference(id), n}
			register(s.uri.String())
		}
		register(s.uri.String() + "#" + anchor)
	}
	for _, keyword := range []string{"$anchor", "$dynamicAnchor"} {
		if anchor := n.getText(keyword); anchor != "" {
			register(s.uri.String() + "#" + anchor)
		}
	}
	n.scope = s
	for _, child := range n.children {
		child.assignScope(s)
	}
}

// getID returns $id, which draft 4 calls id.
func (n *node) getID() string { return cmp.Or(n.getText("$id"), n.getText("id")) }

func (n *node) getChild(key string) *node {
	if n == nil {
		return nil
	}
	return n.byKey[key]
}

func (n *node) listChildren() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) hasKind(kind jsontext.Kind) bool { return n != nil && n.kind == kind }

// getText returns the member key if it is a string, and "" otherwise.
func (n *node) getText(key string) string {
	if child := n.getChild(key); child.hasKind('"') {
		return child.text
	}
	return ""
}

// getNumber returns the member key if it is a finite number, quoted or not, and fallback otherwise.
func (n *node) getNumber(key string, fallback float64) float64 {
	child := n.getChild(key)
	if child == nil {
		return fallback
	}
	number, err := strconv.ParseFloat(child.text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return fallback
	}
	return number
}

// findPointer returns the value at a JSON pointer, or nil.
func (n *node) findPointer(pointer string) *node {
	if pointer != "" && !strings.HasPrefix(pointer, "/") {
		return nil
	}
	for token := range jsontext.Pointer(pointer).Tokens() {
		n = n.getChild(token)
	}
	return n
}

func (n *node) formatPointer() jsontext.Pointer {
	if n.parent == nil {
		return ""
	}
	return n.parent.formatPointer().AppendToken(n.key)
}
