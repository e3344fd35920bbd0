package enrich

import "strings"

// A list of names misses every bot that is newer than the list. So the main
// test is whether an agent has a browser's shape. Names and keywords only
// have to catch the bots that copy that shape, and to say what kind a bot is.

// The kinds of bot.
const (
	SearchBot  = "search"
	AIBot      = "ai"
	MonitorBot = "monitor"
	FeedBot    = "feed"
	OtherBot   = "other"
)

// noAgentName is the name of the bots that send no agent.
const noAgentName = "(no agent)"

const maxBotNameLength = 48

var (
	// crawlerWords name a crawler or a monitor wherever they stand.
	crawlerWords = []string{
		"bot", "crawl", "spider", "scrap", "slurp", "archiver", "indexer", "headless", "phantomjs", "prerender",
		"monitor", "uptime", "synthetic", "healthcheck", "health check", "health-check", "checker", "scanner",
	}
	// programWords give away a program that otherwise looks like a browser.
	programWords = []string{
		"fetch", "preview", "scan", "probe", "audit", "check", "verif", "validat", "inspect", "analyz", "survey",
		"research", "measure", "observ", "screenshot", "snapshot", "thumbnail", "capture", "render", "favicon", "proxy", "feed", "rss",
		"seo", "optimiz", "insights", "-user/", "agent/", "-agent", "google-", "-google", "selenium", "webdriver",
		"playwright", "puppeteer", "cypress", "jsdom", "htmlunit", "slimerjs", "wkhtmlto", "httrack", "powershell",
		"python", "java/", "httpclient", "libwww-perl", "curl/", "ms-office", "microsoft outlook", "${", "<script",
	}
	// innocentWords hold one of the words above, and are sent by people's phones and browsers.
	innocentWords = []string{"cubot", "talbot", "seoul", "useragent/", "user-agent"}

	monitorWords = []string{"monitor", "uptime", "health", "synthetic", "probe", "pingdom", "status"}
	feedWords    = []string{"feed", "rss", "subscriber", "podcast", "reader"}

	// engines are the rendering engines, one of which every graphical browser names.
	engines = []string{"applewebkit", "gecko", "trident/", "msie ", "presto/", "khtml", "firefox/"}
	// platforms are the systems that browsers run on.
	platforms = []string{
		"windows", "macintosh", "linux", "android", "iphone", "ipad", "ipod", "x11", "cros ", "mobile", "tablet", "bsd",
		"blackberry", "bb10", "playbook", "symbian", "tizen", "webos", "web0s", "harmony", "fuchsia", "haiku", "tv",
		"playstation", "nintendo", "xbox", "meego", "os/2", "win98", "mac_powerpc",
	}
	// plainBrowsers begin the agents of text browsers and others that never posed as Mozilla.
	plainBrowsers = []string{"opera/", "ucweb", "lynx/", "links (", "elinks", "w3m/", "dillo/", "netsurf/", "midori/"}
	// appleClients begin the agents that Safari sends when it fetches through the
	// system's library, and that apps send when they name only the device.
	appleClients = []string{"safari", "mobilesafari", "com.apple.webkit", "iphone", "ipad"}
	// featurePhoneWords are sent by the browsers of phones that predate the smartphone.
	featurePhoneWords = []string{"midp", "up.browser", "netfront", "obigo", "opera mini"}
	phonePlatforms    = []string{"android", "iphone", "ipad"}
	// appLibraries are the HTTP libraries of phone apps, which send the app's name, whatever that is.
	appLibraries   = []string{"cfnetwork/", "dalvik/", "okhttp/", "alamofire/"}
	contactMarkers = []string{"http://", "https://", "www.", "mailto:"}
	commonSuffixes = []string{".com", ".net", ".org", ".io", ".ai", ".info"}
)

// namesCrawler reports whether the agent says that it is a crawler or a monitor.
func (t *agentText) namesCrawler() bool {
	if t.knownBot() != nil {
		return true
	}
	return t.hasKeyword(crawlerWords) && !t.hasAny(appLibraries...)
}

// isBrowser reports whether the agent has a browser's shape, with nothing added that a browser would not send.
func (t *agentText) isBrowser() bool {
	if t.givesContact() || t.hasKeyword(programWords) {
		return false
	}
	if hasAnyPrefix(t.lower, plainBrowsers) || hasAnyPrefix(t.lower, appleClients) || t.hasAny(featurePhoneWords...) {
		return true
	}
	if !t.hasAny(engines...) || !t.hasAny(platforms...) || t.compatibleProduct() >= 0 {
		return false
	}
	// Browsers close this comment right after "Gecko". Fetchers built on them put their name there.
	if t.has("like gecko;") {
		return false
	}
	// Internet Explorer puts semicolons only between the parts of its comment. Spam tools that copy it add one more.
	if t.has("msie ") && strings.HasSuffix(t.lower, ";)") {
		return false
	}
	// Makers and apps may put their own name before "Mozilla", and on phones in its place.
	return t.has("mozilla/") || t.hasAny(phonePlatforms...)
}

// hasKeyword reports whether the agent has one of the words outside the parts that withoutInnocentWords blanks.
func (t *agentText) hasKeyword(words []string) bool {
	return t.hasAny(words...) && indexOfAny(t.withoutInnocentWords(), words) >= 0
}

