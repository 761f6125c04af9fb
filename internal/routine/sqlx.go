package routine

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// sqlxMetadata is what Dataform's SQLX syntax adds to a source file.
type sqlxMetadata struct {
	hasConfig bool
	// self is the value of ${self()}. Its prefix is empty unless the config block sets it.
	self      ID
	templates []reference
}

// compileLazily keeps regular expressions out of the start-up time of every command.
func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	configPattern = compileLazily(`\A(?:\s|(?:--|#).*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*(config\s*)\{`)
	// configTokenPattern matches the JavaScript that matters in a config block: comments, strings, braces and three keys.
	configTokenPattern = compileLazily(`//.*|/\*(?s:.*?)\*/|` +
		`["']?\b(name|schema|database)["']?\s*:\s*(?:["']([^"'\\$]+)["']\s*(?:[,\n]|//.*|(\})))?|` +
		`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`(?:\\\\.|[^`\\\\])*`|[{}]")
	templatePattern = compileLazily(`\A\$\{\s*(?:self\(\s*\)|ref\(\s*(?:["']([\w-]+)["']\s*,\s*)?["'](\w+)["']\s*\))\s*\}`)
)

// parseSQLXConfig parses a leading config block, and returns the text with the block replaced by white space.
func (f *sourceFile) parseSQLXConfig() (string, error) {
	self := &f.sqlx.self
	self.Name, _, _ = strings.Cut(path.Base(f.label), ".")
	if !strings.Contains(f.text, "config") {
		return f.text, nil
	}
	header := configPattern().FindStringSubmatchIndex(f.text)
	if header == nil {
		return f.text, nil
	}
	f.sqlx.hasConfig = true
	fields := map[string]*string{"name": &self.Name, "schema": &self.Dataset.ID, "database": &self.Dataset.Project}
	for offset, depth := header[1], 1; ; {
		rest := f.text[offset:]
		match := configTokenPattern().FindStringSubmatch(rest)
		if match == nil {
			return "", f.errorAt(header[2], "the config block is never closed")
		}
		offset += configTokenPattern().FindStringIndex(rest)[1]
		if key, value := match[1], match[2]; key != "" && depth == 1 {
			if value == "" {
				return "", f.errorAt(offset, "%s in the config block must be a string literal", key)
			}
			*fields[key] = value
		}
		switch cmp.Or(match[3], match[0]) {
		case "{":
			depth++
		case "}":
			depth--
		}
		if depth == 0 {
			lineCount := strings.Count(f.text[:offset], "\n")
			body := strings.ReplaceAll(f.text[offset:], "\n---\n", "\n;  \n") // Dataform's statement separator
			return strings.Repeat("\n", lineCount) + strings.Repeat(" ", offset-lineCount) + body, nil
		}
	}
}

// getDirectory returns the last directory in the label, which is the default dataset of ${self()}.
func (f *sourceFile) getDirectory() string {
	return strings.Trim(path.Base(path.Dir(f.label)), "./")
}

// parseTemplates records the template expressions, and merges the tokens of each into one Symbol.
// Dataform also expands them inside strings; in a plain SQL file, ${ in a string is ordinary text.
func (f *sourceFile) parseTemplates(all tokens) (tokens, error) {
	if !strings.Contains(f.text, "${") {
		return all, nil
	}
	var merged tokens
	for i, token := range all {
		if len(merged) > 0 && token.Offset < merged[len(merged)-1].End() {
			continue
		}
		if all.hasSequence(i, "$", "{") {
			text, err := f.parseTemplate(token.Offset, templateCall)
			if err != nil {
				return nil, err
			}
			token.Text = text
		}
		merged = append(merged, token)
	}
	if !f.sqlx.hasConfig && len(f.sqlx.templates) == 0 && path.Ext(f.label) != ".sqlx" {
		return merged, nil
	}
	for _, token := range merged {
		for i := range len(token.Text) {
			if token.Kind != sqltext.Symbol && strings.HasPrefix(token.Text[i:], "${") {
				if _, err := f.parseTemplate(token.Offset+i, templateInString); err != nil {
					return nil, err
				}
			}
		}
	}
	return merged, nil
}

func (f *sourceFile) parseTemplate(offset int, kind referenceKind) (string, error) {
	match := templatePattern().FindStringSubmatch(f.text[offset:])
	if match == nil {
		expression, _, _ := strings.Cut(f.text[offset:], "}")
		return "", f.errorAt(offset, "the template expression %.80q is not supported, only ${self()} and ${ref(\"name\")} are; "+
			"remove it, or substitute its value with replace() or templatefile()", expression+"}")
	}
	written := ID{Dataset{ID: match[1]}, match[2]}
	if written.Name == "" {
		written = f.sqlx.self
	}
	f.sqlx.templates = append(f.sqlx.templates, reference{span: span{offset, offset + len(match[0])}, kind: kind, written: written})
	return match[0], nil
}

func isSelfTemplate(token sqltext.Token) bool {
	return token.Kind == sqltext.Symbol && strings.Contains(token.Text, "self(")
}
