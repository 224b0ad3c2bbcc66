package srload

import (
	"context"
	"sync/atomic"
	"time"
)

// Each attempt encodes its row again. So appends wait for room in a queue, of which only the first
// makes attempts, and it does when the sink has given memory back.

// It looks at the counters after pauses of up to longestPause. They do not show room that another
// sink of the pool or a disk has made, so it also tries without a sign, after pauses that double
// from shortestPause to longestBlindPause.
const (
	shortestPause     = 250 * time.Microsecond
	longestPause      = 16 * time.Millisecond
	longestBlindPause = 256 * time.Millisecond
)

type roomQueue struct {
	first turn
	lack  atomic.Pointer[Error] // Why the first has to wait; nil while none does.
}

// attempt offers rows to the library once.
type attempt func() (hasTakenSome bool, err *Error)

// offer repeats an attempt while there is no room. The timeout is for each row.
func (s *Sink) offer(ctx context.Context, try attempt) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	lack := s.room.lack.Load()
	if lack == nil {
		if _, lack = s.unlessPreparing(try); !lack.is(ErrFull) || s.appendTimeout == 0 {
			return lack.orNil()
		}
	}
	return s.offerInTurn(ctx, try, lack)
}

func (s *Sink) offerInTurn(ctx context.Context, try attempt, lack *Error) error {
	since := time.Now()
	timer := time.NewTimer(s.appendTimeout)
	defer timer.Stop()
	select {
	case s.room.first <- struct{}{}:
		defer s.room.first.give()
		defer s.room.lack.Store(nil)
		if ctx.Err() == nil {
			return s.offerAsFirst(ctx, try, since).orNil()
		}
	case <-timer.C:
	case <-ctx.Done():
	}
	if latest := s.room.lack.Load(); latest != nil {
		lack = latest
	}
	return lack.clone().because(ctx.Err())
}

func (s *Sink) unlessPreparing(try attempt) (bool, *Error) {
	if s.preparing.Load() != 0 {
		return false, newError(ErrFull, "buffer_full", "Prepare is waiting for the earlier rows")
	}
	return try()
}

func (s *Sink) offerAsFirst(ctx context.Context, try attempt, since time.Time) *Error {
	for blindPause := shortestPause; ; blindPause = min(2*blindPause, longestBlindPause) {
		hasTakenSome, err := s.unlessPreparing(try)
		if !err.is(ErrFull) {
			return err
		}
		s.room.lack.Store(err.clone())
		if hasTakenSome {
			since, blindPause = time.Now(), shortestPause
		}
		left := s.appendTimeout - time.Since(since)
		if left <= 0 {
			return err
		}
		if !s.awaitSignOfRoom(ctx, min(blindPause, left)) {
			return err.because(ctx.Err())
		}
	}
}

// awaitSignOfRoom returns false if the context ended first.
func (s *Sink) awaitSignOfRoom(ctx context.Context, limit time.Duration) bool {
	end, before, wasPreparing := time.Now().Add(limit), s.bytesInUse(), s.preparing.Load() != 0
	for pause := min(limit, longestPause) / 4; ; pause = min(2*pause, longestPause) {
		if !sleep(ctx, min(pause, time.Until(end))) {
			return false
		}
		after := s.bytesInUse()
		if after < before || wasPreparing || !time.Now().Before(end) {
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
