# SPDX-License-Identifier: GPL-2.0-only
"""perfx sched latency and timehist, against a simulated scheduler and against perf."""

import lzma
import re

from fake_scheduler import Scheduler, as_recording, comm
from harness import DATA, Case, run_tool


class Simulated(Case):
    def setUp(self):
        super().setUp()
        self.scheduler = Scheduler(seed=5)
        self.path = self.write("in", as_recording(self.scheduler.events))

    def test_latency_has_the_delays_that_ended(self):
        last, rows = self.scheduler.events[-1], self.table("sched", "latency", "--pids", self.path)
        self.assertEqual(len(rows), 7)
        for row in rows:
            tid = int(row["tid"])
            end = last.time + (last.fields.get("next_pid") == tid)
            stays = self.scheduler.stays
            stays = [(b - a, a) for *key, a, b in stays if key == [tid, "runnable"] and b < end]
            expected = [len(stays), sum(ns for ns, _ in stays) // len(stays), *max(stays)]
            columns = "delays", "delay_mean_ns", "delay_max_ns", "max_start_ns"
            self.assertEqual([int(row[name]) for name in columns], expected)

    def test_latency_is_sorted(self):
        for order, column in ("avg", "delay_mean_ns"), ("switch", "delays"), ("runtime", "run_ns"):
            rows = self.table("sched", "latency", "-s", order, self.path)
            values = [int(row[column]) for row in rows]
            self.assertEqual((len(values), values), (7, sorted(values, reverse=True)))

    def test_timehist_has_a_row_for_each_switch(self):
        expected, left_at, ran_at = [], {}, {}
        delays = {(tid, b): b - a for tid, kind, a, b in self.scheduler.stays if kind == "runnable"}
        for time, cpu, tid, name, fields in self.scheduler.events:
            if name == "sched_switch" and tid:
                wait = ran_at[tid] - left_at[tid] if tid in left_at else "-"
                row = time, cpu, comm(tid), wait, delays[tid, ran_at[tid]], time - ran_at[tid]
                expected.append(list(map(str, row)))
                left_at[tid] = time
            ran_at[fields.get("next_pid")] = time
        columns = "time_ns", "cpu", "comm", "wait_ns", "delay_ns", "run_ns"
        rows = self.table("sched", "--view", "timehist", self.path)
        self.assertEqual([[row[name] for name in columns] for row in rows], expected)


class Recorded(Case):
    def test_timehist_agrees_with_perf(self):
        path = self.write("in", lzma.decompress((DATA / "trace" / "sched.data.xz").read_bytes()))
        text = run_tool("perf", "sched", "timehist", "-f", "-i", path, "--no-call-graph", "--state")
        pattern = r"(?m)^ *([\d.]+) \[(\d+)\] +napper\S+ +([\d.]+) +[\d.]+ +([\d.]+) +([RSD])"
        expected = re.findall(pattern, text)[1:]
        rows = {int(row["time_ns"]) // 1000: row for row in self.table("sched", "timehist", path)}
        self.assertGreater(len(expected), 5)
        for time, cpu, wait_ms, run_ms, state in expected:
            row = rows[int(time.replace(".", ""))]
            actual = int(row["cpu"]), int(row["wait_ns"]) // 1000, int(row["run_ns"]) // 1000
            numbers = int(cpu), int(wait_ms.replace(".", "")), int(run_ms.replace(".", ""))
            self.assertEqual((actual, row["state"]), (numbers, state))

    def test_latency_merges_threads_of_one_name(self):
        path = DATA / "trace" / "sched.data.xz"
        threads = self.table("sched", path)
        for row in self.table("sched", "latency", path):
            run_times = [int(each["run_ns"]) for each in threads if each["comm"] == row["comm"]]
            actual = int(row["threads"]), int(row["run_ns"])
            self.assertEqual(actual, (len(run_times), sum(run_times)))
