# SPDX-License-Identifier: GPL-2.0-only
"""Small ELF files, what binutils say of them, and recordings with samples in their functions."""

import os
import re
import socket
from collections import namedtuple

import recording as r
from harness import Case, run_tool

BASE = 0x7F1200000000
HERE = {"hostname": socket.gethostname(), "release": os.uname().release}
Segment = namedtuple("Segment", "offset address size flags")


def source(*names):
    """The first function is global, and calls the others, which are static."""
    text = "".join(f"static int {name}(int n) {{ return n * 3; }}\n" for name in names[1:])
    calls = "".join(f" + {name}(n)" for name in names[1:])
    return text + f"int {names[0]}(int n) {{ return n{calls}; }}\n"


def link(path, text, *flags, compiler="gcc", language="c"):
    path.parent.mkdir(parents=True, exist_ok=True)
    default_flags = ["-shared", "-fPIC", "-nostdlib", "-Wl,--build-id"]
    run_tool(compiler, "-x", language, "-", "-o", path, *default_flags, *flags, input=text)
    return path


def addresses(path):
    lines = (line.split() for line in run_tool("nm", "--defined-only", path).splitlines())
    return {name: int(address, 16) for address, _, name in lines}


def build_id(path):
    return bytes.fromhex(re.search(r"Build ID: (\w+)", run_tool("readelf", "-n", path))[1])


def segments(path):
    found = re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) (...)", run_tool("readelf", "-lW", path))
    return [Segment(*(int(number, 16) for number in each[:3]), each[3]) for each in found]


def code_segment(path):
    return next(segment for segment in segments(path) if "E" in segment.flags)


class Image:
    """A library as a loader would map it, remembered in case the file changes."""

    def __init__(self, path, base=BASE, page=4096):
        self.path, self.base, self.page = path, base, page
        self.symbols = addresses(path)
        self.code = code_segment(path)
        self.inode = path.stat().st_ino

    def at(self, name):
        return self.base + self.symbols[name] + 1

    def map(self, recording, path=None, **more):
        lead = self.code.address % self.page
        size = -(-(lead + self.code.size) // self.page) * self.page
        start, pgoff = self.base + self.code.address - lead, self.code.offset - lead
        recording.mmap(path or self.path, start, size, pgoff, **more)

    def recording(self, *names, strings=None, **more):
        """The first name gets one sample, the second two, and so on."""
        recording = r.Recording(**(strings or {}))
        recording.event()
        self.map(recording, **more)
        for count, name in enumerate(names, 1):
            for _ in range(count):
                recording.sample(self.at(name), pid=more.get("pid", 1), time=10)
        return recording


class SymbolCase(Case):
    def report(self, recording, *args, keys="sym", **how):
        """Returns the samples of each name, with None for all that have none, and the messages."""
        if isinstance(recording, r.Recording):
            recording = self.write("perf.data", recording)
        flat = ["report", "-i", recording, "--no-children", "-g", "none", "--format", "tsv"]
        done = self.perfx(*flat, "--sort", keys, *args, **how)
        header, *rows = (line.split("\t") for line in done.text.splitlines())
        counts = {}
        for row in rows:
            name = " ".join(row[header.index(key)] for key in keys.split(","))
            name = None if re.match(r"0x|\[\S+\+0x\w+\]", name) else name
            counts[name] = counts.get(name, 0) + int(row[header.index("samples")])
        return counts, done.errors

    def assert_named(self, recording, counts, *args, **how):
        self.assertEqual(self.report(recording, *args, **how), (counts, ""))

    def assert_rejected(self, recording, why, *args, **how):
        counts, errors = self.report(recording, *args, **how)
        self.assertEqual(list(counts), [None])
        self.assertIn(why, errors)
