-- The five tables of app logs, as DuckDB views. Needs the variable `input`.
CREATE TABLE line AS
SELECT *, strftime(epoch_ms(ts), '%Y%m%d')::INT AS datestr
FROM read_json(getvariable('input'), format = 'newline_delimited', ignore_errors = true, columns = {
    common: 'STRUCT(ar VARCHAR, ba VARCHAR, ch VARCHAR, is_new VARCHAR, md VARCHAR, mid VARCHAR, os VARCHAR, uid VARCHAR, vc VARCHAR, sid VARCHAR)',
    page: 'STRUCT(during_time BIGINT, item VARCHAR, item_type VARCHAR, last_page_id VARCHAR, page_id VARCHAR, source_type VARCHAR)',
    start: 'STRUCT(entry VARCHAR, loading_time BIGINT, open_ad_id VARCHAR, open_ad_ms BIGINT, open_ad_skip_ms BIGINT)',
    actions: 'STRUCT(action_id VARCHAR, item VARCHAR, item_type VARCHAR, ts BIGINT)[]',
    displays: 'STRUCT(display_type VARCHAR, item VARCHAR, item_type VARCHAR, "order" BIGINT, pos_id BIGINT)[]',
    err: 'STRUCT(error_code VARCHAR, msg VARCHAR)', ts: 'BIGINT'});

CREATE VIEW dwd_start_log AS
SELECT common.* EXCLUDE (sid), start.*, ts, common.sid, datestr FROM line WHERE start IS NOT NULL;

CREATE VIEW dwd_page_log AS
SELECT common.* EXCLUDE (sid), page.*, ts, common.sid, datestr FROM line WHERE page IS NOT NULL;

CREATE VIEW dwd_action_log AS
SELECT common.* EXCLUDE (sid), page.*, action.*, common.sid, datestr
FROM (SELECT common, page, unnest(actions) AS action, datestr FROM line);

CREATE VIEW dwd_display_log AS
SELECT common.* EXCLUDE (sid), page.*, ts, display.*, common.sid, datestr
FROM (SELECT common, page, ts, unnest(displays) AS display, datestr FROM line);

CREATE VIEW dwd_error_log AS
SELECT common.* EXCLUDE (sid), page.* EXCLUDE (during_time), start.*, actions::JSON AS actions, displays::JSON AS displays,
       ts, err.*, common.sid, datestr
FROM line WHERE err IS NOT NULL;
