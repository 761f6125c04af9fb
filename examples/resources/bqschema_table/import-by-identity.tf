import {
  to = bqschema_table.customers
  identity = {
    project    = "acme-data"
    dataset_id = "raw"
    table_id   = "customers"
  }
}
