"""How a cast cuts text into the elements of an array. It knows neither JSON nor escapes."""

from __future__ import annotations

from .errors import BadValueError
from .scalars import SPACE

_QUOTES = ("'", '"')


def split_array(text: str) -> list[str]:
    if not _is_balanced(text):
        raise BadValueError("invalid array input")
    inner = _unwrapped(text.strip(SPACE))
    if not inner:
        return []
    pieces, quotes = [], [""]
    start = depth = 0
    for position, character in enumerate(inner):
        # Here a quote of the other kind opens a string inside a string.
        if character == quotes[-1]:
            quotes.pop()
        elif character in _QUOTES:
            quotes.append(character)
        if not quotes[-1]:
            if character == "," and depth == 0:
                pieces.append(inner[start:position])
                start = position + 1
            depth += (character == "[") - (character == "]")
    return pieces if depth else [*pieces, inner[start:]]


def unquoted(piece: str) -> str:
    piece = piece.strip(SPACE)
    return piece[1:-1] if piece[:1] in _QUOTES and piece[0] == piece[-1] else piece


def _is_balanced(text: str) -> bool:
    quote, depth, has_bracket = "", 0, False
    for character in text:
        if quote:
            quote = "" if character == quote else quote
        elif character in _QUOTES:
            quote = character
        elif character in "[]":
            depth += 1 if character == "[" else -1
            has_bracket = True
            if depth < 0:
                return False
    return has_bracket and not quote and not depth


def _unwrapped(text: str) -> str:
    """Brackets inside strings count here, so `["a]"]` keeps its outer pair."""
    depth = int(text.startswith("["))
    for character in text[1:-1]:
        depth += (character == "[") - (character == "]")
        if depth == 0:
            return text
    return text[1:-1]
