"""Where an FE sends a request on to."""

from __future__ import annotations

import random
import unicodedata
from urllib.parse import quote, unquote

from .exchange import EarlyReplyError, Exchange
from .faults import BE_NODES
from .state import State
from .wire import Response


def redirect(exchange: Exchange, address: str) -> Response:
    # The FE decodes the target and encodes it again, so %2F and %26 come back as delimiters.
    request, raw = exchange.request, exchange.state.settings.unescaped_location
    target = _requoted(request.path, "", raw)
    if request.query:
        target += "?" + _requoted(request.query, "?[]", raw)
    return Response(
        307, headers={"Location": f"http://{address}{target}", "Content-Type": "text/html"}
    )


def _requoted(text: str, also_safe: str, raw: bool) -> str:
    def character(each: str) -> str:
        if each.isascii() or not raw or unicodedata.category(each) in ("Cc", "Zs", "Zl", "Zp"):
            return quote(each, safe="/~!$&'()*+,;=:@" + also_safe, errors="replace")
        # A header is written in Latin-1, with a question mark for each other UTF-16 unit.
        if ord(each) > 0xFF:
            return "??" if ord(each) > 0xFFFF else "?"
        return each.encode("latin-1").decode(errors="surrogateescape")

    return "".join(map(character, unquote(text)))


def require_leader(exchange: Exchange) -> None:
    if exchange.node != exchange.state.leader:
        raise EarlyReplyError(redirect(exchange, exchange.addresses[exchange.state.leader]))


def next_backend(state: State) -> str | None:
    with state.locked():
        named = [n for n in BE_NODES if n not in state.down or state.settings.redirect_to_dead_be]
        if not named:
            return None
        state.redirects += 1
        if state.settings.rotate_backends:
            return named[(state.redirects - 1) % len(named)]
        return random.Random(f"{state.settings.backend_seed} {state.redirects}").choice(named)
