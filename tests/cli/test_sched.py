# SPDX-License-Identifier: GPL-2.0-only
"""The states of threads: perfx sched, and --off-cpu and --wall."""

import math
import unittest
from collections import Counter

from harness import EMULATED, PROGRAMS, ROOT, Case, run_tool, total
from fake_scheduler import KERNEL_TEXT, PLUGIN_TEXT, Scheduler, as_recording, as_text, comm, line

STATES = ("run", "runnable", "blocked")


def switch(time, old, state, new, cpu=0, seen_as=None, stack=()):
    fields = dict(prev_comm=comm(old), prev_pid=old, prev_state=state)
    payload = KERNEL_TEXT["sched_switch"].format(**fields, next_comm=comm(new), next_pid=new)
    return line(time, seen_as or old, "sched:sched_switch", payload, cpu, stack=stack)


def wake(time, tid, waker=0, event="sched_wakeup", cpu=1, stack=()):
    payload = KERNEL_TEXT["sched_waking"].format(comm=comm(tid), pid=tid)
    return line(time, waker, f"sched:{event}", payload, cpu, stack=stack)


def record(time, tid, text):
    return line(time, tid, f"PERF_RECORD_{text}")


def tick(time, tid, *stack):
    return line(time, tid, "1 cpu-clock", stack=stack)


class SchedCase(Case):
    def threads(self, content, *args, **how):
        rows = self.table("sched", self.write("in", content), *args, **how)
        return {int(row["tid"]): row for row in rows}

    def states(self, lines, *args):
        """For each thread: how long it ran, was runnable, blocked, and in no known state."""
        return {
            tid: tuple(int(row[f"{state}_ns"]) for state in (*STATES, "unknown"))
            for tid, row in self.threads("".join(lines), *args).items()
        }


class Simulated(SchedCase):
    def test_every_form_of_a_trace_gives_what_the_scheduler_did(self):
        for seed in range(3):
            truth = Scheduler(seed)
            for content in (
                as_text(truth.events),
                as_text(truth.events, PLUGIN_TEXT),
                as_recording(truth.events),
                as_recording(truth.events, ">", dynamic=True),
            ):
                rows = self.threads(content)
                self.assertEqual(set(rows), set(truth.states))
                for tid, row in rows.items():
                    expected = {f"{state}_ns": sum(truth.durations(tid, state)) for state in STATES}
                    for count in ("switches", "preemptions", "wakeups"):
                        expected[count] = truth.counts[tid, count]
                    self.assertEqual({name: int(row[name]) for name in expected}, expected)
                    self.assertEqual((row["comm"], row["unknown_ns"]), (comm(tid), "0"))

    def test_percentiles_are_close_in_a_long_trace_and_the_same_with_any_workers(self):
        truth = Scheduler(7, nr_steps=15000)
        content = as_text(truth.events)
        rows = self.threads(content, "-j1")
        self.assertEqual(self.threads(content, "-j5"), rows)
        for tid, row in rows.items():
            delays = sorted(truth.durations(tid, "runnable"))
            self.assertGreater(len(delays), 512)
            for percent in (50, 90, 99):
                rank = math.ceil(len(delays) * percent / 100)
                low, high = delays[rank - 2] * 0.996, delays[rank] * 1.004
                self.assertTrue(low <= int(row[f"delay_p{percent}_ns"]) <= high, (row, percent))

    def test_wakers_and_the_longest_waits(self):
        truth = Scheduler(3)
        waits = sorted((s - e, s, tid) for tid, state, s, e in truth.stays if state == "blocked")
        for content in (as_text(truth.events), as_recording(truth.events)):
            path = self.write("in", content)
            pairs = {
                (0 if r["waker"] == "interrupt" else int(r["waker_tid"]), int(r["tid"])): int(
                    r["wakeups"]
                )
                for r in self.table("sched", path, "--view", "wakers")
            }
            self.assertEqual(pairs, dict(truth.wakers))
            rows = self.table("sched", path, "--view", "waits", "-n", 5)
            got = [(-int(r["wait_ns"]), int(r["start_ns"]), int(r["tid"])) for r in rows]
            self.assertEqual(got, waits[:5])

    def test_lost_events_never_lengthen_a_state(self):
        for seed in range(12):
            truth = Scheduler(seed)
            path = self.write("in", (as_text, as_recording)[seed % 2](truth.with_losses(3)))
            for view, state in (("waits", "blocked"), ("delays", "runnable")):
                for row in self.table("sched", path, "--view", view, "-n", 9999):
                    start, tid = int(row["start_ns"]), int(row["tid"])
                    end = start + int(row["wait_ns"])
                    stays = [stay[2:] for stay in truth.stays if stay[:2] == (tid, state)]
                    self.assertTrue(any(s <= start and end <= e for s, e in stays), (seed, row))
            for row in self.table("sched", path):
                ran = sum(truth.durations(int(row["tid"]), "run"))
                self.assertLessEqual(int(row["run_ns"]), ran)

    def test_a_profile_of_time_adds_up_to_the_threads_lifetimes(self):
        truth = Scheduler(5)
        path = self.write("in", as_recording(truth.events))
        for option, states in (("--wall", STATES), ("--off-cpu", STATES[1:])):
            expected = {
                (str(tid), comm(tid)): sum(sum(truth.durations(tid, state)) for state in states)
                for tid in truth.states
            }
            self.assertEqual(self.counts(path, "tid,comm", option, column="period"), expected)

    def test_a_wall_clock_profile_is_the_same_with_any_workers(self):
        events = Scheduler(9, nr_steps=6000).events
        lines = (tick(e.time, e.tid, f"f{e.time % 9}", "main") + as_text([e]) for e in events)
        path = self.write("in", "".join(lines))
        one, many = (
            self.perfx("convert", "--to", "folded", "--wall", path, jobs).text
            for jobs in ("-j1", "-j5")
        )
        self.assertIn("plain;main;f8 ", one)
        self.assertEqual(many, one)


