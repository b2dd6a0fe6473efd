# SPDX-License-Identifier: GPL-2.0-only
"""Names of generated code, from perf maps and jitdumps."""

import os
import random
import shutil
import struct
import subprocess
import unittest
from collections import Counter
from pathlib import Path

import recording as r
from binaries import HERE, SymbolCase
from harness import COMMAND, PROGRAMS, SANITIZED, run_tool, wait_until
from jitdump import CODE, Jitdump, jit_recording
from live import PERF_RECORD, needs_timer


class JitCase(SymbolCase):
    def setUp(self):
        super().setUp()
        # Above any real pid, and our own among the tests that run now.
        self.pid = (1 << 22) + os.getpid()

    def perf_map(self, text):
        path = Path(f"/tmp/perf-{self.pid}.map")
        path.write_text(text)
        self.addCleanup(path.unlink, missing_ok=True)
        return path

    def recording(self, *samples, **how):
        """Each sample is a time and an offset from CODE."""
        recording = jit_recording(self.pid, **how)
        for time, offset in samples:
            recording.sample(CODE + offset, pid=self.pid, time=time)
        return recording


class PerfMaps(JitCase):
    def test_a_map_names_the_code_that_it_covers(self):
        self.perf_map(
            f"{CODE:x} 10 JS:*run a.js:1\nnonsense\n0x{CODE + 32:x} 0x8\tint Cart.add()\r\n"
        )
        counts, errors = self.report(self.recording((5, 0), (5, 15), (5, 16), (5, 32)))
        self.assertEqual(counts, {"JS: run a.js:1": 2, None: 1, "int Cart.add()": 1})
        self.assertIn("25.00% of the samples have no name", errors)

    def test_an_address_with_several_names_gets_none_unless_the_last_is_asked_for(self):
        rng, names, lines = random.Random(2), {}, []
        for index in range(200):
            start, size = rng.randrange(4000), rng.randrange(1, 60)
            lines.append(f"{CODE + start:x} {size:x} f{index % 3}\n")
            for offset in range(start, start + size):
                names.setdefault(offset, []).append(f"f{index % 3}")
        self.perf_map("".join(lines))
        recording = self.recording(*((5, offset) for offset in range(4000)))
        listed = [names.get(offset, [None]) for offset in range(4000)]
        reused = sum(len(set(each)) > 1 for each in listed)
        for options, expected in (
            ([], (None if len(set(each)) > 1 else each[0] for each in listed)),
            (["--last-jit-name"], (each[-1] for each in listed)),
        ):
            counts, errors = self.report(recording, *options)
            self.assertEqual(counts, Counter(expected))
            self.assertIn(f"{reused / 40:.2f}% of the samples have no sure name", errors)

    def test_a_map_or_a_list_may_have_been_through_an_editor(self):
        self.perf_map(f"\ufeff{CODE:x} 10 run \r {CODE + 16:x} 10 walk\t\n\n{CODE + 32:x} 10 sit")
        self.write("list", "\ufeffrun \r\n\n walk")
        recording = self.recording((5, 0), (5, 16), (5, 32))
        self.assert_named(recording, {"run": 1, "walk": 1}, "--symbols", "file://list")

    def test_a_map_here_does_not_serve_another_machine_unless_it_is_named(self):
        path = self.perf_map(f"{CODE:x} 10 run\n")
        recording = self.recording((5, 0), strings={})
        self.assert_rejected(recording, "another machine")
        shutil.copy(path, self.dir)
        self.assert_named(recording, {"run": 1}, "--debug-dir", ".")

    def test_the_hints_name_the_options_of_a_jvm(self):
        for library, is_jvm in ("/jdk/libjvm.so", True), ("/libother.so", False):
            recording = r.Recording(**HERE)
            recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
            recording.mmap(library, 0x10000, 4096, pid=self.pid)
            recording.mmap("//anon", CODE, 4096, pid=self.pid)
            for _ in range(30):
                recording.sample(CODE, pid=self.pid, chain=[r.IN_USER, CODE])
            errors = self.perfx("report", self.write("perf.data", recording)).errors
            for hint in "Compiler.perfmap", "run java with -XX:+PreserveFramePointer":
                self.assertEqual(hint in errors, is_jvm, errors)

    def test_a_map_from_before_this_boot_is_rejected(self):
        os.utime(self.perf_map(f"{CODE:x} 10 run\n"), (1, 1))
        self.assert_rejected(self.recording((5, 0)), "another boot")

    @unittest.skipIf(os.geteuid(), "only root can give a file away")
    def test_a_running_process_may_own_its_map(self):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=4321) as process:
            self.pid = process.pid
            os.chown(self.perf_map(f"{CODE:x} 10 run\n"), 4321, 0)
            self.assert_named(self.recording((5, 0)), {"run": 1})

    @unittest.skipIf(os.geteuid(), "only root can give a file away")
    def test_another_users_map_is_rejected(self):
        os.chown(self.perf_map(f"{CODE:x} 10 run\n"), 4321, 0)
        path = self.write("perf.data", self.recording((5, 0)))
        self.assert_rejected(path, "belongs to another user")
        os.chown(path, 4321, 0)
        self.assert_named(path, {"run": 1})

    def test_a_process_in_a_container_has_its_own_tmp_and_pid(self):
        # /proc is still the host's, so it tells the pid that a recorder would see.
        script = f"mount -t tmpfs none /tmp && echo {CODE:x} 10 inside >/tmp/perf-1.map"
        script += " && read pid rest </proc/self/stat && echo $pid && cat"
        command = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "sh", "-c", script]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(command, **pipes) as outer:
            line = outer.stdout.readline()
            if not line:
                self.skipTest("namespaces are not allowed")
            self.pid = int(line)
            self.assert_named(self.recording((5, 0)), {"inside": 1})


