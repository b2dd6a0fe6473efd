# SPDX-License-Identifier: GPL-2.0-only
"""perfx stat report and perfx diff, on files of counts that the tests write."""

import json
import random
import re
import statistics

from harness import Case, parse_tsv
from recording import Recording
from stat_recording import BY_CPU, CACHE, HARDWARE, SOFTWARE, StatRecording

WHOLE_CPUS = ((-1, ""),)


class Report(Case):
    def report(self, recording, *args, **options):
        path = self.write("counts", recording)
        return self.perfx("stat", "report", path, *args, **options).errors

    def get_rows(self, recording, *args):
        rows = parse_tsv(self.report(recording, "--format", "tsv", *args))
        return [row for row in rows if row["event"] != "elapsed"]

    def get_counts(self, recording, *args, key="event"):
        return {row[key]: row["count"] for row in self.get_rows(recording, *args)}

    def test_metrics_are_derived_in_either_byte_order(self):
        for order in "<>":
            data = StatRecording(order=order)
            events = (
                ("task-clock", SOFTWARE, 1, 2000000, "2.000 CPUs utilized"),
                ("faults", SOFTWARE, 2, 5, "2.500 K/sec"),
                ("cycles", HARDWARE, 0, 6000000, "3.000 GHz"),
                ("instructions", HARDWARE, 1, 9000000, "1.500 insn per cycle"),
                ("branches", HARDWARE, 4, 800, "400.000 K/sec"),
                ("branch-misses", HARDWARE, 5, 20, "2.500 of all branches"),
                ("LLC-loads", CACHE, 2, 50, "25.000 K/sec"),
                ("LLC-load-misses", CACHE, 2 | 1 << 16, 10, "20.000 of all LL-cache accesses"),
                ("cache-misses", HARDWARE, 3, 10, "- -"),
            )
            for name, type, config, _, _ in events:
                data.add_event(name, type, config)
            data.describe()
            for index, event in enumerate(events):
                data.add_count(index, event[3])
            data.end_round()
            metrics = [f"{row['metric']} {row['metric_unit']}" for row in self.get_rows(data)]
            self.assertEqual(metrics, [event[4] for event in events])

    def test_a_multiplexed_count_is_scaled_and_shows_its_share(self):
        data = StatRecording()
        for name in "shared", "starved", "missing":
            data.add_event(name)
        data.describe()
        data.add_count(0, 300, enabled=1000, running=250)
        data.add_count(1, 0, enabled=1000, running=0)
        data.end_round()
        expected = "1200,,shared,250,25.00,,\n<not counted>,,starved,0,0.00,,\n"
        expected += "<not supported>,,missing,0,100.00,,\n"
        self.assertEqual(self.report(data, "-x,"), expected)
        self.assertRegex(self.report(data), r" 1,?200  shared +\(25.00%\)\n")
        self.assertEqual(self.get_counts(data, "--no-scale")["shared"], "300")

    def test_runs_give_a_mean_unless_one_was_not_counted(self):
        data, values = StatRecording(), [100, 130, 170, 90]
        data.add_event("steady")
        data.add_event("starved")
        data.describe()
        for value in values:
            data.add_count(0, value)
            data.add_count(1, 5, running=0 if value == 130 else 1000)
            data.end_round()
        steady, starved = self.get_rows(data)
        error = statistics.stdev(values) / 2 / statistics.mean(values)
        self.assertEqual((steady["count"], steady["error"]), ("122.50", f"{100 * error:.2f}"))
        self.assertEqual((starved["count"], starved["status"]), ("-", "not counted"))

    def test_the_core_types_of_a_thread_add_up(self):
        data = StatRecording()
        data.add_event("cpu_core/cycles/", HARDWARE, 4 << 32)
        data.add_event("cpu_atom/cycles/", HARDWARE, 8 << 32)
        data.describe()
        # Half of the time went to other events.
        data.add_count(0, 900, running=400)
        data.add_count(1, 50, running=100)
        data.end_round()
        expected = {"cpu_core/cycles/": "1800", "cpu_atom/cycles/": "100"}
        self.assertEqual(self.get_counts(data), expected)
        (row,) = self.get_rows(data, "--hybrid-merge")
        self.assertEqual((row["event"], row["count"], row["running"]), ("cycles", "1900", "50.00"))

    def test_uncore_instances_add_up_in_their_unit(self):
        data = StatRecording()
        for type in 20, 21:
            data.add_event("imc/reads/", type, unit="MiB", scale=2**-14)
        data.describe(WHOLE_CPUS)
        for event in 0, 1:
            data.add_count(event, 3 << 12, cpu=0)
        data.end_round()
        self.assertEqual(self.report(data, "-x,"), "1.50,MiB,imc/reads/,2000,100.00,,\n")
        self.assertEqual([row["count"] for row in self.get_rows(data, "-A")], ["0.750000"] * 2)

    def test_cpus_are_added_up_by_topology(self):
        data = StatRecording()
        data.add_event("faults")
        data.set_topology([(0, 0), (0, 1), (1, 0), (0, 0)])
        data.describe(WHOLE_CPUS, BY_CPU)
        for cpu in range(4):
            data.add_count(0, 10**cpu, cpu=cpu)
        data.end_round()
        self.assertEqual(self.get_counts(data, key="cpu"), {str(i): str(10**i) for i in range(4)})
        expected = {"S0-D0-C0": "1001", "S0-D0-C1": "10", "S1-D0-C0": "100"}
        self.assertEqual(self.get_counts(data, "--per-core", key="core"), expected)
        expected = "S0,3,1011,,faults,3000,100.00,,\nS1,1,100,,faults,1000,100.00,,\n"
        self.assertEqual(self.report(data, "--per-socket", "-x,"), expected)
        self.assertIn("no counts by thread", self.report(data, "--per-thread", status=1))

    def test_names_stay_text(self):
        data = StatRecording()
        data.add_event('a"\n\x1b[2J', unit="\x07")
        data.describe(((7, '"\n'),))
        data.add_count(0, 1)
        data.end_round()
        self.assertEqual(json.loads(self.report(data, "-j", "--per-thread"))["thread"], '"\n-7')
        self.assertNotRegex(self.report(data, "--per-thread"), "[\x1b\x07]")
        self.assertEqual(self.report(data, "--per-thread", "-x,").count("\n"), 1)

    def test_a_truncated_file_gives_its_complete_rounds(self):
        data = StatRecording()
        data.add_event("faults")
        data.describe(interval=100)
        for time in 1, 2:
            data.add_count(0, 10 * time)
            data.end_round(time * 10**8, is_final=False)
        lines = self.report(data.pipe(), "-x,").splitlines()
        self.assertEqual([line[:14] for line in lines], ["0.100000000,10", "0.200000000,20"])
        text = self.report(data.pipe()[:-5], "-x,", status=3)
        self.assertEqual(re.findall(r"(?m)^\d.*", text), lines[:1])

    def test_other_files_are_refused(self):
        data = Recording()
        data.sample(0x1000, event=data.event())
        self.assertIn("not a file of 'stat record'", self.report(data, status=1))
        self.assertIn("refusing to overwrite", self.report(data, "-o", "counts", status=2))

    def test_text_does_not_replace_a_recording(self):
        data = Recording()
        path = self.write("perf.data", data)
        errors = self.perfx("stat", "-o", path, "true", status=2).errors
        self.assertIn("refusing to overwrite the recording", errors)

    def test_options_that_the_file_cannot_serve_are_rejected(self):
        data = StatRecording()
        data.add_event("faults")
        data.describe()
        data.add_count(0, 300)
        data.end_round()
        self.assertIn("has no intervals", self.report(data, "--summary", status=2))
        self.assertIn("has one core type", self.report(data, "--hybrid-merge", status=2))


