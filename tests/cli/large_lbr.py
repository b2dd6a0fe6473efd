# SPDX-License-Identifier: GPL-2.0-only
"""A C++ program with thousands of functions and deep mutual recursion, against llvm-profgen."""

import branches as b
from harness import PROGRAMS, run_tool


class Large(b.BranchCase):
    def test_each_compiler(self):
        compilers = {"line": ["clang++-22", b.LINES], "probe": ["clang++-22", b.PROBES]}
        for name, compiler in {**compilers, "gcc": ["g++"]}.items():
            program = self.dir / name
            run_tool(*compiler, *b.COMMON, *b.LINK, "-w", PROGRAMS / "textdb.cc", "-o", program)
            self.assert_as_profgen(program, b.record(program, period=1009, rounds=10), [])
            self.assert_as_profgen(program, b.record(program, "-g", period=1009, rounds=10), [])

    def test_propeller_saves_a_tenth_of_the_taken_branches_and_harms_no_program(self):
        # A block that no stack shows goes to the cold part, and costs jumps whenever it runs. So no
        # harm is promised only for a complete recording: with period 31, the stacks overlap.
        for source, max_share, how in (
            ("textdb.cc", 0.9, {"period": 211, "rounds": 4}),
            ("untracked.c", 1, {"period": 31, "rounds": 4}),
            ("statics-a.c", 1, {"period": 31, "rounds": 30000}),
        ):
            # The loader takes branches for each character of the name.
            before, after = self.dir / f"{source}.old", self.dir / f"{source}.new"
            build = ["clang++-22" if source.endswith(".cc") else "clang-22", "-O2", "-g", "-w"]
            build += [*b.PROPELLER, PROGRAMS / source]
            if source == "untracked.c":
                run_tool(
                    "cc", "-O2", "-DBRIDGE", "-c", PROGRAMS / source, "-o", self.dir / "bridge.o"
                )
                build += [self.dir / "bridge.o"]
            elif source == "statics-a.c":
                build += [PROGRAMS / "statics-b.c"]
            run_tool(*build, b.ADDRESS_MAP, "-o", before)
            # lld warns that libc also has a symbol named step.
            flags = [*self.make_propeller_flags(before, **how), "-Wl,--no-fatal-warnings"]
            run_tool(*build, *flags, "-o", after)
            self.assertEqual(run_tool(after, how["rounds"]), run_tool(before, how["rounds"]))
            old, new = (b.count_taken_branches(program, **how) for program in (before, after))
            self.assertLessEqual(new, old * max_share, source)
