# SPDX-License-Identifier: GPL-2.0-only
"""Names from ELF files: where the files are found, and which of them are trusted."""

import fcntl
import http.server
import os
import re
import shutil
import socket
import struct
import subprocess
import threading
import time
import unittest

import recording as r
from binaries import BASE, HERE, Image, SymbolCase, build_id, link, segments, source
from harness import EMULATED, USE_LLD, run_tool

NAMES = {"outer": 1, "inner": 2}
HUGE = 2 << 20
FS_IOC_GETVERSION = 0x80087601


class LibraryCase(SymbolCase):
    def library(self, *flags, names=NAMES, name="lib/libx.so", **how):
        return Image(link(self.dir / name, source(*names), *flags), **how)

    def recorded(self, *flags, **how):
        """A library, and a recording with its build-id in the map."""
        image = self.library(*flags, **how)
        return image, image.recording(*NAMES, build_id=build_id(image.path)[:20])

    def move(self, path, to):
        (self.dir / to).parent.mkdir(parents=True, exist_ok=True)
        return shutil.move(path, self.dir / to)

    def split(self, image, to, *flags):
        (self.dir / to).parent.mkdir(parents=True, exist_ok=True)
        run_tool("objcopy", "--only-keep-debug", image.path, self.dir / to)
        run_tool("objcopy", "--strip-all", *flags, image.path)


def id_path(image):
    text = build_id(image.path).hex()
    return f".build-id/{text[:2]}/{text[2:]}"


class Tables(LibraryCase):
    def test_every_linker_and_page_size(self):
        for flags, page in [(USE_LLD, 4096), (["-Wl,-z,max-page-size=65536"], 65536)]:
            self.assert_named(self.recorded(*flags, page=page)[1], NAMES)

    def test_plt_stubs_have_the_names_that_objdump_gives(self):
        text = (
            "int a(void), b(void); void *keep(void) { return b; } int f(void) { return a() + b(); }"
        )
        for flags in [], ["-fcf-protection", "-Wl,-z,ibtplt,-z,now"], USE_LLD:
            image = Image(link(self.dir / "plt.so", text, *flags))
            stubs = re.findall(r"^(\w+) <(\w+@plt)>:", run_tool("objdump", "-d", image.path), re.M)
            image.symbols = {name: int(address, 16) for address, name in stubs}
            recording = image.recording("a@plt", "b@plt", build_id=build_id(image.path))
            self.assert_named(recording, {"a@plt": 1, "b@plt": 2})

    def test_cpp_and_rust_names_are_demangled(self):
        names = {
            "_ZN4shop4Cart3addEi": "shop::Cart::add(int)",
            "_ZN4core3ptr13drop_in_place17h0123456789abcdefE": "core::ptr::drop_in_place",
            "_RNvCs1234_7mycrate3run": "mycrate::run",
            "i": "i",
            f"_Z1fI{'3Box' * 400}Evv": f"void f<{', '.join(['Box'] * 400)}>()",
            f"_Z1f{'P' * 8000}i": f"_Z1f{'P' * 8000}i",
        }
        image = self.library(names=list(names))
        recording = image.recording(*names, build_id=build_id(image.path))
        self.assert_named(recording, dict(zip(names.values(), range(1, 7))))
        self.assert_named(recording, dict(zip(names, range(1, 7))), "--no-demangle")

    def test_a_stripped_function_does_not_get_an_adjacent_name(self):
        image = self.library(names=["outer", "inner"])
        recording = image.recording(*NAMES, build_id=build_id(image.path))
        run_tool("strip", image.path)
        counts, errors = self.report(recording)
        self.assertEqual(counts, {"outer": 1, None: 2})
        self.assertRegex(
            errors, r"66\.67% of the samples have no name in '.*libx.so': it is stripped"
        )

    def test_variables_are_named_in_data_and_in_the_zeroed_pages_after_it(self):
        text = "int set[9] = { 1 }; char zeroed[99999]; int f(void) { return 0; }"
        image = Image(link(self.dir / "data.so", text))
        data, recording = segments(image.path)[-1], r.Recording()
        recording.event(fields=r.DEFAULT_FIELDS | r.ADDR | r.DATA_SRC)
        image.map(recording, build_id=build_id(image.path))
        start, anonymous = data.address & ~4095, (image.symbols["zeroed"] + 4095) & ~4095
        identity = {"build_id": build_id(image.path), "prot": 3}
        recording.mmap(image.path, BASE + start, anonymous - start, data.offset & ~4095, **identity)
        recording.mmap("//anon", BASE + anonymous, 0x20000, prot=3)
        recording.sample(image.at("f"), addr=image.at("set") + 3)
        recording.sample(image.at("f"), addr=image.at("zeroed") + 0xFFFF)
        counts, _ = self.report(recording, "--mem-mode", keys="symbol_daddr")
        self.assertEqual(counts, {"set+0x4": 1, "zeroed+0x10000": 1})