class Names(JitCase):
    def write_recording(self, path, *names):
        """Each name gets one sample. The map is in the scratch directory."""
        self.pid += 1 << 22
        lines = (f"{CODE + 16 * index:x} 10 {name}\n" for index, name in enumerate(names))
        self.write(f"perf-{self.pid}.map", "".join(lines))
        samples = ((5, 16 * index) for index in range(len(names)))
        return ["--debug-dir", ".", self.write(path, self.recording(*samples))]

    def test_the_tiers_of_a_function_share_a_row(self):
        tiers = {
            "JS: f a.js:1:9": [f"JS:{mark}f a.js:1:9" for mark in ("~", "^", "+'", "*", "o*'")],
            "JS: (anonymous) a.js:4": ["LazyCompile:* a.js:4", "InterpretedFunction: a.js:4"],
            "JS: g (b.js:2:1)": ["Baseline: g (b.js:2:1)", "Ion: g (b.js:2:1)"],
            "JS:sum-3": ["JS:sum-3-liftoff", "JS:sum-3-turbofan"],
            "void P::F()": ["void P::F()[QuickJitted]", "void P::F()[OptimizedTier1]"],
            "JS:other": ["JS:other"],
        }
        names = [name for group in tiers.values() for name in group]
        *options, path = self.write_recording("perf.data", *names)
        self.assert_named(path, {row: len(group) for row, group in tiers.items()}, *options)
        self.assert_named(path, dict.fromkeys(names, 1), *options, "--no-demangle")
        for requested, count in ("JS: f a.js:1:9", 5), ("JS:^f a.js:1:9", 1):
            self.assert_named(path, {"JS: f a.js:1:9": count}, *options, "--symbols", requested)
        printed = self.perfx("script", path, *options, "-F", "ip,sym").text.splitlines()
        self.assertEqual([line.split(maxsplit=1)[1] for line in printed], names)

    def test_diff_ignores_line_numbers_and_addresses(self):
        before = ["JS:^f a.js:1:13", "void A$$Lambda$7/0x00007f0c00001000.run()", "B::g(:1x)"]
        after = ["JS:*f a.js:2:13", "void A$$Lambda$12/0x00007f9e34003a00.run()", "B::g(:1x)"]
        options = self.write_recording("a.data", *before) + self.write_recording("b.data", *after)
        self.assertEqual(
            sorted(row["sym"] for row in self.table("diff", *options)),
            ["B::g(:1x)", "JS: f a.js", "void A$$Lambda/.run()"],
        )


