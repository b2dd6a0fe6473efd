# SPDX-License-Identifier: GPL-2.0-only
"""What the command-line tests share: running perfx, and a scratch directory for each test."""

import csv
import os
import shlex
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
PROGRAMS = ROOT / "tests" / "programs"
PERFX = os.getenv("PERFX", str(ROOT / "build" / "perfx"))
COMMAND = [*shlex.split(os.getenv("PERFX_EMULATOR", "")), PERFX]
EMULATED = len(COMMAND) > 1
SANITIZED = bool(os.getenv("PERFX_SANITIZE"))
# GCC has no option that names a linker of one version.
USE_LLD = ["-fuse-ld=lld", "-B/usr/lib/llvm-22/bin"]
# The cache then lies under HOME, which is the scratch directory.
os.environ.pop("XDG_CACHE_HOME", None)
# A sanitizer's finding must not pass for one of perfx's own statuses.
SANITIZER_OPTIONS = {f"{name}SAN_OPTIONS": "exitcode=66" for name in ("A", "UB", "T")}
# Only a test that fails reaches this timeout, however loaded the machine is.
TIMEOUT_SECONDS = 300


def run_tool(*args, **how):
    """Run another program, which must succeed, and return its output."""
    done = subprocess.run(list(map(str, args)), capture_output=True, errors="replace", **how)
    if done.returncode:
        raise AssertionError(f"{args} gave status {done.returncode}:\n{done.stderr}")
    return done.stdout


def wait_until(condition):
    """Call `condition`, at growing intervals, until its result is true, and return that."""
    deadline, delay = time.monotonic() + TIMEOUT_SECONDS, 0.005
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timeout after {TIMEOUT_SECONDS} s"
        time.sleep(delay)
        delay = min(1.5 * delay, 0.2)
    return result


def parse_tsv(text):
    return list(csv.DictReader(text.split("\n"), delimiter="\t", quoting=csv.QUOTE_NONE))


def total(rows, column):
    return sum(int(row[column]) for row in rows)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)

    def get_environment(self, **variables):
        return {**os.environ, **SANITIZER_OPTIONS, "HOME": str(self.dir), **variables}

    def perfx(self, *args, status=0, stdin=None, env=None):
        """Run perfx in the scratch directory. The result has .stdout (bytes), .text and .errors."""
        done = subprocess.run(
            [*COMMAND, *map(str, args)],
            input=stdin,
            stdin=subprocess.DEVNULL if stdin is None else None,
            capture_output=True,
            cwd=self.dir,
            env=self.get_environment(**env or {}),
            timeout=TIMEOUT_SECONDS,
        )
        done.text = done.stdout.decode(errors="replace")
        done.errors = done.stderr.decode(errors="replace")
        if status is not None:
            self.assertEqual(done.returncode, status, done.errors)
        return done

    def table(self, *args, **how):
        """Run perfx with --format tsv, and return a dict for each row."""
        return parse_tsv(self.perfx(*args, "--format", "tsv", **how).text)

    def counts(self, recording, keys, *args, column="samples", **how):
        """A flat report, as a dict from the keys' values to one column."""
        flat = ["report", "-i", recording, "--no-children", "-g", "none", "--sort", keys]
        names = keys.split(",")
        return {
            tuple(row[name] for name in names) if len(names) > 1 else row[keys]: int(row[column])
            for row in self.table(*flat, *args, **how)
        }

    def program(self, name):
        """perfx as one executable of this name, for other programs to run."""
        path = self.write(name, f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
        path.chmod(0o755)
        return path

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else bytes(content))
        return path
