# SPDX-License-Identifier: GPL-2.0-only
"""perfx annotate, held against objdump and against recordings with known content."""

import os
import platform
import random
import re
import shutil
import unittest

import compiled
import recording as r
import spe_packets as spe
from compiled import BASE
from harness import DATA, Case, run_tool
from spe_recording import FIRST_TICK, SpeRecording

SOURCE = """\
int limit;
__attribute__((noinline)) int helper(int x) { return x * limit; }
static inline int twice(int x) { return helper(x) + helper(x + 1); } /* \x1b[31m */
int sum(int n)
{
\tint total = 0;
\twhile (n--)
\t\ttotal += twice(n);
\treturn total + limit;
}
int main(int argc, char **argv) { return sum(argc); }
"""
ANY_BRANCH, ANY_CALL = 1 << 3, 1 << 4


def by_address(rows, *columns):
    cells = ((int(row["address"], 16), tuple(row[name] for name in columns)) for row in rows)
    return {address: values if columns[1:] else values[0] for address, values in cells}


@unittest.skipUnless(platform.machine() == "x86_64", "the expected instructions are x86's")
class Annotate(Case):
    def setUp(self):
        super().setUp()
        self.source, self.program = self.write("src/sum.c", SOURCE), self.dir / "sum"
        run_tool("gcc", "-O1", "-g", "-Wl,--build-id", self.source, "-o", self.program)
        self.code = compiled.instructions(self.program, "sum")
        self.start = min(self.code)
        self.helper = compiled.functions(self.program)["helper"][0]

    def record(self, addresses, name="perf.data", **how):
        return self.write(name, compiled.sampled_at(self.program, addresses, **how))

    def test_x86_is_spelled_as_objdump_spells_it(self):
        lines = """
            call *8(%rax); jmp *%rdx; decl (%rdi); incq 8(%rdi); movb $1,(%rax); shlw %cl,(%rax)
            mov $0xffffffff82c060c0,%rax; movabs $0x1122334455667788,%rcx; add $-8,%rsp
            movzbl (%rax),%ecx; movswq %ax,%rcx; movslq %eax,%rax; cltq; cqto; push (%rax)
            sete %al; setae (%rax); cmovg %eax,%ebx; mov (%rbp),%eax; lea (,%rdi,8),%rdx
            flds (%rax); fldt (%rax); fildll (%rax); fsubp %st,%st(1); fdivr %st(2),%st
            cvtsi2sdq (%rax),%xmm0; lock xadd %eax,(%rdi); vaddps %zmm1,%zmm2,%zmm3{%k1}{z}
        """
        source = self.write("all.s", f".type all,@function\nall:{lines}\n.size all,.-all\n")
        run_tool("gcc", "-shared", "-nostdlib", "-Wl,--build-id", source, "-o", self.program)
        reference = compiled.instructions(self.program, "all")
        self.record([min(reference)])
        expected = {address: " ".join(text.split()) for address, text in reference.items()}
        self.assertEqual(by_address(self.table("annotate"), "instruction"), expected)

    def test_counts_and_instructions_are_right_across_inputs(self):
        addresses = random.Random(1).choices(list(self.code), k=200)
        self.record(addresses[:150] + [self.helper] * 200)
        self.record(addresses[150:], "other.data", base=2 * BASE)
        args = ["annotate", "sum", "-i", "perf.data", "-i", "other.data"]
        rows = self.table(*args)
        counts = {at: addresses.count(at) for at in self.code}
        expected = {at: (str(nr), f"{nr / 2:.2f}") for at, nr in counts.items()}
        self.assertEqual(by_address(rows, "samples", "overhead"), expected)
        rows = self.table(*args, "--percent-type", "global-hits")
        self.assertEqual(rows[0]["overhead"], f"{counts[self.start] / 4:.2f}")
        for at, text in by_address(rows, "instruction").items():
            reference = self.code[at].replace("<sum+", "<+")
            self.assertEqual(re.findall(r"%\w+", text), re.findall(r"%\w+", reference))
            if reference.startswith(("j", "call")):
                self.assertEqual(text.split()[1:], reference.split()[1:])
        self.assertEqual(self.perfx(*args, "-j1").stdout, self.perfx(*args, "-j8").stdout)

    def test_text_has_source_and_inline_context(self):
        call = next(at for at, text in self.code.items() if text.startswith("call"))
        self.record([call] * 3 + [self.start])
        text = self.perfx("annotate", "-l").text
        self.assertIn("sum in sum: 4 samples, 100.00% of cpu-clock\n\n  75.00% twice at", text)
        self.assertRegex(text, r"\| sum.c:8  total \+= twice\(n\);\n +\|  twice at sum.c:3  static")
        self.assertRegex(text, rf" 75.00% \| +{call:x}:  call {self.helper:x} <helper>\n")
        self.assertIn("/* \\x1b[31m */", text)
        self.assertNotIn("twice at", self.perfx("annotate", "--no-inline").text)
        text = self.perfx("annotate", "-n", "--no-source", "--asm-raw", "-Mintel").text
        self.assertRegex(text, rf" 3 \| +{call:x}:  e8( \w\w){{4}} +call")
        self.assertNotRegex(text, r"sum\.c|%r")

    def test_source_that_may_have_changed_is_shown_only_if_named(self):
        self.record([self.start])
        later = self.program.stat().st_mtime + 10
        os.utime(self.source, (later, later))
        done = self.perfx("annotate")
        self.assertIn("newer than the binary", done.errors)
        self.assertRegex(done.text, r"sum\.c:7\n")
        shutil.move(self.source, self.dir / "sum.c")
        self.assertIn("cannot read 1 source file", self.perfx("annotate").errors)
        text = self.perfx("annotate", "--prefix", self.dir, "--prefix-strip", 99, "-P").text
        self.assertIn(f"{self.source}:7  while (n--)", text)

    def test_functions_are_chosen_by_name_and_cost(self):
        def shown(*args):
            return list(dict.fromkeys(row["sym"] for row in self.table("annotate", *args)))

        self.record([self.start] + [self.helper] * 9)
        self.assertEqual(shown(), ["helper", "sum"])
        self.assertEqual(shown("--percent-limit", 11), ["helper"])
        self.assertEqual(shown("sum", "-s", "h*", "s?m"), ["sum", "helper"])
        errors = self.perfx("annotate", "main", status=1).errors
        self.assertIn("no samples in the code of a function named 'main'", errors)

    def test_a_function_with_no_code_is_rejected_or_skipped(self):
        recording, kernel = compiled.sampled_at(self.program, [self.start]), 0xFFFFFFFF81000000
        recording.mmap("[kernel.kallsyms]_text", kernel, 4096, kernel, pid=-1, mode=r.KERNEL)
        recording.sample(kernel + 20, mode=r.KERNEL)
        self.write("perf.data", recording)
        names = f"{kernel:x} T _text\n{kernel + 16:x} T idle\n{kernel + 64:x} T _etext\n"
        args = ["annotate", "--kallsyms", self.write("kallsyms", names)]
        self.assertIn("--vmlinux", self.perfx(*args, "idle", status=1).errors)
        self.assertIn("sum in sum", self.perfx(*args, "idle", "sum", "--skip-missing").text)
        done = self.perfx(*args)
        self.assertIn("sum in sum: 1 sample, 50.00%", done.text)
        self.assertIn("no file has the code of 1 sample, such as those in '[kernel.", done.errors)

    def test_it_fails_if_no_function_can_be_disassembled(self):
        self.write("perf.data", compiled.sampled_at(self.program, list(self.code)[:1]))
        content = bytearray(self.program.read_bytes())
        content[18] = 243  # e_machine = EM_RISCV
        times = self.program.stat()
        self.program.write_bytes(content)
        os.utime(self.program, ns=(times.st_atime_ns, times.st_mtime_ns))
        self.assertIn("no function can be annotated", self.perfx("annotate", status=1).errors)

    def test_a_module_is_relocated(self):
        module, start = self.dir / "tree" / "sum.ko", 0xFFFFFFFFC0100000
        module.parent.mkdir()
        source = self.write("module.c", SOURCE.replace("x * limit", "__builtin_putchar(x)"))
        run_tool("gcc", "-O1", "-g", "-fno-pic", "-mcmodel=kernel", "-c", source, "-o", module)
        at = {name: address for name, (address, _) in compiled.functions(module).items()}
        recording = r.Recording()
        recording.event()
        recording.mmap("/lib/modules/sum.ko", start, 4096, pid=-1, mode=r.KERNEL)
        for name in "helper", "sum":
            recording.sample(start + at[name], mode=r.KERNEL)
        self.write("perf.data", recording)
        text = self.perfx("annotate", "--kernel-build", module.parent).text
        self.assertIn("twice at module.c:3  static", text)
        self.assertIn(f"call {at['helper']:x} <helper>\n", text)
        self.assertIn("call <putchar>\n", text)
        self.assertRegex(text, r"\(%rip\),%\w+  # <limit>\n")

    def test_a_sample_inside_an_instruction_is_kept_and_explained(self):
        call = next(at for at, text in self.code.items() if text.startswith("call"))
        self.record([call + 1])
        self.assertEqual(by_address(self.table("annotate"), "samples")[call], "1")
        self.assertIn("was patched", self.perfx("annotate").errors)

    def test_branch_stacks_give_runs_and_branch_metrics(self):
        order = sorted(self.code)
        first, second = (at for at in order if self.code[at].startswith("call"))
        after = order[order.index(first) + 1]
        outside = self.helper
        history = [(outside, self.start, 0), (first, outside, 1 | 10 << 4), (outside, after, 0)]
        history += [(second, outside, 0), (outside, self.start, 0), (first, outside, 30 << 4)]
        branches = [(BASE + a, BASE + b, flags) for a, b, flags in reversed(history)]

        def metrics(kind):
            fields = r.DEFAULT_FIELDS | r.BRANCH_STACK
            recording = compiled.sampled_at(self.program, [], fields, branch_type=kind)
            recording.sample(BASE + self.start, branches=branches)
            self.write("perf.data", recording)
            columns = "runs", "taken", "mispredicted", "cycles"
            return by_address(self.table("annotate", "sum"), *columns)

        rows = metrics(ANY_BRANCH)
        self.assertEqual(rows[first], ("2", "2", "1", "20.0"))
        runs = {at: str(2 if at <= first else int(at <= second)) for at in order}
        self.assertEqual({at: row[0] for at, row in rows.items()}, runs)
        self.assertRegex(self.perfx("annotate").text, r" 2 +100.00% +50.00% +20.0 \| .*call")
        self.assertEqual(metrics(ANY_CALL)[first], ("-", "2", "1", "20.0"))


