package logformat

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/model"
)

// eventProducers are the trackers. Where a line fits several, the first has it.
// The types of their page views are among the defaults of --pageview-event.
var eventProducers = []*producer{
	{
		name: "Snowplow enriched TSV", flags: "snowplow", kind: model.EventLog,
		syntax: tsvSyntax(snowplowColumns, 108), // the fields up to doc_height are as old as the format
		roles:  snowplowRoles, objects: snowplowObjects, utc: true,
	},
	{
		name: "Snowplow", flags: "snowplow", kind: model.EventLog,
		signature: `collector_tstamp|derived_tstamp`,
		roles:     snowplowRoles, objects: snowplowObjects, utc: true,
	},
	{
		name: "GA4", flags: "ga4", kind: model.EventLog,
		signature: `event_timestamp event_name user_pseudo_id|event_params`,
		roles: roleNames{
			roleDevice: "user_pseudo_id",
			rolePage:   "event_params.page_location event_params.firebase_screen event_params.firebase_screen_class",
			roleHost:   "device.web_info.hostname", roleReferer: "event_params.page_referrer",
			roleRevenue: "ecommerce.purchase_revenue",
			// Its traffic_source is not among these, because that is where the user first came from.
			roleSource:   "collected_traffic_source.manual_source event_params.source",
			roleMedium:   "collected_traffic_source.manual_medium event_params.medium",
			roleCampaign: "collected_traffic_source.manual_campaign_name event_params.campaign",
			roleTerm:     "collected_traffic_source.manual_term event_params.term",
			roleContent:  "collected_traffic_source.manual_content event_params.content",
			roleBrowser:  "device.web_info.browser", roleOS: "device.operating_system", roleDeviceType: "device.category",
			roleCountry: "geo.country", roleRegion: "geo.region", roleCity: "geo.city",
			roleDetail: "event_params.value",
		},
		objects: "user_properties", keyValueLists: "event_params user_properties",
		finish: addPurchaseValue,
	},
	{
		name: "Amplitude", flags: "amplitude", kind: model.EventLog,
		signature: `event_type event_properties|amplitude_id event_time|time device_id|amplitude_id`,
		roles: roleNames{
			roleReceived: "server_received_time server_upload_time", roleDevice: "device_id amplitude_id", roleID: "$insert_id uuid",
			rolePage: `event_properties.[Amplitude]_Page_Location event_properties.[Amplitude]_Page_URL event_properties.[Amplitude]_Page_Path
				event_properties.page_location event_properties.page_url event_properties.url event_properties.path
				event_properties.[Amplitude]_Screen_Name`,
			roleHost: "event_properties.[Amplitude]_Page_Domain", roleReferer: "event_properties.referrer",
			roleRevenue: "event_properties.$revenue revenue event_properties.revenue",
			roleSource:  "event_properties.utm_source", roleMedium: "event_properties.utm_medium", roleCampaign: "event_properties.utm_campaign",
			roleTerm: "event_properties.utm_term", roleContent: "event_properties.utm_content",
			roleDetail: "platform os_name device_family",
		},
		ignored: "event_id device_type", // a counter for each device, and a device's model
		utc:     true, finish: finishAmplitude,
	},
	{
		name: "PostHog", flags: "posthog", kind: model.EventLog,
		signature: `event distinct_id uuid|elements_chain|team_id|properties.$lib|properties.$current_url|properties.$device_id`,
		roles: roleNames{
			roleTime: "timestamp", roleReceived: "created_at _inserted_at", roleUser: "distinct_id", roleDevice: "properties.$device_id",
			roleID: "uuid id", rolePage: "properties.$current_url properties.$pathname properties.$screen_name", roleHost: "properties.$host",
			roleReferer: "properties.$referrer", roleAgent: "properties.$raw_user_agent properties.$useragent",
			roleBrowser: "properties.$browser", roleOS: "properties.$os", roleDeviceType: "properties.$device_type",
			roleCountry: "properties.$geoip_country_code", roleRegion: "properties.$geoip_subdivision_1_name", roleCity: "properties.$geoip_city_name",
			roleDetail: "properties.$is_identified",
		},
		utc: true, finish: finishPostHog,
	},
	{
		name: "Mixpanel", flags: "mixpanel", kind: model.EventLog,
		signature: `event properties.time properties.distinct_id`,
		roles: roleNames{
			roleTime: "properties.time", roleReceived: "properties.$mp_api_timestamp_ms properties.mp_processing_time_ms",
			roleUser: "properties.$user_id properties.distinct_id", roleDevice: "properties.$device_id",
			rolePage: "properties.$current_url properties.current_url_path", roleReferer: "properties.$referrer",
			roleRevenue: "properties.revenue properties.$amount", roleBrowser: "properties.$browser", roleOS: "properties.$os",
			roleCountry: "properties.mp_country_code", roleRegion: "properties.$region", roleCity: "properties.$city",
		},
		finish: finishMixpanel,
	},
	{
		name: "Umami", flags: "umami", kind: model.EventLog,
		signature: `website_id session_id url_path`,
		roles: roleNames{
			roleDevice: "session_id", // its hash of a visitor; its visit_id is the session
			roleEvent:  "event_name event_type", rolePage: "url_path", roleQuery: "url_query", roleHost: "hostname",
			roleReferer: "referrer_domain", roleDeviceType: "device", roleRegion: "region subdivision1", roleDetail: "referrer_path",
		},
		ignored: "screen", utc: true, finish: finishUmami,
	},
	{
		name: "Segment", flags: "segment rudderstack", kind: model.EventLog,
		signature: `anonymousId|userId messageId|receivedAt|originalTimestamp|context.library.name type|anonymousId timestamp|originalTimestamp`,
		roles: roleNames{
			roleTime: "timestamp originalTimestamp receivedAt", roleReceived: "receivedAt", roleID: "messageId id",
			roleEvent: "event event_name event_type type", roleAddr: "context.ip request_ip", roleDevice: "anonymousId context.device.id",
			// In a call of track, properties.url is a product's, not the page's.
			rolePage:    "context.page.url url properties.url context.page.path path properties.path",
			roleReferer: "context.page.referrer",
			roleSource:  "context.campaign.source", roleMedium: "context.campaign.medium", roleCampaign: "context.campaign.name",
			roleTerm: "context.campaign.term", roleContent: "context.campaign.content", roleOS: "context.os.name",
			roleCountry: "context.location.country", roleRegion: "context.location.region", roleCity: "context.location.city",
			roleDetail: "type name",
		},
		finish: finishSegment,
	},
}

