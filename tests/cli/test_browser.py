# SPDX-License-Identifier: GPL-2.0-only
"""The browser, driven in tmux."""

import os
import signal

import compiled
from binaries import link, source
from fake_kernel import FakeKernel
from memory_recording import HEAP, add_access, create_recording
from terminal import TerminalCase

KERNEL = FakeKernel(["main", "parse", "lex", "copy"])


class Browser(TerminalCase):
    def setUp(self):
        super().setUp()
        recording = KERNEL.recording("cpu-clock", "faults")
        recording.comm("other", pid=2)
        KERNEL.sample(recording, ["main", "parse", "lex"], period=6)
        KERNEL.sample(recording, ["main", "copy"], period=3)
        KERNEL.sample(recording, ["copy"], pid=2)
        KERNEL.sample(recording, ["parse"], event=1)
        self.write("perf.data", recording)
        self.write("kallsyms", KERNEL.kallsyms())

    def write_accesses(self):
        recording = create_recording()
        for offset, kind, tid in (0, "store", 1), (8, "lcl_hitm", 2), (64, "dram", 2):
            add_access(recording, 0x400000, HEAP + offset, kind, tid)
        self.write("perf.data", recording)

    def test_mem_zooms_from_one_key_to_the_next(self):
        self.write_accesses()
        self.start("mem", "-q", "-s", "op,level", "-F", "samples")
        self.wait_for_text("2  load")
        self.wait_for_text("1  dram", "Enter", gone="1  l1")
        self.wait_for_text("1  store", "Escape")
        self.wait_for_text("1  l1", "Tab")
        self.assert_restored(0, "q")

    def test_c2c_opens_a_line(self):
        self.write_accesses()
        self.start("c2c", "-q")
        self.wait_for_text("1 shared cache line")
        self.wait_for_text("0x8  100.00%", "Enter")
        self.wait_for_text("1 shared cache line", "Escape")
        self.assert_restored(0, "q")

    def test_keys(self):
        self.start("report", "--kallsyms", "kallsyms")
        self.wait_for_text("+   90.00%     0.00%  app      [kernel.kallsyms]  [k] main")
        self.wait_for_text("    + 60.00% parse\n      30.00% copy", "Enter", "Down", "Enter")
        self.wait_for_text("    - 60.00% parse\n        lex", "Down", "+")
        self.wait_for_text("  60.00%           caller  main\n  60.00%    0.00%  parse", "b")
        self.wait_for_text("  60.00%   60.00%  lex", "Down", "Enter")
        self.wait_for_text("no file has its code", "a")
        self.wait_for_text("+   90.00%", "q", "q", "C")
        self.wait_for_text("comm: other", "End", "t", gone="main")
        self.wait_for_text("main", "Escape", gone="comm: other")
        self.wait_for_text("search: cop", "/", "c", "o", "x", "BSpace", "p", "Enter", gone="parse")
        self.wait_for_text("parse", "Escape")
        self.wait_for_text("event 'faults'", "Tab", gone="main")
        self.wait_for_text("Zoom into the binary", "?")
        self.wait_for_text("hostname : elsewhere", "q", "i")
        self.assert_restored(0, "q", "q")

    def test_an_annotation_has_search_and_help(self):
        callees = [f"callee{index}" for index in range(40)]
        path = link(self.dir / "libx.so", source("outer", *callees))
        self.write("perf.data", compiled.sampled_at(path, [compiled.functions(path)["outer"][0]]))
        self.start("report")
        self.wait_for_text("[.] outer")
        self.wait_for_text("<callee0>", "a", gone="callee39")
        self.wait_for_text("<callee39>", "/", "callee39", "Enter", gone="<callee0>")
        self.wait_for_text("No line contains", "/", "absent", "Enter")
        self.wait_for_text("Follow a jump", "?")
        self.assert_restored(0, "q", "q", "q")

    def test_it_follows_the_size_of_the_window(self):
        self.start("report", "--kallsyms", "kallsyms")
        self.wait_for_text("[k] main")
        self.tmux("resize-window", "-x", "30", "-y", "4")
        self.wait_for_text("+   90.00%     0.00%  app\n? help")
        self.tmux("resize-window", "-x", "150", "-y", "40")
        self.wait_for_text("[k] copy")
        self.wait_for_match(r"\A(.*\n){39}\? help")
        self.assert_restored(0, "C-c")

    def test_warnings_are_pointed_to(self):
        self.start("report")
        self.wait_for_text("i WARNINGS")
        self.wait_for_text("have no name", "i")
        self.assert_restored(0, "q", "q")

    def test_a_signal_restores_the_terminal(self):
        self.start("report")
        self.wait_for_text("? help")
        os.kill(int((self.dir / "pid").read_text()), signal.SIGHUP)
        self.assert_restored(128 + signal.SIGHUP)

    def test_stdio_prints_text_on_a_terminal(self):
        os.environ["PERFX_PAGER"] = "cat"
        self.start("report", "--stdio", "-g", "none", "--event", "faults")
        self.assertIn("# Samples: 1 of event 'faults'", self.wait_for_text("status 0"))
