package tables

import (
	"github.com/clickmill/clickmill/internal/model"
)

// An appLine is a line of an app log, with its payload decoded.
type appLine struct {
	model.App
	millis int64
}

// The columns that several dwd_ tables have. They take the ids up to 30, and each table numbers its own from 31.
var (
	appCommon = []column[appLine]{
		appText(1, "area_code", "the region (common.ar)", model.AppArea),
		appText(2, "brand", "the brand of the device (common.ba)", model.AppBrand),
		appText(3, "channel", "where the app was installed from (common.ch)", model.AppChannel),
		appText(4, "is_new", "1 on the first day of use, as the app reports it", model.AppIsNew),
		appText(5, "model", "the model of the device (common.md)", model.AppModel),
		appText(6, "mid_id", "the id of the device (common.mid)", model.AppDevice),
		appText(7, "os", "the operating system", model.AppOS),
		appText(8, "user_id", "the user who is logged in (common.uid)", model.AppUser),
		appText(9, "version_code", "the version of the app (common.vc)", model.AppVersion),
	}
	appDuringTime = []column[appLine]{
		appNumber(10, "during_time", "milliseconds on the page, as the app reports them", model.AppDuringTime),
	}
	appPage = []column[appLine]{
		appText(11, "page_item", "what the page shows (page.item)", model.AppItem),
		appText(12, "page_item_type", "the kind of page_item (page.item_type)", model.AppItemType),
		appText(13, "last_page_id", "the page before this one", model.AppLastPage),
		appText(14, "page_id", "the page", model.AppPage),
		appText(15, "source_type", "what led to the page", model.AppSourceType),
	}
	appStart = []column[appLine]{
		appText(16, "entry", "how the app was opened", model.AppEntry),
		appNumber(17, "loading_time", "milliseconds that the app took to load", model.AppLoadingTime),
		appText(18, "open_ad_id", "the advertisement shown at the start", model.AppAd),
		appNumber(19, "open_ad_ms", "milliseconds for which it played", model.AppAdMillis),
		appNumber(20, "open_ad_skip_ms", "milliseconds after which it was skipped", model.AppAdSkipMillis),
	}
	appTime = []column[appLine]{
		bigint(21, "ts", "the time of the line, in milliseconds since 1970", func(l *appLine) int64 { return l.millis }),
	}
	appSession = []column[appLine]{appText(22, "session_id", "the session as the app counts it (common.sid)", model.AppSession)}
)

func appText(id int, name, comment string, field model.AppField) column[appLine] {
	return text(id, name, comment, func(l *appLine) []byte { return l.Fields[field] })
}

func appNumber(id int, name, comment string, field model.AppField) column[appLine] {
	return bigint(id, name, comment, func(l *appLine) int64 { return castToBigInt(l.Fields[field]) })
}

// rowForEachLineWith starts a table that has a row for each line with a certain part.
func rowForEachLineWith(part model.AppParts) func(*feed, *rowWriter[appLine]) {
	return func(in *feed, rows *rowWriter[appLine]) {
		in.appLines.subscribe(func(l *appLine) {
			if l.Parts&part != 0 {
				rows.write(l)
			}
		})
	}
}

// writeElements writes a row for each element of a list, which it decodes into
// fields. The rows' first lineColumns columns come from the line, and so repeat.
func (l *appLine) writeElements(rows *rowWriter[appLine], list model.AppList, fields [][]byte, lineColumns int) {
	repeated := 0
	for len(list) > 0 {
		list = list.Next(fields)
		rows.writeRepeating(l, repeated)
		repeated = lineColumns
	}
}
