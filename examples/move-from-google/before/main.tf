# A table as hashicorp/google manages it. ../after takes it over.
terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

provider "google" { project = "acme-data" }

resource "google_bigquery_dataset" "shop" {
  dataset_id = "shop"
}

resource "google_bigquery_table" "orders" {
  dataset_id  = google_bigquery_dataset.shop.dataset_id
  table_id    = "orders"
  description = "One row per order"
  labels      = { team = "sales" }
  clustering  = ["id"]

  time_partitioning {
    type  = "DAY"
    field = "placed_at"
  }

  schema = jsonencode([
    { name = "id", type = "INT64", mode = "REQUIRED" },
    { name = "placed_at", type = "TIMESTAMP" },
    { name = "total", type = "NUMERIC", description = "With tax" },
    { name = "coupon", type = "STRING" },
  ])
}
