package srload

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"math/rand"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"
)

type (
	level   int16
	shouted string
)

func (s shouted) MarshalText() ([]byte, error) {
	return []byte(strings.ToUpper(string(s))), nil
}

// testedType is a field's type, in the shapes that have a guard too.
type testedType struct {
	shapes   []reflect.Type
	isDirect bool // The fast path must take some of its values.
}

func tested[T any](isDirect bool) testedType {
	return testedType{[]reflect.Type{
		reflect.TypeFor[T](), reflect.TypeFor[*T](), reflect.TypeFor[sql.Null[T]](),
	}, isDirect}
}

var testedTypes = []testedType{
	tested[bool](true), tested[int](true), tested[int8](true), tested[int16](true),
	tested[int32](true), tested[int64](true), tested[uint](true), tested[uint8](true),
	tested[uint16](true), tested[uint32](true), tested[uint64](true), tested[float32](true),
	tested[float64](true), tested[string](true), tested[[]byte](true), tested[Decimal](true),
	tested[json.Number](true), tested[time.Time](true), tested[WallClock](true),
	tested[Date](true), tested[level](true), tested[time.Duration](true),

	tested[shouted](false), tested[netip.Addr](false), tested[json.RawMessage](false),
	tested[*int](false), tested[uintptr](false), tested[any](false), tested[Absent](false),
}

func oneOf[T any](random *rand.Rand, choices ...T) T {
	return choices[random.Intn(len(choices))]
}

func randomTime(random *rand.Rand) time.Time {
	seconds := oneOf(random, earliestSecond, latestSecond, 0, random.Int63n(1<<32), random.Int63())
	nanos := oneOf(random, 0, 1000*random.Int63n(1e6), random.Int63n(1e9))
	zone := oneOf(random, time.UTC, time.Local, time.FixedZone("", random.Intn(86400)-43200))
	return time.Unix(seconds+random.Int63n(3)-1, nanos).In(zone)
}

// randomText has bytes that differ, so that one which is copied to the wrong place shows.
func randomText(random *rand.Rand) string {
	text := make([]byte, random.Intn(1<<random.Intn(15)))
	random.Read(text)
	return string(text)
}

func randomize(random *rand.Rand, v reflect.Value) {
	bits := oneOf(random, random.Uint64(), random.Uint64()>>random.Intn(64), math.MaxUint64)
	switch t := v.Type(); {
	case random.Intn(8) == 0:
		v.SetZero()
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		v.Set(reflect.ValueOf(randomTime(random)).Convert(t))
	case t == reflect.TypeFor[Date]():
		year := oneOf(random, -1, 0, 1900, 2024, 9999, 10000)
		v.Set(reflect.ValueOf(Date{year, time.Month(random.Intn(14)), random.Intn(33)}))
	case isSQLNull(t):
		randomize(random, v.Field(0))
		randomize(random, v.Field(1))
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		randomize(random, v.Elem())
	case t.Kind() == reflect.Bool:
		v.SetBool(bits&1 != 0)
	case t.Kind() == reflect.String || t.Kind() == reflect.Slice:
		v.Set(reflect.ValueOf(randomText(random)).Convert(t))
	case v.CanInt():
		v.SetInt(int64(bits))
	case v.CanUint():
		v.SetUint(bits)
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(bits))
	}
}

// valueIn reads a cell as the library does.
func valueIn(from cell) value {
	if !from.kind.hasText() {
		return value{kind: from.kind, bits: from.bits}
	}
	return textValue(from.kind, unsafe.String(*(**byte)(unsafe.Pointer(&from.bits)), from.size))
}

// compareWithConverter returns how many values the fast path has taken.
func compareWithConverter(t *testing.T, random *rand.Rand, fieldType reflect.Type, tag string) int {
	rowType := reflect.StructOf([]reflect.StructField{
		{Name: "Before", Type: reflect.TypeFor[[3]byte](), Tag: `srload:"-"`},
		{Name: "V", Type: fieldType, Tag: reflect.StructTag(`srload:"v` + tag + `"`)},
	})
	table := newTable([]Column{{"v", "DATETIME"}}, []kind{kindDateTime})
	p, c := newPlan(table, rowType), smallChunks.get(table, false)
	defer c.recycle()
	var wanted []value
	var cells []cell
	for range 100 {
		row, got := reflect.New(rowType), []cell{{kind: kindJSON}}
		randomize(random, row.Elem().Field(1))
		if isTaken := p.reader.read(c, got, row.UnsafePointer()); !isTaken {
			if got[0] != declined {
				t.Fatalf("%v: a declined value has left %v", rowType, got[0])
			}
			continue
		}
		want, err := p.sources[0].field.read(row.Elem(), p.sources[0].in)
		if err != nil {
			t.Fatalf("%v: only the converter refuses %v: %v", rowType, row, err)
		}
		wanted, cells = append(wanted, want), append(cells, got[0])
	}

	// The cells are read last, since their text must outlast the arena's growth.
	for i, want := range wanted {
		if got := valueIn(cells[i]); got != want {
			t.Fatalf("%v: got %v, want %v", rowType, got, want)
		}
	}
	return len(wanted)
}

func TestTheFastPathAgreesWithTheConverters(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for _, own := range testedTypes {
		for _, shape := range own.shapes {
			taken := 0
			for _, tag := range []string{"", ",omitzero", ",wallclock", ",omitzero,wallclock"} {
				taken += compareWithConverter(t, random, shape, tag)
			}
			if own.isDirect && taken == 0 {
				t.Errorf("the fast path declines every %v", shape)
			}
		}
	}
}

// The reader takes fields in the order of their kinds, and each must still reach its own cell.
func TestEachFieldOfAMixedStructReachesItsCell(t *testing.T) {
	random := rand.New(rand.NewSource(2))
	for range 300 {
		fields := make([]reflect.StructField, 1+random.Intn(30))
		columns, kinds := make([]Column, len(fields)), make([]kind, len(fields))
		for i, index := range random.Perm(len(fields)) {
			name := fmt.Sprint("V", i)
			shape := oneOf(random, oneOf(random, testedTypes...).shapes...)
			tag := oneOf[reflect.StructTag](random, "", `srload:",wallclock"`)
			fields[i] = reflect.StructField{Name: name, Type: shape, Tag: tag}
			columns[index] = Column{name, "STRING"}
		}
		rowType, table := reflect.StructOf(fields), newTable(columns, kinds)
		row := reflect.New(rowType)
		for i := range fields {
			randomize(random, row.Elem().Field(i))
		}
		p, c := newPlan(table, rowType), smallChunks.get(table, false)
		cells := make([]cell, len(fields))
		for i := range cells {
			cells[i].kind = kindJSON // A cell that is never set must not look declined.
		}
		if p.reader.read(c, cells, row.UnsafePointer()) == slices.Contains(cells, declined) {
			t.Fatalf("%v: the reader's result does not fit its cells %v", rowType, cells)
		}
		for i, s := range p.sources {
			if cells[i] == declined {
				continue
			}
			want, err := s.field.read(row.Elem(), s.in)
			if err != nil || valueIn(cells[i]) != want {
				t.Fatalf("%v: cell %d is %v, want %v: %v", rowType, i, valueIn(cells[i]), want, err)
			}
		}
		c.recycle()
	}
}
