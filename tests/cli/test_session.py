# SPDX-License-Identifier: GPL-2.0-only
"""Time order, and threads and maps as of each sample."""

import random
import struct
from collections import Counter

import recording as r
from harness import Case, total

PAGE = 0x1000


def random_history(rng, length, change_rate=1.0, raw=bytes(900)):
    """Records as (time, cpu, method, arguments), and the report that they must give."""
    history, truth = [], Counter()
    names, spaces = {1: "init"}, {1: {}}
    history.append((1, 0, "comm", dict(name="init")))
    for time in range(2, length):
        pid, cpu, draw = rng.choice(list(names)), rng.randrange(4), rng.random() / change_rate
        page = rng.randrange(1, 12)
        if draw < 0.002:
            names[time], spaces[time] = names[pid], dict(spaces[pid])
            history.append((time, cpu, "fork", dict(pid=time, parent=pid)))
        elif draw < 0.005:
            names[pid] = f"name{rng.randrange(9)}"
            history.append((time, cpu, "comm", dict(name=names[pid], pid=pid)))
        elif draw < 0.03:
            library, pages = f"lib{rng.randrange(9)}.so", rng.randint(1, 4)
            spaces[pid].update(dict.fromkeys(range(page, page + pages), library))
            where = dict(path="/no/such/" + library, start=page * PAGE, size=pages * PAGE)
            history.append((time, cpu, "mmap", dict(pid=pid, **where)))
        else:
            chain = [r.IN_USER, page * PAGE, *(rng.randrange(1, 12) * PAGE + 8 for _ in range(2))]
            truth[names[pid], spaces[pid].get(page, "[unknown]")] += time
            more = dict(pid=pid, period=time, cpu=cpu, chain=chain, raw=raw)
            history.append((time, cpu, "sample", dict(ip=page * PAGE, **more)))
    return history, dict(truth)


