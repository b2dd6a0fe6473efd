# SPDX-License-Identifier: GPL-2.0-only
"""Frame pointer chains with their missing callers restored, and the ends of unwound stacks."""

import json
import os
import platform
import struct
import subprocess
import unittest

import compiled
import recording as r
from binaries import addresses, link
from harness import EMULATED, PROGRAMS, Case, run_tool
from test_unwind import DWARF, X86_REGISTERS, parse_steps

CHAINS = r.DEFAULT_FIELDS | r.CALLCHAIN
RBP, RSP, RIP = 6, 7, 8
LIBRARY_BASE = 0x7F00_0000_0000


def define(name, body, visibility="hidden"):
    """The assembly of a function with an FDE."""
    header = f".globl {name}; .{visibility} {name}; .type {name}, %function"
    return f"{header}; {name}: .cfi_startproc; {body}; .cfi_endproc; .size {name}, . - {name}\n"


def add_frame(body, ending="ret"):
    prologue = "push %rbp; mov %rsp, %rbp; .cfi_def_cfa rbp, 16"
    return f"{prologue}; .cfi_offset rbp, -16; {body}; pop %rbp; .cfi_def_cfa rsp, 8; {ending}"


class RepairCase(Case):
    def get_stacks(self, recording, *args):
        """For each sample, the names of its frames, leaf first."""
        self.write("perf.data", recording)
        lines = self.perfx("script", "--format", "json", "--no-inline", *args).text.splitlines()
        self.frames = [json.loads(line)["stack"] for line in lines]
        return [[f.get("sym", f.get("marker")) for f in frames] for frames in self.frames]

    def assemble(self, text, *flags, name="app", target="x86_64"):
        if target == platform.machine():
            return link(self.dir / name, text, *flags, language="assembler")
        flags = f"--target={target}-linux-gnu", "-fuse-ld=lld", *flags
        return link(self.dir / name, text, *flags, compiler="clang-22", language="assembler")


