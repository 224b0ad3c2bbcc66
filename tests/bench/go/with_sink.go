package main

import (
	"context"
	"errors"

	"libsrload.invalid/srload"
)

// withSink sends the rows through a sink that has its default options.
func withSink[Row any](sample []Row, add func(*srload.Sink, []Row) error) contender {
	return func(to target, count int) error {
		options := srload.Options{"url": to.address, "database": "bench", "table": to.table}
		sink, err := srload.Open(context.Background(), options)
		if err != nil {
			return err
		}
		err = cycle(sample, count, func(rows []Row) error { return add(sink, rows) })
		return errors.Join(err, sink.Close(context.Background()))
	}
}

func appendAll[Row any](sink *srload.Sink, rows []Row) error {
	_, err := sink.AppendAll(context.Background(), rows)
	return err
}

func appendEach[Row any](sink *srload.Sink, rows []Row) (err error) {
	ctx := context.Background()
	for i := 0; i < len(rows) && err == nil; i++ {
		err = sink.Append(ctx, &rows[i])
	}
	return err
}
