package rules

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/internal/urls"
)

var (
	// scriptEndings end the paths where one program serves many pages.
	scriptEndings = strings.Fields(".php .asp .aspx .jsp .cgi .do .cfm .action")
	scriptIndex   = newPathIndex(endingKey, map[Verdict]string{PageViewLine: strings.Join(scriptEndings, " ")})
	// contentParameters select the page there, in common blogs, wikis, shops and forums.
	contentParameters = strings.Fields(`id p page_id cat category tag title route product_id products_id category_id
		id_product id_category main_page controller option view tid fid pid aid topic board`)
)

// A pageNamer makes the page column of a request.
type pageNamer struct {
	withHost        bool
	extraParameters []string             // --page-param
	rewrite         *textid.Memo[[]byte] // nil without --page-rule

	// Buffers.
	path, page []byte
	kept       []parameter
}

type parameter struct{ name, value []byte }

func newPageNamer(s *settings.Settings) (pageNamer, error) {
	namer := pageNamer{withHost: s.PageWithHost, extraParameters: s.PageParams}
	if len(s.PageRules) == 0 {
		return namer, nil
	}
	rules, err := sharedPageRules(s.PageRules)
	if err != nil {
		return namer, err
	}
	namer.rewrite = new(textid.NewMemo(func(page []byte) ([]byte, int) {
		page = model.AppendClean(make([]byte, 0, len(page)), rules.rewrite(page))
		return page, cap(page)
	}))
	return namer, nil
}

// Page returns the page of a record. It is valid until the next call of Page or Apply.
func (r *Rules) Page(record *model.Record) []byte {
	if record.Request == nil {
		return nil
	}
	n := &r.page
	page, rest := n.splitRequest(record)
	withHost := n.withHost && len(record.Host) > 0
	if withHost || n.mayKeepPartOf(page, rest) {
		n.page = n.page[:0]
		if withHost {
			n.page = append(n.page, record.Host...)
		}
		n.page = append(n.page, page...)
		n.appendParameters(urls.Query(rest), isScriptPath(page), ignoresCase(record))
		n.appendRoute(urls.Fragment(rest))
		if len(n.page) > 0 {
			page = n.page
		}
	}
	if n.rewrite != nil {
		return n.rewrite.Of(page)
	}
	return page
}

// mayKeepPartOf is false if a path's query and fragment have nothing for its page.
func (n *pageNamer) mayKeepPartOf(path, rest []byte) bool {
	return len(rest) > 0 && (len(n.extraParameters) > 0 || isScriptPath(path) || bytes.IndexByte(rest, '#') >= 0)
}

// splitRequest returns the normalized path of a request, and its query and fragment as logged.
func (n *pageNamer) splitRequest(record *model.Record) (path, rest []byte) {
	target := urls.Target(record.Request)
	plain := urls.PlainLength(target)
	path = target[:plain+len(urls.Path(target[plain:]))]
	rest = target[len(path):]
	isAbsolute := len(target) < len(record.Request)
	if isAbsolute && len(path) == 0 {
		return rootPath, rest
	}
	toLower := ignoresCase(record)
	if !toLower && plain == len(path) {
		return path, rest
	}
	n.path = urls.AppendNormalized(slices.Grow(n.path[:0], 1), path, toLower)
	return deleteSessionID(n.path), rest
}

var rootPath = []byte("/")

func ignoresCase(record *model.Record) bool {
	return record.Attributes.Get(model.CaseInsensitivePath) != nil
}

// deleteSessionID removes, in place, the session id that Java servers put in a path.
func deleteSessionID(path []byte) []byte {
	for start := range path {
		if path[start] == ';' && hasPrefixFold(path[start:], ";jsessionid=") {
			size := 1 + bytesutil.LengthBefore(path[start+1:], ';', '/')
			return append(path[:start], path[start+size:]...)
		}
	}
	return path
}

func isScriptPath(path []byte) bool {
	if len(path) < minEnding {
		return string(path) == "/"
	}
	return slices.ContainsFunc(scriptIndex[endingKey(path)], func(ending pathPart) bool { return hasSuffixFold(path, ending.text) })
}

// appendParameters appends the parameters of a query that select the content, sorted.
func (n *pageNamer) appendParameters(query []byte, onScript, namesToLower bool) {
	if !onScript && len(n.extraParameters) == 0 {
		return
	}
	n.kept = n.kept[:0]
	for len(query) > 0 {
		name, value, rest := urls.CutParameter(query)
		name = bytes.TrimPrefix(name, []byte("amp;")) // from a link that was escaped for HTML twice
		if len(value) > 0 && (onScript && selectsContent(name, value) || isAnyOf(name, n.extraParameters)) {
			n.kept = append(n.kept, parameter{name: name, value: value})
		}
		query = rest
	}
	slices.SortStableFunc(n.kept, func(a, b parameter) int { return compareFold(a.name, b.name) })
	separator := byte('?')
	for _, p := range n.kept {
		n.page = append(n.page, separator)
		n.page = urls.AppendNormalized(n.page, p.name, namesToLower)
		n.page = append(n.page, '=')
		n.page = urls.AppendNormalized(n.page, p.value, false)
		separator = '&'
	}
}

func selectsContent(name, value []byte) bool {
	// "page=about" names a page, but "page=2" only goes on with one.
	return isAnyOf(name, contentParameters) || bytesutil.EqualFold(name, "page") && !isNumber(value)
}

// appendRoute appends a fragment that is the route of a single-page app. Of the
// route's own query, it keeps what --page-param names.
func (n *pageNamer) appendRoute(fragment []byte) {
	if len(fragment) == 0 || fragment[0] != '/' && fragment[0] != '!' {
		return
	}
	n.page = append(n.page, '#')
	n.page = urls.AppendNormalized(n.page, urls.Path(fragment), false)
	n.appendParameters(urls.Query(fragment), false, false)
}

func compareFold(a, b []byte) int {
	return slices.CompareFunc(a, b, func(x, y byte) int { return cmp.Compare(bytesutil.Lower(x), bytesutil.Lower(y)) })
}
