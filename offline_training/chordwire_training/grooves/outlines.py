"""What defines each groove, and whose playing it is learned from.

An outline is a tablature with a word for each beat. `X` is an accent and `x` a stroke, and a bar
needs both to count as this groove. `+` is always played too, `o` more often than not,
and `-` now and then.
"""

from collections.abc import Mapping
from typing import NamedTuple

from chordwire.voicing.groove import LEGATO_BEATS


class Outline(NamedTuple):
    """`heard` maps a pattern of labels to the quarter notes in a beat. With none, it is as written.

    A bass outline with no `rows` follows the kick.
    """

    rows: Mapping[str, str]
    heard: Mapping[str, float] = {}
    figures: int = 3
    most_strokes: int = 64
    length_beats: float = LEGATO_BEATS
    renamed: Mapping[str, str] = {}


class Recipe(NamedTuple):
    """`loudness` scales the drums. `fills` is a pattern of labels."""

    beats_per_bar: int
    drums: Outline
    bass: Outline
    chords: Outline
    fills: str = "."
    most_fill_strokes: int = 10
    loudness: float = 1.0
    accents: Mapping[str, float] = {}
    bars: int = 1
    improvised: bool = False


# Which cymbal keeps time is the groove's choice, and a crash is the band's.
_HAT = {"ride": "hat", "crash": "hat", "pedal-hat": "", "side-stick": "snare"}
_HAT |= dict.fromkeys(("high-tom", "mid-tom", "floor-tom"), "")
_CLOSED_HAT = _HAT | {"open-hat": "hat"}
_STICK = _CLOSED_HAT | {"snare": "side-stick", "side-stick": "side-stick", "ghost": ""}
_RIDE = _HAT | dict.fromkeys(("ride", "hat", "open-hat", "crash"), "ride")
_RIDE |= {"pedal-hat": "pedal-hat"}
_JAZZ = _RIDE | {"snare": "ghost", "side-stick": "ghost"}
_TRAIN = _RIDE | dict.fromkeys(("ride", "hat", "open-hat", "crash"), "")

_BACKBEAT = {
    "kick": "X... .... .... ....",
    "snare": ".... X... .... X...",
    "hat": "X.x. X.x. X.x. X.x.",
}
_PICKUP = {"pickup": ".... .... .... ..o."}
# In jazz the ride leads, and the kick is more felt than heard.
_FEATHERED = {"kick": 64, "ride": 114, "ghost": 62, "pedal-hat": 92}
_WALTZ_FILLS = "^(pop|rock|country|soul)"

