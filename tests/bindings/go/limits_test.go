package tests

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"math"
	"math/big"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

func TestSharedReferencesAreRefusedAtTheRowLimit(t *testing.T) {
	type fork struct{ L, R *fork }
	type boxes struct{ L, R any }
	var list, object, boxed any = 1, 1, 1
	var tree *fork
	for range 60 {
		list, object = []any{list, list}, map[string]any{"a": object, "b": object}
		tree, boxed = &fork{tree, tree}, boxes{boxed, boxed}
	}
	create(t, "DUPLICATE", "v JSON, n LARGEINT")
	sink := open(t, nil)
	for _, v := range []any{list, object, tree, boxed} {
		fails(t, sink.Append(ctx, []any{0, v, nil}), srload.ErrRow, "row_too_large", "v")
	}
	huge := new(big.Int).Lsh(big.NewInt(1), 1<<28)
	for _, n := range []any{huge, new(big.Rat).SetInt(huge)} {
		fails(t, sink.Append(ctx, []any{0, nil, n}), srload.ErrRow, "out_of_range", "n")
	}
}

func TestSharedPartsAreWrittenInFull(t *testing.T) {
	numbers := make([]int, 300)
	for i := range numbers {
		numbers[i] = i
	}
	var v any = map[string]any{"a": numbers, "b": numbers[:200], "c": &numbers}
	for range 5 {
		v = []any{v, v}
	}
	create(t, "DUPLICATE", "v JSON")
	sink := open(t, nil)
	ok(t, sink.Append(ctx, []any{0, v}))
	ok(t, sink.Close(ctx))
	want, err := json.Marshal([]any{v})
	ok(t, err)
	wantRows(t, "SELECT v FROM t", string(want))
}

func TestOnlyFloatsTakeNaN(t *testing.T) {
	create(t, "DUPLICATE", "v VARCHAR(9), s STRUCT<`a, b` VARCHAR(9), m MAP<INT,DECIMAL(9,2)>, "+
		"j JSON, F ARRAY<DOUBLE>>")
	sink := open(t, nil)
	nan := math.NaN()
	fails(t, sink.Append(ctx, []any{0, nan, nil}), srload.ErrRow, "not_representable", "v")
	for _, s := range []map[string]any{{"a, b": nan}, {"m": map[int]any{1: nan}}, {"j": nan}} {
		fails(t, sink.Append(ctx, []any{0, nil, s}), srload.ErrRow, "not_representable", "s")
	}
	ok(t, sink.Append(ctx, []any{0, nil, map[string]any{"f": []float64{nan}}}))
	ok(t, sink.Close(ctx))
}

type counted struct {
	text  string
	count *atomic.Int32
}

func (c counted) Value() (driver.Value, error) {
	c.count.Add(1)
	return c.text, nil
}

func TestGoroutinesThatWaitForRoomConvertTheirRowOnce(t *testing.T) {
	const waiters = 500
	create(t, "DUPLICATE", "v STRING")
	sink := open(t, srload.Options{
		"buffer_max_bytes": "1MiB", "retry_backoff_ms": 10, "max_retry_backoff_ms": 200,
	})
	setCluster(t, "down")
	row := []any{0, counted{strings.Repeat("x", 60000), new(atomic.Int32)}}
	taken := uint64(0)
	for ; sink.Append(dueSoon(t), row) == nil; taken++ {
	}
	appendFromAll := func(ctx context.Context, check func(error)) {
		var all sync.WaitGroup
		for range waiters {
			all.Add(1)
			go func() {
				defer all.Done()
				check(sink.Append(ctx, row))
			}()
		}
		all.Wait()
	}

	second, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conversions := row[1].(counted).count
	conversions.Store(0)
	errs := make(chan error, waiters)
	appendFromAll(second, func(err error) { errs <- err })
	if conversions.Load() > waiters {
		t.Errorf("%d goroutines converted their rows %d times", waiters, conversions.Load())
	}
	for range waiters {
		is(t, <-errs, context.DeadlineExceeded)
	}

	setCluster(t, "up")
	row[1] = strings.Repeat("x", 6000)
	appendFromAll(ctx, func(err error) { errs <- err })
	for range waiters {
		ok(t, <-errs)
	}
	ok(t, sink.Close(ctx))
	equal(t, sink.Counters()["rows_loaded"], taken+waiters)
}

func TestUndeliveredRowsHoldTheirRoomUntilTheyAreCollected(t *testing.T) {
	sink := openPlain(t, srload.Options{"buffer_max_bytes": "16KiB", "append_timeout_ms": 1000})
	control(t, "/faults",
		`[{"at":"be_header","do":"fail","message":"unknown data format","times":-1}]`)
	taken, err := sink.AppendAll(ctx, pairs(5000, 1))
	fails(t, err, srload.ErrFull, "buffer_full", "")
	mentions(t, err, "poll")
	mentions(t, sink.Append(dueSoon(t), pair{0, strings.Repeat("x", 16)}), "poll")
	is(t, sink.Flush(ctx), srload.ErrLoad)
	collected := 0
	for event, _ := sink.Poll(ended()); event != nil; event, _ = sink.Poll(ended()) {
		collected += len(event.Rows)
	}
	equal(t, collected, taken)
	ok(t, sink.Append(ctx, pair{0, "a"}))
}
