# SPDX-License-Identifier: GPL-2.0-only
"""The options of perfx record for long recordings. perf reads what they write."""

import os
import re
import signal
import unittest
from pathlib import Path

from harness import Case, run_tool, wait_until
from live import LiveCase, needs_tracepoints, request_events

EVENT = "syscalls:sys_enter_getsid"


class Mistakes(Case):
    def test_are_named_and_leave_no_file(self):
        for args, words in (
            (["--switch-output=5"], "bad value '5' for --switch-output"),
            (["--switch-output=0s"], "bad value '0s'"),
            (["--switch-output=99999999999d"], "bad value"),
            (["--switch-output", "-o", "-"], "need a regular file"),
            (["--switch-output=1M", "--overwrite"], "give --switch-output a time"),
            (["--switch-max-files", "2"], "does not apply without --switch-output"),
            (["--control", "pipe:x"], "bad value 'pipe:x'"),
            (["--control", "fd:99"], "descriptor 99 for --control is not open"),
            (["--control", "fifo:/dev/null"], "is not a FIFO"),
            (["-D", "-1"], "it needs --control"),
            (["--realtime", "100"], "bad real-time priority"),
            (["--call-graph", "dwarf,defer"], "bad call graph"),
        ):
            with self.subTest(args):
                self.assertIn(words, self.perfx("record", *args, "true", status=2).errors)
                self.assertEqual(list(self.dir.iterdir()), [])


