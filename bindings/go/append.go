package srload

// #include "chunk.h"
import "C"

import (
	"context"
	"fmt"
	"reflect"
)

// Append checks one row and copies it into the buffer. nil means no more than that: the outcome
// comes from [Sink.Flush], [Sink.Close] or [Sink.Poll]. On any error the row was not taken.
//
// It waits only while the buffer is full, until append_timeout_ms or the context ends; the error is
// then [ErrFull]. The package's overview says what a row is.
func (s *Sink) Append(ctx context.Context, row any) error {
	return s.appendOne(ctx, row, false)
}

// Delete is as [Sink.Append], but deletes the row with these keys. The other columns need no value.
// It needs the option enable_upsert_delete.
func (s *Sink) Delete(ctx context.Context, row any) error {
	return s.appendOne(ctx, row, true)
}

// AppendAll appends each element of a slice, as [Sink.Append] would but faster. It stops at the
// first row that fails, and returns how many it took before that one. Those stay appended.
func (s *Sink) AppendAll(ctx context.Context, rows any) (int, error) {
	list := reflect.ValueOf(rows)
	if list.Kind() != reflect.Slice {
		return 0, badArgument("AppendAll takes a slice of rows, not %T", rows)
	}
	write := s.table.writerFor(list.Type().Elem())
	taken, err := s.appendRows(ctx, list.Len(), false, func(c *chunk, i int) {
		write(c, list.Index(i))
	})
	if e, ok := err.(*Error); ok && taken < list.Len() {
		e.Message = fmt.Sprintf("row %d: %s", taken, e.Message)
	}
	return taken, err
}

// AppendJSON is as [Sink.Append], from one JSON object. Numbers keep their digits, and VARBINARY is
// base64. Under enable_upsert_delete, "__op":1 deletes.
func (s *Sink) AppendJSON(ctx context.Context, object []byte) error {
	return s.appendBytes(ctx, func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_append_json(raw, cBytes(object), C.size_t(len(object)), out)
	})
}

// AppendRaw is as [Sink.Append], from a row that is already in the wire format, without a row
// delimiter. Only its framing is checked, so the server may change its values in silence.
func (s *Sink) AppendRaw(ctx context.Context, row []byte) error {
	return s.appendBytes(ctx, func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.append_raw(raw, cBytes(row), C.size_t(len(row)), out)
	})
}

// AppendDebezium applies one Debezium change event, as docs/cdc.md describes. The key is the Kafka
// message's, by which a tombstone deletes, and may be nil. It needs enable_upsert_delete.
func (s *Sink) AppendDebezium(ctx context.Context, key, event []byte) error {
	return s.appendBytes(ctx, func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_append_debezium_record(
			raw, cBytes(key), C.size_t(len(key)), cBytes(event), C.size_t(len(event)), out)
	})
}

func (s *Sink) appendOne(ctx context.Context, row any, deletes bool) error {
	_, err := s.appendRows(ctx, 1, deletes, func(c *chunk, _ int) { s.table.write(c, row) })
	return err
}

// appendRows converts rows a chunk at a time, and crosses into C once for each chunk.
func (s *Sink) appendRows(
	ctx context.Context, count int, deletes bool, write func(c *chunk, index int),
) (int, error) {
	c := newChunk(len(s.table.columns), deletes)
	defer c.recycle()
	for taken := 0; ; c.reset() {
		// A row is converted only at its turn, so that one that waits holds no copy.
		isConverted := false
		err := s.appendWithRetries(ctx, func() (bool, *Error) {
			if !isConverted {
				for next := taken; next < count && !c.isFull(); next++ {
					write(c, next)
				}
				c.pin()
				isConverted = true
			}
			return c.appendTo(s.handle)
		})
		c.unpin()
		if taken += c.taken; err != nil || taken == count {
			return taken, err
		}
	}
}

func (s *Sink) appendBytes(
	ctx context.Context, call func(*C.srload_sink, errorOut) C.srload_status,
) error {
	return s.appendWithRetries(ctx, func() (bool, *Error) { return false, s.handle.try(call) })
}
