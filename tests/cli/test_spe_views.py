# SPDX-License-Identifier: GPL-2.0-only
"""The figures of perfx spe equal those worked out from the simulated records."""

import json
import math
from collections import defaultdict

import spe_machine as m
import spe_packets as p
from harness import Case, total
from recording import Recording
from spe_program import BASE, Program
from spe_recording import COLLISION, FIRST_TICK, SpeRecording


def percent(part, whole):
    return f"{100 * part / whole:.2f}" if whole else "-"


def saw(records, bits):
    return sum(bool(record.events & bits) for record in records)


def grouped(records, key):
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return groups


def pick(rows, keys, *columns):
    return {
        tuple(row[key] for key in keys.split(",")): tuple(row[column] for column in columns)
        for row in rows
    }


class Views(Case):
    @classmethod
    def setUpClass(cls):
        machine = m.Machine("context")
        cls.data, cls.records = bytes(machine.run(nr_records=9000)), machine.records
        cls.accesses = [record for record in cls.records if record.data_va]

    def setUp(self):
        super().setUp()
        self.write("perf.data", self.data)

    def test_report_by_function(self):
        kallsyms = self.write("kallsyms", m.KALLSYMS)
        rows = self.table("spe", "--kallsyms", kallsyms, "--dsos", "[kernel.kallsyms]")
        kernel = [record for record in self.records if record.el]
        expected = {
            (name,): (
                str(len(its)),
                percent(len(its), len(kernel)),
                f"{sum(record.total_lat for record in its) / len(its):.1f}",
                percent(saw(its, p.L1D_MISS), saw(its, p.L1D_ACCESS)),
                percent(saw(its, p.LLC_MISS), saw(its, p.LLC_ACCESS)),
                percent(saw(its, p.TLB_MISS), saw(its, p.TLB_ACCESS)),
                percent(saw(its, p.MISPREDICTED), sum(record.op == "branch" for record in its)),
            )
            for name, its in grouped(kernel, lambda record: m.kernel_function(record.pc)).items()
        }
        columns = "records share mean_lat l1d_miss llc_miss tlb_miss branch_miss".split()
        self.assertEqual(pick(rows, "sym", *columns), expected)
        counts = [int(row["records"]) for row in rows]
        self.assertEqual(counts, sorted(counts, reverse=True))

    def test_unfiltered_report_counts_every_record_at_its_place(self):
        places = grouped(self.records, lambda r: (hex(r.pc if r.el else r.pc - m.text_of(r.pid)),))
        expected = {
            place: (str(len(its)), str(sum(record.total_lat for record in its)))
            for place, its in places.items()
        }
        rows = self.table("spe", "-s", "addr", "-F", "records,latency")
        self.assertEqual(pick(rows, "addr", "records", "latency"), expected)
        share = percent(sum(bool(record.el) for record in self.records), len(self.records))
        self.assertIn(f"{share}% of the samples have no name in '[kernel", self.perfx("spe").errors)

    def test_latency_percentiles_are_exact(self):
        expected = {}
        for key, its in grouped(self.accesses, lambda r: (r.op, r.level or "-")).items():
            ranked = sorted(record.total_lat for record in its)
            ranks = [math.ceil(len(its) * share / 100) for share in (50, 90, 99, 100)]
            expected[key] = tuple(str(ranked[rank - 1]) for rank in ranks)
        for jobs in (1, 4):
            rows = self.table("spe", "mem", "-j", jobs)
            self.assertEqual(pick(rows, "op,level", "p50", "p90", "p99", "max"), expected)

    def test_pages_and_lines_are_by_address_space(self):
        for key, size, *option in (("page", 4096), ("cacheline", 128, "--cacheline-size=128")):
            groups = grouped(
                self.accesses, lambda r: ("-" if r.el else str(r.pid), hex(r.data_va & -size))
            )
            self.assertEqual(
                pick(self.table("spe", "mem", "-s", key, *option), f"data_pid,{key}", "records"),
                {place: (str(len(its)),) for place, its in groups.items()},
            )

    def test_shared_lines(self):
        expected = {}
        for line, its in grouped(self.accesses, lambda r: hex(r.data_pa & -64)).items():
            counts = [len({getattr(r, name) for r in its}) for name in ("cpu", "tid", "data_pa")]
            if counts[0] > 1:
                expected[line,] = tuple(map(str, counts))
        rows = self.table("spe", "mem", "--shared", "--sort", "phys_cacheline")
        self.assertEqual(pick(rows, "phys_cacheline", "cpus", "threads", "offsets"), expected)

    def test_branches(self):
        branches = [record for record in self.records if record.op == "branch"]
        kinds = ("branch", "branch,conditional", "branch,indirect")
        expected = {
            (kinds[bits],): (
                percent(len(its) - saw(its, p.NOT_TAKEN), len(its)),
                percent(saw(its, p.MISPREDICTED), len(its)),
            )
            for bits, its in grouped(branches, lambda record: record.op_bits).items()
        }
        rows = self.table("spe", "branch", "--sort", "kind")
        self.assertEqual(pick(rows, "kind", "taken", "branch_miss"), expected)

    def test_filters(self):
        for options, keeps in (
            ("--op load,branch", lambda r: r.op in ("load", "branch")),
            ("--with l1d-miss,21", lambda r: r.events & p.L1D_MISS and r.events >> 21),
            ("--without tlb-miss,l1d-miss", lambda r: not r.events & (p.TLB_MISS | p.L1D_MISS)),
            ("--min-latency 60 --cpu 1", lambda r: r.total_lat >= 60 and r.cpu == 1),
            ("--tid 4101", lambda r: r.tid == 4101),
        ):
            expected = sum(bool(keeps(record)) for record in self.records)
            self.assertEqual(total(self.table("spe", *options.split()), "records"), expected)
        self.assertIn("keep none of the 9000", self.perfx("spe", "--min-latency", 4000).errors)

    def test_columns_order_and_limit(self):
        options = ["-s", "tid", "-F", "records", "--order", "latency", "--top", 2]
        rows = json.loads(self.perfx("spe", *options, "--format", "json").text)
        expected = [
            {"tid": tid, "records": len(its), "latency": sum(r.total_lat for r in its)}
            for tid, its in grouped(self.records, lambda record: record.tid).items()
        ]
        self.assertEqual(rows, sorted(expected, key=lambda row: -row["latency"])[:2])

    def test_any_number_of_workers_gives_the_same_bytes(self):
        for view in ("report -s comm,symoff,mem", "mem --shared", "branch -s addr,target", "dump"):
            one, many = (self.perfx("spe", *view.split(), "-j", jobs).text for jobs in (1, 8))
            self.assertEqual(one, many)

    def test_wrong_usage(self):
        for line, words in (
            ("-s nothing", "unknown sort key"),
            ("-s symbol_to", "unknown sort key"),
            ("-F nothing", "unknown column"),
            ("--op jump", "unknown operation"),
            ("--with 64", "unknown SPE event"),
            ("mem --op branch", "does not show"),
            ("mem --page-size 1000", "a power of two"),
            ("dump --sort sym", "unknown option"),
        ):
            self.assertIn(words, self.perfx("spe", *line.split(), status=2).errors)


