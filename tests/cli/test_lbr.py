# SPDX-License-Identifier: GPL-2.0-only
"""What perfx lbr counts, from clean and dirty stacks, and what it says when it cannot."""

import random
import shutil

import branches as b
import recording as r
from binaries import addresses
from compiled import BASE, functions, instructions, map_program, sampled_at
from harness import PROGRAMS, run_tool

KERNEL_TEXT = 0xFFFF_FFFF_8100_0000
LOOP = """
    .text
    .globl _start, _text
    .type _start, @function
_text:
_start: nop
head: dec %eax
    jz out
    nop
back: jmp head
out: ret
    .size _start, . - _start
"""


class Counting(b.BranchCase):
    def test_stacks_that_tile_the_run_give_the_true_counts(self):
        program = b.shapes("line-fs")
        recording = b.record(program, "--max", "32000", period=32)
        lines = map(str.split, recording.with_suffix(".truth").read_text().splitlines())
        truth = {(int(source, 16), int(to, 16)): int(count) for source, to, count in lines}
        code = [range(start, start + size) for start, size in functions(program).values()]

        def inside(counts):
            return {k: n for k, n in counts.items() if all(any(a in f for f in code) for a in k)}

        self.assertGreater(len(inside(truth)), 50)
        self.assertEqual(inside(self.counted(program, recording)[1]), inside(truth))

    def test_the_recorder_agrees_with_single_stepping(self):
        program, how = b.shapes("line"), ["--max", "700"]
        truths = [b.record(program, *how, *step).with_suffix(".truth") for step in ([], ["--step"])]
        self.assertEqual(*(path.read_text() for path in truths))

    def test_recordings_add_up_whatever_the_number_of_threads(self):
        program = b.shapes("probe")
        recording = b.record(program, "-g", period=7)
        once = b.top_level(self.profile(program, recording, *b.FLAT).text)
        tripled = [self.profile(program, *[recording] * 3, *b.FLAT, "-j", n).text for n in (1, 8)]
        self.assertEqual(*tripled)
        self.assertEqual(b.top_level(tripled[0]), {k: (3 * t, 3 * h) for k, (t, h) in once.items()})

    def test_one_pass_writes_every_format_of_every_binary(self):
        library = b.compile_shapes("line", self.dir / "libshapes.so", "-fPIC", "-shared")
        caller = self.write("main.c", "int main(int, char **);\n")
        run_tool("cc", caller, library, "-o", self.dir / "main")
        recording = b.record(self.dir / "main")
        self.perfx("lbr", recording, "--format", "text,gcov,bolt", "-o", "all")
        self.assertTrue((self.dir / "all" / "libc.so.6.preagg").stat().st_size)
        for format, extension in ("text", "proftext"), ("gcov", "afdo"), ("bolt", "preagg"):
            alone = self.profile(library, recording, format=format).stdout
            self.assertEqual((self.dir / "all" / f"libshapes.so.{extension}").read_bytes(), alone)

    def test_the_extension_chooses_the_format(self):
        program = b.shapes("line")
        recording = b.record(program)
        self.perfx("lbr", "--binary", program, recording, "-o", "shapes.afdo")
        self.assertEqual((self.dir / "shapes.afdo").read_bytes()[:4], b"adcg")

    def test_plain_samples_give_an_estimate(self):
        program = b.shapes("line")
        ranges, _ = self.counted(program, b.record(program))
        code = [at for name in ("leaf", "fib", "tail_end") for at in instructions(program, name)]
        weights = [sum(n for (a, z), n in ranges.items() if a <= at <= z) for at in code]
        addresses = random.Random(1).choices(code, weights, k=9000)
        self.write("perf.data", sampled_at(program, addresses))
        done = self.profile(program)
        self.assertIn("9000 samples kept with no branch stack", done.errors)
        actual = b.top_level(done.text)
        truth = b.top_level(self.profile(program, b.record(program)).text)
        for name in "fib", "tail_end":
            share, true_share = (p[name][0] / p["leaf"][0] for p in (actual, truth))
            self.assertAlmostEqual(share, true_share, delta=true_share / 8)


