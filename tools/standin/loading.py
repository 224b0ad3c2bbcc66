"""The steps on a BE that a plain load and a transaction share."""

from __future__ import annotations

import math
import uuid
from collections.abc import Mapping, Sequence

from .catalog import Table
from .errors import LoadError, SqlError
from .exchange import Exchange, ScriptedFailureError
from .merge import Batch
from .options import is_true, load_format
from .plan import Plan
from .report import Report
from .scan import scan
from .settings import Settings
from .state import State
from .wire import MalformedError

PUBLISH_TIMEOUT = "Publish timeout. The data will be visible later"


def given_headers(exchange: Exchange) -> dict[str, str]:
    """A BE takes an empty header for an absent one."""
    return {name: value for name, value in exchange.request.headers.items() if value}


def require_login(exchange: Exchange) -> tuple[str, str]:
    login = exchange.request.credentials()
    if login is None:
        raise LoadError("no valid Basic authorization")
    return login


def check_size(length: int, headers: Mapping[str, str], settings: Settings) -> None:
    if length > settings.body_max_bytes:
        raise LoadError(f"body size {length} exceed limit: {settings.body_max_bytes}")
    limited = load_format(headers) == "json" and not is_true(headers, "ignore_json_size")
    if limited and length > settings.json_max_bytes:
        raise LoadError(
            f"The size of this batch exceed the max size [{settings.json_max_bytes}]  of json "
            f"type data  data [ {length} ]. Set ignore_json_size to skip the check, although "
            "it may lead huge memory consuming."
        )


def receive(exchange: Exchange, point: str) -> None:
    """Read the whole body, reaching this fault point after its first piece."""
    has_body = exchange.request.length or "transfer-encoding" in exchange.request.headers
    if exchange.request.expects_continue and has_body:
        exchange.connection.send_continue()
    exchange.read_block()
    try:
        exchange.reach(point)
    except ScriptedFailureError:
        # An error in mid-body is reported only once the whole body has arrived.
        exchange.read_body()
        raise
    while exchange.record["body_bytes"] <= exchange.state.settings.body_max_bytes:
        if not exchange.read_block():
            return
    raise MalformedError(413)


def write(state: State, plan: Plan, bodies: Sequence[bytes], report: Report) -> Batch:
    try:
        rows = scan(bodies, plan, report)
        if rows:
            _check_versions(state, plan.table)
        batch = Batch(plan, rows)
    except (LoadError, SqlError) as error:
        # The BE collects the counts only from a plan that ran to its end.
        report.forget_counts()
        raise error if isinstance(error, LoadError) else LoadError(str(error)) from None
    selected = report.total - report.unselected
    if selected and report.filtered / selected > plan.options.max_filter_ratio:
        raise LoadError("too many filtered rows")
    return batch


def _check_versions(state: State, table: Table) -> None:
    settings = state.settings
    with state.locked():
        count = math.ceil(table.versions(settings.compaction_per_second)) + 1
    if count <= settings.version_limit:
        return
    if settings.lower_case_versions_message:
        raise LoadError(
            f"Failed to load data into tablet {table.id}, because of too many versions, "
            f"current/limit: {count}/{settings.version_limit}. You can reduce the loading job "
            "concurrency, or increase loading data batch size. If you are loading data with "
            "Routine Load, you can increase FE configs routine_load_task_consume_second and "
            "max_routine_load_batch_size,:  be:127.0.0.1"
        )
    raise LoadError(
        f"Too many versions. tablet_id: {table.id}, version_count: {count}, "
        f"limit: {settings.version_limit}"
    )


def row_counts(report: Report) -> dict[str, int]:
    return {
        "NumberTotalRows": report.total,
        "NumberLoadedRows": report.loaded,
        "NumberFilteredRows": report.filtered,
        "NumberUnselectedRows": report.unselected,
    }


def publish_error_log(exchange: Exchange, report: Report) -> dict[str, str]:
    """Return the reply's ErrorURL field, if there is a log."""
    if not report.entries:
        return {}
    unique = uuid.uuid4().hex
    name = f"error_log_{unique[:16]}_{unique[16:]}"
    exchange.state.error_logs[exchange.node, name] = "".join(report.entries)
    address = exchange.be_address(exchange.node)
    return {"ErrorURL": f"http://{address}/api/_load_error_log?file={name}"}
