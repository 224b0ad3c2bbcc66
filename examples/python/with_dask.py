"""Loads a folder of Parquet files with Dask, each row once, even if workers are killed.

    SRLOAD_URL=fe1:8030 python with_dask.py exports/

Dask may run a task twice, so the workers only prepare their rows, which no query sees yet. The
client gets one handle for each partition, and commits that. docs/transactions.md has more.
"""

import contextlib
import os
import sys

import dask.dataframe
import pandas
import srload
from dask.distributed import Client, LocalCluster, as_completed


def open_sink(url: str) -> srload.Sink:
    return srload.Sink(url=url, database="shop", table="orders", transactional=True)


def prepare(partition: pandas.DataFrame, url: str) -> str:
    """Runs on a worker, and returns the handle of the partition's rows."""
    sink = open_sink(url)
    try:
        sink.extend(partition)
        return sink.prepare()
    finally:
        with contextlib.suppress(srload.TimeoutError):  # It says that the rows await their commit.
            sink.close()


def load(client: Client, frame: dask.dataframe.DataFrame, url: str) -> None:
    tasks = [dask.delayed(prepare)(partition, url) for partition in frame.to_delayed()]
    with open_sink(url) as sink:
        for task in as_completed(client.compute(tasks)):
            sink.commit(task.result())


if __name__ == "__main__":
    # For several machines, give Client the address of your scheduler instead.
    cluster = LocalCluster(host="127.0.0.1", n_workers=4, dashboard_address=None)
    with cluster, Client(cluster) as client:
        load(client, dask.dataframe.read_parquet(sys.argv[1]), os.environ["SRLOAD_URL"])
