package enrich

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestReferers(t *testing.T) {
	for host, want := range map[string]Referer{
		"www.google.com":          {"google.com", "google", SearchReferer},
		"WWW.Google.com.hk.":      {"google.com.hk", "google", SearchReferer},
		"news.google.co.uk":       {"google.co.uk", "google", SearchReferer},
		"mail.google.com":         {"google.com", "gmail", EmailReferer},
		"gemini.google.com":       {"google.com", "gemini", AIReferer},
		"docs.google.com":         {"google.com", "google.com", OtherReferer},
		"google.github.io":        {"google.github.io", "google.github.io", OtherReferer},
		"google.example.com":      {"example.com", "example.com", OtherReferer},
		"notgoogle.com":           {"notgoogle.com", "notgoogle.com", OtherReferer},
		"com.google.android.gm":   {"com.google.android.gm", "gmail", EmailReferer},
		"com.example.reader":      {"com.example.reader", "com.example.reader", OtherReferer},
		"image.baidu.com":         {"baidu.com", "baidu", SearchReferer},
		"r.search.yahoo.co.jp":    {"yahoo.co.jp", "yahoo", SearchReferer},
		"lm.facebook.com":         {"facebook.com", "facebook", SocialReferer},
		"t.co":                    {"t.co", "twitter", SocialReferer},
		"m.youtube.com":           {"youtube.com", "youtube", VideoReferer},
		"webmail.uni.example.org": {"example.org", "example.org", EmailReferer},
		"blog.somebody.co.uk":     {"somebody.co.uk", "somebody.co.uk", OtherReferer},
		"192.0.2.1":               {"192.0.2.1", "192.0.2.1", OtherReferer},
		"[2001:db8::1]":           {"[2001:db8::1]", "[2001:db8::1]", OtherReferer},
		"localhost":               {"localhost", "localhost", OtherReferer},
	} {
		if got := ParseReferer(host); got != want {
			t.Errorf("%s: got %v, want %v", host, got, want)
		}
	}
}

// The rules are those of https://support.google.com/analytics/answer/9756891.
func TestEachChannelOfGA4(t *testing.T) {
	for want, pairs := range map[string][]string{
		"Direct":         {"(direct)/(none)", "(direct)/(not set)"},
		"Paid Search":    {"google/cpc", "bing/ppc", "baidu/paidsearch", "google.de/retargeting"},
		"Paid Social":    {"facebook/cpc", "ig/paid_social", "linkedin.com/cpm"},
		"Paid Video":     {"youtube/cpv", "twitch/paid"},
		"Display":        {"news/display", "news/banner", "news/expandable", "news/interstitial", "news/cpm", "google/display"},
		"Paid Other":     {"news/cpc", "news/paid-listing"},
		"AI Assistant":   {"chatgpt.com/", "perplexity/referral", "helper/ai-assistant"},
		"Organic Social": {"facebook/post", "forum/social", "forum/social-network", "forum/social-media", "forum/sm", "forum/social+media"},
		"Organic Video":  {"youtube/description", "partner/product-video"},
		"Organic Search": {"duckduckgo/", "finder/organic"},
		"Email":          {"newsletter/email", "newsletter/E-Mail", "newsletter/e_mail", "e+mail/weekly"},
		"Affiliates":     {"partner/affiliate"},
		"Referral":       {"partner/referral", "partner/app", "partner/link"},
		"SMS":            {"sms/reminder", "shop/sms"},
		"Unassigned":     {"poster/qr", "newsletter/"},
	} {
		for _, pair := range pairs {
			source, medium, _ := strings.Cut(pair, "/")
			if got := ParseTraffic(Tags{}, "/?utm_source="+source+"&utm_medium="+medium, "").Channel; got != want {
				t.Errorf("%s: got %s, want %s", pair, got, want)
			}
		}
	}
}

func TestWhatNamesTheSourceOfAVisit(t *testing.T) {
	for _, c := range []struct {
		logged                 Tags
		request, referer, want string
	}{
		{Tags{}, "/", "", "Direct|(direct)|(none)|||"},
		{Tags{}, "/", "www.google.fr", "Organic Search|google|organic|||"},
		{Tags{}, "/?fbclid=1", "l.facebook.com", "Organic Social|facebook|social|||"},
		{Tags{}, "/", "chatgpt.com", "AI Assistant|chatgpt|ai-assistant|||"},
		{Tags{}, "/", "mail.google.com", "Email|gmail|email|||"},
		{Tags{}, "/", "youtu.be", "Organic Video|youtube|video|||"},
		{Tags{}, "/", "docs.google.com", "Referral|google.com|referral|||"},
		{Tags{}, "/?gclid=1&utm_campaign=Sale", "blog.example.org", "Paid Search|google|cpc|Sale||"},
		{Tags{}, "/?msclkid=1", "", "Paid Search|bing|cpc|||"},
		{Tags{}, "/?gclid=", "", "Direct|(direct)|(none)|||"},
		{Tags{}, "/?gclid=1&utm_source=News&utm_medium=EMAIL", "t.co", "Email|news|email|||"},
		{Tags{}, "/?utm_medium=email", "", "Email|(not set)|email|||"},
		{Tags{}, "/?utm_source=a&utm_source=b&amp;utm_medium=sms#top", "", "SMS|a|sms|||"},
		{Tags{}, "/#/sale?utm_source=a&utm_campaign=Caf%C3%A9+Week&utm_term=50%&utm_content=a%0Ab%FF", "", "Unassigned|a|(not set)|Café Week|50%|a b\uFFFD"},
		{Tags{Source: "Bing", Medium: "CPC"}, "/?utm_source=a&utm_campaign=b", "t.co", "Paid Search|bing|cpc|b||"},
	} {
		got := ParseTraffic(c.logged, c.request, c.referer)
		if text := strings.Join([]string{got.Channel, got.Source, got.Medium, got.Campaign, got.Term, got.Content}, "|"); text != c.want {
			t.Errorf("%s from %q: got %s, want %s", c.request, c.referer, text, c.want)
		}
	}
}

func FuzzTraffic(f *testing.F) {
	f.Add("/?utm_source=a%FF&utm_campaign=%0A&gclid=1", "www.google.co.uk")
	f.Add("/", ".")
	f.Fuzz(func(t *testing.T, request, host string) {
		got := ParseTraffic(Tags{}, request, host)
		if got.Source == "" || got.Medium == "" || !utf8.ValidString(got.Campaign) || strings.Contains(got.Campaign, "\n") {
			t.Errorf("got %+v", got)
		}
	})
}
