package srload

import (
	"encoding/json"
	"reflect"
	"time"
	"unsafe"
)

// This is the fast path for a struct's common fields. It reads them by their offsets, since reflect
// takes longer to find a field than the library takes to check and encode it. It refuses nothing:
// it gives the same cell as the field's converter would, or declines. direct_test.go holds the two
// equal.

// op says what lies at a field's address.
type op uint8

const (
	opNone op = iota // Only the converter can read it.
	opAbsent
	opBool
	opInt8
	opInt16
	opInt32
	opInt64
	opUint8
	opUint16
	opUint32
	opUint64
	opFloat32
	opFloat64
	opString
	opDecimal
	opBytes
	opInstant
	opWallClock
	opDate
)

// guard says what to look at before a value is read.
type guard uint8

const (
	guardNone    guard = iota
	guardPointer       // The value is behind a pointer, and nil is NULL.
	guardOmitNil       // The value is behind a pointer, and nil is absent.
	guardValid         // The value is that of an sql.Null, whose Valid field lies at validOffset.
)

// access is how to read a field directly.
type access struct {
	op          op
	guard       guard
	cellIndex   uint32
	offset      uintptr
	validOffset uintptr
}

// declined is the cell of a field that needs its converter after all.
var declined cell

// accessTo takes nil for a column that has no field.
func accessTo(owner reflect.Type, f *field) access {
	if f == nil {
		return access{op: opAbsent}
	}
	a, t := access{}, owner
	for _, index := range f.path {
		if t.Kind() != reflect.Struct {
			return access{}
		}
		a.offset += t.Field(index).Offset
		t = t.Field(index).Type
	}
	switch {
	case t.Kind() == reflect.Pointer && f.omitsZero:
		a.guard, t = guardOmitNil, t.Elem()
	case t.Kind() == reflect.Pointer:
		a.guard, t = guardPointer, t.Elem()
	case f.omitsZero:
		return access{}
	case isSQLNull(t):
		a.guard, a.validOffset, t = guardValid, a.offset+t.Field(1).Offset, t.Field(0).Type
	}
	if a.op = opFor(t); a.op == opInstant && f.isWallClock {
		a.op = opWallClock
	}
	return a
}

var (
	opsByType = map[reflect.Type]op{
		reflect.TypeFor[time.Time]():   opInstant,
		reflect.TypeFor[WallClock]():   opWallClock,
		reflect.TypeFor[Date]():        opDate,
		reflect.TypeFor[Decimal]():     opDecimal,
		reflect.TypeFor[json.Number](): opDecimal,
		reflect.TypeFor[[]byte]():      opBytes,
	}
	opsByKind = map[reflect.Kind]op{
		reflect.Bool: opBool, reflect.String: opString,
		reflect.Float32: opFloat32, reflect.Float64: opFloat64,
	}
	signedOpsBySize   = map[uintptr]op{1: opInt8, 2: opInt16, 4: opInt32, 8: opInt64}
	unsignedOpsBySize = map[uintptr]op{1: opUint8, 2: opUint16, 4: opUint32, 8: opUint64}
)

func opFor(t reflect.Type) op {
	switch k := t.Kind(); {
	case opsByType[t] != opNone || ownConverter(t) != nil:
		return opsByType[t]
	case k >= reflect.Int && k <= reflect.Int64:
		return signedOpsBySize[t.Size()]
	case k >= reflect.Uint && k <= reflect.Uint64:
		return unsignedOpsBySize[t.Size()]
	}
	return opsByKind[t.Kind()]
}

// readDirectly sets the cell of each access, of any op. It returns false if it declines any.
func readDirectly(c *chunk, cells []cell, accesses []access, row unsafe.Pointer) bool {
	isComplete := true
	for i := range accesses {
		a := &accesses[i]
		out := &cells[a.cellIndex]
		at := unsafe.Add(row, a.offset)
		if a.guard != guardNone {
			if at = a.follow(row); at == nil && a.op != opNone {
				*out = cell{kind: kindNull}
				if a.guard == guardOmitNil {
					out.kind = kindAbsent
				}
				continue
			}
		}
		switch a.op {
		case opAbsent:
			*out = cell{kind: kindAbsent}
		case opBool:
			*out = boolValue(*(*bool)(at)).cell()
		case opInt8:
			*out = intValue(int64(*(*int8)(at))).cell()
		case opInt16:
			*out = intValue(int64(*(*int16)(at))).cell()
		case opInt32:
			*out = intValue(int64(*(*int32)(at))).cell()
		case opInt64:
			*out = intValue(*(*int64)(at)).cell()
		case opUint8:
			*out = uintValue(uint64(*(*uint8)(at))).cell()
		case opUint16:
			*out = uintValue(uint64(*(*uint16)(at))).cell()
		case opUint32:
			*out = uintValue(uint64(*(*uint32)(at))).cell()
		case opUint64:
			*out = uintValue(*(*uint64)(at)).cell()
		case opFloat32:
			*out = doubleValue(float64(*(*float32)(at))).cell()
		case opFloat64:
			*out = doubleValue(*(*float64)(at)).cell()
		case opString:
			*out = c.fieldCell(kindText, *(*string)(at))
		case opDecimal:
			*out = c.fieldCell(kindDecimal, *(*string)(at))
		case opBytes:
			if *out = null.cell(); *(*[]byte)(at) != nil {
				*out = c.fieldCell(kindBytes, bytesValue(kindBytes, *(*[]byte)(at)).text)
			}
		case opInstant:
			*out = timeCell(kindInstant, (*time.Time)(at))
			isComplete = isComplete && *out != declined
		case opWallClock:
			*out = timeCell(kindDateTime, (*time.Time)(at))
			isComplete = isComplete && *out != declined
		case opDate:
			if v, err := dateValue(*(*Date)(at)); err == nil {
				*out = v.cell()
				break
			}
			fallthrough
		default:
			*out, isComplete = declined, false
		}
	}
	return isComplete
}

// timeCell gives an instant or a wall clock, or declines.
func timeCell(k kind, t *time.Time) cell {
	seconds := t.Unix()
	if k == kindDateTime && t.Location() != time.UTC {
		seconds = wallClockSeconds(*t)
	}
	if micros, isExact := exactMicros(seconds, t.Nanosecond()); isExact {
		return cell{kind: k, bits: micros}
	}
	return declined
}

// follow returns the address of a value that has a guard, or nil if there is no value.
func (a *access) follow(row unsafe.Pointer) unsafe.Pointer {
	at := unsafe.Add(row, a.offset)
	if a.guard != guardValid {
		return *(*unsafe.Pointer)(at)
	}
	if *(*bool)(unsafe.Add(row, a.validOffset)) {
		return at
	}
	return nil
}
