// Package enrich says what the texts of a log line stand for: the browser or
// bot behind a user agent, the source and channel behind a referer and a
// landing page, and the place behind an address.
//
// Its functions are pure and take microseconds, so callers remember the result
// for each distinct text. An empty string in a result means "not known".
package enrich

import (
	"net/url"
	"slices"
	"strings"
)

// The kinds of device.
const (
	Desktop     = "desktop"
	Phone       = "phone"
	Tablet      = "tablet"
	BotDevice   = "bot"
	OtherDevice = "other"
)

// maxAgentLength is how much of an agent is read. No browser sends as much.
const maxAgentLength = 1024

// An Agent is what a User-Agent header says. A bot has only Device, BotName and BotKind.
type Agent struct {
	Browser, BrowserVersion string
	OS, OSVersion           string
	Device                  string
	BotName, BotKind        string
}

// IsBot reports whether the agent of an access log's line is anything but a
// person's browser. An empty or "-" agent is a bot. Callers do not ask about
// formats that log no agent.
func IsBot(agent []byte) bool { return CachedAgent(agent).Device == BotDevice }

// IsCrawler reports whether an agent names a crawler or a monitor. It is the
// test for event logs, where servers and apps send real events with the agents
// of HTTP libraries, or with none.
func IsCrawler(agent []byte) bool { return CachedEventAgent(agent).Device == BotDevice }

// ParseAgent describes the agent of an access log's line. IsBot says what counts as a bot there.
func ParseAgent(agent []byte) Agent {
	text := newAgentText(agent)
	if text.namesCrawler() || !text.isBrowser() {
		return text.describeBot()
	}
	return text.describeClient()
}

// ParseEventAgent describes the agent of an event. IsCrawler says what counts as a bot there.
func ParseEventAgent(agent []byte) Agent {
	text := newAgentText(agent)
	if text.namesCrawler() {
		return text.describeBot()
	}
	return text.describeClient()
}

// agentText is a decoded agent. An index into original is valid in lower too.
type agentText struct {
	original string
	lower    string
	pairs    pairFilter // of lower
}

func newAgentText(agent []byte) agentText {
	text := string(agent[:min(len(agent), maxAgentLength)])
	text = strings.Trim(decodeAgent(text), ` "'`)
	lower := lowerASCII(text)
	return agentText{original: text, lower: lower, pairs: newPairFilter(lower)}
}

// decodeAgent undoes the encodings of logs whose fields can't hold a space.
// IIS writes a plus sign. CloudFront writes %20, and once wrote %2520.
func decodeAgent(text string) string {
	if strings.Contains(text, " ") {
		return text
	}
	if !strings.Contains(text, "%20") && !strings.Contains(text, "%2520") {
		return strings.ReplaceAll(text, "+", " ")
	}
	for range 2 {
		decoded, err := url.PathUnescape(text)
		if err != nil {
			return strings.ReplaceAll(text, "%20", " ")
		}
		text = decoded
	}
	return text
}

func (t *agentText) has(word string) bool {
	return t.pairs.mayContain(word) && strings.Contains(t.lower, word)
}

func (t *agentText) hasAny(words ...string) bool { return slices.ContainsFunc(words, t.has) }

// versionAfter returns the major and minor version that follow marker, as in "17.5".
func (t *agentText) versionAfter(marker string) string {
	_, rest, _ := strings.Cut(t.lower, marker)
	rest = strings.TrimLeft(rest, "/ ")
	major := leadingDigits(rest)
	rest = rest[len(major):]
	if major == "" || rest == "" || (rest[0] != '.' && rest[0] != '_') {
		return major
	}
	minor := leadingDigits(rest[1:])
	if minor == "" {
		return major
	}
	return major + "." + minor
}
