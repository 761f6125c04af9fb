package sandbox

import (
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// builtinNamespaces are prefixes of built-in function names, not datasets.
var builtinNamespaces = [...]string{"NET", "HLL_COUNT", "KLL_QUANTILES", "KEYS", "AEAD", "ML", "AI", "BQ"}

// bindCalls adds the functions that root calls to b.query, and checks that its procedures exist.
func (b *binder) bindCalls(text *source, root *zetasql.Node) error {
	for _, site := range []struct{ nodeKind, nameRole, argumentRole, routineKind string }{
		{"FunctionCall", "function", "arguments", "Function"},
		{"TVF", "name", "argument_entries", "Table-valued function"},
		{"CallStatement", "procedure_name", "arguments", "Procedure"},
	} {
		for call := range root.Find(site.nodeKind) {
			path := call.Child(site.nameRole)
			r, err := b.findCallee(text, path, site.routineKind)
			if err == nil && r != nil && r.Type != procedure {
				err = b.bindFunction(text, path, r)
				coerceArguments(text, r, call.All(site.argumentRole))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func cutSafePrefix(names []string) (prefix string, rest []string) {
	if len(names) > 1 && strings.EqualFold(names[0], "SAFE") {
		return "SAFE.", names[1:]
	}
	return "", names
}

// findCallee returns nil for a name that can only be built in.
func (b *binder) findCallee(text *source, path *zetasql.Node, routineKind string) (*routine, error) {
	_, names := cutSafePrefix(path.Path())
	if len(names) == 1 && !strings.Contains(names[0], ".") {
		if b.scope.scriptState == nil || routineKind != "Function" {
			return nil, nil
		}
		return b.scope.temporaryFunctions[data.Fold(names[0])], nil
	}
	if hasName(builtinNamespaces[:], names[0]) {
		return nil, nil
	}
	ref := text.resolveName(names)
	err := b.checkReference(text, path, ref)
	if ref.Project == "" {
		return nil, err
	}
	r, _ := b.findRoutine(ref)
	if err != nil || r == nil || (r.Type == procedure) != (routineKind == "Procedure") {
		return nil, text.errorAt(path.Start, routineKind+" not found: "+path.Text(text.sql))
	}
	return r, nil
}

// bindFunction adds r to b.query once, and replaces path with its identifier there.
func (b *binder) bindFunction(text *source, path *zetasql.Node, r *routine) (err error) {
	ref := r.ref()
	if b.routineNames[ref] == "" {
		f := r.buildFunction()
		if r.body != nil {
			b.depth++
			f.Body, err = b.bindStatement(&source{sql: r.bodySQL, project: ref.Project, locals: r.listArgumentNames()}, r.body)
			b.depth--
		}
		f.Name = b.allocateIdentifier(ref)
		b.routineNames[ref], b.query.Functions = f.Name, append(b.query.Functions, f)
	}
	prefix, _ := cutSafePrefix(path.Path())
	text.replaceNode(path, prefix+quoteIdentifier(b.routineNames[ref]))
	return err
}

// coerceArguments gives each argument its declared type. ZetaSQL receives every function as a
// template, and would resolve the body with the actual types, such as INT64 for a literal NULL.
func coerceArguments(text *source, r *routine, arguments []*zetasql.Node) {
	for i, expression := range arguments {
		if expression.Kind == "TVFArgument" {
			expression = expression.Child("expr")
		}
		if expression != nil && expression.Kind == "NamedArgument" {
			name := expression.Child("name").Name()
			i = slices.IndexFunc(r.Arguments, func(a argument) bool { return strings.EqualFold(a.Name, name) })
			expression = expression.Child("expr")
		}
		if expression == nil || i < 0 || i >= len(r.Arguments) {
			continue
		}
		switch declared := r.Arguments[i].Type.formatDDL(); {
		case declared == "", strings.Contains(declared, string(data.Geography)): // the evaluator has no GEOGRAPHY values
		case r.Arguments[i].isNotAggregate(): // must remain a literal
			text.surroundNode(expression, "CAST(", " AS "+declared+")")
		default: // unlike CAST, a common supertype allows only implicit coercions
			text.surroundNode(expression, "COALESCE(CAST(NULL AS "+declared+"), ", ")")
		}
	}
}
