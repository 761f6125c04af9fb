CREATE FUNCTION timestamp_diff_complete_weeks(end_timestamp TIMESTAMP, start_timestamp TIMESTAMP)
RETURNS INT64
AS (
  DIV(UNIX_MICROS(end_timestamp) - UNIX_MICROS(start_timestamp), 7 * 24 * 60 * 60 * 1000000)
)
OPTIONS (description = 'How many whole weeks lie between two timestamps, to the microsecond. Negative when the end is before the start.');

-- Tests
ASSERT timestamp_diff_complete_weeks('2025-03-15 11:59:59.999999', '2025-03-01 12:00:00') = 1;
ASSERT timestamp_diff_complete_weeks('2025-03-01 12:00:00', '2025-03-15 12:00:00') = -2;
ASSERT timestamp_diff_complete_weeks(NULL, '2025-03-01') IS NULL;
