# SPDX-License-Identifier: GPL-2.0-only
"""Inline chains and source lines, held against llvm-symbolizer at every instruction."""

import json
import os
import shutil

import compiled
from harness import PROGRAMS, Case, run_tool

TOTAL = "_ZN6shapes5totalEPKNS_3BoxEi"


class Lines(Case):
    def build(self, *compiler):
        self.program = self.dir / "inlines"
        source = shutil.copy(PROGRAMS / "inlines.cc", self.dir)
        run_tool(*compiler, "-O2", "-g", "-Wl,--build-id", source, "-o", self.program, cwd=self.dir)
        self.starts = [start for start, _ in compiled.functions(self.program).values()]

    def actual(self):
        """A dict from addresses to their chains of 'FUNCTION at FILE:LINE'."""
        self.write("perf.data", compiled.sampled_at(self.program, self.starts))
        chains = {}
        for row in self.table("annotate"):
            if row["line"] != "-":
                inner = f"{row['function']} at {row['file']}:{row['line']}"
                outer = row["inlined_at"].split("; ") if row["inlined_at"] != "-" else []
                chains[int(row["address"], 16)] = [inner, *outer]
        self.assertGreater(max(map(len, chains.values())), 2)
        return chains

    def llvm(self, addresses, path=None):
        def describe(level):
            return f"{level['FunctionName']} at {level['FileName']}:{level['Line']}"

        options = ["--output-style=JSON", "--functions=short", "-e", path or self.program]
        answers = json.loads(run_tool("llvm-symbolizer-22", *options, *map(hex, addresses)))
        return {int(a["Address"], 16): list(map(describe, a["Symbol"])) for a in answers}

    def check(self, reference=None):
        actual = self.actual()
        self.assertEqual(actual, self.llvm(actual, reference))

    def test_each_kind_of_build(self):
        for command in (
            "g++ -gdwarf-4",
            "g++ -gdwarf-5 -gz -ffunction-sections -Wl,--gc-sections",
            "g++ -flto",
            "g++ -gsplit-dwarf",
            "clang++-22 -gdwarf-4 -gsplit-dwarf",
            "clang++-22 -gdwarf-5 -ffunction-sections -fuse-ld=lld -Wl,--gc-sections",
        ):
            with self.subTest(command):
                self.build(*command.split())
                self.check()

    def test_files_that_were_packed_after_the_build(self):
        self.build("g++")
        plain = shutil.copy(self.program, self.dir / "plain")
        for kind in "zstd", "zlib-gnu":
            run_tool("objcopy", f"--compress-debug-sections={kind}", plain, self.program)
            self.check(plain)

    def test_split_dwarf_inside_the_object_file(self):
        flags = "-O2", "-g", "-gsplit-dwarf=single", "-fno-split-dwarf-inlining"
        run_tool("clang++-22", *flags, "-c", PROGRAMS / "inlines.cc", cwd=self.dir)
        run_tool("clang++-22", "-Wl,--build-id", "inlines.o", "-o", "inlines", cwd=self.dir)
        self.program = self.dir / "inlines"
        self.starts = [start for start, _ in compiled.functions(self.program).values()]
        self.check()

    def test_a_dwz_file_is_used_and_missed(self):
        self.build("g++")
        plain, duplicate = (
            shutil.copy(self.program, self.dir / name) for name in ("plain", "twin")
        )
        run_tool("dwz", "-m", "common", self.program, duplicate, cwd=self.dir)
        self.check(plain)
        os.remove(self.dir / "common")
        self.assertIn("needs the dwz file 'common'", self.perfx("annotate").errors)

    def test_a_dwarf_5_supplement_is_used_and_verified(self):
        self.build("g++")
        plain, duplicate, other = (shutil.copy(self.program, self.dir / name) for name in "abc")
        run_tool("dwz", "--dwarf-5", "-m", "common", self.program, duplicate, cwd=self.dir)
        self.check(plain)
        shutil.copy(other, self.dir / "common")
        self.assertIn("needs the dwz file 'common'", self.perfx("annotate").errors)

    def test_split_dwarf_that_is_missing_is_named_and_never_waited_for(self):
        self.build("g++", "-gsplit-dwarf")
        self.actual()
        (part,) = self.dir.glob("*.dwo")
        part.unlink()
        os.mkfifo(part)
        done = self.perfx("annotate", "total")
        self.assertIn(f"{part.name}', which is missing", done.errors)
        self.assertIn("return side * side;", done.text)

    def test_an_archive_has_the_split_dwarf(self):
        for command, is_packaged in (
            ("g++ -gdwarf-4 -gz=none", False),
            ("g++ -gdwarf-5 -gz", False),
            ("clang++-22 -gdwarf-5 -fdebug-types-section", False),
            ("clang++-22 -gdwarf-5", True),
        ):
            with self.subTest(command):
                self.build(*command.split(), "-gsplit-dwarf")
                self.check()
                if is_packaged:
                    run_tool("llvm-dwp-22", "-e", self.program, "-o", "inlines.dwp", cwd=self.dir)
                expected = self.table("annotate")
                self.perfx("archive", "-o", "first.tar")
                for path in self.dir.glob("inlines*"):
                    path.unlink()
                self.perfx("archive", "first.tar", "-o", "second.tar")
                self.assertEqual(self.table("annotate", "-i", "second.tar"), expected)

    def test_an_archive_takes_no_dwo_file_of_another_build(self):
        self.build("g++", "-gsplit-dwarf")
        self.actual()
        (part,) = self.dir.glob("*.dwo")
        other = self.write("other.c", "int a;")
        run_tool("gcc", "-g", "-gsplit-dwarf", "-c", other, "-o", part.with_suffix(".o"))
        self.perfx("archive", "-o", "out.tar")
        self.assertNotIn("/dwo", run_tool("tar", "tf", self.dir / "out.tar"))

    def test_reports_and_stacks_have_the_lines(self):
        self.build("g++")
        chains = self.llvm(compiled.instructions(self.program, TOTAL))
        address = next(at for at, chain in chains.items() if chain[0].startswith("square"))
        self.write("perf.data", compiled.sampled_at(self.program, [address]))
        self.assertEqual(self.counts("perf.data", "srcline"), {"inlines.cc:10": 1})
        self.assertEqual(self.counts("perf.data", "srcfile"), {"inlines.cc": 1})
        folded = self.perfx("convert", "--to", "folded").text
        self.assertRegex(folded, r";shapes::total.*;shapes::Box::volume.*;.*shapes::square<long>")
