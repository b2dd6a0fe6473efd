# SPDX-License-Identifier: GPL-2.0-only
"""Inputs of known content for the tests of perfx convert, and readers of what it writes."""

import gzip
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

import recording as r
from binaries import code_segment
from harness import PROGRAMS, run_tool

SCHEMA = Path("/usr/share/gocode/src/github.com/google/pprof/proto/profile.proto")
SVG = "{http://www.w3.org/2000/svg}"
BUILD_ID = bytes(range(20))
STACKS = r.DEFAULT_FIELDS | r.CALLCHAIN
HOSTILE = b"</script><img src=x onerror=alert(1)>]]>&amp;\"'\\\xff\xc0\x1b;<!--"


def build_shop(directory):
    """Returns the binary, and the addresses of its functions and of what follows their calls."""
    path = Path(directory, "shop")
    flags = ["-g", "-O1", "-no-pie", f"-Wl,--build-id=0x{BUILD_ID.hex()}"]
    run_tool("gcc", *flags, PROGRAMS / "shop.c", "-o", path)
    listing = run_tool("objdump", "-d", path)
    at = {name: int(start, 16) for start, name in re.findall(r"^(\w+) <(\w+)>:", listing, re.M)}
    for name, after in re.findall(r"\t(?:call|bl)\s+\w+ <(\w+)>\n *(\w+):", listing):
        at[f"after {name}"] = int(after, 16)
    at["code offset"], at["code"], _, _ = code_segment(path)
    return path, at


def shop_recording(path, at):
    """Two threads. cpu-clock: price 6 samples, pack 3, main 1. page-faults: pack 2."""
    data = r.Recording(version="6.12.9")
    data.event("cpu-clock:u", STACKS, period=1000)
    data.event("page-faults", STACKS, config=2, period=7)
    data.comm("shop", pid=10, exec=True)
    data.mmap(path, at["code"], 0x1000, at["code offset"], pid=10, build_id=BUILD_ID)
    data.fork(10, 10, tid=11)
    data.comm("packer", pid=10, tid=11)
    plan = [("price", 10, 0)] * 6 + [("pack", 11, 0)] * 3 + [("main", 10, 0)]
    for index, (name, tid, event) in enumerate(plan + [("pack", 11, 1)] * 2):
        chain = [r.IN_USER, at[name]] + ([] if name == "main" else [at[f"after {name}"]])
        time, period = 10**9 + index * 1000, (1000, 7)[event]
        data.sample(at[name], 10, tid, time, period, tid - 10, event, chain=chain)
    return data


def script_text(*samples):
    """Each sample is its header's comm and ids, its event, its period, and frames from the leaf."""
    lines = []
    for index, (task, event, period, *frames) in enumerate(samples):
        lines.append(b"%s [000] 1.%06d: %d %s:" % (task, index + 1, period, event))
        for name, dso in frames:
            address = (0xFFFFFFFF81000000 if b"kernel" in dso else 0x401000) + sum(name)
            lines.append(b"\t%16x %s (%s)" % (address, name, dso))
        lines.append(b"")
    return b"\n".join(lines) + b"\n"


def decode(data):
    """A Profile as protoc reads it by pprof's own schema: every field is a list of its values."""
    command = ["protoc", f"-I{SCHEMA.parent}", "--decode=perftools.profiles.Profile", SCHEMA]
    text = subprocess.run(command, input=data, capture_output=True, check=True).stdout
    nest = [defaultdict(list)]
    for line in text.splitlines():
        key, _, value = line.strip().decode().partition(" ")
        assert not key.rstrip(":").isdigit(), f"a field that the schema lacks: {line}"
        if key == "}":
            nest.pop()
        elif value == "{":
            nest[-1][key].append(defaultdict(list))
            nest.append(nest[-1][key][-1])
        elif value.startswith('"'):
            raw = value[1:-1].encode().decode("unicode_escape").encode("latin-1")
            nest[-1][key[:-1]].append(raw.decode())
        else:
            nest[-1][key[:-1]].append(1 if value == "true" else int(value))
    return nest[0]


def encode(text):
    """A Profile in protobuf's text format, as protoc writes it."""
    command = ["protoc", f"-I{SCHEMA.parent}", "--encode=perftools.profiles.Profile", SCHEMA]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def number(message, field):
    return sum(message[field])


class Profile:
    def __init__(self, data, gzipped=True):
        self.raw = decode(gzip.decompress(data) if gzipped else data)
        self.types = [self.value_type(each) for each in self.raw["sample_type"]]
        self.comments = [self.raw["string_table"][index] for index in self.raw["comment"]]
        self.mappings, self.samples = self.raw["mapping"], self.raw["sample"]
        self.locations = {number(each, "id"): each for each in self.raw["location"]}
        self.functions = {number(each, "id"): each for each in self.raw["function"]}

    def text(self, message, field):
        return self.raw["string_table"][number(message, field)]

    def value_type(self, message):
        return self.text(message, "type"), self.text(message, "unit")

    def totals(self):
        return [sum(column) for column in zip(*(each["value"] for each in self.samples))]

    def addresses(self, sample):
        return [number(self.locations[id], "address") for id in sample["location_id"]]

    def stack(self, sample):
        lines = [line for id in sample["location_id"] for line in self.locations[id]["line"]]
        return [self.text(self.functions[number(line, "function_id")], "name") for line in lines]

    def labels(self, sample):
        """A number comes with its unit, if it has one."""

        def value(label):
            unit = self.text(label, "num_unit")
            num = number(label, "num")
            return self.text(label, "str") or ((num, unit) if unit else num)

        return {self.text(label, "key"): value(label) for label in sample["label"]}


def read_folded(text):
    return Counter({line.rpartition(" ")[0]: int(line.split()[-1]) for line in text.splitlines()})


def read_boxes(svg):
    """For each box of a flame graph: its tooltip, its rectangle's attributes, and its label."""
    return [
        (box.findtext(SVG + "title"), box.find(SVG + "rect").attrib, box.findtext(SVG + "text"))
        for box in ElementTree.fromstring(svg).iter(SVG + "g")
    ]
