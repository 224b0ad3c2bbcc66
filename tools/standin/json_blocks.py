"""A shortcut through compact JSON rows that all have the same keys and no nested values.

It decodes a column at a time, and so skips the keys. Anything else is left to json_reader.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from .expressions import Row
from .json_text import DECODER, quote

# Loose on purpose: the decoder judges each token afterwards.
_TOKEN = r'("[^"\\]*(?:\\.[^"\\]*)*"|[-+.0-9A-Za-z]+)'


def read_block(block: str, keys: Sequence[str]) -> tuple[Sequence[str], dict[str, Row]] | None:
    """Return the rows' raw texts and each key's values. Every row is followed by a comma."""
    members = ",".join(f"{re.escape(quote(key))}:{_TOKEN}" for key in keys)
    # The second branch takes the rest of the block at the first row that differs.
    found = re.findall(rf"(\{{{members}\}}),|(?s:.+)", block)
    if not keys or not found[-1][0]:
        return None
    raws, *tokens = zip(*found)
    # The decoder would drop the sign.
    if any("-0" in each for each in tokens):
        return None
    try:
        columns = [DECODER.decode(f"[{','.join(each)}]") for each in tokens]
    except ValueError:
        return None
    # Reversed, so that the first of a repeated key wins.
    return raws, dict(zip(keys[::-1], columns[::-1]))