class Finding(LibraryCase):
    def test_symfs_serves_another_machines_recording_with_no_build_ids(self):
        image = self.library()
        recording = image.recording(*NAMES, path="/opt/libx.so")
        self.move(image.path, "root/opt/libx.so")
        self.assert_rejected(recording, "no file was found")
        self.assert_named(recording, NAMES, "--symfs", "root")

    def test_perfs_cache_keeps_a_deleted_binary(self):
        image, recording = self.recorded()
        run_tool("perf", "buildid-cache", "--add", image.path, env={**os.environ, "HOME": self.dir})
        image.path.unlink()
        self.assert_named(recording, NAMES)

    def test_a_debug_file_is_found_by_an_id_of_any_length(self):
        for digits in 8, 16, 40, 64:
            image, recording = self.recorded("-g", "-Wl,--build-id=0x" + "a7" * (digits // 2))
            self.split(image, f"debug/{id_path(image)}.debug")
            self.assert_named(recording, NAMES, "--debug-dir", "debug")

    def test_an_old_recorder_pads_a_short_id(self):
        image = self.library("-Wl,--build-id=md5")
        recording = image.recording(*NAMES)
        recording.build_id(image.path, build_id(image.path).ljust(20, b"\0"))
        self.move(image.path, f"debug/{id_path(image)}")
        self.assert_named(recording, NAMES, "--debug-dir", "debug")

    def test_a_debug_file_serves_alone(self):
        for flags in ["-fuse-ld=bfd"], USE_LLD:
            image, recording = self.recorded("-g", *flags)
            self.split(image, f"debug/{id_path(image)}.debug")
            image.path.unlink()
            self.assert_named(recording, NAMES, "--debug-dir", "debug")

    def test_a_debug_link_is_followed_only_to_the_file_with_its_checksum(self):
        image = self.library("-g", "-Wl,--build-id=none")
        debug = self.dir / "lib/.debug/x.dbg"
        self.split(image, debug, f"--add-gnu-debuglink={debug}")
        recording = image.recording(*NAMES, strings=HERE)
        self.assert_named(recording, NAMES)
        debug.write_bytes(debug.read_bytes().replace(b"inner", b"wrong"))
        self.assertEqual(self.report(recording)[0], {"outer": 1, None: 2})

    def test_mini_debug_info_adds_the_static_functions(self):
        image, recording = self.recorded()
        run_tool("objcopy", "--only-keep-debug", image.path, self.dir / "all")
        run_tool(
            "objcopy", "--strip-all", "--keep-symbol=inner", self.dir / "all", self.dir / "mini"
        )
        run_tool("xz", self.dir / "mini")
        run_tool("objcopy", "-S", f"--add-section=.gnu_debugdata={self.dir}/mini.xz", image.path)
        self.assert_named(recording, NAMES)

    def test_a_running_process_shows_its_deleted_program(self):
        text = source(*NAMES) + "int getchar(void); int main(void) { return getchar() == 1; }"
        run_tool("gcc", "-x", "c", "-", "-Wl,--build-id", "-o", self.dir / "gone", input=text)
        image, identity = Image(self.dir / "gone"), build_id(self.dir / "gone")
        with subprocess.Popen([image.path], stdin=subprocess.PIPE) as process:
            image.path.unlink()
            how = {"path": f"{image.path} (deleted)", "pid": process.pid, "strings": HERE}
            self.assert_named(image.recording(*NAMES, inode=image.inode, **how), NAMES)
            self.assert_named(image.recording(*NAMES, build_id=identity, **how), NAMES)

    def test_a_path_that_is_no_regular_file_is_not_opened(self):
        os.mkfifo(self.dir / "fifo")
        recording = self.library().recording(*NAMES, path=self.dir / "fifo", strings=HERE)
        self.assert_rejected(recording, "another kind of file")

    def test_a_missing_option_value_is_an_error(self):
        path = self.write("perf.data", self.recorded()[1])
        for option in "--symfs", "--debug-dir", "--vmlinux", "--kallsyms", "--kernel-build":
            self.assertIn(
                "'nowhere'", self.perfx("report", path, option, "nowhere", status=1).errors
            )

    def test_buildid_list_shows_the_file_used_or_the_places_searched(self):
        image, recording = self.recorded()
        path, identity = self.write("perf.data", recording), build_id(image.path).hex()
        row = {"build_id": identity, "path": str(image.path), "samples": "3", "role": "code"}
        self.assertEqual(
            self.table("buildid-list", path), [{**row, "status": "used", "file": str(image.path)}]
        )
        self.library(names=["other"])
        rows = self.table("buildid-list", path)
        self.assertEqual(rows[0], {**row, "status": "other-build-id", "file": str(image.path)})
        places = {row["file"]: row["status"] for row in rows}
        self.assertEqual(
            places[f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"], "missing"
        )
        self.assertTrue(
            self.perfx("buildid-list", path).text.startswith(f"{identity} {image.path}\n")
        )


class HugePages(LibraryCase):
    def setUp(self):
        super().setUp()
        names = ["first", "middle", "last"]
        text = "".join(
            f".globl {n}; .type {n}, @function; {n}: .skip {HUGE}; .size {n}, {HUGE}\n"
            for n in names
        )
        path = link(self.dir / "big", text, language="assembler")
        self.image = Image(path, BASE - Image(path).code.address)
        self.identity, self.recording = {"build_id": build_id(path)}, r.Recording()
        self.recording.event()

    def piece(self, index):
        pgoff = self.image.code.offset + index * HUGE
        self.recording.mmap(self.image.path, BASE + index * HUGE, HUGE, pgoff, **self.identity)

    def assert_names(self, *names):
        for name in names:
            self.recording.sample(self.image.at(name), time=10)
        self.assert_named(self.recording, dict.fromkeys(names, 1))

    def test_code_that_is_copied_over_the_program_keeps_its_names(self):
        self.image.map(self.recording, time=1, **self.identity)
        self.recording.mmap("//anon", BASE + HUGE, HUGE, time=2)
        self.assert_names("first", "middle", "last")

    def test_likewise_in_a_later_segment(self):
        for index in range(3):
            self.piece(index)
        self.recording.mmap("//anon", BASE + HUGE, HUGE, time=2)
        self.assert_names("middle")

    def test_likewise_if_that_happened_before_the_recording(self):
        self.recording.mmap("/anon_hugepage (deleted)", BASE, HUGE)
        self.piece(1)
        self.recording.mmap("//anon", BASE + 2 * HUGE, HUGE)
        self.assert_names("first", "middle", "last")

    def test_a_jit_may_take_the_place_of_a_library(self):
        self.image.map(
            self.recording, path=self.move(self.image.path, "libbig.so"), time=1, **self.identity
        )
        self.recording.mmap("//anon", BASE + HUGE, HUGE, time=2)
        self.recording.sample(self.image.at("middle"), time=10)
        self.assert_rejected(self.recording, "--perf-basic-prof")


class Trust(LibraryCase):
    def rebuild(self, image, *flags):
        """The same code under other names, written in place so that the inode stays."""
        other = self.library(*flags, names=["wrong", "unexpected"], name="other.so")
        image.path.write_bytes(other.path.read_bytes())

    def earlier(self, recording):
        """Saves it, and waits for the clock of the file system to move on."""
        path = self.write("perf.data", recording)
        while self.write("tick", "").stat().st_ctime_ns <= path.stat().st_mtime_ns:
            self.write("tick", "x")
        return path

    def test_a_rebuilt_binary_with_a_build_id_gives_no_name_even_if_it_is_named(self):
        image, in_map = self.recorded()
        in_header = image.recording(*NAMES, inode=image.inode, strings=HERE)
        in_header.build_id(image.path, build_id(image.path))
        self.assert_named(in_header, NAMES)
        self.rebuild(image)
        for recording in in_map, in_header:
            self.assert_rejected(recording, "has another build-id")
            self.assert_rejected(recording, "has another build-id", "--symfs", "/")

    def test_a_rebuilt_binary_with_no_build_id_gives_no_name(self):
        image = self.library("-Wl,--build-id=none")
        path = self.earlier(image.recording(*NAMES, inode=image.inode, strings=HERE))
        self.assert_named(path, NAMES)
        self.rebuild(image, "-Wl,--build-id=none")
        self.assert_rejected(path, "has changed since it was recorded")
        os.utime(image.path, (1, 1))
        self.assert_rejected(path, "has changed since it was recorded")

    def test_a_link_made_by_perfs_cache_is_no_change(self):
        image = self.library()
        path = self.earlier(image.recording(*NAMES, inode=image.inode, strings=HERE))
        os.link(image.path, self.dir / "cached")
        self.assert_named(path, NAMES)

    def test_the_wall_clock_outlasts_copying_the_recording(self):
        image = self.library()
        recording = image.recording(*NAMES, inode=image.inode, strings=HERE, time=5)
        for when, is_named in (time.time_ns(), True), (time.time_ns() - 60 * 10**9, False):
            recording.features[29] = recording.pack("IIQQ", 1, 1, when, 1)
            self.assertEqual(self.report(recording)[0], NAMES if is_named else {None: 3})

    def test_in_a_pipe_the_time_since_boot_tells_whether_a_file_is_newer(self):
        image, strings = self.library(), {**HERE, "version": "6.1"}
        for when, counts in (time.monotonic_ns(), NAMES), (time.monotonic_ns() // 2, {None: 3}):
            recording = image.recording(inode=image.inode, strings=strings, time=when)
            for name in "outer", "inner", "inner":
                recording.sample(image.at(name), time=when + 1)
            self.assertEqual(self.report("-", stdin=recording.pipe())[0], counts)

    def test_with_no_build_id_the_host_and_the_inode_must_match(self):
        image = self.library()
        self.assert_rejected(image.recording(*NAMES, inode=image.inode), "another machine")
        self.assert_rejected(image.recording(*NAMES, inode=image.inode + 1, strings=HERE), "inode")

    def test_and_the_generation(self):
        image = self.library()
        try:
            with open(image.path) as file:
                (generation,) = struct.unpack_from(
                    "I", fcntl.ioctl(file, FS_IOC_GETVERSION, bytes(8))
                )
        except OSError:
            self.skipTest("this file system has no generations")
        same = {"inode": image.inode, "strings": HERE}
        self.assert_named(image.recording(*NAMES, generation=generation, **same), NAMES)
        self.assert_rejected(image.recording(*NAMES, generation=generation + 1, **same), "replaced")

    def test_the_files_of_perf_inject_are_younger_than_their_maps(self):
        image = self.library(name="jitted-7-1.so")
        recording = image.recording(*NAMES, inode=image.inode, generation=1, strings=HERE)
        recording.features[29] = recording.pack("IIQQ", 1, 1, time.time_ns() - 60 * 10**9, 1)
        self.assert_named(recording, NAMES)

    def test_an_id_in_the_header_is_valid_only_for_the_last_file_under_its_path(self):
        image = self.library()
        for strings in {}, HERE:
            recording = image.recording("outer", inode=image.inode + 1, strings=strings)
            recording.round()
            image.map(recording, pid=2, time=20, inode=image.inode)
            recording.sample(image.at("inner"), pid=2, time=30)
            recording.build_id(image.path, build_id(image.path))
            self.assertEqual(self.report(recording)[0], {None: 1, "inner": 1})

    def test_nor_for_a_file_that_was_replaced_while_it_ran(self):
        image = self.library()
        recording = image.recording(*NAMES, inode=image.inode + 1, strings=HERE, time=5)
        recording.build_id(image.path, build_id(image.path))
        recording.features[29] = recording.pack("IIQQ", 1, 1, time.time_ns() - 60 * 10**9, 1)
        self.assert_rejected(recording, "replaced")

    def test_a_stale_binary_is_mentioned_even_if_it_has_only_callers(self):
        leaf, caller = self.library(name="leaf.so", base=2 * BASE // 4), self.library()
        recording = r.Recording()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
        leaf.map(recording, build_id=build_id(leaf.path))
        caller.map(recording, build_id=b"another")
        recording.sample(leaf.at("inner"), chain=[r.IN_USER, leaf.at("inner"), caller.at("outer")])
        errors = self.perfx("report", self.write("perf.data", recording)).errors
        self.assertIn(
            f"a caller with no name in '{caller.path}': the file there has another", errors
        )

    def test_callers_are_counted_in_any_number_of_missing_binaries(self):
        leaf, recording = self.library(name="leaf.so"), r.Recording()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
        leaf.map(recording, build_id=build_id(leaf.path))
        for index in range(1, 31):
            recording.mmap(f"/missing/{index}.so", index << 16, 4096)
        for index in [*range(1, 31), *[30] * 70]:
            caller = (index << 16) + 8
            chain = [r.IN_USER, leaf.at("inner"), caller, leaf.at("outer"), caller]
            recording.sample(leaf.at("inner"), chain=chain)
        errors = self.perfx("report", self.write("perf.data", recording)).errors
        self.assertIn("71.00% of the samples have a caller with no name in '/missing/30", errors)

    @unittest.skipIf(EMULATED, "qemu-user has no vdso")
    def test_our_vdso_serves_only_a_recording_of_this_kernel(self):
        for strings, status in (HERE, "used"), ({**HERE, "release": "2.6"}, "other-kernel"):
            recording = r.Recording(**strings)
            recording.event()
            recording.mmap("[vdso]", BASE, 8192)
            rows = self.table("buildid-list", self.write("perf.data", recording))
            self.assertEqual(rows[0]["status"], status)


class Debuginfod(LibraryCase):
    def serve(self, files):
        asked = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                self.send_response(200 if self.path in files else 404)
                self.end_headers()
                self.wfile.write(files.get(self.path, b""))

            def log_message(self, *args):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", asked

    def environment(self, url):
        return {
            "DEBUGINFOD_URLS": url,
            "DEBUGINFOD_CACHE_PATH": f"{self.dir}/cache",
            "no_proxy": "*",
        }

    def test_a_server_is_asked_only_on_request(self):
        image, recording = self.recorded("-g")
        prefix = f"/buildid/{build_id(image.path).hex()}"
        self.split(image, "x.debug")
        files = {"executable": image.path, "debuginfo": self.dir / "x.debug"}
        url, asked = self.serve(
            {f"{prefix}/{kind}": path.read_bytes() for kind, path in files.items()}
        )
        image.path.unlink()
        self.assert_rejected(recording, "no file was found", env=self.environment(url))
        self.assertEqual(asked, [])
        self.assert_named(recording, NAMES, "--debuginfod", env=self.environment(url))
        self.assertEqual(asked, [f"{prefix}/{kind}" for kind in files])

    def test_what_a_server_sends_is_verified(self):
        image, recording = self.recorded()
        path = f"/buildid/{build_id(image.path).hex()}/executable"
        url, _ = self.serve({path: self.library(names=["wrong", "unexpected"]).path.read_bytes()})
        image.path.unlink()
        self.assert_rejected(
            recording, "another build-id", "--debuginfod", env=self.environment(url)
        )

    def listen(self, is_listening):
        """A server that refuses connections, or that accepts them and never replies."""
        server = socket.socket()
        self.addCleanup(server.close)
        server.bind(("127.0.0.1", 0))
        if is_listening:
            server.listen()
        environment = self.environment(f"http://127.0.0.1:{server.getsockname()[1]}")
        environment["DEBUGINFOD_TIMEOUT"] = "1" if is_listening else "90"
        return server, {**environment, "DEBUGINFOD_RETRY_LIMIT": "0"}

    def test_a_refused_connection_is_reported(self):
        _, recording = self.recorded()
        run_tool("strip", self.dir / "lib/libx.so")
        _, errors = self.report(recording, "--debuginfod", env=self.listen(False)[1])
        self.assertIn("1 debuginfod lookup failed: Connection refused", errors)
        self.assertIn("hint: install its debug package, or use --debug-dir\n", errors)

    def test_after_a_timeout_only_the_cache_is_searched(self):
        image, recording = self.recorded("-g")
        self.move(image.path, f"cache/{build_id(image.path).hex()}/debuginfo")
        other = self.library(names=["other"], name="other.so", base=BASE // 2)
        other.map(recording, build_id=build_id(other.path))
        recording.sample(other.at("other"), time=10)
        server, environment = self.listen(True)
        counts, errors = self.report(recording, "--debuginfod", "-j1", env=environment)
        self.assertEqual(counts, {**NAMES, "other": 1})
        self.assertIn("2 debuginfod lookups failed: a server timed out", errors)
        server.setblocking(False)
        server.accept()[0].close()
        self.assertRaises(BlockingIOError, server.accept)

    def test_it_needs_a_server(self):
        done = self.perfx("report", "--debuginfod", "-", status=2, env=self.environment(""))
        self.assertIn("set DEBUGINFOD_URLS", done.errors)
