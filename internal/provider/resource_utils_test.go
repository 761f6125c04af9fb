package provider

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	framework "github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

func formatUtilsConfig(b *backend, include string) string {
	return b.formatConfig("resource \"bqschema_utils\" \"this\" {\ndataset_id = \"$DATASET\"\ninclude = %s\n}\n", include)
}

func TestUtilsInclude(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	runSteps(t, resource.TestStep{
		Config: formatUtilsConfig(b, `["url_encode"]`), ExpectError: matchError("must be one of", "url_decode"),
	}, resource.TestStep{
		Config: b.exampleConfig("resources/bqschema_utils"),
		Check: resource.ComposeTestCheckFunc(
			watcher.expectChanges("+extract_params_from_url +get_key +url_decode"),
			resource.TestCheckOutput("campaign_expression",
				b.expand("`$PROJECT.$DATASET.get_key`(`$PROJECT.$DATASET.extract_params_from_url`(landing_url), 'utm_campaign')")),
		),
	}, resource.TestStep{
		PreConfig: func() { watcher.runExternalDDL("CREATE OR REPLACE FUNCTION $DATASET.get_key() AS (1)") },
		Config:    formatUtilsConfig(b, `[terraform_data.name.output, "get_key"]`) + `resource "terraform_data" "name" { input = "url_decode" }`,
		Check:     watcher.expectChanges("-extract_params_from_url ~get_key"),
	})
}

func TestUtilsImport(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	library := routine.LoadUtilityLibrary()
	sources, err := library.SelectSources(library.Names(), false)
	b.must(err)
	for _, name := range append([]string{"url_decode"}, library.Names()...) {
		qualify := strings.NewReplacer("CREATE ", "CREATE OR REPLACE ", name+"(", "$DATASET."+name+"(", "url_decode(", "$DATASET.url_decode(")
		watcher.runExternalDDL(qualify.Replace(sources[name]))
	}
	runSteps(t, resource.TestStep{
		Config: formatUtilsConfig(b, "null") + b.expand("import {\nto = bqschema_utils.this\nid = \"$DATASET\"\n}"),
		Check:  watcher.expectChanges(""),
	})
}

// libraryOverrideProvider is the provider with another library.
type libraryOverrideProvider struct {
	provider.Provider
	library routine.Library
}

func (p libraryOverrideProvider) Resources(context.Context) []func() framework.Resource {
	return []func() framework.Resource{func() framework.Resource { return &utilsResource{library: p.library} }}
}

func TestUtils_PlanShowsLibraryUpgrade(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	older := routine.LoadUtilityLibrary()
	older["get_url_path"] = strings.Replace(older["get_url_path"], "'/')", "'')", 1)
	current, err := routine.LoadUtilityLibrary().SelectSources([]string{"get_url_path"}, false)
	b.must(err)
	config := formatUtilsConfig(b, `["get_url_path", "get_key"]`)
	resource.UnitTest(t, resource.TestCase{Steps: []resource.TestStep{{
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
			"bqschema": providerserver.NewProtocol6WithError(libraryOverrideProvider{&bqschemaProvider{}, older}),
		},
		Config: config, Check: watcher.expectChanges("+get_key +get_url_path"),
	}, {
		ProtoV6ProviderFactories: providerFactories,
		Config:                   config,
		ConfigPlanChecks: newPreApplyChecks(plannedWrites{"get_url_path"}, plancheck.ExpectKnownValue("bqschema_utils.this",
			tfjsonpath.New("sql").AtMapKey("get_url_path"), knownvalue.StringExact(current["get_url_path"]))),
		Check: watcher.expectChanges("~get_url_path"),
	}}})
}
