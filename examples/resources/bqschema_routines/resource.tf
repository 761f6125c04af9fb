resource "bqschema_routines" "pricing" {
  dataset_id = "analytics"

  sql = {
    vat = <<-SQL
      CREATE FUNCTION vat(net NUMERIC) AS (ROUND(net * NUMERIC '0.19', 2))
    SQL

    # Calls vat, so it is deployed after it, with the call qualified.
    gross = <<-SQL
      CREATE FUNCTION gross(net NUMERIC)
      RETURNS NUMERIC
      AS (net + vat(net))
      OPTIONS (description = 'The price with VAT.')
    SQL
  }
}
