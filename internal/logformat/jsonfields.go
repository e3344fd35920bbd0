package logformat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// Limits on what a parser remembers of keys, which a log may make up as it goes.
const (
	maxKeys       = 4096
	maxKeySize    = 256
	maxJSONFields = 2 * maxKeys
)

// A jsonKey is a member's name at one place in a log's JSON, and what it means
// there. The keys of a log form a tree, so that each name is looked up only once.
type jsonKey struct {
	opening    string // "name":
	hasEscape  bool
	path       string
	normalized string // the path
	field      int    // its number in the layout, or 0
	needsField bool   // it could fill a role, but has had no value for one yet
	kept       bool   // --keep-field names it, or an object around it

	isObject       bool // if its value is an object, the members may have a meaning
	isKeyValueList bool
	isAppField     bool
	appField       model.AppField

	children map[string]*jsonKey
	// Lines mostly repeat the order of the one before, so these are tried first.
	firstChild, next *jsonKey
}

// A jsonReader fills a recordBuilder's fields from JSON objects. It adds a field
// to the layout for each key that could fill a role, when it first meets that key.
type jsonReader struct {
	recordBuilder
	jsonCursor
	root     *jsonKey
	keyCount int
	// hasUnknownKey is set if the current line has a key that could fill no role.
	hasUnknownKey bool
}

// newJSONReader returns a reader that adds to l, so l must not be shared.
func newJSONReader(f *format, l *layout) jsonReader {
	return jsonReader{recordBuilder: newRecordBuilder(f, l), root: &jsonKey{}}
}

// jsonInfo describes a format of JSON Lines.
func (j *jsonReader) jsonInfo(name string) Info {
	info := j.info(name)
	info.Splittable = true
	info.Extra = j.extra // any later line may have them
	return info
}

// resetLayout forgets all keys, and starts again with the named columns.
func (j *jsonReader) resetLayout(names []string) {
	j.setLayout(j.newLayout(names))
	j.root = &jsonKey{}
	j.keyCount = 0
}

// beginRecord makes the fields of JSON members NULL.
func (j *jsonReader) beginRecord() {
	if j.keyCount >= maxKeys {
		j.resetLayout(j.layout.names)
	}
	j.beginLine()
	j.properties.reset()
	j.hasUnknownKey = false
	clear(j.fields[j.properties.flatColumns:])
}

// beginJSONLine starts on a line. The lines of a JSON array with an object on each are taken too.
func (j *jsonReader) beginJSONLine(line []byte) error {
	j.jsonCursor = jsonCursor{data: line}
	if j.peek() != '{' {
		rest := bytes.TrimLeft(line, "[], \t"+byteOrderMark)
		if len(rest) == 0 || isComment(rest) || bytesutil.HasPrefix(rest, "//") {
			return ErrSkip
		}
		j.pos = len(line) - len(rest)
	}
	j.beginRecord()
	return nil
}

// endJSONLine rejects the line if it was not one object.
func (j *jsonReader) endJSONLine() error {
	if j.pos < len(j.data) && len(bytes.Trim(j.data[j.pos:], "], \t\r")) > 0 {
		j.fail(reasonNotJSON)
	}
	if j.problem != "" {
		return j.reject(j.problem, j.problemAt)
	}
	j.properties.needsRepair = j.properties.needsRepair || j.irregular
	return nil
}

// readKey reads the name of a member of parent. Expected points to the key that
// stood at this place in the last line, and is updated.
func (j *jsonReader) readKey(parent *jsonKey, expected **jsonKey) *jsonKey {
	j.peek()
	if k := *expected; k != nil && bytesutil.HasPrefix(j.data[j.pos:], k.opening) {
		j.pos += len(k.opening)
		j.irregular = j.irregular || k.hasEscape
		return k
	}
	k := j.childKey(parent, j.key())
	if j.keyCount < maxKeys && len(k.opening) <= maxKeySize {
		*expected = k
	}
	return k
}

// childKey returns the key of a member of parent. The name is as logged, with its escapes.
func (j *jsonReader) childKey(parent *jsonKey, name []byte) *jsonKey {
	if k := parent.children[string(name)]; k != nil {
		return k
	}
	k := &jsonKey{opening: `"` + string(name) + `":`, kept: parent.kept, hasEscape: bytes.IndexByte(name, '\\') >= 0}
	if len(k.opening) > maxKeySize {
		return k // with no meaning
	}
	k.path = string(j.unescape(name))
	if parent != j.root {
		k.path = parent.path + "." + k.path
	}
	j.describeKey(k)
	if j.keyCount < maxKeys {
		if parent.children == nil {
			parent.children = map[string]*jsonKey{}
		}
		parent.children[string(name)] = k
		j.keyCount++
	}
	return k
}

func (j *jsonReader) describeKey(k *jsonKey) {
	k.normalized = normalizeName(k.path)
	k.kept = k.kept || j.kept[k.normalized]
	k.isObject = j.objects[k.normalized]
	k.isKeyValueList = k.isObject && slices.Contains(strings.Fields(j.producer.keyValueLists), k.path)
	k.appField, k.isAppField = appFields[k.normalized]
	k.needsField = len(j.bindings[k.normalized]) > 0
}

// fieldOf returns the number of k's field, or 0 if it could fill no role.
func (j *jsonReader) fieldOf(k *jsonKey) int {
	if k.needsField {
		j.addField(k)
	}
	return k.field
}

