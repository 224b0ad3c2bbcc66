package tests

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

type key struct {
	ID int `srload:"k"`
}

type Extra struct {
	V string
	W string `srload:"w"`
}

func TestTagsAndEmbeddedStructs(t *testing.T) {
	create(t, "DUPLICATE", `v VARCHAR(8), w VARCHAR(8) DEFAULT "usual"`)
	sink := open(t, nil)
	type row struct {
		key
		*Extra
		V       string // Hides that of Extra.
		Secret  string `srload:"-"`
		private int
	}
	type sparse struct {
		K int
		W string `srload:",omitzero"`
	}
	type inline struct {
		V string
		Extra
		key
	}
	appendAll(t, sink, []row{{key{1}, &Extra{"no", "a"}, "b", "no", 0}, {key: key{2}}})
	appendAll(t, sink, []any{
		key{3}, &sparse{K: 4}, sparse{5, "c"}, &inline{"d", Extra{"no", "e"}, key{6}},
	})
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT * FROM t ORDER BY k", `[1,"b","a"]`, `[2,"","usual"]`, `[3,null,"usual"]`,
		`[4,null,"usual"]`, `[5,null,"c"]`, `[6,"d","e"]`)
}

type labelled struct{ V string }

func (l labelled) MarshalText() ([]byte, error) { return []byte("<" + l.V + ">"), nil }

func TestAnUnexportedEmbeddedStructWithMethodsKeepsItsFields(t *testing.T) {
	sink := openPlain(t, nil)
	ok(t, sink.Append(ctx, struct {
		K int
		labelled
	}{1, labelled{"a"}}))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT * FROM t", `[1,"a"]`)
}

type timestamp struct{ time.Time }

func TestWallClockReachesAnEmbeddedTime(t *testing.T) {
	create(t, "DUPLICATE", "a DATETIME, b DATETIME")
	sink := open(t, srload.Options{"timezone": "+01:00"})
	ok(t, sink.Append(ctx, struct {
		K int
		A timestamp `srload:",wallclock"`
		B timestamp
	}{1, timestamp{noon}, timestamp{noon}}))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT a, b FROM t", `["2026-01-02 12:00:00","2026-01-02 04:00:00"]`)
}

func TestTimeTags(t *testing.T) {
	create(t, "DUPLICATE", "a DATETIME, b DATETIME, c ARRAY<DATETIME>, d DATETIME")
	sink := open(t, nil)
	ok(t, sink.Append(ctx, &struct {
		K int
		A time.Time    `srload:",wallclock"`
		B sql.NullTime `srload:",wallclock"`
		C []*time.Time `srload:",wallclock"`
		D time.Time    `srload:",omitzero"`
	}{1, noon, sql.NullTime{Time: noon, Valid: true}, []*time.Time{&noon}, time.Time{}.In(tokyo)}))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT a, b, c, d FROM t",
		strings.ReplaceAll(`[?,?,[?],null]`, "?", `"2026-01-02 12:00:00"`))
}

func TestRowsThatDoNotFit(t *testing.T) {
	sink := openPlain(t, nil)
	type other struct{ V string }
	for _, given := range []struct {
		row           any
		cause, column string
	}{
		{nil, "invalid_value", ""},
		{(*pair)(nil), "invalid_value", ""},
		{map[string]any(nil), "invalid_value", ""},
		{7, "wrong_type", ""},
		{[]pair{{}}, "wrong_type", ""},
		{[]any{1}, "column_count", ""},
		{other{}, "not_null", "k"},
		{struct{ K, Typo int }{}, "unknown_field", "Typo"},
		{map[string]any{"k": 1, "\u212a": 1}, "unknown_field", "\u212a"}, // Unicode folds it to k.
		{map[string]any{"k": 1, "v\x00": 1}, "unknown_field", "v`"},
		{map[string]any{}, "not_null", "k"},
		{map[string]any{"k": 1, "K": 1}, "duplicate_field", "k"},
		{struct {
			K  int
			ID int `srload:"k"`
		}{}, "duplicate_field", "k"},
		{struct {
			pair
			other
		}{}, "duplicate_field", ""},
		{struct {
			K int `srload:"k,omitempty"`
		}{}, "invalid_value", ""},
		{struct {
			K int
			v string `srload:"v"`
		}{}, "invalid_value", ""},
	} {
		t.Logf("%#v", given.row)
		fails(t, sink.Append(ctx, given.row), srload.ErrRow, given.cause, given.column)
	}
	_, err := sink.AppendAll(ctx, pair{})
	fails(t, err, srload.ErrUsage, "bad_argument", "")
	equal(t, sink.Counters()["rows_appended"], 0)
}

func TestUnknownFieldsFollowTheLibrary(t *testing.T) {
	create(t, "DUPLICATE", "v INT")
	for _, word := range []any{true, false, 1, 0, " ON ", "off", "Yes", "no"} {
		sink := open(t, srload.Options{"ignore_unknown_fields": word})
		isTaken := sink.AppendJSON(ctx, []byte(`{"k":1,"w":2}`)) == nil
		equal(t, sink.Append(ctx, struct{ K, W int }{}) == nil, isTaken)
		equal(t, sink.Append(ctx, map[string]any{"k": 1, "w": 2}) == nil, isTaken)
		err := sink.Append(ctx, map[string]any{"k": 1, "__op": 1})
		fails(t, err, srload.ErrRow, "unknown_field", "__op")
	}
}

