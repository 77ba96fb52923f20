"""Reading a preset's two files within limits, whoever made them."""

import io
import math
import re
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import yaml
from numpy.typing import NDArray

from chordwire.disk import KILOBYTE, MEGABYTE, read_bytes
from chordwire.errors import ChordwireError

# Each is at least ten times what a factory preset needs.
LARGEST_YAML_BYTES = 100 * KILOBYTE
MOST_YAML_VALUES = 20_000
DEEPEST_YAML = 16
LARGEST_ARCHIVE_BYTES = 16 * MEGABYTE
LARGEST_UNPACKED_BYTES = 32 * MEGABYTE
MOST_TABLES = 500

# YAML 1.1 reads 050 as octal, 1:30 as 90 and 2024-05-01 as a date. We leave those as typed.
_PLAIN_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,17})")
_TEXT_TAG = "tag:yaml.org,2002:str"


class _BoundedLoader(yaml.SafeLoader):
    """Counts values as they would be with every alias written out, and refuses repeated keys."""

    _depth = 0
    _values = 0

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._sizes: dict[int, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        before = self._values
        self._depth += 1
        if self._depth > DEEPEST_YAML:
            raise _fault(f"it is nested over the limit of {DEEPEST_YAML} deep", event.start_mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            # An alias inside its own anchor has no size yet, and never ends.
            self._values += self._sizes.get(id(node), MOST_YAML_VALUES)
        else:
            self._values += 1
            self._sizes[id(node)] = self._values - before
        if self._values > MOST_YAML_VALUES:
            raise _fault(f"it holds over the limit of {MOST_YAML_VALUES} values", event.start_mark)
        scalar = isinstance(node, yaml.ScalarNode) and node.tag.endswith((":int", ":timestamp"))
        if node and scalar and not _PLAIN_INTEGER.fullmatch(node.value):
            node.tag = _TEXT_TAG
        if isinstance(node, yaml.MappingNode):
            _check_keys(node, top=parent is None)
        return node


def _check_keys(mapping: yaml.MappingNode, *, top: bool) -> None:
    """At the top, where keys are our settings and never the user's own names, spelling is free."""
    seen = set()
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _fault("a setting's name must be plain text", key.start_mark)
        if top:
            key.value = re.sub(r"[ -]", "_", key.value.lower())
        if key.value in seen:
            raise _fault(f"{key.value!r} is given twice", key.start_mark)
        seen.add(key.value)


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def read_fields(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """Return a YAML file's settings, and for each one the words that say where it stands."""
    content = read_bytes(path, limit=LARGEST_YAML_BYTES)
    try:
        loader = _BoundedLoader(content)
        top = loader.get_single_node()
        if not isinstance(top, yaml.MappingNode):
            raise ChordwireError(f"{path}: this is not a preset: it needs lines like 'base: piano'")
        fields = loader.construct_document(top)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cure = ": line up the settings, and quote any text with a colon in it"
        cure *= "mapping values" in str(error.problem)
        raise ChordwireError(f"{path}, line {line}: {error.problem}{cure}") from None
    except yaml.YAMLError:
        raise ChordwireError(f"{path}: this is not UTF-8 text: save it as UTF-8") from None
    # PyYAML lets these through for values such as "!!bool maybe".
    except (ValueError, LookupError, AttributeError, OverflowError) as error:
        raise ChordwireError(f"{path}: a value in it cannot be read: {error}") from None
    if not isinstance(fields, dict):
        raise ChordwireError(f"{path}: this is not a preset: it holds no settings")
    places = {key.value: f"{path}, line {key.start_mark.line + 1}" for key, _ in top.value}
    return {str(key): value for key, value in fields.items()}, places


def read_tables(path: Path) -> dict[str, NDArray[Any]]:
    """Return the arrays of numbers in an .npz file."""
    content = read_bytes(path, limit=LARGEST_ARCHIVE_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if len(members) > MOST_TABLES:
                raise ChordwireError(f"{path}: it holds over the limit of {MOST_TABLES} tables")
            if sum(member.file_size for member in members) > LARGEST_UNPACKED_BYTES:
                limit = LARGEST_UNPACKED_BYTES // MEGABYTE
                raise ChordwireError(f"{path}: it unpacks to over the limit of {limit} MB")
            tables = {}
            for member in members:
                # Only these two stop unpacking at the size that a member claims.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("it is not compressed as NumPy does it")
                name = member.filename.removesuffix(".npy")
                with archive.open(member) as file:
                    _check_array(file, member.file_size, f"{path}: the table {name!r}")
                    file.seek(0)
                    tables[name] = np.lib.format.read_array(file, allow_pickle=False)
            return tables
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, *_HEADER_FAULTS) as error:
        raise ChordwireError(f"{path}: the tables are cut off or damaged ({error})") from None


_HEADER_FAULTS = (ValueError, TypeError, OverflowError, SyntaxError, TokenError)


def _check_array(file: IO[bytes], size: int, what: str) -> None:
    """Look at the header first, since NumPy claims memory for whatever shape it states."""
    if np.lib.format.read_magic(file) != (1, 0):
        raise ValueError("an array's header is of an unknown version")
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ChordwireError(f"{what} is a pickle, which could run code, so it is not loaded")
    if dtype.kind not in "biuf":
        raise ChordwireError(f"{what} does not hold plain numbers")
    if math.prod(shape) * dtype.itemsize > size:
        raise ChordwireError(f"{what} is cut off: its shape {shape} needs more than it holds")
