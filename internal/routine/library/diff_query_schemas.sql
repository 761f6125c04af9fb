CREATE PROCEDURE diff_query_schemas(
  query_a STRING,
  query_b STRING,
  OUT res ARRAY<STRUCT<i INT64, differs BOOL, a_col STRING, a_data_type STRING, b_col STRING, b_data_type STRING>>
)
OPTIONS (description = 'Compares the column names and types of two queries by position, without scanning data.')
BEGIN
  -- Asks for the type of a row of a query, as in STRUCT<id INT64, tags ARRAY<STRING>>.
  DECLARE probe STRING DEFAULT 'SELECT TYPEOF((SELECT AS STRUCT * FROM (%s\n) WHERE FALSE LIMIT 0))';
  -- Captures a query without its closing semicolon, stepping over strings and comments.
  DECLARE unterminated STRING DEFAULT
    r'(?s)^((?:"{3}(?:\\.|[^\\])*?"{3}|\x27{3}(?:\\.|[^\\])*?\x27{3}'
    || r'|"(?:\\.|[^\\"])*"|\x27(?:\\.|[^\\\x27])*\x27|`(?:\\.|[^\\`])*`'
    || r'|(?:--|#)[^\n]*\n|/\*.*?\*/|[^;"\x27`#])*);(?:[\s;]|(?:--|#)[^\n]*|/\*.*?\*/)*$';
  DECLARE type_a STRING;
  DECLARE type_b STRING;

  IF query_a IS NULL OR query_b IS NULL THEN
    SET res = NULL;
    RETURN;
  END IF;

  BEGIN
    EXECUTE IMMEDIATE FORMAT(probe, IFNULL(REGEXP_EXTRACT(query_a, unterminated), query_a)) INTO type_a;
  EXCEPTION WHEN ERROR THEN
    RAISE USING MESSAGE = 'query_a is not a valid query: ' || @@error.message;
  END;
  BEGIN
    EXECUTE IMMEDIATE FORMAT(probe, IFNULL(REGEXP_EXTRACT(query_b, unterminated), query_b)) INTO type_b;
  EXCEPTION WHEN ERROR THEN
    RAISE USING MESSAGE = 'query_b is not a valid query: ' || @@error.message;
  END;

  SET res = ARRAY(
    WITH
      pieces AS (
        SELECT
          side,
          piece,
          place,
          SUM(CASE WHEN piece IN ('<', '(') THEN 1 WHEN piece IN ('>', ')') THEN -1 ELSE 0 END)
            OVER (PARTITION BY side ORDER BY place) = 0 AND piece = ',' AS is_separator
        FROM UNNEST([type_a, type_b]) AS row_type WITH OFFSET AS side
        CROSS JOIN UNNEST(REGEXP_EXTRACT_ALL(
          REGEXP_EXTRACT(row_type, r'(?s)^STRUCT<(.*)>$'),
          r'`(?:\\.|[^\\`])*`|[<>(),]|[^`<>(),]+'
        )) AS piece WITH OFFSET AS place
      ),
      fields AS (
        SELECT side, i, TRIM(STRING_AGG(piece, '' ORDER BY place)) AS field
        FROM (SELECT *, 1 + COUNTIF(is_separator) OVER (PARTITION BY side ORDER BY place) AS i FROM pieces)
        WHERE NOT is_separator
        GROUP BY side, i
      ),
      -- A field is a type, after a name unless the column has none.
      named AS (
        SELECT side, i, field, IFNULL(REGEXP_EXTRACT(field, r'^(`(?:\\.|[^\\`])*`|[^`<(]*) '), '') AS spelling
        FROM fields
      ),
      described AS (
        SELECT
          side,
          i,
          ARRAY_TO_STRING(ARRAY(
            SELECT CASE
              WHEN NOT STARTS_WITH(part, '\\') THEN part
              WHEN STARTS_WITH(part, '\\x') THEN SAFE_CONVERT_BYTES_TO_STRING(SAFE.FROM_HEX(SUBSTR(part, 3)))
              WHEN part = '\\n' THEN '\n'
              WHEN part = '\\r' THEN '\r'
              WHEN part = '\\t' THEN '\t'
              ELSE SUBSTR(part, 2)
            END
            FROM UNNEST(REGEXP_EXTRACT_ALL(spelling, r'\\x[0-9A-Fa-f]{2}|\\.|[^\\`]+')) AS part WITH OFFSET AS part_place
            ORDER BY part_place
          ), '') AS col,
          TRIM(SUBSTR(field, LENGTH(spelling) + 1)) AS data_type
        FROM named
      ),
      paired AS (
        SELECT
          i,
          MAX(IF(side = 0, col, NULL)) AS a_col,
          MAX(IF(side = 0, data_type, NULL)) AS a_data_type,
          MAX(IF(side = 1, col, NULL)) AS b_col,
          MAX(IF(side = 1, data_type, NULL)) AS b_data_type
        FROM described
        GROUP BY i
      )
    SELECT AS STRUCT
      i, IFNULL(a_col != b_col OR a_data_type != b_data_type, TRUE) AS differs, a_col, a_data_type, b_col, b_data_type
    FROM paired
    ORDER BY i
  );
END;

-- Tests
DECLARE res ARRAY<STRUCT<i INT64, differs BOOL, a_col STRING, a_data_type STRING, b_col STRING, b_data_type STRING>>;

CALL diff_query_schemas('SELECT 1 AS id, [STRUCT(2 AS n)] AS items;', 'SELECT DIV(1, 0) AS id', res);
ASSERT ARRAY_LENGTH(res) = 2 AND NOT res[OFFSET(0)].differs;
ASSERT (SELECT differs AND a_data_type = 'ARRAY<STRUCT<n INT64>>' AND b_col IS NULL FROM UNNEST(res) WHERE i = 2);

#xfail
CALL diff_query_schemas('SELECT 1', 'SELECT missing', res);