// withoutInnocentWords returns the lower-case agent with spaces over the parts
// that may hold any word: an Android device's model, innocentWords, and "bot"
// in the middle of a word, as in "Abbott".
func (t *agentText) withoutInnocentWords() string {
	text := t.lower
	android := strings.Index(text, "android")
	engine := strings.Index(text, ") applewebkit")
	if 0 <= android && android < engine {
		text = text[:android] + strings.Repeat(" ", engine-android) + text[engine:]
	}
	for _, word := range innocentWords {
		if strings.Contains(text, word) {
			text = strings.ReplaceAll(text, word, strings.Repeat(" ", len(word)))
		}
	}
	for at := 0; ; at += len("bot") {
		next := strings.Index(text[at:], "bot")
		if next < 0 {
			return text
		}
		at += next
		after := t.original[at+len("bot"):]
		if after != "" && isLowerLetter(after[0]) && after[0] != 's' {
			text = text[:at] + "   " + text[at+len("bot"):]
		}
	}
}

// compatibleProduct returns where X begins in "compatible; X", unless X is one
// of the browsers that introduced themselves so. Otherwise it returns -1.
func (t *agentText) compatibleProduct() int {
	rest := t.lower
	for {
		_, after, found := strings.Cut(rest, "compatible")
		if !found {
			return -1
		}
		rest = strings.TrimLeft(after, ";, ")
		if !strings.HasPrefix(rest, "msie") && !strings.HasPrefix(rest, "konqueror") {
			return len(t.lower) - len(rest)
		}
	}
}

// givesContact reports whether the agent holds a URL, an e-mail address or a
// domain, as a polite bot does so that its operator can be reached.
func (t *agentText) givesContact() bool {
	if t.hasAny(contactMarkers...) {
		return true
	}
	// Ecosia's browser sends "android@150.0", so only a letter after the @ makes an address.
	_, domain, _ := strings.Cut(t.lower, "@")
	if domain != "" && isLowerLetter(domain[0]) && strings.Contains(domain, ".") {
		return true
	}
	// The browsers inside phone apps send the app's name, which is often a domain.
	if t.hasAny(phonePlatforms...) {
		return false
	}
	for _, suffix := range commonSuffixes {
		before, after, found := strings.Cut(t.lower, suffix)
		// The name before the suffix tells a domain from Internet Explorer's " .NET CLR".
		followsName := before != "" && isLowerLetter(before[len(before)-1])
		if found && followsName && (after == "" || !isLowerLetter(after[0])) {
			return true
		}
	}
	return false
}

func (t *agentText) knownBot() *knownBot {
	for i := range knownBots {
		if t.has(knownBots[i].word) {
			return &knownBots[i]
		}
	}
	return nil
}

func (t *agentText) describeBot() Agent {
	if known := t.knownBot(); known != nil {
		return Agent{Device: BotDevice, BotName: known.name, BotKind: known.kind}
	}
	bot := Agent{Device: BotDevice, BotName: t.guessBotName(), BotKind: OtherBot}
	switch {
	case t.hasAny(feedWords...):
		bot.BotKind = FeedBot
	case t.hasAny(monitorWords...):
		bot.BotKind = MonitorBot
	case strings.Contains(strings.ReplaceAll(t.lower, "research", ""), "search"):
		bot.BotKind = SearchBot
	}
	return bot
}

// guessBotName picks the product in the agent that is most likely the bot's own, without its version.
func (t *agentText) guessBotName() string {
	if t.lower == "" || t.lower == "-" {
		return noAgentName
	}
	start := 0
	if strings.HasPrefix(t.lower, "mozilla") {
		start = t.botProductAfterMozilla()
	}
	name := t.original[start:]
	if end := strings.IndexAny(name, "/;(),:+[@"); end >= 0 {
		name = name[:end]
	}
	words := strings.Fields(name)
	for i, word := range words {
		if i > 0 && !isNameWord(lowerASCII(word)) {
			words = words[:i]
			break
		}
	}
	name = strings.Join(words, " ")
	name = strings.ToValidUTF8(name[:min(len(name), maxBotNameLength)], "")
	if name == "" {
		return "(unnamed)"
	}
	return name
}

// isNameWord tells a word of a name from the version or the URL that follows the name.
func isNameWord(word string) bool {
	isVersion := word[0] == 'v' && leadingDigits(word[1:]) != ""
	return isLowerLetter(word[0]) && !isVersion && word != "http" && word != "https"
}

// botProductAfterMozilla returns where the bot's name begins in an agent that starts like a browser's.
func (t *agentText) botProductAfterMozilla() int {
	compatible := t.compatibleProduct()
	if compatible >= 0 && compatible < len(t.lower) && isLowerLetter(t.lower[compatible]) {
		return compatible
	}
	text := t.withoutInnocentWords()
	contact := indexOfAny(text, contactMarkers)
	if contact >= 0 {
		text = text[:contact]
	}
	for _, words := range [][]string{crawlerWords, programWords} {
		if at := indexOfAny(text, words); at >= 0 {
			return strings.LastIndexAny(text[:at], " ;()[+/") + 1
		}
	}
	if scheme := strings.Index(t.lower, "://"); scheme >= 0 {
		return scheme + len("://")
	}
	return 0
}
