CREATE OR REPLACE PROCEDURE money.split_evenly(total NUMERIC, part_count INT64, OUT parts ARRAY<NUMERIC>)
BEGIN
  DECLARE remaining NUMERIC DEFAULT total;
  SET parts = [];
  WHILE ARRAY_LENGTH(parts) < part_count DO
    SET parts = parts || [ROUND(remaining / (part_count - ARRAY_LENGTH(parts)), 2)];
    SET remaining = remaining - parts[ORDINAL(ARRAY_LENGTH(parts))];
  END WHILE;
END;

BEGIN
  DECLARE parts ARRAY<NUMERIC>;
  CALL money.split_evenly(100, 3, parts);
  SELECT assert.equals(100, SUM(part)), assert.equals(NUMERIC '33.33', MIN(part)) FROM UNNEST(parts) AS part;
END;
