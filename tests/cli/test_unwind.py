# SPDX-License-Identifier: GPL-2.0-only
"""Stacks unwound from registers and a copy of the stack."""

import collections
import os
import platform
import struct
import subprocess
import unittest

import compiled
import recording as r
from binaries import link
from harness import DATA, EMULATED, PROGRAMS, Case, run_tool

X86_REGISTERS = 0xFF0FFF
DWARF = r.DEFAULT_FIELDS | r.CALLCHAIN | r.REGS_USER | r.STACK_USER
Step = collections.namedtuple("Step", "registers chain stack")


def parse_steps(data):
    maps, _, data = data.partition(b"\0")
    steps, at = [], 0
    while at < len(data):
        *registers, depth = struct.unpack_from("21Q", data, at)
        *chain, size = struct.unpack_from(f"{depth + 1}Q", data, at + 8 * 21)
        at += 8 * (22 + depth) + size
        steps.append(Step(registers, chain, data[at - size : at]))
    return [line.split() for line in maps.decode().splitlines() if " r-xp " in line], steps


class Folding(Case):
    def folded(self, recording, *args):
        """A dict from stacks, root first and without the thread, to periods."""
        if isinstance(recording, r.Recording):
            recording = self.write("perf.data", recording)
        done = self.perfx("convert", "--to", "folded", "-i", recording, *args)
        self.errors = done.errors
        rows = (line.rsplit(" ", 1) for line in done.text.splitlines())
        return {tuple(stack.split(";")[1:]): int(period) for stack, period in rows}


