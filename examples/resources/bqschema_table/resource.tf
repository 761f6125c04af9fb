# A table that follows its samples.
data "bqschema_inferred" "orders" {
  files = ["${path.module}/samples/orders.jsonl"]
}

resource "bqschema_table" "orders" {
  dataset_id        = "raw"
  table_id          = "orders"
  shape             = data.bqschema_inferred.orders.shape
  time_partitioning = { field = "placed_at", type = "DAY" }
  clustering        = ["customer_id"]

  table_constraints = {
    primary_key = { columns = ["id"] }
    foreign_keys = [{
      referenced_table = {
        project_id = bqschema_table.customers.project
        dataset_id = bqschema_table.customers.dataset_id
        table_id   = bqschema_table.customers.table_id
      }
      column_references = [{ referencing_column = "customer_id", referenced_column = "id" }]
    }]
  }
}

# A table with a declared schema.
resource "bqschema_table" "customers" {
  dataset_id  = "raw"
  table_id    = "customers"
  description = "One row per customer"
  labels      = { team = "sales" }

  schema = jsonencode([
    { name = "id", type = "INT64", mode = "REQUIRED" },
    { name = "email", type = "STRING", description = "Login address" },
  ])
  table_constraints = { primary_key = { columns = ["id"] } }
}
