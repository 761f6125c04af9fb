package table

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"
)

// The labels with which a rewrite marks a table, in addition to LineageLabel.
const (
	// RewriteLabel identifies the table's last finished rewrite.
	RewriteLabel = "bqschema_rewrite"
	// RewritePendingLabel is set while a rewrite is unfinished.
	RewritePendingLabel = "bqschema_rewrite_pending"
)

// RewriteLabels are the labels that the provider reserves.
var RewriteLabels = []string{LineageLabel, RewriteLabel, RewritePendingLabel}

// RemoveRewriteLabels returns labels without RewriteLabels.
func RemoveRewriteLabels(labels map[string]string) map[string]string {
	labels = maps.Clone(labels)
	for _, key := range RewriteLabels {
		delete(labels, key)
	}
	return labels
}

// JournalID names the empty table that exists while a rewrite of id is unfinished.
func (id ID) JournalID() ID { return id.newAuxiliaryID(id.Dataset, "journal", "") }

// RewriteID identifies one rewrite, and names its auxiliary tables.
type RewriteID struct {
	Table ID
	// Version is the table's lastModifiedTime when the rewrite began, in milliseconds since 1970.
	Version int64
}

// SnapshotID names the backup. An empty dataset stands for that of the table.
func (r RewriteID) SnapshotID(dataset string) ID { return r.newID(dataset, "snapshot") }

// ProbeID names the short-lived snapshot that reads the table's definition at a past time.
func (r RewriteID) ProbeID(dataset string) ID { return r.newID(dataset, "probe") }

// StagingID names the table that receives the converted rows.
func (r RewriteID) StagingID() ID { return r.newID("", "staging") }

// ReplacedID names the table as it was immediately before the swap.
func (r RewriteID) ReplacedID() ID { return r.newID("", "replaced") }

// SwapJobID names the copy job that overwrites the table.
func (r RewriteID) SwapJobID() string {
	return fmt.Sprintf("bqschema_swap_%.12x_%d", sha256.Sum256([]byte(r.Table.Path())), r.Version)
}

// FormatTimestamp returns the suffix of the names of the rewrite's tables.
func (r RewriteID) FormatTimestamp() string {
	return strings.Replace(time.UnixMilli(r.Version).UTC().Format("_20060102_150405.000"), ".", "_", 1)
}

func (r RewriteID) newID(dataset, kind string) ID {
	return r.Table.newAuxiliaryID(dataset, kind, r.FormatTimestamp())
}

// newAuxiliaryID puts kind first, so that a wildcard query on the table's name does not match the auxiliary table.
func (id ID) newAuxiliaryID(dataset, kind, suffix string) ID {
	prefix, name := "bqschema_"+kind+"_", id.Table
	if dataset != "" && dataset != id.Dataset {
		name = id.Dataset + "_" + name
		id.Dataset = dataset
	}
	if len(prefix+name+suffix) > maxIDLength {
		name = fmt.Sprintf("%.16x", sha256.Sum256([]byte(name)))
	}
	id.Table = prefix + name + suffix
	return id
}
