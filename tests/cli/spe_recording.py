# SPDX-License-Identifier: GPL-2.0-only
"""Writes perf.data files that hold Arm SPE buffers."""

import recording as r
from spe_packets import CORES

PMU, INTERVAL, NAME = 10, 4096, "arm_spe_0//"
TRUNCATED, PARTIAL, COLLISION = 1, 4, 8
SWITCH_OUT = 1 << 13
USE_CLOCKID, CONTEXT_SWITCH = 25, 26
TRACKING, SIDE = 1, 2  # the events after SPE's own

# The ratio to nanoseconds is not whole, the product overflows and the zero point is negative.
FIRST_TICK, SHIFT, MULT, ZERO = 0x73F_0000_0000, 22, 34_414_802, -1_234_567_890_123


def to_ns(tick):
    return ZERO + (tick * MULT >> SHIFT)


class SpeRecording(r.Recording):
    def __init__(self, cores=("neoverse-n1",) * 4, info=1, timed=True, order="<", **attr):
        """attr: the SPE event's period and config to config4; a flag of all; the OS release."""
        midrs = [CORES[core][0] if core in CORES else core for core in cores]
        strings = {"cpuid": f"0x{midrs[0]:016x}", "release": attr.get("release", "6.12.0")}
        super().__init__(order, 144 if "config4" in attr else 128, arch="aarch64", **strings)
        self.features[7] = self.pack("II", len(cores), len(cores))
        self.heads = {}
        fields = r.IDENTIFIER | r.IP | r.TID | (r.TIME | r.CPU if timed else 0)
        self.event(NAME, fields, PMU, attr.get("config", timed), attr.get("period", INTERVAL))
        name, _, raw = self.events[0]
        more = self.words([attr.get("config1", 0), attr.get("config2", 0)])
        tail = self.words([0, attr.get("config4", 0)])[: len(raw) - 128]
        self.events[0] = (name, fields, raw[:56] + more + raw[72:128] + tail)
        self.event("dummy:u", fields, config=9)
        if "flag" in attr:
            flags = self.words([1 << r.SAMPLE_ID_ALL | 1 << attr["flag"]])
            self.events = [(n, fields, raw[:40] + flags + raw[48:]) for n, _, raw in self.events]

        self.add(79, self.words([SHIFT, MULT, ZERO % 2**64, 0, 2**56 - 1]) + b"\1\1" + bytes(6))
        words = [PMU, 0]
        if info == 2:
            words = [2, 4, PMU, len(midrs)]
            for cpu, midr in enumerate(midrs):
                words += [0x1010101010101010, cpu, 3, midr, PMU, 1024]
        self.add(70, self.pack("II", 4, 0) + self.words(words))

    def side_event(self):
        """Adds an event whose samples carry user registers and a stack."""
        fields = r.DEFAULT_FIELDS | r.REGS_USER | r.STACK_USER
        self.event("cycles", fields, type=0, regs_mask=7)

    def side_sample(self, pid, tid, cpu, tick):
        self.sample(0x1000, pid, tid, to_ns(tick), 1, cpu, SIDE, regs=[1, 2, 3], stack=b"\xb0" * 64)

    def switch(self, task, other, cpu, tick, out):
        """Tasks are (pid, tid). With no other, the record is a plain SWITCH."""
        kind, body = (15, self.pack("ii", *other)) if other else (14, b"")
        self.sideband(kind, body, SWITCH_OUT * out, *task, to_ns(tick), cpu, TRACKING)

    def buffer(self, data, cpu=0, tid=-1, tick=FIRST_TICK, flags=0, pieces=None):
        """pieces: the size and flags of each AUX record, if there is more than one."""
        data = data if isinstance(data, bytes) else b"".join(map(bytes, data))
        stream = cpu if cpu >= 0 else tid % 1000
        start = head = self.heads.get(stream, 0)
        for size, flags in pieces or [(len(data), flags)]:
            body = self.words([head, size, flags])
            self.sideband(11, body, 0, tid, tid, to_ns(tick), cpu % 2**32)
            head += size
        self.heads[stream] = head
        data += bytes(-len(data) % 8)
        self.add(71, self.pack("QQQiiiI", len(data), start, 0, stream, tid, cpu, 0))
        self.records.append(data)
