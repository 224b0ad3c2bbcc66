package srload

// #include <srload.h>
import "C"

import (
	"context"
	"sync"
	"sync/atomic"
)

// handle owns the library's sink, and frees it only while no call is using it. What can be read
// after Close then lives on in Go.
type handle struct {
	users atomic.Int64 // This counts the calls under way, and has the bit retired.

	mutex        sync.Mutex     // It guards the rest, once the handle is retired.
	raw          *C.srload_sink // It is nil once the sink is freed.
	lastCounters map[string]uint64
	lastEvents   []*Event
}

// retired says that the last user must free the sink. Until then, no call needs the mutex.
const retired = 1 << 62

// acquire returns nil if the sink is freed. Otherwise release must follow.
func (h *handle) acquire() *C.srload_sink {
	if h.users.Add(1) < retired {
		return h.raw
	}
	return h.acquireRetired()
}

func (h *handle) acquireRetired() *C.srload_sink {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.raw
}

func (h *handle) release() {
	if h.users.Add(-1) == retired {
		h.freeIfUnused()
	}
}

func (h *handle) freeIfUnused() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.raw == nil || h.users.Load() != retired {
		return
	}
	for {
		event, err := pollEvent(context.Background(), h.raw, 0)
		if err != nil {
			return // Memory ran out, so the events stay in the library.
		}
		if event == nil {
			break
		}
		h.lastEvents = append(h.lastEvents, event)
	}
	h.lastCounters = readCounters(h.raw)
	h.free()
}

// retire frees a closed sink, as soon as the calls under way have left it.
func (h *handle) retire() {
	if h.acquire() == nil {
		return
	}
	defer h.release()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.users.Load() < retired {
		h.users.Add(retired)
	}
}

func (h *handle) free() {
	C.srload_sink_free(h.raw)
	h.raw = nil
}

// try makes one fallible call on the sink.
func (h *handle) try(call func(*C.srload_sink, errorOut) C.srload_status) *Error {
	raw := h.acquire()
	if raw == nil {
		return closedError()
	}
	defer h.release()
	return try(func(out errorOut) C.srload_status { return call(raw, out) })
}

// takeLastEvent returns the oldest event that a freed sink left, or nil.
func (h *handle) takeLastEvent() *Event {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.lastEvents) == 0 {
		return nil
	}
	event := h.lastEvents[0]
	h.lastEvents[0] = nil
	h.lastEvents = h.lastEvents[1:]
	return event
}
