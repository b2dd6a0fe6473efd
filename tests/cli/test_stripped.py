# SPDX-License-Identifier: GPL-2.0-only
"""Functions in binaries that lack symbols or headers, compared with their unstripped copies."""

import json
import os
import random
import re
import shutil

import compiled
import go_table
import recording as r
from binaries import link, source
from harness import PROGRAMS, USE_LLD, Case, run_tool


class StrippedCase(Case):
    def strip(self, path, *flags, tool="llvm-objcopy-22"):
        stripped = self.dir / "stripped" / path.name
        stripped.parent.mkdir(exist_ok=True)
        run_tool(tool, *(flags or ["--strip-all"]), path, stripped)
        return stripped

    def record(self, path, addresses, name="perf.data"):
        return self.write(name, compiled.sampled_at(path, addresses))

    def get_stacks(self, path, addresses, *args):
        """The inlined functions and the symbol at each address, as script prints them."""
        recording = r.Recording()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
        compiled.map_program(recording, path)
        for address in addresses:
            recording.sample(compiled.BASE + address, chain=[r.IN_USER, compiled.BASE + address])
        self.write("perf.data", recording)
        text = self.perfx("script", "-F", "ip,sym", *args).text
        stacks = [stack.splitlines() for stack in text.strip("\n").split("\n\n")]
        return [[line.split()[-1 - ("(inl" in line)] for line in s if line] for s in stacks]


class AnonymousFunctions(StrippedCase):
    def test_boundaries_equal_those_of_the_symbol_table(self):
        aarch64 = ["clang-22", "--target=aarch64-linux-gnu", "-fuse-ld=lld"]
        library = ["-shared", "-nostdlib", "-fvisibility=hidden", "-funwind-tables", "-xc", "-"]
        for command in (
            ["g++", "-O2", PROGRAMS / "inlines.cc"],
            ["gcc", "-m32", "-fPIC", *library],
            [*aarch64, *library],
        ):
            with self.subTest(command[:2]):
                path = self.dir / "app"
                run_tool(*command, "-Wl,--build-id", "-o", path, input=source("a", "b", "c"))
                ranges = set(compiled.functions(path).values())
                addresses = [a for start, size in ranges for a in range(start, start + size)]
                counts = self.counts(self.record(self.strip(path), addresses), "sym")
                self.assertEqual(counts, {f"[app+{start:#x}]": size for start, size in ranges})

    def test_padding_belongs_to_no_function(self):
        path = link(self.dir / "app", source("a", "b", "c"), "-falign-functions=64")
        start, size = compiled.functions(path)["b"]
        counts = self.counts(self.record(self.strip(path), [start + size]), "sym")
        self.assertEqual([int(name, 16) for name in counts], [start + size])

    def test_each_command_accepts_the_name(self):
        path = link(self.dir / "app", source("p", "inner"))
        functions = compiled.functions(path)
        start, name = functions["inner"][0], f"[app+{functions['inner'][0]:#x}]"
        self.record(self.strip(path), [start, start + 1, functions["p"][0]])
        rows = self.table("annotate", name)
        expected = compiled.instructions(path, "inner")
        self.assertEqual([int(row["address"], 16) for row in rows], list(expected))
        self.assertIn(f"<{name}>", self.perfx("annotate", "p").text)
        self.assertIn(f";{name} 2\n", self.perfx("convert", "--to", "folded").text)
        self.assertEqual(self.counts("perf.data", "sym", "--symbols", name), {name: 2})
        self.assertEqual(self.counts("perf.data", "sym", "--hide-unresolved"), {"p": 1})
        names = self.perfx("script", "-F", "ip,sym").text.split()[1::2]
        self.assertEqual(names, ["[unknown]", "[unknown]", "p"])

    def test_diff_matches_them_only_within_one_build(self):
        paths = []
        for index, names in enumerate((["a", "b", "c"], ["a", "d", "b", "c"])):
            path = link(self.dir / str(index) / "app", source(*names))
            starts = [compiled.functions(path)[name][0] for name in "bc"]
            run_tool("strip", path)
            paths.append(self.record(path, starts * 20, f"{index}.data"))

        def get_names(*recordings):
            return {row["sym"] for row in self.table("diff", *recordings)}

        copy = shutil.copy(paths[1], self.dir / "copy.data")
        self.assertLessEqual({f"[app+{start:#x}]" for start in starts}, get_names(paths[1], copy))
        self.assertEqual({name for name in get_names(*paths) if "app" in name}, {"[app]"})


class MissingHeaders(StrippedCase):
    def test_dynamic_symbols_and_fdes_need_no_section_headers(self):
        text = source("a", "b") + "".join(f"void f{i}(void) {{}}" for i in range(40))
        for flags in ["-Wl,--hash-style=gnu"], ["-Wl,--hash-style=sysv", "-m32"]:
            path = link(self.dir / "app", text, *flags)
            starts = {name: start for name, (start, _) in compiled.functions(path).items()}
            expected = {name: 1 for name in starts if name != "b" and "thunk" not in name}
            addresses = [starts[name] for name in (*expected, "b")]
            self.record(self.strip(path, "--strip-sections"), addresses)
            expected[f"[app+{starts['b']:#x}]"] = 1
            self.assertEqual(self.counts("perf.data", "sym"), expected)

    def test_sections_serve_without_program_headers(self):
        path = link(self.dir / "app", source("a", "b"))
        self.record(path, [compiled.functions(path)["b"][0]])
        image = bytearray(path.read_bytes())
        image[32:40], image[54:58] = bytes(8), bytes(4)  # e_phoff, e_phentsize and e_phnum
        path.write_bytes(image)
        self.assertEqual(self.counts("perf.data", "sym"), {"b": 1})


