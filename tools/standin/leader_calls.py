"""What a BE asks of the leader FE in the course of a load."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from .catalog import Table
from .errors import LoadError, SqlError
from .exchange import Exchange
from .merge import Batch
from .options import LoadOptions
from .plan import Plan
from .state import HangUpError
from .transactions import Transaction

Login = tuple[str, str]


@contextmanager
def _call(exchange: Exchange) -> Iterator[None]:
    state = exchange.state
    with state.locked():
        if exchange.connection.killed:
            raise HangUpError
        if state.leader in state.down:
            address = exchange.addresses[state.leader]
            message = (
                f"Couldn't open transport for {address} (socket open() error: Connection refused)"
            )
            raise LoadError(message, "THRIFT_RPC_ERROR")
        try:
            yield
        except SqlError as error:
            raise LoadError(str(error), "ANALYSIS_ERROR") from None
        except LoadError as error:
            error.code = error.code or "ANALYSIS_ERROR"
            raise


def _writable_table(exchange: Exchange, login: Login, name: str) -> Table:
    catalog, database = exchange.state.catalog, exchange.database
    user = catalog.login(*login)
    if user is None:
        raise LoadError(f"Access denied for {login[0]}@127.0.0.1")
    if not user.may("INSERT", database, name):
        raise LoadError(
            "Access denied; you need (at least one of) the INSERT privilege(s) for this operation"
        )
    if database not in catalog.databases:
        raise LoadError(f"unknown database, database={database}")
    if name not in catalog.databases[database]:
        raise LoadError(f'unknown table "{database}.{name}"')
    return catalog.databases[database][name]


def begin(exchange: Exchange, login: Login, table: str, label: str, timeout: int) -> Transaction:
    state = exchange.state
    with _call(exchange):
        found = _writable_table(exchange, login, table)
        transaction = state.transactions.begin(exchange.database, label, timeout, state.settings)
        transaction.coordinator, transaction.table = exchange.node, found
        return transaction


def plan(exchange: Exchange, login: Login, table: str, headers: Mapping[str, str]) -> Plan:
    with _call(exchange):
        settings = exchange.state.settings
        options = LoadOptions(headers, settings)
        return Plan(_writable_table(exchange, login, table), options, settings)


def _hand_over(
    exchange: Exchange, transaction: Transaction, batch: Batch, prefix: str = ""
) -> None:
    settings, table = exchange.state.settings, batch.plan.table
    if table.dropped:
        raise LoadError(f"table {table.name} does not exist")
    if transaction.state != "PREPARE":
        raise LoadError(transaction.reason)
    if not batch.row_count and settings.empty_load_as_error:
        if settings.old_reply_fields:
            raise LoadError("all partitions have no load data")
        if settings.is_since("4.1.0"):
            raise LoadError(
                f"{prefix}No rows were imported from upstream. Possible causes: 1) all rows were "
                "filtered by load conditions, 2) all rows failed data quality/validation checks, "
                "or 3) upstream has no data. If this is acceptable, set `ADMIN SET FRONTEND CONFIG "
                "('empty_load_as_error' = 'false')` to ignore empty loads"
            )
        raise LoadError(
            f"{prefix}No partitions have data available for loading. If you are sure there may "
            "be no data to be loaded, you can use `ADMIN SET FRONTEND CONFIG "
            "('empty_load_as_error' = 'false')` to ensure such load jobs can succeed"
        )
    transaction.batch = batch


def prepare(exchange: Exchange, transaction: Transaction, batch: Batch, timeout: float) -> None:
    with _call(exchange):
        _hand_over(exchange, transaction, batch)
        transaction.prepare(timeout)


def commit(exchange: Exchange, transaction: Transaction, batch: Batch) -> bool:
    """Return whether the rows are visible yet."""
    exchange.state.sleep(exchange.state.settings.commit_delay_ms / 1000)
    with _call(exchange):
        _hand_over(exchange, transaction, batch, "fail to execute commit task: ")
        exchange.record["rows"] = exchange.state.commit(transaction)
        return transaction.state == "VISIBLE"


def roll_back(exchange: Exchange, transaction: Transaction, reason: str) -> None:
    with _call(exchange):
        exchange.state.transactions.abort(transaction, reason)
