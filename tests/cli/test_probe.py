# SPDX-License-Identifier: GPL-2.0-only
"""Probes on programs that the tests build and start, and perfx list."""

import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import COMMAND, PROGRAMS, USE_LLD, Case, run_tool, wait_until
from live import UPROBE_EVENTS, list_probes, needs_uprobes

BUILDS = {
    "optimized": ["gcc", "-O2", "probed.c"],
    "unoptimized": ["gcc", "-O0", "probed.c"],
    "clang": ["clang-22", "-O0", "probed.c"],
    "lld": ["clang-22", "-O1", *USE_LLD, "probed.c"],
    "separate": ["clang-22", "-O1", *USE_LLD, "-Wl,-z,separate-loadable-segments", "probed.c"],
    "calls": ["g++", "-O1", "calls.cc"],
}
BUILD_DIRECTORY = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(BUILD_DIRECTORY.cleanup)


def build(name):
    path = Path(BUILD_DIRECTORY.name) / name
    if not path.exists():
        *command, source = BUILDS[name]
        run_tool(*command, "-g", "-Wl,--build-id", "-o", path, PROGRAMS / source)
    return path


@needs_uprobes
class Events(Case):
    def record(self, program, events):
        """Returns the lines of each event, without their addresses, and the messages."""
        errors = self.perfx("record", "-N", "-e", events, program).errors
        self.assertEqual(list_probes(program), [])
        found = {}
        for line in self.perfx("script", "-F", "event,trace").text.splitlines():
            event, fields = re.fullmatch(r" *(\S+): \([^)]*\) ?(.*)", line).groups()
            found.setdefault(event, []).append(fields)
        return found, errors

    def test_arguments_have_the_values_that_the_program_passed(self):
        members = "id priority path:string owner.name owner.ids"
        members = " ".join("request->" + each for each in members.split())
        request = 'id=7 priority=21 path="/index" name="ann" ids={1,-2,3} next_id=8'
        for name in "optimized", "unoptimized", "clang":
            with self.subTest(name):
                path = build(name)
                found, errors = self.record(
                    path,
                    f"uprobe:{path}:handle_request delta {members} next_id=request->next->id "
                    f"nr_handled,uretprobe:{path}:handle_* $retval,"
                    f"uprobe:{path}:mix_classes $params",
                )
                expected = [f"delta={-10 * i} {request} nr_handled={40 + i}" for i in range(3)]
                self.assertEqual(found.pop(f"uprobe:{name}:handle_request"), expected)
                expected = ["retval=7", "retval=-3", "retval=-13"]
                self.assertEqual(found.pop(f"uretprobe:{name}:handle_request"), expected)
                expected = {f"uprobe:{name}:mix_classes": ["c=4 s=-5 i=6 stacked=7 last=8"]}
                self.assertEqual(found, expected)
                self.assertIn("'scale' is omitted", errors)

    def test_a_marker_sets_its_semaphore_and_has_all_its_sites(self):
        path = build("optimized")
        events = f"usdt:{path}:shop:sold arg0 arg1:string arg2 arg3,usdt:{path}:closed"
        sold = [f'arg0={i} arg1="/index" arg2=99 arg3=43' for i in (-1, 0)]
        expected = {"usdt:optimized:shop:sold": sold, "usdt:optimized:shop:closed": ["", ""]}
        self.assertEqual(self.record(path, events)[0], expected)

    def test_a_semaphore_that_the_kernel_cannot_set_gets_a_warning(self):
        self.assertIn("will not fire", self.record(build("lld"), f"usdt:{build('lld')}:sold")[1])
        found, errors = self.record(build("separate"), f"usdt:{build('separate')}:sold")
        self.assertEqual(len(found["usdt:separate:shop:sold"]), 2)
        self.assertNotIn("will not fire", errors)

    def test_a_uretprobe_rejects_a_global_variable(self):
        event = f"uretprobe:{build('optimized')}:handle_request nr_handled"
        errors = self.perfx("record", "-e", event, "true", status=1).errors
        self.assertIn("cannot read a global variable", errors)

    def test_a_stripped_program_in_a_path_with_a_space_uses_its_debug_link(self):
        path = self.write("my app/a", build("optimized").read_bytes())
        path.chmod(0o755)
        run_tool("objcopy", "--only-keep-debug", path, f"{path}.debug")
        run_tool("objcopy", "--strip-all", f"--add-gnu-debuglink={path}.debug", path)
        found, _ = self.record(path, "uprobe:my\\ app/a:handle_request delta")
        self.assertEqual(found, {"uprobe:a:handle_request": ["delta=0", "delta=-10", "delta=-20"]})

    def test_a_return_probe_does_not_break_exceptions(self):
        path = build("calls")
        found, _ = self.record(path, f"uretprobe:{path}:store::fetch $retval")
        expected = [f"retval={2 * key}" for key in range(8) if key % 4 != 3]
        self.assertEqual(found, {"uretprobe:calls:store::fetch": expected})

    def test_go_has_its_own_registers(self):
        source = "package main\n//go:noinline\nfunc scale(a, b int) int { return a * b }\n"
        self.write("app.go", source + "func main() { scale(6, 7) }\n")
        run_tool("go", "build", "app.go", cwd=self.dir)
        events = "uprobe:./app:main.scale a arg1,uretprobe:./app:main.scale $retval:s64"
        expected = {
            "uprobe:app:main.scale": ["a=6 arg1=0x7"],
            "uretprobe:app:main.scale": ["retval=42"],
        }
        self.assertEqual(self.record(self.dir / "app", events)[0], expected)

    def test_inlined_copies_get_a_warning(self):
        path = build("optimized")
        found, errors = self.record(path, f"uprobe:{path}:also_inlined value")
        self.assertEqual(found, {"uprobe:optimized:also_inlined": ["value=3"]})
        self.assertIn("'also_inlined' was also inlined", errors)

    def test_mistakes_are_named_and_leave_nothing(self):
        path = build("optimized")
        for probe, message in (
            ("only_inlined", "it was inlined into all its callers"),
            ("missing", "has no function 'missing'"),
            ("handle_request count", "the parameters are request, delta"),
            ("handle_request request->size", "'struct request' has no member 'size'"),
            ("handle_request delta->size", "'int' is not a pointer"),
            ("handle_request $retval", "it needs a kretprobe or a uretprobe"),
            ("handle_request+1", "no instruction is known to start at offset 1"),
            ("handle_request delta:s7", "the kernel rejects the probe"),
            ("mix_classes scale", "floating-point"),
        ):
            with self.subTest(probe):
                event = f"uprobe:{path}:{probe}"
                self.assertIn(message, self.perfx("record", "-e", event, path, status=1).errors)
        self.assertEqual((list_probes(path), list(self.dir.iterdir())), ([], []))

    def test_only_the_probes_of_a_killed_run_are_removed_by_the_next(self):
        path = self.write("app", build("optimized").read_bytes())
        command = [*COMMAND, "record", "-qN", "-e", f"uprobe:{path}:main", "cat"]
        with subprocess.Popen(command, cwd=self.dir, stdin=subprocess.PIPE) as recorder:
            wait_until(lambda: list_probes(path))
            self.perfx("list", "sw")
            self.assertEqual(len(list_probes(path)), 1)
            recorder.send_signal(signal.SIGKILL)
        # The forked child shares the lock until it notices that the recorder has ended.
        wait_until(lambda: self.perfx("list", "sw") and not list_probes(path))

    def test_latency_counts_recursion_and_calls_that_never_return(self):
        path = build("calls")
        names = "store::fetch", "descend", "may_jump", "wait_for_replica"
        self.perfx("latency", *(f"uprobe:{path}:{name}" for name in names), "--", path)
        rows = self.table("latency")
        rows = {row["span"].removeprefix("uprobe:calls:"): row for row in rows}
        counts = [[rows[n][key] for key in ("count", "recursive", "no_end")] for n in names]
        expected = [["6", "0", "2"], ["10", "9", "0"], ["3", "0", "3"], ["1", "0", "0"]]
        self.assertEqual(counts, expected)
        self.assertEqual(rows["descend"]["total_ns"], rows["descend"]["max_ns"])
        sleep = {key: int(rows[names[3]][f"{key}_ns"]) for key in ("total", "running", "blocked")}
        self.assertGreater(sleep["blocked"], 0)
        self.assertGreaterEqual(sleep["total"], 20_000_000)
        self.assertGreaterEqual(sleep["total"], sleep["running"] + sleep["blocked"])

    def test_latency_remembers_a_pair_and_selects_system_calls(self):
        path = build("optimized")
        pair = f"usdt:{path}:sold,usdt:{path}:closed"
        text = self.perfx("latency", pair, "syscall:exit_group", "--", path).text
        self.assertEqual(self.perfx("latency").text, text)
        recorded = self.table("latency")
        counts = [[row[key] for key in ("span", "count", "no_end", "no_start")] for row in recorded]
        name = "usdt:optimized:shop:sold,usdt:optimized:shop:closed"
        self.assertEqual(counts, [[name, "1", "1", "1"], ["syscall:exit_group", "0", "1", "0"]])

    def test_latency_selects_more_system_calls_than_a_kernel_filter_holds(self):
        self.perfx("latency", "syscall:?*", "--", build("optimized"))
        unfinished = {row["span"]: row["no_end"] for row in self.table("latency")}
        self.assertEqual(unfinished["syscall:exit_group"], "1")


