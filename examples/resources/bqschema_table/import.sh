# Any of these forms:
terraform import bqschema_table.customers projects/acme-data/datasets/raw/tables/customers
terraform import bqschema_table.customers acme-data/raw/customers
terraform import bqschema_table.customers raw/customers
