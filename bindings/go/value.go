package srload

// #include <srload.h>
import "C"

import (
	"math"
	"math/big"
	"unsafe"
)

// Decimal is an exact number as text, such as "-12.50", for DECIMAL and LARGEINT columns.
type Decimal string

// Absent is no value: its column gets what INSERT would give it, or the row is refused.
type Absent struct{}

type kind uint32

const (
	kindNull     kind = C.SRLOAD_KIND_NULL
	kindAbsent   kind = C.SRLOAD_KIND_ABSENT
	kindBool     kind = C.SRLOAD_KIND_BOOL
	kindInt      kind = C.SRLOAD_KIND_INT
	kindUint     kind = C.SRLOAD_KIND_UINT
	kindDouble   kind = C.SRLOAD_KIND_DOUBLE
	kindText     kind = C.SRLOAD_KIND_TEXT
	kindBytes    kind = C.SRLOAD_KIND_BYTES
	kindDecimal  kind = C.SRLOAD_KIND_DECIMAL
	kindDate     kind = C.SRLOAD_KIND_DATE
	kindDateTime kind = C.SRLOAD_KIND_DATETIME
	kindInstant  kind = C.SRLOAD_KIND_INSTANT
	kindJSON     kind = C.SRLOAD_KIND_JSON
)

func (k kind) hasText() bool {
	const withText = 1<<kindText | 1<<kindBytes | 1<<kindDecimal | 1<<kindJSON
	return uint32(withText)>>k&1 != 0
}

// value is a Go value in the library's terms. It may only borrow its text.
type value struct {
	kind      kind
	isWritten bool // This JSON is already in the output, and needs no check.
	bits      uint64
	text      string
}

var (
	null   = value{kind: kindNull}
	absent = value{kind: kindAbsent}
)

// cell is for a value without text.
func (v value) cell() cell {
	return cell{kind: v.kind, bits: v.bits}
}

func boolValue(truth bool) value {
	var bits uint64
	if truth {
		bits = 1
	}
	return value{kind: kindBool, bits: bits}
}

func intValue(number int64) value {
	return value{kind: kindInt, bits: uint64(number)}
}

func uintValue(number uint64) value {
	if number <= math.MaxInt64 {
		return intValue(int64(number)) // The library has a fast path for signed integers.
	}
	return value{kind: kindUint, bits: number}
}

func doubleValue(number float64) value {
	return value{kind: kindDouble, bits: math.Float64bits(number)}
}

func textValue(k kind, text string) value {
	return value{kind: k, text: text}
}

func bytesValue(k kind, data []byte) value {
	return textValue(k, unsafe.String(unsafe.SliceData(data), len(data)))
}

// Printing a larger number would take long, and no numeric column comes near it.
const bigLimitBits = 1 << 16

func refuseBigNumber() *Error {
	return refuse("out_of_range", "the number has more than %d bits", bigLimitBits)
}

func bigIntValue(number *big.Int) (value, *Error) {
	if number.BitLen() > bigLimitBits {
		return value{}, refuseBigNumber()
	}
	return textValue(kindDecimal, number.String()), nil
}

func ratValue(number *big.Rat) (value, *Error) {
	if max(number.Num().BitLen(), number.Denom().BitLen()) > bigLimitBits {
		return value{}, refuseBigNumber()
	}
	places, isExact := number.FloatPrec()
	if !isExact {
		return value{}, refuse("too_precise", "%.40s has no end as a decimal", number.String())
	}
	return textValue(kindDecimal, number.FloatString(places)), nil
}

func bigFloatValue(number *big.Float) (value, *Error) {
	if double, accuracy := number.Float64(); accuracy == big.Exact {
		return doubleValue(double), nil
	}
	// No column holds more than a double's range, and printing such a number could take all memory.
	if exponent := number.MantExp(nil); exponent < -1100 || exponent > 1100 {
		return value{}, refuse("out_of_range", "no column holds 2 to the power of %d", exponent)
	}
	if number.MinPrec() > bigLimitBits {
		return value{}, refuseBigNumber()
	}
	exact, _ := number.Rat(nil)
	return ratValue(exact)
}
