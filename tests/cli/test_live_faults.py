# SPDX-License-Identifier: GPL-2.0-only
"""However a live command ends, it leaves no probe and no raw terminal, and it does not hang."""

import os
import resource
import shutil
import signal
import unittest

from harness import TIMEOUT_SECONDS, wait_until
from live import LiveCase, list_probes, needs_timer, needs_uprobes, request_events
from terminal import TerminalCase
from test_faults import NATIVE, SCARCITY_MESSAGE, FaultCase

# Each is followed by an event, and then by "--" and a command.
COMMANDS = ["record -N -e", "stat -e", "stat record -e", "top -e", "trace -e", "latency"]
# These print while their command runs.
PRINTERS = ["stat -I 10 -e", "top -d 0.1 -e", "trace -e"]


@needs_uprobes
class Probes(FaultCase, LiveCase):
    @classmethod
    def setUpClass(cls):
        cls.sequence = cls.compile_program("sequence")

    def setUp(self):
        super().setUp()
        self.target = shutil.copy(self.sequence, self.dir)
        self.event = f"uprobe:{self.target}:emit_numbers"

    def start_command(self, command, *options, **how):
        arguments = *command.split(), self.event, *options, "--", self.target
        return self.start_perfx(*arguments, **how)

    def test_no_signal_leaves_a_probe(self):
        # The first three are requests to stop, after which the result is written.
        signals = "INT TERM HUP QUIT USR1 ALRM".split()
        for index, command in enumerate(COMMANDS):
            for name in signals[index % 3 :: 3]:
                with self.subTest(command=command, signal=name):
                    number = signal.Signals[f"SIG{name}"]
                    process = self.start_command(command)
                    request_events(process, 1)
                    resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
                    process.send_signal(number)
                    status = process.wait(TIMEOUT_SECONDS)
                    self.assertEqual(list_probes(self.target), [])
                    if name in signals[3:]:
                        self.assertEqual(status, -number)
                    else:
                        self.assertRegex("".join(process.communicate()), "emit_numbers|wrote")

    def test_a_signal_before_the_command_starts_leaves_no_probe(self):
        # perfx blocks in opening the FIFO.
        os.mkfifo(self.dir / "fifo")
        process = self.start_command("stat -e", "-o", "fifo")
        wait_until(lambda: list_probes(self.target))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(TIMEOUT_SECONDS), -signal.SIGINT)
        self.assertEqual(list_probes(self.target), [])

    def test_an_output_that_fails_ends_the_command(self):
        read_end, write_end = os.pipe()
        os.close(read_end)
        self.addCleanup(os.close, write_end)
        for command in PRINTERS:
            for path, cause in ("/dev/full", "No space left"), (f"/dev/fd/{write_end}", "Broken"):
                with self.subTest(command=command, path=path):
                    process = self.start_command(command, "-o", path, pass_fds=[write_end])
                    print(1, file=process.stdin, flush=True)
                    self.assertEqual(process.wait(TIMEOUT_SECONDS), 1)
                    self.assertIn(cause, process.stderr.read())
                    self.assertEqual(list_probes(self.target), [])

    @unittest.skipUnless(NATIVE, "sanitizers preload nothing")
    def test_a_failed_allocation_leaves_no_probe(self):
        for command in COMMANDS:
            arguments = *command.split(), self.event, "--", self.target
            for done in self.run_with_failures("malloc", 3, *arguments):
                self.assertEqual(list_probes(self.target), [], command)
                if done.returncode:
                    self.assertRegex(done.errors, SCARCITY_MESSAGE)


@needs_timer
class Recordings(FaultCase):
    def test_a_full_disk_keeps_the_older_recording(self):
        for command in "stat record -e faults", "mem record -N -e faults":
            self.write("perf.data", "older")
            limits = {resource.RLIMIT_FSIZE: 200}
            child = self.start(*command.split(), "true", limits=limits)
            self.assertIn(b"cannot write", child.communicate()[1])
            self.assertEqual(child.returncode, 1)
            self.assertIn(b"older", [path.read_bytes() for path in self.dir.glob("perf.data*")])


@needs_timer
class Terminal(TerminalCase, LiveCase):
    def test_no_signal_leaves_top_on_the_screen(self):
        target = self.start_process("cat")
        for number, status in (signal.SIGTERM, 0), (signal.SIGUSR1, 128 + signal.SIGUSR1):
            self.start("top", "-e", "cpu-clock:u", "-p", str(target.pid))
            self.wait_for_text("? help")
            os.kill(int((self.dir / "pid").read_text()), number)
            self.assert_restored(status)
