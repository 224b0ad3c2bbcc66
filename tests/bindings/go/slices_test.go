package tests

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

// These rows fill several of the large chunks that a long slice goes in.
const longSliceRows = 120_000

// openFile gives a sink that writes pairs to a file, and a function that closes it and reads them.
func openFile(t *testing.T, threads int) (*srload.Sink, func() []string) {
	t.Helper()
	path := t.TempDir() + "/rows"
	sink, err := srload.Open(ctx, srload.Options{
		"destination": "console", "path": path, "schema": "k INT NOT NULL, v STRING",
		"encode_threads": threads, "buffer_max_bytes": "2MiB",
	})
	ok(t, err)
	t.Cleanup(func() { sink.Close(ended()) })
	return sink, func() []string {
		ok(t, sink.Close(ctx))
		text, err := os.ReadFile(path)
		ok(t, err)
		return strings.Fields(string(text))
	}
}

// varied has a few texts that are long enough to be pinned, and not copied.
func varied(count int) []pair {
	rows, letters := make([]pair, count), strings.Repeat("abcdefghijklmnopqrstuvwxyz", 400)
	for i := range rows {
		if rows[i] = (pair{i, letters[i%26:][:i%19]}); i%5003 == 0 {
			rows[i].V = letters[i%26:]
		}
	}
	return rows
}

func wantPairs(t *testing.T, lines []string, rows []pair) {
	t.Helper()
	equal(t, len(lines), len(rows))
	for i, row := range rows {
		if want := fmt.Sprintf(`{"k":%d,"v":"%s"}`, row.K, row.V); lines[i] != want {
			t.Fatalf("row %d is %s, want %s", i, lines[i], want)
		}
	}
}

func TestALongSliceKeepsItsOrderAndStopsAtABadRow(t *testing.T) {
	for _, threads := range []int{1, 2} {
		rows := varied(longSliceRows)
		bad := []int{3000, 60_001, longSliceRows - 1}
		sink, written := openFile(t, threads)
		given := append([]pair{}, rows...)
		for _, index := range bad {
			given[index].V = "\xff"
		}
		first := 0
		for _, index := range bad {
			taken, err := sink.AppendAll(ctx, given[first:])
			equal(t, taken, index-first)
			fails(t, err, srload.ErrRow, "invalid_utf8", "v")
			mentions(t, err, fmt.Sprintf("row %d:", taken))
			first, given[index] = index, rows[index]
		}
		appendAll(t, sink, given[first:])
		equal(t, sink.Counters()["rows_refused"], uint64(len(bad)))
		wantPairs(t, written(), rows)
	}
}

// hook is a value that runs a function when it is converted.
type hook struct {
	text string
	run  func() error
}

func (h hook) Value() (driver.Value, error) {
	if h.run == nil {
		return h.text, nil
	}
	return h.text, h.run()
}

func withHook(rows []pair, index int, run func() error) any {
	hooked := make([]struct {
		K int
		V hook
	}, len(rows))
	for i, row := range rows {
		hooked[i].K, hooked[i].V.text = row.K, row.V
	}
	hooked[index].V.run = run
	return hooked
}

func TestALongSliceReportsTheErrorOfAMethod(t *testing.T) {
	rows, failure := varied(longSliceRows), errors.New("no value")
	sink, written := openFile(t, 2)
	taken, err := sink.AppendAll(ctx, withHook(rows, 50_000, func() error { return failure }))
	equal(t, taken, 50_000)
	is(t, err, srload.ErrRow, failure)
	wantPairs(t, written(), rows[:taken])
}

func TestAMethodOfALongSlicePanicsInTheCaller(t *testing.T) {
	rows := varied(longSliceRows)
	sink, written := openFile(t, 2)
	func() {
		defer func() { equal(t, recover(), any("from a method")) }()
		sink.AppendAll(ctx, withHook(rows, 50_000, func() error { panic("from a method") }))
	}()
	appended := sink.Counters()["rows_appended"]
	wantPairs(t, written(), rows[:appended])

	// The runtime ends the program if it collects a chunk that still has pins.
	for range 4 {
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
}

func TestALongSliceEndsWithItsContext(t *testing.T) {
	rows := varied(longSliceRows)
	sink, written := openFile(t, 2)
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	taken, err := sink.AppendAll(cancellable, withHook(rows, 100_000, func() error {
		cancel()
		return nil
	}))
	is(t, err, context.Canceled)
	wantPairs(t, written(), rows[:taken])
}

func TestLongSlicesFromSeveralGoroutinesMeetClose(t *testing.T) {
	rows := varied(longSliceRows)
	sink, written := openFile(t, 2)
	var all sync.WaitGroup
	var counts [3]int
	for i := range counts {
		all.Add(1)
		go func() {
			defer all.Done()
			var err error
			for taken := 0; err == nil; counts[i] += taken {
				taken, err = sink.AppendAll(ctx, rows)
			}
			if !errors.Is(err, srload.ErrClosed) {
				t.Error(err)
			}
		}()
	}
	eventually(t, "rows", func() bool { return sink.Counters()["rows_appended"] > longSliceRows })
	lines := written()
	all.Wait()
	equal(t, len(lines), counts[0]+counts[1]+counts[2])
}

func TestNamedAndPositionalRowsShareAChunk(t *testing.T) {
	sink, written := openFile(t, 1)
	type onlyKey struct{ K *int } // An interface holds this struct itself, and not its address.
	four := 4
	appendAll(t, sink, []any{
		pair{0, "a"}, &pair{1, "b"}, map[string]any{"v": "c", "k": 2}, []any{3, "d"},
		onlyKey{&four},
	})
	equal(t, written(), []string{
		`{"k":0,"v":"a"}`, `{"k":1,"v":"b"}`, `{"k":2,"v":"c"}`, `{"k":3,"v":"d"}`,
		`{"k":4}`,
	})
}