class Small(Case):
    def test_each_view_states_filters_and_collisions(self):
        recording = SpeRecording(config=1 | 1 << 33, config1=p.L1D_MISS, config2=30, period=1000)
        for flags in (0, COLLISION, 0):
            recording.buffer([p.Record(0x40, "load", context=1)], flags=flags)
        self.write("perf.data", recording)
        for view in ("report", "mem", "branch", "dump"):
            beside_tsv = self.perfx("spe", view, "--format=tsv").errors
            for messages in (self.perfx("spe", view).text, beside_tsv):
                self.assertIn("interval: 768 operations", messages)
                self.assertIn(
                    "load_filter=1, event_filter=0x8 (l1d-miss), min_latency=30", messages
                )
                self.assertIn("collisions: in 1 of 3", messages)

    def get_messages(self, record, *args, **how):
        recording = SpeRecording(**how)
        recording.buffer([record])
        self.write("perf.data", recording)
        return self.perfx("spe", *args).text

    def test_the_filters_of_newer_cores_are_stated(self):
        messages = self.get_messages(
            p.Record(0x40, "load"), "report", config=1 << 38 | 1 << 39, config4=5
        )
        self.assertIn("store_filter_mask=1, simd_filter=1, inv_data_src_filter=5\n", messages)

    def test_newer_kernels_go_below_the_cores_least_interval(self):
        for release, interval in ("6.8.0-9", 1024), ("6.16.3", 1024), ("6.17.0", 512), ("7.0", 512):
            messages = self.get_messages(
                p.Record(0x40, "load"), "mem", info=2, period=600, release=release
            )
            self.assertIn(f"interval: {interval} operations", messages)

    def test_cores_that_share_neoverses_sources(self):
        for midr in 0x410FD890, 0x6D0FD490:
            messages = self.get_messages(p.Record(0x40, "load", source=14), "dump", cores=[midr])
            self.assertIn("dram", messages)

    def test_branches_on_a_wrong_path_have_no_outcome(self):
        flagged = p.RETIRED | p.NOT_TAKEN
        recording = SpeRecording()
        recording.buffer(
            [p.Record(0x40, "branch", p.CONDITIONAL, events) for events in (0, p.RETIRED, flagged)]
            + [p.Record(0x80, "branch", 0, flagged)]
        )
        rows = self.table("spe", "branch", "-s", "addr", self.write("a", recording))
        expected = {("0x40",): ("50.00",), ("0x80",): ("100.00",)}
        self.assertEqual(pick(rows, "addr", "taken"), expected)

    def test_variables_and_false_sharing_with_only_code_mapped(self):
        program, recording = Program(self.dir), SpeRecording()
        program.map(recording, pid=5)
        recording.fork(5, 5, tid=6)
        for cpu, tid, name, op in ((0, 5, "left", "store"), (1, 6, "right", "load")):
            places = [program.symbols[name], program.symbols["table"] + 256 * cpu + 64, 1 << 40]
            pc, more = BASE + program.symbols["counter"], {"context": tid, "timestamp": FIRST_TICK}
            records = [p.Record(pc, op, data_va=BASE + at + cpu, **more) for at in places]
            recording.buffer(records, cpu)
        self.write("perf.data", recording)
        self.assertEqual(
            pick(self.table("spe", "mem", "-s", "data_sym"), "data_sym", "records"),
            {("left",): ("1",), ("right",): ("1",), ("table",): ("2",), ("[unknown]",): ("2",)},
        )
        self.assertEqual(
            pick(self.table("spe", "mem", "--shared"), "variables", "stores", "threads"),
            {("left,right",): ("1", "2"), ("-",): ("1", "2")},
        )
        (row,) = self.table("spe", "-s", "sym,srcline")
        self.assertEqual(row["sym"], "counter")
        self.assertRegex(row["srcline"], r"^spe-workload.c:\d+$")
        self.assertIn("counter in workload: 6 samples", self.perfx("annotate", "counter").text)

    def test_other_recordings_are_rejected_and_empty_ones_explained(self):
        recording = Recording()
        recording.event()
        recording.sample(1)
        errors = self.perfx("spe", self.write("a", recording), status=1).errors
        self.assertIn("no Arm SPE data", errors)
        self.assertIn("no SPE records", self.perfx("spe", self.write("b", SpeRecording())).errors)
