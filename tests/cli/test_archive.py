# SPDX-License-Identifier: GPL-2.0-only
"""perfx archive, and reading archives on a machine with none of the binaries."""

import io
import os
import random
import shutil
import tarfile

import recording as r
from binaries import HERE, Image, addresses, build_id, link, source
from harness import run_tool
from jitdump import CODE, Jitdump, jit_recording
from test_kernel_symbols import NAMES as KERNEL_NAMES
from test_kernel_symbols import GUEST_KERNEL, SLIDE, KernelCase

NAMES = {"outer": 1, "inner": 2}


class Archives(KernelCase):
    def library(self, *flags, name="bin/libx.so", names=NAMES):
        return Image(link(self.dir / name, source(*names), *flags))

    def archive(self, recording, *args, name="out.tar.gz", **how):
        if isinstance(recording, r.Recording):
            recording = self.write("perf.data", recording)
        self.perfx("archive", "-i", recording, "-o", name, *args, **how)
        return self.dir / name

    def members(self, path):
        with tarfile.open(path) as tar:
            return {member.name: tar.extractfile(member).read() for member in tar}

    def tar(self, members):
        with tarfile.open(self.dir / "made.tar", "w") as tar:
            for name, data in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
        return self.dir / "made.tar"

    def test_the_report_is_the_same_after_the_binaries_are_deleted(self):
        for flags in "-Wl,--build-id", "-Wl,--build-id=none":
            image = self.library("-g", flags)
            run_tool("objcopy", "--only-keep-debug", image.path, self.dir / "bin/x.debug")
            run_tool("objcopy", "-S", f"--add-gnu-debuglink={self.dir}/bin/x.debug", image.path)
            path = self.archive(image.recording(*NAMES, strings=HERE), name="out.tar.zst")
            expected = self.report("perf.data", keys="dso,sym,srcline")
            self.assertRegex(" ".join(expected[0]), r"libx.so inner \S+:1")
            shutil.rmtree(self.dir / "bin")
            self.assertEqual(self.report(path, keys="dso,sym,srcline"), expected)
            self.assert_named("-", NAMES, stdin=path.read_bytes())
            self.assertIn("perf.data\n", run_tool("tar", "-tf", path))

    def test_it_is_private_and_has_the_recording_as_it_was_even_from_a_pipe(self):
        image = self.library()
        data = image.recording(*NAMES, build_id=build_id(image.path)).pipe()
        path = self.archive("-", stdin=data)
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.members(path)["perf.data"], data)
        image.path.unlink()
        self.assert_named(path, NAMES)

    def test_a_changed_byte_is_noticed(self):
        recording, noise = r.Recording(), random.Random(1).randbytes(60000)
        recording.event(fields=r.DEFAULT_FIELDS | r.RAW)
        recording.sample(0x1000, raw=noise)
        actual = self.archive(recording, name="out.tar.zst").read_bytes()
        # The checksum of this one lies far behind the end of the archive.
        padded = self.tar({"perf.data": bytes(recording)})
        os.truncate(padded, 2**20)
        run_tool("zstd", padded)
        for packed in actual, (self.dir / "made.tar.zst").read_bytes():
            self.perfx("report", "-i", "-", stdin=packed)
            changed = packed.replace(noise[30000:30016], bytes(16))
            done = self.perfx("report", "-i", "-", stdin=changed, status=None)
            self.assertIn("checksum", done.errors)
            self.assertIn(done.returncode, (1, 3))

    def test_a_directory_recording(self):
        image = self.library()
        recording = image.recording(*NAMES, build_id=build_id(image.path))
        self.write("dir/data.0", recording.records.pop())
        self.write("dir/data", recording)
        path = self.archive("dir")
        image.path.unlink()
        self.assert_named(path, NAMES)

    def test_it_holds_only_verified_files_that_samples_hit(self):
        hit, idle, stale = (
            self.library(name=f"{n}.so", names=[n]) for n in ("hit", "idle", "stale")
        )
        recording = hit.recording("hit", strings=HERE)
        idle.map(recording, pid=2)
        stale.map(recording, pid=3, build_id=b"another")
        recording.sample(stale.at("stale"), pid=3)
        for pid, name in enumerate(["secret", "jit-1.dump"], 4):
            recording.mmap(self.write(name, "a password"), CODE, 4096, pid=pid)
            recording.sample(CODE, pid=pid)
        self.assertEqual(
            set(self.members(self.archive(recording))),
            {"perf.data", "perfx-archive", f"symbols/hit.so/{build_id(hit.path).hex()}/elf"},
        )

    def test_it_has_the_kernel_symbols_that_were_hit_and_with_inlines_their_files(self):
        vmlinux = self.vmlinux(names=["head", "schedule", "unused", "vfs_read"])
        recording, args = self.recording(vmlinux, self.module()), ["--kernel-build", "tree"]
        small = self.archive(recording, *args, "--no-inline", name="small.tar.xz")
        whole = self.archive(recording, *args, "--kernel-files", "full")
        shutil.rmtree(self.dir / "tree")
        for path, nr_files in (small, 0), (whole, 2):
            self.assert_named(path, KERNEL_NAMES)
            self.assertEqual(sum(name.endswith("/elf") for name in self.members(path)), nr_files)
        self.assertNotIn(b"unused", b"".join(self.members(small).values()))

    def test_a_return_address_at_the_start_of_a_function_keeps_its_name(self):
        vmlinux = self.vmlinux(names=["head", "__pfx_schedule", "schedule"])
        recording = self.recording(vmlinux, names={})
        recording.events.clear()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
        head, schedule = (addresses(vmlinux)[name] + SLIDE for name in ("head", "schedule"))
        recording.sample(head, mode=r.KERNEL, chain=[r.IN_KERNEL, head, schedule])
        path = self.archive(recording, "--vmlinux", vmlinux)
        self.assertIn(" schedule+0x0 ", self.perfx("script", path).text)

    def test_it_has_a_guests_symbols(self):
        guest = self.vmlinux()
        recording = self.recording(guest, names={})
        recording.sample(addresses(guest)["schedule"], mode=GUEST_KERNEL)
        path = self.archive(recording, "--guestvmlinux", guest, "--no-inline")
        self.assert_named(path, {"schedule": 1})

    def test_jit_code_travels_without_what_else_its_map_held(self):
        dump = Jitdump()
        dump.load(5, CODE + 32, 16, "dumped")
        recording = jit_recording(77, self.write("jit/jit-77.dump", dump), strings={})
        self.write("jit/perf-77.map", f"{CODE:x} 10 mapped\na password\n")
        recording.sample(CODE, pid=77, time=9)
        recording.sample(CODE + 32, pid=77, time=9)
        path = self.archive(recording, "--debug-dir", "jit")
        shutil.rmtree(self.dir / "jit")
        self.assert_named(path, {"mapped": 1, "dumped": 1})
        self.assertNotIn(b"password", b"".join(self.members(path).values()))

    def test_a_binary_that_was_stale_when_archived_stays_so(self):
        image = self.library()
        os.utime(self.write("perf.data", image.recording(*NAMES, strings=HERE)), (9, 9))
        self.assert_rejected(self.archive("perf.data"), "has changed since")

    def test_a_tarball_of_perf_archive_is_a_source_of_symbols(self):
        image = self.library()
        recording = image.recording(*NAMES)
        recording.build_id(image.path, build_id(image.path))
        home = {"env": {**os.environ, "HOME": self.dir}, "cwd": self.dir}
        run_tool("perf", "buildid-cache", "--add", image.path, **home)
        run_tool("tar", "-cjf", "perf.symbols.tar.bz2", "-C", ".debug", ".", **home)
        shutil.rmtree(self.dir / ".debug")
        image.path.unlink()
        for option in "--symfs", "--debug-dir":
            self.assert_named(recording, NAMES, option, "perf.symbols.tar.bz2")
        run_tool("tar", "-cjf", "perf.all.tar.bz2", "perf.data", "perf.symbols.tar.bz2", **home)
        self.assert_named("perf.all.tar.bz2", NAMES)

    def test_members_are_verified_and_never_unpacked(self):
        image = self.library()
        members = self.members(self.archive(image.recording(*NAMES, build_id=build_id(image.path))))
        (name,) = (name for name in members if name.endswith("/elf"))
        members[name] = self.library(names=["wrong", "unexpected"]).path.read_bytes()
        image.path.unlink()
        path = self.tar({**members, f"{self.dir}/absolute": b"x", "relative": b"x"})
        before = set(self.dir.iterdir())
        self.assert_rejected(path, "has another build-id")
        self.assertEqual(set(self.dir.iterdir()), before)

    def test_a_newer_version_is_rejected_and_a_missing_member_is_corruption(self):
        members = self.members(self.archive(self.library().recording(*NAMES, strings=HERE)))
        self.assertTrue(members["perfx-archive"].startswith(b"perfx-archive 1\n"))
        newer = self.tar({**members, "perfx-archive": b"perfx-archive 2\n"})
        self.assertIn("only a newer perfx", self.perfx("report", newer, status=1).errors)
        incomplete = self.tar({name: members[name] for name in ("perf.data", "perfx-archive")})
        self.assertIn("lacks its member", self.perfx("report", incomplete, status=3).errors)

    def test_usage(self):
        path = self.write("perf.data", self.library().recording(*NAMES))
        for args, words in (
            ([], "name the archive"),
            (["-o", path], "refusing to overwrite"),
            ([path, "-o", "two.tar.gz"], "holds one recording"),
        ):
            self.assertIn(words, self.perfx("archive", path, *args, status=2).errors)
