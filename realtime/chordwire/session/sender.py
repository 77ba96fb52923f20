"""The way out of a session: the mixer, then MIDI and the built-in sound."""

from collections.abc import Callable

from chordwire.music.note import Kind, NoteEvent
from chordwire.output.channels import Channels
from chordwire.output.encoder import MidiEncoder
from chordwire.output.events import Event
from chordwire.output.stage import OUTPUT_SETTINGS, OutputStage
from chordwire.settings import Settings
from chordwire.sound.sequencer import Sequencer


class Sender:
    """Messages gather until `drain`. `on_notes` is handed their records."""

    def __init__(
        self,
        settings: Settings,
        sequencer: Sequencer,
        on_notes: Callable[[list[NoteEvent]], object],
    ) -> None:
        self._settings, self._sequencer, self._on_notes = settings, sequencer, on_notes
        self._stage = OutputStage(settings)
        self._encoder = MidiEncoder(Channels.of(settings), live=True)
        self._out: list[Event] = []

    def send(self, notes: list[NoteEvent], now_s: float, *, audible: bool = True) -> None:
        """Send `notes`. Those that are not `audible` stay out of the built-in sound."""
        self._emit(self._stage.process(notes), now_s, audible=audible)

    def send_band(self, notes: list[NoteEvent], now_s: float) -> None:
        """Send the band's `notes`, and bring it back in if it was resting."""
        self._emit(self._stage.process(notes) + self._stage.rest_band(False, now_s), now_s)

    def rest_band(self, notes: list[NoteEvent], now_s: float, *, drums: bool) -> None:
        """Keep the band's `notes` back: with `drums`, all of them."""
        rested = self._stage.rest_band(True, now_s, drums=drums)
        self._emit(rested + self._stage.process(notes), now_s)

    def configure(self, new: Settings, now_s: float) -> None:
        """Go on with `new`. Notes that it would send otherwise end, and start again."""
        old, self._settings = self._settings, new
        if Channels.of(old) != Channels.of(new) or any(
            getattr(old, name) != getattr(new, name) for name in (*OUTPUT_SETTINGS, "sound")
        ):
            self._emit(self._stage.release(now_s), now_s)
            self._out += self._encoder.centre(now_s, Channels.of(new))
            self._emit(self._stage.configure(new, now_s), now_s)
        self._emit(self._stage.mix(new, now_s), now_s)

    def drain(self) -> list[Event]:
        """Return the messages since the last call."""
        out, self._out = self._out, []
        return out

    def silence(self, now_s: float) -> list[Event]:
        """Return them with the ends of whatever sounds, and the bends centred."""
        self._emit(self._stage.release(now_s, for_good=True), now_s)
        return self.drain() + self._encoder.centre(now_s)

    def panic(self, now_s: float) -> list[Event]:
        """Like `silence`, but also for notes that are not ours."""
        return self.silence(now_s) + self._encoder.panic(now_s)

    def _emit(self, events: list[NoteEvent], now_s: float, *, audible: bool = True) -> None:
        if not events:
            return
        self._out += self._encoder.encode(events)
        self._on_notes(events)
        audible = audible and self._settings.sound
        self._sequencer.play((e for e in events if audible or e.kind is Kind.OFF), now_s)
