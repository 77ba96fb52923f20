"""Saved device and port choices: `name = value` lines in the user's config folder.

The file is not YAML because real device names, such as `USB Audio: - (hw:1,0)` and `UMC404 #2`,
would need quoting there, and the second would be cut short without a word.
"""

import configparser
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self

import platformdirs
import pydantic

from chordwire.disk import written_whole
from chordwire.errors import ChordwireError

FORMAT_VERSION = 1
BACKENDS = ("portaudio", "jack")
# Past the slowest Bluetooth headphones.
MOST_LATENCY_MS = 600

# A full file is about 300 bytes; this leaves room for any comments.
_MAX_BYTES = 65_536
_HEADER = "# Chordwire's saved devices and ports. Options on the command line come first."
# Needing a space on both sides keeps the "#2" of a device's name.
_COMMENT = re.compile(r"(?<!\S)#(?!\S)")
_QUOTES = "\"'\u201c\u201d\u2018\u2019"
_QUOTED = re.compile(f"[{_QUOTES}](.*?)[{_QUOTES}]\\s*(#.*)?")


class Config(pydantic.BaseModel):
    """Choices named as the options of `chordwire live`. None stands for no choice."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    backend: str | None = None
    input: str | None = None
    channel: pydantic.PositiveInt | None = None  # Counted from 1, as on the interface's panel.
    chord_channel: pydantic.NonNegativeInt | None = None  # A second one, for chords; 0 is none.
    output: str | None = None
    midi_out: str | None = None
    midi_in: str | None = None
    clock: str | None = None
    # Milliseconds of the round trip that the drivers leave out; negative if they overstate it.
    latency: Annotated[float, pydantic.Field(ge=-MOST_LATENCY_MS, le=MOST_LATENCY_MS)] | None = None

    @property
    def uses_jack(self) -> bool:
        """Whether the native JACK client is chosen. Raises if the backend is unknown."""
        backend = (self.backend or BACKENDS[0]).lower()
        if backend not in BACKENDS:
            raise ChordwireError(
                f"no backend is called {backend!r}: choose {' or '.join(BACKENDS)}"
            )
        return backend == "jack"

    def over(self, saved: Self) -> Self:
        """Return these choices, with `saved` filling the gaps."""
        if self.backend is not None and self.uses_jack != saved.uses_jack:
            return self  # Each backend has names of its own.
        if self.input not in (None, saved.input):
            # They were another device's.
            saved = saved.model_copy(update={"channel": None, "chord_channel": None})
        if self.input not in (None, saved.input) or self.output not in (None, saved.output):
            saved = saved.model_copy(update={"latency": None})
        return saved.model_copy(update=self.model_dump(exclude_none=True))


def config_path() -> Path:
    """Return where the choices are saved."""
    return platformdirs.user_config_path("chordwire", appauthor=False) / "devices.conf"


def load_config(path: Path | None = None) -> Config:
    """Return the saved choices; none if there is no file."""
    path = path or config_path()
    entries = _entries(path)
    # A newer file's unknown names are not the user's mistake, so its version is checked first.
    for where, name, value in entries:
        if name == "format" and value != str(FORMAT_VERSION):
            raise ChordwireError(
                f"{where}: this release reads format {FORMAT_VERSION}, not {value!r}; "
                "update Chordwire or delete the file"
            )
    choices: dict[str, str] = {}
    for where, name, value in entries:
        if name == "format" or not value:
            continue
        if name not in Config.model_fields:
            known = ", ".join(map(_spelled, Config.model_fields))
            raise ChordwireError(f"{where}: {_spelled(name)!r} is none of {known}")
        if choices.setdefault(name, value) != value:
            raise ChordwireError(f"{where}: {_spelled(name)} is set twice; delete one of the lines")
        try:
            _ = Config.model_validate({name: value}).uses_jack
        except ChordwireError as error:
            raise ChordwireError(f"{where}: {error}") from None
        except pydantic.ValidationError as error:
            cause = error.errors()[0]["msg"].lower()
            raise ChordwireError(f"{where}: {_spelled(name)} is {value!r}: {cause}") from None
    return Config.model_validate(choices)


def save_config(config: Config, path: Path | None = None) -> Path:
    """Replace the saved choices, keep the user's lines of comment, and return the path."""
    path = path or config_path()
    comments = [line for line in _read_lines(path) if line[:1] in ("#", ";") and line != _HEADER]
    choices = config.model_dump(exclude_none=True)
    lines = [_HEADER, *comments, f"format = {FORMAT_VERSION}"]
    lines += [f"{_spelled(name)} = {_quoted(str(value))}" for name, value in choices.items()]
    with written_whole(path, overwrite=True) as temporary:
        temporary.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def _read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ChordwireError(f"{path} is larger than {_MAX_BYTES // 1024} KB; delete it")
        return [line.strip() for line in path.read_text("utf-8-sig").split("\n")]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise ChordwireError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ChordwireError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _entries(path: Path) -> list[tuple[str, str, str]]:
    """Return each setting's place, field name and value."""
    # With a section for each line, a mistake can be reported with its line's number.
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string("".join(f"[{n}]\n{x}\n" for n, x in enumerate(_read_lines(path), 1)))
    except configparser.ParsingError as error:
        number = error.errors[0][0] // 2
        raise ChordwireError(f"{path}, line {number}: write 'name = value'") from None
    return [
        (f"{path}, line {number}", "_".join(name.replace("-", " ").split()), _unquoted(text))
        for number, section in parser.items()
        for name, text in section.items()
    ]


def _unquoted(text: str) -> str:
    if text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(text))
    quoted = _QUOTED.fullmatch(text)
    return quoted[1] if quoted else _COMMENT.split(text)[0].strip()


def _quoted(text: str) -> str:
    plain = text.isprintable() and _unquoted(text.strip()) == text
    return text if plain else json.dumps(text)


def _spelled(field: str) -> str:
    return field.replace("_", "-")
