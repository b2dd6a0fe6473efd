# SPDX-License-Identifier: GPL-2.0-only
"""LLVM profiles are llvm-profgen's, and clang uses them."""

import random
import re
import subprocess

import branches as b
import recording as r
import spe_program
from compiled import functions, instructions
from harness import COMMAND, EMULATED, PROGRAMS, run_tool


class SameAsProfgen(b.BranchCase):
    def test_every_kind_of_binary(self):
        for program in map(b.shapes, b.COMPILERS):
            self.assert_as_profgen(program, b.record(program), [])
            self.assert_as_profgen(program, b.record(program, "-g"), [], b.FLAT)

    def test_options(self):
        flag_sets = [
            "--skip-symbolization",
            "--skip-symbolization --use-first-loadable-segment-as-base",
            "--ignore-stack-samples --fill-zero-for-all-funcs --update-total-samples",
            "--csspgo-preinliner=0 --csprof-max-cold-context-depth=2 --compress-recursion=1",
            "--trim-cold-profile --profile-summary-hot-count=900 --infer-missing-frames=0",
            "--csprof-max-context-depth=2 --max-search-depth=1 --generate-merged-base-profiles",
            "--sample-profile-hot-inline-threshold=1 --sample-profile-inline-limit-max=200",
            "--use-dwarf-correlation --csspgo-replay-preinline",
        ]
        for program in b.shapes("line"), b.shapes("probe"):
            self.assert_as_profgen(program, b.record(program, "-g"), *map(str.split, flag_sets))

    def test_dirty_stacks(self):
        rng = random.Random(5)

        def corrupt_line(line):
            entries = line[0].split()
            at = rng.randrange(len(entries))
            source, to = (int(word, 16) for word in entries[at].split("/")[:2])
            kernel = 0xFFFF_FFFF_8100_0000
            corruption = [(source, to), (to, source), (kernel, source), (kernel, kernel), (0, 0)]
            entries.insert(at, "{:#x}/{:#x}/P/-/-/0".format(*rng.choice(corruption)))
            return " " + "  ".join(entries + ["0x0/0x0/-/-/-/0"] * rng.randrange(3))

        for program in b.shapes("line"), b.shapes("probe"):
            for how in [], ["-g"]:
                script = self.script(b.record(program, *how))
                script.write_text(re.sub(r" 0x\w+/0x.*", corrupt_line, script.read_text()))
                reference = self.profgen(program, "--perfscript", script)
                actual = self.profile(program, script).text
                self.assertEqual(actual.splitlines(), reference.splitlines(), how)

    def test_aarch64(self):
        program = spe_program.Program(self.dir)
        trace = [spe_program.BASE + address for address in program.trace()]
        listing = run_tool("llvm-objdump-22", "-d", program.path)
        calls = {spe_program.BASE + int(at, 16) for at in re.findall(r"(\w+):.*\tblr?\t", listing)}
        for fields in 0, r.CALLCHAIN:
            recording, taken, callers = r.Recording(arch="aarch64"), [], []
            recording.event(
                fields=r.DEFAULT_FIELDS | r.BRANCH_STACK | fields, branch_type=b.ANY_BRANCH
            )
            program.map(recording, pid=1)
            for source, to in (pair for pair in zip(trace, trace[1:]) if pair[1] != pair[0] + 4):
                callers = [source + 4] * (source in calls) + callers[callers[:1] == [to] :]
                taken.append((source, to, 0))
                if len(taken) % 37 == 0:
                    recording.sample(to, branches=taken[:-17:-1], chain=[r.IN_USER, to, *callers])
            self.assert_as_profgen(program.path, self.write("perf.data", recording), [])

    def test_binary_formats_hold_the_same_profile(self):
        cases = [("line", [], [], "binary"), ("line-fs", [], [], "extbinary")]
        cases += [("probe", ["-g"], flags, "extbinary") for flags in ([], b.FLAT)]
        for kind, how, flags, format in cases:
            program = b.shapes(kind)
            args = [b.record(program, *how), *flags]
            self.profile(program, *args, "-o", "prof", format=format)
            text = run_tool("llvm-profdata-22", "merge", "--sample", "--text", self.dir / "prof")
            self.assertEqual(text, self.profile(program, *args).text, kind)

    def test_summary_hashed_names_and_symbol_list(self):
        program = b.shapes("line")
        script = self.script(b.record(program))
        flags = ["--perfscript", script, "--use-md5", "--populate-profile-symbol-list"]
        self.profile(program, *flags, "-o", "ours", format="extbinary")
        run_tool("llvm-profgen-22", "--binary", program, *flags, "-o", self.dir / "theirs")
        show = ["llvm-profdata-22", "show", "--sample", "--show-prof-sym-list"]
        actual, reference = (
            sorted(run_tool(*show, "--detailed-summary", self.dir / name).splitlines())
            for name in ("ours", "theirs")
        )
        self.assertEqual(actual, reference)
        self.assertIn("report_bad_rounds", actual)

    def test_text_and_unsymbolized_inputs_give_the_same(self):
        for program in b.shapes("line"), b.shapes("probe"):
            for recording in b.record(program), b.record(program, "-g"):
                expected = self.profile(program, recording).text
                script = self.script(recording)
                self.assertEqual(self.profile(program, "--perfscript", script).text, expected)
                self.profile(program, recording, "--skip-symbolization", "-o", "raw")
                self.assertEqual(self.profile(program, "--up", "raw").text, expected)

    def test_under_its_name_it_takes_options_with_one_dash(self):
        program = b.shapes("line")
        recording = b.record(program)
        args = [f"-binary={program}", "-perfdata", recording, "-format=text", "-o", "-"]
        if EMULATED:
            self.skipTest("the emulator chooses the program's name")
        text = run_tool("llvm-profgen", *args, executable=COMMAND[0])
        self.assertEqual(text, self.profgen(program, "--perfdata", recording))


