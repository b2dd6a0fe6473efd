# SPDX-License-Identifier: GPL-2.0-only
"""Builds an AArch64 program, and samples its real execution the way SPE would."""

import re
import struct

import spe_packets as p
from binaries import addresses, build_id, code_segment
from harness import PROGRAMS, run_tool

BASE = 0xAAAA_0000_0000
COMPILE = ["clang-22", "--target=aarch64-linux-gnu", "-O2", "-g", "-fPIE", "-ffreestanding"]
SOURCE = PROGRAMS / "spe-workload.c"


def branch_bits(word):
    """The operation payload of an instruction, or None if it is no branch."""
    if word >> 24 == 0x54 or word & 0x7C00_0000 == 0x3400_0000:
        return p.CONDITIONAL
    if word & 0x7C00_0000 == 0x1400_0000:
        return 0
    return p.INDIRECT if word & 0xFE00_0000 == 0xD600_0000 else None


class Program:
    def __init__(self, directory, *flags):
        self.path = directory / "workload"
        link = ["-nostdlib", "-static-pie", "-fuse-ld=lld", "-Wl,--build-id"]
        run_tool(*COMPILE, *link, *flags, SOURCE, "-o", self.path)
        self.image = self.path.read_bytes()
        self.symbols = addresses(self.path)
        self.offset, self.address, self.size, _ = code_segment(self.path)

    def map(self, recording, pid):
        slack = self.address % 4096
        where = BASE + self.address - slack, self.size + slack, self.offset - slack
        recording.mmap(self.path, *where, pid=pid, build_id=build_id(self.path))

    def trace(self):
        """The link-time address of every instruction that it runs."""
        log = self.path.with_suffix(".log")
        run_tool("qemu-aarch64", "-singlestep", "-d", "exec,nochain", "-D", log, self.path)
        pcs = [int(pc, 16) for pc in re.findall(r"\[\w+/(\w+)/", log.read_text())]
        return [pc - pcs[0] + self.symbols["_start"] for pc in pcs]

    def branches(self, trace, with_pbt):
        """A record for each branch of the trace."""
        previous = trace[0]
        for pc, following in zip(trace, trace[1:]):
            (word,) = struct.unpack_from("<I", self.image, pc - self.address + self.offset)
            bits = branch_bits(word)
            if bits is None:
                continue
            is_taken = bits != p.CONDITIONAL or following != pc + 4
            events = p.RETIRED if is_taken else p.RETIRED | p.NOT_TAKEN
            pbt = BASE + previous if with_pbt else None
            yield p.Record(BASE + pc, "branch", bits, events, target=BASE + following, pbt=pbt)
            previous = following if is_taken else previous
