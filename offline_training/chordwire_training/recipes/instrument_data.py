"""Reads what the instrument recipes name from the data folder."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.random import Generator

from chordwire.errors import ChordwireError
from chordwire.kernel import Doubles, Floats
from chordwire_training.corpora.scores import read_scores
from chordwire_training.evidence import recordings
from chordwire_training.recipes.instrument_stock import RECIPES, WINDS_AND_BOWS
from chordwire_training.synthesis import dictionaries
from chordwire_training.synthesis.dictionaries import Dictionary
from chordwire_training.synthesis.performances import read_performance
from chordwire_training.synthesis.players import Stock
from chordwire_training.synthesis.remix import Labelled
from chordwire_training.synthesis.rendering import Studio
from chordwire_training.synthesis.rooms import Surroundings
from chordwire_training.synthesis.timbres import FONTS, folder_timbre, font_timbres

# Songs for voice and piano are slow to read, and a quarter of them gives variety enough.
_LIEDER_STRIDE = 4
_INVENTIONS_PER_SHARE = 2
# The preset's dictionary is the mean of the timbres with the largest shares.
_DICTIONARY_TIMBRES = 8
# One speaker in this many is kept out of training, to measure on.
_UNHEARD_SPEAKER_STRIDE = 5
_PIANO_TREBLE_DB = 2.5
# The labels of PJS lie this far before the sound.
_PJS_LEAD_S = 0.015
PIANO_SLACK_S, SUNG_SLACK_S = 0.004, 0.016
_RECORDED_SHARES = {"piano": 0.5, "voice": 0.2}


def _scores(folder: Path) -> list[Doubles]:
    lieder = sorted((folder / "lieder").iterdir())[::_LIEDER_STRIDE]
    pop = sorted((folder / "pop").iterdir())[: len(lieder)]
    return [score.timed() for score in read_scores(lieder + pop).items]


def _piano(path: Path) -> Labelled:
    audio, notes = recordings.with_levels(
        *recordings.read_labelled(path), PIANO_SLACK_S, _PIANO_TREBLE_DB
    )
    return Labelled(audio, [replace(note, sure=note.onset_s > 0.005) for note in notes])


def _pjs(path: Path) -> Labelled:
    audio, rows = recordings.read_labelled(path)
    rows[:, :2] += _PJS_LEAD_S
    return recordings.with_pitch_curves(recordings.with_levels(audio, rows, SUNG_SLACK_S))


def speech_files(folder: Path, *, trained_on: bool) -> list[Path]:
    """Return the recordings of the speakers that the presets learn from, or of the others."""
    paths = sorted(folder.glob("*.ogg"))
    unheard = sorted({path.stem.rpartition("_")[0] for path in paths})[::_UNHEARD_SPEAKER_STRIDE]
    return [path for path in paths if (path.stem.rpartition("_")[0] in unheard) != trained_on]


@dataclass(frozen=True)
class Data:
    """The data folder and the sound fonts. What is slow to read is kept in `work`."""

    folder: Path
    fonts: Path
    work: Path

    def kept(self, read: Any, *arguments: Any) -> Any:
        """Return `read(*arguments)`, from the disk if it has been called before."""
        return joblib.Memory(self.work / "read", verbose=0).cache(read)(*arguments)

    def paths(self, pattern: str) -> list[Path]:
        """Return the files under `training` that match."""
        if not (paths := sorted((self.folder / "training").glob(pattern))):
            raise ChordwireError(f"nothing matches {self.folder / 'training' / pattern}")
        return paths

    def sounds(self, pattern: str | None) -> list[Floats]:
        """Return the sounds under `training` that match."""
        return [_read_once(path) for path in self.paths(pattern)] if pattern else []

    def surroundings(self, name: str) -> Surroundings:
        """Return the rooms and noises that an instrument is heard among."""
        patterns = RECIPES[name].patterns
        speech = speech_files(self.folder / "training" / "speech", trained_on=True)
        return Surroundings(
            rooms=self.sounds("responses/rooms/*"),
            speakers=self.sounds("responses/speakers/*"),
            talk=[_read_once(path) for path in speech] + self.sounds("noises/speech/*"),
            household=self.sounds("noises/room/berklee*"),
            handling=self.sounds(patterns.get("handling")),
            bodies=self.sounds(patterns.get("bodies")),
            backing=self.sounds(patterns.get("backing")),
        )

    def stock(self, rng: Generator, name: str) -> Stock:
        """Read, render and invent an instrument's timbres, and read its music."""
        recipe, timbres = RECIPES[name], {}
        for folder, share in recipe.folders.items():
            layers = self.folder / "training" / "layers" / folder
            path = layers if layers.is_dir() else self.folder / "samples" / folder
            timbres[self.kept(folder_timbre, path)] = share
        ranges = {program: WINDS_AND_BOWS.get(program, recipe.span) for program in recipe.programs}
        for font in FONTS:
            rendered = self.kept(font_timbres, self.fonts / font, ranges)
            for timbre, share in zip(rendered, recipe.programs.values(), strict=True):
                timbres[timbre] = share / len(FONTS)
        for invent, share in recipe.inventors.items():
            for _ in range(share * _INVENTIONS_PER_SHARE):
                timbres[invent(rng, recipe.span)] = 1 / _INVENTIONS_PER_SHARE
        scores = self.kept(_scores, self.folder / "scores") if recipe.scores else ()
        played = recipe.patterns.get("performances")
        performances = (
            [self.kept(read_performance, p) for p in self.paths(played)] if played else []
        )
        return Stock(recipe.span, timbres, scores, performances)

    def labelled(self, name: str) -> list[Labelled]:
        """Return the recordings of an instrument whose labels can be taken as they are."""
        if name == "piano":
            return [self.kept(_piano, path) for path in self.paths("piano/*.ogg")]
        return (
            [self.kept(_pjs, path) for path in self.paths("pjs/*.ogg")] if name == "voice" else []
        )

    def studio(self, rng: Generator, name: str) -> tuple[Studio, Dictionary]:
        """Return what an instrument's renderings are made from, and the preset's dictionary."""
        recipe, stock = RECIPES[name], self.stock(rng, name)
        common = sorted(stock.timbres, key=lambda timbre: -stock.timbres[timbre])
        own = [
            dictionaries.of_timbre(timbre, recipe.span) for timbre in common[:_DICTIONARY_TIMBRES]
        ]
        studio = Studio(
            recipe.player,
            stock,
            recipe.direct_db,
            recipe.one_note,
            self.surroundings(name),
            self.labelled(name),
            _RECORDED_SHARES.get(name, 0.0),
            hears_talk=name == "voice",
        )
        return studio, dictionaries.average(own)


@cache
def _read_once(path: Path) -> Floats:
    return np.asarray(recordings.read_sound(path))