class Dumps(JitCase):
    def dump(self, order="<"):
        dump = Jitdump(order)
        dump.load(10, CODE, 32, "first", 1)
        dump.add(2, 15, bytes(24))
        dump.load(20, CODE, 16, "second", 2)
        dump.load(20, CODE + 64, 16, "mover", 3)
        dump.move(30, CODE + 64, CODE + 128, 16, 3)
        return self.write("jit-7.dump", dump)

    def test_code_is_named_by_address_and_time_in_either_byte_order(self):
        samples = [(9, 0), (10, 0), (19, 0), (20, 0), (25, 64), (25, 128), (30, 64), (30, 128)]
        for order in "<>":
            counts, _ = self.report(self.recording(*samples, dump=self.dump(order)))
            self.assertEqual(counts, {None: 3, "first": 2, "second": 1, "mover": 2})

    def test_a_change_of_protection_keeps_the_names_and_exec_drops_them(self):
        recording = self.recording((25, 0), (45, 0), dump=self.dump())
        recording.mmap("//anon", CODE, 0x10000, pid=self.pid, time=22)
        recording.fork(9, self.pid, time=23)
        recording.sample(CODE, pid=9, time=24)
        recording.comm("other", pid=self.pid, time=40, exec=True)
        self.assertEqual(self.report(recording)[0], {"second": 2, None: 1})

    def test_with_another_clock_only_addresses_that_were_used_once_are_named(self):
        recording = self.recording((3, 0), (3, 20), (3, 64), dump=self.dump(), monotonic=False)
        counts, errors = self.report(recording)
        self.assertEqual(counts, {None: 1, "first": 1, "mover": 1})
        self.assertIn("-k mono", errors)

    def test_counter_times_are_converted(self):
        dump = Jitdump(has_counter_times=True)
        dump.load(40, CODE, 16, "first", 1)
        dump.load(80, CODE, 16, "second", 2)
        samples = (129, 0), (130, 0), (159, 0), (160, 0)
        recording = self.recording(*samples, dump=self.write("jit-7.dump", dump), monotonic=False)
        self.assertEqual(self.report(recording)[0], {None: 4})
        # TIME_CONV: nanoseconds = 100 + ticks * 3 / 4
        recording.records.insert(0, recording.framed(79, struct.pack("<3Q", 2, 3, 100)))
        self.assertEqual(self.report(recording)[0], {None: 1, "first": 2, "second": 1})

    def test_each_load_is_annotated_with_its_own_bytes_and_lines(self):
        dump = Jitdump()
        dump.lines(CODE, [(0, 1, b"a.js"), (2, 2, b"a.js")])
        dump.load(10, CODE, 4, "JS:+f a.js:1", 1, code=b"\xff\xc9\x75\xfc")
        dump.load(20, CODE + 16, 3, "JS:*f a.js:1", 2, code=b"\x31\xc0\xc3")
        self.write("a.js", "first line\nsecond line\n")
        for monotonic in True, False:
            how = {"dump": self.write("jit-7.dump", dump), "monotonic": monotonic}
            self.write("perf.data", self.recording((25, 2), (25, 16), **how))
            text = self.perfx("annotate", "-i", "perf.data", "JS: f a.js:1").text
            self.assertRegex(text, rf"a.js:2  second line\n *100.00% \| +{CODE + 2:x}:  jn[ez] ")
            self.assertRegex(text, rf"100.00% \| +{CODE + 16:x}:  xor")

    @needs_timer
    @unittest.skipUnless(os.uname().machine == "x86_64", "the generated code is x86-64")
    def test_unwinding_follows_the_rules_of_code_with_no_frame_pointer(self):
        run_tool("gcc", "-O1", PROGRAMS / "jit.c", "-o", self.dir / "jit")
        for clock in ["-k", "mono"], []:
            record = ["record", "-N", "-e", "cpu-clock:u", "--call-graph", "dwarf,1024", *clock]
            self.perfx(*record, "./jit")
            stacks = self.perfx("convert", "--to", "folded", "perf.data").text.splitlines()
            callers = {tuple(line.split(";")[-3:-1]) for line in stacks if ";spin " in line}
            self.assertEqual(callers, {("main", "generated")})

    def lines(self, dump, *samples):
        self.write("perf.data", self.recording(*samples, dump=self.write("jit-7.dump", dump)))
        return {at: n for at, n in self.counts("perf.data", "srcline").items() if ".js:" in at}

    def test_lines_follow_their_code_with_or_without_space_for_an_elf_header(self):
        for order, bias in ("<", 0), (">", 0), ("<", 0x40):
            dump = Jitdump(order)
            dump.lines(CODE, [(bias, 1, b"a.js"), (bias + 8, 2, b"\xff"), (bias + 99, 7, b"b.js")])
            dump.load(10, CODE, 128, "first", 1)
            dump.move(20, CODE, CODE + 512, 128, 1)
            dump.load(20, CODE, 128, "has no lines", 2)
            samples = (10, 0), (10, 7), (10, 8), (10, 127), (20, 512 + 98), (20, 0)
            self.assertEqual(self.lines(dump, *samples), {"a.js:1": 2, "a.js:2": 2, "b.js:7": 1})

    def test_lines_that_cannot_be_right_are_not_used(self):
        for name, rows in (
            ("JS:^baseline", [(0, 1, b"a.js")]),
            ("past the end", [(0, 1, b"a.js"), (999, 2, b"a.js")]),
            ("freed names", [(0, 1, b"a.js\0\0\0 and the rest")]),
        ):
            dump = Jitdump()
            dump.lines(CODE, rows)
            dump.load(10, CODE, 128, name)
            self.assertEqual(self.lines(dump, (10, 4)), {}, name)

    def test_a_truncated_dump_serves_as_far_as_it_goes(self):
        path = self.dump()
        path.write_bytes(path.read_bytes()[:200])
        self.assert_named(self.recording((25, 0), dump=path), {"first": 1})
        path.write_bytes(b"not a dump")
        self.assert_rejected(self.recording((25, 0), dump=path), "another kind of file")


