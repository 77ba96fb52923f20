"""The process that lists the devices and reads every input's level, for choosing one by eye.

It is started afresh for each look, because PortAudio lists its devices only once.
"""

import contextlib
from typing import Any

import numpy as np

from chordwire.devices.audio import audio_devices
from chordwire.devices.config import Config
from chordwire.devices.jack_server import JackConnection
from chordwire.devices.microphone import Microphone
from chordwire.devices.midi import PORT_NAME
from chordwire.devices.midi_system import MidiSystem
from chordwire.devices.names import stable_name
from chordwire.errors import ChordwireError
from chordwire.live.levels import DEAD_INPUT_S, silence_cure
from chordwire.studio.child import Report, serve
from chordwire.studio.controls import for_the_window

_METER_S = 0.08
# Each costs a stream or a JACK client. The others are listed without a meter.
_MOST_METERED = 8

_Source = tuple[str, Config]


def work(report: Report, *, metered: bool) -> None:
    """Report the lists and then, if `metered`, the levels until stopped."""
    faults: list[str] = []
    jack_sources, jack_ports = _of_jack()
    sources, ports = _of_system(faults, beside_jack=bool(jack_ports))
    with contextlib.ExitStack() as closing:
        inputs: list[dict[str, Any]] = []
        microphones = []
        for place, (name, source) in enumerate([*jack_sources, *sources]):
            channels, fault = 0, ""
            try:
                if metered and place < _MOST_METERED:
                    microphone = Microphone(source, search=not source.uses_jack)
                    channels = closing.enter_context(microphone).record(_METER_S).shape[1]
                    microphones.append(microphone)
            except ChordwireError as error:
                fault = str(error)
            for channel in range(1, max(channels, 1) + 1):
                choice = {"backend": source.backend, "input": source.input, "channel": channel}
                detail = f"Input {channel}" if channels > 1 else "JACK" * source.uses_jack
                inputs.append(
                    {"name": name, "detail": fault or detail, "metered": channels > 0, **choice}
                )
        lists = {"portaudio": ports, "jack": jack_ports}
        report(
            devices={
                "inputs": inputs,
                "ports": lists,
                "faults": [] if inputs else [*map(for_the_window, faults)],
            }
        )
        silent_s = 0.0
        while microphones:
            peaks = np.concatenate([np.abs(m.record(_METER_S)).max(axis=0) for m in microphones])
            silent_s = -np.inf if peaks.any() else silent_s + _METER_S
            cure = silence_cure() if silent_s > DEAD_INPUT_S else ""
            report(levels={"peaks": peaks.round(5).tolist(), "cure": cure})


def _of_jack() -> tuple[list[_Source], dict[str, list[str]]]:
    with contextlib.suppress(ChordwireError), contextlib.closing(JackConnection("list")) as server:

        def names(**kind: bool) -> list[str]:
            found = (port.name for port in server.client.get_ports(**kind))
            return [name for name in found if not name.lower().startswith(PORT_NAME.lower())]

        sources = names(is_audio=True, is_output=True)
        speakers = (name.partition(":")[0] for name in names(is_audio=True, is_input=True))
        return [(name, Config(backend="jack", input=name)) for name in sources], {
            "output": list(dict.fromkeys(speakers)),
            "midi_in": names(is_midi=True, is_output=True),
            "midi_out": names(is_midi=True, is_input=True),
        }
    return [], {}


def _of_system(
    faults: list[str], *, beside_jack: bool
) -> tuple[list[_Source], dict[str, list[str]]]:
    sources, ports = [], {}
    try:
        inputs = [d for d in audio_devices("input") if not (beside_jack and "JACK" in d.host_api)]
        # Windows lists each card under four interfaces, and the default's is the quick one.
        inputs.sort(key=lambda device: not device.default)
        inputs = [device for device in inputs if device.host_api == inputs[0].host_api]
        sources = [(d.name, Config(backend="portaudio", input=d.label)) for d in inputs]
        ports["output"] = [
            device.name
            for device in audio_devices("output")
            if inputs and device.host_api == inputs[0].host_api
        ]
    except ChordwireError as error:
        faults.append(str(error))
    # Asking a system that has no MIDI makes it complain, and JACK's ports need none.
    if sources or not beside_jack:
        with contextlib.suppress(ChordwireError), MidiSystem() as midi:
            ports["midi_in"] = list(map(stable_name, midi.inputs()))
            ports["midi_out"] = list(map(stable_name, midi.outputs()))
    return sources, ports


if __name__ == "__main__":
    serve(work)
