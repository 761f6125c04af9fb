# The table of ../before, moved to bqschema_table. The plan changes nothing:
# the samples match the columns, and the one that they lack stays.
terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
    google   = { source = "hashicorp/google" }
  }
}

provider "google" { project = "acme-data" }
provider "bqschema" { project = "acme-data" }

# Datasets and IAM stay with hashicorp/google.
resource "google_bigquery_dataset" "shop" {
  dataset_id = "shop"
}

moved {
  from = google_bigquery_table.orders
  to   = bqschema_table.orders
}

data "bqschema_inferred" "orders" {
  files = ["${path.module}/orders.jsonl"]
}

resource "bqschema_table" "orders" {
  dataset_id  = google_bigquery_dataset.shop.dataset_id
  table_id    = "orders"
  description = "One row per order"
  labels      = { team = "sales" }
  clustering  = ["id"]

  # Blocks become attributes.
  time_partitioning = { type = "DAY", field = "placed_at" }

  shape = data.bqschema_inferred.orders.shape
}
