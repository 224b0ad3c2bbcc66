"""As much of the library as these tests call."""

import ctypes
import os
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint64, c_void_p

OK, USAGE, ROW, FULL, IO, CLOSED, NOMEM = 0, 1, 2, 3, 9, 10, 12

_library = ctypes.CDLL(os.environ["TEST_LIBRARY"])
_pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
_pointer_in.restype, _pointer_in.argtypes = c_void_p, [ctypes.py_object, c_char_p]


class SinkError(Exception):
    def __init__(self, status, error):
        self.status, self.taken = status, None
        self.message, self.cause, self.column = (
            self._text(error, part) for part in ("message", "cause", "column")
        )
        _library.srload_error_free(error)
        super().__init__(self.message)

    @staticmethod
    def _text(error, part):
        read = _library[f"srload_error_{part}"]
        read.restype = c_char_p
        text = read(error)
        return None if text is None else text.decode()


def _call(name, *arguments):
    error = c_void_p()
    status = _library[f"srload_{name}"](*arguments, byref(error))
    if status != OK:
        raise SinkError(status, error)


class Sink:
    def __init__(self, options):
        config, self._sink = c_void_p(), c_void_p()
        _call("config_new", byref(config))
        try:
            for key, value in options.items():
                _call("config_set", config, key.encode(), str(value).encode())
            _call("sink_open", config, byref(self._sink))
        finally:
            _library.srload_config_free(config)

    def _append(self, name, **capsules):
        """A capsule releases what it holds when it is collected."""
        pointers = [c_void_p(_pointer_in(each, key.encode())) for key, each in capsules.items()]
        taken = c_size_t(-1)
        try:
            _call(name, self._sink, *pointers, byref(taken))
        except SinkError as error:
            error.taken = taken.value
            raise
        return taken.value

    def append(self, batch):
        schema, array = batch.__arrow_c_array__()
        return self._append("sink_append_arrow", arrow_schema=schema, arrow_array=array)

    def append_stream(self, source):
        stream = source.__arrow_c_stream__()
        return self._append("sink_append_arrow_stream", arrow_array_stream=stream)

    def append_json(self, text):
        encoded = text.encode()
        _call("sink_append_json", self._sink, encoded, c_size_t(len(encoded)))

    def counter(self, name):
        value = c_uint64()
        _call("sink_stat", self._sink, name.encode(), byref(value))
        return value.value

    def flush(self):
        _call("sink_flush", self._sink, c_int32(60000))

    def close(self):
        _call("sink_close", self._sink, c_int32(60000))

    def free(self):
        _library.srload_sink_free(self._sink)
