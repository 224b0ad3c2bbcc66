"""What test_processes.py runs under multiprocessing, which has to import it."""

import multiprocessing

import srload

left_open = []


def load(options, first):
    with srload.Sink(**options) as sink:
        return sink.extend((k, "child") for k in range(first, first + 100))


def meet_a_bad_row(options):
    sink = srload.Sink(**options)
    try:
        sink.extend([(400, "good"), (999, "long" * 9)])
    finally:
        sink.close()


def forget_to_close(options):
    left_open.append(srload.Sink(**options))
    left_open[0].append((401, "sent at exit"))


def run(method, options):
    context = multiprocessing.get_context(method)
    with srload.Sink(**options) as sink:
        sink.extend((k, "parent") for k in range(100))
        with context.Pool(2) as pool:
            assert pool.starmap(load, [(options, first) for first in (100, 200, 300)]) == [100] * 3
            try:
                pool.apply(meet_a_bad_row, [options])
            except srload.RowError as error:
                print(error.cause, error.column, error.taken)
        child = context.Process(target=forget_to_close, args=[options])
        child.start()
        child.join()
