# SPDX-License-Identifier: GPL-2.0-only
"""perfx trace: against strace on live processes, and against a model on written recordings."""

import random
import re
import subprocess
from collections import Counter, defaultdict

import recording as r
from harness import DATA, TIMEOUT_SECONDS, Case, parse_tsv, run_tool, wait_until
from live import LiveCase, needs_tracepoints, request_events

SWITCH, SWITCH_OUT, PREEMPTED, CONTEXT_SWITCH_FLAG = 14, 1 << 13, 1 << 14, 26


class SyscallRecording(r.Recording):
    """The two raw_syscalls tracepoints, and context switches."""

    def __init__(self, order="<", **strings):
        super().__init__(order, **strings)
        number, shown = r.format_field("long id", 8, 8), '"NR %ld", REC->id'
        arguments = r.format_field("unsigned long args[6]", 16, 48)
        formats = {
            "raw_syscalls:sys_enter": (number + arguments, shown),
            "raw_syscalls:sys_exit": (number + r.format_field("long ret", 16, 8), shown),
        }
        self.tracepoints(formats, flags=[CONTEXT_SWITCH_FLAG])

    def enter(self, time, tid, number, *args):
        raw = self.pack("8q", 0, number, *args, *[0] * (6 - len(args)))
        self.sample(1, 1, tid, time, raw=raw)

    def leave(self, time, tid, number, result):
        self.sample(1, 1, tid, time, event=1, raw=self.pack("3q", 0, number, result))

    def switch(self, time, tid, misc):
        self.sideband(SWITCH, b"", misc, 1, tid, time)


