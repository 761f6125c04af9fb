package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// The registry pages are made from these descriptions.
func TestEverythingIsDescribed(t *testing.T) {
	t.Parallel()
	schemas, err := NewServer("test").GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil || len(schemas.Diagnostics) > 0 {
		t.Fatal(err, schemas)
	}
	check := func(path, description string) {
		if description == "" {
			t.Errorf("%s has no description", path)
		}
	}
	var checkAttributes func(string, []*tfprotov6.SchemaAttribute)
	checkAttributes = func(parent string, attributes []*tfprotov6.SchemaAttribute) {
		for _, attribute := range attributes {
			path := parent + "." + attribute.Name
			check(path, attribute.Description)
			if attribute.NestedType != nil {
				checkAttributes(path, attribute.NestedType.Attributes)
			}
		}
	}
	var checkBlock func(string, *tfprotov6.SchemaBlock)
	checkBlock = func(path string, block *tfprotov6.SchemaBlock) {
		check(path, block.Description)
		checkAttributes(path, block.Attributes)
		for _, nested := range block.BlockTypes {
			checkBlock(path+"."+nested.TypeName, nested.Block)
		}
	}

	checkBlock("provider", schemas.Provider.Block)
	for _, byName := range []map[string]*tfprotov6.Schema{schemas.ResourceSchemas, schemas.DataSourceSchemas} {
		for name, schema := range byName {
			checkBlock(name, schema.Block)
		}
	}
	for name, function := range schemas.Functions {
		check(name, function.Description)
		for _, parameter := range append(function.Parameters, function.VariadicParameter) {
			if parameter != nil {
				check(name+"."+parameter.Name, parameter.Description)
			}
		}
	}
}
