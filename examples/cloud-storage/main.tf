terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" {
  project = "acme-data"
}

data "bqschema_inferred" "orders" {
  files = ["gs://acme-lake/orders/**/*.parquet"]
}

resource "bqschema_table" "orders" {
  dataset_id = "raw"
  table_id   = "orders"
  shape      = data.bqschema_inferred.orders.shape
}
