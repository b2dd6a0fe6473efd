# SPDX-License-Identifier: GPL-2.0-only
"""Lines and inlines without the DWARF: from an archive's kernel excerpt, and from the cache."""

import os
import shutil
import struct
import tarfile
import unittest
from concurrent.futures import ThreadPoolExecutor

import recording as r
from binaries import Image, SymbolCase, build_id, link
from harness import COMMAND, run_tool
from test_kernel_symbols import LINKED, MODULE, SLIDE, KernelCase

SOURCE = """volatile int counter;
[[gnu::noipa]] void callee(void) { counter = 7; }
[[gnu::always_inline]] static inline void leaf(int n)
{
    counter += n;
}
[[gnu::always_inline]] static inline void middle(int n)
{
    leaf(n);
    callee();
    leaf(3 * n);
}
void sampled(int n)
{
    middle(n);
    counter--;
}
void unsampled(void) { counter = 0x5ec2e7; }
"""


def list_instructions(path, function):
    listing = run_tool("objdump", "-w", f"--disassemble={function}", path).splitlines()
    return [int(line.split(":")[0], 16) for line in listing if ":\t" in line]


def read_chains(path, instructions):
    """llvm-symbolizer's functions and lines for each address, innermost first."""
    options = ["--output-style=GNU", "--basenames", "--pretty-print"]
    text = run_tool("llvm-symbolizer-22", "-e", path, *options, *map(hex, instructions))
    return [tuple(line.removeprefix(" (inlined by) ").split()[:3:2]) for line in text.splitlines()]


def parse_chains(script_output):
    """The same, from perfx script."""
    lines = [line.split() for line in script_output.splitlines() if line.strip()]
    return [(frame[1], source[0]) for frame, source in zip(lines[::2], lines[1::2])]


SCRIPT = ["script", "--inline", "-F", "ip,sym,srcline"]


class KernelExcerpts(KernelCase):
    def setUp(self):
        super().setUp()
        source = self.write("code.c", SOURCE)
        flags = ["-g", "-O2", "-nostdlib", "-fno-pic", "-mcmodel=kernel", "-Wl,--build-id", source]
        layout = f"-Wl,-Ttext={LINKED:#x},--defsym=_text={LINKED:#x},-e,sampled,-u,_etext"
        self.kernel, self.driver = self.dir / "tree/vmlinux", self.dir / "tree/my-disk.ko"
        self.kernel.parent.mkdir()
        run_tool("gcc", *flags, "-static", layout, "-o", self.kernel)
        run_tool("gcc", *flags, "-r", "-o", self.driver)

    def write_recording(self, step=1, fields=0):
        """Samples every step-th instruction of sampled(), in the kernel and then in the module."""
        recording = self.recording(self.kernel, self.driver, names={})
        recording.events.clear()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN | fields)
        for path, base in (self.kernel, SLIDE), (self.driver, MODULE):
            for address in list_instructions(path, "sampled")[::step]:
                ip = base + address
                recording.sample(ip, mode=r.KERNEL, chain=[r.IN_KERNEL, ip])
        self.write("perf.data", recording)

    def pack(self, *options, source="perf.data", name="out.tar"):
        self.perfx("archive", source, "-o", name, "--kernel-build", "tree", *options)
        with tarfile.open(self.dir / name) as tar:
            return [(os.path.basename(each.name), tar.extractfile(each).read()) for each in tar]

    def test_the_lines_are_those_of_the_dwarf_that_is_left_out(self):
        self.write_recording()
        content = b"".join(data for _, data in self.pack())
        expected = read_chains(self.kernel, list_instructions(self.kernel, "sampled"))
        self.assertIn(("leaf", "code.c:5"), expected)
        self.assertNotIn(b"GNU C", content)
        # Only the module keeps the code that has no samples.
        self.assertEqual(content.count(struct.pack("<I", 0x5EC2E7)), 1)
        shutil.rmtree(self.dir / "tree")
        self.assertEqual(parse_chains(self.perfx(*SCRIPT, "out.tar").text), 2 * expected)

    def test_annotate_gives_the_same_listing_even_from_an_archive_of_the_archive(self):
        self.write_recording(step=5)
        expected = self.perfx("annotate", "-i", "perf.data", "--kernel-build", "tree").text
        self.assertRegex(expected, r"(?s)<counter>.*<callee>.*leaf at code.c:5")
        self.pack()
        shutil.rmtree(self.dir / "tree")
        (self.dir / "tree").mkdir()
        self.pack("--kernel-files", "full", source="out.tar", name="again.tar")
        for path in "out.tar", "again.tar":
            self.assertEqual(self.perfx("annotate", "-i", path).text, expected)

    def test_data_addresses_need_the_whole_files(self):
        self.write_recording(fields=r.ADDR)
        for options, kind in ([], "elf"), (["--kernel-files", "excerpt"], "excerpt"):
            self.assertEqual([name for name, _ in self.pack(*options)].count(kind), 2)

    def test_a_corrupt_or_later_index_is_reported_and_the_names_remain(self):
        self.write_recording()
        self.pack()
        original = (self.dir / "out.tar").read_bytes()
        for header, words in (b"\1\x7f", "are corrupt"), (b"\2\0", "only a newer perfx"):
            data = bytearray(original)
            start = data.index(b"perfx-lines\0") + 12
            data[start : start + 2] = header
            counts, errors = self.report(self.write("bad.tar", data), keys="sym,srcfile")
            self.assertEqual(set(counts), {"sampled -", "sampled code.c"})
            self.assertIn(words, errors)


