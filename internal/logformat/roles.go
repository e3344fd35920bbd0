package logformat

import (
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// A role is what a field of a log means, whatever the log calls it.
type role uint8

const (
	roleTime      role = iota
	roleDate           // the date, where the time of day is logged apart
	roleAddr           // the peer that the server saw
	roleForwarded      // X-Forwarded-For
	roleUser
	roleRequestLine
	roleMethod
	rolePage // a path or a URL, with or without its query
	roleQuery
	roleStatus
	roleBytes
	roleReferer
	roleAgent
	roleHost
	roleCookies // the Cookie header

	// A template may leave the fields of the roles from here on unseparated.
	roleCFConnectingIP
	roleTrueClientIP
	roleRealIP
	roleDevice
	roleEvent
	roleSession
	roleReceived
	roleID
	roleDuration
	roleRevenue
	roleContentType
	roleSecPurpose
	roleSecFetchDest
	roleRequestedWith

	// The fields of the roles from here on also stay among the properties, because
	// the tables show these roles only once for each visit, and in their own words.
	roleSource
	roleMedium
	roleCampaign
	roleTerm
	roleContent
	roleBrowser
	roleOS
	roleDeviceType
	roleCountry
	roleRegion
	roleCity
	roleDetail // a field that only its producer's own functions read

	roleCount
	noRole = roleCount
)

func (r role) isOptional() bool        { return r >= roleCFConnectingIP }
func (r role) staysInProperties() bool { return r >= roleSource }

// roleTable describes each role.
var roleTable = [roleCount]struct {
	name      string
	attribute model.Attribute // where a record keeps the role, unless it has a field for it
	given     givenIn         // which logs --field may name the role for
}{
	roleTime:           {name: "time", given: inNamedFields},
	roleDate:           {name: "date", given: inNamedFields},
	roleAddr:           {name: "addr", given: inNamedFields},
	roleForwarded:      {name: "forwarded", given: inAllLogs},
	roleUser:           {name: "user", given: inNamedFields},
	roleRequestLine:    {name: "request"},
	roleMethod:         {name: "method", given: inNamedFields},
	rolePage:           {name: "page", given: inNamedFields},
	roleQuery:          {name: "query"},
	roleStatus:         {name: "status", given: inNamedFields},
	roleBytes:          {name: "bytes", given: inNamedFields},
	roleReferer:        {name: "referer", given: inNamedFields},
	roleAgent:          {name: "agent", given: inNamedFields},
	roleHost:           {name: "host", given: inAllLogs},
	roleCookies:        {name: "cookies"},
	roleCFConnectingIP: {name: "cf-connecting-ip"},
	roleTrueClientIP:   {name: "true-client-ip"},
	roleRealIP:         {name: "x-real-ip"},
	roleDevice:         {name: "device", given: inAllLogs},
	roleEvent:          {name: "event", given: inNamedFields},
	roleSession:        {name: "session", given: inNamedFields},
	roleReceived:       {name: "received", given: inNamedFields},
	roleID:             {name: "id", attribute: model.EventID, given: inNamedFields},
	roleDuration:       {name: "duration", attribute: model.RequestMillis, given: inAllLogs},
	roleRevenue:        {name: "revenue", attribute: model.Revenue, given: inNamedFields},
	roleContentType:    {name: "content-type", attribute: model.ContentType, given: inAllLogs},
	roleSecPurpose:     {name: "sec-purpose", attribute: model.SecPurpose},
	roleSecFetchDest:   {name: "sec-fetch-dest", attribute: model.SecFetchDest},
	roleRequestedWith:  {name: "x-requested-with", attribute: model.RequestedWith},
	roleSource:         {name: "source", attribute: model.Source},
	roleMedium:         {name: "medium", attribute: model.Medium},
	roleCampaign:       {name: "campaign", attribute: model.Campaign},
	roleTerm:           {name: "term", attribute: model.Term},
	roleContent:        {name: "content", attribute: model.Content},
	roleBrowser:        {name: "browser", attribute: model.Browser},
	roleOS:             {name: "os", attribute: model.OS},
	roleDeviceType:     {name: "device-type", attribute: model.DeviceType},
	roleCountry:        {name: "country", attribute: model.Country},
	roleRegion:         {name: "region", attribute: model.Region},
	roleCity:           {name: "city", attribute: model.City},
}

// roleNamed returns the role that has a name, or noRole.
func roleNamed(name string) role {
	for r := range roleDetail {
		if roleTable[r].name == name {
			return r
		}
	}
	return noRole
}

// givenIn says which logs a --field applies to. One run may mix logs, and a flag
// that is meant for its CSV files must not change how its combined logs are read.
type givenIn uint8

const (
	inNamedFields givenIn = iota + 1 // JSON and tables
	inAllLogs
)

// roleNames lists, for each role, the names of the fields that may fill it. The
// names are separated by spaces, and the first that has a value wins.
type roleNames map[role]string

// requestHeader returns the names under which servers log a request header.
func requestHeader(header string) string {
	names := make([]string, len(headerPrefixes))
	for i, prefix := range headerPrefixes {
		names[i] = prefix + header
	}
	return strings.Join(names, " ") + " "
}

// headerPrefixes are what nginx, Caddy, Traefik, W3C, Cloudflare and pino put before the name of a request header.
var headerPrefixes = []string{"http_", "request.headers.", "request_", "cs-", "RequestHeaders.", "req.headers.", "headers.", ""}

// usualAccessNames are nginx's variables, W3C's fields, and the names that people give in their own JSON and CSV.
var usualAccessNames = roleNames{
	roleTime: `request_creation_time time_iso8601 time_local msec @timestamp time ts datetime start_time event_time log_time created_at`,
	roleDate: `date`,
	roleAddr: `remote_addr request.client_ip request.remote_ip request.remote_addr c-ip client_ip remote_ip ip ip_address addr
		client_addr remote_address client source_ip req.remoteAddress remote_host remote realip_remote_addr proxy_protocol_addr`,
	roleCFConnectingIP: requestHeader("CF-Connecting-IP"),
	roleTrueClientIP:   requestHeader("True-Client-IP"),
	roleForwarded:      requestHeader("X-Forwarded-For") + `proxy_add_x_forwarded_for xff forwarded_for`,
	roleRealIP:         requestHeader("X-Real-IP"),
	roleUser:           `remote_user cs-username user_id user username`,
	roleDevice:         `anonymous_id device_id`,
	roleRequestLine:    `request request_line`,
	roleMethod:         `request.method cs-method method http_method verb request_verb req.method`,
	rolePage: `request.uri cs-uri-stem cs-uri uri path url request_url request_path document_uri page_url page
		page_path req.url`,
	roleQuery: `args query_string cs-uri-query query request_query`,
	roleStatus: `status sc-status status_code http_status http_status_code response_status response_code response.status_code
		res.statusCode elb_status_code original_status`,
	roleBytes:   `body_bytes_sent bytes_sent sent_bytes sc-bytes size bytes response_size response_bytes length`,
	roleReferer: requestHeader("Referer") + `http_referrer cs(Referrer) referrer`,
	roleAgent:   requestHeader("User-Agent") + `agent ua`,
	roleHost:    `x-host-header host request.host cs-host http_host req.headers.host vhost server_name domain`,
	roleCookies: requestHeader("Cookie") + `cookies`,
	roleDuration: `request_time_us request_time_ms request_time request_ms duration_ms duration_us duration_ns duration_seconds
		response_time_ms latency_ms elapsed_ms time_taken_ms time-taken duration response_time latency upstream_response_time`,
	roleContentType: `sent_http_content_type upstream_http_content_type sc-content-type response_content_type
		response.headers.Content-Type res.headers.Content-Type content_type mime_type`,
	roleSecPurpose:    requestHeader("Sec-Purpose") + `http_purpose request.headers.Purpose`,
	roleSecFetchDest:  requestHeader("Sec-Fetch-Dest"),
	roleRequestedWith: requestHeader("X-Requested-With"),
	roleCountry: `geoip_country_code geoip2_data_country_code geoip2_country_code http_cf_ipcountry request.headers.CF-IPCountry
		http_cloudfront_viewer_country country_code geo_country country`,
	roleRegion: `geoip_region_name region_name geo_region`,
	roleCity:   `geoip_city geoip2_data_city_name geo_city city`,
}

// usualEventNames are the usual names of the columns and keys of event logs.
var usualEventNames = roleNames{
	roleTime: `event_time event_timestamp event_ts event_datetime timestamp ts datetime time occurred_at visit_time
		action_time click_time log_time client_time created_at create_time time_local time_iso8601 properties.time`,
	roleDate:   `event_date date day dt`,
	roleUser:   `user.id uid user username remote_user customer_id member_id distinct_id properties.distinct_id`,
	roleDevice: `visitor_id user_pseudo_id anonymous_id device_id domain_userid client_id visitor`,
	rolePage: `url page.url page page.path path page_id page_location page_name uri request_uri request screen_name screen
		properties.url properties.$current_url properties.current_url properties.path context.page.url context.page.path`,
	roleEvent: `event_type event event_name behavior behavior_type behaviour action action_type type`,
	roleAddr:  `ip ip_address addr remote_addr client_ip remote_ip user_ip context.ip properties.$ip properties.ip`,
	roleReferer: `referer referrer http_referer page_referrer referer_url referrer_url properties.referrer
		properties.$referrer context.page.referrer`,
	roleAgent:      `user_agent agent ua http_user_agent context.userAgent properties.$raw_user_agent`,
	roleHost:       `page_host page_hostname http_host`,
	roleCookies:    `cookie cookies http_cookie`,
	roleID:         `event_id message_id insert_id properties.$insert_id`,
	roleRevenue:    `revenue properties.revenue`,
	roleSource:     `utm_source properties.utm_source`,
	roleMedium:     `utm_medium properties.utm_medium`,
	roleCampaign:   `utm_campaign properties.utm_campaign`,
	roleTerm:       `utm_term properties.utm_term`,
	roleContent:    `utm_content properties.utm_content`,
	roleBrowser:    `browser`,
	roleOS:         `os operating_system`,
	roleDeviceType: `device_type device_category`,
	roleCountry:    `country_code country`,
	roleRegion:     `region`,
	roleCity:       `city`,
}
