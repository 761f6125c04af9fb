// Package decide turns a profile of samples into a schema, findings and load
// options. It contains the policy of inference.
package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Zone names must mean the same on every machine.

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// The values of the options that are enumerations.
const (
	NamesFlexible  = "flexible"
	NamesClassic   = "classic"
	NamesSnakeCase = "snake_case"

	NestJSON    = "json"
	NestWrap    = "wrap"
	NestFlatten = "flatten"

	ConflictWiden = "widen"
	ConflictFail  = "fail"
)

// The choices of each option. The first is its default.
var (
	DecimalTypes     = []string{string(schema.Float), string(schema.Numeric)}
	NamingStyles     = []string{NamesFlexible, NamesClassic, NamesSnakeCase}
	NestedArrayModes = []string{NestJSON, NestWrap, NestFlatten}
	ConflictModes    = []string{ConflictWiden, ConflictFail}
)

// Options configure inference. Loads hash their JSON form into state. The zero value of each is its default.
type Options struct {
	TimeZone      string        `json:"time_zone"`
	DecimalType   string        `json:"decimal_type"`
	ColumnNames   string        `json:"column_names"`
	NestedArrays  string        `json:"nested_arrays"`
	OnConflict    string        `json:"on_conflict"`
	AsIsOnly      bool          `json:"as_is_only"`
	MaxBadRecords int64         `json:"max_bad_records"`
	BaseSchema    schema.Schema `json:"base_schema"`
	Overrides     Overrides     `json:"overrides"`
	// HivePartitioning is true unless it is set to false.
	HivePartitioning *bool `json:"hive_partitioning"`
	// AllowUnmatchedOverrides permits an override that matches no column, since it may apply to other files.
	AllowUnmatchedOverrides bool `json:"-"`
}

// Policy is validated Options.
type Policy struct {
	options Options
	zone    *time.Location
	rules   []*rule
	// rootMatcher is nil if there are no overrides.
	rootMatcher *matcher
}

// NewPolicy validates the options and reports all errors together.
func NewPolicy(options Options) (*Policy, error) {
	p := &Policy{options: options, zone: time.UTC}
	errs := []error{
		NormalizeChoice("decimal_type", &p.options.DecimalType, DecimalTypes),
		NormalizeChoice("column_names", &p.options.ColumnNames, NamingStyles),
		NormalizeChoice("nested_arrays", &p.options.NestedArrays, NestedArrayModes),
		NormalizeChoice("on_conflict", &p.options.OnConflict, ConflictModes),
		p.compileOverrides(),
	}
	if options.MaxBadRecords < 0 {
		errs = append(errs, errors.New("max_bad_records cannot be negative"))
	}
	if err := options.BaseSchema.Validate(); err != nil {
		errs = append(errs, fmt.Errorf("base_schema: %w", err))
	}
	if options.TimeZone != "" {
		var err error
		if p.zone, err = time.LoadLocation(options.TimeZone); err != nil || p.zone == time.Local {
			errs = append(errs, fmt.Errorf("time_zone %q is unknown: use a name such as UTC or Europe/Paris", options.TimeZone))
		}
	}
	return p, errors.Join(errs...)
}

// NormalizeChoice replaces an option's value with the choice that equals it ignoring
// case, and an empty value with the first choice.
func NormalizeChoice(option string, value *string, choices []string) error {
	index := slices.IndexFunc(choices, func(choice string) bool { return *value == "" || strings.EqualFold(choice, *value) })
	if index < 0 {
		return fmt.Errorf("%s cannot be %q: use %s", option, *value, strings.Join(choices, ", "))
	}
	*value = choices[index]
	return nil
}
