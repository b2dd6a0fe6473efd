# SPDX-License-Identifier: GPL-2.0-only
"""Events that come in pairs, in the layouts of many kernels: perfx block, irq and lock."""

from harness import Case
from fake_scheduler import line
from recording import Recording, format_field


def block(time, event, payload, tid=0):
    return line(time, tid, f"block:block_rq_{event}", payload)


def irq(time, event, payload, cpu=0):
    return line(time, 0, f"irq:{event}", payload, cpu)


def lock(time, tid, end, payload, *stack):
    return line(time, tid, f"lock:contention_{end}", f"0xffff0010 ({payload})", stack=stack)


class PairCase(Case):
    def rows(self, command, lines, columns, *args):
        rows = self.table(command, self.write("in", "".join(lines)), *args)
        return [" ".join(row[name] for name in columns.split()) for row in rows]


class Block(PairCase):
    LINES = [
        block(1000, "insert", "8,16 WS 4096 () 64 + 8 0x2,0,4 [a [b] c]", tid=6),
        block(1300, "issue", "8,16 WS 8192 () 64 + 16 0x2,0,4 [kworker/0:1H]", tid=8),
        block(1400, "issue", "259,1048575 RA 0 (28 00 1f) 64 + 16 [cat]", tid=9),
        block(2000, "complete", "8,16 W () 512 + 8 [0]"),
        block(4400, "complete", "259,1048575 RA (28 00 1f) 64 + 16 [0]"),
        block(9300, "complete", "8,16 WS () 64 + 16 0x2,0,4 [-5]"),
        block(9400, "issue", "8,16 FF 0 () 0 + 0 [kworker/0:1H]", tid=8),
        block(9500, "complete", "8,16 FF () 18446744073709551615 + 0 [0]"),
        block(9510, "complete", "8,16 WS () 0 + 0 [0]"),
        block(9600, "issue", "8,16 DS 512 () 7 + 1 [fstrim]", tid=9),
    ]

    def view(self, name, columns):
        return self.rows("block", self.LINES, columns, "--view", name)

    def test_sums(self):
        columns = "device requests bytes queue_ns issue_to_complete_ns p50_ns errors unpaired"
        expected = ["8,16 2 8192 300 8100 100 1 2", "259,1048575 1 8192 - 3000 3000 0 0"]
        self.assertEqual(self.view("devices", columns), expected)
        expected = ["write 1", "flush 1", "discard 0", "read 1"]
        self.assertEqual(self.view("operations", "operation requests"), expected)

    def test_the_command_line_shows_that_all_completions_were_recorded(self):
        """Two equal requests overlap before any event of an idle CPU or of a kernel thread."""
        fields = format_field("dev_t dev", 4, 4) + format_field("sector_t sector", 8, 8)
        fields += format_field("unsigned int nr_sector", 16, 4)
        fields += format_field("char rwbs[8]", 20, 8)
        names = "block:block_rq_issue", "block:block_rq_complete"
        for option, expected in ("-ga", ("2", "0")), ("-g", ("1", "2")):
            data = Recording()
            data.tracepoints({name: (fields, '""') for name in names})
            words = "perf", "record", option
            data.features[11] = data.pack("I", len(words)) + b"".join(map(data.string, words))
            for time, event in enumerate([0, 0, 1, 1], 1):
                raw = data.pack("HHIQI8s", event + 1, 0, 1, 64, 8, b"R")
                data.sample(0x1000, pid=7, time=time, event=event, raw=raw)
            (row,) = self.table("block", self.write("in", data))
            self.assertEqual((row["requests"], row["unpaired"]), expected)

    def test_a_request_belongs_to_the_thread_that_queued_it(self):
        expected = ["6 write", "9 read", "8 flush"]
        self.assertEqual(self.view("processes", "pid operation")[:3], expected)

    def test_single_requests(self):
        self.assertEqual(self.view("slowest", "issue_to_complete_ns"), ["8000", "3000", "100"])
        self.assertEqual(self.view("errors", "error sector tid"), ["-5 64 6"])
        self.assertEqual(self.view("unpaired", "missing sector"), ["issue 512", "completion 7"])

    def test_histogram(self):
        expected = ["8,16 0 1000 1", "8,16 8000 16000 1", "259,1048575 2000 4000 1"]
        self.assertEqual(self.view("histogram", "device from_ns below_ns requests"), expected)

    def test_an_issue_that_was_requeued_or_whose_end_was_lost_pairs_with_nothing(self):
        issue, end = "8,0 R 512 () 1 + 1 [x]", "8,0 R () 1 + 1 [0]"
        for between in (block(20, "requeue", end), line(20, 0, "PERF_RECORD_LOST lost 1")):
            lines = [self.LINES[3].replace("2000:", "0005:"), block(10, "issue", issue), between]
            lines += [block(900, "issue", issue), block(907, "complete", end)]
            self.assertEqual(self.rows("block", lines, "issue_to_complete_ns")[0], "7")

    def test_a_request_that_completes_in_parts_is_one_request(self):
        lines = [self.LINES[3], block(3000, "issue", "8,0 R 4096 () 8 + 8 [x]")]
        lines += [block(3005, "complete", "8,0 R () 8 + 2 [0]")]
        lines += [block(3009, "complete", "8,0 R () 10 + 6 [0]")]
        columns = "requests bytes issue_to_complete_ns unpaired"
        self.assertEqual(self.rows("block", lines, columns)[0], "1 4096 9 0")


