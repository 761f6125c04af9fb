package contract

import (
	"errors"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/json"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// The codes of findings about contracts.
const (
	ContractJSON      diag.Code = "contract_json"
	ContractViolation diag.Code = "contract_violation"
)

// declaration is the type that one contract gives a column.
type declaration struct {
	*fileschema.Type
	contractName string
}

// reviewer compares the samples with the contracts. A value violates them if none of them allows it.
type reviewer struct {
	*Run
	// missing has the columns that the contracts require and some record lacks.
	missing map[*format.Column]declaration
	errs    []error
}

// Review implements format.Run.
func (r *Run) Review(root *format.Column) error {
	var records []declaration
	for _, c := range r.roots {
		(&fileschema.File{Columns: c.record.Fields}).CopyDescriptions(root)
		records = append(records, declaration{&c.record, c.Name})
	}
	review := reviewer{Run: r, missing: map[*format.Column]declaration{}}
	review.reviewRecord(root, records)
	review.reportMissingKeys(root)
	return errors.Join(review.errs...)
}

func (r *reviewer) reviewRecord(record *format.Column, records []declaration) {
	declarations := map[*format.Column][]declaration{}
	for _, parent := range records {
		for column, field := range fileschema.MatchFields(record, parent.Fields) {
			declarations[column] = append(declarations[column], declaration{&field.Type, parent.contractName})
		}
	}
	isOpen := slices.ContainsFunc(records, func(d declaration) bool {
		return d.Annotation == fileschema.OpenRecord || d.Annotation == fileschema.DynamicKeys
	})
	for _, column := range record.Columns {
		declared := declarations[column]
		// The profile has counted each contract as a record.
		column.ParentCount = max(column.ParentCount-int64(len(records)), 0)
		column.NonNullCount = max(column.NonNullCount-countDeclarations(declared, hasValues), 0)
		switch {
		case len(declared) > 0:
			r.reviewColumn(column, declared)
		case !isOpen && r.isSample(column.FirstPosition()) && !r.isPartitionColumn(column):
			r.reportViolation(column, column.FirstPosition(), records[0], "does not allow this key")
		}
		isRequired := countDeclarations(declared, rejectsNull) == int64(len(records))
		if isRequired && column.NonNullCount < column.ParentCount && column.Node.Count(isNull) == 0 {
			r.missing[column] = declared[0]
		}
	}
}

func countDeclarations(declared []declaration, matches func(declaration) bool) (count int64) {
	for _, d := range declared {
		if matches(d) {
			count++
		}
	}
	return count
}

func hasValues(d declaration) bool   { return d.BigQueryType != "" || d.Element != nil }
func rejectsNull(d declaration) bool { return d.Nullability == fileschema.NotNullable }
func isNull(class value.Class) bool  { return class.Kind == value.Null }

func (r *reviewer) isSample(position profile.Position) bool {
	return position.IsSet() && !r.settings.Files[position.File].Format.IsContract
}

// isPartitionColumn reports whether the column comes from the directory of a file, which a contract does not describe.
func (r *reviewer) isPartitionColumn(column *format.Column) bool {
	position := column.FirstPosition()
	hasName := func(partition source.HivePartition) bool { return slices.Contains(column.Keys, partition.Key) }
	return position.IsSet() && slices.ContainsFunc(r.settings.Files[position.File].ParseHivePath().Partitions, hasName)
}

func (r *reviewer) reviewColumn(column *format.Column, declared []declaration) {
	if violation := r.findViolation(column.Node, declared); violation.First.IsSet() {
		rule := "declares " + describeType(declared[0].Type) + ", and this value does not match"
		if isNull(violation.Class) {
			rule = "does not allow null"
		}
		r.reportViolation(column, violation.First, declared[0], rule)
	}
	r.explainType(column, declared[0])
	var records []declaration
	for _, d := range declared {
		if leaf := unwrapLists(d.Type); leaf.BigQueryType == schema.Record {
			records = append(records, declaration{leaf, d.contractName})
		}
	}
	for column.Reshape == format.Wrapper {
		column = column.Columns[0]
	}
	if len(records) > 0 && column.Reshape != format.Tuple {
		r.reviewRecord(column, records)
	}
}

// findViolation returns the first value of the samples, in node or its elements, that no declaration allows.
func (r *reviewer) findViolation(node *profile.Node, declared []declaration) (first profile.ClassCount) {
	var elements []declaration
	for _, d := range declared {
		if d.BigQueryType == schema.JSON {
			return first
		}
		if d.Element != nil {
			elements = append(elements, declaration{d.Element, d.contractName})
		}
	}
	violations := slices.DeleteFunc(slices.Clone(node.ClassCounts), func(count profile.ClassCount) bool {
		return !r.isSample(count.First) || slices.ContainsFunc(declared, func(d declaration) bool { return r.allowsValue(d, count) })
	})
	for i := 0; i < len(node.Elements) && len(elements) > 0; i++ {
		violations = append(violations, r.findViolation(node.Elements[i], elements))
	}
	return violations.FindFirst(func(value.Class) bool { return true })
}

func (r *reviewer) allowsValue(d declaration, sample profile.ClassCount) bool {
	class, traits := sample.Class, r.settings.Files[sample.First.File].Format
	switch {
	case isNull(class):
		// A file's schema that allows null does not prove that a value is missing.
		return !rejectsNull(d) || traits.DeclaresSchema
	case d.Element != nil || class.Kind == value.Array:
		return d.Element != nil && class.Kind == value.Array
	case d.BigQueryType == schema.Record || class.Kind == value.Object:
		return d.BigQueryType == schema.Record && class.Kind == value.Object
	case d.BigQueryType == "":
		return false
	case d.BigQueryType == schema.String:
		// A cell of a text file is a string, whatever it looks like.
		isTyped := traits.Name == json.Name || traits.DeclaresSchema
		isText := class.Kind != value.Bool && !class.Kind.IsNumber()
		return isText || !isTyped || d.Annotation == fileschema.MixedScalars || d.Annotation == fileschema.Decimal
	case d.Annotation == fileschema.AnyNumber:
		return class.Kind.IsNumber()
	}
	types := class.LoadableTypes | class.ConvertibleTypes
	return types.Has(d.BigQueryType) || d.BigQueryType == schema.Timestamp && r.settings.HasTimeZone && types.Has(schema.DateTime)
}

func describeType(t *fileschema.Type) string {
	switch {
	case t.Element != nil:
		return "an array of " + describeType(t.Element)
	case t.Annotation == fileschema.AnyNumber:
		return "a number"
	case t.BigQueryType == "":
		return "only null"
	}
	return string(t.BigQueryType)
}

// explainType reports the properties of a declared type that the column's type does not show.
func (r *reviewer) explainType(column *format.Column, d declaration) {
	position, leaf := diag.Position{File: d.contractName}, unwrapLists(d.Type)
	switch {
	case column.HasExplicitType:
	case d.Element != nil && leaf.Nullability == fileschema.MayHaveNulls && column.IsRepeated():
		column.AddWarning(diag.New(fileschema.MaybeNullElements, position,
			"The contract allows null in these arrays, which a REPEATED column cannot store").
			WithRemedy("If there are nulls", column.OverrideType(schema.JSON)).WithRemedy("If there are none", column.Override(`mode = "REPEATED"`)))
	case column.Type != schema.JSON:
	case leaf.Annotation == fileschema.Recursive:
		column.AddInfo(diag.New(ContractJSON, position, "Its type is recursive, so the column is JSON"))
	case leaf.Annotation == fileschema.DynamicKeys:
		finding := diag.New(ContractJSON, position, "The contract does not list all keys of the object, so the column is JSON")
		if len(leaf.Fields) > 0 {
			finding = finding.WithRemedy("For a column per known key", column.OverrideType(schema.Record))
		}
		column.AddInfo(finding)
	case leaf.BigQueryType == schema.JSON:
		column.AddInfo(diag.New(ContractJSON, position, "The contract allows values of different shapes, so the column is JSON"))
	}
}

func (r *reviewer) reportViolation(column *format.Column, position profile.Position, d declaration, rule string) {
	finding := diag.New(ContractViolation, r.settings.Files.Locate(position), "The contract %s %s", d.contractName, rule).
		WithAdvice("Correct the sample or the contract")
	if r.settings.FailOnConflict && !column.HasOverride {
		finding.Path = column.Path
		r.errs = append(r.errs, finding.Err())
	}
	column.AddWarning(finding)
}
