package rules

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/urls"
)

// These lists tell pages from other resources. docs/counting.md repeats them, which a test checks.
const (
	assetEndings = `/robots.txt /feed /feed/ /feed/atom /feed/atom/ /feed/rss /feed/rss/ /feed/rss2 /feed/rss2/ .rss .atom .rdf
		.css .js .mjs .cjs .map .json .xml .xsl .xslt .axd .webmanifest .appcache .wasm .swf .htc
		.png .jpg .jpeg .gif .webp .avif .heic .svg .ico .cur .bmp .xbm .tif .tiff .woff .woff2 .ttf .otf .eot
		.mp3 .mp4 .m4a .m4s .m4v .mov .mpg .mpeg .avi .flv .wmv .wav .flac .aac .ogg .ogv .opus .webm .m3u8 .mpd .vtt`
	assetFolders = `/_next/ /_nuxt/`

	downloadEndings = `.pdf .doc .docx .xls .xlsx .ppt .pptx .odt .ods .odp .rtf .epub .mobi .ps .eps .psd .ics .vcf
		.zip .gz .tgz .bz2 .xz .zst .tar .rar .7z .jar .war .exe .msi .dmg .pkg .deb .rpm .apk .ipa .iso .img .bin .whl .gem
		.appimage .torrent .csv .tsv .parquet .sql .txt .log .conf .cfg .ini .env .yml .yaml .toml .bak .patch .diff
		.asc .sig .pem .crt .md5 .sha1 .sha256`

	backgroundPaths = `/graphql /metrics /healthz /readyz /livez /healthcheck /health-check /_health /server-status /nginx_status
		/__webpack_hmr`
	backgroundFolders = `/.well-known/ /.git/ /actuator/ /cdn-cgi/ /socket.io/ /sockjs/ /sockjs-node/ /_vercel/ /_ah/`
	// WordPress is often installed in a folder, so these count at any depth.
	wordPressEndings = `/xmlrpc.php /wp-cron.php /wp-login.php /wp-json /wp-admin`
	wordPressFolders = `/wp-admin/ /wp-json/`

	// backgroundParameters mark a script's call for a page's data: Next.js, Remix, WooCommerce and WordPress.
	backgroundParameters = `_rsc _data wc-ajax rest_route doing_wp_cron`
)

// minPageBytes is the size below which the answer to a query is taken for a script's acknowledgement.
const minPageBytes = 200

var (
	endings = newPathIndex(endingKey,
		map[Verdict]string{Asset: assetEndings, Download: downloadEndings, Background: wordPressEndings})
	beginnings = newPathIndex(beginningKey,
		map[Verdict]string{Asset: assetFolders, Background: backgroundFolders + " " + backgroundPaths})

	wordPressFolderList     = bytes.Fields([]byte(wordPressFolders))
	backgroundParameterList = strings.Fields(backgroundParameters)
)

// A pathIndex groups parts of paths by a hash of three of their bytes, so that a path is compared with hardly any.
type pathIndex [256][]pathPart

type pathPart struct {
	text    string
	verdict Verdict
}

// No ending and no beginning is shorter than these.
const (
	minEnding    = len(".js")
	minBeginning = len("/_ah")
)

func endingKey(path []byte) byte    { return hashThree(path[len(path)-minEnding:]) }
func beginningKey(path []byte) byte { return hashThree(path[1:minBeginning]) }

// hashThree hashes the first three bytes of text, whatever their letter case.
func hashThree(text []byte) byte {
	const caseBit = 0x20
	return (text[0]|caseBit)*37 + (text[1]|caseBit)*11 + (text[2] | caseBit)
}

func newPathIndex(keyOf func(path []byte) byte, lists map[Verdict]string) *pathIndex {
	var index pathIndex
	for verdict := range Verdicts {
		for text := range strings.FieldsSeq(lists[verdict]) {
			key := keyOf([]byte(text))
			index[key] = append(index[key], pathPart{text: text, verdict: verdict})
		}
	}
	return &index
}

// judgeResource returns Asset, Download or Background, or PageViewLine for a request that is for a page.
func (r *Rules) judgeResource(record *model.Record) Verdict {
	path, rest := r.page.splitRequest(record)
	byBeginning, byType := judgeBeginning(path), judgeEnding(path)
	isBackgroundPath := byBeginning == Background || byType == Background
	if contentType := record.Attributes.Get(model.ContentType); !isEmpty(contentType) {
		byType = r.contentTypes.Of(contentType)
	}
	query := urls.Query(rest)
	switch {
	case byType == Asset || byBeginning == Asset || isFeedQuery(path, query):
		return Asset
	case byType == Download:
		return Download
	case isBackgroundPath || isAPIPath(path) || inWordPressFolder(path):
		return Background
	case hasBackgroundHeader(record.Attributes) || isBackgroundQuery(record, query):
		return Background
	default:
		return PageViewLine
	}
}

