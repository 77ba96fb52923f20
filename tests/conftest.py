"""What every test shares: scratch user folders, and a way to run the command."""

import os
import tempfile

import pytest
from hypothesis import settings

# The folders here share the packages' names, so the real packages must be imported first.
import chordwire  # noqa: F401
import chordwire_training  # noqa: F401
from support.jack_server import NO_ALSA_DEVICES

_USER_FOLDERS = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")

# These need a pseudo-terminal or SIGHUP even to be imported.
_POSIX_ONLY = ("live/test_jack", "live/test_run", "live/test_link", "screen/test_live")
collect_ignore = [f"chordwire/{name}.py" for name in _POSIX_ONLY if os.name != "posix"]

# The first example may have to compile a kernel, and a test must not depend on luck.
settings.register_profile("chordwire", deadline=None, derandomize=True, database=None)
settings.load_profile("chordwire")


def pytest_configure(config):
    """Give the run, and every process that it starts, a home of its own."""
    home = tempfile.TemporaryDirectory(prefix="chordwire-home-")
    patch = pytest.MonkeyPatch()
    for name in ("HOME", "USERPROFILE"):
        patch.setenv(name, home.name)
    for name in ("WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "MPLCONFIGDIR"):
        patch.setenv(name, f"{home.name}/{name}")
    for name in _USER_FOLDERS:
        patch.delenv(name, raising=False)
    # The desktop's sound cards, MIDI ports and servers are not ours to open. A test that needs
    # JACK names a server of its own.
    patch.setenv("ALSA_CONFIG_PATH", NO_ALSA_DEVICES)
    patch.setenv("PULSE_SERVER", f"unix:{home.name}/no-server")
    patch.setenv("JACK_DEFAULT_SERVER", "chordwire-absent")
    patch.setenv("JACK_NO_START_SERVER", "1")
    # Workers share the cores, and a BLAS pool in each would only make them wait for each other.
    patch.setenv("OPENBLAS_NUM_THREADS", "1")
    config.add_cleanup(home.cleanup)
    config.add_cleanup(patch.undo)


@pytest.fixture
def command(capsys):
    """Run `chordwire` in this process, and return its exit status, output and errors."""
    from chordwire.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run
