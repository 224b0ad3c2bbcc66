package srload

import (
	"context"
	"sync/atomic"
	"time"
)

// Each attempt encodes its row again. So appends wait for room in a queue, in which only the first
// makes attempts, and only when the sink has released memory.

// The first append reads the counters after pauses of up to longestPause. They do not show room
// that another sink of the pool or a disk has made, so it also tries after pauses that double from
// shortestPause to longestRetryPause.
const (
	shortestPause     = 250 * time.Microsecond
	longestPause      = 16 * time.Millisecond
	longestRetryPause = 256 * time.Millisecond
)

type roomQueue struct {
	first semaphore
	full  atomic.Pointer[Error] // This says why the first waits, or is nil.
}

// attempt offers rows to the library once.
type attempt func() (hasTakenSome bool, err *Error)

// appendWithRetries repeats an attempt while there is no room. The timeout is for each row.
func (s *Sink) appendWithRetries(ctx context.Context, try attempt) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	full := s.room.full.Load()
	if full == nil {
		if _, full = try(); !full.is(ErrFull) || s.appendTimeout == 0 {
			return full.orNil()
		}
	}
	return s.appendInQueue(ctx, try, full)
}

func (s *Sink) appendInQueue(ctx context.Context, try attempt, full *Error) error {
	since := time.Now()
	timer := time.NewTimer(s.appendTimeout)
	defer timer.Stop()
	select {
	case s.room.first <- struct{}{}:
		defer s.room.first.release()
		defer s.room.full.Store(nil)
		if ctx.Err() == nil {
			return s.appendAsFirst(ctx, try, since).orNil()
		}
	case <-timer.C:
	case <-ctx.Done():
	}
	if latest := s.room.full.Load(); latest != nil {
		full = latest
	}
	return full.clone().because(ctx.Err())
}

func (s *Sink) appendAsFirst(ctx context.Context, try attempt, since time.Time) *Error {
	for retryPause := shortestPause; ; retryPause = min(2*retryPause, longestRetryPause) {
		hasTakenSome, err := try()
		if !err.is(ErrFull) {
			return err
		}
		s.room.full.Store(err.clone())
		if hasTakenSome {
			since, retryPause = time.Now(), shortestPause
		}
		left := s.appendTimeout - time.Since(since)
		if left <= 0 {
			return err
		}
		if !s.awaitFreedMemory(ctx, min(retryPause, left)) {
			return err.because(ctx.Err())
		}
	}
}

// awaitFreedMemory returns false if the context ended first.
func (s *Sink) awaitFreedMemory(ctx context.Context, limit time.Duration) bool {
	end, before := time.Now().Add(limit), s.bytesInUse()
	for pause := min(limit, longestPause) / 4; ; pause = min(2*pause, longestPause) {
		if !sleep(ctx, min(pause, time.Until(end))) {
			return false
		}
		after := s.bytesInUse()
		if after < before || !time.Now().Before(end) {
			return true
		}
		before = after
	}
}

func (s *Sink) bytesInUse() uint64 {
	buffered, _ := s.Counter("bytes_buffered")
	spooled, _ := s.Counter("bytes_spooled")
	return buffered + spooled
}
