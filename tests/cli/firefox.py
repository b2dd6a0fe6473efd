# SPDX-License-Identifier: GPL-2.0-only
"""Drives a headless Firefox over Marionette, with the methods of chromium.py."""

import base64
import json
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import TIMEOUT_SECONDS, wait_until

# It is to open our files, and to reach for nothing else. Port 0 makes it pick a free one.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
}
# WebDriver's codes.
KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


class Firefox:
    def __init__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        lines = [f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in PREFERENCES.items()]
        Path(self.home.name, "user.js").write_text("".join(lines))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--profile", self.home.name],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "HOME": self.home.name},
        )
        try:
            with socket.create_connection(("127.0.0.1", self.wait_for_port())) as connection:
                connection.settimeout(TIMEOUT_SECONDS)
                self.stream = connection.makefile("rwb")
            self.receive()
            self.call("NewSession", timeouts={"script": 1000 * TIMEOUT_SECONDS})
            self.resize(1400, 1000)
        except BaseException:
            self.process.kill()
            raise

    def wait_for_port(self):
        path = Path(self.home.name, "MarionetteActivePort")
        wait_until(lambda: self.process.poll() is not None or path.exists() and path.read_text())
        return int(path.read_text())

    def close(self):
        self.stream.close()
        self.process.terminate()
        self.process.wait(TIMEOUT_SECONDS)
        self.home.cleanup()

    def receive(self):
        """A message is its length, a colon and JSON."""
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "firefox closed the connection"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **params):
        request = json.dumps([0, 1, f"WebDriver:{command}", params]).encode()
        self.stream.write(b"%d:%s" % (len(request), request))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result and result.get("value")

    def resize(self, width, height):
        self.call("SetWindowRect", width=width, height=height)

    def open(self, url):
        self.call("Navigate", url=url)

    def reload(self):
        self.call("Refresh")

    def take_screenshot(self):
        return base64.b64decode(self.call("TakeScreenshot", full=False))

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])

    def perform(self, source, actions):
        self.call("PerformActions", actions=[{"type": source, "id": source, "actions": actions}])

    def press(self, *keys):
        values = [KEYS.get(key, key) for key in keys]
        kinds = "keyDown", "keyUp"
        self.perform("key", [{"type": kind, "value": value} for value in values for kind in kinds])

    def drag(self, start, end):
        actions = []
        for (x, y), kind in (start, "pointerDown"), (end, "pointerUp"):
            actions += [{"type": "pointerMove", "x": x, "y": y}, {"type": kind, "button": 0}]
        self.perform("pointer", actions)
