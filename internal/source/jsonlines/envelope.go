package jsonlines

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source/wrapper"
)

// An envelope is an object that only carries an array of records, as {"Records":[…]} does.

// usualKeys are those of the records in the envelopes of AWS, Azure, Segment and PostHog, in lower case.
var usualKeys = []string{"records", "batch", "logevents"}

// envelopeKey returns the key of the records if head begins with an envelope, and otherwise "".
//
// An event may have an array of objects too, so an object that parses as a record is no envelope.
// The flags play no part, because a file is recognized by its converted text. An event may therefore
// fail to parse only for lack of --field. So under an unusual key, the array must begin with a record,
// and the object must be the only one in the head.
func envelopeKey(head []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(head))
	start, err := decoder.Token()
	if err != nil || start != json.Delim('{') {
		return ""
	}
	members := map[string]json.RawMessage{}
	var arrayKeys []string
	arrays := map[string][]byte{} // each to the end of the head
	for err == nil && decoder.More() {
		token, _ := decoder.Token() // Decode repeats any error
		key, _ := token.(string)
		rest := bytes.TrimLeft(head[decoder.InputOffset():], ":"+space)
		if bytes.HasPrefix(rest, []byte("[")) {
			arrayKeys = append(arrayKeys, key)
			arrays[key] = rest[1:]
		}
		value := json.RawMessage("[]") // stands in for one that the head cuts off
		err = decoder.Decode(&value)
		members[key] = value
	}
	isAlone := errors.Is(err, io.ErrUnexpectedEOF) || len(bytes.Trim(head[decoder.InputOffset():], "}\x00"+space)) == 0
	found := slices.IndexFunc(arrayKeys, func(key string) bool {
		return slices.Contains(usualKeys, strings.ToLower(key)) || isAlone && beginsWithRecord(arrays[key])
	})
	if found < 0 {
		return ""
	}
	object, _ := json.Marshal(members) // each is valid JSON
	if beginsWithRecord(object) {
		return ""
	}
	return arrayKeys[found]
}

// beginsWithRecord reports whether text begins with a JSON object that parses with no flag.
func beginsWithRecord(text []byte) bool {
	var object json.RawMessage
	if json.NewDecoder(bytes.NewReader(text)).Decode(&object) != nil || object[0] != '{' {
		return false
	}
	line := new(converter).convert(nil, object)
	// Detecting fails only on options, and there are none.
	parser, _ := logformat.Detect(line, &logformat.Options{})
	if wrapped, _ := wrapper.Detect(line, &logformat.Options{}); wrapped != nil {
		parser = wrapped
	}
	err := parser.Parse(bytes.TrimSpace(line), new(model.Record))
	return err == nil || model.IsRefusal(err) // a refusal asks how to read the record's date
}

// An unwrapper is a converter that drops the envelopes around records. Any other object passes through.
type unwrapper struct {
	converter
	key        []byte // that of the records, with its quotes
	held       []byte // the current object outside the array, until it is known to be an envelope or not
	inArray    bool
	afterArray bool
}

func (u *unwrapper) convert(out, in []byte) []byte {
	for len(in) > 0 {
		var used int
		if u.inArray {
			out, used = u.stepInArray(out, in)
		} else {
			out, used = u.stepOutside(out, in[:1])
		}
		in = in[used:]
	}
	return out
}

func (u *unwrapper) stepInArray(out, in []byte) (_ []byte, used int) {
	if u.depth == 0 && in[0] == ']' {
		out = u.betweenObjects(out, '\n') // ends any stray text
		*u = unwrapper{key: u.key, afterArray: true, converter: converter{depth: 1}}
		return out, 1
	}
	wasInRecord := u.depth > 0
	u.afterObject = false
	out, used = u.step(out, in)
	if wasInRecord && u.depth == 0 && !u.afterObject { // the record was cut off, and its envelope with it
		u.inArray = false
	}
	return out, used
}

// stepOutside takes one byte.
func (u *unwrapper) stepOutside(out, in []byte) (_ []byte, used int) {
	opensArray := in[0] == '[' && u.depth == 1 && !u.inString
	if opensArray && bytes.HasSuffix(bytes.TrimRight(u.held, ":"+space), u.key) {
		*u = unwrapper{key: u.key, inArray: true}
		return out, 1
	}
	u.held, used = u.step(u.held, in)
	hasEnded := u.depth == 0
	if !hasEnded && len(u.held) < logformat.HeadSize {
		return out, used
	}
	if !u.afterArray {
		out = append(out, u.held...)
	}
	u.held = u.held[:0]
	u.afterArray = u.afterArray && !hasEnded
	return out, used
}
