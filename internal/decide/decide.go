package decide

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// maxListed limits the errors of one run.
const maxListed = 20

// decider is the state of one Decide.
type decider struct {
	*Policy
	files        format.Files
	matchedRules map[*rule]bool
	matchers     map[*format.Column]*matcher
	errs         []error
}

// Decision is the outcome of Decide.
type Decision struct {
	// Root is the record whose Columns are those of the table.
	Root             *format.Column
	HivePartitioning HivePartitioning
}

// Decide chooses the columns for the profile of files, which was built with p.PathHints.
// It calls review, for the findings of the file formats, once the types are chosen.
func (p *Policy) Decide(samples *profile.Node, files format.Files, review func(root *format.Column) []error) (*Decision, error) {
	d := &decider{Policy: p, files: files, matchedRules: map[*rule]bool{}, matchers: map[*format.Column]*matcher{}}
	hiveLayout := d.profileHivePartitions(samples)
	if err := d.checkRootKeys(samples); err != nil {
		return nil, err
	}
	root := &format.Column{Node: samples}
	d.inferFields(root, samples, columnContext{matcher: p.rootMatcher, base: &schema.Field{Fields: p.options.BaseSchema}})
	d.enforceColumnLimit(root)
	d.protectColumns(root.Columns, nil)
	d.errs = append(d.errs, review(root)...)
	for column := range format.AllColumns(root.Columns) {
		if p.zone != time.UTC && column.Type.IsTemporal() {
			column.Statistics.TimeZone = p.zone.String()
		}
	}
	decision := &Decision{Root: root, HivePartitioning: d.checkHivePartitions(root, hiveLayout)}
	if len(d.errs) == 0 && !p.options.AllowUnmatchedOverrides {
		d.checkOverridesMatched(root.Columns)
	}
	if extra := len(d.errs) - maxListed; extra > 0 {
		d.errs = append(d.errs[:maxListed], fmt.Errorf("and %d more", extra))
	}
	if err := errors.Join(d.errs...); err != nil {
		return nil, err
	}
	if len(root.Columns) == 0 {
		return nil, fmt.Errorf("%s: there are no records with any column, so there is nothing to infer from", d.describeFiles())
	}
	return decision, nil
}

func (d *decider) describeFiles() string {
	if others := len(d.files) - 1; others > 0 {
		return fmt.Sprintf("%s and %d more", d.files[0].Name, others)
	}
	return d.files[0].Name
}

// FormatSettings returns the part of the settings that the policy determines.
func (p *Policy) FormatSettings() format.Settings {
	baseByName := p.options.BaseSchema.Index()
	hintKey := func(key string) format.KeyHint {
		rule := combineRules(p.rootMatcher.matchChild(key).rules())
		hint := format.KeyHint{Type: rule.declared.Type, Format: rule.dateFormat, IsExcluded: rule.exclude}
		if hint.Type == "" && hint.Format == nil && len(p.options.BaseSchema) > 0 {
			if base := baseByName.Find(cmp.Or(rule.name, deriveColumnName(key, p.options.ColumnNames))); base != nil {
				hint.Type = base.Type
			}
		}
		return hint
	}
	return format.Settings{
		MaxBadRecords: p.options.MaxBadRecords, TimeZone: p.zone, HasTimeZone: p.options.TimeZone != "",
		AsIsOnly: p.options.AsIsOnly, FailOnConflict: p.options.OnConflict == ConflictFail, HintKey: hintKey,
	}
}
