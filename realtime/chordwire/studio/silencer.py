"""The process that ends the notes which a crashed engine has left on a synth."""

import contextlib

from chordwire.devices.jack_opening import open_jack
from chordwire.devices.midi_system import MidiSystem
from chordwire.studio.child import Report, serve


def work(_report: Report, *, port: str, uses_jack: bool, channels: list[int]) -> None:
    """End every note on `channels` of the port with that name."""
    if not uses_jack:
        with MidiSystem() as midi:
            midi.open_output(port).clear(channels)
        return
    with contextlib.ExitStack() as closing:
        stream = open_jack("chordwire-silence", closing)
        stream.send_to(port)
        stream.start()
        stream.midi_out.clear(channels)


if __name__ == "__main__":
    serve(work)