class Loop(b.BranchCase):
    """A program of one loop, whose stacks are written by hand."""

    def build(self, name, *flags):
        run_tool(
            "cc", "-g", "-nostdlib", "-Wl,--build-id", self.source, *flags, "-o", self.dir / name
        )
        return self.dir / name, addresses(self.dir / name)

    def setUp(self):
        super().setUp()
        self.source = self.write("loop.s", LOOP)
        self.binary, at = self.build("loop", "-static-pie")
        self.head, self.back, self.out = at["head"], at["back"], at["out"]
        self.turn = self.entry(self.back, self.head)

    def entry(self, source, to, flags=0, base=BASE):
        return base + source, base + to, flags

    def stacks(self, *stacks, **event):
        recording = b.synthetic(self.binary, **event)
        for stack in stacks:
            recording.sample(BASE + self.head, branches=stack)
        return self.write("perf.data", recording)

    def assert_turns(self, nr_ranges, nr_branches, *args, binary=None, at=None):
        head, back = (at["head"], at["back"]) if at else (self.head, self.back)
        ranges, branches = self.counted(binary or self.binary, *args)
        self.assertEqual((ranges, branches[back, head]), ({(head, back): nr_ranges}, nr_branches))

    def test_an_estimate_is_16_for_each_sample_of_an_instruction(self):
        self.write("perf.data", sampled_at(self.binary, [self.head] * 3))
        ranges, _ = self.counted(self.binary)
        self.assertEqual(ranges, {(self.head, self.head + 2): 3 * 16 // 2})

    def test_a_run_of_one_instruction_at_address_0_passes_no_branch(self):
        self.source = self.write("zero.s", LOOP.replace("_start: nop", "_start: jmp head"))
        self.binary, at = self.build("zero", "-static-pie", "-Wl,-Ttext=0")
        enter, leave = self.entry(0, at["head"]), self.entry(at["head"] + 2, at["out"])
        self.stacks([leave, enter, self.entry(at["out"], 0)])
        rows = self.table("lbr", "report", "--binary", self.binary, "--view", "branches")
        self.assertEqual([row["not_taken"] for row in rows if row["kind"] == "cond"], ["0"])

    def test_a_chain_with_an_invalid_marker_drops_its_sample_as_in_llvm_profgen(self):
        recording = b.synthetic(self.binary, r.CALLCHAIN)
        for root in [], [2**64 - 168]:
            chain = [r.IN_USER, 0x1234, *root]
            recording.sample(BASE + self.back, chain=chain, branches=[self.turn] * 3)
        self.write("perf.data", recording)
        self.assert_turns(2, 3, "--ignore-stack-samples")

    def test_zero_entries_are_no_branches(self):
        self.stacks([self.turn, self.turn, (0, 0, 0), (0, 0, 0)], [(0, 0, 0)] * 4)
        self.assert_turns(1, 2)

    def test_a_duplicate_entry_makes_no_false_range(self):
        leave = self.entry(self.head + 2, self.out)
        self.stacks([leave, leave, self.turn, self.turn])
        ranges, _ = self.counted(self.binary)
        self.assertEqual(ranges, {(self.head, self.head + 2): 1, (self.head, self.back): 1})
        self.assertIn("1 run between branches dropped", self.profile(self.binary).errors)

    def test_bogus_entries_are_dropped_and_the_rest_is_kept(self):
        inside_an_instruction = self.entry(self.back, self.head + 1)
        past_a_jump = self.entry(self.out, self.head)
        self.stacks([self.turn, inside_an_instruction], [past_a_jump, self.turn, self.turn])
        self.assert_turns(1, 3)

    def test_no_range_spans_the_kernel_but_for_bolt(self):
        interrupt = [(KERNEL_TEXT + 9, BASE + self.head + 2, 0), (BASE + self.head, KERNEL_TEXT, 0)]
        self.stacks([self.turn, *interrupt, self.turn])
        ranges, _ = self.counted(self.binary)
        self.assertEqual(ranges, {(self.head, self.head): 1, (self.head + 2, self.back): 1})
        trace = f"T {self.back:x} {self.head:x} {self.back:x} 1\n"
        self.assertIn(trace, self.profile(self.binary, format="bolt").text)

    def test_a_stack_of_calls_only_gives_no_ranges_of_its_own(self):
        self.stacks([self.turn] * 5, branch_type=16)
        done = self.profile(self.binary, format="unsymbolized")
        self.assertIn("estimates", done.errors)
        self.assertNotIn(f"-{self.back % 4096:x}:", done.text)

    def test_each_process_has_its_own_load_address(self):
        recording, other = b.synthetic(self.binary), BASE + 0x7000
        map_program(recording, self.binary, name="/renamed", base=other, pid=2)
        recording.mmap("/elsewhere/loop", BASE, 0x2000, pid=3, build_id=b"another build")
        moved = self.entry(self.back, self.head, base=other)
        stacks = [(1, self.turn, 2), (2, moved, 11), (3, self.turn, 30), (1, moved, 9)]
        for pid, turn, times in stacks:
            recording.sample(turn[1], pid=pid, branches=[turn] * times)
        self.write("perf.data", recording)
        self.assert_turns(11, 13)
        self.assert_turns(10, 11, "--pid", 2)

    def test_a_relocated_kernel_and_its_module(self):
        kernel, at = self.build("vmlinux", "-static", f"-Wl,-Ttext={KERNEL_TEXT:#x}")
        module, in_module = self.build("my-driver.ko", "-r")
        slide, module_base = 0x1E0_0000, 0xFFFF_FFFF_C000_0000
        recording, where = r.Recording(), {"pid": -1, "mode": r.KERNEL}
        recording.event("cycles", r.DEFAULT_FIELDS | r.BRANCH_STACK, branch_type=b.ANY_BRANCH)
        text = KERNEL_TEXT + slide
        recording.mmap("[kernel.kallsyms]_text", text, 4096, text, **where)
        recording.mmap("/lib/modules/6.1/my-driver.ko", module_base, 4096, **where)
        for symbols, base, times in (at, slide, 4), (in_module, module_base, 7):
            turn = self.entry(symbols["back"], symbols["head"], base=base)
            recording.sample(turn[1], mode=r.KERNEL, branches=[turn] * times)
        self.write("perf.data", recording)
        self.assert_turns(3, 4, "--kernel", binary=kernel, at=at)
        # It has no __ksymtab, as a kernel without modules.
        self.assertIn(f"T {at['back']:x} ", self.profile(kernel, format="bolt").text)
        self.assert_turns(6, 7, binary=module, at=in_module)
        self.profile(kernel, "--kernel", "--binary", module, "-o", "all")
        for name in "vmlinux", "my-driver.ko":
            self.assertRegex((self.dir / "all" / f"{name}.proftext").read_text(), "^_start:[1-9]")

    def test_a_run_may_pass_the_call_that_ftrace_patches_out(self):
        self.source.write_text(LOOP.replace("dec %eax", "call __fentry__") + "__fentry__: ret\n")
        self.binary, at = self.build("traced", "-static-pie")
        self.stacks([self.entry(at["back"], at["head"])] * 3)
        self.assert_turns(2, 3, at=at)

    def test_text_with_no_mappings_serves_a_fixed_address(self):
        program, at = self.build("fixed", "-static")
        entry = f" {at['back']:#x}/{at['head']:#x}/P/-/-/0 "
        self.write("script", f"{at['head']:16x}{entry * 3}\n" * 2)
        self.assert_turns(4, 6, "--perfscript", "script", binary=program, at=at)

    def test_the_report(self):
        turn = self.entry(self.back, self.head, 5 << 4)
        leave = self.entry(self.head + 2, self.out, b.MISPREDICTED | 20 << 4)
        self.stacks(*[[leave, turn, turn, turn, turn]] * 10)

        def rows(view, *columns):
            found = self.table("lbr", "report", "--view", view)
            return [tuple(row[column] for column in columns) for row in found]

        self.assertEqual(
            rows("branches", "kind", "taken", "not_taken", "from_source"),
            [("jump", "40", "-", "loop.s:10"), ("cond", "10", "30", "loop.s:8")],
        )
        self.assertEqual(rows("mispredictions", "to", "mispredicted"), [(hex(self.out), "10")])
        self.assertEqual(rows("cycles", "cycles", "mean_cycles"), [("200", "20.0"), ("150", "5.0")])
        self.assertEqual(rows("loops", "iterations", "per_entry", "sym"), [("50", "5.0", "_start")])
        self.assertEqual(self.perfx("lbr", "report").text.count("# "), 4)

    def test_the_report_needs_no_file_for_branches_and_cycles(self):
        self.stacks([self.entry(self.back, self.head, 7 << 4)] * 3)
        self.binary.unlink()
        (branch,) = self.table("lbr", "report", "--view", "branches")
        (run,) = self.table("lbr", "report", "--view", "cycles")
        self.assertEqual((branch["taken"], branch["kind"], run["cycles"]), ("3", "-", "14"))
        self.assertIn("no file with the code of 'loop'", self.perfx("lbr", "report").errors)

    def test_a_binary_with_no_samples_names_those_that_have_them(self):
        self.stacks([self.turn] * 3)
        errors = self.profile(b.shapes("line"), "-o", "out", status=1).errors
        self.assertIn("none of the 1 samples is in", errors)
        self.assertRegex(errors, r"'loop' \(build-id \w{40}\) holds 1 sample")
        self.assertFalse((self.dir / "out").exists())

    def test_another_build_is_rejected(self):
        self.stacks([self.turn] * 3)
        self.build("loop", "-static-pie", "-Wl,--build-id=0x1234")
        self.assertIn("not the build that ran", self.profile(self.binary, status=1).errors)
        self.assertIn("no binary that was sampled", self.perfx("lbr", "-o", "all", status=1).errors)

    def test_each_stage_that_loses_everything_is_named(self):
        self.stacks()
        self.assertIn("there are no samples", self.profile(self.binary, status=1).errors)
        self.stacks([self.entry(self.out, self.head)] * 3)
        self.assertIn("allows none of the runs", self.profile(self.binary, status=1).errors)
        self.stacks([self.turn] * 3)
        shutil.copy(self.binary, self.dir / "loop.debug")
        run_tool("strip", "-g", self.binary)
        self.assertIn("no debug information", self.profile(self.binary, status=1).errors)
        run_tool("strip", self.binary)
        self.assertIn("no symbols", self.profile(self.binary, format="bolt", status=1).errors)
        self.assertIn("_start:", self.profile(self.binary, "--debug-binary", "loop.debug").text)

    def test_wrong_usage_and_inputs(self):
        self.stacks([self.turn] * 3)
        self.perfx("lbr", "--format", "text", status=2)
        self.profile(self.binary, format="llvm", status=2)
        self.assertIn("overwrite", self.profile(self.binary, "-o", self.binary, status=2).errors)
        self.assertIn("not an ELF file", self.profile(self.source, status=1).errors)
        other = ["--debug-binary", b.shapes("line")]
        self.assertIn("build-id", self.profile(self.binary, *other, status=1).errors)
        self.write("raw", "2\n1-6:3\nnonsense\n")
        self.assertIn("line 3", self.profile(self.binary, "--up", "raw", status=1).errors)


class SplitDwarf(b.BranchCase):
    def test_it_is_read_from_wherever_it_is_and_missing_is_an_error(self):
        whole = self.profile(b.shapes("line"), b.record(b.shapes("line"))).text
        for version in 4, 5:
            program, object = self.dir / f"split{version}", self.dir / "shapes.o"
            flags = [*b.COMMON, "-gsplit-dwarf", f"-gdwarf-{version}"]
            run_tool(*b.COMPILERS["line"], *flags, "-c", PROGRAMS / "shapes.c", "-o", object)
            run_tool("clang-22", *b.LINK, object, "-o", program)
            recording = b.record(program)
            self.assertEqual(self.profile(program, recording).text, whole)
            run_tool("llvm-dwp-22", "-e", program, "-o", self.dir / "package")
            object.with_suffix(".dwo").unlink()
            self.assertIn("shapes.dwo", self.profile(program, recording, status=1).errors)
            self.assertEqual(self.profile(program, recording, "--dwp", "package").text, whole)
            (self.dir / "package").rename(f"{program}.dwp")
            self.assertEqual(self.profile(program, recording).text, whole)
