package enrich

import "strings"

// A product is a browser or a system, and the word by which an agent names it.
type product struct {
	word string // in lower case; the version follows it
	name string
}

// browsers are tried in order. Nearly every agent also names the browsers that
// it descends from, so the most specific come first.
var browsers = []product{
	// The browsers inside apps.
	{"micromessenger/", "WeChat"}, {"instagram ", "Instagram"}, {"fbav/", "Facebook"}, {"fban/", "Facebook"},
	{"fb_iab", "Facebook"}, {"musical_ly", "TikTok"}, {"bytedancewebview", "TikTok"}, {"snapchat/", "Snapchat"},
	{"linkedinapp", "LinkedIn"}, {"[pinterest/", "Pinterest"}, {"twitter for ", "Twitter"}, {" line/", "LINE"},
	{"kakaotalk", "KakaoTalk"}, {"naver(inapp", "Naver"}, {"__weibo__", "Weibo"}, {"dingtalk/", "DingTalk"},
	{"alipayclient/", "Alipay"}, {"baiduboxapp/", "Baidu"}, {" qq/", "QQ"}, {" gsa/", "Google App"},

	// Browsers built on another's engine.
	{"edg/", "Edge"}, {"edge/", "Edge"}, {"edga/", "Edge"}, {"edgios/", "Edge"}, {"edgw/", "Edge"},
	{"opr/", "Opera"}, {" opt/", "Opera"}, {" opx/", "Opera"}, {"opios/", "Opera"}, {"opera mini/", "Opera"},
	{"samsungbrowser/", "Samsung Internet"}, {"yabrowser/", "Yandex Browser"}, {"ucbrowser", "UC Browser"},
	{"ucweb", "UC Browser"}, {"qqbrowser/", "QQ Browser"}, {"miuibrowser/", "Mi Browser"},
	{"huaweibrowser/", "Huawei Browser"}, {"vivobrowser/", "Vivo Browser"}, {"heytapbrowser/", "HeyTap Browser"},
	{"oppobrowser/", "HeyTap Browser"}, {"quark/", "Quark"}, {"metasr", "Sogou Explorer"},
	{"sogoumobilebrowser/", "Sogou Explorer"}, {"360se", "360 Browser"}, {"360ee", "360 Browser"},
	{"360browser", "360 Browser"}, {"lbbrowser", "Liebao"}, {"bidubrowser", "Baidu"}, {"baidubrowser", "Baidu"},
	{"maxthon", "Maxthon"}, {"vivaldi/", "Vivaldi"}, {"brave", "Brave"}, {"duckduckgo/", "DuckDuckGo"},
	{" ddg/", "DuckDuckGo"}, {"ecosia ", "Ecosia"}, {"whale/", "Whale"}, {"coc_coc_browser/", "Coc Coc"},
	{"silk/", "Silk"}, {"electron/", "Electron"}, {"seamonkey/", "SeaMonkey"}, {"palemoon/", "Pale Moon"},
	{"waterfox/", "Waterfox"}, {"epiphany/", "GNOME Web"}, {"konqueror/", "Konqueror"}, {"opera", "Opera"},

	// The browsers that the others descend from.
	{"iemobile", "Internet Explorer"}, {"msie ", "Internet Explorer"}, {"trident/", "Internet Explorer"},
	{"fxios/", "Firefox"}, {"firefox/", "Firefox"}, {"minefield/", "Firefox"}, {"crios/", "Chrome"}, {"crmo/", "Chrome"},
	{"chromium/", "Chrome"}, {"chrome/", "Chrome"}, {"lynx/", "Lynx"}, {"w3m/", "w3m"},
}

// systems are tried in order. Windows Phone poses as Android and iOS, iOS is
// "like Mac OS X", and Android is a Linux.
var systems = []product{
	{"windows phone os", "Windows Phone"}, {"windows phone", "Windows Phone"}, {"kaios/", "KaiOS"},
	{"openharmony", "HarmonyOS"}, {"harmonyos", "HarmonyOS"}, {"tizen", "Tizen"}, {"web0s", "webOS"}, {"webos", "webOS"},
	{"chromebook", "ChromeOS"}, {"android", "Android"}, {"; adr ", "Android"},
	{"iphone os", "iOS"}, {"cpu os", "iOS"}, {"ipados", "iOS"}, {"iphone", "iOS"}, {"ipad", "iOS"}, {"ipod", "iOS"},
	{"crios/", "iOS"}, {"fxios/", "iOS"}, {"edgios/", "iOS"}, {" ios ", "iOS"}, {"(ios", "iOS"},
	{"windows nt", "Windows"}, {"windows", "Windows"}, {"cros ", "ChromeOS"}, {"mac os x", "macOS"}, {"macintosh", "macOS"},
	{"(macbook", "macOS"}, {"(imac", "macOS"}, {"(macmini", "macOS"}, {"(macpro", "macOS"}, {"(x86_64)", "macOS"},
	{"darwin/", "iOS"}, // Apple's library adds the processor and the model only on a Mac.
	{"blackberry", "BlackBerry"}, {"bb10", "BlackBerry"}, {"symbian", "Symbian"}, {"playstation", "PlayStation"},
	{"nintendo", "Nintendo"}, {"freebsd", "FreeBSD"}, {"openbsd", "OpenBSD"}, {"netbsd", "NetBSD"},
	{"samsungbrowser/", "Android"}, {"linux", "Linux"}, {"x11", "Linux"},
}

