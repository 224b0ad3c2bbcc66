package srload

import (
	"reflect"
	"time"
	"unsafe"
)

// This is the fast path for a struct's common fields. It reads them by their offsets, since reflect
// takes longer to find a field than the library takes to check and encode it. It gives the same
// value as the field's converter would.

// access is how to read a field directly.
type access struct {
	kind        reflect.Kind // Struct is a time.Time, and Invalid leaves it to the converter.
	offset      uintptr
	isPointer   bool    // The value is behind a pointer at that offset.
	validOffset uintptr // This locates the Valid field of an sql.Null, or is 0.
	in          scope
}

func accessTo(owner reflect.Type, f *field, in scope) access {
	in.isWallClock = f.isWallClock
	a, t := access{in: in}, owner
	for _, index := range f.path {
		if t.Kind() != reflect.Struct || f.omitsZero {
			return access{}
		}
		a.offset += t.Field(index).Offset
		t = t.Field(index).Type
	}
	if t.Kind() == reflect.Pointer {
		a.isPointer, t = true, t.Elem()
	} else if isSQLNull(t) {
		a.validOffset, t = a.offset+t.Field(1).Offset, t.Field(0).Type
	}
	k := t.Kind()
	isScalar := k >= reflect.Bool && k <= reflect.Float64 || k == reflect.String
	if isScalar && ownConverter(t) == nil || t == reflect.TypeFor[time.Time]() {
		a.kind = k
	}
	return a
}

// read returns the zero cell if the field needs its converter after all.
func (a *access) read(c *chunk, row unsafe.Pointer) cell {
	if a.kind == reflect.Invalid {
		return cell{}
	}
	at := unsafe.Add(row, a.offset)
	if a.isPointer {
		at = *(*unsafe.Pointer)(at)
	}
	if at == nil || a.validOffset != 0 && !*(*bool)(unsafe.Add(row, a.validOffset)) {
		return cell{kind: kindNull}
	}
	var v value
	switch a.kind {
	case reflect.String:
		return c.textCell(kindText, *(*string)(at))
	case reflect.Bool:
		v = boolValue(*(*bool)(at))
	case reflect.Int:
		v = intValue(int64(*(*int)(at)))
	case reflect.Int8:
		v = intValue(int64(*(*int8)(at)))
	case reflect.Int16:
		v = intValue(int64(*(*int16)(at)))
	case reflect.Int32:
		v = intValue(int64(*(*int32)(at)))
	case reflect.Int64:
		v = intValue(*(*int64)(at))
	case reflect.Uint:
		v = uintValue(uint64(*(*uint)(at)))
	case reflect.Uint8:
		v = uintValue(uint64(*(*uint8)(at)))
	case reflect.Uint16:
		v = uintValue(uint64(*(*uint16)(at)))
	case reflect.Uint32:
		v = uintValue(uint64(*(*uint32)(at)))
	case reflect.Uint64:
		v = uintValue(*(*uint64)(at))
	case reflect.Float32:
		v = doubleValue(float64(*(*float32)(at)))
	case reflect.Float64:
		v = doubleValue(*(*float64)(at))
	case reflect.Struct:
		var err *Error
		if v, err = timeValue(*(*time.Time)(at), a.in); err != nil {
			return cell{}
		}
		return c.cellOf("", v, nil)
	}
	return cell{kind: v.kind, bits: v.bits}
}
