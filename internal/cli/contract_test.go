package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCheck_Contract(t *testing.T) {
	const compatible = `{"required": ["id"], "properties": {"id": {"type": "integer"}, "day": {"type": "string", "format": "date"},
		"user": {"properties": {"name": {"type": "string", "maxLength": 3}}}}}`
	const incompatible = `{"properties": {"id": {"type": "integer"}, "day": {"type": "string"},
		"user": {"properties": {"name": {"type": "string", "maxLength": 4}}}, "added": {"type": "boolean"}}}`
	enterCheckDirectory(t, "api.json", `{"$defs": {"Compatible": `+compatible+`, "Incompatible": `+incompatible+`}}`)
	for rootType, expected := range map[string][]string{
		"Compatible":   nil,
		"Incompatible": {"missing_value id 0", "type_mismatch day 0", "type_mismatch user.name 0", "unknown_column added 0"},
	} {
		actual := summarizeCheck(t, "api.json", "--schema", "schema.json", "--root-type", rootType)
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", rootType, diff)
		}
	}
}

func TestCheck_ImportPathsAndYAMLSchema(t *testing.T) {
	enterCheckDirectory(t, "schema.yaml", "fields:\n- {name: id, type: INTEGER}")
	imports := t.TempDir()
	if err := os.WriteFile(imports+"/identifier.json", []byte(`{"type": "integer"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	const contract = `{"properties": {"id": {"$ref": "identifier.json"}}}`
	status, output := runCheck(t, contract, "-", "--schema", "schema.yaml", "--import-paths", imports)
	if status != 0 || !strings.Contains(output, "Can load") {
		t.Errorf("status %d: %s", status, output)
	}
}
