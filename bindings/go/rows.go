package srload

import (
	"reflect"
	"sync"
	"unsafe"
)

// table turns rows into cells for a sink's columns.
type table struct {
	columns []Column
	scopes  []scope
	indexes map[string]int // The keys are names in lower case.
	writers sync.Map       // The keys are of reflect.Type.
}

// writer adds one row of its type to a chunk.
type writer func(*chunk, reflect.Value)

func newTable(columns []Column, kinds []kind) *table {
	t := &table{columns: columns, indexes: map[string]int{}}
	for i, column := range columns {
		t.indexes[foldCase(column.Name)] = i
		parsed, _ := parseType(column.Type)
		t.scopes = append(t.scopes, scope{
			sqlType:   parsed,
			isTyped:   len(parsed.parts) > 0,
			takesJSON: kinds[i] == kindJSON,
			keepsText: kinds[i] != kindDate && kinds[i] != kindDateTime,
		})
	}
	return t
}

// foldCase lowers only ASCII letters, as the library does.
func foldCase(name string) string {
	folded := []byte(name)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// anyColumn is the scope of a column that was added after Open. It allows only conversions that are
// exact in any type.
var anyColumn = scope{isTyped: true, takesJSON: true}

func (t *table) scopeOf(name string) scope {
	index, ok := t.indexes[name]
	if !ok {
		index, ok = t.indexes[foldCase(name)]
	}
	if !ok {
		return anyColumn
	}
	return t.scopes[index]
}

func (t *table) write(c *chunk, row any) {
	switch row := row.(type) {
	case nil:
		c.addRefusedRow(refuseNilRow())
	case []any:
		t.writePositional(c, row)
	case map[string]any:
		t.writeNamed(c, row)
	default:
		v := reflect.ValueOf(row)
		t.writerFor(v.Type())(c, v)
	}
}

func refuseNilRow() *Error {
	return refuse("invalid_value", "the row is nil")
}

func (t *table) writePositional(c *chunk, row []any) {
	cells := c.addRow(len(row))
	if len(row) != len(t.columns) {
		clear(cells) // The library refuses it unread.
		return
	}
	for index, given := range row {
		v, err := convertAny(given, t.scopes[index])
		cells[index] = c.cellOf(t.columns[index].Name, v, err)
	}
}

func (t *table) writeNamed(c *chunk, row map[string]any) {
	if row == nil {
		c.addRefusedRow(refuseNilRow())
		return
	}
	c.addNamedRow()
	for name, given := range row {
		v, err := convertAny(given, t.scopeOf(name))
		c.addNamed(name, v, err)
	}
}

func (t *table) writerFor(rowType reflect.Type) writer {
	known, ok := t.writers.Load(rowType)
	if !ok {
		known, _ = t.writers.LoadOrStore(rowType, t.newWriter(rowType))
	}
	return known.(writer)
}

func (t *table) newWriter(rowType reflect.Type) writer {
	switch k := rowType.Kind(); {
	case k == reflect.Struct:
		return t.structWriter(rowType)
	case k == reflect.Pointer && rowType.Elem().Kind() == reflect.Struct:
		write := t.writerFor(rowType.Elem())
		return func(c *chunk, row reflect.Value) {
			if row.IsNil() {
				c.addRefusedRow(refuseNilRow())
			} else {
				write(c, row.Elem())
			}
		}
	case k == reflect.Interface:
		return func(c *chunk, row reflect.Value) { t.write(c, row.Interface()) }
	}
	for _, sample := range []any{[]any{}, map[string]any{}} {
		if plain := reflect.TypeOf(sample); rowType.ConvertibleTo(plain) {
			return func(c *chunk, row reflect.Value) { t.write(c, row.Convert(plain).Interface()) }
		}
	}
	return refusingWriter(refuse("wrong_type",
		"a row is a struct, a []any or a map[string]any, not a %v", rowType))
}

func refusingWriter(err *Error) writer {
	return func(c *chunk, _ reflect.Value) { c.addRefusedRow(err.clone()) }
}

// structWriter appends by position if each field has a column of its own. Otherwise it appends by
// name, and the library decides about the other names.
func (t *table) structWriter(rowType reflect.Type) writer {
	fields, err := fieldsOf(rowType)
	if err != nil {
		return refusingWriter(err)
	}
	sources, accesses := make([]*field, len(t.columns)), make([]access, len(t.columns))
	for i := range fields {
		index, ok := t.indexes[foldCase(fields[i].name)]
		if !ok || sources[index] != nil {
			return t.namedStructWriter(fields)
		}
		sources[index], accesses[index] = &fields[i], accessTo(rowType, &fields[i], t.scopes[index])
	}
	return func(c *chunk, row reflect.Value) {
		row = addressable(row)
		address, cells := unsafe.Pointer(row.UnsafeAddr()), c.addRow(len(sources))
		for index := range cells {
			if direct := accesses[index].read(c, address); direct.kind != 0 {
				cells[index] = direct
			} else if source := sources[index]; source != nil {
				v, err := source.read(row, t.scopes[index])
				cells[index] = c.cellOf(source.name, v, err)
			} else {
				cells[index] = cell{kind: kindAbsent}
			}
		}
	}
}

func (t *table) namedStructWriter(fields []field) writer {
	scopes := make([]scope, len(fields))
	for i := range fields {
		scopes[i] = t.scopeOf(fields[i].name)
	}
	return func(c *chunk, row reflect.Value) {
		c.addNamedRow()
		for i := range fields {
			v, err := fields[i].read(row, scopes[i])
			c.addNamed(fields[i].name, v, err)
		}
	}
}
