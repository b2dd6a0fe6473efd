# SPDX-License-Identifier: GPL-2.0-only
"""perfx mem and perfx c2c, against sums that are worked out here and against perf."""

import math
import random
import re
from collections import Counter, defaultdict

import compiled
import recording as r
import spe_machine
from binaries import addresses, link
from harness import Case, run_tool, total
from live import needs_timer
from memory_recording import HEAP, SOURCES, add_access, create_recording

SOURCE = """
struct counters { long hits, misses; int table[4]; };
struct counters counters __attribute__((aligned(64)));
void count_hit(struct counters *c) { c->hits++; }
void count_miss(struct counters *c) { c->misses++; }
"""


class RandomAccesses(Case):
    def setUp(self):
        super().setUp()
        rng, out, self.accesses = random.Random(1), create_recording(), []
        out.mmap("/bin/app", 0x400000, 0x1000)
        for time in range(1, 3001):
            address = HEAP + 8 * int(rng.expovariate(0.01))
            access = address, rng.choice(list(SOURCES)), rng.randrange(1, 5), rng.randrange(1, 900)
            add_access(out, 0x400000 + rng.randrange(4), *access, time=time)
            self.accesses.append(access)
        self.write("perf.data", out)

    def run_perf(self, command, *args):
        return run_tool("perf", command, "report", "--stdio", *args, "-i", self.dir / "perf.data")

    def test_latencies_by_level(self):
        levels = {"lcl_hitm": "peer", "rmt_hitm": "remote"}
        latencies = defaultdict(list)
        for _, source, _, latency in self.accesses:
            latencies[levels.get(source, source)].append(latency)
        store_count = len(latencies.pop("store"))
        rows = self.table("mem", "perf.data", "-s", "op,level", "-F", "samples,p90,mean_lat")
        expected = {("store", "l1", str(store_count), "-", "-")}
        for level, values in latencies.items():
            p90 = sorted(values)[math.ceil(0.9 * len(values)) - 1]
            mean = f"{sum(values) / len(values):.1f}"
            expected.add(("load", level, str(len(values)), str(p90), mean))
        self.assertEqual({tuple(row.values()) for row in rows}, expected)
        (loads,) = self.table("mem", "perf.data", "-t", "load", "-s", "op", "-F", "l1d_misses")
        miss_count = sum(len(values) for level, values in latencies.items() if level != "l1")
        self.assertEqual(int(loads["l1d_misses"]), miss_count)
        stores = self.table("mem", "report", "perf.data", "-t", "store")
        self.assertEqual(total(stores, "samples"), store_count)

    def test_the_total_weight_is_that_of_perf(self):
        expected = re.search(r"Total weight : (\d+)", self.run_perf("mem"))[1]
        self.assertIn(f"total weight {expected}\n", self.perfx("mem", "perf.data").text)

    def test_the_lines_are_those_of_a_naive_count(self):
        counts = defaultdict(Counter)
        for address, source, _, _ in self.accesses:
            counts[hex(address & -64)][source] += 1
        columns = {name: name for name in ("lcl_hitm", "rmt_hitm", "peer")} | {"stores": "store"}
        expected = {
            line: [str(sources[source]) for source in columns.values()]
            for line, sources in counts.items()
            if sources["lcl_hitm"] + sources["rmt_hitm"] + sources["peer"]
        }
        rows = self.table("c2c", "perf.data", "--show-all")
        self.assertEqual({row["cacheline"]: [row[n] for n in columns] for row in rows}, expected)
        texts = {self.perfx("c2c", "perf.data", f"-j{jobs}").text for jobs in (1, 4)}
        self.assertEqual(len(texts), 1)

    def test_the_totals_and_lines_are_those_of_perf(self):
        text = self.run_perf("c2c", "--show-all", "--no-source")
        (totals,) = self.table("c2c", "perf.data", "--stats")
        for column, label in (
            ("samples", "Total records"),
            ("loads", "Load Operations"),
            ("stores", "Store Operations"),
            ("lcl_hitm", "Load Local HITM"),
            ("rmt_hitm", "Load Remote HITM"),
            ("lines", "Total Shared Cache Lines"),
        ):
            self.assertEqual(totals[column], re.search(rf"  {label} +: +(\d+)", text)[1], column)
        pattern = r"(?m)^ +\d+ +(0x\w+) [^%\n]+% +[1-9]\d* +(\d+) +(\d+) +\d+ +\d+ +(\d+)"
        rows = self.table("c2c", "perf.data", "--show-all", "-d", "tot")
        names = "cacheline", "lcl_hitm", "rmt_hitm", "stores"
        actual = {tuple(row[name] for name in names) for row in rows}
        self.assertEqual(actual, set(re.findall(pattern, text)))


