-- The classic tables in Spark SQL, for timing only: well-formed combined logs, and fewer rules than clickmill applies.
-- It is given the variables input, output and format. Spark's own settings are in peers.go.
SET spark.sql.ansi.enabled = false;
SET spark.sql.session.timeZone = UTC;

CACHE TABLE hit AS
WITH quoted AS (SELECT monotonically_increasing_id() AS seq, split(value, '"', 6) AS q FROM text.`${input}`),
words AS (SELECT seq, q, split(q[0], ' ') AS head, split(q[1], ' ') AS req, split(q[2], ' ') AS reply FROM quoted WHERE size(q) = 6),
fields AS (
    SELECT seq, head[0] AS remote_addr, head[2] AS remote_user, to_timestamp(substr(head[3], 2), 'dd/MMM/yyyy:HH:mm:ss') AS wall,
           head[4] AS zone, if(size(req) > 1, req[0], NULL) AS method, if(size(req) > 1, req[1], req[0]) AS request,
           int(reply[1]) AS status, coalesce(bigint(reply[2]), 0) AS body_bytes_sent, q[3] AS http_referer,
           left(q[5], length(q[5]) - 1) AS http_user_agent
    FROM words
), paged AS (SELECT *, substring_index(substring_index(request, '?', 1), '#', 1) AS page FROM fields)
SELECT seq, remote_addr, remote_user, string(wall) AS time_local, method, request, page, status, body_bytes_sent, http_referer,
       http_user_agent, if(remote_user = '-', remote_addr, remote_user) AS uid, unix_seconds(wall) AS clock,
       unix_seconds(wall) - if(zone < '-', 1, -1) * (int(substr(zone, 2, 2)) * 3600 + int(substr(zone, 4, 2)) * 60) AS ts,
       year(wall) * 10000 + month(wall) * 100 + day(wall) AS datestr,
       coalesce(method = 'GET' AND status IN (200, 304)
           AND NOT (endswith(page, '/robots.txt') OR endswith(page, '/feed') OR endswith(page, '/feed/'))
           AND lower(substring_index(page, '.', -1)) NOT IN ('css', 'js', 'mjs', 'map', 'json', 'xml', 'rss', 'atom', 'png', 'jpg',
               'jpeg', 'gif', 'webp', 'avif', 'svg', 'ico', 'bmp', 'xbm', 'woff', 'woff2', 'ttf', 'otf', 'eot', 'mp3', 'mp4', 'mpg',
               'wav', 'webm', 'swf', 'wasm')
           AND NOT lower(http_user_agent) LIKE ANY ('%bot/%', '%bot;%', '%bot)%', '%bot-%', '%spider%', '%crawler%', '%slurp%',
               '%http:%', '%https:%', '%@%', '%feed%', '%rss%', '%headless%', 'curl%', 'wget%', 'python%', 'php%', 'java%', 'go-http%'),
           false) AS valid
FROM paged;

CACHE TABLE pageview AS
WITH numbered AS (
    SELECT *, row_number() OVER (PARTITION BY uid, ts, request ORDER BY seq) AS copy FROM (SELECT * FROM hit WHERE valid DISTRIBUTE BY uid)
), neighbours AS (
    SELECT *, row_number() OVER w AS n, lag(ts, 1, 0) OVER w AS last_ts, lag(datestr) OVER w AS last_date, lead(ts) OVER w AS next_ts,
           lead(clock) OVER w AS next_clock, lead(datestr) OVER w AS next_date, lead(page) OVER w AS next_page
    FROM numbered WHERE copy = 1 WINDOW w AS (PARTITION BY uid ORDER BY ts, seq)
), runs AS (
    SELECT *, max(if(ts - last_ts > 1800, ts, 0)) OVER w AS run_start FROM neighbours
    WINDOW w AS (PARTITION BY uid ORDER BY ts, seq ROWS UNBOUNDED PRECEDING)
), edges AS (
    SELECT *, ts - last_ts > 1800 OR datestr > last_date AND ts - clock % 86400 - run_start >= 43200 AS opens,
           next_ts IS NULL OR next_ts - ts > 1800 OR next_date > datestr AND next_ts - next_clock % 86400 - run_start >= 43200 AS closes
    FROM runs
)
SELECT remote_addr, remote_user, time_local, ts, request, page, next_page, status, body_bytes_sent, http_referer, http_user_agent, uid,
       datestr, closes, if(closes, NULL, next_ts - ts) AS page_staylong, md5(concat(uid, '|', max(if(opens, ts, 0)) OVER w)) AS session,
       n - max(if(opens, n, 0)) OVER w + 1 AS visit_step, parse_url(http_referer, 'HOST') AS ref_host
