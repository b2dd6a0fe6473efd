# SPDX-License-Identifier: GPL-2.0-only
"""perfx record, on processes that the tests start. perf is the judge of what it writes."""

import itertools
import os
import re
import resource
import shutil
import signal
import unittest
from collections import Counter
from pathlib import Path

from harness import COMMAND, PROGRAMS, SANITIZED, Case, run_tool, wait_until
from live import PERF_RECORD, LiveCase, can_open, needs_timer, needs_tracepoints

TRACEPOINT = "syscalls:sys_enter_write"
FUNCTIONS = {"parse", "solve", "print"}
ENDLESS = 10**6


def compile_phases(path, *flags):
    run_tool("cc", "-O0", "-g", "-pthread", *flags, "-o", path, PROGRAMS / "phases.c")
    return path


class Mistakes(Case):
    def test_are_named_and_leave_no_file(self):
        for args, status, words in (
            (["-e", "no-such-event"], 1, "unknown event 'no-such-event'"),
            (["-e", "arm_spe_0//"], 1, "left to perf"),
            (["-e", "intel_pt//u"], 1, "perf record -e intel_pt//u"),
            (["-e", "cycles:x"], 2, "bad modifiers"),
            (["-e", "{cs,faults"], 2, "bad group"),
            (["-e", "cs", "--filter", "x"], 2, "not a tracepoint"),
            (["-F", "9", "-c", "9"], 2, "either"),
            (["--call-graph", "dwarf,99999"], 2, "bad stack size"),
            (["--preset", "fast"], 2, "unknown preset"),
            (["-j", "sideways"], 2, "unknown branch filter"),
            (["-m", "1T"], 2, "bad size"),
            (["-D", "9-3"], 2, "bad delay"),
            (["-p", os.getpid(), "-C", "0,x"], 2, "bad list of CPUs"),
            (["-p", os.getpid(), "-C", "0-999999999"], 2, "bad list of CPUs"),
            (["-G", "group"], 2, "needs -a"),
            (["-o", "nowhere/file"], 1, "cannot create"),
        ):
            with self.subTest(args):
                self.assertIn(words, self.perfx("record", *args, "true", status=status).errors)
                self.assertEqual(list(self.dir.iterdir()), [])

    def test_a_missing_target_is_not_the_whole_system(self):
        done = self.perfx("record", "-e", "cs", "-o", "nowhere/file", status=2)
        self.assertIn("nothing to record", done.errors)


