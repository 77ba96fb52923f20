"""Each part of the screen, as a function from the view and a size to rows of styled text.

Segments are never parsed as markup, so a device called `[red]` shows as that.
"""

import math
import textwrap

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from chordwire.live.needle import IN_TUNE_CENTS
from chordwire.music.meter import Meter
from chordwire.screen.lettering import large
from chordwire.screen.palette import (
    ACCENT,
    ALARM,
    CAUTION,
    FAINT,
    GOOD,
    HOT,
    LIT,
    PLAIN,
    STRONG,
    Row,
)
from chordwire.screen.view import FLOOR_DB, View

# Where the meter turns amber and red: the usual headroom for a live input, and almost none.
_LOUD_DB = -12
_HOT_DB = -3
# Eight cents: less is the estimate's own wander.
_DRIFTED_HZ = 2
# Past this share of real time, a busy moment causes a dropout.
_HIGH_LOAD = 0.7
# Room for a fault and its cure.
_NOTICE_ROWS = 3


def header(view: View, width: int, height: int) -> list[Row]:
    """Where the sound comes from and goes to, and how the engine is keeping up."""
    now = view.snapshot
    delay = "--" if now.delay_s is None else f"{now.delay_s * 1000:.0f}"
    health = [
        *_field("delay", f"{delay} ms"),
        *_field("load", f"{now.load:.0%}", ALARM if now.load > _HIGH_LOAD else STRONG),
        *_field("dropouts", str(now.dropouts), ALARM if view.dropping_out else STRONG),
    ]
    room = max(width - Segment.get_line_length(health) - len(" → "), 0)
    output = cut_text(now.output_name, max(room // 2, room - cell_len(now.input_name)))
    route = f"{cut_text(now.input_name, room - cell_len(output))} → {output}"
    return [_spread([Segment(route, PLAIN)], health, width)]


def meter(view: View, width: int, height: int) -> list[Row]:
    """The input's peak level."""
    if view.clipping:
        reading = Segment("  CLIP  ", ALARM)
    elif view.level_db > FLOOR_DB:
        reading = Segment(f"{round(view.level_db):4} dB ", STRONG)
    else:
        reading = Segment(" silent ", PLAIN)
    label = Segment("in  ", PLAIN)
    cells = max(width - label.cell_length - reading.cell_length, 0)
    row, done = [label], 0
    for top_db, style in ((_LOUD_DB, GOOD), (_HOT_DB, CAUTION), (0, HOT)):
        reach = round(cells * (1 - min(top_db, view.level_db) / FLOOR_DB))
        row.append(Segment("█" * (reach - done), style))
        done = reach
    return [[*row, Segment("░" * (cells - done), FAINT), reading]]


def tuner(view: View, width: int, height: int) -> list[Row]:
    """The nearest note, and a needle from 50 cents flat to 50 cents sharp."""
    reference = f" A={view.snapshot.reference_hz:.0f}"
    half = max(width - len("  C#4  +50¢") - len(reference) - 1, 0) // 2
    scale = "·" * half + "|" + "·" * half
    if view.needle.pitch is None:
        return [_spread([], [Segment(f"{scale}     {reference}", PLAIN)], width)]
    note = round(view.needle.pitch)
    cents = round(100 * (view.needle.pitch - note))
    in_tune = abs(cents) <= IN_TUNE_CENTS
    style = GOOD if in_tune else CAUTION
    off_centre = 0 if in_tune else int(math.copysign(math.ceil(half * abs(cents) / 50), cents))
    place = half + off_centre
    dial = [
        Segment(f"{view.note_name(note)} ", style),
        Segment(scale[:place], PLAIN),
        Segment("█", style),
        Segment(scale[place + 1 :], PLAIN),
        Segment(f" {cents:+3}¢", style),
        Segment(reference, PLAIN),
    ]
    return [_spread([], dial, width)]


def notice(view: View, width: int, height: int) -> list[Row]:
    """A band across the screen while something is wrong, or nothing is being sent."""
    now = view.snapshot
    if view.stalled:
        text, style = "The engine is not answering. Press q, then Ctrl-C if it stays.", ALARM
    elif now.notice:
        text, style = now.notice, ALARM
    elif now.setting("mute"):
        text, style = "MUTED: no notes are sent. Press m to play on.", LIT
    else:
        return []
    lines = textwrap.wrap(cut_text(text, _NOTICE_ROWS * width), max(width, 1))[:_NOTICE_ROWS]
    return [[Segment(set_cell_size(line.center(width), width), style)] for line in lines]


def chord(view: View, width: int, height: int) -> list[Row]:
    """The chord that sounds or, with chords off, the player's latest note."""
    now = view.snapshot
    name = None
    if now.setting("chords") and now.chord == "N" and not (view.recent_chords or view.has_song):
        return _centred(["Sing or play a tune, and chords will join in."], PLAIN, width, height)
    if now.setting("chords"):
        name = None if now.chord == "N" else view.symbol(now.chord)
    elif played := [stroke for stroke in view.sounding if view.is_played(stroke)]:
        name = view.note_name(max(played, key=lambda stroke: stroke.start_s).note)
    style = FAINT if name is None else CAUTION if now.setting("hold") else STRONG
    return _centred(large(name or "-", width, height), style, width, height)


def next_chord(view: View, width: int, height: int) -> list[Row]:
    """The chord that is likeliest to follow, at about half the size."""
    now = view.snapshot
    coming = now.status.get("next_chord") or "N"
    if not now.setting("chords") or coming == "N":
        return []
    lines = large(view.symbol(coming), width, max(height // 2, min(height - 2, 4)))
    rows = _centred(lines, ACCENT, width, len(lines))
    return [[]] * ((height - len(rows) - 2) // 2) + _centred(["next", ""], PLAIN, width, 2) + rows


def history(view: View, width: int, height: int) -> list[Row]:
    """The recent chords or the notes that sound, then the key and the tempo."""
    now = view.snapshot
    song = [
        *_field("key", view.key.name if view.key else "--"),
        *_field("bpm", f"{now.pulse['bpm']:.0f}" if now.pulse else "--"),
    ]
    tuning_hz = now.status.get("tuning", now.reference_hz)
    if abs(tuning_hz - now.reference_hz) >= _DRIFTED_HZ:
        song = [*_field("following", f"A={tuning_hz:.0f}"), *song]
    if not now.setting("chords"):
        notes = sorted(stroke.note for stroke in view.sounding if view.is_played(stroke))
        label, names = "notes ", [view.note_name(note) for note in notes]
    else:
        label, names = "before ", [view.symbol(harte) for harte in view.recent_chords]
    room = width - Segment.get_line_length(song) - len(label)
    while names and len("  ".join(names)) > room:
        del names[0]
    return [_spread([Segment(label, PLAIN), Segment("  ".join(names), STRONG)], song, width)]


def beat(view: View, width: int, height: int) -> list[Row]:
    """One lamp for each beat of the bar, across the whole screen."""
    pulse = view.snapshot.pulse
    count = max(pulse["beats_per_bar"], 1) if pulse else Meter().beats_per_bar
    lit = math.floor(pulse["beat"]) % count if pulse else None
    row = []
    for index in range(count):
        cells = (width + 1) * (index + 1) // count - (width + 1) * index // count - 1
        if index == lit:
            row.append(Segment(f" {index + 1} ".center(cells, "█"), GOOD if index else CAUTION))
        else:
            row.append(Segment("░" * cells, FAINT))
        row.append(Segment(" ", PLAIN))
    return [row]


def keys(view: View, width: int, height: int) -> list[Row]:
    """Each key, with the present value of what it changes."""
    now = view.snapshot
    sensitivity = _key("←→", "sensitivity", f"{now.setting('sensitivity'):.0%}")
    names = {name: now.setting(name) or "--" for name in ("preset", "style", "pattern")}
    if not now.setting("chords"):
        names["style"] = "off"
    transpose = now.setting("transpose")
    fixed = Segment.get_line_length(sensitivity) + sum(len(f"k {name}   ") for name in names)
    room = max(width - fixed, 0)
    # The shortest name goes first, and leaves the room that it does not need to the others.
    for left, name in zip((3, 2, 1), sorted(names, key=lambda n: len(names[n])), strict=True):
        names[name] = cut_text(_stem(names[name]), room // left)
        room -= cell_len(names[name])
    choices = [_key(key, name, names[name]) for key, name in zip("psr", names, strict=True)]
    actions = [
        _key("↑↓", "transpose", f"{transpose:+}" if transpose else "0"),
        _switch("c", "chords", False),
        _switch("h", "hold", now.setting("hold")),
        _switch("t", "tap", False),
        _switch("m", "mute", now.setting("mute")),
        _switch("space", "panic", False),
        _switch("q", "quit", False),
    ]
    musical = [
        _key("k", "key", cut_text(now.setting("key") or "by ear", 12)),
        _key("[]", "richness", f"{now.setting('richness'):.0%}"),
        _switch("b", "click", now.setting("click")),
        _switch("v", "keep verse", False),
        _switch("n", "new take", False),
        _switch("?", "help", False),
    ]
    return [_justified(row, width) for row in ([*choices, sensitivity], musical, actions)]


def _field(label: str, value: str, style: Style = STRONG) -> Row:
    return [Segment(f"  {label} ", PLAIN), Segment(value, style)]


def _key(key: str, label: str, value: str) -> Row:
    return [Segment(key, ACCENT), Segment(f" {label} ", PLAIN), Segment(value, STRONG)]


def _switch(key: str, label: str, on: bool) -> Row:
    name = Segment(label.upper(), LIT) if on else Segment(label, PLAIN)
    return [Segment(f"{key} ", ACCENT), name]


def _stem(name: str) -> str:
    """A preset given by its path goes by its file's name."""
    return name.replace("\\", "/").rpartition("/")[2].removesuffix(".yaml")


def cut_text(text: str, room: int) -> str:
    """Cut users' text to `room` cells, without the control codes that a terminal would obey."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if cell_len(text) <= room else set_cell_size(text, max(room - 1, 0)) + "…"


def _spread(left: Row, right: Row, width: int) -> Row:
    return _justified([left, right], width)


def _justified(items: list[Row], width: int) -> Row:
    """Share the spare cells among the gaps between `items`."""
    spare = max(width - sum(map(Segment.get_line_length, items)), 0)
    row = list(items[0])
    for gaps_left in range(len(items) - 1, 0, -1):
        gap = spare // gaps_left
        row += [Segment(" " * gap, PLAIN), *items[-gaps_left]]
        spare -= gap
    return row


def _centred(lines: list[str], style: Style, width: int, height: int) -> list[Row]:
    above: list[Row] = [[]] * ((height - len(lines)) // 2)
    return above + [[Segment(line.center(width), style)] for line in lines]