class Irq(PairCase):
    LINES = [
        irq(5, "irq_handler_exit", "irq=9 ret=handled"),
        irq(10, "softirq_entry", "vec=3 [action=NET_RX]"),
        irq(11, "irq_handler_entry", "irq=9 name=PCIe PME: a=b", cpu=1),
        irq(20, "irq_handler_entry", "irq=9 name=PCIe PME: a=b"),
        irq(24, "irq_handler_exit", "irq=9 ret=unhandled"),
        irq(31, "irq_handler_exit", "irq=9 ret=handled", cpu=1),
        irq(50, "softirq_exit", "vec=3 [action=NET_RX]"),
        irq(60, "softirq_entry", "vec=1 [action=TIMER]"),
        irq(900, "softirq_entry", "vec=1 [action=TIMER]"),
        irq(901, "softirq_exit", "vec=1 [action=TIMER]"),
    ]

    def test_handlers_nest_and_pair_by_cpu(self):
        expected = [
            "softirq 3 NET_RX 1 40 40", "irq 9 PCIe PME: a=b 2 24 20", "softirq 1 TIMER 1 1 1"
        ]
        columns = "kind number name count total_ns longest_ns"
        self.assertEqual(self.rows("irq", self.LINES, columns), expected)
        by_cpu = self.rows("irq", self.LINES, "cpu number total_ns", "--view", "cpus")
        self.assertEqual(by_cpu, ["0 3 40", "0 9 4", "0 1 1", "1 9 20"])
        longest = self.rows("irq", self.LINES, "duration_ns start_ns", "--view", "longest", "-n2")
        self.assertEqual(longest, ["40 10", "20 11"])

    def test_a_table_has_units(self):
        lines = self.perfx("irq", self.write("in", "".join(self.LINES))).text.splitlines()
        self.assertRegex(lines[0], r"count +total +p50")
        self.assertRegex(lines[1], r"NET_RX +1 +40 ns")


class Lock(PairCase):
    LINES = [
        lock(10, 6, "begin", "flags=SPIN|MUTEX", "__mutex_lock.constprop.0", "pipe_read", "main"),
        lock(15, 6, "begin", "flags=MUTEX", "__mutex_lock.constprop.0", "pipe_read", "main"),
        lock(20, 8, "begin", "flags=SPIN", "queued_spin_lock_slowpath", "_raw_spin_lock", "f"),
        lock(23, 8, "end", "ret=0"),
        lock(30, 8, "begin", "flags=", "__down_common", "down", "download"),
        lock(50, 8, "end", "ret=-4"),
        lock(90, 6, "end", "ret=0"),
    ]

    def test_a_wait_runs_from_its_first_beginning_and_goes_to_who_asked(self):
        expected = ["pipe_read mutex 1 80", "download semaphore 1 20", "f spinlock 1 3"]
        self.assertEqual(self.rows("lock", self.LINES, "caller type count total_ns"), expected)

    def test_other_views(self):
        for view, columns, first in (
            ("locks", "address total_ns", "0xffff0010 80"),
            ("threads", "tid total_ns", "6 80"),
            ("longest", "start_ns stack", "10 main;pipe_read;__mutex_lock.constprop.0"),
        ):
            self.assertEqual(self.rows("lock", self.LINES, columns, "--view", view)[0], first)


