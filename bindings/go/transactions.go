package srload

// #include <srload.h>
import "C"

import (
	"context"
	"strings"
)

// Prepare is as [Sink.Flush], and then returns the handle of a checkpoint: the rows appended so far
// that no earlier handle covers. Store it with your position before you commit. It needs the option
// transactional; docs/transactions.md has the order of the calls.
//
// If it is cancelled, the next handle covers its rows.
func (s *Sink) Prepare(ctx context.Context) (string, error) {
	var text *C.char
	err := s.awaitOutcome(ctx, func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_prepare(raw, timeoutOf(ctx, forever), &text, out)
	})
	defer C.srload_text_free(text)
	return C.GoString(text), err
}

// Commit commits a checkpoint's transactions, one by one. After [ErrTimeout], call it again:
// cancelling ends the wait, but undoes nothing, and the commit may still go through.
func (s *Sink) Commit(ctx context.Context, handle string) error {
	return s.end(ctx, handle, func(call ending) C.srload_status {
		return C.srload_sink_commit(call.raw, call.handle, call.timeout, call.out)
	})
}

// Rollback aborts a checkpoint's transactions. After [ErrTimeout], call it again.
func (s *Sink) Rollback(ctx context.Context, handle string) error {
	return s.end(ctx, handle, func(call ending) C.srload_status {
		return C.srload_sink_rollback(call.raw, call.handle, call.timeout, call.out)
	})
}

// Recover is for after a crash, with the last handle that was stored. It aborts whatever that
// handle's sink began after it, and then is as [Sink.Commit]. That sink must be dead.
func (s *Sink) Recover(ctx context.Context, handle string) error {
	return s.end(ctx, handle, func(call ending) C.srload_status {
		return C.srload_sink_recover(call.raw, call.handle, call.timeout, call.out)
	})
}

// ending holds the arguments of the three calls that take a handle.
type ending struct {
	raw     *C.srload_sink
	handle  *C.char
	timeout C.int32_t
	out     errorOut
}

func (s *Sink) end(ctx context.Context, handle string, call func(ending) C.srload_status) error {
	if strings.ContainsRune(handle, 0) {
		return newError(ErrUsage, "bad_handle", "the handle holds a NUL")
	}
	stop := make(chan struct{})
	defer afterEnd(ctx, func() { close(stop) })()

	var err *Error
	hasEnded := s.ending.acquire(ctx)
	if hasEnded {
		// A call that is left behind is also interrupted, so that it ends after its request.
		err, hasEnded = await(stop, s.ending, func() *Error {
			return interruptibly(ctx, func() *Error {
				return s.handle.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
					return call(ending{raw, cString(handle), timeoutOf(ctx, forever), out})
				})
			})
		}, func(*Error) {})
	}
	if !hasEnded {
		err = unfinishedError()
	}
	return withExpiry(ctx, err).orNil()
}
