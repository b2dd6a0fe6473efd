# SPDX-License-Identifier: GPL-2.0-only
"""perfx latency, on recordings of a simulated thread whose every call and wait is known."""

import math
import random
import xml.etree.ElementTree as ElementTree
from collections import Counter

import recording as r
from fake_kernel import FakeKernel
from fake_scheduler import PRINT_STATE
from harness import Case

KERNEL = FakeKernel("main serve parse rebuild read_block schedule".split())
PERIOD, TID, STATES = 100_000, 7, ("running", "runnable", "blocked")
TRACEPOINTS = {
    "kprobe:serve": ["__stack_pointer", "size"],
    "kretprobe:serve": ["__stack_pointer", "retval"],
    "raw_syscalls:sys_enter": ["id"],
    "raw_syscalls:sys_exit": ["id", "ret"],
    "queue:submit": ["device", "tag"],
    "queue:finish": ["device", "done_tag"],
    "sched:sched_switch": ["prev_pid", "prev_state", "next_pid"],
    "sched:sched_wakeup": ["pid"],
}


def describe_format(event):
    names = enumerate(TRACEPOINTS[event], 1)
    lines = "".join(r.format_field(f"long {name}", 8 * index, 8) for index, name in names)
    return lines, PRINT_STATE if event == "sched:sched_switch" else '"%d", REC->common_type'


class Simulation:
    """One thread on one CPU, sampled each time that it has run for PERIOD."""

    def __init__(self):
        self.out, self.now, self.times = KERNEL.recording(), 10**9, Counter()
        self.until_sample = PERIOD
        formats = {event: describe_format(event) for event in TRACEPOINTS}
        self.out.tracepoints(formats, r.DEFAULT_FIELDS | r.CALLCHAIN | r.RAW)

    def emit(self, event, *values, tid=TID, stack=("main",)):
        number = list(TRACEPOINTS).index(event) + 1
        raw = self.out.pack(f"H6x{len(values)}q", number, *values)
        KERNEL.sample(self.out, stack, pid=tid, time=self.now, event=number, raw=raw)

    def run(self, ns, function="parse"):
        self.times["running"] += ns
        while self.until_sample <= ns:
            self.now, ns = self.now + self.until_sample, ns - self.until_sample
            stack, self.until_sample = ["main", "serve", function], PERIOD
            KERNEL.sample(self.out, stack, pid=TID, time=self.now, period=PERIOD)
        self.now, self.until_sample = self.now + ns, self.until_sample - ns

    def wait(self, blocked_ns, runnable_ns, function="read_block"):
        stack = ["main", "serve", function, "schedule"]
        self.emit("sched:sched_switch", TID, int(blocked_ns > 0), 0, stack=stack)
        if blocked_ns:
            self.now += blocked_ns
            self.emit("sched:sched_wakeup", TID, tid=0)
        self.now += runnable_ns
        self.emit("sched:sched_switch", 0, 0, TID, tid=0)
        self.times.update(blocked=blocked_ns, runnable=runnable_ns)

    def enter(self, depth=0, size=0):
        self.emit("kprobe:serve", 0x9000 - 64 * depth, size)

    def leave(self, depth=0, result=0):
        self.emit("kretprobe:serve", 0x9008 - 64 * depth, result)


class LatencyCase(Case):
    def arguments(self, simulation, *args):
        symbols = self.write("kallsyms", KERNEL.kallsyms())
        return "latency", "-i", self.write("in", simulation.out), "--kallsyms", symbols, *args

    def rows(self, simulation, columns, *args):
        rows = self.table(*self.arguments(simulation, *args))
        return [" ".join(row[name] for name in columns.split()) for row in rows]


