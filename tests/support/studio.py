"""The real `chordwire studio` in a process of its own, and real Chromium to look at it."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from support.jack_server import require

# The longest step compiles the engine, on a machine that may be busy.
PATIENCE_S = 240

# Chromium without its own windows and menus, which would take as much time as the page.
_BROWSER = "chromium-headless-shell"
_OPTIONS = ("--disable-gpu", "--disable-quic", "--autoplay-policy=no-user-gesture-required")


class Studio:
    """Runs while in a `with` block, with its home and its takes in `folder`."""

    def __init__(self, folder, env=os.environ, *, command=(sys.executable, "-m", "chordwire")):
        self.folder, self.takes = folder, folder / "takes"
        self._command = [*command, "studio", "--no-browser", "--takes", str(self.takes)]
        self._env = {**env, "XDG_CONFIG_HOME": str(folder / "config")}

    def __enter__(self):
        with (self.folder / "errors").open("w") as errors:
            self.process = subprocess.Popen(
                self._command, env=self._env, cwd=self.folder, stdout=subprocess.PIPE, stderr=errors
            )
        self.address = self.process.stdout.readline().decode().strip()
        assert self.address, self.errors
        return self

    @property
    def errors(self):
        return (self.folder / "errors").read_text()

    def stop(self):
        """Press Ctrl-C, and return the exit status."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def __exit__(self, *_):
        with self.process:
            try:
                self.stop()
            finally:
                self.process.kill()


def children_of(parent):
    """Return the last word of each child's module, with its process id."""
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    pids = [int(pid) for each in lists for pid in each.read_text().split()]
    commands = (Path(f"/proc/{pid}/cmdline").read_text().strip("\0") for pid in pids)
    return [(command.rpartition(".")[2], pid) for command, pid in zip(commands, pids, strict=True)]


@contextlib.contextmanager
def chromium():
    """Yield the system's own browser, under Playwright."""
    require(_BROWSER)
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(_BROWSER), args=_OPTIONS)


@contextlib.contextmanager
def visit(browser, address, *, width=1280, height=800, **options):
    """Yield a page at `address`, and fail if it met an error of its own meanwhile."""
    faults = []
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on(
            "console", lambda line: "Security Policy" in line.text and faults.append(line.text)
        )
        page = context.new_page()
        page.goto(address)
        try:
            yield page
        finally:
            assert not faults, faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def choose_files(page, name, *paths):
    with page.expect_file_chooser() as dialog:
        button(page, name).click()
    dialog.value.set_files(paths)
