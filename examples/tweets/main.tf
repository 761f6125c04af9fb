terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

# To apply, name your own project, with a dataset called "social" in it.
provider "bqschema" {
  project = "my-project"
}

variable "files" {
  description = "Tweets in the format of Twitter's API v1.1. The default is the invented ones in this directory."
  type        = list(string)
  default     = null
}

data "bqschema_inferred" "tweets" {
  files = coalesce(var.files, ["${path.module}/tweets.jsonl"])

  # A tweet contains its user and the tweet that it quotes or repeats; ** reaches them all.
  overrides = {
    "**.created_at"                     = { type = "TIMESTAMP", format = "%a %b %d %H:%M:%S %z %Y" }
    "**.place.bounding_box.coordinates" = { tuple = ["lng", "lat"], nested_arrays = "flatten" }
  }
}

resource "bqschema_table" "tweets" {
  dataset_id        = "social"
  table_id          = "tweets"
  shape             = data.bqschema_inferred.tweets.shape
  time_partitioning = { field = "created_at", type = "DAY" }
}

resource "bqschema_load" "tweets" {
  dataset_id        = bqschema_table.tweets.dataset_id
  table_id          = bqschema_table.tweets.table_id
  files             = data.bqschema_inferred.tweets.files
  reading_options   = data.bqschema_inferred.tweets.reading_options
  write_disposition = "WRITE_APPEND"
}

data "bqschema_rows" "placed" {
  dataset_id = bqschema_load.tweets.dataset_id
  table_id   = bqschema_load.tweets.table_id
  columns    = ["id", "created_at", "place"]
  where      = "place IS NOT NULL LIMIT 100"
}

output "loaded" {
  value = bqschema_load.tweets.row_count
}

# Rows are sensitive. To see these, run: terraform output places
output "places" {
  sensitive = true
  value = [
    for row in data.bqschema_rows.placed.rows : {
      id         = row.id
      created_at = row.created_at
      corners    = try(jsondecode(row.place).bounding_box.coordinates, [])
    }
  ]
}
