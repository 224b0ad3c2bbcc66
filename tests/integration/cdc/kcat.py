"""Kafka's topics, written and read by the program kcat."""

import re
import subprocess
from collections.abc import Iterable
from typing import Optional

from .broker import PARTITIONS


def _run(broker: str, *words: str, given: str = "") -> str:
    command = ["kcat", "-b", broker, "-m", "60", *words]
    done = subprocess.run(command, input=given.encode(), stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def is_up(broker: str) -> bool:
    return (
        subprocess.run(["kcat", "-b", broker, "-L", "-m", "1"], capture_output=True).returncode == 0
    )


def send(broker: str, topic: str, lines: Iterable[Optional[str]]) -> None:
    """They go to one partition, and so keep their order. None is a tombstone."""
    given = "".join(f"key\t{line or ''}\n" for line in lines)
    order = ["-X", "max.in.flight=1", "-X", "topic.metadata.refresh.fast.interval.ms=20"]
    _run(broker, "-P", "-t", topic, "-p", "0", "-K", "\t", "-Z", *order, given=given)


def first_message(broker: str, topic: str) -> str:
    return _run(broker, "-C", "-t", topic, "-o", "beginning", "-c", "1", "-q")


def count_messages(broker: str, topic: str) -> int:
    ends = [word for i in range(PARTITIONS) for word in ("-t", f"{topic}:{i}:-1")]
    return sum(map(int, re.findall(r"offset (\d+)", _run(broker, "-Q", *ends))))