class Recordings(Case):
    def trace(self, recording, *args):
        return self.perfx("trace", "-i", self.write("perf.data", recording), "-o", "-", *args).text

    def test_the_summary_equals_a_model(self):
        generator, recording = random.Random(1), SyscallRecording()
        durations, errors, blocked = defaultdict(list), Counter(), Counter()
        for tid in range(1, 4):
            time = 1
            for _ in range(300):
                number, name = generator.choice([(0, "read"), (1, "write"), (202, "futex")])
                key, result = (str(tid), name), generator.choice([0, 5, -2, -11, -4096])
                wait, misc = generator.randrange(1, 9999), generator.choice([0, PREEMPTED])
                recording.enter(time, tid, number)
                recording.switch(time + 1, tid, SWITCH_OUT | misc)
                recording.switch(time + 1 + wait, tid, 0)
                recording.leave(time + 3 + wait, tid, number, result)
                durations[key].append(3 + wait)
                errors[key] += result in (-2, -11)
                blocked[key] += 0 if misc else wait
                time += wait + 10
        rows = parse_tsv(self.trace(recording, "-s", "--summary-mode=thread", "--format=tsv"))
        columns = "count errors total_ns blocked_ns p50_ns max_ns".split()
        actual = {(row["tid"], row["syscall"]): [int(row[c]) for c in columns] for row in rows}
        expected = {
            key: [len(all), errors[key], sum(all), blocked[key], all[(len(all) - 1) // 2], all[-1]]
            for key, all in ((key, sorted(values)) for key, values in durations.items())
        }
        self.assertEqual(actual, expected)
        rows = parse_tsv(self.trace(recording, "-s", "--format=tsv"))
        self.assertEqual(sum(int(row["count"]) for row in rows), 900)
        self.assertEqual(len(rows), 3)
        for row in rows:
            names = dict(item.split(":") for item in row["error_names"].split(","))
            self.assertEqual(set(names), {"ENOENT", "EAGAIN"})
            self.assertEqual(sum(map(int, names.values())), int(row["errors"]))

    def test_lines_stay_in_time_order(self):
        recording = SyscallRecording()
        recording.comm("app")
        recording.comm("other", tid=2)
        recording.leave(1_000_000, 1, 59, 0)
        recording.enter(2_000_000, 1, 0, 3, 0x1000, 64)
        recording.enter(3_000_000, 2, 3, -1)
        recording.leave(3_002_000, 2, 3, -9)
        recording.leave(7_000_000, 1, 0, -512)
        recording.enter(8_000_000, 1, 3, 4)
        recording.lost(5, time=9_000_000)
        recording.leave(10_000_000, 1, 3, 0)
        recording.enter(11_000_000, 1, 999, 1)
        recording.exit(1, time=12_000_000)
        read = "read(fd: 3, buf: 0x1000, count: 64)"
        self.assertEqual(
            self.trace(recording).splitlines(),
            [
                "     0.000 (         ): app/1 ... [continued]: execve() = 0",
                f"     1.000 (         ): app/1 {read} ...",
                "     2.000 ( 0.002 ms): other/2 close(fd: -1) = -1 EBADF (Bad file descriptor)",
                f"     6.000 ( 5.000 ms): app/1 ... [continued]: {read} = -1 ERESTARTSYS"
                " (internal to the kernel)",
                "     7.000 (         ): app/1 close(fd: 4) = ?",
                "     8.000 (         ): LOST 5 events",
                "     9.000 (         ): app/1 ... [continued]: close() = 0",
                "    10.000 (         ): app/1 syscall_999(arg0: 0x1, arg1: NULL, arg2: NULL,"
                " arg3: NULL, arg4: NULL, arg5: NULL) = ?",
            ],
        )
        for args, expected in (
            (["--duration", 1], ["read"]),
            (["--failure"], ["close", "read"]),
            (["-e", "!close,exec*,syscall_999"], ["read"]),
            (["-e", "close,read", "--filter", "fd < 0 || count & 0x40"], ["close", "read"]),
            (["-e", "close", "--filter", '!(ret == 0) && COMM ~ "oth*"'], ["close"]),
            (["--tid", 2], ["close"]),
            (["--max-events", 2], ["execve", "close"]),
        ):
            with self.subTest(args):
                rows = parse_tsv(self.trace(recording, "--format=tsv", *args))
                self.assertEqual([row["event"] for row in rows], expected)

    def test_aarch64_has_its_own_numbers_and_flags(self):
        recording = SyscallRecording(">", arch="aarch64")
        recording.enter(1, 1, 56, -100, 0x10, 0o40001, 0o644)
        recording.leave(2, 1, 56, 3)
        expected = "openat(dfd: CWD, filename: 0x10, flags: WRONLY|DIRECTORY, mode: 0644) = 3"
        self.assertIn(expected, self.trace(recording))

    def test_tracepoints_are_filtered_as_perf_prints_them(self):
        data = (DATA / "trace" / "sched.data.xz").read_bytes()
        script = run_tool("xzcat", DATA / "trace" / "sched.txt.xz")
        expected = re.findall(r"sched:sched_waking: +(comm=k\S+ pid=\d+)", script)
        text = self.trace(data, "-e", "sched:sched_waking", "--filter", "comm ~ k* && pid > 0")
        self.assertEqual(re.findall(r"sched:sched_waking\((\S+ \S+)", text), expected)
        self.assertGreater(len(expected), 0)

    def test_mistakes_are_named(self):
        file = "-i", DATA / "trace" / "sched.data.xz"
        for args, status, words in (
            (["-e", "read"], 2, "nothing to trace"),
            (["-e", "read", "--filter", "size > 1", "true"], 2, "has no parameter 'size'"),
            (["-e", "read", "--filter", "fd = 1", "true"], 2, "syntax error"),
            (["-e", "read", "--filter", "!" * 999, "true"], 2, "at most 256 terms"),
            (["--filter", "fd == 1", "true"], 2, "must follow the -e"),
            (["-e", "!wirte", "true"], 2, "no system call"),
            (["-e", "wirte", "true"], 1, "unknown event 'wirte'"),
            ([*file, "-s"], 1, "no entries and exits of system calls"),
            ([*file, "-e", "irq:none"], 1, "no such event was recorded"),
            ([*file, "-e", "sched:sched_waking", "--filter", "x == 1"], 2, "no field 'x'"),
            ([*file, "-m", "1M"], 2, "option '-m' does not apply to a recording"),
        ):
            with self.subTest(args):
                self.assertIn(words, self.perfx("trace", *args, status=status).errors)


@needs_tracepoints
class Live(LiveCase):
    @classmethod
    def setUpClass(cls):
        cls.syscalls = cls.compile_program("syscalls")
        cls.sequence = cls.compile_program("sequence")

    def trace_summary(self, *command):
        text = self.perfx("trace", "-s", "--format=tsv", "-o", "-", *command).text
        return {row["syscall"]: row for row in parse_tsv(text)}

    def test_counts_equal_those_of_strace(self):
        strace = ["strace", "-f", "-c", "-U", "calls,errors,name", "-o", self.dir / "strace.txt"]
        subprocess.run([*strace, self.syscalls, "200"])
        rows = re.findall(r"^ *(\d+) +(\d*) +(\w+)$", (self.dir / "strace.txt").read_text(), re.M)
        expected = {name: (int(count), int(errors or 0)) for count, errors, name in rows}
        summary = self.trace_summary(self.syscalls, 200)
        actual = {name: (int(row["count"]), int(row["errors"])) for name, row in summary.items()}
        # The scheduler decides whether pthread_join() waits, and whether a sleep is repeated.
        for name in "futex", "clock_nanosleep", "getrusage", "total":
            for counts in expected, actual:
                counts.pop(name, None)
        self.assertEqual(actual, expected)
        self.assertEqual(summary["chdir"]["error_names"], "ENOENT:7,ENOTDIR:1")
        self.assertGreater(int(summary["clock_nanosleep"]["blocked_ns"]), 0)
        self.assertEqual(summary["getsid"]["blocked_ns"], "0")

    def test_arguments_have_types_and_calls_have_chains(self):
        events = "chdir,openat,mmap,kill,getsid,rt_sigreturn,sched:sched_process_exit"
        text = self.perfx("trace", "-e", events, "-g", self.syscalls, 1).errors
        path = r'(0x\w+|"missing \\"")'
        self.assertEqual(len(re.findall(rf"chdir\(filename: {path}\) = -1 ENOENT", text)), 7)
        self.assertIn("flags: RDWR|CREAT|CLOEXEC|NOFOLLOW, mode: 0640) = 3", text)
        self.assertRegex(text, r"len: 12288, prot: READ\|WRITE, flags: PRIVATE\|ANON.* = 0x")
        self.assertRegex(text, r"kill\(pid: \d+, sig: USR1\) = 0")
        self.assertEqual(text.count("rt_sigreturn() = 0"), 1)
        self.assertEqual(len(re.findall(r"getsid.* = \d+\n +syscall \(.*libc", text)), 2)
        self.assertEqual(text.count("sched:sched_process_exit(comm=syscalls"), 3)
        self.assertNotIn("close(", text)

    def test_a_recording_gives_the_same_counts(self):
        events = "-e", "raw_syscalls:*", "-e", "syscalls:sys_*_getsid"
        self.perfx("record", "-N", *events, self.syscalls, 9, status=3)
        summary = self.trace_summary("-i", "perf.data")
        self.assertEqual((summary["getsid"]["count"], summary["chdir"]["errors"]), ("18", "8"))
        self.assertEqual(summary["getsid"]["blocked_ns"], "-")

    def test_events_appear_while_the_target_runs(self):
        filter = "--filter", "pid >= 2"
        tracer = self.start_perfx("trace", "-e", "getsid", *filter, "-o", "log", self.sequence)
        request_events(tracer, 3)
        wait_until(lambda: "getsid(pid: 2)" in (self.dir / "log").read_text())
        self.finish_process(tracer)
        self.assertEqual((self.dir / "log").read_text().count("\n"), 1)

    def test_a_limit_ends_the_command(self):
        args = "-e", "syscalls:sys_enter_getsid", "--filter", "pid > 4", "--max-events", 2
        tracer = self.start_perfx("trace", *args, self.sequence)
        print(9, file=tracer.stdin, flush=True)
        self.assertEqual(tracer.wait(TIMEOUT_SECONDS), 0)
        self.assertEqual(re.findall(r"pid: 0x0*(\d)", tracer.stderr.read()), ["5", "6"])

    def test_a_command_does_not_run_after_a_mistake(self):
        self.assertIn("cannot run", self.perfx("trace", "-s", "./missing", status=1).errors)
        self.perfx("trace", "-e", "close", "-o", "nowhere/log", "touch", "file", status=1)
        self.assertEqual(list(self.dir.iterdir()), [])

    def test_script_shows_the_events_of_a_live_pipe(self):
        target = self.start_process(self.sequence)
        event = "syscalls:sys_enter_getsid"
        recorder = self.start_perfx("record", "-N", "-e", event, "-o", "-", "-p", target.pid)
        with open(self.dir / "log", "w") as log:
            script = self.start_perfx("script", stdin=recorder.stdout, stdout=log)
        wait_until(lambda: request_events(target, 1) and event in (self.dir / "log").read_text())
        last = request_events(target, 1) - 1
        wait_until(lambda: f"pid: 0x{last:08x}" in (self.dir / "log").read_text())
        self.finish_process(target)
        self.assertEqual((recorder.wait(TIMEOUT_SECONDS), script.wait(TIMEOUT_SECONDS)), (0, 0))
