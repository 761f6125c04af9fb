package sandbox

import (
	"cmp"
	"net/url"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

func (s *Server) insertTable(c *call) (*tableResource, error) {
	requested, err := decodeRequest[tableResource](c.body)
	if err != nil {
		return nil, err
	}
	if requested.Reference.dataset() != c.datasetRef() {
		return nil, newInvalidError("The tableReference must name project and dataset %s, as the URL does", c.datasetRef())
	}
	defer s.lockResource(requested.Reference.String())()
	t, err := s.newTable(requested)
	if err != nil {
		return nil, err
	}
	if _, err := s.findTable(t.Reference); err == nil {
		return nil, newDuplicateError("Table %s", t.Reference)
	}
	if err := s.countTableUpdate(t, c.settings); err != nil {
		return nil, err
	}
	t.Created = data.Int(c.settings.TableCreationTime)
	return &t.tableResource, s.putTable(t)
}

// newTable checks a table that is about to be created, and applies the
// defaults of its dataset.
func (s *store) newTable(requested *tableResource) (*table, error) {
	d, err := s.findDataset(requested.Reference.dataset())
	if err != nil {
		return nil, err
	}
	t := &table{tableResource: *requested, insertIDs: map[string]bool{}, namingTime: time.Now()}
	t.copyOutputFields(&tableResource{Kind: "bigquery#table", Location: d.Location})
	t.setReference(requested.Reference)
	if p := t.TimePartitioning; p != nil {
		p.Expiration = cmp.Or(p.Expiration, d.PartitionExpiration)
		t.setRequireFilter(t.RequireFilter || p.RequireFilter)
	}
	if t.Expiration == 0 && d.TableExpiration != 0 && (t.TimePartitioning == nil || d.PartitionExpiration == 0) {
		t.Expiration = data.Int(time.Now().UnixMilli()) + d.TableExpiration
	}
	t.Collation, t.RoundingMode = cmp.Or(t.Collation, new(d.Collation)), cmp.Or(t.RoundingMode, d.RoundingMode)
	if t.Encryption.KeyName == "" && t.Type == baseTable {
		t.Encryption = d.Encryption
	}
	if err := s.validateTable(t); err != nil {
		return nil, err
	}
	t.inheritDefaults(t.fields())
	return t, nil
}

func (r *tableResource) setReference(ref tableRef) {
	r.Reference, r.ID = ref, ref.String()
	r.SelfLink = selfLinkRoot + ref.Project + "/datasets/" + ref.Dataset + "/tables/" + url.PathEscape(ref.Table)
}

// copyOutputFields overwrites the properties that clients cannot set.
func (r *tableResource) copyOutputFields(from *tableResource) {
	r.Kind, r.version, r.ID, r.SelfLink, r.Reference = from.Kind, from.version, from.ID, from.SelfLink, from.Reference
	r.Location, r.NumRows, r.NumBytes, r.StreamingBuffer = from.Location, from.NumRows, from.NumBytes, nil
	r.Snapshot, r.Clone, r.NumPartitions = from.Snapshot, from.Clone, 0
	switch {
	case r.Snapshot != nil:
		r.Type = snapshotTable
	case r.View != nil:
		r.Type = view
	case r.MaterializedView != nil:
		r.Type = materializedView
	case r.External.Kind() == '{':
		r.Type = externalTable
	default:
		r.Type = baseTable
	}
}

// setRequireFilter sets both requirePartitionFilter fields.
func (r *tableResource) setRequireFilter(required bool) {
	r.RequireFilter = required
	if r.TimePartitioning != nil {
		r.TimePartitioning.RequireFilter = required
	}
}

func (s *Server) getTable(c *call) (*tableResource, error) {
	t, err := s.getTableOrPartition(c.tableRef())
	if err != nil {
		return nil, err
	}
	return t.resource(), nil
}

func (s *Server) updateTable(c *call) (*tableResource, error) {
	t, err := s.changeTable(c.tableRef(), func(t *table) error {
		if err := c.checkETag(t.ETag); err != nil {
			return err
		}
		if err := t.applyUpdate(c); err != nil {
			return err
		}
		if err := cmp.Or(t.checkPartitioningUnchanged(t.previous), s.validateTable(t)); err != nil {
			return err
		}
		return s.countTableUpdate(t, c.settings)
	})
	if err != nil {
		return nil, err
	}
	return t.resource(), nil
}

func (t *table) applyUpdate(c *call) error {
	old := t.previous
	t.Schema = tableSchema{} // a schema is not merged like the other properties
	requested, err := applyUpdateRequest(c, &t.tableResource)
	if err != nil {
		return err
	}
	t.tableResource = *requested
	t.copyOutputFields(&old.tableResource)
	if t.Type != old.Type {
		return newInvalidError("Cannot change table %s from %s to %s", t.Reference, old.Type, t.Type)
	}
	if (t.Encryption.KeyName == "") != (old.Encryption.KeyName == "") {
		return newInvalidError("Cannot add or remove the Cloud KMS key of table %s. Copy the table instead", t.Reference)
	}
	t.setRequireFilter(parseRequireFilter(c, t.RequireFilter))
	t.Schema = old.Schema
	if len(requested.Schema.Fields) > 0 {
		t.Schema.Fields, err = t.mergeSchema(requested.Schema.Fields)
	}
	return err
}

// parseRequireFilter prefers the table's requirePartitionFilter to the deprecated one
// inside timePartitioning.
func parseRequireFilter(c *call, fallback bool) bool {
	type filter struct {
		Required *bool `json:"requirePartitionFilter"`
	}
	requested, err := decodeRequest[struct {
		filter
		Partitioning filter `json:"timePartitioning"`
	}](c.body)
	if err != nil {
		return fallback
	}
	return *cmp.Or(requested.Required, requested.Partitioning.Required, &fallback)
}

func (s *Server) deleteTable(c *call) (*noContent, error) {
	ref, partition := c.tableRef().splitDecorator()
	if partition == "" {
		return nil, s.dropTable(ref)
	}
	_, err := s.changeTable(ref, func(t *table) error {
		_, err := t.resolveIngestionTime(partition, nil)
		if err == nil {
			t.truncate(partition)
		}
		return err
	})
	return nil, err
}

// removeAccessControls is part of a truncating load or query. WRITE_TRUNCATE is documented to remove
// row access policies; for the rest, and for WRITE_TRUNCATE_DATA, the behaviour is not documented.
func (t *table) removeAccessControls() {
	t.rowPolicies, t.iamPolicy, t.ResourceTags = nil, iamPolicy{}, nil
}

// truncate removes the rows of a partition, or all rows.
func (t *table) truncate(partition string) {
	partitionID := t.newPartitioner()
	t.retainRows(func(i int) bool { return partition != "" && partitionID(t.rows[i], t.ingestions[i].time) != partition })
}

func (s *store) dropTable(ref tableRef) error {
	defer s.lockResource(ref.String())()
	t, err := s.findTable(ref)
	if err != nil {
		return err
	}
	waitForNextMillisecond()
	return s.withDataset(ref.dataset(), func(d *dataset) error {
		s.deletedTables[ref] = append(s.deletedTables[ref], deletedTable{t, time.Now().Truncate(time.Millisecond)})
		delete(d.tables, d.tableKey(ref.Table))
		return nil
	})
}

type tableList struct {
	Kind      string       `json:"kind"`
	Tables    []tableEntry `json:"tables,omitempty"`
	Total     int          `json:"totalItems"`
	NextToken string       `json:"nextPageToken,omitzero"`
}

type tableEntry struct {
	ID        string            `json:"id"`
	Reference tableRef          `json:"tableReference"`
	Type      string            `json:"type"`
	Created   data.Int          `json:"creationTime"`
	Labels    map[string]string `json:"labels,omitempty"`
}

func (s *Server) listTables(c *call) (*tableList, error) {
	tables, err := s.listDatasetTables(c.datasetRef())
	if err != nil {
		return nil, err
	}
	entries := map[string]tableEntry{}
	for _, t := range tables {
		entries[t.Reference.Table] = tableEntry{t.ID, t.Reference, t.Type, t.Created, t.Labels}
	}
	page, token, err := listPage(c, entries)
	return &tableList{"bigquery#tableList", page, len(entries), token}, err
}