class Proofs(RepairCase):
    """The chain is a leaf, and the address after the only call in the function `top`."""

    def restore(self, call, parent, others="", library=None, **how):
        text = define("top", f"{call}; returned: nop") + define("parent", parent) + others
        path = self.assemble(text + ("" if library else define("leaf", "nop; ret")), **how)
        recording = r.Recording(arch=how.get("target", "x86_64"))
        recording.event(fields=CHAINS)
        compiled.map_program(recording, path)
        self.symbols = {name: compiled.BASE + a for name, a in addresses(path).items()}
        if library:
            compiled.map_program(recording, library, base=LIBRARY_BASE)
            self.symbols["leaf"] = LIBRARY_BASE + addresses(library)["leaf"]
        leaf = self.symbols["leaf"]
        recording.sample(leaf, chain=[r.IN_USER, leaf, self.symbols["returned"]])
        (stack,) = self.get_stacks(recording, "--restore-callers")
        return stack[1:-1]

    def test_a_direct_call_names_the_parent_and_script_prints_it_only_on_request(self):
        self.assertEqual(self.restore("call parent", add_frame("call leaf")), ["parent"])
        self.assertEqual(int(self.frames[0][1]["ip"], 16), self.symbols["parent"] + 9)
        self.assertIn("top;parent;leaf 1", self.perfx("convert", "--to", "folded").text)
        self.assertNotIn("parent", self.perfx("script").text)

    def test_of_several_calls_none_is_chosen(self):
        self.assertEqual(self.restore("call parent", add_frame("call leaf; call leaf")), ["parent"])
        self.assertEqual(int(self.frames[0][1]["ip"], 16), self.symbols["parent"])

    def test_jumps_and_indirect_calls(self):
        other = define("other", add_frame("call leaf"))
        for call, parent, expected in (
            ("call leaf", "ret", []),
            ("call *%rax", add_frame("call leaf"), []),
            ("call parent", add_frame("call *%rax"), ["parent"]),
            ("call parent", add_frame("call top", "jmp leaf"), []),
            ("call parent", "jmp other", ["other"]),
            ("call parent", add_frame("call top", "jmp other"), ["other"]),
            ("call parent", add_frame("call leaf", "jmp other"), []),
            ("call parent", add_frame("call *%rax", "jmp other"), []),
            ("call parent", add_frame("call leaf", "jmp *%rax"), []),
            ("call parent", add_frame("jmp *%rax; call leaf"), ["parent"]),
            ("call parent", "call 1f; 1: mov %rax, (%rsp); ret", []),
        ):
            with self.subTest(call=call, parent=parent):
                self.assertEqual(self.restore(call, parent, other), expected)

    def test_calls_through_the_plt_and_the_got(self):
        text = define("leaf", "ret") + define("entry", add_frame("call leaf"), "protected")
        text += define("idle", add_frame("call *%rax"), "protected")
        library = self.assemble(text, name="lib")
        for call, expected in (
            ("call entry@plt", ["entry"]),
            ("call *entry@GOTPCREL(%rip)", ["entry"]),
            ("call idle@plt", []),
            ("call parent", ["parent"]),
        ):
            with self.subTest(call):
                callers = self.restore(call, add_frame("call f@plt"), library=library)
                self.assertEqual(callers, expected)

    def test_aarch64(self):
        self.assertEqual(self.restore("bl parent", "bl leaf; ret", target="aarch64"), ["parent"])
        self.assertEqual(self.restore("bl parent", "b leaf", target="aarch64"), [])

    def test_stripped_go(self):
        text = """package main
            //go:noinline
            func leaf(n int) int { return n * 3 }
            //go:noinline
            func parent(n int) int {
                switch n { case 0: n = 5; case 1: n = 9; case 2: n = 3; case 3: n = 1; case 4: n = 7
                case 5: n = 2; case 6: n = 8; case 7: n = 4; case 8: n = 6 }
                return leaf(n) + 1
            }
            func main() { println(parent(1)) }
        """
        self.write("main.go", text)
        environment = {**os.environ, "HOME": str(self.dir), "GOARCH": "amd64"}
        run_tool("go", "build", "-ldflags=-B 0x1234", "main.go", cwd=self.dir, env=environment)
        path = self.dir / "main"
        leaf = compiled.BASE + compiled.functions(path)["main.leaf"][0]
        code = compiled.instructions(path, "main.main")
        call = next(address for address, insn in code.items() if "<main.parent>" in insn)
        run_tool("llvm-strip-22", path)  # It garbles Go 1.19's section names.
        recording = r.Recording()
        recording.event(fields=CHAINS)
        compiled.map_program(recording, path)
        recording.sample(leaf, chain=[r.IN_USER, leaf, compiled.BASE + call + 5])
        expected = [["main.leaf", "main.parent", "main.main"]]
        self.assertEqual(self.get_stacks(recording, "--restore-callers"), expected)


class Fibers(RepairCase):
    def test_a_return_address_that_follows_no_call_is_a_root(self):
        text = define("fiber", "nop; ret") + ".fill 16, 1, 0x90\n" + define("start", "hlt")
        text += define("make", ".fill 8, 1, 0x90; jmp *%rbx; finish: hlt")
        text += define("fails", ".fill 8, 1, 0x90; call fiber") + define("next", "hlt")
        path = self.assemble(text)
        symbols = {name: compiled.BASE + address for name, address in addresses(path).items()}
        recording = r.Recording()
        recording.event(fields=DWARF, regs_mask=X86_REGISTERS)
        compiled.map_program(recording, path)
        for name in "start", "finish", "next":
            registers = [0] * RSP + [0x7000, symbols["fiber"]] + [0] * 11
            stack = recording.words([symbols[name], 1])
            recording.sample(symbols["fiber"], regs=registers, stack=stack)
        callers = [stack[1:] for stack in self.get_stacks(recording)]
        self.assertEqual(callers, [["start"], ["finish"], ["fails", "[bad stack frame]"]])


class PointerAuthentication(RepairCase):
    def test_the_rules_of_pauth_lr_are_applied(self):
        # The frame's size is also 0x2c, and must not be mistaken for the instruction.
        rules = ".cfi_escape 0x2c; .cfi_def_cfa_offset 0x2c; .cfi_offset x30, -12"
        text = define("top", ".cfi_undefined x30; bl inner; nop") + define("inner", f"{rules}; nop")
        path = self.assemble(text, target="aarch64")
        top = compiled.BASE + addresses(path)["top"]
        recording = r.Recording(arch="aarch64")
        recording.event(fields=DWARF, regs_mask=2**33 - 1)
        compiled.map_program(recording, path)
        stack = recording.words([1] * 4 + [0x35 << 48 | top + 4])
        recording.sample(top + 8, regs=[0] * 31 + [0x7000, top + 8], stack=stack)
        self.assertEqual(self.get_stacks(recording), [["inner", "top"]])


