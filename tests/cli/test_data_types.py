# SPDX-License-Identifier: GPL-2.0-only
"""The data types that instructions access, and the layouts that perfx diff compares."""

from collections import defaultdict

import compiled
import recording as r
from binaries import addresses, link
from harness import PROGRAMS, USE_LLD, Case

KEY, OWNER = "struct node +0 (key)", "struct node +0x8 (owner)"
ID, WEIGHT = "struct owner +0 (id)", "struct owner +0x8 (weight)"
EXPECTED = {
    "by_parameter": {KEY},
    "by_temporary": {OWNER, WEIGHT},
    "by_return_value": {OWNER, ID},
    "by_index": {"struct node +0x48 (counts[0])"},
    "by_global": {WEIGHT},
    "by_cast": set(),
    "by_either_path": set(),
    "on_stack": {WEIGHT},
}
X86, ARM = "--target=x86_64-linux-gnu", "--target=aarch64-linux-gnu"


class Types(Case):
    def sample_all(self, compiler, *flags):
        """One sample at every byte of every function: only an instruction's first has a type."""
        text = (PROGRAMS / "accesses.c").read_text()
        path = link(self.dir / "app", text, "-g", *flags, compiler=compiler)
        ranges = compiled.functions(path).values()
        offsets = [start + offset for start, size in ranges for offset in range(size)]
        self.write("perf.data", compiled.sampled_at(path, offsets))

    def get_types(self):
        found = defaultdict(set)
        for function, name in self.counts("perf.data", "sym,typeoff"):
            found[function] |= set() if name.startswith("(") else {name}
        return found

    def test_each_way_to_reach_a_member(self):
        for build in ["gcc"], ["clang-22", X86, *USE_LLD], ["clang-22", ARM, *USE_LLD]:
            with self.subTest(build):
                self.sample_all(*build, "-O2")
                found = self.get_types()
                container = found.pop("by_container")
                self.assertEqual(found, EXPECTED)
                # Only some DWARF says how the container follows from the link.
                links = {"struct link +0 (next)", "struct node +0x40 (link.next)"}
                self.assertLessEqual(container - {KEY}, links)
                self.assertTrue(KEY in container or build != ["gcc"])

    def test_unoptimized_code_keeps_its_pointers_on_the_stack(self):
        self.sample_all("gcc", "-O0")
        expected = {"struct node* +0 (no field)", OWNER, WEIGHT}
        self.assertEqual(self.get_types()["by_temporary"], expected)

    def test_annotate_gives_the_share_of_each_member(self):
        self.sample_all("gcc", "-O2")
        functions = "--symbols", "by_parameter,by_temporary,by_return_value,by_index"
        rows = self.table("annotate", "-i", "perf.data", "--data-type=node", *functions)
        actual = [(row["member"], row["offset"], row["size"], row["overhead"]) for row in rows]
        expected = [("-", "0", "104", "100.00"), ("key", "0", "8", "25.00")]
        expected += [("owner", "8", "8", "50.00"), ("padding", "16", "48", "0.00")]
        expected += [("link", "64", "8", "0.00"), ("counts", "72", "32", "25.00")]
        self.assertEqual(actual, expected)
        text = self.perfx("annotate", "-i", "perf.data", "--data-type", *functions).text
        self.assertRegex(text, r"50.00% +0x8 +8 +struct owner \*owner;")
        self.assertRegex(text, r"cache line 1 \*/\n +0x40 +8 +struct link link;")
        self.perfx("annotate", "-i", "perf.data", "--data-type=bogus", status=1)

    def test_two_types_of_one_name_and_size_keep_their_own_members(self):
        text = "struct state {{ long {0}; }}; long get_{0}(struct state *s) {{ return s->{0}; }}\n"
        other = self.write("other.c", text.format("right"))
        path = link(self.dir / "app", text.format("left"), "-g", "-O2", other, compiler="gcc")
        functions = compiled.functions(path)
        offsets = [functions["get_left"][0]] * 2 + [functions["get_right"][0]]
        self.write("perf.data", compiled.sampled_at(path, offsets))
        rows = self.table("annotate", "--data-type=state")
        samples = {row["member"]: int(row["samples"]) for row in rows if row["member"] != "-"}
        self.assertEqual(samples, {"left": 2, "right": 1})

    def test_a_binary_without_dwarf_has_no_types(self):
        self.sample_all("gcc", "-O2", "-g0")
        self.assertEqual(set().union(*self.get_types().values()), set())


class Layout(Case):
    SOURCE = """
        .text; .balign 64
        .type steady, @function; steady: 1: dec %edi; jnz 1b; ret; .size steady, .-steady
        .skip {padding}
        .type spin, @function; spin: nop; 1: incq counter(%rip); dec %edi; jnz 1b; ret
        .size spin, .-spin
        .data; .balign 64
        .type before, @object; before: .skip {padding}; .size before, .-before
        .type counter, @object; counter: .skip 8; .size counter, 8
        .type after, @object; after: .skip 8; .size after, 8
    """

    def write_run(self, name, padding, by_address):
        how = {"compiler": "clang-22", "language": "assembler"}
        text = self.SOURCE.format(padding=padding)
        path = link(self.dir / name / "app", text, X86, *USE_LLD, **how)
        symbols = {name: compiled.BASE + at for name, at in addresses(path).items()}
        out = r.Recording()
        out.event(fields=r.DEFAULT_FIELDS | r.ADDR)
        compiled.map_program(out, path)
        out.sample(symbols["steady"], addr=symbols["counter"] * by_address)
        for _ in range(3):
            out.sample(symbols["spin"] + (10 if by_address else 8))
        return self.write(f"{name}.data", out)

    def test_new_neighbors_and_a_loop_that_crosses_a_line(self):
        for by_address, share in (False, "75.00"), (True, "25.00"):
            runs = self.write_run("old", 8, by_address), self.write_run("new", 56, by_address)
            rows = self.table("diff", "--layout", *runs)
            actual = {" ".join(row.values()) for row in rows}
            expected = {f"variable {share} {share} 8 56 - - app counter - after"}
            expected.add("loop 75.00 75.00 14 62 1 2 app spin+0x1 - -")
            self.assertEqual(actual, expected)
        rows = self.table("diff", "--layout", *reversed(runs))
        self.assertEqual([row["new_neighbors"] for row in rows], ["-", "after"])
        self.assertEqual(self.table("diff", "--layout", runs[0], runs[0]), [])