func judgeEnding(path []byte) Verdict {
	if len(path) < minEnding {
		return PageViewLine
	}
	for _, ending := range endings[endingKey(path)] {
		if hasSuffixFold(path, ending.text) {
			return ending.verdict
		}
	}
	return PageViewLine
}

// judgeBeginning matches the folders, whose names end in a slash, and the whole paths.
func judgeBeginning(path []byte) Verdict {
	if len(path) < minBeginning {
		return PageViewLine
	}
	for _, beginning := range beginnings[beginningKey(path)] {
		if !hasPrefixFold(path, beginning.text) {
			continue
		}
		rest := path[len(beginning.text):]
		if strings.HasSuffix(beginning.text, "/") || len(rest) == 0 || string(rest) == "/" {
			return beginning.verdict
		}
	}
	return PageViewLine
}

// judgeContentType returns PageViewLine for HTML, and otherwise Asset or Download.
func judgeContentType(header []byte) Verdict {
	mediaType := strings.ToLower(string(header))
	kind, subtype, _ := strings.Cut(strings.TrimSpace(mediaType), "/")
	if end := strings.IndexAny(subtype, ";,% "); end >= 0 { // CloudFront writes "text/html;%20charset=utf-8"
		subtype = subtype[:end]
	}
	if subtype == "html" || subtype == "xhtml+xml" {
		return PageViewLine
	}
	if kind == "image" || kind == "audio" || kind == "video" || kind == "font" || subtype == "xml" {
		return Asset
	}
	for _, word := range []string{"css", "javascript", "ecmascript", "json", "+xml", "font", "wasm", "mpegurl", "ogg", "vtt", "x-component"} {
		if strings.Contains(subtype, word) {
			return Asset
		}
	}
	return Download
}

// isFeedQuery recognizes the feeds of a WordPress site that has no permalinks.
func isFeedQuery(path, query []byte) bool {
	if len(query) == 0 || !isScriptPath(path) {
		return false
	}
	format := urls.QueryValue(query, "feed")
	return bytes.Contains(format, []byte("rss")) || bytes.HasSuffix(format, []byte("atom"))
}

// isAPIPath leaves out the paths that look like the pages of an API's documentation.
func isAPIPath(path []byte) bool {
	return hasPrefixFold(path, "/api/") && !hasSuffixFold(path, "/") && !hasSuffixFold(path, ".html")
}

func inWordPressFolder(path []byte) bool {
	if bytes.IndexByte(path, '-') < 0 { // quicker than the searches below
		return false
	}
	for _, folder := range wordPressFolderList {
		if bytes.Contains(path, folder) {
			return true
		}
	}
	return false
}

var (
	// pageDestinations are the values of Sec-Fetch-Dest with which a browser loads a page.
	pageDestinations = []string{"document", "iframe", "frame"}
	// scriptClients are values of X-Requested-With. Android's web views send the app's name there with every page.
	scriptClients = []string{"XMLHttpRequest", "fetch"}
)

func hasBackgroundHeader(attributes model.Attributes) bool {
	if len(attributes) == 0 {
		return false
	}
	purpose, destination := attributes.Get(model.SecPurpose), attributes.Get(model.SecFetchDest)
	return hasPrefixFold(purpose, "prefetch") || hasPrefixFold(purpose, "prerender") ||
		!isEmpty(destination) && !isAnyOf(destination, pageDestinations) ||
		isAnyOf(attributes.Get(model.RequestedWith), scriptClients)
}

func isBackgroundQuery(record *model.Record, query []byte) bool {
	if len(query) > 0 && record.Status == http.StatusOK && 0 < record.Bytes && record.Bytes < minPageBytes {
		return true
	}
	for len(query) > 0 {
		name, _, rest := urls.CutParameter(query)
		if isAnyOf(name, backgroundParameterList) {
			return true
		}
		query = rest
	}
	return false
}

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && bytesutil.EqualFold(text[:len(prefix)], prefix)
}

func hasSuffixFold(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && bytesutil.EqualFold(text[len(text)-len(suffix):], suffix)
}
