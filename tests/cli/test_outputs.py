# SPDX-License-Identifier: GPL-2.0-only
"""An output never costs data that the user had, and holds no secret by default."""

import gzip
import os
import subprocess
import tarfile
import unittest

import recording as r
from binaries import Image, build_id, link, source
from harness import COMMAND, Case

TEXT = "app 7 1.000000: 1 cpu-clock: 1010 f (/bin/app)\n"
COMMAND_LINE_FEATURE = 11


def make_recording(ip=0x1010, sample_count=1, command_line=()):
    recording = r.Recording()
    recording.event()
    words = b"".join(map(recording.string, command_line))
    recording.features[COMMAND_LINE_FEATURE] = recording.pack("I", len(command_line)) + words
    recording.sample(ip)
    recording.records[-1] *= sample_count
    return recording


class Overwriting(Case):
    def assert_kept(self, path, *args, status=2):
        content = path.read_bytes()
        self.perfx(*args, "-o", path, status=status)
        self.assertEqual(path.read_bytes(), content)

    def test_no_file_that_is_read_is_replaced(self):
        text, names = self.write("in.txt", TEXT), self.write("names", "f\n")
        kallsyms = self.write("kallsyms", "ffffffff81000000 T _text\n")
        self.assert_kept(text, "report", text)
        self.assert_kept(names, "report", text, "-S", f"file://{names}")
        self.assert_kept(kallsyms, "report", text, "--kallsyms", kallsyms)

    def test_no_binary_and_no_recording_is_replaced(self):
        image = Image(link(self.dir / "libx.so", source("outer")))
        data = self.write("perf.data", image.recording("outer", build_id=build_id(image.path)))
        self.assert_kept(image.path, "report", data)
        self.assert_kept(self.write("other.data", make_recording()), "report", data)

    def test_a_source_that_annotate_shows_is_not_replaced(self):
        path = self.write("x.c", source("outer"))
        image = Image(link(self.dir / "libx.so", f'#include "{path}"\n', "-g"))
        data = self.write("perf.data", image.recording("outer", build_id=build_id(image.path)))
        self.assert_kept(path, "annotate", "-i", data, "outer")

    def test_an_empty_input_leaves_the_older_output(self):
        older = self.write("out.folded", "app;f 1\n")
        self.assert_kept(older, "convert", self.write("empty", ""), status=3)

    @unittest.skipIf(os.geteuid(), "only root can give a file away")
    def test_an_output_keeps_its_owner_and_mode(self):
        path = self.write("out.folded", "old\n")
        os.chown(path, 1234, 5678)
        path.chmod(0o640)
        self.perfx("convert", self.write("in.txt", TEXT), "-o", path)
        status = path.stat()
        self.assertEqual((status.st_uid, status.st_gid), (1234, 5678))
        self.assertEqual(status.st_mode & 0o777, 0o640)
        self.assertEqual(path.read_text(), "app;f 1\n")

    def test_an_input_that_is_overwritten_while_it_is_read_fails(self):
        for args in ["script", "-F", "ip"], ["archive", "-o", "-"]:
            path = self.write("perf.data", self.make_incompressible(0))
            command = [*COMMAND, *args, "-q", "-j1", "-i", path]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            with subprocess.Popen(command, **pipes) as process:
                process.stdout.read(100)
                with path.open("r+b") as file:
                    file.write(bytes(self.make_incompressible(1)))
                errors = process.communicate()[1].decode()
            self.assertEqual(process.returncode, 1, errors)
            self.assertIn("perf.data", errors)

    def make_incompressible(self, seed):
        recording = r.Recording()
        recording.event(fields=r.IP | r.RAW)
        for index in range(40000):
            recording.sample(index * 2 + seed << 40, raw=os.urandom(68))
        return recording


