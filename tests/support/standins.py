"""Stand-ins for the sound card and MIDI of macOS, Windows and Linux, on a clock of their own.

They replace `sounddevice` and both bindings of RtMidi, and copy the habits of each system that
bite. rtmixer stays real: the card calls its C callback whenever the code under test sleeps, so a
run never waits.
"""

import itertools
import os
import signal
import sys
from importlib import import_module
from types import SimpleNamespace

import mido
import numpy as np
import pytest
from _rtmixer import ffi

from support.sounds import mix, pluck, sing

RATE = 48_000
_INPUT_UNDERFLOW, _INPUT_OVERFLOW = 1, 2
_ALSA, _CORE, _JACK, _WINDOWS, _DUMMY = 2, 1, 3, 4, 5


def plucked(pitches, *, step_s=0.5, ring_s=0.42, rate=RATE):
    """Return what a microphone hears of a guitar, with a note every `step_s` from 0.25 s."""
    notes = [pluck(pitch, ring_s, rate) for pitch in pitches]
    return mix(zip(itertools.count(0.25, step_s), notes), rate)[:, None]


def sung(pitches, *, step_s=0.5, last_s=0.42):
    """Return the same of a singer."""
    notes = [*(sing(pitch, step_s - 0.08) for pitch in pitches[:-1]), sing(pitches[-1], last_s)]
    return mix(zip(itertools.count(0.25, step_s), notes))[:, None]


def _device(name, host_api, inputs, outputs, rate=48_000, latency_s=0.01):
    device = {"name": name, "hostapi": host_api, "default_samplerate": float(rate)}
    for direction, channels in (("input", inputs), ("output", outputs)):
        device[f"max_{direction}_channels"] = channels
        device[f"default_low_{direction}_latency"] = latency_s
    return device


# For each system: its host APIs with their default input and output, its devices, its MIDI API.
_SYSTEMS = {
    "darwin": (
        [("Core Audio", 0, 1)],
        [
            _device("MacBook Microphone", 0, 1, 0),
            _device("MacBook Speakers", 0, 0, 2),
            _device("Scarlett 4i4 USB", 0, 4, 4, rate=44_100),
            _device("AirPods", 0, 0, 2, latency_s=0.085),
        ],
        _CORE,
    ),
    "win32": (
        [("MME", 0, 1), ("Windows WASAPI", 2, 3)],
        [
            _device("Microphone (Realtek)", 0, 2, 0, rate=44_100, latency_s=0.09),
            _device("Speakers (Realtek)", 0, 0, 2, rate=44_100, latency_s=0.09),
            _device("Microphone (Realtek)", 1, 2, 0),
            _device("Speakers (Realtek)", 1, 0, 2, rate=44_100),
        ],
        _WINDOWS,
    ),
    "linux": ([("ALSA", 0, 0)], [_device("USB Audio: - (hw:1,0)", 0, 2, 2)], _ALSA),
}


class PortAudioError(Exception):
    pass


class RtMidiError(Exception):
    pass


