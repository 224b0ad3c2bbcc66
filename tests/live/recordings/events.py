"""A recording: JSON objects, one a line, compressed with xz.

The first line names the release. Each other line is an event, which is either a statement that
went to the MySQL port, or an HTTP request to an FE or a BE with its reply.
"""

import json
import lzma
from pathlib import Path

DIRECTORY = Path(__file__).parent
SUFFIX = ".jsonl.xz"


def as_text(data):
    """Bytes that are not UTF-8 become lone surrogates, which JSON can hold."""
    return data.decode(errors="surrogateescape")


def as_bytes(text):
    return text.encode(errors="surrogateescape")


def save(path, heading, events):
    text = "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in (heading, *events))
    Path(path).write_bytes(lzma.compress(text.encode()))


def load(path):
    heading, *events = map(json.loads, lzma.decompress(Path(path).read_bytes()).splitlines())
    return heading, events
