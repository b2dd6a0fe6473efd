# SPDX-License-Identifier: GPL-2.0-only
"""The page of perfx convert and perfx diff, in real browsers."""

import functools
import random
import re
import tempfile
import unittest
from pathlib import Path

import recording as r
from chromium import Chromium
from compiled import BASE, functions, instructions, map_program
from firefox import Firefox
from harness import PROGRAMS, SANITIZED, Case, run_tool
from profiles import HOSTILE, STACKS, script_text

MAIN, PARSE, WALK = ((name, b"/bin/app") for name in (b"main", b"parse", b"ns::walk<int>(int)"))
READ, JITTED = (b"vfs_read", b"[kernel.kallsyms]"), (b"[hot]", b"/tmp/perf-9.map")
TEXT = script_text(
    (b"app 5/5", b"cycles", 40, READ, PARSE, MAIN),
    (b"app 5/5", b"cycles", 10, PARSE, MAIN),
    (b"app 5/6", b"cycles", 20, READ, WALK, WALK, MAIN),
    (b"app 5/6", b"cycles", 5, WALK, MAIN),
    (b"vm 9/9", b"cycles", 25, JITTED),
    (b"vm 9/9", b"faults", 3, JITTED),
)
WAIT_UNTIL = """new Promise(resolve => {
    const check = () => (%s ? resolve() : setTimeout(check, 5));
    check();
})"""
# The observers of sizes run, and draw, after the first frame's callbacks.
TWO_FRAMES = "new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
EMPTY_MESSAGE = "empty.hidden || empty.innerText"
browsers = {}


def get_browser(kind):
    if kind not in browsers:
        browsers[kind] = kind()
        unittest.addModuleCleanup(browsers[kind].close)
    return browsers[kind]


@functools.cache
def record_inlined_program():
    """Two threads at random instructions of inlines.cc, with 3 s of samples and a pause in them."""
    directory = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(directory.cleanup)
    path, rng, data = Path(directory.name, "inlines"), random.Random(1), r.Recording()
    run_tool("g++", "-O2", "-g", "-Wl,--build-id", PROGRAMS / "inlines.cc", "-o", path)
    names = [name for name in functions(path) if re.search("^main$|total|main.*cl", name)]
    code = [list(instructions(path, name)) for name in names]
    data.event(fields=STACKS, period=10**6)
    map_program(data, path)
    data.comm("app")
    data.fork(1, 1, tid=2)
    for index in [*range(1000), *range(2000, 3000)]:
        chain = [BASE + rng.choice(rng.choice(code)[1:]) for _ in range(rng.randint(1, 3))]
        time, tid = 5 * 10**9 + index * 10**6 + 7, rng.choice([1, 2])
        data.sample(chain[0], tid=tid, time=time, period=10**6, chain=[r.IN_USER, *chain])
    return bytes(data)