class Pairing(LatencyCase):
    def test_sums_equal_those_of_the_simulation(self):
        rng, simulation, durations, expected = random.Random(1), Simulation(), [], Counter()

        def call(depth):
            start = simulation.now
            simulation.enter(depth)
            for _ in range(rng.randrange(1, 4)):
                simulation.run(rng.randrange(1, 10 ** rng.randrange(2, 6)))
                if rng.random() < 0.3:
                    simulation.wait(rng.choice([0, rng.randrange(1, 10**6)]), rng.randrange(1, 999))
                if depth < 3 and rng.random() < 0.2:
                    call(depth + 1)
            simulation.run(1)
            simulation.leave(depth)
            durations.append(simulation.now - start)

        for _ in range(150):
            simulation.times.clear()
            call(0)
            expected += simulation.times
            simulation.run(500)
            simulation.wait(700, 30)
        durations.sort()
        expected = {f"{state}_ns": expected[state] for state in STATES}
        expected |= {"total_ns": sum(expected.values()), "max_ns": durations[-1]}
        expected |= {"count": len(durations), "recursive": len(durations) - 150}
        expected["mean_ns"] = sum(durations) // len(durations)
        for percent in 50, 90, 99:
            expected[f"p{percent}_ns"] = durations[math.ceil(len(durations) * percent / 100) - 1]
        for jobs in 1, 3:
            (row,) = self.table(*self.arguments(simulation, "kprobe:serve", "-j", jobs))
            self.assertEqual({key: int(row[key]) for key in expected}, expected)
        for bucket in self.rows(simulation, "from_ns below_ns count", "--view", "histogram"):
            low, high, count = map(int, bucket.split())
            self.assertEqual(count, sum(low <= ns < high for ns in durations))
            durations = [ns for ns in durations if not low <= ns < high]
        self.assertEqual(durations, [])

    def test_a_return_ends_the_call_with_its_stack_pointer(self):
        simulation = Simulation()
        simulation.leave()
        for depth in 0, 0, 1, 2:
            simulation.enter(depth, size=depth + 5)
            simulation.run(10)
        simulation.leave(0, result=-2)
        columns = "count total_ns recursive no_end no_start lost"
        self.assertEqual(self.rows(simulation, columns, "kprobe:serve"), ["1 30 0 3 1 0"])
        longest = self.rows(simulation, "duration_ns tid fields", "--view", "longest")
        self.assertEqual(longest, ["30 7 size=5 retval=-2"])

    def test_a_call_that_overlaps_a_loss_is_counted_apart(self):
        simulation = Simulation()
        for is_lost in False, True, False:
            simulation.enter()
            simulation.run(40)
            if is_lost:
                simulation.out.lost(2, time=simulation.now)
            simulation.run(40)
            simulation.leave()
            simulation.run(40)
        self.assertEqual(self.rows(simulation, "count total_ns lost", "kprobe:*"), ["2 160 1"])
        self.assertIn("1 call overlapped a loss", self.perfx(*self.arguments(simulation)).errors)

    def test_system_calls_have_a_row_for_each_name(self):
        simulation = Simulation()
        for number, ns in (0, 10), (1, 70), (0, 20), (999, 5):
            simulation.emit("raw_syscalls:sys_enter", number)
            simulation.run(ns)
            simulation.emit("raw_syscalls:sys_exit", number, 0)
        expected = ["syscall:write 1 70", "syscall:read 2 30", "syscall:999 1 5"]
        self.assertEqual(self.rows(simulation, "span count total_ns", "syscall:*"), expected)
        self.assertEqual(self.rows(simulation, "span", "syscall:rea?"), ["syscall:read"])

    def test_a_pair_is_joined_by_all_its_fields_across_threads(self):
        simulation = Simulation()
        for event, device, tid in ("submit", 1, 7), ("submit", 2, 7), ("finish", 1, 8):
            simulation.emit(f"queue:{event}", device, 5, tid=tid)
            simulation.run(100)
        pair, columns = "queue:submit,queue:finish", "count total_ns running_ns no_end no_start"
        by_fields = self.rows(simulation, columns, f"{pair},device,tag=done_tag")
        self.assertEqual(by_fields, ["1 200 - 1 0"])
        self.assertEqual(self.rows(simulation, columns, pair), ["0 0 - 2 1"])

    def test_mistakes(self):
        for args, status, message in (
            (["kprobe:other"], 1, "the events of 'kprobe:other' were not recorded"),
            (["queue:submit,queue:finish,tag"], 1, "'queue:finish' has no field 'tag'"),
            (["./app"], 2, "put -- before a command"),
            (["usdt:./app:start"], 2, "needs an end"),
            (["--slowest", "5"], 2, "bad value '5' for --slowest"),
            (["--slowest", "5%"], 2, "without --view slow"),
            (["-F", "99"], 2, "unless a span is recorded"),
        ):
            with self.subTest(args):
                errors = self.perfx(*self.arguments(Simulation(), *args), status=status).errors
                self.assertIn(message, errors)
        errors = self.perfx("latency", "syscall:read", status=2).errors
        self.assertIn("-a for the whole system", errors)


