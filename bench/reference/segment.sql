-- The visits of Segment's events in DuckDB, with logins stitched: for timing only. Needs the variable `input`.
CREATE MACRO wall(millis) AS strftime(make_timestamp(millis * 1000), '%Y-%m-%d %H:%M:%S');

CREATE TABLE event AS
SELECT anonymousId AS device, userId AS login, epoch_ms("timestamp") AS millis, millis // 1000 AS ts, type = 'page' AS is_page,
       context.ip AS ip, context.page.url AS url, nullif(context.page.referrer, '') AS referrer
FROM read_json(getvariable('input'), format = 'newline_delimited', columns = {anonymousId: 'VARCHAR', userId: 'VARCHAR', type: 'VARCHAR',
    "timestamp": 'TIMESTAMP', context: 'STRUCT(ip VARCHAR, userAgent VARCHAR, page STRUCT(url VARCHAR, referrer VARCHAR))'})
WHERE NOT regexp_matches(context.userAgent, '(?i)bot[/;)-]|spider|crawler|https?:|uptime');

-- A line without a user takes that of the device's next line within the stretch, or else of an earlier one.
CREATE VIEW stitched AS
WITH gaps AS (
    SELECT *, lag(ts, 1, 0) OVER (PARTITION BY device ORDER BY millis) AS last_ts FROM event
), stretches AS (
    SELECT *, max(CASE WHEN ts - last_ts > 1800 THEN ts END) OVER (PARTITION BY device ORDER BY millis ROWS UNBOUNDED PRECEDING) AS stretch FROM gaps
)
SELECT millis, ts, is_page, ip, url, referrer, coalesce(
    first_value(login IGNORE NULLS) OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING),
    last_value(login IGNORE NULLS) OVER (w ROWS UNBOUNDED PRECEDING), device) AS uid
FROM stretches WINDOW w AS (PARTITION BY device, stretch ORDER BY millis);

CREATE VIEW ods_click_stream_visit AS
WITH gaps AS (
    SELECT *, lag(ts, 1, 0) OVER (PARTITION BY uid ORDER BY millis) AS last_ts FROM stitched
), stretches AS (
    SELECT *, max(CASE WHEN ts - last_ts > 1800 THEN ts END) OVER (PARTITION BY uid ORDER BY millis ROWS UNBOUNDED PRECEDING) AS stretch FROM gaps
)
SELECT md5(uid || '|' || min(ts)) AS session, arg_min(ip, millis) FILTER (is_page) AS remote_addr, wall(min(millis)) AS intime, wall(max(millis)) AS outtime,
       arg_min(url, millis) FILTER (is_page) AS inpage, arg_max(url, millis) FILTER (is_page) AS outpage,
       arg_min_null(referrer, millis) FILTER (is_page) AS referal, count(DISTINCT (ts, url)) FILTER (is_page) AS pagevisits, uid,
       max(ts) - min(ts) AS visit_seconds, strftime(make_timestamp(min(millis) * 1000), '%Y%m%d') AS datestr
FROM stretches
GROUP BY uid, stretch, greatest(ts // 86400, (stretch + 43199) // 86400); -- cut at midnights 12 hours or more after the stretch began
