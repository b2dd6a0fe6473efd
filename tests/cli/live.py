# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of commands on live targets share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import COMMAND, EMULATED, PROGRAMS, TIMEOUT_SECONDS, Case, run_tool

# perf takes a second to stop its thread for BPF events.
PERF_RECORD = "perf", "record", "-N", "--no-bpf-event"


def can_open(event, *options, **how):
    """Whether perf can record `event`."""
    command = [*PERF_RECORD, "-B", "-o", "-", "-e", event, *options, "true"]
    return not EMULATED and not subprocess.run(command, capture_output=True, **how).returncode


needs_timer = unittest.skipUnless(can_open("cpu-clock:u"), "this machine does not allow sampling")
needs_tracepoints = unittest.skipUnless(
    can_open("syscalls:sys_enter_getsid"), "opening tracepoints needs root"
)
UPROBE_EVENTS = Path("/sys/kernel/tracing/uprobe_events")
needs_uprobes = unittest.skipIf(
    EMULATED or not os.access(UPROBE_EVENTS, os.W_OK), "uprobes need root and tracefs"
)


def list_probes(program):
    return [line for line in UPROBE_EVENTS.read_text().splitlines() if str(program) in line]


class LiveCase(Case):
    @classmethod
    def compile_program(cls, name, *flags):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        path = Path(directory.name) / name
        run_tool("cc", "-O0", "-g", "-pthread", "-o", path, PROGRAMS / f"{name}.c", *flags)
        return path

    def start_process(self, *command, **how):
        """Start a process with pipes for its three streams. It is killed after the test."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        how = {"cwd": self.dir, "env": self.get_environment(), "text": True, **streams, **how}
        process = self.enterContext(subprocess.Popen(list(map(str, command)), **how))
        self.addCleanup(process.kill)
        return process

    def start_perfx(self, *args, **how):
        return self.start_process(*COMMAND, *args, **how)

    def finish_process(self, process):
        """Close its input, expect the status 0, and return its standard error."""
        errors = process.communicate(timeout=TIMEOUT_SECONDS)[1]
        self.assertEqual(process.returncode, 0, errors)
        return errors


def request_events(process, count):
    """Have tests/programs/sequence.c make `count` more events, and wait for them."""
    print(count, file=process.stdin, flush=True)
    return int(process.stdout.readline())
