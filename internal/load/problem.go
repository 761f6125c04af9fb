package load

import (
	"errors"
	"fmt"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// ProblemKind classifies a Problem. Its values are part of the output of bqschema check.
type ProblemKind string

// The kinds of Problem.
const (
	UnknownColumn    ProblemKind = "unknown_column"
	TypeMismatch     ProblemKind = "type_mismatch"
	MissingValue     ProblemKind = "missing_value"
	AmbiguousRecords ProblemKind = "ambiguous_records"
	InvalidValue     ProblemKind = "invalid_value"
	RejectedChange   ProblemKind = "rejected_change"
)

// Problem is a reason why files do not load into a table as it is.
type Problem struct {
	Kind ProblemKind
	diag.Finding
}

// validate returns the Problems as an error.
func (p *Plan) validate() error {
	const maxListed = 20
	if len(p.Problems) == 0 {
		return nil
	}
	// An ambiguous row, such as a total, also causes type mismatches.
	if err := p.inferred.CheckLoadable(); err != nil {
		return err
	}
	var errs []error
	for _, problem := range p.Problems[:min(len(p.Problems), maxListed)] {
		errs = append(errs, fmt.Errorf("- %w", problem.Err()))
	}
	if len(p.Problems) > maxListed {
		errs = append(errs, fmt.Errorf("and %d more", len(p.Problems)-maxListed))
	}
	return fmt.Errorf("the files do not match the table:\n%w\n\nChange the table, or give this resource the reading_options "+
		"of the bqschema_inferred that the table follows, which include overrides, record_path and time_zone. "+
		"If the table is inferred from these files and one arrived after the plan, plan again", errors.Join(errs...))
}

func (p *Plan) addProblem(kind ProblemKind, column *format.Column, finding diag.Finding) {
	finding.Path = column.Path
	p.Problems = append(p.Problems, Problem{kind, finding})
}

func (p *Plan) reportUnknownColumn(column *format.Column) {
	position := p.inferred.Files.Locate(column.FirstPosition())
	p.addProblem(UnknownColumn, column, diag.New("", position, "the table has no such column, and the files need %s", column.Summary()).
		WithRemedy("To load it into another column", column.Override(`name = "COLUMN"`)).
		WithRemedy("To omit it", column.Override("exclude = true")))
}

func (p *Plan) reportTypeMismatch(column *format.Column, field *schema.Field) {
	position := p.inferred.Files.Locate(column.FirstPosition())
	problem := diag.New("", position, "it is %s, but the files need %s", field.Summary(), column.Summary())
	for _, finding := range column.Findings {
		switch {
		case finding.Code == diag.BaseTypeChanged && finding.File != "":
			problem.Position = finding.Position
		case finding.Code == diag.BaseTypeChanged, finding.Code == diag.MixedTypes:
		case finding.NeedsAction || finding.Code == diag.DateFormat || finding.Code == diag.NestedArrays:
			// It explains the type, for example by ambiguous dates.
			problem = problem.WithReasons(finding)
		}
	}
	p.addProblem(TypeMismatch, column, problem)
}

// reportMissingValue handles a REQUIRED column that inference made NULLABLE. It returns false if only conversion can determine whether
// a value is missing: the file's schema allows null, or the default applies to the files that lack the column.
func (p *Plan) reportMissingValue(column *format.Column) bool {
	for _, finding := range column.Findings {
		switch {
		case finding.Code != diag.Relaxed:
		case !p.hasDataFiles():
			p.addProblem(MissingValue, column, diag.New("", finding.Position, "it is REQUIRED, but the files allow a record without it"))
			return true
		case finding.NeedsAction && column.Default == "":
			p.addProblem(MissingValue, column, diag.New("", finding.Position, "it is REQUIRED, but a record has no value for it"))
			return true
		}
	}
	return false
}
