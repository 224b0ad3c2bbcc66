package srload

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"math/big"
	"reflect"
	"strings"
	"sync"
	"time"
)

// converter turns Go values of one type into the library's. Whether a value suits its column is
// left to the library.
type converter func(reflect.Value, scope) (value, *Error)

// scope is what a conversion knows of its surroundings.
type scope struct {
	sqlType     *sqlType // This is the type of the column, or of the part being converted.
	out         *output  // It is nil until an array or object has begun.
	depth       uint16
	isWallClock bool // The field's tag has the option wallclock.
	isTyped     bool // The column is an ARRAY, MAP or STRUCT, which gives its elements types.
	takesJSON   bool // The column is of type JSON, ARRAY, MAP or STRUCT.
	// The value fills a whole column that would store a time's text as text.
	keepsText bool
}

// depthLimit is above the library's limit on nesting, and stops a value that contains itself.
const depthLimit = 1000

// descend converts what another value holds or points to.
func (convert converter) descend(v reflect.Value, in scope) (value, *Error) {
	if in.depth++; in.depth > depthLimit {
		return value{}, refuse("too_deep", "the %v nests too deeply, or contains itself", v.Type())
	}
	if in.out != nil && len(in.out.text) >= cachingFromBytes {
		return in.out.convertOnce(convert, v, in)
	}
	return convert(v, in)
}

func convertAny(given any, in scope) (value, *Error) {
	switch given := given.(type) {
	case nil:
		return null, nil
	case string:
		return textValue(kindText, given), nil
	case int:
		return intValue(int64(given)), nil
	case int64:
		return intValue(given), nil
	case time.Time:
		return timeValue(given, in)
	}
	v := reflect.ValueOf(given)
	return converterFor(v.Type()).descend(v, in)
}

var converters sync.Map // The keys are of reflect.Type.

func converterFor(t reflect.Type) converter {
	known, ok := converters.Load(t)
	if !ok {
		known, _ = converters.LoadOrStore(t, newConverter(t))
	}
	return known.(converter)
}

// lazyConverterFor lets a type refer to itself.
func lazyConverterFor(t reflect.Type) func() converter {
	return sync.OnceValue(func() converter { return converterFor(t) })
}

func newConverter(t reflect.Type) converter {
	if convert := ownConverter(t); convert != nil {
		return convert
	}
	switch t.Kind() {
	case reflect.Bool:
		return func(v reflect.Value, _ scope) (value, *Error) { return boolValue(v.Bool()), nil }
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return func(v reflect.Value, _ scope) (value, *Error) { return intValue(v.Int()), nil }
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return func(v reflect.Value, _ scope) (value, *Error) { return uintValue(v.Uint()), nil }
	case reflect.Float32, reflect.Float64:
		return func(v reflect.Value, _ scope) (value, *Error) { return doubleValue(v.Float()), nil }
	case reflect.String:
		return stringConverter(kindText)
	case reflect.Interface:
		return func(v reflect.Value, in scope) (value, *Error) {
			return convertAny(v.Interface(), in)
		}
	case reflect.Pointer:
		target := lazyConverterFor(t.Elem())
		return nilIsNull(t, func(v reflect.Value, in scope) (value, *Error) {
			return target().descend(v.Elem(), in)
		})
	case reflect.Slice, reflect.Array, reflect.Map, reflect.Struct:
		return nilIsNull(t, compositeConverter(t))
	}
	return refuser(refuse("wrong_type", "no column takes a %v", t))
}

func compositeConverter(t reflect.Type) converter {
	switch {
	case hasMethods[json.Marshaler](t):
		return func(v reflect.Value, _ scope) (value, *Error) {
			text, err := addressOf(v).(json.Marshaler).MarshalJSON()
			return bytesValue(kindJSON, text), refuseMethod(t, "MarshalJSON", err)
		}
	case t.Kind() == reflect.Struct:
		return structConverter(t)
	case t.Kind() == reflect.Map:
		return mapConverter(t)
	case t.Elem().Kind() == reflect.Uint8 && ownConverter(t.Elem()) == nil:
		return func(v reflect.Value, _ scope) (value, *Error) {
			if t.Kind() == reflect.Array {
				v = addressable(v)
			}
			return bytesValue(kindBytes, v.Bytes()), nil
		}
	}
	return listConverter(t)
}

