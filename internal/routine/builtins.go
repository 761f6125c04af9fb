package routine

import (
	_ "embed"
	"strings"
	"sync"
)

// builtInWords lists BigQuery's functions, and the keywords and types that a
// parenthesis may follow.
//
//go:embed builtins.txt
var builtInWords string

var loadBuiltIns = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for name := range strings.FieldsSeq(builtInWords) {
		names[name] = true
	}
	return names
})

// isBuiltIn reports whether an unqualified call of name is a built-in function or
// syntax, which a routine of the same name must not shadow.
func isBuiltIn(name string) bool { return loadBuiltIns()[strings.ToUpper(name)] }
