package data

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxColumns           = 10000
	maxDepth             = 15
	maxNameLength        = 300
	maxDescriptionLength = 1024
)

var reservedPrefixes = [...]string{
	"_TABLE_", "_FILE_", "_PARTITION", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER",
	"_CHANGE_SEQUENCE_NUMBER", "_CHANGE_TYPE", "_CHANGE_TIMESTAMP",
}

// CheckSchema returns a copy of fields in BigQuery's normalized form, or the error
// with which BigQuery would reject them.
func CheckSchema(fields []Field) ([]Field, error) {
	var c schemaChecker
	checked, err := c.checkFields(fields, "", 1)
	if err == nil && c.columns > maxColumns {
		err = fmt.Errorf("Too many total leaf fields: %d, max allowed field count: %d", c.columns, maxColumns)
	}
	return checked, err
}

type schemaChecker struct{ columns int }

func (c *schemaChecker) checkFields(fields []Field, prefix string, depth int) ([]Field, error) {
	fields = slices.Clone(fields)
	c.columns += len(fields)
	seen := make(map[string]bool, len(fields))
	for i := range fields {
		f := &fields[i]
		path := prefix + f.Name
		if err := checkName(f.Name); err != nil {
			return nil, err
		}
		if seen[Fold(f.Name)] {
			return nil, fmt.Errorf("Field %s already exists in schema", path)
		}
		seen[Fold(f.Name)] = true
		if depth > maxDepth {
			return nil, fmt.Errorf("Field %s is too deeply nested: the limit is %d levels", path, maxDepth)
		}
		if err := f.normalize(); err != nil {
			return nil, fmt.Errorf("Field %s %w", path, err)
		}
		if len(f.Fields) > 0 {
			var err error
			if f.Fields, err = c.checkFields(f.Fields, path+".", depth+1); err != nil {
				return nil, err
			}
		}
	}
	return fields, nil
}

func checkName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > maxNameLength || !AllRunes(name, IsFlexibleRune) {
		return fmt.Errorf("Invalid field name \"%s\". Fields must contain the allowed characters, and be at "+
			"most %d characters long", name, maxNameLength)
	}
	upper := strings.ToUpper(name)
	for _, prefix := range reservedPrefixes {
		if strings.HasPrefix(upper, prefix) {
			return fmt.Errorf("Invalid field name \"%s\". Field names are not allowed to start with the "+
				"(case-insensitive) prefix %s", name, prefix)
		}
	}
	return nil
}

func (f *Field) normalize() error {
	kind := f.Kind()
	if kind == "" {
		return fmt.Errorf("has an invalid value for type: %s is not a valid value", f.Type)
	}
	f.Type, f.Mode, f.RangeElement.Type = kind.LegacyName(), strings.ToUpper(f.Mode), strings.ToUpper(f.RangeElement.Type)
	decimal := kind == Numeric || kind == BigNumeric
	tagged := f.PolicyTags != nil && len(f.PolicyTags.Names) > 0
	switch {
	case !slices.Contains([]string{"", Nullable, Required, Repeated}, f.Mode):
		return fmt.Errorf("has an invalid value for mode: %s is not a valid value", f.Mode)
	case kind == Struct && len(f.Fields) == 0:
		return errors.New("is type RECORD but has no schema")
	case kind != Struct && len(f.Fields) > 0:
		return fmt.Errorf("is type %s and cannot have fields", f.Type)
	case (kind == Range) != slices.Contains([]Kind{Date, Datetime, Timestamp}, Kind(f.RangeElement.Type)):
		return errors.New("must have a rangeElementType of DATE, DATETIME or TIMESTAMP if, and only if, it is a RANGE")
	case utf8.RuneCountInString(f.Description) > maxDescriptionLength:
		return fmt.Errorf("has a description that is too long. The maximum length is %d characters", maxDescriptionLength)
	case f.MaxLength < 0, f.MaxLength > 0 && kind != String && kind != Bytes:
		return errors.New("has an invalid maxLength, which only STRING and BYTES accept")
	case (f.Precision != 0 || f.Scale != 0) && (!decimal || !f.hasValidDigits()):
		return fmt.Errorf("has an invalid precision or scale for %s: (%d, %d)", f.Type, f.Precision, f.Scale)
	case f.RoundingMode != "" && (!decimal || !IsRoundingMode(f.RoundingMode)):
		return fmt.Errorf("has an invalid roundingMode for %s: %s", f.Type, f.RoundingMode)
	case f.Collation != nil && *f.Collation != "" && (kind != String || *f.Collation != "und:ci"):
		return fmt.Errorf("has an invalid collation for %s: %s", f.Type, *f.Collation)
	case tagged && kind == Struct:
		return errors.New("is a RECORD. Policy tags can only be attached to leaf fields")
	case tagged && len(f.PolicyTags.Names) > 1:
		return errors.New("has too many policy tags. The limit is 1")
	}
	return nil
}

// IsRoundingMode reports whether mode is a valid rounding mode.
func IsRoundingMode(mode string) bool {
	return mode == "ROUND_HALF_AWAY_FROM_ZERO" || mode == "ROUND_HALF_EVEN" || mode == "ROUNDING_MODE_UNSPECIFIED"
}

func (f *Field) hasValidDigits() bool {
	integerDigits, scale := (&Field{Type: f.Type}).Digits()
	return f.Precision >= max(1, f.Scale) && f.Scale >= 0 && int(f.Scale) <= scale && int(f.Precision-f.Scale) <= min(integerDigits, 38)
}

// Digits returns the number of digits of a decimal column before and after the
// decimal point. The first of BIGNUMERIC's 39 is at most a 5.
func (f *Field) Digits() (integerDigits, scale int) {
	switch {
	case f.Precision > 0:
		return int(f.Precision - f.Scale), int(f.Scale)
	case f.Kind() == BigNumeric:
		return 39, 38
	default:
		return 29, 9
	}
}
