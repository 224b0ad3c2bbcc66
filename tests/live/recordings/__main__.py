"""Replays recordings and prints the differences: python3 -m tests.live.recordings FILE..."""

import sys

from . import events
from .replay import differences


def main(paths):
    count = 0
    for path in paths:
        for difference in differences(*events.load(path)):
            print(difference)
            count += 1
    print(f"{count} replies differ.")
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