class List(Case):
    def details(self, *patterns):
        return {row["name"]: row["details"] for row in self.table("list", *patterns)}

    def test_functions_have_prototypes_and_markers_have_operands(self):
        path = build("optimized")
        prototype = "long int (struct request *request, int delta)"
        expected = {f"uprobe:{path}:handle_request": prototype}
        self.assertEqual(self.details(f"uprobe:{path}:handle*"), expected)
        notes = run_tool("readelf", "-n", path)
        expected = re.search(r"Name: sold\n.*\n +Arguments: (.*)", notes)[1]
        markers = self.details(f"usdt:{path}")
        self.assertEqual(list(markers), [f"usdt:{path}:shop:{name}" for name in ("closed", "sold")])
        self.assertEqual(markers[f"usdt:{path}:shop:sold"].replace("\\x2d", "-"), expected)

    def test_system_calls(self):
        self.assertEqual(list(self.details("syscall:fdatas*")), ["syscall:fdatasync"])

    @needs_uprobes
    def test_tracepoints_are_the_kernels(self):
        available = (UPROBE_EVENTS.parent / "available_events").read_text().split()
        rows = self.details("sched:*")
        self.assertEqual(set(rows), {name for name in available if name.startswith("sched:")})
        self.assertIn("prev_comm prev_pid", rows["sched:sched_switch"])
        self.assertEqual(list(self.details("PAGE-FAULTS")), ["page-faults"])
