terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" {
  project = "acme-data"
}

data "bqschema_inferred" "events" {
  source_table = {
    dataset_id = "raw"
    table_id   = "events"
    column     = "payload"
    where      = "day >= '2031-01-01'"
  }
  overrides = {
    "order.total" = { type = "NUMERIC" }
  }
}

resource "google_bigquery_table" "typed_events" {
  dataset_id          = "raw"
  table_id            = "typed_events"
  deletion_protection = false

  view {
    query          = data.bqschema_inferred.events.select_sql
    use_legacy_sql = false
  }
}
