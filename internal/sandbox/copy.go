package sandbox

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// The values of copyConfig.Operation.
const (
	copyOperation     = "COPY"
	snapshotOperation = "SNAPSHOT"
	restoreOperation  = "RESTORE"
	cloneOperation    = "CLONE"
)

const (
	maxCloneDepth      = 3
	maxSnapshotsPerDay = 50
)

// CopyMetadata selects the description, labels, expirations, partition filter requirement, defaults and
// maxStaleness of a copy's destination. BigQuery's behaviour is not documented.
type CopyMetadata int

const (
	// ClearMetadata gives the destination only its dataset's defaults, and removes the columns' data policies.
	ClearMetadata CopyMetadata = iota
	// SourceMetadata copies the source's.
	SourceMetadata
	// DestinationMetadata keeps those of an overwritten table, and its creation time.
	DestinationMetadata
)

type copyConfig struct {
	Operation   string           `json:"operationType,omitzero"`
	Source      tableRef         `json:"sourceTable,omitzero"`
	Sources     []tableRef       `json:"sourceTables,omitempty"`
	Destination tableRef         `json:"destinationTable"`
	Create      string           `json:"createDisposition,omitzero"`
	Write       string           `json:"writeDisposition,omitzero"`
	Expiration  time.Time        `json:"destinationExpirationTime,omitzero"`
	Encryption  encryptionConfig `json:"destinationEncryptionConfiguration,omitzero"`
}

type copyStatistics struct {
	Rows data.Int `json:"copiedRows"`
}

type snapshotDefinition struct {
	Base tableRef  `json:"baseTableReference"`
	Time time.Time `json:"snapshotTime"`
}

type cloneDefinition struct {
	Base tableRef  `json:"baseTableReference"`
	Time time.Time `json:"cloneTime"`
}

// tableCopy is the state of a copy job, or of DDL that clones a table.
type tableCopy struct {
	*store
	copyConfig
	settings   Settings
	source     *table
	sourceTime time.Time
	// replacesTable is set by CREATE OR REPLACE, which is not known to keep the table's IAM policy and resource tags.
	replacesTable bool
}

func (s *store) runCopy(c *call, outcome *jobOutcome) (err error) {
	j := &tableCopy{store: s, copyConfig: *outcome.Configuration.Copy, settings: c.settings}
	j.Operation, j.Write = cmp.Or(j.Operation, copyOperation), cmp.Or(j.Write, writeEmpty)
	switch {
	case !slices.Contains([]string{copyOperation, snapshotOperation, restoreOperation, cloneOperation}, j.Operation):
		return newInvalidError("Invalid value for operationType: %s", j.Operation)
	case !slices.Contains([]string{writeEmpty, writeAppend, writeTruncate}, j.Write):
		return newInvalidError("Invalid value for writeDisposition: %s", j.Write)
	case j.Write != writeEmpty && (j.Operation == snapshotOperation || j.Operation == cloneOperation):
		return newInvalidError("Write disposition %s is not supported for the %s operation", j.Write, j.Operation)
	case len(j.Sources) > 1:
		return newUnsupportedError("copying several tables in one job")
	case len(j.Sources) == 1:
		j.Source = j.Sources[0]
	}
	for _, ref := range []tableRef{j.Source, j.Destination} {
		if err := s.resolveLocation(&outcome.Reference, ref.dataset()); err != nil {
			return err
		}
	}
	if j.source, j.sourceTime, err = s.findDecoratedVersion(j.Source, c.settings); err != nil {
		return err
	}
	if err := j.copyTable(); err != nil {
		return err
	}
	outcome.Statistics.Copy = &copyStatistics{j.source.resource().NumRows}
	return nil
}

func (j *tableCopy) copyTable() error {
	if err := cmp.Or(j.checkSource(), j.source.checkFullAccess(j.settings)); err != nil {
		return err
	}
	defer j.lockResource(j.Destination.String())()
	existing, missing := j.findTable(j.Destination)
	if existing == nil && j.Create == "CREATE_NEVER" {
		return missing
	}
	if err := j.checkDestination(existing); err != nil {
		return err
	}
	t, err := j.buildDestination(existing)
	if err != nil {
		return err
	}
	if j.Operation == snapshotOperation && !j.countUpdate("snapshots of "+j.source.ID, maxSnapshotsPerDay, 24*time.Hour) {
		return newAPIError(http.StatusForbidden, "quotaExceeded",
			"Quota exceeded: Your table exceeded quota for snapshots per table per day.")
	}
	if err := j.countTableUpdate(t, j.settings); err != nil {
		return err
	}
	for i, in := range j.source.ingestions {
		if !in.buffered {
			t.ingestRows(j.source.rows[i:i+1], in)
		}
	}
	return j.putTable(t)
}

