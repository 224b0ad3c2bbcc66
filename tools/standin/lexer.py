"""SQL text as a cursor over tokens."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeVar

from .errors import SqlError

T = TypeVar("T")

_TOKEN = re.compile(
    r"""(?P<space>\s+|--[^\n]*|/\*.*?\*/)
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?![\w$]))
      | (?P<word>[\w$\x80-\U0010ffff]+)
      | (?P<quoted>`(?:[^`]|``)*`)
      | (?P<string>'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*")
      | (?P<symbol><=>|<=|>=|<>|!=|&&|\|\||[-+*/%=<>(),;.@\[\]{}!:])
      | (?P<invalid>.)""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "0": "\0", "Z": "\x1a"}
_ESCAPES.update({"_": "\\_", "%": "\\%"})

# These are names only inside backticks.
_RESERVED = re.compile(
    "ADD|ALL|ALTER|ANALYZE|AND|ARRAY|AS|ASC|BETWEEN|BIGINT|BITMAP|BOTH|BY|CASE|CHAR|CHARACTER|"
    "CHECK|COLLATE|COLUMN|CONVERT|CREATE|CROSS|CUBE|CURRENT_DATE|CURRENT_TIME|CURRENT_TIMESTAMP|"
    "CURRENT_USER|DATABASE|DATABASES|DECIMAL|DEFAULT|DELETE|DESC|DESCRIBE|DISTINCT|DOUBLE|DROP|"
    "DUAL|ELSE|EXCEPT|EXISTS|EXPLAIN|FALSE|FLOAT|FOR|FORCE|FROM|FULL|FUNCTION|GRANT|GROUP|GROUPS|"
    "HAVING|HLL|IF|IGNORE|IN|INDEX|INFILE|INNER|INSERT|INT|INTEGER|INTERSECT|INTO|IS|JOIN|JSON|"
    "KEY|KEYS|KILL|LARGEINT|LATERAL|LEFT|LIKE|LIMIT|LOAD|MAXVALUE|MINUS|MOD|NOT|NULL|ON|OR|ORDER|"
    "OUTER|OUTFILE|OVER|PARTITION|PRIMARY|PROCEDURE|RANGE|READ|REGEXP|RELEASE|RENAME|REPLACE|"
    "REVOKE|RIGHT|RLIKE|ROW|ROWS|SCHEMA|SCHEMAS|SELECT|SET|SHOW|SMALLINT|SYSTEM|TABLE|THEN|"
    "TINYINT|TO|TRUE|UNION|UNIQUE|UNSIGNED|UPDATE|USE|USING|VALUES|VARCHAR|WHEN|WHERE|WITH",
    re.IGNORECASE | re.ASCII,
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def _unquote(text: str) -> str:
    quote = text[0]
    return re.sub(
        rf"\\(.)|{quote}{quote}",
        lambda found: _ESCAPES.get(found[1], found[1]) if found[1] else quote,
        text[1:-1],
        flags=re.DOTALL,
    )


class Tokens:
    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self._tokens = [
            Token(str(found.lastgroup), found[0], found.start(), found.end())
            for found in _TOKEN.finditer(source)
            if found.lastgroup != "space"
        ]
        self._tokens.append(Token("end", "<EOF>", len(source), len(source)))

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self.position + ahead, len(self._tokens) - 1)]

    def take(self) -> Token:
        token = self.peek()
        self.position += token.kind != "end"
        return token

    def line(self) -> int:
        return self.source.count("\n", 0, self.peek().start) + 1

    def text_since(self, first: Token) -> str:
        return self.source[first.start : self.peek(-1).end]

    def at(self, phrase: str) -> bool:
        return all(self.peek(i).text.upper() == word for i, word in enumerate(phrase.split()))

    def accept(self, *phrases: str) -> str:
        """Consume and return the first of the phrases that comes next, or return ''."""
        for phrase in phrases:
            if self.at(phrase):
                self.position += len(phrase.split())
                return phrase
        return ""

    def expect(self, *phrases: str) -> str:
        return self.accept(*phrases) or self.fail(" or ".join(phrases))

    def expect_end(self) -> None:
        if self.peek().kind != "end":
            self.fail("the end")

    def fail(self, wanted: str) -> NoReturn:
        raise SqlError(
            f"Getting syntax error. Unexpected input '{self.peek().text}', expected {wanted}."
        )

    def at_name(self) -> bool:
        token = self.peek()
        return token.kind == "quoted" or (
            token.kind == "word" and not _RESERVED.fullmatch(token.text)
        )

    def name(self) -> str:
        if not self.at_name():
            self.fail("a name (a reserved word needs backticks)")
        # The server deletes every backtick, the doubled ones inside a name too.
        return self.take().text.replace("`", "")

    def string(self) -> str:
        if self.peek().kind != "string":
            self.fail("a quoted string")
        return _unquote(self.take().text)

    def integer(self) -> int:
        if self.peek().kind != "number" or not self.peek().text.isdigit():
            self.fail("an integer")
        return int(self.take().text)

    def separated(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def parenthesized(self, item: Callable[[], T]) -> list[T]:
        self.expect("(")
        items = self.separated(item)
        self.expect(")")
        return items
