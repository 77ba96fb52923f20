"""Styles: the tables and weights that choose chords, and the patterns that play them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import pydantic

from chordwire.chords.choice import Chooser
from chordwire.chords.counts import SHAPES
from chordwire.chords.model import ChordModel
from chordwire.chords.submodels import SUBMODELS
from chordwire.chords.weights import Habits, Weights
from chordwire.errors import ChordwireError
from chordwire.kernel import Floats
from chordwire.presets import store
from chordwire.voicing.patterns import DEFAULT_PATTERN, DEFAULT_PATTERNS, Pattern

# A million songs would stay below this, and float32 sums of such counts stay finite.
LARGEST_COUNT_BEATS = 1e9


class StyleSettings(store.Document):
    """A style's YAML file. Its `patterns` add to the built-in ones, or replace them by name."""

    weights: Weights
    habits: Habits = Habits()
    pattern: str = DEFAULT_PATTERN
    patterns: dict[str, Pattern] = pydantic.Field(default_factory=dict)

    @property
    def all_patterns(self) -> dict[str, Pattern]:
        """Every pattern that can be played in this style."""
        return DEFAULT_PATTERNS | self.patterns

    @pydantic.model_validator(mode="after")
    def _pattern_exists(self) -> Self:
        if self.pattern not in self.all_patterns:
            known = ", ".join(self.all_patterns)
            raise ValueError(f"no pattern named {self.pattern!r}: choose from {known}")
        return self


@dataclass(frozen=True)
class Style:
    """A style, checked and ready to play."""

    settings: StyleSettings
    model: ChordModel
    chooser: Chooser


def make_style(settings: StyleSettings, counts: Mapping[str, Floats]) -> Style:
    """Smooth and weight `counts` as `settings` say."""
    model = ChordModel(counts, settings.weights)
    return Style(settings, model, Chooser(model.kinds, settings.habits))


def load_style(name: str | Path) -> Style:
    """Read a factory style by name, or a YAML file."""
    is_factory = str(name).lower() in store.factory_names("style")
    return _load_factory(str(name).lower()) if is_factory else _load(name)


@cache
def _load_factory(name: str) -> Style:
    """Switching styles on stage must not wait for the disk."""
    return _load(name)


def _load(name: str | Path) -> Style:
    stored = store.load("style", name)
    settings = stored.document(StyleSettings)
    counts = {
        table: stored.table(table, shape)
        for table, shape in SHAPES.items()
        if table not in SUBMODELS or table in settings.weights.submodels
    }
    for table, beats in counts.items():
        if beats.min() < 0 or beats.max() > LARGEST_COUNT_BEATS:
            raise ChordwireError(f"{stored.path}: {table!r} holds values that are not counts")
    return make_style(settings, counts)
