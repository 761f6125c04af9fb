CREATE OR REPLACE FUNCTION shop.strip_accents(text STRING)
RETURNS STRING
DETERMINISTIC
LANGUAGE js
AS r"""
  return text && text.normalize('NFD').replace(/[\u0300-\u036f]/g, '');
""";
