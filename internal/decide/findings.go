package decide

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

const correctSample = "Correct the sample"

var failOnConflict = diag.Option("on_conflict", `"fail"`)

func (d *decider) newFinding(code diag.Code, position profile.Position, cause string, args ...any) diag.Finding {
	return diag.New(code, d.files.Locate(position), cause, args...)
}

// newConversionFinding returns a finding for a cause that keeps a load job from reading the files unchanged.
func (d *decider) newConversionFinding(code diag.Code, position profile.Position, cause string, args ...any) diag.Finding {
	return d.newFinding(code, position, cause+", so the files require conversion", args...).WithConversion()
}

// newError returns a finding for addError.
func (d *decider) newError(position profile.Position, cause string, args ...any) diag.Finding {
	return d.newFinding("", position, cause, args...)
}

// addError records an error in a column. Decide continues, so that it can report all errors together.
func (d *decider) addError(c *format.Column, finding diag.Finding) {
	finding.Path = c.Path
	d.errs = append(d.errs, finding.Err())
}
