package load

import (
	"strconv"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

var (
	datePattern      = compileLazily(`\d{4}-\d\d-\d\d`)
	timePattern      = compileLazily(`\d\d:\d\d:\d\d(?:\.\d{1,6})?`)
	datetimePattern  = compileLazily(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?`)
	timestampPattern = compileLazily(`(\d{4}-\d\d-\d\d|\d{4}/\d\d/\d\d)[ T](\d\d:\d\d)(:\d\d(?:\.\d{1,6})?)?` +
		`(Z| UTC| ?[+-](?:0\d|1[0-4]):[0-5]\d)?`)
	shortZonePattern = compileLazily(`.*:\d\d(?:\.\d+)?[+-]\d\d`)
)

func (p *parser) parseTime(kind data.Kind, text string) (data.Value, bool) {
	if p.dialect == streamed && (kind == data.Datetime || kind == data.Timestamp) {
		if datePattern().MatchString(text) {
			text += " 00:00:00"
		} else if shortZonePattern().MatchString(text) {
			text += ":00"
		}
	}
	var t time.Time
	var ok bool
	switch custom := p.formats[kind]; {
	case custom != nil && kind == data.Timestamp:
		t, ok = custom.parseTime(text, p.zone)
	case custom != nil:
		t, ok = custom.parseTime(text, time.UTC)
	case kind == data.Timestamp:
		t, ok = p.parseTimestamp(text)
	default:
		var err error
		t, err = data.Scalar(strings.Replace(text, " ", "T", 1)).Time(kind)
		ok = err == nil && (kind == data.Date || kind == data.Time && timePattern().MatchString(text) ||
			kind == data.Datetime && datetimePattern().MatchString(text))
	}
	return data.TimeValue(kind, t), ok && isInDateRange(kind, t)
}

func isInDateRange(kind data.Kind, t time.Time) bool {
	year := t.UTC().Year()
	return kind == data.Time || 1 <= year && year <= 9999
}

func (p *parser) parseTimestamp(text string) (time.Time, bool) {
	m := timestampPattern().FindStringSubmatch(text)
	if m == nil {
		micros, rest, _, ok := parseScaledInteger(text, 6)
		if !ok || rest.Sign() != 0 || !micros.IsInt64() {
			return time.Time{}, false
		}
		return time.UnixMicro(micros.Int64()), true
	}
	civil := strings.ReplaceAll(m[1], "/", "-") + " " + m[2] + m[3]
	if m[3] == "" {
		civil += ":00"
	}
	zone := p.zone
	if offset := strings.TrimSpace(m[4]); offset == "Z" || offset == "UTC" {
		zone = time.UTC
	} else if offset != "" {
		hours, _ := strconv.Atoi(offset[:3])
		minutes, _ := strconv.Atoi(offset[:1] + offset[4:])
		zone = time.FixedZone("", hours*3600+minutes*60)
	}
	t, err := time.Parse(time.DateTime, civil)
	return interpretInZone(t, zone), err == nil
}

// interpretInZone reads the clock time of civil in zone. Where a change of offset skips
// or repeats that time, GoogleSQL uses the offset from before the change.
func interpretInZone(civil time.Time, zone *time.Location) time.Time {
	applyOffset := func(shift time.Duration) (time.Time, bool) {
		_, offset := civil.Add(shift).In(zone).Zone()
		t := civil.Add(-time.Duration(offset) * time.Second)
		_, actual := t.In(zone).Zone()
		return t, actual == offset
	}
	before, isBeforeValid := applyOffset(-24 * time.Hour)
	if after, isAfterValid := applyOffset(24 * time.Hour); isAfterValid && !isBeforeValid {
		return after
	}
	return before
}
