package tests

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

type valuer struct {
	value any
	err   error
}

func (v *valuer) Value() (driver.Value, error) { return v.value, v.err }

type endless struct{}

func (e endless) Value() (driver.Value, error) { return e, nil }

type marshaler struct{ text string }

func (m marshaler) MarshalJSON() ([]byte, error) { return []byte(m.text), nil }

type digest []byte

func (d digest) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%x", []byte(d)), nil }

type stars int

func (s stars) MarshalText() ([]byte, error) { return []byte(strings.Repeat("*", int(s))), nil }

type (
	level int8
	word  string
	node  struct{ Next *node }
)

func pointerTo[T any](v T) *T { return &v }

func bigInt(digits string) *big.Int {
	number, _ := new(big.Int).SetString(digits, 10)
	return number
}

func ring() *node {
	n := &node{}
	n.Next = n
	return n
}

// refused stands in place of what is stored.
type refused string

var (
	tokyo = time.FixedZone("", 9*3600)
	noon  = time.Date(2026, 1, 2, 12, 0, 0, 0, tokyo)
)

// For each column type, pairs of a value and its JSON in a query. The sink's zone is +01:00.
var valueCases = map[string][][2]any{
	"BOOLEAN": {{true, `1`}, {false, `0`}, {sql.NullBool{Valid: true}, `0`}},
	"TINYINT": {
		{int8(-128), `-128`}, {level(3), `3`}, {uint8(127), `127`}, {3.0, `3`},
		{uint8(128), refused("out_of_range")}, {3.5, refused("not_an_integer")},
		{make(chan int), refused("wrong_type")}, {1i, refused("wrong_type")},
	},
	"BIGINT": {
		{math.MinInt64, `-9223372036854775808`}, {int16(-2), `-2`}, {int32(-3), `-3`},
		{uint16(65535), `65535`}, {uint32(math.MaxUint32), `4294967295`}, {uint(7), `7`},
		{nil, `null`}, {(*int)(nil), `null`}, {pointerTo(pointerTo(5)), `5`},
		{sql.NullInt64{Int64: 5}, `null`}, {sql.NullInt32{Int32: 5, Valid: true}, `5`},
		{sql.NullByte{Byte: 5, Valid: true}, `5`}, {(*valuer)(nil), `null`},
		{valuer{value: int64(6)}, `6`}, {&valuer{}, `null`}, {srload.Absent{}, `null`},
		{uint64(1 << 63), refused("out_of_range")}, {endless{}, refused("too_deep")},
		{uintptr(1), refused("wrong_type")}, {(*uintptr)(nil), `null`}, {pointerTo(-7), `-7`},
		{int64(math.MaxInt64), `9223372036854775807`},
		{valuer{err: errors.New("no")}, refused("invalid_value")},
	},
	"LARGEINT": {
		{uint64(math.MaxUint64), `"18446744073709551615"`},
		{sql.Null[uint64]{V: math.MaxUint64, Valid: true}, `"18446744073709551615"`},
		{
			bigInt("-170141183460469231731687303715884105727"),
			`"-170141183460469231731687303715884105727"`,
		},
		{*big.NewInt(12), `"12"`},
		{new(big.Float).SetInt(bigInt("36893488147419103233")), `"36893488147419103233"`},
		{new(big.Int).Lsh(big.NewInt(1), 127), refused("out_of_range")},
		{new(big.Float).SetMantExp(big.NewFloat(1), 1<<30), refused("out_of_range")},
	},
	"DOUBLE": {
		{0.1, `0.1`}, {float32(0.1), `0.10000000149011612`},
		{1<<53 + 1, refused("too_precise")},
	},
	"DECIMAL(38,4)": {
		{
			srload.Decimal("9999999999999999999999999999999999.9999"),
			`"9999999999999999999999999999999999.9999"`,
		},
		{json.Number("1e2"), `"100.0000"`}, {big.NewRat(-1, 8), `"-0.1250"`}, {9.9, `"9.9000"`},
		{big.NewRat(1, 3), refused("too_precise")}, {big.NewRat(1, 32), refused("too_precise")},
		{srload.Decimal(""), refused("invalid_number")},
	},
	"VARCHAR(16)": {
		{"", `""`}, {"a\x00\"\\\n山", `"a\u0000\"\\\n山"`}, {word("w"), `"w"`},
		{[]byte("b"), `"b"`}, {sql.NullString{Valid: true}, `""`}, {sql.Null[string]{}, `null`},
		{digest{0xab}, `"ab"`}, {digest(nil), `null`},
		{stars(2), `"**"`}, {pointerTo("p"), `"p"`},
		{"\xff", refused("invalid_utf8")},
		{strings.Repeat("x", 1<<20), refused("too_long")},
		{struct{ hidden int }{1}, refused("wrong_type")},
	},
	"VARBINARY(4)": {
		{[]byte{0, 255}, `"00FF"`}, {[2]byte{1, 2}, `"0102"`}, {[]byte{}, `""`},
		{[]byte(nil), `null`}, {sql.RawBytes{9}, `"09"`},
	},
	"DATE": {
		{srload.Date{Year: 1969, Month: 12, Day: 31}, `"1969-12-31"`},
		{srload.Date{Year: 0, Month: 1, Day: 1}, `"0000-01-01"`},
		{sql.Null[srload.Date]{V: srload.DateOf(noon), Valid: true}, `"2026-01-02"`},
		{srload.WallClock(noon.Add(12 * time.Hour)), `"2026-01-03"`},
		{srload.Date{Year: 2026, Month: 2, Day: 30}, refused("invalid_date")},
		{srload.Date{}, refused("invalid_date")}, {noon, refused("too_precise")},
		{srload.Date{Year: math.MaxInt, Month: 1, Day: 1}, refused("out_of_range")},
	},
	"DATETIME": {
		{noon, `"2026-01-02 04:00:00"`}, {srload.WallClock(noon), `"2026-01-02 12:00:00"`},
		{sql.NullTime{Time: noon, Valid: true}, `"2026-01-02 04:00:00"`},
		{time.Time{}, `"0001-01-01 01:00:00"`}, {(*time.Time)(nil), `null`},
		{time.UnixMicro(-1), `"1970-01-01 00:59:59.999999"`},
		{
			srload.WallClock(time.Date(9999, 12, 31, 23, 59, 59, 999999000, tokyo)),
			`"9999-12-31 23:59:59.999999"`,
		},
		{noon.Add(1), refused("too_precise")},
		{srload.WallClock(noon.Add(999)), refused("too_precise")},
		{time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), refused("out_of_range")},
		{time.Unix(1<<64/1000000+1, 0), refused("out_of_range")}, // As microseconds, 1970 again.
	},
	"JSON": {
		{json.RawMessage(`{"a": [1]}`), `{"a":[1]}`}, {json.RawMessage(nil), `null`},
		{valuer{value: []byte(`[3]`)}, `[3]`}, {valuer{value: []byte(nil)}, `null`},
		{marshaler{`[2]`}, `[2]`}, {map[string]any{}, `{}`},
		{
			map[string]any{
				"a": []any{nil, true, uint64(1 << 63), 0.5, "<\t>"}, "b": srload.Absent{},
			},
			`{"a":[null,true,9223372036854775808,0.5,"<\t>"]}`,
		},
		{[]any{noon, srload.DateOf(noon)}, `["2026-01-02 03:00:00Z","2026-01-02"]`},
		{struct {
			A int    `json:"a,omitempty"`
			B int    `json:"-"`
			C int    `json:"x" srload:"c"`
			D int    `json:"d,string"`
			E string `json:"e,string"`
			F *bool  `json:"-,"`
		}{E: "x"}, `{"-":null,"a":0,"c":0,"d":0,"e":"x"}`},
		{&node{&node{}}, `{"Next":{"Next":null}}`}, {ring(), refused("too_deep")},
		{json.RawMessage(`{`), refused("invalid_json")},
		{[]json.RawMessage{[]byte(`1,2`)}, refused("invalid_json")},
		{[]float64{math.NaN()}, refused("not_representable")},
		{map[string]int{"\xff": 1}, refused("invalid_utf8")},
		{map[any]int{nil: 1}, refused("not_representable")},
		{map[any]int{1: 1, "1": 2}, refused("duplicate_field")},
	},
	"ARRAY<BIGINT>": {
		{[]int{1, 2}, `[1,2]`}, {[]int{}, `[]`}, {[]int(nil), `null`}, {[1]*int{}, `[null]`},
		{[]float64{1 << 62}, `[4611686018427387904]`},
		{[]srload.Decimal{"1,2"}, refused("invalid_number")},
		{[]srload.Decimal{"null"}, refused("invalid_number")},
		{[]any{srload.Absent{}}, refused("absent")}, {[]any{0.5}, refused("not_an_integer")},
	},
	"ARRAY<VARCHAR(16)>": {
		{[]any{`"\`, []byte("b"), 0.5}, `["\"\\","b","0.5"]`},
		{[]float64{math.NaN()}, refused("not_representable")},
		{[]any{math.Inf(-1)}, refused("not_representable")},
		{[]string{"a\xffb"}, refused("invalid_utf8")}, {[][]byte{{255}}, refused("invalid_utf8")},
	},
	"ARRAY<DATETIME>": {
		{
			[]any{noon.Add(1000), srload.WallClock(noon)},
			`["2026-01-02 04:00:00.000001","2026-01-02 12:00:00"]`,
		},
		{[]time.Time{noon.Add(1)}, refused("too_precise")},
	},
	"MAP<INT,DECIMAL(9,2)>": {
		{map[int]*big.Rat{2: big.NewRat(1, 4), -1: nil}, `{"-1":null,"2":"0.25"}`},
	},
	"STRUCT<k INT, v VARCHAR(4)>": {
		{pair{1, "a"}, `{"k":1,"v":"a"}`}, {struct{ W int }{}, refused("unknown_field")},
	},
}

// forms gives a row in each way that leads to another conversion. The structs have k first.
func forms(k int, v any) []any {
	rows := []any{[]any{k, v}, map[string]any{"k": k, "v": v}, struct{ K, V any }{k, v}}
	if v != nil {
		row := reflect.New(reflect.StructOf([]reflect.StructField{
			{Name: "K", Type: reflect.TypeOf(k)}, {Name: "V", Type: reflect.TypeOf(v)},
		}))
		row.Elem().Field(0).SetInt(int64(k))
		row.Elem().Field(1).Set(reflect.ValueOf(v))
		rows = append(rows, row.Interface(), row.Elem().Interface())
	}
	return rows
}

func TestValuesArriveExactlyOrAreRefused(t *testing.T) {
	for columnType, cases := range valueCases {
		t.Run(columnType, func(t *testing.T) {
			create(t, "DUPLICATE", "v "+columnType)
			sink := open(t, srload.Options{"timezone": "+01:00"})
			var want []string
			var refusals uint64
			for k, given := range cases {
				for form, row := range forms(k, given[0]) {
					t.Logf("case %d, a %T, in form %d", k, given[0], form)
					err := sink.Append(ctx, row)
					if cause, isRefused := given[1].(refused); isRefused {
						fails(t, err, srload.ErrRow, string(cause), "v")
						refusals++
					} else {
						ok(t, err)
						want = append(want, fmt.Sprintf("[%d,%s]", k, given[1]))
					}
				}
			}
			ok(t, sink.Close(ctx))
			equal(t, sink.Counters()["rows_refused"], refusals)
			shown := "v"
			if strings.HasPrefix(columnType, "VARBINARY") {
				shown = "hex(v)"
			}
			wantRows(t, "SELECT k, "+shown+" FROM t ORDER BY k", want...)
		})
	}
}

func TestTheLibraryRoundsNanoseconds(t *testing.T) {
	create(t, "DUPLICATE", "v DATETIME")
	sink := open(t, srload.Options{"timezone": "Asia/Tokyo", "rounding": true})
	appendAll(t, sink, [][]any{{1, noon.Add(1500)}, {2, srload.WallClock(noon.Add(-501))}})
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT v FROM t ORDER BY k",
		`["2026-01-02 12:00:00.000002"]`, `["2026-01-02 11:59:59.999999"]`)
}

// As text in UTC, the server would store it without moving it to the zone.
func TestNanosecondsAreRefusedWhereTheLibraryWouldKeepTheirText(t *testing.T) {
	for columnType, more := range map[string]srload.Options{
		"DATETIME":    {"timezone": "+01:00", "schema": "none", "columns": "k,v"},
		"VARCHAR(40)": {"timezone": "+01:00"},
	} {
		create(t, "DUPLICATE", "v "+columnType)
		sink := open(t, more)
		fine := noon.Add(1)
		for _, row := range append(forms(0, fine), forms(0, srload.WallClock(fine))...) {
			fails(t, sink.Append(ctx, row), srload.ErrRow, "too_precise", "v")
		}
		ok(t, sink.Append(ctx, []any{1, noon}))
		ok(t, sink.Close(ctx))
		wantRows(t, "SELECT v FROM t", `["2026-01-02 04:00:00"]`)
	}
}

func TestAnInstantNeedsAZone(t *testing.T) {
	create(t, "DUPLICATE", "v DATETIME")
	sink := open(t, srload.Options{"rounding": true})
	fails(t, sink.Append(ctx, []any{1, noon}), srload.ErrRow, "no_timezone", "v")
	fails(t, sink.Append(ctx, []any{1, noon.Add(1)}), srload.ErrRow, "no_timezone", "v")
}

func TestAValuersErrorIsWrapped(t *testing.T) {
	reason := errors.New("no such user")
	err := openPlain(t, nil).Append(ctx, []any{1, valuer{err: reason}})
	is(t, err, srload.ErrRow, reason)
	mentions(t, err, "no such user")
}
