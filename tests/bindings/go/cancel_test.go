package tests

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

// callsLeftBehind counts the goroutines that the binding has started.
func callsLeftBehind() int {
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	return strings.Count(string(stacks), "created by libsrload.invalid/srload.")
}

func awaitCallsLeftBehind(t *testing.T) {
	t.Helper()
	eventually(t, "the calls left behind", func() bool { return callsLeftBehind() == 0 })
}

func TestACancelledOpenLeaksNothing(t *testing.T) {
	create(t, "DUPLICATE", "v INT")
	control(t, "/faults", `[{"at":"schema","do":"delay","ms":500}]`)
	_, err := srload.Open(cancelledSoon(), optionsWith(srload.Options{"pool": t.Name()}))
	is(t, err, context.Canceled)
	awaitCallsLeftBehind(t)
	equal(t, isPoolGone(t), true)

	_, err = srload.Open(ended(), optionsWith(nil))
	is(t, err, context.Canceled)
}

func TestACancelledOpenLeavesTheSpoolToTheNext(t *testing.T) {
	spooled := srload.Options{"spool_dir": t.TempDir()}
	sink := openPlain(t, spooled)
	setCluster(t, "down")
	appendAll(t, sink, pairs(3, 1))
	ok(t, sink.Sync())
	fails(t, sink.Close(cancelledSoon()), srload.ErrTimeout, "spooled", "")

	setCluster(t, "up")
	control(t, "/faults", `[{"at":"schema","do":"delay","ms":300}]`)
	spooled["pool"] = t.Name()
	_, err := srload.Open(cancelledSoon(), optionsWith(spooled))
	is(t, err, context.Canceled)
	spooled["buffer_max_bytes"] = "1MiB" // Refused for as long as the other is in the pool.
	next := open(t, spooled)
	ok(t, next.Close(ctx))
	wantRows(t, "SELECT k FROM t ORDER BY k", "[0]", "[1]", "[2]")
}

func TestAnAppendWaitsForRoom(t *testing.T) {
	sink := openPlain(t, srload.Options{"buffer_max_bytes": "64KiB", "append_timeout_ms": -1})
	is(t, sink.Append(ended(), pair{}), context.Canceled)
	setCluster(t, "down")
	rows := pairs(300, 1000)
	taken, err := sink.AppendAll(cancelledSoon(), rows)
	is(t, err, srload.ErrFull, context.Canceled)
	equal(t, sink.Counters()["rows_appended"], uint64(taken))
	large := []byte(`{"k":0,"v":"` + rows[0].V + `"}`)
	is(t, sink.AppendJSON(dueSoon(t), large), srload.ErrFull, context.DeadlineExceeded)

	setCluster(t, "up")
	appendAll(t, sink, rows[taken:150])
	var named []map[string]any
	for _, row := range rows[150:] {
		named = append(named, map[string]any{"k": row.K, "v": row.V})
	}
	appendAll(t, sink, named)
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT count(*), count(DISTINCT k) FROM t", "[300,300]")
}

func TestAppendTimeout(t *testing.T) {
	for _, timeout := range []time.Duration{0, 150 * time.Millisecond} {
		sink := openPlain(t, srload.Options{
			"buffer_max_bytes": "64KiB", "append_timeout_ms": timeout,
		})
		setCluster(t, "down")
		start := time.Now()
		_, err := sink.AppendAll(ctx, pairs(300, 1000))
		fails(t, err, srload.ErrFull, "buffer_full", "")
		equal(t, time.Since(start) >= timeout, true)
		equal(t, errors.Is(err, context.DeadlineExceeded), false)
		is(t, sink.Close(ended()), srload.ErrLoad)
	}
}

func TestWaitingForRoomMakesNoSmallLoads(t *testing.T) {
	loadsWith := func(buffer string) uint64 {
		sink := openPlain(t, srload.Options{
			"buffer_max_bytes": buffer, "batch_max_bytes": "100KiB",
		})
		control(t, "/settings", `{"commit_delay_ms":50}`)
		appendAll(t, sink, pairs(1500, 1000))
		ok(t, sink.Close(ctx))
		return sink.Counters()["loads"]
	}
	equal(t, loadsWith("256KiB"), loadsWith("64MiB"))
}

