package provider

import (
	"net/http"
	"testing"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const (
	modelKeyName       = "projects/p/locations/us/keyRings/r/cryptoKeys/k"
	encryptionProperty = `"encryptionConfiguration":{"kmsKeyName":"` + modelKeyName + `"}`
	// requireFilterProperty is valid only for a partitioned table.
	requireFilterProperty = `"requirePartitionFilter":true`
	// partitionExpirationDefault deletes all of the model's partitions from a table that inherits it.
	partitionExpirationDefault = `"defaultPartitionExpirationMs":"86400000"`
)

var modelProperties = []string{
	`"description":"ledger","friendlyName":"Ledger"`,
	`"labels":{"team":"finance"}`,
	`"resourceTags":{"123/environment":"production"}`,
	`"tableConstraints":{"primaryKey":{"columns":["id"]}}`,
	`"expirationTime":"5680281600000"`,
	encryptionProperty,
}

var modelDatasetDefaults = []string{
	"",
	`"defaultTableExpirationMs":"172800000"`,
	partitionExpirationDefault,
	`"defaultCollation":"und:ci","defaultRoundingMode":"ROUND_HALF_EVEN"`,
}

func drawRewriteScenario(t *rapid.T) rewriteScenario {
	layouts := rapid.SampledFrom([]tableLayout{noLayout, clusteredLayout, ingestionLayout, dailyLayout, monthlyLayout, rangeLayout})
	scenario := rewriteScenario{
		Columns:         drawColumnChanges(t, 0),
		LayoutBefore:    layouts.Draw(t, "layout"),
		IDType:          rapid.SampledFrom([]string{"INTEGER", "STRING"}).Draw(t, "id type"),
		DatasetDefaults: rapid.SampledFrom(modelDatasetDefaults).Draw(t, "dataset defaults"),
		HasDataPolicy:   rapid.IntRange(0, 3).Draw(t, "data policy") == 3,
		CopyMetadata:    sandbox.CopyMetadata(rapid.IntRange(0, int(sandbox.DestinationMetadata)).Draw(t, "copy metadata")),
	}
	scenario.LayoutAfter = scenario.LayoutBefore
	switch rapid.IntRange(0, 5).Draw(t, "layout change") {
	case 1, 3:
		scenario.LayoutAfter = layouts.Draw(t, "new layout")
	case 5:
		scenario.LayoutBefore, scenario.LayoutAfter = expiringLayout, expiringLayout
	}
	for _, property := range modelProperties {
		if rapid.Bool().Draw(t, property) {
			scenario.Properties = append(scenario.Properties, property)
		}
	}
	isPartitioned := func(layout tableLayout) bool { return layout != noLayout && layout != clusteredLayout }
	if isPartitioned(scenario.LayoutBefore) && isPartitioned(scenario.LayoutAfter) && rapid.Bool().Draw(t, "requires filter") {
		scenario.Properties = append(scenario.Properties, requireFilterProperty)
	}
	rows := &rowGenerator{t: t, allowsLoss: rapid.IntRange(0, 3).Draw(t, "allows loss") == 3}
	for range rapid.IntRange(1, 4).Draw(t, "row count") {
		scenario.Rows = append(scenario.Rows, rows.drawRecord(scenario.Columns))
	}
	scenario.IsLossy = rows.isLossy
	return scenario
}

// Either every row and property is there in the new form, or the table is as it was.
func TestTableRewrite_Model(t *testing.T) {
	newSandbox(t) // skips on a real project
	const caseCount, maxRequestIndex = 30, 65
	proptest.Check(t, caseCount, func(rt *rapid.T) {
		m := newRewriteModel(t, rt, drawRewriteScenario(rt))
		defer m.b.server.Close()
		drawIndex := func(label string) int {
			// rapid prefers small integers; the multiplication spreads them over the requests.
			return rapid.IntRange(0, maxRequestIndex).Draw(rt, label) * 17 % (maxRequestIndex + 1)
		}
		for range rapid.IntRange(0, 2).Draw(rt, "disturbed applies") {
			row, isStreamed := (&rowGenerator{t: rt}).drawRecord(m.Columns), rapid.Bool().Draw(rt, "is streamed")
			writeTime := rapid.SampledFrom([]string{"never", "during", "afterwards"}).Draw(rt, "write time")
			if writeTime == "during" {
				m.injectWrite(sandbox.Fault{Skip: drawIndex("write index")}, row, isStreamed)
			}
			index, afterEffect := drawIndex("fault index"), rapid.Bool().Draw(rt, "after effect")
			name := rapid.SampledFrom([]string{"none", "kill", "error", "dropped connection", "failed job"}).Draw(rt, "fault")
			fault, isRequestFault := map[string]sandbox.Fault{
				"error":              {Skip: index, Status: http.StatusBadRequest},
				"dropped connection": {Skip: index, AfterEffect: afterEffect, Drop: true},
				"failed job":         {Skip: index % 12, FailJob: true, Reason: "resourcesExceeded"},
			}[name]
			if isRequestFault {
				m.b.server.Inject(fault)
			}
			if name == "kill" {
				m.applyAndKill(index, afterEffect)
			} else {
				_ = m.planAndApply() // it may fail, as long as the checks below pass
			}
			m.b.server.ClearFaults()
			if writeTime == "afterwards" {
				m.writeConcurrentRow(row, isStreamed)
			}
			m.checkInterruptedState()
		}
		m.applyUntilConverged()
	})
}
