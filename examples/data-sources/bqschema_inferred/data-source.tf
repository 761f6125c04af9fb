data "bqschema_inferred" "orders" {
  files       = ["${path.module}/samples/*.json"]
  record_path = "data.orders"

  overrides = {
    "id"         = { mode = "REQUIRED" }
    "placed"     = { type = "DATE", format = "%d.%m.%Y" }
    "**.price"   = { type = "NUMERIC(12, 2)" }
    "card"       = { exclude = true }
    "shipped_at" = { type = "TIMESTAMP", description = "Not in the samples yet" }
  }
}

output "columns" {
  value = data.bqschema_inferred.orders.columns
}

# False here: the records lie in an envelope, so bqschema_load converts them.
output "loads_as_is" {
  value = data.bqschema_inferred.orders.loads_as_is
}
