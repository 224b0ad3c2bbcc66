package srload

// #include <srload.h>
import "C"

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Sink is one table's buffer, labels, retries and connections. Any goroutine may call any of its
// methods at any time, and one goroutine's rows keep their order.
type Sink struct {
	handle          *handle
	table           *table
	appendTimeout   time.Duration
	isTransactional bool
	allowsThreads   bool

	room             roomQueue
	pipelining       sync.Mutex    // It is held by the one AppendAll that has large chunks.
	ending           semaphore     // It is held while the library commits or rolls back.
	isFlushCancelled atomic.Bool   // The last Flush or Prepare was cancelled.
	closed           chan struct{} // It is closed once a Close has returned.
	closeOnce        sync.Once
}

// Column is one value of a row.
type Column struct {
	Name string
	Type string // As SQL, such as "VARCHAR(64)"; "ANY" where values go unchecked.
}

// spools holds a lock for each spool in use. A cancelled Open may still adopt the spool's rows, and
// the next Open must not start without them.
var spools sync.Map

func spoolLock(given settings) semaphore {
	if given["spool_dir"] == "" {
		return newSemaphore()
	}
	key := [...]string{given["spool_dir"], given["database"], given["table"]}
	shared, _ := spools.LoadOrStore(key, newSemaphore())
	return shared.(semaphore)
}

// Open reads the table's schema, checks that the cluster can be reached, and starts the sender.
// The context limits only this call. A sink lives, and keeps sending, until it is closed.
func Open(ctx context.Context, options Options) (*Sink, error) {
	config, given, err := newConfig(options)
	if err != nil {
		return nil, err
	}
	spool := spoolLock(given)
	if !spool.acquire(ctx) {
		C.srload_config_free(config)
		return nil, ctx.Err()
	}

	type opening struct {
		raw *C.srload_sink
		err *Error
	}
	opened, ok := await(ctx.Done(), spool, func() opening {
		defer C.srload_config_free(config)
		var raw *C.srload_sink
		err := try(func(out errorOut) C.srload_status {
			return C.srload_sink_open(config, &raw, out)
		})
		return opening{raw, err}
	}, func(late opening) {
		// There is no close, so that adopted rows stay in their spool.
		C.srload_sink_free(late.raw)
	})
	switch {
	case !ok:
		return nil, ctx.Err()
	case opened.err != nil:
		return nil, opened.err
	}
	return newSink(opened.raw, given), nil
}

func newSink(raw *C.srload_sink, given settings) *Sink {
	columns := make([]Column, C.srload_sink_column_count(raw))
	kinds := make([]kind, len(columns))
	for i := range columns {
		kinds[i] = kind(C.srload_sink_column_kind(raw, C.size_t(i)))
		columns[i].Name = C.GoString(C.srload_sink_column_name(raw, C.size_t(i)))
		columns[i].Type = C.GoString(C.srload_sink_column_type(raw, C.size_t(i)))
	}
	return &Sink{
		handle:          &handle{raw: raw},
		table:           newTable(columns, kinds),
		appendTimeout:   given.appendTimeout(),
		isTransactional: given.isOn("transactional"),
		room:            roomQueue{first: newSemaphore()},
		allowsThreads:   given.allowsThreads(),
		closed:          make(chan struct{}),
		ending:          newSemaphore(),
	}
}

// Columns returns the columns in the order of a positional row. They are fixed at Open.
func (s *Sink) Columns() []Column {
	return slices.Clone(s.table.columns)
}

// Mark ties a position of yours, such as a Kafka offset, to the rows appended so far. The counter
// mark_settled is the last position whose rows are all loaded, in the dead-letter file or
// acknowledged.
func (s *Sink) Mark(position uint64) error {
	return s.handle.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_mark(raw, C.uint64_t(position), out)
	}).orNil()
}

// Sync makes the rows appended so far survive a power cut. It needs the option spool_dir, and
// waits for the disk, never for the network.
func (s *Sink) Sync() error {
	return s.handle.try(func(raw *C.srload_sink, out errorOut) C.srload_status {
		return C.srload_sink_sync(raw, out)
	}).orNil()
}
