package convert

import (
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

const (
	dateLength = len(time.DateOnly)
	timeLayout = "15:04:05.999999"
)

// writeTemporal writes a date or time. A TIMESTAMP always has a zone, so that no load option is needed.
func (r *rewriter) writeTemporal(c *column, text []byte) bool {
	if c.Format != nil {
		parts, ok := c.Format.Parse(text)
		return ok && r.writeDateTimeParts(c, &parts)
	}
	if class, ok := value.ClassifyTemporal(text); ok && class.LoadableTypes&c.typeSet != 0 {
		r.out = appendInQuotes(r.out, text)
		if c.typeSet == value.InDateTime {
			// A space is the only separator that is documented for loads.
			r.out[len(r.out)-1-len(text)+dateLength] = ' '
		}
		return true
	}
	return r.reformatTemporal(c, text)
}

// reformatTemporal writes a date or time that is in one of the ISO formats in the canonical one.
func (r *rewriter) reformatTemporal(c *column, text []byte) bool {
	parts, format := r.isoParser.Parse(text)
	return format != nil && format.Type().WidensTo(c.Type) && r.writeDateTimeParts(c, &parts)
}

func (r *rewriter) writeDateTimeParts(c *column, parts *temporal.DateTimeParts) bool {
	var t time.Time
	if c.typeSet == value.InTimestamp {
		t = parts.Instant(r.conversion.result.Zone)
	} else {
		t = parts.UTC()
	}
	r.out = append(r.out, '"')
	start := len(r.out)
	if c.typeSet == value.InTime {
		r.out = t.AppendFormat(r.out, timeLayout)
	} else {
		// RFC 3339 is several times faster to format than any other layout, so the others are derived from it.
		r.out = t.AppendFormat(r.out, time.RFC3339Nano)
	}
	switch c.typeSet {
	case value.InDate:
		r.out = r.out[:start+dateLength]
	case value.InDateTime:
		r.out[start+dateLength], r.out = ' ', r.out[:len(r.out)-len("Z")]
	}
	r.out = append(r.out, '"')
	return temporal.IsInRange(t)
}
