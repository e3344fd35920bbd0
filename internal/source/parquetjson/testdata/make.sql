-- Run in this folder: duckdb < make.sql
CREATE TABLE t AS SELECT * FROM (VALUES
  (TIMESTAMPTZ '2024-03-05 10:00:00.5+00', TIMESTAMP '2024-03-05 10:00:00', DATE '2024-03-05', TIME '10:00:07', true, -7, 18446744073709551615::UBIGINT,
   1001.0::DOUBLE, -0.05::DECIMAL(9,2), -12345678901234567890.5::DECIMAL(38,1), 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID, E'a"\\\n' || 'é', E'{"a":\n[1]}'::JSON,
   [{'key': 'page_location', 'value': {'string_value': '/', 'int_value': NULL::INT}}, NULL], MAP {1: [[1, NULL], []], 2: NULL}),
  (NULL, NULL, NULL, NULL, false, NULL, NULL, 'NaN', NULL, NULL, NULL, '', NULL, [], MAP {})
) v(instant, clock, day, time, flag, int, uint, double, small, large, uuid, text, json, params, map);
COPY t TO 'duckdb-v1-snappy.parquet' (PARQUET_VERSION v1, COMPRESSION snappy);
COPY t TO 'duckdb-v2-zstd.parquet' (PARQUET_VERSION v2, COMPRESSION zstd);
