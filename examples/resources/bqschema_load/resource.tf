data "bqschema_inferred" "orders" {
  files       = ["${path.module}/exports/*.json"]
  record_path = "orders"

  overrides = {
    total     = { type = "NUMERIC" }
    placed_on = { format = "%d.%m.%Y" }
  }
}

resource "bqschema_table" "orders" {
  dataset_id = "shop"
  table_id   = "orders"
  shape      = data.bqschema_inferred.orders.shape
}

# Each apply loads the exports that are new.
resource "bqschema_load" "orders" {
  dataset_id        = bqschema_table.orders.dataset_id
  table_id          = bqschema_table.orders.table_id
  write_disposition = "WRITE_APPEND"

  files           = data.bqschema_inferred.orders.files
  reading_options = data.bqschema_inferred.orders.reading_options
}
