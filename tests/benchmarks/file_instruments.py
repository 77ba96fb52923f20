"""How often `transcribe` finds a recording's instrument.

python tests/benchmarks/file_instruments.py DATA/audio
"""

import argparse
from pathlib import Path

from chordwire.files.audio import Recording, find_recordings
from chordwire.music.instruments import ANY_PRESET
from chordwire.offline.listening import preset_for
from chordwire.settings import Settings

SETS = {
    **dict.fromkeys(("piano_close", "piano_room"), "piano"),
    **{name: name for name in ("guitar", "ensemble", "solo")},
    **dict.fromkeys(("singing", "lyrics", "karaoke"), "voice"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder, settings = parser.parse_args().folder, Settings(preset=ANY_PRESET)
    for name, preset in SETS.items():
        found = [preset_for(Recording(path), settings) for path in find_recordings(folder / name)]
        wrong = [each for each in found if each != preset]
        print(f"{name:12} {len(found) - len(wrong)} of {len(found)}", *wrong)


if __name__ == "__main__":
    main()