def simulate_server(add_delay, typical_ns=300_000, nr_calls=1000):
    """Each call computes and sleeps, with some jitter. One in a hundred also gets `add_delay`."""
    rng, simulation = random.Random(2), Simulation()
    for index in range(nr_calls):
        scale = rng.lognormvariate(0, 0.2)
        simulation.enter()
        simulation.run(int(typical_ns * scale))
        simulation.wait(int(typical_ns * rng.uniform(1, 1.3)), rng.randrange(1, 2000))
        if index % 100 == 50:
            add_delay(simulation)
        simulation.run(int(typical_ns * scale / 3), "rebuild")
        simulation.leave()
        simulation.run(rng.randrange(1, PERIOD), "main")
    return simulation


class SlowView(LatencyCase):
    def test_a_planted_cause_is_the_only_one(self):
        for expected, add_delay in (
            ("rebuild running", lambda simulation: simulation.run(3_000_000, "rebuild")),
            ("parse running", lambda simulation: simulation.run(3_000_000, "parse")),
            ("rebuild blocked", lambda simulation: simulation.wait(3_000_000, 1, "rebuild")),
            ("read_block blocked", lambda simulation: simulation.wait(3_000_000, 1)),
            ("parse runnable", lambda simulation: simulation.wait(0, 3_000_000, "parse")),
        ):
            with self.subTest(expected):
                arguments = "sym state calls extra_ns", "kprobe:serve", "--view", "slow"
                (row,) = self.rows(simulate_server(add_delay), *arguments)
                self.assertEqual(row.split()[:3], [*expected.split(), "10"])
                self.assertAlmostEqual(int(row.split()[3]), 3_000_000, delta=150_000)

    def test_noise_is_no_cause(self):
        def stall(simulation):
            simulation.now += 3_000_000

        for name, simulation in (
            ("jitter", simulate_server(lambda _: None)),
            ("many samples", simulate_server(lambda _: None, 2_000_000, 500)),
            ("calls shorter than the period", simulate_server(lambda _: None, 900)),
            ("a stalled CPU", simulate_server(stall)),
        ):
            with self.subTest(name):
                arguments = self.arguments(simulation, "kprobe:serve", "--view", "slow")
                done = self.perfx(*arguments, "--format", "tsv")
                self.assertEqual(len(done.text.splitlines()), 1)
                self.assertIn("no cause stands out", done.errors)
                verdicts = {row["verdict"] for row in self.table(*arguments, "--all")}
                self.assertEqual(verdicts, {"noise"})

    def test_a_threshold_and_a_flame_graph(self):
        simulation = simulate_server(lambda simulation: simulation.wait(9_000_000, 1, "rebuild"))
        options = "--view", "slow", "--slowest", "5ms", "--flamegraph", "slow.svg"
        text = self.perfx(*self.arguments(simulation, "kprobe:serve", *options)).text
        self.assertIn("10 of 1000 calls", text)
        self.assertIn(" serve;rebuild;schedule\n", text)
        boxes = ElementTree.parse(self.dir / "slow.svg").findall(".//{*}title")
        names = {box.text.split()[0] for box in boxes}
        self.assertEqual(names & {"rebuild", "[blocked]", "main"}, {"rebuild", "[blocked]"})
