# SPDX-License-Identifier: GPL-2.0-only
"""In every mode of every command, each option of --help changes the result or is rejected."""

import re
import shutil
import unittest

import compiled
import recording as r
import spe_machine
from harness import DATA, EMULATED, PERFX, PROGRAMS, SANITIZED, Case, run_tool
from live import LiveCase, needs_tracepoints
from small_inputs import write_small_inputs

# For each option that takes a value, one that makes a difference. A file is never found.
VALUES = dict(
    pair.split("=", 1)
    for pair in """
    event=none comms=none pid=9999999 tid=9999999 cpu=7 dsos=none symbols=none time=0,0 format=json
    plugin=none binary=none debug-binary=none dwp=none base=none perfdata=none
    perfscript=none unsymbolized-profile=none sort=cpu fields=period call-graph=folded max-stack=1
    percent-limit=101 parent=main time-quantum=1ns field-separator=, column-widths=30 symbol=none
    percent-type=global-hits  prefix-strip=1 disassembler-style=intel work=1,2
    fail-above=5 flamegraph=- labels=pid label=a=b thread-type=1=x weight=samples title=x width=400
    rows=1 top=1 op=load with=l1d-miss without=retired min-latency=50 core=hisilicon order=p50
    page-size=512 cacheline-size=8 percentage=relative gcov-version=2
    slowest=50% filter=ret<0 type=store display=rmt coalesce=tid delay=1000 repeat=2 count=2
    interval-print=9999999 timeout=9999999 pre=false post=false
    """.split()
)
# These are not about the result, or they make another mode, or ask for the default.
ALWAYS_MET = "input output jobs quiet verbose force stdio to list view demangle source heat-map"
# These need something that the inputs here lack, and have tests of their own.
NEED_OTHER_INPUT = """
    vmlinux kallsyms kernel-build guestvmlinux guestkallsyms symfs debug-dir debuginfod kernel
    last-jit-name inline prefix keep-stacks kernel-addresses workload-args
"""
NOT_TRIED = (ALWAYS_MET + NEED_OTHER_INPUT).split()

REPORT = "group hide-unresolved percentage"
SCRIPT = "ns show-switch-events show-lost-events show-cgroup-events show-namespace-events"
UNSYMBOLIZED = """
    ignore-stack-samples compress-recursion csprof-max-context-depth skip-symbolization
    csprof-max-unsymbolized-context-depth use-dwarf-correlation use-offset
    use-first-loadable-segment-as-base
"""
FOLDED = "lost jit all addrs"
SPANS = "kprobe:serve -i spans.data --kallsyms spans.kallsyms"
# A mode, and the other options that find nothing to change in the inputs here.
MODES = {
    "report": f"{REPORT} children inverted tui",
    "report -F overhead,sym": f"{REPORT} tui",
    "report -t ;": f"{REPORT} children inverted",
    "report -H": REPORT,
    "report -b": f"{REPORT} tui",
    "report --format tsv": "hide-unresolved percentage children show-nr-samples show-total-period",
    "report -D": "",
    "report --stats": "",
    "report --header-only": "header",
    "script": f"{SCRIPT} restore-callers",
    "script -G": SCRIPT,
    "script --format json": f"{SCRIPT} restore-callers",
    "script --header-only": "header",
    "annotate": "skip-missing",
    "annotate -n": "skip-missing",
    "annotate --no-source": "skip-missing",
    "annotate --format tsv": "skip-missing show-nr-samples show-total-period full-paths",
    "diff perf.data perf.data": "",
    "convert --list": "",
    "convert --to folded": FOLDED,
    "convert --to pprof": "lost one-program",
    "convert --to html": "lost",
    "convert --to svg": "lost",
    "convert --to trace": "",
    "evlist": "group",
    "evlist --format tsv": "freq group",
    "buildid-list": "with-hits",
    "archive -o -": "",
    "lbr report": "",
    "lbr --binary shop --format bolt": "ignore-stack-samples",
    "lbr --binary shop --format gcov": "ignore-stack-samples use-dwarf-correlation",
    "lbr --binary shop --format unsymbolized flat.data": UNSYMBOLIZED,
    "spe report spe.data": "core",
    "spe mem spe.data": "",
    "spe branch spe.data": "core",
    "spe dump spe.data": "",
    "sched sched.data": "",
    "block --view slowest sched.data": "",
    "irq sched.data": "",
    "lock lock.data": "",
    "lock --view holders holders.txt": "",
    "lock --view holder-stacks holders.txt": "",
    "stat report counts.data": "scale big-num",
    "stat report counts.data -x ,": "scale",
    "stat report counts.data --format tsv": "scale",
    "diff counts.data counts.data": "",
    f"latency {SPANS}": "top",
    f"latency {SPANS} --view histogram": "top",
    f"latency {SPANS} --view longest": "",
    f"latency {SPANS} --view slow": "top",
    "trace -i calls.data": "syscalls max-stack",
    "trace -i calls.data -s": "syscalls",
    "trace -i calls.data --format tsv": "syscalls",
    "list sw": "",
    "mem accesses.data": "",
    "mem accesses.data -s tid,sym": "",
    "c2c accesses.data": "show-all",
    "c2c accesses.data --view lines": "show-all",
    "c2c accesses.data --view accesses": "show-all",
    "c2c accesses.data --view totals": "",
    "report cpu.pprof": f"{REPORT} children inverted tui",
}
# These record the whole system, which only a guest may, or change no event and no output.
NOT_TRIED_LIVE = "all-cpus cpu cgroup mmap-pages realtime drain-threads".split()
TRACEPOINT = "syscalls:sys_enter_getsid"
LIVE_MODES = {
    f"stat -e {TRACEPOINT}": "log-fd exclude-perf big-num hybrid-merge timeout scale",
    f"top -e {TRACEPOINT} -d 999": "zero exclude-perf entries percentage",
    "trace -e getsid": "time syscalls",
}