@unittest.skipUnless(platform.machine() == "x86_64", "the traced program is for x86-64")
@unittest.skipIf(EMULATED, "the program calls into this machine's vdso")
class EveryInstruction(Folding):
    def trace(self, *compiler):
        self.program = self.dir / "steps"
        run_tool(*compiler, "-Wl,-z,lazy,--build-id", PROGRAMS / "steps.c", "-o", self.program)
        run = subprocess.run([self.program], capture_output=True, check=True)
        self.maps, self.steps = parse_steps(run.stdout)

    def recording(self, fields, **header):
        host = os.uname()
        recording = r.Recording(hostname=host.nodename, release=host.release, **header)
        recording.event(fields=fields, regs_mask=X86_REGISTERS)
        for span, _, offset, _, inode, path in self.maps:
            start, end = (int(word, 16) for word in span.split("-"))
            recording.mmap(path, start, end - start, int(offset, 16), inode=int(inode))
        return recording

    def unwound(self, steps, *args, **header):
        recording = self.recording(DWARF, **header)
        for step in steps:
            recording.sample(step.chain[0], regs=step.registers, stack=step.stack)
        return self.folded(recording, "--no-inline", *args)

    def true_stacks(self, steps):
        recording = self.recording(r.DEFAULT_FIELDS | r.CALLCHAIN)
        for step in steps:
            recording.sample(step.chain[0], chain=[r.IN_USER, *step.chain])
        return self.folded(recording, "--no-inline")

    def check(self, *passed_through):
        expected = self.true_stacks(self.steps)
        found, trimmed = self.unwound(self.steps), collections.Counter()
        self.assertLessEqual({"on_signal", *passed_through}, set().union(*found))
        self.assertEqual({(stack[0], stack[3]) for stack in found}, {("_start", "main")})
        # With no .eh_frame of its own, the program knows only the frames that it traced.
        for stack, count in found.items():
            trimmed[stack[stack.index(min(expected)[0]) :]] += count
        self.assertEqual(trimmed, expected)
        self.assertNotIn("user stack", self.errors)

    def test_gcc(self):
        self.trace("gcc", "-O2")
        self.check("realigned", "qsort@plt", "by_value")
        self.assertEqual(self.unwound(self.steps, "-j1"), self.unwound(self.steps, "-j8"))

    def test_lld_has_its_own_segment_layout_and_no_rules_for_the_plt(self):
        self.trace("clang-22", "-O2", "-fuse-ld=lld")
        self.check("qsort@plt")

    def test_gold_at_a_fixed_address(self):
        self.trace("gcc", "-O1", "-fuse-ld=gold", "-no-pie")
        self.check("qsort@plt")

    def test_debug_frame_in_a_separate_compressed_file(self):
        self.trace("gcc", "-O2", "-g", "-fno-asynchronous-unwind-tables")
        debug = self.dir / "steps.debug"
        run_tool("objcopy", "--only-keep-debug", "--compress-debug-sections", self.program, debug)
        run_tool("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", self.program)
        self.check("realigned")

    def test_debug_frame_of_64_bit_dwarf_in_a_zdebug_section(self):
        flags = "-gdwarf64", "-fno-dwarf2-cfi-asm", "-fno-asynchronous-unwind-tables"
        self.trace("gcc", "-O2", "-g", *flags)
        run_tool("objcopy", "--compress-debug-sections=zlib-gnu", self.program)
        self.assertIn(b".zdebug_frame", self.program.read_bytes())
        self.check("realigned")

    def test_the_rules_of_code_that_the_linker_dropped_are_not_used(self):
        text = 'void dropped(void) { asm(".skip 99999"); } [[gnu::retain]] void kept(void) {}'
        dropped = self.write("dropped.c", text)
        flags = "-fno-asynchronous-unwind-tables", "-ffunction-sections", "-Wl,--gc-sections"
        self.trace("gcc", "-O2", "-g", *flags, dropped)
        self.check("realigned")

    def test_frame_pointers_serve_where_there_are_no_rules(self):
        self.trace("gcc", "-O0", "-DPLAIN_FRAMES", "-fno-asynchronous-unwind-tables")
        self.check("leaf")

    def test_a_stack_that_stops_early_says_why(self):
        self.trace("gcc", "-O2", "-DPLAIN_FRAMES")
        start = compiled.functions(self.program)["leaf"][0]
        step = next(s for s in self.steps if s.chain[0] % 4096 == start % 4096 and s.chain[5:])
        truncated = [step._replace(stack=step.stack[:8])]
        self.assertEqual(
            self.unwound(truncated), {("[stack copy too short]", "recurse", "leaf"): 1}
        )
        self.assertIn("1 of 1 user stack (100.00%) end with [stack copy too short]", self.errors)
        self.assertIn("--call-graph dwarf,", self.errors)

        empty = [step._replace(stack=b"")]
        self.assertEqual(self.unwound(empty), {("[stack not copied]", "leaf"): 1})

        smashed = [step._replace(stack=b"A" * 256)]
        self.assertEqual(self.unwound(smashed), {("[bad stack frame]", "leaf"): 1})
        self.assertIn(f"[bad stack frame] in '{self.program}'", self.errors)

        trampoline = 0x7FFFFFFFE000
        self.maps.append([f"{trampoline:x}-{trampoline + 4096:x}", "", "0", "", "0", "[uprobes]"])
        probed = [step._replace(stack=struct.pack("Q", trampoline) * 32)]
        self.assertEqual(self.unwound(probed), {("[return probe]", "leaf"): 1})
        self.assertNotIn("user stack", self.errors)

        label = "[cannot unwind this architecture]"
        self.assertEqual(self.unwound([step], arch="riscv64"), {(label, "leaf"): 1})

        run_tool("objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", self.program)
        step.registers[6] = 1  # no frame pointer either
        self.assertEqual(self.unwound([step], "--symfs=/"), {("[no unwind rules]", "leaf"): 1})

        self.program.unlink()
        self.assertEqual([stack[0] for stack in self.unwound([step])], ["[no file to unwind]"])

    def test_a_kernel_stack_goes_on_in_user_code(self):
        self.trace("gcc", "-O2", "-DPLAIN_FRAMES")
        step, kernel = self.steps[0], 0xFFFF_FFFF_8100_0000
        recording = self.recording(DWARF)
        chain = [r.IN_KERNEL, kernel, kernel + 0x100]
        recording.sample(kernel, mode=r.KERNEL, chain=chain, regs=step.registers, stack=step.stack)
        recording.sample(kernel, mode=r.KERNEL, chain=chain)  # as a kernel thread's
        alone, whole = sorted(self.folded(recording, "--no-inline"), key=len)
        self.assertEqual(whole, (*next(iter(self.true_stacks([step]))), *alone))


