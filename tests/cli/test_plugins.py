# SPDX-License-Identifier: GPL-2.0-only
"""Plugins that are built outside the tree, against an installed perfx."""

import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path

import recording as r
from harness import EMULATED, PERFX, PROGRAMS, ROOT, SANITIZED, Case, run_tool
from profiles import script_text

EXAMPLES = ROOT / "Documentation" / "examples"
WORK, MAIN = (b'"work"', b"/bin/app"), (b"main", b"/bin/app")
TEXT = script_text(*[(b"app 5", b"cycles", 1, WORK, MAIN)] * 2, (b"app 5", b"cycles", 1, MAIN))


def make(*args):
    run_tool("make", "-s", "-C", ROOT, *args)


def ask_pkg_config(prefix, question):
    env = {**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    return run_tool("pkg-config", question, "perfx", env=env).split()


def build(prefix, source, output):
    flags = ["-std=c99", "-Wall", "-Werror", "-shared", "-fPIC", "-fvisibility=hidden"]
    run_tool("cc", *flags, *ask_pkg_config(prefix, "--cflags"), source, "-o", output, cwd=prefix)


@unittest.skipIf(EMULATED, "builds plugins for this machine")
class Plugins(Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.prefix = Path(scratch.name)
        make("install-plugin-interface", f"PREFIX={cls.prefix}")
        for name in ("self", "gaps"):
            source = cls.prefix / f"share/doc/perfx/examples/{name}.c"
            build(cls.prefix, source, f"{name}.so")

    def setUp(self):
        super().setUp()
        self.write("perf.data", TEXT)
        self.search_path = {"PERFX_PLUGIN_PATH": f"/no/such/directory::{self.prefix}"}

    def variant(self, old, new):
        source = (EXAMPLES / "self.c").read_text()
        self.assertIn(old, source)
        build(self.prefix, self.write("odd.c", source.replace(old, new)), self.dir / "odd.so")

    def test_a_format_is_loaded_by_name(self):
        self.perfx("convert", "--plugin", self.prefix / "self.so", "-o", "a.self.json")
        counts = json.loads((self.dir / "a.self.json").read_text())
        self.assertEqual(counts, {'"work"': 2, "main": 1})

    def test_a_command_takes_its_own_options_and_the_shared_ones(self):
        plugin = ["--plugin", self.prefix / "gaps.so"]
        rows = self.table(*plugin, "gaps", "--min", "0.001", "--time", "1.000002,")
        gap = {"comm": "app", "tid": "5", "start": "1000002000", "gap_ms": "0.001"}
        self.assertEqual(rows, [gap])
        self.assertEqual(self.table("gaps", *plugin), [])

    def test_what_workers_print_comes_out_in_time_order(self):
        build(self.prefix, PROGRAMS / "visitor-plugin.c", self.dir / "visit.so")
        data, times = r.Recording(), range(1, 20001)
        data.event(fields=r.DEFAULT_FIELDS | r.CPU)
        for time in times:
            data.sample(0x1000 + time % 7, time=time, cpu=time % 3)
        data.lost(5000, time=times.stop)
        expected = [f"{time} {time % 3} {0x1000 + time % 7:x}" for time in times] * 2
        self.write("in", data)
        for jobs in "-j1", "-j4":
            text = self.perfx("visit", "--plugin", "visit.so", jobs, "in", "in").text
            *lines, _, sums = text.splitlines()
            self.assertTrue(lines == expected, jobs)
            self.assertEqual(sums.split(), ["2", "40000", "25.00%"])

    def run_span_plugin(self, events, status=0, replacement=("", "")):
        """Each event is a tid, a time in microseconds, and a tracepoint with its fields."""
        source = (PROGRAMS / "span-plugin.c").read_text().replace(*replacement)
        build(self.prefix, self.write("spans.c", source), self.dir / "spans.so")
        lines = [f"app {tid} [000] 0.{time:06}: {event}\n" for tid, time, event in events]
        self.write("perf.data", "".join(lines))
        return self.perfx("spans", "--plugin", "spans.so", status=status)

    def test_custom_spans_pair_by_key_or_by_thread(self):
        result = self.run_span_plugin(
            [
                (5, 1, "app:job_end: id=9"),
                (5, 2, "app:job_start: id=5 name=parse"),
                (5, 3, "app:job_start: id=6 name=link"),
                (5, 4, "app:call_enter: fd=1"),
                (6, 5, "app:call_enter: fd=2"),
                (6, 6, "app:job_end: id=5"),
                (5, 7, "app:call_exit: ret=0"),
                (6, 8, "app:job_start: id=6 name=retry"),
                (6, 9, "app:job_end: id=6"),
            ]
        )
        expected = [
            "jobs 9 - 5 1000 1000 no-start",
            "jobs 5 parse 5 2000 6000 paired",
            "calls 0 - 5 4000 7000 paired",
            "jobs 6 link 5 3000 3000 no-end",
            "jobs 6 retry 6 8000 9000 paired",
            "calls 0 - 6 5000 5000 no-end",
        ]
        self.assertEqual(result.text.splitlines(), expected)
        self.assertEqual(result.errors.count("3 events in 'perf.data' cannot be paired"), 1)

    def test_lost_events_invalidate_a_custom_span(self):
        result = self.run_span_plugin(
            [
                (5, 1, "app:call_enter: fd=1"),
                (5, 2, "app:call_exit: ret=0"),
                (5, 3, "app:job_start: id=5 name=parse"),
                (5, 4, "PERF_RECORD_LOST lost 2"),
                (5, 5, "app:job_end: id=5"),
            ]
        )
        expected = ["calls 0 - 5 1000 2000 paired", "jobs 5 parse 5 3000 3000 no-end"]
        self.assertEqual(result.text.splitlines(), expected)

    def test_missing_and_invalid_span_types_are_errors(self):
        events = [(5, 1, "app:call_enter: fd=1"), (5, 2, "app:call_exit: ret=0")]
        for replacement, message in (
            (("", ""), "perfx record -a -g -e app:job_start,app:job_end"),
            (("call_exit", "job_end"), "'calls' uses tracepoint 'job_end', which is already"),
            (('.name = "jobs",', ""), "lacks its size, name"),
        ):
            self.assertIn(message, self.run_span_plugin(events, 1, replacement).errors)

    def test_the_search_path_adds_to_the_lists(self):
        self.assertIn("gaps", self.perfx("--help", env=self.search_path).text)
        self.assertIn("--min MS", self.perfx("gaps", "--help", env=self.search_path).text)
        formats = self.table("convert", "--list", env=self.search_path)
        self.assertEqual(formats[-1]["format"], "self")

    def test_the_current_directory_is_never_searched(self):
        shutil.copy(self.prefix / "gaps.so", self.dir)
        done = self.perfx("gaps", status=2, env={"PERFX_PLUGIN_PATH": ":.:"})
        self.assertIn("not absolute", done.errors)

    def test_a_plugin_of_a_later_release_is_rejected(self):
        header = "#include <perfx/plugin.h>\n"
        for more, words in (
            ("#undef PERFX_PLUGIN_VERSION\n#define PERFX_PLUGIN_VERSION 99\n", "for version 99"),
            ("void perfx__new(void);\nvoid use(void) { perfx__new(); }\n", "perfx__new"),
        ):
            self.variant(header, header + more)
            done = self.perfx("convert", "--plugin", "odd.so", "--to", "self", status=1)
            self.assertIn(words, done.errors)

    def test_a_bad_plugin_in_the_search_path_stops_nothing(self):
        self.write("odd.so", "no ELF file")
        done = self.perfx("convert", "--to", "folded", env={"PERFX_PLUGIN_PATH": str(self.dir)})
        self.assertIn("skipping plugin", done.errors)

    def test_unfit_plugins_are_rejected(self):
        for old, new, words in (
            ('.name = "self"', '.name = "pprof"', "the name 'pprof' is taken"),
            ('.name = "self",', "", "incomplete"),
            ("perfx_plugin perfx_plugin", "perfx_plugin other", "does not define 'perfx_plugin'"),
        ):
            self.variant(old, new)
            done = self.perfx("convert", "--plugin=odd.so", "--list", status=1)
            self.assertIn(words, done.errors)

    def test_the_header_serves_cxx(self):
        source = "#include <perfx/plugin.h>\nPERFX_ARRAY(int) a; int *b = perfx_array__add(&a);"
        flags = ["-xc++", "-fsyntax-only", "-Wall", "-Werror", f"-I{self.prefix}/include", "-"]
        self.assertEqual(run_tool("g++", *flags, input=source), "")

    def test_our_own_plugins_include_nothing_else_of_perfx(self):
        sources = [*ROOT.glob("plugins/format/**/*.[ch]"), *ROOT.glob("plugins/trace/**/*.[ch]")]
        self.assertGreater(len(sources), 20)
        for path in sources:
            self.assertNotRegex(path.read_text(), r'#include "(util|tools|plugins/host)/', path)

    @unittest.skipIf(SANITIZED, "installs the plain build")
    def test_an_installed_perfx_loads_from_its_own_directory(self):
        """A copy of the objects spares a whole build, and leaves the binary under test alone."""
        objects, prefix = self.dir / "objects", self.dir / "usr"
        for part in ("util", "plugins", "tools", "libperf"):
            shutil.copytree(Path(PERFX).parent / part, objects / part)
        shutil.copy2(Path(PERFX).parent / "compile-command", objects)
        make("install", f"O={objects}", f"PREFIX={prefix}", "ALIASES=perf_to_profile")
        (directory,) = ask_pkg_config(prefix, "--variable=plugindir")
        build(prefix, EXAMPLES / "self.c", f"{directory}/self.so")
        counts = run_tool(prefix / "bin/perfx", "convert", "--to", "self", cwd=self.dir)
        self.assertEqual(json.loads(counts)["main"], 1)
        self.assertIn("perf_to_profile -i", run_tool(prefix / "bin/perf_to_profile", "-h"))
