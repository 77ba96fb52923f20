"""The real binding of this Python, through a real JACK server."""

import subprocess
import sys

from support.jack_server import JackServer

# In a process of its own, since the binding's copy of libjack keeps to the first server it meets.
THERE_AND_BACK = """
import time, mido
from chordwire.devices.midi_system import MidiSystem

with MidiSystem() as midi:
    keys = midi.open_input("virtual")
    synth = midi.open_output("Chordwire In:")
    midi.check()
    print(midi.name, synth.name, sep="\\n")
    synth.send(mido.Message("clock"))
    synth.send(mido.Message("note_on", note=60, velocity=90))
    synth.send(mido.Message("pitchwheel", pitch=-4000))
    synth.close()
    heard = []
    while len(heard) < 5:
        heard += keys.receive(time.monotonic())
        time.sleep(0.01)
    print(*(event.message.hex() for event in heard), sep="\\n")
"""


def test_messages_go_out_of_one_port_and_into_another_and_closing_ends_them():
    with JackServer("binding", period=1024) as server:
        command = [sys.executable, "-P", "-c", THERE_AND_BACK]
        ended = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert ended.stdout.splitlines() == [
        *("Jack", "Chordwire In:Chordwire In"),
        *("F8", "90 3C 5A", "E0 60 20", "80 3C 40", "E0 00 40"),
    ]
