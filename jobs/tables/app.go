package tables

import (
	"math"
	"slices"
	"strconv"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
)

// An appColumn is a column of the dwd_ tables, and the field that fills it.
type appColumn struct {
	table.Column
	field model.AppField
}

// appLineTime is the field of the line's own ts, which the record holds.
const appLineTime = model.AppFields

func appText(name string, field model.AppField, comment string) appColumn {
	return appColumn{table.Column{Name: name, Type: table.String, Comment: comment}, field}
}

func appNumber(name string, field model.AppField, comment string) appColumn {
	return appColumn{table.Column{Name: name, Type: table.BigInt, Comment: comment}, field}
}

var (
	appCommon = []appColumn{
		appText("area_code", model.AppArea, "the region (common.ar)"),
		appText("brand", model.AppBrand, "the brand of the device (common.ba)"),
		appText("channel", model.AppChannel, "where the app was installed from (common.ch)"),
		appText("is_new", model.AppIsNew, "1 on the first day of use, as the app reports it"),
		appText("model", model.AppModel, "the model of the device (common.md)"),
		appText("mid_id", model.AppDevice, "the id of the device (common.mid)"),
		appText("os", model.AppOS, "the operating system"),
		appText("user_id", model.AppUser, "the user who is logged in (common.uid)"),
		appText("version_code", model.AppVersion, "the version of the app (common.vc)"),
	}
	appPage = []appColumn{
		appNumber("during_time", model.AppDuringTime, "milliseconds on the page, as the app reports them"),
		appText("page_item", model.AppItem, "what the page shows (page.item)"),
		appText("page_item_type", model.AppItemType, "the kind of page_item (page.item_type)"),
		appText("last_page_id", model.AppLastPage, "the page before this one"),
		appText("page_id", model.AppPage, "the page"),
		appText("source_type", model.AppSourceType, "what led to the page"),
	}
	appStart = []appColumn{
		appText("entry", model.AppEntry, "how the app was opened"),
		appNumber("loading_time", model.AppLoadingTime, "milliseconds that the app took to load"),
		appText("open_ad_id", model.AppAd, "the advertisement shown at the start"),
		appNumber("open_ad_ms", model.AppAdMillis, "milliseconds for which it played"),
		appNumber("open_ad_skip_ms", model.AppAdSkipMillis, "milliseconds after which it was skipped"),
	}
	appTime    = []appColumn{appNumber("ts", appLineTime, "the time of the line, in milliseconds since 1970")}
	appSession = []appColumn{appText("session_id", model.AppSession, "the session as the app counts it (common.sid)")}
)

// The places of the tables in AppTables.
const (
	appStartTable = iota
	appPageTable
	appActionTable
	appDisplayTable
	appErrorTable
)

var appDeclarations = [...]struct {
	name, comment string
	columns       []appColumn
}{
	appStartTable: {"dwd_start_log", "app line with start", slices.Concat(appCommon, appStart, appTime, appSession)},
	appPageTable:  {"dwd_page_log", "app line with page", slices.Concat(appCommon, appPage, appTime, appSession)},
	appActionTable: {"dwd_action_log", "element of the actions of an app line", slices.Concat(appCommon, appPage, []appColumn{
		appText("action_id", model.AppActionID, "what the user did"),
		appText("item", model.AppActionItem, "what it was done to"),
		appText("item_type", model.AppActionItemType, "the kind of item"),
		appNumber("ts", model.AppActionTime, "the time of the action, in milliseconds since 1970"),
	}, appSession)},
	appDisplayTable: {"dwd_display_log", "element of the displays of an app line", slices.Concat(appCommon, appPage, appTime, []appColumn{
		appText("display_type", model.AppDisplayType, "why the item was shown"),
		appText("item", model.AppDisplayItem, "what was shown"),
		appText("item_type", model.AppDisplayItemType, "the kind of item"),
		appNumber("order", model.AppDisplayOrder, "its place among the items shown"),
		appNumber("pos_id", model.AppDisplayPosition, "the area of the page that showed it"),
	}, appSession)},
	appErrorTable: {"dwd_error_log", "app line with err", slices.Concat(appCommon, appPage[1:], appStart, []appColumn{
		appText("actions", model.AppActionsJSON, "the actions of the line, as JSON"),
		appText("displays", model.AppDisplaysJSON, "the displays of the line, as JSON"),
	}, appTime, []appColumn{
		appText("error_code", model.AppErrorCode, "the code of the error"),
		appText("msg", model.AppErrorMessage, "the message of the error"),
	}, appSession)},
}

// AppTables are the tables that only app logs fill: start, page, action, display and error.
var AppTables = func() (schemas []*table.Schema) {
	for _, declared := range appDeclarations {
		schema := &table.Schema{Name: declared.name, Comment: declared.comment}
		for _, column := range declared.columns {
			schema.Columns = append(schema.Columns, column.Column)
		}
		schemas = append(schemas, schema)
	}
	return schemas
}()

// AppRows writes the rows that app lines have in AppTables.
type AppRows struct {
	tables []table.Rows
	app    model.App
	millis int64
	row    []table.Value
}

// NewAppRows returns an AppRows that writes to tables, which are in the order of AppTables.
func NewAppRows(tables []table.Rows) *AppRows { return &AppRows{tables: tables} }

// Add writes the rows of one record. Those of other kinds of log have none.
func (a *AppRows) Add(r *model.Record) {
	if r.Kind != model.AppLog {
		return
	}
	a.app.SetPayload(r.Payload)
	a.millis = r.Time / 1e6
	if a.app.Parts&model.HasStart != 0 {
		a.write(appStartTable, 0)
	}
	if a.app.Parts&model.HasPage != 0 {
		a.write(appPageTable, 0)
	}
	a.writeEach(appActionTable, len(appCommon)+len(appPage), a.app.Actions, a.app.Action())
	a.writeEach(appDisplayTable, len(appCommon)+len(appPage)+len(appTime), a.app.Displays, a.app.Display())
	if a.app.Parts&model.HasError != 0 {
		a.write(appErrorTable, 0)
	}
}

// writeEach writes a row for each element, whose first shared cells come from the line.
func (a *AppRows) writeEach(to, shared int, list model.AppList, element [][]byte) {
	for kept := 0; len(list) > 0; kept = shared {
		list = list.Next(element)
		a.write(to, kept)
	}
}

// write writes a row whose first kept cells are those of the row before it.
func (a *AppRows) write(to, kept int) {
	columns := appDeclarations[to].columns
	a.row = slices.Grow(a.row, max(len(columns)-len(a.row), 0))[:len(columns)]
	a.row[0].Same = kept
	for i := kept; i < len(columns); i++ {
		switch column, cell := &columns[i], &a.row[i]; {
		case column.field == appLineTime:
			cell.Number = a.millis
		case column.Type == table.BigInt:
			cell.Number = appBigInt(a.app.Fields[column.field])
		default:
			cell.Text = a.app.Fields[column.field]
		}
	}
	a.tables[to].Write(a.row)
}

// appBigInt casts as Hive does: a fraction is dropped, and what is no number is NULL.
func appBigInt(text []byte) int64 {
	if len(text) == 0 {
		return table.Null
	}
	if n, err := strconv.Atoi(string(text)); err == nil {
		return int64(n)
	}
	if f, err := strconv.ParseFloat(string(text), 64); err == nil && math.Abs(f) < math.MaxInt64 {
		return int64(f)
	}
	return table.Null
}
