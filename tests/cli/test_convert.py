# SPDX-License-Identifier: GPL-2.0-only
"""perfx convert: choosing a format, folded stacks, SVG, and what holds for every format."""

import json
import random
import re
import zlib
from collections import Counter
from itertools import islice

import recording as r
from harness import Case, run_tool
from profiles import HOSTILE, STACKS, Profile, read_boxes, read_folded, script_text
from spe_packets import Record
from spe_recording import FIRST_TICK, SpeRecording

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
AGGREGATES = ("pprof", "folded", "svg", "html")
MAIN, READ = (b"main", b"/bin/app"), (b"vfs_read", b"[kernel.kallsyms]")
JITTED, UNRESOLVED = (b"hot", b"/tmp/perf-5.map"), (b"[unknown]", b"/lib/libz.so")
TEXT = script_text(
    (b"my app 5/6", b"cycles", 30, READ, MAIN),
    (b"my app 5/6", b"faults", 1, MAIN),
    (b"my app 5/6", b"cycles", 20, READ, MAIN),
    (b"my app 5/7", b"cycles", 40, JITTED, UNRESOLVED, MAIN),
    (b"my app 5/7", b"cycles", 10, MAIN),
)


def random_recording(seed, size):
    rng, data = random.Random(seed), r.Recording()
    data.event("cpu-clock", STACKS)
    data.event("faults", STACKS, config=2)
    for pid in range(1, 6):
        data.comm(f"app{pid % 3}", pid=pid)
        for library in range(8):
            data.mmap(f"/gone/lib{library}.so", 0x1000 * (library + 1), 0x1000, pid=pid)
    for time in range(1, size):
        chain = [rng.randrange(0x800, 0x9000, 0x800) + 4 for _ in range(rng.randint(1, 5))]
        pid, period, event = rng.randint(1, 5), rng.randint(1, 2**36), rng.randrange(2)
        data.sample(chain[0], pid, None, time, period, 0, event, chain=[r.IN_USER, *chain])
    data.lost(9, time=size)
    return data


def page_data(page):
    return json.loads(re.search(r'<script id="profile"[^>]*>(.*?)</script', page, re.S).group(1))


def sum_page(page):
    """The samples and the period of a page, decoded as numbers.c describes."""
    text = re.search(r'<script id="numbers"[^>]*>(.*?)\n', page).group(1)
    numbers = (
        sum((ord(digit) - 63) % 32 << 5 * index for index, digit in enumerate(digits))
        for digits in re.findall(r"[_-~]*[?-^]", text)
    )
    totals, mean_period = [0, 0], None
    for _shared_count in numbers:
        [*islice(numbers, next(numbers))]
        for _ in range(next(numbers)):
            _thread, _event, _line, slice_count = islice(numbers, 4)
            for _ in range(slice_count):
                samples, has_period = divmod([*islice(numbers, 2)][1], 2)
                period = next(numbers) if has_period else samples * mean_period
                mean_period = period // samples
                totals = [totals[0] + samples, totals[1] + period]
    return totals


class ConvertCase(Case):
    def convert(self, format, *args, stdin=TEXT, **how):
        return self.perfx("convert", "--to", format, "-i", "-", *args, stdin=stdin, **how)


class Compression(ConvertCase):
    def test_a_large_pprof_profile_is_one_gzip_member_with_any_number_of_workers(self):
        rng = random.Random(5)
        stacks = {";".join(f"f{rng.randrange(3000)}" for _ in range(8)): 1 for _ in range(12000)}
        self.write("in.folded", "".join(f"{stack} 1\n" for stack in stacks))
        arguments = ("convert", "--to", "pprof", "in.folded")
        first, second = (self.perfx(*arguments, jobs).stdout for jobs in ("-j1", "-j5"))
        self.assertEqual(first, second)
        inflater = zlib.decompressobj(wbits=31)
        self.assertGreater(len(inflater.decompress(first)), 2 * 128 * 1024)
        self.assertEqual((inflater.eof, inflater.unused_data), (True, b""))
        lines = self.convert("folded", stdin=first).text.splitlines()
        self.assertEqual(lines, sorted(f"{stack} 1" for stack in stacks))


