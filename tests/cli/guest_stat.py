# SPDX-License-Identifier: GPL-2.0-only
"""perfx stat in QEMU guests: on whole CPUs, and on an exact PMU. Each class boots one guest."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from harness import PERFX, PROGRAMS, ROOT, run_tool

TRACEPOINT = "syscalls:sys_enter_getsid"


class GuestCase(unittest.TestCase):
    maxDiff = None

    @classmethod
    def run_in_guest(cls, setup, commands, programs, **env):
        """Runs each of the named commands, and keeps its output and status."""
        template = '({1}) >{0} 2>&1; echo "status $?" >>{0}'
        lines = (template.format(*item) for item in commands.items())
        script = cls.directory / "script"
        script.write_text("\n".join([setup, "set +e", *lines, ""]))
        runner = ROOT / "scripts" / "run-in-guest"
        run_tool(runner, script, cls.directory, *programs, env={**os.environ, **env})

    @classmethod
    def setUpClass(cls):
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def get_output(self, name, status=0):
        text, _, actual = (self.directory / name).read_text().rpartition("status ")
        self.assertEqual(int(actual), status, text)
        return text

    def get_rows(self, name):
        return [line.split(",") for line in self.get_output(name).splitlines() if "," in line]


class WholeCpus(GuestCase):
    MODES = {"all": "", "cpu": "-A", "core": "--per-core", "socket": "--per-socket"}
    # 100 calls on CPU 0, and 20 on CPU 1.
    WORK = "-- sh -c 'taskset 1 counted 100; taskset 2 counted 20'"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        counted = cls.directory / "counted"
        run_tool("cc", "-O1", "-pthread", "-o", counted, PROGRAMS / "counted.c")
        count, record = f"-e {TRACEPOINT}", "stat record -x, -a -e cs,faults"
        commands = {
            "one-cpu": f"perfx stat -x, -C 1 {count} {cls.WORK}",
            "repeated": f"perfx stat -x, -a -r 2 --pre 'counted 9' {count} {cls.WORK}",
            "cgroup": f"perfx stat -x, -a {count} {count} -G inner, -- "
            "sh -c 'counted 5; echo $$ >/cgroup/inner/cgroup.procs; counted 30'",
            "threads": f"perfx stat -x, -a --per-thread {count} counted 8",
            "no-command": "perfx stat -a --timeout 50",
            "robot": "perfx stat -a --scale -I 100 -x, --log-fd 1 -D 100 -e cpu-clock,cs,cycles "
            "-- sleep 1 2>/dev/null",
            "probe": "perfx stat -x, -e kprobe:__x64_sys_getsid -- counted 17",
            "denied": "su user -c 'perfx stat -a true'",
            "user": "su user -c 'perfx stat -x, -e faults,cs true'",
            "we-write": f"perfx {record} -A -o ours.data true",
            "perf-reads": "perf stat report -i ours.data",
            "perf-writes": f"perf {record} --per-core -o theirs.data true",
            "we-read": "perfx stat report -x, -i theirs.data",
        }
        for name, option in cls.MODES.items():
            for tool in "perf", "perfx":
                commands[f"{tool}-{name}"] = f"{tool} stat -x, -a {option} {count} {cls.WORK}"
        setup = """mkdir -p /cgroup /etc; mount -t cgroup2 none /cgroup; mkdir /cgroup/inner
            echo +pids >/cgroup/cgroup.subtree_control; chmod 755 /
            echo user:x:1000:1000::/:/bin/sh >/etc/passwd
            echo 2 >/proc/sys/kernel/perf_event_paranoid"""
        cls.run_in_guest(setup, commands, [PERFX, counted])

    def test_every_aggregation_is_that_of_perf(self):
        for name in self.MODES:
            ours, theirs = (
                [row[: row.index(TRACEPOINT)] for row in self.get_rows(f"{tool}-{name}")]
                for tool in ("perfx", "perf")
            )
            self.assertEqual(ours, theirs)
        expected = [["CPU0", "100"], ["CPU1", "20"]]
        self.assertEqual([row[:2] for row in self.get_rows("perfx-cpu")], expected)

    def test_targets_select_what_is_counted(self):
        self.assertEqual(self.get_rows("one-cpu")[0][0], "20")
        self.assertEqual(self.get_rows("repeated")[0][:4], ["120", "", TRACEPOINT, "0.00%"])
        rows = self.get_rows("cgroup")
        self.assertEqual([(row[0], row[3]) for row in rows], [("30", "inner"), ("35", "")])
        self.assertRegex(self.get_output("threads"), r"^perfx-\d+,8,.*\n$")
        self.assertRegex(self.get_output("no-command"), r"(?s)'system wide'.*cpu-clock")

    def test_a_probe_is_an_event(self):
        self.assertEqual(self.get_rows("probe")[0][0], "17")

    def test_the_command_of_the_0day_robot_prints_intervals(self):
        rows = self.get_rows("robot")
        self.assertGreater(len(rows), 6)
        self.assertEqual([row[3] for row in rows], ["cpu-clock", "cs", "cycles"] * (len(rows) // 3))
        self.assertEqual(rows[2][1], "<not supported>")
        total_ms = sum(float(row[1]) for row in rows[::3])
        self.assertGreater(total_ms / 1000, 1.99 * float(rows[-1][0]))

    def test_an_ordinary_user_is_told_what_is_denied(self):
        self.assertIn("forbids counting on whole CPUs", self.get_output("denied", status=1))
        self.assertRegex(self.get_output("user"), r"only.*\n\d+,,faults:u.*\n<not supported>,,cs:u")

    def test_each_tool_reads_the_files_of_the_other(self):
        written = [(row[0], row[1], row[3]) for row in self.get_rows("we-write")]
        read = re.findall(r"(CPU\d) +(\d+) +(\w+)", self.get_output("perf-reads"))
        self.assertEqual(read, written)
        ours, theirs = self.get_rows("we-read"), self.get_rows("perf-writes")
        expected = [[field.strip() for field in row[:5]] for row in theirs]
        self.assertEqual([row[:5] for row in ours], expected)


class ExactPmu(GuestCase):
    INSTRUCTIONS = 2 * 0x3000000 + 4

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        loop = cls.directory / "loop"
        flags = "--target=aarch64-linux-gnu", "-fuse-ld=lld-22", "-nostdlib", "-static"
        run_tool("clang-22", *flags, "-o", loop, PROGRAMS / "exact-loop.S")
        nine = ",".join(["instructions:u"] * 9)
        commands = {
            "exact": "perfx stat -x, -e cycles:u,instructions:u loop",
            "group": "perfx stat -x, -r 2 -e '{cycles,branches,instructions}:u' loop",
            "multiplexed": f"perfx stat -x, -e {nine} loop",
            "too-large": f"perfx stat -x, -e '{{{nine}}}' loop",
            "weak": f"perfx stat -x, -e '{{{nine}}}:W' loop",
            "pinned": f"perfx stat -x, -e {nine.replace(':u', ':uD')} loop",
            "default": "perfx stat -x, loop",
        }
        perfx = os.getenv("PERFX_AARCH64", ROOT / "build" / "aarch64" / "static" / "perfx")
        cls.run_in_guest("", commands, [perfx, loop], ARCH="arm64", ICOUNT="1")

    def test_cycles_and_instructions_are_those_of_the_program(self):
        cycles, instructions = self.get_rows("exact")
        self.assertEqual([cycles[0], instructions[0]], [str(self.INSTRUCTIONS)] * 2)
        self.assertEqual(instructions[-2:], ["1.00", "insn per cycle"])
        expected = [str(self.INSTRUCTIONS), "<not supported>", str(self.INSTRUCTIONS)]
        self.assertEqual([row[0] for row in self.get_rows("group")], expected)
        self.assertRegex(self.get_output("default"), r",cycles,.*,1\.00\d,GHz|,0\.99\d,GHz")

    def test_multiplexed_counts_scale_to_within_one_percent(self):
        for name in "multiplexed", "weak":
            rows = [row for row in self.get_rows(name) if row[0].isdigit()]
            self.assertEqual(len(rows), 9)
            for row in rows:
                self.assertAlmostEqual(int(row[0]) / self.INSTRUCTIONS, 1, delta=0.01)
                self.assertLess(float(row[4]), 80)

    def test_what_does_not_fit_is_never_zero(self):
        self.assertIn("may not fit the PMU", self.get_output("too-large", status=1))
        counts = [row[0] for row in self.get_rows("pinned")[:9]]
        self.assertEqual(set(counts), {str(self.INSTRUCTIONS), "<not counted>"})
