"""A live run from start to end: what is opened in which order, and what the player is told."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from chordwire.compiling import when_compiling
from chordwire.devices.config import Config
from chordwire.errors import ChordwireError
from chordwire.live.backend import Backend, open_backend
from chordwire.live.display import Display
from chordwire.live.levels import InputLevels
from chordwire.live.link import Link, ScreenLink
from chordwire.live.loop import LiveLoop
from chordwire.live.panel import Panel
from chordwire.live.pedals import Pedals
from chordwire.live.process import priority, stop_requests, undisturbed
from chordwire.live.routing import needs_speakers
from chordwire.live.songs import advice
from chordwire.live.take import Take
from chordwire.session import Session
from chordwire.settings import NOTE_SETTINGS, Settings

COMPILING = "Compiling the engine for this computer. Only the first start waits for this."
_OF_NOTES = (*NOTE_SETTINGS, "transpose", "scale", "mpe", "channels", "bend_range")


class Plan(NamedTuple):
    """What a run is asked for, beside its settings and devices."""

    takes: Path
    sound_required: bool = False  # Otherwise a built-in sound without speakers is left out.
    record: bool = False
    hear_again: bool = False  # A recorded take then gets the notes of the whole-file pass.
    send_clock: bool = False
    screen: bool = False
    buffer_s: float | None = None
    pedals: Sequence[str] = ()


class Console(NamedTuple):
    """How to speak to the player: results, the run's progress, and what is amiss."""

    say: Callable[[str], object]
    tell: Callable[[str], object]
    warn: Callable[[str], object]


def run_live(
    settings: Settings,
    choices: Config,
    plan: Plan,
    console: Console,
    *,
    on_ready: Callable[[Backend], object],
    link: Link | None = None,
) -> None:
    """Play until stopped. `on_ready` is called once the devices and settings have proved good.

    `link` leads to a display that the caller has, in place of the terminal's screen.
    """
    pedals = Pedals(plan.pedals)
    with contextlib.ExitStack() as stack:
        with when_compiling(lambda: console.tell(COMPILING)):
            backend = open_backend(
                choices,
                sound=needs_speakers(settings),
                sound_required=plan.sound_required,
                buffer_s=plan.buffer_s,
            )
            stack.enter_context(backend)
            session = Session(backend.sample_rate, **dict(settings))
        if session.song:
            backend.notices += advice(session.song, bool(settings.bpm or choices.clock))
        levels = InputLevels(microphone=backend.midi_in is None)
        panel = Panel(session, backend, levels)
        # Nothing slow may follow: what is played between opening and starting goes unheard.
        stream = backend.open_stream()
        on_ready(backend)
        # From here on a signal must not skip the note-offs or the last save.
        with stop_requests() as stop:
            take = Take(plan.takes, settings, backend.sample_rate, record=plan.record)
            _introduce(backend, take, console)
            try:
                with contextlib.ExitStack() as running:
                    screen = running.enter_context(ScreenLink()) if plan.screen else link
                    display = Display(screen, console.warn)
                    loop = LiveLoop(
                        session,
                        backend,
                        take,
                        display,
                        panel,
                        levels,
                        send_clock=plan.send_clock,
                        pedals=pedals,
                    )
                    # The take is saved before the devices close, since a driver can hang there.
                    for context in (stack.pop_all(), undisturbed(), display, take):
                        running.enter_context(context)
                    if screen and backend.notices:  # The screen hides what was just printed.
                        display.notify(0.0, " ".join(backend.notices))
                    # PortAudio's thread can spin on PulseAudio's, which it would then starve.
                    with priority(real_time=False):
                        stream.start()
                    loop.run(stream, lambda: stop.made)
            finally:
                # The terminal may be what has gone, or the pipe, at which Rich exits with 1.
                with contextlib.suppress(OSError, SystemExit):
                    _sum_up(take, levels, console)
    # The recording cannot tell where a setting was changed.
    if plan.hear_again and all(
        getattr(session.settings, s) == getattr(settings, s) for s in _OF_NOTES
    ):
        _hear_again(take.saved, settings, console)


def _hear_again(saved: Sequence[Path], settings: Settings, console: Console) -> None:
    """The takes are whole already, so whatever stops this loses nothing."""
    with contextlib.suppress(KeyboardInterrupt, OSError, SystemExit, ChordwireError):
        for path in saved:
            if path.suffix == ".mid" and path.with_suffix(".wav") in saved:
                console.tell(f"Hearing {path.name} again as a whole. Ctrl-C keeps the live notes.")
                from chordwire.offline.retake import hear_again

                if not hear_again(path, path.with_suffix(".wav"), settings):
                    console.tell(
                        "The recording differs from what was sent, so the live notes stay."
                    )


def _introduce(backend: Backend, take: Take, console: Console) -> None:
    for notice in backend.notices:
        console.warn(notice)
    sending = f", sending MIDI to {backend.midi_out.name!r}" if backend.midi_out else ""
    keys = f" and {backend.midi_in.name!r}" if backend.midi_in else ""
    console.tell(f"Listening to {backend.input_name!r}{keys}{sending}. Ctrl-C stops.")
    console.tell(f"The take is kept in {take.path}")


def _sum_up(take: Take, levels: InputLevels, console: Console) -> None:
    if not take.has_run:
        return
    delay = f"Delay {levels.delay_s * 1000:.0f} ms, load" if levels.delay_s else "Load"
    console.tell(f"{delay} {levels.load:.0%}, dropouts {levels.dropouts}.")
    for fault in filter(None, (take.fault, take.audio_fault)):
        console.warn(fault)
    if take.chart:
        console.say(take.chart)
    for path in take.saved:
        console.say(f"Saved {path}")
    if not (take.saved or take.fault):
        console.tell("No notes were played, so no take is kept.")
