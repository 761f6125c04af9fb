package sandbox

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
)

// storeResult writes the result of a SELECT to the job's destination, or else to a table of a hidden dataset.
func (e *execution) storeResult() error {
	t, ref := e.job.result, e.job.Reference
	if t == nil || ref.ID == "" {
		return nil
	}
	if e.config.Destination != (tableRef{}) {
		return e.writeDestination(t)
	}
	hidden := datasetRef{ref.Project, "_results_" + strings.ReplaceAll(ref.Location, "-", "_")}
	_, err := e.createDataset(ref.Project, &datasetResource{Reference: hidden, Location: ref.Location})
	if err != nil && !hasReason(err, "duplicate") {
		return err
	}
	t.Reference, t.Type, t.insertIDs = tableRef{hidden.Project, hidden.Dataset, "anon" + rand.Text()}, baseTable, map[string]bool{}
	t.Encryption, e.config.Destination = e.config.Encryption, t.Reference
	return e.putTable(t)
}

// writeDestination applies the dispositions of a load job whose schema is that of result.
func (e *execution) writeDestination(result *table) error {
	config := e.config
	j := &loadJob{store: e.store, loadConfig: &loadConfig{
		Destination: config.Destination, Schema: result.Schema, Create: config.Create, Write: cmp.Or(config.Write, writeEmpty),
		SchemaUpdates: config.SchemaUpdates, Clustering: config.Clustering,
		TimePartitioning: config.TimePartitioning, RangePartitioning: config.RangePartitioning,
	}}
	j.Evaluate = func(f *data.Field) (data.Value, error) { return evaluateDefault(e.ctx, f) }
	j.ref, j.partition = config.Destination.splitDecorator()
	if err := e.resolveLocation(&e.job.Reference, j.ref.dataset()); err != nil {
		return err
	}
	defer e.lockResource(j.ref.String())()
	t, fields, err := j.prepareDestination()
	if err != nil {
		return err
	}
	t.Encryption = cmp.Or(config.Encryption, t.Encryption)
	if err := cmp.Or(e.validateTable(t), e.countTableUpdate(t, e.settings)); err != nil {
		return err
	}
	rows, err := load.RearrangeRows(cloneRows(result.rows), fields, t.fields(), j.Options)
	if err != nil {
		return newInvalidError("%v", err)
	}
	for _, row := range rows {
		if err := conformRow(t.fields(), row); err != nil {
			return err
		}
	}
	if err := t.writeJobRows(j.partition, rows, e.settings); err != nil {
		return err
	}
	return e.putTable(t)
}

func cloneRows(rows []data.Row) []data.Row {
	cloned := make([]data.Row, len(rows))
	for i, row := range rows {
		cloned[i] = cloneValues(row)
	}
	return cloned
}

func cloneValues(values []data.Value) []data.Value {
	values = slices.Clone(values)
	for i := range values {
		values[i].Items = cloneValues(values[i].Items)
	}
	return values
}
