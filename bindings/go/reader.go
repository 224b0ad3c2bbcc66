package srload

import (
	"time"
	"unsafe"
)

// reader sets the cells of one type of struct by the fast path of direct.go. To choose by the op
// takes longer than to read most fields, so the most common kinds each have a loop of their own.
type reader struct {
	words  []plainField // Their 64 bits are those of the cell.
	times  []plainField
	texts  []plainField
	others []access
}

// plainField is an access that has no guard.
type plainField struct {
	offset    uintptr
	cellIndex uint32
	kind      kind
}

func (r *reader) add(a access) {
	with := func(group []plainField, k kind) []plainField {
		return append(group, plainField{a.offset, a.cellIndex, k})
	}
	switch {
	case a.guard != guardNone:
		r.others = append(r.others, a)
	case a.op == opInt64:
		r.words = with(r.words, kindInt)
	case a.op == opFloat64:
		r.words = with(r.words, kindDouble)
	case a.op == opInstant:
		r.times = with(r.times, kindInstant)
	case a.op == opWallClock:
		r.times = with(r.times, kindDateTime)
	case a.op == opString:
		r.texts = with(r.texts, kindText)
	case a.op == opDecimal:
		r.texts = with(r.texts, kindDecimal)
	default:
		r.others = append(r.others, a)
	}
}

// read sets a cell for each access. It returns false if it has declined any.
func (r *reader) read(c *chunk, cells []cell, row unsafe.Pointer) bool {
	for _, f := range r.words {
		cells[f.cellIndex] = cell{kind: f.kind, bits: *(*uint64)(unsafe.Add(row, f.offset))}
	}
	isComplete := true
	for _, f := range r.times {
		own := timeCell(f.kind, (*time.Time)(unsafe.Add(row, f.offset)))
		cells[f.cellIndex], isComplete = own, isComplete && own != declined
	}
	for _, f := range r.texts {
		if text := *(*string)(unsafe.Add(row, f.offset)); c.text.takesShort(text) {
			cells[f.cellIndex] = cell{f.kind, uint32(len(text)), uint64(c.text.copyShort(text))}
		} else {
			cells[f.cellIndex] = c.fieldCell(f.kind, text)
		}
	}
	return (len(r.others) == 0 || readDirectly(c, cells, r.others, row)) && isComplete
}