class Mismatches(PairCase):
    def sum_requests(self, *events):
        lines = [block(1000 * (1 + index), *event) for index, event in enumerate(events)]
        return self.rows("block", lines, "requests bytes issue_to_complete_ns unpaired")

    def test_a_read_does_not_complete_a_write(self):
        events = ("issue", "8,0 WS 512 () 64 + 1 [a]"), ("complete", "8,0 R () 64 + 1 [0]")
        self.assertEqual(self.sum_requests(*events), ["0 0 0 2"])

    def test_a_write_completes_without_its_preflush(self):
        events = ("issue", "8,0 FWS 512 () 64 + 1 [a]"), ("complete", "8,0 WS () 64 + 1 [0]")
        self.assertEqual(self.sum_requests(*events), ["1 512 1000 0"])

    def test_a_passthrough_command_has_data_but_no_sector(self):
        events = ("issue", "8,0 N 512 () 0 + 0 [a]"), ("complete", f"8,0 N () {2**64 - 1} + 1 [0]")
        self.assertEqual(self.sum_requests(*events), ["1 512 1000 0"])

    def test_a_request_that_is_requeued_in_part_keeps_its_size_and_start(self):
        events = [
            ("issue", "8,0 R 16384 () 1000 + 32 [a]"),
            ("complete", "8,0 R () 1000 + 8 [0]"),
            ("requeue", "8,0 R () 1008 + 24 [0]"),
            ("issue", "8,0 R 12288 () 1008 + 24 [b]"),
            ("complete", "8,0 R () 1008 + 24 [0]"),
        ]
        self.assertEqual(self.sum_requests(*events), ["1 16384 4000 0"])

    def test_a_kernel_thread_has_the_name_in_its_request(self):
        lines = [
            block(1000, "issue", "8,0 W 512 () 64 + 1 [jbd2/vda-8]", tid=6),
            block(2000, "complete", "8,0 W () 64 + 1 [0]"),
        ]
        self.assertEqual(self.rows("block", lines, "comm", "--view", "processes"), ["jbd2/vda-8"])

    def test_a_wait_for_the_spinlock_inside_a_lock_is_nested(self):
        lines = [
            lock(1000, 6, "begin", "flags=RT"),
            lock(5000, 6, "begin", "flags=SPIN"),
            lock(5200, 6, "end", "ret=0"),
            lock(6000, 6, "end", "ret=0"),
        ]
        expected = ["rt-mutex 5000", "spinlock 200"]
        self.assertEqual(self.rows("lock", lines, "type total_ns"), expected)

    def test_handlers_of_a_shared_line_count_what_they_did_not_handle(self):
        lines = [
            irq(1000, "irq_handler_entry", "irq=13 name=sensor"),
            irq(4000, "irq_handler_exit", "irq=13 ret=unhandled"),
            irq(5000, "irq_handler_entry", "irq=13 name=dma"),
            irq(6000, "irq_handler_exit", "irq=13 ret=handled"),
        ]
        self.assertEqual(self.rows("irq", lines, "name unhandled"), ["sensor 1", "dma 0"])

    def test_events_with_no_partner_are_counted(self):
        locks = lock(1000, 6, "end", "ret=0") + lock(2000, 7, "begin", "flags=SPIN")
        irqs = irq(1000, "softirq_exit", "vec=1") + irq(2000, "softirq_entry", "vec=3")
        for command, text in ("lock", locks), ("irq", irqs):
            errors = self.perfx(command, self.write("in", text)).errors
            self.assertRegex(errors, "2 events in .* cannot be paired")
