package load

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
)

// TypeSelectionOptions are the inference options that do not apply to a load, because the table has its types.
var TypeSelectionOptions = []string{"as_is_only", "base_schema", "decimal_type", "on_conflict"}

func clearTypeSelection(options infer.Options) infer.Options {
	options.AsIsOnly, options.BaseSchema, options.DecimalType, options.OnConflict = false, nil, "", ""
	options.ContractOptions = infer.ContractOptions{}
	if options.SelectsContracts() {
		options.Format = ""
	}
	return options
}

// FormatReadingOptions returns, as JSON, those of options that apply to a load.
func FormatReadingOptions(options infer.Options) string {
	return encodeSettings(clearTypeSelection(options))
}

// ParseReadingOptions is the inverse of FormatReadingOptions.
func ParseReadingOptions(text string) (options infer.Options, err error) {
	if err := json.Unmarshal([]byte(text), &options, json.RejectUnknownMembers(true)); err != nil {
		return options, err
	}
	return clearTypeSelection(options), options.Check()
}

// hashOptions returns a digest of the options that affect rows. It is stored, and a different one makes WRITE_TRUNCATE load again.
// Unset options are omitted, so that an option added in a later release does not change it.
func (r Request) hashOptions() string {
	options := r.Options
	options.Overrides = nil
	if options.HivePartitioning != nil && *options.HivePartitioning {
		options.HivePartitioning = nil
	}
	encoded := map[string]string{"": encodeSettings(options)}
	for path, override := range r.Options.Overrides {
		override.Description, override.PolicyTags, override.Optional = "", nil, false
		if text := encodeSettings(override); text != "{}" {
			encoded["."+path] = text
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(encodeSettings(encoded))))
}

func encodeSettings[T infer.Options | decide.Override | map[string]string](settings T) string {
	text, _ := json.Marshal(settings, json.OmitZeroStructFields(true), json.Deterministic(true)) // These types always marshal.
	return string(text)
}
