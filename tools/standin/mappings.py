"""The `columns` header: a load's source fields, their types, and the expressions over them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from .casts import can_cast
from .catalog import Column, Table
from .errors import AnalysisError, LoadError
from .expressions import Compiler, Expression, slot
from .lexer import Tokens
from .options import LoadOptions
from .settings import Settings, find_zone
from .sqltypes import BIGINT, STRINGS, TINYINT, VARCHAR, SqlType
from .syntax import Node, column, parse_expression
from .unparse import to_sql

OP = Column("__op", TINYINT, nullable=False)


@dataclass
class Field:
    """A source field. One that nothing uses is not even converted."""

    name: str
    type: SqlType
    used: bool


def _parse_columns(header: str) -> tuple[list[str], list[tuple[str, Node]]]:
    tokens = Tokens(header)
    names: list[str] = []
    mappings: list[tuple[str, Node]] = []

    def item() -> None:
        name = tokens.name()
        if tokens.accept("="):
            mappings.append((name, parse_expression(tokens)))
        else:
            names.append(name)

    if header:
        tokens.separated(item)
        tokens.expect_end()
    return names, mappings


def _rewritten(name: str, node: Node, settings: Settings) -> Node:
    # An older FE replaces a mapping that is nothing but now(), and drops its precision.
    if node.op == "now" and not settings.now_in_cluster_zone:
        return Node("now")
    if name != OP.name or node.op != "literal" or type(node.value) is int:
        return node
    word = str(node.value).lower()
    if word not in ("upsert", "delete"):
        raise LoadError(f"load op type string not supported: {word}")
    return Node("literal", value=int(word == "delete"), type=BIGINT)


def _references(node: Node) -> list[Node]:
    return [each for each in node.walk() if each.op == "column"]


def _not_found(reference: Node, text: str, derived: str) -> LoadError:
    return LoadError(
        f"Referenced column '{reference.spelling}' in expr '{text}' can't be found in "
        f"column list, derived column is '{derived}'"
    )


class Mappings:
    """`nodes` and `expressions` are keyed by the lower-case name of the column that they fill."""

    def __init__(self, table: Table, options: LoadOptions, settings: Settings) -> None:
        self._table, self._zone, self._settings = table, options.zone, settings
        self._columns = {each.name.lower(): each for each in table.full_schema}
        names, mappings = _parse_columns(options.columns)
        self._check_names(names, mappings)
        names = names or [c.name for c in table.columns if not (c.generated or c.auto_increment)]
        self.listed = [*names, *(name for name, _ in mappings)]
        if table.model == "PRIMARY" and OP.name not in self.listed:
            if options.is_json:
                names.append(OP.name)
            else:
                mappings.append((OP.name, Node("literal", value=0, type=BIGINT)))
        self.positions = {name.lower(): index for index, name in enumerate(names)}
        self.nodes = {name.lower(): _rewritten(name, node, settings) for name, node in mappings}
        if not options.partial_update:
            self._check_defaults()
        for change in table.changes:
            origin = change.old.name.lower()
            if origin in self.nodes or origin in self.positions:
                self.nodes[change.shadow.name.lower()] = self.nodes.get(origin, column(origin))
        self.fields = self._declared_fields(names)
        self.expressions: dict[str, Expression] = {}

    def _check_names(self, names: list[str], mappings: list[tuple[str, Node]]) -> None:
        mapped = [name for name, _ in mappings]
        for group, complaint in ((names, "Duplicate column"), (mapped, "Duplicate column mapping")):
            seen = set()
            for name in group:
                found = self._columns.get(name.lower())
                if found and found.generated:
                    raise LoadError(f"generated column: {name} can not be specified")
                if name.lower() in seen:
                    raise LoadError(f"{complaint}: {name}")
                seen.add(name.lower())
        for name, node in mappings:
            if name.lower() not in self._columns and name != OP.name:
                raise LoadError(f"Mapping column is not in table. column: {name}")
            for source in sorted(node.column_names() & self._columns.keys()):
                if self._columns[source].generated:
                    raise LoadError(f"Mapping column can not ref generated column: {source}")

    def _check_defaults(self) -> None:
        for each in self._table.columns:
            is_given = each.name.lower() in {*self.positions, *self.nodes}
            is_filled = each.has_default or each.nullable or each.auto_increment or each.generated
            if not is_given and not is_filled:
                raise LoadError(f"Column has no default value. column: {each.name}")

    def _declared_fields(self, names: list[str]) -> list[Field]:
        generated = (each.generated for each in self._table.columns if each.generated)
        readers = (*self.nodes.values(), *generated)
        referenced = {name for node in readers for name in node.column_names()}
        # The FE cannot tell whether the table's type or the expression's is meant for these.
        self._always_text = referenced & self._columns.keys()
        fields = []
        for name in names:
            key = name.lower()
            own = OP if name == OP.name else self._columns.get(key)
            is_typed = own is not None and key not in self._always_text
            kind = own.type if own and is_typed else VARCHAR
            fields.append(Field(name, kind, own is not None or key in referenced))
        return fields

    def analyze(self) -> None:
        """Compile twice: the first pass tells in which type each other field is best read."""
        wanted: dict[int, SqlType] = {}

        def want(index: int, kind: SqlType) -> None:
            if kind.kind != "VARCHAR":
                wanted[index] = kind

        sources = self._sources()
        for key, index in self.positions.items():
            if key not in self._always_text and self.fields[index].type.kind == "VARCHAR":
                sources[column(key)] = sources[column(key)]._replace(
                    on_implicit_cast=partial(want, index)
                )
        self._compile(sources)
        for key, node in self.nodes.items():
            target = self._columns.get(key)
            is_alias = node.op == "column" and node.value not in self._always_text
            if is_alias and target and target.type.kind == "ARRAY":
                wanted[self.positions[node.value]] = target.type
        for index, kind in wanted.items():
            self.fields[index].type = kind
        self.expressions = self._compile(self._sources())

    def cast(self, expression: Expression, target: SqlType, node: Node) -> Expression:
        """The FE's complaint names source fields by their slots, which follow the table's."""
        if can_cast(expression.type, target):
            return expression.cast(target)
        first = len(self._columns) + (self._table.model == "PRIMARY")
        text = to_sql(node, lambda name: f"<slot {first + self.positions.get(name.lower(), 0)}>")
        raise LoadError(f"Cannot cast '{text}' from {expression.type.shouted} to {target.shouted}")

    def _sources(self) -> dict[Node, Expression]:
        return {column(each.name): slot(i, each.type) for i, each in enumerate(self.fields)}

    def _compiler(self, known: dict[Node, Expression]) -> Compiler:
        frontend_zone = find_zone(self._settings.time_zone)
        return Compiler(known, self._zone, frontend_zone, self._settings.now_in_cluster_zone)

    def _compile(self, sources: dict[Node, Expression]) -> dict[str, Expression]:
        compiler = self._compiler(sources)
        mapped = {}
        for key, node in self.nodes.items():
            name = self._columns.get(key, OP).name
            for reference in _references(node):
                if reference not in sources:
                    raise _not_found(reference, to_sql(node), name)
            try:
                mapped[column(key)] = compiler.compile(node)
            except AnalysisError as error:
                raise LoadError(
                    f"Expr '{to_sql(node)}' analyze error: {error.detail}, "
                    f"derived column is '{name}'"
                ) from None
        for each in self._table.columns:
            if each.generated:
                mapped[column(each.name)] = self._generated(each.generated, {**sources, **mapped})
        # A view prefers the source field, although the base table stores what the mapping gives.
        for each in (c for view in self._table.views for c in view.columns):
            if each.definition:
                inputs = {**mapped, **sources}
                mapped[column(each.name)] = self._for_view(each.name, each.definition, inputs)
        return {node.value: expression for node, expression in mapped.items()}

    def _generated(self, node: Node, inputs: dict[Node, Expression]) -> Expression:
        known = {}
        for reference in _references(node):
            if reference not in inputs:
                package = "sql.ast.expression" if self._settings.is_since("4.1.0") else "analysis"
                raise LoadError(
                    f'Cannot invoke "com.starrocks.{package}.Expr.getType()" because '
                    '"replaceExpr" is null'
                )
            known[reference] = inputs[reference]
            if known[reference].type.kind in STRINGS:
                declared = self._columns[reference.value].type
                shown = self.nodes.get(reference.value, reference)
                known[reference] = self.cast(known[reference], declared, shown)
        return self._compiler(known).compile(node)

    def _for_view(self, name: str, node: Node, inputs: dict[Node, Expression]) -> Expression:
        known = {}
        for reference in _references(node):
            if reference not in inputs:
                prefix = f"`{self._table.database}`.`{self._table.name}`"
                raise _not_found(reference, to_sql(node, f"{prefix}.`{{}}`".format), name)
            declared = self._columns[reference.value].type
            known[reference] = self.cast(inputs[reference], declared, reference)
        return self._compiler(known).compile(node)