class Choosing(ConvertCase):
    def test_the_extension_chooses_the_format(self):
        self.write("in.txt", TEXT)
        starts = {"a.pb.gz": b"\x1f\x8b", "a.SVG": b"<?xml", "a.html": b"<!DOC", "a.folded": b"my_"}
        for name, start in starts.items():
            self.perfx("convert", "in.txt", "-o", name)
            self.assertEqual((self.dir / name).read_bytes()[: len(start)], start)
        self.perfx("convert", "in.txt", "-o", "a.svg", "--to", "folded")
        self.assertEqual((self.dir / "a.svg").read_bytes()[:3], b"my_")

    def test_the_formats_are_listed(self):
        names = [row["format"] for row in self.table("convert", "--list")]
        self.assertEqual(names, ["pprof", "folded", "html", "svg", "trace", "firefox"])

    def test_misuse_is_named(self):
        for args, words in (
            ([], "no format was chosen"),
            (["--to", "pdf"], "unknown format 'pdf'"),
            (["-o", "a.pdf"], "extension of 'a.pdf'"),
            (["--to", "folded", "--labels", "pid"], "unknown option '--labels'"),
            (["--to", "svg", "--width", "3", "-"], "--width"),
            (["--to", "trace", "--wall", "-"], "is no profile"),
        ):
            self.assertIn(words, self.perfx("convert", *args, stdin=TEXT, status=2).errors)

    def test_a_failure_leaves_the_old_output(self):
        self.write("a.svg", "old")
        self.write("in", b"\x7fELF" + bytes(100))
        self.perfx("convert", "in", "-o", "a.svg", status=1)
        self.assertEqual((self.dir / "a.svg").read_text(), "old")


class Folded(ConvertCase):
    def lines(self, *args, **how):
        return self.convert("folded", *args, **how).text.splitlines()

    def test_the_first_event_is_weighed_by_period(self):
        done = self.convert("folded")
        expected = "my_app;main 10\nmy_app;main;[libz.so];hot 40\nmy_app;main;vfs_read 50\n"
        self.assertEqual(done.text, expected)
        self.assertIn("left out: 'faults'", done.errors)

    def test_event_and_weight_can_be_chosen(self):
        self.assertEqual(self.lines("--event", "faults"), ["my_app;main 1"])
        self.assertEqual(self.lines("--weight", "samples")[2], "my_app;main;vfs_read 2")

    def test_marks_and_ids(self):
        self.assertEqual(self.lines("--show-pid")[0], "my_app-5;main 10")
        self.assertEqual(self.lines("--show-tid", "--kernel")[0], "my_app-5/6;main;vfs_read_[k] 50")
        self.assertEqual(self.lines("--jit")[1], "my_app;main;[libz.so];hot_[j] 40")
        self.assertEqual(self.lines("--all"), self.lines("--jit", "--kernel"))
        self.assertRegex(self.lines("--addrs")[1], r";\[libz.so <401[0-9a-f]{3}>\];hot ")

    def test_names_are_tidied(self):
        for comm, name, dso, expected in (
            (b"a", b"ns::f(int, char const*) const", b"/a", "ns::f"),
            (b"a", b"(anonymous namespace)::g()", b"/a", "(anonymous namespace)::g"),
            (b"a", b"P::operator->()", b"/a", "P::operator->"),
            (b"a", b"net/http.(*Client).Do", b"/a", "net/http.(*Client).Do"),
            (b"a", b"RegExp:[;\"']", b"/tmp/perf-1.map", "RegExp:[:]"),
            (b"a", b"Lp/A;.f", b"/tmp/perf-1.map", "Lp/A:.f"),
            (b"java", b"Lp/A;.f(I)V->Lp/B;.g", b"/tmp/perf-1.map", "p/A:.f;p/B:.g_[i]"),
        ):
            text = script_text((comm + b" 1", b"cycles", 1, (name, dso)))
            self.assertEqual(self.lines(stdin=text), [f"{comm.decode()};{expected} 1"])

    def test_random_stacks_are_summed_and_sorted_by_their_bytes(self):
        rng, samples, expected = random.Random(1), [], Counter()
        for _ in range(300):
            names = rng.choices(["f", "f1", "f.cold", "f_", "f::g"], k=rng.randint(1, 3))
            frames = [(name.encode(), b"/a") for name in reversed(names)]
            samples.append((b"a 1", b"cycles", rng.randint(1, 9), *frames))
            expected[";".join(["a", *names])] += samples[-1][2]
        lines = [f"{stack} {weight}" for stack, weight in sorted(expected.items())]
        self.assertEqual(self.lines(stdin=script_text(*samples)), lines)

    def test_flamegraph_pl_reads_it(self):
        svg = run_tool("perl", FLAMEGRAPH, input=self.convert("folded", "--all").text)
        self.assertIn("<title>all (100 samples, 100%)", svg)
        self.assertIn("<title>hot", svg)

    def test_lost_samples_are_shown_on_request(self):
        data = bytes(random_recording(1, 5))
        self.assertNotIn("[lost] 9", self.lines("--event=cpu-clock", stdin=data))
        self.assertIn("[lost] 9", self.lines("--event=cpu-clock", "--lost", stdin=data))


