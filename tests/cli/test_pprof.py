# SPDX-License-Identifier: GPL-2.0-only
"""perfx convert --to pprof, and perf_to_profile, as pprof and protoc read them."""

import os
import re
import tempfile
import unittest
from collections import Counter

import recording as r
from harness import EMULATED, PERFX, SANITIZER_OPTIONS, Case, run_tool
from profiles import BUILD_ID, HOSTILE, STACKS, Profile, build_shop, number, shop_recording
from spe_packets import Record
from spe_recording import FIRST_TICK, SpeRecording


class PprofCase(Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.shop, cls.at = build_shop(scratch.name)

    def setUp(self):
        super().setUp()
        self.recording = shop_recording(self.shop, self.at)

    def convert(self, *args, recording=None):
        self.write("perf.data", recording or self.recording)
        self.perfx("convert", "-o", "out.pb.gz", *args)

    def profile(self, *args, recording=None):
        self.convert(*args, recording=recording)
        return Profile((self.dir / "out.pb.gz").read_bytes())

    def pprof(self, *args, path=""):
        env = {**os.environ, **SANITIZER_OPTIONS, "HOME": str(self.dir)}
        env["PATH"] = path + env["PATH"]
        return run_tool("go", "tool", "pprof", *args, cwd=self.dir, env=env)

    def top(self, *args, **how):
        """The flat and the cumulative count of each function."""
        listing = self.pprof("-top", "-nodefraction=0", *args, **how)
        rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$", listing, re.M)
        return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


class ReadByPprof(PprofCase):
    SAMPLES = ["-symbolize=none", "-sample_index=samples", "out.pb.gz"]

    def test_top_functions_equal_the_reports(self):
        self.convert()
        flat = {name: own for name, (own, _) in self.top("-noinlines", *self.SAMPLES).items()}
        self.assertEqual(flat, {"price": 6, "pack": 3, "main": 1})
        self.assertEqual(flat, self.counts("perf.data", "sym", "--event", "cpu-clock"))

    def test_inlined_functions_have_their_own_cost(self):
        self.convert()
        top = self.top(*self.SAMPLES)
        self.assertEqual((top["add_tax (inline)"], top["price"]), ((6, 6), (0, 6)))
        self.assertEqual(top["main"], (1, 10))

    def test_the_default_value_is_the_first_events_time(self):
        self.convert()
        listing = self.pprof("-top", "out.pb.gz")
        self.assertIn("File: shop\n", listing)
        self.assertIn("Type: cpu\n", listing)
        self.assertIn("of 10us total", listing)

    def test_source_is_listed(self):
        self.convert()
        listing = self.pprof("-list=add_tax|main", *self.SAMPLES)
        self.assertRegex(listing, r"6 +6 +\d+:\s+sink \+= 20;")
        self.assertRegex(listing, r"\. +3 +\d+:\s+pack\(\);")

    def test_tags_are_listed_and_focused_on(self):
        self.convert("--labels", "thread_comm,tid", "--label", "fleet=a=b")
        tags = self.pprof("-tags", *self.SAMPLES)
        self.assertRegex(tags, r"3\.0 \(30\.00%\): packer")
        self.assertRegex(tags, r"fleet: Total 10\.0\s+10\.0 \( *100%\): a=b")
        for focus in ("thread_comm=packer", "tid=11"):
            top = self.top(f"-tagfocus={focus}", *self.SAMPLES)
            self.assertEqual(top, {"pack": (3, 3), "main": (0, 3)})

    def test_a_sample_with_no_address_counts(self):
        self.convert(recording=b"app 1 [000] 1.0: 7 sched:sched_process_exec: pid=1\n")
        self.assertEqual(self.top("out.pb.gz"), {"<unknown>": (7, 7)})

    def test_pprof_names_later_what_we_could_not(self):
        self.convert(recording=shop_recording("/gone/shop", self.at))
        top = self.top("-noinlines", "-sample_index=0", self.shop, "out.pb.gz")
        self.assertEqual(top, {"price": (6, 6), "pack": (3, 3), "main": (1, 10)})


class Content(PprofCase):
    def test_each_event_gives_samples_then_period(self):
        profile = self.profile()
        self.assertEqual(profile.types[0], ("samples", "count"))
        self.assertEqual(profile.types[1], ("cpu", "nanoseconds"))
        self.assertEqual(profile.types[2], ("page_faults_samples", "count"))
        self.assertEqual(profile.types[3:], [("page_faults", "count")])
        self.assertEqual(profile.totals(), [10, 10000, 2, 14])
        self.assertEqual(len(profile.samples), 3)

    def test_period_time_and_comments_are_set(self):
        profile = self.profile()
        modified = (self.dir / "perf.data").stat().st_mtime_ns
        self.assertEqual(profile.value_type(profile.raw["period_type"][0]), profile.types[1])
        self.assertEqual(profile.raw["period"], [1000])
        self.assertEqual(profile.raw["duration_nanos"], [11000])
        self.assertEqual(profile.raw["time_nanos"], [modified - 11000])
        self.assertIn("perf-version:6.12.9", profile.comments)

    def test_modifiers_stay_only_where_names_would_collide(self):
        data = r.Recording()
        for name in ("cycles:u", "cycles:k", "faults:u", "same", "same"):
            data.event(name, type=0)
        data.event("dummy:HG", config=9)
        data.sample(1, event=2)
        profile = self.profile(recording=data)
        names = [name for name, _ in profile.types[1::2]]
        self.assertEqual(names, ["cycles_u", "cycles_k", "faults", "same", "same_2"])
        self.assertEqual(profile.text(profile.raw, "default_sample_type"), "faults")

    def test_types_have_only_characters_that_stores_accept(self):
        data = r.Recording()
        for name in ("cycles:P", "sched:sched_switch", "a-b", "a:b_2", "a.b", "-"):
            data.event(name, type=0)
        data.sample(1)
        names = [name for name, _ in self.profile(recording=data).types]
        self.assertEqual(names[:3], ["samples", "cycles", "sched_sched_switch_samples"])
        self.assertEqual(names[5::2], ["a_b", "a_b_2", "a_b_3", "event"])

    def test_lost_samples_are_shown_unless_declined(self):
        self.recording.lost(4, time=2 * 10**9)
        profile = self.profile()
        self.assertEqual(profile.stack(profile.samples[-1]), ["[lost]"])
        self.assertEqual(profile.totals(), [14, 14000, 2, 14])
        self.assertEqual(self.profile("--no-lost").totals(), [10, 10000, 2, 14])

    def test_the_main_binary_is_first_and_an_unnamed_mapping_keeps_its_identity(self):
        data = r.Recording()
        data.event(fields=STACKS)
        data.mmap("[kernel.kallsyms]_text", 2**64 - 2**31, 2**24, 2**64 - 2**31, -1, mode=r.KERNEL)
        data.comm("app", exec=True)
        data.mmap("/gone/app", 0x5000, 0x1000, 0x2000, build_id=BUILD_ID)
        data.mmap("/gone/lib.so", 0x9000, 0x1000, 0x3000, build_id=b"\xab" * 20)
        leaf = 2**64 - 2**31 + 8
        data.sample(leaf, mode=r.KERNEL, chain=[r.IN_KERNEL, leaf, r.IN_USER, 0x9010, 0x5021])
        profile = self.profile(recording=data)
        names = [profile.text(each, "filename") for each in profile.mappings]
        self.assertEqual(names, ["/gone/app", "[kernel.kallsyms]_text", "/gone/lib.so"])
        self.assertEqual([number(each, "id") for each in profile.mappings], [1, 2, 3])
        locations = [profile.locations[id] for id in profile.samples[0]["location_id"]]
        self.assertEqual([number(each, "mapping_id") for each in locations], [2, 3, 1])
        library = profile.mappings[2]
        fields = ("memory_start", "memory_limit", "file_offset", "has_functions")
        self.assertEqual([number(library, each) for each in fields], [0x9000, 0xA000, 0x3000, 0])
        self.assertEqual(profile.text(library, "build_id"), "ab" * 20)
        addresses = [0xFFFFFFFF81000008, 0x9010, 0x5020]
        self.assertEqual(profile.addresses(profile.samples[0]), addresses)
        kernel = [number(profile.mappings[1], each) for each in fields[:3]]
        self.assertEqual(kernel, [0xFFFFFFFF81000000, 0xFFFFFFFF82000000, 0xFFFFFFFF81000000])
        profile = self.profile("--kernel-addresses", recording=data)
        self.assertEqual(profile.addresses(profile.samples[0]), [leaf, 0x9010, 0x5020])

    def test_branches_are_callers_only_in_an_lbr_call_stack(self):
        for branch_type, expected in ((1 << 3, [0x100]), (1 << 11, [0x100, 0x200, 0x300])):
            data = r.Recording()
            data.event(fields=STACKS | r.BRANCH_STACK, branch_type=branch_type)
            branches = [(0x200, 0xF0, 0), (0x300, 0x1F0, 0)]
            data.sample(0x100, chain=[r.IN_USER, 0x100], branches=branches)
            profile = self.profile(recording=data)
            self.assertEqual(profile.addresses(profile.samples[0]), expected)

    def test_strings_are_valid_utf8(self):
        data = r.Recording()
        data.event(HOSTILE)
        data.comm(b"a\xffb")
        data.mmap(b"/x/\xc3(", 0x1000, 0x1000)
        data.sample(0x1000)
        profile = self.profile("--labels", "comm", recording=data)
        self.assertEqual(profile.labels(profile.samples[0]), {"comm": "a\ufffdb"})
        self.assertEqual(profile.text(profile.mappings[0], "filename"), "/x/\ufffd(")

    def test_the_data_address_can_be_the_leaf(self):
        data = r.Recording()
        data.event(fields=r.DEFAULT_FIELDS | r.ADDR)
        data.sample(0x100, addr=0x7000)
        profile = self.profile("--data-address", recording=data)
        self.assertEqual(profile.addresses(profile.samples[0]), [0x7000, 0x100])


class Labels(PprofCase):
    def labelled(self, *args, recording=None):
        profile = self.profile(*args, recording=recording)
        return [(profile.labels(each), each["value"][0]) for each in profile.samples]

    def test_samples_merge_only_when_their_labels_match(self):
        data = r.Recording()
        data.event()
        for cpu in (0, 3, 3):
            data.sample(0x100, cpu=cpu)
        self.assertEqual(self.labelled(recording=data), [({}, 3)])
        expected = [({"cpu": (0, "cpu")}, 1), ({"cpu": (3, "cpu")}, 2)]
        self.assertEqual(self.labelled("--labels", "cpu", recording=data), expected)

    def test_labels_of_threads(self):
        names = "pid,tid,comm,thread_comm,timestamp_ns,execution_mode"
        labels, _ = self.labelled("--labels", names, "--thread-type", "11=io")[6]
        expected = {"pid": 10, "tid": 11, "comm": "shop", "thread_comm": "packer"}
        expected.update(timestamp_ns=10**9 + 6000, execution_mode="Host User", thread_type="io")
        self.assertEqual(labels, expected)

    def test_labels_of_memory(self):
        weight_struct, page_sizes = 1 << 24, 3 << 22
        l2_hit, snoop_hitm = 0x22 << 5, 0x10 << 19
        data = r.Recording()
        data.event(fields=r.IP | r.TID | weight_struct | r.DATA_SRC | r.CGROUP | page_sizes)
        data.sideband(19, data.words([77]) + r.padded("/batch"))
        rest = [30 | 45 << 32, l2_hit | snoop_hitm, 77, 2**21, 4096]
        data.add(9, data.words([0x100, 1 | 1 << 32, *rest]), r.USER)
        names = "cache_latency,total_latency,data_src,cgroup,code_page_size,data_page_size,cpu"
        expected = {"cache_latency": (30, "cycles"), "total_latency": (45, "cycles")}
        expected.update(data_src="L2", snoop_status="HitM", cgroup="/batch")
        expected.update(data_page_size=2**21, code_page_size=4096)
        self.assertEqual(self.labelled("--labels", names, recording=data), [(expected, 1)])

    def test_latencies_of_spe(self):
        data = SpeRecording()
        data.buffer([Record(0x100, total_lat=90, issue_lat=6, xlat_lat=2, timestamp=FIRST_TICK)])
        names = ["total_latency", "issue_latency", "translation_latency"]
        expected = {name: (value, "cycles") for name, value in zip(names, (90, 6, 2))}
        found = self.labelled("--labels", ",".join(names), recording=data)
        self.assertEqual(found, [(expected, 1)])

    def test_bad_labels_are_rejected(self):
        self.write("perf.data", self.recording)
        for option, value in (("--labels", "pod"), ("--label", "a"), ("--thread-type", "x=y")):
            done = self.perfx("convert", "-o", "out.pb.gz", option, value, status=2)
            self.assertIn(f"'{value}'", done.errors)
        self.assertFalse((self.dir / "out.pb.gz").exists())


class Processes(PprofCase):
    def setUp(self):
        super().setUp()
        data = self.recording = r.Recording()
        data.event()
        data.comm("sh", pid=1, exec=True)
        data.mmap("/bin/gone-sh", 0x1000, 0x1000, pid=1)
        data.sample(0x1000, pid=1, time=1)
        data.fork(2, 1, time=2)
        data.sample(0x1000, pid=2, time=3)
        for start in (10, 20):
            data.comm("../cc", pid=2, time=start, exec=True)
            data.mmap("/bin/gone-cc", 0x1000, 0x1000, pid=2, time=start)
            for time in range(start + 1, start + 3):
                data.sample(0x1000, pid=2, time=time)

    def test_each_process_and_exec_has_a_profile(self):
        self.convert("--per-pid")
        found = Counter()
        for path in self.dir.glob("*.pb.gz"):
            profile = Profile(path.read_bytes())
            found[path.name, profile.text(profile.mappings[0], "filename")] = profile.totals()[0]
        expected = {("out.1.sh.pb.gz", "/bin/gone-sh"): 1, ("out.2.sh.pb.gz", "/bin/gone-sh"): 1}
        expected["out.2.___cc.pb.gz", "/bin/gone-cc"] = 2
        expected["out.2.___cc.2.pb.gz", "/bin/gone-cc"] = 2
        self.assertEqual(found, expected)

    def test_profiles_go_in_a_directory(self):
        self.write("perf.data", self.recording)
        for directory in ("all/", "all"):
            self.perfx("convert", "--to", "pprof", "--per-pid", "--pid", "1", "-o", directory)
        self.assertEqual(os.listdir(self.dir / "all"), ["1.sh.pb.gz"])
        self.perfx("convert", "--to", "pprof", "--per-pid", status=2)

    def test_the_busiest_program_is_the_main_binary(self):
        profile = self.profile()
        self.assertEqual(profile.text(profile.mappings[0], "filename"), "/bin/gone-cc")

    def test_one_program_can_be_required(self):
        self.convert("--one-program", "--pid", "1")
        done = self.perfx("convert", "-o", "out.pb.gz", "--one-program", status=1)
        self.assertIn("several programs", done.errors)


@unittest.skipIf(EMULATED, "runs perfx under another name")
class DropIn(PprofCase):
    def setUp(self):
        super().setUp()
        self.write("perf.data", self.recording)
        (self.dir / "perf_to_profile").symlink_to(PERFX)

    def run_it(self, *args):
        run_tool("./perf_to_profile", "-i", "perf.data", "-o", "out", *args, cwd=self.dir)
        return Profile((self.dir / "out").read_bytes(), gzipped=False)

    def test_pprof_opens_a_recording_by_itself(self):
        index = "-sample_index=cpu-clock:u_sample"
        top = self.top("-noinlines", index, "perf.data", path=f"{self.dir}:")
        self.assertEqual(top, {"price": (6, 6), "pack": (3, 3), "main": (1, 10)})

    def test_types_are_those_of_perf_to_profile(self):
        self.recording.event("dummy:HG", STACKS, config=9)
        self.write("perf.data", self.recording)
        profile = self.run_it("-j")
        events = ("cpu-clock:u", "page-faults", "dummy:HG")
        expected = [(f"{name}_{kind}", "count") for name in events for kind in ("sample", "event")]
        self.assertEqual(profile.types, expected)
        self.assertEqual(profile.text(profile.raw, "default_sample_type"), "dummy:HG_event")
        for field in ("period", "period_type", "time_nanos", "duration_nanos"):
            self.assertEqual(profile.raw[field], [])
        self.assertEqual(profile.totals(), [10, 10000, 2, 14, 0, 0])

    def test_spe_counts_as_the_first_attr(self):
        data = SpeRecording()
        data.buffer([Record(0x100, timestamp=FIRST_TICK)])
        self.write("perf.data", data)
        self.assertEqual(self.run_it().totals(), [1, 4096, 0, 0])

    def test_an_output_is_replaced_only_with_f(self):
        self.write("out", "precious")
        self.assertRaisesRegex(AssertionError, "status 1:\n.*exists", self.run_it)
        self.assertEqual((self.dir / "out").read_text(), "precious")
        self.assertEqual(self.run_it("-f").totals()[0], 10)

    def test_a_truncated_recording_is_salvaged_with_status_0(self):
        whole, last = bytes(self.recording), self.recording.records[-1]
        self.write("perf.data", whole[: whole.index(last) + 12])
        profile = self.run_it()
        self.assertEqual(profile.totals(), [10, 10000, 1, 7])
        self.assertEqual(profile.types[2], ("event_1_sample", "count"))
