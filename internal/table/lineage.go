package table

import "fmt"

// LineageLabel marks a table that has the rows of an earlier table of the same name, which a rewrite replaced.
const LineageLabel = "bqschema_lineage"

// FormatLineage returns the value of LineageLabel for the table with creationTime that descends from the table created at origin.
func FormatLineage(origin, creationTime int64) string {
	return fmt.Sprintf("%d-%d", origin, creationTime)
}

// ParseLineage returns the creation time of the first table that a table descends from, or else its own.
// A label that names another creationTime came along with a copy or a restore, and is ignored.
func ParseLineage(labels map[string]string, creationTime int64) int64 {
	var origin, labeledCreationTime int64
	_, err := fmt.Sscanf(labels[LineageLabel], "%d-%d", &origin, &labeledCreationTime)
	if err != nil || labeledCreationTime != creationTime {
		return creationTime
	}
	return origin
}