class Untrackable(b.BranchCase):
    def test_a_caller_with_no_probes_starts_a_base_context(self):
        source, bridge, program = PROGRAMS / "untracked.c", self.dir / "bridge.o", self.dir / "u"
        run_tool("clang-22", *b.COMMON, "-DBRIDGE", "-c", source, "-o", bridge)
        run_tool("clang-22", *b.COMMON, *b.LINK, b.PROBES, source, bridge, "-o", program)
        recording = b.record(program, "-g", "--max", "50000")
        done = self.profile(program, recording, *b.FLAT)
        # Whether a sample covers main's few branches depends on the loader's branch count.
        contexts = set(b.top_level(done.text)) - {"[main]"}
        self.assertEqual(contexts, {"[work]", "[work:6 @ step]"})
        self.assertRegex(done.errors, r"context: \d+ below bridge\+0x\w+ \(no call probe\)")
        plain = b.top_level(self.profile(program, recording, "--ignore-stack-samples").text)
        self.assertEqual(b.by_function(done.text)["step"], plain["step"][0])

    def test_a_call_whose_probe_was_removed_loses_only_its_own_count(self):
        assembly, program = self.dir / "shapes.s", self.dir / "whole"
        run_tool("clang-22", *b.COMMON, b.PROBES, "-S", PROGRAMS / "shapes.c", "-o", assembly)
        run_tool("clang-22", *b.LINK, assembly, "-o", program)
        probe = r"(?s)(\nslow_caller:.*?)\t\.pseudoprobe\s+\d+ \d+ 2 [^\n]*\n"
        assembly.write_text(re.sub(probe, r"\1", assembly.read_text(), count=1))
        run_tool("clang-22", *b.LINK, assembly, "-o", self.dir / "cut")
        whole = self.profile(program, b.record(program, "-g"), *b.FLAT)
        split = self.profile(self.dir / "cut", b.record(self.dir / "cut", "-g"), *b.FLAT)
        self.assertIn("[leaf]", set(b.top_level(split.text)) - set(b.top_level(whole.text)))
        self.assertNotRegex(split.text, r"slow_caller:\d+ @ leaf")
        self.assertRegex(split.errors, r"below slow_caller\+0x\w+ \(no call probe\)")
        self.assertEqual(
            set(b.by_function(whole.text) - b.by_function(split.text)), {"slow_caller"}
        )

    def test_probes_are_found_by_symbol_where_dwarf_has_another_name(self):
        """So it is with the body of a coroutine, from newer versions of clang."""
        program, renamed, strings = b.shapes("probe"), self.dir / "renamed", self.dir / "strings"
        run_tool("objcopy", f"--dump-section=.debug_str={strings}", program, renamed)
        strings.write_bytes(strings.read_bytes().replace(b"interpret\0", b"different\0"))
        run_tool("objcopy", f"--update-section=.debug_str={strings}", program, renamed)
        expected = b.top_level(self.profile(program, b.record(program)).text)["interpret"]
        found = b.top_level(self.profile(renamed, b.record(program)).text)
        self.assertEqual(found.get("interpret"), expected)

    def test_a_caller_with_no_lines_starts_a_base_context(self):
        source, bridge, program = PROGRAMS / "untracked.c", self.dir / "bridge.o", self.dir / "u"
        run_tool("clang-22", *b.COMMON, "-g0", "-DBRIDGE", "-c", source, "-o", bridge)
        run_tool("clang-22", *b.COMMON, *b.LINK, source, bridge, "-o", program)
        recording = b.record(program, "-g", "--max", "50000")
        done = self.profile(program, recording, *b.FLAT)
        self.assertRegex(done.errors, r"below bridge\+0x\w+ \(no debug information\)")
        ranges, _ = self.counted(program, recording, "--ignore-stack-samples")
        for name in "work", "step":
            code = instructions(program, name)
            ran = sum(n for (a, z), n in ranges.items() for at in code if a <= at <= z)
            self.assertEqual(b.by_function(done.text)[name], ran)

    def test_callbacks_from_a_library_keep_their_callees(self):
        program = b.shapes("probe")
        done = self.profile(program, b.record(program, "-g"), *b.FLAT)
        self.assertRegex(done.text, r"\n\[_ZL7compare\S+:2 @ leaf\]:[1-9]")
        self.assertIn("below calls from other binaries", done.errors)


