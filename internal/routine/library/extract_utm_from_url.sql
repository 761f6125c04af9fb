CREATE FUNCTION extract_utm_from_url(url STRING)
RETURNS STRUCT<utm_source STRING, utm_medium STRING, utm_campaign STRING, utm_content STRING, utm_term STRING>
AS (
  STRUCT(
    REGEXP_EXTRACT(url, r'[?&]utm_source=([^&#]*)') AS utm_source,
    REGEXP_EXTRACT(url, r'[?&]utm_medium=([^&#]*)') AS utm_medium,
    REGEXP_EXTRACT(url, r'[?&]utm_campaign=([^&#]*)') AS utm_campaign,
    REGEXP_EXTRACT(url, r'[?&]utm_content=([^&#]*)') AS utm_content,
    REGEXP_EXTRACT(url, r'[?&]utm_term=([^&#]*)') AS utm_term
  )
)
OPTIONS (description = 'The first value of each of the five UTM parameters of a URL, exactly as written. An absent one is NULL.');

-- Tests
ASSERT extract_utm_from_url('?utm_source=a%20b&utm_source=c').utm_source = 'a%20b' AS 'the first value is returned without decoding';
ASSERT extract_utm_from_url('?utm_term=#top').utm_term = '';
ASSERT extract_utm_from_url('?not_utm_medium=a').utm_medium IS NULL;
ASSERT extract_utm_from_url(NULL) IS NOT NULL;
