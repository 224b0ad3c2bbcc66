"""Limits, delays, and the quirks by which releases differ."""

from __future__ import annotations

import dataclasses
import random
import re
import time
from collections.abc import Mapping
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from .errors import ControlError

# A load with no `timezone` header runs in this zone, whatever the cluster's own zone is.
LOAD_ZONE = "Asia/Shanghai"

_BEFORE_4 = (
    *("unescaped_location", "undecoded_names", "prepared_needs_its_leader"),
    *(
        "no_names_in_replies",
        "no_row_for_oversize",
        "null_id_spoils_chunk",
        "dead_be_keeps_labels",
        "date_ignores_bad_time",
        "leaks_sessions",
    ),
)
# Each release's commit, which is part of the version that it reports, and its quirks.
RELEASES = {
    "3.3.15": (
        "b2be47a",
        (*_BEFORE_4, "no_v2_schema", "no_generated_partitions", "no_abort_reason"),
    ),
    "3.5.0": ("0be11fd", _BEFORE_4),
    "4.1.0": ("ad83983", ("flat_json", "now_in_cluster_zone", "hides_partition_columns")),
}
_RELEASE_QUIRKS = {quirk for _, quirks in RELEASES.values() for quirk in quirks}
# These are names in the zone database, but not to Java.
_NOT_JAVA_ZONES = ("EST", "HST", "MST", "ROC", "Factory", "localtime")


@dataclasses.dataclass(frozen=True)
class Settings:
    release: str = "3.5.0"
    version_limit: int = 1000
    compaction_per_second: float = 10.0
    label_keep_max_num: int = 1000
    label_keep_max_second: float = 259200.0
    max_running_txn_num_per_db: int = 1000
    max_user_connections: int = 1024
    prepared_timeout_second: float = 86400.0
    txn_sweep_second: float = 30.0
    commit_delay_ms: int = 0
    publish_delay_ms: int = 0
    advertise_be: str = ""
    redirect_to_dead_be: bool = False
    backend_seed: int = 1
    backend_count: int = 2
    default_replication_num: int = 1
    rotate_backends: bool = False
    be_dead_second: float = 15.0
    max_partitions_in_one_batch: int = 4096
    json_max_bytes: int = 100 << 20
    body_max_bytes: int = 100 << 30
    primary_key_max_bytes: int = 128
    empty_load_as_error: bool = True
    exempts_http10: bool = False
    time_zone: str = "+08:00"
    schema_change_ms: int = 0
    lower_case_versions_message: bool = True
    enable_http_auth: bool = False
    cluster_id: int = random.randrange(1, 1 << 31)
    frontends_joined_ms: int = int(time.time() * 1000)

    # The defaults of these are those of the default release.
    unescaped_location: bool = True
    undecoded_names: bool = True
    prepared_needs_its_leader: bool = True
    no_names_in_replies: bool = True
    no_row_for_oversize: bool = True
    null_id_spoils_chunk: bool = True
    dead_be_keeps_labels: bool = True
    date_ignores_bad_time: bool = True
    leaks_sessions: bool = True
    no_abort_reason: bool = False
    no_v2_schema: bool = False
    no_generated_partitions: bool = False
    flat_json: bool = False
    now_in_cluster_zone: bool = False
    hides_partition_columns: bool = False

    map_keys_unescaped_twice: bool = False
    no_http_sql: bool = False
    no_cancel: bool = False
    no_transactions: bool = False
    begin_forgets_owner: bool = False
    old_cancel_route: bool = False
    duplicate_label_as_fail: bool = False
    delete_wins_in_load: bool = False
    fe_keeps_alive: bool = False
    follower_redirects_loads: bool = False
    old_reply_fields: bool = False
    old_error_log: bool = False
    old_information_schema: bool = False
    literal_delimiter_escapes: bool = False
    csv_varbinary_as_hex: bool = False
    no_json_compression: bool = False
    no_json_map_struct: bool = False
    bad_element_spoils_array: bool = False
    case_sensitive_partial_update: bool = False

    @property
    def version_comment(self) -> str:
        return f"{self.release}-{RELEASES[self.release][0]}"

    def is_since(self, release: str) -> bool:
        """For the wording of messages, which follows the release and has no quirks of its own."""
        return list(RELEASES).index(self.release) >= list(RELEASES).index(release)

    def changed(self, changes: Mapping[str, object]) -> Settings:
        """A release is applied first, so that a quirk that comes with it overrides it."""
        values = dataclasses.asdict(self)
        if "release" in changes:
            if changes["release"] not in list(RELEASES):
                raise ControlError(f"the release is one of {', '.join(RELEASES)}")
            _, quirks = RELEASES[str(changes["release"])]
            values.update({quirk: quirk in quirks for quirk in _RELEASE_QUIRKS})
        for name, value in changes.items():
            if name not in values:
                raise ControlError(f"unknown setting {name!r}; known: {', '.join(values)}")
            kind = type(values[name])
            if kind is float and type(value) is int:
                value = float(value)
            if type(value) is not kind:
                raise ControlError(f"setting {name} takes a value of type {kind.__name__}")
            if isinstance(value, (int, float)) and not value >= 0:
                raise ControlError(f"setting {name} cannot be negative")
            values[name] = value
        if find_zone(values["time_zone"]) is None:
            raise ControlError(f"unknown time zone {values['time_zone']!r}")
        return Settings(**values)


def find_zone(name: str) -> tzinfo | None:
    offset = re.fullmatch(r"([+-]?)(\d{1,2}):([0-5]\d)", name)
    if offset:
        minutes = (int(offset[2]) * 60 + int(offset[3])) * (-1 if offset[1] == "-" else 1)
        return timezone(timedelta(minutes=minutes)) if -720 <= minutes <= 840 else None
    if name in _NOT_JAVA_ZONES:
        return None
    try:
        return ZoneInfo("Asia/Shanghai" if name == "CST" else name)
    except (KeyError, ValueError, OSError):
        return None
