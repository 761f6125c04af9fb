terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" {
  default_labels = { team = "finance" }
}

data "bqschema_inferred" "orders" {
  files = ["orders/*"]
}

resource "bqschema_table" "orders" {
  dataset_id        = "d"
  table_id          = "orders"
  shape             = data.bqschema_inferred.orders.shape
  description       = "Orders"
  labels            = { source = "shop" }
  time_partitioning = { field = "placed_at" }
  clustering        = ["id"]
  drop_columns      = ["obsolete"]
  rename_columns    = { amount = "total" }
}

resource "bqschema_load" "orders" {
  dataset_id        = "d"
  table_id          = bqschema_table.orders.table_id
  write_disposition = "WRITE_APPEND"
  files             = data.bqschema_inferred.orders.files
}

data "bqschema_inferred" "prices" {
  files     = ["prices/*.csv"]
  time_zone = "Europe/Berlin"
  csv       = { delimiter = ";", decimal_separator = ",", null_markers = ["-"], footer_rows = 1 }

  overrides = {
    price      = { type = "NUMERIC(10, 2)", description = "Net price" }
    valid_from = { format = "%d.%m.%Y" }
    "SKU"      = { name = "article", mode = "REQUIRED" }
    comment    = { exclude = true }
  }
}

resource "bqschema_table" "prices" {
  dataset_id = "d"
  table_id   = "prices"
  shape      = data.bqschema_inferred.prices.shape
}

resource "bqschema_load" "prices" {
  dataset_id        = "d"
  table_id          = bqschema_table.prices.table_id
  write_disposition = "WRITE_TRUNCATE"
  files             = data.bqschema_inferred.prices.files
  time_zone         = data.bqschema_inferred.prices.time_zone
  csv               = data.bqschema_inferred.prices.csv
  overrides         = data.bqschema_inferred.prices.overrides
}

# Keeps the shape that the released provider wrote, as the state of another configuration would.
resource "terraform_data" "stored_shape" {
  input = data.bqschema_inferred.orders.shape

  lifecycle {
    ignore_changes = [input]
  }
}

resource "bqschema_table" "from_stored_shape" {
  dataset_id = "d"
  table_id   = "from_stored_shape"
  shape      = terraform_data.stored_shape.output
}

resource "bqschema_table" "declared" {
  dataset_id        = "d"
  table_id          = "declared"
  table_constraints = { primary_key = { columns = ["id"] } }

  schema = jsonencode([
    { name = "id", type = "INT64", mode = "REQUIRED" },
    { name = "rate", type = "NUMERIC", precision = 6, scale = 4, description = "Exchange rate" },
  ])
}

resource "bqschema_load" "declared" {
  dataset_id = "d"
  table_id   = bqschema_table.declared.table_id
  files      = ["rates.jsonl"]
}

resource "bqschema_routines" "pricing" {
  dataset_id = "d"

  sql = {
    vat   = "CREATE FUNCTION vat(net NUMERIC) AS (ROUND(net * NUMERIC '0.19', 2))"
    gross = "CREATE FUNCTION gross(net NUMERIC) RETURNS NUMERIC AS (net + vat(net)) OPTIONS (description = 'The price with VAT.')"
  }
}

resource "bqschema_utils" "this" {
  dataset_id = "d"
}

data "bqschema_rows" "prices" {
  dataset_id = "d"
  table_id   = bqschema_load.prices.table_id
}
