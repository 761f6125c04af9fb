terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" {
  project = "my-project"
}

# The workbook has the sheets Invoices and Notes. Invoices has a title above its header, and ends in a totals row.
data "bqschema_inferred" "invoices" {
  files        = ["${path.module}/invoices.xlsx"]
  sheet        = "Invoices"
  csv          = { footer_rows = 1 }
  column_names = "snake_case"
  decimal_type = "NUMERIC"
}

resource "bqschema_table" "invoices" {
  dataset_id = "raw"
  table_id   = "invoices"
  shape      = data.bqschema_inferred.invoices.shape
}

resource "bqschema_load" "invoices" {
  dataset_id      = bqschema_table.invoices.dataset_id
  table_id        = bqschema_table.invoices.table_id
  files           = data.bqschema_inferred.invoices.files
  reading_options = data.bqschema_inferred.invoices.reading_options
}
