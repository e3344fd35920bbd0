-- The access-log tables under default settings, as DuckDB views over `fields`. The rules are those of docs/counting.md,
-- as far as generated logs exercise them: these have no odd percent-encoding, no host, only bots that are plain to see,
-- common browsers, and referers whose domain is their last two labels.
CREATE MACRO url_host(u) AS nullif(regexp_extract(lower(u), '^[A-Za-z][A-Za-z0-9+.-]*://(?:[^/?#]*@)?(\[[^\]/?#]*\]|[^:/?#]*)', 1), '');
CREATE MACRO domain_of(host) AS array_to_string(string_split(host, '.')[-2:], '.');
CREATE MACRO parameter(url, name) AS nullif(url_decode(regexp_extract(url, '[?&]' || name || '=([^&#]*)', 1)), '');
-- Generated IPv6 addresses have one ::, and differ from their canonical form only by a zero beside it.
CREATE MACRO canonical(addr) AS CASE WHEN contains(addr, '::') THEN regexp_replace(replace(addr, ':0::', '::'), '::0$', '::') ELSE addr END;
CREATE MACRO percent(n, total) AS ((n * 20000 + total) // (2 * total)) / 100;

CREATE MACRO content_query(query) AS list_sort(list_filter(string_split(query, '&'), lambda p: split_part(p, '=', 1) IN (
        'id', 'p', 'page_id', 'cat', 'category', 'tag', 'title', 'route', 'product_id', 'products_id', 'category_id',
        'id_product', 'id_category', 'main_page', 'controller', 'option', 'view', 'tid', 'fid', 'pid', 'aid', 'topic',
        'board')));

CREATE TABLE hit AS
WITH split AS (
    SELECT * REPLACE (canonical(remote_addr) AS remote_addr), try_strptime(clock, '%d/%b/%Y:%H:%M:%S') AS wall,
           strpos(request_line, ' ') AS space,
           CASE WHEN request_line[-9:-4] = ' HTTP/' THEN request_line[space + 1:-10]
                WHEN request_line[-7:-2] = ' HTTP/' THEN request_line[space + 1:-8]
                ELSE request_line[space + 1:] END AS request
    FROM fields
), paths AS (
    SELECT *, split_part(split_part(request, '?', 1), '#', 1) AS path, split_part(split_part(request, '#', 1), '?', 2) AS query,
           CASE WHEN contains(path, '.') THEN lower(split_part(path, '.', -1)) END AS ending,
           coalesce(try_cast(bytes AS BIGINT), 0) AS body_bytes_sent
    FROM split WHERE wall IS NOT NULL
), paged AS (
    SELECT *,
           CASE WHEN query <> '' AND (path = '/' OR ending IN ('php', 'asp', 'aspx', 'jsp', 'cgi', 'do', 'cfm', 'action'))
                THEN rtrim(path || '?' || array_to_string(content_query(query), '&'), '?') ELSE path END AS page,
           CASE WHEN request_line[:space] <> 'GET ' THEN 'method'
                WHEN status NOT IN (200, 304) THEN 'status'
                WHEN ending IN (
                'rss', 'atom', 'rdf', 'css', 'js', 'mjs', 'cjs', 'map', 'json', 'xml', 'xsl', 'xslt', 'axd',
                'webmanifest', 'appcache', 'wasm', 'swf', 'htc', 'png', 'jpg', 'jpeg', 'gif', 'webp', 'avif', 'heic',
                'svg', 'ico', 'cur', 'bmp', 'xbm', 'tif', 'tiff', 'woff', 'woff2', 'ttf', 'otf', 'eot', 'mp3', 'mp4',
                'm4a', 'm4s', 'm4v', 'mov', 'mpg', 'mpeg', 'avi', 'flv', 'wmv', 'wav', 'flac', 'aac', 'ogg', 'ogv',
                'opus', 'webm', 'm3u8', 'mpd', 'vtt')
                    OR regexp_matches(path, '(?i)^/_n[eu]xt/|/(robots\.txt|feed/?)$') THEN 'asset'
                WHEN ending IN (
                'pdf', 'doc', 'docx', 'xls', 'xlsx', 'ppt', 'pptx', 'odt', 'ods', 'odp', 'rtf', 'epub', 'mobi', 'ps',
                'eps', 'psd', 'ics', 'vcf', 'zip', 'gz', 'tgz', 'bz2', 'xz', 'zst', 'tar', 'rar', '7z', 'jar', 'war',
                'exe', 'msi', 'dmg', 'pkg', 'deb', 'rpm', 'apk', 'ipa', 'iso', 'img', 'bin', 'whl', 'gem', 'appimage',
                'torrent', 'csv', 'tsv', 'parquet', 'sql', 'txt', 'log', 'conf', 'cfg', 'ini', 'env', 'yml', 'yaml',
                'toml', 'bak', 'patch', 'diff', 'asc', 'sig', 'pem', 'crt', 'md5', 'sha1', 'sha256') THEN 'download'
                WHEN query <> '' AND (status = 200 AND body_bytes_sent BETWEEN 1 AND 199 OR contains('&' || query, '&_rsc='))
                    OR starts_with(path, '/api/') AND NOT (ends_with(path, '/') OR ends_with(path, '.html'))
                    OR regexp_matches(path, '^/(wp-admin/|wp-json/|\.well-known/|(graphql|metrics|healthz|xmlrpc\.php)$)') THEN 'background'
                WHEN NOT starts_with(http_user_agent, 'Mozilla/')
                    OR regexp_matches(http_user_agent, '(?i)bot[/;)-]|spider|crawler|https?:|headless') THEN 'bot'
           END AS reason
    FROM paths
)
SELECT line_number, remote_addr, remote_user, wall, request, page, status, http_referer, http_user_agent,
       CASE WHEN space > 0 THEN request_line[:space - 1] END AS method,
       CASE WHEN remote_user IN ('-', '""') THEN remote_addr ELSE remote_user END AS uid,
       epoch(wall)::BIGINT - (zone[1] || '1')::INT * (zone[2:3]::INT * 3600 + zone[4:5]::INT * 60) AS ts,
       body_bytes_sent, reason, reason IS NULL AS valid
FROM paged;

-- seq breaks ties in time. DuckDB's own order of rows is only nearly that of the lines.
CREATE VIEW numbered AS SELECT coalesce(line_number, rowid) AS seq, * EXCLUDE (line_number) FROM hit;

CREATE TABLE pageview AS
WITH kept AS (
    SELECT min(seq) AS seq, uid, ts, arg_min(wall, seq) AS wall FROM numbered WHERE valid GROUP BY uid, ts, request
), neighbours AS (
    SELECT *, row_number() OVER w AS n, lag(ts) OVER w AS last_ts, lag(wall::DATE) OVER w AS last_date,
           lead(ts) OVER w AS next_ts, lead(wall) OVER w AS next_wall
    FROM kept WINDOW w AS (PARTITION BY uid ORDER BY ts, seq)
), runs AS (
    SELECT *, max(CASE WHEN last_ts IS NULL OR ts - last_ts > 1800 THEN ts END) OVER w AS run_start
    FROM neighbours WINDOW w AS (PARTITION BY uid ORDER BY ts, seq ROWS UNBOUNDED PRECEDING)
), edges AS (
    SELECT *,
           last_ts IS NULL OR ts - last_ts > 1800
               OR wall::DATE > last_date AND ts - epoch(wall::TIME) - run_start >= 43200 AS opens,
           next_ts IS NULL OR next_ts - ts > 1800
               OR next_wall::DATE > wall::DATE AND next_ts - epoch(next_wall::TIME) - run_start >= 43200 AS closes
    FROM runs
), steps AS (
    SELECT seq, closes, CASE WHEN NOT closes THEN next_ts - ts END AS page_staylong,
           max(CASE WHEN opens THEN ts END) OVER w AS visit_start,
           n - max(CASE WHEN opens THEN n END) OVER w + 1 AS visit_step
    FROM edges WINDOW w AS (PARTITION BY uid ORDER BY ts, seq ROWS UNBOUNDED PRECEDING)
)
SELECT md5(uid || '|' || visit_start) AS session, wall::DATE AS date, url_host(http_referer) AS ref_host, *
FROM steps JOIN numbered USING (seq);

CREATE TABLE own_domain AS
SELECT mode(domain_of(host)) AS domain FROM (
    SELECT url_host(http_referer) AS host FROM hit WHERE reason = 'asset' AND (ends_with(page, '.css') OR ends_with(page, '.js')))
WHERE host IS NOT NULL AND split_part(domain_of(host), '.', 1) NOT IN ('google', 'baidu', 'bing', 'facebook');

CREATE TABLE visit AS
WITH ends AS (
    SELECT a.session, a.remote_addr, a.wall AS intime, z.wall AS outtime, a.request AS inpage, z.request AS outpage,
           a.http_referer AS referal, z.visit_step AS pagevisits, a.uid, z.ts - a.ts AS visit_seconds, a.ts * 1000 AS ts,
           NULL::VARCHAR AS site, a.page AS entry_page, z.page AS exit_page, a.date, a.http_user_agent AS agent,
           CASE WHEN a.ref_host IS NOT NULL THEN nullif(domain_of(a.ref_host), own_domain.domain) END AS referrer,
           split_part(referrer, '.', 1) AS referrer_name,
           CASE WHEN contains(a.request, 'utm_') THEN a.request END AS tags
    FROM pageview a JOIN pageview z USING (session), own_domain WHERE a.visit_step = 1 AND z.closes
), sources AS (
    SELECT *, referrer_name IN ('google', 'baidu', 'bing') AS searched, referrer_name = 'facebook' AS shared,
           coalesce(lower(parameter(tags, 'utm_source')), if(searched OR shared, referrer_name, referrer), '(direct)') AS source,
           coalesce(lower(parameter(tags, 'utm_medium')), CASE WHEN searched THEN 'organic' WHEN shared THEN 'social'
               WHEN referrer IS NOT NULL THEN 'referral' ELSE '(none)' END) AS medium
    FROM ends
)
SELECT session, remote_addr, intime, outtime, inpage, outpage, referal, pagevisits, uid, visit_seconds, ts, site, entry_page, exit_page,
       CASE medium WHEN '(none)' THEN 'Direct' WHEN 'organic' THEN 'Organic Search' WHEN 'social' THEN 'Organic Social'
           WHEN 'cpc' THEN if(source = 'facebook', 'Paid Social', 'Paid Search') WHEN 'email' THEN 'Email'
           WHEN 'referral' THEN 'Referral' ELSE 'Unassigned' END AS channel,
       source, medium, parameter(tags, 'utm_campaign') AS campaign, parameter(tags, 'utm_term') AS term,
       parameter(tags, 'utm_content') AS content,
       CASE WHEN contains(agent, 'Edg/') THEN 'Edge' WHEN contains(agent, 'Firefox/') THEN 'Firefox'
           WHEN contains(agent, 'Chrome/') THEN 'Chrome' WHEN contains(agent, 'Safari/') THEN 'Safari' END AS browser,
       CASE WHEN contains(agent, 'Windows') THEN 'Windows' WHEN contains(agent, 'Android') THEN 'Android'
           WHEN contains(agent, 'like Mac OS') THEN 'iOS' WHEN contains(agent, 'Mac OS') THEN 'macOS'
           WHEN contains(agent, 'Linux') THEN 'Linux' END AS os,
       CASE WHEN contains(agent, 'iPad') THEN 'tablet' WHEN contains(agent, 'iPhone') OR contains(agent, 'Mobi') THEN 'phone'
           WHEN os = 'Android' THEN 'tablet' ELSE 'desktop' END AS device,
       NULL::VARCHAR AS country, NULL::VARCHAR AS region, NULL::VARCHAR AS city, 0 AS events, NULL::DOUBLE AS revenue, date
FROM sources;

CREATE MACRO datestr(t) AS year(t) * 10000 + month(t) * 100 + day(t);

CREATE VIEW line AS
SELECT valid::VARCHAR AS valid, remote_addr, remote_user, wall::VARCHAR AS time_local, request, status,
       body_bytes_sent, http_referer, http_user_agent, datestr(wall) AS datestr, uid, page, method, reason, ts
FROM hit;

CREATE VIEW ods_weblog_origin AS SELECT * EXCLUDE (uid, page, method, reason, ts) FROM line;

CREATE VIEW ods_weblog_detail AS
WITH urls AS (
    SELECT *, url_host(http_referer) AS ref_host,
           split_part(http_referer, '#', 1) AS url, strpos(url, '?') AS mark,
           CASE WHEN ref_host IS NOT NULL AND mark > 0 THEN url[mark + 1:] END AS ref_query
    FROM line
)
SELECT valid, remote_addr, remote_user, time_local, time_local[:10] AS daystr, time_local[12:] AS timestr,
       time_local[6:7] AS month, time_local[9:10] AS day, time_local[12:13] AS hour,
       request, status, body_bytes_sent, http_referer, ref_host,
       CASE WHEN ref_host IS NOT NULL THEN regexp_replace(split_part(url, '?', 1), '^[^/]*//[^/]*', '') END AS ref_path,
       ref_query,
       CASE WHEN contains('&' || ref_query, '&id=') THEN split_part(split_part('&' || ref_query, '&id=', 2), '&', 1) END
           AS ref_query_id,
       http_user_agent, uid, page, method, NULL::VARCHAR AS host, NULL::VARCHAR AS event, reason, ts * 1000 AS ts,
       NULL::VARCHAR AS site, NULL::VARCHAR AS device_id, NULL::DOUBLE AS request_ms, NULL::VARCHAR AS properties, datestr
FROM urls;

CREATE VIEW ods_click_pageviews AS
SELECT session, remote_addr, remote_user, wall::VARCHAR AS time_local, request, visit_step, page_staylong,
       http_referer, http_user_agent, body_bytes_sent, status, uid, page, ts * 1000 AS ts, NULL::VARCHAR AS site,
       NULL::VARCHAR AS properties, datestr(date) AS datestr
FROM pageview;

CREATE VIEW ods_click_stream_visit AS
SELECT * EXCLUDE (date) REPLACE (intime::VARCHAR AS intime, outtime::VARCHAR AS outtime), datestr(date) AS datestr
FROM visit;

CREATE VIEW dws_user_duration AS
SELECT uid, count(*) AS visits, sum(pagevisits)::BIGINT AS pageviews, sum(visit_seconds)::BIGINT AS seconds,
       datestr(date) AS datestr
FROM visit GROUP BY date, uid;

CREATE VIEW dws_user_page_duration AS
SELECT uid, page, sum(page_staylong)::BIGINT AS seconds, NULL::VARCHAR AS site, datestr(date) AS datestr
FROM pageview WHERE NOT closes GROUP BY date, uid, page;

CREATE VIEW dw_traffic_hourly AS
SELECT lpad(h::VARCHAR, 2, '0') AS hour, pv, uv, datestr(date) AS datestr
FROM (SELECT date, hour(wall) AS h, count(*) AS pv, count(DISTINCT uid) AS uv FROM pageview GROUP BY ALL);

CREATE VIEW dw_traffic_daily AS
SELECT pv, uv, coalesce(visits, 0) AS visits, coalesce(bounces, 0) AS bounces,
       coalesce(visit_seconds, 0)::BIGINT AS visit_seconds, datestr(date) AS datestr
FROM (SELECT date, count(*) AS pv, count(DISTINCT uid) AS uv FROM pageview GROUP BY date)
LEFT JOIN (SELECT date, count(*) AS visits, count(*) FILTER (pagevisits = 1) AS bounces,
                  sum(visit_seconds) AS visit_seconds FROM visit GROUP BY date) USING (date);

CREATE VIEW dw_page AS
SELECT page, pv, uv, stay_seconds, entries, exits, exit_users,
       coalesce(percent(exit_users, sum(exit_users) OVER (PARTITION BY date)), 0) AS exit_rate,
       NULL::VARCHAR AS site, datestr(date) AS datestr
FROM (SELECT date, page, count(*) AS pv, count(DISTINCT uid) AS uv,
             coalesce(sum(page_staylong), 0)::BIGINT AS stay_seconds, count(*) FILTER (visit_step = 1) AS entries,
             count(*) FILTER (closes) AS exits, count(DISTINCT uid) FILTER (closes) AS exit_users
      FROM pageview GROUP BY ALL);

CREATE VIEW dw_page_flow AS
SELECT source, target, user_count, flow_count,
       percent(user_count, sum(user_count) OVER (PARTITION BY date)) AS pct,
       NULL::VARCHAR AS site, NULL::VARCHAR AS target_site, datestr(date) AS datestr
FROM (SELECT a.date, a.page AS source, b.page AS target, count(DISTINCT a.uid) AS user_count, count(*) AS flow_count
      FROM pageview a JOIN pageview b ON a.session = b.session AND a.visit_step + 1 = b.visit_step
      WHERE a.page_staylong > 0 GROUP BY ALL);

CREATE VIEW dw_referer AS
SELECT ref_host, count(*) AS pv, count(DISTINCT uid) AS uv, count(*) FILTER (visit_step = 1) AS visits,
       datestr(date) AS datestr
FROM pageview GROUP BY date, ref_host;
