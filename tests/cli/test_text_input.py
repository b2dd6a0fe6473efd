# SPDX-License-Identifier: GPL-2.0-only
"""perf script text as an input, and inputs that come packed."""

import bz2
import gzip
import io
import json
import lzma
import random
import re
import tarfile
import zipfile

import recording as r
from harness import Case, run_tool

TEXT = """\
Web Content 7/8 [001] 5.000001: 250 cpu-clock:u:
\tffffffff81000010 read+0x10 ([kernel.kallsyms])
\t          401000 añadir(int, int)+0x4 (/bin/shop)

shop 7/7 [000] 5.000002: 750 cpu-clock:u:
\t          401100 main+0x4 (/bin/shop)

"""
COMMS = ["shop", "Web Content", "a 12 [3] b", "FS Broker 5906", "k/[2]", "k:2", "1.5: z", "#1"]
SYMBOLS = ["f", "(anonymous namespace)::g(int (*)())", "a; 'b'", "operator() (x)", "add"]
DSOS = ["/bin/shop", "/lib/a b.so (deleted)", "[kernel.kallsyms]", "/tmp/perf-7.map"]


class TextCase(Case):
    def read(self, content, *args, **how):
        """Returns the samples; what was said of them is in self.errors."""
        path = self.write("input", content)
        done = self.perfx("script", "--format", "json", path, *args, **how)
        self.errors = done.errors
        return [json.loads(line) for line in done.text.splitlines()]

    def pick(self, content, *keys):
        samples = self.read(content)
        self.assertEqual(self.errors, "")
        return [tuple(sample.get(key) for key in keys) for sample in samples]

    def frames(self, lines):
        return self.read("x 1 1.000000: 1 e:\n" + lines)[0]["stack"]


def random_sample(rng, time):
    frames = [
        {"ip": hex(rng.randrange(1, 2**47)), "sym": rng.choice(SYMBOLS), "dso": rng.choice(DSOS)}
        for _ in range(rng.randint(1, 4))
    ]
    who = rng.randrange(len(COMMS))
    return {
        "comm": COMMS[who],
        "pid": 10**who,
        "tid": 10**who + 1,
        "cpu": rng.randrange(200),
        "time_ns": time * 1000,
        "period": rng.randrange(1, 2**40),
        "event": rng.choice(["cycles:u", "cpu/event=0x3c/", "branch-misses/period=50/u"]),
        "stack": frames,
    }


