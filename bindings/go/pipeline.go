package srload

import (
	"context"
	"slices"
)

// A long slice goes in two large chunks, which take turns: the caller's goroutine fills one while
// another goroutine gives the other to the library. So a row's methods run, and panic, where the
// caller expects them to. Only one call on a sink does this at a time, which bounds the memory.

// isWorthPipelining takes a small chunk that has been filled, and the number of rows after it. Rows
// that are nearly all text need little but copying, which is fastest within one core's cache.
func isWorthPipelining(sample *chunk, rowsLeft int) bool {
	const textBytesPerCellMax = 256
	rowBytes := sample.size() / sample.count
	return rowsLeft > largeChunks.limitBytes/rowBytes &&
		sample.text.size() <= textBytesPerCellMax*len(sample.cells)
}

// appendInPipeline appends the rows from number first on. It returns the number of the first row
// that was not taken.
func (s *Sink) appendInPipeline(ctx context.Context, l list, first int) (int, error) {
	const chunkCount = 2
	empty, full := make(chan *chunk, chunkCount), make(chan *chunk, chunkCount)
	for range chunkCount {
		c := largeChunks.get(l.table, false)
		defer c.recycle()
		c.cells = slices.Grow(c.cells, largeChunks.limitBytes/cellBytes+c.width)
		empty <- c
	}
	taken, err := first, error(nil)
	go func() {
		defer close(empty)
		for c := range full {
			err = s.appendWithRetries(ctx, func() (bool, *Error) { return c.appendTo(s.handle) })
			if taken += c.taken; err != nil {
				return
			}
			c.reset()
			empty <- c
		}
	}()
	l.fillInTurn(first, empty, full)
	return taken, err
}

// fillInTurn fills chunks until the rows end or an append fails. It returns only once the other
// goroutine has closed empty, also in a panic.
func (l list) fillInTurn(first int, empty <-chan *chunk, full chan<- *chunk) {
	defer func() {
		close(full)
		for range empty {
		}
	}()
	for c := range empty {
		l.fill(c, first)
		first += c.count
		full <- c
		if first == l.rows.Len() {
			return
		}
	}
}
