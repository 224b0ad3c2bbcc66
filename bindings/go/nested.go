package srload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Nested values reach the library as JSON. encoding/json cannot write it, since it silently repairs
// invalid UTF-8, and writes large doubles as other integers.

// document is a JSON array or object that is being written. It keeps its first error.
type document struct {
	start int
	in    scope
	err   *Error
}

func newDocument(opening byte, in scope) document {
	if in.out == nil {
		in.out = &output{text: make([]byte, 0, 64)}
	}
	in.keepsText = false
	in.out.text = append(in.out.text, opening)
	return document{start: len(in.out.text) - 1, in: in}
}

func (d *document) end(closing byte) (value, *Error) {
	d.in.out.text = append(d.in.out.text, closing)
	return d.in.out.since(d.start), d.err
}

// scopeFor returns the scope of a part that has this type.
func (d *document) scopeFor(part *sqlType) scope {
	in := d.in
	in.sqlType = part
	return in
}

func (d *document) separate() {
	if out := d.in.out; len(out.text) > d.start+1 {
		out.text = append(out.text, ',')
	}
}

// putMember writes the key first, since a nested value writes itself while it is converted.
func (d *document) putMember(key value, convert func(scope) (value, *Error)) {
	out, before := d.in.out, len(d.in.out.text)
	d.separate()
	if d.put(key, d.scopeFor(d.in.sqlType.part("MAP", 0)), true); d.err != nil {
		return
	}
	out.text = append(out.text, ':')
	in := d.scopeFor(d.in.sqlType.member(key.text))
	var v value
	if v, d.err = convert(in); v.kind == kindAbsent {
		out.text = out.text[:before]
	} else {
		d.put(v, in, false)
	}
}

func (d *document) put(v value, in scope, isKey bool) {
	out := d.in.out
	text, isString, err := formatValue(v, in)
	switch {
	case d.err != nil:
	case err != nil:
		d.err = err
	case isKey && (v.kind == kindNull || v.kind == kindJSON):
		d.err = refuseKey()
	case v.isWritten:
	case len(out.text)+len(text) > rowLimit:
		d.err = refuseSize()
	case isKey || isString:
		out.text = appendQuoted(out.text, text)
	default:
		out.text = append(out.text, text...)
	}
	if d.err == nil && len(out.text) > rowLimit {
		d.err = refuseSize()
	}
}

// formatValue returns a value's text, and whether JSON needs it in quotes.
func formatValue(v value, in scope) (text string, isString bool, err *Error) {
	switch v.kind {
	case kindNull:
		return "null", false, nil
	case kindBool:
		return strconv.FormatBool(v.bits != 0), false, nil
	case kindInt:
		return strconv.FormatInt(int64(v.bits), 10), false, nil
	case kindUint:
		return strconv.FormatUint(v.bits, 10), false, nil
	case kindDouble:
		return formatDouble(math.Float64frombits(v.bits), in)
	case kindText, kindBytes:
		if !utf8.ValidString(v.text) {
			err = refuse("invalid_utf8", "text and bytes in a nested value must be UTF-8")
		}
		return v.text, true, err
	case kindDecimal:
		// Unchecked, "1,2" would become two elements.
		if !json.Valid([]byte(v.text)) || strings.Trim(v.text, "0123456789+-.eE") != "" {
			err = refuse("invalid_number", "%.40q is not a number as JSON writes it", v.text)
		}
		return v.text, false, err
	case kindJSON:
		if !v.isWritten && !json.Valid([]byte(v.text)) {
			err = refuse("invalid_json", "%.40q is not JSON", v.text)
		}
		return v.text, false, err
	case kindDate:
		return formatTime(v.kind, time.Unix(int64(v.bits)*secondsPerDay, 0)), true, nil
	case kindDateTime, kindInstant:
		return formatTime(v.kind, time.UnixMicro(int64(v.bits))), true, nil
	}
	return "", false, refuse("absent", "an element or a key cannot be absent")
}

func formatDouble(number float64, in scope) (text string, isString bool, err *Error) {
	switch size := math.Abs(number); {
	case math.IsNaN(size) || math.IsInf(size, 1):
		if !in.sqlType.isFloat() {
			err = refuse("not_representable", "only FLOAT and DOUBLE have NaN and infinity")
		}
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(number)), "+"), true, err
	case size == 0 || size >= 1e-6 && size < 0x1p53:
		return strconv.FormatFloat(number, 'f', -1, 64), false, nil
	case in.isTyped && size >= 0x1p53 && size <= 0x1p127:
		// The shortest text is another integer, which an integer element would store.
		return strconv.FormatFloat(number, 'f', 1, 64), false, nil
	}
	return strconv.FormatFloat(number, 'e', -1, 64), false, nil
}

func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			out = append(out, '\\', b)
		case b < ' ':
			out = fmt.Appendf(out, `\u%04x`, b)
		default:
			out = append(out, b)
		}
	}
	return append(out, '"')
}

func listConverter(t reflect.Type) converter {
	element := lazyConverterFor(t.Elem())
	return func(v reflect.Value, in scope) (value, *Error) {
		list := newDocument('[', in)
		in = list.scopeFor(in.sqlType.part("ARRAY", 0))
		for i := 0; i < v.Len() && list.err == nil; i++ {
			list.separate()
			var converted value
			converted, list.err = element().descend(v.Index(i), in)
			list.put(converted, in, false)
		}
		return list.end(']')
	}
}

func mapConverter(t reflect.Type) converter {
	key, item := lazyConverterFor(t.Key()), lazyConverterFor(t.Elem())
	type entry struct {
		key  value
		item reflect.Value
	}
	return func(v reflect.Value, in scope) (value, *Error) {
		object := newDocument('{', in)
		entries := make([]entry, 0, v.Len())
		for at := v.MapRange(); at.Next(); {
			converted, err := key().descend(at.Key(), object.in)
			if err == nil && converted.isWritten {
				err = refuseKey()
			}
			if err != nil {
				return value{}, err
			}
			entries = append(entries, entry{converted, at.Value()})
		}
		// The entries are sorted, so that equal maps are stored alike.
		slices.SortFunc(entries, func(a, b entry) int {
			return cmp.Or(cmp.Compare(a.key.text, b.key.text),
				cmp.Compare(int64(a.key.bits), int64(b.key.bits)))
		})

		for i := 0; i < len(entries) && object.err == nil; i++ {
			object.putMember(entries[i].key, func(in scope) (value, *Error) {
				return item().descend(entries[i].item, in)
			})
		}
		return object.end('}')
	}
}

func refuseKey() *Error {
	return refuse("not_representable", "a map's key cannot be nil or nested")
}

func structConverter(t reflect.Type) converter {
	fields, err := fieldsOf(t)
	if err != nil {
		return refuser(err)
	}
	return func(v reflect.Value, in scope) (value, *Error) {
		object := newDocument('{', in)
		for i := 0; i < len(fields) && object.err == nil; i++ {
			object.putMember(textValue(kindText, fields[i].name), func(in scope) (value, *Error) {
				return fields[i].read(v, in)
			})
		}
		return object.end('}')
	}
}
