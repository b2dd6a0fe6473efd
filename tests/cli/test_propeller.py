# SPDX-License-Identifier: GPL-2.0-only
"""clang and lld apply our Propeller profiles, and the result takes fewer branches."""

import functools
import re
import shutil

import branches as b
import recording as r
import spe_program
from compiled import functions, instructions, sampled_at
from harness import PROGRAMS, run_tool
from spe_recording import SpeRecording

KERNEL_TEXT = 0xFFFF_FFFF_8100_0000
THROWING_PROGRAM = """
volatile int sink;
[[gnu::noinline]] void check(int n) { if (n % 2) throw n; }
int main() {
    for (int i = 0; i < 20; i++) {
        try { check(i); } catch (int) { sink = sink + 1; }
        if (sink < 0) try { check(sink); } catch (...) { return 2; }
    }
    return sink != 10;
}
"""


def build_blocks(output, *flags, compiler="clang-22"):
    """Links two units that each have a static update_sink()."""
    (b.DIRECTORY / "second.c").write_text('#define SECOND_UNIT\n#include "first.c"\n')
    shutil.copy(PROGRAMS / "blocks.c", b.DIRECTORY / "first.c")
    command = [compiler, "-O2", *b.PROPELLER, "first.c", "second.c", *flags, "-o", output]
    run_tool(*command, cwd=b.DIRECTORY)
    return output


@functools.cache
def get_blocks(compiler="clang-22"):
    return build_blocks(b.DIRECTORY / f"blocks-{compiler}", "-g", b.ADDRESS_MAP, compiler=compiler)


def list_symbols(path):
    """The names of the functions in address order."""
    return re.findall(r"(?m)^\w+ [tTW] (\S+)$", run_tool("nm", "-n", path))


