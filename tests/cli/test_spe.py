# SPDX-License-Identifier: GPL-2.0-only
"""SPE recordings are decoded and attributed as the machine that they simulate says."""

import random
import subprocess
from collections import Counter

import spe_machine as m
import spe_packets as p
from harness import Case, run_tool, total
from spe_recording import FIRST_TICK as T
from spe_recording import CONTEXT_SWITCH, INTERVAL, NAME, PARTIAL, USE_CLOCKID, SpeRecording, to_ns

AUXTRACE, COMPRESSED = 71, 81
MIXED = ("neoverse-v2", "ampereone", "hip12", "neoverse-n1")


def at(tick, **more):
    return p.Record(0x1000 + 4 * tick, timestamp=T + tick, **more)


class SpeCase(Case):
    def dump(self, recording, *args, **how):
        return self.table("spe", "dump", self.write("perf.data", recording), *args, **how)

    def column(self, recording, name, *args, **how):
        return [row[name] for row in self.dump(recording, *args, **how)]

    def errors(self, recording, *args, **how):
        return self.perfx("report", self.write("perf.data", recording), *args, **how).errors

    def assertTruth(self, rows, machine):
        truth = [m.row(record) for record in machine.records]
        self.assertEqual(len(rows), len(truth))
        for row, true in zip(rows, truth):
            self.assertEqual({name: row[name] for name in true}, true)


class Decoding(SpeCase):
    def test_every_source_of_the_thread_id(self):
        for seed, tids in enumerate(["context", "context wide", "wide", "switch", "samples"]):
            with self.subTest(tids):
                machine = m.Machine(tids, seed)
                self.assertTruth(self.dump(machine.run()), machine)

    def test_samples_or_switches_give_the_pid_of_a_thread_that_was_never_announced(self):
        for tids in ("context samples", "context wide"):
            machine = m.Machine(tids, announced=False)
            self.assertTruth(self.dump(machine.run()), machine)

    def test_odd_packing_mixed_cores_and_either_byte_order(self):
        for order in "<>":
            machine = m.Machine("wide", odd=True, cores=MIXED, info=2, order=order)
            self.assertTruth(self.dump(machine.run()), machine)

    def test_records_that_the_kernel_truncated_are_counted_and_are_no_corruption(self):
        machine = m.Machine("wide", cuts=True)
        recording = machine.run(per_round=40)
        self.assertTruth(self.dump(recording), machine)
        self.assertRegex(self.errors(recording), r"stopped (\d+) times .* cut \1 records short")

    def test_pipes_and_any_number_of_workers(self):
        machine = m.Machine("wide")
        recording = machine.run(nr_records=6000, per_round=6000)
        self.assertTruth(self.table("spe", "dump", "-", "-j1", stdin=recording.pipe()), machine)
        self.assertTruth(self.table("spe", "dump", "-", "-j7", stdin=bytes(recording)), machine)

    def test_setup_records_at_the_end(self):
        machine = m.Machine("wide")
        recording = machine.run(nr_records=300)
        recording.records = recording.records[2:] + recording.records[:2]
        recording.features[18] = recording.words([0])
        self.assertTruth(self.dump(recording), machine)

    def test_a_record_does_not_go_on_past_a_truncation_inside_a_buffer(self):
        recording = SpeRecording()
        first = bytes(at(1)) + bytes(at(2))[:-4]
        data = first + bytes(4) + bytes(at(3))
        recording.buffer(data, pieces=[(len(first), PARTIAL), (len(data) - len(first), 0)])
        self.assertEqual(self.column(recording, "pc"), ["0x1004", "0x100c"])

    def test_corruption_is_counted_and_gives_no_false_record(self):
        records = [at(tick, op="load", data_va=0xB0_0171_B001) for tick in range(50)]
        data = bytearray(b"".join(map(bytes, records)))
        data[10 * 64 + 5 : 12 * 64 + 9] = b"\xee" * 132
        recording = SpeRecording()
        recording.buffer(bytes(data))
        pcs = [hex(record.pc) for record in records[:10] + records[13:]]
        self.assertEqual(self.column(recording, "pc", status=3), pcs)
        self.assertIn(
            "skipped 192 bytes of truncated or corrupt SPE", self.errors(recording, status=3)
        )

    def test_a_truncated_file_gives_only_true_records(self):
        machine = m.Machine("context")
        data = bytes(machine.run(nr_records=300))
        truth = [(hex(record.pc), str(record.timestamp)) for record in machine.records]
        for size in random.Random(1).sample(range(4000, len(data) - 2000), 8):
            rows = self.dump(data[:size], status=3)
            self.assertTrue(rows)
            self.assertLessEqual({(row["pc"], row["timestamp"]) for row in rows}, set(truth))

    def test_snapshots_start_anywhere_and_overlap(self):
        recording, data = SpeRecording(), b"".join(bytes(at(tick)) for tick in range(20))
        for start, end in ((24, 12 * 64), (8 * 64 + 24, 20 * 64)):
            recording.heads[0] = start
            recording.buffer(data[start:end])
        self.assertEqual(self.column(recording, "timestamp"), [str(T + n) for n in range(1, 20)])

    def test_equal_timestamps_in_two_buffers_are_no_overlap(self):
        recording = SpeRecording()
        for _ in range(2):
            recording.buffer(b"".join(at(1).packets()))
        self.assertEqual(len(self.dump(recording)), 2)

    def test_a_bare_buffer(self):
        data = bytes(p.Record(0x40, "load", source=8)) + bytes(at(5, context=7))
        for core, level in (("auto", "-"), ("neoverse", "l2"), ("ampereone", "l1")):
            rows = self.table("spe", "dump", "--raw", "--core", core, "-", stdin=data)
            self.assertEqual(
                [(row["level"], row["tid"], row["timestamp"], row["time_ns"]) for row in rows],
                [(level, "-", "-", "-"), ("-", "7", str(T + 5), "-")],
            )

    def test_an_empty_bare_buffer(self):
        self.assertIn("is empty", self.perfx("spe", "--raw", "-", status=3).errors)

    def test_compressed_sideband(self):
        machine = m.Machine("wide")
        recording = machine.run(nr_records=300)
        first = next(n for n, data in enumerate(recording.records) if data[0] == AUXTRACE)
        plain = b"".join(recording.records[2:first])
        packed = subprocess.run(["zstd"], input=plain, capture_output=True, check=True).stdout
        recording.records[2:first] = [recording.framed(COMPRESSED, packed)]
        self.assertTruth(self.dump(recording), machine)
        self.assertTruth(self.table("spe", "dump", "-", stdin=recording.pipe()), machine)

    def test_an_unknown_core_goes_by_event_bits(self):
        recording = SpeRecording(cores=[0x61000000])
        missed = p.L1D_ACCESS | p.L1D_MISS
        bits = (p.L1D_ACCESS, missed, missed | p.LLC_ACCESS, missed | p.LLC_ACCESS | p.LLC_MISS)
        recording.buffer([at(1, op="load", source=8, events=events) for events in bits])
        self.assertEqual(self.column(recording, "level"), ["l1", "l1-miss", "llc", "llc-miss"])


