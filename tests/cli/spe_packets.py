# SPDX-License-Identifier: GPL-2.0-only
"""Arm SPE records with known content, and their bytes. Shares no code with perfx."""

import struct
from dataclasses import dataclass

RETIRED, L1D_ACCESS, L1D_MISS, TLB_ACCESS, TLB_MISS, NOT_TAKEN, MISPREDICTED = (
    1 << bit for bit in range(1, 8)
)
LLC_ACCESS, LLC_MISS, REMOTE = 1 << 8, 1 << 9, 1 << 10
CONDITIONAL, INDIRECT = 1, 2
CLASSES = {"other": 0x48, "load": 0x49, "store": 0x49, "branch": 0x4A}

LEVELS = ("l1", "l2", "peer", "llc", "dram", "remote")
# name: the MIDR, and the data source code of each level
CORES = {
    "neoverse-n1": (0x413FD0C1, (0, 8, 9, 11, 14, 13)),
    "neoverse-v2": (0x410FD4F0, (0, 8, 12, 11, 14, 13)),
    "ampereone": (0xC00FAC40, (8, 9, 0, 3, 7, 5)),
    "hip12": (0x480FD060, (18, 16, 0, 2, 8, 6)),
}


@dataclass
class Record:
    """Fields have the names of the columns of `perfx spe dump`. None is a packet left out."""

    pc: int
    op: str = "other"
    op_bits: int = 0  # without the bit that tells a store
    events: int = RETIRED
    el: int = 0
    total_lat: int = 10
    issue_lat: int = 4
    xlat_lat: int = None
    data_va: int = None
    data_pa: int = None
    source: int = None
    target: int = None
    pbt: int = None
    context: int = None
    timestamp: int = None
    tag: int = 0
    # The truth about the record, which its packets do not hold.
    cpu: int = -1
    pid: int = None
    tid: int = None
    level: str = None

    def packets(self, extended=False):
        def indexed(header, index, layout, value):
            if value is None:
                return b""
            first = bytes([0x20 | index >> 3]) if extended else b""
            return first + struct.pack("<B" + layout, header | index & 7, value)

        def address(index, value, top):
            return indexed(0xB0, index, "Q", value and value % 2**56 | top << 56)

        def plain(header, layout, value):
            return b"" if value is None else struct.pack("<B" + layout, header, value)

        code = 0x80 | self.el << 5
        # Cut to three bits, these indexes would pass for the PC and the total latency.
        unknown = [address(24, 0xDEAD0000, 0), indexed(0x98, 16, "H", 0xBAD)] if extended else []
        packets = [
            address(0, self.pc, code),
            plain(0x65, "I", self.context),
            plain(CLASSES[self.op], "B", self.op_bits | (self.op == "store")),
            plain(0x62, "I", self.events) if self.events >> 16 else plain(0x52, "H", self.events),
            indexed(0x98, 1, "H", self.issue_lat),
            indexed(0x98, 0, "H", self.total_lat),
            address(2, self.data_va, self.tag),
            indexed(0x98, 2, "H", self.xlat_lat),
            address(3, self.data_pa, 0x80),
            plain(0x43, "B", self.source),
            address(1, self.target, code),
            address(4, self.pbt, code),
            *unknown,
            plain(0x71, "Q", self.timestamp) or b"\x01",
        ]
        return [packet for packet in packets if packet]

    def __bytes__(self):
        """Padded to 64 bytes, as Neoverse cores do."""
        *body, closer = self.packets()
        body = b"".join(body)
        return body + bytes(-len(body + closer) % 64) + closer


def oddly_packed(records, rng):
    """A buffer with extended headers, unknown indexes, alignment packets and stray padding."""
    out = bytearray()
    for record in records:
        for packet in record.packets(extended=rng.random() < 0.5):
            if rng.random() < 0.2:
                order = rng.randrange(4)
                out += bytes(rng.randrange(3)) + bytes([0x20 | order, 0])
                out += b"\xee" * (-len(out) % (2 << order))
            out += packet
    return bytes(out)
