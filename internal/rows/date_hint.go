package rows

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

// DataWorks formats $bizdate and $cyctime as a prefix of this layout, with at least the date.
const (
	compactLayout     = "20060102150405"
	compactFormat     = "%Y%m%d%H%M%S"
	compactDateLength = len("20060102")
)

// temporalMismatchPattern matches BigQuery's errors for digits, unquoted or quoted, in place of a date or time. It captures the type.
var temporalMismatchPattern = lazyRegexp(`argument types[^.\n]*?(?:\b(DATE|DATETIME|TIMESTAMP)\b[^.\n]*INT64|` +
	`INT64[^.\n]*?\b(DATE|DATETIME|TIMESTAMP)\b)|cast literal "\d+" to type (DATE|DATETIME|TIMESTAMP)\b`)

// AddDateHint adds the working form of each compact date, such as 20231107, that the filters of request
// refer to, if err is a mismatch with a date or time type. The variables in request must not be expanded.
func (v Variables) AddDateHint(request Request, err error) error {
	apiErr, ok := errors.AsType[*bq.Error](err)
	if !ok {
		return err
	}
	groups := temporalMismatchPattern().FindStringSubmatch(apiErr.Message)
	if groups == nil {
		return err
	}
	sqlType := strings.Join(groups[1:], "")
	for _, name := range slices.Sorted(maps.Keys(v)) {
		digitCount := len(v[name])
		if digitCount < compactDateLength || digitCount > len(compactLayout) || !v.isUsedInFilter(name, request) {
			continue
		}
		parsed, parseErr := time.Parse(compactLayout[:digitCount], v[name])
		if parseErr != nil {
			continue
		}
		assignment := name + "=" + parsed.Format(time.DateOnly)
		arguments := fmt.Sprintf("('%s', '${%s}')", compactFormat[:digitCount-2], name)
		expression := "PARSE_" + sqlType + arguments
		switch hasTime := digitCount > compactDateLength; {
		case hasTime && sqlType == "DATE":
			expression = "DATE(PARSE_DATETIME" + arguments + ")"
		case hasTime:
			assignment = "'" + name + "=" + parsed.Format(time.DateTime) + "'"
		}
		err = fmt.Errorf("%w\nBigQuery does not read %s, the value of $%s, as a %s. Pass --var %s, or keep the value and write %s in the filter",
			err, v[name], name, sqlType, assignment, expression)
	}
	return err
}

// isUsedInFilter reports whether Where or Partitions cannot be expanded without the variable.
func (v Variables) isUsedInFilter(name string, request Request) bool {
	others := maps.Clone(v)
	delete(others, name)
	_, err := others.ExpandRequest(Request{Where: request.Where, Partitions: request.Partitions})
	return err != nil
}