class Privacy(Case):
    def test_a_page_or_profile_has_the_workloads_arguments_only_on_request(self):
        for options in ["-F", "99", "-g"], ["-e", "cycles", "--"]:
            words = ["perf", "record", *options, "./server", "--password=canary"]
            self.write("perf.data", make_recording(command_line=words))
            for name, decode in ("html", bytes), ("pprof", gzip.decompress):
                result = decode(self.perfx("convert", "--to", name).stdout)
                self.assertIn(" ".join(words[:-1]).encode(), result)
                self.assertNotIn(b"canary", result)
                result = decode(self.perfx("convert", "--to", name, "--workload-args").stdout)
                self.assertIn(b"--password=canary", result)

    def test_an_archive_refuses_a_filter(self):
        self.write("perf.data", make_recording())
        self.assertIn("--pid", self.perfx("archive", "--pid", 1, "-o", "a.tar", status=2).errors)

    def test_an_archive_has_no_stack_that_was_not_unwound(self):
        for order in "<>":
            recording = r.Recording(order)
            recording.event(fields=r.DEFAULT_FIELDS | r.STACK_USER)
            recording.sample(0x1010, stack=b"TOKEN=canary\0\0\0\0")
            for data in bytes(recording), recording.pipe():
                for options, secret in ([], bytes(12)), (["--keep-stacks"], b"TOKEN=canary"):
                    self.perfx("archive", self.write("in", data), "-o", "a.tar", *options)
                    with tarfile.open(self.dir / "a.tar") as tar:
                        copy = tar.extractfile("perf.data").read()
                    self.assertEqual(copy, data.replace(b"TOKEN=canary", secret))

    def test_a_name_is_no_formula_and_does_not_reorder_a_line(self):
        names = ["=1+1", "+a", "-b", "@c", '"d', "-5", "e\u202ef"]
        path = self.write("in.txt", "".join(TEXT.replace("app 7", f"{n}   77") for n in names))
        expected = {r"\x3d1+1", r"\x2ba", r"\x2db", r"\x40c", r"\x22d", "-5", r"e\xe2\x80\xaef"}
        self.assertEqual(set(self.counts(path, "comm")), expected)
        self.assertNotIn("\u202e", self.perfx("report", path).text)


class Summary(Case):
    def test_a_name_that_matches_nothing_is_reported(self):
        path = self.write("in.txt", TEXT + TEXT.replace(" f ", " g "))
        self.assertEqual(self.counts(path, "sym", "-S", "f , g"), {"f": 1, "g": 1})
        errors = self.perfx("report", path, "-S", "f,typo").errors
        self.assertEqual(errors, "perfx: no sample matches 'typo' of --symbols\n")

    def test_a_field_that_was_not_recorded_is_absent(self):
        path = self.write("perf.data", make_recording())
        keys = "weight ins_lat mem symbol_daddr phys_daddr data_page_size code_page_size"
        for key in keys.split():
            self.assertEqual(self.counts(path, key), {"-": 1})

    def test_a_value_of_a_formats_option_is_no_option(self):
        path = self.write("in.txt", TEXT)
        for title in "-j8 build", "--to=folded":
            self.perfx("convert", "--title", title, "-o", "a.svg", path)
            self.assertIn(f">{title}<", (self.dir / "a.svg").read_text())

    def record_chains(self, *paths):
        """Each of 100 samples has a frame in each of the binaries, the leaf first."""
        recording = r.Recording()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
        chain = [index << 20 for index in range(1, len(paths) + 1)]
        for path, start in zip(paths, chain, strict=True):
            recording.mmap(path, start - 16, 4096)
        recording.sample(chain[0], chain=[r.IN_USER, *chain, 3])
        recording.records[-1] *= 100
        return self.write("perf.data", recording)

    def test_stacks_that_end_in_a_library_are_reported(self):
        expected = "of the stacks are truncated: their frame pointers end in '/libwalk.so.1'"
        path = self.record_chains("/app", "/libwalk.so.1")
        self.assertIn(expected, self.perfx("report", path).errors)
        path = self.record_chains("/libwalk.so.1", "/app", "/libc.so.6")
        self.assertNotIn("truncated", self.perfx("report", path).errors)

    def test_jit_callers_with_no_name_are_reported(self):
        errors = self.perfx("report", self.record_chains("/app", "//anon", "/app")).errors
        self.assertRegex(errors, "100.00% .* have a caller with no name in .*perf-1.map")

    def test_several_inputs_share_one_line_for_a_binary(self):
        path = self.record_chains("/app")
        errors = self.perfx("report", path, self.write("b", path.read_bytes())).errors
        self.assertEqual(errors.count("no name in '/app'"), 1)
        self.assertIn("100.00% of the samples have no name in '/app'", errors)