RECIPES = {
    "pop": Recipe(
        4,
        Outline(
            _BACKBEAT, {"^(pop|soul|rock)(?!/groove).* beat 4-4": 1}, 4, 15, renamed=_CLOSED_HAT
        ),
        Outline(_PICKUP, {"left": 1}),
        Outline({"chord": "X... .... .... x..."}, {"blocks": 1}, 3, 6),
        fills="^(pop|soul|rock)",
        loudness=0.9,
    ),
    "rock": Recipe(
        4,
        Outline(
            _BACKBEAT | {"kick": "X... .... X... ...."},
            {"^(rock|punk).* beat 4-4": 1},
            most_strokes=18,
            renamed=_CLOSED_HAT,
        ),
        Outline({"root": "X.x. x.x. X.x. x.x."}, length_beats=0.44),
        Outline({"chord": "X... x... .... x..."}, {"guitar Rock": 1}, most_strokes=10),
        fills="^(rock|punk)",
        most_fill_strokes=12,
    ),
    "ballad": Recipe(
        4,
        Outline(
            {"kick": _BACKBEAT["kick"], "side-stick": _BACKBEAT["snare"], "hat": _BACKBEAT["hat"]},
            {"^(pop|rock|soul).* beat 4-4": 1},
            figures=2,
            most_strokes=13,
            renamed=_STICK,
        ),
        Outline(_PICKUP),
        Outline(
            {
                "chord": "X... .... .... ....",
                "low": "..x. .... .... ....",
                "middle": ".... x... .... ....",
            },
            {"broken": 1},
            3,
            8,
        ),
        fills="^(pop|soul|rock)",
        most_fill_strokes=6,
        loudness=0.8,
    ),
    "country": Recipe(
        4,
        Outline(
            {"kick": "X... .... X... ....", "snare": ".... X... .... X...", "ghost": "..x. " * 4},
            {"^country beat": 0.5, "^rock/rockabilly": 1},
            figures=1,
            renamed=_TRAIN,
        ),
        Outline(
            {"alternate": "X... .... X... ....", "pickup": ".... .... .... o..."}, {}, 1, 0, 1.7
        ),
        Outline({"chord": ".... X... .... X..."}, {"guitar (SS|Rock)": 1}, most_strokes=6),
        fills="^(country|rock/folk|pop)",
        accents={"ghost": 48},
        loudness=0.8,
    ),
    "swing": Recipe(
        4,
        Outline(
            {"ride": "x.. X.x x.. X.x", "pedal-hat": "... X.. ... X.."},
            {"^jazz(/swing|/mediumfast|/linear)? beat 4-4": 1},
            most_strokes=12,
            renamed=_JAZZ,
        ),
        Outline({"walk": "X.. x.. X.. x.."}),
        Outline({"chord": "... ... ... ..."}, {"guitar Jazz": 1}, 8, 3),
        fills="^jazz",
        most_fill_strokes=7,
        loudness=0.8,
        accents=_FEATHERED,
        improvised=True,
    ),
    "shuffle": Recipe(
        4,
        Outline(
            {"kick": "X.. ... X.. ...", "snare": "... X.. ... X..", "hat": "X.+ X.+ X.+ X.+"},
            {"(rock|blues)/shuffle beat": 1},
            most_strokes=17,
            renamed=_CLOSED_HAT,
        ),
        Outline({"boogie": "X.. x.. X.. x.."}),
        Outline({"chord": "o.x ..X -.x ..X"}, length_beats=0.3),
        fills="shuffle|^rock",
    ),
    "bossa": Recipe(
        4,
        Outline(
            {
                "kick": "X... ..x. X... ..x. " * 2,
                "side-stick": "+... ..+. .... +... .... +... ..+. ....",
                "ride": "X.x. " * 8,
                "pedal-hat": ".... X... " * 4,
            },
            {"bossa": 1},
            figures=1,
            renamed=_RIDE | dict.fromkeys(("snare", "ghost", "side-stick"), ""),
        ),
        Outline(
            {
                "root": "X... ..x. .... .... " * 2,
                "fifth": ".... .... X... ..x. " * 2,
            }
        ),
        Outline({"chord": "X... .... .... .... .... .... .... ...."}, {"guitar BN": 1}, 3, 8),
        fills="^latin",
        most_fill_strokes=6,
        loudness=0.7,
        bars=2,
    ),
    "funk": Recipe(
        4,
        Outline(_BACKBEAT, {"^(funk|neworleans/funk)(/[fr].*)? beat 4-4": 1}, 4, 24, renamed=_HAT),
        Outline(_PICKUP | {"octave": ".... ..-o ...- .o.."}, length_beats=0.4),
        Outline({"chord": "X..x .... .... ...."}, {"guitar Funk": 1}, 3, 7, 0.3),
        fills="^(funk|soul)",
        most_fill_strokes=12,
    ),
    "jazz-waltz": Recipe(
        3,
        Outline(
            {"ride": "X.. x.x x..", "pedal-hat": "... X.. ..."},
            {"^jazz beat 3-4": 1},
            most_strokes=9,
            renamed=_JAZZ,
        ),
        Outline({"walk": "X.. x.. x.."}),
        Outline({"chord": "... ... ..."}, {"guitar Jazz": 1}, 5, 2),
        fills="^jazz",
        most_fill_strokes=7,
        loudness=0.8,
        accents=_FEATHERED,
        improvised=True,
    ),
    "jig": Recipe(
        2,
        Outline(
            {"kick": "X.. x..", "ghost": "Xox .ox", "snare": "... X..", "pedal-hat": "... X.."}
        ),
        Outline({"alternate": "X.. x..", "pickup": "... ..o"}, length_beats=0.7),
        Outline({"chord": "X.. X..", "top": ".-x .ox"}),
        fills="shuffle|bembe",
        accents={"ghost": 52, "snare": 76},
        loudness=0.8,
    ),
    # These stand in for the others in three-four and in compound time.
    "pop-waltz": Recipe(
        3,
        Outline({"kick": "X... ..-. ....", "snare": ".... .... X...", "hat": "X.x. X.x. X.x."}),
        Outline({"pickup": ".... .... o..."}),
        Outline({"chord": "X... x.-. x.-."}),
        fills=_WALTZ_FILLS,
        most_fill_strokes=8,
        loudness=0.9,
    ),
    "ballad-waltz": Recipe(
        3,
        Outline(
            {"kick": "X... .... ..-.", "side-stick": ".... .... X...", "hat": "X.o. X.o. X.o."}
        ),
        Outline({"pickup": ".... .... o..."}),
        Outline(
            {
                "chord": "X... .... ....",
                "low": "..x. .... ..o.",
                "middle": ".... x... x...",
                "high": ".... ..x. ....",
            }
        ),
        fills=_WALTZ_FILLS,
        most_fill_strokes=6,
        loudness=0.8,
    ),
    "country-waltz": Recipe(
        3,
        Outline(
            {"kick": "X... .... ....", "side-stick": ".... x... x...", "hat": "x... x.-. x.-."}
        ),
        Outline({"alternate": "X... .... ....", "pickup": ".... .... o..."}, length_beats=1.9),
        Outline({"chord": ".... X... x...", "top": ".... ..o. ..-."}, length_beats=0.8),
        fills=_WALTZ_FILLS,
        most_fill_strokes=6,
        loudness=0.8,
    ),
    "six-eight": Recipe(
        2,
        Outline(
            {"kick": "X.. ...", "snare": "... X..", "hat": "Xxx Xxx"},
            {"^rock beat 6-8": 1.5, "^blues/shuffle beat": 1},
            most_strokes=10,
            renamed=_CLOSED_HAT,
        ),
        Outline({"pickup": "... ..o"}),
        Outline({"chord": "X.. ...", "low": ".x. ..x", "middle": "..x .x.", "high": "... X.."}),
        fills="shuffle|^rock",
        most_fill_strokes=8,
        loudness=0.9,
    ),
}
