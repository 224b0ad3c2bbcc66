package srload

// #include <srload.h>
import "C"

import (
	"context"
	"strconv"
	"unsafe"
)

// EventKind says what happened. A later library may give kinds that are not listed here.
type EventKind int

const (
	EventLoaded  EventKind = C.SRLOAD_EVENT_LOADED   // A batch is committed.
	EventRetry   EventKind = C.SRLOAD_EVENT_RETRY    // An attempt failed, and will be repeated.
	EventWarning EventKind = C.SRLOAD_EVENT_WARNING  // Something that you may want to change.
	EventFailed  EventKind = C.SRLOAD_EVENT_FAILED   // Rows failed for good.
	EventInDoubt EventKind = C.SRLOAD_EVENT_IN_DOUBT // Rows may or may not be in the table.

	// These come only with the option "journal", whose other calls are in the C API alone.
	EventSending EventKind = C.SRLOAD_EVENT_SENDING
	EventEnded   EventKind = C.SRLOAD_EVENT_ENDED
)

var eventWords = map[EventKind]string{
	EventLoaded:  "loaded",
	EventRetry:   "retry",
	EventWarning: "warning",
	EventFailed:  "failed",
	EventInDoubt: "in doubt",
	EventSending: "sending",
	EventEnded:   "ended",
}

func (k EventKind) String() string {
	if words, ok := eventWords[k]; ok {
		return words
	}
	return "event " + strconv.Itoa(int(k))
}

// Event is something that happened to a sink.
type Event struct {
	Kind     EventKind
	Cause    string // A stable word for programs, as in an Error.
	Message  string
	Label    string // The label of the load concerned, if there is one.
	SinkName string // The value of the option "name".
	RowCount uint64 // How many rows it is about, whether or not it holds them.

	// Rows are in the order appended, less those in the dead-letter file or discarded.
	Rows []UndeliveredRow
}

// UndeliveredRow is a row that is handed back.
type UndeliveredRow struct {
	Data  []byte // For Sink.AppendJSON or, if IsRaw, for Sink.AppendRaw.
	IsRaw bool
}

// Poll takes the oldest event, and waits for one until the context ends. With a context that has
// ended it only looks. It returns [ErrClosed] once a closed sink has no event left.
//
// Undelivered rows wait in their events and take up room, in the buffer or the spool, until you
// collect them here or give them up with [Sink.Acknowledge].
func (s *Sink) Poll(ctx context.Context) (*Event, error) {
	for {
		wasClosed := s.isClosed()
		event, err := s.pollOnce(ctx)
		switch {
		case event != nil || err != nil:
			return event, err.orNil()
		case wasClosed:
			return nil, closedError()
		}
		// The context has ended, or the sink has stopped and its Close is about to return.
		select {
		case <-s.closed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *Sink) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func (s *Sink) pollOnce(ctx context.Context) (*Event, *Error) {
	raw := s.handle.acquire()
	if raw != nil {
		defer s.handle.release()
	}
	if event := s.handle.takeLastEvent(); event != nil || raw == nil {
		return event, nil
	}
	if ctx.Err() != nil {
		return pollEvent(context.Background(), raw, 0)
	}
	return pollEvent(ctx, raw, timeoutOf(ctx, forever))
}

func pollEvent(ctx context.Context, raw *C.srload_sink, timeout C.int32_t) (*Event, *Error) {
	var polled *C.srload_event
	err := interruptibly(ctx, func() *Error {
		return try(func(out errorOut) C.srload_status {
			return C.srload_sink_poll(raw, timeout, &polled, out)
		})
	})
	if polled == nil {
		return nil, err
	}
	defer C.srload_event_free(polled)
	return &Event{
		Kind:     EventKind(C.srload_event_kind(polled)),
		Cause:    C.GoString(C.srload_event_cause(polled)),
		Message:  C.GoString(C.srload_event_message(polled)),
		Label:    C.GoString(C.srload_event_label(polled)),
		SinkName: C.GoString(C.srload_event_sink_name(polled)),
		RowCount: uint64(C.srload_event_row_count(polled)),
		Rows:     copyRows(polled),
	}, nil
}

func copyRows(event *C.srload_event) (rows []UndeliveredRow) {
	var size C.size_t
	var isRaw C.int
	for {
		data := C.srload_event_row(event, C.size_t(len(rows)), &size, &isRaw)
		if data == nil {
			return rows
		}
		copied := C.GoBytes(unsafe.Pointer(data), C.int(size))
		rows = append(rows, UndeliveredRow{Data: copied, IsRaw: isRaw != 0})
	}
}
