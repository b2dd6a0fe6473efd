# SPDX-License-Identifier: GPL-2.0-only
"""perfx top, on a process that makes a known number of events."""

import re
import signal

from harness import Case, wait_until
from live import LiveCase, needs_timer, needs_tracepoints, request_events
from terminal import TerminalCase

EVENT = "syscalls:sys_enter_getsid"


class Mistakes(Case):
    def test_are_named(self):
        for args, words in (
            ([], "nothing to sample"),
            (["-d", "0", "true"], "'--delay' must be from"),
            (["--children", "true"], "does not apply without -g"),
            (["--input", "perf.data"], "--input"),
        ):
            with self.subTest(args):
                self.assertIn(words, self.perfx("top", *args, status=2).errors)


@needs_timer
class Timer(LiveCase):
    def test_the_last_table_has_the_functions_of_a_command(self):
        phases = self.compile_program("phases")
        text = self.perfx("top", "-e", "cpu-clock:u", "-E", 3, "-d", 1000, phases, 3).text
        functions = re.findall(r"% +phases +\[.\] (\w+)", text)
        self.assertEqual(sorted(functions), ["parse", "print", "solve"])

    def test_a_key_that_needs_old_maps_is_rejected_before_the_command_runs(self):
        args = "top", "-e", "cpu-clock:u", "--sort", "symbol_daddr", "touch", "file"
        self.assertIn("cannot be sorted by 'symbol_daddr'", self.perfx(*args, status=2).errors)
        self.assertEqual(list(self.dir.iterdir()), [])


@needs_tracepoints
class Events(LiveCase, TerminalCase):
    @classmethod
    def setUpClass(cls):
        cls.sequence = cls.compile_program("sequence")

    def read_tables(self):
        """Return each table's sample counts by process."""
        return [
            {pid: int(count) for count, pid in re.findall(r"% +(\d+) +(\d+):sequence", table)}
            for table in (self.dir / "log").read_text().split("# Total Lost")
        ]

    def start_top(self, *args):
        return self.start_perfx("top", "-e", EVENT, "-n", "-s", "pid", "-o", "log", *args)

    def test_ctrl_c_shows_every_sample_of_the_first_interval(self):
        top = self.start_top("-d", 1000, self.sequence)
        request_events(top, 700)
        request_events(top, 30)
        top.send_signal(signal.SIGINT)
        self.finish_process(top)
        self.assertEqual(list(self.read_tables()[-1].values()), [700, 30])

    def test_old_samples_fade(self):
        top = self.start_top("-d", 0.1, self.sequence)
        request_events(top, "800 80")
        # Once the second process shows, every sample of the first has been added.
        wait_until(lambda: sum(len(table) == 2 for table in self.read_tables()) >= 2)
        before, after, *_ = (table for table in self.read_tables() if len(table) == 2)
        first_pid = max(before, key=before.get)
        self.assertLessEqual(abs(after[first_pid] - before[first_pid] * 7 / 8), 1)
        self.finish_process(top)

    def test_zero_shows_each_sample_once(self):
        top = self.start_top("-d", 0.1, "-z", self.sequence)
        request_events(top, 800)
        wait_until(lambda: "sequence" in (self.dir / "log").read_text())
        self.finish_process(top)
        counts = re.findall(r"% +(\d+) ", (self.dir / "log").read_text())
        self.assertEqual(sum(map(int, counts)), 800)

    def test_the_browser_keeps_its_state_while_the_report_changes(self):
        counts = "while echo 10; do sleep 0.1; echo 90; sleep 0.1; done"
        feeder = self.start_process("sh", "-c", counts)
        target = self.start_process(self.sequence, stdin=feeder.stdout)
        self.start("top", "-e", EVENT, "-g", "-d", "0.1", "-p", str(target.pid))
        self.wait_for_text("libc.so.6")
        self.wait_for_text("search: sys", "/", *"sys", "Enter")
        self.wait_for_text("dso: libc.so.6", "d")
        self.wait_for_text("- ", "e")
        self.wait_for_refresh()
        self.wait_for_text("dso: libc.so.6, search: sys")
        self.wait_for_match(r"\n- +100.00% +100.00% +libc.so.6 +\[.\] syscall\n.*% \S+")
        self.wait_for_text("Tab next hottest", "a")
        self.wait_for_refresh()
        self.wait_for_text("Tab next hottest")
        self.assert_restored(0, "q", "q")

    def wait_for_refresh(self):
        """The first line has a count, which changes."""
        first = self.wait_for_text("").splitlines()[0]
        self.wait_for_text("", gone=first)
