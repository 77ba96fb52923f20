"""Small scores and lead sheets, as files and in memory."""

import io
import re
import zipfile

import mido
import numpy as np

from chordwire.music.chords import Chord
from chordwire.music.song import WrittenChord
from chordwire.song.sheets.piece import NOTE
from chordwire_training.corpora.scores import Score

_TICKS_PER_QUARTER = 480
_WORD = re.compile(r"<.*?>(?= |$)|\S+")
_ALTER = {"": 0, "#": 1, "b": -1}


def abc(body, *, meter="4/4", unit="1/4", key="C", more=""):
    return f"X:1\nT:Tune\nM:{meter}\nL:{unit}\n{more}K:{key}\n{body}\n"


def harmony(root, kind="major", more=""):
    spelt = f"<root-step>{root[0]}</root-step><root-alter>{_ALTER[root[1:]]}</root-alter>"
    return f"<harmony><root>{spelt}</root><kind>{kind}</kind>{more}</harmony>"


def musicxml(*parts, meter="4/4", key="<fifths>0</fifths>", more="", names=()):
    """Return a score. A part is bars between "|", of raw elements and of notes such as "Bb4:2~"
    (two quarters, tied on), "+E4" (with the note before) and "r"."""
    beats, unit = meter.split("/")
    time = f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>"
    attributes = f"<attributes><divisions>12</divisions><key>{key}</key>{time}{more}</attributes>"
    listed = body = ""
    for number, part in enumerate(parts):
        name = names[number] if names else ""
        listed += f'<score-part id="P{number}"><part-name>{name}</part-name></score-part>\n'
        body += f'<part id="P{number}">\n'
        for index, bar in enumerate(part.split("|")):
            inside = "\n".join(map(_element, _WORD.findall(bar)))
            body += (
                f'<measure number="{index + 1}">{"" if index else attributes}{inside}</measure>\n'
            )
        body += "</part>\n"
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<score-partwise>\n'
        f"<work><work-title>Tune</work-title></work><part-list>{listed}</part-list>\n"
        f"{body}</score-partwise>\n"
    )


def _element(word):
    if word.startswith("<"):
        return word
    together, step, sign, octave, length, tie = re.fullmatch(
        r"(\+?)([A-Gr])([#b]?)(\d?):?([\d.]*)(~?)", word
    ).groups()
    pitch = f"<step>{step}</step><alter>{_ALTER[sign]}</alter><octave>{octave}</octave>"
    return (
        f"<note>{together and '<chord/>'}{'<rest/>' if step == 'r' else f'<pitch>{pitch}</pitch>'}"
        f"<duration>{round(12 * float(length or 1))}</duration>"
        + (tie and '<tie type="start"/>')
        + "</note>"
    )


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 1)
    return content.getvalue()


def midi(*tracks, extra=(), one_track=False):
    """Return a file. A track is (name, notes), a note is (start, length, pitch) in quarters, and
    `extra` holds (time, message). Each track has a channel of its own."""
    timed = [list(extra)]
    for channel, (name, notes) in enumerate(tracks):
        timed.append([(0, mido.MetaMessage("track_name", name=name))])
        for start, length, pitch in notes:
            note = mido.Message("note_on", channel=channel, note=pitch, velocity=80)
            timed[-1] += [(start, note), (start + length, note.copy(velocity=0))]
    file = mido.MidiFile(type=0 if one_track else 1, ticks_per_beat=_TICKS_PER_QUARTER)
    for events in [[event for track in timed for event in track]] if one_track else timed:
        track, last = file.add_track(), 0
        for time, message in sorted(events, key=lambda e: (e[0], getattr(e[1], "velocity", 0))):
            tick = round(time * _TICKS_PER_QUARTER)
            track.append(message.copy(time=tick - last))
            last = tick
    content = io.BytesIO()
    file.save(file=content)
    return content.getvalue()


def line(pitches, length=1):
    return [(index * length, length, pitch) for index, pitch in enumerate(pitches)]


def blocks(chords, length=4):
    return [(n * length, length, pitch) for n, chord in enumerate(chords) for pitch in chord]


def notes_in(piece):
    return [(round(n[0], 3), round(n[1], 3), n[2]) for n in piece.notes.tolist()]


def pitches_in(piece):
    return piece.notes["pitch"].tolist()


def chords_in(piece):
    return [(round(c.start, 3), round(c.length, 3), c.chord.symbol) for c in piece.chords]


def score_of(notes, chords=(), bpm=120.0):
    rows = np.array([(*note, 80, 0) for note in notes], dtype=NOTE)
    return Score("Study", "study", rows, ("piano",), tuple(chords), np.array([[0.0, bpm]]))


def study(seed, *, bars=8, bpm=240.0):
    """Return a bass under a line of chord tones, with roots that mostly rise by a fourth."""
    rng = np.random.default_rng(seed)
    notes, chords, root = [], [], int(rng.integers(12))
    for start in range(0, 4 * bars, 4):
        root, minor = (root + int(rng.choice([5, 5, 5, 2]))) % 12, int(rng.random() < 0.4)
        chords.append(WrittenChord(start, 4, Chord(root, "minor" if minor else "major")))
        notes.append((start, 4, 36 + root))
        for beat, tone in enumerate(rng.permutation([0, 4 - minor, 7, 12])):
            notes.append((start + beat, 1, 60 + root + int(tone)))
    return score_of(notes, chords, bpm)
