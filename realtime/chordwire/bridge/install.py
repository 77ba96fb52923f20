"""Put the built plugins where hosts look, and tell them where the engine is."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from chordwire.devices.config import config_path
from chordwire.disk import written_whole
from chordwire.errors import ChordwireError

FORMATS = ("lv2", "clap", "vst3")


def plugin_folder(plugin_format: str) -> Path:
    """Return the user's folder that the format's specification tells hosts to search."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Audio/Plug-Ins" / plugin_format.upper()
    if sys.platform == "win32":
        if plugin_format == "lv2":
            return Path(os.environ["APPDATA"], "LV2")
        return Path(os.environ["LOCALAPPDATA"], "Programs/Common", plugin_format.upper())
    return Path.home() / f".{plugin_format}"


def default_build_folder() -> Path:
    """Return `build/plugin` of the checkout that we run from, or else of the working folder."""
    checkout = Path(__file__).parents[3]
    return (checkout if (checkout / "plugin/protocol.hpp").exists() else Path()) / "build/plugin"


def install_plugins(build_folder: Path) -> list[Path]:
    """Copy each bundle that was built, record this engine, and return all that was written."""
    bundles = [path for name in FORMATS if (path := build_folder / f"Chordwire.{name}").exists()]
    if not bundles:
        raise ChordwireError(
            f"there are no plugins in {build_folder}: run `make plugin` in Chordwire's source "
            "folder, or name the folder that holds them with --from"
        )
    written = [_replace(bundle, plugin_folder(bundle.suffix[1:])) for bundle in bundles]
    record = config_path().with_name("plugin-engine.txt")
    with written_whole(record, overwrite=True) as temporary:
        # -P keeps the host's working folder, such as a stranger's project, off the import path.
        temporary.write_bytes(os.fsencode(f"format 1\n{sys.executable}\n-P\n-m\nchordwire\n"))
    return [*written, record]


def _replace(bundle: Path, folder: Path) -> Path:
    """Swap in a finished copy: writing over a library crashes a host that has it loaded."""
    target = folder / bundle.name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch, "new")
            (shutil.copytree if bundle.is_dir() else shutil.copy)(bundle, copy)
            if os.path.lexists(target):
                target.rename(Path(scratch, "old"))
            copy.rename(target)
    except OSError as error:
        raise ChordwireError(f"cannot install {target}: {error.strerror or error}") from None
    return target