class Svg(ConvertCase):
    def boxes(self, *args, **how):
        """Each function's left edge, width and row from the top, on a graph 1000 pixels wide."""
        boxes = read_boxes(self.convert("svg", "--width", "1024", *args, **how).stdout)
        rows = sorted({int(rect["y"]) for _, rect, _ in boxes})
        return sorted(
            (label, float(at["x"]) - 12, float(at["width"]) + 1, rows.index(int(at["y"])))
            for _, at, label in boxes
        )

    def test_boxes_stand_on_their_callers_and_are_as_wide_as_their_weight(self):
        expected = [("[libz.so]", 100, 400, 1), ("all", 0, 1000, 4), ("hot", 100, 400, 0)]
        expected += [("main", 0, 1000, 2), ("my app", 0, 1000, 3), ("vfs_read", 500, 500, 1)]
        self.assertEqual(self.boxes(), expected)

    def test_inverted_has_the_leaves_at_the_top(self):
        leaves = [box[:3] for box in self.boxes("--inverted") if box[3] == 1]
        self.assertEqual(leaves, [("hot", 0, 400), ("main", 400, 100), ("vfs_read", 500, 500)])

    def test_threads_can_be_roots(self):
        data = r.Recording()
        data.event()
        data.comm("app")
        data.fork(1, 1, tid=2)
        data.comm("worker", tid=2)
        data.sample(0x100, tid=2)
        self.assertIn(("app", 0, 1000, 1), self.boxes(stdin=bytes(data)))
        self.assertIn(("worker", 0, 1000, 1), self.boxes("--by-thread", stdin=bytes(data)))

    def test_kernel_user_and_jit_are_blue_red_and_green(self):
        fills = {label: at["fill"] for _, at, label in read_boxes(self.convert("svg").stdout)}
        for name, channel in (("main", 0), ("hot", 1), ("vfs_read", 2)):
            levels = list(bytes.fromhex(fills[name][1:]))
            self.assertEqual(levels.index(max(levels)), channel)

    def test_a_thin_spike_is_truncated_and_says_so(self):
        text = script_text((b"a 1", b"e", 95, MAIN), (b"a 1", b"e", 5, *[MAIN] * 200))
        done = self.convert("svg", stdin=text)
        self.assertEqual(len(read_boxes(done.stdout)), 41)
        self.assertIn("5.0% goes deeper than is drawn", done.text)
        self.assertEqual(len(self.boxes("--rows", "999", stdin=text)), 202)


