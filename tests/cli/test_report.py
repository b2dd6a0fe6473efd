# SPDX-License-Identifier: GPL-2.0-only
"""perfx report and perfx evlist."""

import json
import random
import re
from collections import Counter

import recording as r
from harness import DATA, Case, run_tool
from fake_kernel import FakeKernel

KERNEL = FakeKernel(["main", "parse", "emit", "lex", "copy", "sys_read"])
STACKS = {
    "main parse lex": 50,
    "main parse parse lex": 10,
    "main emit copy": 25,
    "main parse": 10,
    "main sys_read copy": 5,
}


class Report(Case):
    def setUp(self):
        super().setUp()
        self.write("kallsyms", KERNEL.kallsyms())
        recording = KERNEL.recording()
        for time, (stack, period) in enumerate(STACKS.items(), 1):
            KERNEL.sample(recording, stack.split(), period=period, time=time * 10**8, cpu=time % 2)
        self.write("perf.data", recording)

    def report(self, *args, **how):
        text = self.perfx("report", "--kallsyms", "kallsyms", *args, **how).text
        return [line for line in text.splitlines() if line and not line.startswith("#")]

    def periods(self, keys, *args):
        return self.counts("perf.data", keys, "--kallsyms", "kallsyms", *args, column="period")

    def test_self_and_children_equal_perfs_on_random_stacks(self):
        rng, recording = random.Random(1), KERNEL.recording()
        for time in range(1, 2000):
            stack = rng.choices(KERNEL.names, [1, 2, 3, 4, 5, 6], k=rng.randint(1, 6))
            KERNEL.sample(recording, stack, period=rng.randint(1, 99), time=time)
        self.write("perf.data", recording)
        args = ["report", "-i", "perf.data", "--kallsyms", "kallsyms", "--stdio", "-g", "none"]
        args += ["--sort", "comm,sym", "-n", "--show-total-period"]
        actual, reference = (
            [line.split() for line in text.splitlines() if "[k]" in line]
            for text in (self.perfx(*args).text, run_tool("perf", *args, cwd=self.dir))
        )
        self.assertEqual(len(actual), len(KERNEL.names))
        self.assertEqual(actual, reference)

    def test_chains_that_share_long_runs_equal_the_recorded_stacks(self):
        rng, recording, stacks = random.Random(2), KERNEL.recording(), Counter()
        runs = [rng.choices(KERNEL.names, k=rng.randint(1, 40)) for _ in range(4)]
        for time in range(1, 200):
            stack = [*sum(rng.choices(runs, k=rng.randint(0, 3)), []), "lex"]
            KERNEL.sample(recording, stack, time=time)
            stacks[tuple(stack)] += 1
        self.write("perf.data", recording)
        for order, direction in ("caller", 1), ("callee", -1):
            lines = self.report("--no-children", "-s", "sym", "-g", f"folded,0,{order},count")
            actual = {chain: int(count) for count, chain in map(str.split, lines[1:])}
            expected = {";".join(stack[::direction]): count for stack, count in stacks.items()}
            self.assertEqual(actual, expected)

    def test_a_kallsyms_pipe_resolves_every_input(self):
        args = ["--kallsyms", "/dev/stdin", "-i", "perf.data"]
        kallsyms = KERNEL.kallsyms().encode()
        periods = self.counts("perf.data", "sym", *args, column="period", stdin=kallsyms)
        self.assertEqual(periods, {"lex": 120, "copy": 60, "parse": 20})

    def test_a_recursive_function_counts_once_for_each_sample(self):
        rows = self.table("report", "--kallsyms", "kallsyms", "--sort", "sym")
        self.assertEqual(
            [(row["sym"], row["period"], row["children_period"]) for row in rows[:3]],
            [("main", "0", "100"), ("parse", "10", "70"), ("lex", "60", "60")],
        )

    def test_a_graph_shows_what_a_function_calls(self):
        self.assertEqual(
            self.report("--sort", "sym", "--percent-limit", "80", "-g", "graph,10"),
            [
                "   100.00%     0.00%  [k] main",
                "            |",
                "            ---main",
                "               |",
                "               |--70.00%--parse",
                "               |          |",
                "               |          |--50.00%--lex",
                "               |          |",
                "               |           --10.00%--parse",
                "               |                     lex",
                "               |",
                "                --25.00%--emit",
                "                          copy",
            ],
        )

    def test_a_fractal_graph_gives_shares_of_the_branch_above(self):
        lines = self.report("--no-children", "-S", "copy", "-g", "fractal")
        shares = re.findall(r"--([\d.]+%)--(\w+)", "\n".join(lines))
        self.assertEqual(shares, [("83.33%", "emit"), ("16.67%", "sys_read")])

    def test_folded_and_flat_chains_go_either_way(self):
        args = ["--no-children", "-S", "lex", "-g"]
        self.assertEqual(
            self.report(*args, "folded,caller,period")[1:],
            ["50 main;parse;lex", "10 main;parse;parse;lex"],
        )
        self.assertEqual(self.report(*args, "folded,0,1,count")[1:], ["1 lex;parse;main"])
        self.assertEqual(
            [line.strip() for line in self.report(*args, "flat,20", "-G")[1:]],
            ["50.00%", "main", "parse", "lex"],
        )

    def test_max_stack_keeps_the_innermost_frames(self):
        lines = self.report("--no-children", "-S", "lex", "--max-stack", "2", "-g", "folded")
        self.assertEqual(lines[1:], ["60.00% lex;parse"])

    def test_percentages_are_of_everything_unless_asked(self):
        args = ["-F", "overhead,sym", "-S", "copy", "-g", "none"]
        self.assertEqual(self.report(*args), ["    30.00%  [k] copy"])
        self.assertEqual(self.report(*args, "--percentage", "relative"), ["   100.00%  [k] copy"])

    def test_fields_choose_the_columns_and_the_order(self):
        self.assertEqual(
            self.report("-F", "sym,sample,period", "-t", ",", "-g", "none"),
            ["[k] copy,2,30", "[k] lex,2,60", "[k] parse,1,10"],
        )

    def test_a_hierarchy_sums_each_level(self):
        self.assertEqual(
            [line.split() for line in self.report("-H", "-s", "cpu,sym", "-g", "none")],
            [
                ["80.00%", "1"],
                ["50.00%", "[k]", "lex"],
                ["30.00%", "[k]", "copy"],
                ["20.00%", "0"],
                ["10.00%", "[k]", "lex"],
                ["10.00%", "[k]", "parse"],
            ],
        )

    def test_keys_of_place_and_time(self):
        self.assertEqual(self.periods("parent"), {"[other]": 95, "sys_read": 5})
        self.assertEqual(self.periods("parent", "-p", "^(emit|parse)$", "-x"),
                         {"parse": 70, "emit": 25})
        self.assertEqual(self.periods("symoff", "-S", "lex"), {"lex+0x10": 60})
        self.assertEqual(self.periods("time", "--time-quantum", "300ms"),
                         {"0": 60, "300000000": 40})
        self.assertEqual(self.periods("pid,tid,socket"), {("1", "1", "-"): 100})

    def test_filters_choose_the_samples(self):
        self.assertEqual(self.periods("sym", "--cpu", "0"), {"lex": 10, "parse": 10})
        self.assertEqual(self.periods("sym", "--time", "0.25,0.4"), {"copy": 25, "parse": 10})
        self.assertEqual(self.periods("sym", "--time", "0,18446744074"), self.periods("sym"))
        self.assertEqual(self.periods("sym", "--dsos", "libc.so.6"), {})
        self.assertIn("keep none", self.perfx("report", "--pid", "7").errors)
        self.assertIn("no event 'cycles'", self.perfx("report", "--event=cycles", status=1).errors)

    def test_unresolved_samples_keep_their_address_unless_hidden(self):
        recording = KERNEL.recording()
        KERNEL.sample(recording, ["main"])
        recording.mmap("/no/such/lib.so", 0x7000, 0x1000, pgoff=0x2000)
        recording.sample(0x7010)
        self.write("perf.data", recording)
        self.assertEqual(self.periods("dso,sym"),
                         {("[kernel.kallsyms]", "main"): 1, ("lib.so", "0x2010"): 1})
        self.assertEqual(self.periods("sym", "-U"), {"main": 1})

    def test_events_have_a_table_each_or_stand_side_by_side(self):
        recording = KERNEL.recording("cpu-clock", "faults")
        for name, event, period in ("lex", 0, 3), ("copy", 0, 1), ("copy", 1, 7):
            KERNEL.sample(recording, [name], event=event, period=period)
        self.write("perf.data", recording)
        args = ["-F", "overhead,sym", "-g", "none"]
        self.assertEqual([line.split()[0] for line in self.report(*args)],
                         ["75.00%", "25.00%", "100.00%"])
        self.assertEqual(self.report(*args, "--group"),
                         ["    75.00%   0.00%  [k] lex", "    25.00% 100.00%  [k] copy"])
        rows = self.table("report", "--sort", "comm", "--no-children")
        self.assertEqual([(row["event"], row["period"]) for row in rows],
                         [("cpu-clock", "4"), ("faults", "7")])
        self.assertEqual(self.perfx("evlist").text, "cpu-clock\nfaults\n")
        self.assertRegex(self.perfx("evlist", "-v").text, r"faults: .*IP\|TID\|TIME\|CALLCHAIN")

    def test_tracepoints_alone_are_sorted_by_their_text(self):
        lines = self.perfx("report", "-g", "none", DATA / "trace" / "lock.data.xz").text
        self.assertRegex(lines, r"Self  trace\n(#.*\n)+ .*%  0xffff\w+ \(flags=")

    def test_several_inputs_add_up(self):
        self.assertEqual(self.periods("sym", "perf.data"), {"lex": 120, "copy": 60, "parse": 20})

    def test_branch_stacks_count_each_branch(self):
        recording = KERNEL.recording(fields=r.DEFAULT_FIELDS | r.BRANCH_STACK, branch_type=8)
        call = (KERNEL.at("main"), KERNEL.at("lex", 0), 2 | 7 << 4)
        back = (KERNEL.at("lex"), KERNEL.at("main"), 1 | 9 << 4)
        KERNEL.sample(recording, ["emit"], branches=[call, back, call, (0, 0, 0)])
        self.write("perf.data", recording)
        self.assertEqual(
            self.periods("symbol_from,symbol_to,mispredict,cycles"),
            {("main", "lex", "N", "7"): 2, ("lex", "main", "Y", "9"): 1},
        )
        self.assertIn("Target Symbol", self.perfx("report").text)
        self.assertEqual(self.periods("sym", "--no-branch-stack"), {"emit": 1})

    def test_an_lbr_call_stack_is_a_call_chain(self):
        recording = r.Recording()
        recording.event(fields=r.DEFAULT_FIELDS | r.CALLCHAIN | r.BRANCH_STACK, branch_type=1 << 11)
        recording.mmap("/no/such/program", 0x1000, 0x1000)
        calls = [(0x1200, 0x1300, 0), (0x1100, 0x11F0, 0)]
        recording.sample(0x1310, chain=[r.IN_USER, 0x1310], branches=calls)
        self.write("perf.data", recording)
        self.assertEqual(self.report("--no-children", "-g", "folded,caller,count")[1:],
                         ["1 0x100;0x200;0x310"])

    def test_memory_mode_weighs_by_latency(self):
        recording = KERNEL.recording(fields=r.DEFAULT_FIELDS | r.ADDR | r.WEIGHT | r.DATA_SRC)
        load, hit, l1, ram, hitm = 2, 2 << 5, 8 << 5, 0x80 << 5, 0x10 << 19
        for addr, weight, source in (0x5008, 4, l1), (0x5030, 6, l1), (0x9000, 90, ram | hitm):
            KERNEL.sample(recording, ["copy"], addr=addr, weight=weight,
                          data_src=load | hit | source)
        self.write("perf.data", recording)
        self.assertEqual(
            self.periods("mem,snoop,dcacheline", "--mem-mode"),
            {("RAM hit", "HitM", "0x9000"): 90, ("L1 hit", "N/A", "0x5000"): 10},
        )

    def test_modes_that_the_samples_cannot_serve_are_rejected(self):
        self.assertIn("record with -b", self.perfx("report", "-b", status=1).errors)
        self.assertIn("no data sources", self.perfx("report", "--mem-mode", status=1).errors)
        for wrong in "--sort=x:y", "-gsideways", "--child", "--time=x", "-p(", "-wx":
            self.assertTrue(self.perfx("report", wrong, status=2).errors, wrong)

    def test_names_stay_text(self):
        recording = KERNEL.recording()
        recording.comm(b'a\tb\n\x1b"\xff\\')
        KERNEL.sample(recording, ["main"])
        self.write("perf.data", recording)
        self.assertEqual(self.periods("comm"), {'a\\tb\\n\\x1b"\\xff\\\\': 1})
        rows = json.loads(self.perfx("report", "-s", "comm,pid", "--format", "json").stdout)
        self.assertEqual((rows[0]["comm"], rows[0]["pid"]), ('a\tb\n\x1b"\ufffd\\', 1))
        for mode in [], ["-D"], ["-s", "pid"]:
            self.assertNotIn("\x1b", self.perfx("report", *mode).text)

    def test_header_stats_and_raw_records(self):
        self.assertIn("# hostname : elsewhere\n", self.perfx("report", "--header-only").text)
        counts = {(row["event"], row["type"]): row["count"]
                  for row in self.table("report", "--stats")}
        self.assertEqual((counts["-", "TOTAL"], counts["cpu-clock", "SAMPLE"]), ("7", "5"))
        self.assertIn("apply to -D", self.perfx("report", "-D", "--pid=1", status=2).errors)
        dump = self.perfx("report", "-D").text
        self.assertEqual(Counter(re.findall(r"PERF_RECORD_(\w+)", dump)),
                         {"SAMPLE": 5, "MMAP2": 1, "COMM": 1})
        self.assertIn(f"1/1: {KERNEL.at('lex'):#x} period: 50", dump)
