package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// tableDriver acts as Terraform for one bqschema_table over the plugin
// protocol. It serves tests that need thousands of applies, or warnings.
type tableDriver struct {
	b       *backend
	server  tfprotov6.ProviderServer
	schemas *tfprotov6.GetProviderSchemaResponse
	stored  storedTable
	// refreshWarnings are those of the last refresh.
	refreshWarnings []string
}

// storedTable is what a state file contains of the table.
type storedTable struct {
	value   tftypes.Value
	private []byte
}

// tableConfig is the part of the resource's arguments that the driver sets.
type tableConfig struct {
	DatasetID   string            `json:"dataset_id"`
	TableID     string            `json:"table_id"`
	Shape       string            `json:"shape,omitempty"`
	Schema      string            `json:"schema,omitempty"`
	Description string            `json:"description,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Drop        []string          `json:"drop_columns,omitempty"`
	Rename      map[string]string `json:"rename_columns,omitempty"`

	AllowRewrite    bool              `json:"allow_rewrite,omitempty"`
	Expressions     map[string]string `json:"rewrite_expressions,omitempty"`
	SnapshotDataset string            `json:"snapshot_dataset_id,omitempty"`
	Clustering      []string          `json:"clustering,omitempty"`
	// These are the JSON of their arguments.
	TimePartitioning  json.RawMessage `json:"time_partitioning,omitempty"`
	RangePartitioning json.RawMessage `json:"range_partitioning,omitempty"`
	Encryption        json.RawMessage `json:"encryption_configuration,omitempty"`
	Constraints       json.RawMessage `json:"table_constraints,omitempty"`
}

// tablePlan is a plan that can be applied.
type tablePlan struct {
	config          *tfprotov6.DynamicValue
	value           tftypes.Value
	private         []byte
	empty, replaces bool
	warnings        []string
}

func newTableDriver(b *backend) *tableDriver {
	server, err := providerFactories["bqschema"]()
	b.must(err)
	d := &tableDriver{b: b, server: server}
	d.schemas, err = server.GetProviderSchema(b.t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	b.must(err)
	configured, err := server.ConfigureProvider(b.t.Context(), &tfprotov6.ConfigureProviderRequest{
		Config: &tfprotov6.DynamicValue{JSON: fmt.Appendf(nil, `{"project": %q, "big_query_custom_endpoint": %q}`, b.project, b.endpoint)},
	})
	b.must(err)
	b.must(joinErrorDiagnostics(configured.Diagnostics))
	d.stored.value = tftypes.NewValue(d.tableType(), nil)
	return d
}

func (d *tableDriver) tableType() tftypes.Type {
	return d.schemas.ResourceSchemas["bqschema_table"].ValueType()
}

func (d *tableDriver) encode(value tftypes.Value) *tfprotov6.DynamicValue {
	encoded, err := tfprotov6.NewDynamicValue(d.tableType(), value)
	d.b.must(err)
	return &encoded
}

func (d *tableDriver) decode(encoded *tfprotov6.DynamicValue) tftypes.Value {
	value, err := encoded.Unmarshal(d.tableType())
	d.b.must(err)
	return value
}

func (d *tableDriver) decodeAttributes(object tftypes.Value) (attributes map[string]tftypes.Value) {
	d.b.must(object.Copy().As(&attributes))
	return attributes
}

func joinErrorDiagnostics(diagnostics []*tfprotov6.Diagnostic) (err error) {
	for _, diagnostic := range diagnostics {
		if diagnostic.Severity == tfprotov6.DiagnosticSeverityError {
			err = errors.Join(err, errors.New(diagnostic.Summary+": "+diagnostic.Detail))
		}
	}
	return err
}

func formatWarnings(diagnostics []*tfprotov6.Diagnostic) (warnings []string) {
	for _, diagnostic := range diagnostics {
		warnings = append(warnings, diagnostic.Summary+": "+diagnostic.Detail)
	}
	return warnings
}

// inferShape reads JSON Lines through bqschema_inferred.
func (d *tableDriver) inferShape(samples string) (shape string) {
	file := filepath.Join(d.b.t.TempDir(), "samples.jsonl")
	d.b.must(os.WriteFile(file, []byte(samples), 0o600))
	read, err := d.server.ReadDataSource(d.b.t.Context(), &tfprotov6.ReadDataSourceRequest{
		TypeName: "bqschema_inferred", Config: &tfprotov6.DynamicValue{JSON: fmt.Appendf(nil, `{"files": [%q]}`, file)},
	})
	d.b.must(err)
	d.b.must(joinErrorDiagnostics(read.Diagnostics))
	result, err := read.State.Unmarshal(d.schemas.DataSourceSchemas["bqschema_inferred"].ValueType())
	d.b.must(err)
	d.b.must(d.decodeAttributes(result)["shape"].As(&shape))
	return shape
}

func (d *tableDriver) refresh(ctx context.Context) error {
	if d.stored.value.IsNull() {
		return nil
	}
	read, err := d.server.ReadResource(ctx, &tfprotov6.ReadResourceRequest{
		TypeName: "bqschema_table", CurrentState: d.encode(d.stored.value), Private: d.stored.private,
	})
	d.b.must(err)
	if err := joinErrorDiagnostics(read.Diagnostics); err != nil {
		return err
	}
	d.stored, d.refreshWarnings = storedTable{d.decode(read.NewState), read.Private}, formatWarnings(read.Diagnostics)
	return nil
}

// plan refreshes, then plans table t.
func (d *tableDriver) plan(ctx context.Context, config tableConfig) (*tablePlan, error) {
	if err := d.refresh(ctx); err != nil {
		return nil, err
	}
	config.DatasetID, config.TableID = d.b.dataset, "t"
	text, err := json.Marshal(config)
	d.b.must(err)
	plan := &tablePlan{config: &tfprotov6.DynamicValue{JSON: text}}

	// Terraform proposes the prior value of each computed attribute that is not configured.
	proposed := d.decodeAttributes(d.decode(plan.config))
	if !d.stored.value.IsNull() {
		prior := d.decodeAttributes(d.stored.value)
		for _, attribute := range d.schemas.ResourceSchemas["bqschema_table"].Block.Attributes {
			if attribute.Computed && proposed[attribute.Name].IsNull() {
				proposed[attribute.Name] = prior[attribute.Name]
			}
		}
	}
	planned, err := d.server.PlanResourceChange(ctx, &tfprotov6.PlanResourceChangeRequest{
		TypeName: "bqschema_table", Config: plan.config, ProposedNewState: d.encode(tftypes.NewValue(d.tableType(), proposed)),
		PriorState: d.encode(d.stored.value), PriorPrivate: d.stored.private,
	})
	d.b.must(err)
	if err := joinErrorDiagnostics(planned.Diagnostics); err != nil {
		return nil, err
	}
	plan.warnings = formatWarnings(planned.Diagnostics)
	plan.value, plan.private = d.decode(planned.PlannedState), planned.PlannedPrivate
	plan.empty, plan.replaces = plan.value.Equal(d.stored.value), len(planned.RequiresReplace) > 0
	return plan, nil
}

// apply applies a plan, and fails the test if the result differs from it.
func (d *tableDriver) apply(ctx context.Context, plan *tablePlan) error {
	if plan.empty {
		return nil
	}
	applied, err := d.server.ApplyResourceChange(ctx, &tfprotov6.ApplyResourceChangeRequest{
		TypeName: "bqschema_table", Config: plan.config, PriorState: d.encode(d.stored.value),
		PlannedState: d.encode(plan.value), PlannedPrivate: plan.private,
	})
	d.b.must(err)
	d.stored = storedTable{d.decode(applied.NewState), applied.Private}
	if err := joinErrorDiagnostics(applied.Diagnostics); err != nil {
		return err
	}
	result := d.decodeAttributes(d.stored.value)
	for name, planned := range d.decodeAttributes(plan.value) {
		if !result[name].IsFullyKnown() || planned.IsFullyKnown() && !planned.Equal(result[name]) {
			d.b.t.Fatalf("%s was planned as %s and applied as %s", name, planned, result[name])
		}
	}
	return nil
}

// applyAndVerify plans and applies, and expects the next plan to be empty.
func (d *tableDriver) applyAndVerify(config tableConfig) {
	d.b.t.Helper()
	plan, err := d.plan(d.b.t.Context(), config)
	d.b.must(err)
	d.b.must(d.apply(d.b.t.Context(), plan))
	d.expectEmptyPlan(config)
}

func (d *tableDriver) expectEmptyPlan(config tableConfig) {
	d.b.t.Helper()
	plan, err := d.plan(d.b.t.Context(), config)
	d.b.must(err)
	if !plan.empty {
		differences, _ := d.stored.value.Diff(plan.value)
		d.b.t.Fatalf("the plan is not empty: %v", differences)
	}
}
