package logformat

import (
	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// appFields gives the fields of an app line by the normalized form of their paths.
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
		fields[normalizeName(path)] = field
	}
	return fields
}()

var appLog = &producer{
	name: "app log", flags: "app", kind: model.AppLog,
	signature: `common page|start|err|actions|displays`,
	roles:     roleNames{roleTime: "ts", roleUser: "common.uid", roleDevice: "common.mid", roleOS: "common.os"},
}

// The types of the events of app logs.
var (
	eventPageView = []byte("page_view")
	eventStart    = []byte("start")
	eventError    = []byte("error")
	eventAction   = []byte("action")
	eventDisplay  = []byte("display")
)

// An appParser reads app logs: JSON with common, ts, and any of page, start, actions, displays and err.
// What the dwd_ tables need goes into the record's payload, and any other key into its properties.
type appParser struct {
	jsonReader
	app       model.App
	hasCommon bool
	hasList   bool // actions or displays
	printable bool // the line is, so only the texts that were unescaped need cleaning
	texts     model.Cleaner
	payload   []byte
}

func (p *appParser) Info() Info {
	info := p.jsonInfo(p.producer.name)
	info.Mapping = append(info.Mapping, [2]string{"page", "page.page_id and page.item"})
	return info
}

func (p *appParser) hasNeededKeys(line []byte) bool {
	return p.read(line) == nil && p.hasCommon && (p.app.Parts != 0 || p.hasList)
}

func (p *appParser) Parse(line []byte, r *model.Record) error {
	if err := p.read(line); err != nil {
		return err
	}
	if !p.hasCommon {
		return p.reject("the line has no common, as the others of this app log have", 0)
	}
	if err := p.build(line, r); err != nil {
		return err
	}
	r.Event, r.Request = p.eventAndPage()
	if r.Event == nil {
		return p.reject("the line has none of page, start, actions, displays and err", 0)
	}
	// Only the table of errors has the two lists as text.
	for _, list := range [...]model.AppField{model.AppActionsJSON, model.AppDisplaysJSON} {
		if p.app.Parts&model.HasError == 0 {
			p.app.Fields[list] = nil
		}
		p.app.Fields[list] = p.texts.Text(p.app.Fields[list])
	}
	p.payload = p.app.AppendPayload(p.payload[:0])
	r.Payload = p.payload
	return nil
}

// eventAndPage returns the type of the line's event, or nil, and its page if it is a page view.
func (p *appParser) eventAndPage() (event, page []byte) {
	switch a := &p.app; {
	case a.Parts&model.HasPage != 0:
		page = a.Fields[model.AppPage]
		if item := a.Fields[model.AppItem]; len(item) > 0 {
			page = p.join(page, "?item=", item)
		}
		return eventPageView, page
	case a.Parts&model.HasStart != 0:
		return eventStart, nil
	case a.Parts&model.HasError != 0:
		return eventError, nil
	case len(a.Actions) > 0:
		return eventAction, nil
	case len(a.Displays) > 0:
		return eventDisplay, nil
	default:
		return nil, nil
	}
}

// read fills p.app and the fields from a line, in one pass.
func (p *appParser) read(line []byte) error {
	if err := p.beginJSONLine(line); err != nil {
		return err
	}
	a := &p.app
	*a = model.App{Actions: a.Actions[:0], Displays: a.Displays[:0]}
	p.hasCommon, p.hasList = false, false
	p.printable = bytesutil.Printable(line)
	p.texts.Reset()
	expected := &p.root.firstChild
	for more := p.enter('{'); more; more = p.more('{') {
		k := p.readKey(p.root, expected)
		expected = &k.next
		switch k.normalized {
		case "common":
			p.hasCommon = p.readObject(k)
		case "start":
			p.readPart(k, model.HasStart)
		case "page":
			p.readPart(k, model.HasPage)
		case "err":
			p.readPart(k, model.HasError)
		case "actions":
			a.Fields[model.AppActionsJSON] = p.readElements(k, &a.Actions, a.Action())
		case "displays":
			a.Fields[model.AppDisplaysJSON] = p.readElements(k, &a.Displays, a.Display())
		default:
			p.readValue(k)
		}
	}
	return p.endJSONLine()
}

func (p *appParser) readPart(k *jsonKey, part model.AppParts) {
	if p.readObject(k) {
		p.app.Parts |= part
	}
}

// skipNull steps over a value that is null or empty. Any other that does not open with bracket is a problem.
func (p *appParser) skipNull(bracket byte) (skipped bool) {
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

// readObject reads the object whose key is parent, and reports whether there was one.
func (p *appParser) readObject(parent *jsonKey) bool {
	if p.skipNull('{') {
		return false
	}
	membersBefore := len(p.properties.members)
	p.openObject(parent)
	expected := &parent.firstChild
	for more := p.enter('{'); more; more = p.more('{') {
		k := p.readKey(parent, expected)
		expected = &k.next
		if !k.isAppField {
			p.readValue(k)
			continue
		}
		text, escaped := p.value()
		if escaped {
			text = p.unescape(text)
		}
		if field := p.fieldOf(k); field != 0 {
			p.fields[field] = text
		}
		if escaped || !p.printable {
			text = p.texts.Text(text)
		}
		p.app.Fields[k.appField] = text
	}
	if len(p.properties.members) == membersBefore+1 { // it has no property, which is usual
		p.properties.members = p.properties.members[:membersBefore]
	} else {
		p.closeObject()
	}
	return true
}

// readElements adds the objects of an array to list, and returns the array's text.
// Element is the part of p.app.Fields that each object is read into.
func (p *appParser) readElements(k *jsonKey, list *model.AppList, element [][]byte) []byte {
	if p.skipNull('[') {
		return nil
	}
	p.hasList = true
	start := p.pos
	membersBefore := len(p.properties.members)
	for more := p.enter('['); more; more = p.more('[') {
		clear(element)
		p.readObject(k)
		*list = list.Append(element)
	}
	text := p.data[start:p.pos]
	if len(p.properties.members) > membersBefore { // an element has a key that no table holds, so keep the whole array
		p.properties.members = p.properties.members[:membersBefore]
		p.addMember(k, 0, text)
	}
	return text
}
