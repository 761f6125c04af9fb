terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

# The project comes from GOOGLE_PROJECT, and the dataset must exist.
provider "bqschema" {}

resource "bqschema_routines" "shop" {
  dataset_id = "shop"

  sql = {
    for name in fileset("${path.module}/sql", "**/*.sql") :
    name => file("${path.module}/sql/${name}")
  }
}

output "routines" {
  value = bqschema_routines.shop.routines
}
