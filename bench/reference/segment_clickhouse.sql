-- The same as segment.sql, in ClickHouse. It is given a glob of the logs.
SET session_timezone = 'UTC', date_time_input_format = 'best_effort';

CREATE VIEW event AS
SELECT anonymousId AS device, userId AS login, toUnixTimestamp64Milli(timestamp) AS millis, intDiv(millis, 1000) AS ts, type = 'page' AS is_page,
       context.ip AS ip, context.page.url AS url, context.page.referrer AS referrer
FROM file({input}, JSONEachRow, 'anonymousId String, userId Nullable(String), type String, timestamp DateTime64(3),
    context Tuple(ip String, userAgent String, page Tuple(url String, referrer String))')
WHERE NOT multiSearchAny(lower(context.userAgent), ['bot/', 'bot;', 'bot)', 'bot-', 'spider', 'crawler', 'http:', 'https:', 'uptime']);

CREATE VIEW stitched AS
WITH gaps AS (
    SELECT *, lagInFrame(ts) OVER (PARTITION BY device ORDER BY millis ROWS 1 PRECEDING) AS last_ts FROM event
), stretches AS (
    SELECT *, max(if(ts - last_ts > 1800, ts, 0)) OVER (PARTITION BY device ORDER BY millis ROWS UNBOUNDED PRECEDING) AS stretch FROM gaps
)
SELECT millis, ts, is_page, ip, url, referrer, coalesce(
    anyLast(login) OVER (PARTITION BY device, stretch ORDER BY millis DESC ROWS UNBOUNDED PRECEDING),
    anyLast(login) OVER (PARTITION BY device, stretch ORDER BY millis ROWS UNBOUNDED PRECEDING), device) AS uid
FROM stretches;

CREATE VIEW ods_click_stream_visit AS
WITH gaps AS (
    SELECT *, lagInFrame(ts) OVER (PARTITION BY uid ORDER BY millis ROWS 1 PRECEDING) AS last_ts FROM stitched
), stretches AS (
    SELECT *, max(if(ts - last_ts > 1800, ts, 0)) OVER (PARTITION BY uid ORDER BY millis ROWS UNBOUNDED PRECEDING) AS stretch FROM gaps
)
SELECT lower(hex(MD5(concat(uid, '|', toString(min(ts)))))) AS session, argMinIf(ip, millis, is_page) AS remote_addr,
       toString(toDateTime(min(ts))) AS intime, toString(toDateTime(max(ts))) AS outtime,
       argMinIf(url, millis, is_page) AS inpage, argMaxIf(url, millis, is_page) AS outpage,
       nullIf(argMinIf(referrer, millis, is_page), '') AS referal, uniqExactIf((ts, url), is_page) AS pagevisits, uid,
       max(ts) - min(ts) AS visit_seconds, toYYYYMMDD(toDateTime(min(ts))) AS datestr
FROM stretches
GROUP BY uid, stretch, greatest(intDiv(ts, 86400), intDiv(stretch + 43199, 86400));
