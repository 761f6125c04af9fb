terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

locals {
  samples = <<-JSON
    {"id": 1, "placed": "2024-03-01T09:30:00Z", "total": 19.99}
    {"id": 2, "placed": "2024-03-02T17:05:10Z", "total": 5, "coupons": ["SPRING"]}
  JSON

  schema = provider::bqschema::infer(local.samples, {
    decimal_type = "NUMERIC"
    overrides    = { id = { mode = "REQUIRED" } }
  })
}

# ["id REQUIRED INTEGER", "placed NULLABLE TIMESTAMP", "total NULLABLE NUMERIC", "coupons REPEATED STRING"]
output "columns" {
  value = [for column in jsondecode(local.schema) : "${column.name} ${column.mode} ${column.type}"]
}
