# SPDX-License-Identifier: GPL-2.0-only
"""Names in the kernel, its modules, BPF programs and guests."""

import gzip
import lzma
import random
import re
from pathlib import Path

import recording as r
from binaries import HERE, SymbolCase, addresses, build_id
from harness import run_tool

LINKED, SLIDE, MODULE = 0xFFFFFFFF81000000, 0x1A400000, 0xFFFFFFFFC0123000
TEXT = LINKED + SLIDE
GUEST_KERNEL = 4
# Where the loader puts the functions of MODULE_CODE: .init.text goes elsewhere.
MODULE_OFFSETS = {"probe": 0, "cold": 0x100, "leave": 0x140}
NAMES = {"schedule": 1, "vfs_read": 2, "probe": 1, "cold": 1, "leave": 1}


def functions(*names, size=0x40):
    return "".join(f".type {n}, @function; {n}: .skip {size}; .size {n}, {size}\n" for n in names)


MODULE_CODE = (
    functions("probe")
    + '.section .init.text, "ax"\n'
    + functions("start")
    + '.section .text.unlikely, "ax"; .balign 256\n'
    + functions("cold")
    + '.data; .skip 99; .section .exit.text, "ax"\n'
    + functions("leave")
)


class KernelCase(SymbolCase):
    def assemble(self, name, text, *flags):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        command = ["gcc", "-x", "assembler", "-", "-nostdlib", "-Wl,--build-id", "-o", path]
        run_tool(*command, *flags, input=text)
        return path

    def vmlinux(self, name="tree/vmlinux", names=("head", "schedule", "vfs_read")):
        text = f".globl _text; _text: {functions(*names)} _etext: nop\n"
        return self.assemble(name, text, "-static", f"-Wl,-Ttext={LINKED:#x},-e,_text")

    def module(self, name="tree/drivers/my-disk.ko", text=MODULE_CODE):
        return self.assemble(name, text, "-r")

    def kallsyms(self, vmlinux, slide=SLIDE, module=MODULE, name="kallsyms"):
        core = [(a + slide, n, "") for n, a in addresses(vmlinux).items() if n != "_text"]
        own = [(module + offset, n, "\t[my_disk]") for n, offset in MODULE_OFFSETS.items()]
        lines = [(LINKED + slide, "_text", ""), *sorted(core), *own]
        return self.write(name, "".join(f"{a:016x} T {n}{m}\n" for a, n, m in lines))

    def recording(self, vmlinux, module=None, ids=True, names=NAMES, **strings):
        symbols, recording = addresses(vmlinux), r.Recording(**strings)
        recording.event()
        kernel = {"pid": -1, "mode": r.KERNEL}
        path = "/lib/modules/9.9/kernel/drivers/my-disk.ko.xz"
        recording.mmap("[kernel.kallsyms]_text", TEXT, symbols["_etext"] - LINKED, TEXT, **kernel)
        recording.mmap(path, MODULE, 0x4000, **kernel)
        if ids:
            recording.build_id("[kernel.kallsyms]", build_id(vmlinux), r.KERNEL)
        if ids and module:
            recording.build_id(path, build_id(module), r.KERNEL)
        for name, count in names.items():
            at = symbols[name] + SLIDE if name in symbols else MODULE + MODULE_OFFSETS[name]
            for _ in range(count):
                recording.sample(at + 9, mode=r.KERNEL)
        return recording


CORE = {"schedule": 1, "vfs_read": 2}


