package srload

import (
	"reflect"
	"unsafe"
)

// plan says how one type of struct becomes a row of one table. It never changes.
type plan struct {
	rowType    reflect.Type // This is the struct's type, or that of a pointer to it.
	structType reflect.Type
	isPointer  bool
	refusal    *Error // If it is not nil, no row of this type can be read.

	// A row goes by position if each field has a column of its own. Otherwise it goes by name, and
	// the library decides about the other names.
	isNamed bool

	reader  reader
	sources []source // There is one for each cell. It is empty for a column that has no field.

	readsInPlace bool // A struct in an interface needs no copy; see addressIn.
}

// source is the general way to a cell, for the values that its access declines.
type source struct {
	field *field
	in    scope
}

// newPlan returns nil unless the type is a struct, or a pointer to one.
func newPlan(t *table, rowType reflect.Type) *plan {
	p := &plan{rowType: rowType, structType: rowType}
	if rowType.Kind() == reflect.Pointer {
		p.isPointer, p.structType = true, rowType.Elem()
	}
	if p.structType.Kind() != reflect.Struct {
		return nil
	}
	var fields []field
	fields, p.refusal = fieldsOf(p.structType)
	if p.sources = sourcesByPosition(t, fields); p.sources == nil {
		p.isNamed = true
		for i := range fields {
			p.sources = append(p.sources, source{&fields[i], t.scopeOf(fields[i].name)})
		}
	}
	mayCallMethods := false
	for i, s := range p.sources {
		a := accessTo(p.structType, s.field)
		a.cellIndex = uint32(i)
		p.reader.add(a)
		mayCallMethods = mayCallMethods || a.op == opNone
	}
	p.readsInPlace = !mayCallMethods && p.structType.Size() > unsafe.Sizeof(uintptr(0))
	return p
}

// sourcesByPosition returns nil if some field has no column of its own.
func sourcesByPosition(t *table, fields []field) []source {
	sources := make([]source, len(t.columns))
	for i := range fields {
		index, ok := t.indexes[foldCase(fields[i].name)]
		if !ok || sources[index].field != nil {
			return nil
		}
		sources[index] = source{&fields[i], t.scopes[index]}
	}
	return sources
}

// addressIn returns the address of the struct in a row of the plan's type. What an interface holds
// must not change, so it is copied if a field's method could write to it. A struct of one word is
// copied too, since the interface may hold that word in place of an address.
func (p *plan) addressIn(row any) unsafe.Pointer {
	if p.isPointer || p.readsInPlace {
		return dataWord(row)
	}
	return addressable(reflect.ValueOf(row)).Addr().UnsafePointer()
}

// dataWord returns the pointer that an interface holds, or else the address of its value.
func dataWord(held any) unsafe.Pointer {
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&held))[1]
}

// write adds the struct at this address to a chunk.
func (p *plan) write(c *chunk, row unsafe.Pointer) {
	var cells []cell
	switch {
	case row == nil:
		c.addRefusedRow(refuseNilRow())
		return
	case p.refusal != nil:
		c.addRefusedRow(p.refusal.clone())
		return
	case p.isNamed:
		c.addNamedRow()
		for i := range p.sources {
			c.addName(p.sources[i].field.name)
		}
		cells = c.addCells(len(p.sources))
	default:
		cells = c.addRow(len(p.sources))
	}
	if !p.reader.read(c, cells, row) {
		p.convertDeclined(c, cells, row)
	}
}

func (p *plan) convertDeclined(c *chunk, cells []cell, row unsafe.Pointer) {
	owner := reflect.NewAt(p.structType, row).Elem()
	for i, s := range p.sources {
		if cells[i] == declined {
			v, err := s.field.read(owner, s.in)
			cells[i] = c.cellOf(s.field.name, v, err)
		}
	}
}
