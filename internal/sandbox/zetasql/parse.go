package zetasql

import (
	"context"
	"iter"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Node is a node of a parse tree. Its methods accept a nil Node, so that paths
// through optional children need no checks.
type Node struct {
	Kind       string // as in ZetaSQL's parse_tree.proto, such as FunctionCall
	Role       string // the field of its parent that contains it
	Start, End int    // byte offsets
	Children   []*Node
	attributes map[string]string
}

type parseRequest struct {
	Statement   string          `json:"sqlStatement"`
	Options     languageOptions `json:"options"`
	AllowScript bool            `json:"allowScript"`
}

// Parse parses exactly one statement.
func Parse(ctx context.Context, sql string) (*Node, error) {
	return requestSyntaxTree(ctx, parseRequest{sql, bigQueryLanguage(), false}, "parsed_statement")
}

// ParseScript parses statements, procedural ones included. The children of the
// returned node are the statements.
func ParseScript(ctx context.Context, sql string) (*Node, error) {
	script, err := requestSyntaxTree(ctx, parseRequest{sql, bigQueryLanguage(), true}, "parsed_script")
	return script.Child("statement_list_node"), err
}

func requestSyntaxTree(ctx context.Context, request parseRequest, result protoreflect.Name) (*Node, error) {
	serviceResponse, err := callService(ctx, "Parse", request, nil)
	if err != nil {
		return nil, err
	}
	message, err := serviceResponse.decode()
	if err != nil {
		return nil, err
	}
	return newNode(getField(message, result).Message(), ""), nil
}

// unwrapAbstract unwraps an abstract class, a message with one field for each subclass.
func unwrapAbstract(m protoreflect.Message) protoreflect.Message {
	for m.IsValid() && strings.HasPrefix(string(m.Descriptor().Name()), "Any") {
		m = m.Get(m.WhichOneof(m.Descriptor().Oneofs().Get(0))).Message()
	}
	return m
}

func newNode(m protoreflect.Message, role string) *Node {
	m = unwrapAbstract(m)
	kind := strings.TrimSuffix(strings.TrimPrefix(string(m.Descriptor().Name()), "AST"), "Proto")
	n := &Node{Kind: kind, Role: role}
	n.readFields(m)
	slices.SortStableFunc(n.Children, func(a, b *Node) int { return a.Start - b.Start })
	return n
}

func (n *Node) readFields(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		name := string(field.Name())
		switch {
		case name == "parent": // the fields of the base class
			n.readFields(value.Message())
		case name == "parse_location_range":
			n.Start, n.End = int(getField(value.Message(), "start").Int()), int(getField(value.Message(), "end").Int())
		case field.Message() != nil && field.IsList():
			for i := range value.List().Len() {
				n.Children = append(n.Children, newNode(value.List().Get(i).Message(), name))
			}
		case field.Message() != nil:
			n.Children = append(n.Children, newNode(value.Message(), name))
		case !field.IsList():
			if n.attributes == nil {
				n.attributes = map[string]string{}
			}
			n.attributes[name] = value.String()
			if field.Enum() != nil {
				n.attributes[name] = string(field.Enum().Values().ByNumber(value.Enum()).Name())
			}
		}
		return true
	})
}

// Child follows a path of roles, taking the first child with each.
func (n *Node) Child(roles ...string) *Node {
	for _, role := range roles {
		children := n.All(role)
		if len(children) == 0 {
			return nil
		}
		n = children[0]
	}
	return n
}

// All returns the children that have role.
func (n *Node) All(role string) []*Node {
	if n == nil {
		return nil
	}
	var children []*Node
	for _, child := range n.Children {
		if child.Role == role {
			children = append(children, child)
		}
	}
	return children
}

// Attr returns a scalar field: a string, a number or an enum's name.
func (n *Node) Attr(name string) string {
	if n == nil {
		return ""
	}
	return n.attributes[name]
}

// Is reports whether the boolean field name is true.
func (n *Node) Is(name string) bool { return n.Attr(name) == "true" }

// Name returns the unquoted text of an Identifier.
func (n *Node) Name() string { return n.Attr("id_string") }

// Path returns the unquoted identifiers of a PathExpression.
func (n *Node) Path() []string {
	var names []string
	for _, identifier := range n.All("names") {
		names = append(names, identifier.Name())
	}
	return names
}

// Text returns the part of sql that n was parsed from.
func (n *Node) Text(sql string) string {
	if n == nil {
		return ""
	}
	return sql[n.Start:n.End]
}

// Find yields n and the nodes below it that are of kind, outer ones first.
func (n *Node) Find(kind string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.find(kind, yield) }
}

func (n *Node) find(kind string, yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	if n.Kind == kind && !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.find(kind, yield) {
			return false
		}
	}
	return true
}
