package tables

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

var _ = registerRows(Table{
	Name:    "dwd_page_log",
	Comment: "app line with page",
	Input:   FromLines,
	OnlyFor: []model.Kind{model.AppLog},
	Memory:  2,
}, slices.Concat(appCommon, appDuringTime, appPage, appTime, appSession), rowForEachLineWith(model.HasPage))
