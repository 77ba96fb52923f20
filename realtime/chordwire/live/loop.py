"""The worker's loop: sound and MIDI in, through the session, and out again."""

import math
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from chordwire.devices.midi_echo import ECHO_NOTICE, MidiEcho
from chordwire.devices.stream import POLL_S, AudioStream
from chordwire.errors import ChordwireError
from chordwire.kernel import Floats
from chordwire.live.backend import Backend
from chordwire.live.clock import ClockSender
from chordwire.live.display import Display
from chordwire.live.host import Host, ticks_per_beat
from chordwire.live.latency import LatencyCompensation
from chordwire.live.levels import InputLevels
from chordwire.live.panel import Panel
from chordwire.live.pedals import Pedals
from chordwire.live.protocol import FRAME_S, Command
from chordwire.live.songs import Songs
from chordwire.live.take import Take
from chordwire.music.chords import parse_harte
from chordwire.music.keys import Key, parse_key
from chordwire.music.midi import DRUM_CHANNEL
from chordwire.music.parts import MELODY
from chordwire.output.channels import Channels
from chordwire.output.events import Event
from chordwire.session import Session, Status
from chordwire.settings import PRESET_NAMES

# A note that a stall has made this late would be a wrong note. The take still gets it.
_TOO_LATE_S = 0.5
_CHECK_PORTS_EVERY_S = 1.0
# Ten points to a cycle of vibrato.
_CURVE_STEP_S = 0.016
# A failing driver drops audio many times a second; the count shows them all.
_DROPOUT_NOTICES_EVERY_S = 5.0
_CLOCK_WITHOUT_START = "MIDI clock is arriving. Start or restart playback, so that it has bars."
_NO_SPEAKERS = "This run has no sound of its own: start it with --click or --sound."

_Arrival = tuple[Event, Callable[[Event], None]]


def _key_of(status: Status) -> Key | None:
    return parse_key(status.key) if status.key else None


