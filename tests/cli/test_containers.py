# SPDX-License-Identifier: GPL-2.0-only
"""Every form of perf.data, whole and corrupt."""

import gzip
import io
import subprocess
import tarfile

import recording as r
from harness import Case, total

EXPECTED = {("one", "lib.so"): 20, ("two", "[unknown]"): 20}
FLAT = ["report", "--no-children", "--sort", "comm,dso"]


def make(**how):
    recording = r.Recording(**how)
    recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
    recording.comm("one", pid=1)
    recording.comm("two", pid=2)
    recording.mmap("/no/such/lib.so", 0x1000, 0x1000)
    for time in range(40):
        recording.sample(0x1008, pid=1 + time % 2, time=1 + time, chain=[r.IN_USER, 0x1008])
    return recording


class Containers(Case):
    def read(self, content, **how):
        return self.counts(self.write("perf.data", content), "comm,dso", **how)

    def test_files_and_pipes_in_both_byte_orders(self):
        for order in "<>":
            for content in bytes(make(order=order)), make(order=order).pipe():
                self.assertEqual(self.read(content), EXPECTED)
                self.assertEqual(self.counts("-", "comm,dso", stdin=content), EXPECTED)

    def test_the_library_recognizes_every_zstd_frame(self):
        skippable_frame = bytes.fromhex("502a4d18 04000000 00000000")
        packed = subprocess.check_output(["zstd", "-1"], input=bytes(make()))
        self.assertEqual(self.read(skippable_frame + packed), EXPECTED)

    def test_a_list_of_names_is_decoded_like_a_recording(self):
        self.write("perf.data", make())
        for content in gzip.compress(b"one\n"), "one\r\n".encode("utf-16"):
            actual = self.counts("perf.data", "comm", "--comms", "file:///dev/stdin", stdin=content)
            self.assertEqual(actual, {"one": 20})
        self.write("list.gz", gzip.compress(b"one\n")[:-5])
        self.perfx("report", "--comms", "file://list.gz", status=1)

    def test_both_kinds_of_zstd_record(self):
        for kind in 81, 83:
            self.assertEqual(self.read(r.compress(make(), kind)), EXPECTED)
            self.assertEqual(self.read(r.compress(make(), kind).pipe()), EXPECTED)

    def test_older_and_newer_writers(self):
        for size in 64, 136, 256:
            recording = make(attr_size=size)
            recording.records.insert(5, recording.framed(40, bytes(24)))
            recording.records.insert(9, recording.framed(120, bytes(3)))
            recording.features[70] = b"from the future"
            self.assertEqual(self.read(recording), EXPECTED)
        self.assertIn("skipped 2 records and 1 section", self.perfx("report", "-v").errors)

    def test_a_directory_merges_its_files_by_time(self):
        recording = make()
        records, recording.records = recording.records, []
        recording.round()
        recording.features[24] = recording.words([1])
        self.write("threads/data", recording)
        self.write("threads/data.0", b"".join(records[3::2]))
        self.write("threads/data.1", b"".join(records[:3] + records[4::2]))
        self.assertEqual(self.counts("threads", "comm,dso"), EXPECTED)
        self.assertIn("lacks the data.N", self.perfx("report", "threads/data", status=3).errors)

    def test_a_killed_recorder_loses_no_sample(self):
        whole, size = bytes(make()), len(b"".join(make().records))
        start = int.from_bytes(whole[40:48], "little")
        self.assertEqual(self.read(whole[:48] + bytes(8) + whole[56 : start + size], status=3),
                         EXPECTED)
        self.assertIn("killed", self.perfx("report", status=3).errors)

    def test_truncation_keeps_every_complete_sample(self):
        recording = make()
        for whole in bytes(recording), recording.pipe():
            ends = [whole.index(sample) + len(sample) for sample in recording.records[3:]]
            for size in range(1, ends[-1], 83):
                self.write("perf.data", whole[:size])
                rows = self.table(*FLAT, status=3)
                self.assertEqual(total(rows, "samples"), sum(end <= size for end in ends), size)

    def test_a_gzip_file_must_have_its_checksum(self):
        whole, archive = bytes(make()), io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(self.write("perf.data", whole), "perf.data")
        self.assertEqual(self.read(gzip.compress(whole[:99]) + gzip.compress(whole[99:])), EXPECTED)
        for content in whole, archive.getvalue() + bytes(300000):
            packed = gzip.compress(content, compresslevel=0)
            self.assertEqual(self.read(packed + bytes(512)), EXPECTED)
            self.write("perf.data", packed.replace(b"elsewhere", b"somewhere"))
            self.assertIn("incorrect data check", self.perfx("report", status=3).errors)

    def test_a_malformed_sample_is_skipped_and_counted(self):
        recording = make()
        recording.records.insert(7, recording.framed(9, recording.records[7][8:-8]))
        self.assertEqual(self.read(recording, status=3), EXPECTED)
        self.assertIn("skipped 1 malformed record", self.perfx("report", status=3).errors)

    def test_other_things_are_named(self):
        for content, what in (b"\x7fELF\2\1\1\0", "an ELF file"), (b"\0\1\2\3", "binary data"):
            self.assertIn(what, self.perfx("report", self.write("x", content), status=1).errors)
        self.assertIn("directory", self.perfx("report", ".", status=1).errors)
        self.assertIn("No such file", self.perfx("report", "absent", status=1).errors)

    def test_nothing_still_gives_the_header(self):
        header = "comm\tdso\tsamples\tperiod\toverhead\n"
        empty = r.Recording()
        empty.event()
        empty.comm("idle")
        for content, status, reason in (b"", 3, "is empty"), (empty, 0, "no samples"):
            self.write("perf.data", content)
            done = self.perfx(*FLAT, "--format", "tsv", status=status)
            self.assertEqual(done.text, header)
            self.assertIn(reason, done.errors)
