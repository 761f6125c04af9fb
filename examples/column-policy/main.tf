terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" { project = "acme-data" }

locals {
  # For every table, whether or not it has such columns.
  policy = {
    "**.*email*" = { policy_tags = ["projects/acme-data/locations/us/taxonomies/1/policyTags/2"], optional = true }
    "**.ssn"     = { exclude = true, optional = true }
  }

  tables = {
    customers = {}
    products  = {}
    invoices  = { "Invoice No" = { aliases = ["Invoice Number"] } }
  }
}

data "bqschema_inferred" "export" {
  for_each  = local.tables
  files     = ["${path.module}/exports/${each.key}"]
  overrides = merge(local.policy, each.value)
}

resource "bqschema_table" "raw" {
  for_each   = local.tables
  dataset_id = "raw"
  table_id   = each.key
  shape      = data.bqschema_inferred.export[each.key].shape
}

resource "bqschema_load" "raw" {
  for_each          = local.tables
  dataset_id        = bqschema_table.raw[each.key].dataset_id
  table_id          = bqschema_table.raw[each.key].table_id
  write_disposition = "WRITE_APPEND"
  files             = data.bqschema_inferred.export[each.key].files
  overrides         = data.bqschema_inferred.export[each.key].overrides
}
