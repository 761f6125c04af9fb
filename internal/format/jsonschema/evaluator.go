package jsonschema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
)

var errTooLarge = fmt.Errorf("with its references expanded, the contract has more than %d schemas or nests them more than %d deep: "+
	"select a smaller type with root_type", fileschema.MaxTypes, fileschema.MaxDepth)

// evaluator computes the valueSet of a schema. After the first error, every set is unconstrained.
type evaluator struct {
	resolver
	combiner
	// activeDepths has the targets of the references that are being expanded, with the depth of the value that each describes.
	activeDepths           map[*node]int
	schemaCount, callDepth int
}

func (e *evaluator) failAt(n *node, err error) *valueSet {
	if e.err == nil {
		e.err = fmt.Errorf("at %s#%s: %w", n.scope.source.Name, n.formatPointer(), err)
	}
	return newUnconstrained()
}

// evaluateTarget evaluates the root or the target of a reference, for a value that depth arrays and objects enclose.
func (e *evaluator) evaluateTarget(ctx context.Context, target *node, depth int) *valueSet {
	if activeDepth, isActive := e.activeDepths[target]; isActive {
		// At the same depth, the target already applies to this value, as when a subtype refers to a base that lists it.
		values := newUnconstrained()
		values.isRecursive = activeDepth < depth
		return values
	}
	e.activeDepths[target] = depth
	defer delete(e.activeDepths, target)
	return e.evaluateSchema(ctx, target, depth)
}

// evaluateSchema treats a nil schema as true.
func (e *evaluator) evaluateSchema(ctx context.Context, n *node, depth int) *valueSet {
	e.err = cmp.Or(e.err, ctx.Err())
	if n == nil || n.kind == 't' || e.err != nil {
		return newUnconstrained()
	}
	e.schemaCount++
	e.callDepth++
	defer func() { e.callDepth-- }()
	switch {
	case e.schemaCount > fileschema.MaxTypes || e.callDepth > fileschema.MaxDepth:
		e.err = errTooLarge
		return newUnconstrained()
	case n.kind == 'f':
		return new(valueSet)
	case n.kind != '{':
		return e.failAt(n, errors.New("a schema must be an object or a boolean"))
	}
	e.countEntries(len(n.getChild("enum").listChildren()) + len(n.getChild("required").listChildren()))
	values := newUnconstrained()
	values.description = strings.TrimSpace(n.getText("description"))
	values.isNullable = n.getChild("nullable").hasKind('t') || n.getChild("x-nullable").hasKind('t')
	// The target of a dynamic reference depends on the path to it, and its purpose is recursion.
	values.isRecursive = n.getText("$dynamicRef") != "" || n.getText("$recursiveRef") != ""
	e.readKinds(values, n)
	values.readScalarKeywords(n)
	e.readObjectKeywords(ctx, values, n, depth)
	e.readArrayKeywords(ctx, values, n, depth)
	return e.applySubschemas(ctx, values, n, depth)
}

// applySubschemas applies the keywords whose schemas describe the same value as n. It ignores "not", which never widens a type.
func (e *evaluator) applySubschemas(ctx context.Context, values *valueSet, n *node, depth int) *valueSet {
	if reference := n.getText("$ref"); reference != "" && !strings.Contains(reference, "://json-schema.org/") {
		target, err := e.resolveReference(ctx, n, reference)
		if err != nil {
			return e.failAt(n, err)
		}
		values = e.intersectSets(values, e.evaluateTarget(ctx, target, depth))
	}
	for _, subschema := range n.getChild("allOf").listChildren() {
		values = e.intersectSets(values, e.evaluateSchema(ctx, subschema, depth))
	}
	choices := [][]*node{n.getChild("oneOf").listChildren(), n.getChild("anyOf").listChildren()}
	if n.getChild("if") != nil {
		choices = append(choices, []*node{n.getChild("then"), n.getChild("else")})
	}
	for _, dependent := range slices.Concat(n.getChild("dependentSchemas").listChildren(), n.getChild("dependencies").listChildren()) {
		if dependent.kind == '{' {
			choices = append(choices, []*node{dependent, nil})
		}
	}
	for _, alternatives := range choices {
		if len(alternatives) > 0 {
			values = e.intersectSets(values, e.evaluateAlternatives(ctx, alternatives, depth))
		}
	}
	return values
}

func (e *evaluator) evaluateAlternatives(ctx context.Context, alternatives []*node, depth int) *valueSet {
	union := new(valueSet)
	for _, alternative := range alternatives {
		union = e.uniteSets(union, e.evaluateSchema(ctx, alternative, depth))
	}
	return union
}

