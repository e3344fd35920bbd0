package tables

import "slices"

// Origin is the parsed lines, in the classic columns.
var Origin = registerRows(Table{
	Name:     "ods_weblog_origin",
	Comment:  "parsed line",
	Input:    FromLines,
	Memory:   2,
	SubsetOf: Detail,
}, pickDetailColumns(
	"valid", "remote_addr", "remote_user", "time_local", "request", "status", "body_bytes_sent", "http_referer", "http_user_agent",
), startDetail)

func pickDetailColumns(names ...string) []column[line] {
	var picked []column[line]
	for _, name := range names {
		position := slices.IndexFunc(detailColumns, func(c column[line]) bool { return c.Name == name })
		picked = append(picked, detailColumns[position])
	}
	return picked
}
