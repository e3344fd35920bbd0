package tables

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/bytesutil"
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

// pathOf returns a page without its query, and without the host that --page-with-host adds.
// It is nil for a page with no slash, such as the screen of an app.
func pathOf(page []byte) []byte {
	page = bytesutil.Before(page, '?')
	if start := bytes.IndexByte(page, '/'); start >= 0 {
		return page[start:]
	}
	return nil
}

// isName reports whether a part of a path is a folder or a file, rather than the mark before a single-page app's route.
func isName(part []byte) bool {
	return len(part) > 0 && string(part) != "#" && string(part) != "#!"
}

func sectionOf(page []byte) []byte {
	path := pathOf(page)
	for start := 0; start < len(path); {
		part := bytesutil.Before(path[start+1:], '/')
		end := start + 1 + len(part)
		if end == len(path) { // no slash follows, so it is no folder
			return path[:1]
		}
		if isName(part) {
			return path[start:end]
		}
		start = end
	}
	return nil
}

func depthOf(page []byte) (depth int64) {
	path := pathOf(page)
	if path == nil {
		return 1
	}
	for part := range bytes.SplitSeq(path, []byte("/")) {
		if isName(part) {
			depth++
		}
	}
	return depth
}
