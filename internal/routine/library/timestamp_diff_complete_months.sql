CREATE FUNCTION timestamp_diff_complete_months(end_timestamp TIMESTAMP, start_timestamp TIMESTAMP)
RETURNS INT64
AS (
  (
    SELECT CASE
      WHEN months > 0 AND end_into_month < start_into_month THEN months - 1
      WHEN months < 0 AND end_into_month > start_into_month THEN months + 1
      ELSE months
    END
    FROM UNNEST([STRUCT(
      DATE_DIFF(DATE(end_timestamp, 'UTC'), DATE(start_timestamp, 'UTC'), MONTH) AS months,
      UNIX_MICROS(end_timestamp) - UNIX_MICROS(TIMESTAMP_TRUNC(end_timestamp, MONTH, 'UTC')) AS end_into_month,
      UNIX_MICROS(start_timestamp) - UNIX_MICROS(TIMESTAMP_TRUNC(start_timestamp, MONTH, 'UTC')) AS start_into_month
    )])
  )
)
OPTIONS (description = 'How many whole calendar months (UTC) lie between two timestamps, to the microsecond. Negative when the end is before the start.');

-- Tests
ASSERT timestamp_diff_complete_months('2025-02-28', '2025-01-31') = 0 AND timestamp_diff_complete_months('2025-03-01', '2025-01-31') = 1;
ASSERT timestamp_diff_complete_months('2024-01-15', '2025-01-15') = -12;
ASSERT timestamp_diff_complete_months('2025-01-15', NULL) IS NULL;
