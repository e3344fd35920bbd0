-- Reads combined or common access logs line by line, keeping each value as logged.
-- Standard input has each line after its number and \x01. Makes the view `fields`.
CREATE VIEW fields AS
WITH lines AS (
    FROM read_csv('/dev/stdin', columns = {line_number: 'BIGINT', line: 'VARCHAR'}, delim = chr(1), quote = '', escape = '',
                  header = false, auto_detect = false, strict_mode = false)
), parsed AS (
    SELECT line_number, regexp_extract(line,
        '^(\S+) \S+ (.+?) \[(\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d) ([+-]\d{4})\] "((?:[^"\\]|\\.)*)" (\d{3}) (\d+|-)(?: "((?:[^"\\]|\\.)*)" "((?:[^"\\]|\\.)*)"(?: .*)?)?\s*$',
        ['remote_addr', 'remote_user', 'clock', 'zone', 'request_line', 'status', 'bytes', 'referer', 'agent']) AS f,
        regexp_matches(line, '" \d{3} (\d+|-)\s*$') AS common
    FROM lines
)
SELECT line_number, f.remote_addr, f.remote_user, f.clock, f.zone, f.request_line, f.status::INT AS status, f.bytes,
       CASE WHEN NOT common THEN f.referer END AS http_referer,
       CASE WHEN NOT common THEN f.agent END AS http_user_agent
FROM parsed WHERE f.clock <> '';
