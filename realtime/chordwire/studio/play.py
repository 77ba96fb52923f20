"""The Play view's end of the engine: starting, changing and stopping a run, and the sound check."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, Literal

from aiohttp import web

from chordwire.devices.config import Config
from chordwire.devices.midi import VIRTUAL
from chordwire.errors import ChordwireError
from chordwire.live.protocol import MAX_FRAME_BYTES, Command, Frame, Snapshot, dial
from chordwire.live.routing import routed_alike
from chordwire.music.chart import chart_of
from chordwire.output.channels import Channels
from chordwire.settings import Settings
from chordwire.song.sheets.reading import read_song
from chordwire.studio.child import Child
from chordwire.studio.controls import for_the_window, renumbered
from chordwire.studio.inputs import Inputs
from chordwire.studio.library import SONG_SUFFIXES, Library
from chordwire.studio.readouts import Readouts, spelt_chart
from chordwire.studio.setup import Setup
from chordwire.studio.tabs import Tabs, fault_of
from chordwire.studio.uploads import receive

# A take's last save may wait for a slow disk, and a driver may take its time to let go.
_ENGINE_PATIENCE_S = 20.0

_Action = Literal["tap", "panic", "verse", "start", "section", "take"]


async def _end_notes(devices: Config, settings: Settings) -> None:
    """Silence the synth after a crash."""
    port, channels = devices.midi_out or VIRTUAL, Channels.of(settings).in_use
    with contextlib.suppress(ChordwireError, TimeoutError):  # The port may be what has failed.
        async with await Child.start("chordwire.studio.silencer") as silencer:
            silencer.order(port=port, uses_jack=devices.uses_jack, channels=channels)
            await silencer.all_reports(_ENGINE_PATIENCE_S)


class Play:
    """Publishes "run", "chart" and "sound_check", and announces each "frame"."""

    def __init__(self, tabs: Tabs, setup: Setup, inputs: Inputs, library: Library) -> None:
        self._tabs, self._setup, self._inputs, self._library = tabs, setup, inputs, library
        self._engine: asyncio.Task[Child] | None = None
        self._devices_known: object = None
        self._job: asyncio.Task[None] | None = None
        self._link: asyncio.StreamWriter | None = None
        self._wanted = self._again = False
        self._began_with = Settings()  # for which the run's devices and tracks were laid out
        self._sent = 0
        self._unconfirmed: set[str] = set()
        self._run: dict[str, Any] = {}
        self.song_chords: dict[str, list[tuple[float, str, str | None]]] = {}
        """By take: each change of chord while a song was followed, with its time and key."""
        self.on_stopped: Callable[[], object] = lambda: None
        self._show(state="stopped", progress="", error="", warnings=[], take="", route="")
        tabs.offer(self.start, self.stop, self.change, self.prefer, self.press, self.check_sound)

    @property
    def take_in_progress(self) -> str:
        """The name of the file that is being played into."""
        return str(self._run["take"]) if self._link else ""

    def warm_up(self) -> asyncio.Task[Child]:
        """Have an engine ready. The first after an install compiles while the player chooses."""
        self._engine = self._engine or self._tabs.start(self._new_engine())
        return self._engine

    async def start(self) -> None:
        """Start playing, unless another tab has."""
        if not self._job:
            self._wanted = True
            self._show(state="starting", error="", take="")
            self._job = self._tabs.start(self._play())
            self._job.add_done_callback(self._played)

    async def stop(self) -> None:
        """Stop playing, or the sound check. The take is saved."""
        self._wanted = self._again = False
        if self._link:
            self._show(state="stopping")
            self._send(Command("quit"))
        elif self._job and self._run["state"] != "stopping":
            self._job.cancel()
        if self._job:
            await asyncio.wait([self._job], timeout=_ENGINE_PATIENCE_S)
        if self._job:  # The engine hangs.
            self._job.cancel()
            await asyncio.wait([self._job])

    async def change(self, settings: dict[str, Any]) -> None:
        """Change settings, at once if playing."""
        old = self._setup.settings
        if "song" in settings:  # The loop was the last song's.
            settings = {"loop": None} | settings
        elif settings.get("loop"):
            if old.song and not self._link:
                self._setup.has_pickup = chart_of(read_song(Path(old.song))).has_pickup
            settings = settings | {"loop": renumbered(settings["loop"], self._setup.has_pickup)}
        new = self._setup.checked(old, settings)
        values = new.model_dump(mode="json", include=set(settings))
        self._setup.remember(settings=self._setup.preferences.settings | values)
        if self._link and routed_alike(self._began_with, new):
            if "song" in values:  # The engine reads it in the background.
                self._send(Command("song", values.pop("song")))
            self._unconfirmed |= values.keys()
            self._send(Command("update", values))
        else:
            self._restart()

    async def prefer(self, **changes: Any) -> None:
        """Change devices or other `Preferences`. A run that they bear on goes on as a new take."""
        if changes.keys() & {"format", "settings"}:
            raise ChordwireError("this page is of another version: load it again")
        if "devices" in changes:
            given, old = Config.model_validate(changes["devices"]), self._setup.preferences.devices
            # Unlike on the command line, None takes a choice back.
            changes["devices"] = given.over(old).model_copy(
                update=given.model_dump(exclude_unset=True)
            )
        before = self._plan()
        self._setup.remember(**changes)
        if self._plan() != before:
            self._restart()

    async def press(self, action: _Action) -> None:
        """Pass one of the engine's actions on."""
        self._send(Command(action))

    async def check_sound(self) -> None:
        """Run `doctor`'s checks, and show each finding as it comes."""
        if self._job:
            raise ChordwireError("stop playing first")
        self._job = self._tabs.start(self._check_sound())
        self._job.add_done_callback(lambda _: setattr(self, "_job", None))

    async def receive_song(self, request: web.Request) -> web.Response:
        """Keep a chart or a lead sheet among the songs, and choose it."""
        path = await receive(request, self._library.songs, SONG_SUFFIXES, "a chart or a lead sheet")
        try:
            await self.change({"song": str(path), "chords": True})
        except ChordwireError as error:
            path.unlink()
            raise ChordwireError(str(error).replace(str(path), path.name)) from None
        self._setup.offer({})
        return web.Response(text=path.name)

    async def close(self) -> None:
        """Stop, and end the engine's process."""
        await self.stop()
        await self._drop_engine()

    def _plan(self) -> dict[str, Any]:
        chosen = self._setup.preferences
        buffer_ms = None if chosen.devices.uses_jack else chosen.buffer_ms  # JACK sets its own.
        return {
            "devices": chosen.devices.model_dump(),
            "record": chosen.record,
            "send_clock": chosen.send_clock and not chosen.devices.clock,
            "pedals": [chosen.pedals] if chosen.pedals else [],
            "buffer_s": buffer_ms and buffer_ms / 1000,
        }

    def _restart(self) -> None:
        self._again = self._wanted
        self._send(Command("quit"))

    def _send(self, command: Command) -> None:
        if self._link:
            self._sent += 1
            self._link.write(command.encode())

    def _show(self, **changes: Any) -> None:
        self._run |= changes
        self._tabs.publish("run", self._run)

    async def _new_engine(self) -> Child:
        self._devices_known = None
        engine = await Child.start("chordwire.studio.engine", patience_s=_ENGINE_PATIENCE_S)
        try:
            engine.order(task="warm_up")
            async for report in engine.reports():
                self._setup.offer(report.get("choices", {}))
                self._show(progress=report.get("progress", ""))
        except BaseException:
            await engine.stop()
            raise
        finally:
            self._show(progress="")
        return engine

    async def _drop_engine(self) -> None:
        starting, self._engine = self._engine, None
        if starting:
            starting.cancel()
            await asyncio.wait([starting])
            if not (starting.cancelled() or starting.exception()):
                await starting.result().stop()

    @contextlib.asynccontextmanager
    async def _engine_for(self, job: str) -> AsyncIterator[Child]:
        """Lend the engine with the microphone. One whose job went wrong is not used again."""
        async with self._inputs.claimed(job):
            # PortAudio lists the devices only once in a process's life.
            if self._devices_known not in (None, self._inputs.names):
                await self._drop_engine()
            try:
                engine = await asyncio.shield(self.warm_up())
            except ChordwireError:
                self._engine = None
                raise
            self._devices_known = self._inputs.names
            try:
                yield engine
            except BaseException:
                await self._drop_engine()
                raise

    async def _play(self) -> None:
        engine, devices = None, Config()
        try:
            async with self._engine_for("playing") as engine:
                while self._wanted:
                    devices = self._setup.preferences.devices
                    self._began_with = self._setup.settings
                    await self._play_one_take(engine)
                    self._wanted = self._again
        finally:
            if engine and engine.has_crashed:
                self._show(state="stopping")  # so that Stop waits for it
                await _end_notes(devices, self._began_with)

    def _played(self, job: asyncio.Task[None]) -> None:
        self._wanted, self._job = False, None
        self._setup.preferences.forget_the_moment()
        self._setup.publish()
        name, warnings = self._run["take"], self._run["warnings"]
        if name and not (self._library.takes / name).exists():
            name, warnings = "", [*warnings, "No notes were heard. Try the sound check."]
        error = for_the_window(fault_of(job))
        self._show(state="stopped", error=error, progress="", take=name, warnings=warnings)
        self.on_stopped()

    async def _play_one_take(self, engine: Child) -> None:
        self._again = False
        self._show(warnings=[])
        settings, folder = self._setup.preferences.settings, str(self._library.takes)
        engine.order(task="play", settings=settings, takes=folder, **self._plan())
        following: list[asyncio.Task[None]] = []
        try:
            async for report in engine.reports():
                if address := report.get("link"):
                    following.append(self._tabs.start(self._follow(address)))
                elif warning := report.get("warning"):
                    self._show(warnings=[*self._run["warnings"], for_the_window(warning)])
                else:
                    self._show(**report)
        finally:
            for task in following:
                task.cancel()
                await asyncio.wait([task])

    async def _follow(self, address: str) -> None:
        with contextlib.suppress(OSError):  # The engine's own report says why it has gone.
            frames, self._link = await asyncio.open_connection(
                sock=dial(address), limit=MAX_FRAME_BYTES
            )
            self._sent, frame, readouts = 0, Frame(Snapshot()), Readouts()
            try:
                if self._again:  # Something was changed while it started.
                    self._send(Command("quit"))
                while (line := await frames.readline()).endswith(b"\n"):
                    before, frame = frame.snapshot, Frame.decode(line, frame.snapshot)
                    self._take(frame, before)
                    shown = readouts.of(frame)
                    self._tabs.announce("frame", shown)
                    self._note_chord(frame.snapshot, shown["take_s"])
            finally:
                self._link.close()
                self._link, self._setup.live = None, {}
                self._unconfirmed.clear()
                self._tabs.publish("chart", None)

    def _take(self, frame: Frame, before: Snapshot) -> None:
        now, setup = frame.snapshot, self._setup
        if now.take_name != before.take_name and self._wanted:
            route = " → ".join(filter(None, (now.input_name, now.output_name)))
            self._show(state="playing", progress="", take=now.take_name, route=route)
        if (chart := now.status.get("chart")) is not before.status.get("chart"):
            self._tabs.publish("chart", chart and spelt_chart(chart))
            setup.has_pickup = bool(chart and chart["has_pickup"])
        if now.choices != before.choices:
            setup.offer(now.choices)
        if now.settings != setup.live:
            setup.live = now.settings
            setup.publish()
        # What the engine refused is not worth remembering.
        if self._unconfirmed and frame.commands_taken == self._sent:
            kept = {name: now.settings[name] for name in self._unconfirmed}
            self._unconfirmed.clear()
            setup.remember(settings=setup.preferences.settings | kept)

    def _note_chord(self, now: Snapshot, take_s: float) -> None:
        changes = self.song_chords.get(now.take_name, [])
        chord = now.chord if now.status.get("song") else "N"
        if chord != (changes[-1][1] if changes else "N"):
            changes.append((take_s, chord, now.status.get("key")))
            self.song_chords[now.take_name] = changes

    async def _check_sound(self) -> None:
        findings: list[dict[str, str]] = []

        def show(prompt: str | None) -> None:
            self._tabs.publish("sound_check", {"prompt": prompt, "findings": findings})

        show("Opening the microphone…")
        try:
            async with self._engine_for("the sound check") as engine:
                # A choice left open must not fall back on what the terminal has saved.
                unchosen = dict.fromkeys(("input", "output", "midi_in", "midi_out", "clock"), "")
                unchosen |= {"backend": "portaudio"}
                devices = unchosen | self._setup.preferences.devices.model_dump(exclude_none=True)
                preset, takes = self._setup.settings.preset, str(self._library.takes)
                engine.order(task="check_up", preset=preset, devices=devices, takes=takes)
                async for report in engine.reports():
                    if (found := report.get("finding")) and found["topic"] != "Saved":
                        findings.append({name: for_the_window(v) for name, v in found.items()})
                    show(report.get("prompt", "Checking…"))
        except ChordwireError as error:
            detail = for_the_window(str(error))
            findings.append({"verdict": "fault", "topic": "Check", "detail": detail, "cure": ""})
        finally:
            show(None)
