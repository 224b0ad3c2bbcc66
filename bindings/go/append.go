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
// first row that fails, and returns how many it took before that one. Those stay appended. It
// converts rows ahead, so it may have called the methods of later values.
func (s *Sink) AppendAll(ctx context.Context, rows any) (int, error) {
	list := reflect.ValueOf(rows)
	if list.Kind() != reflect.Slice {
		return 0, badArgument("AppendAll takes a slice of rows, not %T", rows)
	}
	taken, err := s.appendList(ctx, list)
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

// AppendRaw is as [Sink.Append], from an encoded row without a row delimiter. That is a JSON
// object, unless format=csv is set. Only its framing is checked, so the server may change its
// values in silence.
func (s *Sink) AppendRaw(ctx context.Context, row []byte) error {
	return s.appendBytes(ctx, func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.append_raw(raw, cBytes(row), C.size_t(len(row)), out)
	})
}

// AppendDebezium applies one Debezium change event, as docs/cdc.md describes. The key is the Kafka
// message's, and may be nil; tombstones and MongoDB's deletes go by it. The sink needs
// enable_upsert_delete.
func (s *Sink) AppendDebezium(ctx context.Context, key, event []byte) error {
	return s.appendBytes(ctx, func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_append_debezium_record(
			raw, cBytes(key), C.size_t(len(key)), cBytes(event), C.size_t(len(event)), out)
	})
}

// appendOne converts the row only at its turn, so that a call that waits for room holds no copy.
func (s *Sink) appendOne(ctx context.Context, row any, deletes bool) error {
	c := smallChunks.get(s.table, deletes)
	err := s.appendWithRetries(ctx, func() (bool, *Error) {
		if c.count == 0 {
			s.table.write(c, row)
		}
		return c.appendTo(s.handle)
	})
	c.recycle()
	return err
}

func (s *Sink) appendBytes(
	ctx context.Context, call func(*C.srload_sink, errorOut) C.srload_status,
) error {
	return s.appendWithRetries(ctx, func() (bool, *Error) { return false, s.handle.try(call) })
}
