package schema_test

import (
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

func TestParse_YAML(t *testing.T) {
	const columns = `
- {name: on, type: int64, mode: required}
- name: user
  type: RECORD
  description: >-
    Who
    ordered
  fields:
    - {name: code, type: STRING, maxLength: 3}
`
	const expected = `[{"name":"on","type":"INTEGER","mode":"REQUIRED"},{"name":"user","type":"RECORD","mode":"NULLABLE",` +
		`"description":"Who ordered","fields":[{"name":"code","type":"STRING","mode":"NULLABLE","maxLength":"3"}]}]`
	for _, text := range []string{columns, "# Orders\nfields:" + columns} {
		if parsed, err := schema.Parse(text); err != nil || parsed.JSON() != expected {
			t.Errorf("%s, %v", parsed.JSON(), err)
		}
	}
}
