"""The preset format: `NAME.yaml` beside `NAME.npz`, optionally on top of a base preset.

Presets come from strangers: loading one runs no code, fetches nothing and is bounded in size.
"""

import os
import re
from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, get_args

import numpy as np
import pydantic
import yaml
from numpy.typing import NDArray

import chordwire_presets
from chordwire.disk import written_whole
from chordwire.errors import ChordwireError
from chordwire.presets import migrations
from chordwire.presets.faults import describe_faults
from chordwire.presets.parsing import read_fields, read_tables

FORMAT_VERSIONS = defaultdict(lambda: 1, instrument=2)
MOST_BASES = 8
YAML_SUFFIXES = (".yaml", ".yml")

Kind = Literal[
    "instrument",
    "style",
    "pitch-model",
    "rhythm",
    "sound",
    "grooves",
    "recognition",
    "singer",
    "played-chords",
]
Tables = dict[str, NDArray[Any]]

_FACTORY = Path(chordwire_presets.__file__).parent
_FOLDERS = {
    "instrument": "instruments",
    "style": "styles",
    "pitch-model": ".",
    "rhythm": "rhythm",
    "sound": "sound",
    "grooves": "grooves",
    "played-chords": "played-chords",
    "singer": "singer",
    "recognition": "recognition",
}


