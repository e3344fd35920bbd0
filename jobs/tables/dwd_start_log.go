package tables

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

var _ = registerRows(Table{
	Name:    "dwd_start_log",
	Comment: "app line with start",
	Input:   FromLines,
	OnlyFor: []model.Kind{model.AppLog},
	Memory:  1,
}, slices.Concat(appCommon, appStart, appTime, appSession), rowForEachLineWith(model.HasStart))
