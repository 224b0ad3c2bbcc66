"""Runs one fuzz target for a while: run.py PROGRAM SEEDS SECONDS RANDOM_SEED.

SEEDS has one input a line, in which %XX is any byte. The corpus grows beside the program.
"""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote_to_bytes


def plant(seeds: Path, corpus: Path) -> None:
    corpus.mkdir(exist_ok=True)
    for number, line in enumerate(seeds.read_bytes().splitlines(), 1):
        (corpus / f"seed-{number}").write_bytes(unquote_to_bytes(line))


def main(program: Path, seeds: Path, seconds: int, random_seed: int) -> int:
    corpus = program.with_suffix(".corpus")
    if seeds.exists():
        plant(seeds, corpus)
    else:
        corpus.mkdir(exist_ok=True)
    limits = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=60", f"-seed={random_seed}"]
    run = subprocess.run(
        [program, corpus, *limits, f"-artifact_prefix={program}.", "-print_final_stats=1"],
        stderr=subprocess.PIPE,
        errors="replace",
    )
    inputs = re.search(r"number_of_executed_units: (\d+)", run.stderr)
    if run.returncode != 0 or inputs is None:
        report = [
            line for line in run.stderr.splitlines() if not re.match(r"#\d+\t|\tNEW_FUNC", line)
        ]
        print(*report, f"{program.name} failed.", sep="\n", file=sys.stderr)
        return 1
    print(f"{program.name}: {inputs[1]} inputs in {seconds} s, and no failure.")
    return 0


if __name__ == "__main__":
    sys.exit(
        main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
    )
