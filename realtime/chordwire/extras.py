"""What the optional extras bring, and how to get them."""

import json
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = {
    "soundfont": ("fluidsynth",),
    "train": ("jax", "joblib", "matplotlib", "mir_eval", "music21", "optax"),
}


def is_installed(extra: str) -> bool:
    """Say whether all of its libraries are there."""
    return all(map(find_spec, LIBRARIES[extra]))


def install_command(extra: str) -> str:
    """Return the command that adds it to this installation, from where it came (PEP 610)."""
    origin = json.loads(metadata.distribution("chordwire").read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        return "make setup"
    # uv takes away the extras that are not named again.
    wanted = f"chordwire[{','.join(e for e in LIBRARIES if e == extra or is_installed(e))}]"
    if vcs := origin.get("vcs_info"):
        wanted += f" @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    elif origin:
        wanted += f" @ {origin['url']}"
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return f'uv tool install "{wanted}"'
    return f'pip install "{wanted}"'
