CREATE OR REPLACE FUNCTION money.vat_rate(country STRING) RETURNS NUMERIC AS (
  CASE country
    WHEN 'DE' THEN NUMERIC '0.19'
    WHEN 'FR' THEN NUMERIC '0.2'
    ELSE ERROR(FORMAT('no VAT rate for %T', country))
  END
);

CREATE OR REPLACE FUNCTION money.gross(net NUMERIC, country STRING) RETURNS NUMERIC AS (
  ROUND(net * (1 + money.vat_rate(country)), 2)
);

CREATE TEMP FUNCTION german_gross(net NUMERIC) AS (money.gross(net, 'DE'));

SELECT
  assert.equals(119, german_gross(100)),
  assert.equals(NUMERIC '0.01', german_gross(NUMERIC '0.01')),
  assert.equals(120, money.gross(country => 'FR', net => 100));

#xfail
SELECT money.gross(100, 'XX');
