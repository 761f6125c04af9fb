package rows

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// ErrTooLarge reports a result that exceeds the limit of CollectRows.
var ErrTooLarge = errors.New("the result is too large")

// Row contains the text of each column's value, or nil for NULL.
type Row []*string

// CollectRows downloads all rows, or fails once their names and values exceed
// maxBytes. Unless the request orders them they are sorted, column by column,
// so that the same rows always give the same list.
func (r *Reader) CollectRows(ctx context.Context, maxBytes int) ([]Row, error) {
	var collected []Row
	err := r.ForEachBatch(ctx, func(batch *Batch) error {
		for i := range batch.RowCount() {
			row := make(Row, len(r.Columns))
			for j, column := range r.Columns {
				text, ok := batch.Value(i, j)
				maxBytes -= len(column.Name()) + len(text)
				if maxBytes < 0 {
					return ErrTooLarge
				}
				if ok {
					row[j] = new(string(text))
				}
			}
			collected = append(collected, row)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !r.IsOrdered {
		slices.SortFunc(collected, r.compareRows)
	}
	return collected, nil
}

func (r *Reader) compareRows(a, b Row) int {
	for i, column := range r.Columns {
		if order := compareValues(column.Class(), a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// compareValues puts NULL first, as BigQuery does.
func compareValues(class Class, a, b *string) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	case class == Long || class == BigDecimal:
		return compareNumbers(*a, *b)
	case class == Date: // without the Z, a time without a fraction sorts first
		return strings.Compare(strings.TrimSuffix(*a, "Z"), strings.TrimSuffix(*b, "Z"))
	}
	return strings.Compare(*a, *b)
}

// compareNumbers compares as floats, and by digits if both numbers round to the same float.
func compareNumbers(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	countIntegerDigits := func(number string) int { return strings.IndexByte(number+".", '.') }
	if order := cmp.Compare(x, y); order != 0 {
		return order
	}
	order := cmp.Or(cmp.Compare(countIntegerDigits(a), countIntegerDigits(b)), strings.Compare(a, b))
	if x < 0 {
		return -order
	}
	return order
}
