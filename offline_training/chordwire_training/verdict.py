"""What a trainer tells its user: whether the result is better than its base, and how it sounds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from chordwire.disk import check_writable
from chordwire.errors import ChordwireError
from chordwire.kernel import Doubles
from chordwire.presets.store import check_destination

Change = Literal["better", "no clear change", "worse"]
Progress = Callable[[str, int, int], None]  # the stage, and how much of how much is done
Tell = Callable[[str], None]
_Played = TypeVar("_Played")

_RESAMPLINGS = 400
# In standard errors. A loss needs less proof than a gain, since keeping the base costs little.
_CLEAR_GAIN, _CLEAR_LOSS = 1.645, 1.28
# How JAX and joblib's workers say that memory ran out.
_OUT_OF_MEMORY = ("RESOURCE_EXHAUSTED", "Out of memory", "bad_alloc", "excessive memory usage")


class Score(NamedTuple):
    """One measure on the held-back material, for the new tables and for their base."""

    name: str
    new: float
    base: float
    change: Change


def compare(
    name: str,
    measure: Callable[[Doubles], Doubles],
    new: Doubles,
    base: Doubles,
    *,
    least: float,
    lower_is_better: bool = False,
) -> Score:
    """Judge a difference by a paired bootstrap over passages (Efron and Tibshirani, 1993).

    `new` and `base` hold counts for each passage, and `measure` makes a score of each row of their
    sums. A difference under `least` is one that nobody would hear.
    """
    shares = np.full(len(new), 1 / len(new))
    draws = np.random.default_rng(0).multinomial(len(new), shares, _RESAMPLINGS)
    error = float(np.std(measure(draws @ new) - measure(draws @ base)))
    new_score, base_score = measure(np.array([new.sum(axis=0), base.sum(axis=0)])).tolist()
    gain = base_score - new_score if lower_is_better else new_score - base_score
    change: Change = "no clear change"
    if abs(gain) > max(least, error * (_CLEAR_GAIN if gain > 0 else _CLEAR_LOSS)):
        change = "better" if gain > 0 else "worse"
    return Score(name, new_score, base_score, change)


def verdict_of(scores: Sequence[Score]) -> Change:
    """A gain in one measure does not make up for a loss in another."""
    changes = {score.change for score in scores}
    return "worse" if "worse" in changes else "better" if "better" in changes else "no clear change"


@dataclass(frozen=True)
class Report:
    """The end of a training. `sounds` holds a WAV file for "before" and one for "after"."""

    path: Path
    base: str
    remarks: list[str]
    scores: list[Score] = field(default_factory=list)
    tested_on: str = ""
    sounds: dict[str, Path] = field(default_factory=dict)

    @property
    def verdict(self) -> Change:
        return verdict_of(self.scores)

    @property
    def summary(self) -> str:
        """The verdict in a sentence or two."""
        if not self.scores:
            return f"No clear change from {self.base}: too little was given, so it is untested."
        names = " and ".join(score.name for score in self.scores if score.change == self.verdict)
        if self.verdict == "worse":
            return (
                f"Worse than {self.base} in {names}, so {self.path.name} keeps the base's tables."
            )
        if self.verdict == "better":
            return f"Better than {self.base} in {names}, and nothing got worse."
        return f"No clear change from {self.base}. More material may bring one."


def _sound_paths(output: Path) -> dict[str, Path]:
    return {when: output.with_name(f"{output.stem}-{when}.wav") for when in ("before", "after")}


def write_sounds(
    output: Path, play: Callable[[_Played, Path], None], both: Sequence[_Played], progress: Progress
) -> dict[str, Path]:
    """Have `play` write what was there before and after, beside the preset at `output`."""
    sounds = _sound_paths(output)
    for done, (played, path) in enumerate(zip(both, sounds.values(), strict=True)):
        progress("Playing before and after", done, len(sounds))
        play(played, path)
    return sounds


def check_outputs(output: Path, *, overwrite: bool) -> None:
    """Raise now if any file of a training could not be written at its end."""
    check_destination(output)
    for path in (output, output.with_suffix(".npz"), *_sound_paths(output).values()):
        check_writable(path, overwrite=overwrite)


@contextmanager
def memory_named() -> Iterator[None]:
    """Turn running out of memory, as any of our libraries reports it, into one line."""
    try:
        yield
    except (MemoryError, RuntimeError, ValueError) as error:
        if isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
            raise ChordwireError(
                "training ran out of memory: close other programs, or give it less at once"
            ) from None
        raise
