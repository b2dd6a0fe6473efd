# SPDX-License-Identifier: GPL-2.0-only
"""Writes jitdump files, and recordings of processes that generate code."""

import struct

import recording as r
from binaries import HERE

CODE = 0x7E0000000000
USE_CLOCKID, CLOCK_MONOTONIC = 25, 1


class Jitdump:
    def __init__(self, order="<", has_counter_times=False):
        self.order = order
        self.data = struct.pack(order + "6I2Q", 0x4A695444, 1, 40, 62, 0, 1, 0, has_counter_times)

    def add(self, kind, time, body):
        self.data += struct.pack(self.order + "IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, size, name, index=0, code=b""):
        fields = struct.pack(self.order + "2I4Q", 1, 1, address, address, size, index)
        self.add(0, time, fields + name.encode() + b"\0" + code.ljust(size, b"\0"))

    def lines(self, address, rows):
        """Each row is an offset, a line and a file's name in bytes."""
        body = struct.pack(self.order + "2Q", address, len(rows))
        for offset, line, file in rows:
            body += struct.pack(self.order + "Q2I", address + offset, line, 0) + file + b"\0"
        self.add(2, 0, body)

    def move(self, time, old, new, size, index=0):
        self.add(1, time, struct.pack(self.order + "2I5Q", 1, 1, new, old, new, size, index))

    def __bytes__(self):
        return self.data


def jit_recording(pid, dump=None, monotonic=True, strings=HERE):
    recording = r.Recording(**strings)
    recording.event(flags=[USE_CLOCKID] * monotonic)
    name, fields, attr = recording.events[0]
    recording.events[0] = name, fields, attr[:92] + recording.pack("i", CLOCK_MONOTONIC) + attr[96:]
    if dump:
        recording.mmap(dump, CODE - 0x10000, 4096, pid=pid, time=1)
    recording.mmap("//anon", CODE, 0x10000, pid=pid, time=2)
    return recording
