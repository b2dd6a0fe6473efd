# SPDX-License-Identifier: GPL-2.0-only
"""Other tools' profiles as inputs: pprof files and folded stacks."""

import gzip
import json
import lzma
import random
import re
from collections import Counter

from harness import DATA, Case, run_tool
from profiles import Profile, encode, read_folded

CPU = [("samples", "count"), ("cpu", "nanoseconds")]
HEAP = [("alloc_objects", "count"), ("alloc_space", "bytes")]
# By id: the functions at one address, innermost first.
LOCATIONS = {7: ["main"], 3: ["parse"], 900: ["mix", "checksum"], 5: []}
SAMPLES = [([900, 7], [6, 60]), ([3, 7], [3, 30]), ([7], [1, 10])]


def make_pprof(types=CPU, samples=SAMPLES, extra=""):
    """A sample is its location ids, its values and any labels. "${text}" is a string's index."""
    functions = [name for names in LOCATIONS.values() for name in names]
    text = [f"sample_type {{ type: ${{{type}}} unit: ${{{unit}}} }}" for type, unit in types]
    for ids, values, *labels in samples:
        text.append(f"sample {{ location_id: {ids} value: {values} {' '.join(labels)} }}")
    text.append("mapping { id: 4 memory_start: 4096 file_offset: 256 filename: ${/bin/app} }")
    for id, names in LOCATIONS.items():
        lines = [f"line {{ function_id: {functions.index(n) + 1} line: {id} }}" for n in names]
        text.append(f"location {{ id: {id} mapping_id: 4 address: {4096 + id} {' '.join(lines)} }}")
    for id, name in enumerate(functions, 1):
        text.append(f"function {{ id: {id} name: ${{{name}}} filename: ${{a.c}} start_line: 2 }}")
    strings = {"": 0}
    text = re.sub(
        r"\$\{(.*?)\}",
        lambda match: str(strings.setdefault(match[1], len(strings))),
        "\n".join([*text, extra]),
    )
    return encode(f"{text} string_table: {json.dumps(list(strings))}")


class ProfileCase(Case):
    def read(self, content, keys="sym", *args, **how):
        return self.counts(self.write("profile", content), keys, *args, **how)

    def read_periods(self, content, keys="sym", *args, **how):
        return self.read(content, keys, *args, column="period", **how)

    def fold(self, content, *args):
        return read_folded(self.perfx("convert", "--to", "folded", *args, stdin=content).text)


