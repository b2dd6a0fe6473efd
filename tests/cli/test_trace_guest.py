# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of a whole guest, against what perf and the guest's kernel said of them."""

import json
import lzma
import re
import unittest
from collections import Counter, defaultdict

from chromium import Chromium
from harness import DATA, SANITIZED, Case
from fake_scheduler import Scheduler, as_text, line

GUEST = DATA / "trace"
SCHED, LOCK = GUEST / "sched.data.xz", GUEST / "lock.data.xz"
DEVTOOLS_MODEL = "devtools://devtools/bundled/models/trace/trace.js"
READ_TRACE = """import(location.href).then(async ({TraceModel}) => {
    const model = TraceModel.Model.createWithAllHandlers();
    await model.parse(%s.traceEvents);
    const {Renderer, Flows} = model.parsedTrace().data, names = {};
    Renderer.processes.forEach(p => p.threads.forEach((thread, tid) => names[tid] = thread.name));
    return JSON.stringify([names, Flows.flows.map(ends => ends.map(e => [e.tid, e.name]))]);
})"""


class GuestCase(Case):
    def setUp(self):
        super().setUp()
        symbols = lzma.decompress((GUEST / "kallsyms.txt.xz").read_bytes())
        # This machine may have the kernel's debug info, which would add frames.
        self.symbols = ["--no-inline", "--kallsyms", self.write("kallsyms", symbols)]


class Analyses(GuestCase):
    def test_run_times_are_those_of_perf_sched_timehist(self):
        actual = {row["tid"]: row for row in self.table("sched", SCHED)}
        # perf drops the last slice of a thread that exits, so take the kernel's own threads.
        reference = re.findall(
            r"^ +:(\d\d) +-1 +(\d+) +([\d.]+)", self.text("sched-timehist"), re.M
        )
        self.assertGreater(len(reference), 10)
        for tid, switches, run_ms in reference:
            self.assertEqual(actual[tid]["switches"], switches)
            self.assertAlmostEqual(int(actual[tid]["run_ns"]) / 1e6, float(run_ms), delta=0.001)

    def test_waits_are_those_that_the_program_made(self):
        rows = self.table("sched", SCHED, "--view", "wakers")
        wakeups = {(row["waker"], row["comm"]): int(row["wakeups"]) for row in rows}
        self.assertEqual(wakeups["interrupt", "napper"], 5)
        self.assertEqual(wakeups["napper", "pipe: reader 1"], 5)
        text = self.perfx("convert", "--to", "folded", "--off-cpu", SCHED, *self.symbols).text
        (slept,) = re.findall(r"^napper;.*;do_nanosleep;.*\[blocked\] (\d+)$", text, re.M)
        self.assertAlmostEqual(int(slept) / 1e6, 5 * 20, delta=15)

    def test_requests_are_those_of_diskstats(self):
        before, after = (row.split() for row in self.text("diskstats").splitlines())
        writes, sectors = (int(after[i]) - int(before[i]) for i in (7, 9))
        (row,) = self.table("block", SCHED)
        got = row["device"], int(row["requests"]), int(row["bytes"])
        self.assertEqual(got, (",".join(after[:2]), writes, sectors * 512))

    def test_contention_is_that_of_perf_lock(self):
        pattern = r"(\d+) +([\d.]+) ms +([\d.]+) ms +(\S+) +(\w+)\+"
        reference = re.findall(pattern, self.text("lock-contention"))
        actual = self.table("lock", LOCK, "--view", "stacks", *self.symbols)
        self.assertEqual(len(actual), len(reference))
        for row, (count, total_ms, longest_ms, kind, caller) in zip(actual, reference):
            times = [f"{int(row[name]) / 1e6:.2f}" for name in ("total_ns", "longest_ns")]
            self.assertEqual((row["count"], row["type"]), (count, kind))
            self.assertEqual(times, [total_ms, longest_ms])
            self.assertIn(caller, row["stack"].split(";"))
        callers = [row["caller"] for row in self.table("lock", LOCK, *self.symbols)]
        self.assertEqual(callers[:3], ["pipe_write", "__vm_munmap", "vm_mmap_pgoff"])

    def test_text_gives_what_the_recording_does(self):
        for command, views, name in (
            ("sched", "threads wakers", "sched"),
            ("block", "devices histogram slowest", "sched"),
            ("irq", "handlers cpus", "sched"),
            ("lock", "callers locks", "lock"),
        ):
            for view in views.split():
                binary, text = (
                    self.table(command, GUEST / f"{name}.{kind}.xz", "--view", view, *self.symbols)
                    for kind in ("data", "txt")
                )
                for row in binary + text:
                    row.pop("pid", None)  # the default text has none
                self.assertTrue(binary)
                self.assertEqual(text, binary, (command, view))

    def text(self, name):
        return (GUEST / f"{name}.txt").read_text()


