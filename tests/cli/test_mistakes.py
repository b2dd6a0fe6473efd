# SPDX-License-Identifier: GPL-2.0-only
"""A slip, or a habit from perf, gets the cause and the way out."""

import recording as r
from harness import DATA, Case

CODE = 0x400000


def chains(*callers):
    """Ten samples for each list of callers."""
    recording = r.Recording()
    recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
    recording.comm("server")
    recording.mmap("/nowhere/server", CODE, 0x1000)
    for chain in callers * 10:
        recording.sample(CODE + 8, chain=[r.IN_USER, CODE + 8, *chain])
    return recording


class Mistakes(Case):
    def test_wrong_words_get_the_right_ones(self):
        for line, way_out in (
            ("reprot", "did you mean 'report'?"),
            ("shced", "did you mean 'sched'?"),
            ("bogus", "'perfx --help' lists them"),
            ("sched map", "timeline.json"),
            ("lock -i x contention", "use 'perfx lock'"),
            ("script report flamegraph", "perfx convert"),
            ("report --no-child", "did you mean '--no-children'?"),
            ("report --comm x", "did you mean '--comms'?"),
            ("report --bogus", "--help lists the options"),
            ("report --time-quantum=-1ms", "such as 10ms"),
            ("report --time-quantum 20000000000s", "such as 10ms"),
            ("diff -c ratio", "both costs"),
            ("record --off-cpu true", "--preset offcpu"),
            ("record -g dwarf true", "--call-graph dwarf"),
            ("convert --to flamegraph", "svg"),
        ):
            with self.subTest(line):
                self.assertIn(way_out, self.perfx(*line.split(), status=2).errors)

    def test_a_recording_may_have_the_name_of_a_subcommand(self):
        self.write("report", chains([]))
        self.assertIn("server", self.perfx("script", "report").text)

    def test_a_pipe_comes_before_perf_data_even_if_it_is_empty(self):
        self.write("perf.data", chains([]))
        piped = b"piped 1 1.000000: 1 cpu-clock: 400000 main (/bin/piped)\n"
        for stdin, comm in (piped, "piped"), (None, "server"):
            rows = self.table("report", "--no-children", "--sort", "comm", stdin=stdin)
            self.assertEqual([row["comm"] for row in rows], [comm])
        done = self.perfx("convert", "--to", "folded", stdin=b"", status=3)
        self.assertEqual(done.text, "")
        self.assertIn("-i perf.data", done.errors)

    def test_a_file_is_no_style_of_graph(self):
        self.write("my.data", chains([]))
        self.assertIn("server", self.perfx("report", "-g", "my.data").text)

    def test_a_glob_after_base_is_noticed(self):
        runs = [self.write(name, chains([])).name for name in ("a1", "a2", "b1", "b2")]
        self.assertIn("'a2' and 2 more are runs after", self.perfx("diff", "--base", *runs).errors)

    def test_a_report_is_not_read_as_samples(self):
        text = self.perfx("report", self.write("perf.data", chains([CODE + 64]))).text
        done = self.perfx("report", "-", stdin=text.encode(), status=1)
        self.assertIn("a finished report", done.errors)

    def test_another_kind_of_file_is_named(self):
        for text, kind in (
            ("\0" * 8 + "\3" + "\0" * 31, "gperftools"),
            ("ffffffff81000000 T _text\n", "--kallsyms"),
            ("7e0000 10 JS:*run a.js:1\n", "perf map"),
        ):
            self.assertIn(kind, self.perfx("report", self.write("text", text), status=1).errors)

    def test_a_view_may_follow_options_but_is_no_value_of_one(self):
        self.write("perf.data", chains([]))
        for line, synopsis in (
            ("spe -q mem", "spe mem"),
            ("spe --op branch", "spe [report"),
            ("spe --binary x -o mem profile", "spe profile"),
            ("lbr -i perf.data --view loops report", "lbr report"),
            ("lbr -output report", "lbr [--binary"),
        ):
            self.assertIn(f"usage: perfx {synopsis}", self.perfx(*line.split(), "--help").text)

    def test_a_function_whose_file_is_missing_is_not_reported_to_have_no_samples(self):
        self.write("perf.data", chains([]))
        self.write("text", "server 1 1.000000: 1 cpu-clock: 400000 main (/bin/server)\n")
        for input, name, start in (
            ("perf.data", "main", "cannot annotate 'main': it may be in 'server', for which no"),
            ("text", "main", "cannot annotate 'main': it is in 'server', for which no file"),
            ("text", "other", "no samples"),
        ):
            done = self.perfx("annotate", "-i", input, name, status=1)
            self.assertRegex(done.errors, "^perfx: " + start)

    def test_a_function_may_be_named_without_its_parameters_but_not_its_scope(self):
        names = "read", "read.cold", "io::File::read(int)", "T io::read<T>(T)", "f(io::read)"
        lines = (f"a 1 1.000000: 1 cpu-clock: 400000 {name}+0x1 (/bin/a)\n" for name in names)
        self.write("text", "".join(lines))
        for expected, kept in (
            ("read", [0]),
            ("io::File::read", [2]),
            ("io::File::read(int)", [2]),
            ("File::read", []),
        ):
            counts = self.counts("text", "sym", "--symbols", expected)
            self.assertEqual(set(counts), {names[index] for index in kept}, expected)

    def test_a_filter_narrows_the_list_of_binaries(self):
        made = r.Recording()
        made.event()
        made.mmap("/bin/hit", 0x1000, 0x1000, 0)
        made.mmap("/bin/other", 0x2000, 0x1000, 0)
        made.sample(0x1001)
        made.sample(0x2001)
        self.write("perf.data", made)
        rows = self.table("buildid-list", "--dsos", "hit")
        self.assertEqual({row["path"] for row in rows}, {"/bin/hit"})

    def test_a_recording_is_no_function(self):
        for name in "other.data", "perf.data":
            self.write(name, chains([]))
            self.assertIn("-i names a recording", self.perfx("annotate", name, status=1).errors)

    def test_a_misspelt_event_is_not_an_empty_list(self):
        self.write("perf.data", chains([]))
        self.assertIn("no event 'cylces'", self.perfx("evlist", "-e", "cylces", status=1).errors)

    def test_part_of_a_name_keeps_nothing(self):
        self.write("perf.data", chains([]))
        self.assertIn("give whole names", self.perfx("report", "--comms", "serv").errors)

    def test_missing_frame_pointers_are_told(self):
        good, invalid_at_the_root = [CODE + 64], [CODE + 64, 1]
        self.write("perf.data", chains([], [6], good, invalid_at_the_root))
        self.assertIn("50.00% of the samples have no callers", self.perfx("report").errors)
        self.write("perf.data", chains(good, invalid_at_the_root, invalid_at_the_root))
        self.assertNotIn("frame pointers", self.perfx("report").errors)

    def test_events_with_no_chains_do_not_hide_missing_frame_pointers(self):
        recording = chains([], [])
        probe = recording.event("page-faults", config=2)
        for _ in range(100):
            recording.sample(CODE + 8, event=probe)
        self.write("perf.data", recording)
        self.assertIn("100.00% of the samples have no callers", self.perfx("report").errors)

    def test_kernel_locks_need_no_frame_pointers_in_user_space(self):
        self.assertNotIn("frame pointers", self.perfx("lock", DATA / "trace/lock.data.xz").errors)
