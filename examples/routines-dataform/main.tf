terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

# The project comes from GOOGLE_PROJECT.
provider "bqschema" {}

variable "dataset_suffix" {
  description = "_dev in development, and empty in production. The datasets text and contact must exist with this suffix."
  type        = string
}

resource "bqschema_routines" "library" {
  sql = {
    for name in fileset("${path.module}/definitions", "**/*.sqlx") :
    name => file("${path.module}/definitions/${name}")
  }

  dataset_map = { for name in ["text", "contact"] : name => "${name}${var.dataset_suffix}" }
}
