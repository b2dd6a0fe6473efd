# SPDX-License-Identifier: GPL-2.0-only
"""What goes wrong around perfx: no crash, no hang, no half result and no older file lost."""

import os
import re
import resource
import signal
import stat
import subprocess
import unittest

import compiled
import recording as r
from harness import COMMAND, DATA, EMULATED, PROGRAMS, SANITIZED, Case, run_tool
from small_inputs import write_small_inputs

DEMO = DATA / "demo.tar.zst"
WRITERS = ["report", "script", "convert --to pprof", "convert --to folded", "convert --to html"]
# These replace their output once it is complete.
SPECIAL_WRITERS = [
    "latency -i spans.data --kallsyms spans.kallsyms --view slow",
    "mem accesses.data",
    "c2c accesses.data",
    "lock --view holders holders.txt",
    "diff counts.data counts.data",
    "diff cpu.pprof cpu.pprof --format json",
    "convert --to html stacks.folded",
    "list sw",
]
# These write it in place, as perf's do.
LOG_WRITERS = ["stat report counts.data", "trace -i calls.data"]
NATIVE = not SANITIZED and not EMULATED
SCARCITY_MESSAGE = "out of memory|[Tt]oo many open files"


class FaultCase(Case):
    def start(self, *args, limits=None, **how):
        def set_limits():
            for limit, value in (limits or {}).items():
                resource.setrlimit(limit, (value, value))

        how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.dir, **how}
        environment = self.get_environment()
        return subprocess.Popen([*COMMAND, *args], env=environment, preexec_fn=set_limits, **how)

    def run_with_failures(self, kind, run_count, *args):
        """Yield a run with no failure, and `run_count` in which one call of `kind` fails."""
        library = self.dir / "scarcity.so"
        if not library.exists():
            run_tool("cc", "-shared", "-fPIC", PROGRAMS / "scarcity.c", "-o", library)

        def run(index):
            variables = {"LD_PRELOAD": str(library), "SCARCE": f"{kind} {index}"}
            return self.perfx(*args, status=None, env=variables)

        complete = run(0)
        self.assertEqual(complete.returncode, 0, complete.errors)
        yield complete
        call_count = int(re.findall(r"calls: (\d+)", complete.errors)[-1])
        yield from map(run, range(call_count, 0, -(call_count // run_count + 1)))

    def assert_all_or_nothing(self, kind, run_count, *args):
        complete, *runs = self.run_with_failures(kind, run_count, *args)
        self.assertTrue(any(done.returncode for done in runs), kind)
        for done in runs:
            if done.returncode:
                self.assertEqual(done.returncode, 1, done.errors)
                self.assertRegex(done.errors, SCARCITY_MESSAGE)
            else:
                self.assertEqual(done.text, complete.text, kind)


class EveryCommand(FaultCase):
    def setUp(self):
        super().setUp()
        write_small_inputs(self)

    def assert_full_disk_keeps(self, names, *args):
        paths = [self.write(name, "older") for name in names]
        listing = sorted(os.listdir(self.dir))
        child = self.start(*args, limits={resource.RLIMIT_FSIZE: 9})
        self.assertIn(b"cannot write", child.communicate()[1])
        self.assertEqual(child.returncode, 1)
        self.assertEqual({path.read_text() for path in paths}, {"older"})
        self.assertEqual(sorted(os.listdir(self.dir)), listing)

    def test_a_full_disk_is_an_error_and_keeps_older_files(self):
        for command in SPECIAL_WRITERS + LOG_WRITERS:
            with self.subTest(command):
                done = self.perfx(*command.split(), "-o", "/dev/full", status=1)
                self.assertIn("No space left", done.errors)
                if command in SPECIAL_WRITERS:
                    self.assert_full_disk_keeps(["out"], *command.split(), "-o", "out")
        pair = "diff", "stacks.folded", "stacks.folded", "--weight", "samples"
        self.assert_full_disk_keeps(["out.html"], *pair, "-o", "out.html")
        for command in pair, SPECIAL_WRITERS[0].split():
            outputs = "-o", "out", "--flamegraph", "out.svg"
            self.assert_full_disk_keeps(["out", "out.svg"], *command, *outputs)

    def test_a_full_disk_keeps_both_files_of_propeller(self):
        program, flags = self.dir / "program", ["-fbasic-block-address-map", "-Wl,--build-id"]
        run_tool("clang-22", "-x", "c", "-", *flags, "-o", program, input="int main() {}")
        self.write("in", compiled.sampled_at(program, [compiled.functions(program)["main"][0]]))
        command = "lbr", "in", "--binary", program, "--format", "propeller", "-o", "p"
        # The limit has room for the linker's file, but not for clang's.
        self.assert_full_disk_keeps(["p_cc_profile.txt", "p_ld_profile.txt"], *command)

    def test_a_closed_pipe_ends_it_quietly(self):
        read_end, write_end = os.pipe()
        os.close(read_end)
        self.addCleanup(os.close, write_end)
        for command in SPECIAL_WRITERS + LOG_WRITERS:
            child = self.start(*command.split(), "-q", "-o", "/dev/stdout", stdout=write_end)
            errors = child.communicate()[1]
            self.assertEqual((errors, child.returncode), (b"", -signal.SIGPIPE), command)

    @unittest.skipUnless(NATIVE, "sanitizers and emulators preload nothing")
    def test_a_failed_allocation_gives_all_or_nothing(self):
        for command in SPECIAL_WRITERS + LOG_WRITERS:
            with self.subTest(command):
                self.assert_all_or_nothing("malloc", 8, *command.split(), "-o", "/dev/stdout")


class Faults(FaultCase):
    def setUp(self):
        super().setUp()
        self.recording = r.Recording()
        self.recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
        self.recording.mmap("/bin/sh", 0x1000, 2**30)
        for n in range(1, 4000):
            ip = 0x1000 + n * n
            self.recording.sample(ip, time=n, chain=[r.IN_USER, ip, ip + 9, ip + 99])
        self.write("perf.data", self.recording)
        self.write("out", "older")

    def assert_untouched(self):
        self.assertEqual((self.dir / "out").read_text(), "older")
        self.assertEqual(sorted(os.listdir(self.dir)), ["out", "perf.data"])

    def test_a_full_disk_keeps_the_older_file(self):
        for writer in WRITERS:
            done = self.perfx(*writer.split(), "-o", "/dev/full", status=1)
            self.assertIn("No space left", done.errors)
            child = self.start(*writer.split(), "-o", "out", limits={resource.RLIMIT_FSIZE: 9})
            self.assertIn(b"cannot write 'out'", child.communicate()[1])
            self.assertEqual(child.returncode, 1)
            self.assert_untouched()

    def test_a_closed_pipe_ends_it_quietly(self):
        with self.start("script") as child:
            child.stdout.read(10)
            child.stdout.close()
            self.assertEqual((child.stderr.read(), child.wait()), (b"", -signal.SIGPIPE))

    def test_a_closed_standard_stream_is_not_reused(self):
        def run(redirection, *args):
            command = "sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *args
            how = {"cwd": self.dir, "env": self.get_environment(), "capture_output": True}
            return subprocess.run(command, **how)

        self.assertIn(b"cannot write 'standard output'", run(">&-", "report", DEMO).stderr)
        self.write("in", "main;parse 1\nno count\nmain;solve 2\n")
        expected = self.perfx("report", "in").text
        self.assertEqual(run("<&- >&- 2>&-", "report", "in", "-o", "out").returncode, 0)
        self.assertEqual((self.dir / "out").read_text(), expected)

    def test_a_signal_keeps_the_older_file(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGKILL:
            with self.start("script", "-i", "-", "-o", "out", stdin=subprocess.PIPE) as child:
                child.stdin.write(self.recording.pipe())
                child.stdin.flush()
                child.send_signal(number)
                self.assertEqual(child.wait(), -number)
            self.assert_untouched()

    def test_output_keeps_its_mode_and_never_replaces_an_input(self):
        os.chmod(self.dir / "out", 0o640)
        self.perfx("report", "-o", "out")
        self.assertEqual(stat.S_IMODE((self.dir / "out").stat().st_mode), 0o640)
        os.symlink("perf.data", self.dir / "link")
        for writer in WRITERS:
            self.assertIn("overwrite", self.perfx(*writer.split(), "-o", "link", status=2).errors)
        self.assertEqual((self.dir / "perf.data").read_bytes(), bytes(self.recording))

    def test_an_input_that_shrinks_is_corruption(self):
        self.recording.round()
        self.recording.records[1:] *= 150
        self.write("perf.data", self.recording)
        with self.start("script", "-j1") as child:
            child.stdout.read(1)
            os.truncate(self.dir / "perf.data", 10**6)
            self.assertIn(b"truncated", child.communicate()[1])
            self.assertEqual(child.returncode, 3)

    def test_an_input_that_grows_is_read_as_it_was(self):
        self.recording.round()
        self.recording.records[1:] *= 30
        for content in self.recording.pipe(), self.perfx("script").stdout * 30:
            path = self.write("growing", content)
            whole = self.perfx("script", "-i", path).stdout
            with self.start("script", "-i", path, "-j1", bufsize=0) as child:
                first = child.stdout.read(1)
                with path.open("ab") as grown:
                    grown.write(content[16:-30])
                self.assertTrue(first + child.communicate()[0] == whole)
                self.assertEqual(child.returncode, 0)

    def build(self):
        program = self.dir / "program"
        run_tool("g++", "-O2", "-g", "-gsplit-dwarf", "-Wl,--build-id", PROGRAMS / "inlines.cc",
                 "-o", program, cwd=self.dir)
        # A small file is read, and only a large one is mapped.
        os.truncate(program, 1 << 20)
        return program, sorted(sum(each) - 1 for each in compiled.functions(program).values())

    def test_a_binary_that_shrinks_is_an_error(self):
        program, addresses = self.build()
        recording = compiled.sampled_at(program, addresses[:1] * 9000 + addresses)
        self.write("perf.data", recording)
        with self.start("script", "-j1", "-F", "+srcline") as child:
            child.stdout.read(1)
            os.truncate(program, 0)
            self.assertIn(b"a binary was truncated", child.communicate()[1])
            self.assertEqual(child.returncode, 1)

    def test_a_fifo_or_a_device_named_as_a_binary_is_not_opened(self):
        os.mkfifo(self.dir / "fifo")
        recording = r.Recording(hostname=os.uname().nodename)
        recording.event()
        for page, path in enumerate([self.dir / "fifo", "/dev/zero", "/dev/stdin"], 1):
            recording.mmap(path, page * 0x1000, 0x1000, build_id=b"x" * 20)
            recording.sample(page * 0x1000)
        names = self.counts(self.write("perf.data", recording), "sym")
        self.assertEqual(sum(count for name, count in names.items() if name[:2] == "0x"), 3)

    @unittest.skipUnless(NATIVE, "sanitizers and emulators need memory and descriptors themselves")
    def test_scarce_memory_or_descriptors_give_all_or_nothing(self):
        whole = self.perfx("report").stdout
        statuses = set()
        for limit, values in (
            (resource.RLIMIT_DATA, [size << 20 for size in (4, 6, 8, 12, 16, 24, 32, 999)]),
            (resource.RLIMIT_NOFILE, range(4, 9)),
        ):
            for value in values:
                self.write("out", "older")
                child = self.start("report", "-o", "out", limits={limit: value})
                errors = child.communicate()[1]
                statuses.add(child.returncode)
                if child.returncode:
                    self.assertRegex(errors.decode(), SCARCITY_MESSAGE)
                    self.assert_untouched()
                else:
                    self.assertEqual((self.dir / "out").read_bytes(), whole)
        self.assertEqual(statuses, {0, 1})

    @unittest.skipUnless(NATIVE, "sanitizers and emulators preload nothing")
    def test_what_a_library_cannot_get_is_no_missing_name(self):
        self.write("perf.data", compiled.sampled_at(*self.build()))
        for kind in "open", "mmap", "malloc":
            self.assert_all_or_nothing(kind, 40, "annotate", "-j1")

    def test_there_may_be_more_inputs_than_the_soft_limit_on_files(self):
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limit)
        del self.recording.records[2:]
        names = [self.write(f"{n}.data", self.recording) for n in range(80)]
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, limit[1]))
        self.assertEqual(self.counts("perf.data", "event", *names), {"cpu-clock": 3999 + 80})
