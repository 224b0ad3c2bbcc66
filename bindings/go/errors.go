package srload

// #include <srload.h>
import "C"

import (
	"fmt"
	"strconv"
)

// Status says what to do about an error. Test for one with errors.Is. A later library may return
// statuses that are not listed here.
type Status int

const (
	ErrUsage    Status = C.SRLOAD_ERR_USAGE    // A bad argument, option, or order of calls.
	ErrRow      Status = C.SRLOAD_ERR_ROW      // This row was refused; the sink is unharmed.
	ErrFull     Status = C.SRLOAD_ERR_FULL     // No room in time; the row was not taken.
	ErrTimeout  Status = C.SRLOAD_ERR_TIMEOUT  // Rows are pending; do not append them again.
	ErrLoad     Status = C.SRLOAD_ERR_LOAD     // Accepted rows failed for good.
	ErrInDoubt  Status = C.SRLOAD_ERR_IN_DOUBT // Nobody can tell whether rows were loaded.
	ErrConnect  Status = C.SRLOAD_ERR_CONNECT  // The cluster could not be reached.
	ErrAuth     Status = C.SRLOAD_ERR_AUTH     // The cluster refused the account.
	ErrIO       Status = C.SRLOAD_ERR_IO       // A local file could not be used.
	ErrClosed   Status = C.SRLOAD_ERR_CLOSED   // The sink has been closed.
	ErrForked   Status = C.SRLOAD_ERR_FORKED   // The sink belongs to the parent process.
	ErrNoMemory Status = C.SRLOAD_ERR_NOMEM    // Memory, or another resource, ran out.
)

var statusWords = map[Status]string{
	ErrUsage:    "wrong usage",
	ErrRow:      "row refused",
	ErrFull:     "no room",
	ErrTimeout:  "rows pending",
	ErrLoad:     "rows failed",
	ErrInDoubt:  "rows in doubt",
	ErrConnect:  "cluster unreachable",
	ErrAuth:     "access denied",
	ErrIO:       "file unusable",
	ErrClosed:   "sink closed",
	ErrForked:   "sink inherited",
	ErrNoMemory: "out of memory",
}

func (s Status) Error() string {
	if words, ok := statusWords[s]; ok {
		return "srload: " + words
	}
	return "srload: status " + strconv.Itoa(int(s))
}

// Error says why a call failed. It wraps its Status, and the error of the context or of a value's
// own method where that was the reason.
type Error struct {
	Status  Status
	Cause   string // A stable word for programs, such as "out_of_range". See docs/errors.md.
	Column  string // The column or field at fault, if there is one.
	Message string // One line for people.

	reason error
}

func (e *Error) Error() string {
	if e.reason != nil {
		return "srload: " + e.Message + ": " + e.reason.Error()
	}
	return "srload: " + e.Message
}

func (e *Error) Unwrap() []error {
	if e.reason != nil {
		return []error{e.Status, e.reason}
	}
	return []error{e.Status}
}

// orNil keeps a nil *Error from becoming an error that is not nil.
func (e *Error) orNil() error {
	if e == nil {
		return nil
	}
	return e
}

func (e *Error) is(status Status) bool {
	return e != nil && e.Status == status
}

// isFailure says whether accepted rows were not delivered.
func (e *Error) isFailure() bool {
	return e.is(ErrLoad) || e.is(ErrInDoubt)
}

// clone copies an error that is returned more than once, since each caller may add to it.
func (e *Error) clone() *Error {
	copied := *e
	return &copied
}

func (e *Error) because(reason error) *Error {
	e.reason = reason
	return e
}

func (e *Error) blame(column string) *Error {
	e.Column = column
	e.Message = fmt.Sprintf("column %#q: %s", column, e.Message)
	return e
}

func newError(status Status, cause, format string, args ...any) *Error {
	return &Error{Status: status, Cause: cause, Message: fmt.Sprintf(format, args...)}
}

func refuse(cause, format string, args ...any) *Error {
	return newError(ErrRow, cause, format, args...)
}

func badArgument(format string, args ...any) *Error {
	return newError(ErrUsage, "bad_argument", format, args...)
}

func closedError() *Error {
	return newError(ErrClosed, "closed", "the sink has been closed")
}

// errorOut is the last parameter of each of the library's fallible calls.
type errorOut = **C.srload_error

// try makes one fallible call of the library, and converts its error.
func try(call func(errorOut) C.srload_status) *Error {
	var raw *C.srload_error
	if status := call(&raw); status != C.SRLOAD_OK {
		return takeError(status, raw)
	}
	return nil
}

// takeError converts an error of the library, and frees it.
func takeError(status C.srload_status, raw *C.srload_error) *Error {
	defer C.srload_error_free(raw)
	var reason *C.char // AppendAll names the row itself, since it passes its rows in chunks.
	C.srload_error_row(raw, &reason)
	return &Error{
		Status:  Status(status),
		Cause:   C.GoString(C.srload_error_cause(raw)),
		Column:  C.GoString(C.srload_error_column(raw)),
		Message: C.GoString(reason),
	}
}