// ownConverter is for the types that mean more than their kind says. It returns nil for others.
func ownConverter(t reflect.Type) converter {
	switch t {
	case reflect.TypeFor[time.Time]():
		return func(v reflect.Value, in scope) (value, *Error) {
			return timeValue(*addressOf(v).(*time.Time), in)
		}
	case reflect.TypeFor[WallClock]():
		return func(v reflect.Value, in scope) (value, *Error) {
			in.isWallClock = true
			return timeValue(time.Time(*addressOf(v).(*WallClock)), in)
		}
	case reflect.TypeFor[Date]():
		return converterOf(func(d *Date) (value, *Error) { return dateValue(*d) })
	case reflect.TypeFor[Absent]():
		return func(reflect.Value, scope) (value, *Error) { return absent, nil }
	case reflect.TypeFor[Decimal](), reflect.TypeFor[json.Number]():
		return stringConverter(kindDecimal)
	case reflect.TypeFor[big.Int]():
		return converterOf(bigIntValue)
	case reflect.TypeFor[big.Rat]():
		return converterOf(ratValue)
	case reflect.TypeFor[big.Float]():
		return converterOf(bigFloatValue)
	}
	switch {
	case isSQLNull(t):
		return sqlNullConverter(t)
	case hasMethods[driver.Valuer](t):
		return func(v reflect.Value, in scope) (value, *Error) {
			given, err := addressOf(v).(driver.Valuer).Value()
			if err != nil {
				return value{}, refuseMethod(t, "Value", err)
			}
			if text, ok := given.([]byte); ok && text != nil && in.takesJSON {
				// A Valuer gives JSON to an SQL driver as bytes.
				return bytesValue(kindText, text), nil
			}
			return convertAny(given, in)
		}
	case hasMethods[encoding.TextMarshaler](t):
		isTime := embedsOnlyTime(t)
		return nilIsNull(t, func(v reflect.Value, in scope) (value, *Error) {
			// Its text has an offset, and would be an instant.
			if isTime && in.isWallClock {
				return convertAny(v.Field(0).Interface(), in)
			}
			text, err := addressOf(v).(encoding.TextMarshaler).MarshalText()
			return bytesValue(kindText, text), refuseMethod(t, "MarshalText", err)
		})
	}
	return nil
}

func embedsOnlyTime(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.NumField() != 1 {
		return false
	}
	only := t.Field(0)
	return only.Anonymous && only.IsExported() && only.Type == reflect.TypeFor[time.Time]()
}

func isSQLNull(t reflect.Type) bool {
	return t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null")
}

// sqlNullConverter bypasses the Value method, which refuses a large uint64 or a Date.
func sqlNullConverter(t reflect.Type) converter {
	inner := lazyConverterFor(t.Field(0).Type)
	return func(v reflect.Value, in scope) (value, *Error) {
		if isValid := v.Field(1).Bool(); !isValid {
			return null, nil
		}
		return inner().descend(v.Field(0), in)
	}
}

func stringConverter(k kind) converter {
	return func(v reflect.Value, _ scope) (value, *Error) { return textValue(k, v.String()), nil }
}

func converterOf[T any](convert func(*T) (value, *Error)) converter {
	return func(v reflect.Value, _ scope) (value, *Error) { return convert(addressOf(v).(*T)) }
}

func nilIsNull(t reflect.Type, convert converter) converter {
	if k := t.Kind(); k != reflect.Pointer && k != reflect.Slice && k != reflect.Map {
		return convert
	}
	return func(v reflect.Value, in scope) (value, *Error) {
		if v.IsNil() {
			return null, nil
		}
		return convert(v, in)
	}
}

func refuser(refusal *Error) converter {
	return func(reflect.Value, scope) (value, *Error) { return value{}, refusal.clone() }
}

func refuseMethod(t reflect.Type, method string, err error) *Error {
	if err == nil {
		return nil
	}
	return refuse("invalid_value", "%v.%s failed", t, method).because(err)
}

// hasMethods reports whether t implements I, also by a pointer receiver. It is false for pointers
// and interfaces.
func hasMethods[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func addressOf(v reflect.Value) any {
	return addressable(v).Addr().Interface()
}
