import pytest

from chordwire import ChordwireError
from chordwire.devices.config import Config, load_config, save_config

CHOICES = Config(input="USB Audio: - (hw:1,0)", channel=2, midi_out="UMC404 #2 128:0")
CLEAN = "format = 1\ninput = USB Audio: - (hw:1,0)\nchannel = 2\nmidi-out = UMC404 #2 128:0\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "devices.conf"


def test_the_first_format_still_opens(path):
    path.write_text(CLEAN)
    assert load_config(path) == CHOICES


@pytest.mark.parametrize(
    "name",
    [
        *("Micrófono (2- ÜSB)", "Bus # 1", '"Bob\'s" mic', " padded ", "a=b", "a\x85b", "A\\n"),
        *("Zoë\u2019s\u00a0AirPods", "\u201cBob\u201d #1 mic", 'LG 27" # 2', '"Mic"'),
    ],
)
def test_saved_names_come_back_exactly(tmp_path, name):
    path = save_config(Config(input=name), tmp_path / "new folder" / "devices.conf")
    assert load_config(path) == Config(input=name)


def test_without_a_file_nothing_is_chosen(path):
    assert load_config(path) == Config()


@pytest.mark.parametrize(
    "edited",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("midi-out", "  MIDI Out").replace("\n", " \t\n\n"),
        CLEAN.replace("midi-out", "--midi_out").replace(" = ", ": "),
        CLEAN.replace("= USB", "= \u201cUSB").replace("0)", "0)\u201d # on stage"),
        CLEAN.replace("= 2", "=2  # the guitar") + "; old\n#input = Webcam\nclock =",
        CLEAN.replace("format = 1\n", "") + "channel = 2\n",
    ],
)
def test_hand_editing_changes_nothing(path, edited):
    path.write_bytes(edited.encode())
    assert load_config(path) == CHOICES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\nimput = Mic", "line 2: 'imput' is none of .*input"),
        (b"channel = left", "line 1: channel is 'left'"),
        (b"channel = 0", "line 1: channel is '0'.*greater than 0"),
        (b"input = A\ninput = B", "line 2: input is set twice"),
        (b"backend = asio", "line 1: .*portaudio or jack"),
        (b"Scarlett 2i2", "line 1: write 'name = value'"),
        (b"buffer = 64\nformat = 2", "line 2: .*update Chordwire"),
        ("input = Mic".encode("utf-16"), "save it as UTF-8"),
        pytest.param(b"#" * 100_000, "larger than 64 KB", id="oversized"),
    ],
)
def test_a_mistake_is_named(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(ChordwireError, match=cause):
        load_config(path)


def test_saving_again_keeps_the_comments(path):
    path.write_text("# input = the spare interface\n" + CLEAN)
    first = save_config(Config(input="Mic"), path).read_text()
    assert "# input = the spare interface" in first
    assert save_config(Config(input="Mic"), path).read_text() == first


def test_options_come_first_and_a_channel_stays_with_its_device():
    assert Config(channel=1).over(CHOICES) == CHOICES.model_copy(update={"channel": 1})
    assert Config(input=CHOICES.input).over(CHOICES) == CHOICES
    assert Config(input="Webcam").over(CHOICES) == Config(input="Webcam", midi_out=CHOICES.midi_out)


def test_names_saved_for_one_backend_are_not_tried_on_the_other():
    assert Config(backend="JACK").over(CHOICES) == Config(backend="JACK")
    assert Config(backend="portaudio").over(CHOICES).input == CHOICES.input
