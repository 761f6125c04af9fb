terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

provider "bqschema" {}

variable "project" {
  description = "acme-dev or acme-prod. It must have the datasets assert, money and sales, and the table sales.orders."
  type        = string
}

locals {
  directory = "${path.module}/sql"
  files     = fileset(local.directory, "**/*.sql")
}

resource "bqschema_routines" "library" {
  project = var.project

  # Without dataset_id, each routine goes to the dataset in its name.
  sql = { for name in local.files : name => file("${local.directory}/${name}") }

  descriptions = {
    for name in local.files :
    name => try(yamldecode(file("${local.directory}/${dirname(name)}/metadata.yaml")).description, null)
  }

  # The files name the production project.
  project_map = { acme-prod = var.project }
}