class Cache(SymbolCase):
    # It makes the DWARF large enough to be cached.
    PADDING = "enum {" + ",".join(f"e{index}" for index in range(40000)) + "} padding;\n"

    def build(self, *flags, text=SOURCE):
        source = self.write("code.c", text + self.PADDING)
        flags = ["-g", "-O2", "-Wl,--build-id=0x1234567812345678", source, *flags]
        self.library = link(self.dir / "libx.so", "", *flags)
        self.index = self.dir / ".cache/perfx/1234567812345678.index"
        return list_instructions(self.library, "sampled")

    def resolve(self, instructions, has_build_id=True):
        image, recording = Image(self.library), r.Recording()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN)
        image.map(recording, build_id=build_id(self.library) if has_build_id else None)
        for address in instructions:
            ip = image.base + address
            recording.sample(ip, time=10, chain=[r.IN_USER, ip])
        path = self.write("perf.data", recording)
        return parse_chains(self.perfx(*SCRIPT, path, "--symfs", "/").text)

    def test_cold_warm_partial_and_corrupt_caches_give_the_same_lines(self):
        instructions = self.build()
        expected = read_chains(self.library, instructions)
        for part in instructions[::2], instructions[1::2]:
            self.assertEqual(self.resolve(part), read_chains(self.library, part))
        status = self.index.stat()
        self.assertEqual(status.st_mode & 0o777, 0o600)
        self.assertEqual(self.resolve(instructions), expected)
        self.assertEqual(self.index.stat().st_ino, status.st_ino, "a miss rewrote the index")
        self.index.write_bytes(self.index.read_bytes().replace(b"middle", b"muddle"))
        self.assertEqual(self.resolve(instructions), expected)
        instructions = self.build(text="\n\n" + SOURCE)
        self.assertEqual(self.resolve(instructions), read_chains(self.library, instructions))

    def test_a_file_with_no_build_id_is_cached_until_it_is_rebuilt(self):
        for text in SOURCE, "\n\n" + SOURCE:
            instructions = self.build("-Wl,--build-id=none", text=text)
            for _ in "cold", "warm":
                actual = self.resolve(instructions, has_build_id=False)
                self.assertEqual(actual, read_chains(self.library, instructions))
        self.assertEqual(len(list(self.index.parent.iterdir())), 1)

    def test_a_report_that_needs_no_lines_does_not_hide_them_from_later_runs(self):
        instructions = self.build()
        expected = read_chains(self.library, instructions)
        self.resolve(instructions)
        shutil.rmtree(self.dir / ".cache")
        for _ in "cold", "warm":
            rows = self.table("report", "perf.data", "--children", "-g", "none", "--sort", "sym")
            functions = {row["sym"].split()[0] for row in rows}
            self.assertEqual(functions, {name for name, _ in expected})
        self.assertEqual(self.resolve(instructions), expected)

    def test_a_cache_that_cannot_be_written_changes_no_line_and_no_other_file(self):
        instructions = self.build()
        expected, precious = read_chains(self.library, instructions), self.write("precious", "a")
        self.index.parent.mkdir(parents=True)
        for create in os.mkdir, os.mkfifo, lambda path: os.symlink(precious, path):
            create(self.index)
            self.assertEqual(self.resolve(instructions), expected)
            self.assertEqual(os.listdir(self.index.parent), [self.index.name])
            run_tool("rm", "-d", self.index)
        self.assertEqual(precious.read_bytes(), b"a")
        command = "prlimit", "--fsize=9", *COMMAND, *SCRIPT, self.dir / "perf.data"
        self.assertEqual(parse_chains(run_tool(*command, env=self.get_environment())), expected)
        self.assertEqual(os.listdir(self.index.parent), [])

    def test_concurrent_runs_share_the_cache(self):
        instructions = self.build()
        expected = read_chains(self.library, instructions)
        self.resolve(instructions)
        self.index.unlink()
        with ThreadPoolExecutor(4) as pool:
            texts = pool.map(lambda _: self.perfx(*SCRIPT).text, range(8))
            self.assertEqual(list(map(parse_chains, texts)), [expected] * 8)
        self.assertEqual(os.listdir(self.index.parent), [self.index.name])

    @unittest.skipIf(os.geteuid(), "only root can give a directory away")
    def test_the_directory_of_another_user_is_not_used(self):
        instructions = self.build()
        self.index.parent.mkdir(parents=True)
        os.chown(self.index.parent, 4321, 0)
        self.assertEqual(self.resolve(instructions), read_chains(self.library, instructions))
        self.assertEqual(os.listdir(self.index.parent), [])

    def test_the_least_recently_used_files_are_deleted_past_the_limit(self):
        instructions = self.build()
        for age, name in enumerate(["new.index", "old.index", "unrelated"]):
            path = self.write(f".cache/perfx/{name}", "")
            os.truncate(path, 100 << 20)
            os.utime(path, (1000 - age, 1000))
        self.resolve(instructions[:1])
        self.assertEqual(
            {path.name for path in self.index.parent.iterdir()},
            {self.index.name, "new.index", "unrelated"},
        )
