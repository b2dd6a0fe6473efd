# SPDX-License-Identifier: GPL-2.0-only
"""What the less usual options of perf record and perf inject, and newer versions, put in a file."""

import re

import recording as r
from harness import Case

PAGE = 0x1000
INHERIT, WRITE_BACKWARD = 1, 27
GUEST_KERNEL, GUEST_USER = 4, 5
NRCPUS, CMDLINE = 7, 11
ID_INDEX = 69


class Recorders(Case):
    def setUp(self):
        super().setUp()
        self.recording = r.Recording()

    def report(self, keys, **how):
        return self.counts(self.write("perf.data", self.recording), keys, **how)

    def name_option(self, option):
        words = [self.recording.string(word) for word in ("perf", "record", option)]
        self.recording.features[CMDLINE] = self.recording.pack("I", 3) + b"".join(words)

    def test_an_overwritten_buffer_comes_after_many_rounds(self):
        self.recording.event("forward")
        self.recording.event("backward", flags=[WRITE_BACKWARD])
        self.recording.comm("first", time=1)
        self.recording.comm("second", time=5)
        for time in range(10, 9000):
            self.recording.sample(PAGE, time=time)
            self.recording.round()
        for time in 4, 3:
            self.recording.sample(PAGE, time=time, event=1)
        self.assertEqual(self.report("event,comm"),
                         {("forward", "second"): 8990, ("backward", "first"): 2})

    def test_maps_written_last_name_all_samples(self):
        self.name_option("--tail-synthesize")
        self.recording.event()
        for time in range(10, 14):
            self.recording.sample(PAGE, time=time)
            self.recording.round()
        self.recording.mmap("/no/such/program", PAGE, PAGE)
        self.assertEqual(self.report("dso"), {"program": 4})
        self.assertEqual(self.counts("-", "dso", stdin=self.recording.pipe()), {"program": 4})

    def test_a_counter_grows_by_thread_only_if_it_follows_threads(self):
        for opened_for, growth in (2**64 - 1, 30), (1, 50):
            self.recording = r.Recording()
            self.recording.event(fields=r.DEFAULT_FIELDS | r.READ, read_format=4, flags=[INHERIT])
            self.recording.add(ID_INDEX, self.recording.words([1, 100, 0, 0, opened_for]))
            for time, pid in enumerate([1, 2, 1], 1):
                self.recording.sample(1, pid=pid, time=time, read=[10 * time, 100])
            self.assertEqual(self.report("event", column="period"), {"cpu-clock": growth})

    def test_a_later_file_has_only_its_own_growth(self):
        self.name_option("--switch-output=1s")
        for name in "leader", "member":
            self.recording.event(name, r.DEFAULT_FIELDS | r.READ, read_format=4 | 8)
        for time, values in enumerate([(9000, 700), (9011, 703)], 1):
            self.recording.sample(1, time=time, period=10, read=[2, values[0], 100, values[1], 101])
        self.assertEqual(self.report("event", column="period"), {"leader": 21, "member": 3})

    def test_a_thread_found_before_its_leader_shares_its_maps(self):
        self.recording.event()
        for tid, parent in (10000, 9999), (9999, 1):
            body = self.recording.pack("iiiiQ", 9999, parent, tid, parent, 0)
            self.recording.sideband(7, body, misc=1 << 13)
            self.recording.comm("server", pid=9999, tid=tid)
        self.recording.mmap("/no/such/server", PAGE, PAGE, pid=9999)
        self.recording.sample(PAGE, pid=9999, tid=10000)
        self.assertEqual(self.report("comm,dso"), {("server", "server"): 1})

    def test_with_no_times_a_program_outlasts_its_exec(self):
        self.recording.event(fields=r.DEFAULT_FIELDS & ~r.TIME)
        self.recording.mmap("/no/such/old", PAGE, PAGE)
        self.recording.comm("new", exec=True)
        for page, path in enumerate(["/no/such/new", "[vdso]", "/no/such/libc.so"], 2):
            self.recording.mmap(path, page * PAGE, PAGE)
        self.recording.sample(PAGE)
        self.assertEqual(self.report("dso"), {"old": 1})

    def test_the_tasks_of_a_guest_are_not_those_of_the_host(self):
        self.recording.event()
        self.recording.comm("host", time=1)
        self.recording.mmap("/no/such/host", PAGE, PAGE, time=1)
        name = self.recording.pack("ii", 1, 1) + r.padded("guest")
        self.recording.sideband(3, name, GUEST_KERNEL, pid=1, tid=1, time=2)
        self.recording.mmap("/no/such/guest", PAGE, PAGE, time=2, mode=GUEST_USER)
        self.recording.sample(PAGE, time=3)
        self.assertEqual(self.report("comm,dso"), {("host", "host"): 1})

    def test_off_cpu_samples_are_of_the_sleeper_in_their_raw_data(self):
        for order in "<>":
            self.recording = made = r.Recording(order)
            made.event("offcpu-time", r.DEFAULT_FIELDS | r.RAW | r.CGROUP, config=10)
            made.comm("sleeper", pid=7, tid=8)
            made.mmap("/no/such/leaf", PAGE, PAGE, pid=7)
            made.mmap("/no/such/caller", 2 * PAGE, PAGE, pid=7)
            made.sideband(19, made.words([5]) + r.padded("/batch"))
            raw = made.pack("ii", 7, 8) + made.words([600, 3, r.IN_USER, PAGE, 2 * PAGE + 8, 5])
            made.sample(2**63, pid=0, mode=r.KERNEL, raw=raw, cgroup=1)
            self.assertEqual(self.report("tid,comm,dso,cgroup", column="period"),
                             {("8", "sleeper", "leaf", "/batch"): 600})
            self.assertEqual(self.perfx("convert", "--to", "folded").text,
                             "sleeper;[caller];[leaf] 600\n")

    def test_sums_of_off_cpu_time_do_not_extend_the_recording(self):
        self.recording.event()
        for time in 100, 350, 2**64 - 2**32:
            self.recording.sample(1, time=time)
        self.write("perf.data", self.recording)
        page = self.perfx("convert", "--to", "html").text
        self.assertEqual(re.findall(r'"duration":(\d+)', page), ["250"])

    def test_both_kinds_of_core_make_one_flame_graph(self):
        for pmu, name in (10, "cpu_atom/cycles/P"), (4, "cpu_core/cycles/P"), (0, "cs"):
            self.recording.event(name, type=0, config=pmu << 32)
        self.recording.comm("busy")
        for event in 0, 1, 1, 2:
            self.recording.sample(1, event=event, period=10)
        self.write("perf.data", self.recording)
        self.assertEqual(self.counts("perf.data", "event", "--event", "cycles"),
                         {"cpu_atom/cycles/P": 1, "cpu_core/cycles/P": 2})
        done = self.perfx("convert", "--to", "folded")
        self.assertEqual(done.text, "busy;[unknown] 30\n")
        self.assertIn("only 'cycles:P' is written; left out: 'cs'\n", done.errors)
        self.assertIn("3 samples of cycles:P", self.perfx("convert", "--to", "svg").text)
        page = self.perfx("convert", "--to", "html").text
        self.assertEqual(re.findall(r'"mainEvent":(\d+)', page), ["1"])

    def test_vector_registers_are_stepped_over(self):
        self.recording.event(fields=r.DEFAULT_FIELDS | r.REGS_USER | r.WEIGHT, regs_mask=1)
        self.recording.sample(1, abi=2 | 4, regs=[9, 2, 4, 3, 1, *[7] * 11], weight=55)
        self.assertEqual(self.report("weight"), {"55": 1})

    def test_a_missing_file_of_a_directory_hides_no_other(self):
        self.recording.event()
        self.recording.features[NRCPUS] = self.recording.pack("II", 4, 4)
        self.recording.comm("busy")
        self.recording.sample(1)
        sample = self.recording.records.pop()
        self.write("threads/data", self.recording)
        for index in 0, 2, 3:
            self.write(f"threads/data.{index}", sample)
        self.assertEqual(self.counts("threads", "comm", status=3), {"busy": 3})
        self.assertIn("lacks data.1", self.perfx("report", "threads", status=3).errors)
