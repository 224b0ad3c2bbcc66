package srload

// #include "chunk.h"
import "C"

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// cell has the layout of srload_value.
type cell struct {
	kind kind
	size uint32
	bits uint64
}

var _ [C.sizeof_srload_value]byte = [unsafe.Sizeof(cell{})]byte{}

// A chunk ends at any of these limits, so that it stays in the processor's cache.
const (
	chunkRows      = 256
	chunkCells     = 2048
	chunkTextBytes = 64 << 10
)

// chunk holds rows on their way into C. Their text is copied into one block, because C may see only
// pinned memory, and to pin each string would cost more than the copy. Cells and names hold offsets
// in that block, which pin turns into addresses.
type chunk struct {
	width   int  // This is the number of the sink's columns.
	deletes bool // The rows are to be deleted.

	rows        []C.chunk_row
	cells       []cell
	names       []uintptr
	text        []byte
	refusals    []refusal
	isMixed     bool // Some row is a delete, or not one cell for each column.
	nestedBytes int  // This adds up the nested values of the last row.
	taken       int
	pinner      runtime.Pinner
}

// refusal records a value that Go could not convert or, if it has no name, a whole row. The library
// gets an invalid value in its place, so that it counts the refusal, or ignores a value that it
// does not need.
type refusal struct {
	row  int
	name string
	err  *Error
}

var chunks = sync.Pool{New: func() any {
	return &chunk{ // The slices are never nil, since C is given their addresses.
		cells: make([]cell, 0, 64), names: make([]uintptr, 0, 64), text: make([]byte, 0, 1024),
	}
}}

func newChunk(width int, deletes bool) *chunk {
	c := chunks.Get().(*chunk)
	c.width, c.deletes = width, deletes
	c.reset()
	return c
}

func (c *chunk) recycle() {
	if cap(c.text) <= 4*chunkTextBytes && cap(c.cells) <= 8*chunkCells {
		chunks.Put(c)
	}
}

func (c *chunk) reset() {
	c.rows, c.cells, c.names, c.text = c.rows[:0], c.cells[:0], c.names[:0], c.text[:0]
	c.refusals, c.isMixed, c.taken = nil, c.deletes, 0
}

func (c *chunk) isFull() bool {
	return len(c.rows) >= chunkRows || len(c.cells) >= chunkCells || len(c.text) >= chunkTextBytes
}

// addRow returns the cells of a positional row, which the caller must all set.
func (c *chunk) addRow(count int) []cell {
	start := len(c.cells)
	c.nestedBytes = 0
	c.rows = append(c.rows, C.chunk_row{
		first_value: C.size_t(start), count: C.size_t(count), is_delete: C.bool(c.deletes),
	})
	c.isMixed = c.isMixed || count != c.width
	c.cells = slices.Grow(c.cells, count)[:start+count]
	return c.cells[start:]
}

const operationName = "__op"

// addNamedRow begins a row that addNamed fills.
func (c *chunk) addNamedRow() {
	c.rows = append(c.rows, C.chunk_row{
		first_value: C.size_t(len(c.cells)), first_name: C.size_t(len(c.names)), is_named: true,
	})
	c.isMixed, c.nestedBytes = true, 0
	if c.deletes {
		c.addNamed(operationName, intValue(1), nil)
	}
}

func (c *chunk) addNamed(name string, v value, err *Error) {
	c.rows[len(c.rows)-1].count++
	c.cells = append(c.cells, c.cellOf(name, v, err))
	c.names = append(c.names, uintptr(len(c.text)))
	// A NUL would cut the name short. A backtick does not, and no column's name has one either.
	c.text = append(append(c.text, strings.ReplaceAll(name, "\x00", "`")...), 0)
}

func (c *chunk) addRefusedRow(err *Error) {
	c.addRow(0)
	c.refusals = append(c.refusals, refusal{row: len(c.rows) - 1, err: err})
}

// cellOf converts a value of the row that was added last.
func (c *chunk) cellOf(name string, v value, err *Error) cell {
	if err == nil && v.isWritten {
		if c.nestedBytes += len(v.text); c.nestedBytes > rowLimit {
			err = refuseSize()
		}
	}
	switch {
	case err != nil:
		c.refusals = append(c.refusals, refusal{len(c.rows) - 1, name, err})
		return cell{}
	case v.kind.hasText():
		return c.textCell(v.kind, v.text)
	}
	return cell{kind: v.kind, bits: v.bits}
}

func (c *chunk) textCell(k kind, text string) cell {
	if len(text) >= math.MaxUint32 {
		return cell{kind: k, size: math.MaxUint32} // The library refuses it unread.
	}
	offset := len(c.text)
	c.text = append(c.text, text...)
	return cell{k, uint32(len(text)), uint64(offset)}
}

func (c *chunk) pin() {
	block := unsafe.SliceData(c.text)
	c.pinner.Pin(block)
	address := uintptr(unsafe.Pointer(block))
	for i := range c.cells {
		if c.cells[i].kind.hasText() {
			c.cells[i].bits += uint64(address)
		}
	}
	for i := range c.names {
		c.names[i] += address
	}
}

func (c *chunk) unpin() {
	c.pinner.Unpin()
}

// appendTo gives the library the rows that it has not taken yet, and says whether it took any.
func (c *chunk) appendTo(h *handle) (bool, *Error) {
	var taken C.size_t
	rest, count := c.rows[c.taken:], C.size_t(len(c.rows)-c.taken)
	err := h.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
		if c.isMixed {
			names := (**C.char)(unsafe.Pointer(unsafe.SliceData(c.names)))
			return C.append_each(raw, &rest[0], count, valuesOf(c.cells), names, &taken, out)
		}
		values := valuesOf(c.cells[c.taken*c.width:])
		return C.srload_sink_append_rows(raw, values, C.size_t(c.width), count, &taken, out)
	})
	c.taken += int(taken)
	if err == nil {
		return true, nil
	}
	return taken > 0, c.explain(err)
}

func valuesOf(cells []cell) *C.srload_value {
	return (*C.srload_value)(unsafe.Pointer(unsafe.SliceData(cells)))
}

// explain replaces the library's error if it is about a placeholder or an __op that Go added.
func (c *chunk) explain(err *Error) *Error {
	if c.deletes && err.Column == operationName && err.Cause == "unknown_field" {
		return badArgument("a delete needs the option enable_upsert_delete")
	}
	for _, r := range c.refusals {
		switch {
		case r.row != c.taken:
		case err.Cause == "column_count" && r.name == "":
			return r.err
		case err.Cause == "invalid_value" && foldCase(r.name) == foldCase(err.Column):
			return r.err.blame(err.Column)
		}
	}
	return err
}
