terraform {
  required_providers {
    bqschema = { source = "bqschema/bqschema" }
  }
}

# CREATE TABLE `shop.orders` (
#   `id` INT64 NOT NULL,
#   `unit price` NUMERIC(10, 2) OPTIONS (description = "In euros"),
#   `items` ARRAY<STRUCT<`sku` STRING>>
# );
output "ddl" {
  value = provider::bqschema::to_ddl("shop.orders", jsonencode([
    { name = "id", type = "INTEGER", mode = "REQUIRED" },
    { name = "unit price", type = "NUMERIC", precision = 10, scale = 2, description = "In euros" },
    { name = "items", type = "RECORD", mode = "REPEATED", fields = [{ name = "sku", type = "STRING" }] },
  ]))
}
