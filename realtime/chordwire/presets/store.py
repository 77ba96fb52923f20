"""The preset format: `NAME.yaml` beside `NAME.npz`, optionally on top of a base preset."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import pydantic
import yaml
from numpy.typing import NDArray

import chordwire_presets
from chordwire.errors import ChordwireError

FORMAT_VERSION = 1

Kind = Literal["instrument", "style", "pitch-model", "rhythm"]
Tables = dict[str, NDArray[Any]]

_FACTORY = Path(chordwire_presets.__file__).parent
_FOLDERS = {"instrument": "instruments", "style": "styles", "pitch-model": ".", "rhythm": "rhythm"}


class Document(pydantic.BaseModel):
    """What the YAML file of every kind of preset holds. Each kind adds its settings."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    description: str = ""
    sources: list[str] = []


_Document = TypeVar("_Document", bound=Document)


@dataclass(frozen=True)
class Stored:
    """A preset with its bases merged in, not yet checked."""

    path: Path
    fields: dict[str, Any]
    tables: Tables

    def document(self, schema: type[_Document]) -> _Document:
        """Return the YAML fields, checked against `schema`."""
        try:
            return schema.model_validate(self.fields)
        except pydantic.ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ChordwireError(f"{self.path}: {'; '.join(faults)}") from None

    def table(self, name: str, shape: tuple[int | None, ...]) -> NDArray[np.float32]:
        """Return a finite float32 table of `shape`, in which None stands for any length."""
        if name not in self.tables:
            raise ChordwireError(f"{self.path}: the table {name!r} is missing")
        found = self.tables[name]
        if found.ndim != len(shape) or any(
            wanted not in (None, length) for wanted, length in zip(shape, found.shape, strict=True)
        ):
            raise ChordwireError(f"{self.path}: {name!r} has shape {found.shape}, not {shape}")
        table = np.ascontiguousarray(found, dtype=np.float32)
        if not np.isfinite(table).all():
            raise ChordwireError(f"{self.path}: {name!r} holds values that are not finite")
        return table


def factory_names(kind: Kind) -> list[str]:
    """Return the names of the presets that ship with Chordwire."""
    return sorted(path.stem for path in (_FACTORY / _FOLDERS[kind]).glob("*.yaml"))


def locate(kind: Kind, name: str | Path, folder: Path = Path()) -> Path:
    """Return the YAML file for a factory name, or for a path relative to `folder`."""
    if name in factory_names(kind):
        return _FACTORY / _FOLDERS[kind] / f"{name}.yaml"
    if (folder / name).is_file():
        return folder / name
    known = ", ".join(factory_names(kind))
    raise ChordwireError(f"no {kind} named {str(name)!r}: choose from {known}, or give a YAML file")


def load(kind: Kind, name: str | Path, folder: Path = Path()) -> Stored:
    """Read a preset. Its fields and tables replace those of the same name in its base."""
    path = locate(kind, name, folder)
    fields = yaml.safe_load(path.read_bytes())
    fields.pop("format")
    fields.pop("kind")
    tables: Tables = {}
    if path.with_suffix(".npz").exists():
        with np.load(path.with_suffix(".npz"), allow_pickle=False) as archive:
            tables = dict(archive)
    if "base" in fields:
        base = load(kind, fields.pop("base"), path.parent)
        return Stored(path, base.fields | fields, base.tables | tables)
    return Stored(path, fields, tables)


def save(kind: Kind, path: Path, fields: dict[str, Any], tables: Tables) -> None:
    """Write `path` and the `.npz` beside it. `fields` may name a `base`."""
    header = {"format": FORMAT_VERSION, "kind": kind}
    np.savez_compressed(path.with_suffix(".npz"), allow_pickle=False, **tables)
    path.write_text(yaml.safe_dump(header | fields, sort_keys=False, allow_unicode=True), "utf-8")
