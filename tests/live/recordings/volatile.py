"""A reply as text, without what differs from run to run: ids, times and addresses."""

import json
import re
from datetime import datetime, timezone
from itertools import groupby

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_EVERYWHERE = (
    (_UUID, "UUID"),
    (r"error_log_[0-9a-f]+_[0-9a-f]+", "error_log_ID"),
    (r'("(?:\w+TimeMs|connectionId|scanRows|scanBytes)": ?)\d+', r"\1N"),
)
# Query results and error logs hold data, so these apply only to the other replies.
_IN_MESSAGES = (
    (r'("(?:TxnId|id|indexId|baseIndexId|maxIndexId|createTime)": ?)\d+', r"\1N"),
    (
        r"(?i)\b((?:tablet|txn|transaction|callback|BE)(?:[ _]?id)?[:=]? ?)[a-f-]*\d[\da-f-]*",
        r"\1N",
    ),
    (r"(?<=@)[0-9.]+|TNetworkAddress\(.*?\)", "ADDRESS"),
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?")
_QUARTER_HOUR = 900
_LARGEST_OFFSET = 15 * 3600


def _without_clock(text, now):
    """The present time becomes its offset from UTC, so a wrong time zone still shows."""

    def replace(found):
        try:
            moment = datetime.fromisoformat(found[0][:19]).replace(tzinfo=timezone.utc)
        except ValueError:
            return found[0]
        offset = moment.timestamp() - now
        if abs(offset) > _LARGEST_OFFSET:
            return found[0]
        return f"NOW{round(offset / _QUARTER_HOUR) / 4:+}h{' with a fraction' if found[1] else ''}"

    return _MOMENT.sub(replace, text)


def _ordered(body):
    """Sort what the server keeps in hash tables: the members of objects, and views."""
    try:
        content = json.loads(body)
    except ValueError:
        return body
    if isinstance(content, dict) and (result := content.get("result")):
        for meta in result["indexMetas"]:
            meta["isBase"] = meta["indexId"] == result["baseIndexId"]
        result["indexMetas"].sort(key=lambda meta: [each["name"] for each in meta["columns"]])
        result["columns"].sort(key=lambda each: each["name"] * each["name"].startswith("mv_"))
    if '"IndexKeysType"' in body:
        is_gap = dict.fromkeys(content["data"][0], "").__eq__
        base, *others = (list(rows) for gap, rows in groupby(content["data"], is_gap) if not gap)
        content["data"] = [base, *sorted(others, key=str)]
    text = json.dumps(content, ensure_ascii=False, indent=1, sort_keys=True)
    return re.sub(",$", "", text, flags=re.MULTILINE).replace("\\n", "\\n\n")


def stable_text(request, reply, now):
    if reply is None:
        return "broken off"
    is_data = (
        "ndjson" in reply["headers"].get("content-type", "") or "error_log" in request["target"]
    )
    lines = [f"HTTP {reply['status']}, {'after' if reply.get('took_body') else 'before'} the body"]
    headers = sorted(reply["headers"].items())
    lines += [f"{name}: {value}" for name, value in headers if value != "keep-alive"]
    text = "\n".join([*lines, _ordered(reply["body"])])
    for pattern, replacement in _EVERYWHERE + (() if is_data else _IN_MESSAGES):
        text = re.sub(pattern, replacement, text)
    if "serial_no" in request.get("body", ""):
        # The live tests fill this column by uuid_numeric().
        text = re.sub(r'"-?\d{20,}"', '"UUID"', text)
    return _without_clock(text, now)
