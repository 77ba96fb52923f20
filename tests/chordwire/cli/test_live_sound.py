import pytest

from chordwire.live import run


@pytest.mark.parametrize(
    ("options", "sound", "play_as"),
    [
        ("", True, None),
        ("--preset guitar", False, None),
        ("--preset guitar --output Speakers --click", True, None),
        ("--preset guitar --sound", True, "guitar"),
        ("--preset solo --sound", True, "electric-piano"),
        ("--preset guitar --style pop --sound", True, None),
        ("--preset guitar --play-as upright_bass", True, "upright-bass"),
        ("--preset piano --soundfont mine.sf2", True, "piano"),
        ("--soundfont mine.sf2 --no-sound", False, None),
    ],
)
def test_a_player_who_asks_for_sound_hears_something(command, monkeypatch, options, sound, play_as):
    runs = []
    monkeypatch.setattr(run, "run_live", lambda settings, *_, **__: runs.append(settings))
    assert command("live", *options.split())[0] == 0
    assert (runs[0].sound, runs[0].play_as) == (sound, play_as)
