CREATE OR REPLACE AGGREGATE FUNCTION shop.weighted_average(amount FLOAT64, weight FLOAT64)
RETURNS FLOAT64
AS (
  SAFE_DIVIDE(SUM(amount * weight), SUM(weight))
);
