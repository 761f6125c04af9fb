CREATE OR REPLACE PROCEDURE shop.check_email(address STRING, OUT domain STRING)
BEGIN
  SET domain = shop.email_domain(address);
  IF domain IS NULL THEN
    RAISE USING MESSAGE = 'The address has no domain.';
  END IF;
END;

DECLARE domain STRING;
CALL shop.check_email('kim@example.test', domain);
ASSERT domain = 'example.test';

#xfail
CALL shop.check_email('kim', domain);
