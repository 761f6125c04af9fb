terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" {
  project = "acme-data"
}

# The objects are named like events/dt=2031-01-01/region=eu/part-0.jsonl.
data "bqschema_inferred" "events" {
  files = ["gs://acme-lake/events/"]
}

locals {
  partitioning = data.bqschema_inferred.events.hive_partitioning_options
}

resource "google_bigquery_table" "events" {
  dataset_id = "raw"
  table_id   = "events"

  external_data_configuration {
    autodetect    = false
    source_format = data.bqschema_inferred.events.load_options.source_format
    source_uris   = ["gs://acme-lake/events/*"]

    # BigQuery adds the partition keys itself. For Parquet and Avro, omit the schema.
    schema = jsonencode([
      for column in jsondecode(data.bqschema_inferred.events.schema) : column
      if !contains(local.partitioning.fields, column.name)
    ])

    hive_partitioning_options {
      mode              = local.partitioning.mode
      source_uri_prefix = local.partitioning.source_uri_prefix
    }
  }
}
