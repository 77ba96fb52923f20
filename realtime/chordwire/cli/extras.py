"""What the `train` extra brings, and how to get it."""

import json
import sys
from importlib import metadata
from pathlib import Path

TRAINING_LIBRARIES = ("jax", "joblib", "matplotlib", "mir_eval", "music21", "optax")


def trainer_command() -> str:
    """Return the command that adds them to this installation, from where it came (PEP 610)."""
    origin = json.loads(metadata.distribution("chordwire").read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        return "make setup"
    wanted = "chordwire[train]"
    if vcs := origin.get("vcs_info"):
        wanted += f" @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    elif origin:
        wanted += f" @ {origin['url']}"
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return f'uv tool install "{wanted}"'
    return f'pip install "{wanted}"'
