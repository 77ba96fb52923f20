"""A user's own instrument and style, as text that a DAW saves inside its project.

A host's generic editor has no file chooser. So `offer` puts a preset where plugins look, and an
instance takes a copy, which then depends on no file.
"""

import hashlib
import tempfile
from pathlib import Path
from typing import Literal, Self, cast

import platformdirs
import pydantic

from chordwire.bridge.protocol import Link
from chordwire.devices.config import config_path
from chordwire.disk import written_whole
from chordwire.errors import ChordwireError
from chordwire.presets import store

OwnKind = Literal["instrument", "style"]

_OPTIONS = {"instrument": "--preset", "style": "--style"}


# Projects come from strangers, so they cannot choose the names that are written.
_FileName = Literal[
    "instrument.yaml",
    "instrument.npz",
    "pitch-model.yaml",
    "pitch-model.npz",
    "style.yaml",
    "style.npz",
]


class _Bundle(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1] = 1
    presets: dict[OwnKind, dict[_FileName, bytes]] = {}

    @classmethod
    def parse(cls, text: bytes, source: object) -> Self:
        try:
            return cls.model_validate_json(text or b"{}")
        except pydantic.ValidationError:
            raise ChordwireError(
                f"the own presets in {source} are damaged, or from a later release"
            ) from None


def offer(presets: dict[OwnKind, str]) -> None:
    """Make these presets, with all that they refer to, the ones that plugins take as "Own"."""
    bundle = _offered()
    for kind, name in presets.items():
        with tempfile.TemporaryDirectory() as folder:
            _copy_whole(kind, store.load(kind, name), Path(folder))
            files = {cast(_FileName, p.name): p.read_bytes() for p in Path(folder).iterdir()}
        bundle.presets[kind] = files
    _write(_offer_path(), bundle.model_dump_json().encode())


def _copy_whole(kind: store.Kind, stored: store.Stored, folder: Path) -> None:
    fields = stored.fields
    model = fields.get("pitch_model")
    if model and model not in store.factory_names("pitch-model"):
        _copy_whole("pitch-model", store.load("pitch-model", model, stored.path.parent), folder)
        fields = fields | {"pitch_model": "pitch-model.yaml"}
    store.save(kind, folder / f"{kind}.yaml", fields, stored.tables)


class OwnPresets:
    """The copies that one instance holds."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def path(self, kind: OwnKind) -> str:
        """Return a YAML file of the instance's copy, first taking the offered one if need be."""
        held = _Bundle.parse(self._link.read_own(), "this project")
        if kind not in held.presets:
            offered = _offered().presets
            if kind not in offered:
                raise ChordwireError(
                    f"there is no own {kind}: run `chordwire plugin use {_OPTIONS[kind]} FILE`"
                )
            held.presets[kind] = offered[kind]
            self._link.write_own(held.model_dump_json().encode())
        files = sorted(held.presets[kind].items())
        # Named by content, so that instances share the files and never change each other's.
        digest = hashlib.sha256(b"".join(content for _, content in files)).hexdigest()
        folder = platformdirs.user_cache_path("chordwire", appauthor=False) / "plugin" / digest[:32]
        for name, content in files:
            if not (folder / name).exists():
                _write(folder / name, content)
        return str(folder / f"{kind}.yaml")

    def take_offered(self) -> None:
        """Replace each copy for which there is an offer."""
        held, offered = _Bundle.parse(self._link.read_own(), "this project"), _offered().presets
        held.presets = {kind: offered.get(kind, files) for kind, files in held.presets.items()}
        self._link.write_own(held.model_dump_json().encode())


def _write(path: Path, content: bytes) -> None:
    with written_whole(path, overwrite=True) as temporary:
        temporary.write_bytes(content)


def _offer_path() -> Path:
    return config_path().with_name("plugin-own.json")


def _offered() -> _Bundle:
    path = _offer_path()
    return _Bundle.parse(path.read_bytes() if path.is_file() else b"", path)
