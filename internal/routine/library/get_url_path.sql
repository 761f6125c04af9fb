CREATE FUNCTION get_url_path(url STRING)
RETURNS STRING
AS (
  -- The pattern reads: an optional scheme, the host, the path.
  IFNULL(NULLIF(REGEXP_EXTRACT(url, r'^(?:(?:[^/?&#]*:)?//)?[^/?&#]*([^?&#]*)'), ''), '/')
)
OPTIONS (description = 'What follows the host of a URL, up to the first ?, & or #. Gives / when there is no path, and for NULL.');

-- Tests
ASSERT get_url_path('https://a.test/b/c?d=/e') = '/b/c' AND get_url_path('a.test/b#/c') = '/b';
ASSERT get_url_path('https://a.test?next=/b') = '/' AS 'a slash in the query string is not a path';
ASSERT get_url_path(NULL) = '/';
