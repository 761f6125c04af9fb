package schema

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameLength is the longest column name, in characters.
const MaxNameLength = 300

var reservedPrefixes = []string{
	"_TABLE_", "_FILE_", "_PARTITION", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER",
	"_CHANGE_SEQUENCE_NUMBER", "_CHANGE_TYPE", "_CHANGE_TIMESTAMP",
}

// Fold maps names that BigQuery treats as equal to one string.
func Fold(name string) string { return strings.ToLower(name) }

// isClassicRune reports whether r is valid in a name that needs no quoting.
func isClassicRune(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func isFlexibleRune(r rune) bool {
	return isClassicRune(r) || strings.ContainsRune("&%=+:'<>#|", r) ||
		unicode.In(r, unicode.L, unicode.N, unicode.Pc, unicode.Pd, unicode.M, unicode.Zs)
}

func findReservedPrefix(name string) string {
	for _, prefix := range reservedPrefixes {
		if len(name) >= len(prefix) && name[0] == '_' && strings.EqualFold(name[:len(prefix)], prefix) {
			return prefix
		}
	}
	return ""
}

// CheckName reports why BigQuery would reject a column name, or returns nil.
func CheckName(name string) error {
	if name == "" {
		return errors.New("the name is empty")
	}
	for _, r := range name {
		if !isFlexibleRune(r) {
			return fmt.Errorf("a column name cannot contain %q", r)
		}
	}
	if utf8.RuneCountInString(name) > MaxNameLength {
		return fmt.Errorf("the name is longer than %d characters", MaxNameLength)
	}
	if prefix := findReservedPrefix(name); prefix != "" {
		return fmt.Errorf("BigQuery reserves names that start with %s", prefix)
	}
	return nil
}

// LegalName is name with the characters that BigQuery rejects replaced by underscores.
func LegalName(name string) string { return replaceRunes(name, isFlexibleRune) }

// ClassicName is name reduced to ASCII letters, digits and underscores, with no
// leading digit.
func ClassicName(name string) string {
	if name != "" && '0' <= name[0] && name[0] <= '9' {
		name = "_" + name
	}
	return replaceRunes(name, isClassicRune)
}

func replaceRunes(name string, keep func(rune) bool) string {
	name = strings.Map(func(r rune) rune {
		if keep(r) {
			return r
		}
		return '_'
	}, name)
	switch {
	case name == "":
		return "_"
	case findReservedPrefix(name) != "":
		name = "f" + name
	}
	if utf8.RuneCountInString(name) > MaxNameLength {
		return string([]rune(name)[:MaxNameLength])
	}
	return name
}
