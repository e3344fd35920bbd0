package logformat

import (
	"github.com/clickmill/clickmill/internal/model"
)

// appFields gives the fields of an app line by the plainName of their paths.
var appFields = func() map[string]model.AppField {
	fields := map[string]model.AppField{}
	for path, field := range map[string]model.AppField{
		"common.ar": model.AppArea, "common.ba": model.AppBrand, "common.ch": model.AppChannel,
		"common.is_new": model.AppIsNew, "common.md": model.AppModel, "common.mid": model.AppDevice,
		"common.os": model.AppOS, "common.uid": model.AppUser, "common.vc": model.AppVersion, "common.sid": model.AppSession,

		"page.during_time": model.AppDuringTime, "page.item": model.AppItem, "page.item_type": model.AppItemType,
		"page.last_page_id": model.AppLastPage, "page.page_id": model.AppPage, "page.source_type": model.AppSourceType,

		"start.entry": model.AppEntry, "start.loading_time": model.AppLoadingTime, "start.open_ad_id": model.AppAd,
		"start.open_ad_ms": model.AppAdMillis, "start.open_ad_skip_ms": model.AppAdSkipMillis,

		"err.error_code": model.AppErrorCode, "err.msg": model.AppErrorMessage,

		"actions.action_id": model.AppActionID, "actions.item": model.AppActionItem,
		"actions.item_type": model.AppActionItemType, "actions.ts": model.AppActionTime,

		"displays.display_type": model.AppDisplayType, "displays.item": model.AppDisplayItem,
		"displays.item_type": model.AppDisplayItemType, "displays.order": model.AppDisplayOrder,
		"displays.pos_id": model.AppDisplayPosition,
	} {
		fields[plainName(path)] = field
	}
	return fields
}()

var appNames = newVocabulary(map[role]string{roleTime: "ts"})

// The types of the events of app logs.
var (
	eventPageView = []byte("page_view")
	eventStart    = []byte("start")
	eventError    = []byte("error")
	eventAction   = []byte("action")
	eventDisplay  = []byte("display")
)

// appParser reads app logs: JSON with common, ts, and any of page, start, actions, displays and err.
type appParser struct {
	jsonRow
	app       model.App
	hasCommon bool
	hasList   bool
	printable bool // the line is, so only what was unescaped needs cleaning
	texts     model.Cleaner
	payload   []byte
}

func openApp(c *config) lineParser { return &appParser{jsonRow: newJSONRow(c, &c.app)} }

func (p *appParser) Info() Info {
	info := p.info("app log")
	info.Mapping = append(info.Mapping,
		[2]string{"user", "common.uid, else common.mid"}, [2]string{"page", "page.page_id and page.item"})
	return info
}

func (p *appParser) claims(line []byte) bool {
	return p.read(line) == nil && p.hasCommon && (p.app.Parts != 0 || p.hasList)
}

func (p *appParser) Parse(line []byte, r *model.Record) error {
	if err := p.read(line); err != nil {
		return err
	}
	if !p.hasCommon {
		return p.reject("the line has no common, as the others of this app log have", 0)
	}
	if err := p.fillEvent(line, r); err != nil {
		return err
	}
	a := &p.app
	switch r.Request = nil; {
	case a.Parts&model.HasPage != 0:
		r.Event, r.Request = eventPageView, a.Fields[model.AppPage]
		if item := a.Fields[model.AppItem]; len(item) > 0 {
			r.Request = p.join(r.Request, "?item=", item)
		}
	case a.Parts&model.HasStart != 0:
		r.Event = eventStart
	case a.Parts&model.HasError != 0:
		r.Event = eventError
	case len(a.Actions) > 0:
		r.Event = eventAction
	case len(a.Displays) > 0:
		r.Event = eventDisplay
	default:
		return p.reject("the line has none of page, start, actions, displays and err", 0)
	}
	if r.User == nil {
		if r.User = a.Fields[model.AppUser]; !hasValue(r.User) || string(r.User) == `""` {
			r.User = a.Fields[model.AppDevice]
		}
	}
	for _, list := range [...]model.AppField{model.AppActionsJSON, model.AppDisplaysJSON} {
		if a.Parts&model.HasError == 0 {
			a.Fields[list] = nil
		}
		a.Fields[list] = p.texts.Text(a.Fields[list])
	}
	p.payload = a.AppendPayload(p.payload[:0])
	r.Kind, r.Payload = model.AppLog, p.payload
	return nil
}

// read fills the app and the cells from a line, in one pass.
func (p *appParser) read(line []byte) error {
	if err := p.begin(line); err != nil {
		return err
	}
	a := &p.app
	*a = model.App{Actions: a.Actions[:0], Displays: a.Displays[:0]}
	p.hasCommon, p.hasList, p.printable = false, false, model.Printable(line)
	p.texts.Reset()
	guess := &p.root.first
	for ok := p.enter('{'); ok; ok = p.more('{') {
		k := p.member(p.root, guess)
		guess = &k.next
		switch k.plain {
		case "common":
			p.hasCommon = p.part(k)
		case "start":
			a.Parts |= partIf(p.part(k), model.HasStart)
		case "page":
			a.Parts |= partIf(p.part(k), model.HasPage)
		case "err":
			a.Parts |= partIf(p.part(k), model.HasError)
		case "actions":
			a.Fields[model.AppActionsJSON] = p.elements(k, &a.Actions, a.Action())
		case "displays":
			a.Fields[model.AppDisplaysJSON] = p.elements(k, &a.Displays, a.Display())
		default:
			p.field(k)
		}
	}
	return p.finish()
}

func partIf(present bool, part model.AppParts) model.AppParts {
	if present {
		return part
	}
	return 0
}

// null steps over a value that does not open with bracket, which only null may do.
func (p *appParser) null(bracket byte) bool {
	if p.peek() == bracket {
		return false
	}
	start := p.pos
	if text, _ := p.value(); len(text) > 0 {
		p.pos = start
		p.fail("in an app log, common, page, start and err are objects, and actions and displays are arrays of objects")
	}
	return true
}

// part reads an object of fields, and reports whether there was one.
func (p *appParser) part(parent *key) bool {
	if p.null('{') {
		return false
	}
	guess := &parent.first
	for ok := p.enter('{'); ok; ok = p.more('{') {
		k := p.member(parent, guess)
		guess = &k.next
		if !k.isAppField {
			p.field(k)
			continue
		}
		text, escaped := p.value()
		if escaped {
			text = p.unescape(text)
		}
		if len(k.bindings) > 0 {
			p.fill(k, text)
		}
		if escaped || !p.printable {
			text = p.texts.Text(text)
		}
		p.app.Fields[k.appField] = text
	}
	return true
}

// elements adds the objects of an array to list, by way of their place among the fields. It returns the array's text.
func (p *appParser) elements(k *key, list *model.AppList, element [][]byte) []byte {
	if p.null('[') {
		return nil
	}
	p.hasList = true
	start := p.pos
	for ok := p.enter('['); ok; ok = p.more('[') {
		clear(element)
		p.part(k)
		*list = list.Append(element)
	}
	return p.data[start:p.pos]
}