class Depth(ConvertCase):
    def test_the_heading_counts_narrow_boxes_that_go_deeper_than_is_drawn(self):
        lines = ["a;b 3000", *(f"a;c;f{index} 1" for index in range(7000))]
        svg = self.convert("svg", stdin="\n".join(lines).encode()).text
        self.assertIn("70.0% goes deeper than is drawn", svg)


class EveryFormat(ConvertCase):
    def totals(self, event, data):
        """Each format's samples and period."""

        def convert(format, *args):
            return self.convert(format, "--no-lost", "--event", event, *args, stdin=data)

        def of_svg(weight):
            title = read_boxes(convert("svg", "--weight", weight).stdout)[0][0]
            amount, unit = re.match(r"all \((\S+) (\w+)", title).groups()
            scale = {"µs": 10**3, "ms": 10**6, "s": 10**9}.get(unit)
            # A time has two decimals.
            is_rounded = scale and amount == f"{of_folded(weight) / scale:.2f}"
            return of_folded(weight) if is_rounded else int(amount)

        def of_folded(weight):
            return read_folded(convert("folded", "--weight", weight).text).total()

        return {
            "pprof": Profile(convert("pprof").stdout).totals(),
            "folded": [of_folded("samples"), of_folded("period")],
            "svg": [of_svg("samples"), of_svg("period")],
            "html": sum_page(convert("html").text),
        }

    def test_totals_equal_the_reports_on_binary_text_and_spe_input(self):
        spe = SpeRecording()
        spe.buffer([Record(0x100 + 4 * (n % 7), timestamp=FIRST_TICK + n) for n in range(50)])
        for data in (bytes(random_recording(2, 300)), TEXT, bytes(spe)):
            args = ["report", "-i", "-", "--no-children", "-g", "none", "--sort", "event"]
            rows = self.table(*args, stdin=data)
            self.assertTrue(rows)
            for row in rows:
                expected = dict.fromkeys(AGGREGATES, [int(row["samples"]), int(row["period"])])
                self.assertEqual(self.totals(row["event"], data), expected)

    def test_any_number_of_jobs_gives_the_same_bytes(self):
        self.write("perf.data", random_recording(3, 12000))
        for args in (*([format] for format in AGGREGATES), ["pprof", "--labels", "pid"]):
            one, many = (self.perfx("convert", "-j", n, "--to", *args).stdout for n in (1, 8))
            self.assertTrue(one == many, args)

    def test_a_recording_with_no_samples_gives_an_empty_result(self):
        data = r.Recording()
        data.event()
        data.comm("app")
        out = {format: self.convert(format, stdin=bytes(data)) for format in AGGREGATES}
        self.assertEqual(Profile(out["pprof"].stdout).samples, [])
        self.assertEqual(out["folded"].text, "")
        self.assertEqual(len(read_boxes(out["svg"].stdout)), 1)
        self.assertEqual(sum_page(out["html"].text), [0, 0])

    def test_hostile_names_stay_text(self):
        data = r.Recording(hostname=HOSTILE)
        data.event(HOSTILE)
        data.comm(b"a\nb;c 9\xff")
        data.mmap(b"/x/" + HOSTILE.replace(b"/", b""), 0x1000, 0x1000)
        data.sample(0x1000)
        out = {format: self.convert(format, stdin=bytes(data)).stdout for format in AGGREGATES}
        self.assertRegex(out["folded"].decode(), r"\Aa\\x0ab:c_9\\xff;[^;\n\x1b]* 1\n\Z")
        self.assertIn("<script><img src=x onerror=alert(1)>]]>&amp;", read_boxes(out["svg"])[2][0])
        page = out["html"].decode()
        self.assertEqual(page_data(page)["events"][0]["name"], HOSTILE.decode(errors="replace"))
        self.assertEqual(page.count("</script"), 3)