class Joining(RepairCase):
    def test_the_recorded_chain_may_continue_on_another_stack(self):
        text = define("leaf", "nop") + define("parent", add_frame("call leaf; after_leaf: nop"))
        text += define("switch", ".cfi_def_cfa_offset 999; call parent; after_parent: nop")
        path = self.assemble(text + define("top", "call switch; after_switch: nop"))
        symbols = {name: compiled.BASE + address for name, address in addresses(path).items()}
        recording = r.Recording()
        recording.event(fields=DWARF, regs_mask=X86_REGISTERS)
        compiled.map_program(recording, path)
        registers = [0] * RBP + [0x7008, 0x7000, symbols["leaf"]] + [0] * 11
        stack = recording.words([symbols["after_leaf"], 0x1000, symbols["after_parent"]])
        chain = [r.IN_USER, *(symbols[name] for name in ("leaf", "after_parent", "after_switch"))]
        recording.sample(symbols["leaf"], chain=chain, regs=registers, stack=stack)
        (stack,) = self.get_stacks(recording)
        self.assertEqual(stack, ["leaf", "parent", "switch", "top"])


def walk_frame_pointers(step):
    """The chain that the kernel records."""
    chain, offset = [step.registers[RIP]], step.registers[RBP] - step.registers[RSP]
    while 0 <= offset <= len(step.stack) - 16:
        frame_pointer, return_address = struct.unpack_from("2Q", step.stack, offset)
        chain.append(return_address)
        offset = frame_pointer - step.registers[RSP]
    return chain


@unittest.skipUnless(platform.machine() == "x86_64", "the traced program is for x86-64")
@unittest.skipIf(EMULATED, "the program calls into this machine's vdso")
class EveryInstruction(RepairCase):
    def setUp(self):
        super().setUp()
        flags = "-O2", "-DPLAIN_FRAMES", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer"
        run_tool("gcc", *flags, PROGRAMS / "steps.c", "-o", self.dir / "steps")
        output = subprocess.run([self.dir / "steps"], capture_output=True, check=True).stdout
        self.maps, steps = parse_steps(output)
        self.steps = steps[: len(steps) // 2]
        self.expected = self.get_stacks_from_main(DWARF)

    def get_stacks_from_main(self, fields, has_chain=False, stack_size=None):
        host = os.uname()
        recording = r.Recording(hostname=host.nodename, release=host.release)
        recording.event(fields=fields, regs_mask=X86_REGISTERS)
        for span, _, offset, _, inode, path in self.maps:
            start, end = (int(word, 16) for word in span.split("-"))
            recording.mmap(path, start, end - start, int(offset, 16), inode=int(inode))
        for step in self.steps:
            chain = [r.IN_USER, *walk_frame_pointers(step)] if has_chain else []
            stack = step.stack[:stack_size]
            recording.sample(step.chain[0], chain=chain, regs=step.registers, stack=stack)
        stacks = self.get_stacks(recording, "--restore-callers")
        return [stack[: stack.index("main")] for stack in stacks]

    def test_restored_callers_equal_those_of_the_dwarf_unwinder(self):
        self.assertIn(["leaf", "recurse", "work", "trace"], self.expected)
        actual = self.get_stacks_from_main(CHAINS, has_chain=True)
        # A call of the leaf's own function does not show that a frame is missing.
        differences = [(a, e) for a, e in zip(actual, self.expected) if a != e]
        self.assertEqual([(a, e) for a, e in differences if e[:2] != ["recurse"] * 2], [])

    def test_unwound_frames_are_joined_to_the_recorded_chain(self):
        for stack_size in 64, 96, 128:
            actual = self.get_stacks_from_main(DWARF, has_chain=True, stack_size=stack_size)
            self.assertEqual(actual, self.expected)