@needs_tracepoints
class LongRecordings(LiveCase):
    @classmethod
    def setUpClass(cls):
        cls.sequence = cls.compile_program("sequence")

    def start_recorder(self, *args, **how):
        return self.start_perfx("record", "-N", "-e", EVENT, *args, self.sequence, **how)

    def start_controlled_recorder(self, *args):
        for name in "commands", "acks":
            os.mkfifo(self.dir / name)
        self.commands = self.enterContext(open(self.dir / "commands", "r+b", buffering=0))
        self.acks = self.enterContext(open(self.dir / "acks", "r+b", buffering=0))
        return self.start_recorder("--control", "fifo:commands,acks", *args)

    def send_command(self, command):
        self.commands.write(f"{command}\n".encode())
        self.assertEqual(self.acks.read(5), b"ack\n\0")

    def read_numbers(self, path="perf.data"):
        """The events' numbers in time order, on which perf and perfx must agree."""
        args = "script", "-i", path, "-F", "comm,trace"
        results = [
            [int(number, 16) for number in re.findall(r"sequence pid: 0x(\w+)", text)]
            for text in (run_tool("perf", *args, cwd=self.dir), self.perfx(*args).text)
        ]
        self.assertEqual(*results)
        return results[0]

    def list_files(self):
        return sorted(self.dir.glob("perf.data." + "[0-9]" * 16))

    def test_control_turns_sampling_on_and_off(self):
        recorder = self.start_controlled_recorder("-D", "-1")
        for command in "ping", "enable", "disable", f"enable {EVENT}", "frobnicate":
            self.send_command(command)
            request_events(recorder, 10)
        self.send_command("stop")
        self.assertEqual(self.read_numbers(), [*range(10, 20), *range(30, 50)])
        self.assertIn("unknown command 'frobnicate'", self.finish_process(recorder))

    def test_control_takes_descriptors(self):
        (commands, sender), (receiver, acks) = os.pipe(), os.pipe()
        for descriptor in commands, receiver, acks:
            self.addCleanup(os.close, descriptor)
        control = f"--control=fd:{commands},{acks}"
        recorder = self.start_recorder(control, pass_fds=(commands, acks))
        request_events(recorder, 3)
        os.write(sender, b"disable")
        os.close(sender)
        self.assertEqual(os.read(receiver, 5), b"ack\n\0")
        request_events(recorder, 3)
        self.finish_process(recorder)
        self.assertEqual(self.read_numbers(), [0, 1, 2])

    def test_each_file_of_a_series_is_complete_by_itself(self):
        recorder = self.start_controlled_recorder("--switch-output", "-z", "-g")
        request_events(recorder, 100)
        self.send_command("snapshot")
        request_events(recorder, 200)
        recorder.send_signal(signal.SIGUSR2)
        wait_until(lambda: len(self.list_files()) == 2)
        request_events(recorder, 300)
        self.finish_process(recorder)
        files = self.list_files()
        expected = [list(range(*ends)) for ends in ((0, 100), (100, 300), (300, 600))]
        self.assertEqual(list(map(self.read_numbers, files)), expected)
        self.assertFalse((self.dir / "perf.data").exists())
        self.assertEqual(self.perfx("script", "-i", files[2]).text.count(" syscall+"), 300)

    def test_a_size_or_a_time_switches_and_old_files_are_deleted(self):
        recorder = self.start_recorder("--switch-output=16K", "--switch-max-files=1")
        request_events(recorder, 1)
        # If it drained in the middle of these events, the rest could cause a second switch.
        recorder.send_signal(signal.SIGSTOP)
        os.waitpid(recorder.pid, os.WUNTRACED)
        request_events(recorder, 399)
        recorder.send_signal(signal.SIGCONT)
        wait_until(self.list_files)
        request_events(recorder, 5)
        self.assertGreaterEqual(self.finish_process(recorder).count("wrote"), 2)
        (last,) = self.list_files()
        self.assertEqual(self.read_numbers(last), list(range(400, 405)))
        last.unlink()
        recorder = self.start_recorder("--switch-output=1s", "--all-user")
        wait_until(self.list_files)
        self.finish_process(recorder)

    def test_overwrite_keeps_the_newest_samples_once(self):
        recorder = self.start_controlled_recorder("--overwrite", "--switch-output", "-m", "64K")
        request_events(recorder, 20000)
        self.send_command("snapshot")
        request_events(recorder, 7)
        self.finish_process(recorder)
        first, second = map(self.read_numbers, self.list_files())
        self.assertEqual(first[-500:], list(range(19500, 20000)))
        self.assertLessEqual(len(first), os.cpu_count() * 65536 // 64)
        self.assertEqual(first, sorted(set(first)))
        self.assertEqual(second, list(range(20000, 20007)))

    def test_several_threads_drain_and_compress_in_order(self):
        recorder = self.start_recorder("--drain-threads", 4, "-z")
        for _ in range(3):
            request_events(recorder, 15000)
        self.finish_process(recorder)
        self.assertEqual(self.read_numbers(), list(range(45000)))

    def test_the_fields_of_memory_and_cgroups_are_requested(self):
        options = "--phys-data --data-page-size --code-page-size --all-cgroups -d".split()
        self.perfx("record", "-N", "-e", "page-faults:u", "-c", 1, *options, "true")
        args = "script", "-F", "addr,phys_addr,data_page_size,code_page_size"
        text = run_tool("perf", *args, cwd=self.dir)
        self.assertEqual(self.perfx(*args).text.split(), text.split())
        self.assertRegex(text, r" \d+K")
        own_cgroups = re.findall(r"(?m)^\d+:[^:]*:(.*)", Path("/proc/self/cgroup").read_text())
        (cgroup,) = set(self.perfx("script", "-F", "cgroup").text.split())
        self.assertIn(cgroup, own_cgroups)

    def test_deferred_call_chains_reach_user_code(self):
        args = "record", "-N", "-e", EVENT, "--call-graph", "fp,defer", self.sequence
        done = self.perfx(*args, stdin=b"20\n", status=None)
        if "cannot defer" in done.errors:
            self.skipTest("this kernel does not defer call chains")
        self.assertRegex(self.perfx("report", "--stats").text, r"CALLCHAIN_DEFERRED\D+20\b")
        self.assertEqual(self.perfx("script").text.count(" syscall+"), 20)

    @unittest.skipIf(os.system("chrt -f 1 true 2>/dev/null"), "SCHED_FIFO is not allowed")
    def test_realtime_applies_to_the_recorder_but_not_to_the_command(self):
        recorder = self.start_recorder("--realtime", 7)
        request_events(recorder, 1)
        tasks = Path(f"/proc/{recorder.pid}/task")
        priorities = [os.sched_getparam(int(task.name)).sched_priority for task in tasks.iterdir()]
        self.assertGreaterEqual(priorities.count(7), 2)
        command = int((tasks / str(recorder.pid) / "children").read_text())
        self.assertEqual(os.sched_getscheduler(command), os.SCHED_OTHER)
        self.finish_process(recorder)
