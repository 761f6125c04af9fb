terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" { project = "acme-data" }

locals {
  # One table for each directory under samples/.
  tables = toset([for file in fileset("${path.module}/samples", "*/*.jsonl") : dirname(file)])

  overrides = {
    orders = { total = { type = "NUMERIC" } }
  }
}

data "bqschema_inferred" "sample" {
  for_each  = local.tables
  files     = ["${path.module}/samples/${each.key}"]
  overrides = try(local.overrides[each.key], null)
}

# Terraform evaluates a local value once, and a resource's arguments once per table.
locals {
  shapes = { for table, sample in data.bqschema_inferred.sample : table => sample.shape }
}

resource "bqschema_table" "raw" {
  for_each   = local.shapes
  dataset_id = "raw"
  table_id   = each.key
  shape      = each.value
}
