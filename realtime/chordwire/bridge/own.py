"""A user's own instrument, style and song, as text that a DAW saves inside its project.

A host's generic editor has no file chooser. So `offer` puts a preset where plugins look, and an
instance takes a copy, which then depends on no file.
"""

import hashlib
import tempfile
from pathlib import Path
from typing import Annotated, Literal, Self, cast, get_args

import platformdirs
import pydantic

from chordwire.bridge.protocol import Link
from chordwire.devices.config import config_path
from chordwire.disk import MEGABYTE, read_bytes, written_whole
from chordwire.errors import ChordwireError
from chordwire.presets import store
from chordwire.song.sheets.reading import split_tune

PresetKind = Literal["instrument", "style"]
OwnKind = Literal[PresetKind, "song"]

_OPTIONS = {"instrument": "--preset", "style": "--style", "song": "--song"}
# A long score is a tenth of this when it is compressed, and a project holds 8 MB in all.
_LARGEST_SONG_BYTES = 2 * MEGABYTE


# Projects come from strangers, so they cannot choose the names that are written.
_FileName = Literal[
    "instrument.yaml",
    "instrument.npz",
    "pitch-model.yaml",
    "pitch-model.npz",
    "style.yaml",
    "style.npz",
]


class _Song(pydantic.BaseModel):
    """The file as the user gave it, and which tune of a book."""

    model_config = pydantic.ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    suffix: Annotated[str, pydantic.Field(pattern=r"^(\.[a-z0-9]{1,12})?$")]
    tune: Annotated[str, pydantic.Field(pattern=r"^[^/\\]*$")] = ""
    content: bytes


class _Bundle(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1, 2] = 2  # Format 1 is the same without a song.
    presets: dict[PresetKind, dict[_FileName, bytes]] = {}
    song: _Song | None = None

    def files(self, kind: OwnKind) -> dict[str, bytes] | None:
        if kind == "song":
            return {f"song{self.song.suffix}": self.song.content} if self.song else None
        return cast(dict[str, bytes] | None, self.presets.get(kind))

    def take(self, kind: OwnKind, offered: Self) -> None:
        if kind == "song":
            self.song = offered.song
        else:
            self.presets[kind] = offered.presets[kind]

    def dump(self) -> bytes:
        return self.model_copy(update={"format": 2}).model_dump_json().encode()

    @classmethod
    def parse(cls, text: bytes, source: object) -> Self:
        try:
            return cls.model_validate_json(text or b"{}")
        except pydantic.ValidationError:
            raise ChordwireError(
                f"the own presets in {source} are damaged, or from a later release"
            ) from None


def offer(presets: dict[OwnKind, str]) -> None:
    """Make these files, with all that they refer to, the ones that plugins take as "Own"."""
    bundle = _offered()
    for kind, name in presets.items():
        if kind == "song":
            bundle.song = _copy_song(name)
            continue
        with tempfile.TemporaryDirectory() as folder:
            _copy_whole(kind, store.load(kind, name), Path(folder))
            files = {cast(_FileName, p.name): p.read_bytes() for p in Path(folder).iterdir()}
        bundle.presets[kind] = files
    _write(_offer_path(), bundle.dump())


def _copy_song(name: str) -> _Song:
    path, tune = split_tune(name)
    content = read_bytes(path, limit=_LARGEST_SONG_BYTES)
    try:
        return _Song(suffix=path.suffix.lower(), tune=tune, content=content)
    except pydantic.ValidationError:
        raise ChordwireError(f"{path}: give it its format's usual ending, such as .txt") from None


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
        self._paths: dict[OwnKind, str] = {}  # Automation asks again in every block.

    def path(self, kind: OwnKind) -> str:
        """Return the file of the instance's copy, first taking the offered one if need be."""
        if kind not in self._paths:
            self._paths[kind] = self._unpack(kind)
        return self._paths[kind]

    def _unpack(self, kind: OwnKind) -> str:
        held = _Bundle.parse(self._link.read_own(), "this project")
        if held.files(kind) is None:
            offered = _offered()
            if offered.files(kind) is None:
                raise ChordwireError(
                    f"there is no own {kind}: run `chordwire plugin use {_OPTIONS[kind]} FILE`"
                )
            held.take(kind, offered)
            self._link.write_own(held.dump())
        files = sorted((held.files(kind) or {}).items())
        # Named by content, so that instances share the files and never change each other's.
        digest = hashlib.sha256(b"".join(content for _, content in files)).hexdigest()
        folder = platformdirs.user_cache_path("chordwire", appauthor=False) / "plugin" / digest[:32]
        for name, content in files:
            if not (folder / name).exists():
                _write(folder / name, content)
        if kind == "song" and held.song:
            return f"{folder / files[0][0]}{'#' * bool(held.song.tune)}{held.song.tune}"
        return str(folder / f"{kind}.yaml")

    def take_offered(self) -> None:
        """Replace each copy for which there is an offer."""
        held, offered = _Bundle.parse(self._link.read_own(), "this project"), _offered()
        for kind in get_args(OwnKind):
            if held.files(kind) is not None and offered.files(kind) is not None:
                held.take(kind, offered)
        self._link.write_own(held.dump())
        self._paths.clear()


def _write(path: Path, content: bytes) -> None:
    with written_whole(path, overwrite=True) as temporary:
        temporary.write_bytes(content)


def _offer_path() -> Path:
    return config_path().with_name("plugin-own.json")


def _offered() -> _Bundle:
    path = _offer_path()
    return _Bundle.parse(path.read_bytes() if path.is_file() else b"", path)
