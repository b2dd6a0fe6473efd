# SPDX-License-Identifier: GPL-2.0-only
"""perfx lock: the holders of locks, what they were doing, and the names of static locks."""

import random
import struct
import unittest
from collections import Counter
from xml.etree import ElementTree

import recording as r
from binaries import addresses, link
from fake_scheduler import line
from harness import PROGRAMS, Case, run_tool, total
from live import can_open

LOCK = 0xFFFF0010
UNLOCK = {"READ": "up_read", "WRITE": "up_write", "MUTEX": "__mutex_unlock_slowpath"}


def begin(time, tid, flags="MUTEX", caller="waiter"):
    payload = f"{LOCK:#x} (flags={flags})"
    return line(time, tid, "lock:contention_begin", payload, tid, stack=("__mutex_lock", caller))


def end(time, tid, result=0):
    return line(time, tid, "lock:contention_end", f"{LOCK:#x} (ret={result})", tid)


def release(time, tid, caller, unlock="__mutex_unlock_slowpath"):
    stack = "trace_contended_release", unlock, caller, "main"
    return line(time, tid, "lock:contended_release", f"{LOCK:#x}", tid, stack=stack)


class SimulatedLock:
    """A fair lock, stepped by nanoseconds, that charges each waiter to the true holders."""

    def __init__(self, seed, modes):
        self.rng, self.lines = random.Random(seed), []
        self.total, self.handoff = Counter(), Counter()
        self.queue, self.granted, self.holders, self.idle = [], {}, {}, set(range(1, 7))
        self.modes, self.last_grant = {}, None
        for now in range(1000, 2500):
            self.step(now, modes if now < 2000 else [])
            self.charge()
        assert len(self.idle) == 6

    def get_function(self, tid):
        return f"{self.modes[tid].lower()}{tid % 3}"

    def is_free_for(self, tid):
        return all(self.modes[t] == self.modes[tid] == "READ" for t in self.holders | self.granted)

    def hold(self, now, tid):
        self.holders[tid] = now + self.rng.randrange(1, 30)

    def step(self, now, modes):
        for tid in [tid for tid, until in self.holders.items() if until == now]:
            del self.holders[tid]
            self.idle.add(tid)
            if self.queue:
                unlock = UNLOCK[self.modes[tid]]
                self.lines.append(release(now, tid, self.get_function(tid), unlock))
            while self.queue and self.is_free_for(self.queue[0]):
                self.last_grant = self.get_function(tid)
                self.granted[self.queue.pop(0)] = now + self.rng.randrange(1, 9)
        for tid in [tid for tid, wakeup in self.granted.items() if wakeup == now]:
            del self.granted[tid]
            self.lines.append(end(now, tid))
            self.hold(now, tid)
        if modes and self.idle and self.rng.random() < 0.08:
            self.request(now, self.rng.choice(sorted(self.idle)), self.rng.choice(modes))

    def request(self, now, tid, mode):
        self.idle.remove(tid)
        self.modes[tid] = mode
        if not self.queue and self.is_free_for(tid):
            self.hold(now, tid)
        else:
            self.queue.append(tid)
            self.lines.append(begin(now, tid, mode))

    def charge(self):
        for tid in self.holders:
            self.total[self.get_function(tid)] += len(self.queue) / len(self.holders)
        waiter_count = len(self.granted) + (0 if self.holders else len(self.queue))
        self.total[self.last_grant] += waiter_count
        self.handoff[self.last_grant] += waiter_count