class Files(KernelCase):
    def test_a_build_tree_names_the_moved_kernel_and_its_modules(self):
        vmlinux, module = self.vmlinux(), self.module()
        for ids in True, False:
            self.assert_named(self.recording(vmlinux, module, ids), NAMES, "--kernel-build", "tree")
        by_dso = {"[kernel.kallsyms]": 3, "[my_disk]": 3}
        self.assert_named(self.recording(vmlinux), by_dso, keys="dso")

    def test_installed_modules_may_be_compressed(self):
        vmlinux = self.vmlinux("root/usr/lib/debug/boot/vmlinux-9.9")
        for packer in "xz", "gzip", "zstd":
            module = self.module("root/lib/modules/9.9/updates/my_disk.ko")
            recording = self.recording(vmlinux, module, release="9.9")
            run_tool(packer, *["--rm"] * (packer == "zstd"), module)
            self.assert_named(recording, NAMES, "--symfs", "root")
            next(module.parent.iterdir()).unlink()

    def test_a_gzip_file_whose_checksum_is_wrong_gives_no_name(self):
        def corrupt(path):
            packed = gzip.compress(path.read_bytes(), compresslevel=0)
            path.unlink()
            name = next(name for name in NAMES if name not in CORE).encode()
            return self.write(f"{path}.gz", packed.replace(name, name.upper()))

        vmlinux = self.vmlinux("root/usr/lib/debug/boot/vmlinux-9.9")
        module = self.module("root/lib/modules/9.9/updates/my_disk.ko")
        recording = self.recording(vmlinux, module, release="9.9")
        corrupt(module)
        self.assertEqual(self.report(recording, "--symfs", "root")[0], {**CORE, None: 3})
        self.assert_rejected(
            recording, "kallsyms.gz", "--kallsyms", corrupt(self.kallsyms(vmlinux))
        )

    def test_a_rebuilt_kernel_or_module_gives_no_name(self):
        recording = self.recording(self.vmlinux(), self.module())
        self.module(text=functions("wrong") + MODULE_CODE)
        counts, errors = self.report(recording, "--kernel-build", "tree")
        self.assertEqual(counts, {**CORE, None: 3})
        self.assertIn("'tree/drivers/my-disk.ko' has another build-id", errors)
        self.vmlinux(names=["a", "b", "c"])
        self.assert_rejected(recording, "'tree/vmlinux' has another build-id", "-k", "tree/vmlinux")

    def test_a_module_with_no_id_comes_only_from_its_kernels_tree(self):
        recording = self.recording(self.vmlinux())
        self.module()
        self.vmlinux("another/vmlinux", ["a", "b", "c"])
        self.module("another/my-disk.ko", functions("wrong", size=999))
        self.assert_named(recording, NAMES, "--kernel-build", "another", "--kernel-build", "tree")

    def test_each_file_serves_the_recording_that_it_matches(self):
        for ids in True, False:
            args, lists = [], []
            for name, names in ("old", ["head", "first"]), ("new", ["head", "second", "more"]):
                vmlinux = self.vmlinux(f"{name}/vmlinux", names)
                self.write(f"{name}.data", self.recording(vmlinux, None, ids, {names[1]: 1}))
                args = ["--vmlinux", vmlinux, *args]
                lists = ["--kallsyms", self.kallsyms(vmlinux, name=f"{name}/list"), *lists]
            for files in args, lists:
                self.assert_named("old.data", {"first": 1, "second": 1}, "-i", "new.data", *files)
            counts, _ = self.report("old.data", "-i", "new.data", *lists[:2])
            self.assertEqual(counts, {None: 1, "second": 1})


class Lists(KernelCase):
    def test_a_named_list_may_be_of_another_boot_or_compressed(self):
        vmlinux = self.vmlinux()
        text = self.kallsyms(vmlinux, slide=0x200000, module=MODULE + 0x7000).read_bytes()
        path = self.write("list.xz", lzma.compress(text.replace(b"\n", b" \r\n")))
        self.assert_named(self.recording(vmlinux), NAMES, "--kallsyms", path)

    def test_a_cached_list_of_another_boot_names_no_module(self):
        vmlinux = self.vmlinux()
        identity = build_id(vmlinux).hex()
        cached = f".debug/.build-id/{identity[:2]}/{identity[2:]}/kallsyms"
        self.kallsyms(vmlinux, name=cached)
        self.assert_named(self.recording(vmlinux), NAMES)
        self.kallsyms(vmlinux, slide=0, module=MODULE + 0x1000, name=cached)
        counts, errors = self.report(self.recording(vmlinux))
        self.assertEqual(counts, {**CORE, None: 3})
        self.assertIn("does not list it where it was loaded", errors)

    def test_a_list_of_a_kernel_of_another_size_is_rejected(self):
        recording = self.recording(self.vmlinux(), version="6.1.187")
        other = self.kallsyms(self.vmlinux("other", ["a", "b", "c", "d"]))
        self.assert_rejected(recording, "of another size", "--kallsyms", other)

    def test_a_zeroed_list_is_rejected(self):
        vmlinux = self.vmlinux()
        lines = self.kallsyms(vmlinux).read_text().splitlines(keepends=True)
        path = self.write("zeroed", "".join("0" * 16 + line[16:] for line in lines))
        self.assert_rejected(self.recording(vmlinux), "kptr_restrict", "--kallsyms", path)
        _, errors = self.report(
            self.recording(vmlinux, names=CORE), "--kallsyms", path, "-k", vmlinux
        )
        self.assertIn(f"'{path}' is not used", errors)

    def test_a_kcore_directory_has_its_own_list(self):
        vmlinux = self.vmlinux()
        self.write("kcore.data/data", self.recording(vmlinux))
        self.kallsyms(vmlinux, name="kcore.data/kcore_dir/kallsyms")
        self.assert_named("kcore.data", NAMES)

    def test_the_running_kernel_serves_only_its_own_recordings(self):
        text = Path("/proc/kallsyms").read_text() if Path("/proc/kallsyms").exists() else ""
        listed = {n: int(a, 16) for a, n in re.findall(r"^(\w+) T (_text|vfs_read)$", text, re.M)}
        if not listed.get("_text"):
            self.skipTest("the kernel's addresses are hidden")

        def recording(mode=r.KERNEL, **strings):
            made = r.Recording(**strings)
            made.event()
            made.mmap(
                "[kernel.kallsyms]_text", listed["_text"], 1 << 29, listed["_text"], -1, mode=mode
            )
            made.sample(listed["vfs_read"] + 1, mode=mode)
            return made

        self.assert_named(recording(**HERE), {"vfs_read": 1})
        self.assert_rejected(recording(**{**HERE, "release": "2.6"}), "--kallsyms")
        self.assert_rejected(recording(release=HERE["release"]), "--kallsyms")
        self.assert_rejected(recording(GUEST_KERNEL, **HERE), "--guestkallsyms")
        rebuilt = recording(**HERE)
        rebuilt.build_id("[kernel.kallsyms]", b"another", r.KERNEL)
        self.assert_rejected(rebuilt, "--kallsyms")

        # The first run stored a private index. A corrupt one is replaced, and changes no name.
        index = self.dir / ".cache" / "perfx" / "running-kernel.index"
        intact, inode = index.read_bytes(), index.stat().st_ino
        self.assertEqual(index.stat().st_mode & 0o777, 0o600)
        self.assert_named(recording(**HERE), {"vfs_read": 1})
        self.assertEqual(index.stat().st_ino, inode)
        for corrupt in intact.replace(b"vfs_read", b"bad_name"), intact[:999], b"":
            index.write_bytes(corrupt)
            self.assert_named(recording(**HERE), {"vfs_read": 1})
            self.assertTrue(index.read_bytes() == intact)

        # With no recorded id, the running kernel's own finds its list in the cache.
        notes = Path("/sys/kernel/notes").read_bytes()
        own_id = notes.split(b"\x03\0\0\0GNU\0")[1][:20].hex()
        cached = self.dir / "cache" / ".build-id" / own_id[:2] / own_id[2:] / "kallsyms"
        cached.parent.mkdir(parents=True)
        cached.write_text(
            f"{listed['_text']:x} T _text\n{listed['vfs_read']:x} T cached_read\n"
            f"{listed['_text'] + (1 << 29):x} T _etext\n"
        )
        self.assert_named(recording(**HERE), {"cached_read": 1}, env={"PERF_BUILDID_DIR": "cache"})

    def test_any_order_of_lines_gives_what_a_plain_search_does(self):
        rng = random.Random(1)
        starts = sorted(rng.sample(range(1, 1 << 20), 3000))
        lines = [f"{TEXT + start:x} t f{start}\n" for start in starts] + [f"{TEXT:x} T _text\n"]
        rng.shuffle(lines)
        recording, expected = r.Recording(), {}
        recording.event()
        recording.mmap("[kernel.kallsyms]_text", TEXT, 1 << 29, TEXT, pid=-1, mode=r.KERNEL)
        for offset in rng.sample(range(starts[0], starts[-1]), 300):
            recording.sample(TEXT + offset, mode=r.KERNEL)
            name = f"f{max(start for start in starts if start <= offset)}"
            expected[name] = expected.get(name, 0) + 1
        self.assert_named(recording, expected, "--kallsyms", self.write("list", "".join(lines)))


