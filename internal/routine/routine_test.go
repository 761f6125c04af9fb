package routine

import (
	"cmp"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

func FuzzParseDataset(f *testing.F) {
	for _, text := range []string{"projects/p/datasets/d", "example.com:p/d", "d", "p/d/t"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		dataset, ok := ParseDataset(text)
		if !ok {
			return
		}
		dataset.Project = cmp.Or(dataset.Project, "p")
		path := "projects/" + dataset.Project + "/datasets/" + dataset.ID
		if again, _ := ParseDataset(path); again != dataset {
			t.Errorf("%q reads back as %q", path, again)
		}
	})
}

func TestFingerprint_MatchesStoredValue(t *testing.T) {
	const response = `{"routineType": "PROCEDURE", "language": "SQL", "definitionBody": "a < b && \u2028 \b é", "strictMode": false,
	  "sparkOptions": {}, "remoteFunctionOptions": {"maxBatchingRows": "5", "userDefinedContext": {"b": "<", "a": "\u2029"}},
	  "arguments": [{"name": "s", "isAggregate": false,
	    "dataType": {"typeKind": "STRUCT", "structType": {"fields": [{"name": "a", "type": {"typeKind": "INT64"}}]}}}]}`
	var definition bq.RoutineDefinition
	if err := json.Unmarshal([]byte(response), &definition); err != nil {
		t.Fatal(err)
	}
	if fingerprint, err := computeFingerprint(definition); fingerprint != "dee1884915d8323d" {
		t.Errorf("fingerprint %s, error %v: after an upgrade every routine would appear to be edited", fingerprint, err)
	}
}
