package model

// An AppField is one of the values of an app line.
type AppField uint8

// The fields of a line, group by group, each in the order of its tables' columns.
const (
	AppArea AppField = iota
	AppBrand
	AppChannel
	AppIsNew
	AppModel
	AppDevice
	AppOS
	AppUser
	AppVersion

	AppDuringTime
	AppItem
	AppItemType
	AppLastPage
	AppPage
	AppSourceType

	AppEntry
	AppLoadingTime
	AppAd
	AppAdMillis
	AppAdSkipMillis

	AppActionsJSON // these two are kept only with an error
	AppDisplaysJSON
	AppErrorCode
	AppErrorMessage
	AppSession

	// AppLineFields is the number of fields that a line has once. Those of the elements of its lists follow.
	AppLineFields
)

// The fields of an action, then those of a display.
const (
	AppActionID = AppLineFields + iota
	AppActionItem
	AppActionItemType
	AppActionTime

	AppDisplayType
	AppDisplayItem
	AppDisplayItemType
	AppDisplayOrder
	AppDisplayPosition

	AppFields // how many there are
)

// AppParts says which objects a line has.
type AppParts uint8

// The objects that a line may have.
const (
	HasStart AppParts = 1 << iota
	HasPage
	HasError
)

// An App is what a Record's Payload holds of an app line. Its texts are clean,
// and numbers are kept as their text.
type App struct {
	Parts    AppParts
	Fields   [AppFields][]byte
	Actions  AppList
	Displays AppList
}

// AppendPayload appends the stored form of a. Changing it changes the warehouse's format.
func (a *App) AppendPayload(dst []byte) []byte {
	dst = append(dst, byte(a.Parts))
	dst = appendTexts(dst, a.Fields[:AppLineFields]...)
	dst = appendTexts(dst, a.Actions)
	return append(dst, a.Displays...)
}

// SetPayload is the reverse of AppendPayload.
func (a *App) SetPayload(payload []byte) {
	a.Parts = AppParts(payload[0])
	lists := cutTexts(a.Fields[:AppLineFields], payload[1:])
	a.Actions, a.Displays = cutText(lists)
}

// Action returns the part of Fields that holds one element of Actions at a time.
func (a *App) Action() [][]byte { return a.Fields[AppActionID:AppDisplayType] }

// Display is the same for Displays.
func (a *App) Display() [][]byte { return a.Fields[AppDisplayType:] }

// An AppList holds elements that have the same fields.
type AppList []byte

// Append adds an element.
func (l AppList) Append(element [][]byte) AppList { return appendTexts(l, element...) }

// Next fills element from the first of a list that is not empty, and returns the others.
func (l AppList) Next(element [][]byte) AppList { return cutTexts(element, l) }