@unittest.skipIf(SANITIZED, "tests the page, which no sanitizer sees")
class PageCase(Case):
    browser_kind = Chromium

    def setUp(self):
        super().setUp()
        self.browser = get_browser(self.browser_kind)

    def tearDown(self):
        if self.browser_kind is not Chromium:
            return
        log = [each["entry"] for each in self.browser.seen("Log.entryAdded")]
        exceptions = self.browser.seen("Runtime.exceptionThrown")
        urls = [each["request"]["url"] for each in self.browser.seen("Network.requestWillBeSent")]
        self.browser.events.clear()
        self.assertEqual([entry for entry in log if entry["level"] == "error"] + exceptions, [])
        self.assertEqual([url for url in urls if not re.match("file:|blob:|data:", url)], [])

    def open(self, data=TEXT, *args):
        self.write("perf.data", data)
        self.perfx("convert", "-o", "page.html", *args)
        self.open_file("page.html")

    def open_file(self, name):
        self.browser.open((self.dir / name).as_uri())
        self.browser.evaluate(TWO_FRAMES)

    def get_text(self, id):
        return self.browser.evaluate(f"document.getElementById('{id}').textContent")

    def get_cells(self, id, selector, property="textContent"):
        cells = f"[...row.querySelectorAll('{selector}')].map(cell => cell.{property})"
        rows = f"[...document.getElementById('{id}').rows]"
        return self.browser.evaluate(f"{rows}.map(row => {cells})")

    def get_rows(self, id="functions"):
        return [" ".join(row) for row in self.get_cells(id, ".cost span + span, .name")]

    def get_point(self, selector, x_fraction, y):
        box = self.browser.evaluate(
            f"document.querySelector('{selector}').getBoundingClientRect().toJSON()"
        )
        return round(box["x"] + x_fraction * box["width"]), round(box["y"] + y)

    def click(self, selector, x_fraction=0.5, y=6):
        point = self.get_point(selector, x_fraction, y)
        self.browser.drag(point, point)

    def click_box(self, x_fraction, row):
        self.click("#canvas", x_fraction, 8 + 18 * row)

    def get_color(self, x_fraction, row):
        x, y = f"{x_fraction} * canvas.width", 8 + 18 * row
        pixel = f"canvas.getContext('2d').getImageData({x}, {y}, 1, 1).data"
        return self.browser.evaluate(f"[...{pixel}].slice(0, 3)")

    def select_next(self, id):
        self.browser.evaluate(f"document.getElementById('{id}').focus()")
        self.browser.press("ArrowDown")

    def wait_until(self, condition):
        self.browser.evaluate(WAIT_UNTIL % condition)

    def search(self, text):
        self.browser.press("/", *text, "Enter")
        self.wait_until("document.getElementById('matched').ariaBusy == 'false'")
        return self.get_text("matched")


class EveryBrowser:
    def assert_table_equals_report(self, *args):
        titles = self.get_cells("functions", ".cost div, .name div", "title")
        percents = self.get_cells("functions", ".percent, .qualifier")
        actual = [
            (name + " (inlined)" * ("(inlined)" in qualifier), *weights, *shares)
            for (*weights, name), (*shares, qualifier) in zip(titles, percents)
        ]
        expected = [
            (row["sym"], f"{int(row['period']):,}", f"{int(row['children_period']):,}")
            + (f"{float(row['overhead']):.2f}%", f"{float(row['children']):.2f}%")
            for row in self.table("report", "-s", "sym", "--children", *args)
        ]
        self.assertTrue(any("(inlined)" in row[0] for row in expected))
        self.assertCountEqual(actual, expected)

    def test_self_and_total_equal_the_report_for_any_range_and_thread(self):
        self.open(record_inlined_program())
        self.assert_table_equals_report()
        self.assertIn("0 s to 3 s, 0.67 CPUs busy", self.get_text("range"))
        rows = self.table("report", "--no-children", "-s", "sym,srcline")
        selected = self.get_text("selected")
        periods = {row["srcline"]: int(row["period"]) for row in rows if row["sym"] == selected}
        [line] = self.get_cells("lines", ".name")[0]
        [title] = self.get_cells("lines", "div", "title")[0]
        self.assertEqual((title, periods[line]), (f"{periods[line]:,}", max(periods.values())))

        start, end = self.get_point("#heat-map", 0.2, 50), self.get_point("#heat-map", 0.8, 90)
        self.browser.drag(start, end)
        time_option = re.search(r"\((--time) (.*)\)", self.get_text("range")).groups()
        self.assert_table_equals_report(*time_option)
        self.select_next("thread")
        option = self.browser.evaluate("document.querySelector('#thread option:checked').text")
        tid = re.search(r"\((\d)\)", option)[1]
        self.assert_table_equals_report(*time_option, "--tid", tid)
        self.click("#relative")
        self.assert_table_equals_report(*time_option, "--tid", tid, "--percentage", "relative")
        self.assertIn("of the selected thread in the time range", self.get_text("basis"))
        self.click("#inline")
        self.assertRegex("\n".join(self.get_rows()), r"\d ms \S+ ms shapes::square \(inlined\)")

    def test_the_url_restores_the_view(self):
        def get_view():
            controls = "[...document.querySelectorAll('select, input')]"
            values = f"{controls}.map(each => [each.value, each.checked])"
            return self.browser.evaluate(values), self.get_rows(), self.get_text("status")

        self.open()
        self.select_next("weight")
        self.click_box(0.1, 2)
        zoomed = get_view()
        self.assertEqual(zoomed[2], "80.00%  4  main  (user, app)")
        self.browser.press("i")
        self.assertEqual(self.get_text("status"), "80.00%  4  all under main")
        self.assertEqual(self.search("walk"), "40.00% matched")
        expected = get_view()
        self.wait_until("location.hash.includes('search=walk')")
        self.browser.reload()
        self.wait_until("document.getElementById('matched').ariaBusy == 'false'")
        self.assertEqual(get_view(), expected)
        while "inverted" in (fragment := self.browser.evaluate("location.hash")):
            self.browser.evaluate("history.back()")
            self.wait_until(f"location.hash != '{fragment}'")
        self.wait_until("!document.getElementById('inverted').checked")
        self.assertEqual(get_view(), zoomed)