var (
	// otherDeviceWords name televisions, consoles, headsets, watches and cars.
	otherDeviceWords = []string{
		"smart-tv", "smarttv", "smart tv", "android tv", "googletv", "appletv", "hbbtv", "bravia", "crkey", "; aft",
		"web0s", "roku", " tv safari", "playstation", "xbox", "nintendo", "oculusbrowser", "watch os", "tesla/",
	}
	// tabletWords include the makers' lines of tablets, whose browsers often say "Mobile" as a phone's does.
	tabletWords = []string{"ipad", "tablet;", "tablet)", "tablet ", "kindle", "playbook", "; sm-t", " sm-x", " tab ", "mediapad", "matepad", " pad "}
	phoneWords  = []string{"mobi", "iphone", "ipod", "phone", "midp", "opera mini", "blackberry", "symbian", "ucweb"}
)

// describeClient describes an agent that is no bot.
func (t *agentText) describeClient() Agent {
	var agent Agent
	agent.OS, agent.OSVersion = t.system()
	agent.Browser, agent.BrowserVersion = t.browser(agent.OS)
	agent.Device = t.device(agent.OS)
	return agent
}

func (t *agentText) firstProduct(products []product) product {
	for _, p := range products {
		if t.has(p.word) {
			return p
		}
	}
	return product{}
}

func (t *agentText) browser(system string) (name, version string) {
	found := t.firstProduct(browsers)
	switch {
	case found.word == "trident/": // Internet Explorer 11 no longer says MSIE.
		return found.name, t.versionAfter("rv:")
	case found.word == "opera" && t.has("version/"): // Opera 10 to 12 begin with "Opera/9.80".
		return found.name, t.versionAfter("version/")
	case found.name != "":
		return found.name, t.versionAfter(found.word)
	case !t.has("applewebkit") && !hasAnyPrefix(t.lower, appleClients):
		return "", ""
	case system == "iOS" || system == "macOS" || (system == "Windows" && t.has("version/")):
		return "Safari", t.versionAfter("version/")
	case system == "Android":
		return "Android Browser", t.versionAfter("version/")
	}
	return "", ""
}

func (t *agentText) system() (name, version string) {
	found := t.firstProduct(systems)
	switch found.word {
	case "":
		return "", ""
	case "windows nt":
		return found.name, windowsRelease(t.versionAfter(found.word))
	case "windows phone os", "windows phone", "kaios/", "openharmony", "tizen", "android", "; adr ",
		"iphone os", "cpu os", "ipados", " ios ", "(ios", "windows", "mac os x":
		return found.name, t.versionAfter(found.word)
	}
	// The number after the other words is that of a model, a browser or a kernel.
	return found.name, ""
}

// windowsRelease returns the name under which a version of Windows NT was sold. Windows 11 says that it is 10.
func windowsRelease(kernel string) string {
	switch kernel {
	case "5.0":
		return "2000"
	case "5.1", "5.2":
		return "XP"
	case "6.0":
		return "Vista"
	case "6.1":
		return "7"
	case "6.2":
		return "8"
	case "6.3":
		return "8.1"
	}
	return strings.TrimSuffix(kernel, ".0")
}

func (t *agentText) device(system string) string {
	switch {
	case t.hasAny(otherDeviceWords...):
		return OtherDevice
	case system == "Windows" && !t.has("mobile"): // Its "Tablet PC" only says that a pen driver is installed.
		return Desktop
	case system == "ChromeOS":
		return Desktop
	case t.hasAny(tabletWords...):
		return Tablet
	case t.hasAny(phoneWords...):
		return Phone
	}
	switch system {
	case "Android", "iOS":
		// A browser leaves out "Mobile" only on a tablet. An app's library never says it.
		if t.hasAny(engines...) {
			return Tablet
		}
		return Phone
	case "macOS", "Linux", "FreeBSD", "OpenBSD", "NetBSD":
		return Desktop
	}
	return OtherDevice
}
