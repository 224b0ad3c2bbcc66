package tests

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

var badRow = []byte(`{"k":null}`)

func TestAnotherDestinationWithoutASchema(t *testing.T) {
	path := t.TempDir() + "/rows"
	sink, err := srload.Open(ctx, srload.Options{"destination": "console", "path": path})
	equal(t, err, nil)
	equal(t, sink.Guarantee(), "at_least_once")
	equal(t, sink.Append(ctx, map[string]any{"a": []int{1}}), nil)
	equal(t, sink.Append(ctx, struct{ B bool }{true}), nil)
	equal(t, sink.Close(ctx), nil)
	lines, _ := os.ReadFile(path)
	equal(t, string(lines), "{\"a\":[1]}\n{\"B\":true}\n")
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	create(t, "DUPLICATE", "v INT")
	for _, given := range []struct {
		key    string
		value  any
		status srload.Status
		cause  string
	}{
		{"tabel", "t", srload.ErrUsage, "unknown_option"},
		{"table", "missing", srload.ErrUsage, "unknown_table"},
		{"table", "t\x00x", srload.ErrUsage, "bad_option"},
		{"name", nil, srload.ErrUsage, "bad_option"},
		{"append_timeout_ms", "soon", srload.ErrUsage, "bad_option"},
		{"batch_interval_ms", time.Microsecond, srload.ErrUsage, "bad_option"},
		{"batch_max_rows", time.Second, srload.ErrUsage, "bad_option"},
		{"password", "wrong", srload.ErrAuth, "access_denied"},
		{"dead_letter_path", t.TempDir(), srload.ErrIO, "io"},
	} {
		sink, err := srload.Open(ctx, optionsWith(srload.Options{given.key: given.value}))
		fails(t, err, given.status, given.cause, "")
		equal(t, sink, nil)
	}
	setCluster(t, "down")
	_, err := srload.Open(ctx, optionsWith(nil))
	fails(t, err, srload.ErrConnect, "unreachable", "")
}

func TestOptionsOfEachType(t *testing.T) {
	sink := openPlain(t, srload.Options{
		"header.where": word("k > 0"), "batch_interval_ms": time.Hour,
		"batch_max_rows": uint8(2), "retry_backoff_multiplier": 1.5,
	})
	appendAll(t, sink, pairs(4, 1))
	ok(t, sink.Close(ctx))
	equal(t, sink.Counters()["loads"], 2)
	equal(t, sink.Counters()["rows_filtered"], 1)
}

func findInFile(t *testing.T, path, pattern string) [][]string {
	text, err := os.ReadFile(path)
	ok(t, err)
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)
	if len(found) == 0 {
		t.Fatalf("%s has no %s", path, pattern)
	}
	return found
}

func TestTheBindingKeepsUpWithTheLibrary(t *testing.T) {
	const header = "../../../include/srload.h"
	for _, constant := range findInFile(t, header, `(SRLOAD_(ERR|EVENT)_\w+) =`) {
		file := map[string]string{"ERR": "errors.go", "EVENT": "events.go"}[constant[2]]
		findInFile(t, "../../../bindings/go/"+file, `= C\.`+constant[1]+`\b`)
	}
	usual := findInFile(t, "../../../docs/options.md", "`append_timeout_ms` .* `(\\d+)` ")[0][1]
	findInFile(t, "../../../bindings/go/options.go", `Timeout = `+usual+` \* time.Millisecond`)
	equal(t, srload.Version(), findInFile(t, "../../../include/srload.h", `VERSION "(.*)"`)[0][1])
}

func undelivered(t *testing.T, sink *srload.Sink) (rows []string) {
	t.Helper()
	for {
		event, err := sink.Poll(ctx)
		if err != nil {
			is(t, err, srload.ErrClosed)
			return rows
		}
		for _, row := range event.Rows {
			rows = append(rows, fmt.Sprintf("%v %s %v", event.Kind, row.Data, row.IsRaw))
		}
	}
}

func TestAFailureIsStickyUntilAcknowledged(t *testing.T) {
	sink := openPlain(t, srload.Options{"on_failure": "stop"})
	ok(t, sink.AppendRaw(ctx, badRow))
	ok(t, sink.Mark(7))
	fails(t, sink.Flush(ctx), srload.ErrLoad, "bad_rows", "k")
	is(t, sink.Append(ctx, pair{}), srload.ErrLoad)
	is(t, sink.Close(ctx), srload.ErrLoad)
	equal(t, sink.Counters()["mark_settled"], 0)
	ok(t, sink.Acknowledge())
	ok(t, sink.Close(ctx))
	equal(t, sink.Counters()["mark_settled"], 7)
	equal(t, undelivered(t, sink), []string{`failed {"k":null} true`})
}