func TestAnIgnoredFieldNeedNotConvert(t *testing.T) {
	sink := openPlain(t, srload.Options{"ignore_unknown_fields": true})
	type row struct {
		Done chan int
		K    int
		V    any
	}
	taken, err := sink.AppendAll(ctx, []row{{K: 1, V: "a"}, {K: 2, V: 1i}})
	equal(t, taken, 1)
	fails(t, err, srload.ErrRow, "wrong_type", "v")
	mentions(t, err, "complex128")
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT * FROM t", `[1,"a"]`)
}

func TestAStructReachesAColumnThatIsAdded(t *testing.T) {
	sink := openPlain(t, srload.Options{"schema_refresh_ms": 0})
	row := struct {
		K int
		W []float64
	}{1, []float64{1 << 62}}
	fails(t, sink.Append(ctx, row), srload.ErrRow, "unknown_field", "W")
	control(t, "/sql", "ALTER TABLE shop.t ADD COLUMN w ARRAY<BIGINT>")
	eventually(t, "the new column", func() bool { return sink.Append(ctx, row) == nil })
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT k, w FROM t", "[1,[4611686018427387904]]")
}

func TestAppendAllSaysHowManyItTook(t *testing.T) {
	sink := openPlain(t, nil)
	var total int
	for _, bad := range []any{"\xff", make(chan int)} { // Refused in C, and in Go.
		for _, place := range []int{0, 1, 255, 256, 257, 599} {
			rows := make([]struct{ K, V any }, 600)
			for i := range rows {
				rows[i].K, rows[i].V = total+i, fmt.Sprint(total+i)
			}
			rows[place].V = bad
			taken, err := sink.AppendAll(ctx, rows)
			equal(t, taken, place)
			is(t, err, srload.ErrRow)
			mentions(t, err, fmt.Sprintf("srload: row %d: column `v`: ", place))
			total += taken
		}
	}
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT count(*), count(DISTINCT k), max(k) FROM t WHERE CAST(k AS VARCHAR) = v",
		fmt.Sprintf("[%d,%d,%d]", total, total, total-1))
}

func TestNamedRowTypesAndNoRows(t *testing.T) {
	type positional []any
	type named map[string]any
	sink := openPlain(t, nil)
	appendAll(t, sink, []positional{{1, "a"}})
	appendAll(t, sink, []named{{"K": 2}})
	appendAll(t, sink, []any{&pair{3, "c"}, named{"v": "d", "k": 4}, positional{5, "e"}})
	appendAll(t, sink, []pair(nil))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT * FROM t ORDER BY k", `[1,"a"]`, `[2,null]`, `[3,"c"]`, `[4,"d"]`,
		`[5,"e"]`)
}

func TestDeletesAndJSON(t *testing.T) {
	create(t, "PRIMARY", "v VARCHAR(8) NOT NULL")
	sink := open(t, srload.Options{"enable_upsert_delete": true})
	equal(t, sink.Columns(), []srload.Column{
		{Name: "k", Type: "INT"}, {Name: "v", Type: "VARCHAR(8)"},
	})
	appendAll(t, sink, pairs(6, 1))
	ok(t, sink.Flush(ctx))
	ok(t, sink.Delete(ctx, key{0}))
	ok(t, sink.Delete(ctx, []any{1, 1i}))
	ok(t, sink.Delete(ctx, map[string]any{"k": 4}))
	appendAll(t, sink, []struct {
		pair
		IsDelete bool `srload:"__op"`
	}{{pair{K: 5}, true}, {pair{6, "y"}, false}})
	ok(t, sink.AppendJSON(ctx, []byte(`{"k":2,"__op":1}`)))
	fails(t, sink.AppendJSON(ctx, nil), srload.ErrRow, "invalid_json", "")
	ok(t, sink.AppendDebezium(ctx, nil, []byte(`{"k":7,"v":"z"}`)))
	ok(t, sink.AppendDebezium(ctx, nil, []byte(`{"k":8,"v":""}`)))
	ok(t, sink.AppendDebezium(ctx, []byte(`{"k":8}`), nil))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT * FROM t ORDER BY k", `[3,"x"]`, `[6,"y"]`, `[7,"z"]`)

	for _, row := range []any{key{3}, map[string]any{"k": 3}} {
		fails(t, open(t, nil).Delete(ctx, row), srload.ErrUsage, "bad_argument", "")
	}
}

func TestBytesMayLieInAStructThatHasPointers(t *testing.T) {
	sink := openPlain(t, nil)
	encoder := &struct {
		rest []byte
		room [16]byte
	}{rest: make([]byte, 1)}
	row := append(encoder.room[:0], `{"k":1}`...)
	ok(t, sink.AppendRaw(ctx, row))
	ok(t, sink.AppendJSON(ctx, row))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT k FROM t", `[1]`, `[1]`)
}

func TestASinkWithoutColumnsTakesOnlyRawRows(t *testing.T) {
	sink := openPlain(t, srload.Options{"schema": "none"})
	is(t, sink.Append(ctx, pair{}), srload.ErrUsage)
	is(t, sink.Append(ctx, []any{}), srload.ErrUsage)
	ok(t, sink.AppendRaw(ctx, []byte(`{"k":1}`)))
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT * FROM t", `[1,null]`)
}
