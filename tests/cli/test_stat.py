# SPDX-License-Identifier: GPL-2.0-only
"""perfx stat, on processes that the tests start, against known loops and against perf."""

import json
import os
import re
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import COMMAND, SANITIZED, Case, parse_tsv, run_tool
from live import LiveCase, can_open, needs_timer, needs_tracepoints

TRACEPOINT = "syscalls:sys_enter_getsid"
# A shell command that exits with status 3 in its second run.
FAILS_ONCE = "echo >>runs; [ $(wc -l <runs) != 2 ] || exit 3"


def run_perf(*args, **options):
    command = ["perf", "stat", *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def get_layout(text):
    """`text` without its numbers, whose widths stay, and the prefixes that depend on them."""
    text = re.sub(r" *\d+(\.\d+)?", lambda number: "9" * len(number[0]), text)
    # The width of the padding depends on perf's version.
    return re.sub(r" +\n", "\n", re.sub(r" *[KMG]?/sec *", "/sec", text))


def remove_numbers(text):
    """perf 6.1 pads the time, and does not quote a metric."""
    return re.sub(r' *"?[\d.]+"?', "9", text)


class Usage(Case):
    def test_a_missing_target_is_not_the_whole_system(self):
        self.assertIn("nothing to count", self.perfx("stat", "--timeout", "10", status=2).errors)

    def test_mistakes_are_named_and_run_nothing(self):
        for args, status, words in (
            ("-e no-such-event", 1, "unknown event 'no-such-event'"),
            ("-e cycles:x", 2, "bad modifiers"),
            ("-A", 2, "'-A' does not apply without -a or -C"),
            ("--per-thread", 2, "without -p, -t or -a"),
            ("--null -e cs", 2, "with --null"),
            ("--append", 2, "without -o"),
            ("-x, -j", 2, "with -j"),
            ("--summary", 2, "without -I"),
            ("--format commit", 2, "for comparisons"),
            ("--base true -r 1", 2, "at least 2 runs"),
            ("--base true -I 10", 2, "with --base"),
            ("--fail-above 5", 125, "without --base"),
            ("--bogus --base true --fail-above 5", 125, "unknown option"),
            ("-I 10 -e user_time", 2, "needs a command"),
            ("-F 99", 2, "does not apply"),
            ("-M IPC", 2, "with -e"),
            ("--log-fd 99", 1, "cannot write '--log-fd'"),
            ("record -r 2 -I 10", 2, "with -r"),
            ("record -o nowhere/file", 1, "cannot create"),
        ):
            with self.subTest(args):
                done = self.perfx("stat", *args.split(), "touch", "ran", status=status)
                self.assertIn(words, done.errors)
                self.assertEqual(list(self.dir.iterdir()), [])


@needs_timer
class Counting(LiveCase):
    @classmethod
    def setUpClass(cls):
        cls.counted = cls.compile_program("counted", "-no-pie")
        address = re.search(r"(\w+) B written", run_tool("nm", cls.counted))[1]
        cls.breakpoint = f"mem:{int(address, 16):#x}:w:u"

    def get_rows(self, *args, **options):
        self.perfx("stat", "--format", "tsv", "-o", "out.tsv", *args, **options)
        return parse_tsv((self.dir / "out.tsv").read_text())

    def get_column(self, name, *args, **options):
        return {row["event"]: row[name] for row in self.get_rows(*args, **options)}

    def start_waiting_program(self, *args):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        program = self.enterContext(subprocess.Popen([self.counted, *args, "wait"], **pipes))
        program.stdout.readline()
        return program

    @needs_tracepoints
    def test_tracepoints_are_exact_over_threads_and_children(self):
        script = f"{self.counted} 600 3; {self.counted} 50"
        counts = self.get_column("count", "-e", TRACEPOINT, "sh", "-c", script)
        self.assertEqual(counts[TRACEPOINT], "1850")
        counts = self.get_column("count", "-i", "-e", TRACEPOINT, "sh", "-c", script)
        self.assertEqual(counts[TRACEPOINT], "0")

    def test_breakpoints_are_exact_in_every_run(self):
        if not can_open(self.breakpoint):
            self.skipTest("this machine has no hardware breakpoints")
        events = f"{{faults:u,{self.breakpoint}}}"
        row = self.get_rows("-r", 3, "-e", events, self.counted, 123, 2)[1]
        self.assertEqual((row["count"], row["runs"], row["error"]), ("246", "3", "0.00"))

    @needs_tracepoints
    def test_a_filter_narrows_the_count(self):
        args = "-e", TRACEPOINT, "--filter", "pid == 0", "-e", TRACEPOINT, "--filter", "pid == 1"
        rows = self.get_rows(*args, self.counted, 9)
        self.assertEqual([row["count"] for row in rows[:2]], ["9", "0"])

    @needs_tracepoints
    def test_running_threads_are_counted_one_by_one(self):
        program = self.start_waiting_program("70", "2")
        script = f"cd /proc/{program.pid}/fd; {{ echo >0; cat; }} <1"
        args = "-e", TRACEPOINT, "--per-thread", "-p", program.pid, "sh", "-c", script
        rows = self.get_rows(*args)[:-1]
        self.assertEqual(sorted(row["count"] for row in rows), ["0", "70", "70"])
        self.assertEqual((rows[0]["comm"], rows[0]["tid"]), ("counted", str(program.pid)))

    def test_counting_ends_with_the_process_or_a_signal(self):
        for uses_signal in False, True:
            program = self.start_waiting_program("1", "1")
            command = [*COMMAND, "stat", "-qx,", "-I10", "-e", "faults", "-p", str(program.pid)]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as stat:
                # The threads may still be starting during the first intervals.
                while "<not counted>" not in (line := stat.stderr.readline()):
                    self.assertIn("faults", line)
                if uses_signal:
                    stat.send_signal(signal.SIGINT)
                else:
                    program.stdin.close()
                self.assertIn("faults", stat.stderr.read())
                self.assertEqual(stat.wait(), 0)

    def test_output_has_the_layout_of_perf(self):
        for args in [], ["-x;"], ["-j"], ["-r2", "-x;"], ["-r2", "-j"]:
            with self.subTest(args):
                command = *args, "-e", "task-clock,faults", "true"
                ours = self.perfx("stat", "-q", *command, env={"LC_ALL": "C"}).errors
                theirs = run_perf(*command, env=self.get_environment(LC_ALL="C")).stderr
                if args:
                    ours, theirs = remove_numbers(ours), remove_numbers(theirs)
                self.assertEqual(get_layout(ours), get_layout(theirs))

    def read_counted_interval(self, *stat_command):
        """Return the two lines of the first interval in which both events have a count."""
        args = "-I20", "-x;", "-e", "task-clock,faults", "sh", "-c", "while env true; do :; done"
        how = {"env": self.get_environment(LC_ALL="C"), "start_new_session": True}
        stat = self.start_process(*stat_command, *args, **how)
        try:
            for lines in zip(stat.stderr, stat.stderr):
                if all(re.match(r" *[\d.]+;[0.]*[1-9]", line) for line in lines):
                    return "".join(lines)
            self.fail(f"{stat_command} ended before it counted")
        finally:
            os.killpg(stat.pid, signal.SIGKILL)

    def test_an_interval_has_the_layout_of_perf(self):
        ours = remove_numbers(self.read_counted_interval(*COMMAND, "stat", "-q"))
        theirs = remove_numbers(self.read_counted_interval("perf", "stat"))
        self.assertEqual(get_layout(ours), get_layout(theirs))

    def test_the_default_events_are_those_of_perf(self):
        names = [name.split(":")[0] for name in self.get_column("count", "-d", "true")]
        expected = "task-clock context-switches cpu-migrations page-faults cycles instructions "
        expected += "branches branch-misses L1-dcache-loads L1-dcache-load-misses LLC-loads "
        if not any("/" in name for name in names):
            names = [name for name in names if "stalled" not in name]
            self.assertEqual(names, (expected + "LLC-load-misses elapsed").split())

    def test_an_event_that_cannot_be_counted_is_marked(self):
        # No PMU has a generic event for writes to the instruction TLB.
        events = "{iTLB-store-misses:u,faults:u},cs:u"
        *rows, _ = self.get_rows("-e", events, "true")
        # A hybrid CPU has a row for each kind of core.
        self.assertEqual({row["event"] for row in rows if row["count"] != "-"}, {"faults:u"})
        self.assertEqual(rows[0]["status"], "not supported")

    def test_the_status_is_that_of_the_command(self):
        self.perfx("stat", "-n", "sh", "-c", "exit 5", status=5)
        done = self.perfx("stat", "-n", "sh", "-c", "kill -SEGV $$", status=139)
        self.assertIn("killed by SIGSEGV", done.errors)
        done = self.perfx("stat", "-n", "no-such-program", status=127)
        self.assertNotIn("elapsed", done.errors)

    def test_a_failed_run_gives_no_mean_and_no_file(self):
        self.write("perf.data", "older")
        done = self.perfx("stat", "record", "-r", 4, "sh", "-c", FAILS_ONCE, status=3)
        self.assertIn("run 2 of 4 of 'sh' exited with status 3", done.errors)
        self.assertNotIn("elapsed", done.errors)
        self.assertEqual((self.dir / "perf.data").read_text(), "older")
        done = self.perfx("stat", "-n", "-r", 2, "false", status=1)
        self.assertRegex(done.errors, r"(?s)2 runs.*status 1 in every run")

    def test_an_interrupted_series_says_how_many_runs_it_has(self):
        script = "echo >>runs; [ $(wc -l <runs) != 3 ] || { kill -TERM $PPID; exec sleep 99; }"
        done = self.perfx("stat", "-n", "-r", 9, "sh", "-c", script, status=143)
        self.assertRegex(done.errors, r"(?s)\(2 runs\).*interrupted after 2 of 9 runs")

    def test_hooks_surround_each_run(self):
        hooks = "--pre", "echo pre", "--post", "echo post"
        done = self.perfx("stat", "-n", "-r", 2, *hooks, "echo", "run")
        self.assertEqual(done.text.split(), ["pre", "run", "post"] * 2)
        done = self.perfx("stat", "-n", "--pre", "exit 4", "echo", "run", status=1)
        self.assertEqual((done.text, "failed with status 4" in done.errors), ("", True))

    def test_every_run_has_the_original_limit_on_descriptors(self):
        script = 'ulimit -Sn 200; exec "$@" stat -e faults -r 2 -- sh -c "ulimit -Sn"'
        self.assertEqual(run_tool("sh", "-c", script, "sh", *COMMAND).split(), ["200", "200"])

    @needs_tracepoints
    def test_intervals_add_up_to_the_total(self):
        script = f"{self.counted} 30; sleep 0.05; {self.counted} 12"
        rows = self.get_rows("-I", 10, "--summary", "-e", TRACEPOINT, "sh", "-c", script)
        *intervals, summary, elapsed = rows
        self.assertEqual(sum(int(row["count"]) for row in intervals if row["count"] != "-"), 42)
        self.assertEqual(summary["count"], "42")
        self.assertEqual(intervals[-1]["time_ns"], elapsed["count"])

    def test_limits_end_the_command(self):
        rows = self.get_rows("-I", 10, "--interval-count", 3, "-e", "faults", "sleep", 99)
        self.assertEqual(len(rows), 3)
        elapsed = self.get_column("count", "--timeout", 20, "-n", "sleep", 99)["elapsed"]
        self.assertTrue(20e6 <= int(elapsed) < 99e9)

    def test_a_delay_leaves_out_the_start(self):
        done = self.perfx("stat", "-D", 99000, "-x,", "-e", "faults", "true")
        self.assertRegex(done.errors, "ended before the delay.*\n<not counted>")

    def test_output_goes_where_it_is_sent(self):
        for args in [], ["--append"]:
            self.perfx("stat", "-x,", "-e", "faults", "-o", "log", *args, "true")
        text = (self.dir / "log").read_text()
        self.assertRegex(text, r"^(# started on .*\n\n\d+,,faults.*\n){2}$")
        done = self.perfx("stat", "-j", "-e", "faults", "--log-fd", 1, "true")
        self.assertGreater(float(json.loads(done.text)["counter-value"]), 0)

    @unittest.skipIf(SANITIZED or os.geteuid(), "it changes to another user")
    def test_a_denied_permission_is_explained(self):
        self.dir.chmod(0o755)
        program = shutil.copy(COMMAND[-1], self.dir)
        target = self.start_waiting_program("1", "1")
        command = [program, "stat", "-e", "faults", "-p", str(target.pid), "true"]
        done = subprocess.run(command, user=65534, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"cannot open event .*\nhint: .*(sudo|CAP_PERFMON)")

    def test_each_tool_reads_the_files_of_the_other(self):
        def get_counts(text):
            return re.findall(r"([\d.,]+) (?:msec )? *(task-clock|faults)", text)

        args = "record", "-e", "task-clock,faults", "-o", self.dir / "counts", "true"
        for record, report in (
            (lambda *a: self.perfx("stat", *a).errors, lambda *a: run_perf(*a).stderr),
            (lambda *a: run_perf(*a).stderr, lambda *a: self.perfx("stat", *a).errors),
        ):
            printed = get_counts(record(*args))
            self.assertEqual(len(printed), 2)
            self.assertEqual(get_counts(report("report", "-i", self.dir / "counts")), printed)

    def test_a_report_repeats_what_was_printed(self):
        for args in ["-r", 3], ["-I", 10], ["-o", "-"]:
            with self.subTest(args):
                events = "-e", "task-clock,{faults,cs},iTLB-store-misses,duration_time"
                done = self.perfx("stat", "record", "-q", *args, "true")
                self.assertEqual(done.errors, "")
                done = self.perfx("stat", "record", "-x,", *events, *args, "sleep", 0.02)
                printed = re.sub("perfx: .*\n", "", done.errors)
                report = self.perfx("stat", "report", "-x,", stdin=done.stdout or None)
                self.assertEqual(report.errors, printed)

    def test_files_identify_the_boot(self):
        boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        for command in ["stat", "record"], ["record", "-N", "-e", "cpu-clock:u"]:
            pipe = self.perfx(*command, "-o", "-", "true").stdout
            self.perfx(*command, "true")
            for stdin in None, pipe:
                header = self.perfx("report", "--header-only", stdin=stdin).text
                self.assertIn(f"boot id : {boot_id}", header)

    def test_diff_refuses_a_run_that_failed(self):
        self.perfx("stat", "record", "-o", "good", "true")
        self.perfx("stat", "record", "-o", "bad", "false", status=1)
        done = self.perfx("diff", "good", "bad", status=1)
        self.assertIn("cannot compare 'bad': its command exited with status 1", done.errors)

    def test_compared_commands_run_in_a_balanced_order(self):
        done = self.perfx("stat", "-n", "-r", 4, "--base", "echo A", "echo", "B")
        self.assertEqual("".join(done.text.split()), "AB" + "ABBABAAB")

    def test_both_commands_get_a_shell_or_neither(self):
        # The comm of a program's parent tells whether a shell is in between.
        self.write("parent", "#!/bin/sh\ncat /proc/$PPID/comm\n").chmod(0o755)
        args = "stat", "-n", "-r", 2, "--warmup", 0, "--base"
        for base in "'./parent' x", "./parent </dev/null", "X=1 ./parent":
            with self.subTest(base):
                self.assertEqual(len(set(self.perfx(*args, base, "./parent").text.split())), 1)

    @needs_tracepoints
    def test_a_comparison_finds_the_change_and_sets_the_status(self):
        args = "-r", 3, "-e", TRACEPOINT, "--base", f"{self.counted} 1000"
        row = self.get_rows(*args, "--fail-above", 5, self.counted, 1100, status=1)[1]
        expected = {"before": "1000", "after": "1100", "change": "10.00", "verdict": "more"}
        self.assertEqual({name: row[name] for name in expected}, expected)
        self.get_rows(*args, "--fail-above", 5, self.counted, 1000)
        self.get_rows(*args, "--fail-above", 10, self.counted, 1100, status=125)

    def test_a_comparison_with_a_failed_run_has_no_result(self):
        done = self.perfx("stat", "-n", "--base", FAILS_ONCE, "true", status=3)
        self.assertRegex(done.errors, r"^perfx: run 1 of 10 of .* status 3: there is no result\n$")
        self.perfx("stat", "-n", "--fail-above", 5, "--base", "true", "false", status=125)
