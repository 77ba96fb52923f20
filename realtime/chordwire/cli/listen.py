"""The guided recording behind `train instrument --listen`: ask for a note, check it, keep it."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from chordwire.cli.console import say, warn
from chordwire.devices.config import Config, load_config
from chordwire.devices.microphone import Microphone
from chordwire.disk import check_writable, written_whole
from chordwire.doctor.diagnoses import PLAYING_RISE_DB
from chordwire.errors import ChordwireError
from chordwire.live.levels import silence_cure
from chordwire.music.names import note_name
from chordwire.notes.instrument import load_instrument
from chordwire.spectrum.measures import Audio, is_clipped, levels_db
from chordwire_training.single_note import WAIT_S, catch_note, judge_note

QUIET_S = 2.0
PLAYING_S = 30
PLAYING_NAME = "playing.wav"

# About two minutes of prompts, and a note in every major third of a piano.
_MOST_NOTES = 24
# With fewer, none could be held back to judge the result.
_FEWEST_NOTES = 4
_TRIES = 3
# The ends of the range cannot be skipped, and the player may not be ready yet.
_TRIES_AT_THE_ENDS = 6
# This many prompts without a sound mean that the player has finished.
_UNANSWERED = 3
# A shorter fragment is a last note ringing out, or a chair.
_LEAST_PLAYING_S = 5


class Teacher(NamedTuple):
    """How to speak to the player. `ask` is also told the share of the lesson that is done."""

    ask: Callable[[str, float], object]
    say: Callable[[str], object]
    praise: Callable[[str], object]
    warn: Callable[[str], object]


def record_player(
    base: str | Path, folder: Path, *, device: str | None = None, channel: int | None = None
) -> list[Path]:
    """Give the lesson in the terminal."""
    teacher = Teacher(
        ask=lambda prompt, _: say(prompt, style="bold cyan"),
        say=say,
        praise=lambda text: say(text, style="green"),
        warn=warn,
    )
    choices = Config(input=device, channel=channel).over(load_config())
    return record_lesson(base, folder, choices, teacher)


def record_lesson(base: str | Path, folder: Path, choices: Config, teacher: Teacher) -> list[Path]:
    """Record single notes and some free playing into the new `folder`, and return their paths.

    Each is written as soon as it is accepted, so that stopping early loses nothing.
    """
    settings = load_instrument(base).settings
    check_writable(folder / PLAYING_NAME)
    with Microphone(choices) as microphone:
        teacher.say(f"Recording from {microphone.name!r} into {folder}")
        compass = range(settings.low_pitch, settings.high_pitch + 1)
        rate = microphone.sample_rate
        lesson = Lesson(lambda s: microphone.record(s)[:, 0], rate, compass, folder, teacher)
        return lesson.run()


def spread_notes(lowest: int, highest: int) -> list[int]:
    """Return the notes to ask for between the two, a tone or more apart where there is room."""
    span = highest - lowest
    count = min(max(span // 2 + 1, min(span + 1, 2 * _FEWEST_NOTES)), _MOST_NOTES)
    return [round(note) for note in np.linspace(lowest, highest, count)[1:-1]]


class Lesson:
    """The dialogue. `record(seconds)` returns the next mono sound, without gaps."""

    def __init__(
        self,
        record: Callable[[float], Audio],
        rate: int,
        compass: range,
        folder: Path,
        teacher: Teacher,
    ) -> None:
        self._record, self._rate, self._compass, self._folder = record, rate, compass, folder
        self._ask, self._say, self._praise, self._warn = teacher
        self._room_db = 0.0
        self._only_zeros = True
        self._kept: dict[int, Path] = {}

    def run(self) -> list[Path]:
        """Ask for the ends of the player's range, the notes between, and a tune."""
        self._ask("Keep quiet for a moment...", 0.0)
        room = self._record(QUIET_S)
        self._only_zeros = not room.any()
        self._room_db = float(np.percentile(levels_db(room, self._rate), 25))
        self._say(
            "Play or sing one note at a time, as loud as usual. Hold it until it is confirmed."
        )
        ends = [self._ask_for_end("lowest"), self._ask_for_end("highest")]
        wanted = spread_notes(min(ends), max(ends))
        self._say(
            f"Now {len(wanted)} notes between, at concert pitch. To skip one, wait {WAIT_S:.0f} s."
        )
        unanswered = 0
        for number, note in enumerate(wanted, 1):
            if note in self._kept:
                continue
            self._ask(f"{number}/{len(wanted)}  Play {note_name(note)}", number / (len(wanted) + 1))
            unanswered = 0 if self._ask_for(note) else unanswered + 1
            if unanswered == _UNANSWERED:
                break
        if len(self._kept) < _FEWEST_NOTES:
            raise ChordwireError(
                f"only {len(self._kept)} notes were recorded, and training needs {_FEWEST_NOTES}. "
                f"They are in {self._folder}"
            )
        tune = self._ask_for_tune() if unanswered < _UNANSWERED else []
        return [self._kept[note] for note in sorted(self._kept)] + tune

    def _ask_for_end(self, end: str) -> int:
        self._ask(f"Play the {end} note that you use", 0.0)
        for _ in range(_TRIES_AT_THE_ENDS):
            take = catch_note(self._record, self._rate, room_db=self._room_db)
            if take is None:
                if self._only_zeros and not self._kept:
                    self._warn(f"  The input is exactly silent. {silence_cure()}")
                else:
                    self._warn("  Nothing yet. Play louder, or move closer.")
            elif (note := self._judged(take)) is None:
                continue
            elif note in self._kept:
                self._warn(f"  That was {note_name(note)} again.")
            elif note not in self._compass:
                low, high = note_name(self._compass[0]), note_name(self._compass[-1])
                self._warn(f"  That was {note_name(note)}; this --base hears {low} to {high}.")
            else:
                self._keep(note, take)
                return note
        raise ChordwireError(
            f"heard no clear {end} note. Run `chordwire doctor`, and check --base, --input and "
            "--channel"
        )

    def _ask_for(self, wanted: int) -> bool:
        """Say whether the player answered at all."""
        for attempt in range(_TRIES):
            take = catch_note(self._record, self._rate, room_db=self._room_db)
            if take is None:
                self._say("  skipped")
                return attempt > 0
            if (note := self._judged(take, near=wanted)) is None:
                continue
            # A singer has no keys to find a note by, and its neighbour teaches as much.
            if abs(note - wanted) <= 1 and note in self._compass and note not in self._kept:
                self._keep(note, take)
                return True
            steps = f"{abs(note - wanted)} semitone{'s' * (abs(note - wanted) > 1)}"
            self._warn(
                f"  That was {note_name(note)}. Go {'down' if note > wanted else 'up'} {steps}."
            )
        self._say("  skipped")
        return True

    def _ask_for_tune(self) -> list[Path]:
        self._ask(f"Last, play anything that you know, for {PLAYING_S} s", 1.0)
        seconds: list[Audio] = []
        sounding: list[bool] = []
        while len(seconds) < PLAYING_S and (len(seconds) < WAIT_S or any(sounding[-int(WAIT_S) :])):
            seconds.append(self._record(1.0))
            level_db = np.percentile(levels_db(seconds[-1], self._rate), 75)
            sounding.append(bool(level_db > self._room_db + PLAYING_RISE_DB))
        self._say("That is all.")
        tune = np.concatenate(seconds)
        if sum(sounding) < _LEAST_PLAYING_S:
            return []
        if is_clipped(tune):
            self._warn("  That clipped, so only the single notes are used.")
            return []
        return [self._write(PLAYING_NAME, tune)]

    def _judged(self, take: Audio, near: int | None = None) -> int | None:
        """Return the take's note, or tell the player what spoilt it."""
        pitch, flaw = judge_note(take, self._rate, near=near)
        if pitch is None or flaw:
            self._warn(f"  {flaw}")
            return None
        return round(pitch)

    def _keep(self, note: int, take: Audio) -> None:
        self._kept[note] = self._write(f"{note}.wav", take)
        self._praise(f"  got {note_name(note)}")

    def _write(self, name: str, audio: Audio) -> Path:
        # Through memory, because libsndfile reports a full disk only as "System error".
        content = io.BytesIO()
        soundfile.write(content, audio, self._rate, "PCM_24", format="WAV")
        with written_whole(self._folder / name) as temporary:
            temporary.write_bytes(content.getvalue())
        return self._folder / name
