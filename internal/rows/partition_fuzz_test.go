package rows

import (
	"math"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// An entry gives a predicate that parses as one condition, for every kind of partitioning.
func FuzzPartitions(f *testing.F) {
	for _, text := range []string{"20231107, '2023-11'", "__null__", "-10", "a > 1 -- why", "2023110723"} {
		f.Add(text)
	}
	tables := []table.Settings{
		{},
		{TimePartitioning: table.TimePartitioning{Unit: "HOUR"}},
		{RangePartitioning: table.RangePartitioning{Field: "n", Start: -10, End: math.MaxInt64, Interval: 10}},
	}
	f.Fuzz(func(t *testing.T, text string) {
		partitions, _ := parsePartitions([]string{text})
		for _, p := range partitions {
			for _, settings := range tables {
				predicate, err := p.buildPredicate(&bq.LiveTable{Definition: table.Definition{Settings: settings}})
				if err != nil {
					continue
				}
				if reparsed, err := parseFilter("(" + predicate + ")"); err != nil || reparsed.condition != "("+predicate+")" {
					t.Errorf("%q gives %q, which is read as %+v, %v", text, predicate, reparsed, err)
				}
			}
		}
	})
}