class Machine:
    """A computer. Set its fields, plan events with `at`, and call `live`."""

    def __init__(self, monkeypatch, platform):
        self.apis, devices, self.midi_api = _SYSTEMS[platform]
        self.devices = list(devices)
        self.microphone = np.zeros((0, 1), np.float32)  # [frames, channels]; then zeros
        self.block_sizes = itertools.cycle([128])
        self.echo = None  # (gain, frames) from the speakers back to the microphone
        self.unplugged = False
        self.card_time_s = 1.0  # what the card's own clock reads at the start
        self.reported_s = (89478.0, 89478.0)  # input and output latency, as PipeWire reports them
        self.speakers_clock = 1.0  # how fast speakers on a device of their own run
        self.speakers_block = 256
        self.speakers_unplugged = False
        self.thru_s = None  # how long a DAW takes to send our MIDI back
        self._flags = self._speaker_frames = 0
        self.sequencer = True
        self.midi_inputs, self.midi_outputs = [], []
        self.sent = []  # mido messages, with the card's time
        self.opened = []  # the names of MIDI ports
        self.speakers = np.zeros(0, np.float32)
        self.stream = self.speakers_stream = None
        self.frames = 0
        self.now_s = 0.0
        self._listeners = []
        self._planned = []
        self._install(monkeypatch, platform)

    def at(self, time_s, action):
        self._planned = sorted([*self._planned, (time_s, action)], key=lambda pair: pair[0])

    def play_midi(self, timed_messages, port=None):
        for time_s, message in timed_messages:
            self.at(time_s, lambda m=message, t=time_s: self._arrive(m, t, port))

    def lose_audio(self, seconds):
        """Let the driver miss some input, and own up to it as far as that driver does."""
        if self.midi_api == _CORE:
            self._flags = _INPUT_UNDERFLOW
            self.microphone[self.frames :][: round(seconds * RATE)] = 0
        else:
            self._flags = 0 if self.midi_api == _WINDOWS else _INPUT_OVERFLOW
            self.now_s += seconds

    @property
    def _running(self):
        """On CoreAudio the output of a stream over two devices keeps its callbacks going."""
        stream = self.stream
        return stream and stream.active and (not self.unplugged or stream.ring_frames > 0)

    def live(self, *options, until_s, stop=signal.SIGINT):
        """Run `chordwire live` in this process, and return its exit status."""
        from chordwire.cli.main import main

        self._monkeypatch.setattr(import_module("chordwire.live.loop"), "time", self._clock)
        self.at(until_s, lambda: signal.raise_signal(stop))
        self.at(until_s + 5, lambda: pytest.fail("it did not stop"))
        with pytest.raises(SystemExit) as stopped:
            main(["live", *map(str, options)])
        return stopped.value.code

    def stall(self, seconds):
        """Let time pass while the code under test does not run."""
        self._pass(self.now_s + seconds)

    def sleep(self, seconds):
        """A poll's sleep lasts until the next block, since nothing can happen before it."""
        if self._running and seconds < 0.001:
            self._cycle()
            self._act()
        else:
            self._pass(self.now_s + seconds)

    def _pass(self, until_s):
        while self._running and self.now_s < until_s:
            self._cycle()
        self.now_s = max(self.now_s, until_s)
        self._act()

    def _act(self):
        while self._planned and self._planned[0][0] <= self.now_s:
            self._planned.pop(0)[1]()

    def _arrive(self, message, time_s, port):
        for client in self._listeners:
            if port in (None, client.port) and (message.type != "clock" or client.hears_clock):
                # CoreMIDI sends what is simultaneous as one packet, whose gap they all get.
                if self.midi_api != _CORE or time_s != client.last_s:
                    client.gap_s = time_s - client.last_s
                client.queue.append((message.bytes(), client.gap_s))
                client.last_s = time_s

    def _cycle(self):
        stream, frames, start = self.stream, next(self.block_sizes), self.frames
        heard = np.zeros((frames, stream.counts["input"]), np.float32)
        source = start - stream.ring_frames
        if self.midi_api == _WINDOWS and len(stream.devices) > 1:
            source = round(start / self.speakers_clock)  # It skips what the output had no room for.
        if source >= 0 and not self.unplugged:
            block = self.microphone[source : source + frames, : heard.shape[1]]
            if heard.shape[1] == 1:  # WASAPI and PulseAudio mix a stereo source down.
                block = self.microphone[source : source + frames, :2].mean(axis=1, keepdims=True)
            heard[: len(block), : block.shape[1]] = block
        if self.echo and start >= self.echo[1]:
            echo = self.speakers[start - self.echo[1] :][:frames, None]
            heard[: len(echo)] += self.echo[0] * echo
        flags, self._flags = self._flags, 0
        self._call_back(stream, heard, start, flags)
        self.frames += frames
        self.now_s += frames / stream.samplerate
        speakers = self.speakers_stream
        while speakers and self._speaker_frames < self.frames * self.speakers_clock:
            if speakers.active and not self.speakers_unplugged:
                nothing = np.zeros((self.speakers_block, 0), np.float32)
                self._call_back(speakers, nothing, self._speaker_frames, 0)
            self._speaker_frames += self.speakers_block

    def _call_back(self, stream, heard, start, flags):
        frames = len(heard)
        played = np.ones((frames, stream.counts["output"]), np.float32)
        times = ffi.new("double[3]", [self.card_time_s + self.now_s] * 3)
        where = ffi.cast("void *", times)
        stream.callback(
            ffi.from_buffer(heard), ffi.from_buffer(played), frames, where, flags, stream.userdata
        )
        if played.size:
            if len(self.speakers) < start + frames:
                self.speakers = np.pad(self.speakers, (0, start + frames))
            self.speakers[start : start + frames] = played[:, 0]

    def _install(self, monkeypatch, platform):
        monkeypatch.setitem(sys.modules, "sounddevice", self._sounddevice())
        monkeypatch.setitem(sys.modules, "rtmidi", self._rtmidi(supriya=False))
        monkeypatch.setitem(sys.modules, "supriya_midi", self._rtmidi(supriya=True))
        # rtmixer must be imported afresh on top of the stand-in, and forgotten afterwards.
        monkeypatch.setitem(sys.modules, "rtmixer", None)
        del sys.modules["rtmixer"]
        system = SimpleNamespace(platform=platform)
        for name in ("devices.names", "devices.audio", "live.levels"):
            monkeypatch.setattr(import_module(f"chordwire.{name}"), "sys", system)
        clock = SimpleNamespace(perf_counter=lambda: self.now_s, sleep=self.sleep)
        for name in ("stream", "portaudio_stream", "midi_system", "loopback"):
            monkeypatch.setattr(import_module(f"chordwire.devices.{name}"), "time", clock)
        self._monkeypatch, self._clock = monkeypatch, clock
        monkeypatch.setenv("JACK_DEFAULT_SERVER", "chordwire-absent")
        # A loop that never really sleeps must not get real-time priority.
        monkeypatch.setattr(os, "sched_setscheduler", lambda *_: None, raising=False)

    def _sounddevice(self):
        machine = self

        class Stream:
            samplesize = 4

            def __init__(self, *, kind, device, channels, samplerate, callback, userdata, **more):
                halves = ("input", "output") if kind == "duplex" else (kind,)
                self.devices = dict(zip(halves, np.ravel(device).tolist(), strict=True))
                self.counts = {"input": 0, "output": 0}
                self.counts |= zip(halves, np.ravel(channels).tolist(), strict=True)
                self.channels, self.samplerate, self.options = channels, samplerate, more
                self.callback, self.userdata = callback, userdata
                self.active = False
                for half, number in self.devices.items():
                    card = machine.devices[number]
                    if self.counts[half] > card[f"max_{half}_channels"]:
                        raise PortAudioError("Invalid number of channels", -9998)
                    wasapi = "WASAPI" in machine.apis[card["hostapi"]][0]
                    converts = getattr(more["extra_settings"], "auto_convert", not wasapi)
                    if card["default_samplerate"] != samplerate and not converts:
                        raise PortAudioError("Invalid sample rate", -9997)
                    if card.get("busy"):
                        raise PortAudioError("Device unavailable", -9985)
                reported = dict(zip(("input", "output"), machine.reported_s, strict=True))
                self.latency = tuple(reported[half] for half in halves)
                # CoreAudio passes the input through a ring as long as the slower device's latency.
                self.ring_frames = 0
                if machine.midi_api == _CORE and len(set(self.devices.values())) > 1:
                    cards = [machine.devices[number] for number in self.devices.values()]
                    slowest_s = max(card["default_low_output_latency"] for card in cards)
                    self.ring_frames = round(slowest_s * samplerate)
                self.closed = False
                if kind == "output" and machine.stream and not machine.stream.closed:
                    machine.speakers_stream, machine._speaker_frames = self, machine.frames
                else:
                    machine.stream, machine.speakers_stream = self, None

            def start(self):
                self.active = True

            def stop(self):
                pytest.fail("stop() hangs when the server has gone")

            def close(self):
                self.active, self.closed = False, True

        class Defaults:
            @property
            def device(self):
                return dict(zip(("input", "output"), machine.apis[0][1:], strict=True))

        keys = ("name", "default_input_device", "default_output_device")
        return SimpleNamespace(
            _StreamBase=Stream,
            _split=lambda value: value if isinstance(value, tuple) else (value, value),
            _exit_handler=lambda: None,
            PortAudioError=PortAudioError,
            WasapiSettings=SimpleNamespace,
            default=Defaults(),
            query_devices=lambda: self.devices,
            query_hostapis=lambda: [dict(zip(keys, api, strict=True)) for api in self.apis],
        )

    def _rtmidi(self, *, supriya):
        machine = self

        class Client:
            def __init__(self, api, name, queue_size_limit=1024):
                assert api in (machine.midi_api, _JACK), "unasked, RtMidi may take its dummy"
                if api == _ALSA and not machine.sequencer:
                    os.write(2, b"ALSA lib seq_hw.c:466: open /dev/snd/seq failed\n")
                    error = RuntimeError if supriya else RtMidiError
                    raise error("MidiOutAlsa::initialize: error creating ALSA sequencer")
                self.deleted, self.port = False, None
                self.queue, self.last_s, self.gap_s, self.hears_clock = [], 0.0, 0.0, False

            def __getattribute__(self, name):
                assert not object.__getattribute__(self, "deleted"), "use after delete() crashes"
                return object.__getattribute__(self, name)

            def get_ports(self, encoding="auto"):
                if supriya:
                    assert encoding == "auto", "supriya-midi takes no encoding"
                    return list(self.ports())
                guess = {_CORE: "macroman", _WINDOWS: "latin1"}.get(machine.midi_api, "utf-8")
                codec = guess if encoding == "auto" else encoding
                return [name.encode().decode(codec) or None for name in self.ports()]

            def open_port(self, number, _name):
                self._open(self.ports()[number])

            def open_virtual_port(self, name):
                if machine.midi_api == _WINDOWS:
                    raise NotImplementedError("Virtual ports are not supported")
                self._open(name)

            def _open(self, name):
                self.port = name
                machine.opened.append(name)

            def delete(self):
                machine._listeners = [c for c in machine._listeners if c is not self]
                self.deleted = True

        class MidiIn(Client):
            def ports(self):
                return machine.midi_inputs

            def _open(self, name):
                if machine.midi_api == _WINDOWS and name in (c.port for c in machine._listeners):
                    raise RtMidiError("MidiInWinMM::openPort: error creating Windows MM MIDI input")
                super()._open(name)
                machine._listeners.append(self)

            def ignore_types(self, sysex=True, timing=True, active_sense=True):
                self.hears_clock = not timing

            def get_message(self):
                return self.queue.pop(0) if self.queue else None

        class MidiOut(Client):
            def ports(self):
                return machine.midi_outputs

            def send_message(self, data):
                machine.sent.append(mido.Message.from_bytes(data, time=machine.now_s))
                if machine.thru_s is not None:
                    machine.play_midi([(machine.now_s + machine.thru_s, machine.sent[-1])])

        compiled = [_JACK, self.midi_api, _DUMMY]
        return SimpleNamespace(
            MidiIn=MidiIn,
            MidiOut=MidiOut,
            RtMidiError=RtMidiError,
            **{"get_compiled_apis" if supriya else "get_compiled_api": lambda: compiled},
            get_api_display_name={_ALSA: "ALSA", _CORE: "CoreMidi", _WINDOWS: "Windows MM"}.get,
        )
