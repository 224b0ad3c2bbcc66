// The race detector makes a sync.Pool drop what it is given.

//go:build !race

package tests

import (
	"database/sql"
	"testing"
	"time"

	"libsrload.invalid/srload"
)

func TestAStructAllocatesNothing(t *testing.T) {
	type row struct {
		K     int
		Text  *string
		Price srload.Decimal
		Day   srload.Date
		At    time.Time `srload:",wallclock"`
		Ratio sql.NullFloat64
	}
	create(t, "DUPLICATE", "text STRING, price DECIMAL(9,2), day DATE, at DATETIME, ratio DOUBLE")
	sink := open(t, srload.Options{"dry_run": true})
	text, noon := "tea", time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)
	rows := make([]row, 2000)
	for i := range rows {
		rows[i] = row{i, &text, "3.50", srload.DateOf(noon), noon, sql.NullFloat64{}}
	}
	for _, given := range []any{rows[0], &rows[0]} {
		equal(t, testing.AllocsPerRun(100, func() { ok(t, sink.Append(ctx, given)) }), 0)
	}
	var all any = rows
	equal(t, testing.AllocsPerRun(20, func() {
		_, err := sink.AppendAll(ctx, all)
		ok(t, err)
	}), 0)
}