class Attribution(SpeCase):
    def test_nothing_to_go_by(self):
        recording = m.Machine("").run(nr_records=300)
        self.assertEqual(set(self.column(recording, "tid")), {"-"})
        self.assertRegex(self.errors(recording), "300 of 300 .* no known thread\n.*switch-events")

    def test_guesses_are_called_guesses(self):
        self.assertIn("are guessed", self.errors(m.Machine("samples").run(nr_records=300)))
        self.assertNotIn("SPE", self.errors(m.Machine("wide").run(nr_records=300)))

    def test_before_the_first_switch_and_after_lost_ones(self):
        recording = SpeRecording()
        recording.switch((5, 6), (7, 8), 0, T + 10, out=True)
        recording.lost(3, to_ns(T + 20))
        recording.switch((9, 9), (7, 8), 0, T + 30, out=False)
        recording.buffer([at(5), at(15), at(25), at(35)], tick=T + 40)
        self.assertEqual(self.column(recording, "tid"), ["6", "8", "-", "9"])

    def test_a_thread_that_never_leaves_its_cpu(self):
        recording = SpeRecording(flag=CONTEXT_SWITCH)
        recording.sideband(12, recording.pack("ii", 5, 6), 0, 5, 6, to_ns(T), 2)
        recording.buffer([at(5)], cpu=2, tid=5, tick=T + 40)
        self.assertEqual(self.column(recording, "tid"), ["6"])

    def test_switches_on_another_clock_are_not_believed(self):
        recording = m.Machine("wide", flag=USE_CLOCKID).run(nr_records=300)
        self.assertEqual(set(self.column(recording, "tid")), {"-"})
        self.assertIn("no -k", self.errors(recording))

    def test_sums_are_attributed_like_the_dump(self):
        """They take records late, in bunches, and this recording is several bunches long."""
        for tids in ("wide", "switch", "samples"):
            machine = m.Machine(tids, pace=300)
            path = self.write("a", machine.run())
            expected = Counter((str(record.tid), str(record.cpu)) for record in machine.records)
            self.assertEqual(self.counts(path, "tid,cpu", "--event", "arm_spe*"), expected)

    def test_a_tid_that_is_used_again(self):
        recording = SpeRecording()
        recording.fork(5, 5, tid=6)
        recording.fork(7, 7, tid=6, time=to_ns(T + 10))
        recording.buffer([at(5, context=6), at(15, context=6)], tick=T + 40)
        self.assertEqual(self.column(recording, "pid"), ["5", "7"])

    def test_buffers_that_come_rounds_late(self):
        recording = SpeRecording()
        for tick, path in ((1, "/old"), (10, "/new")):
            recording.mmap(path, 0x1000, 0x1000, pid=5, time=to_ns(T + tick))
            recording.round()
            recording.round()
        recording.buffer([at(5, context=5), at(6, context=5), at(15, context=5)], tick=T + 40)
        self.assertEqual(self.counts(self.write("a", recording), "dso"), {"old": 2, "new": 1})
        rows = self.table("spe", "a", "--sort", "dso", "--fields", "records")
        self.assertEqual([list(row.values()) for row in rows], [["old", "2"], ["new", "1"]])

    def test_untimed_threads_see_all_mappings(self):
        recording = SpeRecording(timed=False)
        for tid in (5, 6):
            recording.buffer([p.Record(0x1000)] * tid, cpu=-1, tid=tid)
        recording.fork(5, 5, tid=6)
        recording.records += recording.records[-1:] * 30000
        recording.mmap("/app", 0x1000, 0x1000, pid=5)
        path = self.write("a", recording)
        self.assertEqual(self.counts(path, "tid,dso"), {("5", "app"): 5, ("6", "app"): 6})
        self.assertNotIn("SPE", self.errors(recording))


