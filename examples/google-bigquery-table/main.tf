terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
    google   = { source = "hashicorp/google" }
  }
}

provider "google" { project = "acme-data" }

# The live table, once there is one. Its dataset must exist.
data "google_bigquery_tables" "raw" {
  dataset_id = "raw"
}

data "google_bigquery_table" "events" {
  count      = contains(data.google_bigquery_tables.raw.tables[*].table_id, "events") ? 1 : 0
  dataset_id = "raw"
  table_id   = "events"
}

data "bqschema_inferred" "events" {
  files = ["${path.module}/samples/*.jsonl"]

  # google_bigquery_table drops a column that its schema lacks, so keep them all.
  base_schema = one(data.google_bigquery_table.events[*].schema)

  # It replaces the table if a type changes, so stop instead.
  on_conflict = "fail"
}

resource "google_bigquery_table" "events" {
  dataset_id = "raw"
  table_id   = "events"
  schema     = data.bqschema_inferred.events.schema
}
