# SPDX-License-Identifier: GPL-2.0-only
"""Shell completion: the Tab key in an interactive bash and zsh, and the list of candidates."""

import re
import shutil
import unittest

from harness import EMULATED, PROGRAMS, ROOT, SANITIZED, run_tool
from terminal import TerminalCase

SCRIPT = ROOT / "scripts" / "completion.bash"
# The Tab key is pressed at "^", and must insert the rest of the line.
LINES = [
    "c2^c ",
    "help lat^ency ",
    "spe m^em ",
    "lbr rep^ort ",
    "mem record --ldl^at ",
    "lbr report --vi^ew ",
    "report --no-inl^ine ",
    "lock --view holder-s^tacks ",
    "lock --view=holder-t^hreads ",
    "lbr --format text,prop^eller ",
    "convert --to fi^refox ",
    "top -s comm,srcf^ile ",
    "mem --sort phys_c^acheline ",
    "spe --order xl^at_lat ",
    "record --call-graph d^warf ",
    "stat -e faults,task-cl^ock ",
    "latency upr^obe:",
    "latency uprobe:./demo:sort_^words ",
    "report record^ing.data ",
    "mem recordi^ng.data ",
    "report --input=record^ing.data ",
    "stat ./workload --per-c^ore ",
]


@unittest.skipIf(SANITIZED or EMULATED, "the plain build covers it")
class Completion(TerminalCase):
    def setUp(self):
        super().setUp()
        self.program("perfx")

    def check_shell(self, command, setup):
        run_tool("gcc", "-nostartfiles", PROGRAMS / "demo.c", "-o", self.dir / "demo")
        self.write("recording.data", "")
        self.write("workload", "#!/bin/sh\ntouch has-run").chmod(0o755)
        self.write("setup", f"PS1=; PATH={self.dir}:$PATH; {setup}")
        self.start_terminal(command)
        self.wait_for_text("started 2", ". ./setup; echo started $((1 + 1))", "Enter")
        for index, line in enumerate(LINES):
            typed = f"perfx {line.partition('^')[0]}"
            keys = typed, "Tab", f"'$(({index}))", "C-a", "echo '", "Enter"
            screen = self.wait_for_text(f"{index}\n", "C-l", *keys)
            self.assertIn(f"perfx {line.replace('^', '')}{index}\n", screen)
        self.assertFalse((self.dir / "has-run").exists())

    def test_bash(self):
        self.check_shell("bash --norc", f". {SCRIPT}")

    def test_zsh(self):
        shutil.copy(SCRIPT, self.dir / "_perfx")
        setup = f"bindkey -e; fpath=({self.dir} $fpath); autoload compinit; compinit -u -D"
        self.check_shell("zsh -f", setup)

    def list_candidates(self, *words):
        script = '. "$0"; _perfx_list_candidates "$@"'
        lines = run_tool("bash", "-c", script, SCRIPT, self.dir / "perfx", *words).splitlines()
        return {line.partition("\t")[0] for line in lines}

    def test_every_command_and_option_is_a_candidate(self):
        pages = (ROOT / "Documentation").glob("perfx-*.adoc")
        commands = {page.stem.removeprefix("perfx-") for page in pages}
        self.assertEqual(self.list_candidates(""), commands)
        for command in commands:
            columns = (line[6:] for line in self.perfx(command, "--help").text.splitlines())
            expected = {match[0] for text in columns if (match := re.match(r"--[\w-]+", text))}
            self.assertEqual(self.list_candidates(command, "--"), expected, command)