@needs_timer
@unittest.skipUnless(os.uname().machine == "x86_64", "the generated code is x86-64")
class EndedProcesses(JitCase):
    CONTAINER = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--root=root"]

    def setUp(self):
        super().setUp()
        (self.dir / "root/tmp").mkdir(parents=True)
        run_tool("gcc", "-O1", "-static", PROGRAMS / "jit.c", "-o", self.dir / "root/jit")

    def record_until_exit(self, recorder, command, **how):
        """Attaches to the running JIT, runs it until it is sampled, and waits for both to exit."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0, "cwd": self.dir}
        with subprocess.Popen(command, **pipes, **how) as process:
            if not process.stdout.readline():
                self.skipTest("namespaces are not allowed")
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
            self.pid = int(children or process.pid)
            record = [*recorder, "-q", "-e", "cpu-clock:u", "-m", "2"]
            record += ["-o", "perf.data", "-p", str(self.pid)]
            with subprocess.Popen(record, cwd=self.dir, env=self.get_environment()) as recording:

                def has_sampled_both_functions():
                    self.assertIsNone(recording.poll())
                    process.stdin.write(b"x")
                    process.stdout.readline()
                    names = self.counts("perf.data", "sym", status=None)
                    return {"generated", "spin"} <= set(names)

                with process.stdin:
                    wait_until(has_sampled_both_functions)

    def test_record_keeps_a_containers_map_and_program(self):
        self.record_until_exit([*COMMAND, "record"], [*self.CONTAINER, "/jit", "map"])
        shutil.rmtree(self.dir / "root")
        self.assertLessEqual({"generated", "spin"}, set(self.report("perf.data")[0]))

    def test_the_containers_root_names_a_recording_of_perf(self):
        self.record_until_exit(PERF_RECORD, [*self.CONTAINER, "/jit", "map"])
        self.write("root/tmp/perf-2.map", "1000 10 other process\n")
        self.assertNotIn("generated", self.report("perf.data")[0])
        self.assertIn("generated", self.report("perf.data", "--symfs", "root")[0])

    @unittest.skipIf(os.geteuid(), "only root can run a program as another user")
    def test_record_keeps_the_map_of_another_users_process(self):
        self.dir.chmod(0o755)
        self.record_until_exit([*COMMAND, "record"], ["root/jit", "map"], user=4321)
        Path(f"/tmp/perf-{self.pid}.map").unlink()
        self.assertIn("generated", self.report("perf.data")[0])


@needs_timer
@unittest.skipIf(SANITIZED, "the plain build covers it")
class Runtimes(JitCase):
    """Each runtime compiles synchronously, so load adds no time in the interpreter."""

    def hottest(self, *command):
        options = "-B", "-k", "mono", "-e", "cpu-clock:u", "-o", "perf.data"
        run_tool(*PERF_RECORD, *options, *command, cwd=self.dir)
        for pid in {row["pid"] for row in self.table("report", "perf.data", "--sort", "pid")}:
            path = Path(f"/tmp/perf-{pid.split(':')[0]}.map")
            self.addCleanup(path.unlink, missing_ok=True)
        counts, _ = self.report("perf.data", keys="dso,sym")
        return max((name for name in counts if name.startswith("[JIT]")), key=counts.get)

    def test_node(self):
        text = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }; fib(35)"
        for option in "--perf-prof", "--perf-basic-prof":
            name = self.hottest("node", "--single-threaded", option, "-e", text)
            self.assertRegex(name, r"\[JIT\] tid \d+ JS: fib ")

    def test_java(self):
        text = """class Hot {
            static long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
            public static void main(String[] args) { fib(42); }
        }"""
        options = ["-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
        self.assertIn("Hot.fib(int)", self.hottest("java", *options, self.write("Hot.java", text)))
