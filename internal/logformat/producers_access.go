package logformat

import (
	"bytes"
	"regexp"
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// accessProducers are the servers, proxies and CDNs. Where a line fits several, the first has it.
var accessProducers = []*producer{
	// Formats with fixed fields.
	{
		name: "ingress-nginx", flags: "ingress-nginx", // up to version 0.25; later versions extend the combined format
		syntax: nginxSyntax(`$remote_addr - [$proxy_add_x_forwarded_for] - $remote_user [$time_local] "$request" ` +
			`$status $body_bytes_sent "$http_referer" "$http_user_agent"`),
	},
	combinedLog,
	{
		name: "AWS ALB", flags: "alb",
		syntax: awsSyntax(`$type `+balancerFields, 1, `user_agent ssl_cipher ssl_protocol target_group_arn trace_id domain_name
			chosen_cert_arn matched_rule_priority request_creation_time actions_executed redirect_url error_reason
			target_port_list target_status_code_list classification classification_reason conn_trace_id`),
		roles: balancerRoles, durationUnit: time.Second, durationIsSum: true, absoluteURLs: true,
		prepare: prepareBalancer, finish: finishBalancer,
	},
	{
		name: "AWS classic ELB", flags: "elb",
		syntax: awsSyntax(balancerFields, 0, `user_agent ssl_cipher ssl_protocol`),
		roles:  balancerRoles, durationUnit: time.Second, durationIsSum: true, absoluteURLs: true,
		prepare: prepareBalancer, finish: finishBalancer,
	},
	{
		name: "S3 access log", flags: "s3",
		syntax: awsSyntax(`$bucket_owner $bucket [$time]`, 14, `remote_ip requester request_id operation key request http_status
			error_code bytes_sent object_size total_time turn_around_time referer user_agent version_id host_id
			signature_version cipher_suite authentication_type host_header tls_version access_point_arn acl_required source_region`),
		roles:   roleNames{roleUser: "requester", roleHost: "host_header bucket", roleDuration: "total_time", roleDetail: "bucket"},
		prepare: prepareS3,
	},
	{
		name: "Istio", flags: "istio",
		syntax: nginxSyntax(envoyStart + `$response_code_details $connection_termination_details "$upstream_transport_failure_reason" ` +
			envoyEnd + ` $cluster $upstream_local_address $downstream_local_address $downstream_remote_address $requested_server_name $route_name`),
		roles: envoyRoles, messages: envoyMessages, prepare: skipTCP,
	},
	{
		name: "Envoy", flags: "envoy istio",
		syntax: nginxSyntax(envoyStart + envoyEnd),
		roles:  envoyRoles, messages: envoyMessages, prepare: skipTCP,
	},
	{
		name: "HAProxy", flags: "haproxy", // its "option httplog"
		syntax: nginxSyntax(`$client [$accept_date] $frontend $backend/$server $receive_time/$queue_time/$connect_time/$server_time/$active_time ` +
			`$status $bytes_read $captured_request_cookie $captured_response_cookie $termination_state ` +
			`$connections $queues $captured_headers"$request"`),
		roles:        roleNames{roleTime: "accept_date", roleBytes: "bytes_read", roleDuration: "active_time", roleCookies: "captured_request_cookie", roleDetail: "captured_headers"},
		absoluteURLs: true, // of HTTP/2 requests
		messages:     regexp.MustCompile(`^(?:Proxy|Server|[Bb]ackend|Stopping|Pausing|Health check|Connect from) |^\[(?:NOTICE|WARNING|ALERT)\]|: SSL handshake failure`),
		prepare:      prepareHAProxy, finish: readCapturedHeaders,
	},
	{
		name: "Nginx Proxy Manager", flags: "nginx-proxy-manager",
		syntax: nginxSyntax(`[$time_local] $upstream_cache_status $upstream_status ` + proxyManagerFields + `[Sent-to $server] "$http_user_agent" "$http_referer"`),
	},
	{
		name: "Nginx Proxy Manager", flags: "nginx-proxy-manager", // for redirections and unknown hosts
		syntax: nginxSyntax(`[$time_local] ` + proxyManagerFields + `"$http_user_agent" "$http_referer"`),
	},
	{
		name: "Heroku router", flags: "heroku",
		syntax:        logfmtSyntax(`time at method path host fwd status bytes`, `request_id dyno connect service protocol code desc tls tls_version`),
		roles:         roleNames{roleForwarded: "fwd", roleDuration: "connect service"},
		messages:      regexp.MustCompile(`^time=\S+ (?:[^a]|a[^t]|at[^=])`), // any line of the app or of the platform
		durationIsSum: true,
	},

	// Formats that name their fields.
	cloudFrontLog,
	iisLog,
	{
		name: "Caddy", flags: "caddy",
		signature:    `request.uri request.remote_ip|request.remote_addr request.headers|request.proto`,
		roles:        roleNames{roleContentType: "resp_headers.Content-Type"},
		durationUnit: time.Second, omitsEmptyKeys: true,
	},
	{
		name: "Traefik", flags: "traefik",
		signature: `DownstreamStatus`,
		roles: roleNames{
			roleTime: "StartLocal StartUTC", roleAddr: "ClientHost", roleUser: "ClientUsername", rolePage: "RequestPath",
			roleStatus: "DownstreamStatus", roleBytes: "DownstreamContentSize", roleContentType: "downstream_Content-Type",
		},
		durationUnit: time.Nanosecond,
	},
	{
		name: "Cloudflare", flags: "cloudflare",
		signature: `ClientRequestURI|ClientRequestPath EdgeStartTimestamp|EdgeEndTimestamp`,
		roles: roleNames{
			roleTime: "EdgeStartTimestamp EdgeEndTimestamp", roleAddr: "ClientIP", roleMethod: "ClientRequestMethod",
			rolePage: "ClientRequestURI ClientRequestPath", roleHost: "ClientRequestHost", roleStatus: "EdgeResponseStatus",
			roleBytes: "EdgeResponseBodyBytes EdgeResponseBytes", roleReferer: "ClientRequestReferer", roleAgent: "ClientRequestUserAgent",
			roleContentType: "EdgeResponseContentType", roleDuration: "EdgeTimeToFirstByteMs", roleRequestedWith: "ClientXRequestedWith",
			roleCountry: "ClientCountry", roleRegion: "ClientRegionCode", roleCity: "ClientCity", roleDetail: "WorkerSubrequest",
		},
		utc: true, prepare: skipIfDetailIs("true"), // a Worker's own request, besides the visitor's
	},
	{
		name: "Google Cloud", flags: "google-cloud",
		signature: `httpRequest.requestUrl`,
		roles: roleNames{
			roleAddr: "httpRequest.remoteIp", roleMethod: "httpRequest.requestMethod", rolePage: "httpRequest.requestUrl",
			roleStatus: "httpRequest.status", roleBytes: "httpRequest.responseSize", roleReferer: "httpRequest.referer",
			roleAgent: "httpRequest.userAgent", roleDuration: "httpRequest.latency",
		},
		utc: true, durationUnit: time.Second, omitsEmptyKeys: true,
	},
	{
		name: "Azure Front Door", flags: "azure",
		signature: `properties.requestUri properties.httpStatusCode`,
		roles: roleNames{
			roleAddr: "properties.clientIp", roleMethod: "properties.httpMethod", rolePage: "properties.requestUri",
			roleStatus: "properties.httpStatusCode", roleBytes: "properties.responseBytes", roleReferer: "properties.referer properties.referrer",
			roleAgent: "properties.userAgent", roleDuration: "properties.timeTaken", roleCountry: "properties.clientCountry",
			roleDetail: "properties.isReceivedFromClient",
		},
		utc: true, durationUnit: time.Second, prepare: skipIfDetailIs("false"), // from one of its own caches to another
	},
	{
		name: "Azure Application Gateway", flags: "azure",
		signature: `properties.httpStatus properties.originalRequestUriWithArgs|properties.transactionId`,
		roles:     applicationGatewayRoles("properties.requestQuery"),
		utc:       true, durationUnit: time.Second,
	},
	{
		name: "Azure Application Gateway v1", flags: "azure",
		signature: `properties.httpStatus properties.requestUri`,
		roles:     applicationGatewayRoles(""), // its requestQuery holds the gateway's own routing notes
		utc:       true, encodesAgent: true,
	},
	{
		name: "Akamai DataStream", flags: "akamai",
		signature: `reqTimeSec reqPath`,
		roles: roleNames{
			roleTime: "reqTimeSec", roleAddr: "cliIP", roleMethod: "reqMethod", rolePage: "reqPath", roleQuery: "queryStr",
			roleHost: "reqHost", roleBytes: "bytes rspContentLen totalBytes", roleContentType: "rspContentType",
			roleDuration: "turnAroundTimeMSec transferTimeMSec", roleRegion: "state",
		},
		durationIsSum: true, encodesAgent: true, prepare: prepareAkamai,
	},
	{
		name: "API Gateway", flags: "api-gateway",
		signature: `requestTime|requestTimeEpoch httpMethod resourcePath|routeKey|requestId`,
		roles: roleNames{
			roleTime: "requestTimeEpoch requestTime", rolePage: "path resourcePath routeKey", roleHost: "domainName",
			roleBytes: "responseLength", roleDuration: "responseLatency",
		},
		prepare: prepareAPIGateway,
	},
	{
		name: "Envoy", flags: "envoy istio",
		signature: `response_code downstream_remote_address|response_flags|authority`,
		roles:     envoyRoles, messages: envoyMessages, prepare: skipTCP,
	},
	{
		name: "Elastic ECS", flags: "ecs",
		signature: `http.response.status_code url.original|url.full|url.path`,
		roles: roleNames{
			roleTime: "timestamp @timestamp", // Logstash's patterns leave the logged time in the first
			roleAddr: "client.ip source.ip client.address source.address", roleUser: "user.name", roleMethod: "http.request.method",
			rolePage: "url.original url.full url.path", roleQuery: "url.query", roleHost: "url.domain destination.domain",
			roleStatus: "http.response.status_code", roleBytes: "http.response.body.bytes http.response.bytes",
			roleReferer: "http.request.referrer", roleAgent: "user_agent.original", roleContentType: "http.response.mime_type",
			roleDuration: "event.duration", roleCountry: "client.geo.country_iso_code source.geo.country_iso_code",
			roleRegion: "client.geo.region_name source.geo.region_name", roleCity: "client.geo.city_name source.geo.city_name",
		},
		ignored: "host agent", // the shipper's
		utc:     true, durationUnit: time.Nanosecond, omitsEmptyKeys: true,
	},
	{
		name: "Logstash", flags: "logstash",
		signature: `clientip response verb|rawrequest`,
		roles: roleNames{
			roleTime: "timestamp @timestamp", roleUser: "auth", rolePage: "request rawrequest", roleStatus: "response",
			roleCountry: "geoip.country_code2", roleRegion: "geoip.region_name", roleCity: "geoip.city_name",
		},
		ignored: "host path", // where the shipper read the line
		prepare: unquoteHeaders,
	},
	{
		name: "Fluent Bit", flags: "fluent-bit fluentd",
		signature: `code method path remote|host`,
		// The nginx parser gives the name host to the identd field, and the Apache parser to the client.
		roles: roleNames{roleStatus: "status code", roleAddr: "remote remote_addr client_ip ip host"},
	},
}

var (
	combinedLog = &producer{name: "combined", flags: "combined common vhost-combined main ingress-nginx", syntax: newCombinedParser}

	cloudFrontLog = &producer{
		name: "CloudFront", flags: "cloudfront",
		signature: `cs-uri-stem x-edge-location|x-edge-result-type|x-edge-request-id|x-host-header|timestamp(ms)|sc-content-type|c-port`,
		roles:     roleNames{roleTime: "timestamp(ms) timestamp time", roleCountry: "c-country"},
		utc:       true, durationUnit: time.Second, encodesAgent: true,
	}
	iisLog = &producer{
		name: "IIS", flags: "iis",
		signature: `cs-uri-stem s-sitename|s-computername|sc-win32-status|sc-substatus|date-local`,
		roles:     roleNames{roleTime: "time-utc time time-local", roleDate: "date-utc date date-local"},
		utc:       true, encodesAgent: true, ignoresPathCase: true,
	}
	// otherW3CLog is for the logs whose #Software: line names another server.
	otherW3CLog = &producer{name: "W3C", utc: true, durationUnit: time.Second, encodesAgent: true}
)

// skipIfDetailIs skips the lines whose roleDetail field has a value.
func skipIfDetailIs(value string) func(*recordBuilder, []byte) error {
	return func(b *recordBuilder, _ []byte) error {
		if string(b.get(roleDetail)) == value {
			return ErrSkip
		}
		return nil
	}
}

// cutClientPort is for producers that always log a port, and no brackets around an IPv6 address.
func cutClientPort(b *recordBuilder) {
	client := b.get(roleAddr)
	if colon := bytes.LastIndexByte(client, ':'); colon > 0 {
		b.set(roleAddr, client[:colon])
	}
}

const balancerFields = `$time $elb $client $target $request_processing_time $target_processing_time ` +
	`$response_processing_time $elb_status_code $target_status_code $received_bytes $sent_bytes "$request"`

var balancerRoles = roleNames{roleDuration: "request_processing_time target_processing_time response_processing_time"}

func prepareBalancer(b *recordBuilder, _ []byte) error {
	cutClientPort(b)
	request := bytes.TrimRight(b.get(roleRequestLine), " ")
	b.set(roleRequestLine, bytes.TrimSuffix(request, []byte(" -"))) // a dash for no protocol
	return nil
}

// finishBalancer reads http://example.com:80- as a request with no path.
func finishBalancer(b *recordBuilder, r *model.Record) {
	if request := b.get(roleRequestLine); bytesutil.HasSuffix(request, "-") && string(r.Request) == "/" {
		r.Request = request[len(request)-1:]
	}
}

func prepareS3(b *recordBuilder, line []byte) error {
	if bucket := b.get(roleDetail); bytes.IndexByte(bucket, ' ') >= 0 {
		return b.rejectField("there are more fields before the time than S3 logs", line, bucket)
	}
	// A service, such as CloudFront, makes requests for all visitors.
	requester := b.get(roleUser)
	if bytesutil.HasPrefix(requester, "svc:") || bytesutil.HasSuffix(requester, ".amazonaws.com") || string(requester) == "AmazonS3" {
		b.set(roleUser, dash)
	}
	return nil
}

const (
	envoyStart = `[$start_time] "$request" $response_code $response_flags `
	envoyEnd   = `$bytes_received $bytes_sent $duration $service_time "$x_forwarded_for" "$user_agent" "$request_id" "$authority" "$upstream_host"`
)

var (
	envoyRoles = roleNames{
		roleAddr: "downstream_remote_address downstream_remote_address_without_port", roleHost: "authority",
		rolePage: "x-envoy-origin-path x-envoy-original-path path",
	}
	envoyMessages = regexp.MustCompile(`^\[[^\]]+\]\[\d+\]\[|^\S+\t(?:debug|info|warn|warning|error)\t`)
)

// skipTCP skips the connections that Envoy passes on without reading them as HTTP.
func skipTCP(b *recordBuilder, _ []byte) error {
	hasRequest := hasValue(b.get(rolePage)) || hasValue(b.get(roleRequestLine)) && string(b.get(roleRequestLine)) != "- - -"
	if !hasRequest && string(b.get(roleStatus)) == "0" {
		return ErrSkip
	}
	return nil
}

func prepareHAProxy(b *recordBuilder, line []byte) error {
	if client := b.get(roleAddr); bytes.IndexByte(client, ' ') >= 0 {
		return b.rejectField("there are more fields before the time than HAProxy logs", line, client)
	}
	cutClientPort(b)
	if string(b.get(roleStatus)) == "-1" { // there was no answer
		b.set(roleStatus, dash)
	}
	// With "option logasap", a plus marks a size that is not final.
	b.set(roleBytes, bytes.TrimPrefix(b.get(roleBytes), []byte("+")))
	return nil
}

// readCapturedHeaders reads HAProxy's {a|b|c}. The log does not name these
// request headers, so only those are taken whose values leave no doubt.
func readCapturedHeaders(b *recordBuilder, r *model.Record) {
	captured, _, _ := bytes.Cut(bytes.TrimPrefix(b.get(roleDetail), []byte("{")), []byte("}"))
	for header := range bytes.SplitSeq(captured, []byte("|")) {
		switch {
		case bytesutil.HasPrefix(header, "Mozilla/"):
			r.Agent = header
		case isWebURL(header):
			r.Referer = header
		case b.isTrustedPeer(r.Addr):
			if client := b.lastClient(header, false); client != nil {
				r.Addr = b.canonicalAddr(client)
			}
		}
	}
}

const proxyManagerFields = `$status - $request_method $scheme $host "$request_uri" [Client $remote_addr] [Length $body_bytes_sent] [Gzip $gzip_ratio] `

func applicationGatewayRoles(query string) roleNames {
	return roleNames{
		roleAddr: "properties.clientIP", roleMethod: "properties.httpMethod", roleQuery: query,
		rolePage: "properties.originalRequestUriWithArgs properties.requestUri", roleHost: "properties.originalHost properties.host",
		roleStatus: "properties.httpStatus", roleBytes: "properties.sentBytes", roleAgent: "properties.userAgent",
		roleDuration: "properties.timeTaken", roleContentType: "properties.contentType",
	}
}

// prepareAkamai adds the slash that its paths lack, and decodes its headers.
func prepareAkamai(b *recordBuilder, _ []byte) error {
	if path := b.get(rolePage); !bytesutil.HasPrefix(path, "/") {
		if !hasValue(path) {
			path = nil
		}
		b.set(rolePage, b.join(nil, "/", path))
	}
	if referer := b.get(roleReferer); !isWebURL(referer) {
		b.set(roleReferer, b.percentDecode(referer))
	}
	b.set(roleCookies, b.percentDecode(b.get(roleCookies)))
	return nil
}

// prepareAPIGateway takes the path out of a route key such as "GET /pets".
func prepareAPIGateway(b *recordBuilder, _ []byte) error {
	if page := b.get(rolePage); !bytesutil.HasPrefix(page, "/") {
		_, path := splitRequestLine(page)
		b.set(rolePage, path)
	}
	return nil
}

// unquoteHeaders removes the quotes that Logstash's pattern captures with them.
func unquoteHeaders(b *recordBuilder, _ []byte) error {
	b.set(roleReferer, unquote(b.get(roleReferer)))
	b.set(roleAgent, unquote(b.get(roleAgent)))
	return nil
}
