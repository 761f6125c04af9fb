terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

# Credentials come from the same places as for hashicorp/google.
provider "bqschema" {
  project        = "acme-data"
  default_labels = { managed_by = "terraform" }
}