class Clang(b.BranchCase):
    def test_it_uses_each_kind_of_profile_and_the_program_still_runs(self):
        cases = [("line", []), ("line-fs", []), ("probe", []), ("probe", ["-g"])]
        for kind, how in cases:
            program, rebuilt = b.shapes(kind), self.dir / "rebuilt"
            self.profile(program, b.record(program, *how), "-o", "prof", format="extbinary")
            use = [f"-fprofile-sample-use={self.dir / 'prof'}", "-Rpass-analysis=sample-profile"]
            use += ["-mllvm", "-report-profile-staleness", "-Werror"]
            build = [*b.COMPILERS[kind], *b.COMMON, *use, PROGRAMS / "shapes.c", "-o", rebuilt]
            messages = subprocess.run(build, capture_output=True, text=True, check=True).stderr
            with self.subTest(kind=kind, how=how):
                self.assertGreater(len(re.findall(r"Applied [1-9]\d* samples", messages)), 30)
                self.assertNotRegex(messages, r"\([1-9]\d*/\d+\) of functions' profile are invalid")
                if not how:
                    self.assertRegex(messages, r"\(0/\d+\) of callsites' profile are invalid")
                self.assertNotIn("warning", messages)
                self.assertEqual(run_tool(rebuilt, 500), run_tool(program, 500))
                self.assertNotEqual(functions(rebuilt), functions(program))
