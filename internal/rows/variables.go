package rows

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// Variables contains the values of $name and ${name}.
type Variables map[string]string

var (
	referencePattern     = lazyRegexp(`^\$(?:([A-Za-z_]\w*)|\{([^{}]*)\})`)
	unquotedValuePattern = lazyRegexp(`^(?i:-?\d+(\.\d+)?|true|false)$`)
	identifierPattern    = lazyRegexp(`^\w*$`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// ExpandRequest replaces the variables in the request's table, filter and partitions. In
// SQL a value is always one literal: it never ends a string or adds a condition.
func (v Variables) ExpandRequest(request Request) (Request, error) {
	var firstErr error
	expandArgument := func(argument, text string, expand func(string) (string, error)) string {
		text, err := expand(text)
		if err != nil && firstErr == nil {
			firstErr = &ArgumentError{Argument: argument, Err: err}
		}
		return text
	}
	request.Dataset = expandArgument(argDataset, request.Dataset, v.expandName)
	request.Table = expandArgument(argTable, request.Table, v.expandName)
	request.Where = expandArgument(argWhere, request.Where, v.expandSQL)
	var partitions []string
	for _, partition := range request.Partitions {
		partitions = append(partitions, expandArgument(argPartitions, partition, v.expandSQL))
	}
	request.Partitions = partitions
	return request, firstErr
}

// resolveReference returns the value of the variable that text starts with, and the length of
// the reference, which is 0 if there is none.
func (v Variables) resolveReference(text string) (value string, size int, err error) {
	if text[0] != '$' {
		return "", 0, nil
	}
	match := referencePattern().FindStringSubmatch(text)
	if match == nil {
		return "", 0, nil
	}
	name := match[1] + match[2]
	value, ok := v[name]
	if !ok {
		return "", 0, fmt.Errorf("the variable %s is not set: pass --var %s=VALUE", match[0], name)
	}
	return value, len(match[0]), nil
}

// replaceReferences rewrites each variable in text. formatValue receives whether the reference
// is part of an identifier, as in total_$year.
func (v Variables) replaceReferences(text string, formatValue func(string, bool) (string, error)) (string, error) {
	var out strings.Builder
	for i := 0; i < len(text); {
		value, size, err := v.resolveReference(text[i:])
		if err != nil {
			return "", err
		}
		if size == 0 {
			out.WriteByte(text[i])
			i++
			continue
		}
		i += size
		inIdentifier := out.Len() > 0 && identifierPattern().MatchString(out.String()[out.Len()-1:]) ||
			i < len(text) && identifierPattern().MatchString(text[i:i+1])
		if value, err = formatValue(value, inIdentifier); err != nil {
			return "", err
		}
		out.WriteString(value)
	}
	return out.String(), nil
}

func (v Variables) expandName(name string) (string, error) {
	return v.replaceReferences(name, func(value string, _ bool) (string, error) { return value, nil })
}

// expandSQL removes comments, so a variable in one need not be set.
func (v Variables) expandSQL(sql string) (string, error) {
	tokens, err := sqltext.Tokenize(sql)
	if err != nil {
		return "", err
	}
	isQuoted := func(t sqltext.Token) bool { return t.Kind == sqltext.String || t.Kind == sqltext.QuotedName }
	var out strings.Builder
	for i := 0; i < len(tokens); {
		if i > 0 && tokens[i-1].End() < tokens[i].Offset {
			out.WriteByte(' ')
		}
		end := i + 1
		var text string
		if isQuoted(tokens[i]) {
			text, err = v.expandQuoted(tokens[i])
		} else {
			for end < len(tokens) && !isQuoted(tokens[end]) {
				end++
			}
			text, err = v.replaceReferences(joinTokens(tokens[i:end]), formatLiteral)
		}
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		i = end
	}
	return out.String(), nil
}

// formatLiteral formats a value outside quotes. A date becomes a string,
// which BigQuery compares as a date; unquoted it would be a subtraction.
func formatLiteral(value string, inIdentifier bool) (string, error) {
	switch {
	case inIdentifier && identifierPattern().MatchString(value):
		return value, nil
	case inIdentifier:
		return "", fmt.Errorf("the value %q cannot be part of a name: put the variable in quotes, or spaces around it", value)
	case !unquotedValuePattern().MatchString(value):
		return " '" + escapeQuoted(value) + "' ", nil
	case value[0] == '-':
		return " " + value, nil // two minus signs would start a comment
	}
	return value, nil
}

// expandQuoted expands a string or a quoted name. A raw string cannot represent
// every value, so it is rewritten as an ordinary one.
func (v Variables) expandQuoted(token sqltext.Token) (string, error) {
	prefix, quote, body := token.Parts()
	isRaw := strings.Contains(prefix, "r")

	var out strings.Builder
	isExpanded := false
	for len(body) > 0 {
		value, size, err := v.resolveReference(body)
		switch {
		case err != nil:
			return "", err
		case size > 0:
			isExpanded, value = true, escapeQuoted(value)
		case body[0] != '\\':
			size, value = 1, escapeQuoted(body[:1])
		case isRaw:
			size, value = 2, escapeQuoted(body[:2])
		default:
			size, value = 2, body[:2]
		}
		out.WriteString(value)
		body = body[size:]
	}
	if !isExpanded {
		return token.Text, nil
	}
	return strings.ReplaceAll(prefix, "r", "") + quote + out.String() + quote, nil
}

// escapeQuoted makes text safe between any kind of quotes.
func escapeQuoted(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c < ' ':
			fmt.Fprintf(&out, `\x%02x`, c)
		case c == '\\', c == '\'', c == '"', c == '`':
			out.Write([]byte{'\\', c})
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}
