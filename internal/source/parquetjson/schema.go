package parquetjson

import (
	"errors"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// maxDepth is how deep a schema may nest. It keeps levels within a byte.
const maxDepth = 64

// A shape is how a field's value is written.
type shape uint8

const (
	shapeLeaf      shape = iota
	shapeObject          // an object of its children
	shapeOnlyChild       // its child's value: Parquet puts two such groups around a list's elements
	shapeMapEntry        // "key":value, of its two children
)

// A field is a node of the schema.
//
// Parquet stores only the leaves. With each entry of a leaf's column goes a
// definition level, which says how many of the optional or repeated fields above
// it are present, and a repetition level, which says which list the entry continues.
type field struct {
	key        []byte // "name":
	shape      shape
	isRepeated bool
	definition uint32 // the level from which it is present
	repetition uint32 // the level at which its list, or the nearest one above, goes on
	children   []*field
	columns    []*column // the leaves at or below it
}

var errSchema = errors.New("the schema is not valid")

func (r *Reader) readSchema(elements []format.SchemaElement) error {
	if len(elements) < 2 {
		return errSchema
	}
	r.root = &field{shape: shapeObject}
	_, err := r.readChildren(r.root, &elements[0], elements[1:], 0)
	r.columns = r.root.columns
	return err
}

// readChildren reads a group's fields from the start of elements, which lists the tree depth first. It returns the rest.
func (r *Reader) readChildren(group *field, element *format.SchemaElement, elements []format.SchemaElement, depth int) ([]format.SchemaElement, error) {
	if depth > maxDepth || element.NumChildren.V <= 0 {
		return nil, errSchema
	}
	for range element.NumChildren.V {
		if len(elements) == 0 {
			return nil, errSchema
		}
		childElement := &elements[0]
		child := newField(group, childElement)
		var err error
		if childElement.NumChildren.V == 0 {
			elements = elements[1:]
			err = r.addColumn(child, childElement)
		} else {
			elements, err = r.readChildren(child, childElement, elements[1:], depth+1)
		}
		if err != nil {
			return nil, err
		}
		group.children = append(group.children, child)
		group.columns = append(group.columns, child.columns...)
		if depth > 0 && element.NumChildren.V == 1 && child.isRepeated {
			applyAnnotation(group, element, childElement.Name)
		}
	}
	return elements, nil
}

func newField(parent *field, element *format.SchemaElement) *field {
	f := &field{shape: shapeObject, definition: parent.definition, repetition: parent.repetition}
	f.key = append(appendString(nil, []byte(element.Name)), ':')
	if element.RepetitionType.V != format.Required {
		f.definition++
	}
	if element.RepetitionType.V == format.Repeated {
		f.isRepeated = true
		f.repetition++
	}
	return f
}

// applyAnnotation makes a list or a map of a group whose only child is repeated, if the schema calls it one.
func applyAnnotation(group *field, element *format.SchemaElement, childName string) {
	child := group.children[0]
	_, isList := element.LogicalType.Value.(*format.ListType)
	_, isMap := element.LogicalType.Value.(*format.MapType)
	switch {
	case isList || isConverted(element, deprecated.List):
		group.shape = shapeOnlyChild
		// In the lists of old writers, which have these names, the repeated group is itself the element.
		isElement := childName == "array" || strings.HasSuffix(childName, "_tuple")
		if len(child.children) == 1 && !isElement {
			child.shape = shapeOnlyChild
		}
	case len(child.children) == 2 && (isMap || isConverted(element, deprecated.Map) || isConverted(element, deprecated.MapKeyValue)):
		group.shape = shapeOnlyChild
		child.shape = shapeMapEntry
	}
}

func isConverted(element *format.SchemaElement, to deprecated.ConvertedType) bool {
	return element.ConvertedType.Valid && element.ConvertedType.V == to
}

// isPresent reports whether the next entries of a field's columns hold a value of it. A list always has one, if only [].
func (f *field) isPresent() bool { return f.isRepeated || f.columns[0].definition >= f.definition }

// skip passes the entry that each column has for a field that is null, or an empty list.
func (f *field) skip() {
	for _, c := range f.columns {
		c.advance()
	}
}

// appendObject leaves out the members that are null.
func (r *Reader) appendObject(text []byte, f *field) []byte {
	text = append(text, '{')
	isFirst := true
	for _, child := range f.children {
		if !child.isPresent() {
			child.skip()
			continue
		}
		if !isFirst {
			text = append(text, ',')
		}
		isFirst = false
		text = append(text, child.key...)
		text = r.limitRow(r.appendField(text, child))
	}
	return append(text, '}')
}

// appendField appends the next value of a field, and passes its entries.
func (r *Reader) appendField(text []byte, f *field) []byte {
	if f.isRepeated {
		return r.appendList(text, f)
	}
	if !f.isPresent() {
		f.skip()
		return append(text, "null"...)
	}
	return r.appendValue(text, f)
}

func (r *Reader) appendList(text []byte, f *field) []byte {
	brackets := "[]"
	if f.shape == shapeMapEntry {
		brackets = "{}"
	}
	first := f.columns[0]
	if first.definition < f.definition {
		f.skip()
		return append(text, brackets...)
	}
	text = r.appendValue(append(text, brackets[0]), f)
	for r.err == nil && first.repetition >= f.repetition {
		text = r.limitRow(r.appendValue(append(text, ','), f))
	}
	return append(text, brackets[1])
}

// appendValue appends a value that is present or, if the field is repeated, one element.
func (r *Reader) appendValue(text []byte, f *field) []byte {
	switch f.shape {
	case shapeLeaf:
		return f.columns[0].appendValue(text)
	case shapeOnlyChild:
		return r.appendField(text, f.children[0])
	case shapeMapEntry:
		start := len(text)
		text = r.appendField(text, f.children[0])
		if start < len(text) && text[start] != '"' { // JSON's keys are strings
			text = appendString(text[:start], []byte(string(text[start:])))
		}
		return r.appendField(append(text, ':'), f.children[1])
	default:
		return r.appendObject(text, f)
	}
}
