# SPDX-License-Identifier: GPL-2.0-only
"""A small input of each special kind, for the tests that try something on every command."""

from memory_recording import HEAP, SOURCES, add_access, create_recording
from stat_recording import HARDWARE, StatRecording
from test_latency import KERNEL, simulate_server
from test_lock_holders import SimulatedLock
from test_profile_input import make_pprof
from test_trace import SyscallRecording


def make_counts():
    """Two intervals of a hybrid CPU, with multiplexing."""
    counts = StatRecording()
    counts.add_event("cpu_core/cycles/", HARDWARE, 4 << 32)
    counts.add_event("cpu_atom/cycles/", HARDWARE, 8 << 32)
    counts.describe(interval=100)
    for time in 1, 2:
        counts.add_count(0, 9000 * time, running=400)
        counts.add_count(1, 50, running=100)
        counts.end_round(time * 10**8, is_final=False)
    return counts


def make_calls():
    calls = SyscallRecording()
    for tid, (number, result) in enumerate([(0, 5), (1, -9), (0, 0)], 1):
        calls.enter(tid * 10**7, tid, number)
        calls.leave(tid * 10**7 + 1000**tid, tid, number, result)
    return calls


def make_accesses():
    """Two lines that threads share, and one that they do not."""
    accesses = create_recording()
    accesses.mmap("/no/such/app", 0x400000, 0x1000)
    for index, source in enumerate([*SOURCES] * 3):
        address = HEAP + 8 * (index % 11)
        add_access(accesses, 0x400000 + index % 4, address, source, 1 + index % 3, time=1 + index)
    add_access(accesses, 0x400000, HEAP + 8192, "lcl_hitm", time=99)
    return accesses


def write_small_inputs(case):
    server = simulate_server(lambda simulation: simulation.wait(10**7, 1, "rebuild"), 60000, 200)
    for name, content in {
        "counts.data": make_counts(),
        "calls.data": make_calls(),
        "accesses.data": make_accesses(),
        "spans.data": server.out,
        "spans.kallsyms": KERNEL.kallsyms(),
        "holders.txt": "".join(SimulatedLock(0, ["MUTEX"]).lines),
        "cpu.pprof": make_pprof(),
        "stacks.folded": "main;parse 30\nmain;solve 70\n",
    }.items():
        case.write(name, content)
