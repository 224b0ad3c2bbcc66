package srload

/*
#include <srload.h>

static int is_set(void *flag) { return __atomic_load_n((int32_t *)flag, __ATOMIC_RELAXED); }

static srload_status set_interrupt_flag(int32_t *flag, srload_error **err) {
	return srload_thread_set_interrupt(is_set, flag, err);
}
*/
import "C"

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"time"
)

// This file ends calls in C when their context ends. The library's own waits are interrupted. A
// call that may block in a database's client library runs on another goroutine, and is left behind.

// interruptibly makes a call of the library, whose wait is interrupted if the context ends.
func interruptibly(ctx context.Context, call func() *Error) *Error {
	if ctx.Done() == nil {
		return call()
	}
	flag := new(int32)
	var pinner runtime.Pinner
	pinner.Pin(flag)
	defer pinner.Unpin()
	defer afterEnd(ctx, func() { atomic.StoreInt32(flag, 1) })()

	runtime.LockOSThread() // The library keeps the flag for the calling thread.
	defer runtime.UnlockOSThread()
	if err := try(func(out errorOut) C.srload_status {
		return C.set_interrupt_flag((*C.int32_t)(flag), out)
	}); err != nil {
		return err
	}
	defer C.srload_thread_set_interrupt(nil, nil, nil)
	return call()
}

// semaphore is a lock whose wait can be cancelled. It lets at most one call be left behind.
type semaphore chan struct{}

func newSemaphore() semaphore {
	return make(semaphore, 1)
}

func (t semaphore) acquire(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case t <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t semaphore) release() {
	<-t
}

// await runs call on another goroutine, which then releases the semaphore. The result is returned
// or, if stop was closed first, passed to late. Exactly one of the two happens.
func await[T any](stop <-chan struct{}, held semaphore, call func() T, late func(T)) (T, bool) {
	results, left := make(chan T), make(chan struct{})
	go func() {
		defer held.release()
		result := call()
		select {
		case results <- result:
		case <-left:
			late(result)
		}
	}()
	select {
	case result := <-results:
		return result, true
	case <-stop:
		close(left)
		var none T
		return none, false
	}
}

// deadlineGrace is how long past a deadline the library may take to say what it was waiting for.
const deadlineGrace = 100 * time.Millisecond

// afterEnd is context.AfterFunc for a call that should end by itself at the context's deadline.
func afterEnd(ctx context.Context, f func()) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		if ctx.Err() == context.DeadlineExceeded {
			time.Sleep(deadlineGrace)
		}
		f()
	})
}

func unfinishedError() *Error {
	return newError(ErrTimeout, "timeout", "the outcome is not known yet; call again")
}

// withExpiry adds the context's error to a timeout.
func withExpiry(ctx context.Context, err *Error) *Error {
	if err.is(ErrTimeout) {
		return err.because(expiry(ctx))
	}
	return err
}

// expiry is ctx.Err(), which may lag behind the library's notice of the same deadline.
func expiry(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok && ctx.Err() == nil && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}

// forever is a limit that is too long for the library to count.
const forever time.Duration = math.MaxInt64

// timeoutOf gives a timeout that ends at the limit, or just past the context's deadline.
func timeoutOf(ctx context.Context, limit time.Duration) C.int32_t {
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, max(time.Until(deadline), 0))
	}
	// Add 2 ms, since this division and the library's clock each round down.
	if ms := limit.Milliseconds() + 2; ms <= math.MaxInt32 {
		return C.int32_t(ms)
	}
	return -1
}

// sleep returns false if the context ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
