package decide

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Overrides are keyed by dotted column path.
type Overrides map[string]Override

// overrideSettings lists the names of an Override's fields.
const overrideSettings = "type, name, mode, description, policy_tags, format, nested_arrays, tuple, exclude, aliases, optional"

// Add merges a JSON object of overrides into o, setting by setting. An
// unknown setting is an error, since a misspelled policy_tags would expose a column.
func (o *Overrides) Add(text []byte) error {
	var byPath map[string]jsontext.Value
	if json.Unmarshal(text, &byPath) != nil {
		return errors.New(`overrides are settings by column path, each path once, as in { "user.id" = { type = "STRING" } }`)
	}
	if *o == nil {
		*o = make(Overrides, len(byPath))
	}
	var errs []error
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if byPath[path].Kind() == 'n' {
			continue
		}
		override := (*o)[path]
		if err := json.Unmarshal(byPath[path], &override, json.RejectUnknownMembers(true)); err != nil {
			errs = append(errs, fmt.Errorf("override %q: %w", path, wrapSettingError(err)))
		}
		(*o)[path] = override
	}
	return errors.Join(errs...)
}

func wrapSettingError(err error) error {
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok || mismatch.JSONPointer == "" {
		return errors.New(`write its settings as an object, such as { type = "STRING" }`)
	}
	setting := slices.Collect(mismatch.JSONPointer.Tokens())[0]
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("there is no setting %q: use %s", setting, overrideSettings)
	case setting == "exclude", setting == "optional":
		return fmt.Errorf("%s must be true or false", setting)
	case setting == "policy_tags", setting == "tuple", setting == "aliases":
		return fmt.Errorf("%s must be a list of strings", setting)
	}
	return fmt.Errorf("%s must be a string", setting)
}