class Aliases(StrippedCase):
    SOURCE = """
        int release(int n) { return n; }
        asm(".symver release, crelease@OLD");
        int __put(int n) { return n + 1; }
        int put(int) __attribute__((weak, alias("__put")));
        int seek64(int n) { return n + 2; }
        int seek(int) __attribute__((alias("seek64")));
        int __start_2(int n) { return n + 3; }
        asm(".symver __start_2, start@@NEW");
    """
    ALIASES = {"release": "crelease", "put": "__put", "seek": "seek64", "start": "start@@NEW"}

    def test_the_name_that_programmers_call_is_shown_and_any_is_accepted(self):
        versions = self.write("versions", "OLD { crelease; }; NEW { *; } OLD;")
        path = link(self.dir / "app", self.SOURCE, f"-Wl,--version-script={versions}")
        starts = {start for start, _ in compiled.functions(path).values()}
        for binary in self.strip(path), path:
            self.record(binary, starts)
            self.assertEqual(self.counts("perf.data", "sym"), dict.fromkeys(self.ALIASES, 1))
        for name, alias in self.ALIASES.items():
            self.assertEqual(self.counts("perf.data", "sym", "--symbols", alias), {name: 1})
            self.assertEqual({row["sym"] for row in self.table("annotate", alias)}, {name})


class Ada(StrippedCase):
    def test_names_are_demangled_only_with_gnats_runtime(self):
        for other, expected in ("__gnat_malloc", "ledger.tally"), ("other", "ledger__tally"):
            path = link(self.dir / "app", source(other, "ledger__tally"))
            self.record(path, [compiled.functions(path)["ledger__tally"][0]])
            self.assertEqual(self.counts("perf.data", "sym"), {expected: 1})


class Go(StrippedCase):
    def test_each_version_of_the_table(self):
        for version in go_table.MAGIC:
            with self.subTest(version):
                # lld leaves the pointers 0, and has their values only in the relocations.
                flags = [*USE_LLD, "-Wl,-z,notext"] if version == 26 else ["-Wl,-Bsymbolic"]
                text = go_table.get_assembly(version)
                path = link(self.dir / "app", text, *flags, language="assembler")
                start = int(run_tool("nm", path).split(" t run")[0][-16:], 16)
                addresses = [start + offset for offset in (0, 16, 31, 32, 55)]
                inlined = ["main.add"] if version >= 18 else []
                run, unknown, idle = ["main.run"], ["[unknown]"], ["main.idle"]
                stacks = self.get_stacks(self.strip(path), addresses, "--inline")
                self.assertEqual(stacks, [run, inlined + run, run, unknown, idle])

    def test_a_real_program_has_the_functions_and_lines_of_its_unstripped_copy(self):
        self.write("main.go", "package main\nfunc main() { println(1) }\n")
        environment = {**os.environ, "HOME": str(self.dir)}
        run_tool("go", "build", "-ldflags=-B 0x1234", "main.go", cwd=self.dir, env=environment)
        path = self.dir / "main"
        stripped = self.strip(path, "--strip-all", tool="objcopy")
        functions = {n: f for n, f in compiled.functions(path).items() if "[" not in n}
        ends = [a for start, size in functions.values() for a in (start, start + size - 1)]
        expected = {name.removesuffix(".abi0") for name in functions}
        self.assertEqual(set(self.counts(self.record(stripped, ends), "sym")), expected)

        def get_extents(binary):
            addresses = ends + [address + 1 for address in ends[1::2]]
            stacks = self.get_stacks(binary, addresses, "-F", "+symoff")
            return [stack[0].replace(".abi0", "") for stack in stacks]

        self.assertEqual(get_extents(stripped), get_extents(path))

        generator = random.Random(1)
        # DWARF omits the inlined call in the generated wrapper of a String method.
        pattern = re.compile(r"runtime\.\(.*(?<!String)")
        compiled_functions = [f for name, f in functions.items() if pattern.fullmatch(name)]
        addresses = [start + generator.randrange(size) for start, size in compiled_functions]
        options = ["--output-style=JSON", "-e", path, *map(hex, addresses)]
        answers = [a["Symbol"] for a in json.loads(run_tool("llvm-symbolizer-22", *options))]
        expected = [[level["FunctionName"] for level in levels] for levels in answers]
        self.assertGreater(max(map(len, expected)), 2)
        self.assertEqual(self.get_stacks(stripped, addresses, "--inline"), expected)
        expected = {f"{os.path.basename(a[0]['FileName'])}:{a[0]['Line']}" for a in answers}
        self.assertEqual(set(self.counts("perf.data", "srcline")), expected)
