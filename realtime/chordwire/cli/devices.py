"""`chordwire devices`: what there is to listen to, play through and send to."""

import contextlib

from chordwire.cli.console import say, show_table, warn
from chordwire.devices.audio import Direction, audio_devices
from chordwire.errors import ChordwireError

_JACK_PORTS = {
    "--input": ("is_audio", "is_output"),
    "--output": ("is_audio", "is_input"),
    "--midi-in, --clock": ("is_midi", "is_output"),
    "--midi-out": ("is_midi", "is_input"),
}


def devices() -> None:
    """List the audio devices and MIDI ports."""
    from chordwire.devices.jack_server import JackConnection
    from chordwire.devices.midi_system import MidiSystem

    try:
        _show_audio("input", "Audio inputs (--input)")
        _show_audio("output", "Audio outputs (--output)")
    except ChordwireError as error:
        warn(f"No audio: {error}.")
    try:
        with MidiSystem() as midi:
            _show_ports(f"{midi.name} MIDI inputs (--midi-in, --clock)", midi.inputs())
            _show_ports(f"{midi.name} MIDI outputs (--midi-out)", midi.outputs())
    except ChordwireError as error:
        warn(f"No MIDI: {error}.")
    with contextlib.suppress(ChordwireError), contextlib.closing(JackConnection("list")) as server:
        for heading, kind in _JACK_PORTS.items():
            ports = server.client.get_ports(**dict.fromkeys(kind, True))
            _show_ports(f"With --backend jack: {heading}", [port.name for port in ports])


def _show_audio(direction: Direction, heading: str) -> None:
    rows = [
        (
            f"{'*' if device.default else ' '} {device.number}",
            device.name,
            device.host_api,
            device.channels,
            f"{device.sample_rate} Hz",
            f"{device.latency_s * 1000:.0f} ms",
        )
        for device in audio_devices(direction)
    ]
    say(heading, style="bold")
    if rows:
        show_table(("", "Name (* default)", "Interface", "Channels", "Rate", "Delay"), rows)
    say("" if rows else "  none\n")


def _show_ports(heading: str, names: list[str]) -> None:
    say(heading, style="bold")
    for name in names or ["none"]:
        say(f"  {name}")
    say()