class Propeller(b.BranchCase):
    def read_files(self, prefix="p"):
        return [(self.dir / f"{prefix}_{tool}_profile.txt").read_text() for tool in ("cc", "ld")]

    def test_both_compilers_split_and_order_the_functions(self):
        for compiler in "clang-19", "clang-22":
            before = get_blocks(compiler)
            flags = ["-g", "-Wl,-z,keep-text-section-prefix", *self.make_propeller_flags(before)]
            after = build_blocks(self.dir / f"after-{compiler}", *flags, compiler=compiler)
            clusters, order = self.read_files()
            self.assertEqual(
                re.findall(r"m (.*)\nf (.*)", clusters),
                [("first.c", "update_sink"), ("second.c", "update_sink")],
            )
            self.assertEqual(clusters.count("\nm "), 2)
            symbols = list_symbols(after)
            self.assertEqual(symbols.count("update_sink.cold"), 2)
            self.assertEqual(
                [name for name in dict.fromkeys(symbols) if name in order.split()], order.split()
            )
            self.assertEqual(order.split()[0], "main")
            self.assertRegex(run_tool("readelf", "-SW", after), r"(?s)\.text\.hot .*\.text\.split ")
            # Each of the five conditions took a branch in nearly every iteration.
            saved = b.count_taken_branches(before) - b.count_taken_branches(after)
            self.assertGreater(saved, 2000 * 4)

    def test_a_larger_program_gains_and_can_be_profiled_again(self):
        flags = [*b.PROPELLER, b.ADDRESS_MAP]
        before = b.compile_shapes("line", self.dir / "before", *flags)
        after = b.compile_shapes(
            "line", self.dir / "after", *flags, *self.make_propeller_flags(before)
        )
        self.assertEqual(run_tool(after, 500), run_tool(before, 500))
        self.assertLess(b.count_taken_branches(after), b.count_taken_branches(before))
        first = self.read_files()[0]
        self.profile(
            after, b.record(after), "-j1", "-o", "again_cc_profile.txt", format="propeller"
        )
        hot_blocks = [
            {name: set(ids.split()) for name, ids in re.findall(r"f (.*)\nc(.*)", clusters)}
            for clusters in (first, self.read_files("again")[0])
        ]
        for name in "leaf", "fib", "tail_end":
            self.assertEqual(hot_blocks[0][name], hot_blocks[1][name])

    def test_exceptions_are_caught_after_a_split(self):
        source = self.write("throw.cc", THROWING_PROGRAM)
        build = ["clang++-22", "-O2", *b.PROPELLER, source]
        before, after = self.dir / "before", self.dir / "after"
        run_tool(*build, b.ADDRESS_MAP, "-o", before)
        run_tool(*build, *self.make_propeller_flags(before, period=31), "-o", after)
        run_tool(after)
        self.assertEqual([name for name in functions(after) if "main." in name], ["main.cold"])

    def test_functions_that_cannot_be_told_apart_are_left_out_and_named(self):
        program = build_blocks(self.dir / "no-dwarf", b.ADDRESS_MAP)
        errors = self.profile(program, b.record(program), "-o", "p", format="propeller").errors
        self.assertEqual(re.findall(r"f (.*)", self.read_files()[0]), ["main", "run_second_unit"])
        self.assertRegex(
            errors, r"Propeller profile covers [1-6]\d\.\d% .* and 2 of its 4 hot functions"
        )
        self.assertIn(
            "left out: update_sink (ambiguous name, and no debug information), update_sink (",
            errors,
        )

    def test_plain_samples_order_only_the_functions(self):
        program = get_blocks()
        addresses = [*instructions(program, "main"), functions(program)["never_called"][0]]
        recording = self.write("perf.data", sampled_at(program, addresses))
        done = self.perfx("lbr", "--binary", program, recording, "-o", "p_cc_profile.txt")
        self.assertIn("orders only the functions", done.errors)
        clusters, order = self.read_files()
        dump = run_tool("llvm-readobj-22", "--bb-addr-map", program)
        ids = re.findall(r"ID: (\d+)", dump.split("Name: main")[1].split("Function {")[0])
        self.assertIn(f"f main\nc{' '.join(ids)}\n", clusters)
        self.assertEqual(sorted(order.split()), ["main", "never_called"])

    def test_a_kernel_and_a_module_get_the_layout_of_the_same_code_in_a_program(self):
        program = get_blocks()
        self.make_propeller_flags(program)
        expected = re.search(r"f main\nc.*", self.read_files()[0])[0]
        common = ["-g", b.ADDRESS_MAP, "-nostdlib"]
        at_kernel = f"-Wl,-e,main,--image-base={KERNEL_TEXT:#x},--defsym=_text=never_called"
        kernel = build_blocks(self.dir / "vmlinux", *common, "-static", at_kernel)
        module = build_blocks(self.dir / "driver.ko", *common, "-r", "-fno-function-sections")

        recording, where = r.Recording(), {"pid": -1, "mode": r.KERNEL}
        recording.event("cycles", r.DEFAULT_FIELDS | r.BRANCH_STACK, branch_type=b.ANY_BRANCH)
        text, module_base = functions(kernel)["never_called"][0], 0xFFFF_FFFF_C000_0000
        recording.mmap("[kernel.kallsyms]_text", text, 4096, text, **where)
        recording.mmap("/lib/modules/6.13/driver.ko", module_base, 4096, **where)
        start, size = functions(program)["main"]
        ranges, _ = self.counted(program, b.record(program))
        runs = [
            (first - start, last - start) for first, last in ranges if 0 <= first - start < size
        ]
        module_main = module_base + functions(module)["main"][0]
        for main in functions(kernel)["main"][0], module_main:
            for first, last in runs:
                recording.sample(
                    main, mode=r.KERNEL, branches=[(main + last, 0, 0), (0, main + first, 0)]
                )
        self.write("perf.data", recording)
        self.profile(kernel, "--binary", module, "-o", "all", format="propeller")
        for name in "vmlinux", "driver.ko":
            self.assertEqual(self.read_files(f"all/{name}")[0], f"v1\nm first.c\n{expected}\n")

    def test_spe_records_lay_out_an_aarch64_program(self):
        def build(name, *flags):
            (self.dir / name).mkdir()
            program = spe_program.Program(self.dir / name, "-ffunction-sections", *flags)
            return program, list(program.branches(program.trace(), with_pbt=False))

        def count_taken(records):
            return sum(record.target != record.pc + 4 for record in records)

        before, records = build("before", b.ADDRESS_MAP)
        recording = SpeRecording(timed=False)
        before.map(recording, pid=5)
        recording.buffer(records[::3], cpu=-1, tid=5)
        how = ["--binary", before.path, "--format", "propeller", "-o", "p"]
        self.perfx("spe", "profile", *how, self.write("perf.data", recording))
        _, new_records = build("after", *b.get_propeller_flags(self.dir / "p"))
        self.assertLess(count_taken(new_records), count_taken(records))

    def test_rejections(self):
        program = get_blocks()
        recording = b.record(program)
        self.assertIn(
            "prefix", self.profile(program, recording, format="propeller", status=2).errors
        )
        self.write("p_ld_profile.txt", "old\n")
        (self.dir / "p_cc_profile.txt").mkdir()
        self.profile(program, recording, "-o", "p", format="propeller", status=1)
        self.assertEqual((self.dir / "p_ld_profile.txt").read_text(), "old\n")
        run_tool("objcopy", "-R", ".llvm_bb_addr_map", program, self.dir / "no-map")
        done = self.profile(self.dir / "no-map", recording, "-o", "q", format="propeller", status=1)
        self.assertIn("-fbasic-block-address-map", done.errors)
        self.assertEqual(list(self.dir.glob("q_*")), [])
