package loadconfig

// HivePartitioningOptions is the hive_partitioning_options block of an external google_bigquery_table.
type HivePartitioningOptions struct {
	Mode            string `json:"mode"`
	SourceURIPrefix string `json:"source_uri_prefix"`
	// Fields are the columns that come from directories. The schema of an external table must omit them.
	Fields []string `json:"fields"`
}
