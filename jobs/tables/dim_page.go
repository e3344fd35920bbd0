package tables

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/sightings"
)

var _ = registerRows(Table{
	Name:          "dim_page",
	Comment:       "page of a page view or an event",
	Input:         FromSightings,
	Unpartitioned: true,
	Memory:        2,
	keys:          pageKeys,
}, []column[dimensionRow]{
	keyColumn(1, "page", aboutPage),
	text(2, "section", "Its first folder: /blog for /blog/ and /blog/post, and / for /about", func(d *dimensionRow) []byte { return sectionOf(d.Key) }),
	integer(3, "depth", "How many names its path has: 0 for /, and 2 for /blog/post", func(d *dimensionRow) int64 { return depthOf(d.Key) }),
	firstDayColumn(4, "The first day that has the page, as 20130918"),
}, func(in *feed, rows *rowWriter[dimensionRow]) {
	in.subscribeToKeys(sightings.Page, rows.write)
})

var pageKeys = &keySource{kind: sightings.Page, input: FromVisits, start: func(in *feed) {
	var recent recentKeys
	sight := func(page []byte) {
		if page != nil && recent.add(page) {
			in.sight(sightings.Page, page, nil)
		}
	}
	in.pageViews.subscribe(func(p *pageView) { sight(p.Page) })
	in.events.subscribe(func(e *event) { sight(e.page) })
}}

// pathOf returns the path of a page, or the route of a single-page app. It leaves
// out the host that --page-with-host adds. A page with no slash, like an app's screen, has none.
func pathOf(page []byte) []byte {
	if route := bytes.IndexByte(page, '#'); route >= 0 {
		page = page[route+1:]
	}
	page = urls.Path(page)
	if start := bytes.IndexByte(page, '/'); start >= 0 {
		return page[start:]
	}
	return nil
}

func sectionOf(page []byte) []byte {
	path := pathOf(page)
	if path == nil {
		return nil
	}
	folderLength := bytes.IndexByte(path[1:], '/')
	return path[:1+max(folderLength, 0)]
}

func depthOf(page []byte) (depth int64) {
	path := pathOf(page)
	if path == nil {
		return 1
	}
	for name := range bytes.SplitSeq(path, []byte("/")) {
		if len(name) > 0 {
			depth++
		}
	}
	return depth
}
