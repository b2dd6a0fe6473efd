# SPDX-License-Identifier: GPL-2.0-only
"""GCC and BOLT use our profiles."""

import re
import subprocess

import branches as b
from compiled import functions, sampled_at
from harness import PROGRAMS, run_tool


def read_scale(dump):
    """GCC 16 multiplies every count of a profile by one factor."""
    return int(re.search(r"Setting scale (\d+)", dump.read_text())[1])


class Gcc(b.BranchCase):
    def assert_entry_counts_are_used(self, compiler):
        program = b.shapes(compiler)
        recording = b.record(program)
        self.profile(program, recording, "-o", "shapes.afdo", format="gcov")
        use = [f"-fauto-profile={self.dir / 'shapes.afdo'}", "-Werror", "-Wmissing-profile"]
        dumps = [f"-fdump-ipa-afdo-blocks-details={self.dir / 'dump'}"]
        if compiler == "gcc":
            dumps += [f"-fdump-ipa-afdo_offline={self.dir / 'scale'}"]
        rebuilt = b.compile_shapes(compiler, self.dir / "rebuilt", *use, *dumps)
        self.assertEqual(run_tool(rebuilt, 500), run_tool(program, 500))

        # The count of a function's first block is that of the calls that were sampled.
        _, branches = self.counted(program, recording)
        text = (self.dir / "dump").read_text()
        scale = read_scale(self.dir / "scale") if compiler == "gcc" else 1
        for name in "slow_caller", "tail_middle", "op_add":
            start = functions(program)[name][0]
            calls = sum(count for (_, to), count in branches.items() if to == start)
            body = text[text.rindex(f" {name} (unsigned") :]
            count = int(re.search(r"count (\d+)", body)[1]) / scale
            self.assertAlmostEqual(count, calls, delta=calls / 8 + 1, msg=name)

    def test_gcc_16_uses_the_counts_and_the_program_still_runs(self):
        self.assert_entry_counts_are_used("gcc")

    def test_gcc_12_uses_the_counts_and_the_program_still_runs(self):
        self.assert_entry_counts_are_used("gcc-12")

    def read_block_counts(self, source):
        """Compiles with the profile. Returns the count of each block, by a constant in it."""
        dumps = ["-fdump-ipa-afdo-blocks-details=dump", "-fdump-ipa-afdo_offline=scale"]
        run_tool("gcc", "-O3", "-g", "-fauto-profile=p.afdo", *dumps, "-c", source, cwd=self.dir)
        text = (self.dir / "dump").read_text()
        blocks = re.findall(r"(?s);;   basic block [^\n]* count (\d+) \(auto FDO(.*?)succ:", text)
        return {
            int(constant): int(count) / read_scale(self.dir / "scale")
            for count, body in blocks
            for constant in re.findall(r"[*+^] (1\d\d\d);", body)
        }

    def test_counts_reach_inlined_vectorized_and_same_named_static_functions(self):
        sources = [PROGRAMS / "statics-a.c", PROGRAMS / "statics-b.c"]
        program = self.dir / "statics"
        run_tool("gcc", "-O3", "-g", *sources, "-o", program)
        self.profile(program, b.record(program, rounds=30000), "-o", "p.afdo", format="gcov")
        counts = self.read_block_counts(sources[0]) | self.read_block_counts(sources[1])
        per_iteration = {
            1011: 1 / 4,
            1012: 3 / 4,
            1101: 1 / 10,
            1102: 9 / 10,
            1201: 9 / 30,
            1202: 1 / 30,
            1301: 19,
        }
        iterations = counts[1011] + counts[1012]
        for constant, expected in per_iteration.items():
            self.assertAlmostEqual(counts[constant] / iterations / expected, 1, delta=0.15)

    def test_the_version_follows_the_producer_unless_the_option_is_given(self):
        for kind, flags, expected in (
            ("gcc", [], 3),
            ("gcc-12", [], 2),
            ("line", [], 3),
            ("gcc", ["--gcov-version=2"], 2),
            ("gcc-12", ["--gcov-version=3"], 3),
        ):
            program = b.shapes(kind)
            header = self.profile(program, b.record(program), *flags, format="gcov").stdout[:8]
            self.assertEqual(header, b"adcg" + expected.to_bytes(4, "little"))


class Bolt(b.BranchCase):
    def fdata(self, program, *source):
        run_tool("perf2bolt-22", *source, "-o", self.dir / "fdata", program)
        return sorted((self.dir / "fdata").read_text().splitlines())

    def assert_same_as_perf2bolt(self, program):
        recording = b.record(program)
        self.profile(program, recording, "-o", "preagg", format="bolt")
        actual = self.fdata(program, "--pa", "-p", self.dir / "preagg")
        self.assertGreater(len(actual), 50)
        self.assertEqual(actual, self.fdata(program, "-p", recording))

    def optimize(self, program, *flags):
        self.profile(program, b.record(program), "-o", "preagg", format="bolt")
        how = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", *flags]
        command = ["llvm-bolt-22", program, "--pa", "-p", "preagg", *how, "-o", "bolted"]
        done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, check=True)
        return self.dir / "bolted", done.stdout + done.stderr

    def test_perf2bolt_gives_the_same_lines_as_from_the_recording(self):
        for kind in "line", "line-fs":
            self.assert_same_as_perf2bolt(b.shapes(kind))

    def test_it_uses_the_profile_and_the_program_still_runs(self):
        program = b.shapes("line")
        bolted, messages = self.optimize(program, "--enable-bat")
        nr_profiled = int(re.search(r"(\d+) out of .* non-empty execution profile", messages)[1])
        self.assertGreater(nr_profiled, 15)
        self.assertRegex(messages, r"mismatching disassembled function contents: 0\b")
        self.assertRegex(messages, r"modified layout of [1-9]")
        self.assertNotRegex(messages, r"invalid \(possibly stale\)")
        self.assertEqual(run_tool(bolted, 500), run_tool(program, 500))

        self.assert_same_as_perf2bolt(bolted)
        for format in "text", "gcov":
            done = self.profile(bolted, b.record(bolted), "-o", "prof", format=format, status=1)
            self.assertIn("BOLT moved its code", done.errors)

    def test_a_binary_whose_debug_information_was_updated_gets_a_profile(self):
        bolted, _ = self.optimize(b.shapes("line"), "-update-debug-sections")
        self.assertGreater(b.top_level(self.profile(bolted, b.record(bolted)).text)["leaf"][1], 100)

    def test_mispredictions_and_plain_samples_reach_it(self):
        program = b.shapes("line")
        ranges, branches = self.counted(program, b.record(program))
        start, size = functions(program)["tail_end"]
        source, to = next(key for key in branches if start <= key[1] < key[0] < start + size)
        self.assertIn((to, source), ranges)
        recording, ends = b.synthetic(program), (b.BASE + source, b.BASE + to)
        recording.sample(ends[1], branches=[(*ends, 0), (*ends, b.MISPREDICTED), (*ends, 0)])
        plain = sampled_at(program, [to] * 7)
        expected = [
            (recording, f"1 tail_end {source - start:x} 1 tail_end {to - start:x} 1 3", []),
            (plain, f"1 tail_end {to - start:x} 7", ["-ba"]),
        ]
        for content, line, flags in expected:
            self.profile(program, self.write("perf.data", content), "-o", "preagg", format="bolt")
            self.assertIn(line, self.fdata(program, *flags, "--pa", "-p", self.dir / "preagg"))