def as_perf_prints(sample, keys, has_stack, id_width):
    seconds, fraction = divmod(sample["time_ns"] // 1000, 10**6)
    parts = {
        "comm": sample["comm"].rjust(0 if has_stack else 16) + " ",
        "pid": f"{sample['pid']:{id_width}}/",
        "tid": f"{sample['tid']:{'<' if 'pid' in keys else '>'}{id_width}} ",
        "cpu": f"[{sample['cpu']:03}] ",
        "time_ns": f"{seconds:5}.{fraction:06}: ",
        "period": f"{sample['period']:10} ",
        "event": f"{sample['event']:>25}: ",
    }
    head = "".join(text for key, text in parts.items() if key in keys)
    frames = [f"{f['ip'][2:]:>16} {f['sym']} ({f['dso']})\n" for f in sample["stack"]]
    return head + ("\n\t" + "\t".join(frames) + "\n" if has_stack else " " + frames[0])


class Dialects(TextCase):
    def test_any_subset_of_the_header_is_read(self):
        for seed in range(60):
            rng = random.Random(seed)
            samples = [random_sample(rng, 999_900 + 7 * step) for step in range(80)]
            keys = {key for key in samples[0] if key != "stack" and rng.random() < 0.65}
            keys |= {"tid"} if "pid" in keys or not keys & {"time_ns", "event"} else set()
            # A bare number is a period or an id by its width alone, which these are too wide for.
            keys -= {"period"} if "time_ns" not in keys else set()
            stacks = [seed % 3 == 0 or (seed % 3 == 1 and rng.random() < 0.5) for _ in samples]
            width = rng.choice([5, 7])
            text = "".join(as_perf_prints(s, keys, on, width) for s, on in zip(samples, stacks))
            with self.subTest(seed=seed, keys=keys):
                for got, expected, on in zip(self.read(text), samples, stacks, strict=True):
                    self.assertEqual({k: got.get(k) for k in keys}, {k: expected[k] for k in keys})
                    frames = got["stack"] if on else [{k: got[k] for k in ("ip", "sym", "dso")}]
                    self.assertEqual(frames, expected["stack"][: None if on else 1])
                self.assertEqual(self.errors, "")

    def test_block_boundaries_change_nothing(self):
        rng = random.Random(1)
        samples = [random_sample(rng, step) for step in range(1, 120)]
        body = "".join(as_perf_prints(s, s.keys(), rng.random() < 0.5, 7) for s in samples)
        whole = self.read(body)
        self.assertEqual(len(whole), len(samples))
        for shift in range(0, 300, 11):
            comment = "# " + "x" * shift + "\n"
            self.assertEqual(self.read(comment + body, "-j", 1 + shift % 4), whole)

    def test_stacks_may_start_late(self):
        flat = "  shop 7 1.000000: 1 cpu-clock:u:            401100 main (/bin/shop)\n"
        self.assertEqual(len(self.read(flat * 3000 + TEXT)[-2]["stack"]), 2)

    def test_a_period_with_no_time(self):
        text = "".join(f"{'shop':>16} {7:7} {period:10} cycles: \n" for period in (250000, 12))
        self.assertEqual(self.pick(text, "tid", "period"), [(7, 250000), (7, 12)])

    def test_a_payload_is_kept_apart_from_the_frame_after_it(self):
        text = (
            "  sh 1 [000] 1.000000: irq:irq_handler_exit: irq=9 ret=handled\n"
            "  sh 1 [000] 1.000001: block:block_rq_issue: 8,0 R 512 () 5 + 1 [sh]"
            " ffffffff81000010 start+0x1 ([kernel.kallsyms])\n"
        )
        self.assertEqual(
            self.pick(text, "trace", "sym"),
            [("irq=9 ret=handled", None), ("8,0 R 512 () 5 + 1 [sh]", "start")],
        )
        self.assertEqual(self.pick("a:b_c: x=1\n", "event", "trace"), [("a:b_c", "x=1")])

    def get_times(self, *times):
        text = "".join(f"app\t7 [001] {time}:\t\t1 task-clock:u:\n" for time in times)
        return [sample["time_ns"] for sample in self.read(text)]

    def test_leading_zeros_are_restored_only_if_time_would_run_backwards(self):
        self.assertEqual(
            self.get_times("5.994789", "6.21081", "6.100000"),
            [5_994_789_000, 6_021_081_000, 6_100_000_000],
        )
        self.assertIn("no leading zeros", self.errors)
        self.assertEqual(
            self.get_times("5.994789", "6.21081", "6.5"),
            [5_994_789_000, 6_210_810_000, 6_500_000_000],
        )

    def test_an_inlined_frame_lies_in_its_callers_binary(self):
        plain = "\t1000 add+0x4 (inlined)\n\t1000 main+0x4 (/bin/shop)\n"
        with_lines = "\t1000 add+0x4\n  a.c:3 (inlined)\n\t1000 main+0x4 (/bin/shop)\n  a.c:9\n"
        for lines in (plain, with_lines):
            got = [(f["sym"], f["dso"], "inlined" in f) for f in self.frames(lines)]
            self.assertEqual(got, [("add", "/bin/shop", True), ("main", "/bin/shop", False)])
            self.assertEqual(self.counts("input", "sym"), {"main": 1})
        self.assertEqual(self.counts("input", "srcline"), {"a.c:9": 1})

    def test_binaries_have_the_names_that_a_recording_gives_them(self):
        paths = ["/lib/modules/snd-pcm.ko.xz", "/tmp/perf-7.map", "/boot/vmlinux", "/lib/a.so+0x20"]
        samples = [f"x 1 1.000000: 1 e:\n\t1000 [unknown] ({path})\n\n" for path in paths]
        self.write("input", "".join(samples))
        names = {"[snd_pcm]", "[JIT] tid 7", "[kernel.vmlinux]", "a.so"}
        self.assertEqual(set(self.counts("input", "dso")), names)
        self.assertIn("0x20", self.counts("input", "sym"))

    def test_bare_addresses_are_placed_by_the_maps_in_the_text(self):
        text = (
            "PERF_RECORD_MMAP2 7/7: [0x400000(0x2000) @ 0 fe:00 12 0]: r-xp /bin/shop\n"
            "\n\t          401000\n\t          401100\n 0x401010/0x401000/M/-/-/3 \n"
            "           401004 0x401020/0x401004/P/-/-/0/CALL/-  0x401030/0x401018/P/-/-/0/RET/- \n"
        )
        first, second = self.read(text, "-q")
        self.assertEqual([frame["dso"] for frame in first["stack"]], ["/bin/shop"] * 2)
        ends = {"from": {"ip": "0x401010"}, "to": {"ip": "0x401000"}}
        self.assertEqual(first["brstack"], [{**ends, "mispredicted": True, "cycles": 3}])
        self.assertEqual([branch["kind"] for branch in second["brstack"]], ["CALL", "RET"])


class Saved(TextCase):
    def test_the_ways_of_saving_text_give_the_same_samples(self):
        whole, data = self.read(TEXT), TEXT.encode()
        self.assertEqual(whole[0]["stack"][1]["sym"], "añadir(int, int)")
        for name, content in {
            "crlf": TEXT.replace("\n", "\r\n"),
            "cr": TEXT.replace("\n", "\r"),
            "bom": "\ufeff" + TEXT,
            "utf-16le": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode("utf-16-le"),
            "utf-16be": ("\ufeff" + TEXT).encode("utf-16-be"),
            "no last blank line": TEXT.rstrip(),
            "spaces": TEXT.replace("\t", "    "),
            "header": "# ========\n# cmdline : perf record 1.000000: x\n#\n" + TEXT,
            "gzip": gzip.compress(data),
            "xz": lzma.compress(data),
            "bzip2": bz2.compress(data),
            "gzipped utf-16": gzip.compress(TEXT.encode("utf-16")),
        }.items():
            self.assertEqual((self.read(content), self.errors), (whole, ""), name)
            saved = (self.dir / "input").read_bytes()
            piped = self.perfx("script", "--format", "json", "-", stdin=saved)
            self.assertEqual(list(map(json.loads, piped.text.splitlines())), whole, name)
        run_tool("zstd", "-q", self.write("plain", TEXT), "-o", self.dir / "packed")
        self.assertEqual(self.read((self.dir / "packed").read_bytes()), whole)

    def test_unparsed_lines_are_counted_and_the_first_is_quoted(self):
        text = TEXT * 500 + "Ubuntu 22.04: results\n" + TEXT + "```"
        self.assertEqual(len(self.read(text)), 1002)
        self.assertRegex(self.errors, "skipped 2 lines .* line 3501: 'Ubuntu 22.04: results'")

    def test_what_cannot_be_read_is_named(self):
        for content, words in [
            ("Dear all,\nhere it is.\n", "no sample in .* line 1 is 'Dear all,'"),
            (TEXT.replace(" ", "\xa0"), "no-break spaces"),
            (TEXT.encode("utf-16-le"), "UTF-16 text with no byte order mark"),
        ]:
            self.read(content, status=1)
            self.assertRegex(self.errors, words)

    def test_a_truncated_text_keeps_the_samples_before_its_end(self):
        self.assertEqual(len(self.read(TEXT + "shop 7/7 [000] 5.000003: 7", status=3)), 2)
        self.assertIn("is truncated, in line 8", self.errors)
        rng = random.Random(1)
        text = "".join(TEXT.replace("250", str(rng.randrange(10**15))) for _ in range(9000))
        packed = gzip.compress(text.encode())
        self.assertGreater(len(self.read(packed[: len(packed) // 2], status=3)), 7000)
        self.assertIn("cannot unpack all", self.errors)


def zip_of(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


class Archives(TextCase):
    def test_perfcollects_maps_name_what_perf_could_not(self):
        frames = ["7f0000001004 [unknown] (/app/A.dll)", "2004 [unknown] (/tmp/perf-7.map)"]
        frames += ["2010 [unknown] (/tmp/perf-7.map)", "2004 known (/tmp/perf-7.map)"]
        frames += ["3004 [unknown] (/tmp/perf-7.map)"]
        members = {
            "été/perf.data": "not read",
            "été/perf.data.txt": "\n\t".join(["app 7/7 1.000000: 1 cpu-clock:", *frames]),
            "été/perf-7.map": "2000 10 void Jitted::Run()\r\n3000 10 Old()\n3000 8 New()\n",
            "été/perfinfo-7.map": "ImageLoad;/app/A.dll;{12-34};7f0000000000;\n",
            "été/A.ni.{12-34}.map": "1000 10 void Ahead::Run()\n",
        }
        names = [frame["sym"] for frame in self.read(zip_of(members))[0]["stack"]]
        self.assertEqual(names, ["void Ahead::Run()", "void Jitted::Run()", None, "known", None])

    def test_a_recording_is_found_among_other_members(self):
        recording = r.Recording()
        recording.event()
        recording.sample(0x1000, period=42)
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            archive.add(self.write("notes.txt", "hello"), "../escaped.txt")
            archive.add(self.write("run.data", recording), "./run.data")
        data = bytes(recording)
        for content in (packed.getvalue(), zip_of({"any": data}), gzip.compress(data)):
            self.assertEqual(self.read(content)[0]["period"], 42)
        self.assertFalse((self.dir.parent / "escaped.txt").exists())

    def test_an_archive_must_hold_one_recording(self):
        self.read(zip_of({"a.log": "", "b.log": ""}), status=1)
        self.assertIn("no member", self.errors)
        self.read(zip_of({"a.data.txt": TEXT, "b.data.txt": TEXT}), status=1)
        self.assertIn("holds 2 recordings", self.errors)


class Spacing(TextCase):
    CHAIN = "\t          4006f1 leaf+0x4 (/bin/app)\n\tffffffff81000010 root (/bin/app)\n\n"
    BRANCHES = " 0x4006c8/0x40067e/P/-/-/0  0x4006c8/0x40067e/P/-/-/0 \n"
    LAYOUTS = [
        f"dd     9 [002] 20.377019:    1001001 cpu-clock: \n{CHAIN}",
        f"Web Content    12 20.377019: cycles: \n{CHAIN}",
        f"java  3244 cpu-clock: \n{CHAIN}",
        "              dd     9 20.377019:       1000 cycles:            4006f1 leaf (/bin/app)\n",
        f"\n\t          40067e\n\t5541f689495641d7\n{BRANCHES}",
        f"           40067e{BRANCHES}",
        "           40067e leaf\n",
    ]

    def test_squeezed_and_double_spaced_text_reads_like_the_original(self):
        for layout in self.LAYOUTS:
            for count in 3, 3000:
                text = layout * count
                squeezed = re.sub(r"[ \t]+", " ", text)
                expected = self.read(text)
                self.assertEqual(len(expected), count)
                doubled = text.replace("\n", "\n\n"), squeezed.replace("\n", "\r\n" * 2)
                for variant in squeezed, *doubled:
                    with self.subTest(variant[:80], count=count):
                        rows = self.read(variant)
                        self.assertEqual(rows[0], expected[0])
                        self.assertTrue(rows == expected)