def nanoseconds(microseconds):
    return round(microseconds * 1000)


class Timeline(GuestCase):
    def trace(self, *args):
        return self.perfx("convert", "--to", "trace", *self.symbols, *args).stdout.decode()

    def events(self, *args):
        """Checks what the format asks of any trace. Events get their times in nanoseconds."""
        events = json.loads(self.trace(*args))["traceEvents"]
        self.slices = defaultdict(list)
        for event in events:
            event["track"], event["start"] = (event["pid"], event["tid"]), nanoseconds(event["ts"])
            if event["ph"] == "X":
                event["end"] = event["start"] + nanoseconds(event["dur"])
                self.slices[event["track"]].append(event)
        for slices in self.slices.values():
            ends = []
            for event in sorted(slices, key=lambda e: (e["start"], -e["end"])):
                ends = [end for end in ends if end > event["start"]]
                self.assertLessEqual(event["end"], min(ends, default=event["end"]), "slices nest")
                ends.append(event["end"])
        self.names = {e["track"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        self.assertEqual({event["track"] for event in events}, set(self.names))
        return events

    def time_in(self, track, name):
        return sum(e["end"] - e["start"] for e in self.slices[track] if e["name"].startswith(name))

    def test_threads_and_cpus_show_what_the_scheduler_did(self):
        truth = Scheduler(4)
        events = self.events(self.write("in", as_text(truth.events)))
        on_cpus = Counter()
        for event in (event for event in events if event["cat"] == "cpu"):
            self.assertRegex(self.names[event["track"]], r"^CPU [012]$")
            on_cpus[event["args"]["tid"]] += event["end"] - event["start"]
        for tid in truth.states:
            for state, name in (("run", "running"), ("runnable",) * 2, ("blocked",) * 2):
                self.assertEqual(self.time_in((tid, tid), name), sum(truth.durations(tid, state)))
            self.assertEqual(on_cpus[tid], sum(truth.durations(tid, "run")))

    @unittest.skipIf(SANITIZED, "the plain build covers it")
    def test_chromium_finds_the_tracks_and_the_arrows(self):
        browser = Chromium()
        self.addCleanup(browser.close)
        browser.open(DEVTOOLS_MODEL)
        script = READ_TRACE % self.trace(SCHED)
        reply = browser.call("Runtime.evaluate", expression=script, awaitPromise=True)
        self.assertNotIn("exceptionDetails", reply)
        names, arrows = json.loads(reply["result"]["value"])
        self.assertLessEqual({"CPU 0", "CPU 1 interrupts", "spinner"}, set(names.values()))
        ends = [sorted((names[str(tid)], name) for tid, name in arrow) for arrow in arrows]
        self.assertEqual(ends.count([("napper", "wakeup"), ("pipe: reader 1", "runnable")]), 5)

    def test_requests_interrupts_and_samples_are_all_there(self):
        events = self.events(SCHED, "--no-lost")
        kinds = Counter((event["cat"], event["ph"]) for event in events)
        self.assertEqual((kinds["block", "b"], kinds["block", "e"]), (8, 8))
        runs = Counter((e["cat"], e["name"]) for e in events if e["cat"].endswith("irq"))
        expected = {
            (row["kind"], row["name"]): int(row["count"]) for row in self.table("irq", SCHED)
        }
        self.assertEqual(runs, expected)
        periods = Counter()
        for event in (event for event in events if event["ph"] == "i"):
            periods[event["cat"]] += event["args"]["period"]
        reported = self.counts(SCHED, "event", column="period")
        self.assertEqual(periods, {name: n for name, n in reported.items() if "clock" in name})

    def test_lock_waits_and_stacks(self):
        events = self.events(LOCK, "--stacks")
        self.assertFalse(self.slices, "with no switches, nothing is known of states")
        stacks = [event["args"]["stack"] for event in events if event["ph"] == "b"]
        self.assertEqual(sum(";pipe_write;__mutex_lock" in stack for stack in stacks), 170)

    def test_samples_with_no_time_are_written_with_a_warning(self):
        path = self.write("in", "a 6 cycles:\n\t10 f (/x)\n\n")
        self.assertIn("no time", self.perfx("convert", "--to", "trace", path).errors)
        self.assertEqual([e["name"] for e in self.events(path) if e["ph"] == "i"], ["f"])

    def test_names_stay_text_and_inputs_stay_apart(self):
        name = '"</script>\\'
        text = line(5, 6, "1 cpu-clock", name=name, stack=[name + "X"]).encode()
        path = self.write("in", text.replace(b"X", b"\xff"))
        samples = [event for event in self.events(path, path) if event["ph"] == "i"]
        self.assertEqual([event["name"] for event in samples], [name + "\ufffd"] * 2)
        self.assertEqual(list(self.names.values()), [name] * 2)
