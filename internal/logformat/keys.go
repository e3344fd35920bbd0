package logformat

import (
	"bytes"
	"math"

	"github.com/clickmill/clickmill/internal/model"
)

// Limits on what a parser remembers of keys, which a log may make up as it goes.
const (
	maxKeys    = 4096
	maxKeySize = 256
)

// A key is a member's name at one place in a log's JSON, and what it means there.
// The keys of a log form a tree, so that each name is looked up once.
type key struct {
	opening  string // "name":
	path     string
	plain    string // the plainName of path
	bindings []binding
	encloses bool // keys inside its value may have a meaning

	appField   model.AppField
	isAppField bool

	children map[string]*key
	// Lines mostly repeat the order of the one before, so these are tried first.
	first, next *key
}

// A jsonRow fills the cells of a row from JSON objects. Slot i has cell i+1.
type jsonRow struct {
	row
	cursor
	glossary *glossary
	root     *key
	keys     int
	ranks    []int // of the key that filled each slot
	shown    []int // the same, for the names in layout
	unknown  bool  // the line has a key with no meaning
}

func newJSONRow(c *config, g *glossary) jsonRow {
	slots := int(roleCount) + len(g.extra)
	l := &layout{names: make([]string, slots), extra: make([]int, len(g.extra))}
	for role := range l.role {
		l.role[role] = role + 1
	}
	for i := range l.extra {
		l.extra[i] = int(roleCount) + i + 1
	}
	return jsonRow{row: newRow(c, l), glossary: g, root: &key{}, ranks: make([]int, slots), shown: make([]int, slots)}
}

// info describes the format by the keys that the lines so far had.
func (j *jsonRow) info(name string) Info {
	seen := *j.layout
	for role, cell := range seen.role {
		if seen.names[cell-1] == "" {
			seen.role[role] = 0
		}
	}
	info := seen.info(name, j.extra)
	info.Splittable = true
	return info
}

// begin starts on a line. The lines of a JSON array with an object on each are taken too.
func (j *jsonRow) begin(line []byte) error {
	j.cursor = cursor{data: line}
	if j.peek() != '{' {
		j.pos = len(line) - len(bytes.TrimLeft(line, "[], \t"+byteOrderMark))
		if rest := line[j.pos:]; len(rest) == 0 || isComment(rest) || hasPrefix(rest, "//") {
			return ErrSkip
		}
	}
	if j.keys >= maxKeys {
		j.root, j.keys = &key{}, 0
	}
	j.buf, j.unknown = j.buf[:0], false
	clear(j.cells)
	return nil
}

// finish rejects the line if it was not one object.
func (j *jsonRow) finish() error {
	if j.pos < len(j.data) && len(bytes.Trim(j.data[j.pos:], "], \t\r")) > 0 {
		j.fail(faultJSON)
	}
	if j.fault != "" {
		return j.reject(j.fault, j.at)
	}
	return nil
}

// member reads the name of a member of parent. Guess is the link to the key that stood here last time.
func (j *jsonRow) member(parent *key, guess **key) *key {
	j.peek()
	if k := *guess; k != nil && hasPrefix(j.data[j.pos:], k.opening) {
		j.pos += len(k.opening)
		return k
	}
	name := j.key()
	if len(name) > maxKeySize {
		return &key{} // with no meaning
	}
	k := parent.children[string(name)]
	if k == nil {
		if k = j.newKey(parent, name); j.keys >= maxKeys {
			return k
		}
		if parent.children == nil {
			parent.children = map[string]*key{}
		}
		parent.children[string(name)] = k
		j.keys++
	}
	*guess = k
	return k
}

func (j *jsonRow) newKey(parent *key, name []byte) *key {
	k := &key{opening: `"` + string(name) + `":`, path: string(j.unescape(name))}
	if parent != j.root {
		k.path = parent.path + "." + k.path
	}
	k.plain = plainName(k.path)
	k.bindings, k.encloses = j.glossary.bind(k.path), j.glossary.parents[k.plain]
	k.appField, k.isAppField = appFields[k.plain]
	return k
}

// object reads the members of the object at the cursor into the cells.
func (j *jsonRow) object(parent *key) {
	guess := &parent.first
	for ok := j.enter('{'); ok; ok = j.more('{') {
		k := j.member(parent, guess)
		guess = &k.next
		j.field(k)
	}
}

// field reads the value of k.
func (j *jsonRow) field(k *key) {
	switch first := j.peek(); {
	case first == '{' && k.encloses:
		j.object(k)
	case first == '{' || len(k.bindings) == 0:
		j.unknown = true
		j.value()
	case first == '[':
		j.fill(k, j.list(k))
	default:
		text, escaped := j.value()
		if escaped {
			text = j.unescape(text)
		}
		j.fill(k, text)
	}
}

// list reads the values of a header that Caddy logs as an array, and joins them as HTTP does.
func (j *jsonRow) list(k *key) (joined []byte) {
	between := ", "
	if k.bindings[0].slot == int(roleCookies) {
		between = "; "
	}
	start := len(j.buf)
	for ok := j.enter('['); ok; ok = j.more('[') {
		text, _ := j.value()
		if joined != nil {
			j.buf = append(j.buf, between...)
		}
		j.buf = append(j.buf, text...)
		joined = j.buf[start:]
	}
	return j.unescape(joined)
}

func (j *jsonRow) fill(k *key, text []byte) {
	if text == nil {
		return
	}
	for _, b := range k.bindings {
		if b.slot == int(roleUser) && !hasValue(text) {
			b.rank += math.MaxInt16 // any name that has a value comes first
		}
		if j.cells[b.slot+1] != nil && b.rank > j.ranks[b.slot] {
			continue
		}
		j.cells[b.slot+1], j.ranks[b.slot] = text, b.rank
		if j.layout.names[b.slot] == "" || b.rank < j.shown[b.slot] {
			j.layout.names[b.slot], j.shown[b.slot] = k.path, b.rank
		}
	}
}
