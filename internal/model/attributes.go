package model

// An Attribute is a field that only some logs have. Its number is stored, so add new ones at the end.
type Attribute uint8

// The attributes of a record.
const (
	EventID       Attribute = iota + 1 // the tracker's id of the event
	Properties                         // a JSON object of the fields that fill no role
	RequestMillis                      // how long the request took, as a decimal number
	Revenue                            // a decimal number

	// Headers that say what a request was for.
	ContentType
	SecPurpose
	SecFetchDest
	RequestedWith

	CaseInsensitivePath // present, with any text, if the server ignores the letter case of paths

	// What a tracker or a CDN has worked out by itself.
	Source
	Medium
	Campaign
	Term
	Content
	Browser
	OS
	DeviceType
	Country
	Region
	City

	AddrHash // on every line that --anonymize has changed: the pseudonym of its whole address, or empty
)

// Attributes is a list of attributes with their texts, in its stored form. A
// line that has none pays nothing for them.
type Attributes []byte

// Add returns the list with one more attribute. A nil text adds nothing.
func (a Attributes) Add(attribute Attribute, text []byte) Attributes {
	if text == nil {
		return a
	}
	return appendTexts(append(a, byte(attribute)), text)
}

// Get returns the first text of an attribute, or nil.
func (a Attributes) Get(wanted Attribute) []byte {
	for len(a) > 0 {
		attribute, text, rest := a.Cut()
		if attribute == wanted {
			return text
		}
		a = rest
	}
	return nil
}

// Cut returns the first attribute of a list that is not empty, and the others.
func (a Attributes) Cut() (attribute Attribute, text []byte, rest Attributes) {
	text, rest = cutText(a[1:])
	return Attribute(a[0]), text, rest
}