class Others(KernelCase):
    def test_a_bpf_program_is_the_one_of_the_samples_time(self):
        recording = self.recording(self.vmlinux(), names={})
        for time, name, gone in (1, "bpf_prog_a", 0), (3, "bpf_prog_a", 1), (5, "bpf_prog_b", 0):
            body = recording.pack("QIHH", MODULE - 0x800, 0x80, 1, gone) + r.padded(name)
            recording.sideband(17, body, time=time)
            recording.sample(MODULE - 0x7F0, mode=r.KERNEL, time=time + 1)
        self.assertEqual(self.report(recording)[0], {"bpf_prog_a": 1, None: 1, "bpf_prog_b": 1})

    def test_a_guest_takes_only_the_names_given_for_it(self):
        host, guest = self.vmlinux(), self.vmlinux("guest", ["head", "in_guest"])
        recording = self.recording(host, names={"schedule": 1})
        recording.sample(addresses(guest)["in_guest"], mode=GUEST_KERNEL)
        named = {"schedule": 1, "in_guest": 1}
        counts, errors = self.report(recording, "-k", host)
        self.assertEqual(counts, {"schedule": 1, None: 1})
        self.assertIn("--guestkallsyms", errors)
        self.assert_named(recording, named, "-k", host, "--guestvmlinux", guest)
        recording.sample(MODULE + 0x101, mode=GUEST_KERNEL)
        listed = self.kallsyms(guest, slide=0)
        self.assert_named(recording, {**named, "cold": 1}, "-k", host, "--guestkallsyms", listed)

    def test_a_pile_of_ticks_where_interrupts_are_enabled_is_explained_once(self):
        vmlinux = self.vmlinux(
            names=[
                "head",
                "work",
                "default_idle",
                "_raw_spin_unlock_irqrestore",
                "finish_task_switch",
            ]
        )
        few = {"work": 200, "_raw_spin_unlock_irqrestore": 10, "finish_task_switch": 10}
        self.assert_named(self.recording(vmlinux, names=few), few, "-k", vmlinux)
        many = {**few, "work": 20, "default_idle": 500}
        _, errors = self.report(self.recording(vmlinux, names=many), "-k", vmlinux)
        self.assertEqual(errors.count("50.00% of the timer's samples"), 1)
