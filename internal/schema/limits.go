package schema

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// BigQuery's limits on a schema.
const (
	MaxColumns = 10_000
	// MaxDepth is the number of parts that a column's path may have.
	MaxDepth             = 15
	MaxDescriptionLength = 1024

	NumericDigits    = 29
	NumericScale     = 9
	BigNumericDigits = 38
	BigNumericScale  = 38

	int64Digits = 19
)

// maxErrors limits the errors that Validate lists.
const maxErrors = 20

// Validate reports what BigQuery would reject about the schema, by column.
func (s Schema) Validate() error {
	var errs []error
	if count := s.Count(); count > MaxColumns {
		errs = append(errs, fmt.Errorf("the schema has %d columns, nested ones included, and BigQuery allows %d", count, MaxColumns))
	}
	errs = s.appendErrors(errs, "", 1)
	if len(errs) > maxErrors {
		errs = append(errs[:maxErrors], fmt.Errorf("and %d more", len(errs)-maxErrors))
	}
	return errors.Join(errs...)
}

func (s Schema) appendErrors(errs []error, parent string, depth int) []error {
	byName := s.Index()
	for i := range s {
		field, path := &s[i], Path(parent, s[i].Name)
		err := CheckName(field.Name)
		switch duplicate := byName.Find(field.Name); {
		case err != nil:
		case duplicate != field:
			err = fmt.Errorf("it has the same name as %q, since BigQuery ignores case", duplicate.Name)
		case field.Type == Record && depth >= MaxDepth:
			err = fmt.Errorf("a path has at most %d parts: make this column JSON", MaxDepth)
		default:
			err = field.CheckDefinition()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("column %q: %w", path, err))
		} else if field.Type == Record {
			errs = field.Fields.appendErrors(errs, path, depth+1)
		}
	}
	return errs
}

// CheckDefinition reports what BigQuery would reject about the column's type,
// parameters or description.
func (f Field) CheckDefinition() error {
	switch {
	case f.Type == Record && len(f.Fields) == 0:
		return errors.New("a RECORD needs at least one field; use JSON for an object without fixed keys")
	case f.Type != Record && len(f.Fields) > 0:
		return fmt.Errorf("only a RECORD has fields, not %s", f.Type)
	case f.Type == Record && len(f.PolicyTags) > 0:
		return errors.New("policy tags apply to the fields of a RECORD, not to the RECORD itself")
	case utf8.RuneCountInString(f.Description) > MaxDescriptionLength:
		return fmt.Errorf("the description is longer than %d characters", MaxDescriptionLength)
	case f.MaxLength < 0 || f.MaxLength > 0 && f.Type != String && f.Type != Bytes:
		return errors.New("only STRING and BYTES accept maxLength, which must be positive")
	case (f.Type == Range) != (f.RangeElement != ""),
		f.Type == Range && f.RangeElement != Date && f.RangeElement != DateTime && f.RangeElement != Timestamp:
		return errors.New("a RANGE, and no other type, has an element type: DATE, DATETIME or TIMESTAMP")
	case f.Precision == 0 && f.Scale == 0:
		return nil
	}
	digits, scale := int64(NumericDigits), int64(NumericScale)
	if f.Type == BigNumeric {
		digits, scale = BigNumericDigits, BigNumericScale
	} else if f.Type != Numeric {
		return errors.New("only NUMERIC and BIGNUMERIC accept a precision and scale")
	}
	if f.Scale < 0 || f.Scale > scale || f.Precision < max(1, f.Scale) || f.Precision-f.Scale > digits {
		return fmt.Errorf("%s requires a scale from 0 to %d and a precision from scale to scale + %d", f.Type, scale, digits)
	}
	return nil
}
