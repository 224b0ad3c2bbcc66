"""The rows that a writer appends, numbered from 0, and what its table must hold in the end."""

import json
from collections import Counter, defaultdict

BATCH_ROWS = 200
CHANGES_PER_KEY = 3


def key_of(number: int) -> int:
    """Each batch has the last change of some keys, so the loss or delay of any batch shows."""
    batch, place = divmod(number, BATCH_ROWS)
    return (batch + place % CHANGES_PER_KEY) // CHANGES_PER_KEY * BATCH_ROWS + place


def encode(number: int) -> bytes:
    return json.dumps({"id": key_of(number), "number": number, "filler": "x" * 100}).encode()


def compare(
    stored: list[int], count: int, failed: set[int], uncertain: set[int], has_keys: bool
) -> Counter:
    """Counts what is wrong with the `stored` numbers, after `count` rows were appended."""
    copies = Counter(stored)
    changes = defaultdict(list)
    for number in range(count):
        if number not in failed:
            changes[key_of(number) if has_keys else number].append(number)
    wrong = Counter(
        doubled=len(stored) - len(copies),
        stored_but_failed=len(failed & copies.keys()),
        never_appended=sum(number >= count for number in copies),
    )
    for numbers in changes.values():
        last_certain = max((n for n in numbers if n not in uncertain), default=None)
        if last_certain is not None and not any(n >= last_certain and copies[n] for n in numbers):
            wrong["stale" if any(copies[n] for n in numbers) else "lost"] += 1
    return +wrong