class AArch64(Case):
    PROGRAM = DATA / "aarch64" / "bin" / "stacks"

    def test_spe_gives_latencies_and_branch_metrics(self):
        start, size = compiled.functions(self.PROGRAM)["spin"]
        objdump = "llvm-objdump-22", "--no-show-raw-insn", "--disassemble-symbols=spin"
        text = run_tool(*objdump, self.PROGRAM)
        code = {int(at, 16): name for at, name in re.findall(r"(?m)^ +(\w+): +\t(\S+)", text)}
        branch = next(at for at, name in code.items() if name == "b.ne")
        outcomes = [0, 0, spe.MISPREDICTED, spe.NOT_TAKEN]
        records = [spe.Record(BASE + start, total_lat=cycles) for cycles in (5, 10)]
        records += [spe.Record(BASE + branch, "branch", spe.CONDITIONAL, e) for e in outcomes]
        for tick, record in enumerate(records):
            record.context, record.timestamp = 1, FIRST_TICK + tick
        recording = SpeRecording()
        compiled.map_program(recording, self.PROGRAM)
        recording.buffer(records)
        self.write("perf.data", recording)

        rows = self.table("annotate", "spin")
        metrics = by_address(rows, "samples", "latency", "runs", "taken", "mispredicted")
        self.assertEqual(metrics[start], ("2", "7.5", "0", "0", "0"))
        self.assertEqual(metrics[branch], ("4", "10.0", "4", "3", "1"))
        texts = by_address(rows, "instruction")
        names = {at: text.replace("movz", "mov").split()[0] for at, text in texts.items()}
        self.assertEqual(names, {at: name for at, name in code.items() if at < start + size})