// snowplowColumns are the fields of an enriched event, which has no header.
const snowplowColumns = `app_id platform etl_tstamp collector_tstamp dvce_created_tstamp event event_id txn_id name_tracker
	v_tracker v_collector v_etl user_id user_ipaddress user_fingerprint domain_userid domain_sessionidx network_userid
	geo_country geo_region geo_city geo_zipcode geo_latitude geo_longitude geo_region_name ip_isp ip_organization ip_domain
	ip_netspeed page_url page_title page_referrer page_urlscheme page_urlhost page_urlport page_urlpath page_urlquery
	page_urlfragment refr_urlscheme refr_urlhost refr_urlport refr_urlpath refr_urlquery refr_urlfragment refr_medium
	refr_source refr_term mkt_medium mkt_source mkt_term mkt_content mkt_campaign contexts se_category se_action se_label
	se_property se_value unstruct_event tr_orderid tr_affiliation tr_total tr_tax tr_shipping tr_city tr_state tr_country
	ti_orderid ti_sku ti_name ti_category ti_price ti_quantity pp_xoffset_min pp_xoffset_max pp_yoffset_min pp_yoffset_max
	useragent br_name br_family br_version br_type br_renderengine br_lang br_features_pdf br_features_flash br_features_java
	br_features_director br_features_quicktime br_features_realplayer br_features_windowsmedia br_features_gears
	br_features_silverlight br_cookies br_colordepth br_viewwidth br_viewheight os_name os_family os_manufacturer os_timezone
	dvce_type dvce_ismobile dvce_screenwidth dvce_screenheight doc_charset doc_width doc_height tr_currency tr_total_base
	tr_tax_base tr_shipping_base ti_currency ti_price_base base_currency geo_timezone mkt_clickid mkt_network etl_tags
	dvce_sent_tstamp refr_domain_userid refr_dvce_tstamp derived_contexts domain_sessionid derived_tstamp event_vendor
	event_name event_format event_version event_fingerprint true_tstamp`