class OptionCase(Case):
    def list_ignored_options(self, mode, not_tried):
        text = self.perfx(*mode, "--help").text
        plain = self.run_once(*mode)
        self.assertEqual(plain[0], 0, plain[2])
        self.assertEqual(self.run_once(*mode), plain, "the result differs between equal runs")
        for letter, name, value in re.findall(r"^  (?:(-.), |    )--([\w-]+)( \S)?", text, re.M):
            if {letter, f"--{name}"} & set(mode) or name in not_tried:
                continue
            option = f"--{name}={VALUES.get(name, 1)}" if value else f"--{name}"
            if self.run_once(*mode, option) == plain:
                yield name

    def assert_no_option_is_ignored(self, modes, not_tried):
        for mode, idle in modes.items():
            with self.subTest(mode):
                ignored = set(self.list_ignored_options(mode.split(), not_tried))
                self.assertEqual(ignored - set(idle.split()), set())


@needs_tracepoints
@unittest.skipIf(SANITIZED, "the plain build covers it")
class LiveOptions(OptionCase, LiveCase):
    def run_once(self, *args):
        """The status, the attrs of the events, and the output without its times and ids."""
        strace = "strace", "-qv", "-e", "trace=perf_event_open,sync", "-o", "calls"
        process = self.start_process(*strace, PERFX, *args, "--", self.counted, 5)
        output = re.sub(r" *\d[\d.,]*| [KMG]?/sec *", "", "".join(process.communicate()))
        calls = re.findall(r"sync\(|\{type=.*\}", (self.dir / "calls").read_text())
        return process.returncode, calls, output

    def test_no_option_is_ignored(self):
        self.counted = self.compile_program("counted")
        self.assert_no_option_is_ignored(LIVE_MODES, NOT_TRIED + NOT_TRIED_LIVE)


@unittest.skipIf(SANITIZED or EMULATED, "the plain build covers it")
class Options(OptionCase):
    def setUp(self):
        super().setUp()
        program = self.dir / "shop"
        flags = "-g", "-O1", "-fno-inline", "-nostartfiles", "-Wl,--build-id"
        run_tool("gcc", *flags, PROGRAMS / "demo.c", "-o", program)
        recording = r.Recording()
        recording.event(
            fields=r.DEFAULT_FIELDS | r.CALLCHAIN | r.BRANCH_STACK | r.ADDR, branch_type=8
        )
        recording.event("page-faults", fields=r.DEFAULT_FIELDS | r.CALLCHAIN, config=2)
        recording.comm("shop")
        recording.comm("helper", tid=2)
        compiled.map_program(recording, program)
        main, *others = (
            compiled.BASE + compiled.functions(program)[name][0]
            for name in ("main", "make_words", "sort_words")
        )
        for index, ip in enumerate([main, *others, *others], 1):
            how = {"chain": [r.IN_USER, ip, main + 1], "branches": [(ip, main, 0), (main, ip, 0)]}
            recording.sample(ip, tid=1 + index % 2, time=index * 10**6, period=index, addr=8, **how)
        self.write("perf.data", recording)
        self.write("flat.data", compiled.sampled_at(program, [main - compiled.BASE]))
        self.write("spe.data", spe_machine.Machine("context").run(nr_records=1000))
        write_small_inputs(self)
        for name in "sched.data", "lock.data":
            shutil.copy(DATA / "trace" / f"{name}.xz", self.dir / name)

    def run_once(self, *args):
        done = self.perfx(*args, status=None)
        return done.returncode, done.stdout, done.errors

    def test_no_option_is_ignored(self):
        self.assert_no_option_is_ignored(MODES, NOT_TRIED)

    def test_a_rejection_names_the_option(self):
        for line in (
            "evlist --pid=1",
            "sched --event=x",
            "spe --inline",
            "spe profile --binary shop --csspgo-preinliner",
            "lbr --binary shop --no-inline",
            "lbr --binary shop --format text --use-md5",
            "lbr --binary shop --up x --pid=1",
            "lbr --binary shop --ignore-stack-samples --compress-recursion=1",
            "lbr --binary shop --csspgo-preinliner=0 --sample-profile-inline-limit-min=1",
            "report -D --pid=1",
            "report -b --children",
            "report -g none -G",
            "report --format json -w1",
            "annotate --format tsv --no-source",
            "convert --to folded --pid 1 --lost",
            "stat report -x, -B",
            "c2c --stats --top=1",
            "record -e cpu-clock:k -o - --all-user true",
            "record -e cpu-clock/period=9/ -o - -F9 true",
        ):
            with self.subTest(line):
                option = re.findall(r" (--[\w-]+|-\w)", line)[-1]
                errors = self.perfx(*line.split(), status=2).errors
                self.assertIn(f"option '{option}' does not apply", errors)

    def test_as_llvm_profgen_it_only_warns_as_that_does(self):
        arguments = "--binary", "shop", "--format=text", "--use-md5", "flat.data"
        alias = self.dir / "llvm-profgen"
        alias.symlink_to(PERFX)
        self.assertIn("main:", run_tool(alias, *arguments, cwd=self.dir))
