"""From the engine's frames to what the Play view draws, named and spelt already."""

import math
from typing import Any

from chordwire.live.needle import IN_TUNE_CENTS, Needle
from chordwire.live.protocol import Frame
from chordwire.music.chart import SAME_CHORD, line_starts
from chordwire.music.chords import parse_harte
from chordwire.music.keys import Key, note_with_octave
from chordwire.music.midi import DRUM_CHANNEL
from chordwire.music.pitch import CONCERT_A_HZ
from chordwire.studio.controls import for_the_window
from chordwire.studio.spelling import chord_name, with_signs

_BARS_PER_LINE = 4


class Readouts:
    """Follows one run."""

    def __init__(self) -> None:
        self._needle = Needle()
        self._take_name, self._take_began_s = "", 0.0

    def of(self, frame: Frame) -> dict[str, Any]:
        """Return all that moves while playing."""
        now, pulse = frame.snapshot, frame.snapshot.pulse
        key = now.key
        self._needle.follow(now)
        if self._take_name and now.take_name != self._take_name:
            self._take_began_s = now.time_s
        self._take_name = now.take_name
        band = now.accompaniment_channels
        strokes = [stroke for stroke in frame.strokes if stroke.channel != DRUM_CHANNEL]
        held = [s for s in strokes if s.end_s is None and s.channel not in band]
        latest = max(held, key=lambda stroke: stroke.start_s, default=None)
        # The curve lies over the notes that were sent, which are named in the player's tuning.
        shift = now.setting("transpose") - 12 * math.log2(now.status["tuning"] / CONCERT_A_HZ)
        late_s = now.delay_s or 0.0  # Notes are dated back to their starts, and pitches are not.
        return {
            "time_s": now.time_s,
            "take_s": now.time_s - self._take_began_s,
            "peak": now.peak,
            "chord": _name(now.chord, key),
            "next": _name(now.status.get("next_chord"), key),
            "note": latest and with_signs(note_with_octave(latest.note, key)),
            "key": key and with_signs(key.name),
            "bpm": pulse and round(pulse["bpm"]),
            "beat": pulse and math.floor(pulse["beat"]) % pulse["beats_per_bar"],
            "beats_per_bar": pulse and pulse["beats_per_bar"],
            "place": now.status.get("song"),
            "held": now.setting("hold"),
            "tuner": self._tuner(key),
            "reference_hz": round(now.reference_hz),
            "strokes": [(s.note, s.start_s, s.end_s, s.channel in band) for s in strokes],
            "curve": [
                (at_s - late_s, pitch and round(pitch + shift, 2)) for at_s, pitch in frame.curve
            ],
            "delay_ms": now.delay_s and round(now.delay_s * 1000),
            "load": round(now.load, 2),
            "dropouts": now.dropouts,
            "notice": now.notice and for_the_window(now.notice),
        }

    def _tuner(self, key: Key | None) -> dict[str, Any] | None:
        if (pitch := self._needle.pitch) is None:
            return None
        cents = round(100 * (pitch - round(pitch)))
        name = with_signs(note_with_octave(round(pitch), key))
        return {"note": name, "cents": cents, "in_tune": abs(cents) <= IN_TUNE_CENTS}


def spelt_chart(chart: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a `Chart` and its lines. A cell whose chord goes on is empty."""
    bars = [["" if c == SAME_CHORD else with_signs(c) for c in bar] for bar in chart["bars"]]
    sections = (section["bar"] for section in chart["sections"])
    starts = line_starts(len(bars), sections, chart["has_pickup"], _BARS_PER_LINE)
    return chart | {"bars": bars, "line_starts": starts}


def _name(harte: str | None, key: Key | None) -> str | None:
    return chord_name(parse_harte(harte), key) if harte and harte != "N" else None
