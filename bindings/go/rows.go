package srload

import (
	"reflect"
	"sync"
	"sync/atomic"
)

// table turns rows into cells for a sink's columns.
type table struct {
	columns []Column
	scopes  []scope
	indexes map[string]int // The keys are names in lower case.

	plans    sync.Map // The keys are of reflect.Type.
	lastPlan atomic.Pointer[plan]
}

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

// write adds one row to a chunk.
func (t *table) write(c *chunk, row any) {
	switch row := row.(type) {
	case nil:
		c.addRefusedRow(refuseNilRow())
	case []any:
		t.writePositional(c, row)
	case map[string]any:
		t.writeNamed(c, row)
	default:
		if p := t.planFor(reflect.TypeOf(row)); p != nil {
			p.write(c, p.addressIn(row))
		} else {
			t.writeConvertible(c, reflect.ValueOf(row))
		}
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
		c.addName(name)
		c.addCells(1)[0] = c.cellOf(name, v, err)
	}
}

// writeConvertible takes the types that are defined on []any and map[string]any.
func (t *table) writeConvertible(c *chunk, row reflect.Value) {
	plainTypes := [...]reflect.Type{reflect.TypeFor[[]any](), reflect.TypeFor[map[string]any]()}
	for _, plain := range plainTypes {
		if row.Type().ConvertibleTo(plain) {
			t.write(c, row.Convert(plain).Interface())
			return
		}
	}
	c.addRefusedRow(refuse("wrong_type",
		"a row is a struct, a []any or a map[string]any, not a %v", row.Type()))
}

// planFor returns nil unless the type is a struct, or a pointer to one.
func (t *table) planFor(rowType reflect.Type) *plan {
	// Most sinks see one type, and to look it up takes longer than to read a row.
	if last := t.lastPlan.Load(); last != nil && last.rowType == rowType {
		return last
	}
	known, ok := t.plans.Load(rowType)
	if !ok {
		known, _ = t.plans.LoadOrStore(rowType, newPlan(t, rowType))
	}
	p := known.(*plan)
	if p != nil {
		t.lastPlan.Store(p)
	}
	return p
}
