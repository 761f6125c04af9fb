-- The prefix is optional, here and in the call.
CREATE FUNCTION email_domain(address STRING)
AS (
  REGEXP_EXTRACT(clean_email(address), r'@([^@]+)$')
);
