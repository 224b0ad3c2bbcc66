"""Compressed bodies: which headers ask for what, and each format's own decoder."""

from __future__ import annotations

import subprocess
import zlib
from collections.abc import Callable, Mapping

from .errors import LoadError

# The values of `format` that mean compressed CSV, and what the FE calls each.
CSV_FORMATS = {
    "gzip": "gzip",
    "lz4": "lz4_frame",
    "zstd": "zstd",
    "bzip2": "bzip2",
    "deflate": "deflate",
}
_KNOWN = (*CSV_FORMATS.values(), "no_compression", "lz4", "snappy", "zlib")


class _CutError(Exception):
    """The body ends within a frame."""


def payload_compression(headers: Mapping[str, str]) -> str:
    """What the headers ask for. Only JSON heeds it."""
    if "compression" in headers and "content-encoding" in headers:
        both = "Only one of http header content-encoding and compression can be set"
        raise LoadError(both, "INVALID_ARGUMENT")
    name = headers.get("compression") or headers.get("content-encoding", "no_compression")
    if name.lower() not in _KNOWN:
        raise LoadError(f"Unsupported compression type: {name}")
    return name.lower()


def _number(body: bytes, start: int, size: int) -> int:
    if start + size > len(body):
        raise _CutError
    return int.from_bytes(body[start : start + size], "little")


def _decode(program: str, body: bytes, end: int, complaint: str) -> tuple[bytes, bytes]:
    if end > len(body):
        raise _CutError
    ended = subprocess.run([program, "-dcq"], input=body[:end], capture_output=True)
    if ended.returncode != 0:
        raise LoadError(f"{complaint}: {ended.stderr.decode(errors='replace').strip()}")
    return ended.stdout, body[end:]


# Each of these returns the first frame's content, and the bytes that follow it. The programs would
# go on to the next frame, and take other formats too, so they get exactly one.


def _lz4(body: bytes) -> tuple[bytes, bytes]:
    if len(body) < 15:
        raise LoadError(
            f"Lz4 header size is between 7 and 15 bytes. but input size is only: {len(body)}"
        )
    if _number(body, 0, 4) != 0x184D2204:
        raise LoadError("LZ4F_getFrameInfo error: ERROR_frameType_unknown")
    flags = body[4]
    end = 7 + (8 if flags & 8 else 0) + (4 if flags & 1 else 0)
    while size := _number(body, end, 4):
        end += 4 + (size & 0x7FFFFFFF) + (4 if flags & 16 else 0)
    return _decode("lz4", body, end + 4 + (flags & 4), "Decompression error")


def _zstd(body: bytes) -> tuple[bytes, bytes]:
    complaint = "ZSTD decompress failed. error"
    if _number(body, 0, 4) != 0xFD2FB528:
        raise LoadError(f"{complaint}: Unknown frame descriptor")
    flags = _number(body, 4, 1)
    single = flags >> 5 & 1
    end = 6 - single + (0, 1, 2, 4)[flags & 3] + (single, 2, 4, 8)[flags >> 6]
    head = 0
    while not head & 1:
        head = _number(body, end, 3)
        is_run = head >> 1 & 3 == 1
        end += 3 + (1 if is_run else head >> 3)
    return _decode("zstd", body, end + (flags & 4), complaint)


def _gzip(body: bytes) -> tuple[bytes, bytes]:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # As on the BE, zlib's framing will do too.
    try:
        content = inflater.decompress(body)
    except zlib.error:
        raise LoadError("Failed to inflate. return code: -3") from None
    if not inflater.eof:
        raise _CutError
    return content, inflater.unused_data


_DECODERS: dict[str, Callable[[bytes], tuple[bytes, bytes]]] = {
    "lz4_frame": _lz4,
    "zstd": _zstd,
    "gzip": _gzip,
}


def decompress(body: bytes, name: str, is_json: bool) -> bytes:
    if name == "no_compression":
        return body
    if name not in _DECODERS:
        raise LoadError(f"the stand-in does not model {name} bodies")
    contents = []
    try:
        while body:
            content, body = _DECODERS[name](body)
            contents.append(content)
            # The readers stop when a frame ends, but zlib's decoder runs on by itself.
            if name != "gzip":
                break
    except _CutError:
        if is_json:
            # It takes ever larger buffers while it waits for the end of the frame.
            raise LoadError("Memory of process exceed limit", "MEM_LIMIT_EXCEEDED") from None
        raise LoadError("Failed to decompress. input_len:0, output_len:0") from None
    return b"".join(contents)