class LiveLoop:
    """One run, from its first block until it is asked to stop. All of it is the worker thread."""

    def __init__(
        self,
        session: Session,
        backend: Backend,
        take: Take,
        display: Display,
        panel: Panel,
        levels: InputLevels,
        *,
        send_clock: bool,
        pedals: Pedals,
    ) -> None:
        self._session, self._backend, self._take, self._display = session, backend, take, display
        settings = session.settings
        self._panel, self._levels = panel, levels
        self._host = Host(session)
        self._pedals = pedals
        self._songs = Songs(session, lambda text: display.notify(session.time, text))
        self._midi_echo = MidiEcho()
        self._echo_named = False
        self._melody_channels = Channels.of(settings).by_part[MELODY]
        self._sender: ClockSender | None = None
        if send_clock:
            lead_in = max(settings.count_in, 1) * (settings.beats_per_bar or 4)
            first_beat = lead_in if settings.bpm else -math.inf
            self._sender = ClockSender(ticks_per_beat(session), first_beat=first_beat)
        self._chords_at_start = settings.chords_on
        self._inbox: deque[_Arrival] = deque()
        self._melody_by_midi = False
        self._chord = "N"
        display.key = _key_of(session.status())
        self._shown_s = self._traced_s = self._checked_s = 0.0
        self._dropout_s = -math.inf
        self._quit = False

    def run(self, stream: AudioStream, stop_requested: Callable[[], bool]) -> None:
        """Play until asked to stop. However it ends, every note ends."""
        self._stream = stream
        self._latency = LatencyCompensation(stream, self._backend.extra_latency_s)
        self._session.on_notes = lambda events: self._take.add(
            self._latency.notes(events, by_midi=self._melody_by_midi)
        )
        for port in {self._backend.midi_in, self._backend.clock_in}:
            if port:  # Keys pressed while we were compiling are not music.
                port.receive(0.0)
        try:
            while not (self._quit or stop_requested()):
                if not self._step():
                    time.sleep(POLL_S)
            self._send(self._session.flush())
        finally:
            if self._backend.midi_out:
                self._backend.midi_out.silence()

    def _step(self) -> bool:
        """Handle what has arrived, and say whether there was any sound."""
        began = time.perf_counter()
        stream = self._stream
        block = stream.read()
        self._collect_midi()
        if block is not None:
            self._hear(*block.T)
        # A port without stamps gets its turn between blocks too, which may be 20 ms apart.
        if self._deliver(stream.now_s):
            self._send(self._session.process(np.zeros(0, np.float32)))
        self._send_clock(stream.now_s)
        if block is None:
            return False
        if self._session.time - self._shown_s >= FRAME_S:
            self._refresh()
        self._levels.worked(time.perf_counter() - began, len(block) / stream.sample_rate)
        return True

    def _collect_midi(self) -> None:
        backend, now_s = self._backend, self._stream.now_s
        played = backend.midi_in.receive(now_s) if backend.midi_in else []
        arrivals: list[_Arrival] = [(event, self._obey_midi) for event in played]
        if backend.clock_in:
            ticks = (
                played if backend.clock_in is backend.midi_in else backend.clock_in.receive(now_s)
            )
            arrivals += [(event, self._host.hear) for event in ticks]
        self._inbox += sorted(arrivals, key=lambda arrival: arrival[0].time)

    def _deliver(self, until_s: float) -> bool:
        due = bool(self._inbox) and self._inbox[0][0].time <= until_s
        while self._inbox and self._inbox[0][0].time <= until_s:
            event, receiver = self._inbox.popleft()
            receiver(event)
        return due

    def _hear(self, block: Floats, chord_block: Floats | None = None) -> None:
        """Feed `block` in pieces that end where a decision can fall, so its stamp is exact."""
        session, stream, rate = self._session, self._stream, self._stream.sample_rate
        if cause := self._levels.hear(block, stream):
            self._report_dropout(cause)
        if not self._backend.clock_in and (transport := self._backend.transport()):
            self._host.follow_jack(transport)
        rest = np.zeros_like(block) if self._melody_by_midi else block
        while len(rest):
            frames = session.frames_to_hop
            if self._inbox:
                frames = min(frames, max(round((self._inbox[0][0].time - session.time) * rate), 1))
            piece, rest = rest[:frames], rest[frames:]
            playback = stream.played(len(piece)) if stream.sounds else None
            chords = None
            if chord_block is not None and session.settings.chord_preset:
                chords, chord_block = chord_block[:frames], chord_block[frames:]
            events = session.process(piece, playback, chords)
            if self._deliver(session.time):
                events += session.process(piece[:0])
            self._send_clock(session.time)
            self._send(events)
            if session.time - self._traced_s >= _CURVE_STEP_S:
                self._traced_s = session.time
                self._display.pitch(session.time, session.pitch)
            if stream.sounds:
                stream.play(session.render_stereo(len(piece)))
        self._take.advance(self._latency.sound(block), session.time)

    def _send(self, events: list[Event]) -> None:
        if not events:
            return
        now_s, port = self._session.time, self._backend.midi_out
        behind_s = self._stream.now_s - now_s
        if port:
            for event in events:
                if behind_s < _TOO_LATE_S or event.message.type != "note_on":
                    port.send(event.message, now_s)
                    if self._backend.midi_in:
                        self._midi_echo.sent(event.message, self._stream.now_s)
        starts = [event for event in events if event.message.type == "note_on"]
        melody = [event for event in starts if event.message.channel in self._melody_channels]
        leaving_s = now_s + max(behind_s, port.delay_s if port else 0.0)
        for event in melody:
            self._levels.sent_note(leaving_s - event.time + self._stream.latency_s)
        self._display.sent(events, melody)
        if len(starts) > len(melody):
            self._name_chord(self._session.status())

    def _send_clock(self, until_s: float) -> None:
        if self._sender and self._backend.midi_out:
            for event in self._sender.until(until_s):
                self._backend.midi_out.send(event.message, event.time)

    def _name_chord(self, status: Status) -> None:
        if status.chord != self._chord:
            chord, key, now_s = parse_harte(status.chord), _key_of(status), self._session.time
            # A first chord's key is only a guess, so it is spelt like the notes that it answers.
            if self._chord != "N":
                self._display.key = key
            self._chord = status.chord
            self._display.chord(now_s, chord)
            self._shown_s = -math.inf
            self._take.chord(now_s, chord, key)

    def _refresh(self) -> None:
        now_s = self._session.time
        self._host.wait(now_s)
        self._songs.step()
        status = self._session.status()
        self._name_chord(status)
        self._shown_s = now_s
        self._take.follow(now_s, status.beat, (self._session.song or self._session.settings).meter)
        if self._sender:
            self._sender.follow(now_s, status.beat)
        fault = self._take.fault or self._take.audio_fault or self._levels.dead_input
        fault = fault or (_CLOCK_WITHOUT_START if self._host.place_unknown else "")
        fault = fault or status.notice or ""
        for command in self._display.show(
            self._panel.snapshot(status, fault, self._take.path.name)
        ):
            self._obey(command)
        if now_s - self._checked_s >= _CHECK_PORTS_EVERY_S:
            self._checked_s = now_s
            self._backend.check()

    def _report_dropout(self, cause: str) -> None:
        now_s = self._session.time
        if now_s - self._dropout_s >= _DROPOUT_NOTICES_EVERY_S:
            self._dropout_s = now_s
            self._display.notify(now_s, f"Dropout {self._levels.dropouts}: {cause}.")

    def _obey(self, command: Command) -> None:
        match command.name:
            case "quit":
                self._quit = True
            case "tap":
                self._session.tap()
            case "panic":
                self._send(self._session.panic())
            case "song":
                self._songs.load(command.value)
            case "verse":
                self._songs.keep_verse()
            case "start":
                self._songs.start_or_stop()
            case "section":
                self._songs.loop_section()
            case "take":
                self._send(self._session.flush())
                self._chord = "N"
                self._take.renew(self._session.settings)
                self._display.notify(self._session.time, "A new take has begun.")
            case "click" if command.value and not self._stream.sounds:
                self._display.notify(self._session.time, _NO_SPEAKERS)
            case name:
                settings = command.value if name == "update" else {name: command.value}
                try:
                    self._session.update(**settings)
                except ChordwireError as error:
                    self._display.notify(self._session.time, str(error))

    def _obey_midi(self, event: Event) -> None:
        """A pedal board works beside the microphone. A keyboard's first note takes its place."""
        message = event.message
        if self._midi_echo.is_echo(message, event.time):
            if self._midi_echo.heard and not self._echo_named:
                self._echo_named = True
                self._display.notify(self._session.time, ECHO_NOTICE)
            return
        if self._pedals.takes(message):
            if action := self._pedals.pressed(message):
                muted = not self._session.settings.mute if action == "mute" else None
                self._obey(Command(action, muted))
            return
        if message.type == "program_change":
            if message.program < len(PRESET_NAMES):
                preset = PRESET_NAMES[message.program]
                self._obey(Command("preset", preset))
                self._display.notify(self._session.time, f"Preset: {preset}.")
            return
        is_key = message.type == "note_on" and message.velocity and message.channel != DRUM_CHANNEL
        is_melody = is_key and message.note >= (self._session.settings.split or 0)
        if is_melody and not self._melody_by_midi:
            self._melody_by_midi = True
            # Tracks and keyboards send program changes of their own, which must not end the chords.
            if self._session.settings.chords is None:
                self._obey(Command("chords", self._chords_at_start))
        self._session.hear(message)
