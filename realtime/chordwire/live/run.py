"""A live run from start to end: what is opened in which order, and what the player is told."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from chordwire.config import Config
from chordwire.live.compiling import when_compiling
from chordwire.live.display import Display
from chordwire.live.meters import Meters
from chordwire.live.panel import Panel
from chordwire.live.performance import Performance
from chordwire.live.process import priority, stop_requests, undisturbed
from chordwire.live.rig import Rig, open_rig
from chordwire.live.take import Take
from chordwire.screen.link import ScreenLink
from chordwire.session import Session
from chordwire.settings import Settings

_COMPILING = "Compiling the engine for this computer. Only the first start waits for this."


class Plan(NamedTuple):
    """What a run is asked for, beside its settings and devices."""

    takes: Path
    sound_required: bool = False  # Otherwise a built-in sound without speakers is left out.
    record: bool = False
    send_clock: bool = False
    screen: bool = False
    buffer_s: float | None = None


class Voice(NamedTuple):
    """How to speak to the player: results, the run's progress, and what is amiss."""

    say: Callable[[str], object]
    tell: Callable[[str], object]
    warn: Callable[[str], object]


def run_live(
    settings: Settings,
    choices: Config,
    plan: Plan,
    voice: Voice,
    *,
    on_ready: Callable[[Rig], object],
) -> None:
    """Play until stopped. `on_ready` is called once the devices and settings have proved good."""
    needs_speakers = settings.sound or settings.click or settings.count_in > 0
    with contextlib.ExitStack() as stack:
        with when_compiling(lambda: voice.tell(_COMPILING)):
            rig = open_rig(
                choices,
                sound=needs_speakers,
                sound_required=plan.sound_required,
                buffer_s=plan.buffer_s,
            )
            stack.enter_context(rig)
            session = Session(rig.sample_rate, **dict(settings))
        meters = Meters(microphone=rig.midi_in is None)
        panel = Panel(session, rig, meters)
        # Nothing slow may follow: what is played between opening and starting goes unheard.
        stream = rig.open_stream()
        on_ready(rig)
        # From here on a signal must not skip the note-offs or the last save.
        with stop_requests() as stop:
            take = Take(plan.takes, settings, rig.sample_rate, record=plan.record)
            _introduce(rig, take, voice)
            try:
                with contextlib.ExitStack() as running:
                    screen = running.enter_context(ScreenLink()) if plan.screen else None
                    display = Display(screen, voice.warn)
                    performance = Performance(
                        session, rig, take, display, panel, meters, send_clock=plan.send_clock
                    )
                    # The take is saved before the devices close, since a driver can hang there.
                    for context in (stack.pop_all(), undisturbed(), display, take):
                        running.enter_context(context)
                    if screen and rig.notices:  # The screen hides what was just printed.
                        display.notify(0.0, " ".join(rig.notices))
                    # PortAudio's thread can spin on PulseAudio's, which it would then starve.
                    with priority(real_time=False):
                        stream.start()
                    performance.run(stream, lambda: stop.made)
            finally:
                # The terminal may be what has gone, or the pipe, at which Rich exits with 1.
                with contextlib.suppress(OSError, SystemExit):
                    _sum_up(take, meters, voice)


def _introduce(rig: Rig, take: Take, voice: Voice) -> None:
    for notice in rig.notices:
        voice.warn(notice)
    sending = f", sending MIDI to {rig.midi_out.name!r}" if rig.midi_out else ""
    keys = f" and {rig.midi_in.name!r}" if rig.midi_in else ""
    voice.tell(f"Listening to {rig.input_name!r}{keys}{sending}. Ctrl-C stops.")
    voice.tell(f"The take is kept in {take.path}")


def _sum_up(take: Take, meters: Meters, voice: Voice) -> None:
    if not take.path.exists() and not take.fault:
        return
    delay = f"Delay {meters.delay_s * 1000:.0f} ms, load" if meters.delay_s else "Load"
    voice.tell(f"{delay} {meters.load:.0%}, dropouts {meters.dropouts}.")
    for fault in filter(None, (take.fault, take.audio_fault)):
        voice.warn(fault)
    if not take.fault:
        voice.say(f"Saved {take.path}")
    if take.audio_path and take.audio_path.exists():
        voice.say(f"Saved {take.audio_path}")
