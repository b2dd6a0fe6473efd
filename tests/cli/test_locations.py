# SPDX-License-Identifier: GPL-2.0-only
"""Code that did not run from an ELF file at its recorded path."""

import subprocess
import zipfile

import recording as r
from binaries import BASE, HERE, build_id, link
from harness import PROGRAMS, run_tool
from live import needs_timer
from test_kernel_symbols import KernelCase
from test_symbols import NAMES, LibraryCase, id_path

PAGE = 4096


class Directories(LibraryCase):
    def test_a_file_of_any_name_is_found_by_its_build_id(self):
        image = self.library("-g")
        memfd = "/memfd:embedded (deleted)"
        recording = image.recording(*NAMES, path=memfd, build_id=build_id(image.path))
        self.library(names=["wrong", "unexpected"], name="out/a")
        self.split(image, "out/symbols/x.sym")
        self.move(image.path, "out/deep/er/renamed")
        self.assert_rejected(recording, "no file was found")
        self.assert_named(recording, NAMES, "--debug-dir", "out")

    def test_a_recorded_id_may_be_truncated_or_padded(self):
        for size in 4, 12, 32:
            image = self.library(f"-Wl,--build-id=0x{'a1' * size}")
            recording = image.recording(*NAMES)
            recording.build_id(image.path, build_id(image.path)[:20].ljust(20, b"\0"))
            self.move(image.path, f"[{size}]/{id_path(image)}.debug")
            self.assert_named(recording, NAMES, "--debug-dir", f"[{size}]")

    def test_an_unpacked_perf_archive_is_a_symfs(self):
        image, recording = self.recorded()
        run_tool("perf", "--buildid-dir", self.dir / "x", "buildid-cache", "--add", image.path)
        image.path.unlink()
        self.assert_named(recording, NAMES, "--symfs", "x")

    def test_without_a_build_id_a_moved_file_is_used_and_a_copy_is_reported(self):
        image = self.library("-Wl,--build-id=none")
        recording = image.recording(*NAMES, strings=HERE, inode=image.inode, pid=1 << 22)
        path = self.write("perf.data", recording)
        self.write("copies/libx.so", image.path.read_bytes())
        self.move(image.path, "moved/libx.so")
        self.assert_named(path, NAMES, "--debug-dir", "moved")
        self.assert_rejected(path, "'copies/libx.so' cannot be verified", "--debug-dir", "copies")

    def test_without_a_build_id_only_the_unstripped_copy_gives_names(self):
        flag = "-Wl,--build-id=none"
        image = self.library(flag, name="unstripped/libx.so")
        other = self.library(flag, "-O1", "-fno-inline", name="other/libx.so")
        stripped = self.dir / "libx.so"
        run_tool("strip", "-o", stripped, image.path)
        path = self.write("perf.data", image.recording(*NAMES, strings=HERE, path=stripped))
        self.assert_named(path, NAMES, "--debug-dir", "unstripped")
        self.assertNotIn("inner", self.report(path, "--debug-dir", other.path.parent)[0])

    def test_a_file_with_no_program_headers_is_placed_by_its_sections(self):
        image, recording = self.recorded()
        data = bytearray(image.path.read_bytes())
        data[32:40], data[54:58] = bytes(8), bytes(4)
        image.path.write_bytes(data)
        self.assert_named(recording, NAMES)


class Modules(KernelCase):
    def test_annotate_says_that_the_trees_module_was_rebuilt(self):
        vmlinux = self.vmlinux()
        path = self.write("perf.data", self.recording(vmlinux, self.module()))
        self.module(text="nop\n")
        options = ["--kallsyms", self.kallsyms(vmlinux), "--kernel-build", "tree"]
        errors = self.perfx("annotate", "-i", path, *options, "probe", status=1).errors
        self.assertIn("'tree/drivers/my-disk.ko' has another build-id", errors)


