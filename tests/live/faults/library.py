"""The few calls of the C library that the writers make."""

import ctypes as c
import os
from collections.abc import Iterator

DATABASE = "srload_faults"
ERR_TIMEOUT, ERR_LOAD, ERR_IN_DOUBT = 4, 5, 6
EVENT_KINDS = {1: "loaded", 2: "retry", 3: "warning", 4: "failed", 5: "in_doubt"}

lib = c.CDLL("libsrload.so.1")
for getter in "message", "cause":
    getattr(lib, f"srload_error_{getter}").restype = c.c_char_p
for getter in "message", "cause", "label", "row":
    getattr(lib, f"srload_event_{getter}").restype = c.c_char_p


class SinkError(Exception):
    def __init__(self, status: int, cause: str, message: str) -> None:
        super().__init__(message)
        self.status, self.cause = status, cause


def call(name: str, *arguments: object) -> None:
    err = c.c_void_p()
    status = getattr(lib, f"srload_{name}")(*arguments, c.byref(err))
    if status != 0:
        cause, message = lib.srload_error_cause(err), lib.srload_error_message(err)
        lib.srload_error_free(err)
        raise SinkError(status, cause.decode(), message.decode())


class Sink:
    def __init__(self, **options: str) -> None:
        options["database"] = DATABASE
        for key in "url", "user", "password", "redirect_map":
            if value := os.environ.get(f"SRLOAD_{key.upper()}"):
                options[key] = value
        config, self._sink = c.c_void_p(), c.c_void_p()
        call("config_new", c.byref(config))
        try:
            for key, value in options.items():
                call("config_set", config, key.encode(), value.encode())
            call("sink_open", config, c.byref(self._sink))
        finally:
            lib.srload_config_free(config)

    def call(self, name: str, *arguments: object) -> None:
        call(f"sink_{name}", self._sink, *arguments)

    def append(self, row: bytes) -> None:
        self.call("append_json", row, c.c_size_t(len(row)))

    def prepare(self, timeout_ms: int) -> str:
        text = c.c_char_p()
        self.call("prepare", timeout_ms, c.byref(text))
        handle = text.value.decode()
        lib.srload_text_free(text)
        return handle

    def events(self) -> Iterator[dict]:
        """Yields the events that are waiting."""
        event = c.c_void_p()
        while True:
            self.call("poll", 0, c.byref(event))
            if not event:
                return
            rows = []
            while row := lib.srload_event_row(event, c.c_size_t(len(rows)), None, None):
                rows.append(row.decode())
            yield {
                "kind": EVENT_KINDS[lib.srload_event_kind(event)],
                "cause": lib.srload_event_cause(event).decode(),
                "message": lib.srload_event_message(event).decode(),
                "label": lib.srload_event_label(event).decode(),
                "rows": rows,
            }
            lib.srload_event_free(event)

    def free(self) -> None:
        lib.srload_sink_free(self._sink)