class Document(pydantic.BaseModel):
    """What the YAML file of every kind of preset holds. Each kind adds its settings."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    description: str = ""
    sources: list[str] = []


class _Header(pydantic.BaseModel):
    """The fields that say how to read the rest. A hand-written override needs only `base`."""

    format: pydantic.PositiveInt = 1
    kind: str | None = None
    base: str | None = None
    tables: list[str] | None = None


_Document = TypeVar("_Document", bound=Document)


@dataclass(frozen=True)
class Stored:
    """A preset with its bases merged in, not yet checked."""

    path: Path
    fields: dict[str, Any]
    tables: Tables
    places: dict[str, str] = field(default_factory=dict)  # the file and line of each field
    files: tuple[Path, ...] = ()  # this preset's YAML file, then those of its bases

    def document(self, schema: type[_Document]) -> _Document:
        """Return the YAML fields, checked against `schema`."""
        return _checked(schema, self.fields, self.path, self.places)

    def table(self, name: str, shape: tuple[int | None, ...]) -> NDArray[np.float32]:
        """Return a finite float32 table of `shape`, in which None stands for any length."""
        if name not in self.tables:
            raise ChordwireError(f"{self.path}: the table {name!r} is missing")
        found = self.tables[name]
        if found.ndim != len(shape) or any(
            wanted not in (None, length) for wanted, length in zip(shape, found.shape, strict=True)
        ):
            needed = str(shape).replace("None", "any")
            raise ChordwireError(f"{self.path}: {name!r} has shape {found.shape}, not {needed}")
        with np.errstate(over="ignore", invalid="ignore"):
            table = np.array(found, np.float32, order="C")
        if not np.isfinite(table).all():
            raise ChordwireError(f"{self.path}: {name!r} holds values that are not finite")
        return table


_Model = TypeVar("_Model", bound=pydantic.BaseModel)


def _checked(
    schema: type[_Model], fields: dict[str, Any], path: Path, places: dict[str, str]
) -> _Model:
    try:
        return schema.model_validate(fields)
    except pydantic.ValidationError as error:
        first_key = str((*error.errors()[0]["loc"], "")[0])
        place = places.get(first_key, path)
        raise ChordwireError(f"{place}: {describe_faults(error, schema)}") from None


class _UnknownNameError(ChordwireError):
    """Neither a factory preset nor a file has the name."""


def factory_names(kind: Kind) -> list[str]:
    """Return the names of the presets that ship with Chordwire."""
    return sorted(path.stem for path in (_FACTORY / _FOLDERS[kind]).glob("*.yaml"))


def locate(kind: Kind, name: str | Path, folder: Path | None = None) -> Path:
    """Return the YAML file for a factory name or a path.

    Give `folder` for a name that a preset holds: that of the preset, which the path starts from.
    """
    known = factory_names(kind)
    if str(name).lower() in known:
        return _FACTORY / _FOLDERS[kind] / f"{str(name).lower()}.yaml"
    # On Windows, looking at a path such as //host/share would already call the other machine.
    if folder and re.match(r"[\\/][\\/?]", str(name)):
        raise ChordwireError("a preset cannot refer to a network share: copy the file here")
    with suppress(OSError, RuntimeError, ValueError):  # no file or ~user can have such a name
        given = (folder or Path()) / Path(name).expanduser()
        if given.suffix.lower() == ".npz":
            given = given.with_suffix(".yaml")
        for path in (given, Path(f"{given}.yaml")):
            # A stranger's preset may make us read other presets, and nothing else.
            if path.is_file() and (not folder or path.resolve().suffix.lower() in YAML_SUFFIXES):
                return path
    raise _UnknownNameError(
        f"no {kind} named {str(name)[:200]!r}: choose from {', '.join(known)}, or give a YAML file"
    )


def kind_of(name: str | Path) -> Kind:
    """Return the kind of a factory preset, or of a file by its own word or that of its bases."""
    folder, place = None, ""
    for _ in range(MOST_BASES + 1):
        for kind in get_args(Kind):
            if str(name).lower() in factory_names(kind):
                return cast(Kind, kind)
        try:
            path = locate("instrument", name, folder)
        except _UnknownNameError:
            known = "; ".join(f"the {k}s {', '.join(factory_names(k))}" for k in get_args(Kind))
            raise ChordwireError(
                f"{place}no preset named {str(name)[:200]!r}: "
                f"choose from {known}; or give a YAML file"
            ) from None
        fields, places = read_fields(path)
        if (kind := str(fields.get("kind")).lower()) in get_args(Kind):
            return cast(Kind, kind)
        if not isinstance(fields.get("base"), str):
            break
        name, folder, place = fields["base"], path.resolve().parent, f"{places['base']}: "
    return "instrument"  # loading it as one says what is wrong


def load(kind: Kind, name: str | Path, folder: Path | None = None) -> Stored:
    """Read a preset. Its fields and tables replace those of the same name in its base."""
    return _load(kind, locate(kind, name, folder), ())


def _load(kind: Kind, path: Path, above: tuple[Path, ...]) -> Stored:
    if path.resolve() in above:
        raise ChordwireError(f"{path}: it names itself as its base, directly or through another")
    if len(above) > MOST_BASES:
        raise ChordwireError(f"{above[0]}: it has over the limit of {MOST_BASES} bases")
    fields, places = read_fields(path)
    header = _read_header(kind, path, fields, places)
    fields = {key: value for key, value in fields.items() if key not in _Header.model_fields}
    tables = _own_tables(path, header)
    if (
        old := kind == "instrument"
        and header.format == 1
        and migrations.holds_first_network(tables)
    ):
        fields["model"], tables = migrations.described_network(tables)
    if header.base is None:
        return Stored(path, fields, tables, places, (path.resolve(),))
    try:
        base_path = locate(kind, header.base, path.resolve().parent)
    except ChordwireError as error:
        raise ChordwireError(f"{places['base']}: {error}") from None
    base = _load(kind, base_path, (*above, path.resolve()))
    if old and base.files[-1].parent == (_FACTORY / _FOLDERS[kind]).resolve():
        factory = locate(kind, base.files[-1].stem)
        for name, value in migrations.first_factory_settings(factory.stem).items():
            if base.places.get(name, str(factory)).startswith(str(factory)):
                fields.setdefault(name, value)
    # A pitch model that the base names is beside the base, which need not be beside us.
    model = base.fields.get("pitch_model")
    if isinstance(model, str) and model.lower() not in factory_names("pitch-model"):
        fields.setdefault("pitch_model", (Path(header.base).parent / model).as_posix())
    files = (path.resolve(), *base.files)
    return Stored(path, base.fields | fields, base.tables | tables, base.places | places, files)


def _read_header(kind: Kind, path: Path, fields: dict[str, Any], places: dict[str, str]) -> _Header:
    # A later format may have changed every other field, so its version is looked at first.
    version = _checked(_Header, {"format": fields.get("format", 1)}, path, places).format
    if version > FORMAT_VERSIONS[kind]:
        raise ChordwireError(
            f"{path}: it has format {version}, which is newer than this release's "
            f"{FORMAT_VERSIONS[kind]}: update Chordwire"
        )
    header = _checked(_Header, fields, path, places)
    if header.kind and header.kind.lower() != kind:
        raise ChordwireError(f"{path}: its kind is {header.kind!r}, where {kind!r} is needed")
    if header.base is None and "format" not in fields:
        raise ChordwireError(f"{path}: this is not a preset: it has neither 'format' nor 'base'")
    return header


def _own_tables(path: Path, header: _Header) -> Tables:
    """`tables` lists what the .npz holds, so that a YAML file copied without it is noticed."""
    archive = path.resolve().with_suffix(".npz")
    if header.tables == [] or (header.tables is None and not archive.is_file()):
        return {}
    if not archive.is_file():
        raise ChordwireError(f"{path}: its tables are missing: keep {archive.name} beside it")
    tables = read_tables(archive)
    if missing := [name for name in header.tables or () if name not in tables]:
        raise ChordwireError(f"{archive}: the table {missing[0]!r} is missing")
    return tables


def check_destination(path: Path) -> None:
    """Raise unless `path` can name a preset. Call this before training, not after."""
    if path.suffix.lower() not in YAML_SUFFIXES:
        raise ChordwireError(f"{path}: a preset's name must end in .yaml")


def save(
    kind: Kind, path: Path, fields: dict[str, Any], tables: Tables, *, overwrite: bool = True
) -> None:
    """Write `path` and the `.npz` beside it. Neither replaces an old file until both are written.

    `fields` may give a `base` as `load` would take it. A base that is a file is stored relative to
    `path`, or merged in if saving replaces it.
    """
    check_destination(path)
    fields = dict(fields)
    header: dict[str, Any] = {"format": FORMAT_VERSIONS[kind], "kind": kind}
    if name := fields.pop("base", None):
        base = load(kind, name)
        if path.resolve() in base.files:
            fields, tables = base.fields | fields, base.tables | tables
        elif str(name).lower() in factory_names(kind):
            header["base"] = base.path.stem
        else:
            header["base"] = _path_from(path.resolve().parent, base.files[0])
    header["tables"] = list(tables)
    text = as_yaml(header | fields)
    with ExitStack() as both:
        both.enter_context(written_whole(path, overwrite=overwrite)).write_text(text, "utf-8")
        if tables:
            archive = path.resolve().with_suffix(".npz")
            temporary = both.enter_context(written_whole(archive, overwrite=overwrite))
            np.savez_compressed(temporary, allow_pickle=False, **tables)


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def as_yaml(fields: dict[str, Any]) -> str:
    """Return settings as a person would write them: short lists on a line, sources one a line."""
    return "".join(
        yaml.dump(
            {key: value},
            Dumper=_PlainDumper,
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None
            if key != "sources" and isinstance(value, list | dict)
            else False,
            width=100,
        )
        for key, value in fields.items()
    )


def _path_from(folder: Path, path: Path) -> str:
    # Windows has no relative path from one drive to another.
    near = Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path
    return near.as_posix()