class ByHand(SchedCase):
    SLEEP = [
        switch(100, 0, "R", 6),
        tick(120, 6, "work", "main"),
        switch(130, 6, "S", 0, stack=("schedule", "nap", "main")),
        wake(200, 6, 13, "sched_waking", stack=("try_to_wake_up", "signal")),
        wake(204, 6),
        switch(210, 0, "R", 6),
        tick(215, 6, "rest", "main"),
        switch(217, 6, "X", 0),
    ]

    def folded(self, *args):
        text = self.perfx("convert", "--to", "folded", self.write("in", "".join(self.SLEEP)), *args)
        return {s: int(ns) for s, ns in map(str.split, text.text.splitlines()) if "plain" in s}

    def test_a_wait_goes_to_the_stack_that_slept(self):
        waits = {"plain;main;nap;schedule;[blocked]": 74, "plain;main;nap;schedule;[runnable]": 6}
        self.assertEqual(self.folded("--off-cpu", "--tid", 6), waits)
        running = {"plain;main;work": 20, "plain;main;rest": 15, "plain;[running]": 2}
        self.assertEqual(self.folded("--wall", "--tid", 6), {**waits, **running})

    def test_a_wait_names_its_waker_and_both_stacks(self):
        (row,) = self.table("sched", self.write("in", "".join(self.SLEEP)), "--view", "waits")
        got = [row[name] for name in ("state", "waker_tid", "stack", "waker_stack")]
        self.assertEqual(got, ["S", "13", "main;nap;schedule", "signal;try_to_wake_up"])

    def test_waking_stands_for_a_wakeup_that_was_not_recorded(self):
        self.assertEqual(self.states(self.SLEEP[:4] + self.SLEEP[5:])[6], (37, 10, 70, 0))

    def test_time_clips_the_states(self):
        states = self.states(self.SLEEP, "--time", "0.000000125,0.000000206", "--tid", 6)
        self.assertEqual(states, {6: (5, 2, 74, 0)})

    def test_switch_records_serve_too(self):
        steps = ["SWITCH IN", "SWITCH OUT preempt", "SWITCH IN", "SWITCH OUT", "SWITCH IN"]
        lines = [record(time, 6, step) for time, step in zip((10, 11, 13, 17, 25), steps)]
        lines += [tick(41, 6, "f"), tick(900, 8, "f")]
        self.assertEqual(self.states(lines), {6: (21, 2, 8, 0)})

    def test_a_thread_that_exits_before_its_first_switch_out_has_a_row(self):
        lines = [switch(10, 6, "S", 9), record(11, 6, "SWITCH OUT"), record(12, 9, "SWITCH IN")]
        lines += [record(50, 9, "EXIT(6:9):(1:1)")]
        self.assertEqual(self.states(lines)[9], (40, 0, 0, 0))

    def test_a_recording_of_one_thread_does_not_guess_when_it_came_back(self):
        lines = [switch(10, 6, "S", 9), switch(500, 6, "S", 9)]
        self.assertEqual(self.states(lines), {6: (0, 0, 0, 490)})
        self.assertIn("--switch-events", self.perfx("sched", "in").errors)

    def test_a_machine_that_is_never_idle_is_known_by_its_kernel_threads(self):
        lines = [switch(10, 8, "S", 6).replace("io/0:1", "kworker/0:1"), switch(20, 6, "S", 9)]
        self.assertEqual(self.states([*lines, tick(70, 9, "f")])[6], (10, 0, 50, 0))

    def test_a_thread_whose_exit_may_have_been_lost_does_not_live_on(self):
        lines = [
            *self.SLEEP[:3], tick(140, 8, "f"), record(150, 8, "LOST lost 3"), tick(900, 8, "f")
        ]
        self.assertEqual(self.states(lines)[6], (30, 0, 10, 0))

    def test_a_break_in_text_is_a_loss(self):
        lines = [switch(10, 0, "R", 6), switch(20, 6, "S", 8), switch(900, 9, "S", 6)]
        self.assertEqual(self.states(lines)[6], (10, 0, 0, 880))

    def test_a_thread_that_is_woken_twice_has_run_unseen(self):
        lines = [*self.SLEEP[:5], wake(900, 6), switch(905, 0, "R", 6), switch(906, 6, "X", 0)]
        self.assertEqual(self.states(lines)[6], (31, 5, 74, 696))

    def test_a_thread_that_comes_back_from_an_unrecorded_cpu_was_not_waiting(self):
        payload = "comm=plain pid=6 prio=120 orig_cpu=0 dest_cpu=1"
        lines = [switch(10, 0, "R", 6), switch(20, 6, "R+", 8)]
        lines += [line(25, 8, "sched:sched_migrate_task", payload), switch(900, 8, "S", 6)]
        self.assertEqual(self.states(lines)[6], (10, 0, 0, 880))
        self.assertEqual(self.threads("".join(lines))[6]["migrations"], "1")

    def test_a_switch_that_stands_for_several_proves_nothing_of_the_time_before(self):
        lines = [switch(10, 0, "R", 6), switch(20, 6, "S", 8), switch(900, 8, "S", 6)]
        lines = [s.replace(" sched:", f" {n} sched:") for s, n in zip(lines, (1, 1, 3))]
        self.assertEqual(self.states(lines), {6: (10, 0, 0, 880), 8: (0, 0, 0, 880)})
        self.assertIn("-F or -c", self.perfx("sched", "in").errors)

    def test_a_loss_on_no_known_cpu_hides_the_second_before_it(self):
        steps = {1: "SWITCH IN", 2: "SWITCH OUT", 7: "LOST lost 3", 9: "SWITCH IN"}
        lines = [record(s * 10**9, 6, step).replace("[000]", "") for s, step in steps.items()]
        lines.append(tick(9 * 10**9, 6, "f").replace("[000]", ""))
        self.assertEqual(self.states(lines)[6], (10**9, 0, 4 * 10**9, 3 * 10**9))

    def test_a_containers_ids_and_the_kernels_are_one_thread(self):
        lines = [
            record(10, 2, "SWITCH IN"),
            switch(20, 5006, "S", 0, seen_as=2),
            record(21, 2, "SWITCH OUT"),
            wake(50, 5006),
            record(55, 2, "SWITCH IN"),
            switch(59, 5006, "X", 0, seen_as=2),
        ]
        self.assertEqual(self.states(lines), {5006: (14, 5, 30, 0)})

    def test_an_id_that_is_used_again_is_another_thread(self):
        again = [wake(300, 6, 13, "sched_wakeup_new")]
        again += [switch(301, 0, "R", 6), switch(305, 6, "X", 0)]
        rows = self.table("sched", self.write("in", "".join(self.SLEEP + again)), "--tid", 6)
        self.assertEqual([row["run_ns"] for row in rows], ["37", "4"])

    def test_an_exec_renames_its_thread_and_may_give_it_the_main_id(self):
        payload = "filename=/opt/my apps/a very long program name pid=6 old_pid=8"
        lines = [switch(5, 6, "Z", 0), switch(10, 0, "R", 8)]
        lines.append(line(30, 6, "sched:sched_process_exec", payload))
        row = self.table("sched", self.write("in", "".join(lines)))[0]
        self.assertEqual(row["tid"], "6")
        self.assertEqual((row["comm"], row["run_ns"]), ("a very long pro", "20"))

    def test_missing_events_are_an_error_that_says_what_to_record(self):
        path = self.write("in", tick(1, 6, "f"))
        for command, event in (
            (["sched"], "sched:sched_switch"),
            (["report", "--wall"], "-e cpu-clock"),
            (["convert", "--to", "folded", "--off-cpu"], "--switch-events"),
            (["block"], "block:block_rq_complete"),
            (["irq"], "irq:softirq_exit"),
            (["lock"], "lock:contention_end"),
        ):
            self.assertRegex(self.perfx(*command, path, status=1).errors, f"perf record .*{event}")

    def test_a_payload_that_cannot_be_read_is_corruption(self):
        lines = [*self.SLEEP, line(300, 6, "sched:sched_switch", "[FAILED TO PARSE]")]
        done = self.perfx("sched", self.write("in", "".join(lines)), status=3)
        self.assertIn("cannot read the fields of 1 tracepoint sample", done.errors)

    def test_options_that_cannot_apply_are_rejected(self):
        path = self.write("in", "".join(self.SLEEP))
        for command, words in (
            ("sched --symbols f", "does not apply"),
            ("report --wall --off-cpu", "do not go together"),
            ("convert --to trace --wall", "is no profile"),
        ):
            self.assertIn(words, self.perfx(*command.split(), path, status=2).errors)