// readKinds reads type, enum and const.
func (e *evaluator) readKinds(values *valueSet, n *node) {
	if typeNode := n.getChild("type"); typeNode != nil {
		names := typeNode.children
		if typeNode.kind != '[' {
			names = []*node{typeNode}
		}
		values.allowed = 0
		for _, name := range names {
			// The text of YAML's unquoted null is "null" too.
			kinds, isTypeName := kindsByTypeName[name.text]
			if !isTypeName {
				e.failAt(name, errors.New("the type must be null, boolean, integer, number, string, object or array"))
			}
			values.allowed |= kinds
		}
	}
	literals := n.getChild("enum").listChildren()
	if constant := n.getChild("const"); constant != nil {
		literals = []*node{constant}
	}
	if len(literals) == 0 {
		return
	}
	var literalKinds kindSet
	values.maxLength = 1
	for _, literal := range literals {
		literalKinds |= kindsByJSONKind[literal.kind]
		values.maxLength = max(values.maxLength, float64(utf8.RuneCountInString(literal.text)))
		if literal.kind != '0' {
			continue
		}
		if _, err := strconv.ParseInt(literal.text, 10, 64); err != nil {
			literalKinds |= fractionKind
		}
	}
	// An enum that contradicts the type, or omits a null that the type lists, is a common mistake.
	if values.allowed == allKinds || values.allowed&literalKinds&^nullKind != 0 && values.allowed&nullKind == 0 {
		values.allowed &= literalKinds
	}
}

func (v *valueSet) readScalarKeywords(n *node) {
	v.format = n.getText("format")
	if n.getText("contentEncoding") == "base64" {
		v.format = "byte"
	}
	v.maxLength = min(v.maxLength, max(n.getNumber("maxLength", math.Inf(1)), 1))
	v.minimum = max(n.getNumber("minimum", v.minimum), n.getNumber("exclusiveMinimum", v.minimum))
	v.maximum = min(n.getNumber("maximum", v.maximum), n.getNumber("exclusiveMaximum", v.maximum))
	if bounds, isSized := integerFormatBounds[v.format]; isSized {
		v.minimum, v.maximum, v.scale = max(v.minimum, bounds[0]), min(v.maximum, bounds[1]), 0
	}
	for _, bound := range []float64{v.minimum, v.maximum} {
		if !math.IsInf(bound, 0) {
			v.largestBound = max(v.largestBound, math.Abs(bound))
		}
	}
	if multiple := n.getNumber("multipleOf", 0); multiple > 0 {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(multiple, 'f', -1, 64), ".")
		v.scale = min(v.scale, float64(len(fraction)))
	}
}

func (e *evaluator) readObjectKeywords(ctx context.Context, values *valueSet, n *node, depth int) {
	required := map[string]bool{}
	for _, name := range n.getChild("required").listChildren() {
		required[name.text] = true
	}
	properties := n.getChild("properties")
	for _, child := range properties.listChildren() {
		if child.kind != 'f' {
			values.properties = append(values.properties,
				property{name: child.key, values: e.evaluateSchema(ctx, child, depth+1), isRequired: required[child.key]})
		}
	}
	values.isFreeForm = len(values.properties) == 0
	for _, name := range n.getChild("required").listChildren() {
		if properties.getChild(name.text) == nil && required[name.text] {
			values.properties = append(values.properties, property{name: name.text, isRequired: true})
			delete(required, name.text)
		}
	}
	other := cmp.Or(n.getChild("additionalProperties"), n.getChild("unevaluatedProperties"))
	values.hasDynamicKeys = len(other.listChildren()) > 0 || len(n.getChild("patternProperties").listChildren()) > 0
	values.isClosed = other.hasKind('f') && !values.hasDynamicKeys
	if properties != nil || other != nil || values.hasDynamicKeys {
		values.implied = objectKind
	}
}

func (e *evaluator) readArrayKeywords(ctx context.Context, values *valueSet, n *node, depth int) {
	prefix, rest := n.getChild("prefixItems").listChildren(), n.getChild("items")
	if rest.hasKind('[') {
		prefix, rest = rest.children, n.getChild("additionalItems")
	}
	alternatives := slices.Clone(prefix)
	if n.getNumber("maxItems", math.Inf(1)) > float64(len(prefix)) {
		alternatives = append(alternatives, rest)
	}
	if values.implied == allKinds && (len(prefix) > 0 || rest != nil) {
		values.implied = arrayKind
	}
	if len(alternatives) != 1 || alternatives[0] != nil {
		values.elements = e.evaluateAlternatives(ctx, alternatives, depth+1)
	}
}
