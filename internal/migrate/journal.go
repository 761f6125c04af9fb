package migrate

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const journalFormat = 1

// journal is what a later run needs to finish or undo a rewrite. It is the description of the table
// table.ID.JournalID, so it survives the loss of Terraform state. It never changes once it is written.
type journal struct {
	Format int `json:"format"`
	// Version, CreationTime, OriginTime, ExpirationTime and PrimaryKey are those of the table before the rewrite.
	Version        int64    `json:"version"`
	CreationTime   int64    `json:"creation_time"`
	OriginTime     int64    `json:"origin_time"`
	ExpirationTime int64    `json:"expiration_time,omitzero"`
	PrimaryKey     []string `json:"primary_key,omitempty"`

	// DefaultExpirationMs is the default table expiration of the table's dataset.
	DefaultExpirationMs int64    `json:"default_expiration_ms,omitzero"`
	SnapshotDataset     string   `json:"snapshot_dataset"`
	Checksum            checksum `json:"checksum"`
	// SwapsByRename selects two renames instead of one atomic copy.
	SwapsByRename bool             `json:"swaps_by_rename"`
	Deferred      deferredSettings `json:"deferred"`
}

// checksum summarizes the rows of a table, independently of their order.
type checksum struct {
	RowCount int64 `json:"row_count"`
	Hash     int64 `json:"hash,string"`
}

// deferredSettings are the target settings that the staging table does not have, because
// they would delete its rows, change its columns or prevent its rename.
type deferredSettings struct {
	ExpirationTime         int64    `json:"expiration_time,omitzero"`
	PartitionExpirationMs  int64    `json:"partition_expiration_ms,omitzero"`
	RequirePartitionFilter bool     `json:"require_partition_filter,omitzero"`
	DefaultCollation       string   `json:"default_collation,omitzero"`
	DefaultRoundingMode    string   `json:"default_rounding_mode,omitzero"`
	PrimaryKey             []string `json:"primary_key,omitempty"`
}

func newDeferredSettings(s table.Settings) deferredSettings {
	return deferredSettings{
		s.ExpirationTime, s.PartitionExpirationMs, s.RequirePartitionFilter, s.DefaultCollation, s.DefaultRoundingMode, s.Constraints.PrimaryKey,
	}
}

func (d deferredSettings) applyTo(s *table.Settings) {
	s.ExpirationTime, s.PartitionExpirationMs, s.RequirePartitionFilter = d.ExpirationTime, d.PartitionExpirationMs, d.RequirePartitionFilter
	s.DefaultCollation, s.DefaultRoundingMode, s.Constraints.PrimaryKey = d.DefaultCollation, d.DefaultRoundingMode, d.PrimaryKey
}

func writeJournal(ctx context.Context, client Client, id table.ID, entry journal, kmsKey string) error {
	text, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	_, err = createAuxiliaryTable(ctx, client, id.JournalID(), table.Definition{Settings: table.Settings{
		FriendlyName: "Unfinished bqschema rewrite", Description: string(text), KMSKey: kmsKey,
	}})
	return err
}

// readJournal returns nil if no rewrite of the table is unfinished.
func readJournal(ctx context.Context, client Client, id table.ID) (*journal, error) {
	live, err := findTable(ctx, client, id.JournalID())
	if live == nil {
		return nil, err
	}
	var entry journal
	if err := json.Unmarshal([]byte(live.Description), &entry); err != nil || entry.Format != journalFormat {
		return nil, fmt.Errorf("the description of %s is not a rewrite journal of this provider version: "+
			"finish the rewrite with the version that began it, or delete that table", id.JournalID())
	}
	return &entry, nil
}

// findTable returns nil if the table does not exist.
func findTable(ctx context.Context, client Client, id table.ID) (*bq.LiveTable, error) {
	live, err := client.ReadTable(ctx, id)
	if errors.Is(err, bq.ErrNotFound) {
		return nil, nil
	}
	return live, err
}
