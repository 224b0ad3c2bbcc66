package srload

// #include "chunk.h"
import "C"

import (
	"math"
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

const cellBytes = C.sizeof_srload_value

var _ [cellBytes]byte = [unsafe.Sizeof(cell{})]byte{}

// chunk holds rows on their way into C.
type chunk struct {
	pool    *chunkPool
	width   int  // This is the number of the sink's columns.
	deletes bool // The rows are to be deleted.

	count int
	taken int
	cells []cell
	text  *arena

	// rows stays empty while each row is an upsert with one cell for each column.
	rows        []C.chunk_row
	names       []uintptr
	refusals    []refusal
	nestedBytes int // This adds up the nested values of the last row.
}

// refusal records a value that Go could not convert or, if it has no name, a whole row. The library
// gets an invalid value in its place, so that it counts the refusal, or ignores a value that it
// does not need.
type refusal struct {
	row  int
	name string
	err  *Error
}

// chunkPool keeps idle chunks of one size, until the garbage collector takes them.
type chunkPool struct {
	limitBytes int
	idle       sync.Pool
}

var (
	// A small chunk stays in the processor's cache.
	smallChunks = chunkPool{limitBytes: 64 << 10}
	// A large one has enough rows for the library to share among its threads.
	largeChunks = chunkPool{limitBytes: 2 << 20}
)

func (p *chunkPool) get(t *table, deletes bool) *chunk {
	c, ok := p.idle.Get().(*chunk)
	if !ok {
		// The slices are never nil, since C is given their addresses.
		c = &chunk{pool: p, cells: make([]cell, 0, 64), names: make([]uintptr, 0, 64)}
		c.text = newArena()
	}
	c.width, c.deletes = len(t.columns), deletes
	return c
}

// recycle drops a chunk that some huge row has made grow.
func (c *chunk) recycle() {
	if c.reset(); max(len(c.text.block), cap(c.cells)*cellBytes) <= 4*c.pool.limitBytes {
		c.pool.idle.Put(c)
	}
}

func (c *chunk) reset() {
	c.count, c.taken, c.cells = 0, 0, c.cells[:0]
	c.rows, c.names, c.refusals = c.rows[:0], c.names[:0], nil
	c.text.reset()
}

// size is about the memory that the rows take. Each adds to it, also one without cells.
func (c *chunk) size() int {
	return (c.count+len(c.cells))*cellBytes + c.text.size()
}

func (c *chunk) isFull() bool {
	return c.size() >= c.pool.limitBytes
}

// addRow returns the cells of a positional row, which the caller must all set.
func (c *chunk) addRow(count int) []cell {
	if count != c.width || c.deletes || len(c.rows) > 0 {
		c.describeRow(C.chunk_row{count: C.size_t(count), is_delete: C.bool(c.deletes)})
	}
	c.count, c.nestedBytes = c.count+1, 0
	return c.addCells(count)
}

func (c *chunk) addCells(count int) []cell {
	start := len(c.cells)
	c.cells = slices.Grow(c.cells, count)[:start+count]
	return c.cells[start:]
}

// describeRow lists the row that is about to be added, after any that needed no entry so far.
func (c *chunk) describeRow(row C.chunk_row) {
	for i := len(c.rows); i < c.count; i++ {
		plain := C.chunk_row{first_value: C.size_t(i * c.width), count: C.size_t(c.width)}
		c.rows = append(c.rows, plain)
	}
	row.first_value, row.first_name = C.size_t(len(c.cells)), C.size_t(len(c.names))
	c.rows = append(c.rows, row)
}

const operationName = "__op"

// addNamedRow begins a row. The caller then adds its names, and as many cells.
func (c *chunk) addNamedRow() {
	c.describeRow(C.chunk_row{is_named: true})
	c.count, c.nestedBytes = c.count+1, 0
	if c.deletes {
		c.addName(operationName)
		c.addCells(1)[0] = intValue(1).cell()
	}
}

func (c *chunk) addName(name string) {
	c.rows[c.count-1].count++
	// A NUL would cut the name short. A backtick does not, and no column's name has one either.
	c.names = append(c.names, c.text.copyWithNUL(strings.ReplaceAll(name, "\x00", "`")))
}

func (c *chunk) addRefusedRow(err *Error) {
	c.addRow(0)
	c.refusals = append(c.refusals, refusal{row: c.count - 1, err: err})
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
		c.refusals = append(c.refusals, refusal{c.count - 1, name, err})
		return cell{}
	case v.kind.hasText():
		return c.textCell(v.kind, v.text)
	}
	return v.cell()
}

// textCell copies the text, since a method that returned it may use those bytes again.
func (c *chunk) textCell(k kind, text string) cell {
	if len(text) >= math.MaxUint32 {
		return cell{kind: k, size: math.MaxUint32} // The library refuses it unread.
	}
	return cell{k, uint32(len(text)), uint64(c.text.copy(text))}
}

// fieldCell is as textCell, for bytes that belong to the row.
func (c *chunk) fieldCell(k kind, text string) cell {
	return cell{k, uint32(min(uint64(len(text)), math.MaxUint32)), uint64(c.text.hold(text))}
}

// appendTo gives the library the rows that it has not taken yet, and says whether it took any.
func (c *chunk) appendTo(h *handle) (bool, *Error) {
	raw := h.acquire()
	if raw == nil {
		return false, closedError()
	}
	var result C.chunk_result
	sink, count := C.uintptr_t(uintptr(unsafe.Pointer(raw))), C.size_t(c.count-c.taken)
	if len(c.rows) == 0 {
		result = C.append_rows(sink, wordsOf(c.cells[c.taken*c.width:]), C.size_t(c.width), count)
	} else {
		names := (*C.uintptr_t)(unsafe.Pointer(unsafe.SliceData(c.names)))
		result = C.append_each(sink, wordsOf(c.cells), names, &c.rows[c.taken], count)
	}
	h.release()
	c.taken += int(result.taken)
	if result.status == C.SRLOAD_OK {
		return true, nil
	}
	return result.taken > 0, c.explain(takeError(result.status, result.error))
}

func wordsOf(cells []cell) *C.uint64_t {
	return (*C.uint64_t)(unsafe.Pointer(unsafe.SliceData(cells)))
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