const snowplowObjects = "contexts unstruct_event derived_contexts"

var snowplowRoles = roleNames{
	roleTime: "derived_tstamp collector_tstamp", roleReceived: "collector_tstamp",
	roleEvent:  "se_action event_name event", // only structured events have the first
	roleDevice: "domain_userid network_userid", roleAddr: "user_ipaddress",
	rolePage: "page_url page_urlpath", roleHost: "page_urlhost", roleRevenue: "tr_total unstruct_event.data.data.revenue",
	roleSource: "mkt_source", roleMedium: "mkt_medium", roleCampaign: "mkt_campaign", roleTerm: "mkt_term", roleContent: "mkt_content",
	roleBrowser: "br_family", roleOS: "os_family", roleDeviceType: "dvce_type",
	roleCountry: "geo_country", roleRegion: "geo_region_name geo_region", roleCity: "geo_city",
}

// addPurchaseValue takes the revenue of a purchase from its value, in an export with no ecommerce record.
// The values of other events, such as add_to_cart, are no revenue.
func addPurchaseValue(b *recordBuilder, r *model.Record) {
	isPurchase := string(r.Event) == "purchase" || string(r.Event) == "in_app_purchase"
	if value := b.get(roleDetail); isPurchase && isAmount(value) && r.Attributes.Get(model.Revenue) == nil {
		r.Attributes = r.Attributes.Add(model.Revenue, value)
	}
}

// finishAmplitude sorts out os_name, which is the browser on the web, and the OS in an app.
func finishAmplitude(b *recordBuilder, r *model.Record) {
	os := b.detail("os_name")
	if string(b.detail("platform")) == "Web" {
		r.Attributes = r.Attributes.Add(model.Browser, os)
		os = b.detail("device_family")
	}
	r.Attributes = r.Attributes.Add(model.OS, os)
}

// directReferer is what Mixpanel and PostHog log for no referer.
const directReferer = "$direct"

func finishPostHog(b *recordBuilder, r *model.Record) {
	if string(r.Referer) == directReferer {
		r.Referer = nil
	}
	// After a logout, the distinct_id is a new random id, which is nobody's login.
	if isIdentified := b.get(roleDetail); string(isIdentified) == "false" && hasValue(r.Device) {
		r.User = nil
	}
}

func finishMixpanel(_ *recordBuilder, r *model.Record) {
	if string(r.Referer) == directReferer {
		r.Referer = nil
	}
	if device, anonymous := bytes.CutPrefix(r.User, []byte("$device:")); anonymous {
		r.User = nil
		r.Device = device
	}
}

var umamiPageView = []byte("pageview")

func finishUmami(b *recordBuilder, r *model.Record) {
	if string(r.Event) == "1" { // the event_type of a page view, which has no event_name
		r.Event = umamiPageView
	}
	if hasValue(r.Referer) && !isWebURL(r.Referer) {
		site := b.join(nil, "https://", r.Referer)
		r.Referer = b.join(site, "", b.get(roleDetail))
	}
}

// finishSegment reads the calls of page and screen. Some of RudderStack's libraries give
// the page's name as their event, and a screen has nothing but its name.
func finishSegment(b *recordBuilder, r *model.Record) {
	if callType := b.detail("type"); string(callType) == "page" || string(callType) == "screen" {
		if !hasValue(r.Request) {
			r.Request = b.detail("name")
		}
		r.Event = callType
	}
}