class Holders(Case):
    def get_rows(self, lines, columns, view="holders", *args):
        rows = self.table("lock", "--view", view, self.write("in", "".join(lines)), *args)
        return [" ".join(row[name] for name in columns.split()) for row in rows]

    def test_the_charges_are_those_of_a_simulated_lock(self):
        for seed in range(30):
            lock = SimulatedLock(seed, ["MUTEX"] if seed % 3 == 0 else ["READ", "READ", "WRITE"])
            rows = self.table("lock", "--view", "holders", self.write("in", "".join(lock.lines)))
            self.assertEqual({row["holder"] for row in rows}, set(+lock.total), seed)
            for row in rows:
                name = row["holder"]
                self.assertAlmostEqual(int(row["total_ns"]), lock.total[name], delta=0.51, msg=seed)
                self.assertEqual(int(row["handoff_ns"]), lock.handoff[name], seed)
                types = {"m": "mutex", "r": "rwsem:R", "w": "rwsem:W"}
                self.assertEqual(row["type"], types[name[0]])

    SUCCESSION = [
        begin(100, 2),
        begin(150, 3),
        release(200, 1, "first"),
        end(210, 2),
        release(300, 2, "second"),
        end(305, 3),
        begin(900, 2),
        end(940, 2),
    ]

    def test_a_wait_is_split_among_successive_holders(self):
        expected = ["first 170 20", "second 95 5", "[unattributed] 40 -"]
        self.assertEqual(self.get_rows(self.SUCCESSION, "holder total_ns handoff_ns"), expected)
        threads = self.get_rows(self.SUCCESSION, "tid total_ns", "holder-threads")
        self.assertEqual(threads, ["1 170", "2 95", "- 40"])
        stacks = self.get_rows(self.SUCCESSION, "stack", "holder-stacks")
        self.assertEqual(stacks[0], "main;first;__mutex_unlock_slowpath;trace_contended_release")

    def test_filters_select_the_waiters_and_not_the_holders(self):
        rows = self.get_rows(self.SUCCESSION, "holder total_ns", "holders", "--tid", 3)
        self.assertEqual(rows, ["second 95", "first 60"])

    def test_a_thread_that_acquires_while_another_waits_is_the_holder(self):
        lines = [begin(100, 2, caller="f"), begin(110, 3), end(120, 2), end(200, 3)]
        lines.append(release(999, 9, "other"))
        self.assertEqual(self.get_rows(lines, "holder total_ns"), ["f 80", "[unattributed] 30"])

    def test_a_wait_that_is_interrupted_acquires_nothing(self):
        lines = [begin(100, 2), begin(100, 3), end(150, 2, -4), release(200, 1, "f"), end(200, 3)]
        self.assertEqual(self.get_rows(lines, "holder total_ns"), ["f 150"])

    def test_the_spinlock_inside_a_semaphore_is_another_lock(self):
        lines = [begin(100, 2, ""), begin(110, 3, "SPIN"), release(120, 4, "g", "_raw_spin_unlock")]
        lines += [end(120, 3), release(200, 1, "f", "up"), end(200, 2)]
        expected = ["f semaphore 100", "g spinlock 10"]
        self.assertEqual(self.get_rows(lines, "holder type total_ns"), expected)

    def test_an_older_kernel_gets_the_name_of_the_missing_event(self):
        path = self.write("in", begin(100, 2) + end(200, 2))
        errors = self.perfx("lock", "--view", "holders", path, status=1).errors
        self.assertIn("lock:contended_release", errors)

    def test_the_hint_for_the_activity_names_both_presets(self):
        path = self.write("in", "".join(self.SUCCESSION))
        errors = self.perfx("lock", "--view", "activity", path, status=1).errors
        self.assertIn("hint: perfx record -a --preset lock,offcpu\n", errors)

    def test_the_activity_of_a_holder(self):
        def switch(time, old, state, new, *stack):
            payload = f"prev_comm=a prev_pid={old} prev_prio=120 prev_state={state} ==> "
            payload += f"next_comm=a next_pid={new} next_prio=120"
            return line(time, old, "sched:sched_switch", payload, 1, stack=stack)

        def tick(time, function):
            return line(time, 1, "1000 cpu-clock", "", 1, stack=(function, "main"))

        lines = [switch(50, 0, "R", 1), tick(60, "before"), begin(100, 2)]
        lines += [tick(110, "copy"), tick(120, "copy"), tick(130, "hash")]
        lines += [switch(160, 1, "D", 0, "__schedule", "schedule", "read_block")]
        lines += [line(360, 0, "sched:sched_wakeup", "comm=a pid=1 prio=120 target_cpu=001", 1)]
        lines += [switch(367, 0, "R", 1), switch(397, 1, "R+", 0, "__schedule", "scan")]
        lines += [switch(497, 0, "R", 1), release(497, 1, "f"), end(500, 2), tick(600, "after")]
        expected = ["blocked read_block 200", "preempted scan 100", "running copy 60"]
        expected += ["running hash 30", "runnable read_block 7", "handoff - 3"]
        self.assertEqual(self.get_rows(lines, "state function total_ns", "activity"), expected)
        picture = ElementTree.fromstring(self.perfx("lock", "--view", "flame", "in").stdout)
        titles = [title.text for title in picture.iterfind(".//{*}title")]
        for name, share in ("mutex held by f", "100"), ("[blocked]", "50"), ("copy", "15"):
            self.assertTrue(any(name in t and f"{share}.0" in t for t in titles), (name, titles))

    def record_planted_waits(self, kind, syscall, holder):
        """Return the time that is charged to `holder`, and the time that `syscall` waited."""
        self.perfx("record", "-N", "--preset", "lock", "./holders", kind)
        holds = self.table("lock", "--view", "holders", "perf.data", status=None)
        waits = self.table("lock", "--view", "stacks", "perf.data", status=None)
        return (
            total((row for row in holds if row["holder"] == holder), "total_ns"),
            total((row for row in waits if syscall in row["stack"]), "total_ns"),
        )

    @unittest.skipUnless(can_open("lock:contended_release"), "needs root and Linux 7.3")
    def test_planted_holders_in_the_running_kernel(self):
        run_tool("gcc", "-O1", "-pthread", PROGRAMS / "holders.c", "-o", self.dir / "holders")
        for planted in (
            ("mutex", "sys_lseek", "ksys_read"),
            ("writer", "sys_fchmod", "shmem_file_write_iter"),
            ("reader", "sys_mprotect", "__mm_populate"),
        ):
            # A thread that is preempted elsewhere in the kernel is another holder, or no waiter.
            # A wrong attribution fails every attempt.
            attempts = (self.record_planted_waits(*planted) for _ in range(30))
            self.assertTrue(any(min(times) > 0.9 * max(times) for times in attempts), planted)


