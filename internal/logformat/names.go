package logformat

import (
	"strings"
	"unicode"
)

// A role is what a field of a log means, whatever the log calls it.
type role uint8

const (
	roleTime role = iota
	roleDate      // the date, where the time of day is logged apart
	roleAddr
	roleForwarded // X-Forwarded-For
	roleUser
	roleRequestLine
	roleMethod
	rolePage // a path, with or without its query
	roleQuery
	roleStatus
	roleBytes
	roleReferer
	roleAgent
	roleHost
	roleCookies // the Cookie header
	roleEvent
	roleSession
	roleReceived
	roleCount
)

var roleNames = [roleCount]string{
	"time", "date", "addr", "forwarded-for", "user", "request", "method", "page", "query",
	"status", "bytes", "referer", "agent", "host", "cookies", "event", "session", "received",
}

// A meaning is the role that a name stands for. Of several names for one role, the lowest rank wins.
type meaning struct {
	role role
	rank int
}

// A vocabulary gives the meanings of names, by their plainName.
type vocabulary map[string]meaning

func newVocabulary(names map[role]string) vocabulary {
	v := vocabulary{}
	for role, list := range names {
		for rank, name := range strings.Fields(list) {
			v[plainName(name)] = meaning{role, rank}
		}
	}
	return v
}

// plainName keeps of a name its letters, in lower case, its digits and the dots
// of a JSON path, so that "User ID", user_id and userId are one name.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// accessNames holds the names of nginx's variables, of W3C's fields, of the
// keys of Caddy and Traefik, and those that people give in their own JSON.
var accessNames = newVocabulary(map[role]string{
	roleTime: `request_creation_time StartLocal time_iso8601 time_local msec StartUTC @timestamp time ts datetime`,
	roleDate: `date`,
	roleAddr: `remote_addr ClientHost request.client_ip request.remote_ip request.remote_addr c-ip client_ip remote_ip
		ip ip_address addr client_addr remote_address client realip_remote_addr proxy_protocol_addr`,
	roleForwarded: `http_x_forwarded_for proxy_add_x_forwarded_for x_forwarded_for cs(X-Forwarded-For) xff forwarded_for
		request.headers.X-Forwarded-For request_X-Forwarded-For http_x_real_ip http_cf_connecting_ip`,
	roleUser:        `remote_user ClientUsername cs-username user_id user username`,
	roleRequestLine: `request request_line`,
	roleMethod:      `request_method request.method cs-method method http_method verb`,
	rolePage:        `request_uri RequestPath request.uri cs-uri-stem cs-uri uri path url request_url document_uri`,
	roleQuery:       `args query_string cs-uri-query query request_query`,
	roleStatus:      `DownstreamStatus status sc-status status_code http_status response_status response_code`,
	roleBytes:       `body_bytes_sent DownstreamContentSize bytes_sent sc-bytes size bytes response_size length`,
	roleReferer:     `http_referer http_referrer request.headers.Referer request_Referer cs(Referer) cs(Referrer) referer referrer`,
	roleAgent:       `http_user_agent request.headers.User-Agent request_User-Agent cs(User-Agent) user_agent agent ua`,
	roleHost:        `x-host-header host RequestHost request.host cs-host http_host vhost server_name domain`,
	roleCookies:     `http_cookie request.headers.Cookie request_Cookie cs(Cookie) cookie cookies`,
})

// eventNames holds the usual names of the columns and keys of event logs.
var eventNames = newVocabulary(map[role]string{
	roleTime: `event_time event_timestamp event_ts event_datetime timestamp ts datetime time occurred_at visit_time
		action_time click_time log_time client_time created_at create_time time_local time_iso8601 properties.time`,
	roleDate: `event_date date day dt`,
	roleUser: `user_id uid user user.id username remote_user customer_id member_id distinct_id visitor_id
		user_pseudo_id anonymous_id client_id device_id visitor properties.distinct_id`,
	rolePage: `url page_url page page_path path page_id page_location page_name uri request_uri request screen_name screen
		page.url page.path properties.url properties.$current_url properties.path context.page.url context.page.path`,
	roleEvent: `event_type event event_name behavior behavior_type behaviour action action_type type`,
	roleAddr:  `ip ip_address addr remote_addr client_ip remote_ip user_ip context.ip properties.$ip`,
	roleReferer: `referer referrer http_referer page_referrer referer_url referrer_url properties.referrer
		context.page.referrer`,
	roleAgent:   `user_agent agent ua http_user_agent context.userAgent properties.$raw_user_agent`,
	roleCookies: `cookie cookies http_cookie`,
})
