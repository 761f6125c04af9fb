package value

import "github.com/bqschema/terraform-provider-bqschema/internal/temporal"

var temporalClasses = [...]Class{
	temporal.Date:            {Kind: Date, LoadableTypes: InDate | InString | InJSON, ConvertibleTypes: InDateTime | InTimestamp},
	temporal.Time:            {Kind: Time, LoadableTypes: InTime | InString | InJSON},
	temporal.DateTime:        {Kind: DateTime, LoadableTypes: InDateTime | InString | InJSON},
	temporal.DateTimeAtLimit: {Kind: DateTime, LoadableTypes: InDateTime | InString | InJSON, IsAtRangeLimit: true},
	temporal.Timestamp:       {Kind: Timestamp, LoadableTypes: InTimestamp | InString | InJSON},
	temporal.TooPrecise:      {Kind: TooPrecise, LoadableTypes: InString | InJSON},
}

// ClassifyTemporal returns the Class of a date or time that a load job reads without a format option.
func ClassifyTemporal(text []byte) (Class, bool) {
	kind := temporal.ClassifyCanonical(text)
	return temporalClasses[kind], kind != temporal.NotCanonical
}
