# SPDX-License-Identifier: GPL-2.0-only
"""Schedules threads on simulated CPUs, and gives an SPE recording with the truth about it."""

import random
import sys

import spe_packets as p
from recording import KERNEL
from spe_recording import FIRST_TICK, PARTIAL, TRUNCATED, SpeRecording, to_ns

KERNEL_TEXT, FUNCTION_SIZE, NR_FUNCTIONS = 0xFFFF_8000_8001_0000, 0x40, 8
KALLSYMS = f"{KERNEL_TEXT:x} T _text\n" + "".join(
    f"{KERNEL_TEXT + (n + 1) * FUNCTION_SIZE:x} T kfunc{n}\n" for n in range(NR_FUNCTIONS + 1)
)
IDLE = (0, 0)
HEX = ("pc", "op_bits", "events", "data_va", "data_pa", "target", "pbt")
DECIMAL = "cpu pid tid el op total_lat issue_lat xlat_lat source level context timestamp".split()
MISSES = (0, p.L1D_MISS, p.L1D_MISS, p.L1D_MISS | p.LLC_ACCESS)
MISSES += (MISSES[3] | p.LLC_MISS, MISSES[3] | p.LLC_MISS | p.REMOTE)


def text_of(pid):
    return 0xAAAA_0000_0000 + (pid << 16)


def kernel_function(pc):
    return f"kfunc{(pc - KERNEL_TEXT) // FUNCTION_SIZE - 1}"


def row(record):
    """What `perfx spe dump` is to say of the record."""
    cells = {name: getattr(record, name) for name in (*HEX, *DECIMAL)}
    cells["op_bits"] |= record.op == "store"
    cells["time_ns"] = record.timestamp and to_ns(record.timestamp)
    return {
        name: "-" if cell is None else hex(cell) if name in HEX else str(cell)
        for name, cell in cells.items()
    }


class Machine:
    """
    `tids` says what tells a record's thread: any of context, switch (plain), wide and samples.
    `announced` threads have FORK and COMM records. With `cuts`, buffers end inside a record.
    """

    def __init__(self, tids, seed=1, announced=True, odd=False, cuts=False, **recording):
        self.nr_functions = recording.pop("nr_functions", NR_FUNCTIONS)
        self.pace = recording.pop("pace", 1)
        self.tids, self.odd, self.cuts, self.rng = tids.split(), odd, cuts, random.Random(seed)
        self.cores = recording.get("cores", ("neoverse-n1",) * 4)
        self.recording = SpeRecording(**recording)
        if "samples" in self.tids:
            self.recording.side_event()
        pids = [4000] if "switch" in self.tids else [4000, 4100, 4200]
        nr_threads = max(6 // len(pids), len(self.cores) // 2)
        self.tasks = [(pid, pid + n) for pid in pids for n in range(nr_threads)]
        self.running = [IDLE] * len(self.cores)
        self.tick, self.records = FIRST_TICK, []
        self.announce(announced)

    def announce(self, announced):
        size = (self.nr_functions + 2) * FUNCTION_SIZE
        self.recording.mmap("[kernel.kallsyms]_text", KERNEL_TEXT, size, KERNEL_TEXT, -1, 0, KERNEL)
        for pid, tid in self.tasks:
            if announced or pid == tid:
                self.recording.fork(pid, 1 if pid == tid else pid, tid)
                self.recording.comm(f"app{pid}", pid, tid)
            if pid == tid:
                self.recording.mmap(f"/opt/app{pid}", text_of(pid), size, pid=pid)

    def advance(self):
        self.tick += self.pace * self.rng.randint(8, 120)
        return self.tick

    def reschedule(self, cpu):
        old = self.running[cpu]
        new = self.running[cpu] = self.rng.choice([t for t in self.tasks if t not in self.running])
        for task, other, out in ((old, new, True), (new, old, False)):
            if "wide" in self.tids:
                self.recording.switch(task, other, cpu, self.advance(), out)
            elif "switch" in self.tids and task != IDLE:
                self.recording.switch(task, None, cpu, self.advance(), out)
        if "samples" in self.tids:
            self.recording.side_sample(*new, cpu, self.advance())

    def access_memory(self, record):
        rng = self.rng
        level = rng.choice([0, 0, rng.randrange(len(p.LEVELS))])
        record.events |= p.L1D_ACCESS | p.TLB_ACCESS | MISSES[level]
        record.events |= rng.choice([0, 0, 0, p.TLB_MISS, 1 << 21])
        record.data_va = (0xFFFF_0008 << 32 if record.el else 0xFFFF << 32) + 8 * rng.randrange(900)
        record.data_pa = 1 << 43 | record.data_va & 0xFFFF | record.pid << 16
        record.xlat_lat, record.tag = rng.randrange(40), rng.randrange(256)
        if record.op == "load":
            record.source, record.level = p.CORES[self.cores[record.cpu]][1][level], p.LEVELS[level]
            record.total_lat += 80 * level

    def branch(self, record):
        record.op_bits = self.rng.choice([0, p.CONDITIONAL, p.CONDITIONAL, p.INDIRECT])
        record.target, record.pbt = record.pc + 0x20, self.rng.choice([None, record.pc - 8])
        record.events |= self.rng.choice([0, 0, p.MISPREDICTED])
        if record.op_bits == p.CONDITIONAL and self.rng.random() < 0.4:
            record.events |= p.NOT_TAKEN
            record.target = record.pc + 4

    def sample(self, cpu):
        rng, (pid, tid) = self.rng, self.running[cpu]
        el = rng.choice([0, 0, 2])
        pc = (KERNEL_TEXT if el else text_of(pid)) + FUNCTION_SIZE
        pc += rng.randrange(0, self.nr_functions * FUNCTION_SIZE, 4)
        record = p.Record(pc, rng.choice(list(p.CLASSES)), el=el, cpu=cpu, pid=pid, tid=tid)
        record.total_lat, record.issue_lat = rng.randint(20, 60), rng.randrange(20)
        record.timestamp, record.context = self.advance(), tid if "context" in self.tids else None
        if record.op == "branch":
            self.branch(record)
        elif record.op != "other":
            self.access_memory(record)
        return record

    def drain(self, cpu, records):
        data = p.oddly_packed(records, self.rng) if self.odd else b"".join(map(bytes, records))
        flags = 0
        if self.cuts and self.rng.random() < 0.5:
            partial = bytes(self.sample(cpu))
            data, flags = data + partial[: self.rng.randrange(1, len(partial))], TRUNCATED | PARTIAL
        self.recording.buffer(data, cpu, tick=self.advance(), flags=flags)

    def run(self, nr_records=1200, per_round=300, keep_truth=True):
        """Returns the recording. `records` is then the truth, in time order."""
        cpus = range(len(self.cores))
        for cpu in cpus:
            self.reschedule(cpu)
        for _ in range(nr_records // per_round):
            pending = [[] for _ in cpus]
            for cpu in self.rng.choices(cpus, k=per_round):
                pending[cpu].append(self.sample(cpu))
                if self.rng.random() < 0.05:
                    self.reschedule(cpu)
            for cpu in cpus:
                self.drain(cpu, pending[cpu])
                self.records += pending[cpu] * keep_truth
            self.recording.round()
        self.records.sort(key=lambda record: record.timestamp)
        return self.recording


if __name__ == "__main__":
    large = Machine("context wide", cores=("neoverse-n1",) * 16, nr_functions=130)
    sys.stdout.buffer.write(bytes(large.run(int(sys.argv[1]), 3100, keep_truth=False)))
