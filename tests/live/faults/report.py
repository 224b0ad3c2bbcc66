"""Reads the tables back and prints the figures. Each function returns whether its part held."""

import re
import statistics
from collections import Counter

from . import rows
from .cluster import open_transactions, sql
from .library import DATABASE
from .writers import Writer

# The longest backoff is 30 s. A sink that waits for its label's timeout takes over 120 s.
RECOVERY_MAX_SECONDS = 60


def transactions() -> bool:
    left = Counter(each["TransactionStatus"] for each in open_transactions(DATABASE))
    print(f"\nTransactions left open: {dict(left) or 'none'}")
    return left.keys() <= {"PREPARE"}  # Those hold no rows, and end at their timeout.


def table(writer: Writer) -> bool:
    def numbers(*kinds: str) -> set[int]:
        return {number for entry in writer.entries(*kinds) for number in entry["numbers"]}

    count = writer.entries("closed")[-1]["count"]
    selected = sql(f"SYNC; SELECT number FROM {DATABASE}.{writer.table}")
    stored = [int(row["number"]) for row in selected]
    # A transactional writer replays the rows that fail, or logs their checkpoint as incomplete.
    failed = numbers("failed") if writer.mode != "transactional" else set()
    in_doubt = numbers("in_doubt")
    uncertain = in_doubt | numbers("interrupted", "incomplete")
    wrong = rows.compare(stored, count, failed, uncertain, writer.has_keys)
    incomplete = {tuple(entry["numbers"]) for entry in writer.entries("incomplete")}
    for checkpoint in map(set, incomplete):
        if not 0 < len(checkpoint.intersection(stored)) < len(checkpoint):
            wrong["not_partly_committed"] += 1
    print(
        f"{writer.table:26} {count:7} rows, {len(failed)} failed, {len(in_doubt)} in doubt,"
        f" {writer.kills} kills, {len(writer.entries('replayed'))} checkpoints replayed,"
        f" {len(incomplete)} incomplete: {f'WRONG {dict(wrong)}' if wrong else 'as reported'}"
    )
    return not (wrong or failed or in_doubt)


def checkpoints(writers: list[Writer], leader_changes: list[tuple[float, float]]) -> bool:
    """Only a change of leader, on a release before 4, may keep a checkpoint from its commit."""
    version = sql("SHOW FRONTENDS")[0]["Version"]
    excused = leader_changes if version.startswith("3.") else []
    times = [
        entry["time"] for writer in writers for entry in writer.entries("replayed", "incomplete")
    ]
    unexcused = sum(not any(start <= at <= end for start, end in excused) for at in times)
    print(f"\nCheckpoints not committed whole: {len(times)}, and {unexcused} with no known cause")
    return unexcused == 0


def recoveries(seconds_by_fault: dict[str, list[float]]) -> bool:
    print("\nSeconds from the end of a fault until a writer had no row pending:")
    for fault, seconds in sorted(seconds_by_fault.items()):
        print(f"{fault:26} median {statistics.median(seconds):5.1f}, most {max(seconds):5.1f}")
    return max(map(max, seconds_by_fault.values())) <= RECOVERY_MAX_SECONDS


def opens(outcomes: Counter) -> bool:
    print("\nOpens while BEs were down:")
    for outcome, count in outcomes.most_common():
        print(f"{count:5} {outcome}")
    return outcomes.keys() <= {"succeeded"}


def messages(writers: list[Writer]) -> bool:
    """An unlisted message is retried too, so it is shown and is no failure."""
    kinds = "retry", "warning", "failed", "in_doubt", "replayed", "incomplete", "open_failed"
    entries = [entry for writer in writers for entry in writer.entries(*kinds)]
    print("\nEvents by cause:")
    for (kind, cause), count in sorted(Counter((e["kind"], e["cause"]) for e in entries).items()):
        print(f"{count:5} {kind}: {cause}")
    unlisted = Counter(
        re.sub(r"\w*\d[\w.-]*", "N", entry["message"])
        for entry in entries
        if entry["cause"] == "server_error"
    )
    print(f"\nMessages that the library does not list:{'' if unlisted else ' none'}")
    for message, count in unlisted.most_common():
        print(f"{count:5} {message}")
    return True
