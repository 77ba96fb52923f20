"""Large type for chord and note names, made of half blocks, so that it grows with the window."""

from functools import lru_cache

# Rows from the top: seven for a capital, and an eighth for the tails of g and j.
_GLYPHS = {
    "A": ".###. #...# #...# ##### #...# #...# #...#",
    "B": "####. #...# #...# ####. #...# #...# ####.",
    "C": ".###. #...# #.... #.... #.... #...# .###.",
    "D": "####. #...# #...# #...# #...# #...# ####.",
    "E": "##### #.... #.... ####. #.... #.... #####",
    "F": "##### #.... #.... ####. #.... #.... #....",
    "G": ".###. #...# #.... #.### #...# #...# .###.",
    "#": ".#.#. ##### .#.#. ##### .#.#. ..... .....",
    "b": "#.. #.. ### #.# ##. #.. ...",
    "a": ".... .... .##. ...# .### #..# .###",
    "d": "...# ...# .### #..# #..# #..# .###",
    "g": ".... .... .### #..# #..# .### ...# .##.",
    "i": "# . # # # # #",
    "j": ".# .. .# .# .# .# .# #.",
    "m": "..... ..... ####. #.#.# #.#.# #.#.# #.#.#",
    "s": ".... .... .### #... .##. ...# ###.",
    "u": ".... .... #..# #..# #..# #..# .###",
    "0": ".##. #..# #..# #..# #..# #..# .##.",
    "1": ".#. ##. .#. .#. .#. .#. ###",
    "2": ".##. #..# ...# ..#. .#.. #... ####",
    "3": "###. ...# ...# .##. ...# ...# ###.",
    "4": "#..# #..# #..# #### ...# ...# ...#",
    "5": "#### #... ###. ...# ...# #..# .##.",
    "6": ".##. #... #... ###. #..# #..# .##.",
    "7": "#### ...# ...# ..#. .#.. .#.. .#..",
    "8": ".##. #..# #..# .##. #..# #..# .##.",
    "9": ".##. #..# #..# .### ...# ...# .##.",
    "(": ".# #. #. #. #. #. .#",
    ")": "#. .# .# .# .# .# #.",
    "-": "..... ..... ..... ##### ..... ..... .....",
}
_BASELINE_PIXELS = 7
_HEIGHT_PIXELS = 8
_HALF_BLOCKS = {"..": " ", "#.": "▀", ".#": "▄", "##": "█"}


@lru_cache(maxsize=256)
def large(name: str, width: int, height: int) -> list[str]:
    """Return `name` in the largest type that fits, or as one line of plain text if none does.

    What follows the root shrinks first, as on a chart.
    """
    split = 2 if name[1:2] in ("#", "b") else 1
    if set(name) <= _GLYPHS.keys():
        for scale in range(2 * height // _HEIGHT_PIXELS, 0, -1):
            for rest_scale in range(scale, 0, -1):
                columns = _columns(name[:split], scale, scale)
                columns += _columns(name[split:], rest_scale, scale)
                columns = columns[: -(rest_scale if name[split:] else scale)]
                if len(columns) <= width:
                    return [
                        "".join(_HALF_BLOCKS[column[y : y + 2]] for column in columns)
                        for y in range(0, _HEIGHT_PIXELS * scale, 2)
                    ]
    return [name]


def _columns(text: str, scale: int, line_scale: int) -> list[str]:
    """Return columns of pixels, with a gap after each letter, on the line's baseline."""
    above = "." * _BASELINE_PIXELS * (line_scale - scale)
    columns = []
    for letter in text:
        for pixels in [*zip(*_GLYPHS[letter].split(), strict=True), ()]:
            column = above + "".join(pixel * scale for pixel in pixels)
            columns += [column.ljust(_HEIGHT_PIXELS * line_scale, ".")] * scale
    return columns
