package provider

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// The server edits MessagePack that the framework wrote. This fails if the framework's
// encoding of a known or an unknown value is no longer the one that the server expects.
func TestServer_DerivesColumnsFromFrameworkEncoding(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	columnsType := tftypes.Map{ElementType: tftypes.String}
	for name, test := range map[string]struct{ schema, columns tftypes.Value }{
		"known": {
			tftypes.NewValue(tftypes.String, `[{"name": "a", "type": "INT64"}]`),
			tftypes.NewValue(columnsType, map[string]tftypes.Value{"a": tftypes.NewValue(tftypes.String, "INTEGER")}),
		},
		"unknown": {tftypes.NewValue(tftypes.String, tftypes.UnknownValue), tftypes.NewValue(columnsType, tftypes.UnknownValue)},
	} {
		attributes := d.decodeAttributes(d.decode(&tfprotov6.DynamicValue{JSON: []byte(`{"dataset_id": "d", "table_id": "t"}`)}))
		attributes["schema"] = test.schema
		config := d.encode(tftypes.NewValue(d.tableType(), attributes))
		planned, err := d.server.PlanResourceChange(t.Context(), &tfprotov6.PlanResourceChangeRequest{
			TypeName: tableTypeName, Config: config, ProposedNewState: config, PriorState: d.encode(d.stored.value),
		})
		d.b.must(err)
		d.b.must(joinErrorDiagnostics(planned.Diagnostics))
		if actual := d.decodeAttributes(d.decode(planned.PlannedState))["columns"]; !actual.Equal(test.columns) {
			t.Errorf("%s: columns is %s, expected %s", name, actual, test.columns)
		}
	}
}

// BenchmarkServerPlan plans an unchanged table with the server, and with the framework alone, which then decodes `columns`.
func BenchmarkServerPlan(b *testing.B) {
	const columnCount = 1000
	d := newTableDriver(newSandbox(b))
	_, columns := generateWideSample(0, columnCount, 1)
	d.applyAndVerify(tableConfig{Schema: columns})
	config := &tfprotov6.DynamicValue{JSON: fmt.Appendf(nil, `{"dataset_id": "d", "table_id": "t", "schema": %q}`, columns)}
	state := d.encode(d.stored.value)
	for name, server := range map[string]tfprotov6.ProviderServer{"server": d.server, "framework": d.server.(server).ProviderServer} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := server.PlanResourceChange(b.Context(), &tfprotov6.PlanResourceChangeRequest{
					TypeName: tableTypeName, Config: config, PriorState: new(*state), ProposedNewState: new(*state),
				})
				d.b.must(err)
			}
		})
	}
}
