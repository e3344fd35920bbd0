package tables

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

var _ = registerRows(Table{
	Name:    "dwd_action_log",
	Comment: "element of the actions of an app line",
	Input:   FromLines,
	OnlyFor: []model.Kind{model.AppLog},
	Memory:  1,
}, slices.Concat(actionLineColumns, []column[appLine]{
	appText(31, "action_id", "what the user did", model.AppActionID),
	appText(32, "item", "what it was done to", model.AppActionItem),
	appText(33, "item_type", "the kind of item", model.AppActionItemType),
	appNumber(34, "ts", "the time of the action, in milliseconds since 1970", model.AppActionTime),
}, appSession), func(in *feed, rows *rowWriter[appLine]) {
	in.appLines.subscribe(func(l *appLine) { l.writeElements(rows, l.Actions, l.Action(), len(actionLineColumns)) })
})

// actionLineColumns are the same for all the actions of a line.
var actionLineColumns = slices.Concat(appCommon, appDuringTime, appPage)
