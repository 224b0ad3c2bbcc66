package srload

// #include <srload.h>
import "C"

import (
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// Options holds any of the library's options, which docs/options.md lists. A value is a string, a
// bool or a number; for a key that ends in "_ms" it may be a time.Duration.
type Options map[string]any

const defaultAppendTimeout = 30000 * time.Millisecond

// settings are options as the text that the library takes.
type settings map[string]string

func formatOption(key string, option any) (string, *Error) {
	if duration, ok := option.(time.Duration); ok {
		if !strings.HasSuffix(key, "_ms") || duration%time.Millisecond != 0 {
			return "", badOption("%q cannot be %v: only a key that ends in _ms takes a duration, "+
				"of whole milliseconds", key, duration)
		}
		return strconv.FormatInt(duration.Milliseconds(), 10), nil
	}
	switch v := reflect.ValueOf(option); {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool()), nil
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), nil
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), nil
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()), nil
	}
	return "", badOption("%q must be a string, a bool or a number, not %T", key, option)
}

func badOption(format string, args ...any) *Error {
	return newError(ErrUsage, "bad_option", format, args...)
}

// newConfig returns a config that the caller frees, and what it was given.
func newConfig(options Options) (config *C.srload_config, given settings, err *Error) {
	err = try(func(out errorOut) C.srload_status { return C.srload_config_new(&config, out) })
	keys := make([]string, 0, len(options))
	for key := range options {
		keys = append(keys, key)
	}
	slices.Sort(keys) // The same options then always give the same error.

	given = settings{}
	for _, key := range keys {
		if err == nil {
			given[key], err = formatOption(key, options[key])
		}
		if err == nil {
			err = setOption(config, key, given[key])
		}
	}
	if err == nil {
		// Appends wait in Go, so that waiting goroutines do not each block a thread.
		err = setOption(config, "append_timeout_ms", "0")
	}
	if err != nil {
		C.srload_config_free(config)
		return nil, nil, err
	}
	return config, given, nil
}

func setOption(config *C.srload_config, key, text string) *Error {
	if strings.ContainsRune(key+text, 0) {
		return badOption("%q holds a NUL, in its key or its value", key)
	}
	return try(func(out errorOut) C.srload_status {
		return C.srload_config_set(config, cString(key), cString(text), out)
	})
}

// cString lends text to C for one call.
func cString(text string) *C.char {
	return cBytes(append([]byte(text), 0))
}

func cBytes(data []byte) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.SliceData(data)))
}

// The library has already validated the values that the next three methods read.

func (s settings) isOn(key string) bool {
	word := strings.ToLower(strings.TrimSpace(s[key]))
	return slices.Contains([]string{"true", "1", "on", "yes"}, word)
}

func (s settings) allowsThreads() bool {
	count, _ := strconv.ParseFloat(strings.TrimSpace(s["encode_threads"]), 64)
	return count > 1 || count == 0 && runtime.GOMAXPROCS(0) > 1
}

func (s settings) appendTimeout() time.Duration {
	ms, err := strconv.ParseFloat(strings.TrimSpace(s["append_timeout_ms"]), 64)
	switch {
	case err != nil:
		return defaultAppendTimeout
	case ms < 0:
		return forever
	}
	return time.Duration(ms) * time.Millisecond
}
