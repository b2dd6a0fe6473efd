# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of loads and stores, with the data sources that Intel CPUs write."""

import recording as r

FIELDS = r.DEFAULT_FIELDS | r.ADDR | r.WEIGHT | r.DATA_SRC
LOAD, STORE, HIT, HITM, PEER, REMOTE = 2, 4, 2 << 5, 0x10 << 19, 2 << 38, 1 << 37
SOURCES = {
    "l1": LOAD | HIT | 0x08 << 5,
    "l2": LOAD | HIT | 0x20 << 5 | 2 << 33,
    "dram": LOAD | HIT | 0x80 << 5 | 13 << 33,
    "lcl_hitm": LOAD | HIT | 0x40 << 5 | HITM,
    "rmt_hitm": LOAD | HIT | 0x400 << 5 | HITM | REMOTE | 11 << 33,
    "peer": LOAD | HIT | 0x20 << 5 | PEER,
    "store": STORE | HIT | 0x08 << 5,
}
HEAP = 0x7000_0000_0000


def create_recording(**event):
    """The machine has the CPUs 0 and 1 on node 0, and 2 and 3 on node 1."""
    out = r.Recording()
    out.event("cpu/mem-loads/P", FIELDS, **{"type": 4, **event})
    out.features[7] = out.pack("II", 4, 4)
    cpu_lists = enumerate(["0-1", "2-3"])
    nodes = [out.pack("IQQ", node, 1, 1) + out.string(cpus) for node, cpus in cpu_lists]
    out.features[14] = out.pack("I", 2) + b"".join(nodes)
    out.comm("app")
    out.mmap("[heap]", HEAP, 1 << 32, prot=3)
    return out


def add_access(out, ip, address, source, tid=1, latency=50, **more):
    weight = 0 if source == "store" else latency
    more = {"cpu": tid % 4, **more}
    out.sample(ip, tid=tid, addr=address, data_src=SOURCES[source], weight=weight, **more)
