# SPDX-License-Identifier: GPL-2.0-only
"""Compiler profiles from SPE records agree with the execution that they were sampled from."""

import random
import re
import tempfile
from collections import Counter
from pathlib import Path

import spe_packets as p
from harness import Case, run_tool
from recording import Recording
from spe_program import BASE, COMPILE, SOURCE, Program
from spe_recording import SpeRecording


def overlap(actual, reference):
    return sum(
        min(actual[key] / actual.total(), reference[key] / reference.total()) for key in actual
    )


class Profile(Case):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.program = Program(Path(directory.name))
        cls.trace = cls.program.trace()
        cls.records = {pbt: list(cls.program.branches(cls.trace, pbt)) for pbt in (False, True)}

    def profile(self, records, format, *args, status=0, **attr):
        recording = SpeRecording(timed=False, **attr)
        self.program.map(recording, pid=5)
        recording.buffer(records, cpu=-1, tid=5)
        self.write("perf.data", recording)
        binary = ["--binary", self.program.path]
        return self.perfx("spe", "profile", *binary, "--format", format, *args, status=status)

    def counts(self, records):
        """How often each instruction ran, and each branch was taken."""
        return self.parse_counts(self.profile(records, "unsymbolized", "--use-offset=false").text)

    def parse_counts(self, text):
        runs, edges = Counter(), Counter()
        for first, sign, last, count in re.findall(r"(\w+)(->?)(\w+):(\d+)", text):
            first, last = int(first, 16), int(last, 16)
            if sign == "->":
                edges[first, last] += int(count)
            else:
                runs.update(dict.fromkeys(range(first, last + 1, 4), int(count)))
        return runs, edges

    def test_every_branch_gives_the_exact_counts(self):
        taken = [record for record in self.records[False] if not record.events & p.NOT_TAKEN]
        for pbt, records in self.records.items():
            runs, edges = self.counts(records)
            self.assertEqual(edges, Counter((r.pc - BASE, r.target - BASE) for r in taken))
            # No branch leads to the first instructions, nor follows the last.
            missed = Counter(self.trace) - runs
            self.assertLessEqual(set(missed), {*self.trace[:30], *self.trace[-30:]})
            self.assertLess(missed.total() + (runs - Counter(self.trace)).total(), 30, pbt)

    def test_the_branch_stacks_that_perf_synthesizes_count_as_the_records_do(self):
        start, size = BASE + self.program.address, self.program.size
        mmap = f"[{start:#x}({size:#x}) @ {self.program.offset:#x} fe:00 1 0]"
        for records in self.records.values():
            lines = [f"PERF_RECORD_MMAP2 5/5: {mmap}: r-xp {self.program.path}"]
            for r in records[:2000]:
                flags = "PN" if r.events & p.NOT_TAKEN else "P"
                kind = "COND" if r.op_bits == p.CONDITIONAL else "UNCOND"
                previous = f" 0x0/{r.pbt:#x}/-/-/-/0//- " if r.pbt else ""
                entry = f"{r.pc:#x}/{r.target:#x}/{flags}/-/-/7/{kind}/-"
                lines.append(f"{r.pc:16x} {entry} {previous}")
            inputs = ["--binary", self.program.path, self.write("script", "\n".join(lines) + "\n")]
            text = self.perfx("lbr", *inputs, "--format=unsymbolized", "--use-offset=0").text
            self.assertEqual(self.parse_counts(text), self.counts(records[:2000]))
            rows = self.table("lbr", "report", *inputs, "--view=branches")
            row = next(row for row in rows if row["not_taken"] not in ("-", "0"))
            events = [r.events for r in records[:2000] if r.pc - BASE == int(row["from"], 16)]
            nr_not_taken = sum(bool(bits & p.NOT_TAKEN) for bits in events)
            self.assertEqual(int(row["taken"]), len(events) - nr_not_taken)
            self.assertAlmostEqual(int(row["not_taken"]), nr_not_taken, delta=1)

    def test_one_branch_in_eight_overlaps_the_truth(self):
        rng = random.Random(1)
        for records in self.records.values():
            runs, _ = self.counts([record for record in records if rng.random() < 1 / 8])
            self.assertGreater(overlap(runs, Counter(self.trace)), 0.95)

    def test_clang_takes_the_profile(self):
        self.profile(self.records[False][::7], "extbinary", "-o", "a.prof")
        use = [f"-fprofile-sample-use={self.dir}/a.prof", "-Werror", "-S", "-emit-llvm", "-o", "-"]
        code = run_tool(*COMPILE, *use, SOURCE)
        weights = re.findall(r'"branch_weights", i32 (\d+), i32 (\d+)', code)
        self.assertGreater(max(int(weight) for pair in weights for weight in pair), 500)

    def test_bolt_is_told_of_branches_that_fall_through(self):
        record = next(r for r in self.records[False] if r.events & p.NOT_TAKEN)
        self.assertRegex(self.profile([record], "bolt").text, rf"^F {record.pc - BASE:x} \w+ 1\n$")

    def test_wrong_paths_and_returns_from_the_kernel_count_for_nothing(self):
        first, other = self.records[False][0], self.records[False][500]
        noise = [
            p.Record(other.pc, "branch", events=0, target=other.target),
            p.Record(0xFFFF << 48, "branch", p.INDIRECT, el=1, target=other.pc),
            p.Record(other.pc - 4, "load"),
        ]
        self.assertEqual(self.counts([first, *noise]), self.counts([first]))

    def test_rejections(self):
        records = self.records[False][:50]
        self.profile(records, "text", config=1 << 37)  # anything but loads
        # Loads; SIMD; anything but branches; branches that are also floating point.
        kinds = [{"config": bits << 32} for bits in (1 << 1, 1 << 7, 1 << 4, 1 | 3 << 9)]
        for attr in ({"config1": p.MISPREDICTED}, {"config2": 20}, *kinds):
            self.assertIn("leave out", self.profile(records, "text", status=1, **attr).errors)
        self.profile(records, "text", config=1 << 32, config1=p.RETIRED)
        self.profile(records, "text", "--itrace", status=2)
        self.profile([p.Record(records[0].pc - 4, "load")], "text", status=1)
        plain = Recording()
        plain.event()
        plain.sample(1)
        done = self.perfx("spe", "profile", self.write("a", plain), "-o", "out", status=1)
        self.assertIn("no Arm SPE data", done.errors)