class Diff(Case):
    def write_runs(self, name, values, boot=None, release="6.1", event="faults"):
        data = StatRecording(boot, release=release)
        data.add_event(event)
        data.describe()
        for value in values:
            data.add_count(0, value)
            data.end_round()
        return self.write(name, data).name

    def write_boots(self, before, after):
        """Each side is a list of boots, and each boot a list of runs. Returns diff's arguments."""
        args = []
        for side, boots in ("a", before), ("b", after):
            for index, runs in enumerate(boots):
                name = self.write_runs(f"{side}{index}", runs, f"{side}{index}", side)
                args += ["--base", name] if side == "a" else [name]
        return args

    def get_row(self, *args, **options):
        return self.table("diff", *args, **options)[-1]

    def test_the_interval_is_that_of_fieller(self):
        before, after = [1000, 1040, 980, 1020], [1100, 1180, 1130, 1150]
        row = self.get_row(self.write_runs("a", before), self.write_runs("b", after))
        self.assertEqual((row["before"], row["after"], row["verdict"]), ("1010", "1140", "more"))
        for ratio in (1 + float(row[bound]) / 100 for bound in ("low", "high")):
            variance = (statistics.variance(after) + ratio**2 * statistics.variance(before)) / 4
            # Student's t for 6 degrees of freedom, at 4%.
            self.assertAlmostEqual(abs(1140 - ratio * 1010) / variance**0.5, 2.612, delta=0.005)

    def test_the_boot_is_the_unit_of_noise(self):
        before = [[mean + run for run in range(9)] for mean in (1000, 1100, 900)]
        after = [[mean + run for run in range(9)] for mean in (1050, 1200, 1150)]
        args = self.write_boots(before, after)
        self.assertEqual(self.get_row(*args)["verdict"], "inconclusive")
        self.assertIn("27 runs in 3 boots before", self.perfx("diff", *args).text)
        files = self.write_runs("a", sum(before, [])), self.write_runs("b", sum(after, []))
        self.assertEqual(self.get_row(*files)["verdict"], "more")

    def test_files_of_one_boot_are_one_unit(self):
        args = self.write_boots([[1000], [1010]], [[2000], [2020]])
        row = self.get_row(*args, self.write_runs("c", [2040, 2020], "b0", "b"))
        self.assertEqual(row["after"], "2020")

    def test_one_boot_a_side_says_what_it_cannot_show(self):
        args = self.write_boots([[1000, 1001, 1002]], [[1100, 1101, 1102]])
        self.assertIn("cannot show how boots differ", self.perfx("diff", *args).text)
        done = self.perfx("diff", "--format", "json", *args)
        self.assertIn("cannot show how boots differ", done.errors)

    def test_one_run_a_side_has_no_verdict(self):
        row = self.get_row(self.write_runs("a", [10]), self.write_runs("b", [9000]))
        self.assertEqual((row["high"], row["verdict"]), ("-", "inconclusive"))

    def test_the_gate_follows_git_bisect(self):
        for mean, status in (1000, 0), (1500, 1), (1100, 125):
            args = self.write_boots([[990], [1000], [1010]], [[mean - 9], [mean], [mean + 9]])
            self.perfx("diff", "--fail-above", 10, *args, status=status)
            self.perfx("diff", "--fail-above", 10, "-e", "elapsed", *args)

    def test_an_event_missing_from_some_run_is_not_compared(self):
        files = self.write_runs("a", [1, 1]), self.write_runs("b", [1, 1], event="cs")
        self.assertEqual(self.get_row(*files)["verdict"], "uncounted")
        done = self.perfx("diff", "--fail-above", 10, *files, status=125)
        self.assertIn("2 of 4 runs did not count", done.errors)

    def test_work_divides_each_side(self):
        files = self.write_runs("a", [1000, 1000]), self.write_runs("b", [3000, 3000])
        self.assertEqual(self.get_row("--work", "1,3", *files)["verdict"], "same")

    def test_mistakes_are_named(self):
        a, samples = self.write_runs("a", [1, 2]), self.write("text", "a 7 1.0: 1 cs: 10 f (/b)\n")
        self.assertIn("only one has", self.perfx("diff", a, samples, status=1).errors)
        self.assertIn("'cyclse'", self.perfx("diff", "-e", "cyclse", a, a, status=1).errors)
        self.assertIn("does not apply", self.perfx("diff", "--children", a, a, status=2).errors)

    def test_a_commit_table_fits_72_columns_and_survives_git(self):
        generator = random.Random(1)
        for trial in range(12):
            event = "".join(generator.choices("#- éab", k=generator.choice([3, 20, 200]))) + "x"
            files = [
                self.write_runs(name, [10**power + run for run in (0, 7)], name, event, event)
                for name, power in zip("ab", generator.choices(range(19), k=2))
            ]
            text = self.perfx("diff", "--format", "commit", *files).text
            self.assertLessEqual(max(map(len, text.splitlines())), 72, text)
            self.assertNotRegex(text, "(?m)^[#-]")
            self.assertIn("2 runs in 1 boot before and 2 runs in 1 boot", " ".join(text.split()))
