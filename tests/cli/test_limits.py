# SPDX-License-Identifier: GPL-2.0-only
"""What the manual's limits allow is read, and what is past them is rejected in little memory."""

import gzip
import os
import struct
import subprocess
import tarfile
import unittest

import compiled
import recording as r
from harness import COMMAND, EMULATED, SANITIZED, Case, run_tool
from stat_recording import StatRecording
from test_profile_input import make_pprof

MiB = 1 << 20
# A function, and within it the entries of one kind, each inside the one before.
NESTED = """
    .text
    .globl _start
    .type _start, @function
    .file 1 "deep.c"
    .loc 1 7
_start: .long 0
    .size _start, 4
    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x10, 0x17, 0x11, 1, 0x12, 0xb, 0, 0
    .byte 2, 0x2e, 1, 3, 8, 0x11, 1, 0x12, 0xb, 0, 0
    .byte 3, 0x1d, 1, 3, 8, 0x11, 1, 0x12, 0xb, 0, 0
    .byte 4, 0x0b, 1, 0, 0, 0
    .macro code kind, name
    .byte \\kind
    .asciz "\\name"
    .quad _start
    .byte 4
    .endm
    .section .debug_info
    .long 2f - 1f
1:  .short 4
    .long 0
    .byte 8, 1
    .long 0
    .quad _start
    .byte 4
    code 2, _start
    .fill {blocks}, 1, 4
    .rept {calls}
    code 3, inlined
    .endr
    .fill {blocks} + {calls} + 2, 1, 0
2:
"""


class TextLimits(Case):
    """With no cap on memory, so that the sanitizers see these rejections too."""

    def test_too_many_events_and_too_long_a_line(self):
        for content, message in (
            ("".join(f"1.000000: e{n}:\n" for n in range(70000)), "more than 65536 events"),
            ("x" * 65 * MiB, "no sample starts in the 64 MiB"),
        ):
            self.assertIn(message, self.perfx("script", self.write("in", content), status=1).errors)


@unittest.skipIf(SANITIZED or EMULATED, "the plain build covers it, and can be confined")
class Limits(Case):
    def rejection(self, *args, status=1):
        """Its messages, with little memory and no room for a large temporary file."""
        limits = f"--data={400 * MiB}", f"--fsize={MiB}"
        command = ["prlimit", *limits, *COMMAND, *map(str, args), "-j1"]
        done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def sample_start(self, program):
        start, _ = compiled.functions(program)["_start"]
        self.write("perf.data", compiled.sampled_at(program, [start]))

    def depth(self, input):
        return self.perfx("convert", "--to", "folded", input).text.count(";")

    def test_the_deepest_stacks_are_whole(self):
        recording = r.Recording()
        recording.event(fields=r.IP | r.CALLCHAIN)
        recording.sample(0x1000, chain=[r.IN_USER, *range(0x1000, 0x1000 + 8187)])
        self.assertEqual(self.depth(self.write("perf.data", recording)), 8187)
        frames = "".join(f"\t1000 f{n} (/bin/a)\n" for n in range(20000))
        self.assertEqual(self.depth(self.write("text", f"a 1 1.0: 1 cycles:\n{frames}\n")), 20000)
        self.assertIn("f19999", self.perfx("report", "-g", "none", "text").text)

    def test_a_line_may_be_long_but_not_endless(self):
        start = b"a 1 1.000000: 1 cycles: 1000 "
        self.write("long", start + b"f" * MiB + b" (/bin/a)\n")
        self.assertIn("f" * MiB, self.perfx("report", "long").text)
        self.write("endless.gz", gzip.compress(start) + gzip.compress(b"f" * MiB) * 4096)
        self.assertIn("no sample starts in the 64 MiB", self.rejection("report", "endless.gz"))

    def test_the_number_of_events(self):
        recording = r.Recording(attr_size=64)
        for _ in range(65536):
            recording.event()
        recording.sample(1)
        self.write("most", recording)
        self.assertEqual(self.perfx("evlist", "most").text.count("\n"), 65536)
        recording.event()
        self.write("text", "".join(f"a 1 1.000000: 1 e{n}: 1 f (a)\n" for n in range(65537)))
        for input in self.write("too-many", recording), "text":
            self.assertIn("more than 65536 events", self.rejection("report", input))

    def test_more_maps_than_a_kernel_allows_are_read(self):
        recording = r.Recording()
        recording.event()
        for n in range(70000):
            recording.mmap(f"/lib{n % 7}", n << 12, 4096)
        recording.sample(69999 << 12)
        self.assertEqual(self.counts(self.write("perf.data", recording), "dso"), {"lib6": 1})

    def test_dwarf_is_searched_to_a_depth(self):
        for blocks, calls, found in (1024, 1, 1), (1025, 1, 0), (0, 1024, 1024), (0, 20000, 1024):
            source = self.write("deep.s", NESTED.format(blocks=blocks, calls=calls))
            run_tool("gcc", "-nostdlib", "-Wl,--build-id", source, "-o", self.dir / "deep")
            self.sample_start(self.dir / "deep")
            self.assertEqual(self.depth("perf.data"), 1 + found)

    def test_an_archive_is_rejected_by_the_size_that_it_claims(self):
        member = tarfile.TarInfo("perf.data")
        member.size = 33 << 30
        self.write("huge.tgz", gzip.compress(member.tobuf()) + gzip.compress(bytes(MiB)) * 64)
        self.assertIn("more than 32 GiB", self.rejection("report", "huge.tgz"))

    def test_so_is_a_section(self):
        program = self.dir / "deep"
        source = self.write("deep.s", NESTED.format(blocks=0, calls=99))
        run_tool("gcc", "-nostdlib", "-Wl,--build-id", "-gz", source, "-o", program)
        image = bytearray(program.read_bytes())
        offset = run_tool("objdump", "-h", program).split(".debug_info")[1].split()[3]
        struct.pack_into("<Q", image, int(offset, 16) + 8, 1 << 40)
        program.write_bytes(image)
        self.sample_start(program)
        self.assertIn("is corrupt", self.rejection("report", "--sort", "srcline", status=0))

    def test_so_are_tracepoint_formats(self):
        recording = r.Recording()
        recording.event()
        recording.add(66, recording.pack("II", 257 * MiB, 0))
        self.write("pipe", recording.pipe())
        self.assertIn("256 MiB of tracepoint formats", self.rejection("report", "pipe", status=3))

    def test_the_size_of_a_profile(self):
        for start in b"main;parse 1\n" * 20000, make_pprof() * 999:
            os.truncate(self.write("huge", start), (2 << 30) + 1)
            self.assertIn("larger than 2 GiB", self.rejection("report", "huge"))

    def test_the_frames_of_a_profile(self):
        location = f"location {{ id: 1 {'line { function_id: 1 }' * 20000} }}"
        self.write("deep", make_pprof(samples=[([1] * 20000, [1, 1])], extra=location))
        self.assertIn("more than 268435456 frames", self.rejection("report", "deep"))

    def test_the_events_of_a_file_of_counts(self):
        counts = StatRecording()
        for _ in range(8193):
            counts.add_event("faults")
        counts.describe()
        counts.end_round()
        errors = self.rejection("diff", *[self.write("counts", counts)] * 2)
        self.assertIn("more than 8192 events", errors)

    def test_a_list_of_names(self):
        self.write("perf.data", r.Recording())
        with open(self.dir / "list", "wb") as file:
            file.truncate(1 << 32)
        self.assertIn("too large", self.rejection("report", "--symbols", "file://list"))
