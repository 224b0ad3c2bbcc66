package tests

import (
	"context"
	"fmt"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

var transactional = srload.Options{"transactional": true}

func prepare(t *testing.T, sink *srload.Sink, keys ...int) string {
	t.Helper()
	for _, k := range keys {
		ok(t, sink.Append(ctx, key{k}))
	}
	handle, err := sink.Prepare(ctx)
	ok(t, err)
	return handle
}

func TestCommitRollbackAndRecover(t *testing.T) {
	sink := openPlain(t, transactional)
	ok(t, sink.Rollback(ctx, prepare(t, sink, 1)))
	second, third := prepare(t, sink, 2), prepare(t, sink, 3)
	prepare(t, sink, 4)
	fails(t, sink.Close(ctx), srload.ErrTimeout, "not_committed", "")
	wantRows(t, "SELECT k FROM t")
	ok(t, sink.Commit(ctx, second))

	next := open(t, transactional)
	ok(t, next.Recover(ctx, third))
	wantRows(t, "SELECT k FROM t ORDER BY k", "[2]", "[3]")
	empty := prepare(t, next)
	ok(t, next.Close(ctx))
	ok(t, next.Commit(ctx, empty))
	fails(t, next.Commit(ctx, empty+"\x00x"), srload.ErrUsage, "bad_handle", "")
}

func TestPrepareNeedsTheOption(t *testing.T) {
	_, err := openPlain(t, nil).Prepare(ctx)
	is(t, err, srload.ErrUsage)
}

func TestTheNextHandleCoversACancelledPrepare(t *testing.T) {
	sink := openPlain(t, transactional)
	setCluster(t, "down")
	ok(t, sink.Append(ctx, key{1}))
	_, err := sink.Prepare(cancelledSoon())
	is(t, err, srload.ErrTimeout, context.Canceled)
	setCluster(t, "up")
	awaitCallsLeftBehind(t)

	ok(t, sink.Commit(ctx, prepare(t, sink, 2)))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT k FROM t ORDER BY k", "[1]", "[2]")
}

func TestPrepareEndsWhileOthersAppend(t *testing.T) {
	sink := openPlain(t, transactional)
	control(t, "/faults", `[{"at":"txn_prepare","do":"delay","ms":30,"times":-1}]`)
	running, stop := context.WithCancel(ctx)
	defer stop()
	ok(t, sink.Append(ctx, key{}))
	stopped := make(chan error)
	go func() {
		var err error
		for ; err == nil; time.Sleep(time.Millisecond) {
			err = sink.Append(running, key{})
		}
		stopped <- err
	}()
	for range 3 {
		ok(t, sink.Commit(ctx, prepare(t, sink)))
	}
	stop()
	is(t, <-stopped, context.Canceled)
	ok(t, sink.Commit(ctx, prepare(t, sink)))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT count(*) FROM t", fmt.Sprintf("[%d]", sink.Counters()["rows_appended"]))
}

func TestACancelledCommitCanBeRepeated(t *testing.T) {
	sink := openPlain(t, transactional)
	control(t, "/settings", `{"prepared_needs_its_leader": false}`)
	handle := prepare(t, sink, 1)
	setCluster(t, "down")
	is(t, sink.Commit(dueSoon(t), handle), srload.ErrTimeout, context.DeadlineExceeded)
	is(t, sink.Commit(cancelledSoon(), handle), srload.ErrTimeout, context.Canceled)
	setCluster(t, "up")
	ok(t, sink.Commit(ctx, handle))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT k FROM t", "[1]")
}

func TestATransactionalCloseCanBeCancelled(t *testing.T) {
	sink := openPlain(t, transactional)
	ok(t, sink.Append(ctx, key{1}))
	ok(t, sink.Flush(ctx))
	setCluster(t, "down")
	err := sink.Close(cancelledSoon())
	fails(t, err, srload.ErrLoad, "no_checkpoint", "")
	is(t, err, context.Canceled)
	setCluster(t, "up")
	awaitCallsLeftBehind(t)
}
