# SPDX-License-Identifier: GPL-2.0-only
"""perfx diff, on recordings with known costs."""

import json
import random
import struct
import xml.etree.ElementTree as xml
from collections import Counter

from harness import DATA, Case
from profiles import read_boxes
from recording import CALLCHAIN, IN_KERNEL, KERNEL, DEFAULT_FIELDS, Recording

MS = 1000000
INCONCLUSIVE = "inconclusive"


class Diff(Case):
    def run_of(self, name, counts, base=0xFFFFFFFF81000000, period=MS, event="cpu-clock", **more):
        """A kernel's profile, with its own symbols. The keys of counts are stacks, root first."""
        functions = sorted({f for stack in counts for f in stack.split(";")})
        random.Random(name).shuffle(functions)
        address = {f: base + 0x100 * (1 + i) for i, f in enumerate(functions)}
        lines = [f"{base:x} T _text", *(f"{at:x} t {f}" for f, at in address.items())]
        text = "\n".join([*lines, f"{base + 0x100000:x} T _etext", ""]).encode()
        data = Recording()
        # Version 1 of the section, with a zstd frame of one raw block.
        frame = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(text))
        frame += struct.pack("<I", len(text) << 3 | 1)[:3] + text
        data.features[250] = struct.pack("<I", 1) + frame
        if "boot" in more:
            data.features[252] = data.string(more["boot"])
        data.event(event, DEFAULT_FIELDS | CALLCHAIN)
        data.mmap("[kernel.kallsyms]_text", base, 0x100000, base, pid=-1, mode=KERNEL)
        for stack, count in counts.items():
            chain = [address[f] + 8 for f in reversed(stack.split(";"))]
            pid = 0 if stack.startswith("do_idle") else 1
            data.sample(chain[0], pid, period=period, mode=KERNEL, chain=[IN_KERNEL, *chain])
            data.records[-1] *= count
        if "lost" in more:
            data.lost(more["lost"], time=2)
        return self.write(name, data).name

    def pair(self, before, after, **how):
        return self.run_of("a", before), self.run_of("b", after, 0xFFFFFFFF9A400000, **how)

    def column(self, name, *args):
        return {row["sym"]: row[name] for row in self.table("diff", *args)}

    def test_only_the_doubled_function_is_flagged(self):
        files = self.pair({"f": 500, "g": 500, "h": 500}, {"f": 510, "g": 1000, "h": 490})
        rows = self.table("diff", *files)
        self.assertEqual(list(rows[0]), "sym before after change low high verdict".split())
        verdicts = [(row["sym"], row["verdict"]) for row in rows]
        self.assertEqual(verdicts, [("g", "more"), ("f", INCONCLUSIVE), ("h", INCONCLUSIVE)])
        self.assertEqual((rows[0]["before"], rows[0]["after"]), (str(500 * MS), str(1000 * MS)))
        self.assertEqual(rows[0]["change"], "100.00")
        self.assertTrue(65 < float(rows[0]["low"]) < 100 < float(rows[0]["high"]) < 140)
        self.assertIn("1.50 s -> 2.00 s, +33.3%", self.perfx("diff", *files).text)

    def test_new_and_gone_need_evidence(self):
        files = self.pair({"old": 50, "rare": 2, "f": 900}, {"fresh": 50, "odd": 2, "f": 300})
        self.assertEqual(
            self.column("verdict", *files),
            {"old": "gone", "fresh": "new", "rare": INCONCLUSIVE, "odd": INCONCLUSIVE, "f": "less"},
        )
        rows = json.loads(self.perfx("diff", *files, "--format", "json").text)
        fresh = next(row for row in rows if row["sym"] == "fresh")
        self.assertEqual((fresh["before"], fresh["change"], fresh["high"]), (0, None, None))

    def test_compilers_suffixes_do_not_matter(self):
        before = {"f.isra.0": 100, "g": 100, "h.llvm.123": 100, "_Z1ki.part.3": 9, "v.2": 5}
        after = {"f.constprop.0.isra.0": 100, "g.part.1": 60, "g.cold": 40, "h.llvm.9.cold.1": 100}
        files = self.pair(before, {**after, "_Z1ki.isra.0.cold": 9, "v.2": 5})
        names = ["f", "g", "h", "k(int)", "v.2"]
        self.assertEqual(self.column("change", *files), dict.fromkeys(names, "0.00"))

    def test_a_table_hides_only_small_rows_with_no_clear_change(self):
        files = self.pair({"big": 20000, "tiny": 3}, {"big": 20000, "tiny": 4, "fresh": 40})
        text = self.perfx("diff", *files).text
        self.assertRegex(text, r"fresh .* new\n.*big .* same\n\n# 1 more row is small")
        self.assertIn("tiny", self.perfx("diff", "--percent-limit", 0, *files).text)

    def test_children_count_a_stack_once(self):
        files = self.pair({"top;f;f.part.0;leaf": 200}, {"top;f;f;leaf": 200, "top;leaf": 200})
        self.assertEqual(
            self.column("change", "--children", *files),
            {"top": "100.00", "f": "0.00", "leaf": "100.00"},
        )

    def test_cost_is_the_same_at_another_rate(self):
        files = self.pair({"f": 100}, {"f": 400}, period=MS // 4, event="cpu-clock:pppH")
        self.assertEqual(self.column("change", *files), {"f": "0.00"})

    def test_work_divides_each_side(self):
        files = self.pair({"f": 1000, "g": 1000}, {"f": 4000, "g": 1000})
        args = ["--work", "5,20", *files]
        self.assertEqual(self.column("verdict", *args), {"f": INCONCLUSIVE, "g": "less"})
        self.assertEqual(float(self.column("after", *args)["g"]), 50 * MS)

    def test_lost_samples_are_not_an_improvement(self):
        files = self.pair({"f": 2000}, {"f": 1000}, lost=1000)
        self.assertEqual(self.column("verdict", *files), {"f": INCONCLUSIVE})
        self.perfx("diff", "--fail-above", 10, *files, status=125)

    def test_several_runs_show_which_rows_drift(self):
        wild = [2000, 6000, 3000, 7000, 3000, 8000]
        runs = [
            self.run_of(f"r{i}", {"wild": n, "steady": 4000, "grown": 4000 + 1000 * (i > 2)})
            for i, n in enumerate(wild)
        ]
        self.assertEqual(self.column("verdict", runs[0], runs[3])["wild"], "more")
        files = [word for run in runs[:3] for word in ("--base", run)] + runs[3:]
        expected = {"wild": INCONCLUSIVE, "steady": "same", "grown": "more"}
        self.assertEqual(self.column("verdict", *files), expected)
        self.assertEqual(self.column("after", *files)["wild"], str(6000 * MS))
        self.assertEqual(self.table("diff", "-j1", *files), self.table("diff", "-j4", *files))

    def test_the_boot_is_the_unit_of_noise(self):
        def get_row(**more):
            args = []
            for run in range(16):
                boot = run // 4
                how = {name: f"{value}{boot}" for name, value in more.items()}
                name = self.run_of(f"r{run}", {"f": (4000, 4600, 4700, 5300)[boot]}, **how)
                args += ["--base", name] if boot < 2 else [name]
            return self.table("diff", *args)[0]

        self.assertEqual(get_row()["verdict"], "more")
        row = get_row(boot="id")
        self.assertEqual((row["after"], row["verdict"]), (str(5000 * MS), INCONCLUSIVE))

    def test_shares_ignore_the_length_of_a_run(self):
        files = self.pair({"f": 6000, "g": 2000, "h": 2000}, {"f": 18000, "g": 3000, "h": 9000})
        verdicts = self.column("verdict", "--share", *files)
        self.assertEqual(verdicts, {"f": "same", "g": "less", "h": "more"})
        self.assertEqual(float(self.column("after", "--share", *files)["h"]), 30)
        self.perfx("diff", "--share", "--fail-above", 20, "-S", "h", *files, status=1)
        self.perfx("diff", "--share", "--fail-above", 20, "-S", "f", *files)

    def test_a_commit_table_has_the_rows_in_72_columns(self):
        files = self.pair({"f": 500, "g" * 70: 500}, {"f": 1000, "g" * 70: 500})
        text = self.perfx("diff", "--format", "commit", *files).text
        self.assertLessEqual(max(map(len, text.splitlines())), 72)
        self.assertRegex(text, r"(?m)^\[k\] f +500.00 ms +1.00 s +\+100.0% .* more$")
        self.assertNotIn("#", text)

    def test_waits_are_those_of_the_views(self):
        for option, name, view, key, column in (
            ("--lock-waits", "lock", ["lock"], "caller", "total_ns"),
            ("--sched-delays", "sched", ["sched"], "comm", "runnable_ns"),
        ):
            path, expected = DATA / "trace" / f"{name}.txt.xz", Counter()
            for row in self.table(*view, path):
                expected[row[key]] += int(row[column])
            rows = self.table("diff", option, path, path)
            actual = {row[key]: int(row["after"]) for row in rows}
            self.assertEqual(sum(actual.values()), expected.total())
            # The view has one row for the thread that had both of these names.
            del expected["waits"], expected["napper"]
            self.assertEqual({name: actual[name] for name in +expected}, +expected)
            self.assertEqual({row["change"] for row in rows}, {"0.00"})

    def test_waits_with_no_names_on_one_side_are_one_row(self):
        files = DATA / "trace" / "lock.data.xz", DATA / "trace" / "lock.txt.xz"
        rows = self.table("diff", "--lock-waits", *files)
        verdicts = {row["caller"]: row["verdict"] for row in rows}
        self.assertEqual(verdicts, {"[kernel.kallsyms]": INCONCLUSIVE})

    def test_the_gate_follows_git_bisect(self):
        for after, status in ((10000, 0), (5000, 0), (13000, 1), (11000, 125)):
            with self.subTest(after):
                files = self.pair({"f": 10000}, {"f": after})
                self.perfx("diff", "--fail-above", "10", *files, status=status)

    def test_idling_is_no_regression_but_an_idle_cpu_s_interrupts_are(self):
        before = {"f": 3000, "do_idle;native_safe_halt": 100}
        files = self.pair(before, {"f": 3000, "do_idle;native_safe_halt": 9000})
        self.perfx("diff", "--fail-above", "10", *files)
        files = self.pair(before, {**before, "do_idle;net_rx_action": 3000})
        self.perfx("diff", "--fail-above", "10", *files, status=1)

    def test_the_gate_gives_125_for_every_failure(self):
        a, b = self.pair({"f": 1000}, {"f": 9000})
        truncated = self.write("cut", (self.dir / b).read_bytes()[:400000])
        for files in (
            [a, "missing"],
            [a, truncated],
            [self.run_of("empty", {}), b],
            [a, self.run_of("faults", {"f": 9000}, event="page-faults")],
            ["--no-such-option", a, b],
            [a],
        ):
            with self.subTest(files):
                self.perfx("diff", *files, "--fail-above", "10", status=125)

    def test_mistakes_are_named(self):
        a, b = self.pair({"f": 1}, {"f": 1})
        for args, words in (
            ([a, b, b], "--base"),
            (["--base", a], "--base"),
            (["--work", "1", a, b], "each side"),
            (["--work", "1,0", a, b], "bad amount of work '0'"),
            (["--sort", "color", a, b], "unknown sort key"),
            (["--flamegraph", a, a, b], "refusing to overwrite"),
        ):
            with self.subTest(args):
                self.assertIn(words, self.perfx("diff", *args, status=2).errors)

    def test_the_flame_graph_shows_both_sides(self):
        files = self.pair({"top;f": 100, "top;g.isra.0": 100}, {"top;g": 300})
        self.perfx("diff", "--flamegraph", "d.svg", *files)
        titles = [t.text for t in xml.parse(self.dir / "d.svg").iterfind(".//{*}title")]
        self.assertIn("g (100.00 ms to 300.00 ms, +200.0%)", titles)
        self.assertIn("[gone] f (100.00 ms to 0 ns, -100.0%)", titles)

    def test_the_flame_graph_colors_only_changes_beyond_noise(self):
        files = self.pair({"top;f": 100, "top;g": 100}, {"top;f": 300, "top;g": 110, "top;h": 90})
        self.assertEqual(self.perfx("diff", "-o", "d.svg", *files).text, "")
        svg = (self.dir / "d.svg").read_bytes()
        fills = {title.split(" (")[0]: rect["fill"] for title, rect, _ in read_boxes(svg)}
        colored = {name for name, fill in fills.items() if fill[1:3] != fill[5:7]}
        self.assertEqual((colored, len(fills)), ({"f", "[new] h"}, 5))
        self.assertIn("a → b", svg.decode())
        self.perfx("diff", "-o", "d.svg", "--format", "tsv", *files, status=2)

    def test_a_binary_with_no_names_on_one_side_is_one_row(self):
        a, b = self.pair({"f": 500, "g": 500}, {"f": 500, "g": 500})
        self.write(a, (self.dir / a).read_bytes().replace(b"\1\0\0\0\x28", b"\2\0\0\0\x28"))
        self.assertEqual(self.column("verdict", a, b), {"[kernel.kallsyms]": INCONCLUSIVE})

    def test_a_newer_or_corrupt_section_gives_no_names(self):
        good = (self.dir / self.run_of("a", {"f": 1})).read_bytes()
        start = b"\1\0\0\0\x28\xb5"
        newer = self.write("newer", good.replace(start, b"\2" + start[1:]))
        done = self.perfx("report", "-i", newer)
        self.assertIn("version 2", done.errors)
        self.assertNotIn("[k] f", done.text)
        corrupted = self.write("corrupt", good.replace(start, start[:4] + b"??"))
        self.assertIn("corrupt", self.perfx("report", "-i", corrupted, status=3).errors)


class Matching(Case):
    def write_text(self, name, counts):
        """The keys of counts are an event, a function and its binary."""
        lines = (f"a 7 1.000000: 1 {e}: 1010 {f} (/{b})\n" * n for (e, f, b), n in counts.items())
        return self.write(name, "".join(lines))

    def get_verdicts(self, before, after):
        rows = self.table("diff", self.write_text("a", before), self.write_text("b", after))
        return {row["sym"]: row["verdict"] for row in rows}

    def test_same_needs_an_interval_within_ten_percent(self):
        counts = {("cycles", "large", "app"): 10000, ("cycles", "small", "app"): 500}
        expected = {"large": "same", "small": INCONCLUSIVE}
        self.assertEqual(self.get_verdicts(counts, counts), expected)

    def test_functions_of_one_name_in_two_binaries_do_not_cancel(self):
        before = {("cycles", "f", "liba.so.1"): 100, ("cycles", "f", "libb.so.1"): 400}
        after = {("cycles", "f", "liba.so.2"): 400, ("cycles", "f", "libb.so.2"): 100}
        expected = {"f [liba.so.1]": "more", "f [libb.so.1]": "less"}
        self.assertEqual(self.get_verdicts(before, after), expected)

    def test_a_renamed_binary_keeps_its_functions(self):
        before, after = {("cycles", "f", "old"): 100}, {("cycles", "f", "new"): 400}
        self.assertEqual(self.get_verdicts(before, after), {"f": "more"})

    def test_cycles_match_under_any_pmu(self):
        before = {("cycles:P", "f", "app"): 5000}
        hybrid = {("cpu_core/cycles/P", "f", "app"): 3000, ("cpu_atom/cycles/P", "f", "app"): 2000}
        for after in {("cpu/cycles/P", "f", "app"): 5000}, hybrid:
            self.assertEqual(self.get_verdicts(before, after), {"f": "same"})

    def test_an_event_that_was_opened_twice_is_not_counted_twice(self):
        data = Recording()
        for _ in range(2):
            data.sample(0x1010, period=MS, event=data.event())
        rows = self.table("diff", *[self.write("a", data)] * 2)
        totals = [(row["event"], row["before"]) for row in rows]
        self.assertEqual(totals, [("cpu-clock", str(MS)), ("cpu-clock#2", str(MS))])

    def test_throttled_time_is_made_up_for(self):
        data = Recording()
        data.event(period=MS)
        for start in range(10 * MS, 1010 * MS, 4 * MS):
            data.sample(0x1010, period=MS, time=start)
            for kind, time in (5, start + MS), (6, start + 4 * MS):
                data.sideband(kind, data.words([time, 100, 100]), time=time)
        path = self.write("a", data)
        self.assertEqual(self.table("diff", path, path)[0]["before"], str(1000 * MS))
        self.assertIn("about 75% of the samples are missing", self.perfx("report", path).errors)
