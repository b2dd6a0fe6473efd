# SPDX-License-Identifier: GPL-2.0-only
"""Drives a headless Chromium over its DevTools pipe, with real keys and a real mouse."""

import base64
import json
import os
import select
import subprocess
import tempfile

from harness import TIMEOUT_SECONDS

FLAGS = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --remote-debugging-pipe"
# It is to open our files, and to reach for nothing else.
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Chromium:
    def __init__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS.split(), *OFFLINE, f"--user-data-dir={self.home.name}"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "HOME": self.home.name},
            bufsize=0,
        )
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1400, 900)

    def close(self):
        self.process.stdin.close()
        self.process.wait(TIMEOUT_SECONDS)
        self.process.stdout.close()
        self.home.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            is_ready = select.select([self.process.stdout], [], [], TIMEOUT_SECONDS)[0]
            more = is_ready and self.process.stdout.read(1 << 20)
            assert more, "chromium does not answer"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while "id" not in (reply := self.receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, url):
        """The load event of the initial blank page may still be on its way."""
        expected = {"name": "load", "loaderId": self.call("Page.navigate", url=url)["loaderId"]}
        while not any(expected.items() <= e.items() for e in self.seen("Page.lifecycleEvent")):
            self.receive()

    def reload(self):
        def count_loads():
            return sum(event["name"] == "load" for event in self.seen("Page.lifecycleEvent"))

        previous_count = count_loads()
        self.call("Page.reload")
        while count_loads() == previous_count:
            self.receive()

    def set_color_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def take_screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def evaluate(self, expression):
        how = {"returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", expression=expression, **how)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def press(self, *keys):
        codes = {"Tab": 9, "Enter": 13, "ArrowUp": 38, "ArrowDown": 40}
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            how = {"key": key, "text": text, "windowsVirtualKeyCode": codes.get(key, 0)}
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, **how)

    def drag(self, start, end):
        steps = zip(("Moved", "Pressed", "Moved", "Released"), (start, start, end, end))
        for kind, (x, y) in steps:
            how = {"x": x, "y": y, "button": "left", "clickCount": 1}
            self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **how)