func TestAfterClose(t *testing.T) {
	sink := openPlain(t, srload.Options{"name": "mine"})
	ok(t, sink.Append(ctx, pair{}))
	names := len(sink.Counters())
	for range 2 {
		_, err := sink.Counter("rows")
		is(t, err, srload.ErrUsage)
		_, err = sink.Counter("loads\x00")
		is(t, err, srload.ErrUsage)
		ok(t, sink.Close(ctx))
	}
	loaded, err := sink.Counter("rows_loaded")
	ok(t, err)
	equal(t, loaded, 1)
	equal(t, len(sink.Counters()), names)

	event, err := sink.Poll(ended())
	ok(t, err)
	equal(t, fmt.Sprintln(event.Kind, event.Cause, event.SinkName, event.RowCount, event.Label[:7]),
		"loaded loaded mine 1 srload_\n")
	_, pollErr := sink.Poll(ctx)
	_, noRowsErr := sink.AppendAll(ctx, []pair{})
	for _, err := range []error{
		pollErr, noRowsErr, sink.Append(ctx, pair{}), sink.Append(ctx, nil),
		sink.Delete(ctx, pair{}), sink.AppendJSON(ctx, nil), sink.AppendRaw(ctx, nil),
		sink.Flush(ctx), sink.Mark(1),
	} {
		is(t, err, srload.ErrClosed)
	}
	ok(t, sink.Acknowledge())
}

func TestCloseRacesEveryCall(t *testing.T) {
	create(t, "DUPLICATE", "v VARCHAR(8)")
	var taken atomic.Uint64
	for round := range 15 {
		sink := open(t, srload.Options{"buffer_max_bytes": "16KiB"})
		before := taken.Load()
		calls := []func() error{
			func() error {
				count, err := sink.AppendAll(ctx, pairs(50, 3))
				taken.Add(uint64(count))
				return err
			},
			func() error {
				err := sink.Append(ctx, []any{1, "a"})
				if err == nil {
					taken.Add(1)
				}
				return err
			},
			func() error { return sink.Flush(ctx) },
			func() error { _, err := sink.Poll(ctx); return err },
			func() error { sink.Counters(); return errors.Join(sink.Acknowledge(), sink.Mark(1)) },
		}
		var group sync.WaitGroup
		for _, call := range append(calls, calls...) {
			group.Add(1)
			go func() {
				defer group.Done()
				err := call()
				for ; err == nil; err = call() {
					runtime.Gosched()
				}
				if !errors.Is(err, srload.ErrClosed) {
					t.Error(err)
				}
			}()
		}
		time.Sleep(time.Duration(round) * time.Millisecond)
		second := make(chan error)
		go func() { second <- sink.Close(ctx) }()
		ok(t, errors.Join(sink.Close(ctx), <-second))
		group.Wait()
		equal(t, sink.Counters()["rows_loaded"], taken.Load()-before)
	}
	wantRows(t, "SELECT count(*) FROM t", fmt.Sprintf("[%d]", taken.Load()))
}

// A pool ends with its last sink, and only then can its name be used with another limit.
func isPoolGone(t *testing.T) bool {
	sink, err := srload.Open(ctx, optionsWith(srload.Options{
		"pool": t.Name(), "buffer_max_bytes": "1MiB", "schema": "none",
	}))
	if err != nil {
		mentions(t, err, "the pool has a buffer_max_bytes")
		return false
	}
	ok(t, sink.Close(ctx))
	return true
}

func TestCloseFreesTheLibrarysSink(t *testing.T) {
	sink := openPlain(t, srload.Options{"pool": t.Name()})
	equal(t, isPoolGone(t), false)
	ok(t, sink.Close(ctx))
	equal(t, isPoolGone(t), true)
}

func TestASinkThatFailedIsFreedByTheCollector(t *testing.T) {
	create(t, "DUPLICATE", "v VARCHAR(8)")
	sink, err := srload.Open(ctx, optionsWith(srload.Options{"pool": t.Name()}))
	ok(t, err)
	ok(t, errors.Join(sink.Append(ctx, &pair{}), sink.AppendRaw(ctx, badRow)))
	is(t, sink.Close(ctx), srload.ErrLoad)
	eventually(t, "the finalizer", func() bool { runtime.GC(); return isPoolGone(t) })
}
