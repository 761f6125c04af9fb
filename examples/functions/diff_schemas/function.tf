terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

locals {
  deployed = jsonencode([
    { name = "id", type = "INTEGER" },
    { name = "total", type = "INTEGER" },
  ])
  proposed = jsonencode([
    { name = "id", type = "INT64" },
    { name = "total", type = "NUMERIC" },
    { name = "tags", type = "STRING", mode = "REPEATED" },
  ])
  changes = provider::bqschema::diff_schemas(local.deployed, local.proposed)
}

# [
#   "ddl: total: INTEGER -> NUMERIC",
#   "in_place: tags: added as REPEATED STRING",
# ]
output "changes" {
  value = [for change in local.changes : "${change.impact}: ${change.message}"]

  precondition {
    condition     = !contains(local.changes[*].impact, "breaking")
    error_message = "The proposed schema would lose data or need the table rewritten."
  }
}
