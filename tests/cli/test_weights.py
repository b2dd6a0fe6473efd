# SPDX-License-Identifier: GPL-2.0-only
"""What a sample counts for, and the sort keys that go with that."""

import compiled
import recording as r
from binaries import link
from fake_scheduler import line
from harness import Case, run_tool
from live import needs_tracepoints

SWITCH, SWITCH_OUT = 14, 1 << 13


class Fields(Case):
    def setUp(self):
        super().setUp()
        writes = [("large", 900), ("small", 100), ("large", 50), ("failed", -5)]
        lines = [
            line(1000 + index, 6, "fs:write", f"fd=3 count={count}", stack=(function, "main"))
            for index, (function, count) in enumerate(writes)
        ]
        self.path = self.write("in.txt", "".join(lines))

    def test_every_command_that_sums_takes_a_field(self):
        expected = {"large": 950, "small": 100}
        self.assertEqual(self.counts(self.path, "sym", "--weight=count", column="period"), expected)
        rows = self.table("diff", self.path, self.path, "--weight=count")
        self.assertEqual({row["sym"]: int(row["after"]) for row in rows}, expected)
        done = self.perfx("convert", "--to", "folded", self.path, "--weight", "count")
        self.assertEqual(done.text, "plain;main;large 950\nplain;main;small 100\n")
        self.assertEqual(done.errors, "perfx: left out 1 sample whose 'count' is negative\n")

    def test_an_unknown_field_is_an_error(self):
        done = self.perfx("report", self.path, "--weight", "cuont", status=1)
        self.assertIn("no sample has a number named 'cuont'", done.errors)

    def test_a_samples_weight_is_no_time(self):
        recording = r.Recording()
        recording.event(fields=r.DEFAULT_FIELDS | r.WEIGHT)
        for weight in 30, 40:
            recording.sample(0x1010, period=1000, weight=weight)
        path = self.write("perf.data", recording)
        for name, total in ("weight", 70), ("samples", 2):
            text = self.perfx("diff", path, path, "--weight", name).text
            self.assertIn(f": {total} -> {total},", text)

    @needs_tracepoints
    def test_a_field_is_shown_as_script_shows_it(self):
        self.perfx("record", "-N", "-e", "kmem:kmalloc", "ls", "/")
        samples = [text.split() for text in self.perfx("script", "-F", "trace").text.splitlines()]
        for key in "call_site", "gfp_flags":
            words = {word for sample in samples for word in sample if word.startswith(key + "=")}
            self.assertEqual({f"{key}={value}" for value in self.counts("perf.data", key)}, words)


class Latency(Case):
    def make_recording(self, has_switches):
        """Thread 1 runs alone for 2 samples, and then beside threads 2 and 3 for 2 samples each."""
        recording = r.Recording()
        recording.event()

        def switch(tid, time, misc=0):
            if has_switches:
                recording.sideband(SWITCH, b"", misc, 1, tid, time)

        for time in 1, 2:
            recording.sample(0x1010, time=time, period=600)
        switch(2, 3)
        switch(3, 4)
        for time, tid in enumerate([1, 2, 3] * 2, 5):
            recording.sample(0x2020, tid=tid, time=time, period=600)
        switch(2, 20, SWITCH_OUT)
        recording.exit(1, 3, time=21)
        recording.sample(0x3030, time=22, period=600)
        return self.write("perf.data", recording)

    def test_samples_are_divided_by_the_running_threads(self):
        path = self.make_recording(True)
        periods = self.counts(path, "sym", "--latency", column="period")
        self.assertEqual(periods, {"0x1010": 1200, "0x2020": 1200, "0x3030": 600})
        self.assertEqual(self.counts(path, "parallelism"), {"1": 3, "3": 6})

    def test_it_needs_switches(self):
        done = self.perfx("report", "--latency", self.make_recording(False), status=1)
        self.assertIn("record with --latency", done.errors)


class Keys(Case):
    def test_inline_gives_self_cost_to_the_inlined_function(self):
        source = (
            "volatile int n; static inline __attribute__((always_inline)) void inner(void) { n++; }"
            "void outer(void) { inner(); }"
        )
        path = link(self.dir / "libx.so", source, "-O1", "-g")
        addresses = list(compiled.instructions(path, "outer"))
        listing = run_tool("llvm-symbolizer-22", "-e", path, *map(hex, addresses))
        functions = [entry.split()[0] for entry in listing.strip().split("\n\n")]
        data = self.write("perf.data", compiled.sampled_at(path, addresses))
        expected = {name: functions.count(name) for name in ("inner", "outer")}
        self.assertEqual(self.counts(data, "inline"), expected)
        self.assertEqual(self.counts(data, "sym"), {"outer": len(addresses)})
        done = self.perfx("annotate", "inner")
        self.assertIn("outer in libx.so", done.text)
        self.assertIn("'inner' is inlined", done.errors)

    def test_a_wait_is_charged_to_the_function_that_waits(self):
        frames = [
            "ffffffff81000010 __schedule ([kernel.kallsyms])",
            "ffffffff81000020 schedule_timeout ([kernel.kallsyms])",
            "ffffffff81000030 pipe_read ([kernel.kallsyms])",
            "7f0000000010 read (/lib/libc.so.6)",
            "400010 load_config (/bin/app)",
            "400020 main (/bin/app)",
        ]
        switch = "{0} {1} [000] {2}: sched:sched_switch: {0}:{1} [120] {3} ==> {4} [120]\n"
        text = switch.format("app", 7, "1.000000", "S", "swapper/0:0")
        text += "".join(f"\t{frame}\n" for frame in frames) + "\n"
        text += switch.format("swapper", 0, "1.000500", "R", "app:7")
        periods = self.counts(self.write("in", text), "wchan,waiter", "--off-cpu", column="period")
        self.assertEqual(periods, {("pipe_read", "load_config"): 500_000})
        self.perfx("report", "in", "--sort", "wchan", status=2)

    def test_an_event_with_no_samples_has_no_table(self):
        recording = r.Recording()
        recording.event("idle-event", config=2)
        recording.sample(0x1010, event=recording.event())
        text = self.perfx("report", self.write("perf.data", recording)).text
        self.assertIn("cpu-clock", text)
        self.assertNotIn("idle-event", text)
