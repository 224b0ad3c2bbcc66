package srload

// #include <srload.h>
import "C"

import (
	"context"
	"runtime"
	"time"
)

// Flush sends every row appended before this call and waits for the outcome. nil means that each
// is committed, or with the option transactional, prepared.
//
// If the context ends first, the error is [ErrTimeout] as well as the context's. The sink keeps
// trying, so do not append those rows again. [ErrLoad] and [ErrInDoubt] are returned by every Flush
// and Close until [Sink.Acknowledge].
func (s *Sink) Flush(ctx context.Context) error {
	return s.awaitOutcome(ctx, func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_flush(raw, timeoutOf(ctx, forever), out)
	})
}

// awaitOutcome makes a call that flushes.
func (s *Sink) awaitOutcome(
	ctx context.Context, call func(*C.srload_sink, errorOut) C.srload_status,
) error {
	if ctx.Err() != nil {
		return withExpiry(ctx, unfinishedError())
	}
	err := interruptibly(ctx, func() *Error { return s.handle.try(call) })
	s.isFlushCancelled.Store(err.is(ErrTimeout) && ctx.Err() == context.Canceled)
	return withExpiry(ctx, err).orNil()
}

// Acknowledge clears the failures that you have been shown, by an error or an event. With
// on_failure=stop, the sink then resumes. It gives up their rows, so [Sink.Poll] for those first.
//
// After a cancelled Flush or Prepare, it returns a failure that you have not been shown, and leaves
// that in place. Call it again once you have dealt with it.
func (s *Sink) Acknowledge() error {
	err := s.handle.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_acknowledge(raw, out)
	})
	if err == nil && s.isFlushCancelled.Swap(false) {
		unseen := s.handle.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
			return C.srload_sink_flush(raw, 0, out)
		})
		if unseen.isFailure() {
			return unseen
		}
	}
	if err.is(ErrClosed) {
		return nil // The sink was freed, so it had no failure.
	}
	return err.orNil()
}

// A transactional close waits only to roll back transactions that would expire anyway, and a second
// close cannot cut that short. So that wait has a limit of its own.
const rollbackAtCloseLimit = 10 * time.Second

// Close refuses new rows, sends what is pending, and waits for the outcome. When the context ends
// it stops sending: pending rows become failed or in doubt, and come back by [Sink.Poll], unless
// they are in a spool. So do not pass a context that a shutdown has already cancelled.
//
// Afterwards Counter, Counters, Poll, Acknowledge, Commit and Rollback still work, and so does
// Close.
func (s *Sink) Close(ctx context.Context) error {
	limit := forever
	if s.isTransactional {
		limit = rollbackAtCloseLimit
	}
	var err *Error
	own := newSemaphore()
	hasEnded := own.acquire(ctx)
	if hasEnded {
		err, hasEnded = await(ctx.Done(), own, func() *Error {
			return s.closeWithin(timeoutOf(ctx, limit))
		}, func(*Error) {})
	}
	if !hasEnded {
		err = s.closeWithin(0) // A second close ends the first, and has the same result.
	}

	s.isFlushCancelled.Store(false)
	s.closeOnce.Do(func() {
		runtime.SetFinalizer(s.handle, (*handle).free)
		close(s.closed)
	})
	if err != nil {
		return err.because(expiry(ctx))
	}
	if !s.isTransactional {
		s.handle.retire() // No call is left that needs the library.
	}
	return nil
}

func (s *Sink) closeWithin(timeout C.int32_t) *Error {
	err := s.handle.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_close(raw, timeout, out)
	})
	if err.is(ErrClosed) {
		return nil // The sink was freed, so an earlier close succeeded.
	}
	return err
}