class Sharing(Case):
    def get_lines(self, accesses, columns, *args):
        out = create_recording()
        for offset, source, tid in accesses:
            add_access(out, 0x400000, HEAP + offset, source, tid)
        rows = self.table("c2c", self.write("perf.data", out), *args)
        return [" ".join(row[name] for name in columns.split()) for row in rows]

    def test_true_and_false_sharing(self):
        for expected, accesses in (
            ("true", [(0, "store", 1), (0, "lcl_hitm", 2)]),
            ("false", [(0, "store", 1), (8, "lcl_hitm", 2)]),
            ("false", [(0, "store", 1), (8, "lcl_hitm", 2), (8, "l1", 1)]),
            ("both", [(0, "store", 1), (0, "lcl_hitm", 2), (8, "lcl_hitm", 3)]),
            ("-", [(0, "lcl_hitm", 1), (8, "lcl_hitm", 2)]),
        ):
            self.assertEqual(self.get_lines(accesses, "sharing"), [expected], accesses)

    def test_a_pair_of_lines(self):
        accesses = [(0, "store", 1), (72, "rmt_hitm", 2), (128, "store", 1)]
        columns = "cacheline stores nodes sharing"
        self.assertEqual(self.get_lines(accesses, columns), [f"{HEAP + 64:#x} 0 1 -"])
        pairs = self.get_lines(accesses, columns, "--double-cl")
        self.assertEqual(pairs, [f"{HEAP:#x} 1 0,1 false"])

    def test_readers_and_writers_of_each_offset(self):
        accesses = [(8, "store", 1), (8, "lcl_hitm", 2), (8, "l1", 3), (0, "l1", 2)]
        rows = self.get_lines(accesses, "offset readers writers", "--view", "accesses")
        self.assertEqual(rows, ["0x0 1 0", "0x8 2 1"])

    def test_lines_without_contention_need_the_option(self):
        accesses = [(0, "store", 1), (8, "store", 2), (64, "store", 1)]
        self.assertEqual(self.get_lines(accesses, "sharing"), [])
        self.assertEqual(self.get_lines(accesses, "sharing", "--shared"), ["false"])

    def test_processes_share_only_shared_mappings(self):
        out = create_recording()
        for pid, start in (1, 0x10000), (2, 0x50000):
            body = out.pack("iiQQQIIQQII", pid, pid, start, 4096, 0, 0, 1, 77, 0, 3, 1)
            out.sideband(10, body + r.padded("/dev/zero (deleted)"), r.USER, pid, pid)
            add_access(out, 1, start + 64, "lcl_hitm", pid, pid=pid)
            add_access(out, 1, HEAP, "lcl_hitm", pid, pid=pid)
        rows = self.table("c2c", self.write("perf.data", out))
        expected = [("0x10040", "2"), (hex(HEAP), "1"), (hex(HEAP), "1")]
        self.assertEqual([(row["cacheline"], row["threads"]) for row in rows], expected)

    def test_samples_that_are_no_accesses_are_counted_and_left_out(self):
        out = create_recording()
        out.sample(0x400000, data_src=1)
        self.assertIn("data address", self.perfx("mem", self.write("a", out), status=1).errors)
        add_access(out, 0x400000, HEAP, "l1")
        done = self.perfx("mem", self.write("b", out))
        self.assertIn("# 1 sample: 1 load, 0 stores", done.text)
        self.assertIn("left out 1 sample", done.errors)

    def test_a_sample_with_no_address_has_no_offset(self):
        out = create_recording()
        for tid, address in (1, 0), (1, HEAP + 8), (2, 0):
            add_access(out, 0x400000, address, "l1", tid)
        rows = self.table("mem", self.write("a", out), "-s", "tid", "--fields", "offsets")
        self.assertEqual({row["tid"]: row["offsets"] for row in rows}, {"1": "1", "2": "-"})

    def test_arm_spe_goes_through_the_same_query(self):
        machine = spe_machine.Machine("context")
        self.write("perf.data", machine.run(nr_records=2000))
        options = "perf.data", "-s", "op,level,data_sym", "-F", "records,mean_lat,p99"
        self.assertEqual(self.table("mem", *options), self.table("spe", "mem", *options))
        (totals,) = self.table("c2c", "perf.data", "--stats")
        self.assertEqual(int(totals["samples"]), sum(bool(x.data_va) for x in machine.records))


class Names(Case):
    def setUp(self):
        super().setUp()
        self.program = link(self.dir / "app", SOURCE, "-O2", "-g")
        self.symbols = {name: compiled.BASE + at for name, at in addresses(self.program).items()}

    def write_accesses(self, base):
        out = create_recording()
        compiled.map_program(out, self.program)
        for tid, name in enumerate(["count_hit", "count_miss"], 1):
            insns = compiled.instructions(self.program, name)
            ip = compiled.BASE + next(at for at, text in insns.items() if re.search(r"[(\[]", text))
            for source in "store", "lcl_hitm":
                add_access(out, ip, base + 8 * (tid - 1), source, tid)
        for index in 1, 2:
            add_access(out, self.symbols["count_hit"] - 1, base + 16 + 4 * index, "l1", latency=99)
        self.write("perf.data", out)

    def test_a_global_is_named_by_its_address(self):
        self.write_accesses(self.symbols["counters"])
        expected = ["counters.hits", "counters.misses", "counters.table[1]", "counters.table[2]"]
        rows = self.table("c2c", "perf.data", "--view", "accesses")
        self.assertEqual([row["member"] for row in rows], expected)
        self.assertEqual(sorted(self.counts("perf.data", "member")), expected)
        objects = [row["data"] for row in self.table("mem", "perf.data", "-s", "data")]
        self.assertEqual(objects, ["counters.table[]", "counters.hits", "counters.misses"])

    def test_the_heap_is_named_by_the_instruction(self):
        self.write_accesses(HEAP)
        rows = self.table("c2c", "perf.data", "--view", "accesses")
        expected = ["struct counters.hits", "struct counters.misses", "-", "-"]
        self.assertEqual([row["member"] for row in rows], expected)
        self.assertEqual(rows[1]["srcline"], "<stdin>:5")


@needs_timer
class Record(Case):
    def test_page_faults_have_addresses(self):
        # The recursion needs more stack than the pages that the kernel has filled.
        recursion = "sh", "-c", "f() { [ $1 = 0 ] || f $(($1 - 1)); }; f 200"
        for command in "mem", "c2c":
            self.perfx(command, "record", "-N", "-e", "page-faults:u", "-c1", *recursion)
            rows = self.table("mem", "perf.data", "-s", "data_sym")
            self.assertIn("[stack]", [row["data_sym"] for row in rows])
