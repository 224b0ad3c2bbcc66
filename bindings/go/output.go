package srload

import (
	"reflect"
	"unsafe"
)

// rowLimit is the library's limit on the bytes of a row, whatever the options.
const rowLimit = 64 << 20

// A part is cached only once the whole text and the part have these sizes. Below them, writing it
// again is faster than looking it up.
const (
	cachingFromBytes   = 16 << 10
	cachedMinimumBytes = 256
)

// output is the JSON of one column's value, which all of its levels write to. A part that occurs
// again is copied from its first text, so that a few slices that hold each other many times reach
// the limit in a few steps.
type output struct {
	text    []byte
	written map[identity][2]int
}

// identity is equal for parts that give the same text. Its address also keeps the part alive.
type identity struct {
	address     unsafe.Pointer
	length      int
	goType      reflect.Type
	sqlType     *sqlType
	isWallClock bool
}

// identify returns false for a value that nothing else can refer to.
func identify(v reflect.Value, in scope) (identity, bool) {
	id := identity{goType: v.Type(), sqlType: in.sqlType, isWallClock: in.isWallClock}
	switch v.Kind() {
	case reflect.Slice:
		id.address, id.length = v.UnsafePointer(), v.Len()
	case reflect.Pointer, reflect.Map:
		id.address = v.UnsafePointer()
	case reflect.Interface:
		// Copies of an interface share the struct or array in it, whose address reflect hides.
		held := v.Interface()
		id.address, id.goType = dataWord(held), reflect.TypeOf(held)
		id.length = -1
	}
	return id, id.address != nil
}

func (o *output) convertOnce(convert converter, v reflect.Value, in scope) (value, *Error) {
	id, mayRecur := identify(v, in)
	if !mayRecur {
		return convert(v, in)
	}
	start := len(o.text)
	if earlier, ok := o.written[id]; ok {
		if start+earlier[1]-earlier[0] > rowLimit {
			return value{}, refuseSize()
		}
		o.text = append(o.text, o.text[earlier[0]:earlier[1]]...)
		return o.since(start), nil
	}
	converted, err := convert(v, in)
	if err == nil && len(o.text)-start >= cachedMinimumBytes {
		if o.written == nil {
			o.written = map[identity][2]int{}
		}
		o.written[id] = [2]int{start, len(o.text)}
	}
	return converted, err
}

// since gives the array or object that has been written from that place on.
func (o *output) since(start int) value {
	written := bytesValue(kindJSON, o.text[start:])
	written.isWritten = true
	return written
}

func refuseSize() *Error {
	return refuse("row_too_large", "the value is larger than a row may be")
}
