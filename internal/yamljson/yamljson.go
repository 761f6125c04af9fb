// Package yamljson converts YAML to JSON, with the keys in their original order.
package yamljson

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// A few aliases can expand exponentially, or without end.
const (
	maxNodes = 2_000_000
	maxDepth = 1000
	maxBytes = 256 << 20
)

var errTooLarge = fmt.Errorf("with its aliases expanded, the YAML exceeds %d values, %d levels or %d MiB", maxNodes, maxDepth, maxBytes>>20)

// EnsureJSON returns the JSON form of one YAML document. Text that starts with a bracket or a brace
// is JSON, and is returned without validation, as is blank text. Errors do not quote the text.
func EnsureJSON(text []byte) (jsontext.Value, error) {
	if trimmed := bytes.TrimLeft(text, "\uFEFF \t\r\n"); len(trimmed) == 0 || trimmed[0] == '[' || trimmed[0] == '{' {
		return bytes.TrimPrefix(text, []byte("\uFEFF")), nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, next yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return nil, fmt.Errorf("not valid YAML%s", formatLine(err))
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || next.Content[0].ShortTag() != "!!null") {
		return nil, errors.New("the YAML has more than one document")
	}
	var out bytes.Buffer
	c := converter{encoder: jsontext.NewEncoder(&out)}
	err := c.writeNode(document.Content[0], 0)
	return out.Bytes(), err
}

func formatLine(err error) string {
	if line := regexp.MustCompile(`line \d+`).FindString(err.Error()); line != "" {
		return " at " + line
	}
	return ""
}

type converter struct {
	encoder   *jsontext.Encoder
	nodeCount int
}

// resolveNode follows an alias, and enforces the limits.
func (c *converter) resolveNode(node *yaml.Node, depth int) (*yaml.Node, error) {
	c.nodeCount++
	switch {
	case c.nodeCount > maxNodes || depth > maxDepth || c.encoder.OutputOffset() > maxBytes:
		return nil, errTooLarge
	case node.Kind == yaml.AliasNode:
		return node.Alias, nil
	}
	return node, nil
}

func (c *converter) writeNode(node *yaml.Node, depth int) error {
	node, err := c.resolveNode(node, depth)
	switch {
	case err != nil:
		return err
	case node.Kind == yaml.MappingNode:
		if err := cmp.Or(c.encoder.WriteToken(jsontext.BeginObject), c.writeMembers(node, map[string]bool{}, depth)); err != nil {
			return err
		}
		return c.encoder.WriteToken(jsontext.EndObject)
	case node.Kind == yaml.SequenceNode:
		err = c.encoder.WriteToken(jsontext.BeginArray)
		for i := 0; i < len(node.Content) && err == nil; i++ {
			err = c.writeNode(node.Content[i], depth+1)
		}
		if err != nil {
			return err
		}
		return c.encoder.WriteToken(jsontext.EndArray)
	}
	var scalar any
	if slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, node.ShortTag()) && node.Decode(&scalar) == nil {
		// JSON has no infinity, which therefore stays text.
		if encoded, err := json.Marshal(scalar); err == nil {
			return c.encoder.WriteValue(encoded)
		}
	}
	return c.encoder.WriteToken(jsontext.String(node.Value))
}

// writeMembers writes the members of mapping that are not in isWritten, and then those of its merge keys (<<).
func (c *converter) writeMembers(mapping *yaml.Node, isWritten map[string]bool, depth int) error {
	var merged []*yaml.Node
	isOwnKey := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, err := c.resolveNode(pair[0], depth)
		switch {
		case err != nil:
			return err
		case key.Kind != yaml.ScalarNode || isOwnKey[key.Value]:
			return fmt.Errorf("the YAML key at line %d is a duplicate, or is not a scalar", pair[0].Line)
		case key.ShortTag() == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			merged = append(merged, pair[1].Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, pair[1])
		case !isWritten[key.Value]:
			isWritten[key.Value], isOwnKey[key.Value] = true, true
			if err := c.encoder.WriteToken(jsontext.String(key.Value)); err != nil {
				return err
			}
			if err := c.writeNode(pair[1], depth+1); err != nil {
				return err
			}
		}
	}
	for _, reference := range merged {
		other, err := c.resolveNode(reference, depth)
		if err != nil {
			return err
		}
		if other.Kind != yaml.MappingNode {
			return fmt.Errorf("the YAML merge key at line %d does not refer to a mapping", reference.Line)
		}
		if err := c.writeMembers(other, isWritten, depth+1); err != nil {
			return err
		}
	}
	return nil
}
