package provider

import (
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

func TestInferred_TypedViewExample(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("events", `{"timePartitioning": {"type": "DAY", "field": "day"},
	  "schema": {"fields": [{"name": "day", "type": "DATE"}, {"name": "payload", "type": "STRING"}]}}`)
	b.loadJSONLines("events",
		`{"day": "2031-01-01", "payload": "{\"order\": {\"total\": 12345678901234567890.12}, \"tags\": [\"b\", \"a\"]}"}`)
	runSteps(t, resource.TestStep{
		Config: b.withGoogle(strings.ReplaceAll(b.exampleConfig("typed-view"), `"raw"`, strconv.Quote(b.dataset))),
		Check: asCheckFunc(func() {
			b.loadJSONLines("events", `{"day": "2030-12-31", "payload": "{\"order\": {\"total\": \"free\"}}"}`)
			expectEqual(t, []string{`none,,{"order":{"total":"free"}}`, "12345678901234567890.12,b a,null"},
				b.runQuery("SELECT IFNULL(CAST(`order`.total AS STRING), 'none'), ARRAY_TO_STRING(tags, ' '), TO_JSON_STRING(_rescued) "+
					"FROM $DATASET.typed_events WHERE day > '2030-01-01' ORDER BY day"))
		}),
	})
}
