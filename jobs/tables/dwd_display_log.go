package tables

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

var _ = registerRows(Table{
	Name:    "dwd_display_log",
	Comment: "element of the displays of an app line",
	Input:   FromLines,
	OnlyFor: []model.Kind{model.AppLog},
	Memory:  2,
}, slices.Concat(displayLineColumns, []column[appLine]{
	appText(31, "display_type", "why the item was shown", model.AppDisplayType),
	appText(32, "item", "what was shown", model.AppDisplayItem),
	appText(33, "item_type", "the kind of item", model.AppDisplayItemType),
	appNumber(34, "order", "its place among the items shown", model.AppDisplayOrder),
	appNumber(35, "pos_id", "the area of the page that showed it", model.AppDisplayPosition),
}, appSession), func(in *feed, rows *rowWriter[appLine]) {
	in.appLines.subscribe(func(l *appLine) { l.writeElements(rows, l.Displays, l.Display(), len(displayLineColumns)) })
})

// displayLineColumns are the same for all the displays of a line.
var displayLineColumns = slices.Concat(appCommon, appDuringTime, appPage, appTime)