class ZipFiles(LibraryCase):
    def pack(self, *paths):
        """Writes base.apk with page-aligned members, and returns their offsets."""
        offsets = []
        with zipfile.ZipFile(self.dir / "base.apk", "w") as apk:
            apk.writestr("classes.dex", "x" * 999, zipfile.ZIP_DEFLATED)
            for path in paths:
                member = zipfile.ZipInfo(f"lib/{path.name}")
                padding = -(apk.fp.tell() + 30 + len(member.filename) + 4) % PAGE
                member.extra = b"\x35\xd9" + padding.to_bytes(2, "little") + bytes(padding)
                offsets.append(apk.fp.tell() + 30 + len(member.filename) + len(member.extra))
                apk.writestr(member, path.read_bytes())
        return offsets

    def test_each_member_has_its_own_names_and_lines_in_an_archive_too(self):
        images = [
            self.library("-g", names=[name], name=f"lib{name}.so", base=BASE + (index << 20))
            for index, name in enumerate(["first", "second"])
        ]
        recording = r.Recording(**HERE)
        recording.event()
        for image, offset in zip(images, self.pack(*(image.path for image in images))):
            start = image.base + image.code.address
            recording.mmap(self.dir / "base.apk", start, 2 * PAGE, offset + image.code.offset)
            recording.sample(image.at(image.path.stem[3:]), time=10)
        expected = {"base.apk first first": 1, "base.apk second second": 1}
        self.assert_named(recording, expected, keys="dso,sym,inline")
        self.perfx("archive", "perf.data", "-o", "out.tar")
        (self.dir / "base.apk").unlink()
        self.assert_named("out.tar", expected, keys="dso,sym,inline")

    def test_simpleperf_names_the_member(self):
        image = self.library()
        self.pack(image.path)
        path = "/base.apk!/lib/libx.so"
        recording = image.recording(*NAMES, path=path, build_id=build_id(image.path))
        self.assert_named(recording, NAMES, "--symfs", ".")

    @needs_timer
    def test_record_keeps_a_member_whose_zip_file_is_deleted(self):
        text = "void spin(void) { for (volatile int i = 0; i < 50000000; i++); }"
        (offset,) = self.pack(link(self.dir / "libx.so", text))
        loader = f"""#include <fcntl.h>
            #include <sys/mman.h>
            int main(void) {{
                int fd = open("base.apk", O_RDONLY);
                void (*spin)(void) = mmap(0, 4096, 5, MAP_PRIVATE, fd, {offset + PAGE});
                spin();
            }}"""
        run_tool("gcc", "-x", "c", "-", "-o", self.dir / "loader", input=loader)
        self.perfx("record", "-e", "cpu-clock:u", "./loader")
        (self.dir / "base.apk").unlink()
        counts = self.report("perf.data")[0]
        self.assertEqual(max(counts, key=counts.get), "spin")


@needs_timer
class HugePages(LibraryCase):
    def test_a_library_keeps_its_names_whenever_its_code_was_moved(self):
        text = "void spin(void) { for (volatile long i = 0; i < COUNT; i++); }"
        flags = ["-Wl,-z,max-page-size=0x200000,-z,separate-code"]
        short = link(self.dir / "libshort.so", text, "-DCOUNT=50000000", *flags)
        endless = link(self.dir / "libendless.so", text, "-DCOUNT=1L<<40", *flags)
        run_tool("gcc", PROGRAMS / "huge-text.c", "-o", self.dir / "loader")
        record = ["record", "-N", "-e", "cpu-clock:u", "-o"]
        self.perfx(*record, "started.data", "./loader", short)
        with subprocess.Popen([self.dir / "loader", endless], stdout=subprocess.PIPE) as process:
            try:
                process.stdout.readline()
                self.perfx(*record, "attached.data", "-p", process.pid, *wait_for_cpu(process.pid))
            finally:
                process.kill()
        for path, library in ("started.data", short), ("attached.data", endless):
            counts = self.report(path, keys="dso,sym")[0]
            self.assertEqual(max(counts, key=counts.get), f"{library.name} spin")


def wait_for_cpu(pid):
    """A command that exits once the process has had 3 more clock ticks of user time."""
    ticks = f"$(cut -d' ' -f14 /proc/{pid}/stat)"
    script = f"end=$(({ticks} + 3)); while [ {ticks} -lt $end ]; do sleep 0.02; done"
    return ["--", "sh", "-c", script]