class GeneratedCode(Folding):
    def test_frame_pointers_lead_through_it_only_to_code(self):
        code, sp = 0x7000_0000, 0x7FFF_0000
        self.write(f"tmp/perf-{2**30}.map", f"{code:x} 100 inner\n{code + 256:x} 100 outer\n")
        recording = r.Recording()
        recording.event(fields=DWARF, regs_mask=X86_REGISTERS)
        recording.mmap("//anon", code, 4096, pid=2**30)
        for period, caller in (1, code + 300), (2, sp):
            registers = [0] * 6 + [sp + 8, sp, code + 4] + [0] * 11
            stack = recording.words([7, 0, caller])
            recording.sample(code + 4, 2**30, period=period, regs=registers, stack=stack)
        expected = {("outer", "inner"): 1, ("[no unwind rules]", "inner"): 2}
        self.assertEqual(self.folded(recording, "--symfs", self.dir), expected)


class AArch64(Folding):
    """tests/programs/stacks.c, with signed return addresses, as recorded in a QEMU guest."""

    ROOT = DATA / "aarch64"

    def test_a_real_recording_has_the_stacks_of_its_program(self):
        stacks = self.folded(self.ROOT / "stacks.data", "--symfs", self.ROOT, "--no-inline")
        outside = ("[no file to unwind]", "[libc.so.6]")
        self.assertEqual(
            {stack for stack in stacks if stack[-1] == "spin"},
            {
                (*outside, "main", *["recurse"] * 6, "spin"),
                (*outside, "main", "realigned", "spin"),
                ("[stack copy too short]", "main", "too_deep", "spin"),
                (*outside, "main", "interrupted", "[[vdso]]", "handler", "spin"),
                (*outside, "thread", "spin"),
                (*outside, "main", "ends_in_call", "never_returns", "spin"),
            },
        )
        # An AArch64 host may have the guest's dynamic loader, whose stacks are then complete.
        roots = {stack[0] for stack in stacks if "ld-linux" not in stack[0]}
        self.assertEqual(roots, {outside[0], "[stack copy too short]"})

    def test_a_frame_is_as_large_as_the_vectors_in_it(self):
        text = """
            .type outer, %function; .type inner, %function
            outer: .cfi_startproc; .cfi_undefined x30; bl inner; nop; .cfi_endproc
            .size outer, 8
            inner: .cfi_startproc; .cfi_offset x30, -8
            .cfi_escape 0x0f, 8, 0x8f, 16, 0x38, 0x92, 46, 0, 0x1e, 0x22  // sp + 16 + 8 * VG
            nop; .cfi_endproc
            .size inner, 4
        """
        flags = "--target=aarch64-linux-gnu", "-fuse-ld=lld"
        program = link(self.dir / "sve.so", text, *flags, compiler="clang-22", language="assembler")
        start = compiled.BASE + compiled.functions(program)["outer"][0]
        recording = r.Recording(arch="aarch64")
        recording.event(fields=DWARF, regs_mask=1 << 46 | 2**33 - 1)
        compiled.map_program(recording, program)
        for granules in 2, 4:
            stack = recording.words([1] * (granules + 1) + [start + 4])
            recording.sample(start + 8, regs=[0] * 31 + [0x7000, start + 8, granules], stack=stack)
        self.assertEqual(self.folded(recording), {("outer", "inner"): 2})

    def test_the_link_register_gives_the_caller_that_frame_pointers_skip(self):
        program = self.ROOT / "bin" / "stacks"
        at = {name: compiled.BASE + a for name, (a, _) in compiled.functions(program).items()}
        recording = r.Recording(arch="aarch64")
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN | r.REGS_USER, regs_mask=1 << 30)
        compiled.map_program(recording, program)
        signed = at["thread"] + 8 | 0x2A << 48
        for ip in at["spin"], at["spin"] + 40:  # before and after it saves the register
            recording.sample(ip, chain=[r.IN_USER, ip, at["main"] + 8], regs=[signed])
        expected = {("main", "thread", "spin"): 1, ("main", "spin"): 1}
        self.assertEqual(self.folded(recording, "--no-inline"), expected)
