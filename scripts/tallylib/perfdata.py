# SPDX-License-Identifier: MIT
"""Writes a perf.data for the host's perf.

Its call chains are unwound already, as a perf for x86 cannot unwind an arm64 stack.
"""

import os
import struct

from . import records
from .records import Fork, Mapping, Record, Rename, Sample

# The magic, the sizes of this header and of an attribute entry, the attributes, the data.
FILE_HEADER = struct.Struct("<8sQQQQQQ48x")
SECTION = struct.Struct("<QQ")


def _string(text: str) -> bytes:
    data = os.fsencode(text)
    return data + bytes(8 - len(data) % 8)


def _encode(record: Record) -> bytes:
    misc = records.MISC_USER
    if isinstance(record, Sample):
        kind, body = records.SAMPLE, struct.pack(
            f"<QII{len(record.chain) + 2}Q", record.chain[0], record.pid, record.tid,
            len(record.chain) + 1, records.CONTEXT_USER, *record.chain)
    elif isinstance(record, Mapping):
        kind, body = records.MMAP, struct.pack("<IIQQQ", *record[:-1]) + _string(record.path)
    elif isinstance(record, Rename):
        kind, body = records.COMM, struct.pack("<II", record.pid, record.tid) + _string(record.name)
        misc = records.MISC_COMM_EXEC if record.by_exec else 0
    elif isinstance(record, Fork):
        kind, body = records.FORK, struct.pack("<IIII8x", *record)
    else:
        kind, body = records.LOST, struct.pack("<8xQ", record.records)
    return records.HEADER.pack(kind, misc, records.HEADER.size + len(body)) + body


def encode(profile: list[Record], period: int) -> bytes:
    event = records.attr(records.INSTRUCTIONS, period, 0) + SECTION.pack(0, 0)      # no ids
    data = b"".join(map(_encode, profile))
    data_at = FILE_HEADER.size + len(event)
    header = FILE_HEADER.pack(b"PERFILE2", FILE_HEADER.size, len(event), FILE_HEADER.size,
                              len(event), data_at, len(data))
    return header + event + data
