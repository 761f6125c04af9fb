CREATE OR REPLACE FUNCTION shop.clean_email(address STRING)
RETURNS STRING
AS (
  NULLIF(LOWER(TRIM(address)), '')
)
OPTIONS (description = 'An email address in the form that is used for matching.');

-- Statements after the definitions are tests.
ASSERT shop.clean_email(' Kim@Example.test ') = 'kim@example.test';
ASSERT shop.clean_email('  ') IS NULL;
