// Package srload writes checked rows to StarRocks by Stream Load, through libsrload.
//
// A [Sink] takes rows for one table, batches them, and loads them in the background. A value
// arrives as it was given or its row is refused, and [Sink.Flush] and [Sink.Close] say what became
// of the rows that were taken. The library's manual, docs/go.md first, has the details.
//
// # Rows
//
// A row is a struct, a pointer to one, a map[string]any, or a []any with one value for each of
// [Sink.Columns]. Fields and keys match columns by name, ignoring ASCII case. A column that has
// none is [Absent], and one that has no column refuses the row, unless the option
// ignore_unknown_fields is set. Under enable_upsert_delete, a row whose field "__op" is 1 or true
// is a delete.
//
//	ID      int64                                // By its own name.
//	Item    *string   `srload:"item_name"`       // nil is NULL.
//	Created time.Time `srload:"created,omitzero"` // Absent while it is zero.
//	Opens   time.Time `srload:"opens,wallclock"`  // As a WallClock, not as an instant.
//	Note    string    `srload:"-"`               // Left out.
//	UserID  int64     `json:"user_id"`           // Without a srload tag, the json tag counts.
//
// # Values
//
// Booleans, numbers, strings and []byte are what they seem. A time.Time is an instant, and needs
// the option timezone; see also [Date] and [WallClock]. [Decimal], json.Number and the types of
// math/big are exact numbers. A driver.Valuer or an encoding.TextMarshaler is what it returns.
// Slices, maps, structs and json.RawMessage fill ARRAY, MAP, STRUCT and JSON columns.
package srload

// #cgo pkg-config: srload
// #include <srload.h>
import "C"

// Version returns the version of the library that is running, as "major.minor.patch".
func Version() string {
	return C.GoString(C.srload_version())
}
