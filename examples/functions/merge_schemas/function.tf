terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

locals {
  web = jsonencode([
    { name = "id", type = "INTEGER", mode = "REQUIRED" },
    { name = "url", type = "STRING", mode = "REQUIRED" },
  ])
  mobile = jsonencode([
    { name = "ID", type = "NUMERIC", mode = "REQUIRED" },
    { name = "screen", type = "STRING" },
  ])
  events = provider::bqschema::merge_schemas([local.web, local.mobile])
}

# ["id REQUIRED NUMERIC", "url NULLABLE STRING", "screen NULLABLE STRING"]
output "columns" {
  value = [for column in jsondecode(local.events) : "${column.name} ${column.mode} ${column.type}"]
}
