-- The tables that depend on earlier days, worked out from the facts of an unpruned warehouse.
CREATE MACRO day_of(datestr) AS strptime(datestr, '%Y%m%d')::DATE;

CREATE VIEW want_dim_user AS
SELECT uid, datestr AS first_day, entry_page, channel, source, campaign, device, country
FROM ods_click_stream_visit
QUALIFY row_number() OVER (PARTITION BY uid ORDER BY datestr, ts, session) = 1;

CREATE VIEW want_dim_page AS
SELECT page,
       CASE WHEN page LIKE '/%/%' THEN '/' || split_part(page, '/', 2) WHEN page LIKE '/%' THEN '/' END AS section,
       len(list_filter(string_split(page, '/'), lambda name: name <> '')) AS depth,
       min(datestr) AS first_day
FROM (SELECT page, datestr FROM ods_click_pageviews UNION ALL SELECT page, datestr FROM ods_click_events)
WHERE page IS NOT NULL GROUP BY page;

CREATE VIEW want_dim_referer AS
SELECT DISTINCT lower(regexp_extract(http_referer, '^[\w-]+://([^/:?#]+)', 1)) AS ref_host
FROM ods_click_pageviews WHERE ref_host <> '';

CREATE VIEW want_dim_agent AS
SELECT DISTINCT http_user_agent FROM ods_weblog_detail WHERE http_user_agent IS NOT NULL;

CREATE VIEW want_dim_date AS
SELECT strftime(d, '%Y%m%d') AS datestr, strftime(d, '%Y-%m-%d') AS full_date, year(d) AS year, quarter(d) AS quarter,
       month(d) AS month, day(d) AS day, strftime(d, '%G-W%V') AS iso_week, isodow(d) AS weekday
FROM (SELECT unnest(generate_series(day_of(min(datestr)), day_of(max(datestr)), INTERVAL 1 DAY)) AS d FROM ods_weblog_detail);

CREATE TABLE active AS
SELECT uid, datestr, day_of(datestr) AS day, min(datestr) OVER (PARTITION BY uid) AS first_day
FROM (SELECT DISTINCT uid, datestr FROM ods_click_stream_visit);

CREATE VIEW want_dw_retention AS
SELECT datestr, first_day AS cohort_day, day - day_of(first_day) AS day_number, count(*) AS users FROM active GROUP BY ALL;

CREATE VIEW want_dw_active_users AS
SELECT d.datestr,
       count(*) FILTER (a.day = d.day) AS users,
       count(*) FILTER (a.day = d.day AND a.first_day = a.datestr) AS new_users,
       count(*) FILTER (a.day = d.day AND a.first_day < a.datestr) AS returning_users,
       count(DISTINCT uid) FILTER (a.day > d.day - 7) AS users_7d,
       count(DISTINCT uid) AS users_30d
FROM (SELECT DISTINCT datestr, day FROM active) d JOIN active a ON a.day BETWEEN d.day - 29 AND d.day
GROUP BY d.datestr;

-- The aggregates of one day.
CREATE VIEW want_dw_breakdown AS
SELECT datestr, dimension, value, count(*) AS visits, count(DISTINCT uid) AS users, sum(pagevisits) AS pv,
       count(*) FILTER (pagevisits = 1 AND events = 0) AS bounces, sum(visit_seconds) AS visit_seconds,
       sum(revenue::DECIMAL(18, 4))::DOUBLE AS revenue
FROM ods_click_stream_visit
UNPIVOT INCLUDE NULLS (value FOR dimension IN (site, channel, source, campaign, browser, os, device, country))
GROUP BY ALL;

CREATE VIEW want_dw_event AS
SELECT datestr, event, count(*) AS events, count(DISTINCT uid) AS users, sum(revenue::DECIMAL(18, 4))::DOUBLE AS revenue
FROM ods_click_events GROUP BY ALL;

CREATE VIEW want_dw_error AS
SELECT datestr, site, page, status, count(*) AS requests FROM ods_weblog_detail WHERE status >= 400 GROUP BY ALL;

CREATE VIEW want_dw_bot AS
SELECT datestr, bot_name, bot_kind, count(*) AS requests, coalesce(sum(body_bytes_sent), 0) AS bytes
FROM ods_weblog_detail JOIN dim_agent USING (http_user_agent) WHERE bot_kind IS NOT NULL GROUP BY ALL;
