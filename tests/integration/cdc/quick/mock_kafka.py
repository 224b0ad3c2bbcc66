"""librdkafka's own mock cluster: one broker on loopback, inside this process."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p

PRODUCER, CONSUMER = 0, 1
COPY = 2
TIMEOUT_MS = 20_000


class Partition(ctypes.Structure):
    _fields_ = (
        ("topic", c_char_p),
        ("partition", c_int32),
        ("offset", c_int64),
        ("metadata", c_char_p),
        ("metadata_size", c_size_t),
    )


_library = ctypes.CDLL("librdkafka.so.1")


def _function(name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)((f"rd_kafka_{name}", _library))


conf_new = _function("conf_new", c_void_p)
conf_set = _function("conf_set", c_int, c_void_p, c_char_p, c_char_p, c_char_p, c_size_t)
LOG = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p, c_char_p)
conf_set_log = _function("conf_set_log_cb", None, c_void_p, LOG)
new = _function("new", c_void_p, c_int, c_void_p, c_char_p, c_size_t)
destroy = _function("destroy", None, c_void_p)
topic_new = _function("topic_new", c_void_p, c_void_p, c_char_p, c_void_p)
topic_destroy = _function("topic_destroy", None, c_void_p)
_BYTES = c_char_p, c_size_t
produce = _function("produce", c_int, c_void_p, c_int32, c_int, *_BYTES, *_BYTES, c_void_p)
flush = _function("flush", c_int, c_void_p, c_int)
list_new = _function("topic_partition_list_new", c_void_p, c_int)
list_add = _function("topic_partition_list_add", POINTER(Partition), c_void_p, c_char_p, c_int32)
list_destroy = _function("topic_partition_list_destroy", None, c_void_p)
committed = _function("committed", c_int, c_void_p, c_void_p, c_int)
commit = _function("commit", c_int, c_void_p, c_void_p, c_int)
cluster_new = _function("mock_cluster_new", c_void_p, c_void_p, c_int)
cluster_destroy = _function("mock_cluster_destroy", None, c_void_p)
bootstraps = _function("mock_cluster_bootstraps", c_char_p, c_void_p)
topic_create = _function("mock_topic_create", c_int, c_void_p, c_char_p, c_int, c_int)
set_down = _function("mock_broker_set_down", c_int, c_void_p, c_int32)
set_up = _function("mock_broker_set_up", c_int, c_void_p, c_int32)


def _client(kind, properties, log):
    conf = conf_new()
    conf_set_log(conf, log)
    for key, value in {"reconnect.backoff.max.ms": "100", **properties}.items():
        assert conf_set(conf, key.encode(), value.encode(), None, 0) == 0, key
    return new(kind, conf, None, 0)


def _bytes(data):
    data = data.encode() if type(data) is str else data
    return data, len(data or b"")


class MockKafka:
    def __init__(self, group):
        self._lines = []
        self._log = log = LOG(lambda client, level, facility, line: self._lines.append(line))
        self._host = _client(PRODUCER, {"debug": "mock"}, log)
        self._cluster = cluster_new(self._host, 1)
        self.address = bootstraps(self._cluster).decode()
        brokers = {"bootstrap.servers": self.address}
        self._producer = _client(PRODUCER, brokers, log)
        self._observer = _client(CONSUMER, {**brokers, "group.id": group}, log)

    def close(self):
        destroy(self._observer)
        destroy(self._producer)
        cluster_destroy(self._cluster)
        destroy(self._host)

    def create(self, topic, partitions=1):
        assert topic_create(self._cluster, topic.encode(), partitions, 1) == 0

    def send(self, topic, *messages, partition=0):
        """Each message is a value, or a key and a value."""
        handle = topic_new(self._producer, topic.encode(), None)
        for message in messages:
            key, value = message if type(message) is tuple else (None, message)
            assert produce(handle, partition, COPY, *_bytes(value), *_bytes(key), None) == 0
        assert flush(self._producer, TIMEOUT_MS) == 0
        topic_destroy(handle)

    def committed(self, topic, partition=0):
        offsets = list_new(1)
        entry = list_add(offsets, topic.encode(), partition).contents
        assert committed(self._observer, offsets, TIMEOUT_MS) == 0
        offset = entry.offset
        list_destroy(offsets)
        return offset

    def commit(self, topic, offset, metadata=None):
        offsets = list_new(1)
        entry = list_add(offsets, topic.encode(), 0).contents
        entry.offset = offset
        entry.metadata, entry.metadata_size = _bytes(metadata)
        assert commit(self._observer, offsets, 0) == 0
        entry.metadata = None  # It is Python's to free.
        list_destroy(offsets)

    def has_anyone_left(self):
        return any(b"Received LeaveGroupRequest" in line for line in self._lines)

    def go_down(self):
        assert set_down(self._cluster, 1) == 0

    def come_up(self):
        assert set_up(self._cluster, 1) == 0
