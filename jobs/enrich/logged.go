package enrich

import (
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// Trackers, apps and CDNs log browsers, systems, devices and countries in their
// own words. The functions here turn those into the words that the tables use,
// so that one thing has one name whichever log it came from.

// Logged returns a logged value, or "" if it only stands for a missing one.
func Logged(value string) string {
	value = strings.TrimSpace(value)
	switch lowerASCII(value) {
	case "-", NotSet, NoMedium, "unknown", "null", "undefined", "n/a":
		return ""
	}
	return value
}

// A logged browser or system is known by how its name begins.
var (
	loggedBrowsers = []product{
		{"edg", "Edge"}, {"microsoft edge", "Edge"}, {"chrom", "Chrome"}, {"google chrome", "Chrome"}, {"crios", "Chrome"},
		{"android webview", "Chrome"}, {"safari", "Safari"}, {"ios", "Safari"}, {"firefox", "Firefox"}, {"fxios", "Firefox"},
		{"opera", "Opera"}, {"samsung", "Samsung Internet"}, {"internet explorer", "Internet Explorer"},
		{"msie", "Internet Explorer"}, {"ie", "Internet Explorer"}, {"yandex", "Yandex Browser"},
		{"yabrowser", "Yandex Browser"}, {"facebook", "Facebook"}, {"instagram", "Instagram"}, {"wechat", "WeChat"},
	}
	loggedSystems = []product{
		{"windows phone", "Windows Phone"}, {"win", "Windows"}, {"mac", "macOS"}, {"os x", "macOS"}, {"darwin", "macOS"},
		{"ios", "iOS"}, {"ipad", "iOS"}, {"iphone", "iOS"}, {"android", "Android"}, {"chrom", "ChromeOS"},
		{"linux", "Linux"}, {"ubuntu", "Linux"}, {"fedora", "Linux"}, {"debian", "Linux"},
	}
)

// LoggedBrowser returns the family of a logged browser: "Safari" for "Mobile Safari".
func LoggedBrowser(value string) string {
	name := strings.TrimSuffix(strings.TrimPrefix(Logged(value), "Mobile "), " Mobile")
	return familyOf(name, loggedBrowsers)
}

// LoggedOS returns the family of a logged system: "Android" for "Android 11.0".
func LoggedOS(value string) string { return familyOf(Logged(value), loggedSystems) }

// familyOf returns a name that it does not know unchanged.
func familyOf(name string, families []product) string {
	lower := lowerASCII(name)
	for _, family := range families {
		if strings.HasPrefix(lower, family.word) {
			return family.name
		}
	}
	return name
}

// LoggedDevice returns the kind of a logged device: "phone" for "Mobile". It
// returns "" for a word that is no kind, such as a model, so that the agent can decide.
func LoggedDevice(value string) string {
	switch lowerASCII(Logged(value)) {
	case Desktop, "computer", "laptop", "pc", "mac", "windows", "linux":
		return Desktop
	case Phone, "mobile", "smartphone", "iphone":
		return Phone
	case Tablet, "ipad":
		return Tablet
	case OtherDevice, "tv", "smart tv", "smarttv", "console", "game console", "wearable":
		return OtherDevice
	}
	return ""
}

// LoggedCountry returns the ISO 3166 code of a country that is logged as a code
// or by its English name. It returns "" for what is no country, such as Cloudflare's XX and T1.
func LoggedCountry(value string) string {
	return countryCodes()[countryKey(value)]
}

// CountryName returns the English name of an ISO 3166 code, or else the code.
func CountryName(code string) string {
	region, err := language.ParseRegion(code)
	if err != nil || !region.IsCountry() {
		return code
	}
	return display.English.Regions().Name(region)
}

var countrySpellings = strings.NewReplacer(" & ", " and ", "st. ", "saint ", "’", "'")

func countryKey(name string) string {
	return countrySpellings.Replace(strings.ToLower(strings.TrimSpace(name)))
}

var countryCodes = sync.OnceValue(func() map[string]string {
	// The names that logs use and the library does not.
	codes := map[string]string{
		"uk": "GB", "united states of america": "US", "russian federation": "RU", "republic of korea": "KR",
		"korea, republic of": "KR", "hong kong": "HK", "macao": "MO", "macau": "MO", "türkiye": "TR", "turkiye": "TR",
		"czech republic": "CZ", "the netherlands": "NL", "viet nam": "VN", "myanmar": "MM", "palestine": "PS",
		"north macedonia": "MK", "eswatini": "SZ", "ivory coast": "CI", "dr congo": "CD",
	}
	for first := 'A'; first <= 'Z'; first++ {
		for second := 'A'; second <= 'Z'; second++ {
			code := string([]rune{first, second})
			region, err := language.ParseRegion(code)
			// A withdrawn code, such as DD, has the name of the country that took its place.
			if err != nil || !region.IsCountry() || region.Canonicalize() != region || CountryName(code) == "" {
				continue
			}
			for _, name := range []string{code, region.ISO3(), CountryName(code)} {
				codes[countryKey(name)] = code
			}
		}
	}
	delete(codes, "zzz") // The library's three-letter code of the regions that have none.
	return codes
})
