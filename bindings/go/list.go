package srload

import (
	"context"
	"reflect"
	"unsafe"
)

// This file takes a slice of rows into C, a chunk at a time.

// list is a slice of rows.
type list struct {
	rows  reflect.Value
	table *table
	plan  *plan // It is nil unless the rows are structs, or pointers to them.
}

// fill adds rows to an empty chunk, from number first on, until it is full.
func (l list) fill(c *chunk, first int) {
	count := l.rows.Len()
	if l.plan == nil {
		for i := first; i < count && !c.isFull(); i++ {
			l.table.write(c, l.rows.Index(i).Interface())
		}
		return
	}
	start, rowBytes := l.rows.UnsafePointer(), l.plan.rowType.Size()
	for i := first; i < count && !c.isFull(); i++ {
		row := unsafe.Add(start, uintptr(i)*rowBytes)
		if l.plan.isPointer {
			row = *(*unsafe.Pointer)(row)
		}
		l.plan.write(c, row)
	}
}

func (s *Sink) appendList(ctx context.Context, rows reflect.Value) (int, error) {
	l := list{rows, s.table, s.table.planFor(rows.Type().Elem())}
	c := smallChunks.get(s.table, false)
	defer c.recycle()
	for taken := 0; ; c.reset() {
		// Rows are converted only at their turn, so that a call that waits for room holds no copy.
		err := s.appendWithRetries(ctx, func() (bool, *Error) {
			if c.count == 0 {
				l.fill(c, taken)
			}
			return c.appendTo(s.handle)
		})
		if taken += c.taken; err != nil || taken == rows.Len() {
			return taken, err
		}
		if s.allowsThreads && isWorthPipelining(c, rows.Len()-taken) && s.pipelining.TryLock() {
			defer s.pipelining.Unlock()
			return s.appendInPipeline(ctx, l, taken)
		}
	}
}
