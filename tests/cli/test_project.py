# SPDX-License-Identifier: GPL-2.0-only
"""The shape of the source, the manual, and what `make install` gives."""

import re
import unittest

from harness import ROOT, Case

MANUAL = ROOT / "Documentation"


def long_options(text):
    return set(re.findall(r"(?<![\w-])--(?:\[no-\])?([a-z][a-z0-9_-]*)", text))


def documented_options(page):
    terms = re.findall(r"^\*-.*::(?: |$)", page.read_text(), re.M)
    return long_options(" ".join(terms))


class Source(unittest.TestCase):
    def test_a_layer_includes_only_those_before_it(self):
        layers = re.findall(r"^\|`util/(\w+)`", (MANUAL / "architecture.adoc").read_text(), re.M)
        self.assertEqual(sorted(layers), sorted(path.name for path in (ROOT / "util").iterdir()))
        for index, layer in enumerate(layers):
            allowed = tuple(f"util/{name}/" for name in layers[: index + 1])
            for path in (ROOT / "util" / layer).rglob("*.[ch]"):
                for header in re.findall(r'#include "(.*)"', path.read_text()):
                    self.assertTrue(header.startswith(allowed), f"{path} includes {header}")

    def test_no_two_headers_define_types_of_one_name(self):
        headers = "".join(path.read_text() for path in (ROOT / "util").rglob("*.h"))
        names = re.findall(r"^(?:struct|union|enum) (\w+) \{", headers, re.M)
        self.assertEqual({name for name in names if names.count(name) > 1}, set())

    def test_util_never_exits(self):
        for path in (ROOT / "util").rglob("*.c"):
            self.assertNotRegex(path.read_text(), r"(?<![\w>.])(exit|abort|errx?)\(", path)


class Manual(Case):
    def commands(self):
        names = re.findall(r"^  ([a-z-]+) ", self.perfx("--help").text, re.M)
        self.assertIn("report", names)
        return names

    def test_a_recorded_command_line_is_split_with_every_valued_option_of_record(self):
        names = re.findall(r"(?m)^  (?:-., |    )--([\w-]+) \S", self.perfx("record", "-h").text)
        self.assertIn("output", names)
        known = re.split(r'["|]', (ROOT / "util/event/command-line.c").read_text())
        self.assertEqual(set(names) - set(known), set())

    def test_help_and_the_pages_name_the_same_options(self):
        shared = documented_options(MANUAL / "perfx.adoc")
        for command in self.commands():
            with self.subTest(command):
                text = self.perfx(command, "--help").text
                offered = long_options(" ".join(re.findall(r"^  (?:-., |    )--\S+", text, re.M)))
                page = MANUAL / f"perfx-{command}.adoc"
                self.assertEqual(offered - shared - long_options(page.read_text()), set())
                forms = re.findall(r"^\*perfx ([a-z -]+)\*", page.read_text(), re.M)
                for name in documented_options(page) - offered:
                    tried = ([*form.split(), "--" + name, "--bogus", "--bogus"] for form in forms)
                    errors = [self.perfx(*args, status=None).errors for args in tried]
                    rejection = f"unknown option '--{name}'"
                    self.assertTrue(any(rejection not in text for text in errors), name)
                self.assertIn(f"perfx-{command}", (MANUAL / "perfx.adoc").read_text())

    def test_every_page_that_is_named_exists(self):
        for page in ROOT / "README.md", *MANUAL.glob("*.adoc"):
            text = page.read_text()
            named = re.findall(r"([\w-]+)\.adoc", text)
            named += re.findall(r"(perfx[\w-]*)\*?\(\d\)", text)
            missing = [name for name in named if not (MANUAL / f"{name}.adoc").exists()]
            self.assertEqual(missing, [], page.name)

    def test_every_sort_key_is_in_the_manual(self):
        hint = self.perfx("report", "--sort", "?", self.write("empty", ""), status=2).errors
        keys = set(re.search(r"the keys are ([\w, ]+)", hint)[1].split(", "))
        page = (MANUAL / "perfx-report.adoc").read_text()
        self.assertEqual(keys - set(re.findall(r"`(\w+)`", page)), set())
