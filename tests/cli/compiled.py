# SPDX-License-Identifier: GPL-2.0-only
"""Compiled programs, as binutils describe them, and recordings that have them mapped."""

import re

import recording as r
from binaries import build_id, code_segment
from harness import run_tool

BASE = 0x5555_0000_0000


def functions(path):
    """A dict from each function's name to its address and size."""
    rows = (line.split() for line in run_tool("nm", "-S", "--defined-only", path).splitlines())
    return {w[3]: (int(w[0], 16), int(w[1], 16)) for w in rows if len(w) == 4 and w[2] in "tTW"}


def instructions(path, function):
    """A dict from the address of each instruction to its text."""
    text = run_tool("objdump", "--no-show-raw-insn", f"--disassemble={function}", path)
    return {int(at, 16): insn for at, insn in re.findall(r"(?m)^ +(\w+):\t(.*)", text)}


def map_program(recording, path, name=None, base=BASE, pid=1):
    """Map the program's code, so that its address A is at base + A."""
    offset, address, size, _ = code_segment(path)
    recording.mmap(name or path, base + address, size, offset, pid, build_id=build_id(path))


def sampled_at(path, addresses, fields=r.DEFAULT_FIELDS, base=BASE, **event):
    recording = r.Recording()
    recording.event(fields=fields, **event)
    map_program(recording, path, base=base)
    for address in addresses:
        recording.sample(base + address)
    return recording
