# SPDX-License-Identifier: GPL-2.0-only
"""The inputs and options of llvm-profgen and perf2bolt, and what a profile is said to cover."""

import re
import subprocess
from collections import Counter

import branches as b
import recording as r
from compiled import functions, map_program
from harness import COMMAND, PROGRAMS, run_tool


def split_samples(text):
    """The MMAP lines of perf script text, and its samples."""
    header = "".join(re.findall(r"(?m)^.*PERF_RECORD.*\n", text))
    return header, re.findall(r"(?m)^(?:\t.*\n)*.*/P/.*\n", text)


def count_executions(ranges, addresses):
    return {
        at: sum(n for (first, last), n in ranges.items() if first <= at <= last) for at in addresses
    }


class Text(b.BranchCase):
    def test_repeat_counts_give_the_profile_of_llvm_profgen(self):
        for kind, how in ("line", []), ("probe", ["-g"]):
            program = b.shapes(kind)
            header, samples = split_samples(self.script(b.record(program, *how)).read_text())
            lines = [f"{index % 9 + 1}\n{sample}" for index, sample in enumerate(samples)]
            script = self.write("aggregated", header + "".join(lines))
            done = self.profile(program, "--perfscript", script)
            self.assertEqual(done.text, self.profgen(program, "--perfscript", script))
            self.assertNotIn("not understood", done.errors)

    def test_call_chains_of_file_offsets_give_the_contexts_of_the_recording(self):
        for kind in "probe", "line-fs":
            program = b.shapes(kind)
            recording = b.record(program, "-g")
            text = self.script(recording).read_text()
            maps = [
                [int(word, 0) for word in words]
                for words in re.findall(r"\[(\w+)\((\w+)\) @ (\w+) ", text)
            ]

            def to_file_offset(match, maps=maps):
                address = int(match[1], 16)
                offsets = [
                    address - at + offset for at, size, offset in maps if 0 <= address - at < size
                ]
                return f"\t{(offsets or [address])[0]:16x}"

            done = self.profile(
                program, self.write("offsets", re.sub(r"\t *(\w+)", to_file_offset, text)), *b.FLAT
            )
            self.assertEqual(done.text, self.profile(program, recording, *b.FLAT).text)
            self.assertIn("read as file offsets", done.errors)


class Stacks(b.BranchCase):
    def test_stacks_of_one_entry_give_the_counts_of_whole_stacks(self):
        program = b.shapes("line-fs")
        ranges, branches = self.counted(program, b.record(program, "--max", "32000", period=32))
        recording = b.synthetic(program, base=0)
        for (source, to), count in branches.items():
            for _ in range(count):
                recording.sample(to, branches=[(source, to, 0)])
        path = self.write("perf.data", recording)
        self.assertIn("estimates", self.profile(program, path).errors)
        addresses = {first for first, _ in ranges} | {last for _, last in ranges}
        expected = Counter(count_executions(ranges, addresses))
        actual = Counter(count_executions(self.counted(program, path)[0], addresses))
        self.assertLess(((expected - actual) + (actual - expected)).total(), expected.total() / 10)

    def test_bolt_is_told_the_event(self):
        program = b.shapes("line")
        recording = r.Recording()
        recording.event("branches:u", type=0, config=4)
        map_program(recording, program)
        recording.sample(b.BASE + functions(program)["leaf"][0])
        self.profile(program, self.write("perf.data", recording), "-o", "preagg", format="bolt")
        run_tool(
            "perf2bolt-22", "-ba", "--pa", "-p", "preagg", "-o", "fdata", program, cwd=self.dir
        )
        self.assertRegex((self.dir / "fdata").read_text(), "^no_lbr branches:u")


class Alias(b.BranchCase):
    def test_options_of_build_scripts_leave_the_profile_as_it_is(self):
        program = b.shapes("line")
        recording = b.record(program)
        self.write("arguments", f"--binary '{program}'\n--format=text\n")
        options = [
            "--show-detailed-warning",
            "--color",
            "-show-mmap-events=1",
            "--perf-binary",
            "perf",
        ]
        options += [
            "--show-density",
            "--profile-density-threshold=20",
            "--load-function-from-symbol",
        ]
        (self.dir / "llvm-profgen").symlink_to(COMMAND[-1])
        alias = [*COMMAND[:-1], self.dir / "llvm-profgen"]
        text = run_tool(*alias, "@arguments", *options, "--perfdata", recording, cwd=self.dir)
        self.assertEqual(text, self.profile(program, recording).text)
        self.assertRegex(run_tool(*alias, "--version"), r"^perfx \d")
        self.profile(program, recording, "--color", status=2)


class Clones(b.BranchCase):
    def test_clang_applies_the_samples_of_coroutines_and_specializations(self):
        source, program = PROGRAMS / "clones.cc", self.dir / "clones"
        build = [
            "clang++-22",
            "-std=c++20",
            *b.COMMON,
            b.LINES,
            "-mllvm",
            "-force-specialization",
            source,
        ]
        run_tool(*build, *b.LINK, "-o", program)
        self.assertRegex(" ".join(functions(program)), r"(?=.*\.resume)(?=.*\.specialized\.2)")
        self.profile(program, b.record(program, period=31), "-o", "prof", format="extbinary")
        use = [f"-fprofile-sample-use={self.dir / 'prof'}", "-Rpass-analysis=sample-profile"]
        command = [*build, *use, "-c", "-o", self.dir / "rebuilt.o"]
        remarks = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if match := re.search(r"// runs: (\d)", line):
                counts = re.findall(rf"clones.cc:{number}:.*Applied (\d+) samples", remarks)
                expected = 3000 * int(match[1])
                self.assertAlmostEqual(
                    max(map(int, counts), default=0), expected, delta=expected / 10, msg=line
                )


class Coverage(b.BranchCase):
    def test_the_share_and_the_hot_functions_that_are_left_out(self):
        hot = self.write("hot.c", "int hot(int n) { return n + 1; }\nint rare(int n) { return n; }")
        main = self.write("main.c", "int main(void) { return 0; }\n")
        program = self.dir / "program"
        run_tool("cc", "-O1", "-c", hot, "-o", self.dir / "hot.o")
        run_tool("cc", "-O1", "-g", "-Wl,--build-id", main, self.dir / "hot.o", "-o", program)
        recording = b.synthetic(program)
        for name, count in ("main", 749), ("hot", 250), ("rare", 1):
            start, size = functions(program)[name]
            for _ in range(count):
                entries = [(b.BASE + start + size - 1, 0, 0), (0, b.BASE + start, 0)]
                recording.sample(b.BASE + start, branches=entries)
        errors = self.profile(
            program, self.write("perf.data", recording), "-o", "all", format="text,gcov,bolt"
        ).errors
        for suffix in "proftext", "afdo":
            self.assertIn(
                f".{suffix} profile covers 74.9% of its samples and 1 of its 2 hot", errors
            )
        self.assertIn(".preagg profile covers 100.0% of its samples and 2 of its 2 hot", errors)
        self.assertIn("hot functions left out: hot (no debug information)\n", errors)