@needs_timer
class Record(LiveCase):
    @classmethod
    def setUpClass(cls):
        cls.phases = cls.compile_program("phases")

    def record(self, *args, **how):
        return self.perfx("record", "-N", "-e", "cpu-clock:u", *args, **how)

    def start_recording(self, *args, **how):
        return self.start_perfx("record", "-N", "-e", "cpu-clock:u", *args, **how)

    def wait_for_samples(self, thread_count=1):
        """Wait until the growing file has each function in each thread."""

        def count_pairs():
            pairs = self.counts("perf.data", "tid,sym", status=None)
            return sum(name in FUNCTIONS for _, name in pairs)

        wait_until(lambda: count_pairs() == thread_count * len(FUNCTIONS))

    def record_blocked_cat(self, *recorder_command):
        """Record a cat that certainly blocks, in a read of its standard input."""
        recorder = self.start_process(*recorder_command, "cat")
        print(file=recorder.stdin, flush=True)
        recorder.stdout.readline()
        pid = int(Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text())
        wait_until(lambda: "(cat) S" in Path(f"/proc/{pid}/stat").read_text())
        self.finish_process(recorder)

    def perf(self, *args):
        return run_tool("perf", *args, cwd=self.dir, env=self.get_environment())

    def assert_perf_agrees(self, summary, functions=FUNCTIONS):
        """Both find as many samples as were announced, and the same in each of `functions`."""
        written = int(re.search(r"wrote (\d+) sample", summary)[1])
        reference = Counter(re.findall(r"(\S+)\n", self.perf("script", "-G", "-F", "ip,sym")))
        actual = self.counts("perf.data", "sym")
        self.assertEqual((reference.total(), sum(actual.values())), (written, written))
        for name in functions:
            self.assertEqual(actual[name], reference[name])

    def test_perf_reads_each_kind_of_recording(self):
        for args in ([], ["-g"], ["--call-graph", "dwarf,512"], ["-g", "-z"], ["-d", "-k", "mono"]):
            with self.subTest(args):
                self.assert_perf_agrees(self.record(*args, self.phases, 1).errors)

    @unittest.skipIf(os.geteuid() or SANITIZED, "needs root to become another user, and /proc")
    def test_an_unprivileged_user_records_stacks(self):
        self.dir.chmod(0o777)
        perfx, phases = (shutil.copy(path, self.dir) for path in (COMMAND[0], self.phases))
        nobody = {"user": 65534, "group": 65534, "extra_groups": []}
        if not can_open("cpu-clock:u", **nobody):
            self.skipTest("this machine lets only root record")
        for how in "fp", "dwarf":
            command = perfx, "record", "-N", "--call-graph", how, phases, 3
            self.finish_process(self.start_process(*command, **nobody))
            self.assertIn("main;work;solve ", self.perfx("convert", "--to", "folded").text)

    def test_a_second_recorder_does_not_take_the_file_of_the_first(self):
        first = self.start_recording(self.phases, ENDLESS)
        self.wait_for_samples()
        self.assertIn("another recorder", self.record("true", status=1).errors)
        first.send_signal(signal.SIGINT)
        self.assertRegex(self.finish_process(first), r"wrote \d+ samples")
        self.assertIn("phases", self.counts("perf.data", "comm"))

    def test_a_corrupt_copy_in_the_cache_is_replaced(self):
        self.perfx("record", "-e", "cpu-clock:u", self.phases, 1)
        (copy,) = (self.dir / ".debug").glob("**/phases/*/elf")
        copy.unlink()
        copy.write_bytes(self.phases.read_bytes()[:5000])
        self.perfx("record", "-e", "cpu-clock:u", self.phases, 1)
        self.assertEqual(copy.read_bytes(), self.phases.read_bytes())

    def test_an_archive_has_the_stacks_but_not_the_environment(self):
        for options in [], ["-z"], ["-z", "-o", "-"]:
            command = "--call-graph", "dwarf,32768", *options, self.phases, 1
            # The copy stops at an untouched page, which random placement may put below the strings.
            for _ in range(50):
                piped = self.record(*command, env={"TOKEN": "canary"}).stdout
                if options or b"TOKEN=canary" in (self.dir / "perf.data").read_bytes():
                    break
            if "-" in options:
                self.write("perf.data", piped)
            self.perfx("archive", "-o", "a.tar")
            expected = self.perfx("convert", "--to", "folded").text
            self.assertIn("main;work;solve ", expected)
            self.assertEqual(self.perfx("convert", "--to", "folded", "a.tar").text, expected)
            (self.dir / "copy").mkdir(exist_ok=True)
            run_tool("tar", "-xf", "../a.tar", "perf.data", cwd=self.dir / "copy")
            if "-" not in options:
                text = self.perf("script", "-f", "-i", "copy/perf.data", "-Fip,sym")
                self.assertIn(" main\n", text)
            if not options:
                self.assertIn(b"TOKEN=canary", (self.dir / "perf.data").read_bytes())
                self.assertNotIn(b"TOKEN=canary", (self.dir / "a.tar").read_bytes())

    @needs_tracepoints
    def test_wall_counts_a_thread_that_waits_throughout(self):
        sleeper = self.start_process("sleep", 600)
        wait_until(lambda: "(sleep) S" in Path(f"/proc/{sleeper.pid}/stat").read_text())
        busy = self.start_process(self.phases, ENDLESS)
        pids = f"{sleeper.pid},{busy.pid}"
        self.perfx("record", "-N", "--preset", "offcpu", "-p", pids, "sleep", 0.2)
        times = self.counts("perf.data", "comm", "--wall", column="period")
        self.assertEqual(times["sleep"], times["phases"])
        self.assertEqual({row["migrations"] for row in self.table("sched")}, {"-"})

    @needs_tracepoints
    def test_a_tracepoint_that_is_opened_twice_counts_once(self):
        events = ["-e", "sched:sched_switch"] * 2
        self.record_blocked_cat(*PERF_RECORD, "-o", "perf.data", "--switch-events", *events)
        (row,) = self.table("sched")
        switches = self.perf("script", "-i", "perf.data", "-F", "event").count("sched_switch")
        self.assertEqual(2 * int(row["switches"]), switches)
        self.assertEqual(row["unknown_ns"], "0")

    @needs_tracepoints
    def test_perf_sched_finds_the_kernels_functions(self):
        self.record_blocked_cat(*COMMAND, "record", "-N", "-g", "-e", "sched:sched_switch")
        self.assertRegex(self.perf("sched", "timehist"), r"pipe_read <- ")

    def test_perf_finds_the_core_of_each_cpu(self):
        self.record("true")
        self.assertRegex(self.perf("report", "--header-only", "-I"), r"CPU 0: Core ID \d")

    @unittest.skipIf(SANITIZED, "the sanitizers need descriptors of their own")
    def test_running_out_of_descriptors_leaves_no_file(self):
        for nr in itertools.count(4):
            def limit():
                resource.setrlimit(resource.RLIMIT_NOFILE, (nr, nr))

            recorder = self.start_recording("-p", os.getpid(), "true", preexec_fn=limit)
            errors = recorder.communicate()[1]
            if not recorder.returncode:
                break
            self.assertIn("too many open files", errors.lower())
            self.assertEqual(os.listdir(self.dir), [])

    def test_stacks_reach_main(self):
        for how in "fp", "dwarf":
            self.record("--call-graph", how, self.phases, 1)
            self.assertRegex(self.perf("script", "-F", "ip,sym"), r" solve\n.* work\n.* main\n")
            self.assertIn("main;work;solve ", self.perfx("convert", "--to", "folded").text)

    def test_a_pipe_holds_nothing_but_the_recording(self):
        script = f"echo noise; exec {self.phases} 1"
        done = self.perfx("record", "-e", "cpu-clock", "-o", "-", "sh", "-c", script)
        self.assertIn("noise", done.errors)
        self.write("perf.data", done.stdout)
        self.assert_perf_agrees(done.errors)

    def test_the_file_is_private_and_the_previous_one_is_kept(self):
        self.write("perf.data", "first")
        self.assertIn("cannot run 'no-such'", self.record("no-such", status=1).errors)
        self.assertEqual([path.name for path in self.dir.iterdir()], ["perf.data"])
        self.record("sh", "-c", "exit 7", status=7)
        self.assertEqual((self.dir / "perf.data.old").read_text(), "first")
        self.assertEqual((self.dir / "perf.data").stat().st_mode & 0o777, 0o600)
        self.assertFalse((self.dir / ".debug").exists())

    def record_two_builds(self, build_id):
        """Records two builds that share a path and an inode, and deletes the program."""
        program = self.dir / "program"
        for factor in 1, 4:
            built = compile_phases(self.dir / "new", f"-DSOLVE_FACTOR={factor}", f"-Wl,{build_id}")
            program.write_bytes(built.read_bytes())
            program.chmod(0o755)
            self.perfx("record", "-e", "page-faults:u", "-c1", program, 2)
        built.unlink()
        program.unlink()
        first = self.table("diff")[0]
        self.assertEqual((first["sym"], first["verdict"]), ("solve", "more"))
        return program

    def test_names_outlive_a_rebuild_and_diff_finds_the_change(self):
        program = self.record_two_builds("--build-id")
        self.assertIn("solve", self.perf("script", "-i", "perf.data.old", "-F", "ip,sym"))
        self.assertIn(str(program), self.perf("buildid-list"))

    def test_names_outlive_a_rebuild_with_no_build_id(self):
        self.record_two_builds("--build-id=none")

    def test_a_file_with_no_build_id_is_validated_by_its_content(self):
        program = compile_phases(self.dir / "program", "-Wl,--build-id=none")
        self.record(program, 1)
        self.assertIn("solve", self.perf("script", "-F", "ip,sym"))
        content = program.read_bytes()
        program.unlink()
        self.write("program", content)
        self.assertIn("solve", self.counts("perf.data", "sym"))
        self.write("program", content.replace(b"solve", b"wrong"))
        self.assertFalse({"solve", "wrong"} & set(self.counts("perf.data", "sym")))

    def test_ctrl_c_leaves_a_whole_file(self):
        recorder = self.start_recording(self.phases, ENDLESS)
        self.wait_for_samples()
        recorder.send_signal(signal.SIGINT)
        self.assert_perf_agrees(self.finish_process(recorder))

    def test_a_full_disk_leaves_a_valid_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000))

        # With --call-graph dwarf, the first write of samples is longer than the limit.
        for args in ["-g"], ["--call-graph", "dwarf,1024"]:
            recorder = self.start_recording(*args, self.phases, ENDLESS, preexec_fn=limit)
            errors = recorder.communicate()[1]
            self.assertEqual(recorder.returncode, 1)
            self.assertIn("the recording ends early", errors)
            self.assert_perf_agrees(errors, ["parse"])
            self.assertGreater((self.dir / "perf.data").stat().st_size, 40000 - 2048)

    def test_running_threads_are_recorded_until_they_end(self):
        for option, nr_threads in ("-p", 2), ("-t", 1):
            program = self.start_process(self.phases, ENDLESS, "threads")
            wait_until(lambda: len(os.listdir(f"/proc/{program.pid}/task")) == 2)
            recorder = self.start_recording(option, program.pid)
            self.wait_for_samples(nr_threads)
            program.kill()
            self.assert_perf_agrees(recorder.communicate()[1])
            self.assertEqual(len(self.counts("perf.data", "tid")), nr_threads)
            (self.dir / "perf.data").unlink()

    def test_children_are_followed_unless_told_not_to(self):
        command = ["sh", "-c", f"{self.phases} 1; true"]
        self.record(*command)
        self.assertIn("phases", self.counts("perf.data", "comm"))
        for args in ["-i"], ["-D", "600000"]:
            self.record(*args, *command)
            self.assertNotIn("phases", self.counts("perf.data", "comm"))

    def test_a_leader_samples_the_counts_of_children_too(self):
        both = f"{self.phases} 1 & {self.phases} 1; wait"
        done = self.perfx("record", "-N", "-e", "{cpu-clock,task-clock}:uS", "sh", "-c", both)
        if "cannot follow" in done.errors:
            self.skipTest("this kernel is too old")
        periods = self.counts("perf.data", "pid,event", "--comms", "phases", column="period")
        self.assertEqual(len(periods), 4)
        self.assertLess(max(periods.values()), 2**40)  # no count went backwards

    def test_lost_samples_are_counted(self):
        stall = "kill -STOP $PPID; until grep -q stopped /proc/$PPID/status; do :; done; "
        stall += f"{self.phases} 2; kill -CONT $PPID"
        # A buffer of one page has room for a single sample of this size.
        options = "-m", 1, "--call-graph", f"dwarf,{resource.getpagesize() // 2}"
        lost = re.search(r"lost (\d+) samples", self.record(*options, "sh", "-c", stall).errors)[1]
        self.assertIn(f"Total Lost Samples: {lost}\n", self.perfx("report").text)

    def test_groups_and_switches(self):
        events = "-e", "cpu-clock:u,pair{faults,minor-faults}:u"
        self.record_blocked_cat(*COMMAND, "record", "-N", *events, "--switch-events")
        self.assertIn("pair{faults,minor-faults}", self.perf("evlist", "-g"))
        self.assertIn("PERF_RECORD_SWITCH OUT", self.perf("script", "--show-switch-events"))

    @needs_tracepoints
    def test_tracepoints_with_a_glob_and_a_filter(self):
        events = ["-N", "-e", TRACEPOINT + "*", "-e", "syscalls:sys_enter_read"]
        copy = "dd if=/dev/zero of=/dev/null bs=77 count=50 status=none".split()
        for output in "perf.data", "-":
            done = self.perfx("record", *events, "--filter", "count == 77", "-o", output, *copy)
            if done.stdout:
                self.write("perf.data", done.stdout)
            # perf prints the bare fields of a format that its libtraceevent cannot parse.
            self.assertEqual(len(re.findall("count(: 0x0000004d|=77)", self.perf("script"))), 100)
            counts = self.counts("perf.data", "event")
            self.assertEqual(counts, {TRACEPOINT: 50, "syscalls:sys_enter_read": 50})

    @needs_tracepoints
    def test_what_comes_while_a_ring_is_read_is_kept(self):
        copy = "dd if=/dev/zero of=/dev/null bs=1 count=100000 status=none".split()
        errors = self.perfx("record", "-N", "-m", "256K", "-e", TRACEPOINT, *copy).errors
        self.assertEqual(sum(map(int, re.findall(r"(\d+) sample", errors))), 100000)

    @unittest.skipIf(can_open("branches:u", "-b"), "this machine records branches")
    def test_pgo_never_takes_a_timer(self):
        done = self.perfx("record", "--preset", "pgo", "true", status=1)
        self.assertIn("a timer cannot stand in", done.errors)

    @unittest.skipIf(can_open("instructions:u"), "this machine has a PMU")
    def test_without_a_pmu_it_says_that_it_takes_a_timer(self):
        self.assertIn("sampling with cpu-clock", self.perfx("record", "-N", "true").errors)