FROM edges WINDOW w AS (PARTITION BY uid ORDER BY ts, seq ROWS UNBOUNDED PRECEDING);

CACHE TABLE visit AS
SELECT a.session, a.remote_addr, a.time_local AS intime, z.time_local AS outtime, a.request AS inpage, z.request AS outpage,
       a.http_referer AS referal, z.visit_step AS pagevisits, a.uid, z.ts - a.ts AS visit_seconds, a.datestr
FROM pageview a JOIN pageview z ON a.uid = z.uid AND a.session = z.session WHERE a.visit_step = 1 AND z.closes;

CREATE TABLE ods_weblog_origin USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/ods_weblog_origin" AS
SELECT valid, remote_addr, remote_user, time_local, request, status, body_bytes_sent, http_referer, http_user_agent, datestr FROM hit;

CREATE TABLE ods_weblog_detail USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/ods_weblog_detail" AS
SELECT valid, remote_addr, remote_user, time_local, left(time_local, 10) AS daystr, substr(time_local, 12) AS timestr,
       substr(time_local, 6, 2) AS month, substr(time_local, 9, 2) AS day, substr(time_local, 12, 2) AS hour, request, status,
       body_bytes_sent, http_referer, parse_url(http_referer, 'HOST') AS ref_host, parse_url(http_referer, 'PATH') AS ref_path,
       parse_url(http_referer, 'QUERY') AS ref_query, parse_url(http_referer, 'QUERY', 'id') AS ref_query_id, http_user_agent,
       uid, page, method, string(NULL) AS host, string(NULL) AS event, datestr FROM hit;

CREATE TABLE ods_click_pageviews USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/ods_click_pageviews" AS
SELECT session, remote_addr, remote_user, time_local, request, visit_step, page_staylong, http_referer, http_user_agent,
       body_bytes_sent, status, uid, page, datestr FROM pageview;

CREATE TABLE ods_click_stream_visit USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/ods_click_stream_visit" AS
SELECT * FROM visit;

CREATE TABLE dws_user_duration USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/dws_user_duration" AS
SELECT uid, count(*) AS visits, sum(pagevisits) AS pageviews, sum(visit_seconds) AS seconds, datestr FROM visit GROUP BY datestr, uid;

CREATE TABLE dws_user_page_duration USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/dws_user_page_duration" AS
SELECT uid, page, sum(page_staylong) AS seconds, datestr FROM pageview WHERE NOT closes GROUP BY datestr, uid, page;

CREATE TABLE dw_traffic_hourly USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/dw_traffic_hourly" AS
SELECT substr(time_local, 12, 2) AS hour, count(*) AS pv, count(DISTINCT uid) AS uv, datestr FROM pageview GROUP BY datestr, hour;

CREATE TABLE dw_traffic_daily USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/dw_traffic_daily" AS
SELECT pv, uv, visits, bounces, visit_seconds, datestr
FROM (SELECT datestr, count(*) AS pv, count(DISTINCT uid) AS uv FROM pageview GROUP BY datestr)
LEFT JOIN (SELECT datestr, count(*) AS visits, count_if(pagevisits = 1) AS bounces, sum(visit_seconds) AS visit_seconds
           FROM visit GROUP BY datestr) USING (datestr);

CREATE TABLE dw_page USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/dw_page" AS
SELECT page, pv, uv, stay_seconds, entries, exits, exit_users,
       round(exit_users * 100 / sum(exit_users) OVER (PARTITION BY datestr), 2) AS exit_rate, datestr
FROM (SELECT datestr, page, sum(pv) AS pv, count(*) AS uv, sum(stay) AS stay_seconds, sum(entries) AS entries, sum(exits) AS exits,
             count_if(exits > 0) AS exit_users
      FROM (SELECT datestr, page, count(*) AS pv, sum(coalesce(page_staylong, 0)) AS stay, count_if(visit_step = 1) AS entries,
                   count_if(closes) AS exits FROM pageview GROUP BY datestr, page, uid) GROUP BY datestr, page);

CREATE TABLE dw_page_flow USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/dw_page_flow" AS
SELECT source, target, user_count, flow_count, round(user_count * 100 / sum(user_count) OVER (PARTITION BY datestr), 2) AS pct, datestr
FROM (SELECT datestr, page AS source, next_page AS target, count(DISTINCT uid) AS user_count, count(*) AS flow_count
      FROM pageview WHERE page_staylong > 0 GROUP BY datestr, page, next_page);

CREATE TABLE dw_referer USING ${format} OPTIONS (sep "\u0001") PARTITIONED BY (datestr) LOCATION "${output}/dw_referer" AS
SELECT ref_host, count(*) AS pv, count(DISTINCT uid) AS uv, count_if(visit_step = 1) AS visits, datestr FROM pageview GROUP BY datestr, ref_host;