class PprofInput(ProfileCase):
    def test_costs_stay_with_the_outermost_function_of_a_location(self):
        for content in make_pprof(), gzip.compress(make_pprof()):
            self.assertEqual(self.read(content), {"checksum": 6, "parse": 3, "main": 1})
        expected = {"main;checksum;mix": 60, "main;parse": 30, "main": 10}
        self.assertEqual(self.fold(content), expected)
        self.assertEqual(self.read_periods(content, "event,dso"), {("cpu", "app"): 100})
        self.assertEqual(self.read(content, "comm,tid"), {("-", "-"): 10})

    def test_a_random_profile_has_the_totals_of_pprof(self):
        rng = random.Random(1)
        stacks = [rng.choices([7, 3, 900], k=rng.randint(1, 6)) for _ in range(5000)]
        self.write("cpu.pb", make_pprof(samples=[(ids, [rng.randint(1, 99), 1]) for ids in stacks]))
        top = ["-top", "-noinlines", "-symbolize=none", "-sample_index=samples", "cpu.pb"]
        listing = run_tool("go", "tool", "pprof", *top, cwd=self.dir)
        expected = re.findall(r"(?m)^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$", listing)
        self.assertEqual(len(expected), 3)
        for jobs in "-j1", "-j3":
            rows = self.table("report", "cpu.pb", "-s", "sym", "--no-inline", jobs)
            actual = [(row["samples"], row["children_samples"], row["sym"]) for row in rows]
            self.assertCountEqual(actual, expected)

    def test_an_address_with_no_name_is_an_offset_in_its_file(self):
        self.assertEqual(self.read(make_pprof(samples=[([5], [2, 2])])), {"0x105": 2})

    def test_a_sample_with_no_stack_counts(self):
        content = make_pprof(samples=[([], [2, 2])])
        self.assertEqual(self.read(content, "event"), {"cpu": 2})
        self.assertEqual(self.fold(content), {"[unknown]": 2})

    def test_counts_come_from_the_period_where_there_is_no_column(self):
        period = "period_type { type: ${wall} unit: ${microseconds} } period: 10"
        samples = [([7], [30]), ([3], [50])]
        content = make_pprof([("wall", "microseconds")], samples, period)
        self.assertEqual(self.read(content), {"main": 3, "parse": 5})
        self.assertEqual(self.read_periods(content), {"main": 30000, "parse": 50000})

    def test_a_heap_profile_has_no_counts_and_keeps_its_units(self):
        self.write("heap", make_pprof(HEAP))
        rows = self.table("report", "heap", "--no-children", "-s", "event")
        actual = [(row["event"], row["samples"], row["period"]) for row in rows]
        self.assertEqual(actual, [("alloc_space", "-", "100"), ("alloc_objects", "-", "10")])
        self.assertIn("an unknown number", self.perfx("report", "heap").text)
        self.perfx("report", "heap", "--weight", "samples", status=1)
        profile = Profile(self.perfx("convert", "heap", "--to", "pprof").stdout)
        self.assertEqual((profile.types, profile.totals()), (HEAP[::-1], [100, 10]))

    def test_the_default_type_is_the_one_that_is_folded(self):
        content = make_pprof(HEAP, extra="default_sample_type: ${alloc_objects}")
        self.assertEqual(sum(self.fold(content).values()), 10)

    def test_labels_give_threads_and_cpus(self):
        def label(key, value):
            field = f"num: {value}" if isinstance(value, int) else f"str: ${{{value}}}"
            return f"label {{ key: ${{{key}}} {field} }}"

        server = label("pid", 5), label("comm", "server")
        samples = [
            ([7], [2, 2], *server, label("tid", "6"), label("thread_comm", "io"), label("cpu", 3)),
            ([3], [4, 4], *server),
        ]
        content = make_pprof(samples=samples)
        expected = {("io", "3"): 2, ("server", "-"): 4}
        self.assertEqual(self.read(content, "comm,cpu"), expected)
        self.assertEqual(self.read(content, "sym", "--tid", "6"), {"main": 2})

    def test_a_recording_survives_conversion(self):
        demo = DATA / "demo.tar.zst"
        self.perfx("convert", demo, "-o", "demo.pb.gz", "--labels", "comm")
        for column in "samples", "period":
            expected = self.counts(demo, "comm,dso,sym", column=column)
            self.assertEqual(self.counts("demo.pb.gz", "comm,dso,sym", column=column), expected)
        self.assertEqual(self.fold((self.dir / "demo.pb.gz").read_bytes()), self.fold(None, demo))

    def test_diff_tests_counted_profiles_against_noise(self):
        self.write("old", make_pprof(samples=[([7], [5000, 5000]), ([3], [3, 3])]))
        self.write("new", make_pprof(samples=[([7], [9000, 9000]), ([3], [6, 6])]))
        verdicts = {row["sym"]: row["verdict"] for row in self.table("diff", "old", "new")}
        self.assertEqual(verdicts, {"main": "more", "parse": "inconclusive"})

    def test_what_needs_times_is_rejected(self):
        self.write("perf.data", make_pprof())
        for command in (
            "report --time 1,2",
            "report --latency",
            "convert --to trace",
            "convert --to firefox",
            "sched",
        ):
            self.assertIn("needs the times", self.perfx(*command.split(), status=1).errors)
        self.assertIn("name no CPU", self.perfx("report", "--cpu", "0", status=1).errors)

    def test_what_needs_the_binaries_is_rejected(self):
        self.write("perf.data", make_pprof())
        for command in "buildid-list", "lbr -o out":
            self.assertIn("is a profile", self.perfx(*command.split(), status=1).errors)

    def test_invalid_profiles_name_their_fault(self):
        for content, status, message in (
            (make_pprof()[:-3], 3, "truncated"),
            (make_pprof(samples=[([8], [1, 1])]), 3, "1 invalid id"),
            (make_pprof(samples=[([7], [1]), ([7], [1, 1])]), 3, "1 malformed"),
            (make_pprof(samples=[([7], [1, -1])]), 1, "negative values"),
            (make_pprof(samples=[([7], [1, 2**62])] * 2), 1, "2^63"),
        ):
            self.assertIn(message, self.perfx("report", stdin=content, status=status).errors)


