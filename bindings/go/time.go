package srload

import (
	"fmt"
	"time"
)

// Date is a day of the calendar. No zone applies.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the day on which t falls in its own location.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// String returns the date as YYYY-MM-DD.
func (d Date) String() string {
	return fmt.Sprintf("%04d-%02d-%02d", d.Year, int(d.Month), d.Day)
}

// WallClock is a time as it reads in its own location, and is stored unchanged. A plain time.Time
// is an instant, and is stored as it reads in the option timezone.
type WallClock time.Time

const (
	secondsPerDay = 24 * 60 * 60

	// These are the years 0000 to 9999 and a day on each side, in Unix time. The library checks the
	// exact range.
	earliestSecond = -719529 * secondsPerDay
	latestSecond   = 2932898 * secondsPerDay
)

func refuseYear(year int) *Error {
	return refuse("out_of_range", "the year %d is outside 0000 to 9999", year)
}

func dateValue(d Date) (value, *Error) {
	if d.Year < 0 || d.Year > 9999 {
		return value{}, refuseYear(d.Year)
	}
	midnight := time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, time.UTC)
	if DateOf(midnight) != d {
		return value{}, refuse("invalid_date", "%v is not a real date", d)
	}
	return value{kind: kindDate, bits: uint64(midnight.Unix() / secondsPerDay)}, nil
}

func timeValue(t time.Time, in scope) (value, *Error) {
	k, seconds, nanos := kindInstant, t.Unix(), t.Nanosecond()
	if in.isWallClock {
		k, seconds = kindDateTime, wallClockSeconds(t)
	}
	switch micros, isExact := exactMicros(seconds, nanos); {
	case isExact:
		return value{kind: k, bits: micros}, nil
	case !isInRange(seconds):
		return value{}, refuseYear(t.Year())
	case in.keepsText:
		return value{}, refuse("too_precise", "the time is finer than a microsecond, and is "+
			"rounded only for a column that is known as DATE or DATETIME")
	}
	// The time goes as text, so that the library refuses or rounds what is finer than a
	// microsecond.
	return textValue(kindText, formatTime(k, time.Unix(seconds, int64(nanos)))), nil
}

// exactMicros returns false for a time that is out of range, or finer than a microsecond.
func exactMicros(seconds int64, nanos int) (uint64, bool) {
	micros := uint32(nanos) / 1000
	return uint64(seconds*1e6) + uint64(micros), isInRange(seconds) && micros*1000 == uint32(nanos)
}

func isInRange(seconds int64) bool {
	return earliestSecond <= seconds && seconds <= latestSecond
}

func wallClockSeconds(t time.Time) int64 {
	_, offset := t.Zone()
	return t.Unix() + int64(offset)
}

// formatTime writes a time as the library does.
func formatTime(k kind, t time.Time) string {
	layout := time.DateTime
	switch {
	case k == kindDate:
		layout = time.DateOnly
	case t.Nanosecond()%1000 != 0:
		layout += ".000000000"
	case t.Nanosecond() != 0:
		layout += ".000000"
	}
	if k == kindInstant {
		layout += "Z"
	}
	return t.UTC().Format(layout)
}
