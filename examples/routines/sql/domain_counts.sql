CREATE OR REPLACE TABLE FUNCTION shop.domain_counts(addresses ARRAY<STRING>)
AS
SELECT shop.email_domain(address) AS domain, COUNT(*) AS customers
FROM UNNEST(addresses) AS address
GROUP BY domain;
