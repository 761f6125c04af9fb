import {
  to = bqschema_table.customers
  id = "projects/acme-data/datasets/raw/tables/customers"
}
