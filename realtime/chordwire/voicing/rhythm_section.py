"""Sounds the hits of a groove on drums, bass and chords, and sees that every note ends."""

import random
from dataclasses import dataclass

from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.cue import Cue
from chordwire.music.note import Note, NoteEvent, in_order
from chordwire.music.parts import BAND, BASS, CHORDS, DRUMS, Part
from chordwire.voicing.bars import Hit
from chordwire.voicing.bass import Bassist, bass_of
from chordwire.voicing.comping import GUITAR_PROGRAMS, Comper
from chordwire.voicing.groove import DRUM_NOTES, LEGATO_BEATS

# A drum rings on by itself; its note is only long enough to be seen in a piano roll.
DRUM_NOTE_S = 0.05
# Places this close are the same beat.
SAME_BEAT = 0.05
# An off-beat chord this near a change is pushed: it takes the new chord early.
PUSH_BEATS = 0.5
# A change that comes this little before a stroke on the beat is left to that stroke.
NEAR_BEATS = 0.3
# A chord that arrives this soon after a stroke keeps the notes that it shares, to avoid a flam.
FLAM_S = 0.2
CHANGE_VELOCITIES = {BASS: 82.0, CHORDS: 62.0}


@dataclass(slots=True)
class _Sound:
    note: Note
    start_s: float
    end_s: float
    started: bool = False


