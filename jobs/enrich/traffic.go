package enrich

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// The source and medium of a visit that nothing referred, and what stands for a missing half of a tagged link.
const (
	DirectSource = "(direct)"
	NoMedium     = "(none)"
	NotSet       = "(not set)"
)

// Tags are the five values with which a link names its campaign.
type Tags struct {
	Source, Medium, Campaign, Term, Content string
}

// Traffic says where a visit came from. Channel, Source and Medium are never empty.
type Traffic struct {
	Tags
	Channel string
}

// clickIDs are the parameters that advertising networks add to paid links only.
// Facebook's fbclid is not among them, because it is added to every link.
var clickIDs = map[string]Tags{
	"gclid":   {Source: "google", Medium: "cpc"},
	"gbraid":  {Source: "google", Medium: "cpc"},
	"wbraid":  {Source: "google", Medium: "cpc"},
	"dclid":   {Source: "google", Medium: "display"},
	"msclkid": {Source: "bing", Medium: "cpc"},
	"yclid":   {Source: "yandex", Medium: "cpc"},
	"ttclid":  {Source: "tiktok", Medium: "cpc"},
	"twclid":  {Source: "twitter", Medium: "cpc"},
}

var mediumOfKind = map[string]string{
	SearchReferer: "organic", SocialReferer: "social", VideoReferer: "video",
	AIReferer: "ai-assistant", EmailReferer: "email", OtherReferer: "referral",
}

// ParseTraffic works out where a visit came from. logged holds the values that
// a tracker logged, which win. request is the landing page with its query.
// refererHost is empty if there was no referer, or an internal one.
func ParseTraffic(logged Tags, request, refererHost string) Traffic {
	link, click := parseLink(request)
	tags := Tags{
		Source:   strings.ToLower(cmp.Or(logged.Source, link.Source, click.Source)),
		Medium:   strings.ToLower(cmp.Or(logged.Medium, link.Medium, click.Medium)),
		Campaign: cmp.Or(logged.Campaign, link.Campaign),
		Term:     cmp.Or(logged.Term, link.Term),
		Content:  cmp.Or(logged.Content, link.Content),
	}
	kind := OtherReferer
	switch {
	case tags.Source == DirectSource:
		tags.Medium = cmp.Or(tags.Medium, NoMedium)
	case tags.Source != "":
		kind = kindOfSource(tags.Source)
		tags.Medium = cmp.Or(tags.Medium, NotSet)
	case refererHost != "":
		referer := cachedReferers.Of([]byte(refererHost))
		kind = referer.Kind
		tags.Source = cmp.Or(referer.Source, NotSet)
		tags.Medium = cmp.Or(tags.Medium, mediumOfKind[kind])
	case tags.Medium != "" && tags.Medium != NoMedium:
		tags.Source = NotSet
	default:
		tags.Source = DirectSource
		tags.Medium = NoMedium
	}
	return Traffic{Tags: tags, Channel: channel(tags.Source, tags.Medium, kind)}
}

// parseLink returns the utm_ parameters of a request, and what its click id
// stands for. The first value of a parameter counts. A query within a route, as
// in "/#/sale?utm_source=x", counts too.
func parseLink(request string) (link, click Tags) {
	_, query, _ := strings.Cut(request, "?")
	isSeparator := func(c rune) bool { return c == '&' || c == '#' || c == '?' }
	for parameter := range strings.FieldsFuncSeq(query, isSeparator) {
		// A link that was escaped for HTML once too often has "&amp;" between its parameters.
		name, value, _ := strings.Cut(strings.TrimPrefix(parameter, "amp;"), "=")
		name = strings.ToLower(name)
		field := link.fieldOf(name)
		if field != nil && *field == "" {
			*field = decodeTag(value)
		}
		if value != "" && click.Source == "" {
			click = clickIDs[name]
		}
	}
	return link, click
}

// fieldOf returns the field that a query parameter fills, or nil.
func (t *Tags) fieldOf(parameter string) *string {
	switch parameter {
	case "utm_source":
		return &t.Source
	case "utm_medium":
		return &t.Medium
	case "utm_campaign":
		return &t.Campaign
	case "utm_term":
		return &t.Term
	case "utm_content":
		return &t.Content
	}
	return nil
}

// decodeTag decodes a parameter's value. Decoding can yield any bytes, so the result is made one line of valid text.
func decodeTag(value string) string {
	decoded, err := url.QueryUnescape(value)
	if err != nil {
		decoded = strings.ReplaceAll(value, "+", " ")
	}
	controlToSpace := func(c rune) rune {
		if c < ' ' || c == 0x7f {
			return ' '
		}
		return c
	}
	return strings.TrimSpace(strings.Map(controlToSpace, decoded))
}

var (
	displayMediums  = []string{"display", "banner", "expandable", "interstitial", "cpm"}
	socialMediums   = []string{"social", "social-network", "social-media", "sm", "social network", "social media"}
	emailSpellings  = []string{"email", "e-mail", "e_mail", "e mail"}
	referralMediums = []string{"referral", "app", "link"}
)

// channel applies the rules of GA4's default channel group, in GA4's order. kind is the kind of site that source is.
func channel(source, medium, kind string) string {
	paid := strings.Contains(medium, "cp") || strings.HasPrefix(medium, "paid") || medium == "ppc" || medium == "retargeting"
	switch {
	case source == DirectSource && (medium == NoMedium || medium == NotSet):
		return "Direct"
	case paid && kind == SearchReferer:
		return "Paid Search"
	case paid && kind == SocialReferer:
		return "Paid Social"
	case paid && kind == VideoReferer:
		return "Paid Video"
	case slices.Contains(displayMediums, medium):
		return "Display"
	case paid:
		return "Paid Other"
	case kind == AIReferer || medium == "ai-assistant":
		return "AI Assistant"
	case kind == SocialReferer || slices.Contains(socialMediums, medium):
		return "Organic Social"
	case kind == VideoReferer || strings.Contains(medium, "video"):
		return "Organic Video"
	case kind == SearchReferer || medium == "organic":
		return "Organic Search"
	case kind == EmailReferer || slices.Contains(emailSpellings, source) || slices.Contains(emailSpellings, medium):
		return "Email"
	case medium == "affiliate":
		return "Affiliates"
	case slices.Contains(referralMediums, medium):
		return "Referral"
	case source == "sms" || medium == "sms":
		return "SMS"
	}
	return "Unassigned"
}
