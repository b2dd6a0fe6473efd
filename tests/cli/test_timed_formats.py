# SPDX-License-Identifier: GPL-2.0-only
"""The formats that keep each sample's time: firefox and trace."""

import json
import random
from collections import Counter

import recording as r
from harness import DATA, Case
from profiles import HOSTILE, script_text

DAY_NS = 86400 * 10**9


def read_rows(table):
    return [{name: row[index] for name, index in table["schema"].items()} for row in table["data"]]


def read_stack(thread, index):
    """The locations of a Gecko stack, from the leaf."""
    stacks, frames = thread["stackTable"]["data"], thread["frameTable"]["data"]
    while index is not None:
        prefix, frame = stacks[index]
        assert prefix is None or prefix < index
        yield thread["stringTable"][frames[frame][0]]
        index = prefix


class Firefox(Case):
    def convert(self, *args, **how):
        text = self.perfx("convert", "--to", "firefox", *args, **how).text
        self.assertTrue(text.startswith('{"meta":'))
        return json.loads(text)

    def test_each_sample_keeps_its_thread_time_and_stack(self):
        rng, samples, expected = random.Random(3), [], []
        for index in range(500):
            tid, names = rng.choice([5, 6]), rng.choices("abc", k=rng.randint(1, 5))
            frames = [(name.encode(), b"/bin/app") for name in names]
            samples.append((b"t%d 5/%d" % (tid, tid), b"cpu-clock", 1000, *frames))
            expected.append((index / 1000, f"t{tid}", [f"{name} (in app)" for name in names]))
        profile = self.convert("-j3", stdin=script_text(*samples))
        actual = [
            (row["time"], thread["name"], list(read_stack(thread, row["stack"])))
            for thread in profile["threads"]
            for row in read_rows(thread["samples"])
        ]
        self.assertEqual(sorted(actual), expected)
        self.assertEqual({each["processName"] for each in profile["threads"]}, {"t5"})
        self.assertEqual(profile["meta"]["interval"], 0.001)

    def test_other_events_are_markers_and_frames_have_categories(self):
        user, kernel = (HOSTILE, b"/bin/app"), (b"read", b"[kernel.kallsyms]")
        text = script_text((b"a 5", b"cycles", 1, kernel, user), (b"a 5", b"faults", 1, user))
        profile = self.convert(stdin=text)
        [thread], categories = profile["threads"], profile["meta"]["categories"]
        kinds = [categories[row["category"]]["name"] for row in read_rows(thread["frameTable"])]
        self.assertEqual(kinds, ["User", "Kernel"])
        [marker] = read_rows(thread["markers"])
        self.assertEqual(thread["stringTable"][marker["name"]], "faults")
        [cause] = read_rows(marker["data"]["stack"]["samples"])
        expected = [HOSTILE.decode(errors="replace") + " (in app)"]
        self.assertEqual(list(read_stack(thread, cause["stack"])), expected)

    def test_waits_are_markers_as_long_as_in_sched(self):
        path, actual = DATA / "trace" / "sched.data.xz", Counter()
        for thread in self.convert(path)["threads"]:
            for row in read_rows(thread["markers"]):
                duration_ns = round(1e6 * (row["endTime"] - row["startTime"]))
                actual[thread["tid"], thread["stringTable"][row["name"]]] += duration_ns
        rows = [row for row in self.table("sched", path) if row["comm"] == "writer"]
        for state in "blocked", "runnable":
            self.assertEqual(actual[int(rows[0]["tid"]), state], int(rows[0][f"{state}_ns"]))


class Timeline(Case):
    def convert(self, *times):
        data = r.Recording()
        data.event()
        for time in times:
            data.sample(0x100, time=time)
        done = self.perfx("convert", "--to", "trace", stdin=bytes(data))
        trace = json.loads(done.text)
        times_us = [event["ts"] for event in trace["traceEvents"] if event["ph"] == "i"]
        [offset_s] = trace["metadata"]["time_offsets_s"]
        return [offset_s * 10**9 + round(time * 1000) for time in times_us], offset_s, done.errors

    def test_nanoseconds_survive_a_double_after_any_uptime(self):
        for days in 0, 16, 200, 20000:
            times = [days * DAY_NS + 10**9 + index for index in range(9)]
            actual, offset_s, _ = self.convert(*times)
            self.assertEqual((actual, offset_s > 0), (times, days > 16))

    def test_off_cpu_totals_are_left_out_with_a_warning(self):
        actual, _, errors = self.convert(5000, 0xFFFFFFFF << 32)
        self.assertEqual(actual, [5000])
        self.assertIn("left out 1 off-CPU total", errors)