class AsSamples(SpeCase):
    def setUp(self):
        super().setUp()
        self.machine = m.Machine("wide")
        self.path = self.write("perf.data", self.machine.run())
        self.records = self.machine.records

    def test_one_record_is_one_sample_worth_the_interval(self):
        expected = Counter((NAME, f"app{record.pid}") for record in self.records)
        self.assertEqual(self.counts(self.path, "event,comm"), expected)
        periods = self.counts(self.path, "event", column="period")
        self.assertEqual(periods, {NAME: INTERVAL * len(self.records)})
        self.assertEqual(self.perfx("evlist").text.split(), [NAME, "dummy:u"])

    def test_convert(self):
        lines = self.perfx("convert", "--to", "folded").text.splitlines()
        self.assertEqual(sum(int(line.split()[-1]) for line in lines), INTERVAL * len(self.records))

    def test_script(self):
        lines = self.perfx("script", "-F", "tid,ip").text.splitlines()
        expected = [[str(record.tid), f"{record.pc:x}"] for record in self.records]
        self.assertEqual([line.split() for line in lines], expected)

    def test_itrace_gives_the_events_of_perf(self):
        for letters in ("", "=f", "=tM", "=mba"):
            option = f"--itrace{letters}"
            lines = run_tool("perf", "script", "-i", self.path, option, "-F", "event")
            reference = Counter(name.rstrip(":") for name in lines.split())
            reference["branch-miss"] += reference.pop("branch", 0)
            self.assertEqual(self.counts(self.path, "event", option), +reference)

    def test_a_file_may_follow_itrace(self):
        self.assertIn("l1d-miss\n", self.perfx("evlist", "--itrace", self.path).text)

    def test_itrace_instructions(self):
        rows = self.table("report", "--itrace=i10i", "--sort", "event")
        by_cpu = Counter(record.cpu for record in self.records).values()
        self.assertEqual(total(rows, "period"), sum(count // 10 * 10 for count in by_cpu))

    def test_itrace_rejections(self):
        self.assertIn("letter 'g'", self.perfx("report", "--itrace=g", status=2).errors)
        self.perfx("report", "--itrace=i100us", status=2)
        self.perfx("spe", "--itrace", status=2)
        self.assertIn("not decoded", self.perfx("report", "--no-itrace").errors)
