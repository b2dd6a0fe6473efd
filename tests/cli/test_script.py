# SPDX-License-Identifier: GPL-2.0-only
"""perfx script. The literal lines are what perf 6.12 prints for the same recordings."""

import json
import lzma
import os
import pty
import random
import re
import subprocess

import recording as r
from harness import COMMAND, DATA, Case, run_tool
from fake_kernel import FakeKernel

KERNEL = FakeKernel(["start", "work", "leaf"])
SECOND = 10**9


class ScriptCase(Case):
    def save(self, recording):
        self.write("perf.data", recording)
        self.write("kallsyms", KERNEL.kallsyms())

    def script(self, *args, **how):
        return self.perfx("script", "-q", "--kallsyms", "kallsyms", *args, **how).text

    def objects(self, *args):
        return [json.loads(line) for line in self.script("--format", "json", *args).splitlines()]

    def two_samples(self, fields=r.DEFAULT_FIELDS | r.CALLCHAIN):
        recording = KERNEL.recording("cpu-clock", "task-clock", fields=fields)
        KERNEL.sample(recording, ["start", "leaf"], time=5 * SECOND + 1999, period=250, cpu=3)
        KERNEL.sample(recording, ["work"], time=123456 * SECOND, tid=12345678, event=1)
        self.save(recording)


class Text(ScriptCase):
    def test_the_default_with_stacks(self):
        self.two_samples()
        self.assertEqual(
            self.script(),
            "app       1 [003]     5.000001:        250  cpu-clock: \n"
            "\tffffffff81000310 leaf+0x10 ([kernel.kallsyms])\n"
            "\tffffffff81000110 start+0x10 ([kernel.kallsyms])\n\n"
            ":12345678 12345678 [000] 123456.000000:          1 task-clock: \n"
            "\tffffffff81000210 work+0x10 ([kernel.kallsyms])\n\n",
        )

    def test_the_default_without_stacks_or_cpus(self):
        self.two_samples(r.DEFAULT_FIELDS & ~r.CPU)
        self.assertEqual(
            self.script().splitlines()[0],
            "             app       1     5.000001:        250  cpu-clock:  "
            "ffffffff81000310 leaf+0x10 ([kernel.kallsyms])",
        )

    def test_fields_are_listed_added_and_dropped(self):
        self.two_samples()
        for args, first in {
            "-F pid,tid,time --ns": "      1/1           5.000001999: ",
            "-F tid,misc,ip,sym -G": "      1 K      ffffffff81000310 leaf",
            "-F +pid,-cpu,-period": "app       1/1           5.000001:  cpu-clock: ",
            "-F sw:period -F hw:tid": "       250 ",
            "-F time --reltime": "    0.000000: ",
        }.items():
            self.assertEqual(self.script(*args.split()).splitlines()[0], first, args)
        self.assertEqual(self.script("-F", "sw:"), "")
        self.assertEqual(self.script("-F", "time", "--deltatime").split()[1], "123450.999998:")
        self.assertEqual(self.script("-F", "ip", "--max-stack", 1).split()[1], "ffffffff81000210")

    def test_wrong_fields_are_rejected_by_name(self):
        self.two_samples()
        for fields, status, words in [
            ("tdi", 2, "unknown field 'tdi'"),
            ("+insn", 2, "'insn' is not supported"),
            ("tid,+pid", 2, "mixes"),
            ("soft:tid", 2, "unknown event type"),
            ("+addr", 1, "has the field 'addr'"),
            ("+tod", 1, "no wall clock"),
        ]:
            self.assertIn(words, self.perfx("script", "-F", fields, status=status).errors)

    def test_records(self):
        recording = KERNEL.recording()
        recording.mmap("/bin/app", 0x400000, 0x2000, 0x1000, time=1 * SECOND, inode=12)
        recording.fork(2, 1, time=2 * SECOND)
        recording.comm("child", pid=2, time=3 * SECOND, exec=True)
        recording.sideband(14, b"", 3 << 13, 2, 2, 4 * SECOND)
        recording.lost(9, time=5 * SECOND)
        self.save(recording)
        shown = [f"--show-{kind}-events" for kind in ("mmap", "task", "switch", "lost")]
        self.assertEqual(self.script(), "")
        self.assertEqual(
            self.script("-F", "comm,time", *shown).splitlines()[2:],
            [
                "             app     1.000000: PERF_RECORD_MMAP2 1/1: "
                "[0x400000(0x2000) @ 0x1000 00:00 12 0]: r-xp /bin/app",
                "             app     2.000000: PERF_RECORD_FORK(2:2):(1:1)",
                "           child     3.000000: PERF_RECORD_COMM exec: child:2/2",
                "           child     4.000000: PERF_RECORD_SWITCH OUT preempt",
                "         swapper     5.000000: PERF_RECORD_LOST lost 9",
            ],
        )
        self.write("perf.txt", self.script(*shown) + "app 1 [000] 6.000000: 1 cpu-clock:\n")
        from_text = self.objects("perf.txt", *shown)[:-1]
        for actual, reference in zip(from_text, self.objects(*shown), strict=True):
            self.assertEqual(
                actual, {key: value for key, value in reference.items() if key != "pid"}
            )

    def test_branches_and_memory_accesses(self):
        fields = r.DEFAULT_FIELDS | r.ADDR | r.BRANCH_STACK | r.WEIGHT | r.DATA_SRC
        recording = KERNEL.recording("loads", fields=fields, type=4)
        branch = (KERNEL.at("work", 4), KERNEL.at("leaf", 0), 1 | 7 << 4 | 4 << 20)
        for source in (0x11868100242, 0x142):
            access = {"addr": 16, "weight": 9, "data_src": source}
            KERNEL.sample(recording, ["leaf"], branches=[branch], **access)
        self.save(recording)
        self.assertEqual(
            self.script("-F", "addr,data_src,weight"),
            "              10     11868100242 |OP LOAD|LVL LFB/MAB hit|SNP None|TLB L1 or L2 hit"
            "|LCK No|BLK  N/A               9\n"
            "              10             142 |OP LOAD|LVL L1 hit|SNP N/A|TLB N/A|LCK No|BLK  N/A"
            "                              9\n",
        )
        for field, text in {
            "brstack": " 0xffffffff81000204/0xffffffff81000300/M/-/-/7/CALL/- \n",
            "brstacksym": "work+0x4/leaf+0x0/M/-/-/7/CALL/- \n",
        }.items():
            self.assertEqual(self.script("-F", field), 2 * text)

    def test_a_name_cannot_start_a_line_or_steer_a_terminal(self):
        recording = KERNEL.recording()
        recording.comm(b"a\n\x1b[2J\xff")
        KERNEL.sample(recording, ["leaf"])
        self.save(recording)
        self.assertEqual(len(self.script("-F", "comm", "--show-task-events").splitlines()), 3)
        self.assertEqual(self.objects()[0]["comm"], "a\n\x1b[2J\ufffd")
        recording.comm(b"\x1b[2J", time=2)
        KERNEL.sample(recording, ["leaf"], time=3)
        self.save(recording)
        actual, reference = pty.openpty()
        with open(actual, "rb", 0) as terminal, open(reference, "wb") as output:
            command = [*COMMAND, "script", "-q", "-F", "comm"]
            env = {**os.environ, "PERFX_PAGER": "cat", "PAGER": "cat"}
            subprocess.run(command, stdout=output, cwd=self.dir, env=env, check=True)
            self.assertEqual(terminal.read(1000).count(b"\\x1b[2J"), 2)


