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
	return s.flush(ctx).orNil()
}

func (s *Sink) flush(ctx context.Context) *Error {
	return awaitTimed(ctx, s.flushing, func() *Error {
		return s.withUnseen(s.handle.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
			return C.srload_sink_flush(raw, timeoutOf(ctx, forever), out)
		}))
	}, func(late *Error) {
		if late.isFailure() {
			s.unseen.Store(late)
		}
	})
}

// withUnseen gives the verdict to report. A failure that the library reports includes all earlier
// ones that are not acknowledged.
func (s *Sink) withUnseen(verdict *Error) *Error {
	if unseen := s.unseen.Swap(nil); unseen != nil && !verdict.isFailure() {
		return unseen
	}
	return verdict
}

// Acknowledge clears the failures that you have been shown, by an error or an event. With
// on_failure=stop, the sink then resumes. It gives up their rows, so [Sink.Poll] for those first.
//
// If a cancelled Flush or Prepare has since met a failure, Acknowledge returns that instead and
// clears nothing. Call it again once you have dealt with it.
func (s *Sink) Acknowledge() error {
	if unseen := s.withUnseen(nil); unseen != nil {
		return unseen
	}
	err := s.handle.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_acknowledge(raw, out)
	})
	if err.is(ErrClosed) {
		return nil // It was freed, so it had no failure.
	}
	return err.orNil()
}

// A transactional close waits only to roll back what would expire anyway, and a second close
// cannot cut that short.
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
	own := newTurn()
	hasEnded := own.take(ctx)
	if hasEnded {
		err, hasEnded = await(ctx.Done(), own, func() *Error {
			return s.closeWithin(timeoutOf(ctx, limit))
		}, func(*Error) {})
	}
	if !hasEnded {
		err = s.closeWithin(0) // Ends the first, and has the same verdict.
	}

	// A flush ends with the sink, but may not have left its failure yet.
	s.flushing.take(context.Background())
	err = s.withUnseen(err)
	s.flushing.give()

	if !s.isClosed.Swap(true) {
		runtime.SetFinalizer(s.handle, (*handle).free)
	}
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
		return nil // It was freed, so an earlier close succeeded.
	}
	return err
}
