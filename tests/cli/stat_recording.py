# SPDX-License-Identifier: GPL-2.0-only
"""Writes the files of perf stat record, with known counts."""

import struct

from recording import IDENTIFIER, Recording, padded

HARDWARE, SOFTWARE, TRACEPOINT, CACHE = range(4)
BY_CPU, GLOBAL = 0, 1


class StatRecording(Recording):
    """Add events, call describe(), then add counts and rounds. Counts are given as increases."""

    def __init__(self, boot=None, **options):
        super().__init__(**options)
        self.features[19] = b""
        self.totals = {}
        if boot:
            self.features[252] = self.string(boot)

    def add_event(self, name, type=SOFTWARE, config=2, unit=None, scale=None):
        index = self.event(name, IDENTIFIER, type, config, period=0)
        if unit:
            self.add(78, self.words([0, 100 + index]) + padded(unit))
        if scale:
            self.add(78, self.words([1, 100 + index]) + self.pack("d", scale))
        return index

    def set_topology(self, cpus):
        """cpus has a socket and a core for each CPU."""
        self.features[7] = self.pack("II", len(cpus), len(cpus))
        locations = b"".join(self.pack("II", core, socket) for socket, core in cpus)
        self.features[13] = self.pack("II", 0, 0) + locations

    def describe(self, threads=((7, "app"),), mode=GLOBAL, interval=0):
        entries = (self.pack("q", tid) + comm.encode().ljust(16, b"\0") for tid, comm in threads)
        self.add(73, self.words([len(threads)]) + b"".join(entries))
        self.add(74, struct.pack(self.order + "HHhH", 0, 1, -1, 0))
        self.add(75, self.words([3, 0, mode, 1, interval, 2, 1]))

    def add_count(self, event, value, enabled=1000, running=None, cpu=-1, thread=0):
        increase = value, enabled, enabled if running is None else running
        previous = self.totals.get((event, cpu, thread), (0, 0, 0))
        total = self.totals[event, cpu, thread] = [a + b for a, b in zip(previous, increase)]
        self.add(76, self.pack("Qii", 100 + event, cpu, thread) + self.words(total))

    def end_round(self, time=1000000, is_final=True):
        self.add(77, self.words([is_final, time]))