class InFirefox(EveryBrowser, PageCase):
    browser_kind = Firefox


class InChromium(EveryBrowser, PageCase):
    def test_tables_count_recursion_once_and_follow_keys(self):
        self.open()
        expected = ["60 60 vfs_read", "25 25 [hot]", "10 50 parse", "5 25 ns::walk", "0 75 main"]
        self.assertEqual(self.get_rows(), expected)
        self.assertEqual(self.get_text("summary"), "5 samples of cycles, 100 events")
        self.assertEqual(self.get_rows("callers"), ["40 parse", "20 ns::walk"])
        self.browser.press("f", "End", "ArrowUp", "g", "f", "Enter")
        self.assertEqual(self.get_text("selected"), "ns::walk<int>(int)")
        self.assertEqual(self.get_rows("callers"), ["25 main", "20 ns::walk"])
        self.assertEqual(self.get_rows("callees"), ["20 vfs_read", "20 ns::walk"])
        for index in 0, -1:
            self.click("th[data-key=total]")
            self.assertEqual(self.get_rows()[index], "0 75 main")

    def test_the_graph_is_walked_zoomed_and_inverted(self):
        self.open()
        self.browser.press("g", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
        self.assertEqual(self.get_text("status"), "25.00%  25  ns::walk<int>(int)  (user, app)")
        self.browser.press("Enter")
        self.click_box(0.1, 5)
        expected = "20.00%  20  vfs_read  (kernel, [kernel.kallsyms])"
        self.assertEqual(self.get_text("status"), expected)
        self.browser.press("Escape", "i", "ArrowDown")
        self.assertEqual(self.get_text("status")[:20], "60.00%  60  vfs_read")
        self.browser.press("ArrowDown", "ArrowRight")
        self.assertEqual(self.get_text("status")[:20], "20.00%  20  ns::walk")

    def test_a_search_is_a_pattern_only_when_asked_or_unambiguous(self):
        self.open()
        unmarked = self.get_color(0.1, 3)
        for text, expected in (
            ("[hot]", "25.00% matched"),
            ("[par]", "0.00% matched"),
            (">(i", "25.00% matched"),
            ("^ns::walk$", "25.00% matched as a regex"),
            ("parse|read", "70.00% matched as a regex"),
        ):
            self.assertEqual(self.search(text), expected)
        self.assertEqual(self.get_rows(), ["60 60 vfs_read", "10 50 parse"])
        self.assertNotEqual(self.get_color(0.1, 3), unmarked)
        self.click("#regex")
        self.assertEqual(self.search("[_]"), "60.00% matched")
        self.assertEqual(self.search("("), "invalid regex")

    def test_a_pattern_that_never_ends_is_interrupted(self):
        self.open("main;" + "a" * 99 + " 1\nmain;b 1\n")
        self.browser.press("/", *"^(a+)+b$", "Enter")
        self.assertEqual(self.get_text("matched"), "searching…")
        self.assertEqual(self.search("b"), "50.00% matched")

    def test_a_thread_stays_selected_for_an_event_with_none_of_its_samples(self):
        self.open()
        self.select_next("process")
        self.assertEqual(self.get_text("summary"), "4 samples of cycles, 75 events")
        self.assertIn("the selected process has 75.00%", self.get_text("basis"))
        self.select_next("event")
        self.assertIn("no samples of faults", self.browser.evaluate(EMPTY_MESSAGE))
        self.browser.press("/")
        self.assertEqual(self.browser.evaluate("document.activeElement.id"), "search")

    def test_overloads_have_distinct_labels(self):
        self.open("f<int>(int) 3\nf<long>(long) 2\nf<long>(char) 1\n")
        expected = ["3 3 f f<int>(int)", "2 2 f …(long)", "1 1 f …(char)"]
        self.assertEqual(self.get_rows(), expected)

    def test_kinds_have_their_colors_in_light_and_dark(self):
        self.open()
        for is_light in True, False:
            colors = self.get_color(0.1, 2), self.get_color(0.9, 2), self.get_color(0.1, 4)
            self.assertEqual([each.index(max(each)) for each in colors], [0, 1, 2])
            self.assertEqual(sum(colors[0]) > 400, is_light)
            self.browser.press("t")

    def test_hostile_names_stay_text_and_losses_are_shown_apart(self):
        data = r.Recording(hostname=HOSTILE)
        data.event(HOSTILE)
        data.comm("<img src=x>")
        data.mmap(b"/x/<img src=x>", 0x1000, 0x1000)
        data.sample(0x1000)
        data.lost(3, time=2)
        self.open(data, "--tid", "1", "perf.data", "perf.data")
        self.assertIn(HOSTILE.decode(errors="replace"), self.get_text("facts"))
        self.assertEqual(self.get_rows(), ["2 ns 2 ns [<img src=x>]"])
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)
        self.assertEqual(self.get_text("title"), "perf.data and 1 more")
        self.assertRegex(self.get_text("summary"), "(?s)^2 samples .* lost 6,")
        self.assertIn("that --tid 1 keeps", self.get_text("basis"))
        self.assertIn("warning", self.get_text("show-about"))

    def test_a_diff_has_intervals_and_colors_only_what_is_beyond_noise(self):
        self.write("old", "top;grown 1000\ntop;steady 1500\ntop;removed 500\n")
        self.write("new", "top;grown 3000\ntop;steady 1520\ntop;added 480\n")
        args = "diff", "old", "new", "--weight", "samples"
        self.perfx(*args, "-o", "diff.html")
        self.open_file("diff.html")
        self.assertEqual(self.get_text("title"), "old → new")
        actual = self.get_cells("functions", "td")
        self.assertEqual([row[4] for row in actual], ["more", "gone", "new", "inconclusive"])
        row = self.table(*args)[0]
        interval = f"{float(row['low']):+.1f}% to {float(row['high']):+.1f}%"
        self.assertEqual(actual[0], ["1000", "3000", "+200.0%", interval, "more", "grown"])
        colors = [self.get_color(x_fraction, 2) for x_fraction in (0.2, 0.7, 0.9, 0.98)]
        self.assertEqual([max(each) > min(each) for each in colors], [True, False, True, True])
        self.click_box(0.98, 2)
        self.assertIn("total 0 → 480  -  [new] added", self.get_text("status"))

    def test_a_page_with_no_samples_gives_the_reason(self):
        data = r.Recording()
        data.event()
        data.comm("app")
        self.open(data)
        self.browser.press("i", "ArrowDown", "Enter", "f", "h", "Escape")
        self.assertIn("no event fired", self.browser.evaluate(EMPTY_MESSAGE))
