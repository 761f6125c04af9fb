package load

import (
	"fmt"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Dispositions maps the values of write_disposition to what is sent.
// BigQuery's own WRITE_TRUNCATE would also replace the columns and drop their policy tags.
var Dispositions = map[string]bq.Disposition{
	"WRITE_EMPTY": bq.WriteEmpty, "WRITE_APPEND": bq.WriteAppend,
	"WRITE_TRUNCATE": bq.WriteTruncateData, "WRITE_TRUNCATE_DATA": bq.WriteTruncateData,
}

// The values of on_duplicate_content.
const (
	DuplicateError = "error"
	DuplicateSkip  = "skip"
	DuplicateLoad  = "load"
)

// DuplicatePolicies are the values of on_duplicate_content. The first is the default.
var DuplicatePolicies = []string{DuplicateError, DuplicateSkip, DuplicateLoad}

// Request describes the files that a table should contain.
type Request struct {
	Table       table.ID
	Disposition bq.Disposition
	// PriorDisposition is that of the run that returned the prior State.
	PriorDisposition bq.Disposition
	// Entries are the paths and patterns that matched Files.
	Entries []string
	// Files have the MD5 that HashFiles sets.
	Files []source.File
	// Options specify how to read the files. The table's columns become their BaseSchema.
	Options infer.Options
	// OnDuplicateContent is one of DuplicatePolicies, or empty for the default.
	OnDuplicateContent string
	RecreatedTable     RecreatedTable
}

// RecreatedTable is the user's statement about a table that was created again elsewhere and has rows.
type RecreatedTable struct {
	CreationTime       int64
	ContainsLoadedRows bool
}

func (r Request) truncates() bool { return r.Disposition == bq.WriteTruncateData }

// formatPartitions returns the Hive keys and values of file, which are part of its content.
func (r Request) formatPartitions(file source.File) (text string) {
	for _, partition := range r.Options.ParseHivePath(file).Partitions {
		text += fmt.Sprintf("/%q=%q,%t", partition.Key, partition.Value, partition.IsNull)
	}
	return text
}

// hashEntries identifies a caller across the loss of its State.
func (r Request) hashEntries() string {
	return computeDigest(fmt.Sprintf("%q", slices.Sorted(slices.Values(r.Entries))), contentDigestLength)
}
