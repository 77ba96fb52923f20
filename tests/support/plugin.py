"""The built plugin, a home to install it in, and the engine processes that it starts."""

import contextlib
import mmap
import os
import sys
from pathlib import Path

import pytest

from chordwire.bridge import protocol
from chordwire.bridge.install import install_plugins
from support.jack_server import left_hanging

BUILD = Path(__file__).parents[2] / "build/plugin"
LV2_URI = "urn:chordwire:bridge"


def require_plugin():
    """Skip where the plugin has not been built, but never in CI."""
    if sys.platform != "linux":
        pytest.skip("these tests find the engine through /proc")
    if not (BUILD / "Chordwire.clap").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make plugin` first")


@contextlib.contextmanager
def installed_in(home):
    """Make `home` the user's home folder, with the plugin installed in it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
        patch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
        patch.setenv("LV2_PATH", f"{home}/.lv2:/usr/lib/lv2")
        install_plugins(BUILD)
        yield home


def engines_of(host_pid):
    """Return the process numbers of a host's live engines."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
            if parent == host_pid and is_engine(int(folder.name)):
                found.append(int(folder.name))
    return found


def is_engine(pid):
    """A process that has ended but not been reaped has an empty command line."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"plugin\0serve\0")
    return False


def memory_of(engine_pid):
    """Return the memory that an engine of ours shares with its plugin."""
    with Path(f"/proc/{engine_pid}/fd/0").open("r+b") as file:
        return protocol._Shared.from_buffer(mmap.mmap(file.fileno(), 0))


def stamped(events, rate, start_frame=0):
    """Return events as the plugin should deliver them: (frame, bytes), in order of time."""
    timed = [(start_frame + round(time * rate), message.bytes()) for time, message, _ in events]
    return sorted(timed, key=lambda pair: pair[0])


def received(messages):
    return [(message.time, message.bytes()) for message in messages]


def hanging_notes(messages):
    """A bend may rest off centre between notes, so it does not count."""
    return {key for key in left_hanging(messages) if key[1] != "bend"}


def use_engine(*command):
    """Record another command as the engine."""
    record = Path(os.environ["XDG_CONFIG_HOME"], "chordwire/plugin-engine.txt")
    record.write_text("\n".join(["format 1", *map(str, command)]))
