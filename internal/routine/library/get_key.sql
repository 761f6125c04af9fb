CREATE FUNCTION get_key(map ANY TYPE, k ANY TYPE)
AS (
  (
    SELECT entry.value
    -- The subquery keeps a field that is named k from hiding the argument.
    FROM (SELECT entry, entry_place FROM UNNEST(map) AS entry WITH OFFSET AS entry_place)
    WHERE entry.key = k
    ORDER BY entry_place
    LIMIT 1
  )
)
OPTIONS (description = 'The value of the first element of an array of (key, value) structs whose key is k, or NULL.');

-- Tests
ASSERT get_key([STRUCT('a' AS key, 1 AS value), ('b', 2), ('b', 3)], 'b') = 2 AS 'the first match is returned';
ASSERT get_key([STRUCT('a' AS key, 1 AS value)], 'b') IS NULL;
ASSERT get_key([STRUCT(1 AS key, 'x' AS value, 2 AS k)], 1) = 'x' AS 'a field named k does not shadow the argument';
