"""Dask preloads this into each worker. At each of the MOMENTS, the first to reach it is killed."""

import contextlib
import os
import signal
from pathlib import Path

import srload

MOMENTS = ("half_prepared", "prepared", "result_asked_for")


def die_once(moment):
    with contextlib.suppress(FileExistsError):
        Path(os.environ["TEST_KILLS"], moment).touch(exist_ok=False)
        os.kill(os.getpid(), signal.SIGKILL)


def dask_setup(worker):
    extend, prepare, get_data = srload.Sink.extend, srload.Sink.prepare, worker.handlers["get_data"]

    def extend_in_halves(sink, frame):
        extend(sink, frame[: len(frame) // 2])
        sink.flush()
        die_once("half_prepared")
        extend(sink, frame[len(frame) // 2 :])

    def prepare_and_die(sink):
        handle = prepare(sink)
        die_once("prepared")
        return handle

    async def die_holding_a_result(comm, keys, **more):
        """The scheduler has already told the client that this task is done."""
        if any(isinstance(worker.data.get(key), str) for key in keys):
            die_once("result_asked_for")
        return await get_data(comm, keys=keys, **more)

    srload.Sink.extend, srload.Sink.prepare = extend_in_halves, prepare_and_die
    worker.handlers["get_data"] = die_holding_a_result
