"""The process that ends the notes which a crashed engine has left on a synth."""

import contextlib
import time

from chordwire.devices.jack_opening import open_jack
from chordwire.devices.midi import PORT_NAME, PORT_SETTLE_S, MidiOutput, is_virtual
from chordwire.devices.midi_system import MidiSystem
from chordwire.studio.child import Report, serve


def work(_report: Report, *, port: str, uses_jack: bool, channels: list[int]) -> None:
    """End every note on `channels` of the port with that name.

    A port of the engine's own is made again, for the programs that go back to a port by its name.
    """
    with contextlib.ExitStack() as closing:
        output: MidiOutput
        if uses_jack:
            stream = open_jack(PORT_NAME, closing)
            stream.send_to(port)
            stream.start()
            output = stream.midi_out
        else:
            output = closing.enter_context(MidiSystem()).open_output(port)
        if is_virtual(port):
            time.sleep(PORT_SETTLE_S)
        output.clear(channels)


if __name__ == "__main__":
    serve(work)
