"""FIRST COUNTER KEY=VALUE...: appends ids from FIRST on, and notes in the file COUNTER how many it
has, until it is killed.
"""

import itertools
import os
import sys
import time

from tests.drivers.library import Sink

first, counter, *settings = sys.argv[1:]
sink = Sink(dict(setting.split("=", 1) for setting in settings))
file = os.open(counter, os.O_WRONLY)
for count in itertools.count(1):
    sink.append(id=int(first) + count - 1, v=str(count % 7))
    os.pwrite(file, count.to_bytes(8), 0)
    if count % 20 == 0:
        time.sleep(0.01)