class RhythmSection:
    """Set the attributes, `play` each hit when it is due, and collect the notes with `step`."""

    def __init__(self, rng: random.Random) -> None:
        self.chord = NO_CHORD
        self.melody_pitch: float | None = None
        self.programs: dict[Part, int | None] = {}
        self.strum_s = 0.0
        self.gain = 1.0
        self.beat_s = 1.0
        self.beats_per_bar = 4
        self._bassist, self._comper = Bassist(rng), Comper()
        self._sounds: list[_Sound] = []
        self._chord_beats = LEGATO_BEATS  # the length of the last one

    def play(self, hit: Hit, time_s: float, cue: Cue, later: list[Hit]) -> None:
        """Start `hit` at `time_s`. `later` is the rest of its bar."""
        if hit.part == DRUMS:
            self._strike(DRUMS, DRUM_NOTES[hit.voice], hit.velocity, time_s, DRUM_NOTE_S)
            return
        to_change = cue.change_beat - hit.beat
        before = [h for h in later if h.part == hit.part and h.beat < cue.change_beat - SAME_BEAT]
        has_come = to_change < SAME_BEAT and cue.next_chord != NO_CHORD
        if hit.part == BASS:
            to_bar_line = self.beats_per_bar - hit.beat % self.beats_per_bar
            is_near = to_change < (to_bar_line if hit.voice == "walk" else 1) + SAME_BEAT
            coming = cue.next_chord if is_near and not has_come else NO_CHORD
            chord = cue.next_chord if has_come else self.chord
            self._play_bass(hit, time_s, chord, coming, len(before))
        else:
            is_pushed = hit.voice == "chord" and not before and to_change < PUSH_BEATS + SAME_BEAT
            is_next = has_come or (is_pushed and cue.next_chord != NO_CHORD)
            self._play_chord(hit, time_s, cue.next_chord if is_next else self.chord)

    def follow_chord(self, beat: float, time_s: float, cue: Cue, later: list[Hit]) -> None:
        """Mark a change of chord that no hit has marked, unless one is about to."""
        for part, played in ((BASS, self._bassist.chord), (CHORDS, self._comper.chord)):
            is_early = played == cue.next_chord and cue.change_beat - beat < PUSH_BEATS + NEAR_BEATS
            if played == self.chord or is_early:
                continue
            if part == BASS and bass_of(played) == bass_of(self.chord):
                continue
            due = (h.beat for h in later if h.part == part)
            gap = min(due, default=(beat // self.beats_per_bar + 1) * self.beats_per_bar) - beat
            if self.chord == NO_CHORD:
                self.stop(time_s, (BASS, CHORDS))
            elif gap < (NEAR_BEATS if round(beat + gap, 2) % 1 == 0 else 2 * SAME_BEAT):
                continue
            elif part == BASS:
                hit = Hit(beat, BASS, "root", CHANGE_VELOCITIES[BASS], LEGATO_BEATS)
                self._play_bass(hit, time_s, self.chord, NO_CHORD, 0)
            elif gap > 1 + SAME_BEAT or self._is_sounding(CHORDS, time_s):
                hit = Hit(
                    round(beat), CHORDS, "chord", CHANGE_VELOCITIES[CHORDS], self._chord_beats
                )
                self._play_chord(hit, time_s, self.chord)

    def finish(self, time_s: float, velocity: float, beats: float) -> None:
        """Strike the last chord together, and let it ring for `beats`."""
        self.stop(time_s, (BASS, CHORDS))
        for voice in ("kick", "crash"):
            self._strike(DRUMS, DRUM_NOTES[voice], velocity, time_s, DRUM_NOTE_S)
        bass, chords = (Hit(0, p, "chord", v, beats) for p, v in CHANGE_VELOCITIES.items())
        self._play_bass(bass, time_s, self.chord, NO_CHORD, 0)
        self._play_chord(chords, time_s, self.chord)

    def stop(self, time_s: float, parts: tuple[Part, ...] = BAND) -> None:
        """End the notes of `parts` at `time_s`."""
        for part in parts:
            self._damp(part, time_s)
        self._bassist.chord = self._comper.chord = NO_CHORD

    def step(self, now_s: float) -> list[NoteEvent]:
        """Return the starts and ends up to `now_s`."""
        events = []
        for sound in self._sounds:
            if not sound.started and sound.start_s <= now_s and sound.start_s < sound.end_s:
                sound.started = True
                events.append(sound.note.on(sound.start_s))
            if sound.started and sound.end_s <= now_s:
                events.append(sound.note.off(max(sound.end_s, sound.start_s)))
        self._sounds = [sound for sound in self._sounds if sound.end_s > now_s]
        return in_order(events) if len(events) > 1 else events

    def _play_bass(self, hit: Hit, time_s: float, chord: Chord, coming: Chord, left: int) -> None:
        if chord == NO_CHORD:
            return
        place = hit.beat % self.beats_per_bar
        is_strong = place == 0 or (place == self.beats_per_bar / 2 and place > 1)
        if (note := self._bassist.note(hit.voice, chord, coming, left, is_strong)) is not None:
            self._damp(BASS, time_s)
            self._strike(BASS, note, hit.velocity, time_s, hit.length_beats * self.beat_s)

    def _play_chord(self, hit: Hit, time_s: float, chord: Chord) -> None:
        if chord == NO_CHORD:
            return
        is_new, is_guitar = chord != self._comper.chord, self.programs[CHORDS] in GUITAR_PROGRAMS
        notes = self._comper.notes(
            hit.voice, chord, self.melody_pitch, is_guitar, hit.beat % 1 == 0
        )
        kept = set()
        for sound in self._sounds if is_new else ():
            if sound.note.part == CHORDS and sound.end_s > time_s:
                if time_s - sound.start_s < FLAM_S and sound.note.number in dict(notes):
                    kept.add(sound.note.number)
                else:
                    sound.end_s = time_s
        if hit.voice == "chord":
            self._chord_beats = hit.length_beats
        for string, (note, gain) in enumerate(notes):
            if note not in kept:
                start_s = time_s + string * self.strum_s * is_guitar
                length_s = hit.length_beats * self.beat_s
                self._strike(CHORDS, note, hit.velocity * gain, start_s, length_s)

    def _strike(self, part: Part, number: int, velocity: float, at_s: float, for_s: float) -> None:
        for sound in self._sounds:
            if sound.note.number == number and sound.note.part == part:
                sound.end_s = min(sound.end_s, at_s)
        note = Note(
            part, number, min(max(round(velocity * self.gain), 1), 127), self.programs[part]
        )
        self._sounds.append(_Sound(note, at_s, at_s + max(for_s, DRUM_NOTE_S)))

    def _damp(self, part: Part, time_s: float) -> None:
        for sound in self._sounds:
            if sound.note.part == part:
                sound.end_s = min(sound.end_s, time_s)

    def _is_sounding(self, part: Part, time_s: float) -> bool:
        return any(sound.note.part == part and sound.end_s > time_s for sound in self._sounds)
