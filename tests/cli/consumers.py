# SPDX-License-Identifier: GPL-2.0-only
"""Our files in programs that Debian 12 lacks: Go 1.21 or later, profiler-cli and DuckDB."""

import contextlib
import http.server
import json
import os
import threading
import time
from collections import Counter

from harness import DATA, Case, run_tool

DEMO = DATA / "demo.tar.zst"
GO_ENVIRONMENT = {"CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOPROXY": "off"}
TIMEOUT_SECONDS = 60
# mix is too large to be inlined, unless a profile says that its call is hot.
GO_SOURCE = """package main

import (
    "os"
    "runtime/pprof"
)

var sum uint64

func mix(x uint64) uint64 {
%s    return x
}

//go:noinline
func run() {
    for i := uint64(0); i < 10000000; i++ {
        sum += mix(i)
    }
}

func main() {
    if len(os.Args) > 1 {
        file, _ := os.Create(os.Args[1])
        pprof.StartCPUProfile(file)
        defer pprof.StopCPUProfile()
    }
    run()
}
""" % ("\tx = (x ^ x>>7) * 31\n" * 20)


class NoSymbols(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.request_count += 1
        self.send_error(404)


class Consumers(Case):
    def run_here(self, *args):
        env = {**os.environ, **GO_ENVIRONMENT, "HOME": str(self.dir)}
        return run_tool(*args, cwd=self.dir, env=env)

    def wait_for_output(self, *args):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(AssertionError):
                return self.run_here(*args)
        return self.run_here(*args)

    def test_go_inlines_by_our_profile_and_compares_it_with_its_own(self):
        self.write("main.go", GO_SOURCE)
        build = "go build -gcflags=-m -o app %s main.go 2>&1"
        self.assertNotIn("inlining call to mix", self.run_here("sh", "-c", build % ""))
        self.perfx("record", "-g", "-e", "cpu-clock", "--", "./app", "own.pprof")
        self.perfx("convert", "-o", "cpu.pprof")
        self.assertIn("inlining call to mix", self.run_here("sh", "-c", build % "-pgo=cpu.pprof"))
        top = self.run_here("go", "tool", "pprof", "-top", "-diff_base=own.pprof", "cpu.pprof")
        self.assertIn("Type: cpu", top)
        rows = self.table("diff", "own.pprof", "cpu.pprof")
        self.assertIn("main.mix", [row["sym"] for row in rows])

    def test_the_firefox_profiler_has_the_totals_of_the_report(self):
        # Without a symbol server of our own, profiler-cli could turn to Mozilla's.
        server = http.server.HTTPServer(("127.0.0.1", 0), NoSymbols)
        server.request_count = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.perfx("convert", DEMO, "--no-inline", "-o", "a.gecko.json")
        url = f"http://127.0.0.1:{server.server_port}"
        session = "--session", "test"
        self.addCleanup(self.run_here, "profiler-cli", "stop", *session)
        # On a busy machine, load gives up before the daemon that it started is ready.
        with contextlib.suppress(AssertionError):
            self.run_here("profiler-cli", "load", "a.gecko.json", "--symbol-server", url, *session)
        query = "profiler-cli", "thread", "functions", "--json", *session
        reply = json.loads(self.wait_for_output(*query))
        actual = [(f["name"], f["selfSamples"], f["totalSamples"]) for f in reply["functions"]]
        rows = self.table("report", DEMO, "--no-inline", "-s", "sym")
        expected = [(row["sym"], int(row["samples"]), int(row["children_samples"])) for row in rows]
        self.assertCountEqual(actual, expected)
        self.assertEqual(server.request_count, 0)

    def test_duckdb_sums_the_output_of_script(self):
        self.write("samples.json", self.perfx("script", DEMO, "--format", "json").stdout)
        query = "SELECT sym, count(*) AS count FROM 'samples.json' GROUP BY ALL"
        rows = json.loads(self.run_here("duckdb", "-json", "-c", query))
        actual = Counter({row["sym"]: row["count"] for row in rows})
        self.assertEqual(actual, self.counts(DEMO, "sym"))
