data "bqschema_rows" "regions" {
  dataset_id = "reference"
  table_id   = "regions"
  columns    = ["code", "replicas"]
  where      = "active"
}

# Rows are sensitive by default, and every value is a string.
output "replicas" {
  value = {
    for row in nonsensitive(data.bqschema_rows.regions.rows) : row.code => tonumber(row.replicas)
  }
}