def write_by_cpu(history, window, rounds):
    """As a recorder does: one CPU's buffer after another, each read a little later."""
    recording = r.Recording()
    recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN | r.RAW)
    passes = {}
    for time, cpu, method, arguments in history:
        number = (time + (3 - cpu) * window // 5) // window
        passes.setdefault(number, []).append((cpu, time, method, arguments))
    for number in sorted(passes):
        for _, time, method, arguments in sorted(passes[number], key=lambda each: each[:2]):
            getattr(recording, method)(time=time, **arguments)
        if rounds:
            recording.round()
    return recording


class Order(Case):
    def test_blocks_of_samples_equal_sorting_everything_though_payloads_look_like_records(self):
        fake_sample = struct.pack("<IHH", 9, r.USER, 64) + struct.pack("<7Q", *[PAGE] * 7)
        for change_rate, rounds in (0.02, True), (0.2, True), (0.02, False):
            history, truth = random_history(
                random.Random(7), 12000, change_rate, bytes(4) + fake_sample * 12
            )
            path = self.write("blocks.data", write_by_cpu(history, 2500, rounds))
            for jobs in "-j1", "-j5":
                with self.subTest(change_rate=change_rate, rounds=rounds, jobs=jobs):
                    self.assertEqual(self.counts(path, "comm,dso", jobs, column="period"), truth)
            convert = ["convert", "--to=pprof", path]
            profiles = {self.perfx(*convert, jobs).stdout for jobs in ("-j1", "-j5")}
            self.assertEqual(len(profiles), 1)

    def test_a_flat_report_skips_stack_copies_and_keeps_the_fields_around_them(self):
        rng, recording, truth = random.Random(9), r.Recording(), Counter()
        fields = r.DEFAULT_FIELDS | r.CALLCHAIN | r.REGS_USER | r.STACK_USER | r.WEIGHT
        recording.event(fields=fields, regs_mask=0b111)
        for time in range(1, 1500):
            if time % 200 == 1:
                name = f"name{time}"
                recording.comm(name, time=time)
                recording.round()
            weight = rng.randrange(1, 9)
            recording.sample(
                PAGE,
                time=time * (time != 700),
                chain=[r.IN_USER, *[PAGE] * rng.choice([1, 3, 200])],
                regs=rng.choice([[], [1, 2, 3]]),
                stack=recording.records[-1][:8] * rng.choice([0, 1, 100, 1024, 4000]),
                weight=weight,
            )
            truth[str(weight)] += 1
        self.write("perf.data", recording)
        for jobs in "-j1", "-j4":
            self.assertEqual(self.counts("perf.data", "weight", jobs), truth)

    def test_any_layout_gives_what_sorting_everything_does(self):
        # Large enough that the reader must look ahead.
        history, truth = random_history(random.Random(5), 30000)
        for window, rounds in (700, True), (11000, True), (9000, False):
            recording = write_by_cpu(history, window, rounds)
            self.write("perf.data", recording)
            with self.subTest(window=window):
                self.assertEqual(self.counts("perf.data", "comm,dso", column="period"), truth)
                piped = self.counts("-", "comm,dso", column="period", stdin=recording.pipe())
                self.assertEqual(piped, truth)
                self.write("perf.data", r.compress(recording, 81))
                self.assertEqual(self.counts("perf.data", "comm,dso", column="period"), truth)

    def test_inputs_that_are_read_side_by_side_keep_their_own_threads_and_maps(self):
        expected, names = Counter(), [f"{index}.data" for index in range(7)]
        for index, name in enumerate(names):
            history, truth = random_history(random.Random(index), 500 + 300 * index)
            recording = write_by_cpu(history, 200, True)
            if index != 1:
                # HEADER_COMPRESSED: a version, zstd, its level, the ratio and a buffer size.
                r.compress(recording, 81).features[27] = struct.pack("<5I", 0, 1, 1, 4, 1 << 20)
            self.write(name, recording)
            expected.update(truth)
        self.assertEqual(self.counts(names[0], "comm,dso", *names[1:], column="period"), expected)
        outputs = {self.perfx("convert", "--to", "pprof", f"-j{n}", *names).stdout for n in (1, 5)}
        self.assertEqual(len(outputs), 1)

    def test_the_number_of_workers_changes_no_byte(self):
        self.write("perf.data", write_by_cpu(random_history(random.Random(6), 9000)[0], 700, True))
        for command in ["report", "-s", "pid,dso,sym"], ["script"], ["convert", "--to", "pprof"]:
            outputs = [self.perfx(*command, "-j", jobs).stdout for jobs in (1, 3, 8)]
            self.assertGreater(len(outputs[0]), 1000)
            self.assertEqual(len(set(outputs)), 1, command)


class ManyProcesses(Case):
    def test_freeing_exited_processes_changes_no_count(self):
        rng, recording, truth = random.Random(8), r.Recording(), Counter()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
        recording.comm("shell", time=1)
        recording.mmap("/no/such/shell", PAGE, PAGE, time=1)
        for pid in range(2, 14000):
            time, start = pid * 10**6, rng.randrange(2, 2**20) * PAGE
            name = f"job{rng.randrange(5)}"
            recording.fork(pid, 1, time=time)
            recording.comm(name, pid=pid, time=time + 1)
            recording.mmap("/no/such/" + name, start, PAGE, pid=pid, time=time + 2)
            for comm, task, address in (name, pid, start), ("shell", 1, PAGE):
                chain = [r.IN_USER, address, PAGE + 8]
                recording.sample(address, pid=task, time=time + 3, period=pid, chain=chain)
                truth[comm] += pid
            recording.exit(pid, time=time + 4)
            if pid % 100 == 0:
                recording.round()
        self.write("perf.data", recording)
        rows = self.counts("perf.data", "comm,dso", column="period")
        self.assertEqual(rows, {(name, name): period for name, period in truth.items()})
        folded = self.perfx("convert", "--to=folded").text.splitlines()
        expected = [f"{name};[shell];[{name}] {truth[name]}" for name in sorted(truth)]
        self.assertEqual(folded, expected)


class Threads(Case):
    def setUp(self):
        super().setUp()
        self.recording = r.Recording()

    def report(self, keys, **how):
        return self.counts(self.write("perf.data", self.recording), keys, **how)

    def test_a_first_name_reaches_back_and_a_later_one_does_not(self):
        self.recording.event()
        self.recording.sample(1, time=1)
        self.recording.comm("first", time=2)
        self.recording.comm("second", time=3)
        self.recording.sample(1, time=4)
        self.recording.sample(1, pid=9, time=5)
        self.recording.sample(1, pid=0, time=6)
        self.assertEqual(self.report("comm"), {"first": 1, "second": 1, ":9": 1, "swapper": 1})

    def test_a_reused_pid_does_not_keep_the_old_maps(self):
        self.recording.event()
        self.recording.comm("shell", pid=1, time=1)
        self.recording.mmap("/no/such/old", PAGE, PAGE, pid=2, time=2)
        self.recording.sample(PAGE, pid=2, time=3)
        self.recording.exit(2, time=4)
        self.recording.fork(2, 1, time=5)
        self.recording.sample(PAGE, pid=2, time=6)
        self.assertEqual(self.report("comm,dso"), {(":2", "old"): 1, ("shell", "[unknown]"): 1})

    def test_a_group_read_gives_each_member_its_growth(self):
        for name in "leader", "member":
            self.recording.event(name, r.DEFAULT_FIELDS | r.READ, read_format=4 | 8)
        for time, values in enumerate([(10, 3), (25, 3), (45, 11)], 1):
            self.recording.sample(1, time=time, read=[2, values[0], 100, values[1], 101])
        self.assertEqual(self.report("event"), {"leader": 3, "member": 2})
        self.assertEqual(self.report("event", column="period"), {"leader": 45, "member": 11})

    def test_a_deferred_chain_gets_its_user_frames(self):
        self.recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN, flags=[38])
        self.recording.mmap("/no/such/program", PAGE, PAGE)
        for time, cookie in (1, 77), (2, 77), (4, 78):
            chain = [r.IN_KERNEL, 2**63, r.DEFERRED, cookie]
            self.recording.sample(2**63, mode=r.KERNEL, time=time, chain=chain)
        self.recording.sideband(22, self.recording.words([77, 1, PAGE]), pid=1, tid=1, time=3)
        self.write("perf.data", self.recording)
        rows = self.table("report", "--sort", "dso")
        self.assertEqual({row["dso"]: row["children_samples"] for row in rows},
                         {"[unknown]": "3", "program": "2"})
        self.assertEqual(total(rows, "samples"), 3)
        self.assertIn("1 deferred call chain never", self.perfx("report").errors)

    def test_cgroups_have_their_paths(self):
        self.recording.event(fields=r.DEFAULT_FIELDS | r.CGROUP)
        self.recording.sideband(19, self.recording.words([5]) + r.padded("/batch"))
        self.recording.sample(1, cgroup=5)
        self.recording.sample(1, cgroup=6)
        self.assertEqual(self.report("cgroup"), {"/batch": 1, "-": 1})

    def test_lost_samples_are_counted_and_are_no_corruption(self):
        self.recording.event()
        self.recording.sample(1)
        self.recording.lost(3, time=2)
        done = self.perfx("report", self.write("perf.data", self.recording))
        self.assertIn("# Total Lost Samples: 3\n", done.text)
        self.assertIn("lost 3 samples (75.00%)", done.errors)