func TestCloseWakesAWaitingAppend(t *testing.T) {
	sink := openPlain(t, srload.Options{"buffer_max_bytes": "64KiB", "append_timeout_ms": -1})
	setCluster(t, "down")
	closed := make(chan error)
	time.AfterFunc(100*time.Millisecond, func() { closed <- sink.Close(ended()) })
	taken, err := sink.AppendAll(ctx, pairs(300, 1000))
	is(t, err, srload.ErrClosed)
	<-closed
	equal(t, len(undelivered(t, sink)), taken)
}

func TestCancelledFlushesDoNotPileUp(t *testing.T) {
	sink := openPlain(t, nil)
	setCluster(t, "down")
	ok(t, sink.Append(ctx, pair{}))
	eventually(t, "a timeout in the library's words", func() bool {
		err := sink.Flush(dueSoon(t))
		is(t, err, srload.ErrTimeout, context.DeadlineExceeded)
		return strings.Contains(err.Error(), "the last error was")
	})
	for range 5 {
		ok(t, sink.Append(ctx, pair{}))
		is(t, sink.Flush(cancelledSoon()), srload.ErrTimeout, context.Canceled)
	}
	equal(t, callsLeftBehind(), 0)

	setCluster(t, "up")
	ok(t, sink.Flush(ctx))
	wantRows(t, "SELECT count(*) FROM t", "[6]")
	awaitCallsLeftBehind(t)
}

func TestAcknowledgeKeepsWhatOnlyACancelledFlushSaw(t *testing.T) {
	for _, isFlushedAgain := range []bool{false, true} {
		sink := openPlain(t, nil)
		setCluster(t, "down")
		ok(t, errors.Join(sink.AppendRaw(ctx, badRow), sink.Mark(7)))
		is(t, sink.Flush(cancelledSoon()), srload.ErrTimeout)
		setCluster(t, "up")
		eventually(t, "the failure", func() bool { return sink.Counters()["rows_failed"] == 1 })

		if isFlushedAgain {
			fails(t, sink.Flush(ctx), srload.ErrLoad, "bad_rows", "k")
		} else {
			fails(t, sink.Acknowledge(), srload.ErrLoad, "bad_rows", "k")
		}
		equal(t, sink.Counters()["mark_settled"], 0)
		ok(t, sink.Acknowledge())
		equal(t, sink.Counters()["mark_settled"], 7)
		ok(t, sink.Close(ctx))
	}
}

func TestACancelledCloseHandsRowsBack(t *testing.T) {
	for reason, soon := range map[error]func() context.Context{
		context.Canceled:         cancelledSoon,
		context.DeadlineExceeded: func() context.Context { return dueSoon(t) },
	} {
		sink := openPlain(t, nil)
		setCluster(t, "down")
		ok(t, sink.Append(ctx, pair{1, "a"}))
		is(t, sink.Flush(cancelledSoon()), srload.ErrTimeout)
		is(t, sink.Close(soon()), srload.ErrLoad, reason)
		equal(t, undelivered(t, sink), []string{`failed {"k":1,"v":"a"} false`})
		ok(t, sink.Acknowledge())
		awaitCallsLeftBehind(t)
	}
}

func TestACloseWithoutAReplyIsInDoubt(t *testing.T) {
	sink := openPlain(t, srload.Options{"batch_max_rows": 1})
	control(t, "/faults", `[{"at":"be_after_commit","do":"hang"}]`)
	ok(t, sink.Append(ctx, pair{1, "a"}))
	eventually(t, "the commit", func() bool { return len(query(t, "SELECT k FROM t")) == 1 })
	is(t, sink.Close(cancelledSoon()), srload.ErrInDoubt, context.Canceled)
	equal(t, undelivered(t, sink), []string{`in doubt {"k":1,"v":"a"} false`})
}

func TestPollEndsWithItsContext(t *testing.T) {
	sink := openPlain(t, nil)
	for _, soon := range []context.Context{ended(), cancelledSoon(), dueSoon(t)} {
		event, err := sink.Poll(soon)
		equal(t, event, nil)
		is(t, err, soon.Err())
	}
	equal(t, fmt.Sprint(srload.EventKind(99), " ", srload.Status(99)), "event 99 srload: status 99")
}
