# SPDX-License-Identifier: MIT
"""Makes a guest's perf.data readable on the host, by renaming the files that it maps."""

import os
import struct
from collections.abc import Callable

from .errors import Failure

# The magic, then (past the attributes) the data section, then the bitmap of feature sections.
FILE_HEADER = struct.Struct("<8s32xQQ16x32s")
DATA_SIZE_AT = 48
SECTION = struct.Struct("<QQ")
RECORD = struct.Struct("<IHH")
NAME_AT = {1: 40, 10: 72}       # in PERF_RECORD_MMAP and PERF_RECORD_MMAP2


def _padded(name: bytes) -> bytes:
    return name + bytes(8 - len(name) % 8)


def _renamed(record: bytes, rename: Callable[[str], str]) -> bytes:
    kind, misc, _ = RECORD.unpack_from(record)
    start = NAME_AT.get(kind)
    if start is None:
        return record
    old = record[start:].partition(b"\0")[0]
    new = os.fsencode(rename(os.fsdecode(old)))
    body = record[RECORD.size:start] + _padded(new) + record[start + len(_padded(old)):]
    return RECORD.pack(kind, misc, RECORD.size + len(body)) + body


def _rewrite(data: bytes, rename: Callable[[str], str]) -> bytearray:
    magic, position, size, features = FILE_HEADER.unpack_from(data)
    if magic != b"PERFILE2":
        raise ValueError
    end, result = position + size, bytearray(data[:position])
    while position < end:
        length = RECORD.unpack_from(data, position)[2]
        result += _renamed(data[position:position + length], rename)
        position += length

    # The feature sections follow the data, behind a table of their offsets.
    table, growth = len(result), len(result) - end
    result += data[end:]
    struct.pack_into("<Q", result, DATA_SIZE_AT, size + growth)
    for index in range(int.from_bytes(features, "little").bit_count()):
        offset, length = SECTION.unpack_from(result, table + index * SECTION.size)
        SECTION.pack_into(result, table + index * SECTION.size, offset + growth, length)
    return result


def rename_mappings(path: str, rename: Callable[[str], str]) -> None:
    with open(path, "r+b") as file:
        try:
            result = _rewrite(file.read(), rename)
        except (struct.error, ValueError):
            raise Failure(f"{path}: the guest sent a damaged profile") from None
        file.seek(0)
        file.write(result)
        file.truncate()
