# SPDX-License-Identifier: GPL-2.0-only
"""Writes perf.data files with known content, in either byte order, sharing no code with perfx."""

import itertools
import struct
import subprocess

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK = (
    1 << bit for bit in range(12)
)
REGS_USER, STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER = (1 << bit for bit in range(12, 17))
CGROUP = 1 << 21
DEFAULT_FIELDS = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER, DEFERRED = (2**64 - n for n in (128, 512, 640))
SAMPLE_ID_ALL = 18
FEATURES = {"hostname": 3, "release": 4, "version": 5, "arch": 6, "cpuid": 9}


def padded(text, unit=8):
    data = text if isinstance(text, bytes) else str(text).encode()
    return data + bytes(unit - len(data) % unit)


def format_field(declaration, offset, size, is_signed=True):
    """One line of a tracepoint's format."""
    return f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{is_signed:d};\n"


COMMON_FIELDS = format_field("unsigned short common_type", 0, 2, False)
COMMON_FIELDS += format_field("unsigned char common_flags", 2, 1, False)


class Recording:
    """Add events, then records; bytes(recording) is the file, and .pipe() the pipe form."""

    def __init__(self, order="<", attr_size=128, **strings):
        self.order, self.attr_size = order, attr_size
        self.events, self.records, self.build_ids = [], [], b""
        strings = {"arch": "x86_64", "hostname": "elsewhere", **strings}
        self.features = {FEATURES[name]: self.string(text) for name, text in strings.items()}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def event(self, name="cpu-clock", fields=DEFAULT_FIELDS, type=1, config=0, period=1, **more):
        """Returns the event's index. Its id is 100 more than that."""
        bits = [SAMPLE_ID_ALL, *more.get("flags", [])]
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        attr = self.pack("IIQQQ", type, self.attr_size, config, period, fields)
        attr += self.words([more.get("read_format", 0), flags, 0, 0, 0])
        attr += self.words([more.get("branch_type", 0), more.get("regs_mask", 0)])
        attr = attr.ljust(self.attr_size, b"\0")[: self.attr_size]
        self.events.append((name, fields, attr))
        return len(self.events) - 1

    def tracepoints(self, formats, fields=DEFAULT_FIELDS | RAW, **more):
        """Add an event for each "system:name". `formats` has its field lines and print fmt."""
        systems = b""
        for number, (event, (field_lines, print_format)) in enumerate(formats.items(), 1):
            self.event(event, fields, type=2, config=number, **more)
            system, name = event.split(":")
            text = f"name: {name}\nID: {number}\nformat:\n{COMMON_FIELDS}\n{field_lines}\n"
            text += f"print fmt: {print_format}\n"
            systems += f"{system}\0".encode() + self.pack("IQ", 1, len(text)) + text.encode()
        self.features[1] = b"".join(
            [b"\x17\x08\x44tracing0.6\0", bytes([self.order == ">", 8]), self.pack("I", 4096)]
            + [b"header_page\0", bytes(8), b"header_event\0", bytes(8)]
            + [self.pack("II", 0, len(formats)), systems, bytes(8)]
        )

    def framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.framed(kind, body, misc))

    def sideband(self, kind, body, misc=0, pid=0, tid=0, time=0, cpu=0, event=0):
        trailer = {
            TID: self.pack("ii", pid, tid),
            TIME: self.words([time]),
            ID: self.words([100 + event]),
            CPU: self.pack("II", cpu, 0),
            IDENTIFIER: self.words([100 + event]),
        }
        fields = self.events[event][1]
        self.add(kind, body + b"".join(v for bit, v in trailer.items() if fields & bit), misc)

    def sample(self, ip, pid=1, tid=None, time=1, period=1, cpu=0, event=0, mode=USER, **more):
        """more: addr, read (words), chain, raw, branches, regs, stack, weight, data_src, cgroup."""
        chain, raw, branches = more.get("chain", []), more.get("raw", b""), more.get("branches", [])
        raw += bytes(-(len(raw) + 4) % 8)
        regs, stack = more.get("regs", []), more.get("stack", b"")
        pack, words, fields = self.pack, self.words, self.events[event][1]
        parts = (
            fields & IDENTIFIER and pack("Q", 100 + event),
            fields & IP and pack("Q", ip),
            fields & TID and pack("ii", pid, pid if tid is None else tid),
            fields & TIME and pack("Q", time),
            fields & ADDR and pack("Q", more.get("addr", 0)),
            fields & ID and pack("Q", 100 + event),
            fields & CPU and pack("II", cpu, 0),
            fields & PERIOD and pack("Q", period),
            fields & READ and words(more.get("read", [])),
            fields & CALLCHAIN and words([len(chain), *chain]),
            fields & RAW and pack("I", len(raw)) + raw,
            fields & BRANCH_STACK and words([len(branches), *itertools.chain(*branches)]),
            fields & REGS_USER and words([more.get("abi", 2) if regs else 0, *regs]),
            fields & STACK_USER and words([len(stack)]) + stack + words([len(stack)] * bool(stack)),
            fields & WEIGHT and pack("Q", more.get("weight", 0)),
            fields & DATA_SRC and pack("Q", more.get("data_src", 0)),
            fields & CGROUP and pack("Q", more.get("cgroup", 0)),
        )
        self.add(9, b"".join(filter(None, parts)), mode)

    def comm(self, name, pid=1, tid=None, time=0, exec=False):
        tid = pid if tid is None else tid
        self.sideband(3, self.pack("ii", pid, tid) + padded(name), exec << 13, pid, tid, time)

    def mmap(self, path, start, size, pgoff=0, pid=1, time=0, mode=USER, prot=5, **identity):
        """identity: build_id, or inode and generation."""
        build_id = identity.get("build_id")
        which = self.words([0, identity.get("inode", 0), identity.get("generation", 0)])
        if build_id:
            which = bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0")
            mode |= 1 << 14
        body = self.pack("iiQQQ", pid, pid, start, size, pgoff) + which + self.pack("II", prot, 2)
        self.sideband(10, body + padded(path), mode, pid, pid, time)

    def fork(self, pid, parent, tid=None, time=0, kind=7):
        tid = pid if tid is None else tid
        self.sideband(kind, self.pack("iiiiQ", pid, parent, tid, parent, time), 0, pid, tid, time)

    def exit(self, pid, tid=None, time=0):
        self.fork(pid, pid, tid, time, kind=4)

    def lost(self, count, time=0, event=0):
        self.sideband(2, self.words([100 + event, count]), time=time, event=event)

    def round(self):
        self.add(68)

    def build_id(self, path, build_id, mode=USER):
        body = self.pack("i", -1) + build_id.ljust(20, b"\0") + bytes([len(build_id), 0, 0, 0])
        self.build_ids += self.framed(67, body + padded(path), mode | 1 << 15)

    def all_features(self):
        names = bytearray(self.pack("II", len(self.events), self.attr_size))
        for index, (name, _, attr) in enumerate(self.events):
            names += attr + self.pack("I", 1) + self.string(name) + self.words([100 + index])
        build_ids = {2: self.build_ids} if self.build_ids else {}
        return dict(sorted({**self.features, **build_ids, 12: bytes(names)}.items()))

    def __bytes__(self):
        magic, count, features = 0x32454C4946524550, len(self.events), self.all_features()
        ids = self.words([100 + index for index in range(count)])
        attrs = b"".join(e[2] + self.words([104 + 8 * i, 8]) for i, e in enumerate(self.events))
        data, data_at = b"".join(self.records), 104 + len(ids) + len(attrs)
        bitmap = sum(1 << bit for bit in features)
        header = [magic, 104, self.attr_size + 16, 104 + len(ids), len(attrs), data_at, len(data)]
        header += [0, 0] + [bitmap >> shift & 2**64 - 1 for shift in range(0, 256, 64)]
        at, table = data_at + len(data) + 16 * len(features), b""
        for body in features.values():
            table, at = table + self.words([at, len(body)]), at + len(body)
        return self.words(header) + ids + attrs + data + table + b"".join(features.values())

    def pipe(self):
        out = self.words([0x32454C4946524550, 16])
        for index, (_, _, attr) in enumerate(self.events):
            out += self.framed(64, attr + self.words([100 + index]))
        for bit, body in self.all_features().items():
            out += body if bit == 2 else self.framed(80, self.words([bit]) + body)
        return out + b"".join(self.records)


def compress(recording, kind):
    """One zstd stream, cut into records with no regard for those inside it."""
    packed = subprocess.check_output(["zstd", "-1"], input=b"".join(recording.records))
    recording.records = []
    for at in range(0, len(packed), 61):
        piece = packed[at : at + 61]
        sized = recording.words([len(piece)]) + piece + bytes(-len(piece) % 8)
        recording.add(kind, piece if kind == 81 else sized)
    return recording