class FoldedInput(ProfileCase):
    def test_random_stacks_are_read_back_from_every_encoding(self):
        rng, expected, lines = random.Random(2), Counter(), []
        for _ in range(3000):
            stack = ";".join(rng.choices(["main", "a b", "T 1", "é::f"], k=rng.randint(1, 30)))
            expected[stack] += (count := rng.randint(1, 10**12))
            lines.append(f"{stack} {count}")
        text = "# mode: wall\n\n" + "\n".join(lines)
        crlf, cr = text.replace("\n", "\r\n").encode("utf-16"), text.replace("\n", "\r").encode()
        for content in text.encode(), crlf, cr, lzma.compress(text.encode(), preset=0):
            self.assertEqual(self.fold(content), expected)

    def test_suffixes_give_the_kind_of_a_frame(self):
        text = "a;run_[j];get_[i] 4\na;read_[k] 2\n"
        expected = {("[JIT]", "run"): 4, ("[kernel.kallsyms]", "read"): 2}
        self.assertEqual(self.read_periods(text, "dso,sym"), expected)
        self.assertEqual(self.fold(text.encode(), "--all"), {"a;run_[j];get": 4, "a;read_[k]": 2})

    def test_inlined_functions_that_differ_in_the_middle_stay_apart_in_pprof(self):
        text = b"main;left_[i];leaf_[i] 1\nmain;right_[i];leaf_[i] 2\n"
        profile = self.perfx("convert", "--to", "pprof", "-i", "-", stdin=text).stdout
        self.assertEqual(self.fold(profile), self.fold(text))
        self.assertEqual(len(self.fold(profile)), 2)

    def test_decimals_two_counts_and_stacks_of_one_frame(self):
        for text, expected in (
            ("a;b 0.25\na 3\n", {"count_millionths": 3250000}),
            ("a;b 1 2\na 30 40\n", {"before": 31, "after": 42}),
            ("a;thread 1 2\na 40\n", {"count": 42}),
            ("main 5\nparse 7\n", {"count": 12}),
            ("a;" * 100000 + "b 9\n", {"count": 9}),
        ):
            self.assertEqual(self.read_periods(text, "event"), expected)

    def test_lines_with_no_count_are_reported(self):
        done = self.perfx("report", stdin=b"WARNING: lost stacks\na;b 1\na;c 1\n")
        self.assertIn("skipped 1 line of 'standard input' with no count", done.errors)
        self.assertIn("truncated", self.perfx("report", stdin=b"a;b 1\na;c", status=3).errors)

    def test_diff_needs_to_be_told_that_numbers_are_samples(self):
        self.write("old", "a;b 5000\n")
        self.write("new", "a;b 9000\n")
        done = self.perfx("diff", "old", "new", "--fail-above", "5", status=125)
        self.assertIn("no sample counts", done.errors)
        self.assertEqual(self.table("diff", "old", "new")[0]["verdict"], "inconclusive")
        rows = self.table("diff", "old", "new", "--weight", "samples")
        self.assertEqual(rows[0]["verdict"], "more")