class Names(Case):
    SOURCE = """
        typedef struct spinlock { struct raw_spinlock { int value; } raw; } spinlock_t;
        struct queue { long count; spinlock_t lock; };
        void _text(void) {}
        struct queue queues[2];
        spinlock_t big_lock;
    """
    FIELDS = r.format_field("void * lock_addr", 8, 8, False) + r.format_field("int flags", 16, 4)

    def write_waits(self, text_address, lock_addresses):
        out, events = r.Recording(), ["lock:contention_begin", "lock:contention_end"]
        out.tracepoints(dict.fromkeys(events, (self.FIELDS, '"%p", REC->lock_addr')))
        path = "[kernel.kallsyms]_text"
        out.mmap(path, text_address, 0x1000, text_address, pid=-1, mode=r.KERNEL)
        for index, address in enumerate(lock_addresses):
            for event, time in (0, 100 * index + 1), (1, 100 * index + 99 - index):
                raw = struct.pack("<QQI", 0, address, 1)
                out.sample(text_address, time=time, event=event, raw=raw, mode=r.KERNEL)
        self.write("perf.data", out)

    def get_names(self, view, *args):
        return [row["lock"] for row in self.table("lock", "perf.data", "--view", view, *args)]

    def test_a_lock_inside_a_variable_is_named_by_its_member(self):
        text = 0xFFFFFFFF81000000
        symbols = addresses(link(self.dir / "vmlinux", self.SOURCE, "-g"))
        shift = text - symbols["_text"]
        locks = [shift + symbols["queues"] + 24, shift + symbols["big_lock"], 1 << 63]
        self.write_waits(text, locks)
        options = "--vmlinux", "vmlinux"
        for view in "locks", "longest":
            self.assertEqual(self.get_names(view, *options), ["queues[1].lock", "big_lock", "-"])
        for view in "callers", "stacks", "threads":
            self.assertEqual(self.get_names(view, *options), ["big_lock,queues[1].lock"])

    def test_per_cpu_and_module_variables_and_section_markers(self):
        text, areas = 0xFFFFFFFF81000000, 0xFFFF888000000000
        symbols = [(0, "T _text"), (0x1000, "T _etext"), (0x2000, "D __start_init_stack")]
        symbols += [(0x3000, "D __per_cpu_start"), (0x3040, "D runqueues")]
        symbols += [(0x4000, "D __per_cpu_end"), (0x3F000000, "b table_lock\t[module]")]
        lines = [f"{text + offset:x} {rest}\n" for offset, rest in symbols]
        lines += [f"{areas + (cpu << 20):x} d cpu{cpu}\t[per-cpu]\n" for cpu in range(2)]
        self.write("kallsyms", "".join(lines))
        self.write_waits(text, [areas + 0x100048, text + 0x3F000000, text + 0x2010, areas + 0x2000])
        expected = ["runqueues+0x8 (CPU 1)", "table_lock", "-", "-"]
        self.assertEqual(self.get_names("locks", "--kallsyms", "kallsyms"), expected)
