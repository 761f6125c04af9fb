terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

# Planning a new table needs no credentials. To apply, name your own project.
provider "bqschema" {
  project = "my-project"
}

data "bqschema_inferred" "events" {
  files = ["${path.module}/samples/*.jsonl"]

  overrides = {
    "order.total" = { type = "NUMERIC" }
    "user.email"  = { description = "Login address" }
  }
}

resource "bqschema_table" "events" {
  dataset_id        = "raw"
  table_id          = "events"
  shape             = data.bqschema_inferred.events.shape
  time_partitioning = { field = "created_at", type = "DAY" }
}

output "findings" {
  value = [for finding in data.bqschema_inferred.events.findings : "${finding.path}: ${finding.message}"]
}
