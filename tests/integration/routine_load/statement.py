"""A CREATE ROUTINE LOAD statement, read by the stand-in's grammar of the server's SQL."""

import json

from tools.standin.lexer import Tokens
from tools.standin.syntax import parse_expression


class Statement:
    def __init__(self, text):
        self.text = text
        self.fields, self.assignments = [], {}
        self.item_texts = []
        tokens = self._tokens = Tokens(text)
        tokens.expect("CREATE ROUTINE LOAD")
        self.database = tokens.name()
        tokens.expect(".")
        self.name = tokens.name()
        tokens.expect("ON")
        self.table = tokens.name()
        tokens.expect("COLUMNS")
        tokens.parenthesized(self._item)
        tokens.expect("PROPERTIES")
        self.properties, self.properties_text = self._pairs()
        tokens.expect("FROM KAFKA")
        self.kafka, self.kafka_text = self._pairs()
        tokens.expect(";")
        tokens.expect_end()
        self.paths = json.loads(self.properties["jsonpaths"])

    def _item(self):
        first = self._tokens.peek()
        name = self._tokens.name().lower()
        if self._tokens.accept("="):
            assert name not in self.assignments, f"{name} is assigned twice"
            self.assignments[name] = parse_expression(self._tokens)
        else:
            assert name not in self.fields and not self.assignments, f"{name} is twice or late"
            self.fields.append(name)
        self.item_texts.append(self._tokens.text_since(first))

    def _pair(self):
        key = self._tokens.string()
        self._tokens.expect("=")
        return key, self._tokens.string()

    def _pairs(self):
        first = self._tokens.peek()
        pairs = self._tokens.parenthesized(self._pair)
        assert len(dict(pairs)) == len(pairs), "a property is there twice"
        return dict(pairs), self._tokens.text_since(first)