class Json(ScriptCase):
    def test_a_sample_has_all_that_was_recorded(self):
        self.two_samples()
        frames = [
            {"ip": hex(KERNEL.at(name)), "sym": name, "symoff": 16, "dso": "[kernel.kallsyms]"}
            for name in ("leaf", "start")
        ]
        head = {"type": "SAMPLE", "comm": "app", "pid": 1, "tid": 1, "cpu": 3}
        rest = {"time_ns": 5 * SECOND + 1999, "period": 250, "event": "cpu-clock"}
        self.assertEqual(self.objects()[0], {**head, **rest, **frames[0], "stack": frames})
        self.assertEqual(self.objects("-F", "tid")[0], {"type": "SAMPLE", "tid": 1})


class Oracles(ScriptCase):
    def busy_recording(self, fields):
        rng, recording = random.Random(1), KERNEL.recording("cpu-clock", "other", fields=fields)
        for tid, name in enumerate(["app", "Web Content", "a 12 [3] b"], 1):
            recording.comm(name, tid=tid)
        for step in range(1, 7000):
            names = rng.choices(KERNEL.names, k=rng.randint(1, 5))
            who = {"tid": rng.randint(1, 3), "cpu": step % 4, "event": step // 2 % 2}
            KERNEL.sample(recording, names, time=step * 999983, period=rng.randrange(10**6), **who)
        self.save(recording)

    def test_perf_prints_the_same(self):
        version = tuple(map(int, re.findall(r"\d+", run_tool("perf", "version"))[:2]))
        # Its columns have grown wider over time.
        finalize = (lambda text: text) if version == (6, 12) else str.split
        for fields in (r.DEFAULT_FIELDS | r.CALLCHAIN, r.DEFAULT_FIELDS):
            self.busy_recording(fields)
            for args in ("", "-F +pid,+misc --ns", "-F comm,ip,sym", "-G --show-task-events"):
                command = ["script", "-f", "--kallsyms", "kallsyms", *args.split()]
                reference = run_tool("perf", *command, cwd=self.dir)
                self.assertTrue(finalize(self.script(*args.split())) == finalize(reference), args)

    def test_jobs_and_a_trip_through_text_change_nothing(self):
        self.busy_recording(r.DEFAULT_FIELDS | r.CALLCHAIN)
        text = self.script("-j1")
        self.assertTrue(self.script("-j7") == text)
        self.assertTrue(self.script(self.write("perf.txt", text), "-j7") == text)
        report = ["report", "-q", "--kallsyms", "kallsyms", "--stdio"]
        self.assertEqual(self.perfx(*report, "perf.txt").text, self.perfx(*report).text)

    def test_tracepoints_of_a_real_kernel_read_as_perf_printed_them(self):
        def payloads(text):
            return re.findall(r"(\d+\.\d{6})\d*: +(\w+:\w+): (.*?) *$", text, re.M)

        self.write("kallsyms", lzma.open(DATA / "trace" / "kallsyms.txt.xz").read())
        for name in ("sched", "lock"):
            reference = payloads(lzma.open(DATA / "trace" / f"{name}.txt.xz", "rt").read())
            self.assertGreater(len(reference), 100)
            self.assertTrue(payloads(self.script(DATA / "trace" / f"{name}.data.xz")) == reference)

    def test_json_fields_of_a_tracepoint_are_the_same_from_text(self):
        self.write("kallsyms", KERNEL.kallsyms())
        binary, text = (
            [sample["fields"] for sample in self.objects(path, "--event", "sched:sched_switch")]
            for path in (DATA / "trace" / "sched.data.xz", DATA / "trace" / "sched.txt.xz")
        )
        self.assertIn("next_pid", binary[0])
        self.assertEqual([f["next_pid"] for f in binary], [f["next_pid"] for f in text])
        self.assertEqual([f["prev_state"] for f in binary], [f["prev_state"] for f in text])
