package tables

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

var _ = registerRows(Table{
	Name:    "dwd_error_log",
	Comment: "app line with err",
	Input:   FromLines,
	OnlyFor: []model.Kind{model.AppLog},
	Memory:  1,
}, slices.Concat(appCommon, appPage, appStart, []column[appLine]{
	appText(31, "actions", "the actions of the line, as JSON", model.AppActionsJSON),
	appText(32, "displays", "the displays of the line, as JSON", model.AppDisplaysJSON),
}, appTime, []column[appLine]{
	appText(33, "error_code", "the code of the error", model.AppErrorCode),
	appText(34, "msg", "the message of the error", model.AppErrorMessage),
}, appSession), rowForEachLineWith(model.HasError))
