# SPDX-License-Identifier: GPL-2.0-only
"""Runs perfx on a terminal, which tmux provides."""

import itertools
import os
import re
import shlex
import subprocess

from harness import COMMAND, SANITIZER_OPTIONS, Case, run_tool, wait_until

SERVER_NUMBERS = itertools.count()


class TerminalCase(Case):
    def tmux(self, *args):
        return run_tool("tmux", "-f", os.devnull, "-S", self.socket, *args)

    def start(self, *args):
        """The terminal's modes are saved before and after, and the status is shown at the end."""
        command = shlex.join(["sh", "-c", 'echo $$ >pid; exec "$@"', "-", *COMMAND, *args])
        script = f"stty -g >before; {command}; s=$?; stty -g >after; echo status $s; read x"
        self.start_terminal(script)

    def start_terminal(self, script):
        variables = {**SANITIZER_OPTIONS, "HOME": self.dir}
        settings = [f"-e{name}={value}" for name, value in variables.items()]
        self.socket = self.dir / f"socket-{next(SERVER_NUMBERS)}"
        self.tmux("new", "-d", "-x80", "-y24", "-c", self.dir, *settings, "sh", "-c", script)
        self.addCleanup(subprocess.run, ["tmux", "-S", self.socket, "kill-server"])

    def wait_for_match(self, pattern, *keys, gone=None):
        """Send `keys`, and return the first screen that matches `pattern` and lacks `gone`."""

        def has_match():
            self.screen = self.tmux("capture-pane", "-p")
            return re.search(pattern, self.screen) and not (gone and gone in self.screen)

        if keys:
            self.tmux("send-keys", *keys)
        try:
            wait_until(has_match)
        except AssertionError:
            self.fail(f"no match of {pattern!r} in\n{self.screen}")
        return self.screen

    def wait_for_text(self, expected, *keys, gone=None):
        return self.wait_for_match(re.escape(expected), *keys, gone=gone)

    def assert_restored(self, status, *keys):
        self.wait_for_text(f"status {status}", *keys, gone="? help")
        self.assertEqual((self.dir / "before").read_text(), (self.dir / "after").read_text())
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")
