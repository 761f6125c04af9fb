CREATE OR REPLACE FUNCTION assert.equals(expected ANY TYPE, actual ANY TYPE) AS (
  CASE
    WHEN actual IS NOT DISTINCT FROM expected THEN TRUE
    ELSE ERROR(FORMAT('%T is not %T', actual, expected))
  END
);

SELECT assert.equals('a', 'a'), assert.equals(NULL, NULL);

#xfail
SELECT assert.equals(1, NULL);
