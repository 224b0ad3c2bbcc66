package srload

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// field is a named value of a struct, its own or from a struct that it embeds.
type field struct {
	name        string
	path        []int // This is the argument of reflect's FieldByIndex.
	convert     func() converter
	omitsZero   bool
	isZeroer    bool
	isWallClock bool
}

func (f *field) read(owner reflect.Value, in scope) (value, *Error) {
	v, err := owner.FieldByIndexErr(f.path)
	if isBehindNil := err != nil; isBehindNil || f.omitsZero && f.isZero(v) {
		return absent, nil
	}
	in.isWallClock = in.isWallClock || f.isWallClock
	return f.convert().descend(v, in)
}

// A zero time.Time may still have a location, so a type's own method counts too.
type zeroer interface{ IsZero() bool }

func (f *field) isZero(v reflect.Value) bool {
	return v.IsZero() || f.isZeroer && addressOf(v).(zeroer).IsZero()
}

// fieldsOf names each field by its srload tag, or else its json tag: a struct that is meant for
// encoding/json keeps its names, and its secrets. The json tag's options do not count, since
// omitempty would turn a 0 into the column's DEFAULT. As in Go, a field hides deeper ones of its
// name; two at one depth are an error, where encoding/json would drop one or both.
func fieldsOf(t reflect.Type) ([]field, *Error) {
	var walk fieldWalk
	if err := walk.enter(t, nil); err != nil {
		return nil, err
	}
	if len(walk.fields) == 0 && t.NumField() > 0 {
		return nil, refuse("wrong_type", "%v has no exported field to read", t)
	}
	depths := map[string]int{}
	for _, f := range walk.fields {
		if depth, ok := depths[f.name]; !ok || len(f.path) < depth {
			depths[f.name] = len(f.path)
		}
	}
	var visible []field
	seen := map[string]bool{}
	for _, f := range walk.fields {
		if len(f.path) > depths[f.name] {
			continue
		}
		if seen[f.name] {
			return nil, refuse("duplicate_field", "%v has two fields named %q", t, f.name)
		}
		seen[f.name] = true
		visible = append(visible, f)
	}
	return visible, nil
}

type fieldWalk struct {
	entered []reflect.Type
	fields  []field
}

func (w *fieldWalk) enter(t reflect.Type, path []int) *Error {
	if slices.Contains(w.entered, t) {
		return nil // The struct embeds itself, so its outer fields hide all of these.
	}
	w.entered = append(w.entered, t)
	defer func() { w.entered = w.entered[:len(w.entered)-1] }()
	for i := range t.NumField() {
		if err := w.visit(t, t.Field(i), append(slices.Clip(path), i)); err != nil {
			return err
		}
	}
	return nil
}

func (w *fieldWalk) visit(owner reflect.Type, given reflect.StructField, path []int) *Error {
	tag, isOwnTag := given.Tag.Lookup("srload")
	jsonTag := given.Tag.Get("json")
	if tag == "-" || !isOwnTag && jsonTag == "-" {
		return nil
	}
	inner := given.Type
	if inner.Kind() == reflect.Pointer {
		inner = inner.Elem()
	}
	words := strings.Split(tag, ",")
	f := field{name: words[0], path: path, convert: lazyConverterFor(given.Type)}
	if f.name == "" && jsonTag != "-" {
		f.name, _, _ = strings.Cut(jsonTag, ",")
	}
	for _, option := range words[1:] {
		switch {
		case option == "omitzero":
			f.omitsZero, f.isZeroer = true, hasMethods[zeroer](given.Type)
		case option == "wallclock":
			f.isWallClock = true
		case option != "":
			return refuse("invalid_value", "the tag of %v.%s has %q, which is neither omitzero "+
				"nor wallclock", owner, given.Name, option)
		}
	}

	// An embedded struct that is not exported cannot be a value itself, whatever its methods.
	isGroup := given.Anonymous && inner.Kind() == reflect.Struct &&
		(!given.IsExported() || ownConverter(inner) == nil)
	switch {
	case isGroup && f.name == "" && len(words) > 1:
		return refuse("invalid_value", "%v embeds %v, so tag its fields instead", owner, inner)
	case isGroup && f.name == "":
		return w.enter(inner, path)
	case given.IsExported():
		f.name = cmp.Or(f.name, given.Name)
		w.fields = append(w.fields, f)
	case isOwnTag || isGroup:
		return refuse("invalid_value", "%v.%s has a tag, but is not exported", owner, given.Name)
	}
	return nil
}
