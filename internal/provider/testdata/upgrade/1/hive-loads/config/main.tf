terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

resource "bqschema_table" "t" {
  for_each            = toset(["appended", "truncated", "copies"])
  dataset_id          = "d"
  table_id            = each.key
  deletion_protection = false
  schema = jsonencode([
    { name = "id", type = "INTEGER" },
    { name = "day", type = "DATE" },
    { name = "dt", type = "DATE" },
    { name = "region", type = "STRING" },
  ])
}

resource "bqschema_load" "other" {
  dataset_id        = "d"
  table_id          = bqschema_table.t["appended"].table_id
  files             = ["other"]
  write_disposition = "WRITE_APPEND"
}

resource "bqschema_load" "appended" {
  dataset_id        = "d"
  table_id          = bqschema_table.t["appended"].table_id
  files             = ["lake"]
  write_disposition = "WRITE_APPEND"
  depends_on        = [bqschema_load.other]
}

resource "bqschema_load" "truncated" {
  dataset_id        = "d"
  table_id          = bqschema_table.t["truncated"].table_id
  files             = ["snapshot"]
  write_disposition = "WRITE_TRUNCATE"
  csv               = { delimiter = ";", null_markers = ["-"] }
  overrides         = { day = { format = "%d.%m.%Y" } }
}

resource "bqschema_load" "copies" {
  dataset_id = "d"
  table_id   = bqschema_table.t["copies"].table_id
  files      = ["copies"]
}