func (j *tableCopy) checkSource() error {
	switch source := j.source; {
	case !source.storesRows(),
		j.Operation == copyOperation && source.Type == snapshotTable,
		j.Operation == restoreOperation && source.Type != snapshotTable:
		return source.newTypeError()
	case !source.upsertWatermark.IsZero():
		return newInvalidError("Table %s has change data capture with pending merges, and cannot be copied", source.Reference)
	case source.hasDroppedColumn && j.settings.RejectCopyAfterDropColumn:
		return newInvalidError("Table %s cannot be copied, because a column was dropped from it", source.Reference)
	case j.Operation != copyOperation && source.cloneDepth >= maxCloneDepth:
		return newInvalidError("The chain of clones and snapshots of %s exceeds the maximum depth of %d", source.Reference, maxCloneDepth)
	}
	return nil
}

func (j *tableCopy) checkDestination(existing *table) error {
	switch {
	case existing == nil:
		return nil
	case j.Write == writeEmpty && (j.Operation != copyOperation || len(existing.rows) > 0):
		return newDuplicateError("Table %s", j.Destination)
	case existing.Type != baseTable:
		return existing.newTypeError()
	case existing.describeLayout() != j.source.describeLayout():
		return newInvalidError("Incompatible table partitioning specification. Destination table exists with specification %s, "+
			"but the source's is %s", existing.describeLayout(), j.source.describeLayout())
	case j.Write != writeTruncate && !slices.EqualFunc(existing.fields(), j.source.fields(), isSameColumn):
		return existing.newSchemaMismatch("The schema of %s differs", j.source.Reference)
	}
	return nil
}

func isSameColumn(a, b data.Field) bool {
	return a.Name == b.Name && cmp.Or(a.Mode, data.Nullable) == cmp.Or(b.Mode, data.Nullable) && isSameType(a, b) &&
		slices.EqualFunc(a.Fields, b.Fields, isSameColumn)
}

// buildDestination returns the next version of the destination, without the source's rows.
func (j *tableCopy) buildDestination(existing *table) (*table, error) {
	if existing != nil && j.Write != writeTruncate {
		return existing.newVersion(), nil
	}
	t, err := j.newTable(j.buildResource(existing))
	if err != nil {
		return nil, err
	}
	// Assigned after newTable, so that the dataset's defaults do not change the columns.
	t.Schema.Fields = slices.Clone(j.source.fields())
	if j.settings.CopyMetadata == ClearMetadata {
		t.Schema.Fields = removeDataPolicies(t.fields())
	}
	t.Constraints, t.rowPolicies, t.hadRowPolicies = j.source.Constraints, j.source.rowPolicies, len(j.source.rowPolicies) > 0
	switch j.Operation {
	case snapshotOperation:
		t.Type, t.Snapshot = snapshotTable, &snapshotDefinition{j.source.Reference, j.sourceTime}
	case cloneOperation:
		t.Clone = &cloneDefinition{j.source.Reference, j.sourceTime}
	}
	if j.Operation != copyOperation {
		t.cloneDepth = j.source.cloneDepth + 1
	}
	if existing != nil {
		t.previous, t.hadRowPolicies = existing, t.hadRowPolicies || existing.hadRowPolicies
	}
	if existing != nil && !j.replacesTable {
		t.iamPolicy, t.ResourceTags = existing.iamPolicy, existing.ResourceTags
		if j.settings.CopyMetadata == DestinationMetadata {
			t.Created = existing.Created
		}
	}
	return t, nil
}

func (j *tableCopy) buildResource(existing *table) *tableResource {
	metadata := &table{}
	switch {
	case j.settings.CopyMetadata == DestinationMetadata && existing != nil:
		metadata = existing
	case j.settings.CopyMetadata != ClearMetadata:
		metadata = j.source
	}
	r := &tableResource{
		Reference: j.Destination, Schema: j.source.Schema, ResourceTags: j.source.ResourceTags, Encryption: j.Encryption,
		RangePartitioning: j.source.RangePartitioning, Clustering: j.source.Clustering,
		FriendlyName: metadata.FriendlyName, Description: metadata.Description, Labels: metadata.Labels,
		Expiration: metadata.Expiration, RequireFilter: metadata.RequireFilter,
		Collation: metadata.Collation, RoundingMode: metadata.RoundingMode, Unknown: metadata.Unknown,
	}
	if p := j.source.TimePartitioning; p != nil {
		r.TimePartitioning = &timePartitioning{Type: p.Type, Field: p.Field}
		// A snapshot gets the partition expiration of its dataset, never that of its base table.
		if metadata.TimePartitioning != nil && j.Operation != snapshotOperation {
			r.TimePartitioning.Expiration = metadata.TimePartitioning.Expiration
		}
	}
	if j.Operation == snapshotOperation {
		r.RequireFilter = j.source.RequireFilter
	}
	if !j.Expiration.IsZero() {
		r.Expiration = data.Int(j.Expiration.UnixMilli())
	}
	return r
}

func removeDataPolicies(fields []data.Field) []data.Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].DataPolicies, fields[i].Fields = nil, removeDataPolicies(fields[i].Fields)
	}
	return fields
}
