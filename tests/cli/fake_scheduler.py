# SPDX-License-Identifier: GPL-2.0-only
"""A seeded scheduler that knows what its threads did, and tells it as text or as perf.data."""

import random
from collections import Counter, namedtuple

import recording as rec

Event = namedtuple("Event", "time cpu tid name fields")
COMMS = ["Web Content", "io/0:1", "a 12 [3] b", "42", "x pid=7", "q:9 [1]", "plain"]
STATES = {"R": 0, "S": 1, "D": 2, "R+": 256}
KERNEL_TEXT = {
    "sched_switch": "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio=120 "
    "prev_state={prev_state} ==> next_comm={next_comm} next_pid={next_pid} next_prio=120",
    "sched_waking": "comm={comm} pid={pid} prio=120 target_cpu=000",
    "sched_wakeup": "comm={comm} pid={pid} prio=120 success=1 target_cpu=000",
}
PLUGIN_TEXT = {
    "sched_switch": "{prev_comm}:{prev_pid} [120] {prev_state} ==> {next_comm}:{next_pid} [120]",
    "sched_waking": KERNEL_TEXT["sched_waking"],
    "sched_wakeup": "{comm}:{pid} [120] CPU:000",
}
FIELDS = {
    "sched_switch": ["prev_comm", "prev_pid", "prev_state", "next_comm", "next_pid"],
    "sched_waking": ["comm", "pid"],
    "sched_wakeup": ["comm", "pid"],
}
PRINT_STATE = '"%s", REC->prev_state ? __print_flags(REC->prev_state, "|", {1,"S"}, {2,"D"}) : "R"'


def comm(tid):
    return COMMS[tid % len(COMMS)] if tid else "swapper"


class Scheduler:
    """.events are its tracepoints; .stays has (tid, state, start, end) for each state it ended."""

    def __init__(self, seed, nr_steps=400, nr_cpus=3):
        self.rng, self.now, self.events, self.stays = random.Random(seed), 10**10, [], []
        self.on_cpu, self.states = [0] * nr_cpus, {tid: None for tid in range(100, 107)}
        self.since, self.counts, self.wakers = {}, Counter(), Counter()
        for tid in self.states:
            self.wake(0, tid)
        for _ in range(nr_steps):
            cpu, sleepers = self.rng.randrange(nr_cpus), self.those("blocked")
            if sleepers and self.rng.random() < 0.4:
                self.wake(cpu, self.rng.choice(sleepers))
            else:
                self.switch(cpu)
        for tid in self.states:
            self.enter(tid, None)

    def those(self, state):
        return [tid for tid in self.states if self.states[tid] == state]

    def emit(self, cpu, name, **fields):
        self.now += self.rng.randrange(1, 10 ** self.rng.randrange(2, 7))
        self.events.append(Event(self.now, cpu, self.on_cpu[cpu], name, fields))

    def enter(self, tid, state):
        if self.states.get(tid):
            self.stays.append((tid, self.states[tid], self.since[tid], self.now))
        if tid:
            self.states[tid], self.since[tid] = state, self.now

    def wake(self, cpu, tid):
        for name in ("sched_waking", "sched_wakeup"):
            self.emit(cpu, name, comm=comm(tid), pid=tid)
        if self.states[tid]:
            self.counts[tid, "wakeups"] += 1
            self.wakers[self.on_cpu[cpu], tid] += 1
        self.enter(tid, "runnable")

    def switch(self, cpu):
        old, new = self.on_cpu[cpu], self.rng.choice([0, *self.those("runnable")])
        if old == new:
            return
        state = self.rng.choice(list(STATES)) if old else "R"
        names = {"prev_comm": comm(old), "next_comm": comm(new)}
        self.emit(cpu, "sched_switch", prev_pid=old, prev_state=state, next_pid=new, **names)
        self.counts[old, "switches"] += 1
        self.counts[old, "preemptions"] += "R" in state
        self.enter(old, "runnable" if "R" in state else "blocked")
        self.enter(new, "run")
        self.on_cpu[cpu] = new

    def durations(self, tid, state):
        return [end - start for *key, start, end in self.stays if key == [tid, state]]

    def with_losses(self, nr_losses):
        """The events, but for runs of one CPU's, each followed by an event named "lost"."""
        events = self.events
        for _ in range(nr_losses):
            cpu, start = self.rng.randrange(len(self.on_cpu)), self.rng.randrange(30, len(events))
            own = [e for e in events[start:] if e.cpu == cpu]
            gone = own[: min(self.rng.randrange(1, 40), len(own) - 1)]
            if gone and all(event.name != "lost" for event in own[: len(gone) + 1]):
                lost = own[len(gone)]._replace(name="lost", fields={})
                events = [lost, *(e for e in events if e not in gone)]
                events.sort(key=lambda event: event.time)
        return events


def line(time, tid, event, payload="", cpu=0, name=None, stack=()):
    """One sample of perf script, at `time` nanoseconds."""
    head = f"{name or comm(tid)} {tid} [{cpu:03}] {time // 10**9}.{time % 10**9:09}:"
    if event.startswith("PERF_RECORD_"):
        return f"{head} {event}\n"
    frames = "".join(f"\t{0x1000 + i:x} {f}+0x1 (/bin/x)\n" for i, f in enumerate(stack))
    return f"{head} {event}: {payload}\n{frames}" + "\n" * bool(stack)


def as_text(events, layouts=KERNEL_TEXT):
    return "".join(
        line(time, tid, "PERF_RECORD_LOST lost 9", cpu=cpu)
        if name == "lost"
        else line(time, tid, f"sched:{name}", layouts[name].format(**fields), cpu)
        for time, cpu, tid, name, fields in events
    )


def describe_format(name, dynamic):
    text = ""
    for index, field in enumerate(FIELDS[name]):
        kind, size = (f"int {field}", 4)
        if field.endswith("comm"):
            kind, size = (f"__data_loc char[] {field}", 4) if dynamic else (f"char {field}[16]", 16)
        text += rec.format_field(kind, 4 + 16 * index, size)
    return text, PRINT_STATE if name == "sched_switch" else '"%d", REC->pid'


def raw_record(out, event, dynamic):
    names = FIELDS[event.name]
    head, tail = out.pack("HBx", 0, 0 if event.tid else 8), b""
    for value in (event.fields[name] for name in names):
        value = STATES.get(value, value)
        if isinstance(value, str) and dynamic:
            text = value.encode() + b"\0"
            value, tail = len(text) << 16 | 4 + 16 * len(names) + len(tail), tail + text
        value = value.encode() if isinstance(value, str) else out.pack("i", value)
        head += value.ljust(16, b"\0")
    return head + tail


def as_recording(events, order="<", dynamic=False):
    """With `dynamic`, names are of varying length, as in the newest kernels."""
    out = rec.Recording(order)
    out.tracepoints({f"sched:{name}": describe_format(name, dynamic) for name in FIELDS})
    for event in events:
        if event.name == "lost":
            out.sideband(2, out.words([100, 9]), time=event.time, cpu=event.cpu)
        else:
            index, raw = list(FIELDS).index(event.name), raw_record(out, event, dynamic)
            out.sample(1, event.tid, time=event.time, cpu=event.cpu, event=index, raw=raw)
    return out
