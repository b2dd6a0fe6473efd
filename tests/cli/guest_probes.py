# SPDX-License-Identifier: GPL-2.0-only
"""Probes in QEMU guests: against perf probe and perf ftrace latency, and with known arguments."""

import os
import re
from pathlib import Path

from harness import PERFX, PROGRAMS, ROOT, USE_LLD, Case, parse_tsv, run_tool


class Guest(Case):
    def read(self, name):
        return (self.dir / name).read_text()

    def read_table(self, name):
        return parse_tsv(self.read(name))

    def check_arguments(self):
        own, perfs = self.read("own-events"), self.read("perf-events")
        for field in "count", "retval":
            values = re.findall(rf"{field}=(\S+)", own)
            self.assertEqual(values, re.findall(rf"{field}=(\S+)", perfs))
            self.assertEqual(values.count("777"), 50)
        self.assertEqual(own.count(f'name="null" i_rdev={1 << 20 | 3}'), 50)
        (row,) = self.read_table("latency-of-perf")
        self.assertEqual(int(row["count"]), perfs.count("retval="))

    def check_latency(self):
        buckets = re.findall(r"(\d+) - (\d+) +ms \| +([1-9]\d*)", self.read("perf-latency"))
        (row,) = self.read_table("own-latency")
        self.assertEqual(int(row["count"]), sum(int(count) for *_, count in buckets))
        low, high, _ = max(buckets, key=lambda bucket: int(bucket[2]))
        # perf 6.1 labels a bucket with half of its bounds, and its "ms" is 1024 us.
        scaled_median = int(row["p50_ns"]) / (2 * 1_024_000)
        self.assertTrue(int(low) <= scaled_median < int(high), (row, buckets))
        self.assertEqual([row["count"] for row in self.read_table("system-latency")], ["11"] * 2)
        cause = self.read_table("causes")[0]
        self.assertEqual((cause["sym"], cause["state"]), ("do_nanosleep", "blocked"))
        self.assertEqual(self.read_table("requests")[0]["count"], "7")

    def check_names(self):
        self.assertIn("kprobe:virtio_blk:virtio_queue_rq", self.read("module-events"))
        expected = ["kprobe:type_show:", "kretprobe:type_show:"]
        self.assertEqual(self.read("ambiguous-events").split(), expected)
        self.assertIn("size_t count", self.read_table("prototypes")[0]["details"])
        for message in "will not probe 'do_int3'", "have been inlined", "'no_module' is not loaded":
            self.assertIn(message, self.read("errors"))
        self.assertEqual(self.read("leftovers"), "")

    def test_kprobes(self):
        script = ROOT / "tests" / "guest-probes.sh"
        run_tool(ROOT / "scripts" / "run-in-guest", script, self.dir, PERFX)
        for check in self.check_arguments, self.check_latency, self.check_names:
            with self.subTest(check.__name__):
                check()


class Arguments(Case):
    """The guests' kernel is older than most hosts', and one guest has another architecture."""

    EVENTS = (
        "uprobe:probed:handle_request delta request->owner.ids nr_handled",
        "uretprobe:probed:handle_request $retval",
        "uprobe:probed:mix_classes $params",
        "usdt:probed:sold arg0 arg1:string arg2 arg3",
    )
    EXPECTED = [
        *("delta=0 ids={1,-2,3} nr_handled=40", "retval=7"),
        *("delta=-10 ids={1,-2,3} nr_handled=41", "retval=-3"),
        *("delta=-20 ids={1,-2,3} nr_handled=42", "retval=-13"),
        "c=4 s=-5 i=6 stacked=7 last=8",
        *(f'arg0={index} arg1="/index" arg2=99 arg3=43' for index in (-1, 0)),
        *("count=777", "retval=777"),
    ]

    def check_guest(self, perfx, *flags, **env):
        program = self.dir / "probed"
        flags += *USE_LLD, "-Wl,-z,separate-loadable-segments", "-g", "-O2", "-static"
        run_tool("clang-22", *flags, "-o", program, PROGRAMS / "probed.c")
        commands = f"""
            perfx record -N -o /tmp/user -e '{",".join(self.EVENTS)}' probed
            perfx record -N -o /tmp/kernel -e 'kprobe:vfs_read count,kretprobe:vfs_read $retval' \\
                dd if=/dev/zero of=/dev/null bs=777 count=1
            for file in user kernel; do perfx script -F trace /tmp/$file; done >events
        """
        runner, script = ROOT / "scripts" / "run-in-guest", self.write("script", commands)
        run_tool(runner, script, self.dir, perfx, program, env={**os.environ, **env})
        fields = re.findall(r"\) (.*)", (self.dir / "events").read_text())
        self.assertEqual(fields, self.EXPECTED)

    def test_x86_64(self):
        self.check_guest(PERFX)

    def test_aarch64(self):
        build = Path(PERFX).parents[1]
        flags = "--target=aarch64-linux-gnu", f"--sysroot={build}/sysroot-arm64"
        # The host's sys/sdt.h serves every architecture.
        flags += "-idirafter", "/usr/include/x86_64-linux-gnu"
        self.check_guest(build / "aarch64" / "static" / "perfx", *flags, ARCH="arm64")
