"""The checks in order. One that fails is reported, and the rest still run."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import mido

from chordwire.devices.audio import AudioDevice, find_audio_device
from chordwire.devices.config import Config, config_path, load_config
from chordwire.devices.jack_opening import open_jack
from chordwire.devices.loopback import measure_round_trip
from chordwire.devices.microphone import Microphone
from chordwire.devices.midi import PORT_NAME, PORT_SETTLE_S, MidiOutput
from chordwire.devices.midi_system import MidiSystem
from chordwire.devices.portaudio_stream import PortAudioStream
from chordwire.devices.stream import POLL_S, AudioStream
from chordwire.disk import check_writable
from chordwire.doctor.diagnoses import (
    Finding,
    diagnose_device,
    diagnose_engine,
    diagnose_round_trip,
    diagnose_sound,
)
from chordwire.errors import ChordwireError
from chordwire.live.process import stop_requests
from chordwire.live.take import takes_folder
from chordwire.music.names import note_name
from chordwire.notes.instrument import load_instrument
from chordwire.spectrum.measures import Audio
from chordwire.transcriber import Transcriber

# Tells 50 Hz hum from the note G1, which lies 1 Hz below it.
QUIET_S = 2.5
PLAYING_S = 6.0
TEST_NOTE = 60

_TEST_NOTE_S = 0.8
# They fit on one line.
_NOTES_SHOWN = 12


def check_up(
    given: Config, preset: str, tell: Callable[[str], object], takes: Path | None = None
) -> Iterator[Finding]:
    """Check what `chordwire live` would use with these options. `tell` prompts the player."""
    load_instrument(preset)  # A mistyped option is no finding, and must not cost a recording.
    _ = given.uses_jack
    try:
        saved = load_config()
    except ChordwireError as error:
        saved = Config()
        yield Finding("fault", "Saved", str(error))
    choices = given.over(saved)
    if choices != given:
        yield Finding("ok", "Saved", f"using the choices in {config_path()}")
    with contextlib.ExitStack() as closing:
        # The port comes first, so that there is time to pick it in a DAW.
        try:
            port = _open_midi(choices, closing)
            yield Finding("ok", "MIDI", f"sending to {port.name!r}")
        except ChordwireError as error:
            port = None
            asked = choices.midi_out or choices.midi_in or choices.clock or choices.uses_jack
            if preset.lower() == "voice" and not asked:
                yield Finding("warning", "MIDI", str(error), "The built-in sound needs no MIDI.")
            else:
                yield Finding("fault", "MIDI", str(error))
        try:
            yield from _check_audio(choices, preset, tell)
        except ChordwireError as error:
            yield Finding("fault", "Input", str(error))
        yield _check_takes(takes or takes_folder())
        if port:
            yield _send_test_note(port)


def _open_midi(choices: Config, closing: contextlib.ExitStack) -> MidiOutput:
    """Open every chosen port, and return the output."""
    inputs = {"midi_in": choices.midi_in, "clock_in": choices.clock}
    if not choices.uses_jack:
        midi = closing.enter_context(MidiSystem())
        for wanted in filter(None, inputs.values()):
            midi.open_input(wanted)
        return midi.open_output(choices.midi_out or None)
    stream = open_jack(PORT_NAME, closing)
    for own_name, port_name in inputs.items():
        if port_name:
            stream.add_midi_input(own_name, port_name)
    if choices.midi_out:
        stream.send_to(choices.midi_out)
    stream.start()
    while stream.read() is None:  # Only a stream that has run waits for its last note-off.
        time.sleep(POLL_S)
    return stream.midi_out


def _check_audio(choices: Config, preset: str, tell: Callable[[str], object]) -> Iterator[Finding]:
    with Microphone(choices, search=True) as microphone:
        rate, channel = microphone.sample_rate, microphone.channel
        yield Finding("ok", "Input", f"{microphone.name!r}, channel {channel}, {rate} Hz")
        tell("Keep quiet for a moment...")
        quiet = microphone.record(QUIET_S)
        tell(f"Now play or sing long notes, at your loudest, for {PLAYING_S:.0f} seconds...")
        played = microphone.record(PLAYING_S)
        latency_s, dropouts = microphone.latency_s, microphone.dropouts
    findings, heard_on = diagnose_sound(quiet, played, rate, channel=channel)
    yield from findings
    yield from diagnose_device(rate, latency_s=latency_s, dropouts=dropouts, platform=sys.platform)
    if heard_on:
        yield from _check_engine(played[:, heard_on - 1], rate, preset)
    try:
        yield from _check_speakers(choices, microphone.device, tell)
    except ChordwireError as error:
        yield Finding("fault" if choices.output else "warning", "Speakers", str(error))


def _check_speakers(
    choices: Config, source: AudioDevice | None, tell: Callable[[str], object]
) -> Iterator[Finding]:
    with contextlib.ExitStack() as closing:
        stream: AudioStream
        if source:
            speakers = find_audio_device(choices.output or None, "output", beside=source)
            stream = PortAudioStream(source, channels=[choices.channel or 1], speakers=speakers)
            closing.enter_context(stream)
            yield Finding("ok", "Speakers", f"the built-in sound plays on {speakers.name!r}")
        else:
            stream = client = open_jack("chordwire-listen", closing)
            client.listen_to(choices.input or None, choices.channel or 1)
            client.add_sound_output(choices.output or None)
        tell("Keep quiet for three chirps. Hold headphones to the microphone...")
        stream.start()
        round_trip_s = measure_round_trip(stream)
        reported_s = stream.sound_latency_s + stream.latency_s
    yield diagnose_round_trip(round_trip_s, reported_s, given_ms=choices.latency or 0.0)


def _check_engine(played: Audio, rate: int, preset: str) -> Iterator[Finding]:
    transcriber = Transcriber(preset, rate, live=False)
    began_s = time.thread_time()
    events = transcriber.process(played.copy()) + transcriber.flush()
    load = (time.thread_time() - began_s) * rate / len(played)
    notes = [note_name(event.message.note) for event in events if event.message.type == "note_on"]
    yield from diagnose_engine(notes[:_NOTES_SHOWN], preset=preset, load=load)


def _check_takes(folder: Path) -> Finding:
    try:
        check_writable(folder / "take.mid", overwrite=True)
    except ChordwireError as error:
        return Finding("warning", "Takes", str(error), "Add --takes FOLDER to `chordwire live`.")
    return Finding("ok", "Takes", f"kept in {folder}")


def _send_test_note(port: MidiOutput) -> Finding:
    try:
        time.sleep(PORT_SETTLE_S)
        with stop_requests():  # Even a closed terminal waits for the note's end.
            port.send(mido.Message("note_on", note=TEST_NOTE, velocity=80))
            time.sleep(_TEST_NOTE_S)
            port.send(mido.Message("note_off", note=TEST_NOTE))
            port.close()
    except ChordwireError as error:
        return Finding("fault", "Test note", str(error))
    return Finding(
        "ok",
        "Test note",
        f"sent middle C to {port.name!r} on channel 1",
        "If you heard nothing, enable that input in the DAW and arm a track with an instrument.",
    )
