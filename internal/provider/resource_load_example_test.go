package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
)

func TestLoad_Example(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	runSteps(t, resource.TestStep{
		Config: withoutProtection(b.exampleConfig("resources/bqschema_load")),
		Check: asCheckFunc(func() {
			expectRows(t, b, "SELECT id, placed_on, total FROM `$PROJECT`.$DATASET.orders ORDER BY id", "1001,2024-03-28,49.9",
				"1002,2024-03-31,120.05")
		}),
	})
}

func TestTweetsExample(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	expectCorner := func(lng, lat float64) knownvalue.Check {
		return knownvalue.ObjectExact(map[string]knownvalue.Check{"lng": knownvalue.Float64Exact(lng), "lat": knownvalue.Float64Exact(lat)})
	}
	runSteps(t, resource.TestStep{
		Config: withoutProtection(b.exampleConfig("tweets")),
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownOutputValue("loaded", knownvalue.Int64Exact(5)),
			statecheck.ExpectKnownOutputValue("places", knownvalue.SetExact([]knownvalue.Check{
				knownvalue.ObjectExact(map[string]knownvalue.Check{
					"id": knownvalue.StringExact("1050118621198921728"), "created_at": knownvalue.StringExact("2018-10-10T20:19:24Z"),
					"corners": knownvalue.ListExact([]knownvalue.Check{
						expectCorner(-24.026675, 40.683935), expectCorner(-24.026675, 40.877483), expectCorner(-23.910408, 40.877483),
						expectCorner(-23.910408, 40.683935),
					}),
				}),
				knownvalue.ObjectPartial(map[string]knownvalue.Check{"id": knownvalue.StringExact("1050128621198921731")}),
			})),
		},
		Check: asCheckFunc(func() {
			partitioning := b.getTable("tweets").TimePartitioning
			expectEqual(t, "DAY created_at", partitioning.Type+" "+partitioning.Field)
			expectRows(t, b, `SELECT id, DATE(quoted_status.user.created_at), quoted_status.place.bounding_box.coordinates[OFFSET(2)].lat
				FROM `+"`$PROJECT`"+`.$DATASET.tweets WHERE DATE(created_at) = '2018-10-11' AND quoted_status IS NOT NULL`,
				"1050308621198921737,2007-02-20,37.833238")
		}),
	})
}
