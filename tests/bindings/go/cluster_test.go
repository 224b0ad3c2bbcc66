// These tests use the binding as another module does, against the stand-in cluster.
package tests

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

var ctx = context.Background()

// post uses curl, since to compile net/http for each mode would take longer than all the tests.
func post(t *testing.T, node, path, body string) string {
	t.Helper()
	address := os.Getenv(node)
	if address == "" {
		t.Fatalf("%s is not set; run make check-go", node)
	}
	answer, err := exec.Command("curl", "-q", "-sS", "--fail-with-body", "--noproxy", "*",
		"-m", "60", "-u", "root:", "--data-raw", body, "http://"+address+path).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", path, err, answer)
	}
	return string(answer)
}

func control(t *testing.T, path, body string) {
	t.Helper()
	post(t, "STANDIN_CONTROL", path, body)
}

// create resets the cluster, and makes the table shop.t. Its first column is the key k.
func create(t *testing.T, model, columns string) {
	t.Helper()
	control(t, "/reset", "")
	control(t, "/sql", "CREATE TABLE shop.t (k INT NOT NULL, "+columns+") "+model+
		" KEY (k) DISTRIBUTED BY HASH (k)")
}

func optionsWith(more srload.Options) srload.Options {
	options := srload.Options{"url": os.Getenv("STANDIN_URL"), "database": "shop", "table": "t"}
	options["retry_backoff_ms"], options["max_retry_backoff_ms"] = 10, 20
	maps.Copy(options, more)
	return options
}

func open(t *testing.T, more srload.Options) *srload.Sink {
	t.Helper()
	sink, err := srload.Open(ctx, optionsWith(more))
	ok(t, err)
	t.Cleanup(func() { sink.Close(ended()) })
	return sink
}

// openPlain gives a sink on a new table, whose rows are pairs.
func openPlain(t *testing.T, more srload.Options) *srload.Sink {
	t.Helper()
	create(t, "DUPLICATE", "v VARCHAR(2000)")
	return open(t, more)
}

type pair struct {
	K int
	V string
}

func pairs(count, size int) []pair {
	rows := make([]pair, count)
	for i := range rows {
		rows[i] = pair{i, strings.Repeat("x", size)}
	}
	return rows
}

// query returns each row as a JSON array.
func query(t *testing.T, sql string) []string {
	t.Helper()
	body, _ := json.Marshal(map[string]string{"query": sql})
	path := "/api/v1/catalogs/default_catalog/databases/shop/sql"
	lines := json.NewDecoder(strings.NewReader(post(t, "STANDIN_FE1", path, string(body))))
	rows := []string{}
	for lines.More() {
		var line struct{ Data json.RawMessage }
		ok(t, lines.Decode(&line))
		if line.Data != nil {
			var row bytes.Buffer
			ok(t, json.Compact(&row, line.Data))
			rows = append(rows, row.String())
		}
	}
	return rows
}

func wantRows(t *testing.T, sql string, rows ...string) {
	t.Helper()
	equal(t, query(t, sql), append([]string{}, rows...))
}

func setCluster(t *testing.T, state string) {
	control(t, "/nodes", fmt.Sprintf(`{"fe1":%q,"fe2":%[1]q,"be1":%[1]q,"be2":%[1]q}`, state))
}

func ended() context.Context {
	done, cancel := context.WithCancel(ctx)
	cancel()
	return done
}

// cancelledSoon has no deadline, so only its cancelling can end a wait.
func cancelledSoon() context.Context {
	soon, cancel := context.WithCancel(ctx)
	time.AfterFunc(50*time.Millisecond, cancel)
	return soon
}

func dueSoon(t *testing.T) context.Context {
	soon, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	t.Cleanup(cancel)
	return soon
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func is(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Fatalf("got %v, want %v", err, target)
		}
	}
}

func fails(t *testing.T, err error, status srload.Status, cause, column string) {
	t.Helper()
	is(t, err, status)
	var e *srload.Error
	if !errors.As(err, &e) || e.Cause != cause || e.Column != column {
		t.Fatalf("got %#v, want the cause %q and the column %q", err, cause, column)
	}
}

func mentions(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want the words %q", err, words)
	}
}

func appendAll(t *testing.T, sink *srload.Sink, rows any) {
	t.Helper()
	taken, err := sink.AppendAll(ctx, rows)
	ok(t, err)
	equal(t, taken, reflect.ValueOf(rows).Len())
}
