"""The differences that are left between the stand-in and the real servers. Keep them few."""

import json
import re

# The stand-in leaves these members out of the v2 schema, or fills them in only in part.
_SCHEMA_MEMBERS = (
    "partitionInfo",
    "defaultDistributionInfo",
    "indexes",
    "maxIndexId",
    "properties",
)
_TRACE = re.compile(r"(\nbe/src/\S+:\d+ .*?(?=\. Row: |\n))+")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*')
_STRING_TYPE = re.compile(r'"type":"(?:var)?char(?:\(\d+\))?"')


def _without_schema_members(body):
    if '"indexMetas"' not in body:
        return body
    content = json.loads(body)
    content["result"] = {n: v for n, v in content["result"].items() if n not in _SCHEMA_MEMBERS}
    return json.dumps(content)


def _doubles_by_value(body):
    # A whole double looks like an integer, so only the column's type tells the two apart.
    has_integers = re.search("bigint|json", body.split("\n")[1])
    largest_integer = 2**64 if has_integers else 2**53

    def by_value(found):
        token = found[0]
        if token[0] == '"':
            return token
        is_long_fraction = len(token) > 16 and not token.lstrip("-").isdigit()
        is_double = is_long_fraction or abs(float(token)) > largest_integer
        return repr(float(token)) if is_double else token

    return _TOKEN.sub(by_value, body)


def without_tolerated(request, reply):
    if reply is None:
        return None
    body = reply["body"]
    if request["target"].endswith("/schema"):
        body = _without_schema_members(body)
    # The FE's web pages are not copied.
    if body.startswith(("<", "Authentication Failed.")):
        body = "a web page"
    # The stand-in has a parser of its own, which words its complaints in its own way.
    body = re.sub(r'Getting syntax error(?:[^"\\]|\\.)*', "Getting syntax error", body)
    # The places in the BE's source that an error has passed differ from build to build.
    body = _TRACE.sub("\nTRACE", body)
    # Whether a query's result declares the length of a string depends on the query's plan.
    if body.startswith('{"connectionId"'):
        body = _STRING_TYPE.sub('"type":"varchar"', body)
        # The server's JSON writer does not always find the shortest digits of a double.
        body = _doubles_by_value(body)
    return {**reply, "body": body}
