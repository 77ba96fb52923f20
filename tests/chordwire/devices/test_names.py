import pytest

from chordwire import ChordwireError
from chordwire.devices.audio import find_audio_device
from chordwire.devices.names import choose_name
from support.standins import Machine


@pytest.mark.parametrize(
    ("platform", "wanted", "names", "place"),
    [
        ("linux", "Synth 128:0", ["Midi Through 14:0", "Synth 129:0"], 1),
        ("linux", "Synth 128:0", ["Synth Two 128:0", "Synth 129:0"], 1),
        ("linux", "Synth 129:0", ["Synth 128:0", "Synth 129:0"], 1),
        ("linux", "FLUID Synth:in 128:0", ["FLUID Synth:in 130:0"], 0),
        ("linux", "  through ", ["Synth 128:0", "Midi Through 14:0"], 1),
        ("linux", "USB Audio: - (hw:1,0)", ["HDA (hw:1,0)", "USB Audio: - (hw:2,0)"], 1),
        ("darwin", "IAC Driver Bus 1", ["IAC Driver Bus 10", "IAC Driver Bus 1"], 1),
        ("darwin", "zo\u00eb's\u00a0airpods", ["Keys", "Zoe\u0308\u2019s AirPods"], 1),
        ("darwin", 'LG 27" - audio', ["Keys", "LG\u202f27\u201d \u2013  Audio"], 1),
        ("darwin", "\u2018Bob\u2019s\u00a0keys\u2019", ["Synth", "'Bob's Keys'"], 1),
        ("win32", "loopMIDI Port 1", ["Wavetable Synth 0", "Keys 1", "loopMIDI Port 2"], 2),
        ("win32", "loopMIDI Port 2", ["loopMIDI Port 0", "loopMIDI Port 2 1"], 1),
        ("win32", "Keystation 49 1", ["2- Keystation 49 0"], 0),
    ],
)
def test_a_port_is_found_again_under_new_numbers(monkeypatch, platform, wanted, names, place):
    Machine(monkeypatch, platform)
    assert choose_name(wanted, names, "port") == place


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("IAC Driver Bus 3", "Choose from: 'IAC Driver Bus 1', 'IAC Driver Bus 2'"),
        ("iac", "fits more than one port: 'IAC Driver Bus 1', 'IAC Driver Bus 2'"),
        (" ", "no port is called"),
    ],
)
def test_a_doubtful_name_is_refused_with_the_choices(monkeypatch, wanted, message):
    Machine(monkeypatch, "darwin")
    with pytest.raises(ChordwireError, match=message):
        choose_name(wanted, ["IAC Driver Bus 1", "IAC Driver Bus 2"], "port")


@pytest.mark.parametrize(
    ("wanted", "host_api"),
    [
        (None, "Windows WASAPI"),
        ("realtek", "Windows WASAPI"),
        ("Microphone (Realtek) [MME]", "MME"),
        ("0", "MME"),
    ],
)
def test_windows_uses_wasapi_unless_told_otherwise(monkeypatch, wanted, host_api):
    Machine(monkeypatch, "win32")
    source = find_audio_device(wanted, "input")
    assert source.host_api == find_audio_device(None, "output", beside=source).host_api == host_api
