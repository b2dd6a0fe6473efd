# SPDX-License-Identifier: GPL-2.0-only
"""A name or a count never comes from a file other than the one that ran."""

import os
import time

import recording as r
from binaries import HERE, Image, addresses, link, source
from jitdump import CODE
from profiles import Profile, number
from test_jit import JitCase
from test_kernel_symbols import SLIDE, KernelCase


class Rebuilds(KernelCase):
    def build(self, *names):
        return Image(link(self.dir / "libx.so", source(*names), "-g", "-Wl,--build-id=none"))

    def record(self, image, age_seconds):
        """A recording by perf, with no wall clock, that was made so long ago and copied now."""
        now = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW) - int(age_seconds * 1e9)
        recording = r.Recording(**HERE, version="6.1")
        recording.event(fields=r.DEFAULT_FIELDS | r.BRANCH_STACK, branch_type=8)
        image.map(recording, time=now)
        branches = [(image.at("inner"), image.at("outer") - 1, 0)]
        recording.sample(image.at("inner"), time=now + 1, branches=branches)
        return self.write("perf.data", recording)

    def test_a_binary_that_is_older_than_the_samples_is_used(self):
        self.assert_named(self.record(self.build("outer", "inner"), 0), {"inner": 1})

    def test_a_copy_of_the_recording_does_not_vouch_for_a_rebuilt_binary(self):
        image = self.build("outer", "inner")
        path = self.record(image, 5 + time.monotonic() / 1000)
        self.assert_rejected(path, "has changed since it was recorded")
        done = self.perfx("lbr", "--binary", image.path, "--format", "bolt", "-o", "out", status=1)
        self.assertIn("is not the build that ran", done.errors)
        self.assertFalse((self.dir / "out").exists())
        profile = Profile(self.perfx("convert", "--to", "pprof").stdout)
        self.assertEqual(number(profile.mappings[0], "has_functions"), 1)

    def test_a_truncated_kallsyms_names_nothing_past_its_end(self):
        vmlinux = self.vmlinux()
        lines = self.kallsyms(vmlinux).read_text().splitlines(keepends=True)
        last = next(i for i, line in enumerate(lines) if line.endswith(" schedule\n"))
        self.assertIn(f"{addresses(vmlinux)['schedule'] + SLIDE:x}", lines[last])
        self.write("kallsyms", lines[0].replace("_text", "_stext") + "".join(lines[: last + 1]))
        recording = self.recording(vmlinux, names={"head": 1, "vfs_read": 2})
        counts, errors = self.report(recording, "--kallsyms", "kallsyms")
        self.assertEqual(counts, {"head": 1, None: 2})
        self.assertIn("truncated", errors)


class Processes(JitCase):
    def test_a_map_that_was_written_after_the_process_ended_is_rejected(self):
        path = self.perf_map(f"{CODE:x} 10 run\n")
        recording = self.recording((5, 0))
        recording.exit(self.pid, time=6)
        data = self.write("perf.data", recording)
        self.assert_named(data, {"run": 1})
        os.utime(path, (time.time() + 600,) * 2)
        self.assert_rejected(data, "another process with the same pid")

    def test_a_forked_jit_has_the_names_of_its_parent(self):
        self.perf_map(f"{CODE:x} 10 run\n")
        recording, child = self.recording((5, 0)), self.pid + (1 << 22)
        recording.fork(child, self.pid, time=6)
        recording.sample(CODE, pid=child, time=7)
        self.assert_named(recording, {"run": 2})
