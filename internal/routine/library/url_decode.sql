CREATE FUNCTION url_decode(s STRING)
RETURNS STRING
AS (
  -- Spells the text in hexadecimal, where an escape is to stand as its own two digits.
  -- Those digits are first marked with FFFF, which UTF-8 never holds:
  --   a%4B  ->  61 ffff34 ffff42  ->  61 4 x2  ->  614b  ->  aK
  -- Having no subquery, it can be called from any correlated one.
  IF(STRPOS(s, '%') = 0, s, SAFE_CONVERT_BYTES_TO_STRING(FROM_HEX(
    REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
      REPLACE(
        REGEXP_REPLACE(
          TO_HEX(REGEXP_REPLACE(CAST(s AS BYTES), br'%([0-9A-Fa-f])([0-9A-Fa-f])', b'\xff\xff\\1\xff\xff\\2')),
          r'ffff[46]', 'x'),
        'ffff3', ''),
      'x1', 'a'), 'x2', 'b'), 'x3', 'c'), 'x4', 'd'), 'x5', 'e'), 'x6', 'f')
  )))
)
OPTIONS (description = 'Undoes percent-encoding. A plus sign and a percent sign that starts no escape stay; bytes that are not UTF-8 become U+FFFD.');

-- Tests
ASSERT url_decode('Z%C3%BCrich%20HB') = 'Zürich HB' AS 'adjacent escapes are decoded together';
ASSERT url_decode('100%+sure%2') = '100%+sure%2' AS 'a plus sign and an incomplete escape are unchanged';
ASSERT url_decode('%2541') = '%41' AS 'the input is decoded once';
ASSERT url_decode('a%FFb') = 'a\uFFFDb' AS 'invalid UTF-8 becomes U+FFFD';
ASSERT url_decode(NULL) IS NULL;
