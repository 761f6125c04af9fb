terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" {
  project = "my-project"
}

# No sample has a paid_at or a billing_address yet. The contract types and describes them.
data "bqschema_inferred" "invoices" {
  files = ["${path.module}/contracts/invoice.schema.yaml", "${path.module}/samples/*.jsonl"]
}

resource "bqschema_table" "invoices" {
  dataset_id = "billing"
  table_id   = "invoices"
  shape      = data.bqschema_inferred.invoices.shape
}

# A load ignores the contracts among its files.
resource "bqschema_load" "invoices" {
  dataset_id        = bqschema_table.invoices.dataset_id
  table_id          = bqschema_table.invoices.table_id
  write_disposition = "WRITE_APPEND"

  files           = data.bqschema_inferred.invoices.files
  reading_options = data.bqschema_inferred.invoices.reading_options
}
