CREATE FUNCTION extract_params_from_url(url STRING)
RETURNS ARRAY<STRUCT<key STRING, value STRING, depth INT64>>
AS (
  ARRAY(
    SELECT AS STRUCT key, url_decode(winner.value) AS value, winner.depth
    FROM (
      SELECT key, ARRAY_AGG(STRUCT(value, depth) ORDER BY depth, place LIMIT 1)[OFFSET(0)] AS winner
      FROM (
        SELECT
          LOWER(REGEXP_EXTRACT(token, r'^[^=]*')) AS key,
          REGEXP_EXTRACT(token, r'(?s)=(.*)') AS value,
          query.depth,
          place
        -- Two query strings: the input, and the encoded ones that it holds, joined.
        FROM UNNEST([
          STRUCT(url AS text, 0 AS depth),
          STRUCT(
            (
              SELECT STRING_AGG(decoded, '&' ORDER BY value_place)
              FROM (
                SELECT url_decode(encoded) AS decoded, value_place
                FROM UNNEST(IF(
                  STRPOS(url, '=') > 0,
                  REGEXP_EXTRACT_ALL('&' || url, r'[&#](?:[^=?&#]*(?:/[^?&#]*)?\?+)?[^=&#]*=?([^&#]*)'),
                  [url]
                )) AS encoded WITH OFFSET AS value_place
                WHERE REGEXP_CONTAINS(encoded, r'%3[Dd]')
              )
              -- Equals signs at the very end, and nowhere else, are base64 padding.
              WHERE NOT REGEXP_CONTAINS(decoded, r'^[^=&?]*=+\s*$')
            ) AS text,
            IF(STRPOS(url, '=') > 0, 1, 2) AS depth
          )
        ]) AS query
        -- A token runs from one & or # to the next, less any address that ends in ?.
        CROSS JOIN UNNEST(
          REGEXP_EXTRACT_ALL('&' || query.text, r'[&#](?:[^=?&#]*(?:/[^?&#]*)?\?+)?([^&#]*)')
        ) AS token WITH OFFSET AS place
        WHERE REGEXP_CONTAINS(token, r'[=_]')
      )
      WHERE REGEXP_CONTAINS(key, r'^[a-z0-9_.-]{1,60}$')
      GROUP BY key
    )
    ORDER BY winner.depth, key
  )
)
OPTIONS (description = 'All parameters of a URL or query string, decoded, by depth and key. Depth is 0 for a plain parameter, 1 inside the encoded value of another, and 2 when the whole input is encoded.');

-- Tests
ASSERT TO_JSON_STRING(extract_params_from_url('https://a.test/?B=2&b=3&a_1'))
  = '[{"key":"a_1","value":null,"depth":0},{"key":"b","value":"2","depth":0}]';
ASSERT TO_JSON_STRING(extract_params_from_url('r=a%3D1')) = '[{"key":"r","value":"a=1","depth":0},{"key":"a","value":"1","depth":1}]';
ASSERT TO_JSON_STRING(extract_params_from_url('a%3D1')) = '[{"key":"a","value":"1","depth":2}]';
ASSERT ARRAY_LENGTH(extract_params_from_url('t=YQ%3D%3D')) = 1 AS 'base64 padding is not a nested query string';
ASSERT ARRAY_LENGTH(extract_params_from_url(NULL)) = 0;
