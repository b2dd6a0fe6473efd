# SPDX-License-Identifier: GPL-2.0-only
"""Programs with true branch stacks, the LLVM tools that judge profiles, and a profile parser."""

import atexit
import functools
import platform
import re
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import recording as r
from compiled import BASE, map_program
from harness import PROGRAMS, Case, run_tool

COMMON = ["-O2", "-g", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"]
LINK = ["-Wl,--build-id,--emit-relocs"]
LINES, PROBES = "-fdebug-info-for-profiling", "-fpseudo-probe-for-profiling"
FS = ["-mllvm", "-enable-fs-discriminator", "-funique-internal-linkage-names"]
COMPILERS = {
    "line": ["clang-22", LINES],
    "probe": ["clang-22", PROBES],
    "line-fs": ["clang-22", LINES, *FS, "-fno-PIE", "-no-pie"],
    "probe-lld": ["clang-22", PROBES, "-fuse-ld=lld"],
    "gcc": ["gcc"],
    "gcc-12": ["gcc-12"],
}
FLAT = ["--csspgo-preinliner=0", "--gen-cs-nested-profile=0", "--csprof-merge-cold-context=0"]
PROPELLER = ["-ffunction-sections", "--ld-path=ld.lld-22", "-Wl,--build-id"]
ADDRESS_MAP = "-fbasic-block-address-map"
ANY_BRANCH, MISPREDICTED = 8, 1

_directory = tempfile.TemporaryDirectory()
atexit.register(_directory.cleanup)
DIRECTORY = Path(_directory.name)


def compile_shapes(kind, output, *flags):
    run_tool(*COMPILERS[kind], *COMMON, *LINK, PROGRAMS / "shapes.c", "-o", output, *flags)
    return output


@functools.cache
def shapes(kind):
    return compile_shapes(kind, DIRECTORY / kind)


@functools.cache
def recorder():
    sources = sorted((PROGRAMS / "lbr-record").glob("*.c"))
    run_tool("cc", "-D_GNU_SOURCE", *sources, "-lZydis", "-o", DIRECTORY / "lbr-record")
    return DIRECTORY / "lbr-record"


@functools.cache
def record(program, *how, period=101, rounds=400):
    """A recording of the program. The count of every taken branch is beside it, in .truth."""
    path = Path(tempfile.mkdtemp(dir=DIRECTORY)) / "perf.data"
    files = ["-o", path, "--truth", path.with_suffix(".truth")]
    run_tool(recorder(), "-c", period, *how, *files, program, rounds, env={})
    return path


def count_taken_branches(program, **how):
    lines = record(program, **how).with_suffix(".truth").read_text().splitlines()
    return sum(int(line.split()[2]) for line in lines)


def get_propeller_flags(prefix):
    return [
        f"-fbasic-block-sections=list={prefix}_cc_profile.txt",
        f"-Wl,--symbol-ordering-file={prefix}_ld_profile.txt,--fatal-warnings",
    ]


def synthetic(program, fields=0, base=BASE, **event):
    """An empty recording of branch stacks, in which the program is mapped."""
    recording = r.Recording()
    event = {"branch_type": ANY_BRANCH, **event}
    recording.event("cycles", r.DEFAULT_FIELDS | r.BRANCH_STACK | fields, type=0, **event)
    map_program(recording, program, base=base)
    return recording


def top_level(text):
    """A dict from each function or context of a text profile to its total and head counts."""
    return {m[1]: (int(m[2]), int(m[3])) for m in re.finditer(r"(?m)^(\S.*):(\d+):(\d+)$", text)}


def by_function(text):
    """The totals of a profile of contexts, by their innermost functions."""
    totals = Counter()
    for context, (total, _) in top_level(text).items():
        totals[context.strip("[]").split(" @ ")[-1]] += total
    return totals


def pairs(text):
    """The ranges and the branches of an unsymbolized profile, with contexts summed."""
    found = {"-": Counter(), "->": Counter()}
    for first, sign, last, count in re.findall(r"(\w+)(->?)(\w+):(\d+)", text):
        found[sign][int(first, 16), int(last, 16)] += int(count)
    return found["-"], found["->"]


@unittest.skipUnless(platform.machine() == "x86_64", "the recorder traces x86-64 programs")
class BranchCase(Case):
    def profile(self, program, *args, format="text", **how):
        return self.perfx("lbr", "--binary", program, "--format", format, *args, **how)

    def counted(self, program, *args):
        """Ranges and branches by link-time address. Other code is at 1."""
        return pairs(self.profile(program, "--use-offset=0", *args, format="unsymbolized").text)

    def make_propeller_flags(self, program, **how):
        """Writes the program's Propeller profile, and returns the flags that apply it."""
        self.profile(program, record(program, **how), "-o", "p", format="propeller")
        return get_propeller_flags(self.dir / "p")

    def script(self, recording):
        """What llvm-profgen has perf print. Before 6.12, perf prints call chains wrongly for it."""
        fields = ["-F", "ip,brstack", "--show-mmap-events"]
        return self.write("perf.script", self.perfx("script", "-i", recording, *fields).stdout)

    def profgen(self, program, *args):
        output = self.dir / "theirs"
        run_tool("llvm-profgen-22", "--binary", program, "--format=text", *args, "-o", output)
        return output.read_text()

    def assert_as_profgen(self, program, recording, *flag_sets):
        script = self.script(recording)
        for flags in flag_sets:
            with self.subTest(program=program.name, flags=flags):
                reference = self.profgen(program, "--perfscript", script, *flags)
                self.assertGreater(len(reference), 300)
                self.assertEqual(self.profile(program, recording, *flags).text, reference)