class Fields(Case):
    def test_a_report_sorts_by_any_field(self):
        truth = Scheduler(2)
        switches = [event.fields for event in truth.events if event.name == "sched_switch"]
        expected = Counter((f["next_comm"], f["prev_state"], str(f["prev_pid"])) for f in switches)
        woken = Counter(str(e.fields["pid"]) for e in truth.events if e.name == "sched_waking")
        recording = as_recording(truth.events, ">")
        for content in (as_text(truth.events), as_text(truth.events, PLUGIN_TEXT), recording):
            path = self.write("in", content)
            keys = "next_comm,sched_switch.prev_state,sched:sched_switch.prev_pid"
            self.assertEqual(self.counts(path, keys, "--event", "sched:sched_switch"), expected)
            self.assertEqual(self.counts(path, "*.pid", "--event", "sched:sched_waking"), woken)
            rows = self.table("report", path, "--sort", "trace", "--event", "sched:sched_switch")
            self.assertEqual(total(rows, "samples"), len(switches))
            self.assertGreater(len(rows), 3)
            for key in ("next_com", "sched_waking.next_comm"):
                done = self.perfx("report", path, "--sort", key, status=2)
                self.assertIn(f"unknown sort key '{key}'", done.errors)

    @unittest.skipIf(EMULATED, "builds a plugin for this machine")
    def test_a_plugin_reads_fields(self):
        plugin, include = self.dir / "fields.so", ROOT / "plugins" / "include"
        run_tool(
            "cc", "-shared", "-fPIC", "-I", include, PROGRAMS / "fields-plugin.c", "-o", plugin
        )
        events = Scheduler(2, nr_steps=40).events
        expected = [e.fields for e in events if e.name == "sched_switch"]
        expected = ["{next_pid} {next_comm}".format(**fields) for fields in expected]
        for content in (as_text(events, PLUGIN_TEXT), as_recording(events, dynamic=True)):
            done = self.perfx("fields", "--plugin", plugin, self.write("in", content))
            self.assertEqual(done.text.splitlines(), expected)
