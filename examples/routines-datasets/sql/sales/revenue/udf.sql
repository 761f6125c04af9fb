CREATE OR REPLACE TABLE FUNCTION `acme-prod.sales.revenue`(min_net NUMERIC) AS
SELECT country, SUM(`acme-prod`.money.gross(net, country)) AS gross
FROM `acme-prod.sales.orders`
WHERE net >= min_net
GROUP BY country;

ASSERT NOT EXISTS (SELECT * FROM sales.revenue(NULL));