func (j *jsonReader) addField(k *jsonKey) {
	k.needsField = false
	if len(j.fields)-j.properties.flatColumns < maxJSONFields {
		k.field = j.layout.add(j.format, k.path)
		j.fields = append(j.fields, nil)
		j.source = j.layout.best
	}
}

// readMembers reads the object at the cursor, whose key is parent.
func (j *jsonReader) readMembers(parent *jsonKey) {
	expected := &parent.firstChild
	for more := j.enter('{'); more; more = j.more('{') {
		k := j.readKey(parent, expected)
		expected = &k.next
		j.readValue(k)
	}
}

// addMember notes a member for the properties. See jsonMember for what nil means.
func (j *jsonReader) addMember(k *jsonKey, field int, value []byte) {
	if j.hasProperties() {
		j.properties.members = append(j.properties.members, jsonMember{k, field, value})
	}
}

func (j *jsonReader) openObject(k *jsonKey) { j.addMember(k, 0, nil) }
func (j *jsonReader) closeObject()          { j.addMember(nil, 0, nil) }

// readValue reads the value of k, which is at the cursor.
func (j *jsonReader) readValue(k *jsonKey) {
	first := j.peek()
	start := j.pos
	switch {
	case first == '{' && k.isObject:
		j.openObject(k)
		j.readMembers(k)
		j.closeObject()
		return
	case first == '[' && k.isKeyValueList:
		j.readKeyValueList(k)
		return
	case first == '"' && k.isObject && bytesutil.HasPrefix(j.data[start+1:], "{"): // as tables with a column of JSON export it
		text, _ := j.quoted()
		if j.readEmbedded(k, j.unescape(text)) {
			return
		}
		j.pos = start
	}

	field := j.fieldOf(k)
	switch {
	case field == 0 || first == '{':
		field = 0
		j.hasUnknownKey = true
		j.value()
	case first == '[':
		j.fields[field] = j.readList(field)
	default:
		j.fields[field] = j.readScalar()
	}
	j.addMember(k, field, j.data[start:j.pos])
}

// readScalar reads a value, and decodes it if it is a string with escapes.
func (j *jsonReader) readScalar() []byte {
	text, escaped := j.value()
	if escaped {
		text = j.unescape(text)
	}
	return text
}

// readEmbedded reads text as the value of k, if it is a JSON object.
func (j *jsonReader) readEmbedded(k *jsonKey, text []byte) (isObject bool) {
	if !isJSONObject(text) {
		return false
	}
	outer := j.jsonCursor
	j.jsonCursor = jsonCursor{data: text}
	j.readValue(k)
	j.properties.needsRepair = j.properties.needsRepair || j.irregular
	j.jsonCursor = outer
	return true
}

// readList reads the values of a header that Caddy logs as an array, and joins them as HTTP does.
func (j *jsonReader) readList(field int) (joined []byte) {
	separator := ", "
	if slices.Contains(j.layout.columns[field].roles, roleCookies) {
		separator = "; "
	}
	start := len(j.buf)
	for more := j.enter('['); more; more = j.more('[') {
		text, _ := j.value()
		if joined != nil {
			j.buf = append(j.buf, separator...)
		}
		j.buf = append(j.buf, text...)
		joined = j.buf[start:]
	}
	return j.unescape(joined)
}

// readKeyValueList reads GA4's [{"key":"a","value":{"string_value":"b","int_value":null}}] as {"a":"b"}.
func (j *jsonReader) readKeyValueList(list *jsonKey) {
	j.openObject(list)
	for more := j.enter('['); more; more = j.more('[') {
		var name, value []byte
		for inEntry := j.enter('{'); inEntry; inEntry = j.more('{') {
			switch key := j.key(); {
			case string(key) == "key" && j.peek() == '"':
				name, _ = j.quoted()
			case string(key) == "value" && j.peek() == '{':
				value = j.readTypedValue()
			default:
				j.value()
			}
		}
		if name != nil && value != nil && j.problem == "" {
			outer := j.jsonCursor
			j.jsonCursor = jsonCursor{data: value}
			j.readValue(j.childKey(list, name))
			j.jsonCursor = outer
		}
	}
	j.closeObject()
}

// readTypedValue returns the JSON text of the one …_value member that is not null, or nil.
func (j *jsonReader) readTypedValue() (value []byte) {
	for more := j.enter('{'); more; more = j.more('{') {
		key := j.key()
		j.peek()
		start := j.pos
		text, _ := j.value()
		switch {
		case text == nil || !bytesutil.HasSuffix(key, "_value"):
		case string(key) == "int_value" && isJSONNumber(text): // BigQuery quotes its integers
			value = text
		default:
			value = j.data[start:j.pos]
		}
	}
	return value
}

// signatureDepth is the most parts that a name in a signature has.
const signatureDepth = 3

// jsonKeyNames returns the paths of a line's keys, as far as a signature might ask for them.
func jsonKeyNames(line []byte) nameSet {
	names := nameSet{}
	var addMembers func(object []byte, prefix string, depth int)
	addMembers = func(object []byte, prefix string, depth int) {
		JSONMembers(object, func(key, value []byte, isString bool) {
			if len(key) > maxKeySize {
				return
			}
			path := prefix + string(key)
			names[normalizeName(path)] = true
			if depth == signatureDepth || !bytesutil.HasPrefix(value, "{") {
				return
			}
			if isString {
				value = AppendUnescaped(nil, value)
			}
			addMembers(value, path+".", depth+1)
		})
	}
	addMembers(bytes.TrimLeft(line, "[, \t"), "", 1)
	return names
}
