# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of a made-up kernel, whose functions are named by a kallsyms file and need no ELF."""

import recording as r

TEXT, FUNCTION_SIZE = 0xFFFFFFFF81000000, 0x100


class FakeKernel:
    def __init__(self, names):
        self.names = list(names)

    def at(self, name, offset=0x10):
        return TEXT + FUNCTION_SIZE * (1 + self.names.index(name)) + offset

    def kallsyms(self):
        symbols = ["_text", *self.names, "_etext"]
        return "".join(f"{TEXT + FUNCTION_SIZE * i:x} T {n}\n" for i, n in enumerate(symbols))

    def recording(self, *events, fields=r.DEFAULT_FIELDS | r.CALLCHAIN, **more):
        recording = r.Recording()
        for config, name in enumerate(events or ["cpu-clock"]):
            recording.event(name, fields, config=config, **more)
        size = FUNCTION_SIZE * (len(self.names) + 1)
        recording.mmap("[kernel.kallsyms]_text", TEXT, size, TEXT, pid=-1, mode=r.KERNEL)
        recording.comm("app")
        return recording

    def sample(self, recording, names, **more):
        """The names go from the outermost caller to the leaf."""
        chain = [self.at(name) for name in reversed(names)]
        recording.sample(chain[0], mode=r.KERNEL, chain=[r.IN_KERNEL, *chain], **more)
